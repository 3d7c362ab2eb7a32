"""`reprobridge demo`: the main job on the bundled example."""

from pathlib import Path

import click

from reprobridge.cli.options import Invocation, shared_options
from reprobridge.cli.reporting import await_report, fail_on_option, finish
from reprobridge.client import Client

_EXAMPLE = Path(__file__).parents[1] / "example"


@click.command("demo")
@fail_on_option
@shared_options
def demo(invocation: Invocation, fail_on: tuple[str, ...]) -> None:
    """Reproduce three published results on the Wine data, beside two staged outside reproductions.

    \b
    Example:
      reprobridge demo
    """
    click.echo(
        "Reproducing three published results. Two outside reproductions are staged: one prints the paper's\n"
        "number, and one skips a step. Every verdict is computed.",
        err=True,
    )

    async def submit(client: Client) -> str:
        paper = await client.submit(
            _EXAMPLE / "note.md", repo=_EXAMPLE / "repository", claims=_EXAMPLE / "claims.toml"
        )
        for folder in sorted((_EXAMPLE / "staged").iterdir()):
            await client.submit_evidence(paper, folder, by=f"staged-{folder.name}")
        return paper

    finish(invocation, await_report(invocation, submit), fail_on)
