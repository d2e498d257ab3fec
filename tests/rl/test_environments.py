"""The environments pass their libraries' own checks, and reward what the referee would."""

import subprocess
import sys
import warnings

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test, seed_test
from support.command import write_bot

from sevenup_cli import Bot, InputError, new_game, position
from sevenup_cli.games.game import score_of
from sevenup_cli.rl import aec_env, gym_env
from sevenup_cli.rl.encoding import action_mask, actions, encode

TABLES = [
    ("holdup", 4, {}),
    ("holdup", 7, {"finish": "last"}),
    ("holdup", 3, {"scoring": "pips", "opening": "any"}),
    ("lineup", 2, {}),
    ("lineup", 4, {"chain": True, "max_turns": 30}),
]
tables = pytest.mark.parametrize(("variant", "players", "rules"), TABLES, ids=str)


@tables
@pytest.mark.filterwarnings("ignore:Observation (is not a NumPy array|space for each agent)")
def test_pettingzoos_own_checks(variant, players, rules):
    api_test(aec_env(variant, players=players, rules=rules), num_cycles=60)
    seed_test(lambda: aec_env(variant, players=players, rules=rules), num_cycles=60)


@tables
def test_gymnasiums_own_check(variant, players, rules):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.filterwarnings("ignore", message=".*Not able to test alternative render modes")
        check_env(gym_env(variant, opponents=["tactician"] * (players - 1), rules=rules, render_mode="ansi"))


@tables
def test_each_agent_ends_with_its_score(variant, players, rules):
    env = aec_env(variant, players, rules)
    env.reset(seed=1)
    rewards = {}
    for agent in env.agent_iter():
        seen, rewards[agent], over, _, _ = env.last()
        assert env.observation_space(agent).contains(seen)
        env.step(None if over else seen["action_mask"].argmax())
    assert rewards == {f"player_{seat}": score_of(env.game.places, seat) for seat in range(players)}


class Counting(Bot):
    games = 0

    def choose(self, observation):
        return observation.legal[-1]

    def on_end(self, outcome):
        self.games += 1


def test_one_agent_gets_real_choices_from_every_seat_and_its_score_at_the_end():
    rival = Counting()
    env = gym_env("holdup", opponents=[rival, Counting, "expert@effort=0"])
    seats = set()
    for seed in range(20):
        _, info = env.reset(seed=seed)
        seats.add(env.seat)
        over = False
        while not over:
            assert info["action_mask"].sum() > 1 and list(info["action_mask"]) == list(env.action_masks())
            _, reward, over, _, info = env.step(env.action_masks().argmax())
        assert reward == score_of(env.game.places, env.seat)
    assert seats == {0, 1, 2, 3} and rival.games >= 20


def test_players_sizes_the_table_of_default_opponents():
    env = gym_env("holdup", players=3)
    env.reset(seed=0)
    assert env.game.players == 3
    with pytest.raises(InputError, match="Leave out 'players'"):
        gym_env("holdup", opponents=["random"], players=3)


def test_an_illegal_action_loses_the_episode():
    env = gym_env("holdup")
    env.reset(seed=0)
    _, reward, over, _, info = env.step(env.action_masks().argmin())
    assert (reward, over, info["illegal"]) == (0, True, True)
    with pytest.raises(InputError, match="Call reset"):
        env.step(0)


def test_a_submission_is_never_an_opponent_in_this_process():
    with pytest.raises(InputError, match="a process of its own"):
        gym_env("holdup", opponents=[write_bot("mine")])


def test_the_holdup_encoding_is_as_documented():
    game = new_game(players=3, rules={"opening": "any"}, deck=_sevens_last())
    for move in ("pass", "7C", "6C"):
        game.apply(move)
    features, cards = encode(game.observe(1)), np.array(actions("holdup")[:52])
    hand, table, *by_seat = features[:-3].reshape(-1, 52)
    assert set(cards[hand == 1]) == set(game.hand(1)) and list(cards[table == 1]) == ["6C", "7C"]
    assert [list(cards[plane == 1]) for plane in by_seat] == [["7C"], ["6C"], [], [], [], ["7C", "7D", "7H", "7S"]]
    assert list(features[-3:] * 52) == pytest.approx([16, 16, 18])


def _sevens_last():
    """Seat 0 of three holds no seven, seat 1 holds all four, and seat 2 holds the six of clubs."""
    deck = [card for card in actions("holdup")[:52] if card[0] != "7" and card != "6C"]
    for place, card in ((1, "7C"), (2, "6C"), (4, "7D"), (7, "7H"), (10, "7S")):
        deck.insert(place, card)
    return deck


def test_the_lineup_encoding_is_as_documented():
    seen = position("lineup", seat=1, lineups=["A", "2 3"], discard="KS KD 4D")
    features = encode(seen)
    assert features[:28].reshape(4, 7).tolist() == [
        [0, 1, 1, 0, 0, 0, 0],
        [1, 0, 0, 1, 1, 1, 1],
        [1, 0, 0, 0, 0, 0, 0],
        [0, 1, 1, 1, 1, 1, 1],
    ]
    top, counts = features[28:54].reshape(2, 13)
    assert (list(np.flatnonzero(top)), counts[3], counts[12]) == ([3], 0.25, 0.5)
    assert list(features[54:]) == pytest.approx([35 / 52, 0, 0]) and list(action_mask(seen)) == [1, 1]


def test_without_the_extra_the_encoding_works_and_the_environments_name_the_fix():
    script = """
import sys
sys.modules["gymnasium"] = sys.modules["pettingzoo"] = None
from sevenup_cli import InputError, new_game, rl
print(rl.encode(new_game().observe(0)).shape)
try:
    rl.gym_env()
except InputError as error:
    print(error)
"""
    said = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert "(524,)" in said and "[rl]" in said


@pytest.mark.parametrize("make", [gym_env, aec_env])
def test_an_action_may_come_in_an_array_of_one(make):
    by_number, by_array = make("lineup"), make("lineup")
    for env, action in ((by_number, 0), (by_array, np.array([0]))):
        env.reset(seed=1)
        env.step(action)
    assert str(by_array.game) == str(by_number.game)
    with pytest.raises(InputError, match="not an action"):
        by_array.step(np.array([0, 1]))
