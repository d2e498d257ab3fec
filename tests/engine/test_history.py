"""The history that `expert` keeps, against the game model."""

import pytest
from support.playing import random_positions, table

from sevenup_cli.engine.holdup.expert import HoldupPolicy
from sevenup_cli.engine.holdup.features import ARMS_PER_DECK, STEPS, card_at, describe
from sevenup_cli.engine.network import Inputs
from sevenup_cli.games.cards import DECK, RANK
from sevenup_cli.games.masks import layers_of, mask_of


@pytest.mark.parametrize(
    "setup",
    [
        table("holdup", 4),
        table("holdup", 5, finish="last", opening="any"),
        table("holdup", 2, decks=2),
        table("holdup", 12, scoring="pips"),
    ],
    ids=str,
)
def test_the_history_matches_the_model_move_by_move(setup):
    for seed in range(3):
        policy, inputs = HoldupPolicy(setup.players, setup.rules, seed, effort=0), Inputs()
        for game in random_positions(setup, seed):
            seen = game.observe(game.seat)
            policy.read_new_events(seen)
            history = policy.history
            heads = [[], []]
            for arm, step in enumerate(history.head_step):
                if step < STEPS:
                    heads[arm // ARMS_PER_DECK].append(DECK[card_at(arm, step)])
            assert history.layers == list(layers_of(seen.rows, setup.rules.decks)) == list(map(mask_of, heads))
            assert (history.turns, tuple(history.hand_sizes)) == (len(game.moves), seen.hand_sizes)
            assert history.pips_left == sum(RANK[card] for seat in range(game.players) for card in game.hand(seat))
            if len(game.legal) > 1:
                hands, second_copies = game.masks()
                describe(history, game.seat, hands[game.seat], second_copies[game.seat], inputs)
                assert sorted(DECK[card] for card in inputs.moves[: inputs.move_count]) == sorted(game.legal)
