"""`sevenup import`."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import click
from tabulate import tabulate

from sevenup_cli.cli import console, options
from sevenup_cli.errors import CheckFailed, InputError
from sevenup_cli.storage.outputs import check_private
from sevenup_cli.submissions.importing import EntryReport, import_entries
from sevenup_cli.util.files import shown
from sevenup_cli.util.system import system
from sevenup_cli.util.text import count, plain


@click.command("import")
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True, type=options.PATH)
@click.option("--out", metavar="DIR", required=True, type=options.PATH, help="The folder that holds the entries.")
@click.option(
    "--overwrite", metavar="NAME", multiple=True, help="Replace this entry, even if you edited it or it is newer."
)
@click.option(
    "--as",
    "owners",
    metavar="NAME",
    multiple=True,
    help="The entrant who handed in this file. For a download, give the bot's name and the id, as in ann=1042.",
)
@click.option("--real-names", is_flag=True, help="Name new entrants after the person. Published results show names.")
def import_(
    sources: tuple[Path, ...], out: Path, overwrite: tuple[str, ...], owners: tuple[str, ...], real_names: bool
) -> None:
    """Turn what entrants handed in into one bot folder each, under DIR.

    A SOURCE is a zip or tar archive, a folder, a source file, a git repository, or a bulk download from Moodle or
    Canvas. Import into the same DIR each week, and every entrant keeps the same name. An entrant
    from a download gets a pseudonym. Every submission is kept, and an older one never replaces a newer one.

    \b
    Example:
      sevenup import week-1.zip --out entries
    """
    names_by_id = {id_: name for name, _, id_ in (owner.partition("=") for owner in owners)}
    if len(names_by_id) < len(owners):
        raise InputError("--as gives one submission to two entrants. Write --as NAME=ID, once for each id.")
    check_private(out)
    imported = import_entries(sources, out, overwrite, names_by_id, real_names)
    if not imported.rows:
        raise InputError("the sources hold only what a system or a tool left behind, and no submission.")
    console.say(_table(imported.rows))
    statuses = Counter(row.status for row in imported.rows)
    console.say(f"\nIn {shown(out)}: {', '.join(f'{number} {status}' for status, number in statuses.items())}.")
    if statuses["older"]:
        console.say("An older submission replaces nothing. To play one all the same, add --overwrite NAME.")
    if imported.absent and "" not in names_by_id:
        console.say(f"Left as they were: {', '.join(imported.absent)}. To withdraw a bot, delete its folder.")
    if statuses["failed"] == len(imported.rows):
        is_one_folder = len(sources) == len(imported.rows) == 1 and sources[0].is_dir()
        if is_one_folder and "could start from any" in imported.rows[0].note:
            console.say(f"If each file is one entrant's bot, delete {shown(out / imported.rows[0].name)} and run:")
            console.say(f"  sevenup import {shown(sources[0])}/* --out {shown(out)}")
        raise CheckFailed("nothing could be imported. The Notes column says why.")
    if imported.shows_labels:
        console.say("Bots are named after their files, and published results show those names.")
        console.say("If a name is private, such as a student number, rename the file and import into a fresh folder.")
    console.say(f"Next: sevenup validate {system.shell_line([shown(out)])}/*")
    if statuses["failed"]:
        raise CheckFailed(
            f"{count(statuses['failed'], 'submission')} could not be imported. The Notes column says why."
        )


def _table(rows: Sequence[EntryReport]) -> str:
    """Return a line for each row, in the order of the people's names. It has no column for those if none is known."""
    lines = [("Person", "Bot", "Entrant", "Status", "Notes")]
    for row in sorted(rows, key=lambda row: (row.person or row.name).casefold()):
        lines.append((plain(row.person), plain(row.name), plain(row.entrant), row.status, plain(row.note)))
    first = 0 if any(row.person for row in rows) else 1
    return tabulate([line[first:] for line in lines], "firstrow", "plain", disable_numparse=True)
