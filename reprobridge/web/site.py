"""What one console serves, and under which names."""

import asyncio
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from reprobridge.bus.connection import Bus
from reprobridge.deployment.tokens import Holder, find_holder
from reprobridge.web.changes import Changes

USUAL_PORT = 8780
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


@dataclass(frozen=True, kw_only=True)
class Listening:
    host: str = "127.0.0.1"
    # None takes the usual port or, when that is in use, any free one.
    port: int | None = None
    # The address that people type, where that is not the host and port: "https://claims.example.org".
    url: str | None = None
    # The only hosts that a repository handed in through the console is cloned from.
    git_hosts: tuple[str, ...] = ()

    def answers_to(self, hostname: str | None) -> bool:
        public = [urlsplit(self.url).hostname] if self.url else []
        return hostname in (*_LOOPBACK, self.host.lower(), *public)


@dataclass(frozen=True, kw_only=True)
class Site:
    bus: Bus
    challenge: str
    home: Path
    listening: Listening
    # Whoever started the console. Their token ends with the process.
    operator: Holder
    changes: Changes
    # The tasks that feed open event streams.
    streams: set[asyncio.Task[None]] = field(default_factory=set)

    def holder_of(self, token: str) -> Holder | None:
        return self.operator if self.operator.holds(token) else find_holder(self.home, token)
