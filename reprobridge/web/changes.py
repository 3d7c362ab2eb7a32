"""Tells open pages that what they show has changed. One consumer feeds them all."""

import asyncio
import time
from collections import Counter
from collections.abc import Iterable
from contextlib import aclosing, suppress
from itertools import product

import nats

from reprobridge.bus.connection import Bus, readable
from reprobridge.bus.status import backlog
from reprobridge.domain.events.verdicts import VerdictIssued
from reprobridge.domain.subjects import EVENTS_STREAM, WHOLE_PAPER, token

_MEASURE_SECONDS = 2
# The most of the broker's time that counting queues may take.
_MEASURING_SHARE = 0.02


class Changes:
    """A stamp counts changes. A reader's counts public ones only, so not even its timing tells of others."""

    def __init__(self, epoch: str) -> None:
        self._epoch = epoch
        # By whether private events count, and by paper; "" stands for all papers.
        self._counts = Counter[tuple[bool, str]]()
        self._changed = asyncio.Event()
        # For each busy queue, the events that wait and those that workers hold.
        self.queues: dict[str, tuple[int, int]] = {}

    def stamp(self, paper: str | None, *, private: bool) -> str:
        return f"{self._epoch}-{self._counts[private, token(paper) if paper else '']}"

    async def after(self, stamp: str, paper: str | None, *, private: bool) -> str:
        """Waits for a stamp other than this one."""
        while (now := self.stamp(paper, private=private)) == stamp:
            await self._changed.wait()
        return now

    async def follow(self, bus: Bus, challenge: str, start: int) -> None:
        """Runs until it is cancelled."""
        async with aclosing(bus.messages(EVENTS_STREAM, "events.>", start=start, follow=True)) as messages:
            async for message in messages:
                parts = message.subject.split(".", 7)
                if len(parts) < 8 or parts[3] != token(challenge):
                    continue
                verdict = readable(message.subject, message.data) if parts[7] == VerdictIssued.tag() else None
                public = (
                    verdict.report.public if isinstance(verdict, VerdictIssued) else parts[5] == WHOLE_PAPER
                )
                self._count(product({True, not public}, ("", parts[4])))

    async def measure_queues(self, bus: Bus) -> None:
        """Runs until it is cancelled. The broker can take seconds to count a long queue, so no page waits."""
        while True:
            started = time.monotonic()
            with suppress(nats.errors.Error, TimeoutError):
                queues = {name: counts for name, counts in (await backlog(bus)).items() if any(counts)}
                if queues != self.queues:
                    self.queues = queues
                    self._count([(True, "")])
            await asyncio.sleep(max(_MEASURE_SECONDS, (time.monotonic() - started) / _MEASURING_SHARE))

    def _count(self, audiences: Iterable[tuple[bool, str]]) -> None:
        self._counts.update(audiences)
        self._changed.set()
        self._changed = asyncio.Event()
