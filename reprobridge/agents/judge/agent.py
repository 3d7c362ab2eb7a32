"""The judge: `decide(history) -> events`. It is pure, and names each event after its purpose."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from reprobridge.agents.judge.settings import JudgeSettings
from reprobridge.domain.claims import label_of
from reprobridge.domain.digests import derive_id
from reprobridge.domain.events import Event
from reprobridge.domain.events.artifacts import ArtifactRequested
from reprobridge.domain.events.papers import ClaimsApproved, PaperSubmitted
from reprobridge.domain.events.reproductions import ReproductionRequested
from reprobridge.domain.events.verdicts import QuestionAnswered, VerdictIssued
from reprobridge.domain.ledger import ClaimLedger, Ledger, fold
from reprobridge.domain.rules import RULES_VERSION, Assessment, assess
from reprobridge.domain.rules.budget import seconds_left
from reprobridge.domain.rules.requests import artifact_request_for, fresh_run, needs_artifact

_DEFAULTS = JudgeSettings()


def scope(event: Event, history: Sequence[Event]) -> str | None:
    """The one claim that an event can affect. A budget, and the artifact after an answer, are the paper's."""
    budgeted = any(isinstance(past, PaperSubmitted) and past.budget_seconds is not None for past in history)
    return None if budgeted or isinstance(event, QuestionAnswered) else event.claim


def decide(
    history: Sequence[Event], claim: str | None = None, *, settings: JudgeSettings = _DEFAULTS
) -> list[Event]:
    """What a paper's history calls for. With a claim, the history may lack the events of the others."""
    ledger = fold(history, claim)
    submission = ledger.submission
    if submission is None or ledger.work[submission.id] is None:
        return []
    if claim is None and (first := _approval(ledger, submission) or _artifact_request(ledger, submission)):
        return [first]
    entries = ledger.claims.values()
    decided = [event for entry in entries for event in _on_claim(ledger, entry, history[-1].id, settings)]
    return decided if (left := seconds_left(ledger)) is None else _within_budget(decided, ledger, left)


def _within_budget(decided: Sequence[Event], ledger: Ledger, left: float) -> list[Event]:
    """Work goes on one claim at a time, so that a paper overshoots its budget by one step at most."""
    requests = [event for event in decided if not isinstance(event, VerdictIssued)]
    turn = next((work.claim for work in (*ledger.open_work(), *requests)), None)
    return [
        *(event for event in decided if isinstance(event, VerdictIssued)),
        *(
            replace(request, timeout_seconds=min(request.timeout_seconds, left))
            if isinstance(request, ReproductionRequested)
            else request
            for request in requests
            if request.claim == turn and left > 0
        ),
    ]


def _approval(ledger: Ledger, submission: PaperSubmitted) -> Event | None:
    """A claims file counts as reviewed, and `--approve` accepts extracted claims unread."""
    if not ledger.proposal or not (submission.claims or submission.approve):
        return None
    approval_id = derive_id(ledger.proposal.id, "approved")
    entries = [ledger.claims[claim.id] for claim in ledger.proposal.claims]
    versions = {entry.claim.id: entry.version for entry in entries if not (entry.approved or entry.dropped)}
    if approval_id in ledger.events or not versions:
        return None
    return ClaimsApproved(id=approval_id, versions=versions, unread=not submission.claims)


def _artifact_request(ledger: Ledger, submission: PaperSubmitted) -> Event | None:
    entries = [entry for entry in ledger.claims.values() if needs_artifact(submission, entry)]
    if not submission.repository or all(artifact_request_for(ledger, submission, entry) for entry in entries):
        return None
    versions = {entry.claim.id: entry.version for entry in entries}
    answers = {entry.claim.id: tuple(entry.answers) for entry in entries if entry.answers}
    paper = (submission.challenge, submission.paper)
    terms = (submission.execution_seconds, submission.round)
    return ArtifactRequested(
        id=derive_id(paper, submission.repository.tree, terms, versions, answers),
        repository=submission.repository,
        labels=tuple(label_of(entry.claim) for entry in entries),
        info=ledger.info,
        versions=versions,
        answers=answers,
        briefing=ledger.proposal.briefing if ledger.proposal else None,
        timeout_seconds=submission.execution_seconds,
        round=submission.round,
        lane=submission.lane,
    )


def _on_claim(ledger: Ledger, entry: ClaimLedger, basis: str, settings: JudgeSettings) -> Iterator[Event]:
    assessment = assess(ledger, entry)
    report = assessment.report
    if assessment.is_news:
        number = len(entry.verdicts) + 1
        yield VerdictIssued(
            id=derive_id(report.challenge, report.paper, report.id, "verdict", number),
            claim=report.id,
            report=report,
            number=number,
            supersedes=entry.verdict.id if entry.verdict else None,
            basis=basis,
            rules=RULES_VERSION,
        )
    yield from assessment.requests
    yield from _spot_check(assessment, settings)


def _spot_check(assessment: Assessment, settings: JudgeSettings) -> Iterator[Event]:
    report, case = assessment.report, assessment.case
    if (
        not settings.spot_check_share
        or report.verdict not in ("verified", "falsified")
        or case.entry.spot_checks
    ):
        return
    draw = (
        int(derive_id(settings.spot_check_seed, report.challenge, report.paper, report.version)[:8], 16)
        / 16**8
    )
    valid = [audited for audited in case.audited if audited.valid]
    if valid and draw < settings.spot_check_share:
        check = fresh_run(case, valid[0].request, "spot-check")
        if check.id not in case.ledger.work:
            yield check
