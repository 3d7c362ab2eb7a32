"""Puts two setups into one layout, so that what corresponds can be compared."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from pathlib import PurePosixPath

from msgspec.structs import replace

from reprobridge.agents.differential.commands import parse, without_prefixes
from reprobridge.domain.digests import TreeFile
from reprobridge.domain.experiments import RECIPE_FILE, Setup
from reprobridge.domain.ports import Blobs


async def aligned(a: Setup, b: Setup, blobs: Blobs) -> tuple[Setup, Setup]:
    return replace(a, experiment=without_prefixes(a.experiment)), replace(
        b, experiment=without_prefixes(b.experiment)
    )


def moves(
    before: Mapping[str, TreeFile], after: Mapping[str, TreeFile], old_command: str, new_command: str
) -> dict[str, str]:
    """For each file that only B has and that stands for one that only A has: its path in A."""
    files = {**before, **after}
    named = {PurePosixPath(item.value).name for item in (*parse(old_command), *parse(new_command))}
    likenesses: list[Callable[[PurePosixPath], Hashable]] = [
        lambda path: path.parts[-3:],
        lambda path: path.parts[-2:],
        lambda path: path.name,
        lambda path: files[str(path)].digest,
        # The script, or the data, that each command names.
        lambda path: path.suffix if path.name in named else None,
    ]
    origins: dict[str, str] = {}
    for likeness in likenesses:
        gone = _unique(before.keys() - after.keys() - {RECIPE_FILE, *origins.values()}, likeness)
        come = _unique(after.keys() - before.keys() - {RECIPE_FILE, *origins}, likeness)
        origins |= {come[key]: gone[key] for key in come.keys() & gone.keys()}
    return origins


def _unique(paths: Iterable[str], likeness: Callable[[PurePosixPath], Hashable]) -> dict[Hashable, str]:
    groups = defaultdict(list)
    for path in paths:
        groups[likeness(PurePosixPath(path))].append(path)
    return {key: group[0] for key, group in groups.items() if key and len(group) == 1}
