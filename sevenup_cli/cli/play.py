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
from sevenup_cli.cli.play_words import asks_to_continue, refuse_unknown_names, with_words_read
from sevenup_cli.cli.terminal import Terminal
from sevenup_cli.config.settings import Config
from sevenup_cli.config.tournament_file import table_from_file
from sevenup_cli.drawing.pictures import render
from sevenup_cli.errors import InputError
from sevenup_cli.games.game import rule_text
from sevenup_cli.games.variants import variant_named
from sevenup_cli.play import resuming, saved_game
from sevenup_cli.play.front_end import Quit
from sevenup_cli.play.line_game import LineGame
from sevenup_cli.play.saved_game import LEVELS, Resumed, Settings
from sevenup_cli.play.session import Session, open_session
from sevenup_cli.util import values
from sevenup_cli.util.system import system


@click.command()
@click.argument("words", metavar="[BOT]...", type=options.BOT, nargs=-1)
@click.option("--level", type=options.one_of(list(LEVELS)), help="How well the bots play.  [default: medium]")
@click.option(
    "--name",
    "names",
    type=options.Parsed("NAME", bot_name),
    multiple=True,
    help="Your name. Repeat it to name each 'human'.",
)
@click.option(
    "--continue",
    "resume",
    type=options.COUNT,
    metavar="[N]",
    is_flag=False,
    flag_value="1",
    help="Go on with the game that you saved last. With 2, go on with the one before it, and so on.",
)
@click.option(
    "--players",
    type=options.COUNT,
    help="Seats, including yours.  [default: you and the bots that you name, or else 4 at holdup, 2 at lineup]",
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
@click.option("--auto", is_flag=True, help="When you have only one legal move, make it without asking.")
@click.option("--plain", is_flag=True, help="Play in lines of text, and do not use the whole screen.")
@options.ascii_only
@click.option("--out", type=options.PATH, metavar="DIR", help="Keep the games here, for 'sevenup replay'.")
def play(resume: int | None, pace: float, auto: bool, plain: bool, ascii_only: bool, **flags: Any) -> None:
    """Play a game yourself, against bots or other people.

    If you name no bot, built-in bots fill the table. If you name bots, you play against only those, unless --players
    adds seats. The word 'human' adds another person at this keyboard. During the game, type 'help' or 'hint'.

    A game that you leave is saved, and 'sevenup play' offers to go on with it.

    \b
    Examples:
      sevenup play
      sevenup play hard --rounds 5
      sevenup play lineup expert --best-of 3
      sevenup play human ./mine
    """
    flags |= {name: str(flags[name]) for name in ("out", "file") if flags[name]}
    variant = flags.pop("variant")
    settings = Settings(variant=variant.name if variant else None, **flags)
    terminal = Terminal(ascii_only)
    if resume is None and asks_to_continue(settings.words):
        resume = 1
        settings = replace(settings, words=())
    try:
        resumed = _game_to_resume(settings, resume, terminal)
    except Quit:
        return
    settings = resumed.game.settings if resumed else _completed(settings)
    config = _config(settings)
    series = options.series_of(settings.best_of, settings.rounds, settings.dealer, settings.direction)
    if resumed is None and (files := saved_game.saved_files()):
        console.note(f"This is a new game. You keep your saved game: {saved_game.describe(files[0])}.")
    how_to_continue = "sevenup play --continue --plain" if plain else "sevenup play --continue"
    with open_session(settings, config, series, resumed, HOOKS, how_to_continue) as session:
        try:
            if plain or not terminal.fits_table(config.variant):
                session.play(LineGame(terminal))
            else:
                _play_at_table(session, terminal, pace, auto)
        except Quit:
            console.say("Goodbye.")
        else:
            if terminal.is_interactive and not settings.words and not settings.level:
                console.note("For weaker or stronger rivals, add --level easy or --level hard.")
        if settings.out and (games := session.run.store.games()):
            console.note(f"To see it again: sevenup replay {system.shell_line([settings.out])} --game {games} --step")


def _game_to_resume(asked: Settings, number: int | None, terminal: Terminal) -> Resumed | None:
    """Load the saved game of this `number`, or the one that a person picks when no table is `asked` for.

    Goes to the folder from which its bots and its --out were named. Returns `None` for a new game.
    """
    asks_for_a_table = asked != Settings()
    if number and asks_for_a_table:
        raise InputError(
            "--continue takes its table from the saved game. Only --pace, --auto, --plain and --ascii can go with it."
        )
    if asks_for_a_table:
        return None
    file = resuming.numbered(number) if number else resuming.offer(terminal)
    if file is None:
        return None
    saved = saved_game.load(file)
    with suppress(OSError):  # If the folder is gone, a bot that needs it is reported as missing.
        os.chdir(saved.folder)
    return Resumed(saved, file)


def _completed(asked: Settings) -> Settings:
    """Check a new game's flags, and add what its words, its file and --rounds imply."""
    options.check_series(asked.best_of, asked.rounds, asked.dealer, asked.direction)
    asked = with_words_read(asked)
    named = variant_named(asked.variant) if asked.variant else None
    table = table_from_file(Path(asked.file) if asked.file else None, named)
    variant = named or table.variant
    rules = {**table.rules, **options.overrides(asked.rule_words).rules_for(variant)}
    if asked.rounds and "scoring" in variant.options and rules.get("finish") != "last":
        rules.setdefault("scoring", "pips")
    rule_words = tuple(f"{name}={rule_text(value)}" for name, value in rules.items())
    settings = replace(asked, variant=variant.name, players=asked.players or table.players, rule_words=rule_words)
    refuse_unknown_names(settings)
    return settings


def _config(settings: Settings) -> Config:
    variant = settings.game_type
    shared = {name: getattr(settings, name) for name in ("rule_words", "seed", "move_time", "sandbox", "fetch")}
    changes = options.overrides(variant=variant, players=settings.seats(variant), **shared)
    variant.full_rules(settings.seats(variant), changes.rules_for(variant))
    if settings.level and not settings.level_in_use(variant):
        console.warn("--level has no effect, because you have named every rival. To add seats, use --players.")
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
