"""Each number of a table as a result: whose it is, on what data, and of which metric."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from reprobridge.agents.extractor.candidates import Context
from reprobridge.agents.extractor.captions import Surroundings
from reprobridge.agents.extractor.cells import Labelled, Level
from reprobridge.agents.extractor.metrics import Family, distinct, find_metrics, metric_name, stated_units
from reprobridge.agents.extractor.names import clean_label
from reprobridge.agents.extractor.numbers import parse_quantities
from reprobridge.agents.extractor.roles import METHOD_HEADER, SPLIT, Role, assign_roles, names_metric

# Labels of numbers that describe the data, the model or the table itself.
_NO_RESULT = re.compile(
    r"(#|no\. |nb\.? |num(ber|\.)? ).*|.*\b(param(eter)?s?|[gm]?flops|macs|p-? ?values?|w/t/l|wins?(?! rate)|ranks?)\b.*"
    r"|((avg|average|total|max|min|mean)\.? )?(#\w+|nodes|edges|vertices|classes|features|graphs|instances|samples"
    r"|examples|attributes|tokens|words|users|items|dim(ension)?s?|(\w+ )?size|depth|layers|epochs|year|lr|density"
    r"|learning rate|dropout rate|weight decay|momentum|vocab\w*)\.?( \(.*\))?"
    r"|(rel(ative|\.)? )?(∆|Δ|gains?\b|improv|impr?\b|diff(erence|\.)?$).*",
    re.IGNORECASE,
)
_AGGREGATE = re.compile(r"(max|min|avg|average|mean|median|total|std)\.?", re.IGNORECASE)
_NOT_OF_THE_NAME = re.compile(r"\b(avg\.?|and std\.? \w+)(?= |$)|[(\[][^()]*[)\]]|%|±.*", re.IGNORECASE)
_TICKS = ("✓", "✔", "√", "X", "yes", "Yes")


class Result(NamedTuple):
    source: Labelled
    # As printed, with its citation.
    method: str
    dataset: str | None
    metric: str | None
    family: Family | None
    conditions: tuple[str, ...]
    # Which of data set and metric were taken from the text, not from the table or its caption.
    guessed: tuple[str, ...]


def read_results(cells: Sequence[Labelled], around: Surroundings, context: Context) -> list[Result]:
    cells = [cell for cell in cells if cell.quantity.mark in ("", "<", ">") and not _describes(cell)]
    if not cells:
        return []
    roles = assign_roles(
        cells,
        context.datasets,
        context.methods,
        has_dataset=len(around.datasets) == 1,
        has_metric=bool(around.metrics),
    )
    results = [_result(cell, roles, around, context) for cell in cells]
    return [result for result in results if not _AGGREGATE.fullmatch(result.method)]


def _describes(cell: Labelled) -> bool:
    return any(
        _NO_RESULT.fullmatch(clean_label(text))
        and not names_metric(text)
        and _can_name_a_quantity(level, text)
        for level, text in cell.labels.items()
    )


def _can_name_a_quantity(level: Level, text: str) -> bool:
    """ "Low-rank model (3M parameters)" in a column of methods is a method."""
    return not level.in_rows or (level.position >= 0 and len(text.split()) < 3 and "rank" not in text.lower())


def _result(cell: Labelled, roles: dict[Level, Role], around: Surroundings, context: Context) -> Result:
    said: dict[Role, list[str]] = {"method": [], "dataset": [], "metric": [], "condition": []}
    for level, text in cell.labels.items():
        for role, words in _label_parts(level, text, roles[level], context):
            if words not in said[role]:
                said[role].append(words)
    guessed = []
    dataset = " ".join(said["dataset"]) or (around.datasets[0] if len(around.datasets) == 1 else None)
    if not dataset and (dataset := around.likely_dataset):
        guessed.append("data set")
    metric = " ".join(said["metric"])
    mentions = distinct(find_metrics(metric))
    if not mentions and (not metric or SPLIT.fullmatch(metric) or len(around.metrics) == 1):
        mentions = list(around.metrics[:1]) or ([around.likely_metric] if around.likely_metric else [])
        if mentions and len(around.metrics) != 1:
            guessed.append("metric")
        metric = " ".join((metric, *map(metric_name, mentions)))
    return Result(
        source=cell,
        method=" ".join(said["method"]),
        dataset=dataset,
        metric=_metric_name(metric),
        family=mentions[0].family if mentions else None,
        conditions=tuple(said["condition"]),
        guessed=tuple(guessed),
    )


def _label_parts(level: Level, text: str, role: Role, context: Context) -> list[tuple[Role, str]]:
    """One label can depart from its level, or name two things, as "MNIST error" does."""
    label = clean_label(text)
    if not level.in_rows and METHOD_HEADER.fullmatch(label) and " " not in label:
        return []
    if text in _TICKS and level.header:
        return [("method", f"+ {clean_label(level.header)}")]
    if role == "method" and (level.in_rows or not names_metric(text)):
        return [(role, text)]
    found = context.datasets.find(label)
    if names_metric(text) and not context.datasets.knows(label):
        if not found:
            return [("metric", label)]
        rest = (label[: found[0].start] + label[found[0].end :]).strip(" ,:-")
        return [("dataset", found[0].name), ("metric", re.sub(r"^\((.*)\)$", r"\1", rest))]
    if role == "dataset" or context.datasets.knows(label):
        return [("dataset", re.sub(r" (?i:data ?set)$", "", label))]
    if role == "condition" and level.header and parse_quantities(label):
        return [(role, f"{clean_label(level.header)} = {label}")]
    return [(role, label)]


def _metric_name(text: str) -> str | None:
    def kept(part: re.Match[str]) -> str:
        bracket = part[0][0] in "([" and not stated_units(part[0])
        return part[0] if bracket and find_metrics(part[0]) and not find_metrics(text[: part.start()]) else ""

    words = _NOT_OF_THE_NAME.sub(kept, text).split()
    return " ".join(word.lower() if word.istitle() and len(word) > 2 else word for word in words) or None
