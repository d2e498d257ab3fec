"""Makes and builds the copy of its folder from which a bot plays, and makes it again if it is damaged.

A finished copy has a receipt beside it, which says what the copy holds and how to run it.
A receipt is written last, so a copy without one is unfinished. Its first line is a checksum of the rest.
Bots that differ only in their options share one copy, through links.
"""

import errno
import hashlib
import json
import os
import re
import shutil
import tempfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from pathlib import Path
from threading import Event
from typing import NamedTuple

import msgspec

from sevenup_cli.bots.manifest import is_guessed
from sevenup_cli.bots.spec import BotSpec, ClassBot, ExternalBot, ProgramBot, ReadyBot, Version
from sevenup_cli.errors import Abandoned, InputError, MachineError
from sevenup_cli.referee.players import BotFault
from sevenup_cli.runner import diagnosis
from sevenup_cli.runner.connection import run_timed
from sevenup_cli.runner.diagnosis import TURN_ON_FETCH, advice_on_installing, exit_text
from sevenup_cli.runner.launch import RunEnvironment, launch_of
from sevenup_cli.runner.limits.shortages import NO_SPACE
from sevenup_cli.runner.programs import advice_on_scripts, check_mount, files_of
from sevenup_cli.runner.sandbox.choice import best_sandbox
from sevenup_cli.runner.sandbox.interface import SandboxError
from sevenup_cli.storage.older import bot_copies
from sevenup_cli.submissions import entries, fingerprints, folders
from sevenup_cli.util.files import (
    MAX_DEPTH,
    is_inside,
    read_prefix_bytes,
    relative_name,
    remove,
    replace_file,
    scratch_folder,
)
from sevenup_cli.util.system import system
from sevenup_cli.util.text import file_name, plain_lines
from sevenup_cli.util.values import MEGABYTE

_COPY_OR_ITS_NOTE = re.compile(rf"(?P<copy>.+-[0-9a-f]{{16}})(\.json|{re.escape(bot_copies.UNFINISHED)})?")
_LONG_AGO = 1_000_000_000
_LOGGED_AT_EACH_END = 16 << 10
_DROPPED = b"\n[sevenup: the middle of this log is dropped]\n"


class Receipt(NamedTuple):
    """`bot` plays from the copy. `packages` are those that were fetched into it, or `None` if fetching was off."""

    bot: ExternalBot
    packages: Mapping[str, str] | None


class BuildFailure(BotFault):
    """A bot's build did not succeed. `log` holds what the build wrote."""

    log = ""


def copy_name(name: str, fingerprint: str) -> str:
    return f"{file_name(name)}-{fingerprint}"


def built_copy(
    bot: BotSpec,
    version: Version,
    copies: Path,
    environment: RunEnvironment,
    fetch: bool = False,
    *,
    is_stored: bool = False,
    stop: Event | None = None,
    twin: ReadyBot | None = None,
) -> ReadyBot:
    """Return the bot as it will play: from a built copy under `copies`, if it has a folder.

    An intact copy is used again. With `fetch`, the packages that it lists are downloaded first, or those of `version`
    if a run `is_stored` with it. A `twin` is the same bot with other options, already built. Raises `InputError` for
    files or packages that cannot be had, a `BotFault` for a build that fails, `MachineError` for a full disk, and
    `Abandoned` once `stop` is set.
    """
    if not (isinstance(bot, ExternalBot) and bot.owns_folder):
        return ReadyBot(bot, version, is_stored)
    # A build may record its own path, so it runs in the copy's final place.
    copy = replace(bot, folder=copies.resolve() / copy_name(bot.name, version.fingerprint))
    pinned = version.packages if is_stored else None
    receipt = intact_receipt(copy.folder)
    had_receipt = _receipt_file(copy.folder).exists() or (
        bot_copies.has_receipts(version.method) and copy.folder.exists()
    )
    was_damaged = is_stored and had_receipt and receipt is None
    if receipt is None or not _has_the_right_packages(receipt, pinned, fetch):
        if pinned and not fetch:
            raise InputError(f"its copy must be made again, with the packages that it had. {TURN_ON_FETCH}")
        shared = intact_receipt(twin.bot.folder) if twin and isinstance(twin.bot, ExternalBot) else None
        _remove_copy(copy.folder)
        try:
            if shared and system.HAS_LINKS and _has_the_right_packages(shared, pinned, fetch):
                copy.folder.symlink_to(shared.bot.folder.name)
                receipt = Receipt(copy, shared.packages)
            else:
                fingerprints.copy_what_counts(bot, copy.folder, environment.private, version.method)
                receipt = _finished(copy, environment, fetch, pinned, stop or Event())
            _write_receipt(receipt)
        except BaseException:
            _remove_copy(copy.folder)
            raise
    built = replace(copy, folder=copy.folder.resolve())
    return ReadyBot(built, replace(version, packages=receipt.packages or {}), is_stored, was_damaged)


def _finished(
    copy: ExternalBot, environment: RunEnvironment, fetch: bool, pinned: Mapping[str, str] | None, stop: Event
) -> Receipt:
    """Fix a fresh copy, fetch its packages and build it."""
    if is_guessed(copy):
        entries.fix_files(copy.folder)
    if copy.build:
        _age_what_was_built(copy)
    fetched = None
    needs_building = bool(copy.build)
    if fetch:
        from sevenup_cli.submissions import fetching

        fetched = fetching.fetch_into(copy, pinned, stop)
        needs_building = needs_building and not fetching.build_only_fetches(copy, fetched)
    if needs_building:
        with blaming_the_bot_for_its_sandbox():
            _build(copy, environment, stop)
    return Receipt(copy, fetched)


def keep_only_copies(copies: Path, wanted: Collection[str]) -> None:
    """Remove every copy but those whose names are wanted, and those that they share. Anything else is left alone."""
    wanted = {*wanted, *(os.path.basename(os.path.realpath(copies / name)) for name in wanted)}
    for path in sorted(copies.resolve().glob("*"), reverse=True):  # A receipt goes before its copy.
        found = _COPY_OR_ITS_NOTE.fullmatch(path.name)
        if found and found["copy"] not in wanted:
            remove(path)


def keep_finished_copies(copies: Path) -> None:
    keep_only_copies(copies, {path.name for path in copies.glob("*") if _receipt_file(path).exists()})


@contextmanager
def blaming_the_bot_for_its_sandbox() -> Iterator[None]:
    """Turn the failure of one bot's sandbox into that bot's fault.

    Before play, a sandbox that fails for one bot while an empty one works must not stop the other bots.
    """
    try:
        yield
    except SandboxError as error:
        if not best_sandbox().still_works():
            raise
        advice = "Other sandboxes work, so check its command, its 'env' and the permissions that its build leaves."
        raise BotFault("startup", str(error).rstrip("."), advice) from None


def cannot_start_build(fault: BotFault) -> BuildFailure:
    """Return the same fault, said of a bot's build rather than of the bot."""
    return BuildFailure("startup", f"its build could not start: {fault.detail}", fault.advice)


def _has_the_right_packages(receipt: Receipt, pinned: Mapping[str, str] | None, fetch: bool) -> bool:
    if pinned is not None:
        return (receipt.packages or {}) == pinned
    return (receipt.packages is not None) == fetch


def _remove_copy(copy: Path) -> None:
    for path in (_receipt_file(copy), copy, copy.with_name(copy.name + bot_copies.UNFINISHED)):
        remove(path)


def _build(bot: ExternalBot, environment: RunEnvironment, stop: Event) -> None:
    """Run the bot's `build` command in `bot.folder`, which must be a copy."""
    log = bytearray()

    def add_to_log(data: bytes) -> None:
        """Keep the start and the end of the output.

        A compiler puts the first error first, and make puts its own last.
        """
        log.extend(data)
        if len(log) > 2 * _LOGGED_AT_EACH_END:
            log[_LOGGED_AT_EACH_END:-_LOGGED_AT_EACH_END] = _DROPPED

    with scratch_folder() as home:
        try:
            launch = launch_of(bot, environment, home)
            finished = run_timed(launch, environment.limits.build_time, stop, add_to_log)
        except BotFault as fault:
            raise cannot_start_build(fault) from None
        if finished.status == 0:
            return
        if stop.is_set():
            raise Abandoned
        written_to = [bot.folder] if environment.sandboxed else [bot.folder, home]
        _check_disks(bot, written_to, bytes(log))

    if finished.breach:
        outcome = f"was killed for going over {finished.breach}"
    elif finished.status is None:
        outcome = f"took over {environment.limits.build_time:g} s"
    else:
        outcome = exit_text(finished.status, launch.sandbox.hides_signals)
    lines = diagnosis.lines_of(bytes(log))
    advice = (
        advice_on_scripts(bot.build, bot.folder, lines)
        or advice_on_installing(lines)
        or diagnosis.advice_from_output(finished.output, launch)
        or "Fix what its output reports."
    )
    advice = diagnosis.with_sandbox_advice(advice, finished.confinement, finished.output)
    failure = BuildFailure("startup", f"its build {outcome}", advice)
    failure.stderr = diagnosis.gist(lines, 25)
    failure.log = plain_lines(log.decode(errors="replace"))
    explain_failure(bot, failure)
    raise failure


def explain_failure(bot: ExternalBot, fault: BotFault) -> None:
    """Raise `MachineError` if a bot's start or build failed for its disk. Otherwise own up to any guess."""
    if any("Permission denied" in line for line in fault.stderr):
        check_mount(bot.folder)
    if is_guessed(bot):
        fault.advice += (
            " It came without a bot.yaml, so sevenup guessed how to build and run it."
            " If the guess is wrong, its author or the organiser can put it right in that file."
        )


def _age_what_was_built(copy: ExternalBot) -> None:
    """Make compiled files, and those that the command names, older than any source, so that they are built again.

    The author's own times cannot be used: archives lose them, and a fingerprint does not cover them.
    """
    compiled = [
        file for file in entries.files_under(copy.folder) if b"\0" in read_prefix_bytes(file, copy.folder, 1024)
    ]
    for file in [*compiled, *files_of(copy)]:
        if is_inside(file, copy.folder):
            os.utime(file, (_LONG_AGO, _LONG_AGO))


def _check_disks(bot: ExternalBot, written_to: list[Path], log: bytes) -> None:
    """Raise `MachineError` if a failed build ran out of disk, unless it filled the disk itself.

    A compiler removes what it could not finish, so the disk need not be full now. But the words of a build are not
    enough, or any bot could stop a run: the disk must also lack the room that a bot's folder is allowed.
    """
    used = 0
    for parent, _, names in os.walk(bot.folder):
        for name in names:
            with suppress(OSError):
                used += Path(parent, name).lstat().st_size
    if used > folders.MAX_BYTES:
        return
    for folder in written_to:
        is_tight = shutil.disk_usage(folder).free < folders.MAX_BYTES - used
        if not _takes_a_write(folder.parent) or (is_tight and NO_SPACE.search(log)):
            raise MachineError(
                f"the disk that holds {folder.parent} filled up while {bot.name} was being built. Free some space."
            )


def _takes_a_write(folder: Path) -> bool:
    """Whether a folder's disk has room for one more file.

    Trying finds a quota or a lack of inodes too, which the free space does not show.
    """
    try:
        with tempfile.TemporaryFile(dir=folder) as file:
            file.write(os.urandom(MEGABYTE))
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            return False
        raise
    return True


def _receipt_file(copy: Path) -> Path:
    return copy.with_name(copy.name + ".json")


def _write_receipt(receipt: Receipt) -> None:
    """Record the copy as it is now."""
    copy = receipt.bot.folder
    settings = asdict(receipt.bot)
    del settings["folder"]
    checksums = {relative_name(path, copy): folders.checksum(path) for path in _everything_in(copy)}
    fields = {"bot": settings, "packages": receipt.packages, "system": system.FAMILY, "files": checksums}
    body = json.dumps(fields, indent=1).encode()
    replace_file(_receipt_file(copy), hashlib.sha256(body).hexdigest().encode() + b"\n" + body)


def intact_receipt(copy: Path) -> Receipt | None:
    """Return the copy's receipt, or `None` if it is missing or damaged, or if anything that it lists is lost or
    changed.

    So it is for a copy that was built on Windows if this is not Windows, and the other way round.
    Files that were added are no damage: without the sandbox, a bot may write to its own folder.
    """
    try:
        first_line, _, body = _receipt_file(copy).read_bytes().partition(b"\n")
    except (FileNotFoundError, IsADirectoryError, PermissionError):
        return None
    if first_line != hashlib.sha256(body).hexdigest().encode():
        return None
    fields = json.loads(body)
    was_built = fields["bot"]["build"] or fields["packages"]
    if was_built and fields.get("system", "posix") != system.FAMILY:
        return None
    if any(folders.checksum(copy / name) != checksum for name, checksum in fields["files"].items()):
        return None
    settings = fields["bot"] | {"folder": copy.resolve()}
    kind: type[ExternalBot] = ProgramBot if "command" in settings else ClassBot
    return Receipt(msgspec.convert(settings, kind), fields["packages"])


def _everything_in(copy: Path) -> list[Path]:
    """List the paths that a receipt covers.

    Python's caches are left out, since it may rewrite them and can do without them.
    """
    paths = [copy]
    for parent, folder_names, file_names in os.walk(copy):
        if "__pycache__" in folder_names:
            folder_names.remove("__pycache__")
        if len(Path(parent).relative_to(copy).parts) >= MAX_DEPTH:
            folder_names.clear()
        paths += [Path(parent, name) for name in sorted(folder_names + file_names)]
    return paths
