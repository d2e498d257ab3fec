"""Finds the drawing of each variant, and draws a recorded game as frames for a spectator."""

from collections.abc import Container, Iterator, Sequence
from typing import Any, NamedTuple

from sevenup_cli.drawing.canvas import Art
from sevenup_cli.drawing.holdup_lines import HoldupDrawing
from sevenup_cli.drawing.holdup_screen import HoldupArt
from sevenup_cli.drawing.lines import Drawing, GenericDrawing, cause, narrate, result
from sevenup_cli.drawing.lineup_drawing import LineupArt, LineupDrawing
from sevenup_cli.drawing.pictures import WIDTH, Picture, line, seat_names, width_of
from sevenup_cli.games.game import Game, Setup
from sevenup_cli.referee.records import Record, positions, setup_of
from sevenup_cli.util.text import plain


class Looks(NamedTuple):
    """How a variant is drawn in lines, and painted at the full-screen table."""

    drawing: type[Drawing[Any]]
    art: type[Art[Any]]


LOOKS = {"holdup": Looks(HoldupDrawing, HoldupArt), "lineup": Looks(LineupDrawing, LineupArt)}
"""Any other variant gets a bare drawing, and is played in lines."""


def drawing_for(
    setup: Setup, names: Sequence[str], unicode: bool = True, width: int = WIDTH, name_width: int | None = None
) -> Drawing[Any]:
    """Return the drawing for one table, in lines of at most `width` columns. `names` are by seat, and may be any text.

    Without `unicode`, all that it draws is ASCII. Names are shortened to `name_width`, or else to suit the table.
    """
    if name_width is None:
        name_width = 20 if len(names) <= 4 and width >= WIDTH else 14
    drawing_type = LOOKS[setup.variant.name].drawing if setup.variant.name in LOOKS else GenericDrawing
    return drawing_type(seat_names(names, name_width, unicode), setup.rules, unicode, width)


LEAST_COLUMNS = 60
LEAST_LINES = 20


class Frame(NamedTuple):
    """What has just happened, and the position that it led to after this many `moves`."""

    moves: int
    narration: Picture
    picture: Picture


def frames(
    record: Record,
    unicode: bool = True,
    only: Container[int] | None = None,
    *,
    width: int = WIDTH,
    names: Sequence[str] | None = None,
    causes: bool = True,
) -> Iterator[Frame]:
    """Yield the deal, and then one frame for each move. Raises `CheckFailed` if the record breaks the rules.

    With `only`, just the frames after those numbers of moves are given. `names` are labels by seat, which are used
    as they are in place of the record's names. Without `causes`, a forfeit's frame does not say what caused it.
    """
    name_width = max(width_of(plain(name)) for name in names) if names else None
    drawing = drawing_for(setup_of(record), names or record.seats, unicode, width, name_width)
    told = 0
    for game in positions(record):
        if only is None or len(game.moves) in only:
            picture = drawing.overview([game.observe(seat) for seat in range(game.players)])
            yield Frame(len(game.moves), narration(drawing, record, game, told, causes), picture)
        told = len(game.events)


def narration(drawing: Drawing[Any], record: Record, game: Game, since: int, causes: bool = True) -> Picture:
    """Return what happened in a recorded game from event number `since` up to this position.

    At the end, the result too.
    """
    picture = [] if game.moves else [line("The cards are dealt.")]
    picture += narrate(drawing, game.events, since)
    for fault in record.faults:
        if causes and fault.turn == len(game.moves):
            picture += cause(drawing, fault)
    if not game.legal:
        picture += result(drawing, record)
    return picture
