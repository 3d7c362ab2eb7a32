"""What a deployment is doing: its queues, its workers and its dead letters."""

import asyncio
import os
import socket
from collections.abc import Sequence
from contextlib import aclosing, suppress

import msgspec
import nats
from msgspec import Struct
from nats.aio.msg import Msg

from reprobridge.bus import metrics
from reprobridge.bus.connection import Bus, readable
from reprobridge.bus.queues import queue_names
from reprobridge.bus.runner import Runner
from reprobridge.domain.events.operations import WorkFailed, WorkRetried
from reprobridge.domain.lanes import Machine
from reprobridge.domain.subjects import EVENTS_STREAM, WORKERS_SUBJECT

_ROLL_CALL_SECONDS = 1.0
_MEASURE_SECONDS = 30


class Worker(Struct, frozen=True, kw_only=True):
    host: str
    process: int
    gpu: bool
    memory_gb: float
    # How many events it holds from each queue that it serves.
    in_hand: dict[str, int]


class Queue(Struct, frozen=True, kw_only=True):
    name: str
    waiting: int
    in_hand: int
    workers: int
    dead_letters: int


class Status(Struct, frozen=True, kw_only=True):
    queues: tuple[Queue, ...]
    workers: tuple[Worker, ...]
    dead_letters: tuple[WorkFailed, ...]


async def answer_roll_calls(bus: Bus, machine: Machine, runners: Sequence[Runner]) -> None:
    """Runs until it is cancelled. `runners` may grow meanwhile."""

    async def answer(call: Msg) -> None:
        worker = Worker(
            host=socket.gethostname(),
            process=os.getpid(),
            gpu=machine.gpu,
            memory_gb=machine.memory_gb,
            in_hand={runner.agent.inbox: len(runner.in_hand) for runner in runners},
        )
        await call.respond(msgspec.json.encode(worker))

    subscription = await bus.nats.subscribe(WORKERS_SUBJECT, cb=answer)
    try:
        await asyncio.Event().wait()
    finally:
        with suppress(nats.errors.Error):
            await subscription.unsubscribe()


async def workers(bus: Bus) -> list[Worker]:
    present = []

    async def note(reply: Msg) -> None:
        with suppress(msgspec.DecodeError):
            present.append(msgspec.json.decode(reply.data, type=Worker))

    subscription = await bus.nats.subscribe(bus.nats.new_inbox(), cb=note)
    await bus.nats.publish(WORKERS_SUBJECT, reply=subscription.subject)
    await asyncio.sleep(_ROLL_CALL_SECONDS)
    await subscription.unsubscribe()
    return sorted(present, key=lambda worker: (worker.host, worker.process))


async def backlog(bus: Bus) -> dict[str, tuple[int, int]]:
    """For each queue, the events that wait and those that workers hold."""
    infos = [await bus.jetstream.consumer_info(EVENTS_STREAM, name) for name in await queue_names(bus)]
    return {info.name: (info.num_pending or 0, info.num_ack_pending or 0) for info in infos}


async def dead_letters(bus: Bus) -> list[WorkFailed]:
    """Those that nobody has retried, oldest first."""
    letters: dict[str | None, WorkFailed] = {}
    async with aclosing(bus.messages(EVENTS_STREAM, "events.*.*.*.*.*.*.work.*")) as messages:
        async for message in messages:
            match readable(message.subject, message.data):
                case WorkFailed() as letter:
                    letters[letter.id] = letter
                case WorkRetried() as retried:
                    letters.pop(retried.cause, None)
    return list(letters.values())


async def status_of(bus: Bus) -> Status:
    present, counts, letters = await asyncio.gather(workers(bus), backlog(bus), dead_letters(bus))
    queues = (
        Queue(
            name=name,
            waiting=waiting,
            in_hand=in_hand,
            workers=sum(name in worker.in_hand for worker in present),
            dead_letters=sum(letter.queue == name for letter in letters),
        )
        for name, (waiting, in_hand) in counts.items()
    )
    return Status(queues=tuple(queues), workers=tuple(present), dead_letters=tuple(letters))


async def export_status(bus: Bus) -> None:
    """Keeps the gauges current until it is cancelled."""
    while True:
        with suppress(nats.errors.Error):
            for queue in (await status_of(bus)).queues:
                levels = msgspec.structs.asdict(queue)
                metrics.record_levels(levels.pop("name"), {f"queue.{name}": n for name, n in levels.items()})
        await asyncio.sleep(_MEASURE_SECONDS)
