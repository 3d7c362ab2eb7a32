"""Model calls go to the stream as they happen, so that work which is repeated after a crash finds them."""

from msgspec.structs import replace

from reprobridge.bus.connection import Bus
from reprobridge.bus.effects import Delivery, stamp
from reprobridge.domain.digests import derive_id
from reprobridge.domain.events.models import ModelCalled
from reprobridge.domain.subjects import event_subject


class StreamJournal:
    def __init__(self, bus: Bus, actor: str, delivery: Delivery) -> None:
        self._bus, self._actor, self._delivery = bus, actor, delivery

    async def recall(self, name: str) -> ModelCalled | None:
        request = self._delivery.event
        subject = event_subject(ModelCalled.INBOX, self._actor, request, self._id(name), ModelCalled.tag())
        call = await self._bus.event_on(subject)
        return call if isinstance(call, ModelCalled) else None

    async def record(self, name: str, call: ModelCalled) -> None:
        call = replace(call, claim=self._delivery.event.claim)
        await self._bus.publish(stamp(call, self._delivery, self._actor, self._id(name)))

    def _id(self, name: str) -> str:
        return derive_id(self._delivery.event.id, name)
