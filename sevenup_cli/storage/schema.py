"""The schema of `results.db`, which docs/contributing/storage.md describes, and the checksums that guard its rows."""

import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import NamedTuple

import msgspec

from sevenup_cli.errors import CheckFailed
from sevenup_cli.plan.keys import BatchKey, StageKey, TableKey, compact_json
from sevenup_cli.plan.model import Plan
from sevenup_cli.referee.records import Record, to_lines
from sevenup_cli.storage.tally import Tally
from sevenup_cli.util.text import plain, shorten

FORMAT = 4
COLUMNS = {
    "plan": "json checksum",
    "runner": "writing",
    "batches": "block bots deals games tally tally_checksum records_checksum records",
}
_ROWS = "SELECT rowid, block, bots, deals, games, tally, tally_checksum, records_checksum FROM batches"
"""A query for the fields of `BatchRow`."""
_TALLY = msgspec.json.Decoder(Tally)
_PLAN_COPIES = 2
_TABLES_REMEMBERED = 1024
_COMPRESSION_LEVEL = 3


class Damage(CheckFailed):
    """Part of a run is not as it was stored. Its text is the `fact`, followed by what to do about it.

    It holds no path, so it may be published. Unless it `loses_games`, all that was read is still right and whole.
    """

    def __init__(self, fact: str, loses_games: bool = True, fix: str = "Resume the run to fix it.") -> None:
        super().__init__(f"{fact} {fix}")
        self.fact = fact
        self.loses_games = loses_games


DAMAGED_PLAN = Damage("One copy of the run's settings is damaged, so the other was used.", loses_games=False)
DAMAGED_FILE = Damage("The structure of results.db is damaged, so games may be missing.")
MISSING_WAL = Damage(
    "This results.db was copied without results.db-wal, or another program merged the two, so its newest games may be "
    "missing.",
    fix="Copy the whole run folder, or resume the run to play them again.",
)


def damaged_games(batch: str) -> Damage:
    fix = "A resume plays them again, unless a bot of theirs has since been changed or withdrawn."
    return Damage(f"The games of the batch {plain(shorten(batch, 300))} are damaged and cannot be read.", fix=fix)


def damaged_sums(batch: str) -> Damage:
    fact = f"The sums of the batch {plain(shorten(batch, 300))} are damaged, and were worked out again from its games."
    return Damage(fact, loses_games=False)


class Block(NamedTuple):
    """Some games of one block, ready to be stored. `records` are `packed`."""

    key: BatchKey
    tally: Tally
    records: bytes


class BatchRow(NamedTuple):
    """A batch as the database holds it, apart from its games. Nothing in it has been checked yet.

    `bots` is the text of its table's key.
    """

    rowid: int
    block: int
    bots: str
    deals: int
    games: int
    tally: str
    tally_checksum: int
    records_checksum: int

    @property
    def name(self) -> str:
        """How a message names the batch. Its key may be damaged, so it is quoted as it stands."""
        return f"{self.bots}, block {self.block},"

    def table(self) -> TableKey | None:
        """Return the batch's table. It is `None` if the key is too damaged to be read."""
        return _table(self.bots) if isinstance(self.block, int) else None


class Schema:
    """Reads and writes the rows of an open database. A method returns `None` for what is damaged."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection
        connection.create_function(
            "stage_of", 1, lambda bots: (table := _table(bots)) and compact_json(table.stage_key)
        )

    def create(self) -> None:
        self._db.execute("CREATE TABLE plan (json TEXT NOT NULL, checksum INTEGER NOT NULL)")
        self._db.execute("CREATE TABLE runner (writing INTEGER NOT NULL)")
        self._db.execute("INSERT INTO runner VALUES (0)")
        # `records` comes last, so that reading a tally never touches its pages.
        self._db.execute(
            "CREATE TABLE batches (block INTEGER NOT NULL, bots TEXT NOT NULL, deals INTEGER NOT NULL, "
            "games INTEGER NOT NULL, tally TEXT NOT NULL, tally_checksum INTEGER NOT NULL, "
            "records_checksum INTEGER NOT NULL, records BLOB NOT NULL, PRIMARY KEY (block, bots))"
        )
        self._db.execute(f"PRAGMA user_version = {FORMAT}")

    def format(self) -> int:
        return int(self._db.execute("PRAGMA user_version").fetchone()[0])

    def plans(self) -> list[str | None]:
        """Return the JSON of each copy of the plan."""
        return [
            str(text) if zlib.crc32(str(text).encode()) == checksum else None
            for text, checksum in self._db.execute("SELECT json, checksum FROM plan")
        ]

    def last_row(self) -> int:
        """Return a number that rises with each batch that is stored."""
        return int(self._db.execute("SELECT coalesce(max(rowid), 0) FROM batches").fetchone()[0])

    def was_closed_cleanly(self) -> bool:
        return self._db.execute("SELECT writing FROM runner").fetchall() == [(0,)]

    def note_writing(self, writing: bool) -> None:
        self._db.execute("UPDATE runner SET writing = ?", (writing,))

    def put_plan(self, plan: Plan) -> None:
        """Store the plan. The plan is kept twice, since nothing could replace the seed in it."""
        text = msgspec.json.encode(plan).decode()
        self._db.execute("DELETE FROM plan")
        self._db.executemany("INSERT INTO plan VALUES (?, ?)", [(text, zlib.crc32(text.encode()))] * _PLAN_COPIES)

    def put_batch(self, table: TableKey, block: int, tally: Tally, records: bytes) -> None:
        key = (block, table.text)
        sums = (tally.deals, tally.games, msgspec.json.encode(tally).decode())
        columns = (*key, *sums, _checksum(*key, _sums(*sums)), _checksum(*key, records), records)
        self._db.execute("INSERT OR REPLACE INTO batches VALUES (?, ?, ?, ?, ?, ?, ?, ?)", columns)

    def delete(self, rows: Iterable[BatchRow]) -> None:
        self._db.executemany("DELETE FROM batches WHERE rowid = ?", [(row.rowid,) for row in rows])

    def rows(self, stages: Sequence[StageKey]) -> Iterator[BatchRow]:
        """Return every row that can be reached: by stage in the order given, and then by block and table.

        If the pages that list the rows are damaged, the rows are looked up one by one through the index.
        """
        order = "block, bots"
        values = []
        if len(stages) > 1:
            positions = " ".join(f"WHEN ? THEN {position}" for position in range(len(stages)))
            order = f"CASE stage_of(bots) {positions} END, {order}"
            values = list(map(compact_json, stages))
        with passing_over_damage():
            return map(BatchRow._make, self._db.execute(f"{_ROWS} NOT INDEXED ORDER BY {order}", values))
        rowids = self._db.execute(f"SELECT rowid FROM batches ORDER BY {order}", values)
        return filter(None, (self._row_where("rowid = ?", rowid) for rowid in rowids))

    def indexed_rows(self) -> int | None:
        """Return how many rows the index knows of."""
        with passing_over_damage():
            return int(self._db.execute("SELECT count(*) FROM batches").fetchone()[0])
        return None

    def row(self, table: TableKey, block: int) -> BatchRow | None:
        return self._row_where("block = ? AND bots = ?", (block, table.text))

    def tally(self, row: BatchRow) -> Tally | None:
        if row.tally_checksum != _checksum(row.block, row.bots, _sums(row.deals, row.games, row.tally)):
            return None
        return decoded_tally(row.tally)

    def packed_records(self, row: BatchRow) -> bytes | None:
        """Return the batch's games, as compressed JSON lines."""
        with passing_over_damage():
            for (data,) in self._db.execute("SELECT records FROM batches WHERE rowid = ?", (row.rowid,)).fetchall():
                if isinstance(data, bytes) and row.records_checksum == _checksum(row.block, row.bots, data):
                    return data
        return None

    def is_well_formed(self) -> bool:
        """Whether SQLite finds its own pages and indexes in order."""
        with passing_over_damage():
            return self._db.execute("PRAGMA integrity_check(1)").fetchall() == [("ok",)]
        return False

    def _row_where(self, condition: str, values: Sequence[object]) -> BatchRow | None:
        with passing_over_damage():
            for columns in self._db.execute(f"{_ROWS} WHERE {condition}", values).fetchall():
                return BatchRow._make(columns)
        return None


def packed(records: Iterable[Record]) -> bytes:
    """Return games as a batch holds them: compressed JSON lines."""
    return zlib.compress(to_lines(records), _COMPRESSION_LEVEL)


@contextmanager
def passing_over_damage() -> Iterator[None]:
    """End a block quietly if SQLite meets a damaged page in it. A failure of the machine is still raised."""
    try:
        yield
    except sqlite3.OperationalError:
        raise
    except sqlite3.DatabaseError:
        pass


def has_columns(connection: sqlite3.Connection, columns: Mapping[str, str]) -> bool:
    """Whether a database has these tables, each with the columns that its text lists."""
    query = "SELECT t.name, c.name FROM sqlite_master AS t, pragma_table_info(t.name) AS c"
    try:
        found = set(connection.execute(query))
    except UnicodeDecodeError:  # SQLite's complaint quotes the damaged schema.
        return False
    return all((table, column) in found for table, names in columns.items() for column in names.split())


def decoded_tally(text: str) -> Tally | None:
    try:
        return _TALLY.decode(text)
    except (msgspec.DecodeError, TypeError):
        return None


@lru_cache(maxsize=_TABLES_REMEMBERED)
def _table(bots: str) -> TableKey | None:
    try:
        return TableKey.parse(bots)
    except (ValueError, TypeError, KeyError):
        return None


def _checksum(block: int, bots: str, data: bytes) -> int:
    """Return the checksum of a part of a row. It covers the key too, so that one batch cannot pass for another."""
    return zlib.crc32(data, zlib.crc32(f"{block}\n{bots}\n".encode()))


def _sums(deals: int, games: int, tally: str) -> bytes:
    return f"{deals}\n{games}\n{tally}".encode()
