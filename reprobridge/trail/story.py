"""How a claim came to its verdict, as `log explain` tells it."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime

from msgspec import Struct

from reprobridge.domain.reports import ClaimReport


class Step(Struct, frozen=True, kw_only=True):
    seq: int
    # The `seq` of the step that led to this one.
    cause: int | None
    type: str
    time: datetime
    actor: str
    text: str
    details: list[str]


class Story(Struct, frozen=True, kw_only=True):
    paper: str
    claim: str
    text: str
    verdict: ClaimReport | None
    # Each step comes straight after its cause, or after the last effect of an earlier sibling.
    steps: tuple[Step, ...]

    def tree(self) -> Iterator[tuple[str, str, Step]]:
        """Each step with the margin of its first line, and of further ones. Only a fork is indented."""
        effects: dict[int | None, list[int]] = defaultdict(list)
        for step in self.steps:
            effects[step.cause].append(step.seq)
        margins: dict[int | None, str] = {None: ""}
        for step in self.steps:
            margin, siblings = margins[step.cause], effects[step.cause]
            if step.cause is None or len(siblings) == 1:
                first, further = "", ""
            else:
                first, further = ("└─ ", "   ") if step.seq == siblings[-1] else ("├─ ", "│  ")
            margins[step.seq] = margin + further
            yield margin + first, margin + further, step
