"""Puts pinned downloads where an unchanged program finds them."""

import re
from collections.abc import Sequence
from importlib.resources import files

from reprobridge.domain.artifacts import Download
from reprobridge.domain.digests import TreeFile
from reprobridge.domain.ports import Blobs

# Stands before a command that runs from the artifact's top.
WITH_DOWNLOADS = ". setup/offline/activate && "
_WANTED = re.compile(r"^download not pinned: (\S+)\s*$", re.MULTILINE)


def wanted_urls(output: str) -> list[str]:
    """What a command run `WITH_DOWNLOADS` asked for in vain, in order. Several may be mirrors of one file."""
    return list(dict.fromkeys(_WANTED.findall(output)))


def wanted_url(output: str) -> str | None:
    return next(iter(wanted_urls(output)), None)


def path_of(download: Download) -> str:
    name = re.sub(r"[^A-Za-z0-9.-]+", "_", download.url.partition("?")[0].rpartition("/")[2])[-80:]
    return f"downloads/{download.digest[7:19]}-{name or 'index'}"


async def download_files(downloads: Sequence[Download], blobs: Blobs) -> dict[str, TreeFile]:
    """What `WITH_DOWNLOADS` needs, by path from the artifact's top."""
    contents = {
        f"setup/offline/{entry.name}": entry.read_bytes()
        for entry in (files(__package__) / "offline").iterdir()
        if entry.is_file()
    }
    contents["setup/offline/curl"] = contents["setup/offline/wget"]
    rows = {f"{download.url}\t{path_of(download).partition('/')[2]}\n" for download in downloads}
    contents["downloads/index.tsv"] = "".join(sorted(rows)).encode()
    tools = {
        path: TreeFile(
            digest=await blobs.put(content), size_bytes=len(content), executable=content.startswith(b"#!")
        )
        for path, content in contents.items()
    }
    return tools | {
        path_of(download): TreeFile(digest=download.digest, size_bytes=download.size_bytes)
        for download in downloads
    }
