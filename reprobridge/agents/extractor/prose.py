"""The results that a paper states in its sentences, as claims: whose they are, and on what data."""

import re
from collections.abc import Iterator, Sequence

from reprobridge.agents.extractor.candidates import (
    QUOTATION_CHARACTERS,
    UNNAMED,
    Candidate,
    Context,
    Sentence,
    Tier,
    protocol_of,
)
from reprobridge.agents.extractor.metrics import find_metrics, metric_name
from reprobridge.agents.extractor.names import CITATION, STOP_WORDS, is_coined, key_of, words_of
from reprobridge.agents.extractor.paper import ABSTRACT
from reprobridge.agents.extractor.statements import SHAPES, Statement
from reprobridge.domain.claims import Claim

_WORTH_READING = re.compile(r"\d|outperform|beats|surpass| than ")
_AXIS_TICKS = re.compile(r"(?:[\d.]+ ){4}")
_LONGEST_SENTENCE = 1000
_OTHERS_WORK = re.compile(r"related work|background|prior work|previous work|acknowledg", re.IGNORECASE)
_WE = re.compile(r"\b(?:we|our|ours|proposed|this (?:paper|work|method|model|approach))\b", re.IGNORECASE)
# What follows these words is another's result, a plan or a supposition.
_NOT_CLAIMED = re.compile(
    r"\b(?:compared (?:to|with)|vs\.?|versus|whereas|while|over the|previous(?:ly)?|prior|existing"
    r"|baselines?|they|their"
    r"|if|would|could|might|suppose|assum\w+|until|target|aim|expect\w*|not|never|cannot|fails?|we (?:set"
    r"|use|choose|stop))\b",
    re.IGNORECASE,
)
_CONDITION = re.compile(
    r"\b(?:(?:with(?:out)?|using|when|after|under|given) (?!an? (?:\S+ ){0,2}of\b|respect)|on (?:a single"
    r"|one|an? \S+ [GC]PU)\b|at (?=batch|\d))"
    r"(?:(?! and | while | which | but | than | on | (?:achiev|reach|obtain)\w+)(?:[^,;.():]"
    r"|[.,](?=\d))){0,80}"
)
_SUBJECT = re.compile(
    r"(?:^|, | that )(?:(?:[Tt]he|[Aa]n?|[Oo]ur) )?((?:[\w+-]+ ){0,2}?[\w+-]+) (?:\w+ly )?"
    r"(?:achieve|reache|obtain|attain|yield|score|get|give|ha|outperform|beat|i|run)s\b"
)
# The metric of each ratio, named so that method ÷ baseline is the printed number.
_RATIO_METRICS = {
    "slower": "time",
    "smaller": "compression",
    "less memory": "memory saving",
    "higher throughput": "throughput",
}
_VAGUE_RIVAL = re.compile(
    r"\b(all|other|others|existing|previous|prior|several|most|many|both|state|baselines|methods|them|it)\b"
)


def prose_candidates(context: Context, tabled: Sequence[Candidate]) -> Iterator[Candidate]:
    listed = {c.claim.method: c.tier for c in reversed(tabled) if c.claim.method}
    for sentence in context.sentences:
        if len(sentence.text) > _LONGEST_SENTENCE or not _WORTH_READING.search(sentence.text):
            continue
        if _OTHERS_WORK.search(sentence.passage.section) or _AXIS_TICKS.search(sentence.text):
            continue
        statements = [statement for shape in SHAPES for statement in shape(sentence.text)]
        if any(statement.kind == "ratio" for statement in statements):
            statements = [statement for statement in statements if statement.kind != "comparison"]
        for statement in statements:
            if candidate := _candidate(statement, statements, sentence, context, listed):
                yield candidate


def _candidate(
    statement: Statement,
    statements: Sequence[Statement],
    sentence: Sentence,
    context: Context,
    listed: dict[str, Tier],
) -> Candidate | None:
    text, section = sentence.text, sentence.passage.section
    before = text[: statement.start]
    method, position = _method(before, context, listed)
    we = [found.start() for found in _WE.finditer(before)]
    # Whoever was named last before the number has the result.
    speaker = max(position, *we, -1)
    since = before[max(speaker, 0) :]
    own = bool(we) or section == ABSTRACT or (method is not None and listed.get(method) != Tier.BASELINE)
    if not own or _NOT_CLAIMED.search(since) or listed.get(method or "") == Tier.BASELINE:
        return None
    if re.search(r"\b(?i:if|suppose|assum\w+)\b", before) or (
        not we and CITATION.search(since.partition(" on ")[0])
    ):
        return None
    dataset = _dataset(statement, statements, text, context)
    if statement.kind == "comparison" and not _is_bounded(
        statement, method or context.methods.main, dataset, listed
    ):
        return None
    claim = _claim(statement, sentence, method or context.methods.main, dataset)
    complete = claim.dataset is not None and claim.method is not None
    vague = claim.dataset is None or bool(_VAGUE_RIVAL.search(claim.baseline or ""))
    weight = (9.5 - 2 * vague if section == ABSTRACT else 4 + complete) - 2 * (statement.kind == "comparison")
    tier = (
        Tier.HEADLINE
        if not sentence.passage.appendix and (complete or section == ABSTRACT)
        else Tier.SUPPORTING
    )
    return Candidate(claim, tier, weight, statement.metric.family.name if statement.metric else None)


def _method(before: str, context: Context, listed: dict[str, Tier]) -> tuple[str | None, int]:
    """The method named last before the result, and where. A rival after "than" or "outperforms" is none."""
    before = re.sub(
        r"\b(?:than|outperform\w*|over|beats) (?:the )?\S+", lambda rival: " " * len(rival[0]), before
    )
    names = sorted({*listed, *filter(None, [context.methods.main])}, key=lambda name: (-len(name), name))
    ends = {
        name: found[-1].end()
        for name in names
        if name in before and (found := list(re.finditer(rf"(?<![\w-]){re.escape(name)}(?![\w-])", before)))
    }
    if ends:
        name = max(ends, key=ends.__getitem__)
        return name, ends[name] - len(name)
    for subject in reversed(list(_SUBJECT.finditer(before + "s"))):
        words = words_of(subject[1])
        named = any(is_coined(word) for word in words) or not STOP_WORDS.intersection(map(str.lower, words))
        if (
            named
            and not find_metrics(subject[1])
            and not context.datasets.find(subject[1])
            and words[0] != "which"
        ):
            return subject[1], subject.start(1)
    return None, -1


def _dataset(
    statement: Statement, statements: Sequence[Statement], text: str, context: Context
) -> str | None:
    named = [n for n in context.datasets.named_in(text) if key_of(n.name) != key_of(statement.baseline or "")]
    peers = [other for other in statements if other.kind == statement.kind]
    if "respectively" in text and len(named) == len(peers):
        return named[peers.index(statement)].name
    limit = min((other.start for other in peers if other.start > statement.start), default=len(text))
    earlier = [found for found in named if found.end <= statement.start]
    later = [found for found in named if statement.start < found.start < limit]
    leads = bool(named) and named[0].end <= min(other.start for other in statements)
    chosen = (earlier[-1:] or later[:1]) if leads else (later[:1] or [n for n in named if len(named) == 1])
    return chosen[0].name if chosen else None


def _is_bounded(
    statement: Statement, method: str | None, dataset: str | None, listed: dict[str, Tier]
) -> bool:
    """ "We outperform existing methods" names nothing that could be run."""
    rival = statement.baseline or ""
    named = rival in listed or not _VAGUE_RIVAL.search(rival)
    return named and method is not None and dataset is not None and key_of(rival) != key_of(method)


def _qualifiers(statement: Statement, text: str) -> tuple[str, ...]:
    """The sentence's conditions, word for word. One that holds a result would give the value away."""
    clause_start = max(text.rfind(mark, 0, statement.start) for mark in (";", " while ", " whereas "))
    clause = re.split(r";| while | whereas |,? compared (?:to|with) ", text[clause_start + 1 :])[0]
    conditions = [found[0].strip() for found in _CONDITION.finditer(clause)]
    printed = statement.quantity.printed if statement.quantity else "\0"
    kept = [
        words for words in conditions if printed not in words and not find_metrics(words) and " " in words
    ]
    hedge = re.search(
        r"\b(?:up to|about|approximately|roughly|nearly|on average)(?= $)", text[: statement.start]
    )
    protocol = [words for words in protocol_of(clause) if not any(words in longer for longer in kept)]
    return tuple(dict.fromkeys((*([hedge[0]] if hedge else []), *kept, *protocol)))


def _claim(statement: Statement, sentence: Sentence, method: str | None, dataset: str | None) -> Claim:
    quantity, mention = statement.quantity, statement.metric
    valued = quantity if statement.kind in ("point", "ratio") else None
    unit = quantity.unit if quantity else None
    if quantity and mention and mention.family.share and not unit and quantity.value <= 100:
        unit = "fraction" if quantity.value <= 1 else "%"
    metric = metric_name(mention) if mention else None
    notes: tuple[str, ...] = ()
    if statement.kind == "ratio":
        metric = _RATIO_METRICS.get(statement.measure, "speed")
        notes = (f"\"{statement.measure}\" is read as the method's {metric} divided by the baseline's.",)
    return Claim(
        id=UNNAMED,
        text=sentence.text,
        kind=statement.kind,
        method=method,
        dataset=dataset,
        metric=metric,
        value=valued.value if valued else None,
        decimals=valued.decimals if valued else None,
        spread=valued.spread if valued else None,
        unit=unit,
        at_least=statement.at_least,
        at_most=statement.at_most,
        baseline=statement.baseline,
        better=mention.family.better if mention else "lower" if metric == "time" else "higher",
        qualifiers=_qualifiers(statement, sentence.text),
        where=sentence.passage.place or "the text",
        quotation=sentence.text[:QUOTATION_CHARACTERS],
        notes=notes,
    )
