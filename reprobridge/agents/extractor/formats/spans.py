"""Which columns a header stands over, and which rows a label stands beside."""

from collections.abc import Sequence
from functools import cache

Interval = tuple[float, float]
# Further than this from its label, a slot is not tried: it bounds the search in a huge table.
_REACH = 12


def overlap(one: Interval, other: Interval) -> float:
    """Negative when they are apart."""
    return min(one[1], other[1]) - max(one[0], other[0])


def centred_spans(centres: Sequence[float], slots: Sequence[Interval], em: float) -> list[range]:
    """Gives each label a run of slots, in order, so that many slots are taken and each label is central.

    A label that fits nowhere gets an empty run.
    """

    @cache
    def best(label: int, first: int) -> tuple[float, tuple[range, ...]]:
        if label == len(centres):
            return 0, ()
        nearest = min(range(len(slots)), key=lambda n: abs(sum(slots[n]) / 2 - centres[label]))
        cost, rest = best(label + 1, first)
        options = [(cost + 8, (range(0), *rest))]
        for stop in range(max(first, nearest - 1) + 1, min(nearest + _REACH, len(slots)) + 1):
            cost, rest = best(label + 1, stop)
            for start in range(max(first, nearest - _REACH), min(stop, nearest + 2)):
                error = abs((slots[start][0] + slots[stop - 1][1]) / 2 - centres[label]) / em
                options.append((cost + error - 0.7 * (stop - start), (range(start, stop), *rest)))
        return min(options, key=lambda option: option[0])

    return list(best(0, 0)[1]) if slots else [range(0)] * len(centres)
