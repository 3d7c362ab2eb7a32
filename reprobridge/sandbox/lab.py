"""The Lab port on a real sandbox."""

import asyncio
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec
import psutil

from reprobridge.domain import limits
from reprobridge.domain.claims import Label
from reprobridge.domain.digests import TreeDigest, derive_id
from reprobridge.domain.errors import InputError
from reprobridge.domain.evidence import Execution, FileTrace
from reprobridge.domain.experiments import BuildFailure, Environment, Lock, Setup
from reprobridge.domain.lanes import machine_for
from reprobridge.domain.ports import Blobs, Lab, ShellResult
from reprobridge.files.trees import pack
from reprobridge.sandbox.backends import choose_backend
from reprobridge.sandbox.builder import Builder
from reprobridge.sandbox.cache import Cache
from reprobridge.sandbox.environments import Environments
from reprobridge.sandbox.hardware import processor_model
from reprobridge.sandbox.indexes import Indexes, configured_indexes
from reprobridge.sandbox.jobs import Limits, Unavailable
from reprobridge.sandbox.measurement import measure
from reprobridge.sandbox.releases import releases
from reprobridge.sandbox.runs import Command, Runs
from reprobridge.sandbox.settings import SandboxSettings
from reprobridge.sandbox.sharing import Run, Wanted, collect, shared_run

_MISSING_SHOWN = 5
# What a shell gives for a command that it cannot start.
_NOT_STARTED = 126


def open_lab(
    settings: SandboxSettings, blobs: Blobs, *, records: Path | None = None, indexes: Indexes | None = None
) -> Lab:
    """Raises SystemFailure when the machine has no sandbox.

    Runs are shared only through `records`, a folder of one home. `indexes` replaces the machine's own.
    """
    return _SandboxLab(settings, blobs, records, indexes or configured_indexes())


class _SandboxLab:
    def __init__(
        self, settings: SandboxSettings, blobs: Blobs, records: Path | None, indexes: Indexes
    ) -> None:
        self.blobs, self._settings = blobs, settings
        cache, self._records = Cache(settings.cache), Cache(str(records)) if records else None
        job_limits = Limits(
            seconds=settings.build_seconds,
            memory_bytes=settings.memory_bytes or psutil.virtual_memory().total // 2,
            disk_bytes=settings.disk_bytes,
            processes=settings.processes,
            output_bytes=limits.OUTPUT_BYTES,
        )
        self._builder = Builder(choose_backend(settings, cache), cache, indexes, job_limits)
        self._environments = Environments(self._builder, blobs)
        self._runs = Runs(settings, self._builder, self._environments, blobs)
        for folders in filter(None, (cache, self._records)):
            folders.sweep(settings.cache_days * 86400)

    async def pythons(self) -> Sequence[str]:
        return await self._builder.backend.pythons()

    async def lock(self, environment: Environment, tree: TreeDigest | None = None) -> Lock | BuildFailure:
        try:
            return await self._environments.lock(environment, tree)
        except Unavailable as error:
            return BuildFailure(summary=str(error), log=error.log)

    async def releases(self, package: str) -> Sequence[str]:
        try:
            return await releases(self._builder, package)
        except Unavailable:
            return ()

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
        asked = Command(
            tree=tree, lock=lock, line=command, env=dict(env or {}), timeout_seconds=timeout_seconds
        )
        try:
            async with self._runs.finished(asked) as (result, workspace):
                # A workspace past the limits of a repository is not kept.
                with suppress(InputError):
                    kept = (await pack(workspace, self.blobs)).tree if keep_tree else None
                    return msgspec.structs.replace(result, tree=kept)
                return result
        except Unavailable as error:
            output = str(error).encode()
            return ShellResult(
                ending="exited", exit_status=_NOT_STARTED, seconds=0, output=output, trace=FileTrace()
            )

    async def execute(
        self,
        setup: Setup,
        label: Label,
        *,
        seed: int,
        timeout_seconds: float,
        hash_seed: int | None = None,
        share: str | None = None,
    ) -> Execution:
        experiment = setup.experiment
        env = {name: value.replace("{seed}", str(seed)) for name, value in experiment.env.items()}
        own = env.get("PYTHONHASHSEED", "")
        hash_seed = (int(own) if own.isdecimal() else seed if hash_seed is None else hash_seed) % 2**32
        command = Command(
            tree=setup.tree,
            lock=setup.lock,
            line=experiment.command.replace("{seed}", str(seed)),
            env=env | {"PYTHONHASHSEED": str(hash_seed)},
            timeout_seconds=timeout_seconds,
            needs=machine_for(experiment.needs),
        )
        names = sorted(
            {metric.file for metric in (experiment.metric, experiment.baseline) if metric and metric.file}
        )
        try:
            run = await self._run(command, names, share and derive_id(share, seed))
        except Unavailable as error:
            return Execution(seed=seed, hash_seed=hash_seed, problem=f"it could not start: {error}")
        result = run.result
        files = {name: content for name in names if (content := run.files[name]) is not None}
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

    async def _run(self, command: Command, names: list[str], share: str | None) -> Run:
        async def start(wanted: Wanted) -> Run:
            async with self._runs.finished(command) as (result, workspace):
                return await asyncio.to_thread(collect, result, workspace, wanted)

        if share is None or self._records is None:
            return await start(Wanted(names))
        return await shared_run(self._records, derive_id(share, command, self._settings), names, start)

    async def execute_seeds(
        self,
        setup: Setup,
        label: Label,
        *,
        seeds: Sequence[int],
        timeout_seconds: float,
        share: str | None = None,
    ) -> tuple[Execution, ...]:
        done: list[Execution] = []
        for seed in seeds:
            done.append(
                await self.execute(setup, label, seed=seed, timeout_seconds=timeout_seconds, share=share)
            )
            if done[-1].problem or (len(done) == 2 and _same(*done)):
                break
        return tuple(done)

    async def trace(self, execution: Execution) -> FileTrace:
        if execution.trace is None:
            return FileTrace()
        return msgspec.json.decode(await self.blobs.get(execution.trace), type=FileTrace)


def _same(first: Execution, second: Execution) -> bool:
    return (first.value, first.baseline) == (second.value, second.baseline)
