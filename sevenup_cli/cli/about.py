"""`sevenup rules`, `bots` and `new-bot`: what a newcomer starts with."""

import os
import shutil
import textwrap
from pathlib import Path

import click
from tabulate import tabulate

from sevenup_cli.cli import console, options
from sevenup_cli.errors import InputError
from sevenup_cli.games.game import Game, Setup, rule_text
from sevenup_cli.games.variants import VARIANTS
from sevenup_cli.storage import outputs
from sevenup_cli.strategies.builtins import strategies_for
from sevenup_cli.util.files import shown
from sevenup_cli.util.system import system

_PACKAGE = Path(__file__).parents[1]
_STARTERS = _PACKAGE / "starters" if (_PACKAGE / "starters").is_dir() else _PACKAGE.parent / "bots"
"""A checkout keeps the starters in bots/. An install has that folder inside the package."""
LANGUAGES = sorted(manifest.parent.name for manifest in _STARTERS.glob("*/bot.yaml"))
_SOURCE_ENDINGS = (".yaml", ".py", ".js", ".c", ".cpp", ".h", ".hpp", ".go", ".mod", ".java", ".rs")
_EXTRAS = ("README.md", ".gitignore")
"""A new repository often has these already, and then keeps its own."""


def copy_starter(language: str, folder: Path) -> list[str]:
    """Copy a starter into a folder, and return the names of the new files. No file is ever overwritten."""
    starter = _STARTERS / language
    names = sorted(file.name for file in starter.iterdir() if file.suffix in _SOURCE_ENDINGS)
    for name in names:
        if os.path.lexists(folder / name):
            raise InputError(f"{shown(folder)} already has {name}, and nothing was changed. Choose another folder.")
    names += [name for name in _EXTRAS if not os.path.lexists(folder / name)]
    folder.mkdir(parents=True, exist_ok=True)
    for name in names:
        shutil.copyfile(starter / name, folder / name)
    return names


@click.command()
@click.argument("named", metavar="[VARIANT]", type=options.VARIANT, required=False)
@click.option("--variant", type=options.VARIANT, help="The game.  [default: both]")
def rules(named: type[Game] | None, variant: type[Game] | None) -> None:
    """Explain a game, or both, with the rules that a table may choose.

    \b
    Example:
      sevenup rules lineup
    """
    variants = [one for one in VARIANTS.values() if one in (named, variant)] or VARIANTS.values()
    console.say("\n\n".join(map(_explanation, variants)))


def _explanation(variant: type[Game]) -> str:
    heading = f"{variant.name}, for 2 to {variant.max_players} players"
    lines = [
        heading,
        "-" * len(heading),
        variant.explanation,
        "",
        "You can change these rules with --rule KEY=VALUE. The defaults are:",
    ]
    for name, option in variant.options.items():
        default = f"{name}={rule_text(option.default)}"
        lines += textwrap.wrap(option.help, 79, initial_indent=f"  {default:<16}", subsequent_indent=" " * 18)
    return "\n".join(lines)


@click.command()
def bots() -> None:
    """List the built-in bots, weakest first.

    \b
    Example:
      sevenup bots
    """
    rows = []
    for variant, game in VARIANTS.items():
        for name, strategy in strategies_for(variant).items():
            rows.append((variant, name, strategy.summary))
            unused = strategy.unused_options(Setup.of(game, game.tournament_seats, {}))
            for key, option in strategy.accepts.items():
                if key not in unused:
                    rows.append(("", "", f"Option {key}: {option.help}"))
    console.say(tabulate(rows, ("Game", "Bot", "How it plays"), maxcolwidths=[None, None, 58]))


@click.command("new-bot", context_settings={"allow_extra_args": True})
@click.argument("folder", metavar="DIR", type=options.PATH)
@click.option("--lang", type=options.one_of(LANGUAGES), default="python", help="[default: python]")
def new_bot(folder: Path, lang: str) -> None:
    """Copy a working starter, which plays both games, into DIR.

    python-search is stronger at holdup, where it uses sevenup's library to look ahead.

    \b
    Example:
      sevenup new-bot mine --lang rust
    """
    if words := click.get_current_context().args:
        words = [str(folder), *words]
        language = next((word for word in words if word in LANGUAGES), lang)
        name = next((word for word in words if word != language), "mine")
        raise InputError(
            f"new-bot takes one folder. Write: sevenup new-bot {system.shell_line([name])} --lang {language}"
        )
    outputs.check_folder(folder, "DIR")
    names = copy_starter(lang, folder)
    word = folder.as_posix()
    if "/" not in word and word != ".":  # Without ./ a folder called random would mean the built-in bot.
        word = f"./{word}"
    word = system.shell_line([word])
    console.say(f"Made {folder}: {', '.join(names)}. Next:")
    console.say(f"  sevenup validate {word}\n  sevenup match {word} random random random\n  sevenup play {word}")
