"""The schema of `results.db` in each format, and the checksums that guard their rows.

Every format can be read as it is. Only the newest is written: `store.write_store` copies an older run into it.
"""

import sqlite3
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import ClassVar, NamedTuple

import msgspec

from sevenup_cli.referee.records import Record, to_lines
from sevenup_cli.storage.keys import TableKey
from sevenup_cli.storage.older.format_1 import decode_plan
from sevenup_cli.storage.plan import Plan
from sevenup_cli.storage.tally import Tally

_TALLY = msgspec.json.Decoder(Tally)
_PLAN_COPIES = 2
_TABLES_REMEMBERED = 1024
_COMPRESSION_LEVEL = 3


class BatchRow(NamedTuple):
    """A batch as the database holds it, apart from its games. Nothing in it has been checked yet.

    `bots` is the text of its table's key.
    """

    format: int
    rowid: int
    block: int
    bots: str
    deals: int
    games: int
    tally: str
    tally_checksum: int | None
    records_checksum: int | None

    @property
    def is_format_1(self) -> bool:
        return self.format == 1

    @property
    def name(self) -> str:
        """How a message names the batch. Its key may be damaged, so it is quoted as it stands."""
        return f"{self.bots}, block {self.block},"

    def table(self) -> TableKey | None:
        """It is `None` if the key is too damaged to be read."""
        return _table(self.bots) if isinstance(self.block, int) else None


class Format(ABC):
    """Reads the rows of one format. A method returns `None` for what is damaged."""

    number: ClassVar[int]
    _columns: ClassVar[Mapping[str, str]]
    _rows: ClassVar[str]
    """A query for the fields of `BatchRow`."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection
        connection.create_function("stage_of", 1, _stage_of)

    @abstractmethod
    def plans(self) -> list[Plan | None]:
        """Each stored copy of the plan."""

    @abstractmethod
    def was_closed_cleanly(self) -> bool:
        """Whether the last runner is known to have closed the database, and all that it wrote is here."""

    @abstractmethod
    def _holds(self, checksum: int | None, row: BatchRow, data: bytes) -> bool:
        """Whether this data is what was stored in the row."""

    def rows(self, stages: Sequence[str]) -> Iterator[BatchRow]:
        """Every row that can be reached: by stage in the order given, and then by block and table.

        If the pages that list the rows are damaged, the rows are looked up one by one through the index.
        """
        order, values = "block, bots", []
        if len(stages) > 1:
            positions = " ".join(f"WHEN ? THEN {position}" for position in range(len(stages)))
            order, values = f"CASE stage_of(bots) {positions} END, {order}", list(stages)
        with _PassingOverDamage():
            return map(BatchRow._make, self._db.execute(f"{self._rows} NOT INDEXED ORDER BY {order}", values))
        rowids = self._db.execute(f"SELECT rowid FROM batches ORDER BY {order}", values)
        return filter(None, (self._row_where("rowid = ?", rowid) for rowid in rowids))

    def indexed_rows(self) -> int | None:
        """How many rows the index knows of."""
        with _PassingOverDamage():
            return int(self._db.execute("SELECT count(*) FROM batches").fetchone()[0])
        return None

    def row(self, table: TableKey, block: int) -> BatchRow | None:
        return self._row_where("block = ? AND bots = ?", (block, table.text))

    def tally(self, row: BatchRow) -> Tally | None:
        if not self._holds(row.tally_checksum, row, _sums(row.deals, row.games, row.tally)):
            return None
        try:
            return _TALLY.decode(row.tally)
        except (msgspec.DecodeError, TypeError):
            return None

    def packed_records(self, row: BatchRow) -> bytes | None:
        """The batch's games, as compressed JSON lines."""
        with _PassingOverDamage():
            for (data,) in self._db.execute("SELECT records FROM batches WHERE rowid = ?", (row.rowid,)).fetchall():
                if isinstance(data, bytes) and self._holds(row.records_checksum, row, data):
                    return data
        return None

    def has_batches(self) -> bool:
        return self._db.execute("SELECT 1 FROM batches LIMIT 1").fetchall() != []

    def has_its_columns(self) -> bool:
        """Whether the database has every column that this format needs."""
        query = "SELECT t.name, c.name FROM sqlite_master AS t, pragma_table_info(t.name) AS c"
        try:
            found = set(self._db.execute(query))
        except UnicodeDecodeError:  # SQLite's complaint quotes the damaged schema.
            return False
        return all((table, column) in found for table, columns in self._columns.items() for column in columns.split())

    def is_well_formed(self) -> bool:
        """Whether SQLite finds its own pages and indexes in order."""
        with _PassingOverDamage():
            return self._db.execute("PRAGMA integrity_check(1)").fetchall() == [("ok",)]
        return False

    def _row_where(self, condition: str, values: Sequence[object]) -> BatchRow | None:
        with _PassingOverDamage():
            for columns in self._db.execute(f"{self._rows} WHERE {condition}", values).fetchall():
                return BatchRow._make(columns)
        return None

    def _decoded_plan(self, text: object) -> Plan | None:
        try:
            return decode_plan(str(text), self.number)
        except msgspec.DecodeError:
            return None


class Format1(Format):
    """The format of sevenup 1.0. It has no checksums, apart from zlib's own on the games."""

    number = 1
    _columns: ClassVar = {"plan": "json", "batches": "block bots deals games tally records"}
    _rows = "SELECT 1, rowid, block, bots, deals, games, tally, NULL, NULL FROM batches"

    def plans(self) -> list[Plan | None]:
        return [self._decoded_plan(text) for (text,) in self._db.execute("SELECT json FROM plan")]

    def was_closed_cleanly(self) -> bool:
        return False

    def _holds(self, checksum: int | None, row: BatchRow, data: bytes) -> bool:
        return True


class Format2(Format):
    """Today's format. docs/run-folders.md describes it."""

    number = 2
    _columns: ClassVar = {
        "plan": "json checksum",
        "runner": "writing",
        "batches": "block bots deals games tally tally_checksum records_checksum records",
    }
    _rows = "SELECT 2, rowid, block, bots, deals, games, tally, tally_checksum, records_checksum FROM batches"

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
        self._db.execute(f"PRAGMA user_version = {self.number}")

    def plans(self) -> list[Plan | None]:
        return [
            self._decoded_plan(text) if zlib.crc32(str(text).encode()) == checksum else None
            for text, checksum in self._db.execute("SELECT json, checksum FROM plan")
        ]

    def was_closed_cleanly(self) -> bool:
        return self._db.execute("SELECT writing FROM runner").fetchall() == [(0,)]

    def note_writing(self, writing: bool) -> None:
        self._db.execute("UPDATE runner SET writing = ?", (writing,))

    def put_plan(self, plan: Plan) -> None:
        """The plan is kept twice, since nothing could replace the seed in it."""
        text = _json(plan)
        self._db.execute("DELETE FROM plan")
        self._db.executemany("INSERT INTO plan VALUES (?, ?)", [(text, zlib.crc32(text.encode()))] * _PLAN_COPIES)

    def put_batch(self, table: TableKey, block: int, tally: Tally, records: bytes) -> None:
        key = (block, table.text)
        sums = (tally.deals, tally.games, _json(tally))
        columns = (*key, *sums, _checksum(*key, _sums(*sums)), _checksum(*key, records), records)
        self._db.execute("INSERT OR REPLACE INTO batches VALUES (?, ?, ?, ?, ?, ?, ?, ?)", columns)

    def delete(self, rows: Iterable[BatchRow]) -> None:
        self._db.executemany("DELETE FROM batches WHERE rowid = ?", [(row.rowid,) for row in rows])

    def _holds(self, checksum: int | None, row: BatchRow, data: bytes) -> bool:
        return checksum == _checksum(row.block, row.bots, data)


FORMATS: dict[int, type[Format]] = {format_.number: format_ for format_ in (Format1, Format2)}


def packed(records: Iterable[Record]) -> bytes:
    """Games as a batch holds them: compressed JSON lines."""
    return zlib.compress(to_lines(records), _COMPRESSION_LEVEL)


class _PassingOverDamage:
    """Ends a block quietly if SQLite meets a damaged page in it. A failure of the machine is still raised."""

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        return isinstance(error, sqlite3.DatabaseError) and not isinstance(error, sqlite3.OperationalError)


@lru_cache(maxsize=_TABLES_REMEMBERED)
def _table(bots: str) -> TableKey | None:
    try:
        return TableKey.parse(bots)
    except (ValueError, TypeError, KeyError):
        return None


def _stage_of(bots: str) -> str | None:
    table = _table(bots)
    return table.stage if table else None


def _checksum(block: int, bots: str, data: bytes) -> int:
    """It covers the key too, so that one batch cannot pass for another."""
    return zlib.crc32(data, zlib.crc32(f"{block}\n{bots}\n".encode()))


def _sums(deals: int, games: int, tally: str) -> bytes:
    return f"{deals}\n{games}\n{tally}".encode()


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
