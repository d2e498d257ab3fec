"""What a variant needs to paint itself at the full-screen table: a grid of styled cells, and cards to put on it.

Every mark on a card is in the shape of its border as well as in its colour.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from typing import Any, ClassVar, Generic, Literal, NamedTuple

from wcwidth import wcwidth

from sevenup_cli.drawing.lines import Drawing, Seen, rank_text, seat_of
from sevenup_cli.drawing.pictures import Line, Part, Picture, Span, line, width_of
from sevenup_cli.games.cards import SYMBOLS
from sevenup_cli.games.game import Event


class Cell(NamedTuple):
    """What one column of one line shows. `style` holds names from the theme. A click on it types `target`."""

    text: str = " "
    style: str = ""
    target: str = ""


_SPAN_STYLES = {"red": "card red", "black": "card", "playable": "accent", "kept": "heading"}
"""A card that is named in running text is shown on white, as the other cards are."""


class Canvas:
    """A rectangle to paint on. What falls outside it is left out."""

    def __init__(self, width: int, height: int) -> None:
        self.width = width
        self.height = height
        self._cells = [[Cell()] * width for _ in range(height)]

    @classmethod
    def of(cls, picture: Picture) -> "Canvas":
        """Return a canvas that just holds these lines of text."""
        canvas = cls(max(map(width_of, picture), default=0), len(picture))
        for y, row in enumerate(picture):
            canvas.write(0, y, row)
        return canvas

    def put(self, x: int, y: int, text: str, style: str = "", target: str = "") -> int:
        """Paint text in one style. Returns the column after it."""
        cells = _cells_of(text, style, target)
        if 0 <= y < self.height and 0 <= x < self.width:
            shown = cells[: self.width - x]
            self._cells[y][x : x + len(shown)] = shown
        return x + len(cells)

    def write(self, x: int, y: int, text: Part, target: str = "") -> int:
        """Paint a line of a drawing. Returns the column after it."""
        for span in line(text):
            x = self.put(x, y, span.text, _SPAN_STYLES.get(span.style, span.style), target)
        return x

    def write_centred(self, middle: int, y: int, text: Part) -> None:
        self.write(middle - width_of(text) // 2, y, text)

    def paste(self, x: int, y: int, other: "Canvas") -> None:
        for own, row in zip(self._cells[y:], other._cells, strict=False):
            shown = row[: self.width - x]
            own[x : x + len(shown)] = shown

    def lines(self) -> Iterator[list[Cell]]:
        """Yield each line, with neighbouring cells joined where they have the same style and target."""
        for row in self._cells:
            runs = groupby(row, key=lambda cell: (cell.style, cell.target))
            yield [Cell("".join(cell.text for cell in cells), *look) for look, cells in runs]


@lru_cache(maxsize=4096)
def _cells_of(text: str, style: str, target: str) -> tuple[Cell, ...]:
    """Return one cell for each column. The second cell of a wide character is empty, and an accent joins its letter."""
    texts: list[str] = []
    for char in text:
        columns = wcwidth(char)
        if columns > 0:
            texts += [char, ""][:columns]
        elif texts:
            texts[-1] += char
    return tuple(Cell(shown, style, target) for shown in texts)


class CardSize(NamedTuple):
    width: int
    height: int


LARGE = CardSize(7, 5)
TALL = CardSize(5, 4)
SMALL = CardSize(5, 3)
FLAT = CardSize(5, 1)
"""A card of one line. Its first and last columns are only for marks, so its neighbours can share them."""

Look = Literal["plain", "muted", "latest", "selected", "outline"]
"""A `muted` card cannot be played now. An `outline` is an empty place."""

# The corners clockwise from the top left, and then the top edge and the side.
_BORDERS = {"plain": "╭╮╯╰─│", "muted": "╭╮╯╰─│", "latest": "╔╗╝╚═║", "selected": "┏┓┛┗━┃", "outline": "╭╮╯╰╌╎"}
_ASCII_BORDERS = {"plain": "..''-|", "muted": "..''-|", "latest": "####=#", "selected": "******", "outline": "..'' :"}
_STYLES = {"plain": "card", "muted": "muted", "latest": "latest", "selected": "selected", "outline": "outline"}


class CardPainter:
    """Paints cards of one size on one canvas. `x` and `y` are always a card's top left corner."""

    def __init__(self, canvas: Canvas, size: CardSize, unicode: bool) -> None:
        self._canvas = canvas
        self._size = size
        self._unicode = unicode

    def face(self, x: int, y: int, card: str, look: Look = "plain", target: str = "") -> None:
        """Paint a card face up. Its rank and suit are at the left, so it can be read under the next card of a fan."""
        rank = rank_text(card)
        suit = SYMBOLS[card[1]] if self._unicode else card[1]
        inside = self._size.width - 2
        rows = [rank + suit]
        if self._size == FLAT and look == "outline":
            rows = [f"({suit})"]
        elif self._size == TALL:
            rows = [rank, suit]
        elif self._size == LARGE:
            rows = [rank + suit, suit.center(inside), (rank + suit).rjust(inside)]
        style = _STYLES[look]
        if card[1] in "DH" and look != "outline":
            style += " red"
        self._paint(x, y, rows, style, look, target)

    def back(self, x: int, y: int, label: str = "", look: Look = "plain", target: str = "") -> None:
        """Paint a card face down, with a label in its middle."""
        pattern = "░" if self._unicode else "/"
        self._paint(x, y, [pattern * (self._size.width - 2)] * self._inner_lines, "back pattern", look, target)
        self._put_in_middle(x, y, label, "back heading", target)

    def place(self, x: int, y: int, label: str) -> None:
        """Paint the outline of a place where a card may come to lie."""
        self._paint(x, y, [""] * self._inner_lines, "outline", "outline", "")
        self._put_in_middle(x, y, label, "outline")

    def gap(self, x: int, y: int) -> None:
        """Mark an empty place with just a dot."""
        self._put_in_middle(x, y, "·" if self._unicode else ".", "outline")

    @property
    def _inner_lines(self) -> int:
        return max(1, self._size.height - 2)

    def _put_in_middle(self, x: int, y: int, text: str, style: str, target: str = "") -> None:
        self._canvas.put(x + self._size.width // 2, y + (self._size.height - 1) // 2, text, style, target)

    def _paint(self, x: int, y: int, rows: list[str], style: str, look: Look, target: str) -> None:
        put = self._canvas.put
        inside = self._size.width - 2
        if self._size == FLAT:
            put(x + 1, y, rows[0].ljust(inside), style, target)
            if look in ("latest", "selected"):
                put(x, y, f"[{rows[0]}]", style, target)
            return
        borders = _BORDERS if self._unicode else _ASCII_BORDERS
        top_left, top_right, bottom_right, bottom_left, edge, side = list(borders[look])
        border = _STYLES[look] if look in ("latest", "selected", "outline") else f"{style} edge"
        put(x, y, top_left + edge * inside + top_right, border, target)
        for number, text in enumerate(rows, 1):
            put(x, y + number, side + " " * inside + side, border, target)
            put(x + 1, y + number, text.ljust(inside), style, target)
        put(x, y + self._size.height - 1, bottom_left + edge * inside + bottom_right, border, target)


@dataclass(frozen=True)
class Position(Generic[Seen]):
    """A moment of a game, and how much of it may be shown.

    The table is seen from the seat of `seen`, whose hand is face down if it is `covered`. To show every hand,
    `everyone` has an observation for each seat. `you` is the seat that is called "You", and `selected` is the
    move that Enter would make.
    """

    seen: Seen
    you: int | None = None
    covered: bool = False
    everyone: tuple[Seen, ...] = ()
    selected: str | None = None


class Art(ABC, Generic[Seen]):
    """Paints one position, for a screen that is as wide as the drawing."""

    primer: ClassVar[str]
    """Two lines of 58 columns with which a newcomer can start to play."""
    how_to_choose: ClassVar[str]
    """The prompt when no move is selected. `{arrows}` stands for the left and right keys."""

    def __init__(self, drawing: Drawing[Seen], position: Position[Seen]) -> None:
        self.drawing = drawing
        self.position = position
        self.seen = position.seen

    @abstractmethod
    def layouts(self) -> Iterator[list[Canvas]]:
        """Return ways to paint the position, from the largest to the smallest.

        Each is some blocks, from top to bottom.
        """

    @classmethod
    @abstractmethod
    def obvious_move(cls, seen: Seen) -> str | None:
        """Return the move that is plainly right, if there is one."""

    @classmethod
    @abstractmethod
    def effect(cls, drawing: Drawing[Any], move: str, seen: Seen) -> Line:
        """Return what a move does, in words that follow "Enter"."""

    def statuses(self) -> list[str]:
        """Return a few words for the corner of the screen, and then shorter forms for when those do not fit."""
        return []

    def seat_label(self, seat: int) -> Line:
        """Return a seat's name, with an arrow if it is to move."""
        name = self.drawing.marked_name(seat, self.seen, self.position.you)
        if seat != self.seen.to_move:
            return line(Span(name, "heading"))
        return line(Span(f"{'▸' if self.drawing.unicode else '>'} {name}", "playable"))

    def last_move(self, seat: int | None = None) -> tuple[Event, ...]:
        """Return the events from the start of the latest move of this seat, or else of any seat."""
        events = self.seen.events
        for index in reversed(range(len(events))):
            if isinstance(events[index], self.drawing.move_events) and seat in (None, seat_of(events[index])):
                return events[index:]
        return ()
