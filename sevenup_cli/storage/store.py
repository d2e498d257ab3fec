"""A stored run: its plan and its batches. Nothing comes out of `results.db` without being checked."""

import shutil
import sqlite3
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from sevenup_cli.errors import CheckFailed, InputError
from sevenup_cli.referee.records import Record, from_lines, to_lines
from sevenup_cli.storage import database
from sevenup_cli.storage.keys import BatchKey, Names, TableKey
from sevenup_cli.storage.plan import Plan
from sevenup_cli.storage.schema import FORMATS, BatchRow, Format, Format2, packed
from sevenup_cli.storage.tally import Tally, recounted
from sevenup_cli.util.files import no_such_path, shown
from sevenup_cli.util.text import plain, shorten

_LONGEST_NAME = 300


class Damage(CheckFailed):
    """Part of a run is not as it was stored. Its text is the `fact`, followed by what to do about it.

    Unless it `loses_games`, all that was read is still right and whole.
    """

    loses_games = True
    fix = "Resume the run to mend it."

    def __init__(self, fact: str) -> None:
        super().__init__(fact)
        self.fact = fact

    def __str__(self) -> str:
        return f"{self.fact} {self.fix}"


class DamagedBatch(Damage):
    """A batch's games cannot be read."""

    fix = "A resume plays them again, unless a bot of theirs has since been changed or withdrawn."

    def __init__(self, batch: str) -> None:
        super().__init__(f"The games of the batch {_safe(batch)} are damaged and cannot be read.")


class DamagedSums(Damage):
    """A batch's sums cannot be trusted, but its games can."""

    loses_games = False

    def __init__(self, batch: str) -> None:
        super().__init__(f"The sums of the batch {_safe(batch)} are damaged, and were worked out again from its games.")


class DamagedPlan(Damage):
    """One of the two copies of the plan cannot be trusted."""

    loses_games = False

    def __init__(self) -> None:
        super().__init__("One copy of the run's settings is damaged, so the other was used.")


class DamagedFile(Damage):
    """SQLite's own bookkeeping is wrong, so batches may be out of sight."""

    def __init__(self) -> None:
        super().__init__("The structure of results.db is damaged, so games may be missing.")


class MissingWal(Damage):
    """The database was copied without the file that held its newest games."""

    fix = "Copy the whole run folder, or resume the run to play them again."

    def __init__(self) -> None:
        super().__init__("This results.db was copied without results.db-wal, so its newest games may be missing.")


def _safe(batch: str) -> str:
    """The name of a damaged batch may be damaged too."""
    return plain(shorten(batch, _LONGEST_NAME))


class Stored(NamedTuple):
    """One stored batch, without its games."""

    table: TableKey
    block: int
    tally: Tally

    @property
    def names(self) -> Names:
        return self.table.names


class Store:
    """Reads a run. Batches come out by stage, block and table, whenever they were played.

    Damage does not stop the reading. A batch whose games are damaged is passed over, damaged sums are worked out
    again, and `damaged` tells of both afterwards.
    """

    def __init__(self, schema: Format, plan: Plan | None) -> None:
        self._schema = schema
        self._plan = plan
        self._damage: dict[str, Damage] = {}
        self._lost: set[int] = set()

    @property
    def format(self) -> int:
        return self._schema.number

    @property
    def damaged(self) -> list[Damage]:
        """All the damage that has been met so far."""
        return list(self._damage.values())

    def note(self, damage: Damage) -> None:
        self._damage[str(damage)] = damage

    def plan(self) -> Plan:
        """The run's plan. A new run has none until one is saved."""
        assert self._plan is not None
        return self._plan

    def batches(self, stage: str | None = None) -> Iterator[Stored]:
        """The sums of every batch, or of those of one stage. Games are read only where the sums need them."""
        for row in self._rows():
            stored = self._stored(row)
            if stored and stage in (None, stored.table.stage):
                yield stored

    def keys(self) -> list[BatchKey]:
        """Which batches are stored, each with the deals that it holds."""
        keys = []
        for table, block, tally in self.batches():
            first = block * self.deals_in_a_block + 1
            keys.append(BatchKey(table, block, range(first, first + tally.deals)))
        return keys

    @property
    def deals_in_a_block(self) -> int:
        """A series stores each game as it ends."""
        return 1 if self.plan().series else self.plan().batch_deals

    def games(self, stage: str | None = None) -> int:
        return sum(stored.tally.games for stored in self.batches(stage))

    def has(self, key: BatchKey) -> bool:
        """Whether just these deals are stored. A block that was the last, and short, before `deals` rose is not."""
        row = self._schema.row(key.table, key.block)
        return row is not None and row.deals == len(key.deals) and row.rowid not in self._lost

    def tally_of_batch(self, table: TableKey, block: int) -> Tally | None:
        """It is `None` if the batch is not stored, or lost."""
        row = self._schema.row(table, block)
        stored = self._stored(row) if row else None
        return stored.tally if stored else None

    def records_of(self, table: TableKey, block: int) -> list[Record]:
        """The games of a batch that `batches` gave. Raises `Damage` if they cannot be read."""
        row = self._schema.row(table, block)
        if row is None:
            self.note(DamagedFile())
            raise DamagedFile
        return self._records(row)

    def lines(self) -> Iterator[bytes]:
        """Each readable batch's games, as they are exported."""
        for row in self._rows():
            if self._stored(row):
                with suppress(DamagedBatch):
                    yield to_lines(self._records(row)) if row.is_format_1 else self._lines(row)

    def records(self) -> Iterator[Record]:
        """Every game that can be read."""
        for _, records in self.batches_with_games():
            yield from records

    def batches_with_games(self) -> Iterator[tuple[Stored, list[Record]]]:
        """Each batch whose games can be read."""
        for row in self._rows():
            if stored := self._stored(row):
                with suppress(DamagedBatch):
                    yield stored, self._records(row)

    def check(self) -> list[Damage]:
        """Read every checksum, and return all the damage that there is."""
        for _ in self.sound_batches():
            pass
        self.check_structure()
        return self.damaged

    def check_structure(self) -> None:
        """Have SQLite look over its own pages, unless a lost batch may be all that it would complain of."""
        if not self._lost and not self._schema.is_well_formed():
            self.note(DamagedFile())

    def sound_batches(self) -> Iterator[tuple[Stored, bytes]]:
        """Each batch that can be kept, with sums that can be trusted and its games still compressed."""
        for row in self._rows():
            stored = self._stored(row)
            if stored is None:
                continue
            with suppress(DamagedBatch):
                if row.is_format_1:
                    yield self._upgraded(row, stored)
                else:
                    yield stored, self._packed(row)

    def _upgraded(self, row: BatchRow, stored: Stored) -> tuple[Stored, bytes]:
        """A batch of format 1 as format 2 holds it. It has no checksum, so only its games can vouch for its sums."""
        records = self._records(row)
        tally = self._recounted(row, stored.table, records, stored.tally)
        if tally != stored.tally:
            self.note(DamagedSums(row.name))
        return stored._replace(tally=tally), packed(records)

    def _rows(self) -> Iterator[BatchRow]:
        """Each row once. Damage to SQLite's own pages can hide a row, or show one twice."""
        expected = self._schema.indexed_rows()
        rows, last = 0, None
        for row in self._schema.rows([stage.name for stage in self._plan.stages] if self._plan else []):
            if row != last:
                rows += 1
                yield row
            last = row
        if rows != expected:
            self.note(DamagedFile())

    def _stored(self, row: BatchRow) -> Stored | None:
        """A row's batch, or `None` if it is lost."""
        table = row.table()
        if table is None or (row.is_format_1 and not set(table.names) <= self.plan().bots.keys()):
            self._lose(row)
        if table is None or row.rowid in self._lost:
            return None
        tally = self._schema.tally(row)
        if tally is None:
            try:
                tally = self._recounted(row, table, self._records(row), None)
            except DamagedBatch:
                return None
            self.note(DamagedSums(row.name))
        elif any(tally.faults) and not tally.examples:  # Format 1 did not note in which games they were.
            with suppress(DamagedBatch):
                tally.examples = self._recounted(row, table, self._records(row), tally).examples
        return Stored(table, row.block, tally)

    def _recounted(self, row: BatchRow, table: TableKey, records: list[Record], like: Tally | None) -> Tally:
        if TableKey.of(records[0].seats, records[0].versions, records[0].stage) != table:
            raise self._lose(row)
        return recounted(records, table.names, like)

    def _records(self, row: BatchRow) -> list[Record]:
        try:
            records = from_lines(self._lines(row))
        except msgspec.DecodeError:
            raise self._lose(row) from None
        if row.is_format_1:
            for record in records:
                record.versions = [1] * len(record.seats)
        return records

    def _lines(self, row: BatchRow) -> bytes:
        try:
            return zlib.decompress(self._packed(row))
        except zlib.error:
            raise self._lose(row) from None

    def _packed(self, row: BatchRow) -> bytes:
        data = self._schema.packed_records(row)
        if data is None:
            raise self._lose(row)
        return data

    def _lose(self, row: BatchRow) -> DamagedBatch:
        damage = DamagedBatch(row.name)
        self._lost.add(row.rowid)
        self.note(damage)
        return damage


DATABASE = "results.db"
_MOST_DAMAGE_LISTED = 10


class WritableStore(Store):
    """A run that is being played. Each batch is stored whole or not at all, and so is each change to the plan."""

    _schema: Format2

    def __init__(self, connection: sqlite3.Connection, plan: Plan | None) -> None:
        super().__init__(Format2(connection), plan)
        self._db = connection

    def add(self, key: BatchKey, tally: Tally, records: bytes) -> None:
        """Store a batch, in place of any earlier one for the same table and block. `records` are `packed`."""
        self._schema.put_batch(key.table, key.block, tally, records)

    def save_plan(self, plan: Plan, forget: Collection[str] = ()) -> None:
        """Store the plan. In the same step, drop the games of the bots named in `forget`."""
        with _transaction(self._db):
            self._schema.put_plan(plan)
            if forget:
                self._schema.delete(row for row in self._rows() if _seats_any(row, forget))
        self._plan = plan
        self._db.execute("PRAGMA wal_checkpoint(PASSIVE)")  # The seed must outlast a power cut.


@contextmanager
def read_store(path: Path) -> Iterator[Store]:
    """One consistent view of a run, finished or not. `path` is its folder, or the database itself."""
    file = path / DATABASE if path.is_dir() else path
    if not path.exists():
        raise InputError(no_such_path(path))
    if not file.exists():
        raise InputError(f"{shown(path)} is not a run folder: it has no {DATABASE}. Name the folder that --out made.")
    with _opened(file) as store:
        if store is None:
            raise InputError(f"the run in {shown(path)} was stopped before it began. Start it again.")
        if not store.plan().has_begun:
            raise InputError(
                f"the run in {shown(path)} has no bots yet, only a seed with the commitment {store.plan().commitment}. "
                "Play it with 'sevenup tournament'."
            )
        yield store


def stored_plan(folder: Path) -> Plan | None:
    """The plan of the run in this folder, or `None` if there is no run yet."""
    if not (folder / DATABASE).exists():
        return None
    with _opened(folder / DATABASE) as store:
        return store.plan() if store else None


@contextmanager
def write_store(folder: Path, warn: Callable[[str], object]) -> Iterator[WritableStore]:
    """Open a run to be played, or create one. The caller holds the folder's lock.

    Every batch is checked first. Those that are damaged are dropped, with a warning, so that they count as unplayed.
    """
    file = folder / DATABASE
    plan = _mended(file, warn) if file.exists() else None
    with database.writing(file) as connection:
        database.begin_write_ahead(connection, file)
        schema = Format2(connection)
        try:
            with _transaction(connection):
                if _format_number(connection) == 0:
                    schema.create()
                schema.note_writing(True)
            yield WritableStore(connection, plan)
        finally:
            with suppress(sqlite3.Error):  # The disk may be full, which is being reported already.
                schema.note_writing(False)
            if not database.try_to_become_one_file(connection, file):
                warn(
                    f"the newest games are still in {shown(file)}-wal, since the run is being read or the disk is "
                    f"full. Keep that file with {DATABASE}. The same command, run again later, merges the two."
                )


@contextmanager
def _opened(file: Path) -> Iterator[Store | None]:
    """The store in this file, or `None` if no plan was ever saved in it."""
    with database.reading(file) as (connection, lacks_wal):
        schema = _schema_of(connection, file)
        copies = schema.plans() if schema else []
        plan = next(filter(None, copies), None)
        if schema is None or plan is None:
            if schema and (copies or schema.has_batches()):
                raise database.damaged(file, "its settings cannot be read")
            if lacks_wal and not (schema and schema.was_closed_cleanly()):
                raise database.missing_wal(file)
            yield None
            return
        store = Store(schema, plan)
        if None in copies:
            store.note(DamagedPlan())
        if lacks_wal and not schema.was_closed_cleanly():
            store.note(MissingWal())
        yield store


def _schema_of(connection: sqlite3.Connection, file: Path) -> Format | None:
    """It is `None` for an empty database. Raises `InputError` for one that this sevenup cannot read."""
    number = _format_number(connection)
    if number > max(FORMATS):
        raise InputError(
            f"{shown(file)} has format {number}, and this sevenup reads up to {max(FORMATS)}. Upgrade sevenup."
        )
    if number == 0 and not connection.execute("SELECT 1 FROM sqlite_master").fetchall():
        return None
    if number not in FORMATS:
        raise InputError(f"{shown(file)} belongs to another program. Choose another folder.")
    schema = FORMATS[number](connection)
    if not schema.has_its_columns():
        raise InputError(f"{shown(file)} is not the database of a run, or is damaged: it lacks a run's columns.")
    return schema


def _mended(file: Path, warn: Callable[[str], object]) -> Plan | None:
    """Leave a stored run sound and in today's format, and return its plan.

    What can be kept is copied to a new file, which then takes the old one's place. So if this is interrupted, the
    run is as it was.
    """
    fresh = database.side_file(file, ".new")
    try:
        with _opened(file) as store:
            if store is None:
                return None
            if store.format == Format2.number and not store.check():
                return store.plan()
            _copy(store, fresh)
        with database.writing(file) as connection:
            database.become_one_file(connection)  # Or the old `-wal` file would be applied to the new database.
        damage = store.damaged
        for found in damage[:_MOST_DAMAGE_LISTED]:
            warn(found.fact)
        if any(isinstance(found, DamagedBatch | DamagedFile) for found in damage):
            kept = Path(shutil.copy(file, _unused_name(file, ".damaged")))
            warn(f"what is damaged now counts as unplayed. The database as it was is kept as {shown(kept)}.")
        fresh.replace(file)
        return store.plan()
    finally:
        fresh.unlink(missing_ok=True)


def _unused_name(file: Path, ending: str) -> Path:
    """A name beside the database. An earlier copy may hold all that is left of some games, so it is never replaced."""
    candidate, number = database.side_file(file, ending), 1
    while candidate.exists():
        number += 1
        candidate = database.side_file(file, f"{ending}-{number}")
    return candidate


def _copy(store: Store, file: Path) -> None:
    file.unlink(missing_ok=True)
    with database.writing(file) as connection:
        connection.execute("PRAGMA journal_mode = MEMORY")  # A copy that fails is thrown away.
        with _transaction(connection):
            schema = Format2(connection)
            schema.create()
            schema.put_plan(store.plan())
            for (table, block, tally), records in store.sound_batches():
                schema.put_batch(table, block, tally, records)


@contextmanager
def _transaction(connection: sqlite3.Connection) -> Iterator[None]:
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        yield


def _format_number(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def _seats_any(row: BatchRow, names: Collection[str]) -> bool:
    table = row.table()
    return table is not None and any(name in names for name in table.names)
