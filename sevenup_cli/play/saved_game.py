"""What a person asked `sevenup play` for, and their unfinished games, each in a file of its own."""

import json
from collections.abc import Sequence
from datetime import datetime
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import msgspec

from sevenup_cli.bots.spec import BuiltinBot, ListedBot, Person
from sevenup_cli.errors import InputError
from sevenup_cli.games.game import Game
from sevenup_cli.games.variants import DEFAULT_VARIANT, variant_named
from sevenup_cli.play.front_end import Progress
from sevenup_cli.referee.records import Record, Versioned
from sevenup_cli.storage.older.saved_games import older_saved_file
from sevenup_cli.strategies.builtins import strategies_for
from sevenup_cli.util.files import replace_file, shown
from sevenup_cli.util.text import free_name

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

    @property
    def game_type(self) -> type[Game]:
        return variant_named(self.variant) if self.variant else DEFAULT_VARIANT

    def seats(self, variant: type[Game]) -> int:
        """Return how many play. Opponents who are named make up the whole table, unless `players` asks for more."""
        needed = len(self.words) + 1
        if self.players is None:
            return needed if self.words else variant.casual_seats
        if self.words and self.players < needed:
            raise InputError(f"you and the players that you named need {needed} seats. Use --players {needed}.")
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
START_AGAIN = "To delete it or to start a new game, run: sevenup play"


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


class Resumed(NamedTuple):
    """A saved game that is being played on, and the file that it came from."""

    game: SavedGame
    file: Path


_FILE_STEM = "saved-game"


def saved_folder() -> Path:
    """Return the folder of the saved games, which is the one that this system has for such files."""
    from platformdirs import user_state_path

    return user_state_path("sevenup", appauthor=False)


def saved_files() -> list[Path]:
    """Return the file of each saved game. The one that was played last comes first."""
    files = set(saved_folder().glob(f"{_FILE_STEM}*.json"))
    if older := older_saved_file():
        files.add(older)
    return sorted(files, key=lambda file: (file.stat().st_mtime_ns, file.name), reverse=True)


def save(game: SavedGame, file: Path | None = None) -> None:
    """Write a game to the `file` that it came from, or else to a new one.

    Only its owner may read it, since the seed gives every hand away.
    """
    if file is None:
        folder = saved_folder()
        stem = free_name(_FILE_STEM, lambda stem: (folder / f"{stem}.json").exists())
        file = folder / f"{stem}.json"
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    replace_file(file, json.dumps(msgspec.to_builtins(game)).encode(), mode=0o600)


def load(file: Path) -> SavedGame:
    """Return the game in a file. Raises `InputError` if it cannot be used."""
    try:
        fields = json.loads(file.read_bytes())
        if msgspec.convert(fields, Versioned).format > FORMAT:
            raise InputError(f"{shown(file)} was saved by a newer sevenup. Upgrade to continue it.")
        return msgspec.convert(fields, SavedGame)
    except (ValueError, msgspec.ValidationError):
        raise damaged() from None


def describe(file: Path) -> str:
    """Return a few words by which a person can recognise a saved game."""
    try:
        saved = load(file)
        settings = saved.settings
        variant = settings.game_type
        parts = [variant.name, f"{settings.seats(variant)} players"]
    except (InputError, OSError):
        return f"{file.name}, which cannot be read"
    game = len(saved.bookmark.finished) - saved.bookmark.series_start + 1
    if settings.rounds:
        parts.append(f"round {game} of {settings.rounds}")
    elif settings.best_of:
        parts.append(f"game {game} in a best of {settings.best_of}")
    parts.append(f"saved {datetime.fromtimestamp(file.stat().st_mtime):%Y-%m-%d %H:%M}")
    return ", ".join(parts)


def damaged() -> InputError:
    return InputError(f"the saved game is damaged. {START_AGAIN}")
