"""Says in a few words what speaks for a move. Each reason is a plain fact about the position."""

from typing import NamedTuple

from sevenup_cli.engine.rules_of_thumb import BEYOND, discard_fills_gap, discard_flips_slot
from sevenup_cli.games.cards import RANK, SUIT_NAMES, SUITS
from sevenup_cli.games.game import Observation
from sevenup_cli.games.holdup import HoldupObservation, hidden_masks
from sevenup_cli.games.lineup import DISCARD, LineupObservation
from sevenup_cli.games.masks import BIT, cards_in, layers_of, mask_of, opened_by
from sevenup_cli.util.text import count


class Reason(NamedTuple):
    """`text` follows the name of the better move. `kind` says what is wrong with the other, in any such position."""

    kind: str
    text: str


_NOTHING_PLAIN = Reason("no plain reason", "does best in the long run")


def reason_for(seen: Observation, move: str, instead_of: str) -> Reason:
    """Return what sets a move apart from a worse one: `8H` "leads to your JH and KH"."""
    if isinstance(seen, HoldupObservation):
        return _holdup_reason(seen, move, instead_of)
    if isinstance(seen, LineupObservation):
        return _lineup_reason(seen, move)
    return _NOTHING_PLAIN


def _holdup_reason(seen: HoldupObservation, move: str, other: str) -> Reason:
    hand = mask_of(seen.hand)
    masks = hidden_masks(seen)
    hidden = masks[0] | masks[-1]
    first_layer, second_layer = layers_of(seen.rows, seen.rules.decks)
    contested = hidden & (first_layer ^ second_layer)  # A rival has the other copy, and only one row takes it.

    def opens_for_rivals(card: str) -> int:
        return mask_of(opened_by(card)) & hidden

    def held_up_by(card: str) -> int:
        return 0 if hidden & BIT[card] else (BEYOND[card] & hidden).bit_count()

    if contested & BIT[move] and not contested & BIT[other]:
        return Reason("left a place for a rival to take", f"takes its place before a rival lays the other {move}")
    if opens_for_rivals(other) and not opens_for_rivals(move):
        opened = " and ".join(cards_in(opens_for_rivals(other)))
        return Reason("opened a card for the rivals", f"opens nothing for the others, while {other} opens {opened}")
    if held_up_by(other) > held_up_by(move) and not BEYOND[other] & hand:
        held_up = count(held_up_by(other), SUIT_NAMES[SUITS.index(other[1])])
        return Reason("gave up a hold", f"keeps back {other}: that holds up {held_up}, and none is yours")
    if (BEYOND[move] & hand).bit_count() > (BEYOND[other] & hand).bit_count():
        return Reason("left its own cards waiting", f"leads to your {' '.join(cards_in(BEYOND[move] & hand))}")
    if seen.rules.scoring == "pips" and all(RANK[move] > RANK[card] for card in seen.legal if card != move):
        return Reason("kept too many pips", "sheds the most pips")
    return _NOTHING_PLAIN


def _lineup_reason(seen: LineupObservation, move: str) -> Reason:
    fills_gap = discard_fills_gap(seen)
    flips_slot = discard_flips_slot(seen)
    card = seen.discard[-1]
    if move == DISCARD and fills_gap:
        return Reason("left a discard that it lacked", f"puts {card} in your line-up")
    if move == DISCARD and flips_slot:
        return Reason("left a discard that flips a slot", f"flips your slot {RANK[card]}")
    if move == DISCARD or fills_gap:
        return _NOTHING_PLAIN
    if flips_slot:
        return Reason("took a discard only to flip a slot", f"beats {card}, which would only flip a slot")
    return Reason("took a useless discard", f"beats {card}, which is of no use to you")
