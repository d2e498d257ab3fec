"""At every step, the environments give exactly what a plain reading of the documented layout gives."""

import copy
import pickle
import random

import numpy as np
import pytest

from sevenup_cli.games.cards import DECK, RANK
from sevenup_cli.games.holdup import ruled_out
from sevenup_cli.games.masks import BIT
from sevenup_cli.rl import action_mask, actions, aec_env, encode, gym_env

TABLES = [
    ("holdup", 2, {}),
    ("holdup", 4, {}),
    ("holdup", 3, {"scoring": "pips", "opening": "any"}),
    ("holdup", 5, {"decks": 2}),
    ("holdup", 12, {"finish": "last"}),
    ("lineup", 2, {}),
    ("lineup", 4, {"chain": True, "max_turns": 70}),
]
tables = pytest.mark.parametrize(("variant", "players", "rules"), TABLES, ids=str)


def plain_holdup(seen, seats):
    def copies(cards):
        return [cards.count(card) / seen.rules.decks for card in DECK]

    values = copies(seen.hand) + copies([card for row in seen.rows for card in row.cards])
    for seat in seats:
        values += copies([event.card for event in seen.events if event.type == "play" and event.seat == seat])
    lacks = ruled_out(seen)
    values += [bool(lacks[seat] & BIT[card]) for seat in seats for card in DECK]
    return values + [seen.hand_sizes[seat] / (52 * seen.rules.decks) for seat in seats]


def plain_lineup(seen, seats):
    values = []
    for seat in seats:
        values += [rank in seen.lineups[seat] for rank in range(1, 8)]
        values += [slot in seen.face_down[seat] for slot in range(1, 8)]
    ranks = [RANK[card] for card in seen.discard]
    values += [ranks[-1:] == [rank] for rank in range(1, 14)]
    values += [ranks.count(rank) / 4 for rank in range(1, 14)]
    kinds = [event.type for event in seen.events]
    return [*values, seen.stock_size / 52, kinds.count("draw") / seen.rules.max_turns, "reshuffle" in kinds]


def check(features, mask, seen):
    seats = [(seen.seat + step) % seen.players for step in range(seen.players)]
    plain = np.array({"holdup": plain_holdup, "lineup": plain_lineup}[seen.variant](seen, seats), np.float32)
    legal = np.array([move in seen.legal for move in actions(seen.variant)], np.int8)
    for given, expected in ((features, plain), (encode(seen), plain), (mask, legal), (action_mask(seen), legal)):
        np.testing.assert_array_equal(given, expected, strict=True)
        given.fill(9)  # What a caller does to an array must not show in a later one.


@tables
def test_any_agent_may_observe_at_any_step(variant, players, rules):
    rng = random.Random(0)
    env = aec_env(variant, players, rules)
    for seed in range(4):
        env.reset(seed=seed)
        while True:
            for seat in rng.sample(range(players), rng.randrange(3)):
                given = env.observe(f"player_{seat}")
                check(given["observation"], given["action_mask"], env.game.observe(seat))
            if not env.game.legal:
                break
            env.step(actions(variant).index(rng.choice(env.game.legal)))


@tables
def test_one_agent_observes_its_seat(variant, players, rules):
    rng = random.Random(0)
    env = gym_env(variant, rules=rules, players=players)
    for seed in range(6):
        features, info = env.reset(seed=seed)
        while env.game.legal:
            check(features, info["action_mask"], env.game.observe(env.seat))
            features, *_, info = env.step(actions(variant).index(rng.choice(env.game.legal)))
        check(features, info["action_mask"], env.game.observe(env.seat))


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_of_an_environment_plays_on_by_itself(clone):
    env = aec_env()
    twin = clone(env)
    for _ in range(20):
        twin.step(twin.last()[0]["action_mask"].argmax())
    for each in (env, twin):
        given = each.observe("player_1")
        check(given["observation"], given["action_mask"], each.game.observe(1))
    assert not env.game.moves
