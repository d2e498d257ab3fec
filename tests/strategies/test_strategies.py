"""What every built-in bot promises, and the rules of thumb."""

import subprocess
import sys

import pytest
from support.built_in import move_of
from support.playing import EVERY_TABLE, Crasher, deal, play, refereed, stacked_holdup, stacked_lineup, table

from sevenup_cli.games.game import View
from sevenup_cli.strategies.builtins import new_strategy, strategies_for


class Window:
    """A view with no way through to the game."""

    def __init__(self, game, seat):
        view = View(game, seat)
        self.seat, self.observe, self.new_events = seat, view.observe, view.new_events


def seated(name, game, seat, seed=0, **options):
    bot = new_strategy(name, table(game.name, game.players, **game.rules.to_dict()), options)
    bot.start(Window(game, seat), seed)
    return bot


def advice(name, game, **options):
    return seated(name, game, game.seat, **options).move(game.legal)


@pytest.mark.parametrize("setup", EVERY_TABLE, ids=str)
def test_every_bot_finishes_a_game_beside_a_forfeiter(setup, monkeypatch):
    monkeypatch.setattr("sevenup_cli.engine.evaluator.SAMPLES", 2)
    monkeypatch.setattr("sevenup_cli.engine.holdup.determinization._SWAPS_PER_CLUE", 1)
    for name in strategies_for(setup.variant.name):
        record = refereed(setup, 1, {1: Crasher()}, bot=name)
        assert record.ending
        assert [fault.seat for fault in record.faults] == [1]


@pytest.mark.parametrize("setup", [table("holdup", 4), table("holdup", 2), table("lineup", 3)], ids=str)
@pytest.mark.slow
def test_earlier_games_do_not_change_a_bots_moves(setup):
    for name in strategies_for(setup.variant.name):
        veteran = new_strategy(name, setup, {})
        refereed(setup, 1, {0: veteran})
        assert refereed(setup, 2, {0: veteran}) == refereed(setup, 2, {0: new_strategy(name, setup, {})})


@pytest.mark.parametrize(
    "setup",
    [table("holdup", 4), table("holdup", 5, finish="last"), table("holdup", 7), table("lineup", 4)],
    ids=str,
)
@pytest.mark.slow
def test_an_expert_who_joins_late_plays_like_one_who_watched_all_along(setup):
    for seed in range(4):
        game = deal(setup, seed).new_game()
        watchers = [seated("expert", game, seat, effort=2) for seat in range(setup.players)]
        while game.legal and len(game.moves) < 120:
            if len(game.legal) > 1:
                assert watchers[game.seat].move(game.legal) == advice("expert", game, effort=2)
            game.apply(game.legal[len(game.moves) % len(game.legal)])


@pytest.mark.parametrize("name", strategies_for("holdup"))
def test_every_bot_can_open_with_any_seven_or_after_a_pass(name):
    setup = table("holdup", 3, opening="any")
    games = [deal(setup, seed).new_game() for seed in range(12)]
    first_moves = {move_of(name, game) for game in games}
    for game in games:
        while game.legal == ("pass",):
            game.apply("pass")
        assert move_of(name, game) in game.legal
    assert "pass" in first_moves and len(first_moves - {"pass", "7H"}) > 1


def test_listing_the_bots_does_not_load_numpy():
    code = "import sys, sevenup_cli.strategies; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.slow
def test_playing_needs_no_compiler():
    code = """
import sys
import sevenup_cli.engine.holdup.expert, sevenup_cli.engine.lineup.expert
sys.exit(any(name.startswith(("numba", "sevenup_cli.training")) for name in sys.modules))
"""
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_holdup_tactician_opens_the_way_to_its_own_far_card():
    game = stacked_holdup(["7H 6H 8H KH AC 2C 3C 4C 5C AD 2D 3D 4D", "7C", "7D", "7S"])
    play(game, "7H 7C 7D 7S")
    assert game.legal == ("6H", "8H")
    assert advice("tactician", game) == "8H"


def test_holdup_greedy_sheds_the_card_farthest_from_its_seven():
    game = play(stacked_holdup(["7H 6H 9H KH AC 2C 3C 4C 5C AD 2D 3D 4D", "8H", "7D", "7S"]), "7H 8H 7D 7S")
    assert game.legal == ("6H", "9H")
    assert advice("greedy", game) == "9H"


@pytest.mark.parametrize(
    ("turned_up", "greedy", "tactician"),
    [("2D", "discard", "discard"), ("4D", "discard", "stock"), ("5D", "stock", "stock"), ("KD", "stock", "stock")],
    ids=["missing", "only flips", "of no use", "high"],
)
def test_lineup_rules_of_thumb(turned_up, greedy, tactician):
    # Seat 0 ends up with 4 and 5, slot 4 still face-down. Seat 1 gets 2, 4 and 5, and so discards its last draw.
    slots = ["8C 8D 8H 8S 4C", "9C 4H 9D 9H 9S"]
    game = stacked_lineup(slots, f"5C 2H TC 5H TD 4S TH {turned_up}")
    play(game, "stock " * 8)
    assert game.observe(0).discard[-1] == turned_up
    assert (advice("greedy", game), advice("tactician", game)) == (greedy, tactician)
