"""What every variant provides: its rules, events, outcome, observation and game."""

import copy
import html
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from random import Random
from typing import Any, ClassVar, NamedTuple, TypeVar

from sevenup_cli.errors import IllegalMove, InputError, about, suggest
from sevenup_cli.games.cards import DECK
from sevenup_cli.util import values
from sevenup_cli.util.text import count, quote

RuleValue = bool | int | str
ChosenRules = Mapping[str, Any]
"""Some of a variant's rules by name, as a file or a command line gives them. The others take their defaults."""


class Option(NamedTuple):
    """A setting that a user may choose: how to read it from text, its default, and a line of help."""

    parse: Callable[[str], Any]
    default: Any
    help: str


@dataclass(frozen=True)
class Rules:
    """Every rule of one table. Each variant has a subclass with a field for each of its rules."""

    def to_dict(self) -> dict[str, RuleValue]:
        """Return the rules as records and the protocol give them."""
        return dict(vars(self))

    @property
    def counts_points(self) -> bool:
        """Whether a game gives each seat penalty points, as well as a place."""
        return False


def rule_text(value: object) -> str:
    """Return a rule's value as a user would type it."""
    if isinstance(value, bool):
        return str(value).lower()
    return str(value)


@dataclass(frozen=True)
class Event:
    """Something that happened at the table. `type` is its name in the protocol."""

    type: ClassVar[str]

    def to_dict(self) -> dict[str, Any]:
        """Return the event as the protocol gives it."""
        return {"type": self.type, **vars(self)}

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> "Event":
        """Read an event of the protocol. Fields that this version does not know are ignored."""
        return cls(*(fields[name] for name in cls.__dataclass_fields__ if name != "type"))


@dataclass(frozen=True)
class Forfeit(Event):
    """The bot in this seat broke the protocol, and a stand-in plays for it from now on."""

    type = "forfeit"
    seat: int


class Outcome(NamedTuple):
    """The result of a finished game. `places` and `points` are by seat.

    `points` is `None` unless the table's rules count points.
    """

    ending: str
    places: tuple[int, ...]
    points: tuple[int, ...] | None = None


def places_by(merits: Sequence[int]) -> tuple[int, ...]:
    """Return each seat's place, which is 1 plus the number of seats with a higher merit."""
    ranked = sorted(merits, reverse=True)
    return tuple([ranked.index(merit) + 1 for merit in merits])


def halves_against(own_place: Any, rival_place: Any) -> Any:
    """Return 2 for beating a rival, 1 for a tie, and otherwise 0. It takes numbers, or arrays of them."""
    return 2 * (rival_place > own_place) + (rival_place == own_place)


def score_of(places: Sequence[int], seat: int) -> float:
    """Return the share of its opponents that a seat beat, from 0 to 1. A tie counts as half."""
    halves: float = -1  # This makes up for the seat's tie with itself.
    for place in places:
        halves = halves + halves_against(places[seat], place)
    return halves / (2 * (len(places) - 1))


def winner(ending: str, places: Sequence[int]) -> int | None:
    """Return the seat that won, if any. It must be first alone, in a game that was played to a win."""
    if ending == "win" and places.count(1) == 1:
        return places.index(1)
    return None


_RED_CARD = re.compile(r"\b[A2-9TJQK][DH]\b")


def as_html(text: str) -> str:
    """Return a plain drawing as HTML, with the diamonds and hearts in red."""
    coloured = _RED_CARD.sub(r'<span style="color:#d43535">\g<0></span>', html.escape(text))
    return f"<pre>{coloured}</pre>"


Sampler = Callable[[Random], "Game"]


@dataclass(frozen=True)
class Observation(ABC):
    """All that `seat` may know. It never changes, so it is safe to keep.

    `to_move` is the seat whose turn it is, or `None` once the game is over. `legal` is empty unless that is this
    seat. `events` is the whole public history. Each variant's subclass adds the fields of the protocol's `view`.
    """

    variant: ClassVar[str]

    players: int
    rules: Rules
    seat: int
    to_move: int | None
    legal: tuple[str, ...]
    events: tuple[Event, ...] = field(repr=False)

    def sample(self, rng: Random) -> "Game":
        """Return a game in this position, in which the hidden cards are dealt at random to fit everything seen.

        Raises `InputError` if the game is over.
        """
        if not hasattr(rng, "randbytes"):
            raise InputError("sample needs a random.Random, as in observation.sample(random.Random(1)).")
        return self._sampler(rng)

    @cached_property
    def _sampler(self) -> Sampler:
        """What the history rules out is worked out once, since a search takes many samples of one observation."""
        if self.to_move is None:
            raise InputError("the game is over, so there is nothing to sample. Sample only while game.legal has moves.")
        return self._make_sampler()

    def _make_sampler(self) -> Sampler:
        raise InputError(f"the variant {self.variant} cannot sample its hidden cards.")

    @abstractmethod
    def to_view(self) -> dict[str, Any]:
        """Return the `view` of the protocol, as new lists and dicts that the caller may change."""

    @classmethod
    def fields_from_view(cls, view: Mapping[str, Any]) -> dict[str, Any]:
        """Return the variant's own fields, read from a `view` of the protocol. This is the reverse of `to_view`."""
        raise InputError(f"the variant {cls.variant} has no typed bots. Write a class with a move method.")

    def to_keywords(self) -> dict[str, Any]:
        """Return the variant's own keywords, with which `position` writes this position down."""
        raise InputError(f"the variant {self.variant} has no positions written by hand.")

    def describe(self) -> list[str]:
        """Return lines of plain text that show the position."""
        return [f"{name}: {value}" for name, value in self.to_view().items()]

    def __str__(self) -> str:
        lines = [f"{self.variant}, as seat {self.seat} of {self.players} sees it", *self.describe()]
        if self.legal:
            lines.append(f"Legal: {' '.join(self.legal)}")
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        return as_html(str(self))


def check_keywords(given: Mapping[str, Any], needed: str, optional: tuple[str, ...]) -> None:
    """Raise `InputError` unless a position written by hand has the keyword that it needs, and no unknown one."""
    for keyword in given:
        if keyword != needed and keyword not in optional:
            raise InputError(f"this variant's position has no '{keyword}'. {suggest(keyword, (needed, *optional))}")
    if needed not in given:
        raise InputError(f"this variant's position needs '{needed}'. It may also have {' and '.join(optional)}.")


Reshuffle = Callable[[Sequence[str], int], Sequence[str]]
"""Gives a new drawing order for some cards. Its second argument counts the game's reshuffles from 0.

It keeps no state of its own, so the copies of a game can share it.
"""
AnyGame = TypeVar("AnyGame", bound="Game")


class Game(ABC):
    """One game, in progress or finished. The class itself stands for the variant.

    `seat` is to move, and `legal` holds its moves. Once `legal` is empty the game is over and has an `outcome`.
    `moves` and `events` are the history so far. A game can be copied and pickled.
    """

    __slots__ = ("_deck", "events", "legal", "moves", "outcome", "players", "reshuffles", "rules", "seat")

    name: ClassVar[str]
    summary: ClassVar[str]
    explanation: ClassVar[str]
    options: ClassVar[Mapping[str, Option]]
    rules_type: ClassVar[type[Rules]]
    observation_type: ClassVar[type[Observation]]
    event_types: ClassVar[Sequence[type[Event]]] = ()
    all_moves: ClassVar[tuple[str, ...]] = ()
    """Every move that the variant has. `sevenup_cli.rl` requires them, and trained policies depend on their order."""
    max_players: ClassVar[int]
    tournament_seats: ClassVar[int]
    casual_seats: ClassVar[int]
    trials: ClassVar[Sequence[tuple[int, ChosenRules]]]
    """Table sizes and rules that between them show a bot everything that the variant can do."""

    seat: int
    legal: tuple[str, ...]

    def __init__(self, players: int, rules: Rules, deck: Sequence[str], reshuffle: Reshuffle | None) -> None:
        self.players = players
        self.rules = rules
        self._deck = tuple(deck)
        self.reshuffles: tuple[tuple[str, ...], ...] = ()
        self.moves: list[str] = []
        self.events: list[Event] = []
        self.outcome: Outcome | None = None

    @abstractmethod
    def apply(self, move: str) -> None:
        """Make a move for `seat`. Raises `IllegalMove`, and changes nothing, if it is not in `legal`."""

    @abstractmethod
    def observe(self, seat: int) -> Observation:
        """Return what this seat may know now."""

    def view_fields(self, seat: int) -> dict[str, Any]:
        """Return the protocol's `view` for a seat, ready to be encoded.

        A variant may have a quicker way than this one.
        """
        return self.observe(seat).to_view()

    def copy(self: AnyGame) -> AnyGame:
        """Return a game in the same position. Playing on in one of the two never changes the other."""
        return copy.deepcopy(self)

    @property
    def deck(self) -> tuple[str, ...]:
        """The cards in the order in which they were dealt."""
        return self._deck

    @property
    def ending(self) -> str | None:
        """Why the game ended: `win`, `stalemate` or `turn_limit`. It is `None` while the game goes on."""
        return self.outcome.ending if self.outcome else None

    @property
    def places(self) -> tuple[int, ...] | None:
        """Each seat's place, from 1. It is `None` while the game goes on."""
        return self.outcome.places if self.outcome else None

    @property
    def points(self) -> tuple[int, ...] | None:
        """Each seat's penalty points. It is `None` while the game goes on, and if the rules count no points."""
        return self.outcome.points if self.outcome else None

    @property
    def scores(self) -> tuple[float, ...] | None:
        """For each seat, the share of its opponents that it beat. It is `None` while the game goes on."""
        if self.outcome is None:
            return None
        return tuple([score_of(self.outcome.places, seat) for seat in range(self.players)])

    def points_as_dealt(self, seat: int) -> int:
        """Return the points of a seat that got rid of nothing. A forfeit costs this, where the rules count points."""
        return 0

    def announce_forfeit(self, seat: int) -> None:
        """Tell the table that a stand-in has taken over a seat. The rules take no notice of it."""
        self.events.append(Forfeit(seat))

    @classmethod
    def cards(cls, rules: Rules) -> Sequence[str]:
        """Return the deck before it is shuffled."""
        return DECK

    @classmethod
    def parse_rule(cls, key: str, text: str) -> tuple[str, Any]:
        """Read one rule as a user typed it. Returns its proper name and its value, or raises `InputError`."""
        name = values.choice(key, cls.options, f"{cls.name} rule")
        with about(f"rule {name}"):
            return name, cls.options[name].parse(text)

    @classmethod
    def full_rules(cls, players: int, chosen: ChosenRules) -> Rules:
        """Return the chosen rules, with defaults for the rest.

        Raises `InputError` for a table that they cannot seat.
        """
        if not 2 <= players <= cls.max_players:
            raise InputError(f"{cls.name} seats 2 to {cls.max_players} players, not {players}.")
        return cls.rules_type(**{name: chosen.get(name, option.default) for name, option in cls.options.items()})

    @classmethod
    def position(cls, players: int, rules: Rules, seat: int, **cards: Any) -> Observation:
        """Return an observation that was written by hand. Each variant has its own keywords for the `cards`."""
        raise InputError(f"the variant {cls.name} has no positions written by hand.")

    def describe(self) -> list[str]:
        """Return lines of plain text that show the position to a spectator."""
        return self.observe(self.seat).describe()

    def _status(self) -> str:
        if self.outcome is None:
            return f"seat {self.seat} to play {' or '.join(self.legal)}"
        points = f", points {list(self.outcome.points)}" if self.outcome.points else ""
        return f"ended in {self.outcome.ending}, places {list(self.outcome.places)}{points}"

    def __repr__(self) -> str:
        setup = Setup(type(self), self.players, self.rules)
        return f"<{setup}, after {count(len(self.moves), 'move')}: {self._status()}>"

    def __str__(self) -> str:
        return "\n".join([repr(self)[1:-1], *self.describe()])

    def _repr_html_(self) -> str:
        return as_html(str(self))

    def _finish(self, outcome: Outcome) -> None:
        self.legal = ()
        self.outcome = outcome

    def _illegal(self, move: object) -> IllegalMove:
        if not self.legal:
            return IllegalMove(f"{quote(str(move))} cannot be played: the game is over.")
        return IllegalMove(f"{quote(str(move))} is not legal: seat {self.seat} can play {', '.join(self.legal)}.")

    def _turn_as_seen_by(self, seat: int) -> tuple[int | None, tuple[str, ...]]:
        """Return an observation's `to_move` and `legal`. A rival's legal moves would give its cards away."""
        if not 0 <= seat < self.players:
            raise InputError(f"there is no seat {seat}. This game has seats 0 to {self.players - 1}.")
        if not self.legal:
            return None, ()
        if seat == self.seat:
            return seat, self.legal
        return self.seat, ()


class View:
    """A player's window on a game in progress. It shows only what the player's seat may know."""

    __slots__ = ("_events_told", "_game", "seat")

    def __init__(self, game: Game, seat: int) -> None:
        self._game = game
        self._events_told = 0
        self.seat = seat

    def observe(self) -> Observation:
        """Return what the seat may know now."""
        return self._game.observe(self.seat)

    def fields(self) -> dict[str, Any]:
        """Return the protocol's `view`, ready to be encoded. Its values may be tuples and dataclasses."""
        return self._game.view_fields(self.seat)

    def new_events(self) -> list[Event]:
        """Return the events since the last call."""
        events = self._game.events[self._events_told :]
        self._events_told += len(events)
        return events


class Setup(NamedTuple):
    """What is played at a table: the variant, the number of seats and the rules."""

    variant: type[Game]
    players: int
    rules: Rules

    @classmethod
    def of(cls, variant: type[Game], players: int, chosen: ChosenRules) -> "Setup":
        """Return the setup with these rules, and defaults for the rest.

        Raises `InputError` if they do not go together.
        """
        return cls(variant, players, variant.full_rules(players, chosen))

    @classmethod
    def parse(cls, variant: type[Game], players: int, given: ChosenRules) -> "Setup":
        """Like `of`, for rules that nobody has checked yet, such as those of a record."""
        chosen = dict(variant.parse_rule(str(key), rule_text(value)) for key, value in given.items())
        if len(chosen) < len(given):
            raise InputError("a rule is given twice, in different spellings. Keep one.")
        return cls.of(variant, players, chosen)

    def new_game(self, deck: Sequence[str], reshuffle: Reshuffle) -> Game:
        return self.variant(self.players, self.rules, deck, reshuffle)

    def read_events(self, events: Iterable[dict[str, Any]]) -> list[Event]:
        """Return the typed form of the protocol's events. Those of an unknown type are left out."""
        known: list[type[Event]] = [*self.variant.event_types, Forfeit]
        types = {event_type.type: event_type for event_type in known}
        return [types[event["type"]].from_dict(event) for event in events if event["type"] in types]

    def read_view(self, view: Mapping[str, Any], legal: Sequence[str], events: Sequence[Event]) -> Observation:
        """Return the observation of the seat that is to move, from a turn of the protocol and the whole history."""
        observation_type, seat = self.variant.observation_type, view["seat"]
        fields = observation_type.fields_from_view(view)
        return observation_type(self.players, self.rules, seat, seat, tuple(legal), tuple(events), **fields)

    @property
    def settings(self) -> dict[str, RuleValue]:
        """The number of players and every rule, under the names that `plays` uses."""
        return {"players": self.players, **vars(self.rules)}

    @property
    def chosen_rules(self) -> dict[str, RuleValue]:
        """The rules that do not have their default for this many seats."""
        usual = self.variant.full_rules(self.players, {})
        return {name: value for name, value in vars(self.rules).items() if value != getattr(usual, name)}

    def __str__(self) -> str:
        """Name the table, as in `holdup, 4 seats, finish=last`."""
        rules = [f"{name}={rule_text(value)}" for name, value in self.chosen_rules.items()]
        return ", ".join([self.variant.name, f"{self.players} seats", *rules])
