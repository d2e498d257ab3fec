"""The folder around `results.db`: its name, its lock and its logs."""

import errno
import os
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from sevenup_cli.errors import InputError
from sevenup_cli.runner.player import Log
from sevenup_cli.storage.outputs import check_private
from sevenup_cli.submissions import copies
from sevenup_cli.util.files import RUN_COPIES, RUN_DATABASE, RUN_LOGS, locked_file, shown
from sevenup_cli.util.text import file_name, plain_lines

_LOCK = f"{RUN_DATABASE}.lock"
MAX_LOG = 1 << 20
_LOG_IS_FULL = b"\n[sevenup: this log is full, and the rest is dropped]\n"


def new_folder_name() -> Path:
    """Return a name for a new run: under `runs/`, or under the temp folder where that cannot be written."""
    name = f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}"
    runs = Path("runs")
    parent = runs if runs.exists() else Path()
    if parent.is_dir() and os.access(parent, os.W_OK):
        return runs / name
    return Path(tempfile.gettempdir(), f"sevenup-{name}")


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Make the folder if need be, and hold it against other runners.

    A run that is refused leaves nothing behind. One that is stopped before its first game keeps its finished builds.
    """
    check_private(folder)
    made = _make(folder)
    with ExitStack() as stack:
        busy = f"another sevenup is running in {shown(folder)}. Wait for it, or watch it with 'sevenup standings'."
        stack.callback(_remove_if_empty, made)
        stack.enter_context(locked_file(folder / _LOCK, busy))
        stack.callback(_tidy_if_not_begun, folder)
        try:
            yield
        except InputError:
            if made and not (folder / RUN_DATABASE).exists():
                copies.keep_only_copies(folder / RUN_COPIES, ())
            raise


def log_files(folder: Path, name: str, version: int | None = None) -> tuple[Path, Path]:
    """Return where a run keeps a bot's stderr, and its faults with their evidence. Neither need exist.

    They are those of its current version, unless an earlier `version` is given.
    """
    stem = file_name(name) if version is None else f"{file_name(name)}.v{version}"
    return folder / RUN_LOGS / f"{stem}.log", folder / RUN_LOGS / f"{stem}.faults.log"


def set_logs_aside(folder: Path, name: str, version: int) -> None:
    """File a bot's logs under the version that wrote them, so that what it plays next starts with empty ones."""
    for current, earlier in zip(log_files(folder, name), log_files(folder, name, version), strict=True):
        if current.is_file():
            _append(earlier, current.read_text("utf-8", "replace"))
            current.unlink()


def append_logs(folder: Path, logs: Mapping[str, Log]) -> None:
    """Add a batch's logs to those of the run. `logs` is by bot name."""
    for name, log in logs.items():
        stderr_file, faults_file = log_files(folder, name)
        _append(stderr_file, log.stderr)
        _append(faults_file, "".join(f"Game {fault.game}\n{fault.in_full()}\n\n" for fault in log.faults))


def _append(path: Path, text: str) -> None:
    if not text:
        return
    data = plain_lines(text.removesuffix("\n") + "\n").encode()
    path.parent.mkdir(exist_ok=True)
    with path.open("ab") as file:
        room = MAX_LOG - len(_LOG_IS_FULL) - file.tell()
        if len(data) <= room:
            file.write(data)
        elif room >= 0:
            file.write(data[:room] + _LOG_IS_FULL)


def _make(folder: Path) -> list[Path]:
    """Make a folder with its parents. Returns those that were made, innermost first."""
    missing = [path for path in (folder, *folder.parents) if not os.path.exists(path)]
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise InputError(
            f"cannot make the folder {shown(folder)}: {error.strerror}. Choose another with --out."
        ) from None
    return missing


def _tidy_if_not_begun(folder: Path) -> None:
    if not (folder / RUN_DATABASE).exists():
        copies.keep_finished_copies(folder / RUN_COPIES)
        _remove_if_empty([folder / RUN_COPIES])


def _remove_if_empty(folders: list[Path]) -> None:
    for folder in folders:
        with suppress(OSError):  # It is missing, or not empty.
            folder.rmdir()
