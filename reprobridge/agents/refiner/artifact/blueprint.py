"""Everything that an artifact is made from."""

from msgspec import Struct

from reprobridge.domain.artifacts import Download, Obstacle, Repair, Repository
from reprobridge.domain.claims import Label, PaperInfo
from reprobridge.domain.digests import TreeDigest
from reprobridge.domain.experiments import Environment, Experiment, Lock


class Blueprint(Struct, frozen=True, kw_only=True):
    """Its texts go into the artifact word for word, so they hold no timing and no temporary path."""

    repository: Repository
    # The repaired files, laid out as the repository is.
    source: TreeDigest
    lock: Lock
    # `requirements` names what the code itself needs, and `as_of` the day that the lock goes back to.
    environment: Environment = Environment()
    # Each runs from the artifact's top, where the repaired files lie in `src/`.
    experiments: tuple[Experiment, ...] = ()
    labels: tuple[Label, ...] = ()
    info: PaperInfo = PaperInfo()
    repairs: tuple[Repair, ...] = ()
    obstacles: tuple[Obstacle, ...] = ()
    # Known gaps, such as a setting in which paper and code differ.
    notes: tuple[str, ...] = ()
    downloads: tuple[Download, ...] = ()
    # How long one execution took, by claim id. The artifact keeps only the order of magnitude.
    seconds: dict[str, float] = {}
