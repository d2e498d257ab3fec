"""A recorded game as a series of pictures for a spectator."""

from typing import NamedTuple

from sevenup_cli.drawing import drawing_for
from sevenup_cli.drawing.picture import Picture, line
from sevenup_cli.records import Record
from sevenup_cli.replaying import positions, setup_of


class Frame(NamedTuple):
    """What has just happened, and the position that it led to."""

    narration: Picture
    picture: Picture


def frames(record: Record, unicode: bool = True) -> list[Frame]:
    """The deal, and then one frame for each move. The last narration ends with the recorded result.

    Raises `CheckFailed` if the record breaks the rules.
    """
    setup = setup_of(record)
    drawing = drawing_for(setup.variant.name)(record.seats, setup.rules, unicode)
    shown: list[Frame] = []
    told = 0
    for game in positions(record):
        narration = ([] if shown else [line("The cards are dealt.")]) + drawing.narrate(game.events[told:])
        told = len(game.events)
        if not game.legal:
            narration += drawing.result(record.ending, record.places, [fault.seat for fault in record.faults])
        states = [game.state(seat) for seat in range(game.players)]
        shown.append(Frame(narration, drawing.overview(states, game.seat if game.legal else None, game.legal)))
    return shown
