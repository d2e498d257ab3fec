"""The deals and guesses of holdup's search, against a list of every way in which the hidden cards can lie."""

from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from support.built_in import endgame, move_of
from support.playing import table, unshuffled

from sevenup_cli.engine.holdup.expert import HoldupPolicy, determinize
from sevenup_cli.engine.holdup.playouts import deal_hidden_cards
from sevenup_cli.games.masks import cards_in


def likelihood(setup, deck, moves, rivals):
    """How likely the rivals are to move so with this deck, if each is a tactician or random at even odds."""
    game = setup.new_game(deck, unshuffled)
    if_careful, if_random = [1] * setup.players, [1] * setup.players
    for move in moves:
        if move not in game.legal:
            return 0
        if game.seat in rivals:
            if_careful[game.seat] = if_careful[game.seat] and move_of("tactician", game) == move
            if_random[game.seat] /= len(game.legal)
        game.apply(move)
    return np.prod([if_careful[rival] + if_random[rival] for rival in rivals])


def odds_of_hands(setup, game):
    """The first rival of the seat to move, and how well each hand that it could hold explains the game."""
    first, second = rivals = [seat for seat in range(3) if seat != game.seat]
    hidden = game.hand(first) + game.hand(second)
    odds = {}
    for hand in combinations(hidden, len(game.hand(first))):
        swap = dict(zip(hidden, [*hand, *(card for card in hidden if card not in hand)], strict=True))
        odds[frozenset(hand)] = likelihood(setup, [swap.get(card, card) for card in game.deck], game.moves, rivals)
    return first, odds


def count_hands(masks):
    return Counter(frozenset(cards_in(mask)) for mask in masks.tolist())


@pytest.mark.slow
@pytest.mark.parametrize(("seed", "opening"), [*((seed, "7H") for seed in range(8)), (0, "any")])
def test_deals_are_uniform_and_guesses_follow_bayes_rule(seed, opening):
    setup = table("holdup", 3, opening=opening)
    game = endgame(setup, seed, 13)
    seen = game.observe(game.seat)
    rival, odds = odds_of_hands(setup, game)
    possible = {hand for hand in odds if odds[hand]}

    dealt = count_hands(deal_hidden_cards(seen, 1000 * len(possible), np.random.PCG64(seed)).hands[rival])
    assert set(dealt) == possible
    assert all(times == pytest.approx(1000, abs=140) for times in dealt.values())

    policy = HoldupPolicy(setup.players, setup.rules, seed, effort=1)
    policy.read_new_events(seen)
    guessed = count_hands(determinize(seen, policy.choices, 40_000, 4000, np.random.PCG64(seed)).hands[rival])
    assert set(guessed) <= possible
    for card in frozenset.union(*odds):
        expected = sum(odds[hand] for hand in odds if card in hand) / sum(odds.values())
        assert sum(guessed[hand] for hand in guessed if card in hand) / 4000 == pytest.approx(expected, abs=0.04)
