"""LaTeX's braces and arguments, and a fragment of it as plain text."""

import logging
import re
from collections.abc import Callable
from functools import cache
from typing import Any

_OPTION = re.compile(r"\s*\[[^\[\]]*\]")
_TOKEN = re.compile(r"\s*(\\[A-Za-z@]+|\\.|[^\s{}])", re.DOTALL)
_OPENING = re.compile(r"\s*\{")
_BRACE = re.compile(r"\\.|[{}]", re.DOTALL)
# Commands whose first arguments are not text, and how many of those they have.
_DROPPED = {
    **dict.fromkeys(
        ("label", "footnote", "thanks", "tnote", "vspace", "hspace", "includegraphics", "index"), 1
    ),
    **dict.fromkeys(("color", "textcolor", "cellcolor", "rowcolor", "colorbox", "phantom", "hphantom"), 1),
    **dict.fromkeys(("rotatebox", "scalebox", "raisebox", "parbox", "href", "bibliographystyle", "todo"), 1),
    **dict.fromkeys(("resizebox", "setlength", "addtolength", "rule", "fontsize", "setcounter"), 2),
    **dict.fromkeys(("footnotemark", "makebox", "makecell", "thead", "shortstack", "mbox", "item"), 0),
}
_DROPPING = re.compile(rf"\\({'|'.join(_DROPPED)})(?![A-Za-z])\*?")
_CITE = re.compile(r"\\(?:paren|text|auto|new|short)?cite[a-z]*\*?")
_UNITS = {"percent": r"\%", "second": "s", "milli": "m", "micro": "µ", "minute": "min", "hour": "h"}
_LONGEST_ARGUMENT = 100_000


def argument(text: str, at: int) -> tuple[str, int]:
    """The group or single token at `at`, and where it ends. A group that never closes is empty."""
    if not (opening := _OPENING.match(text, at)):
        token = _TOKEN.match(text, at)
        return (token[1], token.end()) if token else ("", at)
    depth = 1
    for brace in _BRACE.finditer(text, opening.end(), opening.end() + _LONGEST_ARGUMENT):
        depth += {"{": 1, "}": -1}.get(brace[0], 0)
        if depth == 0:
            return text[opening.end() : brace.start()], brace.end()
    return "", opening.end()


def option(text: str, at: int) -> tuple[str | None, int]:
    found = _OPTION.match(text, at)
    return (found[0].strip()[1:-1], found.end()) if found else (None, at)


def arguments(text: str, at: int, count: int) -> tuple[list[str], int]:
    """The next `count` arguments. Options before and between them are passed over."""
    found = []
    for _ in range(count):
        while (skipped := option(text, at))[0] is not None:
            at = skipped[1]
        content, at = argument(text, at)
        found.append(content)
    return found, at if count else option(text, at)[1]


def rewrite(
    text: str, command: re.Pattern[str], replacement: Callable[[re.Match[str]], tuple[str, int]]
) -> str:
    """Replaces each command up to the place that `replacement` gives, which can lie past its arguments."""
    parts, at = list[str](), 0
    while found := command.search(text, at):
        new, end = replacement(found)
        parts += (text[at : found.start()], new)
        at = end
    return "".join((*parts, text[at:]))


@cache
def _converter() -> Any:
    from pylatexenc.latex2text import LatexNodes2Text

    # It warns of every command that it does not know, and papers are full of those.
    logging.getLogger("pylatexenc").setLevel(logging.ERROR)
    return LatexNodes2Text(strict_latex_spaces="based-on-source")


def plain_text(latex: str) -> str:
    """Citations become [cite]."""
    if not re.search(r"[\\${}~]|--|``|''", latex):
        return latex
    text = rewrite(latex, _DROPPING, lambda m: ("", arguments(latex, m.end(), _DROPPED[m[1]])[1]))
    text = rewrite(text, _CITE, lambda m: ("{[cite]}", arguments(m.string, m.end(), 1)[1]))
    text = re.sub(rf"\\({'|'.join(_UNITS)})(?![A-Za-z])", lambda unit: _UNITS[unit[1]], text)
    text = re.sub(r"\\(?:texttt|textsf|textup|textmd|boldsymbol|bm|url)(?![A-Za-z])|\\!", "", text)
    text = re.sub(
        r"\\[lg]e(?![A-Za-z])", r"\g<0>q", text.replace(r"\textsuperscript", "^").replace("{,}", ",")
    )
    try:
        plain = str(_converter().latex_to_text(text))
    except (IndexError, KeyError, TypeError, AttributeError, ValueError, RecursionError):
        # pylatexenc fails on a command that lacks its arguments. The words are still worth having.
        plain = re.sub(r"\\[A-Za-z]+|[{}$\\]", "", text.replace(r"\pm", "±"))
    return plain if "\\_" in latex else re.sub(r"(?<=[A-Za-z])_(?=\w)", "", plain)
