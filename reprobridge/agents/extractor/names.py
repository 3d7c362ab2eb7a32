"""What names and citations look like, and when two spellings are one name."""

import re

_AUTHOR = r"[A-Z][^\W\d_][\w’'¨´ˇ-]*"
_YEAR = r"(?:19|20)\d\d[a-z]?"
CITATION = re.compile(
    rf"\[\d+(?:\s?[,–-]\s?\d+)*\]|\[[A-Z][\w+]*\d\d[a-z]?\]|\[cite\]"
    rf"|[(\[][^()\[\]]{{0,120}}?[A-Za-z.],? {_YEAR}(?:[;,][^()\[\]]{{0,120}})?[)\]]"
    rf"|{_AUTHOR}(?: et al\.?| (?:and|&) {_AUTHOR})?,? [(\[]{_YEAR}[)\]]|{_AUTHOR} et al\b\.?(?:,? {_YEAR})?"
)
# A word with a capital or a digit after its first letter: GCN, ResNet, word2vec, k-NN.
COINED = r"(?=[\w-]*[^\W\d_])(?>[^\W_][\w-]*?[A-Z\d][\w-]*\+*)"
DATASET_HEADER = re.compile(
    r"(data ?-?(sets?|bases?)?|corpus|corpora|benchmarks?|tasks?|games?|env(\.|ironments?)?|domains?"
    r"|problems?)"
    r"( names?)?",
    re.IGNORECASE,
)
METHOD_HEADER = re.compile(
    r"(\w+ )?(methods?|models?|algorithms?|alg\.?|approach(es)?|systems?|networks?|architectures?"
    r"|classifiers?"
    r"|techniques?|estimators?|variants?|agents?)( names?)?",
    re.IGNORECASE,
)
_MARKS = re.compile(r"\^(?!−\d)[^\w\s]+|\^[a-e]\b|[*∗⋆†‡§¶↑↓\ufffd]")
_WORD = re.compile(r"[^\W_]+(?:[-&][^\W_]+)*\+*")
STOP_WORDS = frozenset(
    "a an and the of on in for with without by to from via as at is are we our ours this that these it its "  # noqa: SIM905
    "or no not all each both other two three four five several various different same new novel using based "
    "method methods model models approach algorithm algorithms framework network networks learning deep "
    "table tables figure fig section appendix eq data set dataset datasets task tasks results".split()
)


def key_of(name: str) -> str:
    """The same for CIFAR-10, Cifar10 and "cifar 10"."""
    return re.sub(r"[^\w+]|_", "", name.casefold())


def words_of(text: str) -> list[str]:
    return _WORD.findall(text)


def is_coined(word: str) -> bool:
    return bool(re.fullmatch(COINED, word))


def clean_label(text: str) -> str:
    """A table's label without its citation and footnote marks, unless the citation is all there is."""
    unmarked = _MARKS.sub("", text)
    uncited = re.sub(r"\(\s*\)|\[\s*\]", "", CITATION.sub("", CITATION.sub("", unmarked)))
    if re.fullmatch(r"\W*", uncited):
        uncited = unmarked
    return " ".join(re.sub(r"(?<!10)\^|(?<=[^\W\d]-) (?=\w)", "", uncited).split()).strip(" :,;")
