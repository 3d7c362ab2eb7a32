"""Blobs in a JetStream object store, read through a folder on this machine."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from weakref import WeakValueDictionary

import nats
from cachetools import LRUCache
from nats.aio.client import Client
from nats.js.api import ObjectInfo
from nats.js.errors import NotFoundError
from nats.js.object_store import ObjectStore

from reprobridge.bus.streams import REQUEST_SECONDS
from reprobridge.domain.digests import Digest
from reprobridge.domain.ports import MissingBlob
from reprobridge.files.blob_folder import BlobFolder


class _Appending(ObjectStore):
    """Its `put` neither reads nor purges an earlier copy, which someone may be downloading."""

    async def get_info(self, name: str, show_deleted: bool | None = False) -> ObjectInfo:
        raise NotFoundError


class BucketBlobs:
    """Writes to `bucket`, and looks for a blob in each of `sources` in turn."""

    def __init__(self, connection: Client, bucket: str, sources: Sequence[str], cache: BlobFolder) -> None:
        self.bucket, self._connection = bucket, connection
        self._jetstream = jetstream = connection.jetstream(timeout=REQUEST_SECONDS)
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
        async def send() -> None:
            if not await self.has(digest):
                with self._cache.location(digest).open("rb") as file:
                    await self._writer.put(digest, file)
                self._stored[digest] = True

        await self._transfer(digest, send)
        return digest

    async def _transfer(self, digest: Digest, attempt: Callable[[], Awaitable[None]]) -> None:
        """Waits out a broker that is away: an agent must not take that for a failure of what it examines."""
        async with self._transfers.setdefault(digest, asyncio.Lock()):
            while True:
                try:
                    return await attempt()
                except nats.errors.Error:
                    if self._connection.is_closed:
                        raise
                    await asyncio.sleep(1)

    async def get(self, digest: Digest) -> bytes:
        await self.path(digest)
        return await self._cache.get(digest)

    async def path(self, digest: Digest) -> Path:
        path = self._cache.location(digest)
        if not path.exists():
            await self._transfer(digest, partial(self._download, digest))
        return path

    async def _download(self, digest: Digest) -> None:
        if self._cache.location(digest).exists():
            return
        for store in self._sources.values():
            with suppress(NotFoundError):
                info = await store.get_info(digest)
                break
        else:
            raise MissingBlob(f"the blob {digest} is missing")
        with self._cache.incoming() as scratch:
            with scratch.open("wb") as file:
                async for chunk in self._chunks(info):
                    file.write(chunk)
            if self._cache.adopt(scratch) != digest:
                raise MissingBlob(f"the blob {digest} has been altered")

    async def _chunks(self, info: ObjectInfo) -> AsyncIterator[bytes]:
        """The store's own `get` makes a consumer for each blob, which a cluster must first vote on."""
        stream, subject, sequence = f"OBJ_{info.bucket}", f"$O.{info.bucket}.C.{info.nuid}", 0
        for _ in range(info.chunks or 0):
            try:
                if info.chunks == 1:
                    chunk = await self._jetstream.get_last_msg(stream, subject)
                else:
                    chunk = await self._jetstream.get_msg(stream, sequence + 1, subject, next=True)
            except NotFoundError:
                return
            sequence = chunk.seq or 0
            yield chunk.data or b""
