"""Finds nearly equal texts without comparing every pair: MinHash with one permutation, and bands."""

import re
from collections import defaultdict
from zlib import crc32

_BINS = 128
_BIN_CHARACTERS = 4
_EMPTY = "----"
_BAND_BINS = 4
# Among many copies of one text, a few are enough to flag the next.
_KEPT_PER_BAND = 8
# Less than this is a heading or an unfilled template, which is nobody's copy.
_LEAST_RUNS = 10
NEAR = 0.6


def sketch_of(text: str) -> str:
    """For each bin, the least hash among the text's three-word runs. Empty when there is too little text."""
    words = re.findall(rb"[\w\x80-\xff]+", text.casefold().encode(errors="replace"))
    hashes = set(map(crc32, map(b" ".join, zip(words, words[1:], words[2:], strict=False))))
    if len(hashes) < _LEAST_RUNS:
        return ""
    least = {value % _BINS: value for value in sorted(hashes, reverse=True)}
    return "".join(f"{least[n] // _BINS & 0xFFFF:04x}" if n in least else _EMPTY for n in range(_BINS))


def _pieces(sketch: str, length: int) -> list[str]:
    return [sketch[start : start + length] for start in range(0, len(sketch), length)]


def similarity(a: str, b: str) -> float:
    """An estimate of the share of runs that the two texts have in common."""
    pairs = zip(_pieces(a, _BIN_CHARACTERS), _pieces(b, _BIN_CHARACTERS), strict=False)
    same = [x == y for x, y in pairs if x != _EMPTY or y != _EMPTY]
    return sum(same) / len(same) if same else 0.0


class SketchIndex:
    def __init__(self) -> None:
        self._sketches: dict[str, str] = {}
        self._bands: dict[tuple[int, str], list[str]] = defaultdict(list)

    def add(self, name: str, sketch: str) -> None:
        self._sketches[name] = sketch
        for band in _bands(sketch):
            if len(self._bands[band]) < _KEPT_PER_BAND:
                self._bands[band].append(name)

    def nearest(self, name: str, sketch: str) -> tuple[str, float] | None:
        """The most similar text under another name, if it is near. Among equals, the earliest."""
        others = dict.fromkeys(other for band in _bands(sketch) for other in self._bands.get(band, ()))
        scored = [(other, similarity(sketch, self._sketches[other])) for other in others if other != name]
        return max((pair for pair in scored if pair[1] >= NEAR), key=lambda pair: pair[1], default=None)


def _bands(sketch: str) -> list[tuple[int, str]]:
    return [band for band in enumerate(_pieces(sketch, _BAND_BINS * _BIN_CHARACTERS)) if band[1].strip("-")]
