"""The one agent runner: a durable consumer, heartbeats, retries, dead letters and a clean shutdown."""

import asyncio
import errno
import logging
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

import nats
from msgspec.structs import replace
from nats.aio.msg import Msg
from nats.js import api
from nats.js.errors import NotFoundError

from reprobridge.bus import tracing
from reprobridge.bus.connection import Bus
from reprobridge.bus.effects import Delivery, Process, stamp
from reprobridge.domain.digests import derive_id
from reprobridge.domain.events import Event, MalformedEvent
from reprobridge.domain.events.operations import MessageRejected, WorkFailed, WorkRetried
from reprobridge.domain.subjects import EVENTS_STREAM, decode_message, inbox_filter

logger = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Agent:
    name: str
    inbox: str
    process: Process
    concurrency: int = 1
    # How long work in hand may go on at shutdown before it is handed back.
    grace_seconds: float = 0


@dataclass(frozen=True, kw_only=True)
class Patience:
    # A worker that is silent for this long has died, and its events go to another.
    silence_seconds: float = 20
    # How often work that raises an error is tried, and the first pause, which doubles.
    attempts: int = 3
    pause_seconds: float = 1
    # An event that has outlived this many workers is taken to be what kills them.
    deliveries: int = 25


def is_outage(error: BaseException) -> bool:
    """The broker is away or the disk is full: no fault of the event, so it is waited out."""
    full = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
    return full or isinstance(error, nats.errors.Error)


async def create_consumer(bus: Bus, inbox: str, patience: Patience, start: int = 1) -> None:
    config = api.ConsumerConfig(
        name=inbox,
        durable_name=inbox,
        filter_subject=inbox_filter(inbox),
        deliver_policy=api.DeliverPolicy.BY_START_SEQUENCE,
        opt_start_seq=start,
        ack_policy=api.AckPolicy.EXPLICIT,
        ack_wait=patience.silence_seconds,
        max_ack_pending=100_000,
    )
    await bus.jetstream.add_consumer(EVENTS_STREAM, config)


async def reclaim(bus: Bus, patience: Patience) -> None:
    """Frees at once what killed workers held. Only for a server that no worker can have joined yet."""
    for info in await bus.jetstream.consumers_info(EVENTS_STREAM):
        if info.num_ack_pending and info.config.filter_subject == inbox_filter(info.name):
            await bus.jetstream.delete_consumer(EVENTS_STREAM, info.name)
            await create_consumer(
                bus, info.name, patience, (info.ack_floor.stream_seq if info.ack_floor else 0) + 1
            )


class Runner:
    def __init__(self, bus: Bus, agent: Agent, patience: Patience) -> None:
        self._bus, self._agent, self._patience = bus, agent, patience
        self._in_hand: dict[int, tuple[Msg, asyncio.Task[None]]] = {}
        self._room = asyncio.Event()
        self._head_at_start = 0

    async def run(self) -> None:
        """Works until it is cancelled, and then hands unfinished events back."""
        heartbeats = asyncio.create_task(self._beat())
        try:
            while not self._bus.nats.is_closed:
                try:
                    await self._consume()
                except nats.errors.Error as error:
                    logger.debug("%s waits for NATS: %r", self._agent.name, error)
                    await asyncio.sleep(self._patience.pause_seconds)
        finally:
            heartbeats.cancel()
            await self._hand_back()

    async def _consume(self) -> None:
        jetstream, inbox = self._bus.jetstream, self._agent.inbox
        self._head_at_start = await self._bus.last_sequence()
        try:
            await jetstream.consumer_info(EVENTS_STREAM, inbox)
        except NotFoundError:
            await create_consumer(self._bus, inbox, self._patience)
        subscription = await jetstream.pull_subscribe_bind(consumer=inbox, stream=EVENTS_STREAM)
        try:
            while True:
                while not (room := self._agent.concurrency - len(self._in_hand)):
                    self._room.clear()
                    await self._room.wait()
                try:
                    messages = await subscription.fetch(room, timeout=self._patience.silence_seconds / 4)
                except TimeoutError:
                    continue
                for message in messages:
                    self._take(message)
        finally:
            with suppress(nats.errors.Error):
                await subscription.unsubscribe()

    def _take(self, message: Msg) -> None:
        sequence = message.metadata.sequence.stream
        if sequence in self._in_hand:
            return

        def release(_: object) -> None:
            del self._in_hand[sequence]
            self._room.set()

        task = asyncio.create_task(self._settle(message))
        self._in_hand[sequence] = (message, task)
        task.add_done_callback(release)

    async def _beat(self) -> None:
        while True:
            await asyncio.sleep(self._patience.silence_seconds / 4)
            for message, _ in list(self._in_hand.values()):
                with suppress(nats.errors.Error):
                    await message.in_progress()

    async def _hand_back(self) -> None:
        if not (held := list(self._in_hand.values())):
            return
        _, unfinished = await asyncio.wait([task for _, task in held], timeout=self._agent.grace_seconds)
        for task in unfinished:
            task.cancel()
        await asyncio.gather(*unfinished, return_exceptions=True)
        for message, task in held:
            if task in unfinished:
                with suppress(nats.errors.Error):
                    await message.nak()

    async def _settle(self, message: Msg) -> None:
        """Acknowledges the message once its outcome, or its dead letter, is in the stream."""
        failures, outages = 0, 0
        error = "it stopped every worker that took it"
        if message.metadata.num_delivered > self._patience.deliveries:
            failures = self._patience.attempts
        while not self._bus.nats.is_closed:
            try:
                exhausted = failures >= self._patience.attempts
                await self._work(
                    message, repeated=bool(failures or outages), given_up=error if exhausted else None
                )
                await message.ack()
                return
            except Exception as raised:
                error = f"{type(raised).__name__}: {raised}"[:1000]
                outages += is_outage(raised)
                failures += not is_outage(raised)
                logger.warning("%s will try again: %s", self._agent.name, error)
                logger.debug("The error's traceback", exc_info=True)
                await asyncio.sleep(self._patience.pause_seconds * 2 ** min(failures + outages - 1, 4))

    async def _work(self, message: Msg, *, repeated: bool, given_up: str | None) -> None:
        name, sequence = self._agent.name, message.metadata.sequence.stream
        try:
            event = decode_message(message.subject, message.data)
        except MalformedEvent as error:
            rejection = MessageRejected(sequence=sequence, reason=str(error)[:1000], actor=name)
            await self._bus.publish(replace(rejection, id=derive_id(name, sequence), time=datetime.now(UTC)))
            return
        letter_id = derive_id(event and event.id, "failed")
        if isinstance(event, WorkRetried):
            sequence, repeated = event.sequence, True
            event = await self._bus.event_at(sequence)
        if event is None or event.inbox != self._agent.inbox:
            return
        repeated = repeated or message.metadata.num_delivered > 1 or sequence <= self._head_at_start
        with tracing.span(name, event, (message.headers or {}).get("traceparent")) as trace:
            delivery = Delivery(event, sequence, repeated, trace)
            if given_up is None:
                await self._agent.process(delivery)
            # A dead letter about a dead letter would feed the judge's inbox for ever.
            elif not isinstance(event, WorkFailed):
                await self._bus.publish(
                    stamp(self._dead_letter(delivery, given_up), delivery, name, letter_id)
                )

    def _dead_letter(self, delivery: Delivery, error: str) -> Event:
        return WorkFailed(
            claim=delivery.event.claim,
            queue=self._agent.inbox,
            sequence=delivery.sequence,
            error=error,
            attempts=self._patience.attempts,
        )
