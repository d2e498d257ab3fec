"""Solves two-seat holdup with one deck, where the rival holds whatever we do not.

A suit is in one of 50 *states*: unopened, or `7 * below + above`, which count the cards laid on either side of its 7.
All 50^4 positions are solved backwards from the end, so every deal takes the same time and memory.

To do that quickly, one 64-bit *word* holds the answers for every state of the last suit, one in each bit. The states of
the other three suits together give the word's index in an array. A *set of states* is such a word too.
"""

from collections.abc import Collection, Iterable, Sequence

import numpy as np

from sevenup_cli.engine.holdup.features import STEPS, SUIT_SIZE
from sevenup_cli.engine.holdup.playouts import Integers
from sevenup_cli.games.cards import SUITS, card_of
from sevenup_cli.games.holdup import PASS, HoldupObservation
from sevenup_cli.games.masks import ACE, KING, SEVEN, SUIT_MASKS, Row, cards_in, mask_of

_US, _RIVAL = 0, 1
_ONLY_SEVEN = 0
_UNOPENED = STEPS * STEPS
_STATES = _UNOPENED + 1
_NO_MOVE = _STATES
"""An extra state, to which a move leads if the player does not have it. The other player always wins there."""
_ONE_MORE_BELOW, _ONE_MORE_ABOVE = STEPS, 1
"""What a card adds to the state of its suit."""
_STRIDES = ((_STATES + 1) ** 2, _STATES + 1, 1)
"""What the state of each of the first three suits counts for in a word's index."""
_EVERY_STATE = -1


def is_solvable(seen: HoldupObservation) -> bool:
    """Whether the seat can tell where every card is. Under any scoring, the seat that goes out first then wins."""
    return seen.players == 2 and seen.rules.decks == 1


def _row_in(suit: str, state: int) -> list[Row]:
    """Return the row that lies on the table in this state, if there is one."""
    if state == _UNOPENED:
        return []
    below, above = divmod(state, STEPS)
    return [Row(suit, SEVEN - below, SEVEN + above)]


def _state_of(row: Row) -> int:
    return (SEVEN - row.low) * _ONE_MORE_BELOW + (row.high - SEVEN) * _ONE_MORE_ABOVE


def _moves_from(suit: str, state: int) -> dict[str, int]:
    """Return the cards that a suit takes in this state, and the state that follows each."""
    if state == _UNOPENED:
        return {card_of(SEVEN, suit): _ONLY_SEVEN}
    (row,) = _row_in(suit, state)
    moves = {}
    if row.low > ACE:
        moves[card_of(row.low - 1, suit)] = state + _ONE_MORE_BELOW
    if row.high < KING:
        moves[card_of(row.high + 1, suit)] = state + _ONE_MORE_ABOVE
    return moves


def _laid_in(suit: str, state: int) -> list[str]:
    return [card for row in _row_in(suit, state) for card in row.cards]


_CARDS_LAID = np.array([len(_laid_in(SUITS[0], state)) for state in range(_STATES)])


class _Holding:
    """One player's cards in one suit, and what it can do with them in each state.

    `can_open`, `can_go_down`, `can_go_up`, `stuck` and `out` are sets of states. `successors` has two rows, since a
    player has at most two moves in a suit. They give the state that follows each state, or `_NO_MOVE`.
    """

    def __init__(self, suit: str, cards: Collection[str]) -> None:
        self.successors = np.full((2, _STATES), _NO_MOVE)
        self.can_open = self.can_go_down = self.can_go_up = self.stuck = self.out = 0
        for state in range(_STATES):
            bit = 1 << state
            successors = [after for card, after in _moves_from(suit, state).items() if card in cards]
            self.successors[: len(successors), state] = successors
            if not successors:
                self.stuck |= bit
            elif state == _UNOPENED:
                self.can_open |= bit
            if state + _ONE_MORE_BELOW in successors:
                self.can_go_down |= bit
            if state + _ONE_MORE_ABOVE in successors:
                self.can_go_up |= bit
            if set(cards) <= set(_laid_in(suit, state)):
                self.out |= bit


class Solution:
    """Who wins from each position that can follow, if both play perfectly. We hold `hand`."""

    def __init__(self, hand: Iterable[str]) -> None:
        ours = mask_of(hand)
        self._holdings = [
            [_Holding(suit, cards_in(cards & SUIT_MASKS[suit])) for suit in SUITS] for cards in (ours, ~ours)
        ]
        self._wins = np.full((2, (_STATES + 1) ** 3), _EVERY_STATE, np.int64)
        """By player and index: the states of the last suit in which that player wins, if it is to move."""
        states = np.indices((_STATES,) * 3).reshape(3, -1)
        laid = _CARDS_LAID[states].sum(axis=0)
        for amount in range(3 * SUIT_SIZE, -1, -1):
            self._solve(states[:, laid == amount])

    def wins(self, rows: Sequence[Row], move: str) -> bool:
        """Whether we can force a win by making this legal move, with these rows on the table."""
        states = dict.fromkeys(SUITS, _UNOPENED) | {row.suit: _state_of(row) for row in rows}
        if move != PASS:
            suit = move[1]
            states[suit] = _moves_from(suit, states[suit])[move]
        *first_three, last = states.values()
        rival_wins = int(self._wins[_RIVAL, np.dot(first_three, _STRIDES)])
        return not (rival_wins >> last) & 1

    def _solve(self, states: Integers) -> None:
        """Solve the words for these states of the first three suits. All words with more cards laid are solved."""
        index = np.dot(_STRIDES, states)
        wins_in_other_suit, stuck, out = np.zeros((3, 2, len(index)), np.int64)
        for player, other_player in ((_US, _RIVAL), (_RIVAL, _US)):
            *first_three, last = self._holdings[player]
            stuck[player], out[player] = last.stuck, last.out
            for holding, state, stride in zip(first_three, states, _STRIDES, strict=True):
                for successor in holding.successors:
                    index_after = index + (successor[state] - state) * stride
                    wins_in_other_suit[player] |= ~self._wins[other_player, index_after]
                stuck[player] *= (holding.stuck >> state) & 1
                out[player] *= (holding.out >> state) & 1

        # Reversing an array swaps the two players.
        last_suit = [holdings[-1] for holdings in self._holdings]
        can_open = np.array([[holding.can_open] for holding in last_suit])
        can_go_down = np.array([[holding.can_go_down] for holding in last_suit])
        can_go_up = np.array([[holding.can_go_up] for holding in last_suit])
        other_is_still_in = ~out[::-1]
        wins = out
        for _ in range(SUIT_SIZE + 1):  # Each round settles the positions with one card fewer in the last suit.
            other_loses = ~wins[::-1]
            by_opening = ((other_loses & (1 << _ONLY_SEVEN)) << _UNOPENED) & can_open
            by_going_down = (other_loses >> _ONE_MORE_BELOW) & can_go_down
            by_going_up = (other_loses >> _ONE_MORE_ABOVE) & can_go_up
            by_laying = wins_in_other_suit | by_opening | by_going_down | by_going_up
            by_passing = stuck & ~by_laying[::-1]
            wins = out | (other_is_still_in & (by_laying | by_passing))
        self._wins[:, index] = wins
