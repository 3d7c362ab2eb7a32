"""A suspicion names a place and a change. It becomes a finding only if the number answers to the change."""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass

from reprobridge.agents.auditor.case import Case
from reprobridge.agents.auditor.probes import Change, Prober, Trial
from reprobridge.domain.audits import Finding, FindingKind, Probe
from reprobridge.domain.evidence import Execution

# One step of an audit. It returns what it proved, and raises Unchecked when it cannot finish.
Check = Callable[[Case, Prober], Awaitable[list[Finding]]]


@dataclass(frozen=True, kw_only=True)
class Suspicion:
    kinds: tuple[FindingKind, ...]
    path: str
    line: int | None
    detail: str
    # Takes the suspected thing out.
    change: Change
    holds: Callable[[Prober, Trial], bool] = Prober.flattered
    # The recorded executions to try it on, until it holds for one. The first alone by default.
    against: tuple[Execution, ...] = ()


def finding(
    case: Case,
    kind: FindingKind,
    path: str,
    line: int | None,
    detail: str,
    probe: Probe | None = None,
    line_count: int = 1,
) -> Finding:
    where = f"{path}:{line}" if line else path
    return Finding(
        kind=kind, where=where, detail=detail, lines=case.quote(path, line, line_count), probe=probe
    )


async def examine(suspicions: Iterable[Suspicion], case: Case, prober: Prober) -> list[Finding]:
    """The findings of the first suspicion that its probe fails to refute."""
    for suspicion in suspicions:
        for recorded in suspicion.against or case.executions[:1]:
            trial = await prober.run(suspicion.change, recorded)
            if suspicion.holds(prober, trial) and await prober.beyond_chance(trial):
                place = suspicion.path, suspicion.line
                return [
                    finding(case, kind, *place, suspicion.detail, trial.probe) for kind in suspicion.kinds
                ]
            if trial.after is None:
                break
    return []


def examining(source: Callable[[Case], Iterable[Suspicion]]) -> Check:
    async def check(case: Case, prober: Prober) -> list[Finding]:
        return await examine(source(case), case, prober)

    return check
