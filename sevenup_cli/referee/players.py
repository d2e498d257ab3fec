"""What the referee asks of whoever fills a seat, the faults that forfeit it, and the stand-in who takes over."""

from abc import ABC, abstractmethod
from typing import Literal

from sevenup_cli.games.game import Outcome, View


class Player(ABC):
    """Plays one game after another. `start` and `move` may raise `BotFault`, which forfeits the game."""

    last_move_time: float | None = None
    """Its own time over its latest move, answered or not, if it knows that better than the wall clock does."""

    @abstractmethod
    def start(self, view: View, seed: int) -> None:
        """Begin a game. `view` shows it from the player's seat, and `seed` is for the player's random choices."""

    @abstractmethod
    def move(self, legal: tuple[str, ...]) -> str:
        """Choose one of `legal`, which holds at least two moves."""

    def end(self, outcome: Outcome) -> None:  # noqa: B027
        """Hear how the game ended. A player that forfeited it is not told."""


FaultKind = Literal["startup", "timeout", "crash", "malformed", "illegal", "skipped"]


class BotFault(Exception):
    """Raised by a player that cannot go on. The referee turns it into a forfeit.

    `detail` says what the bot did. It goes into the game record, so it holds no timings, paths of the run or stderr.
    The rest is for the bot's author: `advice` says what to fix, `game` is the game's id, `dialogue` holds the last
    lines exchanged, and `stderr` the end of the bot's stderr. Whatever quotes the bot has been through `text.plain`.
    """

    def __init__(self, kind: FaultKind, detail: str, advice: str = "") -> None:
        super().__init__(kind, detail, advice)
        self.kind = kind
        self.detail = detail
        self.advice = advice
        self.game = ""
        self.dialogue: list[str] = []
        self.stderr: list[str] = []

    def __str__(self) -> str:
        return f"{self.kind}: {self.detail}. {self.advice}".rstrip()

    def in_full(self) -> str:
        return "\n".join([str(self), *evidence(self.dialogue, self.stderr)])


def evidence(dialogue: list[str], stderr: list[str]) -> list[str]:
    """Return the last lines exchanged and the tail of stderr, under headings."""
    lines: list[str] = []
    for heading, quoted in (
        ("Last lines exchanged (> to the bot, < from it):", dialogue),
        ("End of its stderr:", stderr),
    ):
        if quoted:
            lines += [heading, *(f"| {line}" for line in quoted)]
    return lines


# The Park-Miller generator. Seeding a `random.Random` for each seat would cost a third of a game's time.
_MODULUS = 2**31 - 1
_MULTIPLIER = 48271


class RandomPlayer(Player):
    """Plays any legal move. Its choices follow from the game's seed alone."""

    def start(self, view: View, seed: int) -> None:
        self._state = seed % _MODULUS or 1  # The generator would stay at 0 for ever.

    def move(self, legal: tuple[str, ...]) -> str:
        self._state = state = self._state * _MULTIPLIER % _MODULUS
        return legal[state % len(legal)]
