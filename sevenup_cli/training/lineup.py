"""The lineup simulator: one learner against rivals who play like `greedy`, `tactician` or `random`.

It adds the hidden cards to the `CardCount` that `expert` keeps in play, and like that it knows only ranks. `learning`
says what a simulator provides.
"""

from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from sevenup_cli.games.cards import DECK
from sevenup_cli.games.deals import Deal
from sevenup_cli.games.game import Setup, score_of
from sevenup_cli.games.lineup import SLOTS, Lineup, LineupObservation
from sevenup_cli.strategies import lineup_expert, network
from sevenup_cli.strategies.lineup_expert import (
    COUNTED_RANK,
    FROM_DISCARD,
    FROM_STOCK,
    HIGH,
    CardCount,
    CardCounter,
    has_rank,
)
from sevenup_cli.strategies.network import Inputs
from sevenup_cli.training.compiling import as_records, compiled, hashed, random_below, share, shuffle

share(network, lineup_expert)

FEATURE_COUNT = lineup_expert.FEATURES.size
GREEDY, TACTICIAN, RANDOM = range(3)
_STYLES = np.array([GREEDY] * 6 + [TACTICIAN] * 3 + [RANDOM])
_RANKS = np.array([COUNTED_RANK[card] for card in DECK])
_SEATS = Lineup.max_players


@dataclass(slots=True)
class Game(CardCount):
    """A whole game, hidden cards included. Both piles have their top card last."""

    seed: int = 0
    seat: int = 0
    learner: int = 0
    won: int = 0
    styles: list[int] = field(default_factory=lambda: [0] * _SEATS)
    stock: list[int] = field(default_factory=lambda: [0] * len(DECK))
    discard: list[int] = field(default_factory=lambda: [0] * len(DECK))
    discard_size: int = 0
    in_piles: list[int] = field(default_factory=lambda: [0] * (SLOTS + 1))
    """By rank: the cards in the two piles together."""
    slots: list[int] = field(default_factory=lambda: [0] * SLOTS * _SEATS)
    """The face-down cards of seat 0, then those of seat 1, and so on."""
    penalties: list[int] = field(default_factory=lambda: [0] * _SEATS)


def blank_games(setup: Setup, amount: int) -> Any:
    """An array of games that are ready to be dealt."""
    largest = _blank_game(setup._replace(players=_SEATS))
    return as_records(_blank_game(setup), amount, largest, wide=("seed", "turns_left"))


def _blank_game(setup: Setup) -> Game:
    first_turn = Deal(setup, b"Every deal looks the same before the first move.").new_game().observe(0)
    assert isinstance(first_turn, LineupObservation)
    return Game(**asdict(CardCounter().count(first_turn)))


@compiled
def deal(game: Game, seed: int) -> None:
    """Deal the cards, and choose the learner's seat and its rivals."""
    for index in range(len(_RANKS)):
        game.stock[index] = _RANKS[index]
    shuffle(game.stock, len(_RANKS), hashed(seed, 0))
    for index in range(len(_RANKS)):
        if index < game.stock_size:
            game.in_piles[game.stock[index]] += 1
        else:
            game.slots[index - game.stock_size] = game.stock[index]
    game.seed = hashed(seed, 1)
    game.learner = random_below(game.players, seed, 2)
    for seat in range(game.players):
        game.styles[seat] = _STYLES[random_below(len(_STYLES), seed, 3 + seat)]


@compiled
def advance(game: Game) -> bool:
    """Play on until the learner has a choice. Returns `False` if the game ends first."""
    while begin_turn(game):
        if not game.discard_size:
            play(game, FROM_STOCK)
        elif game.seat != game.learner:
            play(game, rivals_move(game))
        else:
            return True
    return False


@compiled
def begin_turn(game: Game) -> bool:
    """Refill the stock if it has run out. Returns `False` instead if the game is over."""
    if game.won or not game.turns_left or _is_stalemate(game):
        return False
    if not game.stock_size:
        _reshuffle(game)
    return True


@compiled
def describe(game: Game, inputs: Inputs) -> None:
    game.top_discard = game.discard[game.discard_size - 1]
    game.second_discard = game.discard[game.discard_size - 2] if game.discard_size > 1 else HIGH
    lineup_expert.describe(game, game.seat, inputs)


@compiled
def play(game: Game, move: int) -> None:
    seat = game.seat
    if move == FROM_DISCARD:
        game.discard_size -= 1
        rank = game.discard[game.discard_size]
        game.discarded[rank] -= 1
    else:
        game.stock_size -= 1
        rank = game.stock[game.stock_size]
        game.unseen[rank] -= 1
        game.known_stock[rank] -= game.reshuffled
    game.in_piles[rank] -= 1
    _place_or_discard(game, rank)
    while game.missing[seat] and has_rank(game.face_down[seat], rank):
        game.face_down[seat] ^= 1 << rank
        rank = game.slots[seat * SLOTS + rank - 1]
        game.unseen[rank] -= 1
        _place_or_discard(game, rank)
        if not game.chain:
            break
    game.won = game.missing[seat] == 0
    game.turns_left -= 1
    game.seat = (seat + 1) % game.players


@compiled
def reward(game: Game) -> float:
    """The learner's score. After a win all the other seats tie, and otherwise fewer gaps place higher."""
    for seat in range(game.players):
        gaps = game.missing[seat].bit_count()
        game.penalties[seat] = min(gaps, 1) if game.won else gaps
    return score_of(game.penalties[: game.players], game.learner)


@compiled
def rivals_move(game: Game) -> int:
    """The move of the seat's style, when both piles have cards."""
    seat = game.seat
    if game.styles[seat] == RANDOM:
        return random_below(2, game.seed, -game.turns_left)
    wanted = game.missing[seat]
    if game.styles[seat] == GREEDY:
        wanted |= game.face_down[seat]
    if has_rank(wanted, game.discard[game.discard_size - 1]):
        return FROM_DISCARD
    return FROM_STOCK


@compiled
def _place_or_discard(game: Game, rank: int) -> None:
    if has_rank(game.missing[game.seat], rank):
        game.missing[game.seat] ^= 1 << rank
    else:
        game.discard[game.discard_size] = rank
        game.discard_size += 1
        game.discarded[rank] += 1
        game.in_piles[rank] += 1


@compiled
def _is_stalemate(game: Game) -> bool:
    wanted = available = 0
    for seat in range(game.players):
        wanted |= game.missing[seat] | game.face_down[seat]
    for rank in range(1, SLOTS + 1):
        available |= (game.in_piles[rank] > 0) << rank
    return not wanted & available


@compiled
def _reshuffle(game: Game) -> None:
    """Make a new stock of the discard pile, except for its top card."""
    game.stock_size = game.discard_size - 1
    for index in range(game.stock_size):
        rank = game.stock[index] = game.discard[index]
        game.discarded[rank] -= 1
        game.unseen[rank] += 1
        game.known_stock[rank] += 1
    game.discard[0] = game.discard[game.stock_size]
    game.discard_size = 1
    game.reshuffled = 1
    game.seed = hashed(game.seed, 0)
    shuffle(game.stock, game.stock_size, game.seed)
