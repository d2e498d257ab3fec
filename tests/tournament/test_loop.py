"""The one loop, with a pool that stands for a machine in trouble."""

from collections import Counter
from concurrent.futures import Future
from itertools import count
from pathlib import Path

import pytest
from support.tournaments import assert_as_scheduled, games_in, league_file

from sevenup_cli.bots.spec import InProcessBot
from sevenup_cli.config.command_line import config_from_words
from sevenup_cli.config.settings import Overrides
from sevenup_cli.config.tournament_file import config_from_file
from sevenup_cli.errors import MachineError
from sevenup_cli.plan.request import Request
from sevenup_cli.referee.players import RandomPlayer
from sevenup_cli.referee.series import Series
from sevenup_cli.referee.timing import StarvedError
from sevenup_cli.tournament import loop
from sevenup_cli.tournament.batch import Pool, play_batch
from sevenup_cli.tournament.competitions import League
from sevenup_cli.tournament.opening import open_run
from sevenup_cli.tournament.runs import run_competition
from sevenup_cli.util.hooks import Hooks


@pytest.fixture(autouse=True)
def _short_pauses(monkeypatch):
    monkeypatch.setattr(loop, "PAUSES", (0.01, 0.01))


def play_with(work, warnings, **settings):
    """Play a small league on a pool of two, in which `work` turns a batch into its result."""

    def submit(batch):
        future = Future()
        try:
            future.set_result(work(batch))
        except MachineError as error:
            future.set_exception(error)
        return future

    file = league_file(bots=["random", "greedy", "tactician"], **settings)
    with open_run(config_from_file(file), Path("run")) as run:
        loop.Loop(League(run), Pool(submit, lambda: 2, 2), Hooks(warn=warnings.append)).run()


def starved_on_second_blocks(times):
    tries = Counter()

    def work(batch):
        tries[batch.key] += 1
        if batch.key.block == 1 and tries[batch.key] <= times:
            raise StarvedError("the machine is starved.")
        return play_batch(batch, lambda: None)

    return work


def test_a_starved_batch_is_played_again_later_and_a_cut_waits_for_it():
    warnings = []
    play_with(starved_on_second_blocks(2), warnings, stages=[{"name": "All"}, {"name": "Final", "top": 2}])
    assert "too busy to time the bots" in warnings[0]
    assert games_in()[-1].stage == "Final"
    assert_as_scheduled()


def test_a_machine_that_stays_starved_ends_the_run_and_what_was_played_is_kept():
    with pytest.raises(MachineError, match="starved") as ending:
        play_with(starved_on_second_blocks(3), [])
    assert ending.value.exit_code == 3
    assert len(games_in()) == 3 * 3 * 2
    play_with(starved_on_second_blocks(0), [])
    assert_as_scheduled()


def series_with_a_starved_bot(out, starved_moves):
    """The games of a series in which the machine is found starved at these moves of one bot, counted over all tries."""
    moves = count(1)

    class Starved(RandomPlayer):
        def move(self, legal):
            if next(moves) in starved_moves:
                raise StarvedError("the machine is starved.")
            return super().move(legal)

    bots = ["greedy", InProcessBot("mine", make_player=lambda setup: Starved())]
    run_competition(config_from_words(bots, Overrides(seed="1")), Path(out), Request(series=Series(5)))
    return games_in(out)


def test_a_starved_game_of_a_series_is_played_again_from_its_start():
    assert series_with_a_starved_bot("run", {3, 30}) == series_with_a_starved_bot("unbroken", ())


def test_a_series_that_stays_starved_ends_and_can_be_resumed():
    with pytest.raises(StarvedError):
        series_with_a_starved_bot("run", range(30, 1000))
    kept = games_in()
    whole = series_with_a_starved_bot("unbroken", ())
    assert 0 < len(kept) < len(whole)
    assert series_with_a_starved_bot("run", ()) == whole


def test_tables_without_a_core_of_their_own_are_warned_of_once():
    def work(batch):
        played = play_batch(batch, lambda: None)
        played.blocks[0].tally.machine = ["shared_core"]
        return played

    warnings = []
    play_with(work, warnings)
    assert len(warnings) == 1 and "core of its own" in warnings[0] and "fewer --workers" in warnings[0]
