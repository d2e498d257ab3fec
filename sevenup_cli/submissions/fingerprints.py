"""Tells one version of a bot from another.

A fingerprint changes whenever a bot's settings or files do, and not when the bot is merely moved or renamed. Stored
runs hold fingerprints, so a method can never change: a new way of working them out needs a new number.
"""

import errno
import hashlib
import json
import os
import stat
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from sevenup_cli.bots.languages import MANIFEST_NAMES
from sevenup_cli.bots.manifest import LABEL_KEYS
from sevenup_cli.bots.spec import CURRENT_METHOD, BotSpec, BuiltinBot, ClassBot, ExternalBot, ProgramBot, Version
from sevenup_cli.errors import InputError
from sevenup_cli.games.variants import VARIANTS
from sevenup_cli.runner.programs import files_of
from sevenup_cli.storage.older.bot_copies import METHODS as OLDER_METHODS
from sevenup_cli.strategies.builtins import strategies_for
from sevenup_cli.submissions import folders
from sevenup_cli.util.files import looks_like_a_program, read_prefix, relative_name
from sevenup_cli.util.text import plain
from sevenup_cli.util.yaml_files import without_keys

FAILED_RESUBMISSION = "failed-resubmission.txt"
"""`sevenup import` leaves this in an entry that still has its earlier files. It says why the latest were not taken."""
_FAULTS_OF_THE_FILES = (errno.EACCES, errno.ENOENT, errno.ELOOP, errno.ENAMETOOLONG)


def version_of(bot: BotSpec, private: Collection[Path], known: Version | None = None) -> Version:
    """Return the bot's version today.

    That is `known` itself if the bot has not changed, judged by that version's method. `private` paths are no part of
    any bot. Raises `InputError` if the bot's files are unreadable or too large, or are not the latest that its entrant
    handed in.
    """
    if (
        isinstance(bot, ExternalBot)
        and bot.owns_folder
        and (note := read_prefix(bot.folder / FAILED_RESUBMISSION, bot.folder, 1000))
    ):
        raise InputError(f"its latest submission could not be imported: {plain(note.strip())}")
    today = Version(fingerprint(bot, private, known.method if known else CURRENT_METHOD))
    if known is None:
        return today
    if today.fingerprint == known.fingerprint:
        return known
    return today if known.method == CURRENT_METHOD else version_of(bot, private)


def fingerprint(bot: BotSpec, private: Collection[Path], method: int = CURRENT_METHOD) -> str:
    digest = hashlib.sha256(json.dumps(_settings(bot), sort_keys=True).encode())
    if isinstance(bot, ExternalBot):
        with _blaming_the_files(bot):
            for piece in _file_pieces(bot, private, method):
                digest.update(piece)
    return digest.hexdigest()[:16]


def copy_what_counts(bot: ExternalBot, target: Path, private: Collection[Path], method: int) -> None:
    """Copy a bot's own folder to the new folder `target`, without any byte that its fingerprint ignores.

    Otherwise a bot could carry cards that were already played in such bytes, and still be dealt them again.
    Windows has no run bits, so those are ignored too. In the copy, each script and program has one.
    """
    with _blaming_the_files(bot):
        paths = _contents(bot, private, method)
        folders.copy_paths(bot.folder, target, paths)
        for path in paths:
            if _loses_its_labels(target / path, target, method):
                (target / path).write_bytes(_without_labels(target / path, method))
            if method not in OLDER_METHODS and (target / path).is_file() and not (target / path).is_symlink():
                folders.set_run_bit(target / path, looks_like_a_program(target / path))


def _contents(bot: ExternalBot, private: Collection[Path], method: int) -> list[Path]:
    runs = bot.folder / "runs"
    if (older := OLDER_METHODS.get(method)) and older.skips_runs:
        if names := older.ignored_names:
            return folders.contents(bot.folder, [*private, runs], lambda path: path.name in names)
        return folders.contents(bot.folder, [*private, runs])
    paths = folders.contents(bot.folder, private)
    if runs.is_dir() and not any(path.parent == Path("runs") for path in paths):
        return [path for path in paths if path != Path("runs")]  # A first run there must not change the bot.
    return paths


def _loses_its_labels(path: Path, folder: Path, method: int) -> bool:
    is_manifest = path.parent == folder and path.name.lower() in MANIFEST_NAMES
    labels_count = method in OLDER_METHODS and OLDER_METHODS[method].hashes_labels
    return not labels_count and is_manifest and path.is_file() and not path.is_symlink()


def _without_labels(manifest: Path, method: int) -> bytes:
    if (older := OLDER_METHODS.get(method)) and older.without_labels:
        return older.without_labels(manifest.read_bytes())
    with suppress(InputError):  # A bot that the tournament file describes may have any file of this name.
        return without_keys(manifest, LABEL_KEYS).encode()
    return manifest.read_bytes()


@contextmanager
def _blaming_the_files(bot: BotSpec) -> Iterator[None]:
    """Turn a failure to read a bot's files into an `InputError`. Failures of the machine pass through."""
    try:
        yield
    except OSError as error:
        if error.errno not in _FAULTS_OF_THE_FILES:
            raise
        raise InputError(f"cannot copy {error.filename or bot.name}: {error.strerror}.") from None


class _Settings(NamedTuple):
    """What is hashed of a bot beside its files. It is hashed as a JSON list, so the order must never change."""

    strategy: str = ""
    command: Sequence[str] = ()
    python_class: tuple[str, str] | None = None
    build: Sequence[str] = ()
    env: Mapping[str, str] = {}
    options: Mapping[str, Any] = {}


def _settings(bot: BotSpec) -> Sequence[object]:
    if isinstance(bot, BuiltinBot):
        revisions = {name: getattr(strategies_for(name).get(bot.strategy), "revision", 1) for name in sorted(VARIANTS)}
        revised = [(variant, revision) for variant, revision in revisions.items() if revision > 1]
        return [*_Settings(strategy=bot.strategy, options=bot.options), *revised]
    if isinstance(bot, ClassBot):
        return _Settings(python_class=(bot.file, bot.class_name), build=bot.build, env=bot.env, options=bot.options)
    if isinstance(bot, ProgramBot):
        inside = os.path.join(bot.folder, "")
        command = [relative_name(word, bot.folder) if word.startswith(inside) else word for word in bot.command]
        return _Settings(command=command, build=bot.build, env=bot.env, options=bot.options)
    return _Settings(strategy="human", options=bot.options)


def _file_pieces(bot: ExternalBot, private: Collection[Path], method: int) -> Iterator[bytes]:
    """Yield the bytes that are hashed for a bot's files."""
    paths = [bot.folder / path for path in _contents(bot, private, method)] if bot.owns_folder else files_of(bot)
    hashes_run_bits = method in OLDER_METHODS
    for path in paths:
        yield os.fsencode(relative_name(path, bot.folder)) + b"\0"
        if bot.owns_folder and path.is_symlink():
            yield os.fsencode(os.readlink(path))
        elif _loses_its_labels(path, bot.folder, method):
            text = _without_labels(path, method)
            yield b"%d %d\0" % (len(text), hashes_run_bits and folders.has_run_bit(path)) + text
        elif path.is_file():
            run_bit = stat.S_IXUSR if hashes_run_bits and folders.has_run_bit(path) else 0
            yield b"%d %d\0" % (path.stat().st_size, run_bit)
            yield from folders.chunks(path)
