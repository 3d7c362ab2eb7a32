"""Research code sometimes crashes by chance while it prepares, as when a random split fails an assertion."""

from collections.abc import Awaitable, Callable, Sequence

from msgspec.structs import replace

from reprobridge.domain.events.reproductions import ReproductionRequested
from reprobridge.domain.evidence import Execution, Reproduction

# Far from the seeds of every other reproduction.
_SPARE = 100_000


def runs_authors_code(request: ReproductionRequested) -> bool:
    """A participant's code gets no spare seed: it could crash on purpose, at one that does badly."""
    return request.by == request.reproducer or request.occasion == "bench"


async def with_spare_seed(
    reproduction: Reproduction,
    seeds: Sequence[int],
    execute: Callable[[Sequence[int]], Awaitable[tuple[Execution, ...]]],
) -> Reproduction:
    """Replaces one seed that crashed too early to have had a result, so that leaving it out selects none."""
    *done, crash = reproduction.executions
    if crash.ending != "exited" or not crash.exit_status or not _is_early(crash, done):
        return reproduction
    remaining = (*seeds[len(done) + 1 :], crash.seed + _SPARE)
    rest: tuple[Execution, ...] = ()
    # `execute` stops at two equal values, which is too soon when an earlier seed gave another.
    while len(rest) < len(remaining):
        rest += await execute(remaining[len(rest) :])
        if rest[-1].problem or len({(run.value, run.baseline) for run in (*done, *rest)}) == 1:
            break
    if rest[-1].problem or not _is_early(crash, rest):
        return replace(reproduction, executions=(*done, crash, *rest))
    return replace(reproduction, executions=(*done, *rest), left_out=crash)


def _is_early(crash: Execution, whole: Sequence[Execution]) -> bool:
    return all(3 * crash.seconds < execution.seconds for execution in whole)
