"""`reprobridge agent`: one agent as a process that works until it is stopped."""

import asyncio
from contextlib import AsyncExitStack

import click

from reprobridge.cli.options import Invocation, shared_options
from reprobridge.cli.staying import stay
from reprobridge.deployment.agents import AGENTS
from reprobridge.deployment.joining import join, working
from reprobridge.trail.recorder import recording


@click.command("agent")
@click.argument("name", type=click.Choice((*AGENTS, "recorder"), case_sensitive=False))
@shared_options
def agent(invocation: Invocation, name: str) -> None:
    """Run one agent, or the recorder, as a process of its own. Start more of an agent to scale it.

    \b
    Example:
      reprobridge agent reproducer-a --nats nats://worker:SECRET@host:4222
    """
    home, settings = invocation.home, invocation.settings

    async def work() -> None:
        async with AsyncExitStack() as stack:
            bus = await stack.enter_async_context(join(home, invocation.nats, settings, ()))
            if name != "recorder":
                await stack.enter_async_context(working(bus, settings, [name]))
            elif invocation.nats:  # A home's own deployment has its recorder already.
                await stack.enter_async_context(recording(bus, home))
            click.echo(f"Ready: {name}.", err=True)
            await asyncio.Event().wait()

    stay(work)
