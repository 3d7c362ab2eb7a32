"""The Lab port on a real sandbox."""

import asyncio
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path

import msgspec
import psutil

from reprobridge.domain import limits
from reprobridge.domain.claims import Label
from reprobridge.domain.digests import TreeDigest
from reprobridge.domain.evidence import Execution, FileTrace
from reprobridge.domain.experiments import BuildFailure, Environment, Lock, Setup
from reprobridge.domain.ports import Blobs, Lab, ShellResult
from reprobridge.domain.slots import Slots
from reprobridge.files.trees import pack, unpack
from reprobridge.sandbox.backends import choose_backend
from reprobridge.sandbox.builder import Builder
from reprobridge.sandbox.cache import Cache
from reprobridge.sandbox.environments import Environments
from reprobridge.sandbox.folders import read_inside
from reprobridge.sandbox.hardware import processor_model, processors
from reprobridge.sandbox.hints import missing_files, plant_hint
from reprobridge.sandbox.indexes import configured_indexes
from reprobridge.sandbox.interpreters import OWN_PYTHON
from reprobridge.sandbox.jobs import ENVIRONMENT, SYSTEM_PATH, Job, Limits, Mount, Unavailable
from reprobridge.sandbox.measurement import measure
from reprobridge.sandbox.releases import releases
from reprobridge.sandbox.settings import SandboxSettings
from reprobridge.sandbox.supervision import supervise
from reprobridge.sandbox.trace import traced

_THREAD_COUNTS = ("OMP", "OPENBLAS", "MKL", "NUMEXPR", "NUMBA")
_MISSING_SHOWN = 5


def open_lab(settings: SandboxSettings, blobs: Blobs) -> Lab:
    """Raises SystemFailure when the machine has no sandbox."""
    return SandboxLab(settings, blobs)


class SandboxLab:
    def __init__(self, settings: SandboxSettings, blobs: Blobs) -> None:
        self.blobs = blobs
        self._cache = Cache(settings.cache)
        self._backend = choose_backend(settings, self._cache)
        for kind in ("scratch", "resolutions", "environments"):
            self._cache.sweep(kind, settings.cache_days * 86400)
        self._limits = Limits(
            seconds=settings.build_seconds,
            memory_bytes=settings.memory_bytes or psutil.virtual_memory().total // 2,
            disk_bytes=settings.disk_bytes,
            processes=settings.processes,
            output_bytes=limits.OUTPUT_BYTES,
        )
        self._builder = Builder(self._backend, self._cache, configured_indexes(), self._limits)
        self._environments = Environments(self._builder, blobs)
        slots = settings.slots or processors()
        self._slots = Slots(slots)
        threads = str(settings.threads or max(1, processors() // slots))
        self._env = {
            "PATH": f"{ENVIRONMENT}/bin:{SYSTEM_PATH}",
            "VIRTUAL_ENV": ENVIRONMENT,
            "PYTHONUNBUFFERED": "1",
            "PYTHONDONTWRITEBYTECODE": "1",
            "PYTHONIOENCODING": "utf-8",
            "PYTHONHASHSEED": "0",
            "MPLBACKEND": "Agg",
            **{f"{library}_NUM_THREADS": threads for library in _THREAD_COUNTS},
        }

    async def pythons(self) -> Sequence[str]:
        return await self._backend.pythons()

    async def lock(self, environment: Environment, tree: TreeDigest | None = None) -> Lock | BuildFailure:
        try:
            return await self._environments.lock(environment, tree)
        except Unavailable as error:
            return BuildFailure(summary=str(error), log=error.log)

    async def releases(self, package: str) -> Sequence[str]:
        return await releases(self._builder, await self._backend.interpreter(OWN_PYTHON, None), package)

    async def shell(
        self,
        tree: TreeDigest,
        lock: Lock,
        command: str,
        *,
        timeout_seconds: float,
        env: Mapping[str, str] | None = None,
        keep_tree: bool = False,
    ) -> ShellResult:
        async with self._run(tree, lock, command, env or {}, timeout_seconds) as (result, workspace):
            kept = (await pack(workspace, self.blobs)).tree if keep_tree else None
        return msgspec.structs.replace(result, tree=kept)

    @asynccontextmanager
    async def _run(
        self, tree: TreeDigest, lock: Lock, command: str, env: Mapping[str, str], timeout_seconds: float
    ) -> AsyncIterator[tuple[ShellResult, Path]]:
        interpreter, environment = await self._environments.provide(lock)
        async with self._slots.held(), self._cache.scratch() as scratch:
            workspace = scratch / "workspace"
            await unpack(tree, workspace, self.blobs)
            job = Job(
                arguments=("/bin/sh", "-c", command),
                interpreter=interpreter,
                scratch=scratch,
                limits=replace(self._limits, seconds=timeout_seconds),
                mounts=(Mount(environment, ENVIRONMENT),),
                env={**self._env, **env, **plant_hint(scratch)},
            )
            async with traced(workspace) as seen:
                outcome = await supervise(self._backend, job)
            trace = FileTrace(
                read=tuple(sorted(filter(str.isprintable, seen.read))),
                written=tuple(sorted(filter(str.isprintable, seen.written))),
                missing=missing_files(scratch, interpreter, seen.read | seen.written),
            )
            yield ShellResult(**outcome._asdict(), trace=trace), workspace

    async def execute(
        self, setup: Setup, label: Label, *, seed: int, timeout_seconds: float, hash_seed: int | None = None
    ) -> Execution:
        experiment = setup.experiment
        own = experiment.env.get("PYTHONHASHSEED", "")
        hash_seed = int(own) if own.isdecimal() else seed % 2**32 if hash_seed is None else hash_seed
        command = experiment.command.replace("{seed}", str(seed))
        env = {name: value.replace("{seed}", str(seed)) for name, value in experiment.env.items()}
        env["PYTHONHASHSEED"] = str(hash_seed)
        names = {metric.file for metric in (experiment.metric, experiment.baseline) if metric and metric.file}
        try:
            async with self._run(setup.tree, setup.lock, command, env, timeout_seconds) as (
                result,
                workspace,
            ):
                left = {name: read_inside(workspace, name, limits.OUTPUT_BYTES) for name in sorted(names)}
        except Unavailable as error:
            return Execution(
                seed=seed, hash_seed=hash_seed, problem=f"its environment could not be built: {error}"
            )
        files = {name: content for name, content in left.items() if content is not None}
        execution = Execution(
            seed=seed,
            hash_seed=hash_seed,
            ending=result.ending,
            exit_status=result.exit_status,
            seconds=round(result.seconds, 3),
            output=await self.blobs.put(result.output),
            trace=await self.blobs.put(msgspec.json.encode(result.trace)),
            result_files={name: await self.blobs.put(content) for name, content in files.items()},
            missing=result.trace.missing[:_MISSING_SHOWN],
            hardware=processor_model(),
        )
        return await asyncio.to_thread(
            measure, execution, experiment, label, result.output, files, timeout_seconds
        )

    async def execute_seeds(
        self, setup: Setup, label: Label, *, seeds: Sequence[int], timeout_seconds: float
    ) -> tuple[Execution, ...]:
        done: list[Execution] = []
        for seed in seeds:
            done.append(await self.execute(setup, label, seed=seed, timeout_seconds=timeout_seconds))
            if done[-1].problem or (len(done) == 2 and _same(*done)):
                break
        return tuple(done)

    async def trace(self, execution: Execution) -> FileTrace:
        if execution.trace is None:
            return FileTrace()
        return msgspec.json.decode(await self.blobs.get(execution.trace), type=FileTrace)


def _same(first: Execution, second: Execution) -> bool:
    return (first.value, first.baseline) == (second.value, second.baseline)
