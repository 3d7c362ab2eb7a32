"""What the words of a claim, a file name or a line of code say about a measurement."""

import re
from dataclasses import dataclass

from reprobridge.domain.claims import Claim, better_side
from reprobridge.domain.units import parse_unit

HELD_OUT = re.compile(r"\b(tests?|testing|testset|held ?out|hold ?out|eval|evaluation|gold|te)\b")
VALIDATION = re.compile(r"\b(va|vals?|valid|validation|validate|valset|dev|development|tune|tuning|cv)\b")
TRAINING = re.compile(r"\b(train|training|trainset|resubstitution|in sample)\b")
BEST = re.compile(r"\b(best|max|maximum|min|minimum|peak|highest|lowest|fastest|oracle)\b")
FILLER = re.compile(r"\b(pad|pads|padded|padding|filler|dummy|ljust|zip longest)\b")
# Marks a number as somebody else's, kept for comparison.
QUOTED = re.compile(
    r"\b(paper|published|expected|reference|target|claim(ed|s)?|baseline|old|previous|original|authors?"
    r"|upstream|archive|readme|notes?|ablation|example|sample)\b"
)

# Metrics with one accepted definition. A name belongs to the first family that it matches.
_FAMILIES = {
    "top-k accuracy": r"top ?([2-9]|\d\d|k|two|three|five)",
    "balanced accuracy": r"balanced acc(uracy)?",
    "RMSE": r"rmse|root mean squared?( error)?|rms error",
    "MSE": r"mse|mean squared error",
    "MAE": r"mae|mean absolute error",
    "median error": r"median (abs |absolute )?error",
    "R²": r"r ?2|r squared",
    "AUC": r"auc|auroc|roc",
    "F1": r"f ?1|f score|f measure",
    "precision": r"precision",
    "recall": r"recall|sensitivity",
    "specificity": r"specificity",
    "perplexity": r"perplexity|ppl",
    "accuracy": r"acc|accuracy|exact match",
    "error rate": r"(?<!word )(?<!character )error rate|misclassification|classification error",
}
_SHARES = {
    "accuracy",
    "balanced accuracy",
    "top-k accuracy",
    "error rate",
    "AUC",
    "F1",
    "precision",
    "recall",
}


def words(text: str) -> str:
    """`bestVal_acc2` as `best val acc 2`."""
    return " ".join(re.findall(r"[a-z]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower()))


def family_of(text: str) -> str | None:
    spaced = words(text)
    return next((name for name, pattern in _FAMILIES.items() if re.search(rf"\b({pattern})\b", spaced)), None)


@dataclass(frozen=True)
class Quantity:
    """What a claim measures."""

    family: str | None
    # 1 when higher is better, -1 when lower is, 0 when the claim does not say.
    direction: int
    timed: bool
    # For a share of examples, the number that stands for all of them: 1 or 100.
    whole: float | None
    # All that the claim says, as `words`.
    said: str


def quantity_of(claim: Claim) -> Quantity:
    said = words(" ".join((claim.text, claim.method or "", claim.metric or "", *claim.qualifiers)))
    unit = parse_unit(claim.unit)
    family = family_of(claim.metric or claim.text)
    if family is None and claim.unit == "%" and re.fullmatch(r"(test )?error", words(claim.metric or "")):
        family = "error rate"
    stated = max(abs(v or 0) for v in (claim.value, claim.at_least, claim.at_most))
    whole = None
    if family in _SHARES and unit.dimension == "number":
        whole = 100 if claim.unit is None and stated > 1 and claim.kind != "ratio" else 1 / unit.factor
    timed = "time" in (unit.dimension, unit.per) or bool(
        re.search(r"\b(time|runtime|latency|throughput|speed ?up|speed)\b", words(claim.metric or ""))
    )
    direction = {"higher": 1, "lower": -1, None: 0}[better_side(claim)]
    return Quantity(None if timed else family, direction, timed, whole, said)
