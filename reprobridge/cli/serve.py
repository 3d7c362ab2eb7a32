"""`reprobridge serve`: a whole deployment in one process."""

import asyncio
from contextlib import AsyncExitStack

import click
from msgspec.structs import replace

from reprobridge.cli.options import Invocation, shared_options
from reprobridge.cli.staying import stay
from reprobridge.deployment.agents import AGENTS
from reprobridge.deployment.joining import join, working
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
    home, settings = invocation.home, invocation.settings
    if settings.judge.spot_check_share is None:
        settings = replace(settings, judge=replace(settings.judge, spot_check_share=_SPOT_CHECK_SHARE))

    async def work() -> None:
        async with AsyncExitStack() as stack:
            bus = await stack.enter_async_context(join(home, invocation.nats, settings, (), serving=True))
            # A home's own deployment has its recorder already.
            if invocation.nats:
                await stack.enter_async_context(recording(bus, home))
            await stack.enter_async_context(working(bus, settings, AGENTS))
            click.echo(f"Ready: {', '.join(AGENTS)}, recorder.", err=True)
            await asyncio.Event().wait()

    stay(work)
