"""Works out which bot a caller of the library means."""

import os
from functools import partial
from pathlib import Path
from typing import Any

from sevenup_cli.bots.spec import BuiltinBot, InProcessBot
from sevenup_cli.bots.words import bot_from_word
from sevenup_cli.errors import InputError
from sevenup_cli.games.game import Setup
from sevenup_cli.library.object_fingerprints import fingerprint_of
from sevenup_cli.referee.bot import Bot, BotPlayer
from sevenup_cli.referee.players import Player
from sevenup_cli.strategies.builtins import new_strategy
from sevenup_cli.util.text import plain, quote, shorten

GivenBot = str | os.PathLike[str] | Bot[Any] | type[Bot[Any]]
"""A word as on the command line, a path, a `Bot` subclass, or an instance of one."""


def word_or_spec(given: GivenBot) -> str | InProcessBot:
    """Turn what a caller gave into a word or a bot's spec.

    A word is left for the config to read. A class or an instance is trusted, and plays in this process.
    """
    if isinstance(given, str):
        return given
    if isinstance(given, os.PathLike):
        return os.path.abspath(given)  # So that a folder named like a built-in bot is still the folder.
    if isinstance(given, Bot):
        return _trusted(type(given), given)
    if isinstance(given, type) and issubclass(given, Bot):
        return _trusted(given, given)
    if isinstance(given, type) and hasattr(given, "move"):
        name = given.__name__
        raise InputError(f"{name} takes the protocol's dicts, so name it by its file, as in 'bot.py:{name}'.")
    raise InputError(
        f"{plain(shorten(repr(given), 60))} is not a bot. Give a Bot subclass or instance, a built-in's name or a path."
    )


def player_in_process(given: GivenBot, setup: Setup) -> Player:
    """Return a player for a built-in bot or a trusted class.

    Raises `InputError` for a submission, which is not trusted.
    """
    word = word_or_spec(given)
    if isinstance(word, InProcessBot):
        return word.make_player(setup)
    bot = bot_from_word(word, Path.cwd(), setup.variant)
    if not isinstance(bot, BuiltinBot):
        raise InputError(
            f"{quote(word)} would need a process of its own. Name a built-in bot, or import a Bot class and pass that."
        )
    return new_strategy(bot.strategy, setup, bot.options)


def _trusted(bot_class: type[Bot[Any]], bot: Bot[Any] | type[Bot[Any]]) -> InProcessBot:
    """Make the spec of a bot that plays in the caller's process.

    The spec's `options` go into the bot's fingerprint, so a stored run notices a class that has been edited.
    """
    identity = {"code": fingerprint_of(bot)}
    return InProcessBot(bot_class.__name__, options=identity, make_player=partial(_player_for, bot))


def _player_for(bot: Bot[Any] | type[Bot[Any]], setup: Setup) -> Player:
    return BotPlayer(bot if isinstance(bot, Bot) else bot())
