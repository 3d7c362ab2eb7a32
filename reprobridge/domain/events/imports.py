"""Another challenge's records are imported. No agent acts on these events, so they start no work."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from reprobridge.domain.claims import Claim
from reprobridge.domain.digests import TreeDigest
from reprobridge.domain.events.envelope import Event
from reprobridge.domain.events.papers import Document

Outcome = Literal["verified", "falsified", "toy", "inconclusive"]


class PaperImported(Event, frozen=True, kw_only=True, tag="paper.imported"):
    """A paper was read from a challenge's index. It keeps the id that it has there."""

    title: str = ""
    authors: tuple[str, ...] = ()
    arxiv: str | None = None
    area: str | None = None


class ClaimsImported(Event, frozen=True, kw_only=True, tag="claims.imported"):
    """A paper's claims were read from a challenge's list. Each one's id follows from its text."""

    claims: tuple[Claim, ...]


class ReportedVerdict(Struct, frozen=True, kw_only=True):
    """What somebody else's judge said of one claim. Nothing here has checked it."""

    claim: Claim
    verdict: Outcome
    evidence: str = ""


class VerdictsImported(Event, frozen=True, kw_only=True, tag="verdicts.imported"):
    """The verdicts that others gave on one logbook were read. They are reported, never audited."""

    # `participant/name`.
    logbook: str
    verdicts: tuple[ReportedVerdict, ...]
    paper_title: str = ""
    # The logbook's commit that was judged.
    revision: str | None = None
    judged: datetime | None = None
    # The model or person that judged it.
    judge: str | None = None
    quality: str | None = None
    summary: str = ""


class Resemblance(Struct, frozen=True, kw_only=True):
    """An earlier logbook with nearly the same text."""

    logbook: str
    # The estimated share of three-word runs that the two have in common.
    similarity: float


class LogbookImported(Event, frozen=True, kw_only=True, tag="logbook.imported"):
    """A participant's Trackio logbook was read."""

    logbook: str
    title: str = ""
    updated: datetime | None = None
    # Its pages and their cells, as JSON.
    document: Document
    cells: int = 0
    # The commands that its cells say were run, and how many of them failed.
    commands: tuple[str, ...] = ()
    failed_commands: int = 0
    # A MinHash of its text, in hex.
    sketch: str = ""
    resembles: Resemblance | None = None
    # Its project's files, when they have a `reproduction.toml`.
    tree: TreeDigest | None = None


class ConflictExamined(Event, frozen=True, kw_only=True, tag="conflict.examined"):
    """A person had both sides of a reported conflict run and compared, as a paper of their own."""

    comparison_paper: str
    comparison_claim: str


class WeightsSet(Event, frozen=True, kw_only=True, tag="weights.set"):
    """An organiser set the points that each verdict earns in a challenge."""

    verified: float = 2
    falsified: float = 2
    toy: float = 1
    inconclusive: float = 0


Imported = PaperImported | ClaimsImported | VerdictsImported | LogbookImported
ImportEvent = Imported | ConflictExamined | WeightsSet
