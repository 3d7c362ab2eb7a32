"""The recorder: the one process that holds the log, copies the stream into it, and answers its readers."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing, asynccontextmanager, suppress
from pathlib import Path
from typing import IO

import duckdb
import nats

from reprobridge.bus.connection import Bus
from reprobridge.bus.tasks import alongside, stop
from reprobridge.domain.errors import SystemFailure
from reprobridge.projections.folding import catch_up
from reprobridge.store.chain import Fault, Message
from reprobridge.store.folder import LogFolder
from reprobridge.store.log import Log
from reprobridge.store.snapshot import Snapshot, snapshot
from reprobridge.trail.blob_copies import BlobCopies
from reprobridge.trail.feed import feed
from reprobridge.trail.questions import Question
from reprobridge.trail.references import references
from reprobridge.trail.restore import create_database, reconcile
from reprobridge.trail.service import answering

logger = logging.getLogger(__name__)
_FAILURES = (Fault, SystemFailure, OSError, duckdb.Error, nats.errors.Error)
_PAGES_AHEAD = 4
# While nobody waits, events are gathered for this long, since a commit costs as much as thousands of rows.
_GATHER_SECONDS = 1
# A batch as large as this shows a backlog, which comes before gathering and folding.
_BACKLOG_EVENTS = 4096
_FOLD_SECONDS = 5
_RETRY_SECONDS = 1
_PATIENCE_SECONDS = 15


class Recorder:
    def __init__(self, bus: Bus, log: Log) -> None:
        self._bus = bus
        self._log = log
        self._copies = BlobCopies(bus, log.folder.blobs, "log")
        # One thread does all the writing, so a write that has begun ends before the next, or the close.
        self._writer = ThreadPoolExecutor(1, "log")
        self._progress = asyncio.Condition()
        self._awaited = asyncio.Event()
        self._folded = log.head.events
        # Since when recording is paused, and why.
        self._pause: tuple[float, str] | None = None

    async def record(self) -> None:
        """Runs until it is cancelled. After any failure it goes on from the last commit."""
        while True:
            try:
                if self._pause:
                    await self._write(self._reopen_if_broken)
                    await reconcile(self._bus, self._log)
                    if self._log.head.events == await self._bus.last_sequence():
                        await self._advance()
                pages: asyncio.Queue[list[Message]] = asyncio.Queue(_PAGES_AHEAD)
                async with alongside(self._fetch(pages), self._commit(pages)):
                    await asyncio.Event().wait()
            except Exception as error:
                self._paused_by(error)
            await asyncio.sleep(_RETRY_SECONDS)

    def _paused_by(self, error: Exception) -> None:
        cause = _cause(error, self._log.folder)
        if self._pause is None:
            # A broken connection is the bus's to report, and mends by itself.
            quiet = isinstance(error, nats.errors.Error | TimeoutError)
            logger.log(
                logging.DEBUG if quiet else logging.WARNING,
                "Recording is paused: %s. The stream keeps the events meanwhile.",
                cause,
                exc_info=None if isinstance(error, _FAILURES) else error,
            )
        self._pause = (self._pause[0] if self._pause else time.monotonic(), cause)

    async def _fetch(self, pages: asyncio.Queue[list[Message]]) -> None:
        """Blobs are archived before their event is committed, so the log never names one too early."""
        async with aclosing(feed(self._bus, self._log.head.events)) as stream:
            async for page in stream:
                await self._copies.copy(blob for message in page for blob in references(*message))
                await pages.put(page)

    async def _commit(self, pages: asyncio.Queue[list[Message]]) -> None:
        folded_at = time.monotonic()
        while True:
            batch = await pages.get()
            while not pages.empty():
                batch += pages.get_nowait()
            await self._write(self._log.append, batch)
            await self._advance()
            if len(batch) >= _BACKLOG_EVENTS:
                continue
            if time.monotonic() - folded_at > _FOLD_SECONDS:
                await self.fold()
                folded_at = time.monotonic()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._awaited.wait(), _GATHER_SECONDS)

    async def _advance(self) -> None:
        self._pause = None
        self._awaited.clear()
        async with self._progress:
            self._progress.notify_all()

    async def caught_up(self) -> None:
        """Waits until all that the stream holds now is committed."""
        size = await self._bus.last_sequence()
        async with self._progress:
            while self._log.head.events < size:
                if self._pause and time.monotonic() - self._pause[0] > _PATIENCE_SECONDS:
                    raise SystemFailure(f"Recording is paused: {self._pause[1]}. Mend that, and try again.")
                self._awaited.set()
                with suppress(TimeoutError):
                    async with asyncio.timeout(_RETRY_SECONDS):
                        await self._progress.wait()

    async def fold(self) -> None:
        if self._folded < self._log.head.events:
            await self._write(self._fold)

    def _fold(self) -> None:
        catch_up(Snapshot(self._log.folder, self._log.connection))
        self._folded = self._log.head.events

    async def answer(self, question: Question, out: IO[bytes]) -> None:
        def read() -> None:
            with snapshot(self._log.folder, self._log.connection) as view:
                question.answer(view, out)

        await self.caught_up()
        try:
            if question.READS_TABLES:
                await self.fold()
            await asyncio.to_thread(read)
        except (Fault, OSError, duckdb.Error) as error:
            raise SystemFailure(f"The log cannot be read: {_cause(error, self._log.folder)}.") from None

    def _reopen_if_broken(self) -> None:
        """DuckDB gives a database up after some failed writes, and finds the last commit on reopening it."""
        try:
            Snapshot(self._log.folder, self._log.connection).size()
        except duckdb.Error:
            self._log.close()
            self._log = Log.open(self._log.folder)

    async def _write(self, work: Callable[..., None], *arguments: object) -> None:
        await asyncio.get_running_loop().run_in_executor(self._writer, work, *arguments)

    async def close(self) -> None:
        closed = self._writer.submit(lambda: self._log.close())
        self._writer.shutdown(wait=False)
        await asyncio.shield(asyncio.wrap_future(closed))


def _cause(error: BaseException, folder: LogFolder) -> str:
    if "No space left" in str(error) or "quota exceeded" in str(error):
        return f"the disk that holds {folder.root} is full"
    return str(error).rstrip(".") or type(error).__name__


async def _open(bus: Bus, folder: LogFolder) -> Log:
    try:
        if not folder.database.exists():
            await create_database(bus, folder)
        log = await asyncio.to_thread(Log.open, folder)
        try:
            await reconcile(bus, log)
        except BaseException:
            log.close()
            raise
    except nats.errors.Error:
        raise  # Its time-outs are OSErrors too, and no fault of the log.
    except (Fault, OSError, duckdb.Error) as error:
        raise SystemFailure(
            f"The log in {folder.root} cannot be used: {_cause(error, folder)}. It was left as it is. "
            "Run `reprobridge log verify`; docs/audit-trail.md says how to restore."
        ) from None
    return log


@asynccontextmanager
async def recording(bus: Bus, home: Path) -> AsyncIterator[None]:
    """Holds the log in `home`. Restores a lost stream or log on entry, and records what is left on exit."""
    recorder = Recorder(bus, await _open(bus, LogFolder(home)))
    task = asyncio.create_task(recorder.record())
    try:
        async with answering(bus, recorder.answer):
            yield
    finally:
        try:
            if bus.nats.is_connected:
                await recorder.caught_up()
            await recorder.fold()
        except _FAILURES as error:
            logger.warning("The last events are not yet in the log; the next start records them. %s", error)
        finally:
            await stop([task])
            await recorder.close()
