"""`sevenup import`."""

import shlex
from collections import Counter
from pathlib import Path

import click
from tabulate import tabulate

from sevenup_cli.cli import console, options
from sevenup_cli.errors import CheckFailed, InputError
from sevenup_cli.storage.outputs import check_private
from sevenup_cli.submissions.importing import import_entries
from sevenup_cli.util.files import shown
from sevenup_cli.util.text import count, plain


@click.command("import")
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True, type=options.PATH)
@click.option("--out", metavar="DIR", required=True, type=options.PATH, help="The folder that holds the entries.")
@click.option("--overwrite", metavar="NAME", multiple=True, help="Replace your own edits to this entry. Repeatable.")
@click.option(
    "--as", "owners", metavar="NAME", multiple=True, help="Whose the one submission is. In a download, write NAME=ID."
)
def import_(sources: tuple[Path, ...], out: Path, overwrite: tuple[str, ...], owners: tuple[str, ...]) -> None:
    """Turn what entrants handed in into one bot folder each, under DIR.

    A SOURCE is a zip or tar archive, a folder, a source file, a git repository, or a bulk download from Moodle or
    Canvas. Import into the same DIR each week, and every entrant keeps the same name and label.

    \b
    Example:
      sevenup import week-1.zip --out entries
    """
    names_by_id = {id_: name for name, _, id_ in (owner.partition("=") for owner in owners)}
    if len(names_by_id) < len(owners):
        raise InputError("--as gives one submission to two entrants. Write --as NAME=ID, once for each id.")
    check_private(out)
    imported = import_entries(sources, out, overwrite, names_by_id)
    if not imported.rows:
        raise InputError("the sources hold only what a system or a tool left behind, and no submission.")
    cells = [(row.name, plain(row.entrant), row.status, plain(row.note)) for row in imported.rows]
    console.say(tabulate(cells, ("Bot", "Entrant", "Status", "Notes"), "plain", disable_numparse=True))
    statuses = Counter(row.status for row in imported.rows)
    console.say(f"\nIn {shown(out)}: {', '.join(f'{number} {status}' for status, number in statuses.items())}.")
    if imported.absent and "" not in names_by_id:
        console.say(f"Left as they were: {', '.join(imported.absent)}. To withdraw a bot, delete its folder.")
    if imported.shows_labels:
        console.say("Bots are named after their files, and published results show those names.")
        console.say("If a name is private, such as a student number, rename the file and import into a fresh folder.")
    console.say(f"Next: sevenup validate {shlex.quote(shown(out))}/*")
    if statuses["failed"]:
        raise CheckFailed(
            f"{count(statuses['failed'], 'submission')} could not be imported. The Notes column says why."
        )
