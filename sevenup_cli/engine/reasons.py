"""Says in a few words what speaks for a move. Each reason is a plain fact about the position."""

from collections.abc import Sequence

from sevenup_cli.games.cards import RANK
from sevenup_cli.games.game import Observation
from sevenup_cli.games.holdup import HoldupObservation
from sevenup_cli.games.lineup import DISCARD, LineupObservation
from sevenup_cli.games.masks import mask_of, opened_by
from sevenup_cli.strategies.heuristics import BEYOND, discard_fills_gap, discard_flips_slot

_NOTHING_PLAIN = "does best in the long run"


def reason_for(observation: Observation, move: str, instead_of: str | None = None) -> str:
    """Why a good move is good, as words that follow its name: `8H` "leads to 2 of your own cards".

    The reason sets it apart from the move `instead_of`, or else from the other legal moves.
    """
    if len(observation.legal) == 1:
        return "is your only move"
    others = [instead_of] if instead_of else [other for other in observation.legal if other != move]
    if isinstance(observation, HoldupObservation):
        return _holdup_reason(observation, move, others)
    if isinstance(observation, LineupObservation):
        return _lineup_reason(observation, move)
    return _NOTHING_PLAIN


def _holdup_reason(observation: HoldupObservation, move: str, others: Sequence[str]) -> str:
    hand = mask_of(observation.hand)

    def opens_only_own_cards(card: str) -> bool:
        return all(observation.hand.count(opened) == observation.rules.decks for opened in opened_by(card))

    def cards_held_up(card: str) -> int:
        return (BEYOND[card] & ~hand).bit_count()

    def own_cards_beyond(card: str) -> int:
        return (BEYOND[card] & hand).bit_count()

    if opens_only_own_cards(move) and not all(map(opens_only_own_cards, others)):
        return "opens nothing for the others"
    if own_cards_beyond(move) > min(map(own_cards_beyond, others)):
        return f"leads to {own_cards_beyond(move)} of your own cards"
    if observation.rules.scoring == "pips" and all(RANK[move] > RANK[card] for card in others):
        return "sheds the most pips"
    if all(cards_held_up(move) < cards_held_up(card) for card in others):
        return "frees the fewest cards for the others"
    if any(cards_held_up(move) < cards_held_up(card) for card in others):
        return "keeps back a card that holds up more"
    return _NOTHING_PLAIN


def _lineup_reason(observation: LineupObservation, move: str) -> str:
    fills_gap, flips_slot = discard_fills_gap(observation), discard_flips_slot(observation)
    if move == DISCARD and fills_gap:
        return "fills a gap in your line-up"
    if move == DISCARD and flips_slot:
        return "turns over one of your slots"
    if move == DISCARD or fills_gap:
        return _NOTHING_PLAIN
    if flips_slot:
        return "beats a discard that would only turn over a slot"
    return "beats a discard that is of no use to you"
