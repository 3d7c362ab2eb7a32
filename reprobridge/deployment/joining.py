"""Reaches a deployment: the one at an address, the one that is live in a home, or a new private one."""

import asyncio
from collections.abc import AsyncIterator, Collection
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

import filelock
import msgspec

from reprobridge.bus.connection import Bus, connect
from reprobridge.bus.histories import Histories
from reprobridge.bus.runner import Patience, Runner, reclaim
from reprobridge.bus.server import private_server, write_private
from reprobridge.bus.streams import create_streams
from reprobridge.deployment.agents import NEED_HISTORY, NEED_SANDBOX, Ports, wire
from reprobridge.deployment.settings import Settings
from reprobridge.deployment.tasks import alongside
from reprobridge.domain.errors import SystemFailure
from reprobridge.trail.recorder import recording

_JOIN_SECONDS = 600


class DeploymentEnded(SystemFailure):
    """The command that owned the home's deployment stopped it."""


class _Live(msgspec.Struct):
    url: str
    # Its owner runs every agent until it is stopped, so guests need start none.
    serving: bool


@asynccontextmanager
async def join(
    home: Path, nats: str | None, settings: Settings, agents: Collection[str], *, serving: bool = False
) -> AsyncIterator[Bus]:
    """`agents` are those that the caller needs. They run here unless the deployment brings its own."""
    _prepare(home)
    async with AsyncExitStack() as stack:
        if nats:
            bus, staffed = await stack.enter_async_context(connect(nats, home / "cache")), True
            await create_streams(bus.jetstream)
        else:
            bus, staffed = await _in_home(stack, home, serving)
            await stack.enter_async_context(_while_connected(bus))
        if not staffed:
            await stack.enter_async_context(working(bus, settings, agents))
        yield bus


@asynccontextmanager
async def working(bus: Bus, settings: Settings, agents: Collection[str]) -> AsyncIterator[None]:
    """Runs agents in this process."""
    ports = Ports(bus, settings, Histories(bus))
    if NEED_SANDBOX.intersection(agents):
        _ = ports.lab  # A missing sandbox is reported now, not as a dead letter for each claim.
    following = [ports.histories.follow()] if NEED_HISTORY.intersection(agents) else []
    runners = [Runner(bus, wire(name, ports), Patience()) for name in agents]
    async with alongside(*following), alongside(*(runner.run() for runner in runners)):
        yield


def live_url(home: Path) -> str | None:
    """The address of the deployment that is live in a home, if one is. It starts nothing."""
    try:
        live = msgspec.json.decode((home / "live.json").read_bytes(), type=_Live)
        with filelock.FileLock(home / "live.lock").acquire(blocking=False):
            return None
    except filelock.Timeout:
        return live.url
    except FileNotFoundError:
        return None


def _prepare(home: Path) -> None:
    if not (marker := home / "reprobridge.home").exists():
        home.mkdir(parents=True, exist_ok=True, mode=0o700)
        marker.write_text("This folder is a ReproBridge home. Its log/ folder is a whole backup.\n")


async def _in_home(stack: AsyncExitStack, home: Path, serving: bool) -> tuple[Bus, bool]:
    lock, live_file = filelock.FileLock(home / "live.lock"), home / "live.json"
    deadline = asyncio.get_running_loop().time() + _JOIN_SECONDS
    while asyncio.get_running_loop().time() < deadline:
        try:
            stack.enter_context(lock.acquire(blocking=False))
        except filelock.Timeout:
            try:
                live = msgspec.json.decode(live_file.read_bytes(), type=_Live)
                guest = connect(live.url, home / "cache", reconnect=False)
                return await stack.enter_async_context(guest), live.serving
            except (FileNotFoundError, SystemFailure):
                await asyncio.sleep(0.1)  # Its owner is starting or stopping.
        else:
            return await _own(stack, home, live_file, serving), False
    raise SystemFailure(
        f"{home}: another command holds this home and does not answer. Stop it, or use another --home."
    )


async def _own(stack: AsyncExitStack, home: Path, live_file: Path, serving: bool) -> Bus:
    live_file.unlink(missing_ok=True)
    url = await stack.enter_async_context(private_server(home / "nats"))
    bus = await stack.enter_async_context(connect(url, home / "cache", reconnect=False))
    await create_streams(bus.jetstream)
    await reclaim(bus, Patience())
    await stack.enter_async_context(recording(bus, home))
    write_private(live_file, msgspec.json.encode(_Live(url, serving)).decode())
    stack.callback(live_file.unlink, missing_ok=True)
    return bus


@asynccontextmanager
async def _while_connected(bus: Bus) -> AsyncIterator[None]:
    async def watch() -> None:
        await bus.closed.wait()
        raise ConnectionResetError

    try:
        async with alongside(watch()):
            yield
    except Exception:
        if bus.nats.is_closed:
            raise DeploymentEnded("The deployment stopped. Repeat the command to go on.") from None
        raise
