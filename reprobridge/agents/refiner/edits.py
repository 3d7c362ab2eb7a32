"""Edits of Python source that keep its formatting and comments."""

import ast
from collections.abc import Callable
from typing import NamedTuple

from reprobridge.agents.refiner.reading.options import Option
from reprobridge.agents.refiner.reading.python_source import disguised, imports, nodes, undisguised


class Expression(NamedTuple):
    code: str
    line: int
    # The source before it on its line.
    before: str
    is_literal: bool


def rewrite(text: str, rule: Callable[[Expression], str | None]) -> str:
    """Replaces each expression for which the rule gives code, innermost first.

    A file that cannot be parsed comes back unchanged.
    """
    import libcst as cst
    from libcst.metadata import MetadataWrapper, PositionProvider

    try:
        module = cst.parse_module(source := disguised(text))
    except (cst.ParserSyntaxError, cst.CSTValidationError, UnicodeEncodeError):
        return text
    lines = source.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    literals = (cst.Integer, cst.Float, cst.SimpleString)

    class Rewriter(cst.CSTTransformer):
        METADATA_DEPENDENCIES = (PositionProvider,)

        def on_visit(self, node: cst.CSTNode) -> bool:
            return not isinstance(node, cst.Import | cst.ImportFrom)

        def on_leave(self, original_node: cst.CSTNodeT, updated_node: cst.CSTNodeT) -> cst.CSTNodeT:
            if not isinstance(
                updated_node, (*literals, cst.Call, cst.Attribute, cst.Subscript, cst.FormattedString)
            ):
                return updated_node
            start = self.get_metadata(PositionProvider, original_node).start
            code = module.code_for_node(updated_node.with_changes(lpar=(), rpar=()))
            before = lines[start.line - 1][: start.column]
            new = rule(Expression(code, start.line, before, isinstance(updated_node, literals)))
            if new is None or new == code:
                return updated_node
            parsed = cst.parse_expression(new, module.config_for_parsing)
            return parsed.with_changes(lpar=updated_node.lpar, rpar=updated_node.rpar)  # type: ignore[return-value]

    edited = undisguised(MetadataWrapper(module, unsafe_skip_copy=True).visit(Rewriter()).code)
    return "\ufeff" + edited if text.startswith("\ufeff") and not edited.startswith("\ufeff") else edited


def rewrite_literals(text: str, literals: list[Option], template: Callable[[str], str]) -> str:
    """Replaces these named literals with the template of their code, which may use `os`."""

    def rule(found: Expression) -> str | None:
        owner = found.before.rstrip(" =(:\"'")
        for option in literals:
            named = (
                owner.endswith((option.name, option.call or option.name))
                or f"{option.name}:" in found.before
                or not owner.strip()
            )
            if found.is_literal and found.line == option.line and named:
                return template(found.code) if str(ast.literal_eval(found.code)) == option.default else None
        return None

    edited = rewrite(text, rule)
    return text if edited == text else with_import(edited, "os")


def with_import(text: str, module: str) -> str:
    if any(found.module == module and not (found.names or found.optional) for found in imports(text)):
        return text
    return with_opening(text, f"import {module}")


def with_opening(text: str, code: str) -> str:
    """Adds lines before the first statement, but after the docstring and what comes from `__future__`."""
    body = next((node.body for node in nodes(text) if isinstance(node, ast.Module)), [])
    lines = text.removeprefix("\ufeff").split("\n")
    place = len(lines)
    for node in body:
        is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        if not is_docstring and getattr(node, "module", None) != "__future__":
            place = min(part.lineno for part in (node, *getattr(node, "decorator_list", ()))) - 1
            break
    lines[place:place] = [line + "\r" * ("\r\n" in text) for line in code.splitlines()]
    return "\ufeff" * text.startswith("\ufeff") + "\n".join(lines)
