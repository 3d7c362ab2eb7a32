"""The words with which papers and programs name a metric, a split and a statistic."""

import re
from functools import lru_cache

from reprobridge.agents.refiner.words import Words, words

# Each line names one metric. The first name stands for the rest.
_SAME_METRIC = """
accuracy, acc, accu, accs, accuracie, correct classification, recognition rate
error, err, misclassification, classification error
loss, cost, cross entropy
auc, roc, auroc, roc auc, auc roc, area under curve, area under the curve, area under the roc curve
ap, map, average precision, mean average precision, auprc, aupr, pr auc, auc pr
f1, f measure, f score, fscore
precision, prec
recall, sensitivity
mse, mean squared error, mean square error, squared error
rmse, root mean squared error, root mean square error, root mse
mae, mean absolute error
mape, mean absolute percentage error
r2, r squared, coefficient of determination
nmi, normalized mutual information, normalized mutual info
ari, adjusted rand, adjusted rand index
perplexity, ppl, perp
nll, negative log likelihood, neg log likelihood
likelihood, log likelihood, ll, loglik
mrr, mean reciprocal rank
mr, mean rank
hit, hr, hit ratio, hit rate
ndcg
bleu
iou
psnr
ssim
mcc, matthews corrcoef
kappa
spearman, spearmanr, spearman rho, spearman correlation, spearman rank correlation
pearson, pearsonr, pearson correlation, pearson correlation coefficient
concordance, c index, concordance index
dice, dice coefficient
purity, cluster purity
silhouette
reward
time, runtime, elapsed, duration, latency, took
support
"""
# They lie between 0 and 1, so a larger number is a percentage.
BOUNDED = frozenset({"accuracy", "auc", "ap", "f1", "precision", "recall", "nmi", "ari", "mrr", "hit", "iou"})
CROSS_VALIDATION = "cross-validation"
_SPLITS = {
    **dict.fromkeys(("train", "training", "tr", "trn"), "training"),
    **dict.fromkeys(("val", "valid", "validation", "dev", "vali"), "validation"),
    **dict.fromkeys(("test", "testing", "te", "tst", "holdout", "held"), "test"),
    "cv": CROSS_VALIDATION,
}
_CROSSED = re.compile(r"\bcross val\w*|\bleave 1 out|\bloo\b")
# The test result at the best validation epoch is on the test split.
_CHOSEN_BY = re.compile(r"(?<=test)(.*) best val\w*")
_NO_SPLIT = re.compile(
    r"\b(train test|after( \S+){0,3} training|(train|test|valid)\w*"
    r" (time|size|sample|example|finished|done|complete\w*|took|epoch|step|ratio|percent\w*|fraction))\b"
)
SPREADS = frozenset(words("std stdev stddev sd deviation var variance stderr sem se ci min max worst"))
# Words that make a metric another one, or that of no trained model.
VARIANTS = frozenset(
    words(
        "balanced adjusted adversarial robust top majority chance guess dummy oracle initial untrained before"
    )
)
SUMMARIES = frozenset(words("final mean average averaged avg ave overall total"))
# Words beside a number that do not tell it from another.
NEUTRAL = SUMMARIES.union(
    _SPLITS,
    words(
        "score result value rate is was are of over all across achieved got obtained performance evaluation"
        " eval evaluate evaluating evaluated classification prediction metric info root main cv cross out"
        " run fold trial split sample example image epoch step iteration iter seed summary report running"
        " finished done end percent s name node link clf x y pred true"
    ),
)


@lru_cache(maxsize=1)
def _names() -> dict[str, str]:
    lines = [line.split(", ") for line in _SAME_METRIC.strip().splitlines()]
    return {"".join(words(name)): names[0] for names in lines for name in names}


@lru_cache(maxsize=65536)
def parted(text: Words) -> tuple[Words, Words]:
    """The metrics that a text names, in order, and its other words. The longest name counts."""
    metrics: list[str] = []
    rest: list[str] = []
    start = 0
    while start < len(text):
        ends = range(min(len(text), start + 5), start, -1)
        if end := next((end for end in ends if "".join(text[start:end]) in _names()), None):
            metrics.append(_names()["".join(text[start:end])])
        else:
            rest.append(text[start])
        start = end or start + 1
    return tuple(metrics), tuple(rest)


def metrics_in(text: str) -> Words:
    return parted(words(text))[0]


def split_of(text: Words) -> str | None:
    """The split that a text names last."""
    plain = _CHOSEN_BY.sub(r"\1", _CROSSED.sub("cv", " ".join(text))).replace("std dev", "std")
    kept = _NO_SPLIT.sub(" ", plain).split()
    return next((_SPLITS[word] for word in reversed(kept) if word in _SPLITS), None)
