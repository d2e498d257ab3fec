"""What the line game and the full-screen table share: the game in progress, their interface, and their words."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, NamedTuple

import msgspec

from sevenup_cli.drawing.lines import Drawing, cause, result, standing
from sevenup_cli.drawing.looks import drawing_for
from sevenup_cli.drawing.pictures import Picture, stacked
from sevenup_cli.games.game import Game, Setup, rule_text
from sevenup_cli.referee.records import Fault, Record
from sevenup_cli.referee.series import Score


class Progress(msgspec.Struct, frozen=True):
    """How far a game has come. Dealing it again and repeating these moves and forfeits leads to the same position."""

    moves: tuple[str, ...] = ()
    faults: tuple[Fault, ...] = ()

    def up_to(self, moves: int) -> "Progress":
        """Return the game as it stood after this many moves."""
        return Progress(self.moves[:moves], tuple(fault for fault in self.faults if fault.turn <= moves))


class Turn(NamedTuple):
    """A turn at which a person had more than one move. `moves` and `events` count those that came before it."""

    seat: int
    moves: int
    events: int


@dataclass(frozen=True)
class Seating:
    """Who plays one game, and under what rules.

    `names` are by seat, and `listed` has the same names in an order that stays the same from game to game.
    `people` are the seats that are played at the keyboard. `score` is that of the series, if there is one.
    `level` is that of the bots which fill the empty seats, if any do.
    """

    setup: Setup
    names: tuple[str, ...]
    listed: tuple[str, ...]
    people: tuple[int, ...]
    score: Score | None = None
    level: str | None = None

    @property
    def you(self) -> int | None:
        """The seat of the person, if there is just one."""
        return self.people[0] if len(self.people) == 1 else None

    def drawing(self, unicode: bool, width: int) -> Drawing[Any]:
        return drawing_for(self.setup, self.names, unicode, width)


@dataclass
class LiveGame:
    """A game in progress, as a front end is given it. `choices` are those that people have made in it so far."""

    seating: Seating
    game: Game
    choices: list[Turn] = field(default_factory=list)

    def last_choice(self, seat: int | None = None) -> Turn | None:
        """Return the latest choice of this seat, or else of any person."""
        return next((choice for choice in reversed(self.choices) if seat in (None, choice.seat)), None)


class Quit(Exception):
    """The people want to leave, or the input has ended."""


class Undo(Exception):
    """A person wants to make this choice again."""

    def __init__(self, choice: Turn) -> None:
        self.choice = choice


class Start(Enum):
    """Why a front end is starting to show a game."""

    FIRST_GAME = auto()
    NEXT_GAME = auto()
    CONTINUED = auto()
    UNDONE = auto()


class FrontEnd(ABC):
    """Shows games to the people at one keyboard, and takes their moves. Any method may raise `Quit`."""

    @abstractmethod
    def begin(self, seating: Seating, start: Start) -> None:
        """Get ready to show a game."""

    @abstractmethod
    def watch(self, live: LiveGame) -> None:
        """Show the game before each move that is a bot's, or forced. May raise `Undo`."""

    @abstractmethod
    def choose(self, live: LiveGame) -> str:
        """Ask the person who is to move. May raise `Undo`."""

    @abstractmethod
    def conclude(self, live: LiveGame, record: Record) -> bool:
        """Show how the game ended. Returns whether to play another."""


NOTHING_TO_UNDO = "There is nothing to undo. You have not had a choice of moves in this game yet."
COMMANDS = {
    "hint": "suggest a move, and say why it is good",
    "undo": "take back your last choice",
    "score": "show the score of the series",
    "level": "say how well your rivals play, and how to change that",
    "rules": "explain the game",
    "help": "show this list",
    "quit": "save and leave the game; 'sevenup play --continue' resumes it",
}
_ABBREVIATIONS = {"q": "quit", "exit": "quit", "u": "undo", "h": "help", "?": "help"}


def command_in(text: str, queen: str | None = None) -> str | None:
    """Return the command that a person has typed, if the text is one. `Q` is none while it could mean a `queen`."""
    word = text.strip().lower()
    if word == "q" and queen:
        return None
    if word.startswith(("level", "--level")):  # Such as `level hard`.
        return "level"
    word = _ABBREVIATIONS.get(word, word)
    return word if word in COMMANDS else None


def commands_page(drawing: Drawing[Any], seating: Seating) -> Picture:
    return [row for word, effect in COMMANDS.items() for row in drawing.wrapped(f"  {word:<6} {effect}")]


def rules_page(drawing: Drawing[Any], seating: Seating) -> Picture:
    """Return the variant explained, and the rules of this table."""
    setup = seating.setup
    paragraphs = setup.variant.explanation.split("\n\n")
    rules = ", ".join(f"{name}={rule_text(value)}" for name, value in setup.rules.to_dict().items())
    paragraphs.append(f"At this table: {rules or 'the usual rules'}. {drawing.rule_notes()}".rstrip())
    return stacked(*(drawing.wrapped(paragraph.replace("\n", " ")) for paragraph in paragraphs))


def score_page(drawing: Drawing[Any], seating: Seating) -> Picture:
    if seating.score is None:
        return drawing.wrapped("This is a single game. To play a series, start with: sevenup play --best-of 3")
    return standing(drawing, seating.score, seating.names, seating.listed, seating.you)


def level_page(drawing: Drawing[Any], seating: Seating) -> Picture:
    now = f"The level is {seating.level}." if seating.level else "You have named your rivals, so there is no level."
    return drawing.wrapped(f"{now} To change it, quit and run: sevenup play --level hard (or easy, medium, master)")


PAGES = {"rules": rules_page, "score": score_page, "level": level_page, "help": commands_page}
"""The commands that only show something."""


def outcome_page(drawing: Drawing[Any], seating: Seating, record: Record) -> Picture:
    """Return the result of a game, the cause of each forfeit, and then the score of the series."""
    picture = result(drawing, record, seating.you)
    for fault in record.faults:
        picture += cause(drawing, fault)
    return stacked(picture, score_page(drawing, seating) if seating.score else [])


def game_title(seating: Seating) -> str:
    """Say which game of its series is about to be played, such as `Round 2 of 5`. It is empty for a single game."""
    score = seating.score
    if score is None:
        return ""
    if score.series.rounds:
        return f"Round {score.games + 1} of {score.series.rounds}"
    return f"Game {score.games + 1}"


def series_goes_on(seating: Seating) -> bool:
    return seating.score is not None and not seating.score.is_over
