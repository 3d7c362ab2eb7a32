"""Reads a metric out of a program's output, as programs really print numbers."""

import math
from collections import deque
from typing import NamedTuple

import regex

from reprobridge.domain import limits
from reprobridge.domain.units import Unit, parse_unit

_ESCAPES = regex.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|\x08")
_NUMBER = r"[-+−]?(?:\d{1,3}(?:,\d{3})+(?![\d,])(?:\.\d*)?|\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_WRAPPED = regex.compile(
    rf"\b(?:tensor|tf\.Tensor|(?:Device)?Array|array|Decimal|(?:np|numpy)\.\w+)\([\['\s]*({_NUMBER}|nan|-?inf)"
    r"(?:[^()\n]|\([^()\n]*\)){0,200}\)"
)
_NOT_FINITE = regex.compile(r"(?i)(?<![\w.])-?(?:nan|inf(?:inity)?)\b")
# Stands in for nan, so that a pattern of digits finds the last value instead of an earlier, finite one.
_NAN_DIGITS = "9090909090909.0909"
_SUFFIX = (
    r" ?(%|(?:[nuµμm]?s|secs?|(?:milli)?seconds?|min(?:utes?)?|hours?|[KMG]i?B)\b(?: ?/ ?\w+| per \w+)?)"
)
_READING = regex.compile(rf"({_NUMBER})(?:{_SUFFIX})?")


class Reading(NamedTuple):
    printed: str
    number: float
    # The unit printed after the number, if any.
    unit: Unit | None


def shown(output: bytes) -> str:
    """The output without colours, each rewriting of a line on a line of its own."""
    return _ESCAPES.sub("", output.decode(errors="replace")).replace("\r\n", "\n").replace("\r", "\n")


def unwrapped(text: str) -> str:
    """`tensor(0.912)` and `np.float64(0.912)` as `0.912`."""
    return _WRAPPED.sub(r"\1", text)


def read(pattern: str, text: str) -> Reading | None:
    """The pattern's first group at its last match. Raises TimeoutError for a pattern that runs away."""
    plain = _NOT_FINITE.sub(_NAN_DIGITS, unwrapped(text))
    matches = [match for form in dict.fromkeys((text, plain)) if (match := _last_match(pattern, form))]
    for match in sorted(matches, key=lambda match: -match.string.count("\n", 0, match.start(1))):
        if reading := _reading_at(match):
            return reading
    return None


def _last_match(pattern: str, text: str) -> regex.Match[str] | None:
    found = regex.finditer(pattern, text, regex.MULTILINE, timeout=limits.PATTERN_SECONDS)
    last = deque((match for match in found if match[1]), maxlen=1)
    return last[0] if last else None


def _reading_at(match: regex.Match[str]) -> Reading | None:
    if _NAN_DIGITS[:13] in match[1] or _NOT_FINITE.search(match[1]):
        return Reading("nan", math.nan, None)
    # The number may reach past the group: `([0-9.]+)` takes only the 9.1 of 9.1e-01, and no % sign.
    found = _READING.search(match.string, match.start(1), match.end(1) + 40)
    if not found or found.start() >= match.end(1):
        return None
    digits = found[1].replace("−", "-")
    if "," in digits and "," not in match[1] and match.end(1) < found.end(1) and "." in digits:
        digits = digits.split(",")[0]  # Two cells of a row, not one number with a thousands mark.
    try:
        unit = parse_unit(found[2]) if found[2] else None
    except ValueError:
        unit = None
    return Reading(found[0].rstrip("."), float(digits.replace(",", "")), unit)


def unit_of(reading: Reading, declared: str | None) -> Unit:
    """The declared unit, corrected by the one that the program printed."""
    unit = parse_unit(declared)
    if reading.unit is None or reading.unit.dimension != unit.dimension:
        return unit
    return reading.unit._replace(per=reading.unit.per or unit.per)
