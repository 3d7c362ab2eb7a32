"""Units of measurement, and which of them convert into which."""

import re
from functools import lru_cache
from typing import NamedTuple

from reprobridge.domain.errors import did_you_mean


class Unit(NamedTuple):
    dimension: str
    factor: float
    per: str | None = None


_FAMILIES: dict[str, dict[str, float]] = {
    "number": {"fraction ratio x × times": 1, "% percent pct percentage": 0.01, "‰": 0.001},
    "time": {
        "ns nanosecond": 1e-9,
        "us µs μs microsecond": 1e-6,
        "ms msec millisecond": 1e-3,
        "s sec second": 1,
        "min minute": 60,
        "h hr hour": 3600,
        "day": 86400,
    },
    "size": {"byte": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "kib": 2**10, "mib": 2**20, "gib": 2**30},
    "information": {"bit": 1, "nat": 1.4426950408889634},
    "level": {"db": 1},
    "length": {"mm": 1e-3, "cm": 1e-2, "m": 1, "km": 1e3},
    "energy": {"j joule": 1, "kj": 1e3, "wh": 3600, "kwh": 3.6e6},
    "operations": {"flop": 1, "mflop": 1e6, "gflop": 1e9, "tflop": 1e12},
    "example": {"example sample item instance image": 1},
    "dimension": {"dim dimension": 1},
    "step": {"step iteration iter it": 1},
    "character": {"char character": 1},
    **{
        name: {name: 1}
        for name in ("batch", "epoch", "token", "word", "frame", "query", "request", "pixel", "parameter")
    },
}
_UNITS = {
    name: Unit(dimension, factor)
    for dimension, family in _FAMILIES.items()
    for names, factor in family.items()
    for name in names.split()
}
_SHORTHAND = {"bpd": "bit/dim", "bpc": "bit/char", "fps": "frame/s", "qps": "query/s", "per cent": "%"}
PLAIN = Unit("number", 1)


def _simple(name: str) -> Unit:
    for singular in (name, name.removesuffix("s"), name.removesuffix("es"), name.removesuffix("ies") + "y"):
        if singular in _UNITS:
            return _UNITS[singular]
    raise ValueError(f'unknown unit "{name}". {did_you_mean(name, _UNITS)} Leave it out for a plain number.')


@lru_cache(maxsize=1024)
def parse_unit(text: str | None) -> Unit:
    """Raises ValueError for a unit that is not known. No unit is a plain number."""
    name = (text or "").strip().lower()
    if not name:
        return PLAIN
    top, *bottom = re.split(r"\s*/\s*|\s+per\s+", _SHORTHAND.get(name, name), maxsplit=1)
    unit = _simple(top)
    if not bottom:
        return unit
    per = _simple(bottom[0])
    return Unit(unit.dimension, unit.factor / per.factor, per.dimension)


def convert(number: float, source: Unit, target: Unit) -> float | None:
    """None when the units measure different things, as time per batch and time per example do."""
    if (source.dimension, source.per) != (target.dimension, target.per):
        return None
    # Twelve digits drop the binary residue: 0.912 is 91.2%, not 91.20000000000002%.
    return number if source == target else float(f"{number * source.factor / target.factor:.12g}")
