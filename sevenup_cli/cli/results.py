"""The commands that read a stored run: `standings`, `export`, `report`, `feedback`, `publish` and `audit`.

Those that write pages import their templates only when they run.
"""

import sys
from pathlib import Path

import click

from sevenup_cli.analysis.standings import notes_on_damage, read_standings
from sevenup_cli.cli import console, options
from sevenup_cli.errors import CheckFailed, InputError
from sevenup_cli.reports.data import EXPORT_FORMATS, exported
from sevenup_cli.reports.remarks import remarks_on, remarks_text
from sevenup_cli.reports.standings_text import render
from sevenup_cli.runner.limits.cores import usable_cores
from sevenup_cli.storage import checksums, outputs
from sevenup_cli.storage.proof import PAGE
from sevenup_cli.storage.store import folder_of, read_store
from sevenup_cli.util.files import replace_file
from sevenup_cli.util.text import count


@click.command()
@click.argument("run", type=options.PATH)
@click.option("--stage", metavar="NAME", help="Show this stage's own standings, instead of the overall order.")
@click.option("--history", is_flag=True, help="Show every version of each bot, and whether it was an improvement.")
@options.without
@options.anchor
@options.standings_format
def standings(
    run: Path, stage: str | None, history: bool, without: tuple[str, ...], anchor: str | None, form: str
) -> None:
    """Print the standings of a stored run, finished or not.

    \b
    Examples:
      sevenup standings runs/league --format markdown
      sevenup standings runs/league --history --anchor tactician
    """
    with read_store(run) as store:
        results = read_standings(store, without=without, anchor=anchor)
    click.echo(render(results, form, history=history, stage=stage), nl=False)
    if remarks := remarks_on(results, run):
        console.note(remarks_text(remarks))


@click.command()
@click.argument("run", type=options.PATH)
@click.option("--format", "form", type=options.one_of(EXPORT_FORMATS), default="jsonl", help="[default: jsonl]")
def export(run: Path, form: str) -> None:
    """Print a run's games: a JSON record for each game, or a CSV row for each seat of each game.

    \b
    Example:
      sevenup export runs/league > games.jsonl
    """
    with read_store(run) as store:
        sys.stdout.buffer.writelines(exported(store, form))
    for damage in store.damaged:
        console.warn(str(damage))
    if any(damage.loses_games for damage in store.damaged):
        raise CheckFailed("the run is damaged, so this export may lack games. All that could be read are in it.")


NAME = "report.html"


@click.command()
@click.argument("run", type=options.PATH)
@click.option("--out", type=options.PATH, metavar="FILE", help=f"Where to write it.  [default: RUN/{NAME}]")
@options.without
@options.anchor
def report(run: Path, out: Path | None, without: tuple[str, ...], anchor: str | None) -> None:
    """Write a run, finished or not, as one HTML page that works offline.

    It holds no seed, paths or stderr, so it can be published.

    \b
    Example:
      sevenup report runs/league --out league.html
    """
    from sevenup_cli.reports.page import report_page

    with read_store(run) as store:
        out = out or folder_of(run) / NAME
        outputs.check_file(out, outputs.REPORT)
        if out.name == PAGE and outputs.is_published(out.parent):
            raise InputError(f"--out: {out} belongs to published results. Renew them with 'sevenup publish'.")
        page = report_page(store, read_standings(store, without=without, anchor=anchor), earlier_pages=[out])
        for problem in notes_on_damage(store.damaged):
            console.warn(problem)
    replace_file(out, checksums.with_comment(page.encode()))
    console.say(f"Wrote {out}")


@click.command()
@click.argument("run", type=options.PATH)
@click.option("--out", type=options.PATH, metavar="DIR", required=True, help="Where to write the folders.")
@options.without
@options.anchor
@click.option(
    "--review",
    "reviewed_games",
    type=options.count(0, 10_000),
    default=8,
    show_default=True,
    help="How many of each bot's games to search for mistakes.",
)
def feedback(run: Path, out: Path, without: tuple[str, ...], anchor: str | None, reviewed_games: int) -> None:
    """Write a private folder for each entrant, and marks.csv.

    A folder has a page on the bot's faults, results and mistakes, with its logs, its games and the rules. It holds
    nothing private of anyone else's. Columns that you add to marks.csv are kept when you run this again.

    \b
    Example:
      sevenup feedback runs/league --out feedback
    """
    from sevenup_cli.reports.feedback import write_feedback
    from sevenup_cli.reports.marks import MARKS_FILE

    with read_store(run) as store:
        standings = read_standings(store, without=without, anchor=anchor)
        if not standings.is_complete:
            console.warn("the run is not finished, so the ranks may still change.")
        remarks = remarks_on(standings, run)
        entrants = write_feedback(
            store, folder_of(run), standings, remarks, out, reviewed_games, usable_cores(), console.HOOKS
        )
    if remarks:
        console.note(remarks_text(remarks))
    console.say(f"Wrote {count(len(entrants), 'folder')} in {out}, and {out / MARKS_FILE}.")
    console.say(f"Give each entrant only their own folder. {MARKS_FILE} is for you alone.")


@click.command()
@click.argument("run", type=options.PATH)
@click.option("--out", type=options.PATH, metavar="DIR", required=True, help="The folder to write.")
@click.option("--final", is_flag=True, help="Add the proof, which holds the seed, and close the run for good.")
@click.option("--no-games", is_flag=True, help="Leave out games.jsonl, which can outgrow a static host.")
@options.without
@options.anchor
def publish(run: Path, out: Path, final: bool, no_games: bool, without: tuple[str, ...], anchor: str | None) -> None:
    """Write a run's report, standings, rules and games as a folder for any static host.

    It holds no file paths, bots' logs, or entrants' names and ids. Without --final it holds no seed either, and the
    run can go on.

    \b
    Examples:
      sevenup publish runs/league --out site
      sevenup publish runs/league --out site --final
    """
    from sevenup_cli.reports.publication import publish_run

    names = publish_run(run, out, console.warn, final=final, games=not no_games, without=without, anchor=anchor)
    console.say(f"Wrote {', '.join(names)} in {out}")
    if final:
        console.say("The run is closed. Anyone who has that folder can check it with 'sevenup audit'.")


@click.command()
@click.argument("folder", metavar="DIR", type=options.PATH)
@click.option("--commitment", metavar="HASH", help="The commitment that the organiser announced before entries closed.")
def audit(folder: Path, commitment: str | None) -> None:
    """Check published results: the seed, every game and the standings. Exit 1 if they do not hold.

    DIR is a folder that 'sevenup publish --final' made.

    \b
    Example:
      sevenup audit site --commitment HASH
    """
    from sevenup_cli.audit.folder import audit_folder
    from sevenup_cli.audit.verdict import verdict

    console.say(verdict(audit_folder(folder, commitment, console.HOOKS)))
