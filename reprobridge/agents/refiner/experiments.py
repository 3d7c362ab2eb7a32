"""A solved claim as an experiment with seeds, and the other readings of it that an adversary should try."""

from dataclasses import replace
from typing import NamedTuple

import msgspec

from reprobridge.agents.refiner.binding.scale import scale_patterns
from reprobridge.agents.refiner.draft import Draft
from reprobridge.agents.refiner.planning.paper_settings import without_paper_settings
from reprobridge.agents.refiner.planning.seeds import Seeded, seeded
from reprobridge.agents.refiner.solving import Solution
from reprobridge.domain.artifacts import Alternative
from reprobridge.domain.experiments import Experiment

_BASELINE_OUTPUT = "baseline.log"


class Written(NamedTuple):
    # With the edits that expose its seeds.
    draft: Draft
    experiment: Experiment
    alternatives: list[Alternative]


def _seeded(draft: Draft, solution: Solution) -> Seeded:
    running = replace(draft, launch=solution.attempt.draft.launch)
    return seeded(running, solution.target, reads_data=bool(solution.attempt.read))


def written(draft: Draft, solution: Solution, baseline: Solution | None) -> Written:
    label = solution.target.label
    draft, seeds, with_data = _seeded(draft, solution)
    launch, before = draft.launch, ""
    other = baseline.binding.metric if baseline else None
    if baseline and other and baseline.attempt.draft.launch != solution.attempt.draft.launch:
        draft = _seeded(draft, baseline).draft
        # Both runs may print the same labels, or write the same file.
        keep = f" && cp {other.file} {_BASELINE_OUTPUT}" if other.file else ""
        before = f"({draft.command}) > {_BASELINE_OUTPUT} 2>&1{keep} && "
        other = msgspec.structs.replace(other, file=_BASELINE_OUTPUT)
    experiment = Experiment(
        claim=label.id,
        command=before + replace(draft, launch=launch).command,
        metric=solution.binding.metric,
        seeds=seeds,
        baseline=other,
        scale=scale_patterns(solution.attempt.output, label.scale),
    )
    alternatives = [
        Alternative(
            reason=f'the number at "{title}"', experiment=msgspec.structs.replace(experiment, metric=metric)
        )
        for title, metric in solution.binding.others
    ]
    if with_data:
        varied = msgspec.structs.replace(
            experiment, command=before + replace(draft, launch=with_data).command
        )
        alternatives.append(Alternative(reason="other draws and splits of the data", experiment=varied))
    ran = solution.attempt.draft.launch
    if solution.target.settings and (unchanged := without_paper_settings(ran, solution.plan.launch)) != ran:
        own = seeded(
            replace(draft, launch=unchanged), solution.target, reads_data=bool(solution.attempt.read)
        )
        as_coded = msgspec.structs.replace(experiment, command=before + own.draft.command)
        alternatives.append(Alternative(reason="the code's own settings", experiment=as_coded))
    return Written(draft, experiment, alternatives)
