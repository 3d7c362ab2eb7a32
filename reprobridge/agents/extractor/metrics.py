"""The names of metrics, which way is better, and the units that a header or a caption states."""

import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from reprobridge.agents.extractor.numbers import known_unit
from reprobridge.domain.claims import Better


class Family(NamedTuple):
    name: str
    pattern: str
    better: Better | None
    # Whether it lies between 0 and 1, and so is printed as a fraction or in per cent.
    share: bool = False


# The first that fits wins, so the particular stand before the general. Capitals in (?-i:…) must match.
FAMILIES = (
    Family(
        "nll",
        r"neg(?:ative|\.)[ -](?:\w+ )?log[- ]?(?:likelihoods?|lik\.?|prob\w*)|nll|nlpd"
        r"|[−-] ?(?:log|ln) ?p",
        "lower",
    ),
    Family("bits", r"bits?[ -]?(?:/|per)[ -]?(?:dim\w*|char\w*|pixel|byte)|bpd|bpc|bpb", "lower"),
    Family(
        "likelihood",
        r"(?:log[- ]?)?likelihoods?|log[- ](?:lik\.?|prob\w*)|(?-i:LL)|elbo|(?:log|ln) ?p(?= ?\()",
        "higher",
    ),
    Family("cross-entropy", r"log[- ]?loss(?:es)?|cross[- ]entropy(?: loss| error)?", "lower"),
    Family("perplexity", r"perplexit(?:y|ies)|ppl|perp\.?", "lower"),
    Family("rmse", r"root[- ]mean[- ]squared?[- ]errors?|n?rmses?|(?-i:RMSD?)", "lower"),
    Family("mse", r"(?:mean[- ])?squared?[- ](?:errors?|loss)|n?mses?", "lower"),
    Family("mae", r"(?:mean )?absolute (?:percentage )?errors?|maes?|s?mape|mase|crps", "lower"),
    Family("calibration", r"(?:expected )?calibration errors?|ece|brier(?: scores?)?", "lower"),
    Family(
        "error",
        r"(?:word |character |phone(?:me)? )?(?:error|misclassification|mistake) rates?|(?-i:[ABDEPSTWC]ER)"
        r"|(?:mis)?classification errors?",
        "lower",
        share=True,
    ),
    Family("error", r"(?<!standard )(?<!std\. )(?<!std )err(?:ors?|\.)?(?! bars?)", "lower"),
    Family(
        "false alarms", r"false (?:positive|negative|alarm|discovery) rates?|f[pnd]r\d*", "lower", share=True
    ),
    Family(
        "accuracy",
        r"accurac(?:y|ies)|[bm]?accu?\.?|g-?means?|% correct|(?:recognition|classification) rates?",
        "higher",
        share=True,
    ),
    Family(
        "auc",
        r"(?:roc|pr)[- ]?auc|auc(?:[- ]?(?:roc|pr))?s?|au-?roc|auprc?|area under the \w+ curve|roc",
        "higher",
        True,
    ),
    Family(
        "f1",
        r"(?:m(?:[ia](?:cro)?)?[- ]?)?f[-_ ]?1(?:[- ](?:scores?|measures?))?|f[- ](?:scores?|measures?)",
        "higher",
        True,
    ),
    Family("map", r"(?:mean )?average precision|(?-i:[mM]?AP)\d*", "higher", share=True),
    Family("precision", r"precision|m?prec\.?|(?-i:P)(?= ?@)", "higher", share=True),
    Family(
        "recall",
        r"recall|m?rec\.?|sensitivity(?! (?:analysis|to|of))|tpr|(?-i:R)(?= ?@)",
        "higher",
        share=True,
    ),
    Family("specificity", r"specificity", "higher", share=True),
    Family("mrr", r"mean reciprocal rank|mrr", "higher", share=True),
    Family("hits", r"hits?(?= ?@| at\b)(?: at)?|hit (?:rate|ratio)|(?-i:HR?)(?= ?@)", "higher", share=True),
    Family("hits", r"@ ?\d+", "higher", share=True),
    Family("rank", r"mean rank|(?-i:MR)", "lower"),
    Family("ndcg", r"ndcg", "higher", share=True),
    Family("overlap", r"m?iou|dice(?: scores?)?|dsc|jaccard", "higher", share=True),
    Family(
        "clustering",
        r"(?:normali[sz]ed )?mutual information|nmi|ari|(?-i:AMI)|rand index|purity",
        "higher",
        True,
    ),
    Family(
        "success",
        r"(?:success|win|pass|solve) rates?|pass(?=@)|exact match|(?-i:EM)(?= ?[/(]|$)|[ul]as",
        "higher",
        True,
    ),
    Family("accuracy", r"top[- ]?\d+(?![- ](?:\w+ )?(?:err|acc))", None, share=True),
    Family("bleu", r"(?:sacre)?bleu(?:-?\d)?(?: scores?)?|(?-i:B)(?=@\d)", "higher"),
    Family("rouge", r"rouge(?:-?[\dL])?|(?-i:R-[12L])|meteor|cider|spice|chrf", "higher"),
    Family("quality", r"psnr|(?:ms-)?ssim|inception scores?|(?-i:IS|SNR|SDR|MOS)", "higher"),
    Family(
        "distance",
        r"fid|lpips|(?-i:KID|MMD|EPE|ADE|FDE)|(?:kl|kullback.leibler)[- ]divergence|hamming loss",
        "lower",
    ),
    Family(
        "correlation",
        r"(?:(?:pearson|spearman)\S* )?correlation|pearson|spearman|mcc|(?-i:R)\^?2|c-index",
        "higher",
    ),
    Family("speed-up", r"speed-? ?ups?", "higher"),
    Family("throughput", r"throughput|(?-i:FPS|fps)|qps|[a-z]+\)?/s(?:ec)?", "higher"),
    Family(
        "time",
        r"(?:run(?:ning)?|wall[- ]clock|cpu|computation(?:al)?)?[- ]?times?(?![- ](?:series|steps?))"
        r"|latency|m?s(?:ecs?)? ?/ ?(?:it|ep|step|batch|im|sample)[a-z]*",
        "lower",
    ),
    Family("memory", r"memory (?:usage|use|consumption|footprint)|(?:peak )?memory(?= ?\()", "lower"),
    Family("gap", r"(?:optimality |opt\. )gaps?", "lower"),
    Family("regret", r"regrets?", "lower"),
    Family("reward", r"rewards?|returns?", "higher"),
    Family("loss", r"loss(?:es)?(?! functions?)", "lower"),
    Family("score", r"scores?", None),
)
# These words name a metric in a header, but mostly mean something else in a sentence.
VAGUE = frozenset({"score", "loss", "time", "reward", "likelihood", "correlation"})

_MODIFIER = (
    r"(?:test(?:ing)?|train(?:ing)?|val(?:idation|id|\.)?|dev|held-out|top[- ]?\d+|filtered|raw|balanced"
    r"|macro"
    r"|micro|relative|normali[sz]ed|inference|predictive|reconstruction|robust|clean|median)(?: set)?[ -]"
)
_STATED_UNIT = re.compile(
    r"[(\[](?:in )?(?![a-z],)([^()\[\],;]{1,20})[)\],;]|\bin (%|per ?cent(?:age)?|[a-z]+(?: ?/ ?"
    r"| per )[a-z]+|[a-zA-Z]+)"
    r"|(?<![\d. ]) ?(%)|\b(percentage|percent)\b(?! of)"
)
_SPELLING = {"percent": "%", "per cent": "%", "percentage": "%", "seconds": "s", "sec": "s", "secs": "s"}
_MEASURES = re.compile(
    r"%|.*/.*|.* per .*|[nmµμu]?s|(?:milli|micro)seconds|min|minutes|h|hours|nats|bits|dB|[KMG]i?B|[mck]m"
)


class Mention(NamedTuple):
    family: Family
    text: str
    start: int
    end: int


@cache
def _any_metric() -> re.Pattern[str]:
    families = "|".join(f"({family.pattern})" for family in FAMILIES)
    return re.compile(
        rf"(?<![\w-])(?:{_MODIFIER})*(?:{families})(?: ?@ ?\w+|-(?:m[ai]cro|test|train|val))?(?![\w-])",
        re.IGNORECASE,
    )


def find_metrics(text: str) -> list[Mention]:
    return [
        Mention(FAMILIES[(found.lastindex or 1) - 1], found[0].strip(), *found.span())
        for found in _any_metric().finditer(text)
    ]


def distinct(mentions: Iterable[Mention]) -> list[Mention]:
    """The first mention of each family. A vague word counts only when there is no other."""
    firsts: dict[str, Mention] = {}
    for mention in mentions:
        firsts.setdefault(mention.family.name, mention)
    return [m for name, m in firsts.items() if name not in VAGUE] or list(firsts.values())


def in_lower_case(name: str) -> str:
    """Abbreviations keep their capitals. Words that were set in small capitals lose them."""
    plain = (
        r"\b(?:[A-Z][a-z]{2,}|TEST|TRAIN|VALID|DEV|ERROR|ACCURACY|PRECISION|RECALL|PERPLEXITY|RATE|TIME)\b"
    )
    return re.sub(plain, lambda word: word[0].lower(), " ".join(name.split()))


def metric_name(mention: Mention) -> str:
    """In the singular."""
    return re.sub(r"(?<=rate|rror|core|hood|time)s$", "", re.sub(r"ies$", "y", in_lower_case(mention.text)))


def stated_units(text: str) -> list[str]:
    """The units in "Error (%)", "time [ms]" or "in bits/dim"."""
    names = (found[found.lastindex or 0].strip().rstrip(".") for found in _STATED_UNIT.finditer(text))
    spelt = (_SPELLING.get(name.lower(), name) for name in names)
    return [name for name in spelt if _MEASURES.fullmatch(name) and known_unit(name)]


def stated_direction(text: str) -> Better | None:
    higher = re.search(r"↑|\b(higher|larger|bigger)\b[\w ]{0,20}\bbetter", text, re.IGNORECASE)
    lower = re.search(r"↓|\b(lower|smaller)\b[\w ]{0,20}\bbetter", text, re.IGNORECASE)
    return None if bool(higher) == bool(lower) else "higher" if higher else "lower"
