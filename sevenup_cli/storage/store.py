"""A stored run: its plan and its batches. Nothing comes out of `results.db` without being checked."""

import os
import shutil
import sqlite3
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

import msgspec

from sevenup_cli.errors import InputError
from sevenup_cli.plan.check import ImpossiblePlan, check
from sevenup_cli.plan.keys import BatchKey, TableKey
from sevenup_cli.plan.model import Plan
from sevenup_cli.referee.records import Record, from_lines
from sevenup_cli.storage import database
from sevenup_cli.storage.older import format_1
from sevenup_cli.storage.older import plans as older
from sevenup_cli.storage.schema import (
    COLUMNS,
    DAMAGED_FILE,
    DAMAGED_PLAN,
    FORMAT,
    MISSING_WAL,
    BatchRow,
    Block,
    Damage,
    Schema,
    damaged_games,
    damaged_sums,
    has_columns,
    packed,
)
from sevenup_cli.storage.tally import Tally, recounted
from sevenup_cli.util.files import RUN_DATABASE, no_such_path, scratch_folder, shown
from sevenup_cli.util.hooks import Warn
from sevenup_cli.util.text import free_name, some_of


class Stored(NamedTuple):
    """One stored batch, without its games."""

    table: TableKey
    block: int
    tally: Tally


class Store:
    """Reads a run. Batches come out by stage, block and table, whenever they were played.

    Damage does not stop the reading. A batch whose games are damaged is passed over, damaged sums are worked out
    again, and `damaged` tells of both afterwards.
    """

    def __init__(self, schema: Schema, plan: Plan | None) -> None:
        self.was_converted = False
        self._schema = schema
        self._plan = plan
        self._damage: dict[str, Damage] = {}
        self._lost: set[int] = set()

    @property
    def damaged(self) -> list[Damage]:
        """All the damage that has been met so far."""
        return list(self._damage.values())

    def note(self, damage: Damage) -> None:
        self._damage[str(damage)] = damage

    def plan(self) -> Plan:
        """Return the run's plan. A new run has none until one is saved."""
        assert self._plan is not None
        return self._plan

    def plan_once_repaired(self) -> Plan:
        """Return the plan, with a line in its log if any games have been found damaged."""
        if any(damage.loses_games and damage is not MISSING_WAL for damage in self.damaged):
            plan = msgspec.structs.replace(self.plan(), has_dropped_games=True)
            return plan.with_change("repaired", "Damaged games were dropped, and count as unplayed.")
        return self.plan()

    def batches(self) -> Iterator[Stored]:
        """Return the sums of every batch. Games are read only where the sums need them."""
        return filter(None, map(self._stored, self._rows()))

    def counted(self, plan: Plan | None = None) -> Iterator[Stored]:
        """Yield the sums of the games that count, under the run's plan or under another.

        An amendment sets some aside.
        """
        plan = plan or self.plan()
        for table, block, tally in self.batches():
            deals = plan.deals_that_count(table) - block * plan.block_deals
            if deals >= tally.deals:
                yield Stored(table, block, tally)
            elif deals > 0:
                with suppress(Damage):
                    records = self.records_of(table, block)[: plan.games_that_count(table, block)]
                    yield Stored(table, block, recounted(records, table.names, tally))

    def keys(self) -> list[BatchKey]:
        """Return which batches are stored, each with the deals that it holds."""
        keys = []
        for table, block, tally in self.batches():
            first = block * self.plan().block_deals + 1
            keys.append(BatchKey(table, block, range(first, first + tally.deals)))
        return keys

    def games(self) -> int:
        """Return how many of the stored games count."""
        return sum(stored.tally.games for stored in self.counted())

    def unplayed(self, key: BatchKey) -> BatchKey:
        """Return the part of a batch that is not stored yet. It may have no deals."""
        tally = self.tally_of_batch(key.table, key.block)
        return key.after(key.block * self.plan().block_deals + tally.deals) if tally else key

    def has(self, key: BatchKey) -> bool:
        return not self.unplayed(key).deals

    def tally_of_batch(self, table: TableKey, block: int) -> Tally | None:
        """Return the sums of one batch. It is `None` if the batch is not stored, or lost."""
        row = self._schema.row(table, block)
        stored = self._stored(row) if row else None
        return stored.tally if stored else None

    def records_of(self, table: TableKey, block: int) -> list[Record]:
        """Return the games of a batch that `batches` gave. Raises `Damage` if they cannot be read."""
        row = self._schema.row(table, block)
        if row is None:
            self.note(DAMAGED_FILE)
            raise DAMAGED_FILE
        return self._records(row)

    def lines(self) -> Iterator[bytes]:
        """Return each readable batch's games, as they are exported."""
        return (zlib.decompress(data) for _, data in self._sound_batches())

    def records(self, only_counted: bool = False) -> Iterator[Record]:
        """Yield every game that can be read, or only those that no amendment has set aside."""
        for (table, block, _), records in self.batches_with_games():
            yield from records[: self.plan().games_that_count(table, block)] if only_counted else records

    def batches_with_games(self) -> Iterator[tuple[Stored, list[Record]]]:
        """Return each batch whose games can be read."""
        return ((stored, from_lines(zlib.decompress(data))) for stored, data in self._sound_batches())

    def check(self) -> list[Damage]:
        """Read every checksum, and return all the damage that there is."""
        for _ in self._sound_batches():
            pass
        self.check_structure()
        return self.damaged

    def copy_to(self, file: Path, plan: Plan) -> None:
        """Write all the batches that can be kept into a new database, with this plan."""
        with _new_database(file) as schema:
            schema.create()
            schema.put_plan(plan)
            for (table, block, tally), records in self._sound_batches():
                schema.put_batch(table, block, tally, records)

    def _sound_batches(self) -> Iterator[tuple[Stored, bytes]]:
        """Yield each batch that can be kept, with sums that can be trusted and its games still compressed."""
        for row in self._rows():
            if stored := self._stored(row):
                with suppress(Damage):
                    yield stored, self._packed(row)

    def check_structure(self) -> None:
        """Have SQLite look over its own pages, unless a lost batch may be all that it would complain of."""
        if not self._lost and not self._schema.is_well_formed():
            self.note(DAMAGED_FILE)

    def _rows(self) -> Iterator[BatchRow]:
        """Yield each row once. Damage to SQLite's own pages can hide a row, or show one twice."""
        expected = self._schema.indexed_rows()
        rows = 0
        last = None
        stages = [*self._plan.superseded, *self._plan.stages] if self._plan else []
        for row in self._schema.rows([stage.key for stage in stages]):
            if row != last:
                rows += 1
                yield row
            last = row
        if rows != expected:
            self.note(DAMAGED_FILE)

    def _stored(self, row: BatchRow) -> Stored | None:
        """Return a row's batch, or `None` if it is lost."""
        table = row.table()
        if table is None:
            self._lose(row)
        if table is None or row.rowid in self._lost:
            return None
        tally = self._schema.tally(row)
        if tally is None:
            try:
                tally = recounted(self._records(row), table.names)
            except Damage:
                return None
            self.note(damaged_sums(row.name))
        return Stored(table, row.block, tally)

    def _records(self, row: BatchRow) -> list[Record]:
        return from_lines(zlib.decompress(self._packed(row)))

    def _packed(self, row: BatchRow) -> bytes:
        data = self._schema.packed_records(row)
        if data is None:
            raise self._lose(row)
        return data

    def _lose(self, row: BatchRow) -> Damage:
        damage = damaged_games(row.name)
        self._lost.add(row.rowid)
        self.note(damage)
        return damage


_MARK = "-last"
_MOST_DAMAGE_LISTED = 10


class WritableStore(Store):
    """A run that is being played. Each batch is stored whole or not at all, and so is each change to the plan."""

    def __init__(self, connection: sqlite3.Connection, plan: Plan | None, mark: BinaryIO) -> None:
        super().__init__(Schema(connection), plan)
        self._db = connection
        self._mark = mark

    def add(self, blocks: Iterable[Block]) -> None:
        """Store the games of one batch, all or none. They come after any deals that their blocks already hold."""
        with _transaction(self._db):
            for key, tally, records in blocks:
                if key.deals.start > key.block * self.plan().block_deals + 1:
                    earlier = self.tally_of_batch(key.table, key.block)
                    games = self.records_of(key.table, key.block) + from_lines(zlib.decompress(records))
                    tally = recounted(games, key.names, *filter(None, [earlier, tally]))
                    records = packed(games)
                self._schema.put_batch(key.table, key.block, tally, records)
        self._note_last_row()

    def save_plan(self, plan: Plan, drops: Callable[[BatchRow], bool] | None = None) -> None:
        """Store the plan. In the same step, delete the batches that `drops` picks."""
        check(plan)
        with _transaction(self._db):
            self._schema.put_plan(plan)
            if drops:
                self._schema.delete(filter(drops, self._rows()))
        self._plan = plan
        self._db.execute("PRAGMA wal_checkpoint(PASSIVE)")  # The seed must outlast a power cut.
        self._note_last_row()

    def _note_last_row(self) -> None:
        """Write down how far the run has come.

        By this mark, a reader tells a `-wal` file that was merged from one that was lost.
        """
        self._mark.seek(0)
        self._mark.write(b"%020d" % self._schema.last_row())


def folder_of(run: Path) -> Path:
    """Return the run's folder. A run may be named by its folder, or by its database."""
    return run if run.is_dir() else run.parent


@contextmanager
def read_store(path: Path) -> Iterator[Store]:
    """Give one consistent view of a run, finished or not. `path` is its folder, or the database itself."""
    file = path / RUN_DATABASE if path.is_dir() else path
    if not path.exists():
        raise InputError(no_such_path(path))
    if not file.exists():
        inside = [shown(found.parent) for found in sorted(path.glob(f"*/{RUN_DATABASE}"))]
        advice = (
            f"It holds the runs {some_of(inside)}." if inside else "Name the folder in which the games were played."
        )
        raise InputError(f"{shown(path)} is not a run folder: it has no {RUN_DATABASE}. {advice}")
    with _opened(file) as store:
        if store is None:
            raise InputError(f"the run in {shown(path)} was stopped before it began. Start it again.")
        if not store.plan().has_begun:
            raise InputError(
                f"the run in {shown(path)} has no bots yet, only a seed with the commitment {store.plan().commitment}. "
                f"Play it first, as in: sevenup tournament league.yaml --out {shown(path)}"
            )
        yield store


@contextmanager
def checked_store(folder: Path | None) -> Iterator[Store | None]:
    """Give the run that is about to be changed, with every batch checked. It is `None` if there is no run there yet."""
    if folder is None or not (folder / RUN_DATABASE).exists():
        yield None
        return
    with _opened(folder / RUN_DATABASE) as store:
        if store:
            store.check()
        yield store


@contextmanager
def write_store(folder: Path, checked: Store | None, warn: Warn) -> Iterator[WritableStore]:
    """Open a run to be played, or create one. The caller holds the folder's lock, and has closed the `checked` store.

    Batches that are damaged are dropped, with a warning, so that they count as unplayed.
    """
    file = folder / RUN_DATABASE
    mark = database.side_file(file.resolve(), _MARK)
    plan = checked.plan() if checked else None
    if checked and (checked.damaged or checked.was_converted or database.is_held_by_a_reader(file)):
        plan = _rewrite(file, warn)
    mark.touch(database.OWNER_ONLY)
    with database.writing(file) as connection, mark.open("wb", buffering=0) as marking:
        database.begin_write_ahead(connection, file)
        schema = Schema(connection)
        try:
            with _transaction(connection):
                if schema.format() == 0:
                    schema.create()
                schema.note_writing(True)
            yield WritableStore(connection, plan, marking)
        finally:
            with suppress(sqlite3.Error):  # The disk may be full, which is being reported already.
                schema.note_writing(False)
            if database.try_checkpoint(connection, file):
                marking.close()
                mark.unlink(missing_ok=True)
            else:
                warn(
                    f"the newest games are still in {shown(file)}-wal, since the run is being read or the disk is "
                    f"full. Keep that file with {RUN_DATABASE}. The same command, run again later, merges the two."
                )


@contextmanager
def _opened(file: Path) -> Iterator[Store | None]:
    """Give the store in this file, or `None` if no plan was ever saved in it.

    Format 1 is read from a converted copy.
    """
    with database.reading(file) as (connection, lacks_wal), ExitStack() as stack:
        number = _checked_format(connection, file)
        damage = []
        if number == 1:
            copy = stack.enter_context(scratch_folder()) / RUN_DATABASE
            try:
                with _new_database(copy) as converted:
                    damage = format_1.convert(connection, converted)
            except msgspec.DecodeError:
                raise database.damaged(file, "its settings cannot be read") from None
            connection = stack.enter_context(database.reading(copy)).connection
        schema = Schema(connection)
        copies = [_decoded_plan(text, schema.format()) for text in schema.plans()] if number else []
        plan = next(filter(None, copies), None)
        if lacks_wal and not (number > 1 and (schema.was_closed_cleanly() or _holds_the_last_row(file, schema))):
            damage.append(MISSING_WAL)
        if plan is None:
            if number and (copies or schema.last_row()):
                raise database.damaged(file, "its settings cannot be read")
            if damage:
                raise database.missing_wal(file)
            yield None
            return
        try:
            check(plan)
        except ImpossiblePlan as error:
            raise database.damaged(file, f"its settings disagree: {error}") from None
        store = Store(schema, plan)
        store.was_converted = number < FORMAT
        for found in [DAMAGED_PLAN, *damage] if None in copies else damage:
            store.note(found)
        yield store


def _checked_format(connection: sqlite3.Connection, file: Path) -> int:
    """Return the database's format number.

    It is 0 for an empty database. Raises `InputError` for one that this sevenup cannot read.
    """
    number = Schema(connection).format()
    if number > FORMAT:
        raise InputError(f"{shown(file)} has format {number}, and this sevenup reads up to {FORMAT}. Upgrade sevenup.")
    if number == 0 and not connection.execute("SELECT 1 FROM sqlite_master").fetchall():
        return 0
    if number < 1:
        raise InputError(f"{shown(file)} belongs to another program. Choose another folder.")
    if not has_columns(connection, format_1.COLUMNS if number == 1 else COLUMNS):
        raise InputError(f"{shown(file)} is not the database of a run, or is damaged: it lacks a run's columns.")
    return number


def _rewrite(file: Path, warn: Warn) -> Plan:
    """Leave a stored run sound, in today's format and free of readers. Returns its plan.

    What can be kept is copied to a new file, which then takes the old one's place. So if this is interrupted, the
    run is as it was, and a reader that has stopped half-way goes on with the old file.
    """
    fresh = database.side_file(file.resolve(), ".new")
    try:
        with _opened(file) as store:
            assert store is not None
            damage = store.check()
            plan = store.plan_once_repaired()
            store.copy_to(fresh, plan)
        with database.writing(file) as connection:
            database.checkpoint(connection)  # Or the old `-wal` file would be applied to the new database.
        for found in damage[:_MOST_DAMAGE_LISTED]:
            warn(found.fact)
        if plan != store.plan():
            # An earlier copy may hold all that is left of some games, so it is never replaced.
            kept = Path(free_name(f"{file}.damaged", os.path.exists))
            kept.touch(database.OWNER_ONLY)
            shutil.copyfile(file, kept)
            warn(f"what is damaged now counts as unplayed. The database as it was is kept as {shown(kept)}.")
        fresh.replace(file.resolve())
        return plan
    finally:
        fresh.unlink(missing_ok=True)


@contextmanager
def _new_database(file: Path) -> Iterator[Schema]:
    file.unlink(missing_ok=True)
    with database.writing(file) as connection:
        connection.execute("PRAGMA journal_mode = MEMORY")  # A copy that fails is thrown away.
        with _transaction(connection):
            yield Schema(connection)


@contextmanager
def _transaction(connection: sqlite3.Connection) -> Iterator[None]:
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        yield


def _holds_the_last_row(file: Path, schema: Schema) -> bool:
    """Whether the database has all that its last runner had stored."""
    with suppress(OSError, ValueError):
        return int(database.side_file(file.resolve(), _MARK).read_bytes()) <= schema.last_row()
    return False


def _decoded_plan(text: str | None, format_number: int) -> Plan | None:
    try:
        if format_number < FORMAT:
            return older.upgraded_plan(msgspec.json.decode(text or ""), format_number)
        return msgspec.json.decode(text or "", type=Plan)
    except msgspec.DecodeError:
        return None
