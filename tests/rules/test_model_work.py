"""What a language model's work does to a verdict, through the real bus."""

import pytest
from msgspec.structs import replace

from reprobridge.domain.artifacts import MODEL_EXPERIMENT, Repair
from reprobridge.domain.audits import Audit
from reprobridge.domain.claims import Boundary
from reprobridge.domain.conversations import Briefing
from reprobridge.domain.events.artifacts import ArtifactRefined
from reprobridge.domain.events.differentials import BoundariesRequested
from reprobridge.domain.events.papers import ClaimsProposed
from tests.stand_ins import Script


class WithModels(Script):
    roles, repairs = ("reproducer",), ()

    async def answer(self, delivery):
        [event] = await super().answer(delivery)
        if isinstance(event, ClaimsProposed):
            return [replace(event, briefing=Briefing(roles=self.roles))]
        return [replace(event, repairs=self.repairs) if isinstance(event, ArtifactRefined) else event]


@pytest.mark.parametrize(
    ("own", "raw", "verdict", "waiting_for", "words"),
    [
        (90.0, 90.0, "verified", None, "agrees"),
        (90.0, "it crashed", "verified", None, "set aside"),
        (90.0, 50.0, "verified", "judgement", "disagrees"),
        (50.0, 99.0, "falsified", "sign-off", "disagrees"),
        (50.0, 90.0, "inconclusive", "judgement", "disagrees"),
    ],
)
async def test_a_raw_reproduction_never_counts_against_a_claim(court, own, raw, verdict, waiting_for, words):
    report = await court.hear(WithModels(values=lambda request: [raw if request.briefing else own] * 2))
    assert (report.verdict, report.waiting_for) == (verdict, waiting_for)
    assert words in report.reason
    assert report.reproductions[-1].by == "reproducer-b-raw"


@pytest.mark.parametrize(("value", "verdict"), [(90.0, "verified"), (50.0, "inconclusive")])
async def test_an_experiment_that_a_model_made_falsifies_nothing(court, value, verdict):
    script = WithModels(values=lambda _: [value] * 2)
    script.roles, script.repairs = ("refiner",), (Repair(kind=MODEL_EXPERIMENT, where="c", reason=""),)
    report = await court.hear(script)
    assert (report.verdict, len(report.reproductions)) == (verdict, 2)
    assert "A language model made the experiment" in report.reason


async def test_a_boundary_that_a_model_proposes_is_tested(court):
    boundary = Boundary(flag="--steps", values=(400,))
    await court.hear(Script(audits={"reproducer-a": Audit(status="valid", boundaries=(boundary,))}))
    [request] = await court.events(BoundariesRequested)
    assert request.specification.boundaries == (boundary,)
