"""Theorems, which only a person can judge, as `statement` claims."""

import re
from collections.abc import Iterator

from reprobridge.agents.extractor.candidates import QUOTATION_CHARACTERS, Candidate, Context, Tier
from reprobridge.agents.extractor.names import CITATION
from reprobridge.domain.claims import Claim

# "Theorem 2 (Rate). Let …" states a theorem; "Theorem 2 shows that …" speaks of one.
_STATED = re.compile(
    r"(?P<label>(?i:theorem|proposition|corollary|lemma)(?: (?:[A-Z]\.?)?\d+(?:\.\d+)*)?)"
    r"(?: ?(?P<name>\((?:[^()]|\([^()]*\))*\)|\[[^\]]*\]))?(?:[.:] ?| (?=[A-Z(]))(?P<statement>.{20,})"
)
_WEIGHTS = {"theorem": 7, "proposition": 5, "corollary": 4, "lemma": 2}


def theorem_candidates(context: Context) -> Iterator[Candidate]:
    seen = set()
    for passage in context.paper.passages:
        if not (stated := _STATED.match(passage.text)):
            continue
        kind, _, number = stated["label"].partition(" ")
        label = f"{kind.capitalize()} {number}".strip()
        statement = re.split(r"\bProof[.:]", stated["statement"])[0].strip()
        borrowed = CITATION.search(stated["name"] or "") or CITATION.match(statement)
        if borrowed or (number and label in seen):
            continue
        seen.add(label)
        words = statement if len(statement) < QUOTATION_CHARACTERS else f"{statement[:QUOTATION_CHARACTERS]}…"
        claim = Claim(
            id=label,
            text=f"{label}: {words}",
            kind="statement",
            where=", ".join(filter(None, (label, passage.place))),
            quotation=passage.text[:QUOTATION_CHARACTERS],
        )
        yield Candidate(claim, Tier.SUPPORTING, _WEIGHTS[kind.lower()] - 4 * passage.appendix)
