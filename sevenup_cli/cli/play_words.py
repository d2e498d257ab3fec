"""Reads the words after `sevenup play` that are not bots, such as `hard`, `sevens`, `3 players` or `Ann Bob`."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import click
from msgspec.structs import replace

from sevenup_cli.bots.words import bot_from_word
from sevenup_cli.errors import InputError, did_you_mean
from sevenup_cli.games.holdup import MAX_SEATS
from sevenup_cli.games.variants import VARIANTS, variant_named
from sevenup_cli.play.saved_game import HUMAN, Settings
from sevenup_cli.util.system import system
from sevenup_cli.util.text import quote

_LEVELS = {
    "easy": "easy",
    "beginner": "easy",
    "medium": "medium",
    "normal": "medium",
    "hard": "hard",
    "difficult": "hard",
}
"""`master` is left out, since that word names the bot."""
_PEOPLE = (HUMAN, "humans", "person", "people", "friend", "friends")
_BOTS = ("bot", "bots", "computer", "computers", "cpu", "ai")
_SEATS = ("player", "players", "seats", "p")
_LINKING_WORDS = ("against", "vs", "with", "and", "a", "the", "new", "game", "level", "me", "solo")
_OTHER_COMMANDS = {"help": "sevenup play --help", "rules": "sevenup rules"}


def asks_to_continue(words: Sequence[str]) -> bool:
    """Whether the words are just `continue`, written without its dashes."""
    return len(words) == 1 and _keyword(words[0]) in ("continue", "resume")


def with_words_read(asked: Settings) -> Settings:
    """Turn each word that stands for a flag into that flag. Only bots and `human` are left as words.

    Raises `InputError` if a word contradicts a flag or another word.
    """
    rivals: list[str] = []
    unnamed_bots = 0
    rule_names = {name for variant in VARIANTS.values() for name in variant.options}
    for word in _phrases(asked.words):
        keyword = _keyword(word)
        counted = re.fullmatch(r"(\d{1,9})[ -]?([a-z]*)", keyword)
        if variant := _variant_meant(keyword):
            asked = _with_flag(asked, "variant", variant, word)
        elif keyword in _LEVELS:
            asked = _with_flag(asked, "level", _LEVELS[keyword], word)
        elif "=" in keyword and keyword.partition("=")[0] in rule_names:
            asked = replace(asked, rule_words=(*asked.rule_words, word))
        elif keyword in _PEOPLE:
            rivals.append(HUMAN)
        elif counted and counted[2] in ("", *_SEATS):
            asked = _with_flag(asked, "players", int(counted[1]), word)
        elif counted and counted[2] in _BOTS:
            unnamed_bots += int(counted[1])
        elif counted and counted[2] in _PEOPLE:
            rivals += [HUMAN] * _other_people(int(counted[1]), counted[2])
        elif keyword in _OTHER_COMMANDS:
            raise InputError(f"{quote(word)} is not a bot. Run: {_OTHER_COMMANDS[keyword]}")
        elif keyword not in (*_BOTS, *_LINKING_WORDS):
            rivals.append(word)
    if unnamed_bots:
        asked = _with_flag(asked, "players", 1 + len(rivals) + unnamed_bots, f"{unnamed_bots} bots")
    return replace(asked, words=tuple(rivals))


def refuse_unknown_names(settings: Settings) -> None:
    """Raise `InputError` if plain words name no bot. It gives the command that seats people of those names."""
    errors = {}
    for word in settings.words:
        if word != HUMAN and _keyword(word).isalpha():
            try:
                bot_from_word(word, Path.cwd(), settings.game_type)
            except InputError as error:
                errors[word] = str(error)
    if not errors:
        return
    names = list(errors)
    message = errors[names[0]]
    if question := did_you_mean(names[0], [*_LEVELS, *VARIANTS, "sevens", HUMAN]):
        message = f"unknown bot {quote(names[0])}. {question}"
    words = [word for word in click.get_current_context().obj if word not in names]
    words += [HUMAN] * (len(settings.names) + len(names) - 1 - settings.words.count(HUMAN))
    for name in names:
        words += ["--name", name]
    condition = "If these are people" if len(names) > 1 else "If this is a person"
    raise InputError(f"{message}\n{condition}, run: {system.shell_line(['sevenup', *words])}")


def _keyword(word: str) -> str:
    """Return a word in lower case. It is empty for the name of a file or a folder, which always means a bot."""
    return "" if os.path.lexists(word) else word.lower()


def _phrases(words: Sequence[str]) -> list[str]:
    """Return the words, with pairs such as `3 players` and `fan tan` joined."""
    phrases: list[str] = []
    for word in words:
        before = _keyword(phrases[-1]) if phrases else ""
        keyword = _keyword(word)
        is_counted = before.isdecimal() and keyword in (*_SEATS, *_BOTS, *_PEOPLE)
        if is_counted or (before and keyword and _variant_meant(before + keyword)):
            phrases[-1] += f" {word}"
        else:
            phrases.append(word)
    return phrases


def _variant_meant(word: str) -> str | None:
    with suppress(InputError):
        return variant_named(word).name
    return None


def _other_people(number: int, noun: str) -> int:
    """Return how many people join you. `2 humans` includes you, and `2 friends` does not."""
    if number > MAX_SEATS:
        raise InputError(f"no table has room for {number} people. The most is {MAX_SEATS}.")
    return number if noun.startswith("friend") else number - 1


def _with_flag(asked: Settings, flag: str, value: str | int, word: str) -> Settings:
    given = getattr(asked, flag)
    if given not in (None, value):
        raise InputError(f"{quote(word)} means --{flag} {value}, but you also asked for {given}. Give one of them.")
    return replace(asked, **{flag: value})
