"""`evaluate` and hints."""

import math
import random
import subprocess
import sys
from dataclasses import dataclass

import pytest
from support.built_in import endgame, exhaustive_search, move_of, score_among_tacticians
from support.command import rows_by_name, sevenup_json, write_bot
from support.playing import EVERY_TABLE, deal, random_positions, table

from sevenup_cli import evaluate, new_game, position
from sevenup_cli.engine.evaluation import hint
from sevenup_cli.engine.reasons import reason_for
from sevenup_cli.errors import InputError
from sevenup_cli.games.game import Observation
from sevenup_cli.games.holdup import HoldupObservation


def choice_in(setup, seed, after=0):
    """A random game at its first choice after this many moves, or else at its first move."""
    for game in random_positions(setup, seed):
        if len(game.moves) >= after and len(game.legal) > 1:
            return game
    return deal(setup, seed).new_game()


@pytest.mark.parametrize("setup", EVERY_TABLE, ids=str)
def test_every_table_gets_an_estimate_for_each_legal_move(setup):
    game = choice_in(setup, 1, after=8)
    estimates = evaluate(game.observe(game.seat), samples=10)
    assert tuple(estimates) == game.legal
    assert all(0 <= value <= 1 and 0 <= margin < 1 for value, margin in estimates.values())


@pytest.mark.parametrize(
    ("setup", "after"),
    [
        (table("holdup", 4), 36),
        (table("holdup", 5, finish="last"), 40),
        (table("holdup", 4, scoring="cards"), 36),
        (table("holdup", 3, scoring="pips", opening="any"), 34),
        (table("lineup", 3, max_turns=18), 9),
    ],
    ids=str,
)
def test_values_are_those_of_tacticians_playing_out_samples_on_the_model(setup, after):
    game = choice_in(setup, 2, after)
    seen, rng = game.observe(game.seat), random.Random(0)
    samples = [seen.sample(rng) for _ in range(200)]
    for move, (value, margin) in evaluate(seen, samples=2000).items():
        expected = sum(score_among_tacticians(sample, move) for sample in samples) / 200
        assert margin > 0
        assert value == pytest.approx(expected, abs=1.5 * margin * math.sqrt(1 + 2000 / 200))


@pytest.mark.slow
def test_the_margin_covers_the_true_value_95_times_in_100():
    game = endgame(table("holdup", 4, scoring="pips"), 1, 24)
    seen, move = game.observe(game.seat), game.legal[0]
    truth = evaluate(seen, samples=20_000)[move].value
    estimates = [evaluate(seen, samples=100, seed=seed)[move] for seed in range(1, 201)]
    assert 180 <= sum(abs(value - truth) <= margin for value, margin in estimates) <= 198


def test_the_scoring_decides_what_a_move_is_worth():
    """Seat 1 goes out next, whatever happens, and seat 2 is left with two of AH, AS and KS."""

    def values(scoring):
        seen = position(hand="AC KD", table="2C-KC AD-QD 2H-KH 2S-QS", hand_sizes=[2, 1, 2], rules={"scoring": scoring})
        return {move: estimate.value for move, estimate in evaluate(seen).items()}

    assert values("places") == {"AC": 0.25, "KD": 0.25}
    assert values("cards") == {"AC": 0.5, "KD": 0.5}
    pips = values("pips")
    assert pips["KD"] == 0.5 and pips["AC"] == pytest.approx(1 / 3, abs=0.05)


@pytest.mark.parametrize(
    "seen",
    [
        position(hand="6H 8H KH AC", table="7H"),
        position(hand="2H", table="7H"),
        position(hand="7H 7C 2D"),
        position(hand="7S 7C 2D", rules={"opening": "any"}),
        position(hand="6H 6H 8H", table="7H 7H", players=7),
        position(hand="6H 8H", table="7H", hand_sizes=[2, 0, 25, 24], rules={"finish": "last"}),
        position(hand="6H 8H KH", table="7H", players=2),
        position("lineup", lineups=["A 2 5", "3"], discard="KS 4D"),
    ],
    ids=range(8),
)
def test_positions_written_by_hand(seen):
    estimates = evaluate(seen, samples=20)
    assert tuple(estimates) == seen.legal
    assert all(0 <= estimate.value <= 1 for estimate in estimates.values())


def test_a_winning_move_is_worth_1():
    assert evaluate(position(hand="8H", table="7H"))["8H"] == (1, 0)
    estimates = evaluate(position("lineup", lineups=["A 2 3 5 6 7", "A 2 3 4 5 6"], discard="KS 4D"))
    assert estimates["discard"] == (1, 0) and estimates["stock"].value < 0.9


@pytest.mark.parametrize("setup", [table("holdup", 4), table("holdup", 7), table("lineup", 2)], ids=str)
def test_the_seed_and_the_observation_decide_the_answer_and_the_hidden_cards_do_not(setup):
    game = choice_in(setup, 3, after=12)
    other_deal = game.observe(game.seat).sample(random.Random(1))
    assert other_deal.deck != game.deck
    first, second = (one.observe(game.seat) for one in (game, other_deal))
    assert evaluate(first, 50, seed=1) == evaluate(second, 50, seed=1) != evaluate(first, 50, seed=2)


def test_two_seats_are_solved():
    setup, verdicts = table("holdup", 2), set()
    winning_cards = exhaustive_search(deal(setup, 0).new_game().deck)
    for game in random_positions(setup, 0):
        if len(game.moves) >= 20 and len(game.legal) > 1:
            expected = {card: (card in winning_cards(game), 0) for card in game.legal}
            assert evaluate(game.observe(game.seat), samples=1) == expected
            verdicts.update(expected.values())
    assert len(verdicts) == 2


@dataclass(frozen=True)
class UnknownObservation(Observation):
    """An observation of a variant that `evaluate` knows nothing of. It happens to be played like holdup."""

    inner: HoldupObservation

    def sample(self, rng):
        return self.inner.sample(rng)

    def to_view(self):
        return {}


def test_another_variant_is_played_out_at_random():
    # Laying QH lets the rival out with KH, and laying KS first leaves it stuck.
    inner = position(hand="QH KS", table="AC-KC AD-KD AH-JH AS-QS", hand_sizes=[2, 1])
    seen = UnknownObservation(inner.players, inner.rules, 0, 0, inner.legal, (), inner)
    assert evaluate(seen, samples=20) == {"QH": (0, 0), "KS": (1, 0)}
    assert reason_for(seen, "QH") == "does best in the long run"


def test_wrong_calls_say_what_to_do():
    game = new_game(seed=1)
    with pytest.raises(InputError, match=r"needs an Observation, but got Holdup.*game\.observe\(game\.seat\)"):
        evaluate(game)
    with pytest.raises(InputError, match=f"seat {game.seat} is to move"):
        evaluate(game.observe((game.seat + 1) % 4))
    for samples in (0, -1, 2.5, "many"):
        with pytest.raises(InputError, match="whole number of at least 1"):
            evaluate(game.observe(game.seat), samples)
    while game.legal:
        game.apply(game.legal[0])
    with pytest.raises(InputError, match="the game is over"):
        evaluate(game.observe(0))


@pytest.mark.slow
def test_evaluate_loads_only_what_a_bot_needs():
    code = """
import sys
from sevenup_cli import evaluate
sys.exit(str({"click", "numba", "psutil", "sqlite3", "yaml"} & set(sys.modules) or "") or None)
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize(
    ("seen", "move", "reason"),
    [
        (position(hand="8H 2C", table="7H"), "8H", "is your only move"),
        (position(hand="6H 8H JH KH", table="7H"), "8H", "leads to 2 of your own cards"),
        (position(hand="6H 8H 9H", table="7H"), "8H", "opens nothing for the others"),
        (position(hand="6H QH", table="7H-JH"), "QH", "frees the fewest cards for the others"),
        (position(hand="6H QH", table="7H-JH", rules={"scoring": "pips"}), "QH", "sheds the most pips"),
        (position(hand="6H QH 7C", table="7H-JH"), "6H", "keeps back a card that holds up more"),
        (position(hand="6H 8H", table="7H"), "6H", "does best in the long run"),
        (position("lineup", lineups=["A", "3"], discard="4D"), "discard", "fills a gap in your line-up"),
        (position("lineup", lineups=["A", "3"], discard="KD"), "stock", "beats a discard that is of no use to you"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_reasons(seen, move, reason):
    assert reason_for(seen, move) == reason


def test_a_reason_never_speaks_more_for_the_move_that_it_condemns():
    seen = position(hand="7D TD JD 8S TS 6S", table="7S 7H")
    assert reason_for(seen, "8S", instead_of="6S") == "leads to 1 of your own cards"
    assert reason_for(seen, "8S", instead_of="7D") == "frees the fewest cards for the others"


@pytest.mark.parametrize("setup", [table("holdup", 4), table("holdup", 7), table("lineup", 2)], ids=str)
def test_a_hint_is_experts_move_unless_another_has_better_chances(setup):
    for after in (8, 16):
        game = choice_in(setup, 1, after)
        advice, experts_move = hint(game.observe(game.seat), samples=100), move_of("expert", game)
        assert tuple(advice.chances) == game.legal and not advice.exact
        assert advice.move == experts_move or advice.chances[advice.move] > advice.chances[experts_move]


def test_a_hint_gives_the_chance_of_winning_and_not_the_score():
    game = choice_in(table("holdup", 4), 1, after=16)
    seen = game.observe(game.seat)
    chances = hint(seen).chances
    for move, estimate in evaluate(seen, samples=1000).items():
        assert estimate.value == pytest.approx(
            chances[move] + (1 - chances[move]) / 3
        )  # A loser ties with two of three.


@pytest.mark.slow
@pytest.mark.usefixtures("sandbox_works")
def test_a_sandboxed_bot_can_call_evaluate():
    source = """
from sevenup_cli import Bot, evaluate

class Searcher(Bot):
    def choose(self, observation):
        values = evaluate(observation, samples=20)
        return max(values, key=lambda move: values[move].value)
"""
    write_bot("searcher", source, "python: bot.py:Searcher\n")
    flags = ["--deals", 1, "--sandbox", "required", "--move-time", "30s"]
    rows = rows_by_name(sevenup_json("match", "./searcher", "random", "greedy", *flags))
    assert (rows["searcher"]["games"], rows["searcher"]["faults"]) == (3, 0)
