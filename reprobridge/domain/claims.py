"""A claim is a test specification. Its label is the part that blind agents may see."""

import math
import re
from datetime import date
from typing import Literal

from msgspec import Struct

from reprobridge.domain import limits
from reprobridge.domain.digests import derive_id, is_inside
from reprobridge.domain.units import parse_unit

Kind = Literal["point", "threshold", "range", "comparison", "ratio", "statement"]
Better = Literal["higher", "lower"]
Statistic = Literal["mean", "median", "best"]


class PaperInfo(Struct, frozen=True, kw_only=True, omit_defaults=True):
    title: str = ""
    doi: str | None = None
    published: date | None = None


class Boundary(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A setting to push past the paper's: each of `values`, or the whole numbers from `start` to `stop`."""

    flag: str | None = None
    variable: str | None = None
    values: tuple[int | float | str, ...] = ()
    start: int | None = None
    stop: int | None = None
    # Whether the claim's own words cover these settings. Only then can a break change the verdict.
    covered: bool = False

    def __post_init__(self) -> None:
        if (self.flag is None) == (self.variable is None):
            raise ValueError('a boundary needs either "flag" or "variable"')
        if bool(self.values) == (self.start is not None and self.stop is not None and self.start < self.stop):
            raise ValueError('a boundary needs either "values", or a "start" below a "stop"')

    @property
    def name(self) -> str:
        return self.flag or self.variable or ""


class Claim(Struct, frozen=True, kw_only=True, omit_defaults=True):
    id: str
    text: str = ""
    kind: Kind = "point"
    method: str | None = None
    dataset: str | None = None
    metric: str | None = None
    value: float | None = None
    # Digits after the point as the paper prints the value: 2 for 0.90.
    decimals: int | None = None
    unit: str | None = None
    at_least: float | None = None
    at_most: float | None = None
    baseline: str | None = None
    spread: float | None = None
    tolerance: float | None = None
    better: Better | None = None
    statistic: Statistic = "mean"
    qualifiers: tuple[str, ...] = ()
    inputs: tuple[str, ...] = ()
    scale: dict[str, float] = {}
    inconclusive_if: tuple[str, ...] = ()
    where: str | None = None
    quotation: str | None = None
    notes: tuple[str, ...] = ()
    # The paper's processor. A time that misses counts only where it was measured on this one.
    hardware: str | None = None
    # The evidence needs a person's eye, whatever the number.
    perceptual: bool = False
    boundaries: tuple[Boundary, ...] = ()

    def __post_init__(self) -> None:
        if not self.id.strip() or len(self.id) > limits.NAME_CHARACTERS:
            raise ValueError(f'"id" must have 1 to {limits.NAME_CHARACTERS} characters')
        parse_unit(self.unit)
        for name in ("value", "at_least", "at_most", "spread", "tolerance"):
            if not math.isfinite(getattr(self, name) or 0):
                raise ValueError(f'"{name}" must be a finite number')
        if min(self.spread or 0, self.tolerance or 0) < 0:
            raise ValueError('"spread" and "tolerance" cannot be negative')
        for path in self.inputs:
            if not is_inside(path):
                raise ValueError(f'the input "{path}" must be a path inside the repository')
        if lacking := self._lacking():
            raise ValueError(f"a {self.kind} claim needs {lacking}")

    def _lacking(self) -> str | None:
        low, high = self.at_least, self.at_most
        needs, present = {
            "point": ('"value"', self.value is not None),
            "threshold": ('"at_least" or "at_most"', low is not None or high is not None),
            "range": (
                '"at_least" and, above it, "at_most"',
                low is not None and high is not None and low <= high,
            ),
            "comparison": ('"baseline"', bool(self.baseline)),
            "ratio": ('"baseline" and "value"', bool(self.baseline) and self.value is not None),
            "statement": ('"text"', bool(self.text)),
        }[self.kind]
        return None if present else needs

    @property
    def version(self) -> str:
        """Follows from the content, so evidence names exactly the wording that it tested."""
        return derive_id(self)[:12]


class Label(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What to measure, with no hint of what it should come to."""

    id: str
    text: str = ""
    kind: Kind = "point"
    method: str | None = None
    dataset: str | None = None
    metric: str | None = None
    unit: str | None = None
    baseline: str | None = None
    statistic: Statistic = "mean"
    qualifiers: tuple[str, ...] = ()
    inputs: tuple[str, ...] = ()
    scale: dict[str, float] = {}


MASK = "▮"
# A number that stands alone: the digits of CIFAR-10, ResNet44 and 1-NN are part of a name.
_NUMBER = re.compile(
    r"(?<![\w.])(?<![A-Za-z]-)\d+(?:[.,]\d+)*(?:[eE][-+]?\d+)?(?![\d.,]*\d|-[A-Za-z])|(?<![\w.])\.\d+"
)


def mask_numbers(text: str) -> str:
    return _NUMBER.sub(MASK, text)


def label_of(claim: Claim) -> Label:
    claimed = [abs(v) for v in (claim.value, claim.at_least, claim.at_most) if v is not None]

    def mask_claimed(match: re.Match[str]) -> str:
        spellings = {match[0].replace(",", ""), match[0].replace(",", ".")}
        numbers = [float(text) for text in spellings if text.count(".") <= 1]
        hit = any(math.isclose(n * factor, v) for n in numbers for v in claimed for factor in (1, 100, 0.01))
        return MASK if hit else match[0]

    return Label(
        id=claim.id,
        text=mask_numbers(claim.text),
        kind=claim.kind,
        method=claim.method,
        dataset=claim.dataset,
        metric=claim.metric,
        unit=claim.unit,
        baseline=claim.baseline,
        statistic=claim.statistic,
        qualifiers=tuple(_NUMBER.sub(mask_claimed, words) for words in claim.qualifiers),
        inputs=claim.inputs,
        scale=claim.scale,
    )


_LOWER = re.compile(
    r"\b(err(or)?s?|loss|r?mse|mae|mape|nll|negative log|perplexity|ppl|[wc]er|fid|latency|time|runtime"
    r"|regret|cost|memory|distance|divergence|mean rank|bits|bpd|bpc|ece|fpr)\b"
)
_HIGHER = re.compile(
    r"\b(acc(uracy)?|f1|auc|auroc|roc|m?ap|precision|recall|bleu|rouge|score|rewards?|return|mrr|hits|ndcg|m?iou"
    r"|psnr|ssim|r2|likelihood|ll|throughput|speed ?up|correlation|success|correct)\b"
)


def better_side(claim: Claim) -> Better | None:
    """The claim's own `better`, else what its metric's name or its unit implies."""
    name = re.sub(r"[_@-]", " ", (claim.metric or "").lower())
    if claim.better:
        return claim.better
    if _LOWER.search(name) or parse_unit(claim.unit).dimension == "time":
        return "lower"
    return "higher" if _HIGHER.search(name) else None
