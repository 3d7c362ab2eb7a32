"""An experiment is run."""

from typing import Literal

from reprobridge.domain.claims import Label
from reprobridge.domain.conversations import Briefing
from reprobridge.domain.digests import TreeDigest
from reprobridge.domain.events.envelope import Event
from reprobridge.domain.evidence import Reproduction
from reprobridge.domain.experiments import Environment, Experiment, Lock, Recipe

# `declared` is the environment as written or locked; `newest` drops its pins; `era` drops them and
# takes the releases of `environment.as_of`.
Resolution = Literal["declared", "newest", "era"]
Occasion = Literal["artifact", "evidence", "era", "challenge", "spot-check", "raw", "bench"]


class EvidenceSubmitted(Event, frozen=True, kw_only=True, tag="evidence.submitted"):
    """A participant, the event's actor, handed in a reproduction folder."""

    INBOX = "judge"
    tree: TreeDigest
    recipe: Recipe


class ReproductionRequested(Event, frozen=True, kw_only=True, tag="reproduction.requested"):
    """The judge asked a reproducer to run an experiment."""

    reproducer: Literal["reproducer-a", "reproducer-b"]
    # Whose reproduction it is: the reproducer's own, or a participant's.
    by: str
    label: Label
    claim_version: str
    tree: TreeDigest
    experiment: Experiment
    seeds: tuple[int, ...]
    environment: Environment = Environment()
    lock: Lock | None = None
    resolution: Resolution = "declared"
    occasion: Occasion = "artifact"
    timeout_seconds: float = 3600
    # The submission's round. Claims share executions within one, and never across two.
    round: int = 0
    # For a tree that is a part of an artifact: its folder that holds the repository's files.
    source_folder: str = ""
    # Only on the occasion `raw`, when `tree` is the repository and a model makes the experiment.
    briefing: Briefing | None = None

    @property
    def inbox(self) -> str:
        return self.reproducer + self.lane


class ReproductionFinished(Event, frozen=True, kw_only=True, tag="reproduction.finished"):
    """A reproducer ran the experiment, or found that it cannot run."""

    INBOX = "auditor"
    reproduction: Reproduction
    # A hash of the files that the executions read, without comments and spacing. Copies share it.
    fingerprint: str = ""


ReproductionEvent = EvidenceSubmitted | ReproductionRequested | ReproductionFinished
