"""A reproducer runs an experiment as it is told to, and knows nothing of the claimed value."""

from msgspec.structs import replace

from reprobridge.agents.reproducer.environments import candidate_locks
from reprobridge.agents.reproducer.fingerprints import fingerprint
from reprobridge.domain.digests import derive_id
from reprobridge.domain.events import Event
from reprobridge.domain.events.reproductions import ReproductionFinished, ReproductionRequested
from reprobridge.domain.evidence import Reproduction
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
        executions = await lab.execute_seeds(
            setup, request.label, seeds=request.seeds, timeout_seconds=request.timeout_seconds, share=share
        )
        reproduction = replace(blank, setup=setup, executions=executions, notes=notes)
        # Older packages mend a crash, but not a run that is too long or too large.
        if not reproduction.problem or any(execution.ending != "exited" for execution in executions):
            break
    return [ReproductionFinished(reproduction=reproduction, fingerprint=await fingerprint(reproduction, lab))]
