"""Makes a config for the bots that a command line names."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from sevenup_cli.bots.languages import files_in, is_code_or_manifest
from sevenup_cli.bots.spec import BuiltinBot, ExternalBot, ListedBot
from sevenup_cli.bots.words import Unpack, bots_from_words, distinct, numbered
from sevenup_cli.config.settings import NO_OVERRIDES, Config, Overrides
from sevenup_cli.errors import InputError
from sevenup_cli.strategies.builtins import strategies_for
from sevenup_cli.util.files import read_prefix, shown
from sevenup_cli.util.text import quote


def config_from_words(
    words: Sequence[str | ListedBot],
    overrides: Overrides = NO_OVERRIDES,
    defaults: Config | None = None,
    unpack: Unpack | None = None,
) -> Config:
    """Return a config for the bots that these words name, as on a command line. A bot may also be given ready made.

    Without `unpack`, an archive is a `BrokenBot`.
    """
    config = overrides.applied_to(defaults or Config())
    if config.players is not None:
        config.variant.full_rules(config.players, config.rules)
    bots = bots_from_words(words, config.variant, unpack)
    config = config.with_bots(distinct(bots))
    return replace(
        config, warnings=(*_renaming_warnings(bots), *ignored_option_warnings(config), *_misspelt_options(config))
    )


def _renaming_warnings(bots: Sequence[ListedBot]) -> list[str]:
    """Say which is which, where bots in different folders have one name and must be numbered."""
    warnings = []
    first_folders: dict[str, Path] = {}
    for bot, new_name in zip(bots, numbered(bot.name for bot in bots), strict=True):
        if isinstance(bot, ExternalBot) and first_folders.setdefault(bot.name, bot.folder) != bot.folder:
            warnings.append(
                f"two bots are called {quote(bot.name)}. The one in '{shown(first_folders[bot.name])}' keeps the name, "
                f"and the one in '{shown(bot.folder)}' plays as {quote(new_name)}."
            )
    return warnings


def _misspelt_options(config: Config) -> list[str]:
    """Return a warning for each option whose name is nowhere in the files of the bot that is given it."""
    warnings = []
    for bot in config.external_bots:
        if bot.owns_folder and bot.options:
            with suppress(InputError, OSError):  # The run will say what is wrong with the folder.
                files = [file for file in files_in(bot.folder) if is_code_or_manifest(file.name)]
                text = "".join(read_prefix(file, bot.folder) for file in files)
                unknown = [name for name in bot.options if text and name not in text]
                warnings += [f"the code of {bot.name} never mentions the option {quote(name)}." for name in unknown]
    return warnings


def ignored_option_warnings(config: Config) -> list[str]:
    """Return a warning for each option of a built-in bot that changes nothing at any table that is to be played."""
    setups = [stage.usual_setup for stage in config.played_stages]
    warnings = []
    for bot in config.bots:
        if isinstance(bot, BuiltinBot) and bot.options:
            unused = [strategies_for(one.variant.name)[bot.strategy].unused_options(one) for one in setups]
            ignored = [name for name in bot.options if all(name in reasons for reasons in unused)]
            warnings += [f"{bot.strategy} ignores the option {name}, since {unused[0][name]}." for name in ignored]
    return list(dict.fromkeys(warnings))
