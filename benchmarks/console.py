"""Each page's time with a conference's 35,908 claims, against its time with ten.

    python -m benchmarks.console

The real judge rules on sample papers, with scripts in place of the sandbox. Their events are then copied
under other names: first every submission, then the work on 50 papers at a time, so a paper's events lie far
apart. Both consoles run at once and are asked in turn, so a busy machine slows both.
"""

import argparse
import asyncio
import statistics
import tempfile
import time
from itertools import islice, zip_longest
from pathlib import Path

from reprobridge.domain.events import encode
from reprobridge.domain.events.papers import ClaimsApproved
from reprobridge.domain.subjects import subject_of
from tests.web.consoles import claim, running_console

PAPERS, CLAIMS, PARTICIPANTS, AT_ONCE = 2_226, 35_908, 1_200, 50
PAPER = "/papers/{paper}"
PATHS = (
    "/",
    "/papers",
    "/papers?q=sample",
    "/papers?verdict=contested",
    PAPER,
    PAPER + "/claims/holds-0",
    PAPER + "/claims/disputed",
    PAPER + "/report",
    PAPER + "/badge.svg",
    "/feed.atom",
    "/api/papers",
)
REVIEWERS_PATHS = ("/review?kind=sign-off", PAPER + "/edit")


def sample(console, claims):
    name = f"sample-of-{claims}"
    names = ["misses", "disputed", "asks", "crashes", *(f"holds-{number}" for number in range(claims - 4))]
    console.submit(name, *map(claim, names))
    console.hand_in(name, "somebody", "holds-0", "holds-1")
    return name


def copies(console, papers):
    """Messages that bring the console to `papers` papers, with the conference's number of claims in each."""
    fewer, longer = divmod(CLAIMS * papers // PAPERS, papers)
    names = [sample(console, claims) for claims in (fewer, fewer + 1)]
    histories = [console.call(console.client.history, name) for name in names]
    templates = [[(subject_of(event), encode(event).decode()) for event in history] for history in histories]

    def copy(number, part):
        kind = number <= longer
        for message in templates[kind][part]:
            renamed = (text.replace(names[kind], f"paper-{number}") for text in message)
            yield [text.replace("somebody", f"participant-{number % PARTICIPANTS}") for text in renamed]

    numbers = range(2, papers)
    for number in numbers:
        yield from copy(number, slice(2))
    for start in range(0, len(numbers), AT_ONCE):
        turns = zip_longest(*(copy(number, slice(2, None)) for number in numbers[start : start + AT_ONCE]))
        yield from (message for turn in turns for message in turn if message)


async def publish(bus, messages):
    await asyncio.gather(*(bus.jetstream.publish(subject, data.encode()) for subject, data in messages))


def milliseconds(console, visitor, path, after_an_event):
    if after_an_event:
        nothing = ClaimsApproved(versions={"none": str(time.time())})
        console.call(console.client.speaker.say, nothing, "sample-of-16")
    started = time.perf_counter()
    visitor.get(path).raise_for_status()
    return 1000 * (time.perf_counter() - started)


def compare(sides, rounds):
    print(f"{'role':9}{'page':46}{'ten, ms':>9}{'all, ms':>9}{'ratio':>7}")
    for role in (None, "reviewer"):
        visitors = [console.visitor(role) for console, _ in sides]
        pages = [(path, False) for path in PATHS + (REVIEWERS_PATHS if role else ())]
        for path, busy in [*pages, ("/", True), (PATHS[5], True)]:
            times = [
                [
                    milliseconds(console, visitor, path.format(paper=paper), busy)
                    for (console, paper), visitor in zip(sides, visitors, strict=True)
                ]
                for _ in range(rounds + 1)
            ]
            few, many = (statistics.median(side) for side in zip(*times[1:], strict=True))
            name = path + ", after an event" * busy
            print(f"{role or 'reader':9}{name:46}{few:9.1f}{many:9.1f}{many / few:7.2f}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--papers", type=int, default=PAPERS)
    parser.add_argument("--rounds", type=int, default=21)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        homes = Path(scratch, "ten"), Path(scratch, "all")
        with running_console(homes[0]) as console:
            only = sample(console, 10)
        with running_console(homes[1]) as console:
            messages = copies(console, options.papers)
            batch = list(islice(messages, 500))
        with running_console(homes[0], staff=False) as few, running_console(homes[1], staff=False) as many:
            while batch:
                many.call(publish, many.client.bus, batch)
                batch = list(islice(messages, 500))
            totals = many.visitor().get("/api/totals").json()
            events = many.call(many.client.trail.head).events
            print(
                f"{totals['papers']:,} papers, {sum(totals['verdicts'].values()):,} claims, {events:,} events"
            )
            compare([(few, only), (many, f"paper-{options.papers // 2}")], options.rounds)


if __name__ == "__main__":
    main()
