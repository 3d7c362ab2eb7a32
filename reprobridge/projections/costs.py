"""What each piece of work cost."""

from datetime import datetime

from reprobridge.domain.events.artifacts import ArtifactRefined
from reprobridge.domain.events.audits import ProbeRun
from reprobridge.domain.events.differentials import TrialRun
from reprobridge.domain.events.models import ModelCalled
from reprobridge.domain.events.reproductions import ReproductionFinished
from reprobridge.projections.projection import Row, Table


class CostRow(Row, frozen=True, kw_only=True):
    claim: str | None
    actor: str
    type: str
    time: datetime
    executions: int
    sandbox_seconds: float
    model: str | None
    input_tokens: int
    output_tokens: int
    dollars: float
    seq: int


def _fold(
    rows: dict[int, CostRow],
    seq: int,
    event: ArtifactRefined | ReproductionFinished | ProbeRun | TrialRun | ModelCalled,
) -> None:
    match event:
        case ReproductionFinished():
            executions = event.reproduction.runs
        case ProbeRun():
            executions = event.probe.executions
        case TrialRun():
            executions = event.trial.executions
        case _:
            executions = ()
    seconds = event.seconds if isinstance(event, ArtifactRefined) else sum(run.seconds for run in executions)
    paid = event if isinstance(event, ModelCalled) and not event.replayed else None
    rows[seq] = CostRow(
        challenge=event.challenge,
        paper=event.paper,
        claim=event.claim,
        actor=event.actor,
        type=event.tag(),
        time=event.time,
        executions=len(executions),
        sandbox_seconds=seconds,
        model=event.model if isinstance(event, ModelCalled) else None,
        input_tokens=paid.input_tokens if paid else 0,
        output_tokens=paid.output_tokens if paid else 0,
        dollars=paid.dollars if paid else 0.0,
        seq=seq,
    )


COSTS = Table(
    "costs", CostRow, "seq", (ArtifactRefined, ReproductionFinished, ProbeRun, TrialRun, ModelCalled), _fold
)
