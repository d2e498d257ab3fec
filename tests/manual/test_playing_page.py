"""The examples in docs/guides/playing.md work, in their order and in one folder."""

import pytest
from support.command import sevenup
from support.examples import commands, run


@pytest.mark.slow
def test_the_players_page():
    *left, finished, replayed = commands("playing.md")
    for words in left:
        seed = [] if "--continue" in words else ["--seed", "1"]  # A rare deal ends before the player has a choice.
        assert "Goodbye" in run([*words, *seed])
    assert "the loser." in sevenup(*finished, input="1\n" * 200).stdout
    assert "finish=last" in run(replayed)
