"""Hands a pair of reproductions to the differential auditor."""

from benchmarks.differential_pairs import disagreement, reproduce
from reprobridge.agents.differential.agent import explain
from reprobridge.agents.differential.settings import DifferentialSettings

__all__ = ["explained", "reproduce"]


async def explained(case, folder, lab, **budgets):
    """The trials, and the outcome."""
    case.write(folder)
    request = await disagreement(folder, lab)
    *trials, outcome = await explain(request, lab=lab, settings=DifferentialSettings(**budgets))
    return [event.trial for event in trials], outcome
