"""Makes stream and log agree before anything runs: whichever was lost is restored from the other."""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import aclosing, closing

from nats.js import api
from nats.js.errors import NotFoundError

from reprobridge.bus.connection import Bus
from reprobridge.domain.events.verdicts import VerdictIssued
from reprobridge.domain.subjects import EVENTS_STREAM, VERDICTS_STREAM
from reprobridge.projections.events import events_in
from reprobridge.projections.folding import catch_up
from reprobridge.store.chain import Entry, Fault
from reprobridge.store.folder import LogFolder
from reprobridge.store.integrity import chained
from reprobridge.store.log import Draft, Log
from reprobridge.store.snapshot import Snapshot
from reprobridge.trail.blob_copies import BlobCopies
from reprobridge.trail.feed import feed
from reprobridge.trail.references import references

logger = logging.getLogger(__name__)
_IN_FLIGHT = 64


async def create_database(bus: Bus, folder: LogFolder) -> None:
    """Makes the missing database, with as much of the stream as the folder's checkpoint signs."""
    with closing(await asyncio.to_thread(Draft, folder)) as draft:
        signed, size = draft.witness.events if draft.witness else 0, await bus.last_sequence()
        if size:
            logger.info("The log is missing: restoring its %s events from the stream.", f"{size:,}")
        if 0 < signed <= size:
            copies = BlobCopies(bus, folder.blobs, "log")
            async with aclosing(feed(bus, 0)) as pages:
                while due := signed - draft.head.events:
                    page = (await anext(pages))[:due]
                    await copies.copy(blob for message in page for blob in references(*message))
                    await asyncio.to_thread(draft.append, page)
        await asyncio.to_thread(draft.install)


async def reconcile(bus: Bus, log: Log) -> None:
    """Gives the bus what only the log has. Raises Fault when the two tell different histories.

    Events go last, so a restore that is interrupted is taken up again.
    """
    with closing(log.connection.cursor()) as cursor:
        view = Snapshot(log.folder, cursor)
        held = await _compare(bus, view, log.head.events)
        await asyncio.to_thread(catch_up, view)
        [(public,)] = await asyncio.to_thread(view.rows, "SELECT count(*) FROM verdicts WHERE public")
        lost_events = held < log.head.events
        lost_verdicts = await bus.last_sequence(VERDICTS_STREAM) < public
        lost_blobs = log.folder.blobs.root.exists() and not (
            await bus.last_sequence(f"OBJ_{bus.blobs.bucket}")
            or await bus.last_sequence(f"OBJ_{bus.papers.bucket}")
        )
        if lost_events or lost_verdicts or lost_blobs:
            # Nothing leaves a log whose chain is broken.
            await asyncio.to_thread(lambda: sum(1 for _ in chained(view)))
        if lost_events or lost_blobs:
            logger.info("The stream lacks what the log holds: restoring it.")
            await _restore_blobs(bus, view, 0 if lost_blobs or not held else held)
        if lost_verdicts:
            await _restore_verdicts(bus, view)
        await _restore_events(bus, view, held)


async def _compare(bus: Bus, log: Snapshot, size: int) -> int:
    """The number of events in the stream, whose last common one must be the log's."""
    state = (await bus.jetstream.stream_info(EVENTS_STREAM)).state
    if state.messages != state.last_seq:
        raise Fault(
            f"the stream has lost {state.last_seq - state.messages:,} of its events; "
            f"delete the stream {EVENTS_STREAM}, and it is restored from the log"
        )
    if common := min(state.last_seq, size):
        [entry] = await asyncio.to_thread(log.select, "seq = ?", common)
        try:
            message = await bus.jetstream.get_msg(EVENTS_STREAM, common)
        except NotFoundError:
            raise Fault(f"the stream has lost event {common}") from None
        if (message.subject, message.data or b"") != (entry.subject, entry.data):
            raise Fault(f"the stream and the log contradict each other at event {common}")
    return state.last_seq


async def _next(pages: Iterator[list[Entry]]) -> list[Entry] | None:
    return await asyncio.to_thread(next, pages, None)


async def _restore_blobs(bus: Bus, log: Snapshot, after: int) -> None:
    copies, pages = BlobCopies(bus, log.folder.blobs, "bus"), log.pages(after)
    while (page := await _next(pages)) is not None:
        await copies.copy(blob for entry in page for blob in references(entry.subject, entry.data))


async def _restore_verdicts(bus: Bus, log: Snapshot) -> None:
    pages = log.pages(types=[VerdictIssued.tag()])
    while (page := await _next(pages)) is not None:
        for _, event in events_in(page):
            if isinstance(event, VerdictIssued):
                await bus.announce([event])


async def _restore_events(bus: Bus, log: Snapshot, after: int) -> None:
    """The server takes each event only at its old sequence."""

    async def publish(entry: Entry) -> None:
        headers = {api.Header.EXPECTED_LAST_SEQUENCE.value: str(entry.seq - 1)}
        await bus.jetstream.publish(entry.subject, entry.data, headers=headers)

    pages = log.pages(after)
    while (page := await _next(pages)) is not None:
        for start in range(0, len(page), _IN_FLIGHT):
            await asyncio.gather(*map(publish, page[start : start + _IN_FLIGHT]))
