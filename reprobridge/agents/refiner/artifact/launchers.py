"""One script in `experiments/` for each claim."""

import re
from typing import NamedTuple

from reprobridge.agents.refiner.artifact.blueprint import Blueprint
from reprobridge.domain.claims import Label
from reprobridge.domain.experiments import SEED_COUNT, Experiment

# So coarse that the same experiment falls into the same class on a busy machine, and keeps its digest.
_MINUTES = (10, 120, 1440, 14400)


class Launcher(NamedTuple):
    # Safe as a file name and as a word of the shell, whatever the claim's id.
    name: str
    experiment: Experiment
    label: Label
    # What one execution stays under; None when it was not timed.
    minutes: int | None

    @property
    def path(self) -> str:
        return f"experiments/{self.name}.sh"


def seeds_of(experiment: Experiment) -> tuple[int, ...]:
    return experiment.seeds or tuple(range(SEED_COUNT))


def launchers_of(blueprint: Blueprint) -> list[Launcher]:
    labels = {label.id: label for label in blueprint.labels}
    launchers: dict[str, Launcher] = {}
    for experiment in blueprint.experiments:
        claim, number = experiment.claim, 1
        name = stem = re.sub(r"[^a-z0-9_]+", "-", claim.lower()).strip("-") or "claim"
        while name in launchers:
            name = f"{stem}-{(number := number + 1)}"
        seconds = blueprint.seconds.get(claim)
        minutes = next((bound for bound in _MINUTES if seconds is not None and seconds < 60 * bound), None)
        launchers[name] = Launcher(name, experiment, labels.get(claim, Label(id=claim)), minutes)
    return list(launchers.values())
