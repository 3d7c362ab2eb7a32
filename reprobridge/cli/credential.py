"""`reprobridge credential`: who may join a deployment, and in which role."""

from pathlib import Path

import click

from reprobridge.bus.server import write_private
from reprobridge.cli.options import Invocation, print_json, shared_options
from reprobridge.cli.terminal import console, plain, table
from reprobridge.deployment.hosting import url_for
from reprobridge.deployment.tokens import holders, issue_token, revoke_token
from reprobridge.domain.errors import InputError, did_you_mean
from reprobridge.domain.roles import BLIND_AGENTS, ROLES, Identity, Role


@click.group("credential")
def credential() -> None:
    """Issue, list and revoke credentials, in the home of the server or cluster that admits them."""


@credential.command("issue")
@click.argument("name")
@click.option("--role", type=click.Choice(ROLES, case_sensitive=False), required=True)
@click.option("--out", type=Path, metavar="FILE", help="Write the URL here, for --nats @FILE.")
@click.option("--keep", is_flag=True, help="Do nothing if the name has a credential and FILE exists.")
@shared_options
def issue(invocation: Invocation, name: str, role: Role, out: Path | None, keep: bool) -> None:
    """Issue a credential, which replaces the name's last. It is shown once, and works within a second.

    \b
    Example:
      reprobridge credential issue team-7 --role participant
    """
    home, settings = invocation.home, invocation.settings.nats
    if keep and out and out.exists() and any(holder.name == name for holder in holders(home)):
        return
    token = issue_token(home, name, role)
    url = url_for(Identity(role, name).user, token, home, settings)
    if out:
        write_private(out, f"{url}\n")
    shown = {"file": str(out)} if out else {"url": url} | ({} if role in BLIND_AGENTS else {"token": token})
    if invocation.json:
        print_json({"name": name, "role": role, **shown})
        return
    uses = {"file": "For --nats @FILE", "url": "For --nats", "token": "For the console"}
    click.echo("\n".join(f"{uses[key]}: {value}" for key, value in shown.items()))


@credential.command("list")
@shared_options
def list_holders(invocation: Invocation) -> None:
    """List who holds a credential.

    \b
    Example:
      reprobridge credential list
    """
    listed = [{"name": holder.name, "role": holder.role} for holder in holders(invocation.home)]
    if invocation.json:
        print_json({"credentials": listed})
        return
    rows = table("name", "role")
    for holder in listed:
        rows.add_row(*map(plain, holder.values()))
    console().print(rows if listed else "No credential has been issued.")


@credential.command("revoke")
@click.argument("name")
@shared_options
def revoke(invocation: Invocation, name: str) -> None:
    """Revoke a credential. Its holder is disconnected within a second.

    \b
    Example:
      reprobridge credential revoke team-7
    """
    if not revoke_token(invocation.home, name):
        known = (holder.name for holder in holders(invocation.home))
        raise InputError(f'{invocation.home}: "{name}" holds no credential. {did_you_mean(name, known)}')
    if invocation.json:
        print_json({"revoked": name})
    else:
        click.echo(f"Revoked {name}.")
