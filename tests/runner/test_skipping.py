"""A bot loses the games in which it faults, and only one that fails nearly every game is skipped."""

import random
from dataclasses import replace
from pathlib import Path

import pytest
from support.command import FIRST_LEGAL, exported, rows_by_name, sevenup_json, write_bot, write_config
from support.hosted import PATIENT

from sevenup_cli.bots.manifest import read_manifest
from sevenup_cli.bots.spec import BuiltinBot
from sevenup_cli.config.settings import Limits
from sevenup_cli.games.game import Setup
from sevenup_cli.games.holdup import Holdup
from sevenup_cli.plan.keys import BatchKey, TableKey
from sevenup_cli.runner.launch import RunEnvironment
from sevenup_cli.runner.skipping import FaultStreak
from sevenup_cli.tournament.batch import make_batch, play_batch


def outcomes(fault_in_next_game, games, games_per_batch):
    """The fault in each game, with the streak carried from batch to batch as a run carries it."""
    found, streak = [], FaultStreak()
    for game in range(games):
        if game % games_per_batch == 0:
            streak = FaultStreak(streak.timeouts_in_a_row)
        found.append("skipped" if streak.skips_next_game else fault_in_next_game())
        streak.count(found[-1])
    return found


@pytest.mark.parametrize("kind", ["crash", "timeout"])
@pytest.mark.parametrize("share", [0.02, 0.1, 0.3])
@pytest.mark.parametrize("batch_deals", [10, 100, 1000])
def test_a_bot_that_faults_now_and_then_is_not_skipped(kind, share, batch_deals):
    rng = random.Random(1)
    assert "skipped" not in outcomes(lambda: kind if rng.random() < share else None, 40_000, 4 * batch_deals)


@pytest.mark.parametrize(("batch_deals", "most_tries"), [(10, 1020), (100, 220), (1000, 180)])
def test_a_bot_that_always_times_out_is_seldom_but_regularly_tried(batch_deals, most_tries):
    found = outcomes(lambda: "timeout", 40_000, 4 * batch_deals)
    tries = [game for game, kind in enumerate(found) if kind == "timeout"]
    assert len(tries) <= most_tries
    assert max(later - earlier for earlier, later in zip(tries, [*tries[1:], len(found)], strict=True)) <= 257


def test_one_finished_game_ends_the_skipping():
    faults = iter(["crash"] * 11 + [None] + ["crash"] * 49)
    assert outcomes(lambda: next(faults), 64, 1000).count("skipped") == 1 + 2


def in_each_game(statement):
    """A bot that runs this statement before its first answer in each game, with the game's `seed`."""
    branch = '    elif message["type"] == "start":\n        seed = message["seed"]\n'
    on_turn = '    elif message["type"] == "turn":\n'
    source = FIRST_LEGAL.replace(on_turn, f"{branch}{on_turn}        {statement}\n")
    return write_bot("mine", f"import time\n{source}")


@pytest.mark.slow
def test_the_games_of_a_faulty_bot_do_not_depend_on_the_size_of_a_batch():
    bot = in_each_game("assert seed % 10 >= 3")
    for size in (3, 30):
        config = write_config(bots=[bot, "random"], deals=30, batch_deals=size, limits=PATIENT, sandbox="off")
        row = rows_by_name(sevenup_json("tournament", config, "--out", f"run-{size}"))["mine"]
        assert 8 < row["faults"] < 30 and row["skipped"] == 0
    assert exported("run-3") == exported("run-30")


@pytest.mark.slow
def test_timeouts_in_a_row_carry_over_to_the_next_batches():
    bot = in_each_game('time.sleep(60 * (message["id"] > 1))')
    config = write_config(bots=[bot, "random"], deals=40, batch_deals=4, limits={"move_time": "50ms"}, sandbox="off")
    row = rows_by_name(sevenup_json("tournament", config))["mine"]
    assert row["faults"] < 22 and row["faults"] + row["skipped"] == 80


def deals_played(bot, seconds, **limits):
    bots = {"mine": read_manifest(Path(bot, "bot.yaml").resolve()), "random": BuiltinBot("random", strategy="random")}
    key = BatchKey(TableKey.of(bots), 0, range(1, 7))
    batch = make_batch(key, Setup.of(Holdup, 2, {}), bots, "a seed", RunEnvironment(Limits(**limits)))
    return len(play_batch(replace(batch, seconds=seconds), lambda: None).key.deals)


@pytest.mark.slow
def test_a_warm_up_does_not_shorten_a_batch():
    assert deals_played(in_each_game('time.sleep(2 * (message["id"] == 1))'), seconds=3) == 6


@pytest.mark.slow
def test_timeouts_do_shorten_a_batch():
    assert deals_played(in_each_game('time.sleep(60 * (message["id"] > 1))'), seconds=1, move_time=0.3) <= 2
