"""What commands that work until they are stopped share."""

from collections.abc import Awaitable, Callable
from contextlib import suppress

from reprobridge.cli.options import run_until_stopped
from reprobridge.deployment.joining import DeploymentEnded


def stay(work: Callable[[], Awaitable[None]]) -> None:
    """Starts the work again when another command's private deployment ends under it."""

    async def again_and_again() -> None:
        while True:
            with suppress(DeploymentEnded):
                await work()

    with suppress(KeyboardInterrupt):
        run_until_stopped(again_and_again())
