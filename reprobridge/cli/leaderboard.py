"""`reprobridge leaderboard`: the participants' points."""

from typing import get_args

import click

from reprobridge.cli.options import Invocation, print_json, shared_options
from reprobridge.cli.terminal import console, plain, table
from reprobridge.client import Client
from reprobridge.client.leaderboard import Standing, set_weights, standings
from reprobridge.domain.events.imports import Outcome

_LARGEST_WEIGHT = 1_000_000


def _weights(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> dict[str, float]:
    weights = {}
    for text in texts:
        verdict, _equals, number = text.partition("=")
        outcome = click.Choice(get_args(Outcome), case_sensitive=False).convert(verdict.strip(), None, None)
        try:
            weights[outcome] = float(number)
        except ValueError:
            raise click.BadParameter(f'"{text}" is not of the form toy=0.5.') from None
        if not abs(weights[outcome]) <= _LARGEST_WEIGHT:
            raise click.BadParameter(f"a weight lies between -{_LARGEST_WEIGHT} and {_LARGEST_WEIGHT}.")
    return weights


@click.command("leaderboard")
@click.option(
    "--set",
    "changes",
    metavar="VERDICT=POINTS",
    multiple=True,
    callback=_weights,
    help="Change a weight for the challenge.  [at first: verified=2 falsified=2 toy=1 inconclusive=0]",
)
@shared_options
def leaderboard(invocation: Invocation, changes: dict[str, float]) -> None:
    """Print each participant's points, from public verdicts and from imported ones.

    \b
    Example:
      reprobridge leaderboard --set falsified=3 --set toy=0.5
    """

    async def work(client: Client) -> tuple[dict[str, float], list[Standing]]:
        return await set_weights(client, changes), await standings(client)

    weights, board = invocation.with_client(work, agents=())
    if invocation.json:
        print_json({"weights": weights, "participants": board})
        return
    rows = table("", "participant", "points", "of them not audited", "claims", "verified", "falsified", "toy")
    for each in board:
        numbers = (each.points, each.reported_points, each.claims, each.verified, each.falsified, each.toy)
        rows.add_row(str(each.rank), plain(each.participant, "bold"), *(f"{n:,.10g}" for n in numbers))
    console().print(rows if board else "No participant has a public or an imported verdict.")
    click.echo("Weights: " + ", ".join(f"{verdict} {points:g}" for verdict, points in weights.items()))
