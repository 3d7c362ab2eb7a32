"""Names as papers, code and output spell them, reduced to words that can be compared."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

Words = tuple[str, ...]

_PIECE = re.compile(
    r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+(?:\.\d+)?|(?<=[A-Za-z])(?:\*|\++)(?![\w*])"
)
_SPELLINGS = {
    "*": "star",
    "+": "plus",
    "neighbour": "neighbor",
    "constrained": "constraint",
    "fairness": "fair",
    "no": "without",
    "non": "without",
    "one": "1",
    "two": "2",
    "three": "3",
    "five": "5",
    "ten": "10",
}
# Each line names one thing. The first name stands for the rest.
_SAME_METHOD = """
svm, svc, svr, support vector machine, support vector, support vector regression
logreg, logistic regression, logistic, logit, lr
linreg, linear regression, ols, least square
rf, random forest, forest
dt, decision tree, tree, cart
knn, k nn, k nearest neighbor, nearest neighbor, k neighbor
1nn, 1 nearest neighbor, 1 nn
nb, naive bayes, gaussian nb, gnb, gaussian naive bayes
mlp, multi layer perceptron, multilayer perceptron, dense
lda, linear discriminant analysis, linear discriminant
qda, quadratic discriminant analysis, quadratic discriminant
gbm, gradient boosting, gbdt, gbt, gb
cnn, convolutional neural network, convnet
nn, neural network, neural net
"""
# Words that say nothing about which method or data set is meant.
_FILLERS = """
a an the of on in for with and to by using via at our ours proposed method model algorithm approach
classifier regressor data dataset set database corpus benchmark task problem system experiment demo
py pytorch tensorflow kera torch python implementation uci
"""
FILLERS = frozenset(_FILLERS.split())
_NEGATIONS = frozenset({"without", "not"})


def _singular(word: str) -> str:
    keeps = len(word) < 4 or word.endswith(("ss", "is", "us", "yes")) or word == "ours"
    return word if keeps else word.removesuffix("s")


@lru_cache(maxsize=65536)
def words(text: str) -> Words:
    """`LSCP_AOM`, `lscpAom` and `LSCP AOM` give the same words."""
    pieces = (_singular(piece.lower()) for piece in _PIECE.findall(text.replace("w/o", "without")))
    return tuple(_SPELLINGS.get(piece, piece) for piece in pieces)


def telling(text: str | None) -> Words:
    """The words of a name without fillers. A lone letter stays, as in `Model A`."""
    found = words(text or "")
    return tuple(w for i, w in enumerate(found) if w not in FILLERS or (w == "a" and i == len(found) - 1))


def initials(name: Sequence[str]) -> str:
    return "".join(word if word.isdigit() else word[0] for word in name)


def _runs(name: Words) -> Iterable[tuple[range, Words]]:
    for start in range(len(name)):
        for end in range(start + 1, min(len(name), start + 6) + 1):
            yield range(start, end), name[start:end]


@lru_cache(maxsize=1)
def _aliases() -> dict[str, str]:
    lines = [line.split(", ") for line in _SAME_METHOD.strip().splitlines()]
    return {"".join(words(name)): names[0] for names in lines for name in names}


def _key(run: Words) -> str:
    letters = "".join(run)
    return _aliases().get(letters) or _aliases().get(_singular(letters)) or _singular(letters)


def _same(one: Words, other: Words) -> bool:
    if _key(one) == _key(other):
        return True
    short, long = sorted((one, other), key=len)
    return len(long) > 2 and len(short) < 3 and "".join(short) == initials(long)


@lru_cache(maxsize=65536)
def shared(name: Words, text: Words) -> tuple[frozenset[int], frozenset[int]]:
    """The places in each at which the two say the same, joined up, spelt out or abbreviated."""
    in_name: set[int] = set()
    in_text: set[int] = set()
    for places, run in _runs(name):
        for other_places, other in _runs(text[:60]):
            if _same(run, other):
                in_name.update(places)
                in_text.update(other_places)
    return frozenset(in_name), frozenset(in_text)


def unsaid(name: Words, *texts: Words) -> Words:
    """The words of a name that none of the texts has."""
    said = {place for text in texts for place in shared(name, text)[0]}
    return tuple(word for place, word in enumerate(name) if place not in said)


def same_name(one: Words, other: Words) -> bool:
    return bool(one and other) and not unsaid(one, other) and not unsaid(other, one)


def negated(name: Sequence[str]) -> bool:
    return not _NEGATIONS.isdisjoint(name)
