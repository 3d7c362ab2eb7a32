"""A verdict with its evidence, as commands print it and subscribers receive it."""

from typing import Literal

from msgspec import Struct

from reprobridge.domain.audits import Audit
from reprobridge.domain.claims import Claim
from reprobridge.domain.differentials import BoundaryResult, Explanation
from reprobridge.domain.digests import TreeDigest

Verdict = Literal["verified", "falsified", "toy", "inconclusive", "contested", "pending"]
WaitingFor = Literal["claim-review", "answer", "judgement", "sign-off"]


class ReproductionReport(Struct, frozen=True, kw_only=True):
    by: str
    seeds: tuple[int, ...]
    values: tuple[float, ...]
    unit: str | None
    audit: Audit
    id: str = ""
    hash_seeds: tuple[int, ...] = ()
    baselines: tuple[float, ...] = ()
    scale: dict[str, float] = {}
    problem: str | None = None


class ClaimReport(Struct, frozen=True, kw_only=True):
    id: str
    text: str
    verdict: Verdict
    reason: str
    public: bool
    waiting_for: WaitingFor | None = None
    reproductions: tuple[ReproductionReport, ...] = ()
    differential: Explanation | None = None
    challenge: str = ""
    paper: str = ""
    version: str = ""
    specification: Claim | None = None
    artifact: TreeDigest | None = None
    # What the reproductions behind the verdict had in common.
    shared: tuple[str, ...] = ()
    boundaries: tuple[BoundaryResult, ...] = ()
    # The answers that a waiting question offers.
    options: tuple[str, ...] = ()
    authors_answers: tuple[str, ...] = ()


class PaperReport(Struct, frozen=True, kw_only=True):
    id: str
    title: str


class ArtifactReport(Struct, frozen=True, kw_only=True):
    digest: TreeDigest
    released: bool


class LogReport(Struct, frozen=True, kw_only=True):
    events: int
    head: str


class Report(Struct, frozen=True, kw_only=True):
    paper: PaperReport
    artifact: ArtifactReport | None
    claims: tuple[ClaimReport, ...]
    log: LogReport
    notes: tuple[str, ...] = ()
