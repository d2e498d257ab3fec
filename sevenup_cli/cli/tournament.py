"""`sevenup tournament`."""

from pathlib import Path
from typing import Any

import click

from sevenup_cli.analysis.standings import read_standings
from sevenup_cli.cli import console, options
from sevenup_cli.config.settings import Config, Overrides
from sevenup_cli.config.tournament_file import config_from_file
from sevenup_cli.errors import InputError
from sevenup_cli.plan.request import Request
from sevenup_cli.reports.formats import json_text
from sevenup_cli.reports.remarks import remarks_on, remarks_text
from sevenup_cli.reports.standings_text import render
from sevenup_cli.reports.summaries import forecast_fields, forecast_text
from sevenup_cli.strategies.builtins import strategies_for
from sevenup_cli.tournament.opening import dry_run, init_run, open_run
from sevenup_cli.tournament.run_folder import new_folder_name
from sevenup_cli.tournament.runs import play_league
from sevenup_cli.util.files import RUN_DATABASE, shown
from sevenup_cli.util.system import system


@click.command()
@click.argument("file", metavar="[CONFIG]", type=options.PATH, required=False)
@click.option(
    "--out",
    type=options.PATH,
    metavar="DIR",
    help="The folder for the games. Name it again to resume.  [default: new, in runs/]",
)
@click.option("--deals", type=options.COUNT, help="Deals for each table.  [default: 200]")
@click.option("--players", type=options.COUNT, help="Seats at a table.  [default: 4 at holdup, 3 at lineup]")
@options.playing
@options.workers
@options.fetch
@click.option("--skip-broken", is_flag=True, help="Go on without the bots that cannot start.")
@click.option("--update", is_flag=True, help="Update the run with new, changed and removed bots.")
@click.option("--amend", metavar="REASON", help="Like --update, but also apply changed rules, seats, limits or stages.")
@click.option("--redo", metavar="BOT", multiple=True, help="Discard this bot's games, and play them again.")
@click.option(
    "--disqualify", metavar="BOT", multiple=True, help="Remove this bot permanently, and choose the finalists again."
)
@click.option("--max-time", type=options.TIME, help="Stop after about this long, such as 8h. You can resume later.")
@click.option("--scheduler", metavar="ADDRESS", help="Play on the workers of this Dask scheduler.")
@click.option("--dry-run", "only_forecast", is_flag=True, help="Check the file and count the games, but play none.")
@click.option(
    "--init", "only_init", is_flag=True, help="Only make the secret seed, and print a hash of it to announce."
)
@options.standings_format
def tournament(
    file: Path | None, out: Path | None, only_forecast: bool, only_init: bool, form: str, **flags: Any
) -> None:
    """Run a league and print its standings.

    Every group of bots that can share a table plays some deals. Each deal is repeated with the bots in other seats.
    With no CONFIG the built-in bots play. Flags override the file.

    \b
    Examples:
      sevenup tournament
      sevenup tournament league.yaml --out runs/league --skip-broken
      sevenup tournament league.yaml --out runs/league --update
    """
    request = Request(offers=("--update", "--redo", "--amend"), **options.take(flags, Request))
    if only_init and (only_forecast or request.update or request.amend or request.redo or request.disqualify):
        raise InputError("--init only stores a seed. Leave out --dry-run, --update, --amend, --redo and --disqualify.")
    if (request.update or request.amend is not None) and not (file and out):
        flag = "--update" if request.update else "--amend REASON"
        raise InputError(
            f"{flag} needs both the league's file and the folder of its run. "
            f"Write it like: sevenup tournament league.yaml --out runs/league {flag}"
        )
    if file and (file / RUN_DATABASE).exists():
        folder = system.shell_line([str(file)])
        raise InputError(f"{file} is a run. To go on with it, run: sevenup tournament league.yaml --out {folder}")
    changes = options.overrides(**flags)
    if file:
        config = config_from_file(file, changes, with_bots=not only_init, unpack=options.unpack)
    else:
        config = _builtin_league(changes)
    if only_init:
        _init(config, out or new_folder_name(), form)
    elif only_forecast:
        _forecast(config, out, request, form)
    else:
        _play(config, out, request, form)


def _builtin_league(changes: Overrides) -> Config:
    """Return each quick built-in bot once, and some of them again if a table has more seats than that."""
    settings = changes.applied_to(Config())
    builtins = [name for name in strategies_for(settings.variant.name) if name != "master"]
    seats = min(settings.players or 0, settings.variant.max_players)
    words = [builtins[index % len(builtins)] for index in range(max(seats, len(builtins)))]
    return options.config_of_words(words, changes)


def _init(config: Config, folder: Path, form: str) -> None:
    plan = init_run(config, folder, console.HOOKS)
    console.note(f"Run folder: {system.shell_line([str(folder)])}")
    if form == "json":
        click.echo(json_text({"commitment": plan.commitment}), nl=False)
    else:
        console.say(f"Commitment: {plan.commitment}")
    if plan.has_begun:
        console.note("This run has already begun, and keeps its seed.")
    else:
        command = ["sevenup", "tournament", *([shown(config.file)] if config.file else []), "--out", str(folder)]
        console.note(f"Announce the commitment before entries close. Then play with: {system.shell_line(command)}")


def _forecast(config: Config, out: Path | None, request: Request, form: str) -> None:
    forecast = dry_run(config, out, request, console.HOOKS)
    if form == "json":
        click.echo(json_text(forecast_fields(forecast)), nl=False)
        return
    console.say(forecast_text(forecast))
    if config.external_bots:
        console.note("No bot was built or started: the run itself may find more that cannot play.")


def _play(config: Config, out: Path | None, request: Request, form: str) -> None:
    folder = out or new_folder_name()
    resume = console.offer_resume(None if out else folder)
    with open_run(config, folder, request, console.HOOKS) as run:
        console.note(f"Run folder: {system.shell_line([str(folder)])}")
        league = play_league(run, request)
        if request.max_time and league.has_more_to_play:
            console.note(f"Time is up, at {run.store.games():,} of {run.plan.games:,} games. To go on:\n  {resume}")
        standings = read_standings(run.store)
        click.echo(render(standings, form), nl=False)
        if remarks := remarks_on(standings, folder, with_identical_bots=False):  # Those had a warning at the start.
            console.note(remarks_text(remarks))
