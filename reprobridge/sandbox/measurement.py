"""From what a command printed and wrote to the value of its metric, or to the reason why there is none."""

import math
import re
import signal
from collections.abc import Mapping
from contextlib import suppress

from msgspec.structs import replace

from reprobridge.domain import limits, readings
from reprobridge.domain.claims import Label
from reprobridge.domain.evidence import Execution
from reprobridge.domain.experiments import Experiment, Metric
from reprobridge.domain.units import Unit, convert, parse_unit

_STOPPED = {
    "memory": "it was stopped at the limit on memory",
    "output": f"it was stopped after printing more than {limits.size(limits.OUTPUT_BYTES)}",
    "processes": "it was stopped at the limit on processes and threads",
    "disk": "it was stopped at the limit on disk use",
}
_ERROR_LINE = re.compile(r"(?m)^[\w.]*(?:Error|Exception)\b.*")


class _NoValue(Exception):
    """The message is the execution's problem."""


def measure(
    execution: Execution,
    experiment: Experiment,
    label: Label,
    output: bytes,
    files: Mapping[str, bytes],
    timeout_seconds: float,
) -> Execution:
    """The execution with its readings. A command that failed has no value, whatever it printed first."""
    text = readings.shown(output)
    try:
        _check_ending(execution, text, timeout_seconds)
        execution = replace(execution, scale=_scale(experiment, text, files))
        reading, unit = _read(experiment.metric, "metric", label, text, files)
        execution = replace(execution, printed=reading.printed)
        # A ratio has no unit of its own, so both of its sides are kept in the method's.
        target = unit if label.kind == "ratio" else parse_unit(label.unit)
        values = [convert(reading.number, unit, target)]
        if experiment.baseline:
            baseline, baseline_unit = _read(experiment.baseline, "baseline", label, text, files)
            values.append(convert(baseline.number, baseline_unit, target))
    except _NoValue as problem:
        return replace(execution, problem=str(problem))
    if None in values:
        wanted = "the baseline's" if label.kind == "ratio" else label.unit or "a plain number"
        problem_text = (
            f"its unit ({experiment.metric.unit or reading.printed}) does not convert into {wanted}"
        )
        return replace(execution, unit_mismatch=True, problem=problem_text)
    return replace(execution, value=values[0], baseline=values[1] if experiment.baseline else None)


def _check_ending(execution: Execution, text: str, timeout_seconds: float) -> None:
    if execution.ending == "time":
        raise _NoValue(f"it was stopped at the time limit of {timeout_seconds:g} s")
    if execution.ending != "exited":
        raise _NoValue(_STOPPED[execution.ending])
    if not (status := execution.exit_status):
        return
    cause = f"it exited with status {status}"
    with suppress(ValueError):
        cause += f" ({signal.Signals(status - 128).name})"
    tail = text[-4000:].strip()
    said = (_ERROR_LINE.findall(tail) or tail.splitlines() or [""])[-1].strip()[:300]
    raise _NoValue(f"{cause}: {said}" if said else cause)


def _find(pattern: str, text: str) -> readings.Reading | None:
    try:
        return readings.read(pattern, text)
    except TimeoutError:
        raise _NoValue(f"the pattern '{pattern}' took more than {limits.PATTERN_SECONDS} s") from None


def _read(
    metric: Metric, role: str, label: Label, output: str, files: Mapping[str, bytes]
) -> tuple[readings.Reading, Unit]:
    if metric.file is not None and metric.file not in files:
        raise _NoValue(f"it left no file {metric.file}")
    if metric.file is not None and len(files[metric.file]) > limits.OUTPUT_BYTES:
        raise _NoValue(f"{metric.file} is larger than the limit of {limits.size(limits.OUTPUT_BYTES)}")
    reading = _find(metric.pattern, output if metric.file is None else readings.shown(files[metric.file]))
    if reading is None:
        raise _NoValue(
            f"the {role}'s pattern '{metric.pattern}' finds no number in {metric.file or 'its output'}"
        )
    if not math.isfinite(reading.number):
        raise _NoValue(f"its {role} is not a finite number")
    if metric.unit is None and reading.unit and label.kind == "ratio":
        return reading, reading.unit
    return reading, readings.unit_of(reading, metric.unit or label.unit)


def _scale(experiment: Experiment, output: str, files: Mapping[str, bytes]) -> dict[str, float]:
    texts = [output, *map(readings.shown, files.values())] if experiment.scale else []
    found = {
        name: next(filter(None, (_find(pattern, text) for text in texts)), None)
        for name, pattern in experiment.scale.items()
    }
    return {
        name: reading.number for name, reading in found.items() if reading and math.isfinite(reading.number)
    }
