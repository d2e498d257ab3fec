"""The terms on which external bots run, and the exact process that starts one, inside the sandbox or out."""

import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from sevenup_cli.bots.spec import ClassBot, ExternalBot, ProgramBot
from sevenup_cli.config.settings import Config, Limits
from sevenup_cli.errors import InputError, MachineError
from sevenup_cli.runner import shims
from sevenup_cli.runner.programs import files_of, find_command
from sevenup_cli.runner.sandbox import toolchains
from sevenup_cli.runner.sandbox.choice import best_sandbox, fallback_warning, why_no_sandbox
from sevenup_cli.runner.sandbox.interface import Sandbox, SandboxError, SandboxPolicy
from sevenup_cli.runner.sandbox.none import NO_SANDBOX
from sevenup_cli.runner.sandbox.private_files import private_files_in
from sevenup_cli.util.files import is_in_imported_entry
from sevenup_cli.util.hooks import Warn
from sevenup_cli.util.system import system
from sevenup_cli.util.values import MEGABYTE

BUILD_MEMORY = 2048 * MEGABYTE
BUILD_PROCESSES = 256
BUILD_DISK = 8192 * MEGABYTE
PYTHON_PACKAGES = "fetched-packages"
"""The folder in a bot's copy that holds the packages of its requirements.txt."""
ALLOWED_VARIABLES = (
    "PATH",
    "HOME",
    "LANG",
    "LANGUAGE",
    "LC_ALL",
    "LC_CTYPE",
    "TZ",
    "TMPDIR",
    "LD_LIBRARY_PATH",
    "PYENV_ROOT",
    "PYENV_VERSION",
    "RUSTUP_HOME",
    "RUSTUP_TOOLCHAIN",
    "DOTNET_ROOT",
)
_OFFLINE = {"npm_config_offline": "true", "PIP_NO_INDEX": "1", "CARGO_NET_OFFLINE": "true", "GOPROXY": "off"}
"""With these, a package manager fails at once in the sandbox, where it would otherwise keep trying the network."""
_THREAD_COUNTS = ("OMP_NUM_THREADS", "VECLIB_MAXIMUM_THREADS", "NUMBA_NUM_THREADS")
"""Numeric libraries start a spinning thread for each core, and the bot would be charged for all of them.

OpenBLAS and MKL fall back on the first of these. So a bot can ask for more threads with that, or with their own.
"""
_CLASS_RUNNER = toolchains.PACKAGE / "runner" / "class_runner.py"


@dataclass(frozen=True)
class RunEnvironment:
    """The terms on which the external bots of one command run.

    The sandbox shows the `readable` paths as well as its usual ones. It hides the `private` paths (the run and its
    config) and the files of `rivals`. With `debugging` no limit applies, and the bot's stderr is the referee's own.
    The bots whose names are `trusted` run outside the sandbox. `passed` holds the variables of `pass_env`.
    """

    limits: Limits = field(default_factory=Limits)
    sandboxed: bool = False
    trusted: tuple[str, ...] = ()
    passed: Mapping[str, str] = field(default_factory=dict)
    readable: tuple[Path, ...] = ()
    private: tuple[Path, ...] = ()
    rivals: tuple[Path, ...] = ()
    debugging: bool = False

    def contains(self, bot: ExternalBot) -> bool:
        """Whether this bot runs in the sandbox."""
        return self.sandboxed and bot.name not in self.trusted

    def sandbox_for(self, bot: ExternalBot) -> Sandbox:
        """Return the sandbox in which this bot runs. One that must be contained is never let out unnoticed."""
        if not self.contains(bot):
            return NO_SANDBOX
        sandbox = best_sandbox()
        if sandbox is NO_SANDBOX:
            raise SandboxError(f"the sandbox no longer works: {why_no_sandbox()}.")
        return sandbox

    def sandbox_name(self, bots: Iterable[ExternalBot]) -> str:
        """Name the sandbox that holds these bots. It is `none` only if none of them is contained."""
        return next((self.sandbox_for(bot) for bot in bots if self.contains(bot)), NO_SANDBOX).name

    def inherited_variables(self) -> dict[str, str]:
        """Return what a bot gets of the referee's environment."""
        env = {**_variables([*ALLOWED_VARIABLES, *system.PROGRAM_VARIABLES]), **system.PROGRAM_SETTINGS, **self.passed}
        env.setdefault("PATH", os.defpath)
        if os.path.isdir(rustup := os.path.expanduser("~/.rustup")):
            env.setdefault("RUSTUP_HOME", rustup)  # Otherwise found through HOME, which a build does not share.
        return env


@dataclass(frozen=True)
class Launch:
    """A process that is ready to be started, and the `memory` (in bytes) and number of `processes` that it may use.

    It runs in `sandbox`, under `policy`. `programs` are its program and that program's interpreter. The folders
    that are `written_to`, with any temp folder that the sandbox keeps on disk, may hold `disk` bytes.
    """

    argv: Sequence[str]
    env: Mapping[str, str]
    cwd: Path
    memory: int
    processes: int
    disk: int
    written_to: Sequence[Path]
    programs: Sequence[Path]
    policy: SandboxPolicy
    sandbox: Sandbox = NO_SANDBOX

    @property
    def sandboxed(self) -> bool:
        return self.sandbox is not NO_SANDBOX


def environment_for(config: Config, run_folders: Iterable[Path], warn: Warn) -> RunEnvironment:
    """Return the terms that a config asks for. They hide the run, the config and every bot from every other bot.

    Raises `InputError` if there is no sandbox for bots that need one.
    """
    externals = config.external_bots
    contained = [bot for bot in externals if config.sandbox != "off" and bot.name not in config.trusted]
    sandboxed = bool(contained) and _has_sandbox(config, contained, warn)
    private = list(run_folders)
    if config.file:
        private.append(config.file)
    rivals = [bot.folder for bot in externals] + [bot.folder for bot in config.broken if bot.folder]
    rivals += [file for bot in externals if not bot.owns_folder for file in files_of(bot)]
    return RunEnvironment(
        limits=config.limits,
        sandboxed=sandboxed,
        trusted=config.trusted,
        passed=_variables(config.pass_env),
        readable=config.sandbox_paths,
        private=_resolved(private),
        rivals=_resolved(path for path in rivals if not toolchains.is_shared_tool(path)),
    )


def is_imported(bot: ExternalBot) -> bool:
    """Whether the bot is, or runs a file of, an entry that `sevenup import` made."""
    return any(map(is_in_imported_entry, [bot.folder, *files_of(bot)]))


def without_sandbox_error(where: str, reason: str) -> InputError:
    return InputError(
        f"there is no sandbox {where}: {reason}. Without one, a bot has all your rights, and can read the seed, its "
        "rivals and your home folder. Play on a Linux machine where a sandbox works or, if you trust every bot, "
        "add '--sandbox off' or set 'sandbox: off'."
    )


def _has_sandbox(config: Config, bots: Sequence[ExternalBot], warn: Warn) -> bool:
    """Whether a sandbox works here.

    Only an author's own bots, which are named on the command line, may go without one unasked.
    """
    reason = why_no_sandbox()
    if not reason:
        if config.sandbox == "required" and (warning := fallback_warning()):
            warn(warning)
        return True
    if config.sandbox == "required" or config.lists_its_bots or any(map(is_imported, bots)):
        raise without_sandbox_error("here", reason)
    warn(f"bots run without a sandbox, with all your rights: {reason}. '--sandbox off' silences this.")
    return False


def launch_of(bot: ExternalBot, environment: RunEnvironment, build_home: Path | None = None) -> Launch:
    """Return the process that plays for a bot. Raises a `startup` fault if its program cannot run.

    With `build_home`, an empty folder for caches, it is the process that builds the bot, and may write to its folder.
    """
    command = bot.build
    if build_home is None and isinstance(bot, ProgramBot):
        command = bot.command
    elif build_home is None and isinstance(bot, ClassBot):
        command = (sys.executable, str(_CLASS_RUNNER), bot.file, bot.class_name)
    if not bot.folder.is_dir():
        raise MachineError(f"the folder of {bot.name} ({bot.folder}) is not on this machine. Put it back.")
    building = build_home is not None
    memory = environment.limits.memory
    processes = environment.limits.processes
    if building:
        memory = max(memory, BUILD_MEMORY)
        processes = max(processes, BUILD_PROCESSES)

    sandboxed = environment.contains(bot)
    sandbox = environment.sandbox_for(bot)
    inherited = environment.inherited_variables()
    if sandboxed or building:  # Neither has the organiser's home folder, where shims find their settings.
        inherited["PATH"] = shims.without_shims(inherited["PATH"])
    if build_home and not sandboxed:
        inherited["HOME"] = str(build_home)
    cwd = sandbox.path_inside(bot.folder) if bot.owns_folder else bot.folder
    added = _added_variables(bot, environment, inherited, cwd, memory, building)
    chooses_its_tools = any(name == "PATH" or name.endswith("ENV_VERSION") for name in bot.env)
    if isinstance(bot, ProgramBot) and not (building or chooses_its_tools):
        added["PATH"] = shims.past_shims(inherited, bot.folder, is_trusted=not sandboxed)
    argv, programs = find_command(command, bot.folder, added.get("PATH", inherited["PATH"]))
    readable, hidden = _shown_and_hidden(bot, programs, environment, inherited) if sandboxed else ([], [])
    policy = SandboxPolicy(
        cwd=cwd,
        readable=[*readable, *environment.readable],
        temp_size=memory // 4,
        processes=processes,
        hidden=[*environment.private, *hidden],
        own_folder=bot.folder if bot.owns_folder else None,
        writable=building,
        env=added,
        needed=[bot.folder, *programs, *environment.readable],
    )
    disk = BUILD_DISK if building else memory // 4
    written_to = _resolved([bot.folder, build_home] if build_home else [])
    return Launch(argv, inherited, bot.folder, memory, processes, disk, written_to, programs, policy, sandbox)


def _added_variables(
    bot: ExternalBot, environment: RunEnvironment, inherited: Mapping[str, str], cwd: Path, memory: int, building: bool
) -> dict[str, str]:
    """Return the referee's settings for a bot's tools, and the bot's own `env`, which overrides them."""
    variables = {}
    if not environment.debugging:
        for name, value in _heap_settings(memory).items():
            variables[name] = f"{value} {inherited.get(name, '')}".rstrip()
    if not building:
        variables |= {name: "1" for name in _THREAD_COUNTS if name not in inherited}
    if bot.owns_folder:
        variables["PYTHONDONTWRITEBYTECODE"] = "" if building else "1"
    if environment.contains(bot):
        variables |= _OFFLINE
    variables |= bot.env

    python_path = [variables.get("PYTHONPATH") or inherited.get("PYTHONPATH")]
    if bot.owns_folder and (bot.folder / PYTHON_PACKAGES).is_dir():
        python_path.append(str(cwd / PYTHON_PACKAGES))
    site = toolchains.numpy_site() if isinstance(bot, ClassBot) and not building else None
    if site and not any(map(site.is_relative_to, (sys.prefix, sys.base_prefix))):
        python_path.append(str(site))
    if any(python_path):
        variables["PYTHONPATH"] = os.pathsep.join(filter(None, python_path))
    return variables


def _heap_settings(memory: int) -> dict[str, str]:
    """Return the variables that fit a heap to the memory limit.

    Node and the JVM size their heaps by the machine, and would outgrow the limit before they collect. The JVM is given
    a ceiling for its own choice rather than -Xmx, which would clash with a bot's larger -Xms.
    """
    megabytes = memory // MEGABYTE
    return {
        "NODE_OPTIONS": f"--max-old-space-size={megabytes * 3 // 4}",
        "JAVA_TOOL_OPTIONS": f"-XX:MaxRAMPercentage=100.0 -XX:ErgoHeapSizeLimit={megabytes * 2 // 3}m",
    }


def _shown_and_hidden(
    bot: ExternalBot, programs: Sequence[Path], environment: RunEnvironment, env: Mapping[str, str]
) -> tuple[list[Path], list[Path]]:
    """Return the paths that a bot's sandbox shows, and the runs, configs and other bots that it hides in them."""
    shown = [*toolchains.common_paths(env["PATH"], env.get("LD_LIBRARY_PATH", ""), env.get("RUSTUP_HOME", ""))]
    covered = toolchains.common_tools(env["PATH"])
    if isinstance(bot, ClassBot):
        shown += toolchains.own_python_paths()
        covered += (Path(sys.executable),)
    programs = [program for program in programs if program not in covered]
    private = [path for folder in environment.readable for path in private_files_in(folder)]
    if bot.owns_folder:
        shown += toolchains.paths_for_stranger(programs, environment.private, environment.rivals)
        return [path for path in shown if not toolchains.starts_with(path, bot.folder)], [*environment.rivals, *private]

    files = files_of(bot)
    folders = [bot.folder, *(file.parent for file in files)]
    own = files + [folder for folder in folders if not toolchains.is_broad(folder)]
    real_own = {path.resolve() for path in own}
    private += [path for folder in dict.fromkeys(own) for path in private_files_in(folder)]
    hidden = [path for path in (*environment.rivals, *private) if path not in real_own]
    return [*shown, *toolchains.paths_for(programs), *own], hidden


def _variables(names: Iterable[str]) -> dict[str, str]:
    return {name: os.environ[name] for name in names if name in os.environ}


def _resolved(paths: Iterable[Path]) -> tuple[Path, ...]:
    return tuple(dict.fromkeys(Path(os.path.realpath(path)) for path in paths))
