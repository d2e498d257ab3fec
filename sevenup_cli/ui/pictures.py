"""Lines of styled text, and how to lay them out and show them in a terminal."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from wcwidth import wcswidth, wcwidth

from sevenup_cli.util.short_names import short_names
from sevenup_cli.util.text import plain

WIDTH = 79
"""The usual width. It is one short of the screen, since some terminals start a new line after the last column."""

Style = Literal["", "red", "black", "dim", "playable", "heading", "kept", "back"]
"""`kept` is a rank that a player has collected, and `back` is face-down cards, three columns to each."""


class Span(NamedTuple):
    """Text in one style, free of control characters. No meaning rests on its style alone."""

    text: str
    style: Style = ""


Line = list[Span]
Picture = list[Line]
Part = str | Span | Line


def line(*parts: Part) -> Line:
    """The parts side by side, with neighbours of one style merged."""
    spans: Line = []
    for part in parts:
        for span in _spans_of(part):
            if spans and spans[-1].style == span.style:
                spans[-1] = Span(spans[-1].text + span.text, span.style)
            elif span.text:
                spans.append(span)
    return spans


def _spans_of(part: Part) -> Line:
    if isinstance(part, str):
        return [Span(part)]
    if isinstance(part, Span):
        return [part]
    return part


def joined(parts: Iterable[Part], gap: str = " ") -> Line:
    """The parts in one line, with `gap` between each and the next."""
    pieces: list[Part] = []
    for part in parts:
        pieces += [gap, part]
    return line(*pieces[1:])


def text_of(part: Part) -> str:
    return "".join(span.text for span in _spans_of(part))


def width_of(part: Part) -> int:
    """The terminal columns that it takes. Where terminals disagree, as they do on joined emoji, the larger figure."""
    text = text_of(part)
    if text.isascii():
        return len(text)
    return _width_of_any_text(text)


@lru_cache(maxsize=4096)
def _width_of_any_text(text: str) -> int:
    return max(wcswidth(text), sum(max(0, wcwidth(char)) for char in text))


def padded(part: Part, width: int) -> Line:
    """The part, with spaces after it up to this width."""
    return line(part, " " * (width - width_of(part)))


def flowed(parts: Iterable[Part], width: int, gap: str = " ", label: Part = "") -> Picture:
    """Fill lines with parts that stay whole. They start after the label, and later lines are indented to match."""
    rows: list[list[Part]] = [[label]]
    used = indent = width_of(label)
    for part in parts:
        needed = width_of(part)
        before = gap if used > indent else ""
        if before and used + len(before) + needed > width:
            rows.append([" " * indent])
            used, before = indent, ""
        rows[-1] += [before, part]
        used += len(before) + needed
    return [line(*row) for row in rows]


def wrapped(text: Part, width: int) -> Picture:
    """Running text, broken at spaces. Only a word that is longer than a line is broken elsewhere."""
    whole = line(text)
    if width_of(whole) <= width:
        return [whole]
    words: list[Line] = [[]]
    for span in whole:
        first, *others = re.split(" +", span.text)
        words[-1] = line(words[-1], Span(first, span.style))
        words += [line(Span(word, span.style)) for word in others]
    return flowed((piece for word in words if word for piece in _broken(word, width)), width)


def _broken(word: Line, width: int) -> Iterator[Line]:
    """The word in pieces that each fit a line."""
    if width_of(word) <= width:
        yield word
        return
    piece: Line = []
    for span in word:
        for char in span.text:
            if piece and width_of(line(piece, char)) > width:
                yield piece
                piece = []
            piece = line(piece, Span(char, span.style))
    yield piece


def stacked(*pictures: Picture) -> Picture:
    """The pictures that are not empty, with a blank line between each and the next."""
    rows: Picture = []
    for picture in pictures:
        if picture:
            rows += [[], *picture]
    return rows[1:]


# Black suits keep the terminal's own text colour, and no background is set, so that dark and light themes both work.
_CODES: dict[Style, str] = {"red": "31", "dim": "2", "playable": "32", "heading": "1", "kept": "1", "back": "36"}


def render(picture: Picture, colour: bool = False) -> str:
    """The lines of the picture, with no line break after the last."""
    rows = ["".join(map(_coloured, row)) if colour else text_of(row) for row in picture]
    return "\n".join(row.rstrip() for row in rows)


def _coloured(span: Span) -> str:
    if span.style not in _CODES:
        return span.text
    return f"\x1b[{_CODES[span.style]}m{span.text}\x1b[0m"


_ACCENTS = re.compile("[\u0300-\u036f]")


def seat_names(names: Sequence[str], width: int, unicode: bool) -> list[str]:
    """Safe names of at most `width` columns. One that is blank, or the same as another, is told apart by its seat."""
    mark = "…" if unicode else ".."
    safe = [plain(name) if unicode else as_ascii(plain(name)) for name in names]
    shown = short_names(safe, width, mark)
    for seat, name in enumerate(safe):
        if name.strip() and safe.count(name) == 1:
            continue
        with_seat = f"{name} (seat {seat})"
        shown[seat] = with_seat if name.strip() and width_of(with_seat) <= width else f"seat {seat}"
    return shown


def as_ascii(text: str) -> str:
    """The text without its accents, and with a question mark for each other character that ASCII lacks."""
    letters = _ACCENTS.sub("", unicodedata.normalize("NFKD", text))
    return letters.encode("ascii", "replace").decode()
