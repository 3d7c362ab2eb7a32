"""Words at their places on a page. Lengths are in points, and y grows downwards."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

# In ems. Justified text stretches a space up to about this; cells of a table stand further apart.
WIDE_GAP = 0.95


class Word(NamedTuple):
    text: str
    left: float
    right: float
    baseline: float
    size: float
    bold: bool = False
    sideways: bool = False

    @property
    def centre(self) -> float:
        return (self.left + self.right) / 2


class Rule(NamedTuple):
    """A horizontal stroke."""

    left: float
    right: float
    y: float


class Line:
    """Words that were set one after the other on one baseline."""

    def __init__(self, words: Sequence[Word]) -> None:
        self.words = words
        self.text = " ".join(word.text for word in words)
        self.left, self.right = words[0].left, words[-1].right
        typical = sorted(words, key=lambda word: word.size)[len(words) * 2 // 3]
        self.size, self.baseline = typical.size, typical.baseline
        self.gaps = [(after.left - before.right) / self.size for before, after in pairwise(words)]

    @property
    def bold(self) -> bool:
        return 2 * sum(word.bold for word in self.words) > len(self.words)

    @property
    def gapped(self) -> bool:
        """Whether some gap is wider than even a loosely justified line has."""
        if not self.gaps:
            return False
        usual = sorted(self.gaps)[len(self.gaps) // 2]
        loose = len(self.gaps) > 3 and usual < WIDE_GAP and self._lower_case_share() >= 0.5
        return max(self.gaps) > (max(1.3, 2.2 * usual) if loose else WIDE_GAP)

    @property
    def prose(self) -> bool:
        return len(self.words) >= 6 and not self.gapped and self._lower_case_share() >= 0.4

    def _lower_case_share(self) -> float:
        return sum(bool(_LOWER_CASE.match(word.text)) for word in self.words) / len(self.words)


class Page(NamedTuple):
    number: int
    # In the order in which they were set, which is the order of reading, whatever the columns.
    lines: Sequence[Line]
    rules: Sequence[Rule] = ()


_LOWER_CASE = re.compile(r"[a-zﬀ-ﬄ][a-zﬀ-ﬄ’-]+[.,:;]?$|a$")
