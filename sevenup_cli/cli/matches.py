"""`sevenup match` and `compare`: bots at one table."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from sevenup_cli.analysis.sprt import Sprt, parse_margin
from sevenup_cli.bots.words import fillers
from sevenup_cli.cli import console, options
from sevenup_cli.config.settings import NO_OVERRIDES
from sevenup_cli.config.tournament_file import table_from_file
from sevenup_cli.errors import CheckFailed, InputError
from sevenup_cli.plan.request import Request
from sevenup_cli.referee.series import Series
from sevenup_cli.reports.formats import json_text
from sevenup_cli.reports.standings_text import render
from sevenup_cli.reports.summaries import comparison_fields, comparison_text, match_fields, score_sheet
from sevenup_cli.tournament.competitions import seats_for
from sevenup_cli.tournament.runs import run_comparison, run_competition

DEALS = 100
ELO = options.Parsed("ELO", parse_margin)


@click.command()
@click.argument(
    "words", metavar="BOT BOT...", type=options.BOT, nargs=-1, required=True, callback=options.drop_ignored_files
)
@click.option(
    "--deals",
    type=options.COUNT,
    help=f"How many deals to play. Each is repeated with the bots in other seats.  [default: {DEALS}]",
)
@options.series
@options.config
@options.playing
@options.workers
@options.fetch
@click.option(
    "--out",
    type=options.PATH,
    metavar="DIR",
    help="Keep the games in this folder. Name it again to resume, or after you edit a bot.",
)
@click.option("--redo", metavar="BOT", multiple=True, help="Discard this bot's games in --out, and play again.")
@options.standings_format
def match(
    words: tuple[str, ...], file: Path | None, out: Path | None, redo: tuple[str, ...], form: str, **flags: Any
) -> None:
    """Play bots at one table.

    A BOT is a built-in name, a folder, a bot YAML file, an archive, a program, a quoted command, or a commit, as in
    git:HEAD~1. It may carry options, as in expert@effort=3. With --config, tactician fills any empty seats.

    \b
    Examples:
      sevenup match tactician random random random
      sevenup match ./mine "node bot.js" --variant lineup --best-of 7
      sevenup match ./mine expert greedy --rule scoring=pips --rounds 7
    """
    series = _series(flags["deals"], **options.take(flags, Series))
    table = table_from_file(file, flags["variant"])
    words += tuple(fillers(table.variant, (table.players or 0) - len(words)))
    if len(words) < 2:
        commas = ", with no commas between them" if "," in words[0] else ""
        raise InputError(f"name two bots or more{commas}, as in: sevenup match mine random")
    if file and table.players and len(words) > table.players:
        raise InputError(f"--config: its table has {table.players} seats, and {len(words)} bots are named. Name fewer.")
    config = options.config_of_words(words, options.overrides(**flags), replace(table, deals=DEALS, players=len(words)))
    if out:
        console.offer_resume()
    request = Request(
        series=series, redo=redo, explain_faults=True, takes_edits=not series, needs_known_code=True, offers=("--redo",)
    )
    standings = run_competition(config, out, request, console.HOOKS)
    if standings.series and standings.series.series.rounds and form == "text":
        console.say(score_sheet(standings.series, list(standings.plan.bots)) + "\n")
    text = json_text(match_fields(standings, config.bots)) if form == "json" else render(standings, form)
    click.echo(text, nl=False)


def _series(deals: int | None, best_of: int | None, rounds: int | None, **seating: str | None) -> Series | None:
    options.check_series(best_of, rounds, **seating)
    if best_of is None and rounds is None:
        return None
    if deals:
        flag = "--best-of" if best_of else "--rounds"
        raise InputError(f"--deals plays every rotation, and {flag} plays a series. Give one of them.")
    return options.series_of(best_of, rounds, **seating)


@click.command()
@click.argument("new", type=options.BOT)
@click.argument("old", type=options.BOT)
@click.option("--margin", type=ELO, help="The smallest difference to look for, in Elo points.  [default: 10]")
@click.option("--not-worse", type=ELO, help="Succeed if NEW is less than ELO points weaker than OLD.")
@click.option(
    "--max-deals",
    "deals",
    type=options.COUNT,
    help="Give up after this many deals.  [default: 20000, or 60000 for --not-worse]",
)
@click.option("--players", type=options.COUNT, help="Seats at the table.  [default: 4 at holdup, 3 at lineup]")
@click.option(
    "--against", type=options.BOT, multiple=True, help="A bot for the other seats. Repeatable.  [default: tactician]"
)
@options.config
@options.playing
@options.workers
@options.fetch
@click.option("--out", type=options.PATH, metavar="DIR", help="Keep the games in this folder. Name it again to resume.")
@options.formats("json")
def compare(
    new: str, old: str, against: tuple[str, ...], file: Path | None, out: Path | None, form: str, **flags: Any
) -> None:
    """Play until it is clear whether NEW is stronger than OLD, weaker, or about equal.

    Strength is measured in Elo points. A bot that is 10 points stronger finishes ahead in about 51.4% of the games.
    Luck gives a wrong answer about 5% of the time.

    The exit status is 0 only if NEW is stronger, or passes --not-worse. If OLD often crashes or is too slow, you
    see its error instead of a result.

    \b
    Examples:
      sevenup compare . git:HEAD~1
      sevenup compare . git:origin/main --not-worse 5 --variant lineup
      sevenup compare ./mine@depth=3 ./mine@depth=2 --against expert
    """
    test = Sprt.asked_for(flags.pop("margin"), flags.pop("not_worse"))
    table = options.overrides(**flags).applied_to(table_from_file(file, flags["variant"]))
    seats = seats_for(new, old, against, table)
    table = replace(table, players=len(seats.words), deals=flags["deals"] or test.usual_deals)
    config = options.config_of_words(seats.words, NO_OVERRIDES, table)
    if out:
        console.offer_resume()
    comparison = run_comparison(config, seats, test, out, console.HOOKS)
    if form == "json":
        click.echo(json_text(comparison_fields(comparison)), nl=False)
    else:
        console.say(comparison_text(comparison))
    if comparison.test.verdict not in ("stronger", "not_worse"):
        click.get_current_context().exit(CheckFailed.exit_code)
