"""Works out which bot a word means: a built-in, a folder, a commit, an archive, a class, a program or a command."""

import glob
import os
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from sevenup_cli.bots.languages import is_code, is_script, recipe_for
from sevenup_cli.bots.manifest import (
    free_options,
    guessed_bot,
    has_manifest,
    name_from,
    python_class,
    split_command,
    submission,
)
from sevenup_cli.bots.spec import BrokenBot, BuiltinBot, ClassBot, ListedBot, ProgramBot
from sevenup_cli.errors import InputError, suggest
from sevenup_cli.games.cards import parse_card
from sevenup_cli.games.game import Game
from sevenup_cli.games.variants import VARIANTS
from sevenup_cli.strategies.builtins import strategies_for
from sevenup_cli.util import values
from sevenup_cli.util.files import (
    MAX_PATH,
    is_archive,
    located,
    no_such_path,
    shown,
    spelling_hint,
    system_bytes,
    without_archive_ending,
)
from sevenup_cli.util.system import is_installed, system
from sevenup_cli.util.text import free_name, plain, quote
from sevenup_cli.util.yaml_files import Node, Pairs

MAX_BOTS = 1000
TOO_MANY_BOTS = f"there are more than {MAX_BOTS:,} bots. Split them into several tournaments."


class Committed(NamedTuple):
    """A folder at a commit. Git reads `revision`, which is `REV` or `REV:PATH`, in the folder `base`."""

    revision: str
    base: Path


Unpack = Callable[[Path | Committed], Path]
"""Unpacks an archive or a commit into a temporary folder, and returns that folder. It may raise `InputError`."""


def bots_from_words(words: Sequence[str | ListedBot], variant: type[Game], unpack: Unpack | None) -> list[ListedBot]:
    """Return the bots of a command line, in order. Several may have the same name."""
    if len(words) > MAX_BOTS:
        raise InputError(TOO_MANY_BOTS)
    return [bot_from_word(word, Path.cwd(), variant, "", unpack) if isinstance(word, str) else word for word in words]


def bot_from_word(
    word: str, base: Path, variant: type[Game], origin: str = "", unpack: Unpack | None = None
) -> ListedBot:
    """Return the bot that one word means. Paths start from `base`, and `origin` says where the word stood.

    Raises `InputError` if the word names nothing. A submission that is there but wrong is a `BrokenBot`.
    """
    if builtin := builtin_meant(word, variant):
        return BuiltinBot(builtin, origin, strategy=builtin)
    if not word.strip():
        raise InputError("this names no bot. Give a built-in's name, a folder or a command.")
    if parts := split_options(word, base, variant):
        bot_word, options = parts
        return with_options(bot_from_word(bot_word, base, variant, origin, unpack), options, variant)
    if names_a_commit(word, base):
        return _unpacked(Committed(word.removeprefix("git:"), base), word, name_from(word), "is a commit", unpack)
    if _names_a_path(word, base):
        return _from_path(word, base, origin, unpack)
    return _from_command(word, base, variant, origin)


def split_options(word: str, base: Path, variant: type[Game]) -> tuple[str, str] | None:
    """Split `expert@effort=3` into the bot and its options. It is `None` if the word has no options.

    An `@` may also be part of a path or of a command, so it counts only after a built-in, a path or a class.
    """
    if "@" not in word or len(word) > MAX_PATH:
        return None
    if names_a_commit(word, base):  # Git has an `@` of its own, as in `HEAD@{1}`.
        found = re.fullmatch(r"(.+?)@([^@{/:]+=.*)", word)
        return (found[1], found[2]) if found else None
    if _names_a_path(word, base) or os.path.isfile(located(word.split()[0], base)):
        return None
    for at_sign in reversed(list(re.finditer("@", word))):
        bot_word = word[: at_sign.start()]
        if bot_word and (builtin_meant(bot_word, variant) or _names_a_path(bot_word, base)):
            return bot_word, word[at_sign.end() :]
    return None


def names_a_commit(word: str, base: Path) -> bool:
    return word.startswith("git:") and not os.path.lexists(located(word, base))


def builtin_meant(word: str, variant: type[Game]) -> str | None:
    """Return the built-in bot that a word names, in any letter case, or `None`. `./random` is a path."""
    name = values.visible(word).strip().lower()
    return name if name in strategies_for(variant.name) else None


def command_name(command: Sequence[str], folder: Path) -> str:
    """Return a name for a bot that is only a command: `node bots/fast.js --deep` is called `fast`."""
    for word in command[1:]:
        if os.path.isfile(folder / word):
            return name_from(Path(word).stem)
    return name_from(Path(command[0]).stem)


def numbered(names: Iterable[str]) -> list[str]:
    """Return the names, made distinct: `random`, `random` becomes `random`, `random-2`."""
    taken: dict[str, None] = {}  # A set that keeps its order.
    for name in names:
        taken[free_name(name, taken.__contains__)] = None
    return list(taken)


def distinct(bots: Sequence[ListedBot]) -> list[ListedBot]:
    """Return the same bots, each under a name of its own."""
    names = numbered(bot.name for bot in bots)
    return [replace(bot, name=name) for bot, name in zip(bots, names, strict=True)]


def fillers(variant: type[Game], amount: int) -> list[str]:
    """Return the words for sensible bots to fill a table with."""
    return ["tactician" if "tactician" in strategies_for(variant.name) else "random"] * amount


def _names_a_path(word: str, base: Path) -> bool:
    """Whether the word is an existing path, or has the form of `file.py:Class`."""
    if len(system_bytes(word)) > MAX_PATH:
        return False
    path = located(word, base)
    if os.path.isdir(path) or os.path.isfile(path) or re.fullmatch(r"[^ ]*\.py:\w+", word):
        return True
    file, _, class_name = word.rpartition(":")
    return "@" not in class_name and os.path.isfile(located(file, base))


def _from_path(word: str, base: Path, origin: str, unpack: Unpack | None) -> ListedBot:
    path = located(word, base)
    if os.path.isdir(path):
        return submission(path)
    if not os.path.isfile(path):
        file, class_name = python_class(word, base, confined=False)
        return ClassBot(name_from(class_name), origin, file=file, class_name=class_name, folder=base)
    if path.suffix.lower() in (".yaml", ".yml"):
        return submission(path)
    if is_archive(path.name) and not _can_be_run(path):
        return _unpacked(path, shown(path), name_from(without_archive_ending(path.name)), "is an archive", unpack)
    if (is_code(path.name) or path.suffix == ".jar" or is_script(path)) and not _can_be_run(path):
        return _from_source(path, origin, unpack)
    return ProgramBot(name_from(path.stem), origin, command=(os.path.abspath(path),), folder=path.parent.resolve())


def _can_be_run(file: Path) -> bool:
    """Whether a file can be run by its `#!` line. Even a zip can, as Python's `zipapp` makes them."""
    if not (system.HAS_RUN_BITS and os.access(file, os.X_OK | os.R_OK)):
        return False
    with file.open("rb") as stream:
        return stream.read(2) == b"#!"


def _from_source(file: Path, origin: str, unpack: Unpack | None) -> ListedBot:
    """Make a bot of one source file.

    A script runs where it lies. A file that must be compiled gets a folder of its own, as an archive does.
    """
    name = name_from(file.stem)
    if has_manifest(file.parent):
        advice = f"Name its folder instead, which has the bot.yaml: {shown(file.parent)}/"
        return BrokenBot(name, f"{shown(file)} cannot be run by itself. {advice}")
    real = file.resolve()
    try:
        recipe = recipe_for(real.parent, [real])
    except InputError as error:
        return BrokenBot(name, f"{shown(file)}: {error}")
    if recipe.build:
        return _unpacked(file, shown(file), name, "must be compiled", unpack)
    return guessed_bot(recipe, name, origin, real.parent, owns_folder=False)


def _unpacked(source: Path | Committed, label: str, name: str, need: str, unpack: Unpack | None) -> ListedBot:
    """Unpack an archive or a commit, and return the bot in it.

    Messages name the source by its `label`, since the temporary folder will be gone when they are read.
    """
    if unpack is None:
        return BrokenBot(name, f"{label} {need}. 'sevenup import' makes a bot's folder of it.")
    try:
        folder = unpack(source)
    except InputError as error:
        return BrokenBot(name, f"{label}: {error}")
    bot = submission(folder)
    if isinstance(bot, BrokenBot):
        return replace(bot, name=name, problem=bot.problem.replace(shown(folder), label))
    return replace(bot, name=name, origin=label, entrant="")


def _from_command(word: str, base: Path, variant: type[Game], origin: str) -> ProgramBot:
    """Read a word that is not a path as a command. If it is none, the error guesses at what was meant."""
    command = split_command(word)
    program = located(command[0], base)
    has_arguments = len(command) > 1
    if has_arguments and not is_installed(command[0]) and not os.path.isfile(program):
        if builtin_meant(command[0], variant) or command[0].endswith(",") or os.path.isdir(program):
            raise InputError(f"{quote(word)} looks like several bots. Give each as an entry of its own.")
        if "/" in command[0] and spelling_hint(located(word, base)):
            raise InputError(no_such_path(located(word, base)))
    if has_arguments or ("/" not in command[0] and is_installed(command[0])):
        return ProgramBot(command_name(command, base), origin, command=command, folder=base)
    without_options = re.sub(r"@[^@/]*=.*", "", command[0])
    if word in VARIANTS:
        raise InputError(f"{word} is a game, not a bot. Write --variant {word}, or 'variant: {word}' in a file.")
    if parse_card(word):
        raise InputError(f'{word} is a card, not a bot. Put the cards in quotes, as in --hand "2C 9C QC".')
    if "," in without_options:
        raise InputError(f"{quote(word)} looks like several bots. Put spaces between them, and no commas.")
    if "/" in without_options or "." in without_options:
        raise InputError(no_such_path(located(without_options, base)))
    if without_options == base.name and (base / "bot.yaml").is_file():
        raise InputError(f"you are inside {quote(base.name)} already. Write a dot for the bot in this folder.")
    if nested := sorted(base.glob(f"*/{glob.escape(without_options)}/bot.yaml")):
        meant = nested[0].parent.relative_to(base).as_posix()
        raise InputError(f"unknown bot {quote(without_options)}. Did you mean {quote(meant)}?")
    folders = [name for name in sorted(os.listdir(base)) if os.path.isfile(base / name / "bot.yaml")]
    known = [*strategies_for(variant.name), *folders]
    raise InputError(f"unknown bot {quote(without_options)}. {plain(suggest(without_options, known))}")


_FIT_FOR_A_NAME = re.compile(r"[\w.+-]{1,12}|[+-]?\d{0,20}(\.\d{1,22})?(e[+-]?\d{1,3})?")


def builtin_options(node: Node | None, strategy: str, variant: type[Game]) -> dict[str, Any]:
    """Read the options of a built-in bot, which takes only those that it knows."""
    if node is None:
        return {}
    accepted = strategies_for(variant.name)[strategy].accepts
    if not accepted and node.pairs():
        raise node.error(f"the built-in bot {strategy} takes no options. Remove them.")
    given = node.fields(accepted, f"option of {strategy}")
    return {name: value.parse(accepted[name].parse) for name, value in given.items()}


def with_options(bot: ListedBot, text: str, variant: type[Game]) -> ListedBot:
    """Return the bot with options such as `depth=2,noise=0.1` in place of its own.

    They become part of its name, so that the standings tell two settings of one bot apart.
    """
    node = _as_mapping(text, quote(f"{bot.name}@{text}"))
    # Names are published, so a value that may be a path or a key is left out.
    texts = {key.text(): value.text() for key, value in node.pairs()}
    named = [f"{key}={value}" if _FIT_FOR_A_NAME.fullmatch(value) else key for key, value in texts.items()]
    name = name_from(f"{bot.name}@{','.join(named)}")
    if isinstance(bot, BrokenBot):
        return replace(bot, name=name)
    if isinstance(bot, BuiltinBot):
        return replace(bot, name=name, options=builtin_options(node, bot.strategy, variant))
    return replace(bot, name=name, options={**bot.options, **free_options(node)})


def _as_mapping(text: str, where: str) -> Node:
    """Return the options as a YAML file would give them, so that their values are typed in the same way."""
    pairs: Pairs = {}
    for option in text.split(","):
        key, _, value = (part.strip() for part in option.partition("="))
        if not key or not value:
            raise InputError(f"{where}: {quote(option)} is not KEY=VALUE. Write options like ./mine@depth=2,noise=0.1.")
        if key in pairs:
            raise InputError(f"{where}: the option {quote(key)} is given twice. Keep one.")
        pairs[key] = (Node(key, where), Node(value, where, bare=True))
    return Node(pairs, where)
