"""The addresses of papers and claims, whose ids can be any text."""

import re
from urllib.parse import quote, urlencode

# A server decodes %2F before it routes, and a browser drops "." and "..". These are written as ~2F instead.
_RESERVED = re.compile(r"[/\\~]|\A\.|[\x00-\x1f]")
_ESCAPED = re.compile(r"~([0-7][0-9A-F])")


def segment(name: str) -> str:
    return quote(_RESERVED.sub(lambda match: f"~{ord(match[0]):02X}", name), safe="")


def name_in(segment: str) -> str:
    """The id in a part of a path that the server has decoded."""
    return _ESCAPED.sub(lambda match: chr(int(match[1], 16)), segment)


def paper_path(paper: str) -> str:
    return f"/papers/{segment(paper)}"


def claim_path(paper: str, claim: str) -> str:
    return f"{paper_path(paper)}/claims/{segment(claim)}"


def with_query(path: str, **parameters: object) -> str:
    query = urlencode({name: value for name, value in parameters.items() if value})
    return f"{path}?{query}" if query else path
