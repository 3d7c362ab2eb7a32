"""A claim that was found and is not yet named or ranked, and what every finder knows of the paper."""

import re
from enum import IntEnum
from typing import NamedTuple

from reprobridge.agents.extractor.datasets import Datasets
from reprobridge.agents.extractor.methods import Methods
from reprobridge.agents.extractor.paper import SENTENCE_END, Paper, Passage
from reprobridge.domain.claims import Claim

UNNAMED = "unnamed"
QUOTATION_CHARACTERS = 600

_QUALIFIER = re.compile(
    r"leave-one-\w+-out|leave-one-out|\b(?:\d+|five|ten)-fold(?: cross[- ]validation)?|\b(?:zero|one|few"
    r"|\d+)-shot"
    r"|\b(?:averaged? )?(?:over|across) (?:\d+|three|five|ten) (?:[a-z]+ ){0,2}?(?:runs|seeds|trials"
    r"|splits|folds)",
    re.IGNORECASE,
)


class Tier(IntEnum):
    HEADLINE = 0
    # The paper's own results that it does not lead with: ablations, appendices, theorems.
    SUPPORTING = 1
    BASELINE = 2


class Candidate(NamedTuple):
    claim: Claim
    tier: Tier
    # Higher comes first within a tier.
    weight: float
    # The metric's family, by which a sentence and a table are known to speak of one thing.
    family: str | None = None


class Sentence(NamedTuple):
    text: str
    passage: Passage


class Context:
    def __init__(self, paper: Paper) -> None:
        self.paper = paper
        self.datasets = Datasets(paper)
        self.methods = Methods(paper, self.datasets)
        self.sentences = [
            Sentence(text, passage) for passage in paper.passages for text in SENTENCE_END.split(passage.text)
        ]


def protocol_of(text: str) -> list[str]:
    """How a result was evaluated, in the text's own words."""
    return _QUALIFIER.findall(text)
