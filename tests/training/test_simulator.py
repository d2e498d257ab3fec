"""The trainer's compiled simulator and network, against the game model and the network that plays."""

import json
import random

import numpy as np
import pytest
from support.playing import random_positions, table, unshuffled

from sevenup_cli.engine.holdup import features
from sevenup_cli.engine.holdup.expert import HoldupPolicy
from sevenup_cli.engine.network import MAX_MOVES, WEIGHTS, Inputs, load_network
from sevenup_cli.games.cards import DECK
from sevenup_cli.games.game import score_of
from sevenup_cli.games.masks import NUMBER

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
    from sevenup_cli.training import simulator

    compiled_inputs, inputs = inputs_record(), Inputs()
    for setup in HOLDUP_TABLES:
        for seed in range(12):
            simulated, rng = simulator.blank_games(setup, 1)[0], random.Random(seed)
            simulator.deal(simulated, seed)
            learner = int(simulated["learner"])
            game = setup.new_game([DECK[card] for card in simulated["deck"][: 52 * setup.rules.decks]], unshuffled)
            policy = HoldupPolicy(setup.players, setup.rules, seed, effort=0)
            while True:
                has_choice = simulator.advance(simulated)
                while game.legal and game.hand(learner) and len(game.moves) < simulated["turns"]:
                    (forced,) = game.legal
                    game.apply(forced)
                hands, second_copies = game.masks()
                assert simulated["hands"][: setup.players].tolist() == list(hands)
                assert simulated["second_copies"][: setup.players].tolist() == list(second_copies)
                assert simulated["turns"] == len(game.moves)
                assert has_choice == bool(game.legal and game.hand(learner))
                if not has_choice:
                    break
                seat = game.seat
                policy.read_new_events(game.observe(learner))
                features.describe(policy.history, seat, hands[seat], second_copies[seat], inputs)
                simulator.describe(simulated, compiled_inputs)
                assert used_part(compiled_inputs) == used_part(inputs)
                move = rng.choice(game.legal)
                game.apply(move)
                simulator.play(simulated, NUMBER.get(move, features.NO_CARD))
            while game.legal:
                game.apply(game.legal[0])
            score = score_of(game.places, learner)
            prize = float(score == 1)
            if setup.rules.counts_points:
                prize = game.points[learner] / features.most_points(setup.players, setup.rules)
            elif setup.rules.finish == "first":
                score = prize
            assert simulator.result(simulated) == pytest.approx((score, prize))


def test_the_trainers_network_scores_like_the_one_that_plays_and_has_the_right_gradient():
    from sevenup_cli.training import float_network
    from sevenup_cli.training.compiling import as_records

    layers = json.loads((WEIGHTS / "master_one_deck.json").read_text())
    weights = float_network.imported(layers)
    assert float_network.exported(weights) == layers

    game = next(game for game in random_positions(table("holdup", 4), 1) if game.moves[9:] and len(game.legal) == 2)
    inputs = HoldupPolicy(4, game.rules, seed=0, effort=0).described(game.observe(game.seat))
    record, workspace = as_records(inputs, 1, inputs)[0], float_network.new_workspace()

    def scores_with(weights):
        scores = np.zeros((MAX_MOVES, 2), np.float32)
        float_network.forward(weights, record, workspace, scores)
        return scores[:2]

    in_play = np.array(list(load_network("master_one_deck").outputs(inputs).values()))
    assert scores_with(weights) == pytest.approx(in_play, abs=1e-3)

    weights = float_network.new_weights(features.FEATURES.size, np.random.default_rng(0))
    slopes, gradient = np.array([[1, 0.5], [-2, 1]], np.float32), float_network.new_matrix(len(weights))
    scores_with(weights)
    float_network.backward(weights, record, workspace, slopes, gradient)
    step = 1e-4 * gradient / np.linalg.norm(gradient)
    rise = (slopes * (scores_with(weights + step) - scores_with(weights - step))).sum()
    assert rise == pytest.approx(2 * (gradient * step).sum(), 0.02)
