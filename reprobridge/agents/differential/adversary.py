"""Tries to make a missed claim hold. A try that holds verifies nothing: it sends the claim to a person."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from reprobridge.agents.differential.documentation import documented
from reprobridge.agents.differential.reruns import Reruns, Subject, judged, together
from reprobridge.domain.claims import Statistic
from reprobridge.domain.differentials import Trial
from reprobridge.domain.digests import derive_id
from reprobridge.domain.events.differentials import AttemptRequested
from reprobridge.domain.evidence import Reproduction
from reprobridge.domain.experiments import BuildFailure, Setup
from reprobridge.domain.margins import seeds_from

# Words of a claim that allow another statistic over seeds than the one that it was given.
_STATISTICS: dict[Statistic, re.Pattern[str]] = {
    "best": re.compile(r"(?i)\b(best|up to|as (high|low) as|max(imum)?|peak)\b"),
    "median": re.compile(r"(?i)\b(median|typical(ly)?)\b"),
    "mean": re.compile(r"(?i)\b(mean|averaged?)\b"),
}


async def try_to_hold(
    request: AttemptRequested, first: Reproduction, setup: Setup, reruns: Reruns
) -> list[Trial]:
    seeds = seeds_from([execution.seed for execution in first.executions])
    others = [
        Subject(each.reason, replace(setup, experiment=each.experiment)) for each in request.alternatives
    ]
    trace = await reruns.lab.trace(first.executions[0])
    settings = _distinct(
        await documented(setup, trace, reruns.lab.blobs), [setup, *(s.setup for s in others)]
    )
    fresh = reruns.test(Subject("fresh seeds", setup), reruns.fresh_seeds())
    trials = await together([_in_its_era(request, setup, seeds, reruns), fresh])
    for subject in [*others, *settings[: reruns.settings.documented_settings]]:
        trials.append(await reruns.test(subject, seeds))
    return [*trials, *_other_statistics(request)]


async def _in_its_era(request: AttemptRequested, setup: Setup, seeds: Sequence[int], reruns: Reruns) -> Trial:
    action = "the environment of the paper's time"
    if not setup.lock.packages:
        return Trial(action=action, problem="the experiment uses no package")
    if request.era is None:
        return Trial(action=action, problem="the paper's date is not known")
    action += f" ({request.era})"
    # Pins that were chosen later would bar that day's releases, so only the names are asked for.
    asked = request.environment.requirements or tuple(setup.lock.packages)
    names = tuple(re.split(r"[^\w.\[\],-]", requirement.strip())[0] for requirement in asked)
    environment = replace(request.environment, as_of=request.era, lock=None, requirements=asked)
    lock = await reruns.lab.lock(environment)
    if isinstance(lock, BuildFailure):
        lock = await reruns.lab.lock(replace(environment, requirements=names, python=None))
    if isinstance(lock, BuildFailure):
        return Trial(action=action, problem=f"it could not be built: {lock.summary}")
    return await reruns.test(Subject(action, replace(setup, lock=lock)), seeds)


def _other_statistics(request: AttemptRequested) -> list[Trial]:
    """Judges the executions that exist again; nothing runs."""
    claim = request.specification
    words = " ".join(filter(None, (claim.text, claim.quotation, *claim.qualifiers)))
    return [
        judged(
            replace(claim, statistic=statistic),
            Subject(
                f'the {statistic} of the seeds of {reproduction.by}, for "{found[0]}"', reproduction.setup
            ),
            reproduction.executions,
        )
        for statistic, pattern in _STATISTICS.items()
        if statistic != claim.statistic and (found := pattern.search(words))
        for reproduction in request.reproductions
        if reproduction.setup
    ]


def _distinct(subjects: list[Subject], tried: list[Setup]) -> list[Subject]:
    first: dict[str, Subject | None] = dict.fromkeys(map(derive_id, tried))
    for subject in subjects:
        first.setdefault(derive_id(subject.setup), subject)
    return [subject for subject in first.values() if subject]
