"""Contains a bot with bubblewrap, which gives it namespaces of its own for files, processes and the network."""

import errno
import fcntl
import os
import re
import resource
import shutil
import struct
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from sevenup_cli.runner.sandbox import seccomp, syscalls, toolchains
from sevenup_cli.runner.sandbox.interface import (
    SIGNAL_OFFSET,
    THREAD_ALLOWANCE,
    Confinement,
    OwnGroups,
    Sandbox,
    SandboxError,
    SandboxPolicy,
    empty_sandbox,
    is_merged_into_usr,
    outermost,
)
from sevenup_cli.util.text import quote

_TEMP_FOLDERS = ("/dev/shm", "/tmp")
_SHORTAGES = (errno.ENFILE, errno.EMFILE, errno.ENOMEM, errno.EAGAIN)
"""ENFILE comes first because its text begins with EMFILE's."""
_REMEDIES = (
    (
        r"mount proc",
        "a container that masks parts of /proc forbids it; in Docker, add --security-opt systempaths=unconfined",
    ),
    (r"slave", "AppArmor forbids its mounts; in Docker, add --security-opt apparmor=unconfined"),
    (
        r"uid map|gid map|setgroups|RTM_NEW",
        "user namespaces are restricted; on Ubuntu, set the sysctl kernel.apparmor_restrict_unprivileged_userns to 0",
    ),
    (
        r"namespace",
        "user namespaces are forbidden; in Docker, add --security-opt seccomp=unconfined, and elsewhere see the "
        "sysctls user.max_user_namespaces and kernel.unprivileged_userns_clone",
    ),
)
"""Patterns in what bubblewrap says when it cannot start, and what to do about each."""


class _Features(NamedTuple):
    """The protections that not every bubblewrap gives. Version 0.6 lacks both, and a setuid one refuses both."""

    sized_temp: bool
    no_nested_namespaces: bool


_BEST_FIRST = (_Features(True, True), _Features(True, False), _Features(False, True), _Features(False, False))


class Bubblewrap(Sandbox):
    name = "bubblewrap"
    hides_signals = True

    def unavailable_reason(self) -> str:
        if not shutil.which("bwrap"):
            return "bubblewrap is not installed (on Debian and Ubuntu: apt install bubblewrap)"
        _, problem = _best_features()
        return problem

    def still_works(self) -> bool:
        features, _ = _best_features()
        return not _try_empty_sandbox(features)

    def prepare(
        self, argv: Sequence[str], env: Mapping[str, str], policy: SandboxPolicy, stack: ExitStack
    ) -> Confinement:
        return _Wrapped(argv, env, policy, stack)

    def path_inside(self, own_folder: Path) -> Path:
        return Path("/bot")


class _Wrapped(Confinement):
    """A bot under bubblewrap's two processes: the one that the referee starts, and its child, the sandbox's init."""

    def __init__(self, argv: Sequence[str], env: Mapping[str, str], policy: SandboxPolicy, stack: ExitStack) -> None:
        super().__init__(argv, env)
        self.temp_in_memory = _TEMP_FOLDERS
        self._stack = stack
        self._pid = 0
        self._exit_watch: _ExitWatch | None = None
        self._childs_ends = stack.enter_context(ExitStack())
        self._status_pipe, status = os.pipe()
        stack.callback(os.close, self._status_pipe)
        self._childs_ends.callback(os.close, status)
        os.set_blocking(self._status_pipe, False)
        options = ["--json-status-fd", str(status)]
        self.pass_fds.append(status)
        if (system_calls := _filter_file(self._childs_ends)) is not None:
            options += ["--seccomp", str(system_calls)]
            self.pass_fds.append(system_calls)
        features, _ = _best_features()
        self.argv = _wrap(argv, policy, features, options)

    def started(self, groups: OwnGroups) -> None:
        self._pid = groups.first
        self._childs_ends.close()

    def admit(self, pid: int, parent: int) -> bool:
        if self._pid in (pid, parent):
            return False
        if self._exit_watch is None:  # The first child of the sandbox's init is the bot.
            self._exit_watch = _ExitWatch(pid)
            self._stack.callback(self._exit_watch.close)
        return True

    def exact_status(self, reported: int) -> int | None:
        if reported <= SIGNAL_OFFSET:
            return reported
        status = self._exit_watch.status() if self._exit_watch else None
        return status if status in (reported, SIGNAL_OFFSET - reported) else None

    def command_never_ran(self, stderr: bytes) -> bool:
        return b"bwrap: execvp" in stderr

    def check_formed(self, status: int, stderr: bytes) -> None:
        """Raise `SandboxError` if the sandbox never formed.

        bubblewrap then exits 1, as any bot may, but reports no exit code of the bot's.
        """
        if status != 1 or b"execvp" in stderr:
            return
        with suppress(BlockingIOError):
            if b"exit-code" not in os.read(self._status_pipe, 64 << 10):
                said = quote(stderr.decode(errors="replace").strip(), 200)
                raise SandboxError(f"the sandbox could not be set up ({said}).")


PIDFD_GET_INFO = 0xC040FF0B
PIDFD_INFO_EXIT = 1 << 3
_PIDFD_INFO = struct.Struct("Q52xi")
"""The two fields of Linux's `struct pidfd_info` that are needed: what is asked for or known, and the exit."""


class _ExitWatch:
    """Holds one process open, where the system allows it."""

    def __init__(self, pid: int) -> None:
        self._handle: int | None = None
        if hasattr(os, "pidfd_open"):
            with suppress(OSError):
                self._handle = os.pidfd_open(pid)

    def status(self) -> int | None:
        """Return its exit status, negative for a signal.

        It is `None` if it still runs, or if the system does not say.
        """
        if self._handle is None:
            return None
        try:
            answer = fcntl.ioctl(self._handle, PIDFD_GET_INFO, _PIDFD_INFO.pack(PIDFD_INFO_EXIT, 0))
        except OSError:
            return None
        known, wait_status = _PIDFD_INFO.unpack(answer)
        return os.waitstatus_to_exitcode(wait_status) if known & PIDFD_INFO_EXIT else None

    def close(self) -> None:
        handle = self._handle
        self._handle = None
        if handle is not None:
            os.close(handle)


def _filter_file(stack: ExitStack) -> int | None:
    """Return an open file for bubblewrap's `--seccomp`, if there is a filter for this kind of processor."""
    if not syscalls.knows_this_machine():
        return None
    reader, writer = os.pipe()
    stack.callback(os.close, reader)
    with open(writer, "wb") as pipe:
        pipe.write(seccomp.program(has_namespaces=True))
    return reader


@cache
def _best_features() -> tuple[_Features, str]:
    """Return the most that works here. If nothing does, the second value says why."""
    for features in _BEST_FIRST:
        problem = _try_empty_sandbox(features)
        if not problem:
            return features, ""
    return _BEST_FIRST[0], problem


def _try_empty_sandbox(features: _Features) -> str:
    """Say what is wrong with a sandbox that runs a trivial command. It is empty if all is well.

    A passing shortage raises `OSError` instead: it must end the run, not let the bots out of the sandbox.
    """
    command, policy = empty_sandbox()
    trial = subprocess.run(_wrap(command, policy, features), env={"PATH": os.defpath}, capture_output=True, check=False)
    if trial.returncode == 0:
        return ""
    said = trial.stderr.decode(errors="replace").strip()
    for number in _SHORTAGES:
        if os.strerror(number) in said:
            raise OSError(number, os.strerror(number))
    problem = f"bubblewrap cannot start ({quote(said, 200)})"
    for pattern, remedy in _REMEDIES:
        if re.search(pattern, said):
            return f"{problem}; {remedy}"
    return problem


def _wrap(command: Sequence[str], policy: SandboxPolicy, features: _Features, options: Sequence[str] = ()) -> list[str]:
    """Return the words that run `command` inside bubblewrap, with these further `options`."""
    words = [shutil.which("bwrap") or "bwrap", *options, "--unshare-all", "--die-with-parent", "--cap-drop", "ALL"]
    if features.no_nested_namespaces:
        words += ["--unshare-user", "--disable-userns"]
    words += ["--proc", "/proc", "--dev", "/dev"]
    for temp_folder in _TEMP_FOLDERS:
        if features.sized_temp:
            words += ["--size", str(policy.temp_size)]
        words += ["--tmpfs", temp_folder]
    words += _mounts(policy)
    # The bot's variables are set inside, so that `LD_PRELOAD` and the like never reach bubblewrap itself.
    for name, value in {"HOME": "/tmp", "TMPDIR": "/tmp", **policy.env}.items():
        words += ["--setenv", name, value]
    return [*words, "--chdir", str(policy.cwd), "--", *_fork_guard(policy.processes), *command]


def _mounts(policy: SandboxPolicy) -> list[str]:
    """Return the options that lay out the files. A later mount covers an earlier one."""
    words = []
    readable = outermost(policy.readable)
    for path in readable:
        if is_merged_into_usr(path):
            words += ["--symlink", os.readlink(path), str(path)]
        else:
            words += ["--ro-bind", str(path), str(path)]

    masks = policy.masks()
    masked_folders = [path for path in masks if path.is_dir()]
    for path in masks:
        if path in masked_folders:
            words += ["--tmpfs", str(path)]
        else:
            words += ["--ro-bind", os.devnull, str(path)]
    needed_under_masks = [path for path in policy.readable if any(toolchains.starts_with(path, mask) for mask in masks)]
    for path in outermost(needed_under_masks):
        if path not in masks:
            words += ["--ro-bind", str(path), str(path)]

    if policy.own_folder:
        words += ["--bind" if policy.writable else "--ro-bind", str(policy.own_folder), str(policy.cwd)]
    else:
        words += ["--dir", str(policy.cwd)]
    for path in (*masked_folders, Path("/dev"), Path("/")):
        words += ["--remount-ro", str(path)]
    return words


def _fork_guard(processes: int) -> list[str]:
    """Return a hard stop for a fork bomb, which can outrun polling. Linux counts it per sandbox from 5.14 on."""
    release = tuple(int(part) for part in re.findall(r"\d+", os.uname().release)[:2])
    if release < (5, 14) or not os.path.exists("/usr/bin/prlimit"):
        return []
    most = processes + THREAD_ALLOWANCE
    _, ceiling = resource.getrlimit(resource.RLIMIT_NPROC)
    if ceiling != resource.RLIM_INFINITY:
        most = min(most, ceiling)  # Nobody in a sandbox may raise a limit.
    return ["/usr/bin/prlimit", f"--nproc={most}", "--core=0", "--"]
