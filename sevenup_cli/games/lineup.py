"""lineup: collect Ace to 7 by drawing cards and by flipping face-down ones."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from random import Random
from typing import TYPE_CHECKING, Any

from sevenup_cli.errors import InputError
from sevenup_cli.games.cards import DECK, RANK, RANKS, SUITS, read_cards
from sevenup_cli.games.deals import KeyedReshuffle
from sevenup_cli.games.game import (
    Event,
    Game,
    Observation,
    Option,
    Outcome,
    Reshuffle,
    Rules,
    Sampler,
    check_keywords,
    places_by,
)
from sevenup_cli.util import values
from sevenup_cli.util.text import quote

STOCK = "stock"
DISCARD = "discard"
SLOTS = 7
"""How many face-down cards each seat is dealt. It is also the highest rank that a line-up needs."""
NEEDED_RANKS = range(1, SLOTS + 1)
MAX_SEATS = 4


@dataclass(frozen=True)
class LineupRules(Rules):
    """The rules of one lineup table. docs/concepts/rules.md explains each."""

    chain: bool
    max_turns: int


OPTIONS = {
    "chain": Option(values.flag, False, "with true, a flipped Ace to 7 flips the slot of its number"),
    "max_turns": Option(
        partial(values.whole, low=1, high=100_000), 1000, "the game ends after this many turns, from 1 to 100,000"
    ),
}


@dataclass(frozen=True)
class Draw(Event):
    """A seat took the top card of a pile. It `placed` the card in its line-up, or else discarded it.

    `source` is `stock` or `discard`. The protocol calls it `from`, which Python does not allow as a name.
    """

    type = "draw"
    seat: int
    source: str
    card: str
    placed: bool

    def to_dict(self) -> dict[str, Any]:
        return {"type": self.type, "seat": self.seat, "from": self.source, "card": self.card, "placed": self.placed}

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> "Draw":
        return cls(fields["seat"], fields["from"], fields["card"], fields["placed"])


@dataclass(frozen=True)
class Flip(Event):
    """A seat turned over one of its slots. It `placed` the card in its line-up, or else discarded it."""

    type = "flip"
    seat: int
    slot: int
    card: str
    placed: bool


@dataclass(frozen=True)
class Reshuffled(Event):
    """The stock ran out. The discard pile, except for its top card, was shuffled to replace it."""

    type = "reshuffle"


@dataclass(frozen=True)
class LineupObservation(Observation):
    """By seat, the ranks in its line-up and its slots that are still `face_down`; and then the two piles.

    The top card of `discard` comes last.
    """

    variant = "lineup"

    rules: LineupRules
    lineups: tuple[tuple[int, ...], ...]
    face_down: tuple[tuple[int, ...], ...]
    discard: tuple[str, ...]
    stock_size: int

    if TYPE_CHECKING:

        def sample(self, rng: Random) -> "Lineup": ...

    def _make_sampler(self) -> Sampler:
        return LineupSampler(self)

    def describe(self) -> list[str]:
        lines = []
        for seat, (lineup, slots) in enumerate(zip(self.lineups, self.face_down, strict=True)):
            ranks = " ".join(RANKS[rank - 1] for rank in lineup) or "none"
            lines.append(f"Seat {seat}: line-up {ranks:<13}  face down {' '.join(map(str, slots)) or 'none'}")
        top = f", {self.discard[-1]} on top" if self.discard else ""
        return [*lines, f"Stock: {self.stock_size}  Discard: {len(self.discard)}{top}"]

    def to_keywords(self) -> dict[str, Any]:
        view = self.to_view()
        return {"lineups": view["lineups"], "face_down": view["face_down"], "discard": " ".join(self.discard)}

    @classmethod
    def fields_from_view(cls, view: Mapping[str, Any]) -> dict[str, Any]:
        return {
            "lineups": tuple(map(tuple, view["lineups"])),
            "face_down": tuple(map(tuple, view["face_down"])),
            "discard": tuple(view["discard"]),
            "stock_size": view["stock_size"],
        }

    def to_view(self) -> dict[str, Any]:
        return {
            "seat": self.seat,
            "lineups": [list(ranks) for ranks in self.lineups],
            "face_down": [list(slots) for slots in self.face_down],
            "discard": list(self.discard),
            "stock_size": self.stock_size,
        }


# Events cannot change, so every game shares them instead of making new ones for each move.
_draw_event = cache(Draw)
_flip_event = cache(Flip)


class Lineup(Game):
    """A game of lineup.

    By seat, `_lineups` holds the ranks collected, and `_face_down` maps each unturned slot to its card.
    Both piles have their top card last. `_in_piles` counts the cards of each rank in the two together.
    """

    __slots__ = ("_discard", "_face_down", "_in_piles", "_lineups", "_reshuffle", "_stock")

    name = "lineup"
    summary = "collect Ace to 7 by drawing and flipping face-down cards"
    explanation = """\
Be the first to collect Ace to 7, in any suits. The cards that you collect are
your line-up. You also have seven face-down cards that nobody has seen. Their
places are called slots 1 to 7.

On your turn, take the top card of the stock (the face-down pile) or of the
discard pile. If your line-up needs the card, you keep it. If not, you discard
it. An Ace to 7 also flips (turns over) your slot of that number, even if you
discard it. You keep or discard the flipped card in the same way.

If no card in either pile can help anyone, the game ends in a stalemate, and the
longest line-up comes first. That is common with four players."""
    options = OPTIONS
    rules_type = LineupRules
    observation_type = LineupObservation
    event_types = (Draw, Flip, Reshuffled)
    all_moves = (STOCK, DISCARD)
    max_players = MAX_SEATS
    tournament_seats = 3
    casual_seats = 2
    trials = ((2, {}), (3, {"chain": True}), (4, {}), (3, {"max_turns": 20}))

    rules: LineupRules

    @classmethod
    def position(cls, players: int, rules: Rules, seat: int, **cards: Any) -> LineupObservation:
        assert isinstance(rules, LineupRules)
        check_keywords(cards, needed="lineups", optional=("face_down", "discard"))
        return lineup_position(players, rules, seat, **cards)

    def __init__(self, players: int, rules: LineupRules, deck: Sequence[str], reshuffle: Reshuffle) -> None:
        super().__init__(players, rules, deck, reshuffle)
        dealt = players * SLOTS
        self._reshuffle = reshuffle
        self._face_down = [dict(enumerate(deck[seat:dealt:players], 1)) for seat in range(players)]
        self._lineups: list[set[int]] = [set() for _ in range(players)]
        self._stock = list(reversed(deck[dealt:]))
        self._discard: list[str] = []
        self._count_piles()
        self._begin_turn(0)

    def _count_piles(self) -> None:
        self._in_piles = [0] * (len(RANKS) + 1)
        for card in self._stock + self._discard:
            self._in_piles[RANK[card]] += 1

    def apply(self, move: str) -> None:
        if move not in self.legal:
            raise self._illegal(move)
        seat = self.seat
        self.moves.append(move)
        pile = self._stock if move == STOCK else self._discard
        card = pile.pop()
        rank = RANK[card]
        self._in_piles[rank] -= 1
        placed = self._place_or_discard(card)
        self.events.append(_draw_event(seat, move, card, placed))
        if rank in self._face_down[seat]:
            self._flip_slots(rank)
        if len(self._lineups[seat]) == SLOTS:
            self._finish(Outcome("win", places_by([other == seat for other in range(self.players)])))
        else:
            self._begin_turn((seat + 1) % self.players)

    def _place_or_discard(self, card: str) -> bool:
        """Add the card to the mover's line-up if that lacks it, or else discard it. Returns whether it was added."""
        rank = RANK[card]
        if self.lacks(self.seat, rank):
            self._lineups[self.seat].add(rank)
            return True
        self._discard.append(card)
        self._in_piles[rank] += 1
        return False

    def _flip_slots(self, slot: int) -> None:
        """Turn over the mover's slot of this number, and under the rule `chain` those that it leads to."""
        face_down = self._face_down[self.seat]
        while slot in face_down and len(self._lineups[self.seat]) < SLOTS:
            card = face_down.pop(slot)
            placed = self._place_or_discard(card)
            self.events.append(_flip_event(self.seat, slot, card, placed))
            if not self.rules.chain:
                return
            slot = RANK[card]

    def _begin_turn(self, seat: int) -> None:
        self.seat = seat
        if self._is_stalemate():
            self._finish_without_winner("stalemate")
        elif len(self.moves) >= self.rules.max_turns:
            self._finish_without_winner("turn_limit")
        else:
            if not self._stock:
                self._refill_stock()
            self.legal = (STOCK, DISCARD) if self._discard else (STOCK,)

    def _is_stalemate(self) -> bool:
        """Whether no card in either pile could join a line-up or turn over a slot."""
        in_piles = self._in_piles
        for face_down in self._face_down:
            for slot in face_down:
                if in_piles[slot]:
                    return False
        for lineup in self._lineups:
            for rank in NEEDED_RANKS:
                if in_piles[rank] and rank not in lineup:
                    return False
        return True

    def _finish_without_winner(self, ending: str) -> None:
        self._finish(Outcome(ending, places_by([len(lineup) for lineup in self._lineups])))

    def _refill_stock(self) -> None:
        # The piles never hold fewer than 12 cards, so a reshuffle always leaves a stock to draw from.
        order = tuple(self._reshuffle(self._discard[:-1], len(self.reshuffles)))
        self.reshuffles += (order,)
        self._stock = list(reversed(order))
        del self._discard[:-1]
        self.events.append(Reshuffled())

    @property
    def top_discard(self) -> str | None:
        return self._discard[-1] if self._discard else None

    def lacks(self, seat: int, rank: int) -> bool:
        """Whether a card of this rank would join the seat's line-up."""
        return rank <= SLOTS and rank not in self._lineups[seat]

    def observe(self, seat: int) -> LineupObservation:
        to_move, legal = self._turn_as_seen_by(seat)
        return LineupObservation(
            self.players,
            self.rules,
            seat,
            to_move,
            legal,
            events=tuple(self.events),
            lineups=tuple([tuple(sorted(lineup)) for lineup in self._lineups]),
            face_down=tuple(map(tuple, self._face_down)),
            discard=tuple(self._discard),
            stock_size=len(self._stock),
        )

    def copy(self) -> "Lineup":
        twin = object.__new__(Lineup)
        twin.players = self.players
        twin.rules = self.rules
        twin.seat = self.seat
        twin.legal = self.legal
        twin.outcome = self.outcome
        twin.reshuffles = self.reshuffles
        twin.moves = self.moves.copy()
        twin.events = self.events.copy()
        twin._deck = self._deck
        twin._reshuffle = self._reshuffle
        twin._face_down = [slots.copy() for slots in self._face_down]
        twin._lineups = [lineup.copy() for lineup in self._lineups]
        twin._stock = self._stock.copy()
        twin._discard = self._discard.copy()
        twin._in_piles = self._in_piles.copy()
        return twin

    __copy__ = copy

    @classmethod
    def at(
        cls,
        seen: LineupObservation,
        deck: Sequence[str],
        stock: Sequence[str],
        reshuffles: tuple[tuple[str, ...], ...],
        reshuffle: Reshuffle,
    ) -> "Lineup":
        """Return the game in an observation's position, had it been dealt from `deck`. `stock` has its top card first.

        If these cards make it a stalemate, the game is over.
        """
        assert seen.to_move is not None
        game = object.__new__(cls)
        Game.__init__(game, seen.players, seen.rules, deck, reshuffle)
        game.events = list(seen.events)
        game.moves = [event.source for event in seen.events if isinstance(event, Draw)]
        game.reshuffles = reshuffles
        game._reshuffle = reshuffle
        game._face_down = [
            {slot: deck[(slot - 1) * seen.players + seat] for slot in slots}
            for seat, slots in enumerate(seen.face_down)
        ]
        game._lineups = list(map(set, seen.lineups))
        game._stock = list(reversed(stock))
        game._discard = list(seen.discard)
        game._count_piles()
        game._begin_turn(seen.to_move)
        return game


_MOST_TRIES = 10_000


class LineupSampler:
    """Makes samples of one observation. Every deal that fits is equally likely.

    `_known` maps places in the deck to the cards that were seen to lie there. After a reshuffle, `_stocks` holds
    the cards drawn from each new stock in order, and `_undrawn` those that are left in the last.
    """

    def __init__(self, seen: LineupObservation) -> None:
        self._seen = seen
        self._known: dict[int, str] = {}
        self._stocks: list[list[str]] = []
        self._undrawn: list[str] = []
        if any(isinstance(event, Draw) for event in seen.events):
            self._follow_events()
        else:
            self._place_visible_cards()
        known_cards = set(self._known.values())
        self._unseen = [card for card in DECK if card not in known_cards]

    def _follow_events(self) -> None:
        players = self._seen.players
        next_in_stock = players * SLOTS
        discard: list[str] = []
        for event in self._seen.events:
            if isinstance(event, Reshuffled):
                self._stocks.append([])
                self._undrawn = discard[:-1]
                del discard[:-1]
            elif isinstance(event, Flip):
                self._known[(event.slot - 1) * players + event.seat] = event.card
            elif isinstance(event, Draw) and event.source == DISCARD:
                discard.pop()
            elif isinstance(event, Draw) and self._stocks:
                self._stocks[-1].append(event.card)
                self._undrawn.remove(event.card)
            elif isinstance(event, Draw):
                self._known[next_in_stock] = event.card
                next_in_stock += 1
            if isinstance(event, Draw | Flip) and not event.placed:
                discard.append(event.card)

    def _place_visible_cards(self) -> None:
        """Give each visible card a place in the deck.

        A position written by hand has no history, so its visible cards go in any of the places that are used up.
        """
        seen = self._seen
        visible = list(seen.discard)
        collected = Counter(rank for lineup in seen.lineups for rank in lineup)
        for rank, copies in collected.items():
            visible += [card for card in DECK if RANK[card] == rank and card not in seen.discard][:copies]
        used_up = list(range(seen.players * SLOTS, len(DECK) - seen.stock_size))
        for seat, face_down in enumerate(seen.face_down):
            used_up += [(slot - 1) * seen.players + seat for slot in NEEDED_RANKS if slot not in face_down]
        self._known = dict(zip(used_up, visible, strict=True))

    def __call__(self, rng: Random) -> Lineup:
        # The game goes on, so a deal that would make it a stalemate does not fit.
        for _ in range(_MOST_TRIES):
            game = self._any_deal(rng)
            if game.legal:
                return game
        raise InputError("no deal fits this observation: the game would be a stalemate. Leave it a useful card.")

    def _any_deal(self, rng: Random) -> Lineup:
        unseen = _shuffled(self._unseen, rng)
        deck = [self._known.get(place) or unseen.pop() for place in range(len(DECK))]
        reshuffles = [tuple(stock) for stock in self._stocks]
        if reshuffles:
            stock = _shuffled(self._undrawn, rng)
            reshuffles[-1] += tuple(stock)
        else:
            stock = deck[len(DECK) - self._seen.stock_size :]
        return Lineup.at(self._seen, deck, stock, tuple(reshuffles), KeyedReshuffle(rng.randbytes(16)))


def _shuffled(cards: list[str], rng: Random) -> list[str]:
    """Shuffle the cards.

    Python promises the same numbers from `random()` in every version, but not the same order from `shuffle`.
    """
    return sorted(cards, key=lambda _: rng.random())


Numbers = str | Iterable[int]
"""Ranks or slots, as `"A 2 5"` or as `[1, 2, 5]`."""
_NUMBERS_BY_WORD = {"A": 1, **{str(number): number for number in NEEDED_RANKS}}


def lineup_position(
    players: int,
    rules: LineupRules,
    seat: int,
    *,
    lineups: Sequence[Numbers],
    face_down: Sequence[Numbers] | None = None,
    discard: str | Sequence[str] = "",
) -> LineupObservation:
    """Return what `seat` sees when it is to move. Every card that is not named is in the stock.

    Unless `face_down` says otherwise, each seat has turned over the slots of the ranks in its line-up.
    """
    collected = _numbers_by_seat("lineups", lineups, players)
    if face_down is None:
        slots = tuple(tuple(slot for slot in NEEDED_RANKS if slot not in ranks) for ranks in collected)
    else:
        slots = _numbers_by_seat("face_down", face_down, players)
    pile = tuple(read_cards(discard))
    _check_cards(collected, pile)
    stock_size = len(DECK) - len(pile) - sum(map(len, collected)) - sum(map(len, slots))
    if not 0 < stock_size <= len(DECK) - players * SLOTS:
        raise InputError(f"this position leaves {stock_size} cards for the stock. Change the discards or the slots.")
    legal = (STOCK, DISCARD) if pile else (STOCK,)
    return LineupObservation(players, rules, seat, seat, legal, (), collected, slots, pile, stock_size)


def _numbers_by_seat(name: str, given: Sequence[Numbers], players: int) -> tuple[tuple[int, ...], ...]:
    if isinstance(given, str) or len(given) != players:
        raise InputError(f"{name} needs a list with an item for each of the {players} seats, such as ['A 2', '5'].")
    by_seat = []
    for numbers in given:
        words = numbers.upper().split() if isinstance(numbers, str) else list(map(str, numbers))
        for word in words:
            if word not in _NUMBERS_BY_WORD:
                raise InputError(f"{name} holds {quote(word)}. Use only A and the numbers 1 to {SLOTS}.")
        by_seat.append(tuple(sorted({_NUMBERS_BY_WORD[word] for word in words})))
    return tuple(by_seat)


def _check_cards(collected: Sequence[Sequence[int]], pile: Sequence[str]) -> None:
    if any(len(ranks) == SLOTS for ranks in collected):
        raise InputError("a line-up is complete, so the game is already over. Remove a rank from it.")
    for card, copies in Counter(pile).items():
        if copies > 1:
            raise InputError(f"{card} is in the discard pile {copies} times. Remove one.")
    visible = Counter(RANK[card] for card in pile) + Counter(rank for ranks in collected for rank in ranks)
    for rank, copies in visible.items():
        if copies > len(SUITS):
            raise InputError(f"this position has {copies} cards of rank {RANKS[rank - 1]}. Remove one.")
