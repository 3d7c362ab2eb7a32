"""Gathers a paper's claims, ranks them, and picks the headline ones."""

from collections import Counter
from collections.abc import Sequence

from reprobridge.agents.extractor.candidates import Candidate, Context, Tier
from reprobridge.agents.extractor.merging import merge
from reprobridge.agents.extractor.paper import Paper
from reprobridge.agents.extractor.prose import prose_candidates
from reprobridge.agents.extractor.specification import specify
from reprobridge.agents.extractor.table_claims import table_candidates
from reprobridge.agents.extractor.theorems import theorem_candidates
from reprobridge.domain import limits
from reprobridge.domain.claims import Claim

MOST_HEADLINES = 10
# A claim that weighs this much less than the first is no headline, even if there is room.
_HEADLINE_RANGE = 3.5
# What each earlier claim of the same table takes off the next, so that no table fills the list.
_CROWDING = 0.1
# What each earlier table takes off: papers put their main result first.
_LATER_TABLE = 0.3


def propose(paper: Paper, *, everything: bool) -> tuple[Claim, ...]:
    """The headline claims, or every result with those first. A claim has the same id in both."""
    context = Context(paper)
    found = [candidates for table in paper.tables if (candidates := list(table_candidates(table, context)))]
    tabled = [
        candidate._replace(weight=candidate.weight - _LATER_TABLE * min(position, 5))
        for position, candidates in enumerate(found)
        for candidate in candidates
    ]
    merged = merge(tabled, list(prose_candidates(context, tabled)))
    ranked = _ranked([*merged, *theorem_candidates(context)])[: limits.CLAIMS_PER_PAPER]
    claims = specify([candidate.claim for candidate in ranked])
    return claims if everything else claims[: _headline_count(ranked)]


def _ranked(candidates: Sequence[Candidate]) -> list[Candidate]:
    def order(candidate: Candidate) -> tuple[Tier, float]:
        return candidate.tier, -candidate.weight

    earlier: Counter[str | None] = Counter()
    spread_out = []
    for candidate in sorted(candidates, key=order):
        crowd = earlier[candidate.claim.where]
        earlier[candidate.claim.where] += 1
        spread_out.append(candidate._replace(weight=candidate.weight - _CROWDING * min(crowd, 15)))
    return sorted(spread_out, key=order)


def _headline_count(ranked: Sequence[Candidate]) -> int:
    own = [candidate for candidate in ranked if candidate.tier != Tier.BASELINE]
    leading = [c for c in own if c.tier == own[0].tier and c.weight > own[0].weight - _HEADLINE_RANGE]
    return min(len(leading), MOST_HEADLINES)
