"""Lines of styled text: how to lay them out, shorten the names in them, and show them in a terminal."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from os.path import commonprefix
from typing import Literal, NamedTuple

from wcwidth import wcswidth, wcwidth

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
    """Return the parts side by side, with neighbours of one style merged."""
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
    return [part] if isinstance(part, Span) else part


def joined(parts: Iterable[Part], gap: str = " ") -> Line:
    """Return the parts in one line, with `gap` between each and the next."""
    pieces: list[Part] = []
    for part in parts:
        pieces += [gap, part]
    return line(*pieces[1:])


def text_of(part: Part) -> str:
    return "".join([span.text for span in _spans_of(part)])


def width_of(part: Part) -> int:
    """Return the terminal columns that it takes.

    Where terminals disagree, as they do on joined emoji, the larger figure.
    """
    return _columns(part.text if isinstance(part, Span) else text_of(part))


@lru_cache(maxsize=4096)
def _columns(text: str) -> int:
    if text.isascii():
        return len(text)
    return max(wcswidth(text), sum(max(0, wcwidth(char)) for char in text))


def padded(part: Part, width: int) -> Line:
    """Return the part, with spaces after it up to this width."""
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
            used = indent
            before = ""
        rows[-1] += [before, part]
        used += len(before) + needed
    return [line(*row) for row in rows]


def wrapped(text: Part, width: int) -> Picture:
    """Return running text, broken at spaces. Only a word that is longer than a line is broken elsewhere."""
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
    """Yield the word in pieces that each fit a line."""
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
    """Return the pictures that are not empty, with a blank line between each and the next."""
    rows: Picture = []
    for picture in pictures:
        if picture:
            rows += [[], *picture]
    return rows[1:]


# Black suits keep the terminal's own text colour, and no background is set, so that dark and light themes both work.
_CODES: dict[Style, str] = {"red": "31", "dim": "2", "playable": "32", "heading": "1", "kept": "1", "back": "36"}


def render(picture: Picture, colour: bool = False) -> str:
    """Return the lines of the picture, with no line break after the last."""

    def shown(span: Span) -> str:
        return f"\x1b[{_CODES[span.style]}m{span.text}\x1b[0m" if colour and span.style in _CODES else span.text

    rows = ["".join(map(shown, row)) for row in picture]
    return "\n".join(row.rstrip() for row in rows)


_ACCENTS = re.compile("[\u0300-\u036f]")


def seat_names(names: Sequence[str], width: int, unicode: bool) -> list[str]:
    """Return safe names of at most `width` columns.

    One that is blank, or the same as another, is told apart by its seat.
    """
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
    """Return the text without its accents, and with a question mark for each other character that ASCII lacks."""
    letters = _ACCENTS.sub("", unicodedata.normalize("NFKD", text))
    return letters.encode("ascii", "replace").decode()


_WORD = re.compile(r"[^\W_]+[\W_]*|[\W_]+")
"""A word with the punctuation that follows it."""


def short_names(names: Sequence[str], width: int, mark: str = "…") -> list[str]:
    """Return the names in at most `width` columns each, with `mark` wherever something is left out.

    What a name shares with the others goes first, so `university-of-leeds-team-8` becomes `…leeds-team-8`.
    Different names stay different, given a width of 8 or more.
    """
    different = list(dict.fromkeys(names))
    sharers = Counter(word for name in different for word in set(_WORD.findall(name)))
    short = {
        name: _without_middle(_without_shared_words(name, sharers, width, mark), width, mark) for name in different
    }
    for group in _look_alikes(short):
        for name in group:
            if width_of(name) > width:
                short[name] = _from_first_difference(name, group, width, mark)
    for group in _look_alikes(short):
        for number, name in enumerate(group, 1):
            label = f" ({number})"
            short[name] = _without_middle(short[name], width - len(label), mark) + label
    return [short[name] for name in names]


def _without_shared_words(name: str, sharers: Counter[str], width: int, mark: str) -> str:
    """Leave out words that other names have too, the commonest first, until the name fits. One word always stays."""
    words = _WORD.findall(name)
    commonest_first = sorted(range(len(words)), key=lambda index: -sharers[words[index]])
    kept = set(commonest_first)
    short = name
    for index in commonest_first[:-1]:
        if width_of(short) <= width or sharers[words[index]] == 1:
            break
        kept.remove(index)
        short = ""
        for position, word in enumerate(words):
            if position in kept:
                short += word
            elif position == 0 or position - 1 in kept:
                short += mark
    return short


def _without_middle(name: str, width: int, mark: str) -> str:
    short = name
    keep = min(len(name), width)
    while width_of(short) > width and keep > 0:
        keep -= 1
        short = name[: keep - keep // 2] + mark + name[len(name) - keep // 2 :]
    return short


def _from_first_difference(name: str, group: Sequence[str], width: int, mark: str) -> str:
    """Return the part of a name that begins just before it parts from the most similar name of its group."""
    shared = max(len(commonprefix([name, other])) for other in group if other != name)  # noqa: RUF071
    start = max(0, shared - 2)
    if start == 0:
        return _without_middle(name, width, mark)
    return mark + _without_middle(name[start:], width - width_of(mark), mark)


def _look_alikes(short: dict[str, str]) -> list[list[str]]:
    """Return the groups of names that have the same short form."""
    groups = defaultdict(list)
    for name, form in short.items():
        groups[form].append(name)
    return [group for group in groups.values() if len(group) > 1]
