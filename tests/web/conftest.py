import pytest

from tests.web.consoles import fill, running_console


@pytest.fixture(scope="module")
def console(tmp_path_factory):
    """An empty console for a module. Each test hands in papers of its own."""
    with running_console(tmp_path_factory.mktemp("home")) as console:
        yield console


@pytest.fixture(scope="session")
def full(tmp_path_factory):
    """A console with a claim in every state. No test changes it."""
    with running_console(tmp_path_factory.mktemp("home")) as console:
        fill(console)
        yield console
