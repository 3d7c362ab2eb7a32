"""Chooses the back end."""

from reprobridge.domain.errors import SystemFailure
from reprobridge.sandbox.bubblewrap import Bubblewrap, bubblewrap_problem
from reprobridge.sandbox.cache import Cache
from reprobridge.sandbox.jobs import Backend
from reprobridge.sandbox.settings import SandboxSettings
from reprobridge.sandbox.unconfined import Unconfined


class NoSandbox(SystemFailure):
    def __init__(self, problems: list[str]) -> None:
        self.cause = ", and ".join(problems)
        super().__init__(f"there is no sandbox: {self.cause}. `reprobridge doctor` says how to get one.")


def choose_backend(settings: SandboxSettings, cache: Cache) -> Backend:
    if settings.backend == "none":
        return Unconfined()
    problems = []
    if settings.backend != "bubblewrap":
        from reprobridge.sandbox.containers import Containers, connect_engine

        if not isinstance(engine := connect_engine(), str):
            return Containers(engine, settings, cache)
        problems.append(engine)
    if settings.backend != "docker":
        if not (problem := bubblewrap_problem()):
            return Bubblewrap()
        problems.append(problem)
    raise NoSandbox(problems)
