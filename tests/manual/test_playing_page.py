"""The examples in docs/guides/playing.md work."""

import pytest
from support.command import sevenup
from support.examples import commands, run


@pytest.mark.slow
def test_the_players_page():
    *games, replayed = commands("playing.md")
    for words in games:
        seed = [] if "--continue" in words else ["--seed", "1"]  # A rare deal ends before the player has a choice.
        assert "Goodbye" in run([*words, *seed])
    sevenup(*games[-1], input="1\n" * 200)
    assert "finish=last" in run(replayed)
