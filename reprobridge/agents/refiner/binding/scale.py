"""Where a program says how much it did, such as the number of examples that it scored."""

import re
from collections.abc import Iterable

import regex

from reprobridge.agents.refiner.words import words

_EXAMPLES = ("example", "sample", "instance", "image", "row", "item", "record", "case", "sentence", "point")
_SCORED = re.compile(r"(?i)scor|evaluat|test|accuracy|error")
_KEPT = re.compile(r"(?i)kept|parsed|valid\b|usable|used|using|remain|loaded|read|total")
_OTHER = re.compile(r"(?i)train|valida|\bval\b|skip|drop|fail|ignor|invalid|remov|batch")


def scale_patterns(output: str, names: Iterable[str]) -> dict[str, str]:
    """A count is bound only where one line stands out: a wrong count would call a full run a toy."""
    found = {name: _pattern(output, "_?".join(words(name))) for name in names if words(name)}
    return {name: pattern for name, pattern in found.items() if pattern}


def _pattern(output: str, name: str) -> str | None:
    noun = f"(?:{'|'.join(_EXAMPLES)})" if name in _EXAMPLES else name
    forms = (
        rf"(?P<before>(?:[A-Za-z]+:? ){{0,3}})(?<![\w./,])\d[\d,]*(?P<after>(?: (?:of|out of) \d+)?"
        rf" (?:[a-z]+ )?{noun}s?\b(?: [a-z]+)?)",
        rf"(?P<before>(?:[A-Za-z]+[ _]){{0,3}}{noun}s(?: [a-z]+)? ?[:=] ?)\d[\d,]*(?![.\d])(?P<after>)",
    )
    counts = {}
    for form in forms:
        for match in re.finditer(form, output[-200_000:], re.IGNORECASE):
            before, after = (regex.escape(match[part], literal_spaces=True) for part in ("before", "after"))
            pattern = before + r"(\d[\d,]*)" + re.sub(r"\d+", r"\\d+", after)
            if name not in _EXAMPLES or not _OTHER.search(match[0]):
                counts[pattern] = 0 if _SCORED.search(match[0]) else 1 if _KEPT.search(match[0]) else 2
    best = [pattern for pattern, rank in counts.items() if rank == min(counts.values())]
    return best[0] if len(best) == 1 else None
