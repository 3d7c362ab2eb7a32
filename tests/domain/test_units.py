import pytest
from hypothesis import given
from hypothesis import strategies as st

from reprobridge.domain.units import convert, parse_unit


@pytest.mark.parametrize(
    ("number", "source", "target", "converted"),
    [
        (0.912, "fraction", "%", 91.2),
        (91.2, "Percent", None, 0.912),
        (0.012, "s", "ms", 12),
        (2, "ms per sample", "s/example", 0.002),
        (2, "ms/batch", "ms/example", None),
        (2, "s", "%", None),
    ],
)
def test_conversions(number, source, target, converted):
    assert convert(number, parse_unit(source), parse_unit(target)) == converted


@given(st.floats(1e-6, 1e6), st.permutations(["ns", "ms", "seconds", "min", "h"]))
def test_converting_there_and_back_gives_the_number(number, names):
    source, target = map(parse_unit, names[:2])
    assert convert(convert(number, source, target), target, source) == pytest.approx(number)


def test_an_unknown_unit_is_named_with_the_nearest():
    with pytest.raises(ValueError, match=r'unknown unit "percnt"\. Did you mean "percent"'):
        parse_unit("percnt")
