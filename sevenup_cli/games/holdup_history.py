"""Makes up a game that leads to a holdup position written by hand, for a bot that follows the events."""

from dataclasses import replace
from random import Random

from sevenup_cli.errors import InputError
from sevenup_cli.games.cards import DECK, card_of
from sevenup_cli.games.deals import KeyedReshuffle
from sevenup_cli.games.holdup import ANY_SEVEN, Holdup, HoldupObservation, Pass, Play
from sevenup_cli.games.masks import BIT, SEVEN, Row, layers_of, mask_of

_MOST_TRIES = 400


def game_leading_to(seen: HoldupObservation) -> Holdup | None:
    """Return a game that was played from its deal to this position. It is `None` if none was found."""
    rng = Random(0)
    for _ in range(_MOST_TRIES):
        events = _take_back_moves(seen, rng)
        if events is None:
            continue
        try:
            deck = replace(seen, events=tuple(events)).sample(rng).deck
            game = Holdup(seen.players, seen.rules, deck, KeyedReshuffle(b""))
            for event in events:
                game.apply(event.move)
        except InputError:  # No deal fits these events.
            continue
        if game.seat == seen.seat and game.observe(game.seat).to_view() == seen.to_view():
            return game
    return None


def _take_back_moves(seen: HoldupObservation, rng: Random) -> list[Play | Pass] | None:
    """Go backwards round the table, and let each seat pass or pick up a card. It is `None` at a dead end."""
    dealt = [len(range(seat, len(DECK) * seen.rules.decks, seen.players)) for seat in range(seen.players)]
    laid = [size - left for size, left in zip(dealt, seen.hand_sizes, strict=True)]
    known = [mask_of(seen.hand) if seat == seen.seat else 0 for seat in range(seen.players)]
    rows, seat = list(seen.rows), seen.seat
    events: list[Play | Pass] = []
    eagerness = rng.random()  # How readily a seat passes when it has fewer cards to pick up than another.
    while rows:
        seat = (seat - 1) % seen.players
        first_layer, second_layer = layers_of(rows, seen.rules.decks)
        ends = [end for row in rows for end in _ends(row, rows, seen.rules.opening)]
        can_pass = not known[seat] & (first_layer | second_layer)
        if can_pass and (not laid[seat] or rng.random() < (eagerness if laid[seat] < max(laid) else 0.05)):
            if known[seat] or seen.hand_sizes[seat]:  # A seat that is out has no turn.
                events.insert(0, Pass(seat))
        elif laid[seat] > 0 and ends:
            card, row, shorter = ends[int(rng.random() * len(ends))]
            index = len(rows) - 1 - rows[::-1].index(row)
            rows[index : index + 1] = shorter
            laid[seat] -= 1
            known[seat] |= BIT[card]
            events.insert(0, Play(seat, card))
        else:
            return None
    passes = [Pass(earlier) for earlier in range(seat) if seen.rules.opening == ANY_SEVEN]
    return [*passes, *events]


def _ends(row: Row, rows: list[Row], opening: str) -> list[tuple[str, Row, list[Row]]]:
    """Return the cards that may have been laid last in a row, each with the row and with what is left of it."""
    later = [other for other in rows[rows.index(row) + 1 :] if other.suit == row.suit and other is not row]
    seven = card_of(SEVEN, row.suit)
    ends = []
    if row.low < min([SEVEN, *(other.low for other in later)]):
        ends.append((row.cards[0], row, [replace(row, low=row.low + 1)]))
    if row.high > max([SEVEN, *(other.high for other in later)]):
        ends.append((row.cards[-1], row, [replace(row, high=row.high - 1)]))
    is_opening = seven == opening and sum(other.suit == row.suit for other in rows) == 1
    if row.low == row.high and not later and (len(rows) == 1 or not is_opening):
        ends.append((seven, row, []))
    return ends
