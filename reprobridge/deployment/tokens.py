"""A credential's token opens the console and NATS. A home keeps its holder and hashes, never the token."""

import hashlib
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import bcrypt
import filelock
import msgspec

from reprobridge.bus.server import write_private
from reprobridge.domain.errors import SystemFailure
from reprobridge.domain.names import check_name
from reprobridge.domain.roles import BLIND_AGENTS, Role, check_holder

_FILE = "tokens.json"


class Holder(msgspec.Struct, frozen=True, kw_only=True):
    # The actor of every event that the holder causes.
    name: str
    role: Role
    # A token has 256 random bits, so a plain hash is as hard to reverse as the token is to guess.
    sha256: str
    # The only hash that nats-server can check.
    bcrypt: str

    def holds(self, token: str) -> bool:
        return secrets.compare_digest(self.sha256, _hash(token))


def new_token(name: str, role: Role) -> tuple[str, Holder]:
    """A token that is stored nowhere."""
    token = secrets.token_urlsafe(32)
    for_nats = bcrypt.hashpw(token.encode(), bcrypt.gensalt(rounds=4)).decode()
    name = check_name(name, "the token's holder")
    return token, Holder(name=name, role=role, sha256=_hash(token), bcrypt=for_nats)


def issue_token(home: Path, name: str, role: Role) -> str:
    """A name has one token, so this revokes its last. A running console accepts it at once."""
    token, holder = new_token(check_holder(name), role)
    with _changing(home) as by_name:
        by_name[name] = holder
    return token


def revoke_token(home: Path, name: str) -> bool:
    """Whether the name had a token. A running console refuses it at once."""
    with _changing(home) as by_name:
        return by_name.pop(name, None) is not None


def holders(home: Path) -> list[Holder]:
    try:
        return msgspec.json.decode((home / _FILE).read_bytes(), type=list[Holder])
    except FileNotFoundError:
        return []
    except msgspec.DecodeError as error:
        raise SystemFailure(f"{home / _FILE}: {error}. Delete it, and issue the tokens again.") from None


def find_holder(home: Path, token: str) -> Holder | None:
    """A blind agent's token opens no console, which shows claimed values."""
    people = (holder for holder in holders(home) if holder.role not in BLIND_AGENTS)
    return next((holder for holder in people if holder.holds(token)), None)


def _hash(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


@contextmanager
def _changing(home: Path) -> Iterator[dict[str, Holder]]:
    home.mkdir(parents=True, exist_ok=True, mode=0o700)
    with filelock.FileLock(home / "tokens.lock"):
        by_name = {holder.name: holder for holder in holders(home)}
        yield by_name
        write_private(home / _FILE, msgspec.json.encode(list(by_name.values())).decode())
