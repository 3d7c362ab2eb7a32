"""`reprobridge serve` and `agent`: processes that work until they are stopped."""

import asyncio
from collections.abc import Collection
from contextlib import AsyncExitStack, suppress

import click
from msgspec.structs import replace

from reprobridge.cli.options import Invocation, run_until_stopped, shared_options
from reprobridge.deployment.agents import AGENTS
from reprobridge.deployment.joining import DeploymentEnded, join, working
from reprobridge.trail.recorder import recording

_SPOT_CHECK_SHARE = 0.05


@click.command("serve")
@shared_options
def serve(invocation: Invocation) -> None:
    """Run the server, the recorder and every agent on this machine, until it is stopped.

    \b
    Example:
      reprobridge serve --home ./challenge
    """
    _work(invocation, (*AGENTS, "recorder"))


@click.command("agent")
@click.argument("name", type=click.Choice((*AGENTS, "recorder"), case_sensitive=False))
@shared_options
def agent(invocation: Invocation, name: str) -> None:
    """Run one agent, or the recorder, as a process of its own. Start more of an agent to scale it.

    \b
    Example:
      reprobridge agent reproducer-a --nats nats://worker:SECRET@host:4222
    """
    _work(invocation, (name,))


def _work(invocation: Invocation, names: Collection[str]) -> None:
    settings, agents = invocation.settings, [name for name in names if name != "recorder"]
    serving = len(agents) == len(AGENTS)
    if serving and settings.judge.spot_check_share is None:
        settings = replace(settings, judge=replace(settings.judge, spot_check_share=_SPOT_CHECK_SHARE))

    async def work() -> None:
        while True:
            with suppress(DeploymentEnded):
                async with AsyncExitStack() as stack:
                    joined = join(invocation.home, invocation.nats, settings, (), serving=serving)
                    bus = await stack.enter_async_context(joined)
                    # A home's own deployment has its recorder already.
                    if invocation.nats and "recorder" in names:
                        await stack.enter_async_context(recording(bus, invocation.home))
                    await stack.enter_async_context(working(bus, settings, agents))
                    click.echo(f"Ready: {', '.join(names)}.", err=True)
                    await asyncio.Event().wait()

    with suppress(KeyboardInterrupt):
        run_until_stopped(work())
