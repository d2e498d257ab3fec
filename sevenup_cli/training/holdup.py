"""The holdup simulator: one learner against rivals who follow the rule of `tactician`, or chance, or some of each.

It adds the hidden hands to the `History` that `expert` keeps in play. `learning` says what a simulator provides.
"""

from dataclasses import asdict, dataclass, field
from typing import Any

from sevenup_cli.games.cards import DECK
from sevenup_cli.games.game import Setup, score_of
from sevenup_cli.games.holdup import Holdup, HoldupRules
from sevenup_cli.games.masks import NUMBER
from sevenup_cli.strategies import holdup_features, holdup_playouts, network
from sevenup_cli.strategies.holdup_features import (
    ARMS_PER_DECK,
    History,
    has_card,
    next_move_is_forced_opening,
    open_cards,
    pips_in,
    record_pass,
    record_play,
)
from sevenup_cli.strategies.holdup_playouts import priority_of
from sevenup_cli.strategies.network import Inputs
from sevenup_cli.training.compiling import as_records, compiled, hashed, lowest_bit, random_below, share, shuffle

share(network, holdup_features, holdup_playouts)

FEATURE_COUNT = holdup_features.FEATURES.size
_SEATS = Holdup.max_players
_DECK_SIZE = len(DECK)
_NEVER, _SOMETIMES, _ALWAYS = 0, 4, 16
_MIXED_RIVALS = (_NEVER, _SOMETIMES, _ALWAYS)
_RANDOM_TABLES, _TACTICIAN_TABLES = 72, 20
"""In 100 tables. The rest are mixed. Moves matter less against chance, so it takes more games to learn them."""


@dataclass(slots=True)
class Game(History):
    """A whole game, hidden cards included."""

    counts_points: int = 0
    opening: int = 0
    """The number of the opening card, if it is forced."""
    seed: int = 0
    seat: int = 0
    learner: int = 0
    seats_out: int = 0
    deck: list[int] = field(default_factory=lambda: [0] * 2 * _DECK_SIZE)
    hands: list[int] = field(default_factory=lambda: [0] * _SEATS)
    second_copies: list[int] = field(default_factory=lambda: [0] * _SEATS)
    randomness: list[int] = field(default_factory=lambda: [0] * _SEATS)
    """By seat: how many moves in 16 it makes at random."""
    points: list[int] = field(default_factory=lambda: [0] * _SEATS)


def blank_games(setup: Setup, amount: int) -> Any:
    """An array of games that are ready to be dealt."""
    rules = setup.rules
    assert isinstance(rules, HoldupRules)
    game = Game(**asdict(History.at_deal(setup.players, rules)))
    game.counts_points = int(rules.counts_points)
    game.opening = NUMBER.get(rules.opening, 0)
    largest = Game(**asdict(History.at_deal(_SEATS, Holdup.full_rules(_SEATS, {}))))
    largest.step = largest.waited = largest.preferred = [[0] * (_DECK_SIZE + 1)] * _SEATS
    return as_records(game, amount, largest, wide=("layers", "seed", "hands", "second_copies"))


@compiled
def deal(game: Game, seed: int) -> None:
    """Deal the cards, and choose the learner's seat and its rivals."""
    cards = _DECK_SIZE * game.arms // ARMS_PER_DECK
    for index in range(cards):
        game.deck[index] = index % _DECK_SIZE
    shuffle(game.deck, cards, hashed(seed, 0))
    for index in range(cards):
        seat, bit = index % game.players, 1 << game.deck[index]
        game.second_copies[seat] |= game.hands[seat] & bit
        game.hands[seat] |= bit
    while game.opening_is_forced and not has_card(game.hands[game.seat], game.opening):
        game.seat += 1

    game.seed = hashed(seed, 1)
    game.learner = random_below(game.players, seed, 2)
    kind_of_table = random_below(100, seed, 3)
    for seat in range(game.players):
        if kind_of_table < _RANDOM_TABLES:
            game.randomness[seat] = _ALWAYS
        elif kind_of_table < _RANDOM_TABLES + _TACTICIAN_TABLES:
            game.randomness[seat] = _NEVER
        else:
            game.randomness[seat] = _MIXED_RIVALS[random_below(len(_MIXED_RIVALS), seed, 4 + seat)]


@compiled
def advance(game: Game) -> bool:
    """Play on until the learner has a choice. Returns `False` if its result is settled first."""
    seats_out_at_end = game.players - 1 if game.to_last else 1
    while game.hand_sizes[game.learner] and game.seats_out < seats_out_at_end:
        legal = legal_cards(game)
        if not legal:
            record_pass(game, game.seat)
            _next_turn(game)
        elif legal.bit_count() == 1:
            play(game, lowest_bit(legal))
        elif game.seat != game.learner:
            play(game, _rivals_card(game, legal))
        else:
            return True
    return False


@compiled
def legal_cards(game: Game) -> int:
    """The mask of the cards that the seat to move may lay."""
    if next_move_is_forced_opening(game):
        return 1 << game.opening
    return game.hands[game.seat] & open_cards(game)


@compiled
def describe(game: Game, inputs: Inputs) -> None:
    holdup_features.describe(game, game.seat, game.hands[game.seat], game.second_copies[game.seat], inputs)


@compiled
def play(game: Game, card: int) -> None:
    seat, bit = game.seat, 1 << card
    record_play(game, seat, card)
    if game.second_copies[seat] & bit:
        game.second_copies[seat] ^= bit
    else:
        game.hands[seat] ^= bit
    if game.hand_sizes[seat] == 0:
        game.seats_out += 1
    _next_turn(game)


@compiled
def reward(game: Game) -> float:
    """The learner's score. Where all losers tie, it is 1 for a win and 0 for a loss, which ranks moves alike."""
    if game.counts_points:
        for seat in range(game.players):
            game.points[seat] = game.hand_sizes[seat]
            if game.counts_pips:
                game.points[seat] = pips_in(game.hands[seat]) + pips_in(game.second_copies[seat])
        return score_of(game.points[: game.players], game.learner)
    if game.hand_sizes[game.learner]:
        return 0.0
    return (game.players - game.seats_out) / (game.players - 1)


@compiled
def _next_turn(game: Game) -> None:
    """Pass the turn to the next seat that still has cards."""
    while True:
        game.seat += 1
        if game.seat == game.players:
            game.seat = 0
        if game.hand_sizes[game.seat]:
            return


@compiled
def _rivals_card(game: Game, legal: int) -> int:
    luck = hashed(game.seed, game.turns)
    at_random = luck % _ALWAYS < game.randomness[game.seat]
    best_card, best_priority = 0, -1
    while legal:
        card: int = lowest_bit(legal)
        legal ^= 1 << card
        priority = hashed(luck, card) if at_random else priority_of(game.hands[game.seat], card)
        if priority > best_priority:
            best_card, best_priority = card, priority
    return best_card
