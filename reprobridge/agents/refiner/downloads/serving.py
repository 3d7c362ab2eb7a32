"""Puts pinned downloads where an unchanged program finds them."""

import re
from collections.abc import Sequence

from reprobridge.domain.artifacts import Download
from reprobridge.domain.digests import TreeFile
from reprobridge.domain.ports import Blobs

# Stands before a command that runs from the artifact's top.
WITH_DOWNLOADS = ". setup/offline/activate && "
_WANTED = re.compile(r"^download not pinned: (\S+)$", re.MULTILINE)


def wanted_url(output: str) -> str | None:
    """The first address that a command run `WITH_DOWNLOADS` asked for in vain."""
    return found[1] if (found := _WANTED.search(output)) else None


async def download_files(downloads: Sequence[Download], blobs: Blobs) -> dict[str, TreeFile]:
    """What `WITH_DOWNLOADS` needs, by path from the artifact's top."""
    return {
        f"data/{download.digest[7:]}": TreeFile(digest=download.digest, size_bytes=download.size_bytes)
        for download in downloads
    }
