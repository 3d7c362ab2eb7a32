"""Follows the public verdicts. It needs no more than a subscriber's credential."""

from collections.abc import AsyncGenerator, Collection
from contextlib import aclosing, suppress

import nats
from nats.aio.msg import Msg
from nats.js import api
from nats.js.errors import NotFoundError

from reprobridge.bus.connection import Bus
from reprobridge.domain.digests import derive_id
from reprobridge.domain.errors import InputError, SystemFailure
from reprobridge.domain.events import decode
from reprobridge.domain.events.verdicts import VerdictIssued
from reprobridge.domain.subjects import VERDICTS_STREAM

# How long a reader that died holds up the next one of its name.
_UNCONFIRMED_SECONDS = 3
_REPLY_SECONDS = 20


class Subscription:
    """Verdicts in the order of their issue. The server keeps a named subscription's place.

    That place moves past a verdict when the reader confirms it, or asks for the next.
    """

    def __init__(
        self, bus: Bus, subject: str, *, only: Collection[str] = (), start: int | None, name: str | None
    ) -> None:
        self._bus, self._subject, self._only, self._name = bus, subject, sorted(set(only)), name
        # The stream sequence of the next verdict; None until it is known.
        self.position = start
        self._unconfirmed: Msg | None = None

    async def events(self) -> AsyncGenerator[VerdictIssued, None]:
        self.position = self.position or await self._bus.last_sequence(VERDICTS_STREAM) + 1
        if self._name:
            messages = self._resumed(await self._consumer(self._name))
        else:
            messages = self._bus.messages(VERDICTS_STREAM, self._subject, start=self.position, follow=True)
        async with aclosing(messages):
            async for message in messages:
                self.position = message.metadata.sequence.stream + 1
                event = decode(message.data)
                if isinstance(event, VerdictIssued) and (
                    not self._only or event.report.verdict in self._only
                ):
                    yield event

    async def confirm(self) -> None:
        """The last verdict has been dealt with, and is not to come again under this name."""
        if message := self._unconfirmed:
            self._unconfirmed = None
            try:
                await self._bus.nats.request(message.reply, Msg.Ack.Ack, timeout=_REPLY_SECONDS)
            except nats.errors.Error as error:
                raise SystemFailure(f'The place of "{self._name}" was not saved: {error}.') from None

    async def _consumer(self, name: str) -> str:
        """Two holders of credentials may choose the same name."""
        holder = self._bus.identity.name if self._bus.identity else None
        jetstream, consumer = self._bus.jetstream, f"watch-{derive_id(holder, name)}"
        selection = " ".join((self._subject, *self._only))
        try:
            info = await jetstream.consumer_info(VERDICTS_STREAM, consumer)
        except NotFoundError:
            config = api.ConsumerConfig(
                name=consumer,
                durable_name=consumer,
                description=selection,
                filter_subject=self._subject,
                deliver_policy=api.DeliverPolicy.BY_START_SEQUENCE,
                opt_start_seq=self.position,
                ack_policy=api.AckPolicy.EXPLICIT,
                ack_wait=_UNCONFIRMED_SECONDS,
                max_ack_pending=1,
            )
            info = await jetstream.add_consumer(VERDICTS_STREAM, config)
        if info.config.description != selection:
            raise InputError(
                f'The subscription "{name}" has other filters ({info.config.description}). Use another name.'
            )
        return consumer

    async def _resumed(self, consumer: str) -> AsyncGenerator[Msg, None]:
        subscription = await self._bus.jetstream.pull_subscribe_bind(
            consumer=consumer, stream=VERDICTS_STREAM
        )
        seen = 0
        try:
            while True:
                # A confirmation that is lost brings the verdict again, and is then repeated.
                with suppress(SystemFailure):
                    await self.confirm()
                try:
                    [message] = await subscription.fetch(1)
                except TimeoutError:
                    continue
                self._unconfirmed = message
                if message.metadata.sequence.stream > seen:
                    seen = message.metadata.sequence.stream
                    yield message
        finally:
            with suppress(nats.errors.Error):
                await subscription.unsubscribe()
