import asyncio
import re
from contextlib import aclosing, chdir
from pathlib import Path

import pytest

from reprobridge.client import Client, connect
from reprobridge.domain.errors import InputError
from tests.trail.stories import ruled


async def issue(bus, *verdicts, first=1, **fields):
    for number, verdict in enumerate(verdicts, first):
        await bus.announce([ruled(verdict, number, reason=str(number), **fields)])


async def take(client, count, **options):
    async with aclosing(client.verdicts(**options)) as verdicts:
        return [await anext(verdicts) for _ in range(count)]


@pytest.fixture
def session(nats_url, tmp_path):
    return lambda: connect(tmp_path / "home", nats=nats_url)


async def test_filters_choose_among_public_verdicts_only(bus):
    await issue(bus, "falsified", public=False, waiting_for="sign-off")
    await issue(bus, "toy", paper="iris")
    await issue(bus, "contested", "verified", first=2)
    client = Client(bus)
    assert [v.verdict for v in await take(client, 3, from_start=True)] == ["toy", "contested", "verified"]
    assert [v.verdict for v in await take(client, 1, from_start=True, paper="wine")] == ["contested"]
    chosen = await take(client, 1, from_start=True, only=["falsified", "verified"])
    assert [v.verdict for v in chosen] == ["verified"]
    with pytest.raises(InputError, match='Did you mean "verified"'):
        await take(client, 1, only=["verifed"])


async def test_a_new_subscriber_gets_only_what_comes_later(bus):
    await issue(bus, "toy")
    taking = asyncio.create_task(take(Client(bus), 1))
    while not (await bus.jetstream.stream_info("VERDICTS")).state.consumer_count:
        await asyncio.sleep(0.01)
    await issue(bus, "verified", first=2)
    assert [report.verdict for report in await taking] == ["verified"]


async def test_a_name_resumes_with_nothing_missed_or_doubled(bus, session):
    seen = []
    for first in (1, 4, 7):
        await issue(bus, "toy", "toy", "toy", first=first)
        async with session() as client:
            async for report in client.verdicts(from_start=True, name="my dashboard.*"):
                seen.append(report.reason)
                break
            seen += [report.reason for report in await take(client, 1, name="my dashboard.*")]
    assert seen == list("123456")


async def test_a_verdict_whose_handling_failed_comes_again(bus, session):
    await issue(bus, "toy", "verified", "contested")

    async def fail_at_the_second():
        async with session() as client:
            async for report in client.verdicts(from_start=True, name="a"):
                if report.verdict == "verified":
                    raise KeyError

    with pytest.raises(KeyError):
        await fail_at_the_second()
    async with session() as client:
        assert [report.verdict for report in await take(client, 2, name="a")] == ["verified", "contested"]


@pytest.mark.parametrize("other", [{"paper": "iris"}, {"only": ["toy"]}])
async def test_a_name_keeps_its_filters(bus, other):
    await issue(bus, "toy")
    await take(Client(bus), 1, from_start=True, name="a")
    with pytest.raises(InputError, match="other filters"):
        await take(Client(bus), 1, name="a", **other)


@pytest.mark.parametrize("number", [0, 1])
async def test_the_manuals_examples_run(bus, nats_url, tmp_path, number):
    page = (Path(__file__).parents[2] / "docs/subscribe.md").read_text(encoding="utf-8")
    example = {}
    exec(re.findall(r"```python\n(.*?)```", page, re.DOTALL)[number], example)
    await issue(bus, "verified")
    with chdir(tmp_path):
        assert await example["follow"](nats_url) == ("wine", "lda", "1")
