"""Work stops before the disk is full: JetStream turns itself off for good after a write that fails."""

import asyncio
import shutil
import tempfile
from pathlib import Path

from reprobridge.domain import limits
from reprobridge.domain.errors import DeploymentEnded

_RESERVE_BYTES = 128 * limits.MIB
_RESERVE_SHARE = 0.05
_LOOK_SECONDS = 0.25


class DiskFull(DeploymentEnded):
    """A process that stays waits for room, and then starts again."""


def check_room(home: Path, reserves: float = 1) -> None:
    for folder in (home, Path(tempfile.gettempdir())):
        usage = shutil.disk_usage(folder)
        if usage.free < reserves * min(_RESERVE_BYTES, usage.total * _RESERVE_SHARE):
            raise DiskFull(
                f"The disk that holds {folder} is full ({limits.size(usage.free)} free), so work stops. "
                "Nothing is lost: free some space, and it goes on from there."
            )


async def watch_room(home: Path) -> None:
    while True:
        check_room(home)
        await asyncio.sleep(_LOOK_SECONDS)


async def wait_for_room(home: Path) -> None:
    """Waits for twice the reserve, so that work does not stop and start with every file."""
    while True:
        try:
            return check_room(home, reserves=2)
        except DiskFull:
            await asyncio.sleep(4 * _LOOK_SECONDS)
