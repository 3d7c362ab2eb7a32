"""A table's results as claims, with the paper's own ahead of its baselines."""

import re
from collections.abc import Iterator, Sequence

from reprobridge.agents.extractor.candidates import (
    QUOTATION_CHARACTERS,
    UNNAMED,
    Candidate,
    Context,
    Tier,
    protocol_of,
)
from reprobridge.agents.extractor.captions import Surroundings, read_surroundings
from reprobridge.agents.extractor.cells import label_cells
from reprobridge.agents.extractor.methods import OURS, Entry
from reprobridge.agents.extractor.metrics import stated_direction, stated_units
from reprobridge.agents.extractor.names import clean_label
from reprobridge.agents.extractor.paper import SENTENCE_END, Table
from reprobridge.agents.extractor.results import Result, read_results
from reprobridge.domain.claims import Claim
from reprobridge.domain.units import parse_unit

BASELINE_NOTE = "A baseline: this is not the paper's own method."

_SPREAD_WORDS = re.compile(r"standard (dev|err)|\bstd|\bs\.[de]\.|deviation|confidence|±", re.IGNORECASE)
_SIDE_STUDY = re.compile(
    r"ablation|\b(effects?|impact|influence|sensitivity|analysis|variants?|varying|breakdown)\b"
    r"|\b(different|various) (values|numbers|choices|settings)|\b(each|per)[ -](class|category|relation)",
    re.IGNORECASE,
)
_SCALED = re.compile(r"[×x·] ?10(?:\^[-−]?\d+|0+)\b|\b1[eE][-−]\d\b|\(10\^[-−]?\d+\)|multiplied by \d+")


def table_candidates(table: Table, context: Context) -> Iterator[Candidate]:
    around = read_surroundings(table, context)
    for cells in label_cells(table):
        results = _measured(read_results(cells, around, context), around, context)
        if not results:
            continue
        bold: dict[str, list[bool]] = {}
        for result in results:
            bold.setdefault(result.method, []).append(result.source.cell.bold)
        own = context.methods.own([Entry(label, sum(b) / len(b)) for label, b in bold.items()])
        compares = 0 < len(own) < len(bold)
        weight = _table_weight(table, around, compares, bool(own))
        best_first = sorted(own or bold, key=lambda label: -own.get(label, sum(bold[label])))
        shares = _share_units(results)
        for result in results:
            baseline = bool(own) and result.method not in own
            family = result.family.name if result.family else None
            claim = _claim(result, table, context, shares.get(result.metric), baseline)
            if baseline:
                yield Candidate(claim, Tier.BASELINE, weight, family)
                continue
            doubts = (result.family is None) + (result.dataset is None) + 3 * _is_secondary(result)
            tier = Tier.SUPPORTING if table.appendix else Tier.HEADLINE
            place = min(best_first.index(result.method), 4)
            yield Candidate(claim, tier, weight - 0.7 * place - doubts, family)


def _measured(results: list[Result], around: Surroundings, context: Context) -> list[Result]:
    """Leaves out data set statistics and settings: numbers that nothing says were measured."""
    named = [result for result in results if result.family and "metric" not in result.guessed]
    if around.describes_setup:
        return []
    if named or around.reports_results or any(r.source.quantity.spread is not None for r in results):
        return results
    fractional = 2 * sum(result.source.quantity.decimals > 0 for result in results) > len(results)
    return results if fractional and any(context.methods.weight(r.method) > 2 for r in results) else []


def _table_weight(table: Table, around: Surroundings, compares: bool, has_own: bool) -> float:
    """Papers lead with the table that sets their method against others."""
    aside = _SIDE_STUDY.search(SENTENCE_END.split(table.caption)[0]) or "ablation" in table.section.lower()
    return 4 + 3 * compares + 2 * has_own + around.reports_results - 4 * bool(aside)


def _is_secondary(result: Result) -> bool:
    time = result.family is not None and result.family.name in ("time", "memory")
    return time or bool(
        re.search(r"\b(train|val|dev)(ing|id|idation)?\b", result.metric or "", re.IGNORECASE)
    )


def _share_units(results: Sequence[Result]) -> dict[str | None, str]:
    """A metric between 0 and 1 is a fraction if all its values are, and else in per cent."""
    values: dict[str | None, list[float]] = {}
    for result in results:
        if result.family and result.family.share:
            values.setdefault(result.metric, []).append(result.source.quantity.value)
    return {m: "fraction" if max(found) <= 1 else "%" for m, found in values.items() if max(found) <= 100}


def _unit(result: Result, table: Table, share_unit: str | None) -> str | None:
    labelled = [unit for text in result.source.labels.values() for unit in stated_units(text)]
    if unit := result.source.quantity.unit or next(iter(labelled), None):
        return unit
    family = result.family.name if result.family else None
    fitting = {"time": "time", "memory": "size", "nll": "information", "likelihood": "information"}
    fitting |= {"bits": "information", "error": "number", "quality": "level"}
    for unit in stated_units(table.caption):
        dimension = "number" if share_unit else fitting.get(family or "")
        if parse_unit(unit).dimension == dimension or family is None:
            return unit
    return share_unit


def _method(result: Result, context: Context) -> str | None:
    """ "GNN (ours)" is GNN, and a bare "Ours" is whatever the paper calls its method."""
    label = clean_label(result.method)
    name = re.sub(r"[(\[]\W*[)\]]|(?<=\()[, ]+|[, ]+(?=\))", "", OURS.sub("", label)).strip(" ,:-–")
    if name[:1].isalnum() and not re.match(r"w/|with", name):
        return " ".join(name.split())
    if name and name == label:
        return f"{context.methods.main or ''} {name}".strip()
    return f"{context.methods.main} {name}".strip() if context.methods.main else label or None


def _claim(result: Result, table: Table, context: Context, share_unit: str | None, baseline: bool) -> Claim:
    quantity, labels = result.source.quantity, " | ".join(result.source.labels.values())
    method, unit = _method(result, context), _unit(result, table, share_unit)
    spread = quantity.spread
    if spread is None and quantity.bracketed is not None and _SPREAD_WORDS.search(table.caption + labels):
        spread = abs(quantity.bracketed)
    variant = re.findall(r"\(([^()]*[ =][^()]*|[a-z.-]+)\)", method or "")
    qualifiers = (*variant, *result.conditions, *protocol_of(table.caption))
    notes = [BASELINE_NOTE] if baseline else []
    notes += [
        f"The table does not say which {what} this is: it was taken from the text." for what in result.guessed
    ]
    if scaled := _SCALED.search(f"{labels} {table.caption}"):
        notes.append(f'The table scales its values ("{scaled[0]}"). The value is as printed.')
    bound = {"<": "at most ", ">": "at least "}.get(quantity.mark, "")
    amount = quantity.printed + ("%" if unit == "%" else f" {unit}" if unit not in (None, "fraction") else "")
    on = f" on {result.dataset}" if result.dataset else ""
    conditions = f" ({', '.join(result.conditions)})" if result.conditions else ""
    return Claim(
        id=UNNAMED,
        text=f"{method or 'The method'}{on}{conditions}: {result.metric or 'the result'} is {bound}{amount}.",
        kind="threshold" if bound else "point",
        method=method,
        dataset=result.dataset,
        metric=result.metric,
        value=None if bound else quantity.value,
        decimals=None if bound else quantity.decimals,
        at_least=quantity.value if quantity.mark == ">" else None,
        at_most=quantity.value if quantity.mark == "<" else None,
        unit=unit,
        spread=spread,
        better=stated_direction(labels)
        or (result.family.better if result.family else None)
        or stated_direction(table.caption),
        statistic="median" if re.search(r"\b[Mm]edian\b", table.caption) else "mean",
        qualifiers=tuple(dict.fromkeys(qualifiers)),
        where=table.place,
        quotation=f"{labels} | {result.source.cell.text}"[-QUOTATION_CHARACTERS:],
        notes=tuple(notes),
    )
