import pytest
from support.terminal import Terminal


@pytest.fixture
def terminal():
    """Starts commands in terminals of their own, and ends any that the test leaves running."""
    started = []

    def start(words, size=(80, 24), kind=Terminal, **env):
        started.append(kind(words, size, **env))
        return started[-1]

    yield start
    for one in started:
        one.child.close(force=True)
