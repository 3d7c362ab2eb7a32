"""The Python front door.

async with connect("home") as client:
    async for verdict in client.verdicts(from_start=True):
        print(verdict.id, verdict.verdict)
"""

from reprobridge.client.client import Client, connect

__all__ = ["Client", "connect"]
