"""Python 2 code runs on Python 2. Where that cannot be had, it is converted."""

import re
from collections.abc import Iterator
from dataclasses import replace

from reprobridge.agents.refiner.draft import Draft
from reprobridge.agents.refiner.edits import with_opening
from reprobridge.agents.refiner.failure import Failure
from reprobridge.agents.refiner.reading.python_source import PYTHON_2_MODULES, is_python_2

_NEEDS_2 = (
    r"name '(xrange|unicode|basestring|raw_input|reduce|long|file|reload|cmp)' is not defined|TabError"
    r"|'(\w*dict|\w*Dict|Counter)' object has no attribute '(iter\w+|has_key)'|Missing parentheses"
    rf"|No module named '({'|'.join(PYTHON_2_MODULES)})'|'(dict_\w+|map|zip|filter|range)' object"
    r"|cannot import name '(izip|imap)|'float' object cannot be interpreted as an integer"
    r"|indices must be integers"
)
CONVERT = "python -W ignore -m lib2to3 --write --nobackups --no-diffs"
_DIVISION = """def _divide(a, b):
    kinds = [getattr(getattr(x, "dtype", 0), "kind", "i" if isinstance(x, int) else "f") for x in (a, b)]
    return a // b if set(kinds) <= set("iub") else a / b
"""


def other_python(draft: Draft, failure: Failure) -> Iterator[Draft]:
    period = draft.period
    if period.settled:
        return
    if not period.python_2 and re.search(_NEEDS_2, failure.error):
        yield replace(draft, period=replace(period, python_2=True))
    may_be_3 = period.python_2 and not any(map(is_python_2, draft.code.values()))
    if may_be_3 and re.match("SyntaxError|ImportError|TypeError", failure.error):
        yield replace(draft, period=replace(period, python_2=False))


def with_whole_division(text: str) -> str:
    """In Python 2 the quotient of two whole numbers is whole, and a converter leaves that alone."""
    import libcst as cst

    class Dividing(cst.CSTTransformer):
        def leave_BinaryOperation(
            self, original_node: cst.BinaryOperation, updated_node: cst.BinaryOperation
        ) -> cst.BaseExpression:
            sides = (updated_node.left, updated_node.right)
            if not isinstance(updated_node.operator, cst.Divide) or any(
                isinstance(s, cst.Float) for s in sides
            ):
                return updated_node
            return cst.Call(cst.Name("_divide"), [cst.Arg(side) for side in sides])

    try:
        edited = cst.parse_module(text).visit(Dividing()).code
    except (cst.ParserSyntaxError, cst.CSTValidationError, UnicodeEncodeError):
        return text
    return with_opening(edited, _DIVISION) if "_divide(" in edited else text
