"""Works out which bot a word means: a built-in, a folder, a bot file, a class, a program or a command."""

import os
import re
import shutil
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from sevenup_cli import values
from sevenup_cli.config.manifest import (
    MAX_NAME,
    bot_name,
    find_manifest,
    python_class,
    read_manifest,
    split_command,
)
from sevenup_cli.config.model import Bot, BrokenBot
from sevenup_cli.errors import InputError, suggest
from sevenup_cli.games.base import Game
from sevenup_cli.strategies import strategies_for
from sevenup_cli.text import quote
from sevenup_cli.text_files import no_such_path

Entry = Bot | BrokenBot


def bot_from_word(word: str, base: Path, variant: type[Game], origin: str = "") -> Entry:
    """Raises `InputError` if the word names nothing. A submission that is there but wrong is a `BrokenBot`."""
    builtins = strategies_for(variant.name)
    if (builtin := word.strip().lower()) in builtins:
        return Bot(builtin, origin, builtin=builtin)
    path = base / os.path.expanduser(word)
    if word and (os.path.isdir(path) or (os.path.isfile(path) and path.suffix.lower() in (".yaml", ".yml"))):
        return submission(path)
    if os.path.isfile(path):
        return Bot(_name(path.stem), origin, command=(os.path.abspath(path),), folder=path.parent.resolve())
    if re.fullmatch(r"[^ ]*\.py:\w+", word) or os.path.isfile(str(path).rpartition(":")[0]):
        python = python_class(word, base, confined=False)
        return Bot(_name(python[1]), origin, python=python, folder=base)
    command = split_command(word)
    if len(command) > 1 or (os.sep not in word and shutil.which(command[0])):
        return Bot(command_name(command, base), origin, command=command, folder=base)
    if "\\" in word:
        raise InputError(f"{quote(word)} does not exist. Write paths with forward slashes.")
    if os.sep in word or "." in word:
        raise InputError(no_such_path(path))
    folders = [name for name in sorted(os.listdir(base)) if os.path.isfile(base / name / "bot.yaml")]
    raise InputError(f"unknown bot {quote(word)}. {suggest(word, [*builtins, *folders])}")


def submission(path: Path) -> Entry:
    """The bot in a folder or a bot file."""
    try:
        return read_manifest(find_manifest(path) if path.is_dir() else path)
    except InputError as error:
        folder = path if path.is_dir() else path.parent
        return BrokenBot(folder_name(folder), str(error), folder.resolve())


def folder_name(folder: Path) -> str:
    return _name(os.path.basename(os.path.abspath(folder)))


def command_name(command: Sequence[str], folder: Path) -> str:
    """`node bots/fast.js --deep` is called `fast`."""
    files = [word for word in command[1:] if os.path.isfile(folder / word)]
    return _name(Path(files[0] if files else command[0]).stem)


def numbered(names: Iterable[str]) -> list[str]:
    """`random`, `random` becomes `random`, `random-2`."""
    taken: dict[str, None] = {}
    for name in names:
        candidates = (name if number == 1 else f"{name}-{number}" for number in range(1, len(taken) + 2))
        taken[next(candidate for candidate in candidates if candidate not in taken)] = None
    return list(taken)


def bots_from_words(words: Sequence[str], variant: type[Game]) -> list[Entry]:
    """The bots of a command line, in order."""
    return distinct([bot_from_word(word, Path.cwd(), variant) for word in words])


def distinct(entries: Sequence[Entry]) -> list[Entry]:
    """The same bots, each under a name of its own."""
    names = numbered(entry.name for entry in entries)
    return [replace(entry, name=name) for entry, name in zip(entries, names, strict=True)]


def stand_ins(variant: type[Game], amount: int) -> list[str]:
    """The words for sensible bots to fill a table with."""
    return ["tactician" if "tactician" in strategies_for(variant.name) else "random"] * amount


def builtin_named(text: str, variant: type[Game]) -> str:
    return values.choice(text, strategies_for(variant.name), "built-in bot")


def _name(text: str) -> str:
    return bot_name(text.strip()[:MAX_NAME] or "bot")
