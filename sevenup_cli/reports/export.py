"""A run's games as they are exported: JSON lines, or CSV with one row for each seat of each game."""

from collections.abc import Iterator

from sevenup_cli.games.game import winner
from sevenup_cli.referee.records import Record, from_lines
from sevenup_cli.reports.formats import csv_rows
from sevenup_cli.storage.store import Store

EXPORT_FORMATS = ("jsonl", "csv")
_COLUMNS = (
    *("id", "deal", "variant", "seat", "bot", "place", "win", "ending", "turns", "fault", "detail"),
    *("points", "stage", "version"),
)


def exported(store: Store, form: str) -> Iterator[bytes]:
    """Every game that can be read, a batch at a time. `store.damaged` then tells of any that could not."""
    if form == "jsonl":
        yield from store.lines()
        return
    yield csv_rows([_COLUMNS]).encode()
    for lines in store.lines():
        rows = (_seat_row(record, seat) for record in from_lines(lines) for seat in range(len(record.seats)))
        yield csv_rows(rows).encode()


def _seat_row(record: Record, seat: int) -> tuple[object, ...]:
    fault = next((fault for fault in record.faults if fault.seat == seat), None)
    return (
        record.id,
        record.deal,
        record.variant,
        seat,
        record.seats[seat],
        record.places[seat],
        int(winner(record.ending, record.places) == seat),
        record.ending,
        len(record.moves),
        fault.kind if fault else "",
        fault.detail if fault else "",
        record.points[seat] if record.points else "",
        record.stage or "",
        record.versions[seat] if record.versions else 1,
    )
