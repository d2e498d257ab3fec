"""What every sandbox is told, and what it gives back."""

import os
import shutil
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import ClassVar, Protocol

import psutil

from sevenup_cli.errors import MachineError
from sevenup_cli.runner.sandbox import toolchains
from sevenup_cli.util.values import MEGABYTE

SIGNAL_OFFSET = 128
THREAD_ALLOWANCE = 512
"""How many threads a sandboxed bot may have, beyond one for each process that it is allowed."""


class SandboxError(MachineError):
    """The sandbox could not be set up, so the command never ran."""


@dataclass(frozen=True)
class SandboxPolicy:
    """What one sandboxed process may see and use.

    It sees the `readable` paths, except for any `hidden` paths inside them. If there is an `own_folder`, it appears
    as `cwd`, and is read-only unless `writable` is set. `temp_size` is in bytes. `env` holds the variables that are
    set for the bot alone, and never for a program that starts the sandbox. The bot cannot start without the
    `needed` paths, so a sandbox that cannot show them has failed.
    """

    cwd: Path
    readable: Sequence[Path]
    temp_size: int
    processes: int
    hidden: Sequence[Path] = ()
    own_folder: Path | None = None
    writable: bool = False
    env: Mapping[str, str] = field(default_factory=dict)
    needed: Sequence[Path] = ()

    def masks(self) -> list[Path]:
        """List the places where hidden paths would show through readable folders, under those folders' names."""
        masks = []
        hidden_names = [str(path) for path in self.hidden]
        for mount in outermost(self.readable):
            if is_merged_into_usr(mount):
                continue
            prefix = os.path.realpath(mount) + os.sep
            inside = [name for name in hidden_names if name.startswith(prefix) and os.path.exists(name)]
            masks += [mount / name.removeprefix(prefix) for name in inside]
        return outermost(masks)


class OwnGroups(Protocol):
    """The process groups of one bot, which the referee pauses and ends. `first` is also its first process's id."""

    first: int

    def add(self, group: int) -> None: ...

    def __contains__(self, group: int) -> bool: ...


class Confinement:
    """How to start one process in its sandbox, and what the sandbox knows of it afterwards.

    Give `argv`, `env`, `pass_fds`, `close_fds` and `preexec_fn` to `Popen`, and then call `started`. If there is a
    `listener`, call `serve` whenever that file is ready to be read. The bot's temp folders are either `temp_on_disk`,
    as the referee names them, or `temp_in_memory`, as the bot names them.

    This class itself confines nothing.
    """

    def __init__(self, argv: Sequence[str], env: Mapping[str, str]) -> None:
        self.argv = argv
        self.env = env
        self.pass_fds: list[int] = []
        self.close_fds = True
        self.preexec_fn: Callable[[], None] | None = None
        self.listener: int | None = None
        self.temp_on_disk: Sequence[Path] = ()
        self.temp_in_memory: Sequence[str] = ()

    def started(self, groups: OwnGroups) -> None:
        """Finish the set-up, now that the first process exists."""

    def serve(self) -> None:
        """Answer the system call that waits on `listener`."""

    def admit(self, pid: int, parent: int) -> bool:
        """Take note of a process in the sandbox. Returns whether it is the bot's own, and not the sandbox's."""
        return True

    def exact_status(self, reported: int) -> int | None:
        """Return the bot's true exit status, or `None` if the sandbox hides whether it died of a signal."""
        return reported

    def command_never_ran(self, stderr: bytes) -> bool:
        """Whether the sandbox reports that it could not start the bot's command."""
        return False

    def check_formed(self, status: int, stderr: bytes) -> None:
        """Raise `SandboxError` if the process exited because the sandbox could not be set up."""

    def advice_on(self, output: bytes) -> str:
        """Say how the sandbox may have made the process fail with this output. The text is empty if it has not."""
        return ""


class Sandbox(ABC):
    """One way of containing bots.

    `hides_signals` says that it reports a death by signal N as the status 128 + N. `needs_the_referee` says that the
    referee must answer many of a bot's system calls while it starts.
    """

    name: ClassVar[str]
    hides_signals: ClassVar[bool] = False
    needs_the_referee: ClassVar[bool] = False

    @abstractmethod
    def unavailable_reason(self) -> str:
        """Say why this sandbox cannot be used on this machine. The text is empty if it can."""

    @abstractmethod
    def still_works(self) -> bool:
        """Whether an empty sandbox starts now. Unlike `unavailable_reason`, this tries again each time."""

    @abstractmethod
    def prepare(
        self, argv: Sequence[str], env: Mapping[str, str], policy: SandboxPolicy, stack: ExitStack
    ) -> Confinement:
        """Make the sandbox for one process. It lasts until `stack` closes."""

    def path_inside(self, own_folder: Path) -> Path:
        """Return the path at which a bot sees its own folder."""
        return own_folder


def processes_in(groups: OwnGroups) -> Iterator[int]:
    """Yield the id of each process that is in these groups now."""
    for pid in psutil.pids():
        try:
            group = os.getpgid(pid)
        except (ProcessLookupError, PermissionError):
            continue
        if group in groups:
            yield pid


def empty_sandbox() -> tuple[list[str], SandboxPolicy]:
    """Return a trivial command, and a policy for it. Some systems, such as NixOS, keep `true` outside /usr/bin."""
    true = shutil.which("true", path=os.pathsep.join([os.defpath, *filter(os.path.isabs, os.get_exec_path())]))
    command = [true] if true else [sys.executable, "-I", "-S", "-c", ""]
    readable = [*toolchains.system_paths(), *toolchains.paths_for([Path(command[0])])]
    return command, SandboxPolicy(Path("/tmp"), readable, temp_size=MEGABYTE, processes=8)


def outermost(paths: Iterable[Path]) -> list[Path]:
    """Sort these paths, and drop those that lie inside another."""
    kept: list[Path] = []
    for path in sorted(set(paths), key=lambda path: path.parts):
        if not kept or not toolchains.starts_with(path, kept[-1]):
            kept.append(path)
    return kept


@cache
def is_merged_into_usr(path: Path) -> bool:
    """Whether this is a link into /usr, as /bin is on most systems."""
    return len(path.parts) == 2 and path.is_symlink() and path.resolve().is_relative_to("/usr")
