"""Follows the public verdicts. It needs no more than a subscriber's credential."""

from collections.abc import AsyncGenerator
from contextlib import aclosing

from nats.aio.msg import Msg
from nats.js import api
from nats.js.errors import NotFoundError

from reprobridge.bus.connection import Bus
from reprobridge.domain.digests import derive_id
from reprobridge.domain.errors import InputError
from reprobridge.domain.events import decode
from reprobridge.domain.events.verdicts import VerdictIssued
from reprobridge.domain.subjects import VERDICTS_STREAM

_UNACKNOWLEDGED_SECONDS = 5


class Subscription:
    """Verdicts in the order of their issue. The server keeps a named subscription's place."""

    def __init__(self, bus: Bus, subject: str, *, start: int | None, name: str | None) -> None:
        self._bus, self._subject, self._name = bus, subject, name
        # The stream sequence of the next verdict; None until it is known.
        self.position = start

    async def events(self) -> AsyncGenerator[VerdictIssued, None]:
        self.position = self.position or await self._bus.last_sequence(VERDICTS_STREAM) + 1
        if self._name:
            messages = self._resumed(self._name)
        else:
            messages = self._bus.messages(VERDICTS_STREAM, self._subject, start=self.position, follow=True)
        async with aclosing(messages):
            async for message in messages:
                self.position = message.metadata.sequence.stream + 1
                if isinstance(event := decode(message.data), VerdictIssued):
                    yield event

    async def _resumed(self, name: str) -> AsyncGenerator[Msg, None]:
        """A verdict counts as seen once the reader asks for the next one, or closes in good order."""
        jetstream, consumer = self._bus.jetstream, f"watch-{derive_id(name)}"
        try:
            if (
                await jetstream.consumer_info(VERDICTS_STREAM, consumer)
            ).config.filter_subject != self._subject:
                raise InputError(
                    f'The subscription "{name}" follows another challenge or paper. Use another name.'
                )
        except NotFoundError:
            config = api.ConsumerConfig(
                name=consumer,
                durable_name=consumer,
                filter_subject=self._subject,
                deliver_policy=api.DeliverPolicy.BY_START_SEQUENCE,
                opt_start_seq=self.position,
                ack_policy=api.AckPolicy.EXPLICIT,
                ack_wait=_UNACKNOWLEDGED_SECONDS,
                max_ack_pending=1,
            )
            await jetstream.add_consumer(VERDICTS_STREAM, config)
        subscription = await jetstream.pull_subscribe_bind(consumer=consumer, stream=VERDICTS_STREAM)
        seen = 0
        try:
            while True:
                try:
                    [message] = await subscription.fetch(1)
                except TimeoutError:
                    continue
                try:
                    if message.metadata.sequence.stream > seen:
                        seen = message.metadata.sequence.stream
                        yield message
                finally:
                    await message.ack_sync(timeout=20)
        finally:
            if not self._bus.nats.is_closed:
                await subscription.unsubscribe()
