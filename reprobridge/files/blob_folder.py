"""Blobs as files in a folder, each named by its hash."""

import asyncio
import hashlib
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from reprobridge.domain.digests import Digest, digest_of
from reprobridge.domain.ports import MissingBlob

_PIECE_BYTES = 64 * 1024


def digest_of_file(path: Path) -> Digest:
    """Most blobs are small, and `hashlib.file_digest` would clear a large buffer for each."""
    digest = hashlib.sha256()
    with path.open("rb", buffering=0) as file:
        while piece := file.read(_PIECE_BYTES):
            digest.update(piece)
    return "sha256:" + digest.hexdigest()


class BlobFolder:
    """A blob appears whole or not at all, so processes can share the folder."""

    def __init__(self, root: Path) -> None:
        self.root = root

    def location(self, digest: Digest) -> Path:
        name = digest.removeprefix("sha256:")
        return self.root.joinpath(name[:2], name)

    @contextmanager
    def incoming(self) -> Iterator[Path]:
        """A scratch file on the folder's own file system, for `adopt`."""
        self.root.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.root, prefix=".incoming-") as scratch:
            yield Path(scratch) / "blob"

    def adopt(self, scratch: Path) -> Digest:
        """Moves a scratch file to the place that its content gives it."""
        digest = digest_of_file(scratch)
        target = self.location(digest)
        target.parent.mkdir(exist_ok=True)
        scratch.replace(target)
        return digest

    async def put(self, content: bytes) -> Digest:
        digest = digest_of(content)
        if not self.location(digest).exists():
            with self.incoming() as scratch:
                scratch.write_bytes(content)
                self.adopt(scratch)
        return digest

    async def put_file(self, path: Path) -> Digest:
        return await asyncio.to_thread(self._copy_in, path)

    def _copy_in(self, path: Path) -> Digest:
        if self.location(digest := digest_of_file(path)).exists():
            return digest
        with self.incoming() as scratch:
            shutil.copyfile(path, scratch)
            return self.adopt(scratch)

    async def get(self, digest: Digest) -> bytes:
        content = (await self.path(digest)).read_bytes()
        if digest_of(content) != digest:
            raise MissingBlob(f"the blob {digest} has been altered")
        return content

    async def path(self, digest: Digest) -> Path:
        if not (path := self.location(digest)).is_file():
            raise MissingBlob(f"the blob {digest} is missing")
        return path
