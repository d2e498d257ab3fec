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
    "setup",
    [table("holdup", 4), table("holdup", 5, finish="last"), table("holdup", 3, scoring="pips", opening="any")],
    ids=str,
)
def test_among_tacticians_the_values_foretell_the_results_better_than_deals_that_only_fit_the_passes(setup):
    error = blind_error = 0
    for seed in range(40):
        game = endgame(setup, seed, 18)
        if game.legal:
            seen, rng = game.observe(game.seat), random.Random(0)
            move, (value, _) = max(evaluate(seen, samples=50).items(), key=lambda item: item[1])
            result = score_among_tacticians(game, move)
            error += (value - result) ** 2
            blind = sum(score_among_tacticians(seen.sample(rng), move) for _ in range(20)) / 20
            blind_error += (blind - result) ** 2
    assert error < blind_error


def test_at_lineup_the_best_value_is_that_of_tacticians_playing_out_samples():
    game = choice_in(table("lineup", 3, max_turns=18), 2, after=9)
    seen, rng = game.observe(game.seat), random.Random(0)
    move, (value, margin) = max(evaluate(seen, samples=2000).items(), key=lambda item: item[1])
    expected = sum(score_among_tacticians(seen.sample(rng), move) for _ in range(200)) / 200
    assert value == pytest.approx(expected, abs=1.5 * margin * math.sqrt(1 + 2000 / 200))


def test_a_move_is_not_charged_for_a_blunder_that_tactician_would_make_later():
    """Seat 2 waits for QD. Either card wins, as long as JD is laid last."""
    table = "AC-KC AD-9D AH-8H AS-KS"
    seen = position(hand="TD JD 9H", table=table, seat=1, hand_sizes=[2, 3, 1, 3], lacks={0: "QD", 3: "QD"})
    assert evaluate(seen)["TD"].value >= evaluate(seen)["9H"].value > 0.5


def test_what_a_rival_lacks_changes_the_values():
    """Seat 1 goes out with KH if it holds that card, and otherwise seat 2 is too late to stop us."""
    cards = {"hand": "QH KS", "table": "3C-KC AD-KD AH-JH AS-QS", "hand_sizes": [2, 1, 2]}
    assert evaluate(position(**cards, lacks={1: "KH 2C"}))["QH"] == (1, 0)
    assert evaluate(position(**cards, lacks={2: "KH"}))["QH"] == (0.25, 0)


@pytest.mark.slow
def test_the_margin_covers_the_true_value_95_times_in_100():
    game = endgame(table("holdup", 4, scoring="pips"), 1, 24)
    seen, move = game.observe(game.seat), game.legal[0]
    truth = evaluate(seen, samples=5000)[move].value
    estimates = [evaluate(seen, samples=100, seed=seed)[move] for seed in range(1, 101)]
    assert sum(abs(value - truth) <= margin for value, margin in estimates) >= 88
    assert sum(abs(value - truth) <= margin / 3 for value, margin in estimates) < 75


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
    assert evaluate(first, 50, seed=1) == evaluate(second, 50, seed=1)
    is_sampled = setup.players != 7  # With two decks, the networks judge alone until the end.
    assert (evaluate(first, 50, seed=1) != evaluate(first, 50, seed=2)) == is_sampled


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
    assert reason_for(seen, "KS", "QH").text == "is rated best by the computer, for no simple reason"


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
    "setup",
    [table("holdup", 4, finish="last"), table("holdup", 3, scoring="pips"), table("holdup", 7), table("lineup", 2)],
    ids=str,
)
def test_a_hint_never_contradicts_its_numbers(setup):
    for after in range(4, 28, 4):
        game = choice_in(setup, after, after)
        advice = hint(game.observe(game.seat), samples=30)
        numbers = list(advice.prospects.values())
        assert next(iter(advice.prospects)) == advice.move and sorted(advice.prospects) == sorted(game.legal)
        assert numbers == sorted(numbers, reverse=not setup.rules.counts_points)


def test_where_points_count_a_hint_sheds_them_even_if_the_place_is_settled():
    """Seat 1 goes out next, and seat 2 is left with more points than either card has."""
    seen = position(hand="AC 2S", table="2C-KC AD-JD AH-QH 3S-KS", hand_sizes=[2, 1, 3], rules={"scoring": "pips"},
                    lacks={1: "KD AS"})  # fmt: skip
    assert hint(seen).prospects == {"2S": 1, "AC": 2}


@pytest.mark.parametrize(
    "setup",
    [
        table("holdup", 3, opening="any"),
        table("holdup", 4, scoring="pips"),
        table("holdup", 5, scoring="cards", decks=2),
    ],
    ids=str,
)
def test_no_value_is_worse_than_the_worst_that_can_happen(setup):
    for game in (game for seed in range(3) for game in random_positions(setup, seed)):
        if len(game.legal) > 1 and len(game.hand(game.seat)) < 5:
            advice, rules = hint(game.observe(game.seat), samples=30), setup.rules
            for move, prospect in advice.prospects.items():
                assert "-" not in advice.figures[move]
                if rules.counts_points:
                    assert prospect <= rules.points_of(game.hand(game.seat)) - rules.points_of([move])
                else:
                    assert advice.estimates[move].value >= 0.25


def test_a_seat_cannot_win_once_another_is_out():
    rules = {"finish": "last", "decks": 2}
    advice = hint(position(hand="6H 9H", table="AC-KC AD-KD 7H-8H 7S-TS", hand_sizes=[2, 0, 35, 35], rules=rules))
    assert set(advice.prospects.values()) == {0} and max(advice.estimates.values()).value <= 0.666667


def test_a_hint_says_when_another_move_is_almost_as_good_or_there_is_none():
    toss_up = hint(position(hand="6H 6S", table="7H 7S"))
    assert {toss_up.move, *toss_up.almost_as_good} == {"6H", "6S"} and not toss_up.drawbacks
    assert hint(position(hand="8H 2C", table="7H")).reason == "is your only move"
    assert hint(position(hand="6H 8H KH", table="7H", hand_sizes=[3, 16, 16, 16])).move == "8H"


def test_master_makes_the_move_that_is_rated_best():
    for seed in range(6):
        game = choice_in(table("holdup", 4), seed, after=20)
        values = evaluate(game.observe(game.seat), samples=400)
        best = max(values.values())
        assert values[move_of("master", game)].value >= best.value - best.margin


def test_a_hint_gives_the_chance_of_winning_and_not_the_score():
    game = choice_in(table("holdup", 4), 1, after=16)
    seen = game.observe(game.seat)
    chances = hint(seen).prospects
    for move, estimate in evaluate(seen, samples=400).items():  # A loser ties with two of three.
        assert estimate.value == pytest.approx(chances[move] + (1 - chances[move]) / 3, abs=1e-5)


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
