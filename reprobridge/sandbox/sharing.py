"""Finished runs, kept so that several claims, and a resumed job, are served by one run of a command."""

from collections.abc import Awaitable, Callable, Collection
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct

from reprobridge.domain import limits
from reprobridge.domain.digests import derive_id
from reprobridge.domain.ports import ShellResult
from reprobridge.sandbox.cache import Cache
from reprobridge.sandbox.folders import read_inside

# Besides the files that are asked for, what else the run wrote is kept up to these sizes.
_SPARE_FILE_BYTES = limits.MIB
_SPARE_FILES = 50


class Run(Struct, frozen=True):
    result: ShellResult
    # What the run left under each name that was looked at; None where it left no file.
    files: dict[str, bytes | None]


class Wanted(NamedTuple):
    names: Collection[str]
    spares: bool = False


def collect(result: ShellResult, workspace: Path, wanted: Wanted) -> Run:
    files = {name: read_inside(workspace, name, limits.OUTPUT_BYTES) for name in wanted.names}
    for name in result.trace.written[:_SPARE_FILES] if wanted.spares else ():
        content = read_inside(workspace, name, _SPARE_FILE_BYTES)
        if content is None or len(content) <= _SPARE_FILE_BYTES:
            files[name] = content
    return Run(result, files)


async def shared_run(
    cache: Cache, key: str, names: Collection[str], start: Callable[[Wanted], Awaitable[Run]]
) -> Run:
    """Runs again only for a result file that the first run did not keep."""

    async def fill(folder: Path) -> None:
        (folder / "run").write_bytes(msgspec.msgpack.encode(await start(Wanted(names, spares=True))))

    async def kept(name: str) -> Run:
        folder = await cache.entry("runs", name, fill)
        return msgspec.msgpack.decode((folder / "run").read_bytes(), type=Run)

    run = await kept(key)
    return run if run.files.keys() >= set(names) else await kept(derive_id(key, sorted(names)))
