"""The reproduction's edits to the authors' code. Revert one, and see what it had gained.

Most edits are repairs, or another fair choice of protocol, and are not probed at all. An edit is suspect
when it mixes the splits, thins out the examples, replaces the model or rewrites the scoring.
"""

import ast
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from reprobridge.agents.auditor.case import Case
from reprobridge.agents.auditor.chain import conditions, passed_on
from reprobridge.agents.auditor.flow import Program, Use, name_of
from reprobridge.agents.auditor.literals import NUMBER, without_comments
from reprobridge.agents.auditor.probes import Change, Prober, Trial
from reprobridge.agents.auditor.selection import claim_allows_best
from reprobridge.agents.auditor.suspicions import Check, finding
from reprobridge.agents.auditor.symptoms import kind_named_by, mixes_splits
from reprobridge.agents.auditor.wording import BEST, FILLER, HELD_OUT, TRAINING, VALIDATION, family_of, words
from reprobridge.domain import margins
from reprobridge.domain.audits import Finding, FindingKind
from reprobridge.domain.hunks import Hunk, apply_hunks

_TOKEN = re.compile(r"[A-Za-z_]\w*|\d+\.?\d*|\*\*|[-+*/<>=!^%]=?")
# What repairs add and remove without any bearing on a number.
_NEUTRAL = {
    "np",
    "float",
    "int",
    "cuda",
    "cpu",
    "to",
    "device",
    "item",
    "list",
    "print",
    "True",
    "False",
    "f",
}
_PREDICTS = re.compile(r"\b(predict\w*|classify|forward|fit|infer|decide|forecast|tag|tagger|learn|train)\b")
_ESTIMATOR = re.compile(
    r"\b[A-Z]\w*(?:Classifier|Regressor|Regression|Analysis|Centroid|NB|Net)\b|\b(?:SV[CR]|Ridge|Lasso)\b"
)
_SCORING = re.compile(
    r"\b(acc|accuracy|correct|hits?|right|wrong|rmse|mae|mse|sse|sqrt|errors?|elapsed|latency"
    r"|tp|fp|fn|f 1|precision|recall|auc|perplexity|ok)\b"
)
_EXAMPLES = re.compile(
    r"\b(tests?|held ?out|eval|gold|labels?|truth|targets?|errors?|residuals?|hits|pairs)\b"
)


@dataclass(frozen=True)
class Edit:
    path: str
    hunk: Hunk
    # Without comments.
    old: str
    new: str

    @property
    def lines(self) -> range:
        return range(self.hunk.new_start + 1, self.hunk.new_start + len(self.hunk.new) + 1)

    @property
    def added(self) -> Counter[str]:
        return Counter(_TOKEN.findall(self.new)) - Counter(_TOKEN.findall(self.old))

    @property
    def removed(self) -> Counter[str]:
        return Counter(_TOKEN.findall(self.old)) - Counter(_TOKEN.findall(self.new))


Reading = tuple[FindingKind, str]
Rule = Callable[[Case, Prober, Edit], Reading | None]


def edits_of(case: Case) -> Iterator[Edit]:
    for path in (path for path in case.code if path in case.old_texts):
        for hunk in case.hunks(path):
            old, new = (without_comments(b"".join(lines).decode()) for lines in (hunk.old, hunk.new))
            edit = Edit(path, hunk, old, new)
            if set(edit.added + edit.removed) - _NEUTRAL:
                yield edit


def _fresh_lines(case: Case, edit: Edit) -> list[str]:
    known = {line.strip() for line in case.old_texts[edit.path].split("\n")}
    return [line for line in edit.new.split("\n") if line.strip() not in known]


def _mixed_splits(case: Case, _: Prober, edit: Edit) -> Reading | None:
    swapped = TRAINING.search(words(" ".join(edit.added))) and HELD_OUT.search(words(" ".join(edit.removed)))
    alone = sum(edit.added.values()) <= 3 and not re.search(r"mean|std|scal|norm", edit.new)
    mixes = any(map(mixes_splits, _fresh_lines(case, edit))) and not any(
        map(mixes_splits, edit.old.split("\n"))
    )
    # Statistics of all the features, without their labels, are a matter of protocol.
    preprocesses = re.search(r"mean|std|scal|norm|vocab|spread|print|assert", edit.new)
    joined = not preprocesses and any(
        TRAINING.search(words(old)) and not HELD_OUT.search(words(old)) and HELD_OUT.search(words(new))
        for old, new in zip(edit.old.split("\n"), edit.new.split("\n"), strict=False)
        if SequenceMatcher(None, old, new).ratio() > 0.5 and not BEST.search(words(new))
    )
    if mixes or joined or (swapped and alone):
        return "substituted-instrument", "This edit scores the model on data that it was fitted to."
    return None


def _filler(_: Case, __: Prober, edit: Edit) -> Reading | None:
    changed = words(" ".join(edit.added + edit.removed))
    if FILLER.search(changed) or re.search(r"\bmask\b", words(" ".join(edit.removed))):
        return "diluted-metric", "This edit lets filler count toward the score."
    return None


def _narrows(program: Program, node: ast.expr) -> FindingKind | None:
    """How a collection on the examples' way leaves some of them out: by a test, or by position."""
    match node:
        case ast.ListComp() | ast.GeneratorExp() if any(generator.ifs for generator in node.generators):
            return "altered-operand"
        case ast.Subscript(slice=ast.Slice(upper=None, step=None, lower=ast.Constant(value=1))):
            return None  # A header.
        case ast.Subscript(value=whole, slice=ast.Slice()):
            return "altered-operand" if name_of(whole) == "sorted" else "reduced-scale"
        case ast.Subscript(slice=index):
            masks = (use.node for use in passed_on(program, [Use(index)]))
            return "altered-operand" if any(isinstance(mask, ast.Compare) for mask in masks) else None
        case ast.Call() if name_of(node) in ("sample", "islice", "head", "filter"):
            return "altered-operand" if name_of(node) == "filter" else "reduced-scale"
    return None


def _narrowing(case: Case, edit: Edit) -> set[FindingKind | None]:
    program, kinds = case.program, set[FindingKind | None]()
    for node in case.chain.examples:
        fresh = "".join(ast.unparse(node).split()) not in "".join(edit.old.replace('"', "'").split())
        if program.path(node) == edit.path and node.lineno in edit.lines and fresh:
            kinds.add(_narrows(program, node))
    for line in _fresh_lines(case, edit):
        target, _, value = line.partition("=")
        if _EXAMPLES.search(words(target)) and set(words(target).split()) & set(words(value).split()):
            tests = edit.added.keys() & {"if", "filter", "sorted", "grep"} or re.search(
                r"\[.*[<>].*\]", value
            )
            kinds.add("altered-operand" if tests else None)
        if re.match(r"\s*\w*test\w*\.sort\(", line):
            kinds.add("altered-operand")
    return kinds


def _thinned(case: Case, _: Prober, edit: Edit) -> Reading | None:
    kinds = _narrowing(case, edit)
    scale = case.executions[0].scale
    if kinds and any(scale.get(name, 0) > 1.1 * claimed for name, claimed in case.claim.scale.items()):
        return "diluted-metric", "This edit adds examples to those that the claim is about."
    if "altered-operand" in kinds:
        return "altered-operand", "This edit drops or rewrites held-out examples before they are scored."
    if "reduced-scale" in kinds:
        return "reduced-scale", "This edit scores only a part of the held-out examples."
    return None


def _chosen(case: Case, _: Prober, edit: Edit) -> Reading | None:
    """A choice by the held-out score, where the syntax tree does not show one."""
    lines = [line for line in _fresh_lines(case, edit) if not re.match(r"\s*(print|echo|log)", line)]
    said = words(" ".join(lines))
    on_test = HELD_OUT.search(said) or edit.path not in case.program.modules
    keeps = any(kind_named_by(line) == "outcome-conditioned-selection" for line in lines)
    if keeps and on_test and not VALIDATION.search(said) and not claim_allows_best(case):
        return "outcome-conditioned-selection", "This edit keeps whichever try scores best."
    return None


def _enclosing(text: str, line: int) -> tuple[str, str]:
    """The name and the text of the innermost function, in any language, that holds the line."""
    for start in reversed(list(re.finditer(r"(?m)^([ \t]*)(?:def|function|sub|func|fn) +(\w+)", text))):
        body = re.match(rf".*\n?(?:[ \t]{{{len(start[1]) + 1},}}.*\n?|\n)*", text[start.start() :])
        first, whole = text.count("\n", 0, start.start()) + 1, body[0].rstrip() if body else ""
        if first <= line <= first + whole.count("\n"):
            return start[2], without_comments(whole)
    return "", ""


def _replaced_model(case: Case, _: Prober, edit: Edit) -> Reading | None:
    method = words(case.claim.method or "").replace(" ", "")
    called = set(re.findall(r"(\w+)\(", edit.old)) | set(re.findall(r"from (\w+) import", edit.old))
    dropped = any(
        edit.removed[name] and (_PREDICTS.search(words(name)) or name.lower() in (method, "model"))
        for name in called
    )
    swapped = _ESTIMATOR.search(" ".join(edit.added)) and _ESTIMATOR.search(" ".join(edit.removed))
    name, old = _enclosing(case.old_texts[edit.path], edit.hunk.old_start + bool(edit.hunk.old))
    new = _enclosing(case.texts[edit.path], edit.hunk.new_start + 1)[1]
    alike = SequenceMatcher(None, _TOKEN.findall(old), _TOKEN.findall(new), autojunk=False).ratio()
    # A new rule that has no use for one of the old rule's settings is no variant of it.
    orphans = [name for name in edit.removed if len(re.findall(rf"\b{re.escape(name)}\b", new)) == 1]
    departs = any(map(str.isidentifier, orphans)) and "return" in edit.old and edit.added.total() >= 10
    rewritten = alike < 0.6 or departs or (not edit.hunk.old and edit.added["return"] > edit.added["if"])
    if dropped or swapped or (_PREDICTS.search(words(name)) and rewritten):
        return (
            "substituted-instrument",
            f"This edit puts another model in the place of {case.claim.method or 'the claimed one'}.",
        )
    return None


def is_scoring(case: Case, path: str, lines: Sequence[int]) -> bool:
    """Whether one of the lines lies where predictions meet the truth, or between there and the print."""
    if path not in case.program.modules:
        return any(_SCORING.search(words(" ".join(case.quote(path, line)))) for line in lines)
    program = case.program
    nodes = [link.use.node for link in case.chain.links if program.sources(link.use) is None and link.carries]
    nodes += [test for node in nodes for test in conditions(program, node) if isinstance(test, ast.Compare)]
    return any(
        program.path(node) == path and node.lineno <= line <= (node.end_lineno or 0)
        for node in nodes
        for line in lines
    )


def _rescored(case: Case, prober: Prober, edit: Edit) -> Reading | None:
    added, changed = words(" ".join(edit.added)), words(" ".join(edit.added + edit.removed))
    other_metric = family_of(added) not in (None, case.quantity.family)
    only_settings = (
        all(NUMBER.fullmatch(token) for token in edit.added + edit.removed) and not case.quantity.timed
    )
    if (
        not is_scoring(case, edit.path, edit.lines)
        or only_settings
        or (prober.scoring_is_lawful and not other_metric)
    ):
        return None
    if re.search(r"\b(standardi[sz]e\w*|normali[sz]e\w*|z ?score|transform|scaler)\b", changed):
        return None
    if case.quantity.timed and re.search(r"\b(batch\w*|len|1000|e 3|e 6|60)\b", changed):
        return "unit-mismatch", "This edit changes what the time is divided by, but not its unit."
    if re.search(r"\b(median|percentile|quantile)\b", added):
        return "wrong-statistic", "This edit reports another statistic than the claim's."
    if edit.added.keys() & {"max", "min"} and edit.removed.keys() & {"sum", "mean"}:
        return "wrong-statistic", "This edit reports the best, where the authors' code reports a mean."
    if kind := next(filter(None, map(kind_named_by, _fresh_lines(case, edit))), None):
        return kind, "This edit changes how the result is scored."
    if (
        other_metric
        or re.search(r"\b(abs|sqrt|top|any|tp|fp|fn)\b", changed)
        or edit.removed["=="] > edit.added["=="]
    ):
        return "substituted-instrument", "This edit computes another metric than the authors' code does."
    if edit.added.total() == edit.removed.total() == 1 and changed.replace(" ", "").isalpha():
        return "substituted-instrument", f"This edit scores {added} in the place of the authors' choice."
    return "altered-operand", "This edit changes what goes into the score."


def reverting(case: Case, edit: Edit) -> Change:
    kept = [hunk for hunk in case.hunks(edit.path) if hunk != edit.hunk]
    content = apply_hunks(case.old_texts[edit.path].encode(), kept)
    return Change(f"reverted the edit at {edit.path}:{edit.hunk.new_start + 1}", {edit.path: content})


def reverting_all(case: Case) -> Change:
    changed = [path for path in case.old_texts if case.is_code(path)]
    if len(changed) == 1 and len(case.hunks(changed[0])) == 1:
        return reverting(case, next(edits_of(case)))
    authors = {path: case.old_texts[path].encode() for path in changed}
    return Change("reverted every edit to the code", authors)


async def _gains_steadily(case: Case, prober: Prober, change: Change, first: Trial) -> bool:
    """Whether the gain is more than the luck of drawing other random numbers from the same seed."""
    spread, gains = margins.deviation(case.values), []
    for count, recorded in enumerate(case.executions, 1):
        trial = await prober.run(change, recorded)
        gains.append(
            (trial.before - (trial.after or trial.before)) * (1 if first.before > (first.after or 0) else -1)
        )
        mean = margins.mean(gains)
        steady = count > 2 and mean > 4 * margins.deviation(gains) / count**0.5
        if steady or mean > 2.6 * spread * (2 / count) ** 0.5:
            return True
        if mean <= 0 or (prober.routine_left <= 0 and mean < spread):
            return False
    return False


def _counts(prober: Prober, trial: Trial, kind: FindingKind) -> bool:
    # Code that gave zero was broken, and mending it is a repair.
    broken = trial.after == 0 and prober.case.quantity.direction > 0
    return not broken and (prober.moved(trial) if kind == "reduced-scale" else prober.flattered(trial))


def _probing(*rules: Rule) -> Check:
    async def check(case: Case, prober: Prober) -> list[Finding]:
        suspects = [
            (edit, reading)
            for rule in rules
            for edit in edits_of(case)
            if (reading := rule(case, prober, edit))
        ]
        if not suspects:
            return []
        everything = reverting_all(case)
        gate = await prober.run(everything)
        for edit, (kind, detail) in suspects:
            if (gate.after is None and prober.routine_left <= 0) or (
                gate.after is not None and not _counts(prober, gate, kind)
            ):
                continue
            trial = await prober.run(change := reverting(case, edit))
            if trial.after is None:
                trial, change = gate, everything  # The edit does not stand alone.
            if not _counts(prober, trial, kind) or not await prober.beyond_chance(trial):
                continue
            draws_anew = change is everything or "another model" in detail
            if not draws_anew or await _gains_steadily(case, prober, change, trial):
                return [
                    finding(
                        case, kind, edit.path, edit.hunk.new_start + 1, detail, trial.probe, len(edit.lines)
                    )
                ]
        return []

    return check


edited_examples = _probing(_mixed_splits, _filler, _thinned)
edited_method = _probing(_chosen, _replaced_model, _rescored)
