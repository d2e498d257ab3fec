"""Contains a bot with Landlock and a seccomp filter, which need no package and no privilege.

Only what Landlock had in Linux 6.2 is used, and the filter does the rest. So every later kernel behaves alike.
Constants have the kernel's own names: see the manual page landlock(7).
"""

import errno
import os
import resource
import select
import socket
import stat
import struct
import subprocess
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from typing import TypeVar

from sevenup_cli.errors import MachineError
from sevenup_cli.runner.sandbox import landlock_advice, seccomp, syscalls
from sevenup_cli.runner.sandbox.bot_paths import BotPaths
from sevenup_cli.runner.sandbox.file_broker import FileBroker
from sevenup_cli.runner.sandbox.interface import (
    THREAD_ALLOWANCE,
    Confinement,
    OwnGroups,
    Sandbox,
    SandboxPolicy,
    empty_sandbox,
)
from sevenup_cli.runner.sandbox.notification import CONTINUE, PATH_MAX, Notification
from sevenup_cli.runner.sandbox.socket_broker import SocketBroker
from sevenup_cli.runner.sandbox.supervisor import Supervisor
from sevenup_cli.runner.sandbox.syscalls import syscall
from sevenup_cli.util.files import remove
from sevenup_cli.util.text import plain

LANDLOCK_CREATE_RULESET_VERSION = 1
LANDLOCK_RULE_PATH_BENEATH = 1
LANDLOCK_ACCESS_FS_EXECUTE = 1 << 0
LANDLOCK_ACCESS_FS_WRITE_FILE = 1 << 1
LANDLOCK_ACCESS_FS_READ_FILE = 1 << 2
LANDLOCK_ACCESS_FS_READ_DIR = 1 << 3
LANDLOCK_ACCESS_FS_TRUNCATE = 1 << 14
PR_SET_NO_NEW_PRIVS = 38
CLOSE_RANGE_CLOEXEC = 1 << 2

_T = TypeVar("_T")
_ABI_VERSION = 3
_EVERYTHING = (LANDLOCK_ACCESS_FS_TRUNCATE << 1) - 1
_READ = LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR
_FOR_FILES = _READ & ~LANDLOCK_ACCESS_FS_READ_DIR | LANDLOCK_ACCESS_FS_WRITE_FILE | LANDLOCK_ACCESS_FS_TRUNCATE
_DEVICES = [Path("/dev", name) for name in ("null", "zero", "full", "random", "urandom")]
_ABOUT_THE_MACHINE = [
    Path("/proc", name)
    for name in ("cpuinfo", "meminfo", "stat", "loadavg", "uptime", "version", "sys/kernel/random/uuid")
]


class Landlock(Sandbox):
    name = "landlock"
    needs_the_referee = True

    def unavailable_reason(self) -> str:
        return _try_empty_sandbox()

    def still_works(self) -> bool:
        return not _try_empty_sandbox.__wrapped__()

    def prepare(
        self, argv: Sequence[str], env: Mapping[str, str], policy: SandboxPolicy, stack: ExitStack
    ) -> Confinement:
        return _Landlocked(argv, env, policy, stack)


class _Landlocked(Confinement):
    """A bot's first process confines itself just before its command, and sends the referee the filter's listener."""

    def __init__(self, argv: Sequence[str], env: Mapping[str, str], policy: SandboxPolicy, stack: ExitStack) -> None:
        private = Path(tempfile.mkdtemp(prefix="sevenup-temp-")).resolve()
        stack.callback(remove, private)
        self._redirected = {"/tmp": private / "tmp", "/dev/shm": private / "shm"}
        for folder in self._redirected.values():
            folder.mkdir()
        temp = self._redirected["/tmp"]
        env = {**env, "HOME": str(temp), "TMPDIR": str(temp), **policy.env}
        java_options = env.get("JAVA_TOOL_OPTIONS", "")
        env["JAVA_TOOL_OPTIONS"] = f'-XX:-UsePerfData "-Djava.io.tmpdir={temp}" {java_options}'
        super().__init__(argv, env)
        self.temp_on_disk = [private]
        self.preexec_fn = self._confine
        self.close_fds = False

        own = [policy.own_folder.resolve()] if policy.own_folder else []
        masks = policy.masks()
        readable = {_real(path) for path in policy.readable if path not in masks}.union(own)
        self._writable = [private, *own] if policy.writable else [private]
        self._shown = {*policy.readable, *readable, *_DEVICES, private}
        needed = [path for path in map(_real, policy.needed) if _is_under(path, readable)]
        self._needed = [private, *own, *(path for path in needed if not _is_under(path, policy.hidden))]
        self._ruleset = _new_ruleset(readable, {*policy.hidden, private.parent}, self._writable)
        stack.callback(os.close, self._ruleset)
        self._filter = seccomp.program(has_namespaces=False)
        self._attempts: set[landlock_advice.Attempt] = set()
        self._policy = policy
        self._stack = stack
        self._our_end, self._their_end = map(stack.enter_context, socket.socketpair())

    def started(self, groups: OwnGroups) -> None:
        paths = BotPaths(self._shown, self._policy.cwd, self._writable, self._redirected)
        files = FileBroker(paths, groups, self._as_the_bot, self._attempts)
        sockets = SocketBroker(paths, groups, self._as_the_bot, self._attempts)
        self._supervisor = Supervisor(groups, files, sockets, self._policy.processes + THREAD_ALLOWANCE, self._attempts)
        self.receive_listener()

    def serve(self) -> None:
        assert self.listener is not None
        self._supervisor.serve(self.listener)

    def advice_on(self, output: bytes) -> str:
        return landlock_advice.advice_on(output.decode(errors="replace"), self._attempts)

    def receive_listener(self) -> int:
        """Take the listener from the new process.

        Raises `MachineError` if the process has found that Landlock denies a path which its rules allow.
        """
        message, (listener,), _, _ = socket.recv_fds(self._our_end, PATH_MAX, 1)
        self.listener = listener
        self._stack.callback(os.close, listener)
        if denied := os.fsdecode(message[1:]):
            raise MachineError(
                f"the Landlock sandbox does not work on the disk that holds {plain(denied)}. That is so for shared "
                "folders, such as WSL's /mnt/c and those of Docker Desktop. Put the run (--out), TMPDIR and the bots' "
                "programs on a Linux disk, or install bubblewrap."
            )
        return listener

    def _confine(self) -> None:
        """Confine the new process. This runs there, just before its command.

        The referee cannot answer a call until the command has started, and Python may open a file in order to close
        the others. So those are marked here, to close with the start of the command.
        """
        syscall("close_range", 3, -1, CLOSE_RANGE_CLOEXEC)
        _allow(self._ruleset, Path(f"/proc/{os.getpid()}"), _READ)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        _restrict_this_thread(self._ruleset)
        denied = next(filter(_is_denied_by_landlock, self._needed), "")
        listener = seccomp.install(self._filter)
        rights = (socket.SOL_SOCKET, socket.SCM_RIGHTS, struct.pack("i", listener))
        self._their_end.sendmsg([b"." + os.fsencode(denied)], [rights])

    def _as_the_bot(self, function: Callable[[], _T]) -> _T:
        """Call a function with only the bot's rights to files.

        Landlock confines single threads. So this calls the function in a short-lived one, under the bot's rules.
        """

        def confined() -> _T:
            _restrict_this_thread(self._ruleset)
            return function()

        with ThreadPoolExecutor(1) as thread:
            try:
                future = thread.submit(confined)
            except RuntimeError:
                raise OSError(errno.EAGAIN, "the account cannot start more threads") from None
            return future.result()


@cache
def _try_empty_sandbox() -> str:
    """Say what is wrong with a sandbox that runs a trivial command. The text is empty if all is well."""
    if problem := _kernel_problem():
        return problem
    command, policy = empty_sandbox()
    with ExitStack() as stack, suppress(subprocess.SubprocessError):
        confinement = _Landlocked(command, {}, policy, stack)
        trial = stack.enter_context(subprocess.Popen(command, preexec_fn=confinement.preexec_fn, close_fds=False))
        stack.callback(trial.kill)
        listener = confinement.receive_listener()
        poller = select.poll()
        poller.register(listener, select.POLLIN)
        while trial.poll() is None:
            if any(event & select.POLLIN for _, event in poller.poll(10)):
                with suppress(FileNotFoundError):
                    Notification(listener).answer(CONTINUE)
        if trial.returncode == 0:
            return ""
    return "Landlock or its seccomp filter is refused here"


def _kernel_problem() -> str:
    if not syscalls.knows_this_machine():
        return "Landlock is used only on 64-bit x86 and Arm"
    with suppress(OSError):
        if syscall("landlock_create_ruleset", None, 0, LANDLOCK_CREATE_RULESET_VERSION) >= _ABI_VERSION:
            return ""
    return "Landlock is off, or older than that of Linux 6.2"


def _new_ruleset(readable: Iterable[Path], hidden: Collection[Path], writable: Iterable[Path]) -> int:
    """Open a ruleset that allows these paths, which must hold no links, but for the `hidden` ones inside them."""
    ruleset = syscall("landlock_create_ruleset", struct.pack("Q", _EVERYTHING), 8, 0)
    around_hidden = {folder for path in hidden for folder in path.parents}
    try:
        for root in (*readable, *_ABOUT_THE_MACHINE):
            for path, rights in _readable_parts(root, hidden, around_hidden):
                _allow(ruleset, path, rights)
        for path in (*writable, *_DEVICES):
            _allow(ruleset, path, _EVERYTHING)
    except BaseException:
        os.close(ruleset)
        raise
    return ruleset


def _readable_parts(path: Path, hidden: Collection[Path], around_hidden: set[Path]) -> Iterator[tuple[Path, int]]:
    """Yield each path to allow, with its rights.

    Landlock cannot take a path out of a folder that it allows. So such a folder's other parts are allowed singly.
    """
    if path not in around_hidden:
        yield path, _READ
        return
    yield path, LANDLOCK_ACCESS_FS_READ_DIR
    with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
        for part in path.iterdir():
            if part not in hidden:
                yield from _readable_parts(part, hidden, around_hidden)


def _allow(ruleset: int, path: Path, rights: int) -> None:
    """Add a rule. A link is not followed: what it leads to is allowed, or not, in its own right."""
    with suppress(FileNotFoundError, PermissionError):
        file = os.open(path, os.O_PATH | os.O_NOFOLLOW)
        try:
            if not stat.S_ISDIR(os.fstat(file).st_mode):
                rights &= _FOR_FILES
            if rights:
                syscall("landlock_add_rule", ruleset, LANDLOCK_RULE_PATH_BENEATH, struct.pack("=Qi", rights, file), 0)
        finally:
            os.close(file)


def _restrict_this_thread(ruleset: int) -> None:
    syscall("prctl", PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    syscalls.drop_capabilities()
    syscall("landlock_restrict_self", ruleset, 0)


def _is_denied_by_landlock(path: Path) -> bool:
    """Whether Landlock keeps this thread from reading a path.

    `access` asks only about a file's permissions. So if it says yes and `open` says no, Landlock is the cause.
    """
    try:
        os.close(os.open(path, os.O_RDONLY | os.O_NONBLOCK))
    except PermissionError:
        return os.access(path, os.R_OK, effective_ids=True)
    except OSError:
        return False
    return False


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _is_under(path: Path, folders: Collection[Path]) -> bool:
    return any(folder in folders for folder in (path, *path.parents))
