"""Any number of events for the log's benchmarks: copies of one real paper's history, under other names."""

import json
import tarfile
from itertools import count, islice
from pathlib import Path

import msgspec

from reprobridge.trail.export_format import Line

RELEASED = Path(__file__).parents[1] / "tests/trail/released"
# This many papers are worked on at a time, so that one paper's events lie apart.
_AT_ONCE = 50


class History:
    """The demo's history, from the newest released log. All copies share its blobs."""

    def __init__(self):
        with tarfile.open(max(RELEASED.glob("*.tar.xz"))) as archive:
            _, *texts = archive.extractfile("export.jsonl").readlines()
        lines = [msgspec.json.decode(text, type=Line) for text in texts]
        self.messages = [(line.subject, line.data) for line in lines if line.subject]
        self.blobs = {}
        for line in filter(lambda line: line.blob, lines):
            self.blobs[line.blob] = self.blobs.get(line.blob, b"") + line.base64
        events = [json.loads(data) for _, data in self.messages]
        self.paper = events[0]["paper"]
        self.claim = events[-1]["claim"]

    def name(self, number):
        """In no order, as real names are."""
        return f"paper-{number * 2654435761 % 2**32:08x}"

    def copies(self, start, stop):
        return islice(self._endless(), start, stop)

    def _endless(self):
        for first in count(0, _AT_ONCE):
            names = [self.name(number) for number in range(first, first + _AT_ONCE)]
            for subject, data in self.messages:
                for name in names:
                    yield subject.replace(self.paper, name), data.replace(self.paper.encode(), name.encode())

    async def publish(self, bus, start, stop):
        for content in self.blobs.values():
            await bus.blobs.put(content)
            await bus.papers.put(content)
        for number, (subject, data) in enumerate(self.copies(start, stop), start + 1):
            if number % 500 and number < stop:
                await bus.nats.publish(subject, data)
            else:
                await bus.jetstream.publish(subject, data)
        assert await bus.last_sequence() == stop
