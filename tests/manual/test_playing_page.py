"""The examples in docs/guides/playing.md work."""

import pytest
from support.command import sevenup
from support.examples import commands, run


@pytest.mark.slow
def test_the_players_page():
    *games, replayed = commands("playing.md")
    assert all("Goodbye" in run(words) for words in games)
    sevenup(*games[-1], input="1\n" * 200)
    assert "finish=last" in run(replayed)
