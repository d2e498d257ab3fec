"""Finds every bot that cannot play, before any does.

`survey` looks at the bots without running or writing anything. `prepare` then copies, builds and greets them.
"""

import errno
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from threading import Event

from sevenup_cli.bots.spec import BotSpec, BrokenBot, ExternalBot, ProgramBot, ReadyBot, Version
from sevenup_cli.config.settings import Config
from sevenup_cli.errors import InputError, MachineError
from sevenup_cli.games.game import Setup
from sevenup_cli.referee.players import BotFault, evidence
from sevenup_cli.runner.diagnosis import gist
from sevenup_cli.runner.launch import RunEnvironment
from sevenup_cli.runner.limits import cores
from sevenup_cli.runner.player import seated
from sevenup_cli.runner.programs import MissingProgram, NoRunBit, advice_on_scripts, find_command
from sevenup_cli.submissions.copies import (
    BuildFailure,
    blaming_the_bot_for_its_sandbox,
    built_copy,
    cannot_start_build,
    explain_failure,
)
from sevenup_cli.submissions.fingerprints import version_of
from sevenup_cli.util.files import shown
from sevenup_cli.util.hooks import SILENT, Hooks, Warn
from sevenup_cli.util.system import system
from sevenup_cli.util.text import count


@dataclass
class InstallResults:
    """Which bots can play and which cannot, by name. `ready` is in the order in which the bots were listed."""

    ready: dict[str, ReadyBot] = field(default_factory=dict)
    failed: dict[str, BrokenBot] = field(default_factory=dict)

    def report(self, skip_broken: bool | None, warn: Warn, config: Config | None = None) -> None:
        """Raise `InputError` if any bot failed, or only warn with `skip_broken`.

        `skip_broken` is `None` for a command that has no such flag.
        """
        if not self.failed:
            return
        listed = "".join(f"\n- {bot.name}: {bot.problem}" for bot in self.failed.values())
        heading = f"{count(len(self.failed), 'bot')} cannot play"
        if skip_broken:
            warn(f"{heading}, and will be left out:{listed}")
            return
        lines = [f"{heading}:{listed}"]
        listed_bots = [bot for bot in config.external_bots if bot.owns_folder] if config else []
        if folders := [bot.folder for bot in listed_bots if bot.name in self.failed]:
            lines.append(f"For details, run: {system.shell_line(['sevenup', 'validate', *map(shown, folders[:3])])}")
        if skip_broken is not None:
            lines.append("To go on without them, add --skip-broken.")
        raise InputError("\n".join(lines))

    def warn_of_identical(self, warn: Warn) -> None:
        """Name the bots that have the same files and settings, each in a folder of its own. Ask this of a survey."""
        names_by_folder: dict[str, dict[Path, str]] = {}
        for name, ready in self.ready.items():
            if isinstance(ready.bot, ExternalBot) and ready.bot.owns_folder:
                names_by_folder.setdefault(ready.version.fingerprint, {}).setdefault(ready.bot.folder, name)
        for *names, last in (group.values() for group in names_by_folder.values() if len(group) > 1):
            warn(f"{', '.join(names)} and {last} are identical: they have the same files and settings.")

    def without(self, names: Collection[str]) -> "InstallResults":
        return InstallResults(
            {name: ready for name, ready in self.ready.items() if name not in names},
            {name: bot for name, bot in self.failed.items() if name not in names},
        )

    def after(self, step: Callable[[ReadyBot], ReadyBot | None]) -> "InstallResults":
        """Take each ready bot through a step, which may return the bot as it then is, or fail it."""
        results = InstallResults(failed=dict(self.failed))
        for name, ready in self.ready.items():
            with results.noting_failure(ready.bot):
                results.ready[name] = step(ready) or ready
        return results

    @contextmanager
    def noting_failure(self, bot: BotSpec) -> Iterator[None]:
        """If the block finds a fault in the bot, note that the bot failed and go on."""
        try:
            yield
        except InputError as error:
            self.failed[bot.name] = BrokenBot(bot.name, str(error), entrant=bot.entrant)
        except BotFault as fault:
            where = f" (at {bot.origin})" if bot.origin else ""
            stderr = "".join(f"\n  | {line}" for line in gist(fault.stderr, 4))
            log = fault.log if isinstance(fault, BuildFailure) else "\n".join(evidence(fault.dialogue, fault.stderr))
            self.failed[bot.name] = BrokenBot(bot.name, f"{fault}{where}{stderr}", None, bot.entrant, log)


def survey(config: Config, environment: RunEnvironment, known: Mapping[str, Version] | None = None) -> InstallResults:
    """Fingerprint each bot, and check that the program which builds or runs it is there.

    `known` holds the versions that a stored run has, by name. A bot that has not changed gets that very version back.
    """
    results = InstallResults(failed={bot.name: bot for bot in config.broken})
    for bot in config.bots:
        with results.noting_failure(bot):
            stored = known.get(bot.name) if known else None
            version = version_of(bot, environment.private, stored)
            with blaming_the_machine_for_a_missing_program(bot, has_played=version is stored):
                check_program(bot, environment)
            results.ready[bot.name] = ReadyBot(bot, version, is_stored=version is stored)
    return results


def prepare(
    surveyed: InstallResults,
    config: Config,
    environment: RunEnvironment,
    copies: Path,
    setups: Sequence[Setup],
    hooks: Hooks = SILENT,
) -> InstallResults:
    """Copy and build the surveyed bots under `copies`, and try each one's handshake at the first table that it
    supports.

    Raises `MachineError` if the machine is at fault. However it ends, the copies that were finished are kept.
    """
    playable = surveyed.after(lambda ready: check_supported(ready.bot, setups))
    builds = _build_side_by_side(playable.ready.values(), config, environment, copies, hooks)

    def after_handshake(ready: ReadyBot) -> ReadyBot:
        built = builds[ready.bot.name].result() if ready.bot.name in builds else ready
        if built.was_repaired:
            hooks.warn(
                f"the run's copy of {ready.bot.name} was damaged or came from another system, and has been made again."
            )
        if isinstance(built.bot, ExternalBot) and not environment.debugging:  # A debugger should see it start once.
            with blaming_the_machine_for_a_missing_program(built.bot, has_played=built.is_stored):
                try_handshake(built.bot, next(filter(built.bot.supports, setups)), environment)
        return built

    return playable.after(after_handshake)


@contextmanager
def blaming_the_machine_for_a_missing_program(bot: BotSpec, has_played: bool) -> Iterator[None]:
    """Blame the machine for a missing program, where that is right.

    If this very version of a bot has played before, a program that it cannot find now has left the machine.
    """
    try:
        yield
    except BotFault as fault:
        cause = fault.__cause__ or fault
        if has_played and isinstance(cause, MissingProgram):
            raise cause.as_machine_error(bot.name) from None
        raise


def check_supported(bot: BotSpec, setups: Sequence[Setup]) -> None:
    """Raise `InputError` if the bot's `variants` or `plays` rule out every one of these tables."""
    if not any(map(bot.supports, setups)):
        raise InputError(f"{bot.why_unsupported(setups[0])}. If it can, change 'variants' or 'plays' to say so.")


def try_handshake(bot: BotSpec, setup: Setup, environment: RunEnvironment) -> None:
    """Start the bot, wait for its handshake, and dismiss it.

    Raises the `BotFault` that would forfeit its first game.
    """
    try:
        with blaming_the_bot_for_its_sandbox(), seated([bot], setup, environment) as table:
            for player in table.externals:
                player.handshake()
            table.dismiss()
    except BotFault as fault:
        was_started = bool(fault.dialogue)
        if isinstance(bot, ProgramBot) and was_started:
            fault.advice = advice_on_scripts(bot.command, bot.folder, fault.stderr) or fault.advice
        if isinstance(bot, ExternalBot):
            explain_failure(bot, fault)
        raise


def check_program(bot: BotSpec, environment: RunEnvironment) -> None:
    """Raise a `startup` fault unless the program that builds the bot, or else the one that runs it, is there."""
    if not isinstance(bot, ExternalBot):
        return
    search_path = bot.env.get("PATH", environment.inherited_variables()["PATH"])
    first_to_run = bot.build or (bot.command if isinstance(bot, ProgramBot) else ())
    if any("node_modules/" in word for word in first_to_run[:2]):
        return  # It may be there once the packages are fetched.
    try:
        if first_to_run:
            find_command(first_to_run, bot.folder, search_path)
    except BotFault as fault:
        if isinstance(fault, NoRunBit) and bot.owns_folder:
            return
        explain_failure(bot, fault)
        if bot.build:
            raise cannot_start_build(fault) from fault
        raise
    except MachineError:
        if not bot.owns_folder:  # Otherwise it is the copy that runs, which may be on another disk.
            raise


def _build_side_by_side(
    bots: Iterable[ReadyBot], config: Config, environment: RunEnvironment, copies: Path, hooks: Hooks
) -> dict[str, Future[ReadyBot]]:
    """Return the outcome for each bot that has a folder.

    A failure that is no bot's own stops the rest, and is raised.
    """
    with_folders = [ready for ready in bots if isinstance(ready.bot, ExternalBot) and ready.bot.owns_folder]
    if not with_folders:
        return {}
    stop = Event()
    builds: dict[str, Future[ReadyBot]] = {}
    first_of_its_kind: dict[str, str] = {}

    def build(ready: ReadyBot, first: Future[ReadyBot] | None) -> ReadyBot:
        twin = first.result() if first else None
        stored = ready.is_stored
        return built_copy(
            ready.bot, ready.version, copies, environment, config.fetch, is_stored=stored, stop=stop, twin=twin
        )

    pool = ThreadPoolExecutor(config.workers or cores.usable_cores(), thread_name_prefix="sevenup-build")
    try:
        try:
            for ready in with_folders:
                name = ready.bot.name
                kind = repr((replace(ready.bot, name="", origin="", options={}), name in environment.trusted))
                builds[name] = pool.submit(build, ready, builds.get(first_of_its_kind.setdefault(kind, name)))
        except RuntimeError:
            raise OSError(errno.EAGAIN, "cannot start a thread") from None
        with hooks.progress(len(builds), 0, "bots") as advance:
            for future in as_completed(builds.values()):
                if not isinstance(future.exception(), InputError | BotFault):
                    future.result()
                advance(1)
        return builds
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)
