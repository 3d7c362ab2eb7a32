"""What agents may ask of the world."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Protocol

from msgspec import Struct

from reprobridge.domain.claims import Label
from reprobridge.domain.digests import Digest, TreeDigest
from reprobridge.domain.evidence import Ending, Execution, FileTrace
from reprobridge.domain.experiments import BuildFailure, Environment, Lock, Setup


class MissingBlob(Exception):
    """No blob has this digest, or the stored bytes no longer hash to it."""


class Blobs(Protocol):
    """Content-addressed files. `get` and `path` raise MissingBlob."""

    async def put(self, content: bytes) -> Digest: ...

    async def put_file(self, path: Path) -> Digest: ...

    async def get(self, digest: Digest) -> bytes: ...

    async def path(self, digest: Digest) -> Path:
        """A local file with the blob's content. It is shared: copy it before changing it."""
        ...


class ShellResult(Struct, frozen=True, kw_only=True):
    ending: Ending
    exit_status: int
    seconds: float
    output: bytes
    trace: FileTrace
    # The workspace as the command left it, when that was asked for.
    tree: TreeDigest | None = None


class Lab(Protocol):
    """Runs code in the sandbox: no network, no host files, and a fresh copy of the tree each time."""

    @property
    def blobs(self) -> Blobs: ...

    async def pythons(self) -> Sequence[str]:
        """The interpreters that can be had, oldest first, as "3.11"."""
        ...

    async def lock(self, environment: Environment, tree: TreeDigest | None = None) -> Lock | BuildFailure:
        """Resolves and installs. `tree` holds the file that `environment.lock` names."""
        ...

    async def releases(self, package: str) -> Sequence[str]:
        """A package's final releases, oldest first. Empty when the index does not know it."""
        ...

    async def shell(
        self,
        tree: TreeDigest,
        lock: Lock,
        command: str,
        *,
        timeout_seconds: float,
        env: Mapping[str, str] | None = None,
        keep_tree: bool = False,
    ) -> ShellResult:
        """Runs any command from the tree's top."""
        ...

    async def execute(
        self, setup: Setup, label: Label, *, seed: int, timeout_seconds: float, hash_seed: int | None = None
    ) -> Execution:
        """Runs the experiment once and reads its metric.

        The hash seed is the experiment's own PYTHONHASHSEED, else `hash_seed`, else follows from `seed`.
        """
        ...

    async def execute_seeds(
        self,
        setup: Setup,
        label: Label,
        *,
        seeds: Sequence[int],
        timeout_seconds: float,
        share: str | None = None,
    ) -> tuple[Execution, ...]:
        """Runs each seed, but stops after a problem, or when the first two give the same value.

        A command that has finished under the same `share` key is read again instead of run again.
        """
        ...

    async def trace(self, execution: Execution) -> FileTrace: ...
