"""What each level of a table's labels names: methods, data sets, metrics or conditions."""

import re
from collections.abc import Callable, Sequence
from typing import Literal

from reprobridge.agents.extractor.cells import Labelled, Level
from reprobridge.agents.extractor.datasets import DATASET_HEADER, Datasets
from reprobridge.agents.extractor.methods import OURS, Methods
from reprobridge.agents.extractor.metrics import VAGUE, find_metrics
from reprobridge.agents.extractor.names import CITATION, clean_label, words_of
from reprobridge.agents.extractor.numbers import parse_quantities

Role = Literal["method", "dataset", "metric", "condition"]

METHOD_HEADER = re.compile(
    r"(\w+ )?(methods?|models?|algorithms?|alg\.?|approach(es)?|systems?|networks?|architectures?|classifiers?"
    r"|techniques?|estimators?|variants?|agents?)( names?)?",
    re.IGNORECASE,
)
SPLIT = re.compile(r"(test(ing)?|train(ing)?|val(id(ation)?)?|dev|mean|median|best)\.?( set)?", re.IGNORECASE)
_ASSIGNMENT = re.compile(r"\S{1,12} ?[=<>≤≥] ?\S+|\d+%? ?[- ]?[a-z]+|\d+ ?[x×] ?\d+|\d+-way.*")


def names_metric(label: str) -> bool:
    """Whether the label is a metric's name, and not a method's that has one in it, as "Triplet loss" has."""
    mentions = find_metrics(clean_label(label))
    if not mentions or OURS.search(label):
        return False
    return any(m.family.name not in VAGUE for m in mentions) or not CITATION.search(label)


def assign_roles(
    cells: Sequence[Labelled], datasets: Datasets, methods: Methods, *, has_dataset: bool, has_metric: bool
) -> dict[Level, Role]:
    """`has_dataset` and `has_metric` say what the caption names already."""
    labels: dict[Level, list[str]] = {}
    for cell in cells:
        for level, text in cell.labels.items():
            if text not in labels.setdefault(level, []):
                labels[level].append(text)
    roles = {level: role for level in labels if (role := _evident(level, labels[level], datasets, methods))}
    open_levels = [level for level in labels if level not in roles]
    by_axis = {
        in_rows: max(_method_evidence(n, labels[n], methods) for n in open_levels if n.in_rows == in_rows)
        for in_rows in dict.fromkeys(level.in_rows for level in open_levels)
    }
    methods_in_rows = max(by_axis, key=by_axis.__getitem__, default=True)
    for level in sorted(open_levels, key=lambda level: -len(labels[level])):
        on_axis = level.in_rows == methods_in_rows and (level.position >= 0 or len(open_levels) == 1)
        if on_axis and (level.in_rows or _is_best_header(level, open_levels, labels, methods)):
            roles[level] = "method"
        else:
            roles[level] = _remaining(level, roles, has_dataset, has_metric)
    return roles


def _share(labels: Sequence[str], test: Callable[[str], object]) -> float:
    return sum(bool(test(label)) for label in labels) / len(labels)


def _evident(level: Level, labels: Sequence[str], datasets: Datasets, methods: Methods) -> Role | None:
    cleaned = [clean_label(label) for label in labels]
    if METHOD_HEADER.fullmatch(level.header) and _share(cleaned, datasets.knows) < 0.5:
        return None
    if _share(labels, names_metric) >= 0.5 or set(labels) >= {"P", "R"}:
        return "metric"
    if _share(cleaned, lambda text: parse_quantities(text) or _ASSIGNMENT.fullmatch(text)) > 0.6:
        return "condition"
    if _share(cleaned, SPLIT.fullmatch) > 0.6:
        return "metric"
    if any(OURS.search(label) for label in labels):
        return None
    if _share(cleaned, lambda text: _is_dataset(text, datasets)) >= 0.4:
        return "dataset"
    named = DATASET_HEADER.fullmatch(level.header) and _share(labels, CITATION.search) < 0.2
    return "dataset" if named and max(map(methods.weight, labels)) < 5 else None


def _is_dataset(label: str, datasets: Datasets) -> bool:
    return any(found.start == 0 or len(words_of(label)) < 4 for found in datasets.find(label))


def _method_evidence(level: Level, labels: Sequence[str], methods: Methods) -> float:
    """Tables list their methods down the side more often than across the top."""
    spoken = min(max(map(methods.weight, labels)), 8)
    headed = bool(METHOD_HEADER.fullmatch(level.header))
    cited = _share(labels, CITATION.search) > 0.2
    return max(spoken, 0) + 4 * headed + 3 * cited + (1.5 if level.in_rows and level.position >= 0 else 0)


def _is_best_header(
    level: Level, levels: Sequence[Level], labels: dict[Level, list[str]], methods: Methods
) -> bool:
    """Of several rows of headers one names the methods; a row of single words below it ends their names."""
    headers = [other for other in levels if not other.in_rows]
    best = max(headers, key=lambda n: (_method_evidence(n, labels[n], methods), len(labels[n])))
    return level == best or (level.position == best.position + 1 and len(labels[level]) > 1)


def _remaining(level: Level, roles: dict[Level, Role], has_dataset: bool, has_metric: bool) -> Role:
    """What a level names that is not the methods: whatever neither the table nor its caption has named."""
    under_metric = any(
        role == "metric" and not other.in_rows and other.position < level.position
        for other, role in roles.items()
    )
    if level.position < 0:
        return "condition"
    if not has_dataset and "dataset" not in roles.values():
        return "dataset"
    if not level.in_rows and (under_metric or not (has_metric or "metric" in roles.values())):
        return "metric"
    return "condition"
