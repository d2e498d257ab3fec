"""holdup: build each suit outward from its 7, and be the first to shed your hand.

`masks` explains the masks and layers in which a game is held.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import zip_longest
from random import Random
from typing import TYPE_CHECKING, Any, NamedTuple

from sevenup_cli.errors import InputError
from sevenup_cli.games.cards import DECK, RANK, SUITS, card_of, parse_card, read_cards
from sevenup_cli.games.game import (
    ChosenRules,
    Event,
    Game,
    Observation,
    Option,
    Outcome,
    Reshuffle,
    Rules,
    RuleValue,
    Sampler,
    check_keywords,
    places_by,
)
from sevenup_cli.games.masks import (
    BIT,
    CARDS_BY_MASK,
    MAJOR_SUITS,
    MINOR_SUITS,
    NUMBER,
    SEVEN,
    SEVENS,
    TOGGLED_BY,
    Row,
    cards_in,
    layers_of,
    mask_of,
    rows_of,
    rows_of_one_deck,
    unplayed_masks,
)
from sevenup_cli.util import values
from sevenup_cli.util.text import quote

PASS = "pass"
ONE_DECK_SEATS = 6
MAX_SEATS = 12
ANY_SEVEN = "any"
_SCORINGS = ("places", "cards", "pips")


@dataclass(frozen=True)
class HoldupRules(Rules):
    """The rules of one holdup table. docs/concepts/rules.md explains each."""

    decks: int
    finish: str
    opening: str
    scoring: str

    @property
    def counts_points(self) -> bool:
        return self.scoring != "places"

    def points_of(self, cards: Sequence[str]) -> int:
        """Return the penalty for being left with these cards, where the rules count points."""
        if self.scoring == "pips":
            return sum(RANK[card] for card in cards)
        return len(cards)

    def to_dict(self) -> dict[str, RuleValue]:
        """Return the rules as JSON values.

        `scoring` is given only where it counts points, so a bot that does not know the rule sees no change.
        """
        rules = super().to_dict()
        if not self.counts_points:
            del rules["scoring"]
        return rules


def _parse_opening(text: str) -> str:
    if values.fold(text) == ANY_SEVEN:
        return ANY_SEVEN
    card = parse_card(text)
    if card is None or RANK[card] != 7:
        raise InputError(f"{quote(text)} is not a seven. Choose from: 7C, 7D, 7H, 7S, any.")
    return card


OPTIONS = {
    "decks": Option(partial(values.whole, high=2), 1, "1 or 2. With more than six players, the default is 2"),
    "finish": Option(
        partial(values.choice, choices=("first", "last")),
        "first",
        "last means that play goes on until one loser is left",
    ),
    "opening": Option(_parse_opening, "7H", "the 7 that starts. With any, the first seat starts"),
    "scoring": Option(
        partial(values.choice, choices=_SCORINGS),
        "places",
        "cards or pips gives penalty points for each card left: 1 point (cards), or its rank from 1 to 13 (pips)",
    ),
}


@dataclass(frozen=True)
class Play(Event):
    """A seat laid a card."""

    type = "play"
    seat: int
    card: str

    @property
    def move(self) -> str:
        return self.card


@dataclass(frozen=True)
class Pass(Event):
    """A seat had no card that fits."""

    type = "pass"
    seat: int

    @property
    def move(self) -> str:
        return PASS


@dataclass(frozen=True)
class HoldupObservation(Observation):
    """The seat's own `hand`, the `rows` on the table, and how many cards each seat holds."""

    variant = "holdup"

    rules: HoldupRules
    hand: tuple[str, ...]
    rows: tuple[Row, ...]
    hand_sizes: tuple[int, ...]
    lacks: tuple[tuple[int, str], ...] = field(default=(), repr=False)
    """In a position written by hand: seats, each with a card that it is known not to hold."""

    if TYPE_CHECKING:

        def sample(self, rng: Random) -> "Holdup": ...

    def _make_sampler(self) -> Sampler:
        return HoldupSampler(self)

    def describe(self) -> list[str]:
        sizes = " ".join(map(str, self.hand_sizes))
        return [*describe_rows(self.rows), f"Cards left, by seat: {sizes}", f"Hand: {' '.join(self.hand)}"]

    def to_keywords(self) -> dict[str, Any]:
        hidden = hidden_masks(self)
        lacks = [" ".join(cards_in(mask & (hidden[0] | hidden[-1]))) for mask in ruled_out(self)]
        return {
            "hand": " ".join(self.hand),
            "table": " ".join(f"{row.cards[0]}-{row.cards[-1]}" for row in self.rows),
            "hand_sizes": list(self.hand_sizes),
            "lacks": {seat: cards for seat, cards in enumerate(lacks) if cards and seat != self.seat},
        }

    @classmethod
    def fields_from_view(cls, view: Mapping[str, Any]) -> dict[str, Any]:
        return {
            "hand": tuple(view["hand"]),
            "rows": tuple(Row(row["suit"], row["low"], row["high"]) for row in view["rows"]),
            "hand_sizes": tuple(view["hand_sizes"]),
        }

    def to_view(self) -> dict[str, Any]:
        return {
            "seat": self.seat,
            "hand": list(self.hand),
            "rows": [{"suit": row.suit, "low": row.low, "high": row.high} for row in self.rows],
            "hand_sizes": list(self.hand_sizes),
        }


def describe_rows(rows: tuple[Row, ...]) -> list[str]:
    """Return a line for each row, with the sevens under one another."""
    return ["   " * row.low + " ".join(row.cards) for row in rows] or ["   (the table is empty)"]


# Events cannot change, so every game shares these instead of making a new one for each move.
_PASS_EVENTS = tuple(Pass(seat) for seat in range(MAX_SEATS))
_PLAY_EVENTS = {card: tuple(Play(seat, card) for seat in range(MAX_SEATS)) for card in DECK}
_EFFECTS = {card: (BIT[card], TOGGLED_BY[card], _PLAY_EVENTS[card]) for card in DECK}
"""All that `apply` needs to know of a card, so that one look-up finds it."""
_ONLY_PASS = (PASS,)


class Holdup(Game):
    """A game of holdup.

    `_hands` holds a mask for each seat, and `_second_copies` the cards that the seat holds twice.
    `_next_seat` says who moves after each seat, skipping those in `_gone_out`.
    """

    __slots__ = ("_first_layer", "_gone_out", "_hands", "_next_seat", "_second_copies", "_second_layer")

    name = "holdup"
    summary = "build each suit outward from its 7; the first to shed their hand wins"
    explanation = """\
This game is also called Sevens. All the cards are dealt. The player who has
the 7 of hearts (7H) starts, and plays it. On your turn, play one card. A 7
starts a new row for its suit. Any other card must be the next one at an end of
its row, which goes up to the King and down to the Ace. You must play if you
can. If you cannot, you pass. The first player with no cards left wins.

To play well, keep the cards that the others are waiting for, and play the
cards that lead to your own high and low cards."""
    options = OPTIONS
    rules_type = HoldupRules
    observation_type = HoldupObservation
    event_types = (Play, Pass)
    all_moves = (*DECK, PASS)
    max_players = MAX_SEATS
    tournament_seats = 4
    casual_seats = 4
    trials = ((4, {}), (2, {}), (3, {"opening": "7D"}), (6, {"finish": "last"}), (8, {"decks": 2, "finish": "last"}))

    rules: HoldupRules

    @classmethod
    def cards(cls, rules: Rules) -> Sequence[str]:
        assert isinstance(rules, HoldupRules)
        return DECK * rules.decks

    @classmethod
    def full_rules(cls, players: int, chosen: ChosenRules) -> HoldupRules:
        needs_two_decks = players > ONE_DECK_SEATS
        if needs_two_decks:
            chosen = {"decks": 2, **chosen}
        rules = super().full_rules(players, chosen)
        assert isinstance(rules, HoldupRules)
        if needs_two_decks and rules.decks == 1:
            raise InputError(f"one deck seats 2 to {ONE_DECK_SEATS} players, not {players}. Set the rule decks to 2.")
        if rules.counts_points and rules.finish == "last":
            raise InputError(
                f"scoring={rules.scoring} counts the cards that are left when the first player goes out, "
                "so it cannot go with finish=last. Remove one of the two rules."
            )
        return rules

    @classmethod
    def position(cls, players: int, rules: Rules, seat: int, **cards: Any) -> HoldupObservation:
        assert isinstance(rules, HoldupRules)
        check_keywords(cards, needed="hand", optional=("table", "hand_sizes", "lacks"))
        return holdup_position(players, rules, seat, **cards)

    def __init__(self, players: int, rules: HoldupRules, deck: Sequence[str], reshuffle: Reshuffle) -> None:
        super().__init__(players, rules, deck, reshuffle)
        self._give_hands([list(map(BIT.__getitem__, deck[seat::players])) for seat in range(players)])
        self._first_layer = SEVENS
        self._second_layer = SEVENS if rules.decks == 2 else 0
        self._next_seat = (*range(1, players), 0)
        self._gone_out: tuple[int, ...] = ()
        if rules.opening == ANY_SEVEN:
            self.seat = 0
        else:
            opening_bit = BIT[rules.opening]
            self.seat = next(seat for seat, hand in enumerate(self._hands) if hand & opening_bit)
        self.legal = self._legal_moves()

    def _give_hands(self, bits_by_seat: Sequence[Sequence[int]]) -> None:
        totals = list(map(sum, bits_by_seat))
        if self.rules.decks == 1:
            self._hands: list[int] = totals
            self._second_copies = (0,) * self.players
            return
        self._hands = [sum(set(bits)) for bits in bits_by_seat]
        # A card that is held twice was added to its total twice.
        self._second_copies = tuple(total - hand for total, hand in zip(totals, self._hands, strict=True))

    def _legal_moves(self) -> tuple[str, ...]:
        if self._first_layer == SEVENS and self.rules.opening != ANY_SEVEN:
            return (self.rules.opening,)
        playable = self._hands[self.seat] & (self._first_layer | self._second_layer)
        return cards_in(playable) or _ONLY_PASS

    def apply(self, move: str) -> None:
        # This is the referee's inner loop, so its steps are written out here instead of being called.
        if move not in self.legal:
            raise self._illegal(move)
        seat = self.seat
        hands = self._hands
        self.moves.append(move)
        if move == PASS:
            self.events.append(_PASS_EVENTS[seat])
        else:
            bit, toggled, events_by_seat = _EFFECTS[move]
            self.events.append(events_by_seat[seat])
            if self._first_layer & bit:
                self._first_layer ^= toggled
            else:
                self._second_layer ^= toggled
            if self._second_copies[seat] & bit:
                copies = self._second_copies
                self._second_copies = (*copies[:seat], copies[seat] ^ bit, *copies[seat + 1 :])
            else:
                hands[seat] ^= bit
            if not hands[seat]:
                self._go_out(seat)
                if self.outcome:
                    return
        self.seat = seat = self._next_seat[seat]
        playable = hands[seat] & (self._first_layer | self._second_layer)
        if playable:
            self.legal = CARDS_BY_MASK[playable & MINOR_SUITS] + CARDS_BY_MASK[playable & MAJOR_SUITS]
        else:
            self.legal = _ONLY_PASS

    def _go_out(self, seat: int) -> None:
        """Take a seat with no cards out of the game, and finish the game if the rules say so."""
        self._gone_out += (seat,)
        if self.rules.finish == "first" or len(self._gone_out) == self.players - 1:
            self._finish(self._result())
            return
        self._skip_from_now_on(seat)

    def _skip_from_now_on(self, seat: int) -> None:
        successor = self._next_seat[seat]
        self._next_seat = tuple(successor if after == seat else after for after in self._next_seat)

    def _result(self) -> Outcome:
        if self.rules.counts_points:
            points = tuple([self.rules.points_of(self.hand(seat)) for seat in range(self.players)])
            return Outcome("win", places_by([-penalty for penalty in points]), points)
        merits = [0] * self.players
        for order, seat in enumerate(self._gone_out):
            merits[seat] = self.players - order
        return Outcome("win", places_by(merits))

    def points_as_dealt(self, seat: int) -> int:
        return self.rules.points_of(self.deck[seat :: self.players])

    def describe(self) -> list[str]:
        hands = [f"Seat {seat}: {' '.join(self.hand(seat)) or 'out'}" for seat in range(self.players)]
        return describe_rows(self._rows()) + hands

    def masks(self) -> tuple[tuple[int, ...], tuple[int, ...]]:
        """Return, by seat, the mask of the cards that it holds, and the mask of those that it holds twice."""
        return tuple(self._hands), self._second_copies

    def hand(self, seat: int) -> tuple[str, ...]:
        """Return the cards that a seat holds, in the order of `DECK`."""
        cards = cards_in(self._hands[seat])
        if self._second_copies[seat]:
            return tuple(sorted(cards + cards_in(self._second_copies[seat]), key=NUMBER.__getitem__))
        return cards

    def observe(self, seat: int) -> HoldupObservation:
        to_move, legal = self._turn_as_seen_by(seat)
        events = tuple(self.events)
        return HoldupObservation(
            self.players, self.rules, seat, to_move, legal, events, self.hand(seat), self._rows(), self._hand_sizes()
        )

    def view_fields(self, seat: int) -> dict[str, Any]:
        return {"seat": seat, "hand": self.hand(seat), "rows": self._rows(), "hand_sizes": self._hand_sizes()}

    def _rows(self) -> tuple[Row, ...]:
        if self.rules.decks == 1:
            return rows_of_one_deck(self._first_layer)
        return rows_of((self._first_layer, self._second_layer))

    def _hand_sizes(self) -> tuple[int, ...]:
        if self.rules.decks == 1:
            return tuple(map(int.bit_count, self._hands))
        by_seat = zip(self._hands, self._second_copies, strict=True)
        return tuple(hand.bit_count() + twice.bit_count() for hand, twice in by_seat)

    def copy(self) -> "Holdup":
        # Searches copy a game at every node, and naming each attribute is several times faster than a loop.
        twin = object.__new__(Holdup)
        twin.players = self.players
        twin.rules = self.rules
        twin.seat = self.seat
        twin.legal = self.legal
        twin.outcome = self.outcome
        twin.reshuffles = ()
        twin.moves = self.moves.copy()
        twin.events = self.events.copy()
        twin._deck = self._deck
        twin._hands = self._hands.copy()
        twin._second_copies = self._second_copies
        twin._first_layer = self._first_layer
        twin._second_layer = self._second_layer
        twin._next_seat = self._next_seat
        twin._gone_out = self._gone_out
        return twin

    __copy__ = copy

    @classmethod
    def without_hands(cls, seen: HoldupObservation) -> "Holdup":
        """Return the public part of an observation's position. `with_hands` makes a game of it."""
        assert seen.to_move is not None
        game = object.__new__(cls)
        Game.__init__(game, seen.players, seen.rules, deck=(), reshuffle=None)
        game.events = list(seen.events)
        game.moves = [event.move for event in seen.events if isinstance(event, (Play, Pass))]
        game.seat = seen.to_move
        game.legal = ()
        game._hands = []
        game._second_copies = ()
        game._first_layer, game._second_layer = layers_of(seen.rows, seen.rules.decks)
        game._next_seat = (*range(1, seen.players), 0)
        game._gone_out = ()
        if 0 in seen.hand_sizes:
            last_play = {event.seat: index for index, event in enumerate(seen.events) if isinstance(event, Play)}
            out = [seat for seat, size in enumerate(seen.hand_sizes) if size == 0]
            game._gone_out = tuple(sorted(out, key=lambda seat: last_play.get(seat, 0)))
            for seat in out:
                game._skip_from_now_on(seat)
        return game

    def with_hands(self, bits_by_seat: Sequence[Sequence[int]]) -> "Holdup":
        """Return a copy in which each seat holds the cards with these bits."""
        game = self.copy()
        game._deck = ()
        game._give_hands(bits_by_seat)
        game.legal = game._legal_moves()
        return game

    @property
    def deck(self) -> tuple[str, ...]:
        """A sample was never dealt, so a deck that leads to it is worked out when someone asks."""
        if self._deck:
            return self._deck
        dealt = [list(self.hand(seat)) for seat in range(self.players)]
        for event in self.events:
            if isinstance(event, Play):
                dealt[event.seat].append(event.card)
        deck = [card for cards in zip_longest(*dealt) for card in cards if card]
        # A position that was written by hand does not say who laid the cards on its table.
        unexplained = Counter(self.cards(self.rules)) - Counter(deck)
        return (*deck, *unexplained.elements())


class _RestrictedCard(NamedTuple):
    """A hidden card, as its bit, that only some of the rivals can hold."""

    bit: int
    seats: tuple[int, ...]


class HoldupSampler:
    """Deals the hidden cards at random, so that they fit everything that one seat has seen.

    A seat that passed holds no card that was open at the time. With one deck, a card stays open until it is laid, so a
    card that opened earlier is ruled out for every seat that a later card is ruled out for. The sampler deals the most
    restricted cards first, each to one of the free places that it may take. However the earlier cards fell, the next
    card then has the same number of places to choose from. So every deal that fits is equally likely.

    With two decks a card can be open twice, and that argument no longer holds. Every sample still fits, but some deals
    are a little more likely than they should be.
    """

    def __init__(self, seen: HoldupObservation) -> None:
        self._position = Holdup.without_hands(seen)
        self._seat = seen.seat
        self._own_bits = [BIT[card] for card in seen.hand]
        self._room = list(seen.hand_sizes)
        self._room[seen.seat] = 0
        self._rivals = tuple(seat for seat, room in enumerate(self._room) if room)
        self._free_bits: list[int] = []
        self._restricted: list[_RestrictedCard] = []
        self._sort_hidden_cards(seen)

    def _sort_hidden_cards(self, seen: HoldupObservation) -> None:
        lacks = ruled_out(seen)
        lacked_by_any = 0
        for seat in self._rivals:
            lacked_by_any |= lacks[seat]
        masks = hidden_masks(seen)
        if not seen.rows and seen.rules.opening != ANY_SEVEN and seen.to_move in self._rivals:
            # The seat that is about to open the game holds the opening card.
            bit = BIT[seen.rules.opening]
            self._restricted.append(_RestrictedCard(bit, (seen.to_move,)))
            _remove_one_copy(masks, bit)
        for mask in masks:
            self._free_bits += map(BIT.__getitem__, cards_in(mask & ~lacked_by_any))
            for card in cards_in(mask & lacked_by_any):
                seats = tuple([seat for seat in self._rivals if not lacks[seat] & BIT[card]])
                self._restricted.append(_RestrictedCard(BIT[card], seats))
        self._restricted.sort(key=lambda card: len(card.seats))

    def __call__(self, rng: Random) -> Holdup:
        random = rng.random
        room = self._room.copy()
        dealt: list[list[int]] = [[] for _ in room]
        if self._restricted:
            self._deal_restricted_cards(rng, room, dealt)
        free = self._free_bits.copy()
        *others, last = self._rivals
        for seat in others:
            hand = dealt[seat]
            for remaining in range(len(free), len(free) - room[seat], -1):
                hand.append(free.pop(int(random() * remaining)))
        dealt[last] += free
        dealt[self._seat] = self._own_bits
        return self._position.with_hands(dealt)

    def _deal_restricted_cards(self, rng: Random, room: list[int], dealt: list[list[int]]) -> None:
        for card in self._restricted:
            places = 0
            for seat in card.seats:
                places += room[seat]
            if not places:
                self._make_room_for(card, room, dealt)
                continue
            place = int(rng.random() * places)
            for seat in card.seats:
                place -= room[seat]
                if place < 0:
                    dealt[seat].append(card.bit)
                    room[seat] -= 1
                    break

    def _make_room_for(self, card: _RestrictedCard, room: list[int], dealt: list[list[int]]) -> None:
        """Deal a card whose seats are all full, by moving other cards on. Only two decks or `lacks` lead here."""
        seats_by_bit = {other.bit: other.seats for other in reversed(self._restricted)}
        visited: set[int] = set()

        def place(bit: int, seats: tuple[int, ...]) -> bool:
            for seat in seats:
                if seat in visited:
                    continue
                visited.add(seat)
                if room[seat]:
                    room[seat] -= 1
                    dealt[seat].append(bit)
                    return True
                for index, other in enumerate(dealt[seat]):
                    if place(other, seats_by_bit[other]):
                        dealt[seat][index] = bit
                        return True
            return False

        if not place(card.bit, card.seats):
            raise InputError("no deal fits this observation: its events contradict its hand or its hand sizes.")


def hidden_masks(seen: HoldupObservation) -> list[int]:
    """Return the cards that the rivals hold between them, as a mask for each deck."""
    masks = unplayed_masks(seen.rows, seen.rules.decks)
    for card in seen.hand:
        _remove_one_copy(masks, BIT[card])
    return masks


class RuledOut:
    """Follows a game from an observation on. `masks` holds, for each seat, the cards that it cannot hold."""

    def __init__(self, seen: HoldupObservation) -> None:
        self.masks = [0] * seen.players
        for seat, card in seen.lacks:
            self.masks[seat] |= BIT[card]
        if seen.rules.decks == 2 and seen.rules.opening != ANY_SEVEN:
            # Of two seats with the opening card the earlier begins, so no seat before the opener has the other copy.
            for seat in range(_opener(seen)):
                self.masks[seat] |= BIT[seen.rules.opening]
        self._layers = layers_of((), seen.rules.decks)
        self.follow(seen.events)

    def follow(self, events: Sequence[Event]) -> None:
        """Take in the events that came next."""
        first_layer, second_layer = self._layers
        for event in events:
            if type(event) is Play:
                if first_layer & BIT[event.card]:
                    first_layer ^= TOGGLED_BY[event.card]
                else:
                    second_layer ^= TOGGLED_BY[event.card]
            elif type(event) is Pass:
                self.masks[event.seat] |= first_layer | second_layer
        self._layers = first_layer, second_layer


def ruled_out(seen: HoldupObservation) -> list[int]:
    """Return, for each seat, the mask of the cards that it cannot hold, given its passes and who opened the game."""
    return RuledOut(seen).masks


def _opener(seen: HoldupObservation) -> int:
    """Return the seat that began the game. A position written by hand does not say, so seat 0 stands in for it."""
    for event in seen.events:
        if isinstance(event, Play):
            return event.seat
    if seen.rows or seen.to_move is None:
        return 0
    return seen.to_move


def _remove_one_copy(masks: list[int], bit: int) -> None:
    deck = 0 if masks[0] & bit else -1
    masks[deck] ^= bit


def holdup_position(
    players: int,
    rules: HoldupRules,
    seat: int,
    *,
    hand: str | Sequence[str],
    table: str | Sequence[str] = "",
    hand_sizes: Sequence[int] | None = None,
    lacks: Mapping[int, str | Sequence[str]] | None = None,
) -> HoldupObservation:
    """Return what `seat` sees when it is to move.

    Unless `hand_sizes` says otherwise, the rivals share the rest evenly.
    """
    own = sorted(read_cards(hand), key=NUMBER.__getitem__)
    laid = read_cards(table)
    if not own:
        raise InputError("the hand is empty. Give it at least one card, as in hand='7C 9H'.")
    for card, copies in Counter(own + laid).items():
        if copies > rules.decks:
            raise InputError(f"{card} is in the hand and on the table {copies} times in all. Remove one.")
    rows = _rows_by_hand(laid, rules.decks)
    hidden = len(DECK) * rules.decks - len(own) - len(laid)
    if hand_sizes is None:
        each, extra = divmod(hidden, players - 1)
        hand_sizes = [each + 1] * extra + [each] * (players - 1 - extra)
        hand_sizes.insert(seat, len(own))
    _check_sizes(hand_sizes, players, seat, len(own), hidden, rules)
    legal = _legal_moves_by_hand(own, rows, rules)
    rivals = [other for other in range(players) if other != seat]
    if not isinstance(lacks or {}, Mapping) or not set(lacks or {}) <= set(rivals):
        raise InputError(f"lacks gives cards for the seats of rivals, which are {', '.join(map(str, rivals))}.")
    lacked = tuple((rival, card) for rival, cards in (lacks or {}).items() for card in read_cards(cards))
    seen = HoldupObservation(players, rules, seat, seat, legal, (), tuple(own), rows, tuple(hand_sizes), lacked)
    try:
        seen.sample(Random(0))
    except InputError:
        raise InputError("lacks leaves no way to deal the hidden cards. Remove some cards from it.") from None
    return seen


def _rows_by_hand(laid: Sequence[str], decks: int) -> tuple[Row, ...]:
    left = Counter(laid)
    rows = []
    for suit in SUITS:
        for _ in range(decks):
            ranks = {RANK[card] for card in left.elements() if card[1] == suit}
            if SEVEN not in ranks:
                break
            low = high = SEVEN
            while low - 1 in ranks:
                low -= 1
            while high + 1 in ranks:
                high += 1
            rows.append(Row(suit, low, high))
            left.subtract(rows[-1].cards)
    if strays := list(left.elements()):
        card = strays[0]
        seven = card_of(SEVEN, card[1])
        raise InputError(f"{card} cannot be on the table without every card from {seven} to it. Write {seven}-{card}.")
    return tuple(rows)


def _check_sizes(sizes: Sequence[int], players: int, seat: int, own: int, hidden: int, rules: HoldupRules) -> None:
    if len(sizes) != players or sizes[seat] != own or sum(sizes) != own + hidden or min(sizes) < 0:
        raise InputError(
            f"hand_sizes needs a number for each of the {players} seats: "
            f"{own} for seat {seat}, and {hidden} for the others together."
        )
    if not hidden or (0 in sizes and rules.finish == "first"):
        raise InputError("a rival has no cards, so the game is already over. Leave some cards off the table.")


def _legal_moves_by_hand(own: Sequence[str], rows: tuple[Row, ...], rules: HoldupRules) -> tuple[str, ...]:
    if not rows and rules.opening != ANY_SEVEN:
        if rules.opening not in own:
            raise InputError(f"the game opens with {rules.opening}. Put it in the hand or on the table.")
        return (rules.opening,)
    first_layer, second_layer = layers_of(rows, rules.decks)
    return cards_in(mask_of(own) & (first_layer | second_layer)) or (PASS,)
