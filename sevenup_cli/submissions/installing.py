"""Finds every bot that cannot play, before any does.

`survey` looks at the bots without running or writing anything. `prepare` then copies, builds and greets them.
"""

import errno
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event

from sevenup_cli.config.settings import BotSpec, Config, ExternalBot, ProgramBot, Version
from sevenup_cli.errors import InputError
from sevenup_cli.games.game import Setup
from sevenup_cli.referee.players import BotFault, evidence
from sevenup_cli.runner import cores
from sevenup_cli.runner.diagnosis import gist
from sevenup_cli.runner.launch import Hosting, Warn
from sevenup_cli.runner.player import seated
from sevenup_cli.runner.programs import advice_on_scripts, programs_of
from sevenup_cli.submissions.copies import (
    BuildFailure,
    ReadyBot,
    blaming_the_bot_for_its_sandbox,
    built_copy,
    cannot_start_build,
    stored_version,
)
from sevenup_cli.submissions.fingerprints import version_of
from sevenup_cli.util.text import count

__all__ = ["FailedBot", "Findings", "ReadyBot", "Version", "prepare", "stored_version", "survey", "try_handshake"]

Progress = Callable[[int, int, Sequence[str]], object]
"""Is told how many copies are finished, how many there are, and the names of the bots that are being built."""
_PROGRESS_INTERVAL = 0.25


@dataclass(frozen=True)
class FailedBot:
    """A bot that cannot play.

    `diagnosis` gives the cause, the fix and a few lines of the bot's output. `build_log` is what a failed build
    wrote or, for a bot that failed to start, its last lines and the end of its stderr.
    """

    name: str
    diagnosis: str
    build_log: str = ""
    entrant: str = ""


@dataclass
class Findings:
    """Which bots can play and which cannot, by name. `ready` is in the order in which the bots were listed."""

    ready: dict[str, ReadyBot] = field(default_factory=dict)
    failed: dict[str, FailedBot] = field(default_factory=dict)

    def report(self, skip_broken: bool | None, warn: Warn) -> None:
        """Raise `InputError` if any bot failed, or only warn with `skip_broken`.

        `skip_broken` is `None` for a command that has no such flag.
        """
        if not self.failed:
            return
        listed = "".join(f"\n- {bot.name}: {bot.diagnosis}" for bot in self.failed.values())
        heading = f"{count(len(self.failed), 'bot')} cannot play"
        if skip_broken:
            warn(f"{heading}, and will be left out:{listed}")
            return
        way_out = "" if skip_broken is None else " --skip-broken goes on without them."
        raise InputError(f"{heading}:{listed}\n'sevenup validate BOT' tells an author more.{way_out}")

    def warn_of_mended(self, warn: Warn) -> None:
        for name, ready in self.ready.items():
            if ready.was_mended:
                warn(f"the run's copy of {name} was damaged, and has been made again.")

    def identical(self) -> list[list[str]]:
        """Groups of bots that have the same files and settings, each in a folder of its own. Ask this of a survey."""
        names_by_folder: dict[str, dict[Path, str]] = {}
        for name, ready in self.ready.items():
            if isinstance(ready.bot, ExternalBot) and ready.bot.owns_folder:
                names_by_folder.setdefault(ready.version.fingerprint, {}).setdefault(ready.bot.folder, name)
        return [list(names.values()) for names in names_by_folder.values() if len(names) > 1]

    def warn_of_identical(self, warn: Warn) -> None:
        for *names, last in self.identical():
            warn(f"{', '.join(names)} and {last} are identical: they have the same files and settings.")

    @contextmanager
    def noting_failure(self, bot: BotSpec) -> Iterator[None]:
        """If the block finds a fault in the bot, note that the bot failed and go on."""
        try:
            yield
        except InputError as error:
            self.failed[bot.name] = FailedBot(bot.name, str(error), entrant=bot.entrant)
        except BotFault as fault:
            where = f" (at {bot.origin})" if bot.origin else ""
            stderr = "".join(f"\n  | {line}" for line in gist(fault.stderr, 4))
            log = fault.log if isinstance(fault, BuildFailure) else "\n".join(evidence(fault.dialogue, fault.stderr))
            self.failed[bot.name] = FailedBot(bot.name, f"{fault}{where}{stderr}", log, bot.entrant)


def survey(config: Config, hosting: Hosting, known: Mapping[str, Version] | None = None) -> Findings:
    """Fingerprint each bot, and check that the program which builds or runs it is there.

    `known` holds the versions that a stored run has, by name. A bot that has not changed gets that very version back.
    """
    findings = Findings()
    for broken in config.broken:
        findings.failed[broken.name] = FailedBot(broken.name, broken.problem, entrant=broken.entrant)
    search_path = hosting.environment()["PATH"]
    for bot in config.bots:
        with findings.noting_failure(bot):
            stored = known.get(bot.name) if known else None
            version = version_of(bot, hosting.private, stored)
            if isinstance(bot, ExternalBot):
                _check_program(bot, bot.env.get("PATH", search_path))
            findings.ready[bot.name] = ReadyBot(bot, version, is_stored=version is stored)
    return findings


def prepare(
    surveyed: Findings,
    config: Config,
    hosting: Hosting,
    copies: Path,
    setups: Sequence[Setup],
    progress: Progress | None = None,
) -> Findings:
    """Copy and build the surveyed bots under `copies`, and greet each at the first table that it supports.

    Raises `MachineError` if the machine is at fault. However it ends, the copies that were finished are kept.
    """
    findings = Findings(failed=dict(surveyed.failed))
    playable = []
    for ready in surveyed.ready.values():
        with findings.noting_failure(ready.bot):
            check_supported(ready.bot, setups)
            playable.append(ready)

    builds = _build_side_by_side(playable, config, hosting, copies, progress)
    for ready in playable:
        with findings.noting_failure(ready.bot):
            built = builds[ready.bot.name].result() if ready.bot.name in builds else ready
            if isinstance(built.bot, ExternalBot) and not hosting.debugging:  # A debugger should see it start once.
                try_handshake(built.bot, next(filter(built.bot.supports, setups)), hosting)
            findings.ready[ready.bot.name] = built
    return findings


def check_supported(bot: BotSpec, setups: Sequence[Setup]) -> None:
    """Raise `InputError` if the bot's `variants` or `plays` rule out every one of these tables."""
    if not any(map(bot.supports, setups)):
        raise InputError(f"{bot.why_unsupported(setups[0])}. If it can, change 'variants' or 'plays' to say so.")


def try_handshake(bot: BotSpec, setup: Setup, hosting: Hosting) -> None:
    """Start the bot, greet it and dismiss it. Raises the `BotFault` that would forfeit its first game."""
    try:
        with blaming_the_bot_for_its_sandbox(), seated([bot], setup, hosting) as table:
            for player in table.externals:
                player.handshake()
            table.dismiss()
    except BotFault as fault:
        was_started = bool(fault.dialogue)
        if isinstance(bot, ProgramBot) and was_started:
            fault.advice = advice_on_scripts(bot.command, bot.folder, fault.stderr) or fault.advice
        raise


def _check_program(bot: ExternalBot, search_path: str) -> None:
    first_to_run = bot.build or (bot.command if isinstance(bot, ProgramBot) else ())
    if any("node_modules/" in word for word in first_to_run[:2]):
        return  # It may be there once the packages are fetched.
    if bot.build:
        try:
            programs_of(bot.build, bot.folder, search_path)
        except BotFault as fault:
            raise cannot_start_build(fault) from None
    elif isinstance(bot, ProgramBot):
        programs_of(bot.command, bot.folder, search_path)


def _build_side_by_side(
    bots: Sequence[ReadyBot], config: Config, hosting: Hosting, copies: Path, progress: Progress | None
) -> dict[str, Future[ReadyBot]]:
    """The outcome for each bot that has a folder. A failure that is no bot's own stops the rest, and is raised."""
    with_folders = [ready for ready in bots if isinstance(ready.bot, ExternalBot) and ready.bot.owns_folder]
    if not with_folders:
        return {}
    stop = Event()

    def build(ready: ReadyBot) -> ReadyBot:
        return built_copy(ready.bot, ready.version, copies, hosting, config.fetch, is_stored=ready.is_stored, stop=stop)

    pool = ThreadPoolExecutor(config.workers or cores.usable_cores(), thread_name_prefix="sevenup-build")
    try:
        try:
            builds = {ready.bot.name: pool.submit(build, ready) for ready in with_folders}
        except RuntimeError:
            raise OSError(errno.EAGAIN, "cannot start a thread") from None
        pending = set(builds.values())
        while pending:
            finished, pending = wait(pending, _PROGRESS_INTERVAL, FIRST_COMPLETED)
            for future in finished:
                if not isinstance(future.exception(), InputError | BotFault):
                    future.result()
            if progress:
                running = [name for name, future in builds.items() if future.running()]
                progress(len(builds) - len(pending), len(builds), running)
        return builds
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)
