"""`sevenup play`: a game for people."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import click
from msgspec.structs import replace

from sevenup_cli.bots.manifest import bot_name
from sevenup_cli.cli import console, options
from sevenup_cli.cli.console import HOOKS
from sevenup_cli.cli.terminal import Terminal
from sevenup_cli.config.settings import Config
from sevenup_cli.config.tournament_file import table_from_file
from sevenup_cli.drawing.pictures import render
from sevenup_cli.errors import InputError
from sevenup_cli.games.game import rule_text
from sevenup_cli.games.variants import DEFAULT_VARIANT, VARIANTS, variant_named
from sevenup_cli.play import saved_game
from sevenup_cli.play.front_end import Quit
from sevenup_cli.play.line_game import LineGame
from sevenup_cli.play.saved_game import LEVELS, SavedGame, Settings
from sevenup_cli.play.session import Session, open_session
from sevenup_cli.util import values
from sevenup_cli.util.system import system


@click.command()
@click.argument("words", metavar="[BOT]...", type=options.BOT, nargs=-1)
@click.option("--level", type=options.one_of(list(LEVELS)), help="How well the bots play.  [default: medium]")
@click.option(
    "--name", "names", type=options.Parsed("NAME", bot_name), multiple=True, help="Yours; repeat it for each 'human'."
)
@click.option("--continue", "resume", is_flag=True, help="Go on with the game that you last left.")
@click.option(
    "--players",
    type=options.COUNT,
    help="Seats, yours included.  [default: you and the bots named; if none is, 4 at holdup and 2 at lineup]",
)
@options.config
@options.series
@options.playing
@options.fetch
@click.option(
    "--pace",
    type=options.Parsed("TIME", values.seconds_or_zero),
    default="0.7s",
    help="The wait before each rival's move, such as 300ms or 0.  [default: 0.7s]",
)
@click.option("--auto", is_flag=True, help="Have your forced moves made for you.")
@click.option("--plain", is_flag=True, help="Play in lines of text, not at the full-screen table.")
@options.ascii_only
@click.option("--out", type=options.PATH, metavar="DIR", help="Keep the games here, for 'sevenup replay'.")
def play(resume: bool, pace: float, auto: bool, plain: bool, ascii_only: bool, **flags: Any) -> None:
    """Play a game against these bots, or against sensible ones.

    Name no bot, and you get a full table. Name some, and you play just those, unless --players adds seats.
    The name 'human' seats another person at this keyboard. Type 'help' on your turn.

    \b
    Examples:
      sevenup play
      sevenup play --level hard --rule scoring=pips --rounds 5
      sevenup play lineup expert --best-of 3
      sevenup play human ./mine
    """
    flags |= {name: str(flags[name]) for name in ("out", "file") if flags[name]}
    variant = flags.pop("variant")
    settings = Settings(variant=variant.name if variant else None, **flags)
    saved = _saved_game(settings) if resume else None
    settings = saved.settings if saved else _completed(settings)
    config = _config(settings)
    series = options.series_of(settings.best_of, settings.rounds, settings.dealer, settings.direction)
    terminal = Terminal(ascii_only)
    how_to_continue = "sevenup play --continue --plain" if plain else "sevenup play --continue"
    with open_session(settings, config, series, saved, HOOKS, how_to_continue) as session:
        try:
            if plain or not terminal.fits_table(config.variant):
                session.play(LineGame(terminal))
            else:
                _play_at_table(session, terminal, pace, auto)
        except Quit:
            console.say("Goodbye.")
        else:
            if terminal.is_interactive and not settings.words and not settings.level:
                console.note("For other rivals, add --level easy or --level hard.")
        if settings.out and (games := session.run.store.games()):
            console.note(f"To see it again: sevenup replay {system.shell_line([settings.out])} --game {games} --step")


def _saved_game(asked: Settings) -> SavedGame:
    """Load the saved game, and go to the folder from which its bots and its --out were named."""
    if asked != Settings():
        raise InputError(
            "--continue takes its table from the saved game. Only --pace, --auto, --plain and --ascii can go with it."
        )
    saved = saved_game.load()
    with suppress(OSError):  # If the folder is gone, a bot that needs it is reported as missing.
        os.chdir(saved.folder)
    return saved


def _completed(asked: Settings) -> Settings:
    """Fill in what goes without saying: a variant given as a word, a file's table, and points for --rounds."""
    first = asked.words[0].lower() if asked.words else ""
    if first in VARIANTS and asked.variant in (None, first) and not os.path.isdir(asked.words[0]):
        asked = replace(asked, variant=first, words=asked.words[1:])
    named = variant_named(asked.variant) if asked.variant else None
    table = table_from_file(Path(asked.file) if asked.file else None, named)
    variant = named or table.variant
    rules = {**table.rules, **options.overrides(asked.rule_words).rules_for(variant)}
    if asked.rounds and "scoring" in variant.options and rules.get("finish") != "last":
        rules.setdefault("scoring", "pips")
    rule_words = tuple(f"{name}={rule_text(value)}" for name, value in rules.items())
    return replace(asked, variant=variant.name, players=asked.players or table.players, rule_words=rule_words)


def _config(settings: Settings) -> Config:
    variant = variant_named(settings.variant) if settings.variant else DEFAULT_VARIANT
    shared = {name: getattr(settings, name) for name in ("rule_words", "seed", "move_time", "sandbox", "fetch")}
    changes = options.overrides(variant=variant, players=settings.seats(variant), **shared)
    variant.full_rules(settings.seats(variant), changes.rules_for(variant))
    if settings.level and not settings.level_in_use(variant):
        console.warn("--level has no effect, because you have named every rival. --players adds seats.")
    limits = table_from_file(Path(settings.file) if settings.file else None, variant).limits
    return options.config_of_words(settings.listed(variant), changes, Config(limits=limits))


def _play_at_table(session: Session, terminal: Terminal, pace: float, auto: bool) -> None:
    from sevenup_cli.play.screen import full_screen
    from sevenup_cli.play.screen_game import ScreenGame

    with full_screen(terminal.colour) as screen:
        front_end = ScreenGame(screen, terminal.unicode, pace, auto)
        try:
            session.play(front_end)
        finally:
            screen.close()
            if parting := front_end.parting(terminal.width):
                terminal.say(render(parting, terminal.colour))
