"""The review of one seat, and of many."""

import math
import random

import numpy as np
import pytest
from msgspec.structs import replace
from support.built_in import exhaustive_search
from support.playing import Crasher, refereed, table

from sevenup_cli import evaluate
from sevenup_cli.analysis.review import SeatToReview, review_seat, review_seats
from sevenup_cli.engine.evaluator import Values
from sevenup_cli.referee.records import positions, to_lines
from sevenup_cli.strategies.builtins import new_strategy

HOLDUP = table("holdup", 4)


def random_against_tacticians(setup, seed):
    """Seat 0 is `random`."""
    names = ["random", *(f"tactician-{seat}" for seat in range(1, setup.players))]
    record = refereed(setup, seed, {0: new_strategy("random", setup, {})}, names, bot="tactician")
    return replace(record, id=f"game-{seed}")


def reviewed(records, seats, top=5, samples=100):
    chosen = [SeatToReview(to_lines([record]), seat) for record in records for seat in seats]
    return review_seats(chosen, top, samples, workers=1, advance=lambda amount: None)


@pytest.mark.slow
def test_random_gives_away_more_than_tactician_and_its_mistakes_are_real():
    review = reviewed([random_against_tacticians(HOLDUP, seed) for seed in range(20)], (0, 1), top=1000)
    tactician, chance = review.bots
    assert (tactician.name, chance.name, chance.games) == ("tactician-1", "random", 20)
    assert tactician.cost < chance.cost_low < chance.cost < chance.cost_high
    assert len(review.mistakes) == chance.mistakes + tactician.mistakes > 8
    assert [mistake.cost for mistake in review.mistakes] == sorted((one.cost for one in review.mistakes), reverse=True)
    for mistake in review.mistakes:
        values = evaluate(mistake.observation, samples=400)
        assert mistake.cost > mistake.margin
        assert values[mistake.best].value > values[mistake.played].value


@pytest.mark.parametrize("setup", [table("holdup", 4, decks=2), table("lineup", 3)], ids=str)
def test_expert_gives_away_less_than_random_at_every_kind_of_table(setup):
    names = ["random", "expert", "third", "fourth"][: setup.players]
    records = [refereed(setup, seed, {0: new_strategy("random", setup, {})}, names, bot="expert") for seed in range(8)]
    expert, chance = reviewed(records, (0, 1)).bots
    assert expert.name == "expert" and expert.cost_high < chance.cost_low


@pytest.mark.slow
def test_with_two_decks_greedy_gives_away_less_than_random_which_it_beats():
    setup, names = table("holdup", 4, decks=2), ["greedy", "random", "tactician", "expert"]
    weak = {seat: new_strategy(name, setup, {}) for seat, name in enumerate(names[:3])}
    records = [refereed(setup, seed, weak, names, bot="expert") for seed in range(40)]
    cost = {bot.name: bot.cost for bot in reviewed(records, (0, 1), samples=20).bots}
    assert cost["greedy"] < 0.8 * cost["random"]


def test_noise_between_equal_moves_is_neither_a_cost_nor_a_mistake(monkeypatch):
    def noise(evaluator, samples, rng, only_gaps):
        shape = (len(evaluator.seen.legal), samples)
        scores = np.random.default_rng(rng.getrandbits(64)).integers(0, 2, shape).astype(float)
        return Values(scores, scores, scores, 1, list(np.argsort(-scores.mean(axis=1))))

    monkeypatch.setattr("sevenup_cli.engine.evaluator.Evaluator.values", noise)
    reviews = [review_seat(random_against_tacticians(HOLDUP, seed), 0) for seed in range(100)]
    assert sum(review.decisions for review in reviews) > 500
    assert sum(len(review.mistakes) for review in reviews) <= 1
    assert abs(sum(review.cost for review in reviews)) < 1.5 * math.hypot(*(review.margin for review in reviews))


@pytest.mark.slow
def test_at_two_seats_the_mistakes_are_the_moves_that_threw_a_win_away():
    first_judged = 18  # Before this move, the exhaustive search takes too long.
    found = 0
    for seed in range(4):
        record = refereed(table("holdup", 2), seed)
        winning_cards = exhaustive_search(record.deck)
        expected = {}
        for game, move in zip(positions(record), record.moves, strict=False):
            is_judged = len(game.legal) > 1 and len(game.moves) >= first_judged
            if is_judged and winning_cards(game) and move not in winning_cards(game):
                expected[len(game.moves) + 1] = winning_cards(game)
        reviews = [review_seat(record, seat) for seat in (0, 1)]
        mistakes = [mistake for review in reviews for mistake in review.mistakes if mistake.move > first_judged]
        assert {mistake.move for mistake in mistakes} == set(expected)
        assert all(one.best in expected[one.move] and (one.cost, one.margin) == (1, 0) for one in mistakes)
        assert all(review.cost == len(review.mistakes) for review in reviews)
        found += len(mistakes)
    assert found


def test_a_verdict_does_not_depend_on_the_hidden_cards():
    records = (random_against_tacticians(HOLDUP, seed) for seed in range(10))
    record, mistake = next((record, mistake) for record in records for mistake in review_seat(record, 0).mistakes)
    game = mistake.observation.sample(random.Random(0))
    game.apply(mistake.played)
    while game.legal:
        game.apply(game.legal[0])
    other_deal = replace(record, deck=list(game.deck), moves=game.moves, places=list(game.places))
    assert set(other_deal.deck[1::4]) != set(record.deck[1::4])
    assert mistake in review_seat(other_deal, 0).mistakes


@pytest.mark.parametrize(
    "setup", [table("holdup", 4, scoring="pips"), table("holdup", 7), table("lineup", 2, max_turns=20)], ids=str
)
def test_every_choice_of_the_seat_is_a_decision(setup):
    record = refereed(setup, 1)
    review = review_seat(record, 1, samples=30)
    assert review.decisions == sum(game.seat == 1 and len(game.legal) > 1 for game in positions(record)) > 0
    assert review == review_seat(record, 1, samples=30)


def test_a_stand_ins_moves_are_not_charged_to_the_bot():
    (bot,) = reviewed([refereed(HOLDUP, 1, {2: Crasher()})], [2]).bots
    assert (bot.games, bot.forfeits, bot.decisions, bot.cost) == (1, 1, 0, 0)


def test_each_version_of_a_bot_has_a_row_of_its_own():
    record = random_against_tacticians(HOLDUP, 0)
    bots = reviewed([record, replace(record, versions=[2, 1, 1, 1])], (0, 1), samples=30).bots
    assert sorted((bot.name, bot.version, bot.games) for bot in bots) == [
        ("random", 1, 1),
        ("random", 2, 1),
        ("tactician-1", 1, 2),
    ]
