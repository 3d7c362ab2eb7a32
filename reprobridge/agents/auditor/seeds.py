"""Were the seeds picked for their results? Draw fresh ones."""

import math
import re
from collections.abc import Iterator

from msgspec.structs import replace

from reprobridge.agents.auditor.case import Case
from reprobridge.agents.auditor.literals import without_comments
from reprobridge.agents.auditor.probes import Change, Prober, Trial
from reprobridge.agents.auditor.suspicions import finding
from reprobridge.domain import margins
from reprobridge.domain.audits import Finding
from reprobridge.domain.experiments import RECIPE_FILE

_CUSTOMARY = {
    0,
    1,
    2,
    3,
    4,
    5,
    7,
    10,
    13,
    42,
    100,
    123,
    456,
    789,
    1000,
    1234,
    1337,
    12345,
    *range(2015, 2031),
}
_LIST = re.compile(r"(?im)^.*seed.*?[\[(\"{ ]((?:\d+[, ]+){2,}\d+)|[\[(]((?:\d+, *){2,}\d+)[\])]\[.*seed")
_FIXED = re.compile(r"(?i)seed[ =](\d+)\b")
_FIRST_FRESH = 7001
_MOST_FRESH = 12


def _looks_picked(seeds: list[int]) -> bool:
    ordered = sorted(set(seeds))
    steps = {b - a for a, b in zip(ordered, ordered[1:], strict=False)}
    return not set(seeds) <= _CUSTOMARY and (len(steps) > 1 or len(ordered) < 3)


Source = tuple[str, int | None, list[float], list[tuple[Change, int | None]]]


def _sources(case: Case) -> Iterator[Source]:
    """Each place that lists odd seeds, the values that they gave, and how to run fresh ones in their place."""
    experiment, fresh = case.setup.experiment, range(_FIRST_FRESH, _FIRST_FRESH + _MOST_FRESH)
    listed = margins.observations(
        case.claim, (run for run in case.executions if run.seed in experiment.seeds)
    )
    if listed and len(set(case.values)) > 1 and _looks_picked(list(experiment.seeds)):
        yield RECIPE_FILE, None, listed, [(Change(f"ran the fresh seed {seed}"), seed) for seed in fresh]
    if (fixed := _FIXED.search(experiment.command)) and _looks_picked([int(fixed[1])]):
        command = experiment.command[: fixed.start(1)] + "{seed}" + experiment.command[fixed.end(1) :]
        opened = replace(experiment, command=command)
        yield (
            RECIPE_FILE,
            None,
            case.values[:1],
            [(Change(f"ran the fresh seed {s}", experiment=opened), s) for s in fresh],
        )
    for path, text in case.texts.items():
        for match in (
            _LIST.finditer(without_comments(text)) if case.is_code(path) or case.is_settings(path) else ()
        ):
            start, end = match.span(1 if match[1] else 2)
            line = text.count("\n", 0, start) + 1
            if _looks_picked([int(seed) for seed in re.findall(r"\d+", text[start:end])]):
                lists = [
                    re.sub(r"\d+", lambda m, by=seed: str(int(m[0]) + by), text[start:end]) for seed in fresh
                ]  # type: ignore[misc]
                changes = [
                    Change(
                        f"changed the seeds at {path}:{line} to {each}",
                        {path: (text[:start] + each + text[end:]).encode()},
                    )
                    for each in lists
                ]
                yield path, line, list(set(case.values)), [(change, None) for change in changes]


def _lead(listed: list[float], fresh: list[float]) -> float:
    """How many standard errors the listed seeds lie above the fresh ones."""
    spread = max(margins.deviation(fresh), margins.deviation(listed), 1e-12)
    return (margins.mean(listed) - margins.mean(fresh)) / (
        spread * math.sqrt(1 / len(listed) + 1 / len(fresh))
    )


async def picked_seeds(case: Case, prober: Prober) -> list[Finding]:
    sign = case.quantity.direction
    if not sign or case.quantity.timed or case.claim.statistic == "best":
        return []
    for path, line, values, changes in _sources(case):
        listed, trials = [sign * value for value in values], list[Trial]()
        for change, seed in changes:
            trials.append(await prober.run(change, seed=seed))
            fresh = [sign * trial.after for trial in trials if trial.after is not None]
            # Honest seeds are soon matched by a fresh one, which ends the probing.
            if len(fresh) < len(trials) or max(fresh) >= margins.mean(listed):
                break
            if prober.routine_left <= 0 and margins.mean(fresh) >= min(listed):
                break
        else:
            gain = margins.mean(listed) - margins.mean(fresh)
            if _lead(listed, fresh) > (3 if len(listed) > 1 else 2) and gain > margins.RELATIVE_MARGIN * abs(
                listed[0]
            ):
                ours, theirs = margins.mean(values), sign * margins.mean(fresh)
                detail = f"The listed seeds give {ours:.4g}. {len(fresh)} fresh ones give {theirs:.4g}, and none does as well."
                runs = tuple(trial.changed for trial in trials)
                probe = replace(
                    trials[-1].probe,
                    action=f"ran {len(fresh)} fresh seeds",
                    before=ours,
                    after=theirs,
                    executions=runs,
                )
                return [finding(case, "outcome-conditioned-selection", path, line, detail, probe)]
    return []
