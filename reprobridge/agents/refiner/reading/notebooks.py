"""A notebook as a script that prints what its cells would show. Its stored outputs are never used."""

import ast
import json
import re

from reprobridge.agents.refiner.checkout import Checkout
from reprobridge.agents.refiner.reading.python_source import nodes

_SUFFIX = "_notebook.py"
_SHOW = """
def display(*values, **options):
    for value in values:
        if value is not None:
            text = value.to_string() if hasattr(value, "to_string") and len(value) < 100 else str(value)
            print(options.get("label", "") + ("\\n" if "\\n" in text else " ") + text)
"""
_SHELL_CELL = re.compile(r"\s*%%(?!time\b|capture\b)")


def scripts_of(checkout: Checkout) -> dict[str, str]:
    """The script of each notebook that can be read, by the path that it is given."""
    found = {path: _script(text) for path, text in checkout.texts.items() if path.endswith(".ipynb")}
    return {path.removesuffix(".ipynb") + _SUFFIX: script for path, script in found.items() if script}


def notebook_of(script: str) -> str | None:
    return script.removesuffix(_SUFFIX) + ".ipynb" if script.endswith(_SUFFIX) else None


def _script(text: str) -> str | None:
    try:
        notebook = json.loads(text)
        cells = notebook.get("cells") or notebook["worksheets"][0]["cells"]
        sources = [
            (cell["cell_type"], "".join(cell.get("source") or cell.get("input", ""))) for cell in cells
        ]
        language = notebook.get("metadata", {}).get("kernelspec", {}).get("language", "python")
    except (ValueError, LookupError, TypeError, AttributeError):
        return None
    if not str(language).startswith("python"):
        return None
    parts = [_code(source) if kind == "code" else _headings(source) for kind, source in sources]
    body = "\n\n".join(filter(None, parts))
    future = re.compile(r"(?m)^from __future__ import .*\n?")
    opening = "".join(line.rstrip() + "\n" for line in future.findall(body))
    return f"# -*- coding: utf-8 -*-\n{opening}{_SHOW}\n\n{future.sub('', body)}\n"


def _headings(markdown: str) -> str:
    return "\n".join(f"print({line.strip()!r})" for line in re.findall(r"(?m)^#+ .*", markdown))


def _code(source: str) -> str:
    if _SHELL_CELL.match(source):
        return ""
    source = re.sub(r"(?m)^([ \t]*)%time ", r"\1", source)
    source = re.sub(r"(?m)^([ \t]*)%cd +(\S+)", r'\1__import__("os").chdir("\2")', source)
    source = re.sub(r"(?m)^([ \t]*)((?:%%?[a-z]|![\w.]|\?\w).*|[\w.]+\?+)$", r"\1pass  # \2", source).rstrip()
    body = next((node.body for node in nodes(source) if isinstance(node, ast.Module)), [])
    if not body or not isinstance(last := body[-1], ast.Expr) or last.col_offset or source.endswith(";"):
        return source
    lines = source.split("\n")
    shown = "\n".join(lines[last.lineno - 1 :])
    if shown.startswith(("print", "display", "plt.")):
        return source
    label = " ".join(ast.unparse(last.value).split())[:80] + ":"
    return "\n".join([*lines[: last.lineno - 1], f"display(({shown}\n), label={label!r})"])
