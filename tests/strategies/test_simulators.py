"""The trainer's compiled simulators and network, against the game model and the network that plays.

Compiling takes most of the time, so each variant has one test, and only one process pays for it.
"""

import json
import random

import numpy as np
import pytest
from support.built_in import move_of
from support.playing import table, unshuffled

from sevenup_cli.games.cards import DECK
from sevenup_cli.games.game import score_of
from sevenup_cli.games.lineup import DISCARD, SLOTS, STOCK
from sevenup_cli.games.masks import NUMBER
from sevenup_cli.strategies import holdup_features, lineup_expert
from sevenup_cli.strategies.holdup_expert import HoldupPolicy
from sevenup_cli.strategies.lineup_expert import COUNTED_RANK, CardCounter
from sevenup_cli.strategies.network import MAX_MOVES, TEMPERATURE, WEIGHTS, Inputs, load_network

pytest.importorskip("numba", reason="training needs numba")
pytestmark = pytest.mark.slow

HOLDUP_TABLES = [
    table("holdup", 4),
    table("holdup", 3, opening="7D"),
    table("holdup", 6, finish="last"),
    table("holdup", 4, scoring="cards", opening="any"),
    table("holdup", 5, scoring="pips"),
    table("holdup", 2, decks=2),
    table("holdup", 12, finish="last"),
    table("holdup", 8, scoring="pips", opening="any"),
]
LINEUP_TABLES = [
    table("lineup", 2),
    table("lineup", 3, chain=True),
    table("lineup", 4),
    table("lineup", 3, max_turns=20),
]


def used_part(inputs):
    """What an `Inputs`, or a record of one, holds."""
    if not isinstance(inputs, Inputs):
        inputs = Inputs(**{name: inputs[name].tolist() for name in inputs.dtype.names})
    by_move = [part[: inputs.move_count] for part in (inputs.moves, inputs.first_group, inputs.last_group)]
    return inputs.features[: inputs.feature_count], inputs.starts[: inputs.group_count], by_move


def inputs_record():
    from sevenup_cli.training.compiling import as_records

    return as_records(Inputs(), 1, Inputs())[0]


def test_the_holdup_simulator_matches_the_model_move_by_move():
    from sevenup_cli.training import holdup as simulator

    compiled_inputs, inputs = inputs_record(), Inputs()
    for setup in HOLDUP_TABLES:
        for seed in range(12):
            simulated, rng = simulator.blank_games(setup, 1)[0], random.Random(seed)
            simulator.deal(simulated, seed)
            simulated["randomness"] = 0
            learner = int(simulated["learner"])
            game = setup.new_game([DECK[card] for card in simulated["deck"][: 52 * setup.rules.decks]], unshuffled)
            policy = HoldupPolicy(setup.players, setup.rules, seed, effort=0)
            while True:
                has_choice = simulator.advance(simulated)
                while game.legal and game.hand(learner) and (game.seat != learner or len(game.legal) == 1):
                    game.apply(move_of("tactician", game))
                hands, second_copies = game.masks()
                assert simulated["hands"][: setup.players].tolist() == list(hands)
                assert simulated["second_copies"][: setup.players].tolist() == list(second_copies)
                assert simulated["turns"] == len(game.moves)
                assert has_choice == bool(game.legal and game.hand(learner))
                if not has_choice:
                    break
                policy.read_new_events(game.observe(learner))
                holdup_features.describe(policy.history, learner, hands[learner], second_copies[learner], inputs)
                simulator.describe(simulated, compiled_inputs)
                assert used_part(compiled_inputs) == used_part(inputs)
                move = rng.choice(game.legal)
                game.apply(move)
                simulator.play(simulated, NUMBER[move])
            while game.legal:
                game.apply(game.legal[0])
            expected = score_of(game.places, learner)
            if setup.rules.finish == "first" and not setup.rules.counts_points:
                expected = float(expected == 1)
            assert simulator.reward(simulated) == pytest.approx(expected)


def test_the_lineup_simulator_matches_the_model_move_by_move():
    from sevenup_cli.training import lineup as simulator

    compiled_inputs, inputs = inputs_record(), Inputs()
    move_numbers = {STOCK: lineup_expert.FROM_STOCK, DISCARD: lineup_expert.FROM_DISCARD}
    endings, reshuffles = set(), 0
    for setup in LINEUP_TABLES:
        for seed in range(12):
            simulated, rng, counter = simulator.blank_games(setup, 1)[0], random.Random(seed), CardCounter()
            simulator.deal(simulated, seed)
            game = lineup_game_like(simulated, setup)
            while game.legal:
                assert simulated["seat"] == game.seat
                assert len(game.legal) == 1 + bool(simulated["discard_size"])
                if len(game.legal) == 2:
                    lineup_expert.describe(counter.count(game.observe(0)), game.seat, inputs)
                    simulator.describe(simulated, compiled_inputs)
                    assert used_part(compiled_inputs) == used_part(inputs)
                    for name, style in (("greedy", simulator.GREEDY), ("tactician", simulator.TACTICIAN)):
                        simulated["styles"] = style
                        assert simulator.rivals_move(simulated) == move_numbers[move_of(name, game)]
                move = rng.choice(game.legal)
                simulator.play(simulated, move_numbers[move])
                goes_on = simulator.begin_turn(simulated)
                game.apply(move)
                assert goes_on == bool(game.legal)
            assert not simulator.advance(simulated)
            assert simulator.reward(simulated) == pytest.approx(score_of(game.places, simulated["learner"]))
            endings.add(game.ending)
            reshuffles += len(game.reshuffles)
    assert reshuffles and endings == {"win", "stalemate", "turn_limit"}


def lineup_game_like(simulated, setup):
    """A game of the model whose deal and reshuffles have the ranks of the simulator's."""

    def cards_with(ranks, cards):
        spare = {rank: [card for card in cards if COUNTED_RANK[card] == rank] for rank in range(SLOTS + 1)}
        return [spare[rank].pop() for rank in ranks]

    def stock():
        return simulated["stock"][: simulated["stock_size"]][::-1].tolist()

    slots = simulated["slots"][: SLOTS * setup.players].reshape(setup.players, SLOTS).T.ravel().tolist()
    return setup.new_game(cards_with(slots + stock(), DECK), lambda cards, number: cards_with(stock(), cards))


def test_the_trainers_network_scores_like_the_one_that_plays_and_has_the_right_gradient():
    from sevenup_cli.training import model
    from sevenup_cli.training.compiling import as_records

    layers = json.loads((WEIGHTS / "lineup.json").read_text())
    weights = model.imported(layers, lineup_expert.FEATURES.size)
    assert model.exported(weights) == layers

    game = table("lineup", 2).new_game(random.Random(1).sample(DECK, 52), unshuffled)
    while len(game.legal) == 1:
        game.apply(STOCK)
    inputs = Inputs()
    lineup_expert.describe(CardCounter().count(game.observe(0)), game.seat, inputs)
    record, workspace = as_records(inputs, 1, inputs)[0], model.new_workspace()

    def scores_with(weights):
        scores = np.zeros(MAX_MOVES, np.float32)
        model.forward(weights, record, workspace, scores)
        return scores[:2]

    assert TEMPERATURE * scores_with(weights) == pytest.approx(
        list(load_network("lineup").scores(inputs).values()), 1e-3
    )

    weights = model.new_weights(lineup_expert.FEATURES.size, np.random.default_rng(0))
    slopes, gradient = np.array([1, -2], np.float32), model.new_matrix(len(weights))
    scores_with(weights)
    model.backward(weights, record, workspace, slopes, gradient)
    step = 1e-3 * gradient / np.linalg.norm(gradient)
    rise = slopes @ (scores_with(weights + step) - scores_with(weights - step))
    assert rise == pytest.approx(2 * (gradient * step).sum(), 0.02)
