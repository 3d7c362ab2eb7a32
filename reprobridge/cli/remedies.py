"""How to get each program that ReproBridge needs, on each kind of system."""

import os
import shlex
import shutil
import sys
from collections.abc import Iterable
from typing import NamedTuple


class _Manager(NamedTuple):
    install: str
    # The package for each of doctor's checks.
    packages: dict[str, str]
    refresh: str | None = None
    needs_root: bool = True


_LINUX = {"nats-server": "nats-server", "sandbox": "bubblewrap", "git": "git"}
_MANAGERS = {
    "apt-get": _Manager("install -y -qq --no-install-recommends", _LINUX, refresh="update -qq"),
    "dnf": _Manager("install -y", _LINUX),
    "pacman": _Manager("-S --noconfirm --needed", _LINUX),
    "apk": _Manager("add", _LINUX),
    "brew": _Manager("install", {"nats-server": "nats-server", "git": "git"}, needs_root=False),
    "scoop": _Manager("install", {"nats-server": "nats-server", "git": "git"}, needs_root=False),
}
_BY_HAND = {
    "nats-server": "Put a release from https://github.com/nats-io/nats-server/releases on PATH.",
    "git": "Install it from https://git-scm.com/downloads.",
    "uv": "Install ReproBridge again: uv is one of its packages.",
    "interpreters": "With bubblewrap, `pyenv install 3.7` adds one. "
    "With Docker, see `image` and `pull` under [sandbox].",
}
_SANDBOX = {
    "darwin": "Install and start Docker Desktop (`brew install --cask docker-desktop`) or Colima.",
    "win32": "Work inside WSL 2 (`wsl --install`), with bubblewrap or with Docker Desktop's WSL integration.",
    "linux": "Install bubblewrap and allow it user namespaces (Ubuntu: an AppArmor profile for bwrap), "
    "or start Docker and join the group `docker`.",
}


def install_commands(names: Iterable[str]) -> list[list[str]]:
    """Empty when this system's package manager has none of them."""
    program = next(filter(shutil.which, _MANAGERS), None)
    if program is None:
        return []
    manager = _MANAGERS[program]
    if not (packages := [manager.packages[name] for name in names if name in manager.packages]):
        return []
    start = ["sudo", program] if manager.needs_root and os.geteuid() else [program]
    refresh = [[*start, *manager.refresh.split()]] if manager.refresh else []
    return [*refresh, [*start, *manager.install.split(), *packages]]


def advice(name: str, system: str = sys.platform) -> str:
    by_hand = _SANDBOX.get(system, _SANDBOX["linux"]) if name == "sandbox" else _BY_HAND[name]
    commands = install_commands([name])
    if not commands or (name == "sandbox" and shutil.which("bwrap")):
        return by_hand
    return f"Run `reprobridge doctor --install`, or `{shlex.join(commands[-1])}`."
