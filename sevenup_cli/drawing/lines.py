"""How a game looks as lines of text: what each variant's drawing provides, the story so far, and the result.

Drawings are data, which a terminal or a web page then shows.
"""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

from sevenup_cli.drawing.pictures import Line, Part, Picture, Span, flowed, line, padded, stacked, width_of, wrapped
from sevenup_cli.errors import InputError
from sevenup_cli.games.cards import SYMBOLS
from sevenup_cli.games.game import Event, Forfeit, Observation, Rules, winner
from sevenup_cli.referee.records import Fault, Record
from sevenup_cli.referee.series import Score
from sevenup_cli.util.text import count, plain, quote, some_of

Seen = TypeVar("Seen", bound=Observation)
STAND_IN_MARK = "*"


class WrongMove(InputError):
    """What a person typed is not a legal move. The message says why."""


class ToldEvent(NamedTuple):
    """An event as a story tells it.

    `subject` names whoever acted, such as `You` or `Bob's stand-in`. `forced` marks a move that was made for you.
    """

    event: Event
    subject: str
    forced: bool


class Drawing(ABC, Generic[Seen]):
    """Draws and describes the games of one table, in lines of text. `drawing_for` makes one.

    Wherever a method takes `you`, that seat is called "You". With `None`, every seat goes by its name.
    """

    private: ClassVar[bool] = True
    """Whether a seat's observation holds anything that the other seats may not see."""
    primer: ClassVar[str] = ""
    """Two lines with which a newcomer can start to play."""
    how_to_move: ClassVar[str] = "Type a move, or its number."
    move_events: ClassVar[tuple[type[Event], ...]] = ()
    """The events with which a move begins."""
    endings: ClassVar[Mapping[str, str]] = {}
    """An explanation of each ending other than a win."""

    def __init__(self, names: Sequence[str], rules: Rules, unicode: bool, width: int) -> None:
        self.names = names
        self.rules = rules
        self.unicode = unicode
        self.width = width
        self.gap = Span("·" if unicode else ".", "dim")
        self._label_width = max(map(width_of, ["You", *names])) + 4

    @abstractmethod
    def table(self, seen: Seen) -> Picture:
        """Return the game as one seat sees it."""

    @abstractmethod
    def overview(self, seen: Sequence[Seen], you: int | None = None) -> Picture:
        """Return the game for a spectator, who sees all that one or more seats do."""

    @abstractmethod
    def sentences(self, story: Sequence[ToldEvent]) -> list[Line]:
        """Return sentences that tell some of the variant's own events."""

    def summary(self, story: Sequence[ToldEvent]) -> list[Line]:
        """Return a shorter telling, for when room runs out. What matters most comes last."""
        return self.sentences(story)

    @abstractmethod
    def _read_word(self, text: str, seen: Seen) -> str:
        """Return the legal move meant by text that is not a menu number. Raises `WrongMove`."""

    def rule_notes(self) -> str:
        """Return sentences on those of this table's rules that a newcomer could not guess."""
        return ""

    def plays_to_one_loser(self) -> bool:
        """Whether the game goes on after someone has won, until one player is left."""
        return False

    def queen_meant(self, seen: Seen) -> str | None:
        """Return a Queen that a person could mean by typing `Q` on this turn, if there is one."""
        return None

    def instruction(self, move: str) -> str:
        """Return the words that tell a person to make a move. A card in them is written as in the protocol."""
        return f"play {move}"

    def short_label(self, move: str, seen: Seen) -> Line:
        """Return the name of a move, fit to stand in a sentence."""
        return line(move)

    def label(self, move: str, seen: Seen) -> Line:
        """Return a move as a menu shows it."""
        return self.short_label(move, seen)

    def menu(self, seen: Seen) -> Picture:
        """Return the legal moves, numbered from 1."""
        items: Picture = []
        for number, move in enumerate(seen.legal, 1):
            items += self.wrapped(Span(f"{number})", "playable"), " ", self.label(move, seen))
        return flowed(items, self.width, "   ")

    def position(self, seen: Seen, you: int | None) -> Picture:
        """Return the table and the menu, for the seat that is to move."""
        table = self.overview([seen]) if you is None else self.table(seen)
        return stacked(table, self.menu(seen))

    def read_move(self, text: str, seen: Seen) -> str:
        """Return the legal move that a person means by this text. Raises `WrongMove`."""
        text = text.strip()
        if not text:
            raise WrongMove(self.how_to_move)
        if text.lower() == "q" and (queen := self.queen_meant(seen)):
            raise WrongMove(f"For the Queen {self.card(queen).text}, type {queen.lower()}. To leave, type quit.")
        menu_number = re.fullmatch(r"(\d{1,9})[.)]?", text)
        if not menu_number:
            return self._read_word(text, seen)
        number = int(menu_number[1])
        if not 1 <= number <= len(seen.legal):
            raise WrongMove(f"Your moves are numbered 1 to {len(seen.legal)}. {self.how_to_move}")
        return seen.legal[number - 1]

    def name(self, seat: int, you: int | None = None) -> str:
        return "You" if seat == you else self.names[seat]

    def marked_name(self, seat: int, seen: Observation, you: int | None = None) -> str:
        """Return the seat's name, with a mark if a stand-in has taken over."""
        mark = STAND_IN_MARK if seat in forfeited_seats(seen.events) else ""
        return self.name(seat, you) + mark

    def card(self, card: str) -> Span:
        suit = self.suit(card[1])
        return Span(rank_text(card) + suit.text, suit.style)

    def suit(self, suit: str) -> Span:
        return Span(SYMBOLS[suit] if self.unicode else suit, "red" if suit in "DH" else "black")

    def wrapped(self, *parts: Part) -> Picture:
        """Return running text, in lines of this drawing's width."""
        return wrapped(line(*parts), self.width)

    def _seat_label(self, seat: int, seen: Observation, you: int | None = None) -> Line:
        """Return the start of a seat's line, of the same width for every seat.

        An arrow marks the seat that is to move.
        """
        name = self.marked_name(seat, seen, you)
        label = Span(f"> {name}", "heading") if seat == seen.to_move else Span(f"  {name}")
        return padded(label, self._label_width)

    def _stand_in_note(self, seen: Observation) -> Picture:
        if not forfeited_seats(seen.events):
            return []
        return self.wrapped(Span(f"{STAND_IN_MARK} forfeited; random moves are made for it", "dim"))


def rank_text(card: str) -> str:
    """Return a card's rank as it is printed on the card."""
    return "10" if card[0] == "T" else card[0]


def seat_of(event: Event) -> int | None:
    """Return the seat that acted, unless the event is nobody's doing."""
    return getattr(event, "seat", None)


def forfeited_seats(events: Sequence[Event]) -> set[int]:
    return {event.seat for event in events if isinstance(event, Forfeit)}


class GenericDrawing(Drawing[Observation]):
    """Shows an observation as it describes itself, and each event field by field."""

    def table(self, seen: Observation) -> Picture:
        return [row for text in seen.describe() for row in self.wrapped(text)]

    def overview(self, seen: Sequence[Observation], you: int | None = None) -> Picture:
        seats = [[self._seat_label(own.seat, own, you), *self.table(own)] for own in seen]
        return stacked(*seats, self._stand_in_note(seen[0]))

    def sentences(self, story: Sequence[ToldEvent]) -> list[Line]:
        sentences = []
        for event, subject, _ in story:
            details = [f"{name} {json.dumps(value)}" for name, value in vars(event).items() if name != "seat"]
            sentences.append(line(f"{subject}: " if subject else "", ", ".join([event.type, *details]), "."))
        return sentences

    def _read_word(self, text: str, seen: Observation) -> str:
        for move in seen.legal:
            if move.casefold() == text.casefold():
                return move
        raise WrongMove(f"{quote(text, 14)} is not a legal move. {self.how_to_move}")


def narrate(
    drawing: Drawing[Any],
    events: Sequence[Event],
    since: int = 0,
    you: int | None = None,
    chosen: int = 0,
    height: int = 8,
    shorten: bool = True,
) -> Picture:
    """Return the events from number `since` on, in at most `height` lines. `events` is the game's whole history.

    Your first `chosen` moves among them were your own choice, and your others are told as forced.
    Unless it may `shorten` the story, it can take more lines than `height`.
    """
    sentences: list[Line] = []
    forfeits: list[Line] = []
    story = _story(drawing, events, since, you, chosen)
    untold: list[ToldEvent] = []
    for told in story:
        if isinstance(told.event, Forfeit):
            forfeits.append(line(told.subject, " forfeited. A stand-in now makes random moves for it."))
            sentences += [*drawing.sentences(untold), forfeits[-1]]
            untold = []
        else:
            untold.append(told)
    sentences += drawing.sentences(untold)

    picture = [row for sentence in sentences for row in drawing.wrapped(sentence)]
    if len(picture) > height:
        picture = _paragraph(drawing, sentences)
    if shorten and len(picture) > height:
        moves = [told for told in story if not isinstance(told.event, Forfeit)]
        picture = _paragraph(drawing, forfeits + drawing.summary(moves))
    if shorten and len(picture) > height:
        picture = [line(Span("...", "dim")), *picture[len(picture) - height + 1 :]]
    return picture


def _story(drawing: Drawing[Any], events: Sequence[Event], since: int, you: int | None, chosen: int) -> list[ToldEvent]:
    """Return the events from number `since` on, each with the words for whoever acted."""
    stand_ins = forfeited_seats(events[:since])
    story = []
    your_moves = 0
    for event in events[since:]:
        seat = seat_of(event)
        if seat is None:
            story.append(ToldEvent(event, "", forced=False))
            continue
        subject = drawing.name(seat, you)
        if seat in stand_ins:
            subject = f"{drawing.name(seat)}'s stand-in"
        if isinstance(event, Forfeit):
            stand_ins.add(seat)
        is_your_move = seat == you and isinstance(event, drawing.move_events)
        your_moves += is_your_move
        story.append(ToldEvent(event, subject, forced=is_your_move and your_moves > chosen))
    return story


def _paragraph(drawing: Drawing[Any], sentences: Sequence[Line]) -> Picture:
    """Join sentences, several to a line. Only one that is longer than a line is broken."""
    rows = [row for sentence in sentences for row in drawing.wrapped(sentence)]
    return flowed(rows, drawing.width, "  ")


_ORDINALS = {1: "1st", 2: "2nd", 3: "3rd"}
_ROUND_WIDTH = 5
_TOTAL_WIDTH = 7


def result(drawing: Drawing[Any], record: Record, you: int | None = None) -> Picture:
    """Return how the game ended and why, who forfeited, and the places with their points."""
    explanation = drawing.endings.get(record.ending)
    verdict = _verdict(drawing, record, you)
    if drawing.plays_to_one_loser():
        verdict += f" {_loser(drawing, record, you)}"
    picture = drawing.wrapped(Span(verdict, "heading"), f" {explanation}" if explanation else "")
    if record.faults:
        names = ", ".join(drawing.name(seat, you) for seat in sorted(fault.seat for fault in record.faults))
        picture += drawing.wrapped(f"{names} forfeited. That means last place, even if the stand-in did well.")
    points = [f" ({count(own, 'point')})" for own in record.points or ()] or [""] * len(record.seats)
    groups = []
    for place in sorted(set(record.places)):
        seats = [seat for seat, own in enumerate(record.places) if own == place]
        names = ", ".join(drawing.name(seat, you) + points[seat] for seat in seats)
        tied = "tied " if len(seats) > 1 else ""
        groups.append(f"{tied}{_ORDINALS.get(place, f'{place}th')} {names}")
    return picture + drawing.wrapped(f"Places: {'; '.join(groups)}.")


def _verdict(drawing: Drawing[Any], record: Record, you: int | None) -> str:
    first = winner(record.ending, record.places)
    if first is not None:
        return "You win!" if first == you else f"{drawing.name(first)} wins."
    if record.ending == "win":
        return "Nobody wins."
    return f"{record.ending.replace('_', ' ').capitalize()}: nobody wins."


def _loser(drawing: Drawing[Any], record: Record, you: int | None) -> str:
    """Name whoever came last. Only forfeits can put several seats there."""
    last = [seat for seat, place in enumerate(record.places) if place == max(record.places)]
    names = some_of((drawing.name(seat, you) for seat in last), most=len(last))
    if len(last) > 1:
        return f"{names} are the losers."
    return "You are the loser." if last == [you] else f"{names} is the loser."


def cause(drawing: Drawing[Any], fault: Fault) -> Picture:
    """Return why a seat forfeited."""
    why = plain(fault.detail).rstrip(".") or fault.kind
    return drawing.wrapped(f"Why {drawing.name(fault.seat)} forfeited: {why}.")


def standing(
    drawing: Drawing[Any], score: Score, seats: Sequence[str], order: Sequence[str], you: int | None
) -> Picture:
    """Return where a series stands.

    `seats` has the full names by seat, and `order` the same names as they are listed.
    """
    called = {name: drawing.name(seats.index(name), you) for name in order}
    if score.series.rounds:
        picture = _score_sheet(score, called, drawing.width)
    else:
        wins = ", ".join(f"{shown} {score.wins[name]}" for name, shown in called.items())
        picture = drawing.wrapped(f"Best of {score.series.best_of}, after {count(score.games, 'game')}: {wins}.")
    if not score.is_over:
        return picture
    if score.champion is not None and seats.index(score.champion) == you:
        verdict = "You win the series!"
    elif score.champion is not None:
        verdict = f"{called[score.champion]} wins the series."
    elif score.series.rounds:
        verdict = f"The series ends in a tie: {', '.join(called[name] for name in score.leaders)}."
    else:
        verdict = "The series ends without a winner."
    return picture + drawing.wrapped(Span(verdict, "heading"))


def _score_sheet(score: Score, called: dict[str, str], width: int) -> Picture:
    """Return a row for each player, with the points of as many of the latest rounds as fit, and the total."""
    title = f"Round (of {score.series.rounds})"
    name_width = max(map(width_of, [title, *called.values()]))
    room = max(1, (width - name_width - _TOTAL_WIDTH) // _ROUND_WIDTH)
    rounds = list(enumerate(score.sheet, 1))[-room:]
    numbers = "".join(f"{number:>{_ROUND_WIDTH}}" for number, _ in rounds)
    picture = [line(Span(f"{title:<{name_width}}{numbers}{'Total':>{_TOTAL_WIDTH}}", "heading"))]
    for name, shown in called.items():
        cells = "".join(f"{points[name]:>{_ROUND_WIDTH}}" for _, points in rounds)
        total = Span(f"{score.points[name]:>{_TOTAL_WIDTH}}", "heading")
        picture.append(line(padded(shown, name_width), cells, total))
    return picture
