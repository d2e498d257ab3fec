"""Plays holdup in compiled code. It adds the hidden hands to the `History` that the networks are given in play."""

from dataclasses import asdict, dataclass, field
from typing import Any

from sevenup_cli.engine import network
from sevenup_cli.engine.holdup import features
from sevenup_cli.engine.holdup.features import (
    ARMS_PER_DECK,
    NO_CARD,
    History,
    has_card,
    most_points,
    next_move_is_forced_opening,
    open_cards,
    pips_in,
    record_pass,
    record_play,
)
from sevenup_cli.engine.network import Inputs
from sevenup_cli.games.cards import DECK
from sevenup_cli.games.game import Setup, score_of
from sevenup_cli.games.holdup import Holdup, HoldupRules
from sevenup_cli.games.masks import NUMBER
from sevenup_cli.training.compiling import as_records, compiled, hashed, lowest_bit, random_below, share, shuffle

share(network, features)

_SEATS = Holdup.max_players
_DECK_SIZE = len(DECK)


@dataclass(slots=True)
class Game(History):
    """A whole game, hidden cards included."""

    counts_points: int = 0
    opening: int = 0
    """The number of the opening card, if it is forced."""
    most_points: int = 0
    seat: int = 0
    learner: int = 0
    seats_out: int = 0
    deck: list[int] = field(default_factory=lambda: [0] * 2 * _DECK_SIZE)
    hands: list[int] = field(default_factory=lambda: [0] * _SEATS)
    second_copies: list[int] = field(default_factory=lambda: [0] * _SEATS)
    points: list[int] = field(default_factory=lambda: [0] * _SEATS)


def blank_games(setup: Setup, amount: int) -> Any:
    """Return an array of games that are ready to be dealt."""
    rules = setup.rules
    assert isinstance(rules, HoldupRules)
    game = Game(**asdict(History.at_deal(setup.players, rules)))
    game.counts_points = int(rules.counts_points)
    game.most_points = most_points(setup.players, rules)
    game.opening = NUMBER.get(rules.opening, 0)
    largest = Game(**asdict(History.at_deal(_SEATS, Holdup.full_rules(_SEATS, {}))))
    largest.step = largest.waited = largest.preferred = [[0] * (_DECK_SIZE + 1)] * _SEATS
    return as_records(game, amount, largest, wide=("layers", "hands", "second_copies"))


@compiled
def deal(game: Game, seed: int) -> None:
    """Deal the cards, and choose the learner's seat."""
    cards = _DECK_SIZE * game.arms // ARMS_PER_DECK
    for index in range(cards):
        game.deck[index] = index % _DECK_SIZE
    shuffle(game.deck, cards, hashed(seed, 0))
    for index in range(cards):
        seat = index % game.players
        bit = 1 << game.deck[index]
        game.second_copies[seat] |= game.hands[seat] & bit
        game.hands[seat] |= bit
    while game.opening_is_forced and not has_card(game.hands[game.seat], game.opening):
        game.seat += 1

    game.learner = random_below(game.players, seed, 2)


@compiled
def advance(game: Game) -> bool:
    """Make the rivals' forced moves. Returns `False` once the learner's result is settled."""
    seats_out_at_end = game.players - 1 if game.to_last else 1
    while game.hand_sizes[game.learner] and game.seats_out < seats_out_at_end:
        legal = game.hands[game.seat] & open_cards(game)
        if next_move_is_forced_opening(game):
            play(game, game.opening)
        elif game.seat == game.learner or legal.bit_count() > 1:
            return True
        else:
            play(game, lowest_bit(legal) if legal else NO_CARD)
    return False


@compiled
def describe(game: Game, inputs: Inputs) -> None:
    features.describe(game, game.seat, game.hands[game.seat], game.second_copies[game.seat], inputs)


@compiled
def play(game: Game, card: int) -> None:
    seat = game.seat
    bit = 1 << card
    if card == NO_CARD:
        record_pass(game, seat)
    else:
        record_play(game, seat, card)
        game.hands[seat] ^= bit & ~game.second_copies[seat]
        game.second_copies[seat] &= ~bit
        game.seats_out += game.hand_sizes[seat] == 0
    game.seat = (seat + 1) % game.players
    while not game.hand_sizes[game.seat]:
        game.seat = (game.seat + 1) % game.players


@compiled
def result(game: Game) -> tuple[float, float]:
    """Return the learner's score and prize, from 0 to 1.

    Where all losers tie, a loss scores 0, which ranks moves alike.
    """
    if game.counts_points:
        for seat in range(game.players):
            game.points[seat] = game.hand_sizes[seat]
            if game.counts_pips:
                game.points[seat] = pips_in(game.hands[seat]) + pips_in(game.second_copies[seat])
        return score_of(game.points[: game.players], game.learner), game.points[game.learner] / game.most_points
    if game.hand_sizes[game.learner]:
        return 0.0, 0.0
    return (game.players - game.seats_out) / (game.players - 1), 1.0 if game.seats_out == 1 else 0.0
