"""Puts two setups into one layout, so that what corresponds can be compared."""

from msgspec.structs import replace

from reprobridge.agents.differential.commands import without_prefixes
from reprobridge.domain.experiments import Setup
from reprobridge.domain.ports import Blobs


async def aligned(a: Setup, b: Setup, blobs: Blobs) -> tuple[Setup, Setup]:
    return replace(a, experiment=without_prefixes(a.experiment)), replace(
        b, experiment=without_prefixes(b.experiment)
    )
