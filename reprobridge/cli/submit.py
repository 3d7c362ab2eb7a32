"""`reprobridge submit`: queue work and return."""

from pathlib import Path

import click

from reprobridge.cli.options import Invocation, print_json, shared_options
from reprobridge.cli.reporting import timeout_option
from reprobridge.cli.run import ListingCommand, approve_option, claims_option, only_option
from reprobridge.client import Client


@click.command("submit", cls=ListingCommand)
@click.argument("paper", required=False)
@click.option("--repo", metavar="DIR_OR_GIT_URL[@REV]", help="The paper's code.")
@claims_option
@approve_option
@only_option
@timeout_option
@shared_options
def submit(
    invocation: Invocation,
    paper: str | None,
    repo: str | None,
    claims: Path | None,
    approve: bool,
    only: tuple[str, ...],
    timeout_seconds: float,
) -> None:
    """Queue a paper for `serve`, and return at once.

    \b
    Example:
      reprobridge submit paper.pdf --repo ./code
    """

    async def work(client: Client) -> str:
        return await client.submit(
            paper, repo=repo, claims=claims, approve=approve, only=only, timeout_seconds=timeout_seconds
        )

    queued = invocation.with_client(work)
    if invocation.json:
        print_json({"papers": [queued]})
    else:
        click.echo(f"Queued {queued}.")
