import asyncio
from contextlib import aclosing, asynccontextmanager

import pytest
from nats.js.errors import APIError

from reprobridge.bus.effects import answering
from reprobridge.bus.queues import Patience
from reprobridge.bus.runner import Agent, Runner
from reprobridge.domain.events import decode, encode
from reprobridge.domain.events.operations import MessageRejected, WorkFailed, WorkRetried
from reprobridge.domain.events.papers import ClaimsProposed, PaperSubmitted
from reprobridge.domain.subjects import subject_of

QUICK = Patience(pause_seconds=0.01)


def submitted(name="one"):
    return PaperSubmitted(id=name, actor="someone", challenge="a.b", paper="p *>")


@asynccontextmanager
async def running(bus, handle, patience=QUICK, concurrency=1):
    agent = Agent(
        name="extractor",
        inbox="extractor",
        process=answering(bus, "extractor", handle),
        concurrency=concurrency,
    )
    task = asyncio.create_task(Runner(bus, agent, patience).run())
    try:
        yield
    finally:
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)


async def first(bus, kind, cause=None):
    async with (
        asyncio.timeout(60),
        aclosing(bus.messages("EVENTS", f"events.*.*.*.*.*.*.{kind.tag()}", follow=True)) as messages,
    ):
        async for message in messages:
            if cause in (None, (event := decode(message.data)).cause):
                return event
    raise AssertionError("the stream ended")


async def test_the_server_refuses_a_second_copy_of_an_event(bus):
    assert await bus.publish(submitted()) == 1
    assert await bus.publish(submitted()) is None
    assert await bus.history("a.b", "p *>") == [submitted()]
    assert await bus.history("a.b", "p") == []


async def test_the_server_refuses_a_second_copy_from_a_plain_client_too(bus):
    await bus.jetstream.publish(subject_of(submitted()), b"first")
    with pytest.raises(APIError):
        await bus.jetstream.publish(subject_of(submitted()), b"second")
    assert (await bus.jetstream.get_last_msg("EVENTS", subject_of(submitted()))).data == b"first"


async def test_an_event_delivered_again_is_acknowledged_without_work(bus):
    handled = []

    async def handle(delivery):
        handled.append(delivery.event.id)
        return [ClaimsProposed()]

    await bus.publish(submitted())
    async with running(bus, handle):
        outcome = await first(bus, ClaimsProposed)
    await bus.jetstream.delete_consumer("EVENTS", "extractor")
    await bus.publish(submitted("two"))
    async with running(bus, handle):
        await first(bus, ClaimsProposed, cause="two")
    assert handled == ["one", "two"]
    assert (outcome.cause, outcome.actor, outcome.paper) == ("one", "extractor", "p *>")


async def test_work_that_keeps_failing_ends_in_a_dead_letter_that_can_be_retried(bus):
    calls = []

    async def handle(delivery):
        calls.append(delivery)
        if len(calls) <= QUICK.attempts:
            raise ValueError("broken")
        return [ClaimsProposed()]

    await bus.publish(submitted())
    async with running(bus, handle):
        letter = await first(bus, WorkFailed)
        assert (letter.cause, letter.error, len(calls)) == ("one", "ValueError: broken", QUICK.attempts)
        await bus.publish(
            WorkRetried(
                id="again",
                queue=letter.queue,
                sequence=letter.sequence,
                subject=letter.subject,
                request="one",
            )
        )
        assert (await first(bus, ClaimsProposed)).cause == "one"


async def test_a_full_disk_is_waited_out_and_is_no_dead_letter(bus):
    calls = []

    async def handle(delivery):
        calls.append(delivery)
        if len(calls) <= QUICK.attempts + 1:
            raise OSError(28, "No space left on device")
        return [ClaimsProposed()]

    await bus.publish(submitted())
    async with running(bus, handle):
        await first(bus, ClaimsProposed)
    assert [type(event) for event in await bus.history("a.b")] == [PaperSubmitted, ClaimsProposed]


async def test_heartbeats_keep_long_work_with_its_worker(bus):
    calls = []

    async def handle(delivery):
        calls.append(delivery)
        await asyncio.sleep(4)
        return [ClaimsProposed()]

    await bus.publish(submitted())
    patience = Patience(silence_seconds=3)
    async with running(bus, handle, patience), running(bus, handle, patience):
        await first(bus, ClaimsProposed)
    assert len(calls) == 1


async def test_shutdown_hands_unfinished_work_to_the_next_worker(bus):
    started = asyncio.Event()

    async def hang(_):
        started.set()
        await asyncio.Event().wait()

    async def finish(_):
        return [ClaimsProposed()]

    never = Patience(silence_seconds=600)
    await bus.publish(submitted())
    async with running(bus, hang, never):
        await started.wait()
    async with running(bus, finish, never):
        assert (await first(bus, ClaimsProposed)).cause == "one"


@pytest.mark.parametrize(
    "body", [b"\xff not json", b'{"type": "paper.submitted", "approve": 3}', encode(submitted("other"))]
)
async def test_a_malformed_message_is_rejected_and_blocks_nothing(bus, body):
    async def handle(_):
        return [ClaimsProposed()]

    await bus.jetstream.publish(subject_of(submitted("bad")), body)
    await bus.jetstream.publish(subject_of(submitted("later")), b'{"type": "of.a-later-version"}')
    await bus.publish(submitted())
    async with running(bus, handle):
        assert (await first(bus, MessageRejected)).sequence == 1
        assert (await first(bus, ClaimsProposed)).cause == "one"
