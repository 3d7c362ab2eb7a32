"""A limit on work at once that one slow paper cannot use up."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from contextvars import ContextVar

# The paper that the running task works for.
current_paper: ContextVar[str] = ContextVar("current_paper", default="")


class Slots:
    """A paper alone may hold every slot. Another then runs beside it, up to as many papers as slots."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._held: Counter[str] = Counter()
        self._waiting: dict[asyncio.Future[None], str] = {}

    def _admits(self, paper: str) -> bool:
        return self._held.total() < self._count or (paper not in self._held and len(self._held) < self._count)

    @asynccontextmanager
    async def held(self, patience_seconds: float | None = None) -> AsyncIterator[None]:
        """Raises TimeoutError when no slot comes in time."""
        paper = current_paper.get()
        if self._admits(paper):
            self._held[paper] += 1
        else:
            async with asyncio.timeout(patience_seconds):
                await self._wait(paper)
        try:
            yield
        finally:
            self._release(paper)

    async def _wait(self, paper: str) -> None:
        turn = asyncio.get_running_loop().create_future()
        self._waiting[turn] = paper
        try:
            await turn
        except asyncio.CancelledError:
            if self._waiting.pop(turn, None) is None:
                self._release(paper)
            raise

    def _release(self, paper: str) -> None:
        self._held[paper] -= 1
        if not self._held[paper]:
            del self._held[paper]
        while due := [turn for turn, name in self._waiting.items() if not turn.done() and self._admits(name)]:
            turn = min(due, key=lambda turn: self._held[self._waiting[turn]])
            self._held[self._waiting.pop(turn)] += 1
            turn.set_result(None)
