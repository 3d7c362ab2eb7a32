"""Chooses the back end."""

from reprobridge.domain.errors import SystemFailure
from reprobridge.sandbox.bubblewrap import Bubblewrap, bubblewrap_problem
from reprobridge.sandbox.cache import Cache
from reprobridge.sandbox.jobs import Backend
from reprobridge.sandbox.settings import SandboxSettings
from reprobridge.sandbox.unconfined import Unconfined


def choose_backend(settings: SandboxSettings, cache: Cache) -> Backend:
    if settings.backend == "none":
        return Unconfined()
    if not (problem := bubblewrap_problem()):
        return Bubblewrap()
    raise SystemFailure(f"there is no sandbox: {problem}. `reprobridge doctor` says how to get one.")
