"""The verdict rules: pure functions from a paper's ledger to a verdict and the work that it still needs."""

from collections.abc import Sequence

from msgspec.structs import replace

from reprobridge.domain.events import Event
from reprobridge.domain.events.verdicts import VerdictIssued
from reprobridge.domain.ledger import fold
from reprobridge.domain.rules.assessment import Assessment, assess

__all__ = ["RULES_VERSION", "Assessment", "assess", "rejudge"]

# A change that gives another verdict on the same evidence needs a new version, with the old rules kept.
RULES_VERSION = 1


def rejudge(history: Sequence[Event], verdict: VerdictIssued) -> str | None:
    """How a verdict fails to follow from its paper's events up to its basis; None when it follows."""
    if verdict.rules != RULES_VERSION:
        return f"it was issued under version {verdict.rules} of the rules, which this release does not have"
    ids = [event.id for event in history]
    if verdict.basis not in ids:
        return f"the event {verdict.basis} that it rests on is not in its paper's history"
    ledger = fold(history[: ids.index(verdict.basis) + 1], verdict.claim)
    if verdict.claim not in ledger.claims:
        return "its claim had not been proposed"
    due, issued = assess(ledger, ledger.claims[verdict.claim]).report, verdict.report
    for name in ("verdict", "public", "waiting_for", "version", "artifact"):
        if getattr(due, name) != getattr(issued, name):
            return f"the evidence gives {name} = {getattr(due, name)}, but it says {getattr(issued, name)}"
    # Wording is not part of the rules.
    if [replace(r, problem=None) for r in due.reproductions] != [
        replace(r, problem=None) for r in issued.reproductions
    ]:
        return "it reports other reproductions than the log holds"
    return None
