"""Publishes events in one person's name."""

import getpass
from dataclasses import dataclass
from datetime import UTC, datetime

from msgspec.structs import replace

from reprobridge.bus import tracing
from reprobridge.bus.connection import Bus
from reprobridge.domain.digests import derive_id
from reprobridge.domain.events import Event
from reprobridge.domain.events.papers import PaperSubmitted
from reprobridge.domain.lanes import Machine, lane_for


def login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return "operator"


@dataclass(frozen=True)
class Speaker:
    bus: Bus
    challenge: str
    actor: str

    async def say(self, event: Event, paper: str, *, after: str | None = None) -> str:
        """Returns the event's id. Saying the same again, after the same event, adds nothing."""
        event = replace(
            event, actor=event.actor or self.actor, challenge=self.challenge, paper=paper, cause=after
        )
        event = replace(event, id=derive_id(event), time=datetime.now(UTC))
        with tracing.span(event.actor, event) as trace:
            await self.bus.publish(replace(event, trace=trace))
        return event.id

    async def submit(self, submission: PaperSubmitted, last: PaperSubmitted | None) -> None:
        """Publishes a submission if it differs from the paper's last."""
        envelope = {name: getattr(submission, name) for name in Event.__struct_fields__}
        if last is None or replace(last, **envelope) != submission:
            lane = lane_for(Machine(), urgent=submission.priority > 0)
            await self.say(replace(submission, lane=lane), submission.paper, after=last.id if last else None)
