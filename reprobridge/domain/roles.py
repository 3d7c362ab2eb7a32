"""Who may do what. A credential's user is `<role>.<name>`, and the server holds it to both."""

import re
from typing import Literal, NamedTuple, get_args

from reprobridge.domain.errors import InputError

Role = Literal["subscriber", "participant", "reviewer", "reproducer", "refiner", "operator"]
ROLES: tuple[Role, ...] = get_args(Role)
AGENTS = ("extractor", "refiner", "reproducer-a", "reproducer-b", "auditor", "differential", "judge")
# The agents that a blind role's credential can run. All others need an operator's.
BLIND_AGENTS: dict[Role, tuple[str, ...]] = {
    "reproducer": ("reproducer-a", "reproducer-b"),
    "refiner": ("refiner",),
}


class Identity(NamedTuple):
    role: Role
    name: str

    @property
    def user(self) -> str:
        return f"{self.role}.{self.name}"


def identity_of(user: str | None) -> Identity | None:
    """None for a user that ReproBridge did not issue, which is taken to be an operator's."""
    role, _, name = (user or "").partition(".")
    return next((Identity(known, name) for known in ROLES if known == role and name), None)


def check_holder(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}", name):
        raise InputError(f'"{name}": a credential\'s name has 1 to 64 letters, digits, "-" and "_".')
    if name.lower() in AGENTS:
        raise InputError(f'"{name}" is an agent\'s name. Give the credential another.')
    return name
