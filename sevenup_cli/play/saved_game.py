"""What a person asked `sevenup play` for, and the one game that is kept for `--continue` in their state folder."""

import json
from collections.abc import Sequence
from itertools import cycle
from pathlib import Path

import msgspec

from sevenup_cli.bots.spec import BuiltinBot, ListedBot, Person
from sevenup_cli.errors import InputError
from sevenup_cli.games.game import Game
from sevenup_cli.play.front_end import Progress
from sevenup_cli.referee.records import Record, Versioned
from sevenup_cli.storage.older.saved_games import older_saved_file
from sevenup_cli.strategies.builtins import strategies_for
from sevenup_cli.util.files import replace_file, shown

HUMAN = "human"
LEVELS = {"easy": "random", "medium": "tactician", "hard": "expert", "master": "master"}
"""The built-in bot that fills the empty seats at each level."""
_USUAL_LEVEL = "medium"
_FILLER_NAMES = ("Ada", "Ben", "Cleo", "Dev", "Eve", "Finn", "Gus", "Hana", "Ivo", "June", "Kit")


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    """The words and flags that decide what is played. They are saved with a game, to set up its table again."""

    words: tuple[str, ...] = ()
    names: tuple[str, ...] = ()
    level: str | None = None
    players: int | None = None
    variant: str | None = None
    rule_words: tuple[str, ...] = ()
    seed: str | None = None
    move_time: float | None = None
    sandbox: str | None = None
    fetch: bool = False
    best_of: int | None = None
    rounds: int | None = None
    dealer: str | None = None
    direction: str | None = None
    out: str | None = None
    file: str | None = None
    """The tournament file that gives the bots' limits."""

    @property
    def is_series(self) -> bool:
        return bool(self.best_of or self.rounds)

    def seats(self, variant: type[Game]) -> int:
        """Return how many play. Opponents who are named make up the whole table, unless `players` asks for more."""
        needed = len(self.words) + 1
        if self.players is None:
            return needed if self.words else variant.casual_seats
        if self.words and self.players < needed:
            raise InputError(f"you and {len(self.words)} more need {needed} seats. Raise --players, or leave it out.")
        return self.players

    def level_in_use(self, variant: type[Game]) -> str | None:
        """Return the level of the bots that fill the empty seats. It is `None` if every seat has been named."""
        if self.seats(variant) == len(self.words) + 1:
            return None
        return self.level or _USUAL_LEVEL

    def listed(self, variant: type[Game]) -> list[str | ListedBot]:
        """Return you, those who are named, and then built-in bots with people's names for the seats that are left."""
        words = [HUMAN, *self.words]
        people = iter(self._people(words))
        listed: list[str | ListedBot] = [next(people) if word.lower() == HUMAN else word for word in words]
        strategy = LEVELS[self.level or _USUAL_LEVEL]
        if strategy not in strategies_for(variant.name):
            strategy = "random"
        free_names = cycle([name for name in _FILLER_NAMES if name not in self.names] or _FILLER_NAMES)
        while len(listed) < self.seats(variant):
            listed.append(BuiltinBot(next(free_names), strategy=strategy))
        return listed

    def _people(self, words: Sequence[str]) -> list[Person]:
        amount = sum(word.lower() == HUMAN for word in words)
        if len(self.names) > amount:
            raise InputError(f"there are more names than people. Add the word '{HUMAN}' for each other person.")
        usual = [f"Player {number}" for number in range(1, amount + 1)] if amount > 1 else ["Player"]
        return [Person(name) for name in [*self.names, *usual[len(self.names) :]]]


FORMAT = 1
_START_AGAIN = "Start a new game with 'sevenup play'."


class Bookmark(msgspec.Struct, frozen=True, kw_only=True):
    """Where people stopped playing: in the game `game_id`, after this `progress`.

    `finished` holds their earlier games, of which the first `series_start` came before the present series.
    """

    game_id: str
    progress: Progress = Progress()
    finished: tuple[Record, ...] = ()
    series_start: int = 0


class SavedGame(msgspec.Struct, frozen=True, kw_only=True):
    """All that it takes to go on playing. The paths in `settings` start from `folder`. `seed` gives the deals."""

    format: int = FORMAT
    settings: Settings
    folder: str
    seed: str
    bookmark: Bookmark


def saved_file() -> Path:
    """Return the path of the saved game, in the folder that this system has for such files."""
    from platformdirs import user_state_path

    return older_saved_file() or user_state_path("sevenup", appauthor=False) / "saved-game.json"


def save(game: SavedGame) -> None:
    """Replace the saved game. Only its owner may read it, since the seed gives every hand away."""
    file = saved_file()
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    replace_file(file, json.dumps(msgspec.to_builtins(game)).encode(), mode=0o600)


def load() -> SavedGame:
    """Return the saved game. Raises `InputError` if there is none that can be used."""
    file = saved_file()
    try:
        fields = json.loads(file.read_bytes())
        if msgspec.convert(fields, Versioned).format > FORMAT:
            raise InputError(f"{shown(file)} was saved by a newer sevenup. Upgrade to continue it.")
        return msgspec.convert(fields, SavedGame)
    except (FileNotFoundError, NotADirectoryError):
        raise InputError(f"there is no saved game to continue. {_START_AGAIN}") from None
    except (ValueError, msgspec.ValidationError):
        raise damaged() from None


def damaged() -> InputError:
    return InputError(f"the saved game in {shown(saved_file())} is damaged. {_START_AGAIN}")
