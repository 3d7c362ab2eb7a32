"""What to run and where: the content of `reproduction.toml`, and the environment once it is locked."""

from datetime import date
from functools import lru_cache

import regex
from msgspec import Struct

from reprobridge.domain import limits
from reprobridge.domain.digests import Digest, TreeDigest, is_inside
from reprobridge.domain.lanes import machine_for
from reprobridge.domain.units import parse_unit

RECIPE_FILE = "reproduction.toml"
SEED_COUNT = 5


# Every event that carries an experiment is checked again when it is decoded.
@lru_cache(maxsize=1024)
def _check_pattern(pattern: str) -> None:
    try:
        groups = regex.compile(pattern).groups
    except (regex.error, RecursionError) as error:
        raise ValueError(f"the pattern '{pattern}' is no regular expression: {error}") from None
    if not groups:
        raise ValueError(f"the pattern '{pattern}' needs a group, in brackets, around the number")


def _check_path(key: str, path: str | None) -> None:
    if path is not None and not is_inside(path):
        raise ValueError(f'"{key}" must be a path inside the folder, not "{path}"')


class Metric(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The first group of the pattern's last match, in the output or in `file`."""

    pattern: str
    unit: str | None = None
    file: str | None = None

    def __post_init__(self) -> None:
        _check_pattern(self.pattern)
        _check_path("file", self.file)
        parse_unit(self.unit)


class Experiment(Struct, frozen=True, kw_only=True, omit_defaults=True):
    claim: str
    # Run by sh from the folder's top, with `{seed}` replaced.
    command: str
    metric: Metric
    seeds: tuple[int, ...] = ()
    env: dict[str, str] = {}
    baseline: Metric | None = None
    scale: dict[str, str] = {}
    # What a worker must declare to be given this experiment: "gpu", or memory as "64GB".
    needs: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if len(self.seeds) > limits.SEEDS_PER_EXPERIMENT:
            raise ValueError(f"more than {limits.SEEDS_PER_EXPERIMENT} seeds")
        machine_for(self.needs)
        for pattern in self.scale.values():
            _check_pattern(pattern)


class Environment(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """An environment as it is asked for. With nothing set, it is the standard library alone."""

    python: str | None = None
    requirements: tuple[str, ...] = ()
    # A requirements file inside the folder. With both, `requirements` names what the code itself imports.
    lock: str | None = None
    # No release later than this day is used.
    as_of: date | None = None
    image: str | None = None

    def __post_init__(self) -> None:
        _check_path("lock", self.lock)


class Recipe(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A `reproduction.toml`."""

    environment: Environment = Environment()
    experiments: tuple[Experiment, ...] = ()

    def experiment_for(self, claim: str) -> Experiment | None:
        return next((experiment for experiment in self.experiments if experiment.claim == claim), None)


class Lock(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """An environment with every package pinned by version and hash."""

    # Major and minor version, such as "3.11".
    python: str
    # The requirements file with hashes; none for the standard library alone.
    pins: Digest | None = None
    # Every installed package, by normalised name, with its version.
    packages: dict[str, str] = {}
    image: str | None = None
    # Where the environment departs from the one that was asked for.
    notes: tuple[str, ...] = ()


class BuildFailure(Struct, frozen=True, kw_only=True):
    summary: str
    log: str = ""


class Setup(Struct, frozen=True, kw_only=True):
    """Everything that decides an execution, but for its seeds."""

    tree: TreeDigest
    lock: Lock
    experiment: Experiment
