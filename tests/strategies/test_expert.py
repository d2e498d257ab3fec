"""How well `expert` plays, and that it plays the same everywhere."""

import hashlib

import numpy as np
import pytest
from support.built_in import move_of
from support.command import sevenup, write_config
from support.playing import deal, refereed, table

from sevenup_cli import new_game
from sevenup_cli.engine.holdup.playouts import Playouts, deal_hidden_cards
from sevenup_cli.errors import InputError
from sevenup_cli.strategies.builtins import new_strategy, strategies_for
from sevenup_cli.training.strength import Pairing, measure


@pytest.mark.parametrize("variant", ["holdup", "lineup"])
def test_effort_is_a_small_whole_number(variant):
    effort = strategies_for(variant)["expert"].accepts["effort"]
    assert [effort.parse(text) for text in ("0", "5")] == [0, 5]
    for text in ("6", "-1", "high", ""):
        with pytest.raises(InputError, match="from 0 to 5"):
            effort.parse(text)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("trial", "floor"),
    [
        (Pairing("holdup", 4, {}, "expert", "random", 40), 0.63),
        (Pairing("holdup", 4, {}, "tactician", "random", 100), 0.63),
        (Pairing("holdup", 3, {}, "expert", "tactician", 60), 0.51),
        (Pairing("holdup", 4, {"decks": 2}, "expert", "tactician", 10), 0.6),
        (Pairing("holdup", 4, {"scoring": "pips", "opening": "any"}, "expert", "tactician", 60), 0.51),
        (Pairing("lineup", 3, {}, "expert", "random", 30), 0.6),
    ],
    ids=lambda value: "-".join(map(str, value[:5])) if isinstance(value, Pairing) else "",
)
def test_strength(trial, floor):
    assert measure(trial, "tests").score.value > floor


@pytest.mark.slow
@pytest.mark.parametrize("scoring", ["cards", "pips"])
@pytest.mark.parametrize(("rival", "deals"), [("random", 10), ("greedy", 15), ("tactician", 100)])
def test_under_points_it_scores_above_each_other_builtin_by_more_than_the_margin(scoring, rival, deals):
    score = measure(Pairing("holdup", 4, {"scoring": scoring}, "expert", rival, deals), "tests").score
    assert score.value - score.margin > 0.5


def scores_among_tacticians(seen):
    """These owe nothing to the network, as those of `evaluate` do."""
    rng = np.random.PCG64(0)
    playouts = Playouts(seen, deal_hidden_cards(seen, 500, rng).hands)
    return dict(zip(seen.legal, playouts.play(np.zeros((seen.players, 1), int), rng).mean(axis=1), strict=True))


@pytest.mark.slow
def test_where_the_scoring_changes_its_move_the_change_suits_that_scoring():
    gains = {"cards": [], "pips": []}
    for seed in range(20):
        deck = deal(table("holdup", 4), seed).deck
        games = {scoring: new_game(rules={"scoring": scoring}, deck=deck) for scoring in gains}
        while games["pips"].legal:
            moves = {scoring: move_of("expert", game) for scoring, game in games.items()}
            if moves["cards"] != moves["pips"]:
                for scoring, other in (("cards", "pips"), ("pips", "cards")):
                    values = scores_among_tacticians(games[scoring].observe(games[scoring].seat))
                    gains[scoring].append(values[moves[scoring]] - values[moves[other]])
            for game in games.values():
                game.apply(moves["pips"])
    assert sum(gains["cards"]) > 0 and sum(gains["pips"]) > 0


def test_effort_changes_some_endgames():
    setup = table("holdup", 4)

    def moves(effort):
        expert = new_strategy("expert", setup, {"effort": effort})
        return [refereed(setup, seed, {0: expert}, bot="tactician").moves for seed in (5, 30)]

    assert moves(0) != moves(1) != moves(5)


@pytest.mark.parametrize(
    ("setup", "digest"),
    [
        (table("holdup", 4), "66ca0be49f46"),
        (table("holdup", 5, finish="last"), "acc1caec5e41"),
        (table("holdup", 8), "5703c0094868"),
        (table("holdup", 4, scoring="cards"), "70f95cf381c6"),
        (table("holdup", 4, scoring="pips", opening="any"), "226cd273aa70"),
        (table("lineup", 3), "6406de0c4a0a"),
    ],
    ids=str,
)
def test_moves_are_the_same_on_every_machine(setup, digest):
    """Under the rules that the first release has, these are its games."""
    moves = [refereed(setup, seed, bot="expert").moves for seed in range(8)]
    found = hashlib.sha256(repr(moves).encode()).hexdigest()[:12]
    assert found == digest, "If this is meant, raise the bot's `revision`."


@pytest.mark.parametrize(
    ("setup", "reason"),
    [
        (table("lineup", 3), "it does not search at lineup"),
        (table("holdup", 8), "it does not search with two decks"),
        (table("holdup", 2), "it solves two-seat holdup exactly"),
    ],
    ids=str,
)
def test_an_effort_that_changes_nothing_gets_a_warning(setup, reason):
    rivals = [{"name": name, "builtin": "random"} for name in "abcdefgh"]

    def warnings(setup, **options):
        bots = [{"builtin": "expert", "options": options}, *rivals[1 : setup.players]]
        config = write_config(bots=bots, variant=setup.variant.name, players=setup.players, deals=1)
        return sevenup("tournament", config, "--dry-run").stderr

    assert f"expert ignores the option effort, since {reason}." in warnings(setup, effort=3)
    assert "ignores" not in warnings(setup) + warnings(table("holdup", 4), effort=3)
