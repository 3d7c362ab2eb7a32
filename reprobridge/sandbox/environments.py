"""Locks environments, and provides the environment of a lock."""

import re
from pathlib import Path

from cachetools import TTLCache

from reprobridge.domain.digests import TreeDigest, derive_id
from reprobridge.domain.experiments import Environment, Lock
from reprobridge.domain.ports import Blobs
from reprobridge.files.trees import load_tree, read_file
from reprobridge.sandbox.builder import Builder
from reprobridge.sandbox.installation import install, installed_packages
from reprobridge.sandbox.interpreters import OWN_PYTHON, nearest_first
from reprobridge.sandbox.jobs import Interpreter, Unavailable
from reprobridge.sandbox.pins import Pin, parse_pins, render_pins
from reprobridge.sandbox.resolution import resolve

_FAILURE_SECONDS = 120


class Environments:
    """Both methods raise Unavailable."""

    def __init__(self, builder: Builder, blobs: Blobs) -> None:
        self._builder, self._blobs = builder, blobs
        # Each claim of a paper asks for the same environment, and a build may take minutes to fail.
        self._failed: TTLCache[str, Unavailable] = TTLCache(1_000, _FAILURE_SECONDS)

    async def lock(self, environment: Environment, tree: TreeDigest | None) -> Lock:
        key = derive_id(environment, environment.lock and tree)
        if failure := self._failed.get(key):
            raise failure
        try:
            return await self._lock(environment, tree)
        except Unavailable as error:
            self._failed[key] = error
            raise

    async def _lock(self, environment: Environment, tree: TreeDigest | None) -> Lock:
        interpreter, notes = await self._interpreter(environment)
        pins = await self._wanted(environment, tree)
        if not all(pin.is_locked for pin in pins) or (pins and not environment.lock):
            pins = await resolve(self._builder, interpreter, pins, environment.as_of)
        text = render_pins(pins)
        return Lock(
            python=interpreter.version,
            pins=await self._blobs.put(text.encode()) if text else None,
            packages=installed_packages(await install(self._builder, interpreter, text)),
            image=environment.image,
            notes=notes,
        )

    async def provide(self, lock: Lock) -> tuple[Interpreter, Path]:
        interpreter = await self._builder.backend.interpreter(lock.python, lock.image)
        pins = (await self._blobs.get(lock.pins)).decode() if lock.pins else ""
        return interpreter, await install(self._builder, interpreter, pins)

    async def _wanted(self, environment: Environment, tree: TreeDigest | None) -> list[Pin]:
        if not environment.lock:
            return parse_pins("\n".join(environment.requirements))
        content = (
            await read_file(await load_tree(tree, self._blobs), environment.lock, self._blobs)
            if tree
            else None
        )
        if content is None:
            raise Unavailable(f"the lock file {environment.lock} is missing")
        try:
            return parse_pins(content.decode("utf-8-sig", errors="replace"))
        except Unavailable as error:
            raise Unavailable(f"{environment.lock}: {error}") from None

    async def _interpreter(self, environment: Environment) -> tuple[Interpreter, tuple[str, ...]]:
        backend = self._builder.backend
        asked = _minor_version(environment.python) if environment.python else None
        wanted = asked or OWN_PYTHON
        failures = []
        for version in (
            [wanted] if environment.image else nearest_first(wanted, await backend.pythons()) or [wanted]
        ):
            try:
                interpreter = await backend.interpreter(version, environment.image)
            except Unavailable as error:
                failures.append(error)
                continue
            note = f"Python {asked} is not to be had here; {interpreter.version} is used instead."
            return interpreter, (note,) if asked not in (None, interpreter.version) else ()
        raise failures[0]


def _minor_version(python: str) -> str:
    if not (version := re.search(r"(?<![\d.])([23])(?:\.(\d{1,2}))?(?!\d)", python)):
        raise Unavailable(f'"{python}" is no Python version, such as "{OWN_PYTHON}"')
    return version[0] if version[2] else {"2": "2.7", "3": OWN_PYTHON}[version[1]]
