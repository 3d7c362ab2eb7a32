"""Blobs in a JetStream object store, read through a folder on this machine."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from weakref import WeakValueDictionary

import nats
from cachetools import LRUCache
from nats.js import JetStreamContext
from nats.js.api import ObjectInfo
from nats.js.errors import NotFoundError
from nats.js.object_store import ObjectStore

from reprobridge.domain.digests import Digest
from reprobridge.domain.ports import MissingBlob
from reprobridge.files.blob_folder import BlobFolder

# A download whose chunks stop coming would wait for ever.
_GRACE_SECONDS = 30
_SLOWEST_BYTES_PER_SECOND = 1_000_000


class _Appending(ObjectStore):
    """Its `put` neither reads nor purges an earlier copy, which someone may be downloading."""

    async def get_info(self, name: str, show_deleted: bool | None = False) -> ObjectInfo:
        raise NotFoundError


class BucketBlobs:
    """Writes to `bucket`, and looks for a blob in each of `sources` in turn."""

    def __init__(
        self, jetstream: JetStreamContext, bucket: str, sources: Sequence[str], cache: BlobFolder
    ) -> None:
        self.bucket = bucket
        self._writer = _Appending(bucket, f"OBJ_{bucket}", jetstream)
        self._sources = {name: ObjectStore(name, f"OBJ_{name}", jetstream) for name in sources}
        self._cache = cache
        self._stored: LRUCache[Digest, bool] = LRUCache(100_000)
        self._transfers: WeakValueDictionary[Digest, asyncio.Lock] = WeakValueDictionary()

    async def put(self, content: bytes) -> Digest:
        return await self._upload(await self._cache.put(content))

    async def put_file(self, path: Path) -> Digest:
        return await self._upload(await self._cache.put_file(path))

    async def has(self, digest: Digest) -> bool:
        if digest not in self._stored and self.bucket in self._sources:
            with suppress(NotFoundError):
                await self._sources[self.bucket].get_info(digest)
                self._stored[digest] = True
        return digest in self._stored

    async def _upload(self, digest: Digest) -> Digest:
        async with self._transfers.setdefault(digest, asyncio.Lock()):
            if not await self.has(digest):
                with self._cache.location(digest).open("rb") as file:
                    await self._writer.put(digest, file)
                self._stored[digest] = True
        return digest

    async def get(self, digest: Digest) -> bytes:
        await self.path(digest)
        return await self._cache.get(digest)

    async def path(self, digest: Digest) -> Path:
        path = self._cache.location(digest)
        if not path.exists():
            async with self._transfers.setdefault(digest, asyncio.Lock()):
                if not path.exists():
                    await self._download(digest)
        return path

    async def _download(self, digest: Digest) -> None:
        for store in self._sources.values():
            with suppress(NotFoundError):
                size_bytes = (await store.get_info(digest)).size or 0
                break
        else:
            raise MissingBlob(f"the blob {digest} is missing")
        with self._cache.incoming() as scratch:
            with scratch.open("wb") as file:
                try:
                    async with asyncio.timeout(_GRACE_SECONDS + size_bytes / _SLOWEST_BYTES_PER_SECOND):
                        await store.get(digest, writeinto=file)
                except TimeoutError:
                    raise nats.errors.TimeoutError from None
            if self._cache.adopt(scratch) != digest:
                raise MissingBlob(f"the blob {digest} has been altered")
