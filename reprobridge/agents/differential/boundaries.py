"""Pushes a setting past the paper's, and finds the first value at which the claim breaks."""

from itertools import pairwise

from msgspec.structs import replace

from reprobridge.agents.differential.commands import with_flag, with_variable
from reprobridge.agents.differential.hybrids import listed
from reprobridge.agents.differential.reruns import Reruns, Subject, together
from reprobridge.domain.claims import Boundary
from reprobridge.domain.differentials import BoundaryResult, Trial
from reprobridge.domain.experiments import Setup

Value = int | float | str
# Bisection gives up after so many values that tell nothing.
_MOST_UNTOLD = 4


class BoundaryTest:
    def __init__(self, boundary: Boundary, setup: Setup, seeds: tuple[int, ...], reruns: Reruns) -> None:
        self._boundary, self._setup, self._seeds, self._reruns = boundary, setup, seeds, reruns
        self.trials: dict[Value, Trial] = {}

    async def run(self) -> BoundaryResult:
        boundary = self._boundary
        if boundary.start is None or boundary.stop is None or boundary.values:
            order = list(dict.fromkeys(boundary.values))
            await together(map(self._holds, order))
        else:
            await self._bisect(boundary.start, boundary.stop)
            order = sorted(self.trials, key=int)
        broken = next((value for value in order if self.trials[value].holds is False), None)
        before = order if broken is None else order[: order.index(broken)]
        held = [value for value in before if self.trials[value].holds]
        return BoundaryResult(
            boundary=boundary,
            last_holding=held[-1] if held else None,
            first_breaking=broken,
            summary=self._summary(order, held, broken),
        )

    async def _bisect(self, low: int, high: int) -> None:
        """Assumes that a claim, once broken, stays broken. Values that do not run are stepped around."""
        at_low, at_high = await together(map(self._holds, (low, high)))
        if at_low is False or at_high:
            return
        untold: list[int] = []
        while high - low > 1 and len(untold) < _MOST_UNTOLD:
            # Below a value that does not run: a larger size or horizon seldom runs where a smaller did not.
            edges = [low, *sorted(value for value in untold if low < value < high), high]
            room = [(x, y) for x, y in pairwise(edges) if y - x > 1]
            if not room:
                return
            middle = sum(room[0]) // 2
            holds = await self._holds(middle)
            if holds is None:
                untold.append(middle)
            elif holds:
                low = middle
            else:
                high = middle

    async def _holds(self, value: Value) -> bool | None:
        boundary = self._boundary
        change = with_flag if boundary.flag else with_variable
        setup = replace(self._setup, experiment=change(self._setup.experiment, boundary.name, str(value)))
        subject = Subject(f"boundary: {boundary.name} = {value}", setup)
        self.trials[value] = await self._reruns.test(subject, self._seeds)
        return self.trials[value].holds

    def _summary(self, order: list[Value], held: list[Value], broken: Value | None) -> str:
        name, findings = self._boundary.name, []
        if self._boundary.values:
            holding = [str(value) for value in order if self.trials[value].holds]
            breaking = [str(value) for value in order if self.trials[value].holds is False]
            findings += [f"holds at {listed(holding)}"] if holding else []
            findings += [f"breaks at {listed(breaking)}"] if breaking else []
        else:
            findings += (
                [f"holds from {held[0]} to {held[-1]}" if held[1:] else f"holds at {held[0]}"] if held else []
            )
            findings += [] if broken is None else [f"breaks at {broken}"]
        sentences = [f"With {name}, the claim {' and '.join(findings)}."] if findings else []
        if untold := [value for value in order if self.trials[value].holds is None]:
            problem = self.trials[untold[0]].problem
            sentences.append(f"Not tested with {name} at {listed(map(str, untold))}: {problem}.")
        results = {trial.value for trial in self.trials.values()}
        if len(self.trials) > 1 and len(results) == 1 and None not in results:
            sentences.append(f"The result never moved, so the program may ignore {name}.")
        return " ".join(sentences)
