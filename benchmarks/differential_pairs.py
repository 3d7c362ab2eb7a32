"""Runs folders as reproductions, and hands them to the differential auditor."""

from reprobridge.agents.differential.agent import explain
from reprobridge.agents.differential.settings import DifferentialSettings
from reprobridge.domain.claims import label_of
from reprobridge.domain.events.differentials import DisagreementFound
from reprobridge.domain.evidence import Reproduction
from reprobridge.domain.experiments import Setup
from reprobridge.domain.margins import seeds_from
from reprobridge.files.claims_file import read_claims
from reprobridge.files.recipe_file import read_recipe
from reprobridge.files.trees import pack


async def reproduce(folder, claim, lab):
    recipe, tree = read_recipe(folder), (await pack(folder, lab.blobs)).tree
    experiment = recipe.experiments[0]
    setup = Setup(tree=tree, lock=await lab.lock(recipe.environment, tree), experiment=experiment)
    seeds = seeds_from(experiment.seeds)
    executions = await lab.execute_seeds(setup, label_of(claim), seeds=seeds, timeout_seconds=120)
    return Reproduction(
        id=folder.name, by=folder.name, claim_version=claim.version, setup=setup, executions=executions
    )


async def disagreement(folder, lab):
    claim = read_claims(folder / "claims.toml").claims[0]
    a, b = [await reproduce(folder / side, claim, lab) for side in "ab"]
    return DisagreementFound(specification=claim, a=a, b=b)


async def explained(case, folder, lab, **budgets):
    """The trials, and the outcome."""
    case.write(folder)
    request = await disagreement(folder, lab)
    *trials, outcome = await explain(request, lab=lab, settings=DifferentialSettings(**budgets))
    return [event.trial for event in trials], outcome
