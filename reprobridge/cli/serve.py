"""`reprobridge serve`: a whole deployment in one process."""

import asyncio
from contextlib import AsyncExitStack

import click

from reprobridge.cli.options import Invocation, shared_options
from reprobridge.cli.staying import stay
from reprobridge.deployment.joining import join
from reprobridge.deployment.settings import for_a_challenge
from reprobridge.deployment.working import working
from reprobridge.domain.roles import AGENTS
from reprobridge.trail.recorder import recording


@click.command("serve")
@shared_options
def serve(invocation: Invocation) -> None:
    """Run the server, the recorder and every agent on this machine, until it is stopped.

    \b
    Example:
      reprobridge serve --home ./challenge
    """
    home, settings = invocation.home, for_a_challenge(invocation.settings)

    async def work() -> None:
        async with AsyncExitStack() as stack:
            bus = await stack.enter_async_context(join(home, invocation.nats, settings, (), serving=True))
            # A home's own deployment has its recorder already.
            if invocation.nats:
                await stack.enter_async_context(recording(bus, home))
            await stack.enter_async_context(working(bus, settings, AGENTS))
            click.echo(f"Ready: {', '.join(AGENTS)}, recorder.", err=True)
            await asyncio.Event().wait()

    stay(work, home)
