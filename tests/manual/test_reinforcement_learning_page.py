"""The examples in docs/reference/reinforcement-learning.md work."""

import subprocess
import sys

import pytest
from support.command import sevenup, sevenup_json, write
from support.examples import commands
from support.manual import blocks

PAGE = "reinforcement-learning.md"


def test_the_pettingzoo_loop_plays_a_game_to_its_end():
    names = {}
    exec(blocks(PAGE, "python")[0], names)
    assert names["env"].game.ending


@pytest.mark.slow
def test_the_trained_policy_enters_as_a_bot_and_has_learnt_something(sandbox_works):
    _, policy, training, bot = blocks(PAGE, "python")
    write("learner/policy.py", policy)
    write("learner/train.py", training.replace("30_000", "2000"))
    write("learner/bot.py", bot)
    write("learner/bot.yaml", blocks(PAGE, "yaml")[0])
    subprocess.run([sys.executable, "train.py"], cwd="learner", check=True)
    validate, compare = commands(PAGE)
    assert "1 bot passed" in sevenup(*validate, "--sandbox", "required").stdout
    assert sevenup_json(*compare, "--seed", 1, "--margin", 30, "--workers", 1)["verdict"] == "stronger"
