"""Fixtures with a real nats-server."""

import pytest

from reprobridge.bus.connection import connect
from reprobridge.bus.server import private_server
from reprobridge.bus.streams import create_streams
from tests.programs import Command


@pytest.fixture
async def nats_url(tmp_path):
    async with private_server(tmp_path / "nats") as url:
        yield url


@pytest.fixture
async def bus(nats_url, tmp_path):
    async with connect(nats_url, tmp_path / "cache") as bus:
        await create_streams(bus.jetstream)
        yield bus


@pytest.fixture
def reprobridge(tmp_path):
    return Command(tmp_path / "home")
