"""A sample fits its observation, owes nothing to the real hidden cards, and favours no deal over another."""

import pickle
import random
from collections import Counter
from functools import partial
from itertools import combinations, permutations

import pytest
from support.playing import EVERY_TABLE, deal, random_positions, table, unshuffled

from sevenup_cli import IllegalMove, InputError, position
from sevenup_cli.games.holdup import Pass
from sevenup_cli.referee.records import recorded_stock

every_table = pytest.mark.parametrize("setup", EVERY_TABLE, ids=str)


def replayed(setup, deck, moves, reshuffles=()):
    """The game that this deck and these moves lead to, or None if the rules do not allow them."""
    game = setup.new_game(deck, partial(recorded_stock, reshuffles, None) if reshuffles else unshuffled)
    try:
        for move in moves:
            game.apply(move)
    except IllegalMove:
        return None
    return game


def cards_by_seat(game):
    return [sorted(game.deck[seat :: game.players]) for seat in range(game.players)]


def some_positions(setup, seed, every):
    return (game for game in random_positions(setup, seed) if game.legal and len(game.moves) % every == 0)


@every_table
def test_a_sample_is_a_game_that_could_have_led_to_its_observation(setup):
    rng = random.Random(0)
    for seed in range(2):
        for game in some_positions(setup, seed, 13):
            for seat in (game.seat, rng.randrange(setup.players)):
                seen = game.observe(seat)
                sample = seen.sample(rng)
                assert (sample.observe(seat), sample.moves) == (seen, game.moves)
                assert sorted(sample.deck) == sorted(game.deck)
                again = replayed(setup, sample.deck, game.moves, sample.reshuffles)
                assert again.observe(seat) == seen
                assert (again.seat, again.legal) == (sample.seat, sample.legal)


@every_table
def test_a_sample_plays_on_as_a_dealt_game_would(setup):
    rng = random.Random(1)
    for game in some_positions(setup, 2, 45):
        sample = game.observe(0).sample(rng)
        while sample.legal:
            sample.apply(rng.choice(sample.legal))
        again = replayed(setup, sample.deck, sample.moves, sample.reshuffles)
        assert (again.outcome, again.events) == (sample.outcome, sample.events)


@every_table
def test_a_sample_does_not_depend_on_the_real_hidden_cards(setup):
    other_deals = 0
    for game in some_positions(setup, 3, 25):
        twin = game.observe(game.seat).sample(random.Random(1))
        other_deals += cards_by_seat(twin) != cards_by_seat(game)
        from_game, from_twin = (one.observe(game.seat).sample(random.Random(2)) for one in (game, twin))
        assert (from_game.deck, from_game.reshuffles) == (from_twin.deck, from_twin.reshuffles)
    hides_nothing = (setup.variant.name, setup.players) == ("holdup", 2)
    assert other_deals or hides_nothing


def assert_uniform(counts, possible):
    """Every possible deal turns up and no other, and Pearson's statistic is within five deviations of its mean."""
    assert set(counts) == set(possible)
    expected = counts.total() / len(possible)
    statistic = sum((count - expected) ** 2 / expected for count in counts.values())
    freedom = len(possible) - 1
    assert statistic <= freedom + 5 * (2 * freedom) ** 0.5


def ways_to_share(cards, sizes):
    if not sizes:
        yield ()
        return
    for hand in combinations(cards, sizes[0]):
        for rest in ways_to_share([card for card in cards if card not in hand], sizes[1:]):
            yield (frozenset(hand), *rest)


def deals_that_fit(setup, game, rivals):
    """Tries every way to share out the hidden cards, by refereeing the game again with each."""
    hidden = [card for rival in rivals for card in game.hand(rival)]
    ways = list(ways_to_share(hidden, [len(game.hand(rival)) for rival in rivals]))
    fitting = []
    for hands in ways:
        deck = list(game.deck)
        for rival, hand in zip(rivals, hands, strict=True):
            for old, new in zip(game.hand(rival), hand, strict=True):
                deck[game.deck.index(old)] = new
        if replayed(setup, deck, game.moves):
            fitting.append(hands)
    return fitting, len(ways)


@pytest.mark.parametrize(
    "setup", [table("holdup", 3), table("holdup", 4), table("holdup", 5, finish="last", opening="any")], ids=str
)
def test_holdup_samples_are_uniform_over_the_deals_that_fit(setup):
    rng = random.Random(4)
    narrowed_by_passes = 0
    for seed in range(200):
        for game in random_positions(setup, seed):
            seen = game.observe(game.seat)
            if sum(seen.hand_sizes) - len(seen.hand) <= 6:
                break
        if not game.legal or not any(isinstance(event, Pass) for event in seen.events[-6:]):
            continue
        rivals = [seat for seat in range(setup.players) if seat != seen.seat]
        fitting, ways = deals_that_fit(setup, game, rivals)
        samples = (seen.sample(rng) for _ in range(60 * len(fitting)))
        assert_uniform(Counter(tuple(frozenset(one.hand(rival)) for rival in rivals) for one in samples), fitting)
        narrowed_by_passes += 2 < len(fitting) < ways
        if narrowed_by_passes == 4:
            break
    assert narrowed_by_passes == 4


def test_lineup_samples_are_uniform_over_the_deals_that_are_no_stalemate():
    # Every line-up lacks only a 7. The four 7s and a King are hidden: one in each slot 7, and one in the stock.
    # If the King were the stock, no card in the piles would be of use, and the game would be over.
    seen = position("lineup", lineups=["A 2 3 4 5 6"] * 4, discard="8C-KC 8D-KD 8H-KH 8S-QS")
    rng = random.Random(5)
    samples = (seen.sample(rng) for _ in range(2000))
    counts = Counter((*sample.deck[24:28], sample.deck[-1]) for sample in samples)
    assert_uniform(counts, [order for order in permutations(["7C", "7D", "7H", "7S", "KS"]) if order[-1] != "KS"])


def test_two_decks_find_a_deal_that_fits_even_when_passes_leave_few():
    rng = random.Random(6)
    for players in (3, 6, 12):
        setup = table("holdup", players, decks=2, finish="last")
        for seed in range(4):
            for game in some_positions(setup, seed, 9):
                sample = game.observe(game.seat).sample(rng)
                assert replayed(setup, sample.deck, game.moves).observe(game.seat) == game.observe(game.seat)


def test_an_observation_that_has_been_sampled_still_pickles():
    seen = deal(table("holdup", 4), 0).new_game().observe(0)
    deck = seen.sample(random.Random(1)).deck
    assert pickle.loads(pickle.dumps(seen)).sample(random.Random(1)).deck == deck


def test_a_finished_game_has_nothing_to_sample():
    *_, game = random_positions(table("holdup", 4), 0)
    with pytest.raises(InputError, match="the game is over"):
        game.observe(0).sample(random.Random(0))
