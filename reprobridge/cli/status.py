"""`reprobridge status` and `retry`: queues, workers and dead letters."""

import click

from reprobridge.bus.status import Status, dead_letters, status_of
from reprobridge.cli.options import Invocation, print_json, shared_options
from reprobridge.cli.terminal import command_line, console, plain, table
from reprobridge.client import Client
from reprobridge.domain.errors import InputError, did_you_mean


@click.command("status")
@shared_options
def status(invocation: Invocation) -> None:
    """Show the deployment's queues, workers and dead letters.

    \b
    Example:
      reprobridge status --json
    """
    current = invocation.with_client(lambda client: status_of(client.bus), agents=())
    if invocation.json:
        print_json(current)
    else:
        _print_status(current, invocation)


def _print_status(current: Status, invocation: Invocation) -> None:
    queues, workers = table("queue", "waiting", "in hand", "workers"), table("worker", "has", "serves")
    letters = table("dead letter", "queue", "about", "error")
    for queue in current.queues:
        queues.add_row(
            *(plain(str(cell)) for cell in (queue.name, queue.waiting, queue.in_hand, queue.workers))
        )
    for worker in current.workers:
        has = f"{worker.memory_gb:g} GB" + ", GPU" * worker.gpu
        workers.add_row(*map(plain, (f"{worker.host}:{worker.process}", has, ", ".join(worker.in_hand))))
    for letter in current.dead_letters:
        about = "/".join(filter(None, (letter.challenge, letter.paper, letter.claim)))
        letters.add_row(*map(plain, (letter.id, letter.queue, about, letter.error)))
    parts = (
        queues if current.queues else "Nothing has been queued.",
        workers
        if current.workers
        else f"No worker is running. Start them: {command_line(invocation, 'serve')}",
        letters if current.dead_letters else "No dead letter.",
    )
    for part in parts:
        console().print(part, "", sep="\n")
    if current.dead_letters:
        click.echo(f"To try them again: {command_line(invocation, 'retry', '--all')}")


@click.command("retry")
@click.argument("ids", metavar="[ID]…", nargs=-1)
@click.option("--all", "every", is_flag=True, help="Retry every dead letter.")
@shared_options
def retry(invocation: Invocation, ids: tuple[str, ...], every: bool) -> None:
    """Send dead letters, by their ids in `status`, back to their agents.

    \b
    Example:
      reprobridge retry --all
    """
    if every == bool(ids):
        raise InputError("Give the ids of dead letters, or --all. `reprobridge status` lists them.")

    async def work(client: Client) -> list[str]:
        letters = {letter.id: letter for letter in await dead_letters(client.bus)}
        for name in set(ids) - letters.keys():
            raise InputError(f'There is no dead letter "{name}". {did_you_mean(name, letters)}')
        for name in ids or letters:
            await client.retry(letters[name])
        return list(ids or letters)

    retried = invocation.with_client(work)
    if invocation.json:
        print_json({"retried": retried})
    else:
        click.echo(f"Sent back {len(retried)} dead letter{'s' * (len(retried) != 1)}.")
