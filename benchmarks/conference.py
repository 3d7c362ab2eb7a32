"""A generated challenge through bus, judge, log and projections, beside the bare bus.

python -m benchmarks.conference [--scale 10] [--profile]

Recorded executions stand in for the sandbox. The judge has a process of its own, as in a cluster; the
recorder and the stand-ins share the other. The baseline publishes the same events with plain nats-py, and
fetches and acknowledges each once.
"""

import argparse
import asyncio
import cProfile
import json
import multiprocessing
import os
import pstats
import tempfile
import time
from contextlib import aclosing
from pathlib import Path

import nats
import psutil

from reprobridge.bus.connection import connect
from reprobridge.bus.queues import Patience
from reprobridge.bus.server import private_server
from reprobridge.bus.streams import create_streams
from reprobridge.bus.tasks import alongside, run_process
from reprobridge.client import Client
from reprobridge.domain.artifacts import Repository
from reprobridge.domain.claims import Claim, PaperInfo
from reprobridge.domain.digests import Tree
from reprobridge.domain.events.papers import PaperSubmitted
from reprobridge.trail.recorder import recording
from tests.stand_ins import INBOXES, Script, staffed

PAPERS, CLAIMS = 2_226, 35_908
# Back-pressure: the claims that may be without a verdict at once.
IN_FLIGHT = 1_000
BASELINE_EVENTS = 50_000


def submissions(papers, claims, tree):
    for number in range(papers):
        count = claims * (number + 1) // papers - claims * number // papers
        yield PaperSubmitted(
            paper=f"paper-{number}",
            info=PaperInfo(title=f"Paper {number}"),
            repository=Repository(source=f"code-{number}", tree=tree),
            claims=tuple(
                Claim(
                    id=f"claim-{n}",
                    text=f"Method {number} reaches this accuracy on data set {n}.",
                    metric="accuracy",
                    unit="%",
                    # One claim in ten is missed, and so has an adversarial attempt too.
                    value=99.0 if (number + n) % 10 == 0 else 90.0,
                )
                for n in range(count)
            ),
        )


def judge(url, folder, profile):
    async def work():
        async with (
            connect(url, folder / "judge") as bus,
            staffed(bus, Script(), inboxes=("judge",), patience=Patience()),
        ):
            await asyncio.to_thread((folder / "judge.fifo").read_bytes)

    if not profile:
        return run_process(work())
    with cProfile.Profile() as profiler:
        run_process(work())
    return pstats.Stats(profiler).strip_dirs().sort_stats("tottime").print_stats(15)


async def watch_memory(processes, peaks):
    while True:
        for name, process in processes.items():
            peaks[name] = max(peaks.get(name, 0), process.memory_info().rss)
        await asyncio.sleep(2)


async def challenge(bus, folder, papers, claims):
    client, judged, room = Client(bus), 0, asyncio.Event()

    async def count(_):
        nonlocal judged
        judged += 1
        room.set()

    async def until(total):
        while judged < total:
            room.clear()
            await room.wait()

    await bus.nats.subscribe("events.log.judge.*.*.*.*.verdict.issued", cb=count)
    tree = await bus.blobs.put(Tree().encode())
    async with recording(bus, folder), staffed(bus, Script(), inboxes=INBOXES, patience=Patience()):
        started, submitted = time.perf_counter(), 0
        for submission in submissions(papers, claims, tree):
            await until(submitted - IN_FLIGHT)
            await client.speaker.submit(submission, None)
            submitted += len(submission.claims)
        await until(claims)
        [row] = await client.trail.sql("SELECT count(*) AS claims FROM claims WHERE verdict_id IS NOT NULL")
        assert row["claims"] == claims
        return time.perf_counter() - started


async def bare(events, folder):
    async with private_server(folder) as url:
        connection = await nats.connect(url)
        jetstream, pending = connection.jetstream(timeout=60), iter(events)
        await jetstream.add_stream(name="BARE", subjects=["events.>"])
        queue = await jetstream.pull_subscribe("events.>", "bare")

        async def publish():
            for subject, data in pending:
                await jetstream.publish(subject, data)

        async def consume():
            left = len(events)
            while left:
                for message in await queue.fetch(min(left, 64), 60):
                    await message.ack()
                    left -= 1

        started = time.perf_counter()
        await asyncio.gather(consume(), *(publish() for _ in range(64)))
        seconds = time.perf_counter() - started
        await connection.close()
        return len(events) / seconds


async def main(scale, profile, folder):
    papers, claims, peaks = round(PAPERS * scale), round(CLAIMS * scale), {}
    async with private_server(folder / "nats") as url, connect(url, folder / "cache") as bus:
        await create_streams(bus.jetstream)
        os.mkfifo(folder / "judge.fifo")
        judging = multiprocessing.get_context("spawn").Process(target=judge, args=(url, folder, profile))
        judging.start()
        [server] = [p for p in psutil.Process().children(recursive=True) if p.name() == "nats-server"]
        processes = {"server": server, "judge": psutil.Process(judging.pid), "others": psutil.Process()}
        try:
            async with alongside(watch_memory(processes, peaks)):
                seconds = await challenge(bus, folder, papers, claims)
            cpu_seconds = {
                name: round(sum(process.cpu_times()[:2]), 1) for name, process in processes.items()
            }
        finally:
            (folder / "judge.fifo").write_bytes(b"")
            judging.join()
        events, sample = await bus.last_sequence(), []
        async with aclosing(bus.messages("EVENTS", "events.>")) as messages:
            async for message in messages:
                sample.append((message.subject, message.data))
                if len(sample) == BASELINE_EVENTS:
                    break
    baseline = await bare(sample, folder / "bare")
    return {
        "papers": papers,
        "claims": claims,
        "events": events,
        "seconds": round(seconds, 1),
        "ms_per_claim": round(1000 * seconds / claims, 2),
        "events_per_second": round(events / seconds),
        "bare_events_per_second": round(baseline),
        "share_of_bare": round(events / seconds / baseline, 3),
        "cpu_seconds": cpu_seconds,
        "peak_mb": {name: peak // 10**6 for name, peak in peaks.items()},
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--profile", action="store_true", help="Print the top lines of the judge's profile.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        print(json.dumps(run_process(main(options.scale, options.profile, Path(scratch)))))
