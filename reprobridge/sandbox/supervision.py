"""Runs a job to its end or to its first limit, and keeps what it printed."""

import asyncio
import time
from contextlib import suppress
from typing import NamedTuple

from reprobridge.domain.evidence import Ending
from reprobridge.sandbox.folders import used_bytes
from reprobridge.sandbox.jobs import Backend, Job, Running

_POLL_SECONDS = 0.1
_DRAIN_SECONDS = 10


class Outcome(NamedTuple):
    ending: Ending
    exit_status: int
    seconds: float
    output: bytes


async def supervise(backend: Backend, job: Job) -> Outcome:
    allowed_bytes = job.limits.disk_bytes + await asyncio.to_thread(used_bytes, job.scratch)
    output = bytearray()
    async with backend.start(job) as running:
        started = time.monotonic()
        exited = asyncio.ensure_future(running.wait())
        flooded = asyncio.Event()
        reader = asyncio.create_task(_collect(running, output, job.limits.output_bytes, flooded))
        guards = [
            asyncio.create_task(guard)
            for guard in (_guard_output(flooded), _guard_use(running), _guard_disk(job, allowed_bytes))
        ]
        try:
            done, _ = await asyncio.wait(
                [exited, *guards], timeout=job.limits.seconds, return_when=asyncio.FIRST_COMPLETED
            )
            seconds = time.monotonic() - started
            ending = next((guard.result() for guard in guards if guard in done), None if done else "time")
            await running.stop()
            status = await exited
            with suppress(TimeoutError):
                await asyncio.wait_for(reader, _DRAIN_SECONDS)
            ending = ending or await running.excess()
        finally:
            for task in (exited, reader, *guards):
                task.cancel()
    if ending is None and flooded.is_set():
        ending = "output"
    if ending is None and await asyncio.to_thread(used_bytes, job.scratch) > allowed_bytes:
        ending = "disk"
    return Outcome(ending or "exited", status, seconds, bytes(output))


async def _collect(running: Running, output: bytearray, limit_bytes: int, flooded: asyncio.Event) -> None:
    while chunk := await running.output.read(1 << 16):
        if len(output) + len(chunk) > limit_bytes:
            flooded.set()
        output += chunk[: limit_bytes - len(output)]


async def _guard_output(flooded: asyncio.Event) -> Ending:
    await flooded.wait()
    return "output"


async def _guard_use(running: Running) -> Ending:
    while True:
        await asyncio.sleep(_POLL_SECONDS)
        if ending := await running.excess():
            return ending


async def _guard_disk(job: Job, allowed_bytes: int) -> Ending:
    spent = 0.0
    while True:
        # A tree of many files is measured less often, so that measuring stays a small share of the run.
        await asyncio.sleep(max(5 * _POLL_SECONDS, 20 * spent))
        started = time.monotonic()
        if await asyncio.to_thread(used_bytes, job.scratch) > allowed_bytes:
            return "disk"
        spent = min(time.monotonic() - started, 1)
