"""`sevenup match` and `compare`: bots at one table."""

from pathlib import Path
from typing import Any

import click

from sevenup_cli.cli import console, options
from sevenup_cli.config.settings import Config
from sevenup_cli.errors import CheckFailed, InputError
from sevenup_cli.reports.formats import json_text
from sevenup_cli.reports.standings import render
from sevenup_cli.reports.summaries import comparison_fields, comparison_text, score_sheet
from sevenup_cli.tournament.changes import Request
from sevenup_cli.tournament.competitions import seats_for
from sevenup_cli.tournament.runs import run_comparison, run_competition

DEALS = 100


@click.command()
@click.argument("words", metavar="BOT BOT...", type=options.BOT, nargs=-1, required=True, callback=options.drop_litter)
@click.option("--deals", type=options.COUNT, help=f"Each is played in every rotation of the seats.  [default: {DEALS}]")
@options.series
@options.rounds
@options.playing
@options.workers
@options.fetch
@click.option("--out", type=options.PATH, metavar="DIR", help="Keep the run here; give it again to resume.")
@click.option("--redo", metavar="BOT", multiple=True, help="Take this bot's new files, and play the match again.")
@options.standings_format
def match(
    words: tuple[str, ...],
    best_of: int | None,
    rounds: int | None,
    dealer: str | None,
    direction: str | None,
    out: Path | None,
    redo: tuple[str, ...],
    form: str,
    **flags: Any,
) -> None:
    """Play bots at one table.

    A BOT is a built-in name, a folder with a bot.yaml, a bot YAML file, an archive, a program, or a quoted command.
    It may carry options, as in expert@effort=3.

    \b
    Examples:
      sevenup match tactician random random random
      sevenup match ./mine "node bot.js" --variant lineup --best-of 7
      sevenup match ./mine expert greedy --rule scoring=pips --rounds 7
    """
    _check_length(flags["deals"], best_of, rounds)
    series = None
    if best_of or rounds:
        series = options.series_of(best_of, dealer, direction, rounds)
    elif dealer or direction:
        raise InputError("--dealer and --direction are for a series. Add --best-of N or --rounds N.")
    config = options.config_of_words(words, options.overrides(**flags), Config(deals=DEALS, players=len(words)))
    if out:
        console.offer_resume()
    request = Request(series=series, redo=redo, explain_faults=True, offers=("--redo",))
    standings = run_competition(config, out, request, console.HOOKS)
    if standings.series and rounds and form == "text":
        console.say(score_sheet(standings.series, list(standings.plan.bots)) + "\n")
    click.echo(render(standings, form), nl=False)


def _check_length(deals: int | None, best_of: int | None, rounds: int | None) -> None:
    if deals and (best_of or rounds):
        flag = "--best-of" if best_of else "--rounds"
        raise InputError(f"--deals plays every rotation, and {flag} plays a series. Give one of them.")
    if best_of and rounds:
        raise InputError("--best-of counts wins, and --rounds adds up points. Give one of them.")


BATCH_DEALS = 50


@click.command()
@click.argument("new", type=options.BOT)
@click.argument("old", type=options.BOT)
@click.option(
    "--margin", type=options.number(0.1, 1000), default=10.0, help="The lead to look for, in Elo.  [default: 10]"
)
@click.option(
    "--max-deals", "deals", type=options.COUNT, default=20_000, show_default=True, help="Give up after this many."
)
@click.option("--players", type=options.COUNT, help="Seats at the table.  [default: 4 at holdup, 3 at lineup]")
@click.option(
    "--against", type=options.BOT, multiple=True, help="Fills the other seats. Repeatable.  [default: tactician]"
)
@options.playing
@options.workers
@options.fetch
@click.option("--out", type=options.PATH, metavar="DIR", help="Keep the games here; give it again to resume.")
@options.formats("json")
def compare(
    new: str, old: str, margin: float, against: tuple[str, ...], out: Path | None, form: str, **flags: Any
) -> None:
    """Play until it is clear whether NEW is stronger than OLD.

    An equal bot is called stronger at most about 5% of the time, and one that leads by the margin is missed at
    most about as often. Exits 0 only if NEW is stronger.

    \b
    Examples:
      sevenup compare ./mine ./mine-last-week --margin 5
      sevenup compare ./mine@depth=3 ./mine@depth=2 --against expert
    """
    changes = options.overrides(**flags)
    seats = seats_for(new, old, against, changes.applied_to(Config()))
    config = options.config_of_words(seats.words, changes, Config(batch_deals=BATCH_DEALS, players=len(seats.words)))
    if out:
        console.offer_resume()
    comparison = run_comparison(config, seats, margin, out, console.HOOKS)
    if form == "json":
        click.echo(json_text(comparison_fields(comparison)), nl=False)
    else:
        console.say(comparison_text(comparison))
    if comparison.test.verdict != "stronger":
        click.get_current_context().exit(CheckFailed.exit_code)
