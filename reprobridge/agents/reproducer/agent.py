"""A reproducer runs an experiment as it is told to, and knows nothing of the claimed value."""

from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace

from reprobridge.agents.reproducer.environments import candidate_locks
from reprobridge.agents.reproducer.fingerprints import fingerprint
from reprobridge.agents.reproducer.spare_seed import runs_authors_code, with_spare_seed
from reprobridge.domain.digests import derive_id
from reprobridge.domain.events import Event
from reprobridge.domain.events.reproductions import ReproductionFinished, ReproductionRequested
from reprobridge.domain.evidence import Execution, Reproduction
from reprobridge.domain.experiments import BuildFailure, Setup
from reprobridge.domain.lanes import Machine, machine_for
from reprobridge.domain.ports import Lab


async def reproduce(request: ReproductionRequested, *, lab: Lab, machine: Machine) -> list[Event]:
    """Takes the first environment in which the experiment runs. Which number it gives plays no part."""
    blank = Reproduction(
        id=request.id,
        by=request.by,
        claim_version=request.claim_version,
        timeout_seconds=request.timeout_seconds,
    )
    if lacking := machine.lacks(machine_for(request.experiment.needs)):
        failure = f"it needs {lacking}, which this machine does not offer"
        return [ReproductionFinished(reproduction=replace(blank, failure=failure))]
    # A paper's claims share one party's runs. Two parties, or two occasions, never do.
    party = (request.reproducer, request.by)
    share = derive_id(request.challenge, request.paper, party, request.occasion, request.round)
    reproduction = blank
    async for lock in candidate_locks(request, lab):
        notes = reproduction.notes
        if reproduction is not blank:
            notes = (*notes, f"With newer packages, {reproduction.problem}")
        if isinstance(lock, BuildFailure):
            failure = f"its environment could not be built: {lock.summary}"
            log = await lab.blobs.put(lock.log.encode(errors="replace"))
            reproduction = replace(blank, failure=failure, failure_log=log, notes=notes)
            continue
        setup = Setup(tree=request.tree, lock=lock, experiment=request.experiment)
        execute = partial(_execute, request, lab, setup, share)
        executions = await execute(request.seeds)
        reproduction = replace(blank, setup=setup, executions=executions, notes=notes)
        if reproduction.problem and runs_authors_code(request):
            reproduction = await with_spare_seed(reproduction, request.seeds, execute)
        # Older packages mend a crash, but not a run that is too long or too large.
        if not reproduction.problem or any(execution.ending != "exited" for execution in executions):
            break
    return [ReproductionFinished(reproduction=reproduction, fingerprint=await fingerprint(reproduction, lab))]


async def _execute(
    request: ReproductionRequested, lab: Lab, setup: Setup, share: str, seeds: Sequence[int]
) -> tuple[Execution, ...]:
    return await lab.execute_seeds(
        setup, request.label, seeds=seeds, timeout_seconds=request.timeout_seconds, share=share
    )
