"""The organiser's `marks.csv`, and what the organiser has added to an earlier one."""

import csv
import io
import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from sevenup_cli.analysis.stage_standings import StandingsRow
from sevenup_cli.analysis.standings import Standings
from sevenup_cli.errors import InputError
from sevenup_cli.plan.model import Plan, PlannedBot
from sevenup_cli.reports.formats import csv_cell
from sevenup_cli.storage import checksums, outputs
from sevenup_cli.storage.older.marks_header import lacks_later_columns
from sevenup_cli.util import values
from sevenup_cli.util.files import shown
from sevenup_cli.util.hooks import Hooks
from sevenup_cli.util.text import free_name, quote, some_of

MARKS_FILE = "marks.csv"
_FIGURES = (
    "rank",
    "rank_low",
    "rank_high",
    "version",
    "games",
    "wins",
    "score",
    "expected_score",
    "elo",
    "elo_low",
    "elo_high",
    "points",
    "faults",
    "skipped",
)
_STAGE_FIGURES = ("rank", "expected_score")
_FIRST_COLUMNS = ("entrant", "name", "status", *_FIGURES)
_PRIVATE_COLUMNS = ("person", "platform_id", "submission", "remarks")
_WHOSE_ROW = ("entrant", "name", "person", "platform_id")

Row = dict[str, object]


@dataclass(frozen=True)
class Entrant:
    """One entrant's bot. `folder` is the name of its feedback folder, and `row` its line in the overall standings."""

    name: str
    bot: PlannedBot
    folder: str
    status: str
    row: StandingsRow | None


class _EarlierRow(NamedTuple):
    """A row of an earlier file: the cells in sevenup's columns, and those in the organiser's. Both are by heading."""

    ours: dict[str, str]
    added: dict[str, str]


def check_marks(file: Path) -> None:
    """Refuse a place for marks that cannot be written, or that holds another file. Edited marks are welcome."""
    outputs.check_writable(file)
    _read_table(file)


def write_marks(
    file: Path, standings: Standings, entrants: Sequence[Entrant], remarks: Mapping[str, list[str]], hooks: Hooks
) -> None:
    """Write a row for each entrant, with the columns that the organiser has added to the file.

    A file that may have been edited is first moved aside, so that any other change is not lost either.
    """
    rows = _rows(standings, entrants, remarks)
    added_headings, earlier = _split(_read_table(file), standings.plan)
    text = io.StringIO()
    writer = csv.DictWriter(text, [*rows[0], *added_headings], lineterminator="\n")
    writer.writeheader()
    writer.writerows(_with_added_cells(rows, earlier))
    if file.is_file() and file.stat().st_size and not checksums.is_unedited(file):
        stem = free_name(outputs.EARLIER_MARKS, lambda stem: os.path.lexists(file.with_stem(stem)))
        file.with_stem(stem).write_bytes(file.read_bytes())
        hooks.note(f"{shown(file)} is kept as {stem}.csv, with any changes that you made to it.")
    if added_headings:
        hooks.note(f"The new {file.name} has your columns too: {some_of(map(quote, added_headings), 8)}.")
    checksums.write_file(file, text.getvalue().encode("utf-8-sig"))  # Without the mark, Excel garbles every accent.


def _rows(standings: Standings, entrants: Sequence[Entrant], remarks: Mapping[str, list[str]]) -> list[Row]:
    """Return sevenup's cells. A figure that a bot does not have is an empty one, which nobody takes for 0."""
    stages = {stage.name: {row.name: row for row in stage.rows} for stage in standings.stages if stage.name}
    rows = []
    for entrant in entrants:
        bot = entrant.bot
        row: Row = {"entrant": bot.entrant, "name": entrant.name, "status": entrant.status}
        row |= {figure: _figure(entrant.row, figure) for figure in _FIGURES}
        for stage, results in stages.items():
            for figure in _STAGE_FIGURES:
                row[_stage_heading(stage, figure)] = _figure(results.get(entrant.name), figure)
        row |= {
            "folder": entrant.folder,
            "person": bot.person,
            "platform_id": bot.platform_id,
            "submission": bot.submissions.get(len(bot.versions)),
            "remarks": "; ".join(remarks.get(entrant.name, ())),
        }
        rows.append({key: round(cell, 4) if isinstance(cell, float) else csv_cell(cell) for key, cell in row.items()})
    return rows


def _figure(row: StandingsRow | None, name: str) -> object:
    return row.figure(name) if row else None


def _stage_heading(stage: str, figure: str) -> str:
    return str(csv_cell(f"{stage} {figure}"))


def _read_table(file: Path) -> list[list[str]]:
    """Return the lines of earlier marks from their header on, however a spreadsheet has saved them.

    Raises `InputError` for another file.
    """
    data = file.read_bytes() if file.is_file() else b""
    if not data:
        return []
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError:
        text = data.decode("cp1252", "replace")  # Excel's plain CSV.
    for delimiter in ",;\t":
        try:
            table = [line for line in csv.reader(io.StringIO(text, newline=""), delimiter=delimiter) if any(line)]
        except csv.Error:
            continue
        for index, line in enumerate(table):
            headings = set(map(values.fold, line))
            if "name" in headings and headings & {"entrant", "status", "folder"}:
                return table[index:]
    raise InputError(
        f"--out: {shown(file)} is there already, and is not sevenup's marks: it has no header with the columns "
        "'entrant' and 'name'. Move it away, or choose another place."
    )


def _split(table: Sequence[list[str]], plan: Plan) -> tuple[list[str], list[_EarlierRow]]:
    """Return the headings of the columns that the organiser added, and the rows under the header."""
    if not table:
        return [], []
    header, *lines = table
    stages = [stage.name for stage in (*plan.stages, *plan.superseded)] + [stage.key.name for stage in plan.stages]
    known = {*_FIRST_COLUMNS, "folder", *(_stage_heading(one, figure) for one in stages for figure in _STAGE_FIGURES)}
    reserved = {*known, *_PRIVATE_COLUMNS}
    written = known if lacks_later_columns([heading.strip().lower() for heading in header]) else reserved
    respelt = {values.fold(heading): heading for heading in written if heading not in header}
    header = [respelt.get(values.fold(heading), heading) for heading in header]
    ours: dict[str, int] = {}
    added: dict[str, int] = {}
    for index in range(max(map(len, table))):
        heading = header[index] if index < len(header) else ""
        if heading in written and heading not in ours:
            ours[heading] = index
        elif heading or any(line[index : index + 1] not in ([], [""]) for line in lines):
            added[free_name(heading or "added", lambda name: name in reserved or name in added)] = index

    def cells(line: list[str], columns: Mapping[str, int]) -> dict[str, str]:
        return {heading: line[index] for heading, index in columns.items() if index < len(line)}

    return list(added), [_EarlierRow(cells(line, ours), cells(line, added)) for line in lines]


def _with_added_cells(rows: Sequence[Row], earlier: Sequence[_EarlierRow]) -> list[Row]:
    """Give each row the organiser's cells for that bot, or else for that entrant, whose bot may have a new name.

    An earlier row with such cells that fits no bot is added at the end.
    """
    filled = [one for one in earlier if any(one.added.values())]
    by_name = {one.ours.get("name", "").strip(): one for one in reversed(earlier)}
    by_entrant = {one.ours["entrant"]: one for one in filled if one.ours.get("entrant")}
    result = []
    used = set()
    for row in rows:
        match = by_name.get(str(row["name"])) or by_entrant.get(str(row["entrant"]))
        result.append({**row, **match.added} if match else row)
        used.add(id(match))
    for one in filled:
        if id(one) not in used:
            whose = {heading: one.ours.get(heading, "") for heading in _WHOSE_ROW}
            result.append({**whose, **one.added})
    return result
