"""Runs work: for as long as a block does, or as a process's own."""

import asyncio
import gc
from collections.abc import AsyncIterator, Coroutine, Iterable
from contextlib import asynccontextmanager, suppress
from typing import Any, TypeVar

T = TypeVar("T")
# At Python's 700, the collector walks the events in flight again and again: a tenth of a busy agent's time.
_ALLOCATIONS_PER_COLLECTION = 50_000


def run_process(work: Coroutine[Any, Any, T]) -> T:
    """For a process's entry point only, since it tunes the whole interpreter."""
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    return asyncio.run(work)


@asynccontextmanager
async def alongside(*work: Coroutine[Any, Any, None]) -> AsyncIterator[None]:
    """Cancels the work when the block ends. If any of it fails, the block ends with that error."""
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(coroutine) for coroutine in work]
            try:
                yield
            finally:
                await uninterrupted(stop(tasks))
    except BaseExceptionGroup as failures:
        raise failures.exceptions[0] from None


async def stop(tasks: Iterable[asyncio.Task[Any]], every_seconds: float = 0.2) -> None:
    """Cancels until they end: in Python 3.11, `wait_for` drops a cancellation that comes with its result."""
    pending = set(tasks)
    while pending:
        for task in pending:
            task.cancel()
        _, pending = await asyncio.wait(pending, timeout=every_seconds)


async def uninterrupted(cleanup: Coroutine[Any, Any, None]) -> None:
    """Runs to its end. A cancellation that comes meanwhile is raised afterwards."""
    task = asyncio.create_task(cleanup)
    try:
        await asyncio.wait([task])
    finally:
        while not task.done():
            with suppress(asyncio.CancelledError):
                await asyncio.wait([task])
    task.result()
