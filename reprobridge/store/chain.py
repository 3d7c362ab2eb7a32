"""The hash chain. It covers only what the stream holds, so a log restored from the stream has the same head.

    digest = sha256(subject + "\\n" + data)
    hash   = sha256(previous hash + "\\n" + about + "\\n" + digest)

An export can withhold an event by giving only `about` and `digest`. The chain still verifies, and proves
which paper and claim the withheld event belongs to, so that nothing can be left out unnoticed.
"""

from hashlib import sha256
from typing import NamedTuple

GENESIS = "0" * 64

# A subject and the exact bytes that were published on it.
Message = tuple[str, bytes]


class Entry(NamedTuple):
    # Counts from 1, and equals the message's sequence in the stream.
    seq: int
    subject: str
    data: bytes
    hash: str


class Fault(Exception):
    """The record is not what was recorded. The message names the place."""


def about(subject: str) -> str:
    """The tokens `challenge.paper.claim` of a subject."""
    return ".".join(subject.split(".", 6)[3:6])


def message_digest(subject: str, data: bytes) -> str:
    return sha256(subject.encode() + b"\n" + data).hexdigest()


def link(previous: str, topic: str, digest: str) -> str:
    return sha256(f"{previous}\n{topic}\n{digest}".encode()).hexdigest()


def next_hash(previous: str, subject: str, data: bytes) -> str:
    return link(previous, about(subject), message_digest(subject, data))
