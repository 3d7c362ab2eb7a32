"""Tells open pages that what they show has changed. One consumer feeds them all."""

import asyncio
from contextlib import aclosing

from reprobridge.bus.connection import Bus, readable
from reprobridge.domain.events.verdicts import VerdictIssued
from reprobridge.domain.subjects import EVENTS_STREAM, WHOLE_PAPER, token


class Changes:
    """A stamp counts changes. A reader's counts public ones only, so not even its timing tells of others."""

    def __init__(self, epoch: str) -> None:
        self._epoch = epoch
        # By whether private events count, and by paper; "" stands for all papers.
        self._counts: dict[tuple[bool, str], int] = {}
        self._changed = asyncio.Event()

    def stamp(self, paper: str | None, *, private: bool) -> str:
        return f"{self._epoch}-{self._counts.get((private, token(paper) if paper else ''), 0)}"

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
                for private in {True, not public}:
                    for paper in ("", parts[4]):
                        self._counts[private, paper] = self._counts.get((private, paper), 0) + 1
                self._changed.set()
                self._changed = asyncio.Event()
