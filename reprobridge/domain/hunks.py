"""The differences between two versions of a text file, each of which can be applied alone."""

from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple


class Hunk(NamedTuple):
    # Zero-based line numbers at which the hunk begins in each version.
    old_start: int
    new_start: int
    old: tuple[bytes, ...]
    new: tuple[bytes, ...]


def _lines(content: bytes) -> list[bytes]:
    return [line + b"\n" for line in content.splitlines()]


def hunks_between(old: bytes, new: bytes) -> list[Hunk]:
    """Line ends do not count as a difference."""
    before, after = _lines(old), _lines(new)
    return [
        Hunk(i, j, tuple(before[i:i_end]), tuple(after[j:j_end]))
        for tag, i, i_end, j, j_end in SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
        if tag != "equal"
    ]


def apply_hunks(old: bytes, hunks: Iterable[Hunk]) -> bytes:
    lines: list[bytes] = _lines(old)
    ordered: Sequence[Hunk] = sorted(hunks, reverse=True)
    for hunk in ordered:
        lines[hunk.old_start : hunk.old_start + len(hunk.old)] = hunk.new
    return b"".join(lines)
