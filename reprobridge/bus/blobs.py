"""Blobs in a JetStream object store, read through a folder on this machine."""

import asyncio
from pathlib import Path
from weakref import WeakValueDictionary

from cachetools import LRUCache
from nats.js import JetStreamContext
from nats.js.errors import NotFoundError
from nats.js.object_store import ObjectStore

from reprobridge.domain.digests import Digest
from reprobridge.domain.ports import MissingBlob
from reprobridge.files.blob_folder import BlobFolder

# A download whose chunks stop coming would wait for ever.
_GRACE_SECONDS = 30
_SLOWEST_BYTES_PER_SECOND = 1_000_000


class BucketBlobs:
    def __init__(self, jetstream: JetStreamContext, bucket: str, cache: BlobFolder) -> None:
        self.bucket = bucket
        self.store = ObjectStore(bucket, f"OBJ_{bucket}", jetstream)
        self._cache = cache
        self._stored: LRUCache[Digest, bool] = LRUCache(100_000)
        self._transfers: WeakValueDictionary[Digest, asyncio.Lock] = WeakValueDictionary()

    async def put(self, content: bytes) -> Digest:
        return await self._upload(await self._cache.put(content))

    async def put_file(self, path: Path) -> Digest:
        return await self._upload(await self._cache.put_file(path))

    async def has(self, digest: Digest) -> bool:
        if digest not in self._stored:
            try:
                await self.store.get_info(digest)
            except NotFoundError:
                return False
            self._stored[digest] = True
        return True

    async def _upload(self, digest: Digest) -> Digest:
        async with self._transfers.setdefault(digest, asyncio.Lock()):
            if not await self.has(digest):
                with self._cache.location(digest).open("rb") as file:
                    await self.store.put(digest, file)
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
        try:
            size_bytes = (await self.store.get_info(digest)).size or 0
        except NotFoundError:
            raise MissingBlob(f"the blob {digest} is missing") from None
        with self._cache.incoming() as scratch:
            with scratch.open("wb") as file:
                async with asyncio.timeout(_GRACE_SECONDS + size_bytes / _SLOWEST_BYTES_PER_SECOND):
                    await self.store.get(digest, writeinto=file)
            if self._cache.adopt(scratch) != digest:
                raise MissingBlob(f"the blob {digest} has been altered")
