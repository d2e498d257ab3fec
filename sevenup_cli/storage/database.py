"""Opens `results.db` with SQLite, and turns SQLite's errors into ours.

While a run is played, its database is in write-ahead mode: readers and the runner never wait for each other, but the
newest games are in a second file, `results.db-wal`. When the run ends, the two become one file again.
"""

import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from sevenup_cli.errors import InputError, MachineError
from sevenup_cli.util.files import scratch_folder, shown
from sevenup_cli.util.text import plain

OWNER_ONLY = 0o600
"""The database holds the secret seed. SQLite gives the files beside it the same mode."""
_MAGIC = b"SQLite format 3\0"
_HEADER_SIZE = 20
_WRITE_AHEAD_MARK = b"\2\2"
"""The last two bytes of that header, in write-ahead mode."""
_SIDE_FILES = ("-wal", "-journal")
_PATIENCE_MS = 5000
_BRIEF_PATIENCE_MS = 500


class Reading(NamedTuple):
    """One consistent view of a database. It `lacks_wal` if it is in write-ahead mode without its `-wal` file."""

    connection: sqlite3.Connection
    lacks_wal: bool


def side_file(file: Path, suffix: str) -> Path:
    return file.with_name(file.name + suffix)


@contextmanager
def reading(file: Path) -> Iterator[Reading]:
    """Open a database without changing it, even where it was left in mid-write in a read-only folder."""
    file = file.resolve()  # SQLite keeps its side files beside the target of a link.
    _check_readable(file)
    lacks_wal = _lacks_wal(file)
    with explained(file, lacks_wal), ExitStack() as stack:
        connection = _open_to_read(file, lacks_wal, stack)
        with closing(connection):
            yield Reading(connection, lacks_wal)


@contextmanager
def writing(file: Path) -> Iterator[sqlite3.Connection]:
    """Open or create a database that only its owner can read. Each statement is a transaction of its own."""
    if not file.exists():
        file.touch(OWNER_ONLY)
    with suppress(PermissionError):  # It may be another user's, or on a file system that has no modes.
        file.chmod(OWNER_ONLY)
    with explained(file), closing(_connect(file, "mode=rw")) as connection:
        yield connection


def is_held_by_a_reader(file: Path) -> bool:
    """Whether a reader keeps the database from being written. In write-ahead mode none can."""
    with writing(file) as connection:
        connection.execute(f"PRAGMA busy_timeout = {_BRIEF_PATIENCE_MS}")
        try:
            connection.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError:
            return not side_file(file.resolve(), "-wal").exists()
        return False


def begin_write_ahead(connection: sqlite3.Connection, file: Path) -> None:
    """Let others read while we write. A power cut may then lose the last batches, but never the file."""
    wal = side_file(file.resolve(), "-wal")
    if not wal.exists():
        wal.touch(OWNER_ONLY)  # Before the header changes, so that no reader finds it missing.
    connection.execute("PRAGMA journal_mode = WAL")
    connection.execute("PRAGMA synchronous = NORMAL")


def checkpoint(connection: sqlite3.Connection, patience_ms: int = _PATIENCE_MS) -> None:
    """Leave write-ahead mode. Raises `sqlite3.OperationalError` if a reader stays attached, or the disk is full."""
    connection.execute(f"PRAGMA busy_timeout = {patience_ms}")
    connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")  # Unlike the change of mode, this waits for readers.
    connection.execute("PRAGMA journal_mode = DELETE")


def try_checkpoint(connection: sqlite3.Connection, file: Path) -> bool:
    """Leave write-ahead mode if that takes no long wait. Returns whether the main file now holds everything."""
    with suppress(sqlite3.Error):
        checkpoint(connection, _BRIEF_PATIENCE_MS)
    wal = side_file(file.resolve(), "-wal")
    return not wal.exists() or wal.stat().st_size == 0


@contextmanager
def explained(file: Path, lacks_wal: bool = False) -> Iterator[None]:
    """Turn SQLite's errors into messages that name the file and the fix."""
    try:
        yield
    except sqlite3.OperationalError as error:
        raise MachineError(
            f"cannot use {shown(file)}: {error}. Let any program that has it open finish, and check the disk's space, "
            "the permissions and ulimit -n."
        ) from None
    except sqlite3.DatabaseError as error:
        if lacks_wal:
            raise missing_wal(file) from None
        raise damaged(file, plain(str(error))) from None


def damaged(file: Path, cause: str) -> InputError:
    return InputError(f"{shown(file)} is damaged ({cause}). Restore it from a copy, or start a new run.")


def missing_wal(file: Path) -> InputError:
    return InputError(
        f"{shown(file)} was copied without {file.name}-wal, which holds its games. Copy the whole run folder."
    )


def _check_readable(file: Path) -> None:
    if not os.access(file, os.R_OK):
        raise InputError(
            f"cannot read {shown(file)}. It holds the secret seed, so only its owner may. Ask them for an export."
        )


def _lacks_wal(file: Path) -> bool:
    """Whether the database's `-wal` file is missing. Raises `InputError` if the file is no database at all."""
    if side_file(file, "-wal").exists():
        return False  # Do not open it: closing a file drops every lock that SQLite holds on it in this process.
    with file.open("rb") as stream:
        header = stream.read(_HEADER_SIZE)
    if header and not header.startswith(_MAGIC):
        raise InputError(f"{shown(file)} is not a run. Name the folder that --out made.")
    return header.endswith(_WRITE_AHEAD_MARK) and not any(side_file(file, suffix).exists() for suffix in _SIDE_FILES)


def _open_to_read(file: Path, lacks_wal: bool, stack: ExitStack) -> sqlite3.Connection:
    """Open the database for reading.

    After a kill, SQLite may have to write before it can read. It then gets a copy to write in.
    """
    if lacks_wal:
        # Opened in any other way, it would get an empty `-wal` file, and the next reader would not be warned.
        return _begin_reading(file, "immutable=1")
    try:
        return _begin_reading(file, "mode=ro")
    except sqlite3.OperationalError:
        suffixes = [suffix for suffix in _SIDE_FILES if side_file(file, suffix).exists()]
        if not suffixes:
            raise
    copy = stack.enter_context(scratch_folder()) / file.name
    for suffix in ("", *suffixes):
        shutil.copyfile(side_file(file, suffix), side_file(copy, suffix))
    return _begin_reading(copy, "mode=rw")


def _begin_reading(file: Path, how: str) -> sqlite3.Connection:
    with ExitStack() as on_failure:
        connection = on_failure.enter_context(closing(_connect(file, how)))
        connection.execute("BEGIN")
        connection.execute("PRAGMA user_version")  # The first read fixes what the transaction sees.
        on_failure.pop_all()
    return connection


def _connect(file: Path, how: str) -> sqlite3.Connection:
    # A generator of games may be finished, or collected, by another thread than the one that began it.
    uri = f"{file.resolve().as_uri()}?{how}"
    connection = sqlite3.connect(
        uri, timeout=_PATIENCE_MS / 1000, uri=True, isolation_level=None, check_same_thread=False
    )
    # Damaged text must fail its own checksum, not the whole query.
    connection.text_factory = lambda data: data.decode(errors="replace")
    return connection
