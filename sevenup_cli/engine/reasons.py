"""Says in a few words what speaks for a move or against it. Each reason is a plain fact about the position."""

from typing import NamedTuple

from sevenup_cli.engine.rules_of_thumb import BEYOND, discard_fills_gap, discard_flips_slot
from sevenup_cli.games.cards import RANK, SUIT_NAMES, SUITS
from sevenup_cli.games.game import Observation
from sevenup_cli.games.holdup import HoldupObservation, hidden_masks
from sevenup_cli.games.lineup import DISCARD, SLOTS, LineupObservation
from sevenup_cli.games.masks import BIT, cards_in, layers_of, mask_of, opened_by
from sevenup_cli.util.text import count, some_of


class Reason(NamedTuple):
    """`text` follows the name of the better move. `kind` says what is wrong with the other, in any such position."""

    kind: str
    text: str


_NO_KIND = "no plain reason"
_NOTHING_PLAIN = Reason(_NO_KIND, "is rated best by the computer, for no simple reason")
_OPENS_NOTHING = "opens no card for the others"
_MOST_POINTS = "gets rid of the most penalty points"


def reason_for(seen: Observation, move: str, instead_of: str) -> Reason:
    """Return what sets a move apart from a worse one: `8H` "leads to your JH and KH"."""
    if isinstance(seen, HoldupObservation):
        return _holdup_reason(_CardFacts.of(seen, move), _CardFacts.of(seen, instead_of))
    if isinstance(seen, LineupObservation):
        return _lineup_reason(seen, move)
    return _NOTHING_PLAIN


def merit_of(seen: Observation, move: str, worst: str) -> str:
    """Return what a move achieves. Where it achieves nothing, return what sets it apart from the `worst` move."""
    merit = _holdup_merit(_CardFacts.of(seen, move)) if isinstance(seen, HoldupObservation) else None
    return merit or reason_for(seen, move, worst).text


def drawback_of(seen: Observation, move: str, best: str) -> str | None:
    """Return what is wrong with a move, as words that follow its name.

    It is `None` at lineup, where there are two moves and the reason for one covers both.
    """
    if isinstance(seen, HoldupObservation):
        return _holdup_drawback(_CardFacts.of(seen, move), _CardFacts.of(seen, best))
    return None


def is_wasted(seen: Observation, move: str) -> bool:
    """Whether a move does nothing at all for the seat that makes it."""
    if not isinstance(seen, LineupObservation) or move != DISCARD:
        return False
    return not discard_fills_gap(seen) and not discard_flips_slot(seen)


class _CardFacts(NamedTuple):
    """What playing one legal card at holdup would do."""

    card: str
    leads_to: tuple[str, ...]
    """The seat's own cards that lie beyond it."""
    opens: tuple[str, ...]
    """The rivals' cards that could be played next to it."""
    blocks: int
    """How many of the rivals' cards lie beyond it. It is 0 if a rival has the other copy."""
    is_contested: bool
    """A rival has the other copy, and only one row takes it."""
    points: int
    """Its penalty points where ranks count, and otherwise 0."""
    has_most_points: bool

    @classmethod
    def of(cls, seen: HoldupObservation, card: str) -> "_CardFacts":
        masks = hidden_masks(seen)
        hidden = masks[0] | masks[-1]
        first_layer, second_layer = layers_of(seen.rows, seen.rules.decks)
        ranks_count = seen.rules.scoring == "pips"
        return cls(
            card=card,
            leads_to=cards_in(BEYOND[card] & mask_of(seen.hand)),
            opens=cards_in(mask_of(opened_by(card)) & hidden),
            blocks=0 if hidden & BIT[card] else (BEYOND[card] & hidden).bit_count(),
            is_contested=bool(hidden & (first_layer ^ second_layer) & BIT[card]),
            points=RANK[card] if ranks_count else 0,
            has_most_points=ranks_count and all(RANK[card] > RANK[other] for other in seen.legal if other != card),
        )


def _takes_its_place(move: _CardFacts) -> str:
    return f"takes its place before a rival plays the other {move.card}"


def _leads_to(move: _CardFacts) -> str:
    return f"leads to your {some_of(move.leads_to)}"


def _keeps_back(other: _CardFacts) -> str:
    blocked = count(other.blocks, SUIT_NAMES[SUITS.index(other.card[1])])
    return f"keeps back {other.card}, and so blocks {blocked} that the others have"


def _holdup_merit(move: _CardFacts) -> str | None:
    if move.is_contested:
        return _takes_its_place(move)
    if move.leads_to:
        return _leads_to(move) if move.opens else f"{_leads_to(move)}, and {_OPENS_NOTHING}"
    if not move.opens:
        return _OPENS_NOTHING
    return _MOST_POINTS if move.has_most_points else None


def _holdup_reason(move: _CardFacts, other: _CardFacts) -> Reason:
    blocks_only_rivals = other.blocks > 0 and not other.leads_to
    if move.is_contested and not other.is_contested:
        return Reason("left a place for a rival to take", _takes_its_place(move))
    if other.opens and not move.opens:
        text = f"{_OPENS_NOTHING}, while {other.card} opens {some_of(other.opens)}"
        return Reason("opened a card for the rivals", text)
    if blocks_only_rivals and other.blocks > move.blocks:
        return Reason("stopped blocking the rivals", _keeps_back(other))
    if len(move.leads_to) > len(other.leads_to):
        return Reason("left its own cards waiting", _leads_to(move))
    if move.has_most_points:
        return Reason("kept too many points", _MOST_POINTS)
    # What follows is true as well, but it may not be what makes the difference.
    if not other.opens and not other.is_contested:
        return Reason(_NO_KIND, f"saves {other.card} for later, as a move that opens nothing")
    if blocks_only_rivals:
        return Reason(_NO_KIND, _keeps_back(other))
    if merit := _holdup_merit(move):
        return Reason(_NO_KIND, merit)
    if other.opens:
        return Reason(_NO_KIND, f"avoids opening {some_of(other.opens)} for the others")
    return _NOTHING_PLAIN


def _holdup_drawback(move: _CardFacts, best: _CardFacts) -> str:
    faults = []
    if move.opens:
        faults.append(f"opens {some_of(move.opens)} for the others")
    if not move.leads_to and (move.opens or best.leads_to):
        faults.append("leads to none of your cards")
    elif len(move.leads_to) < len(best.leads_to):
        faults.append("leads to fewer of your cards")
    elif move.points < best.points:
        faults.append("gets rid of fewer penalty points")
    if faults:
        return ", and ".join(faults)
    if move.is_contested:
        return f"is less urgent than {best.card}"
    return "can wait, since no rival can take its place"


def _lineup_reason(seen: LineupObservation, move: str) -> Reason:
    if move == DISCARD:
        return _reason_for_discard(seen)
    fills_gap = discard_fills_gap(seen)
    flips_slot = discard_flips_slot(seen)
    card = seen.discard[-1]
    if fills_gap:
        return _NOTHING_PLAIN
    if flips_slot:
        return Reason("took a discard only to flip a slot", f"gives you a new card, while {card} only flips a slot")
    return Reason("took a useless discard", f"gives you a new card, while {card} is of no use to you")


def _reason_for_discard(seen: LineupObservation) -> Reason:
    card = seen.discard[-1]
    if discard_fills_gap(seen):
        if len(seen.lineups[seen.seat]) == SLOTS - 1:
            text = f"completes your line-up with {card}"
        elif discard_flips_slot(seen):
            text = f"puts {card} in your line-up, and also flips your slot {RANK[card]}"
        else:
            text = f"puts {card} in your line-up"
        return Reason("left a discard that it lacked", text)
    if discard_flips_slot(seen):
        return Reason("left a discard that flips a slot", f"flips your slot {RANK[card]}, to show you a new card")
    return Reason(_NO_KIND, f"works like a pass: {card} goes back, and the next player sees no new discard")
