"""Confines a new process with Landlock and a seccomp filter, which need no package and no privilege.

Only what Landlock had in Linux 6.2 is used, and the filter does the rest. So every later kernel behaves alike.
"""

import ctypes
import os
import re
import resource
import socket
import stat
import struct
import subprocess
import tempfile
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from functools import cache, partial
from pathlib import Path

from sevenup_cli.runner.sandbox import seccomp
from sevenup_cli.runner.sandbox.interface import Confinement, Sandbox, SandboxPolicy, empty_sandbox
from sevenup_cli.util.files import remove

_VERSION = 3
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_ASK_VERSION = _PATH_BENEATH = _SET_FILTER = 1
_WITH_LISTENER, _WAIT_FOR_ANSWERS = 1 << 3, 1 << 5
_NO_NEW_PRIVILEGES = 38
_CAPABILITIES_VERSION = 0x20080522

_EXECUTE, _WRITE_FILE, _READ_FILE, _LIST, _TRUNCATE = 1 << 0, 1 << 1, 1 << 2, 1 << 3, 1 << 14
_EVERYTHING = (1 << 15) - 1
_READ = _EXECUTE | _READ_FILE | _LIST
_FOR_FILES = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE
_DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom")
_ABOUT_THE_MACHINE = ("/proc/cpuinfo", "/proc/meminfo", "/proc/stat")
_libc = ctypes.CDLL(None, use_errno=True)


_WITHOUT_GIT = {"GIT_CONFIG_NOSYSTEM": "1", "GOFLAGS": "-buildvcs=false"}
"""Under Landlock, git and Go would find settings and repositories that they may not read, and give up."""


class Landlock(Sandbox):
    name = "landlock"

    def unavailable_reason(self) -> str:
        return _try_empty_sandbox()

    def still_works(self) -> bool:
        return not _try_empty_sandbox.__wrapped__()

    def prepare(
        self, argv: Sequence[str], env: Mapping[str, str], policy: SandboxPolicy, stack: ExitStack
    ) -> Confinement:
        return _Landlocked(argv, env, policy, stack)

    def advice_on(self, output: bytes) -> str:
        if re.search(rb"Permission denied|EACCES", output):
            return "In the sandbox a bot reads only its own files, and can write only to its temp folder ($TMPDIR)."
        return ""


class _Landlocked(Confinement):
    def __init__(self, argv: Sequence[str], env: Mapping[str, str], policy: SandboxPolicy, stack: ExitStack) -> None:
        temp = Path(tempfile.mkdtemp(prefix="sevenup-temp-")).resolve()
        stack.callback(remove, temp)
        own = [policy.own_folder.resolve()] if policy.own_folder else []
        self._writable = [temp, *own] if policy.writable else [temp]
        env = {**env, "HOME": str(temp), "TMPDIR": str(temp), **_WITHOUT_GIT, **policy.env}
        java_options = env.get("JAVA_TOOL_OPTIONS", "")
        env["JAVA_TOOL_OPTIONS"] = f'-XX:-UsePerfData "-Djava.io.tmpdir={temp}" {java_options}'
        super().__init__(argv, env)
        self.temp_on_disk = [temp]

        masks = policy.masks()
        readable = {Path(os.path.realpath(path)) for path in policy.readable if path not in masks}
        ruleset = new_ruleset([*readable, *own], {*policy.hidden, temp.parent}, self._writable)
        stack.callback(os.close, ruleset)
        self._stack = stack
        self._ours, theirs = map(stack.enter_context, socket.socketpair())
        self.preexec_fn = partial(confine, ruleset, seccomp.program(has_namespaces=False), theirs)

    def started(self, pid: int) -> None:
        self._group = pid
        _, (self.listener,), _, _ = socket.recv_fds(self._ours, 1, 1)
        self._stack.callback(os.close, self.listener)

    def serve(self) -> None:
        assert self.listener is not None
        seccomp.answer(self.listener, self._group, self._writable)


@cache
def _try_empty_sandbox() -> str:
    if problem := _kernel_problem():
        return problem
    command, policy = empty_sandbox()
    with ExitStack() as stack, suppress(subprocess.SubprocessError):
        subprocess.run(command, preexec_fn=_Landlocked(command, {}, policy, stack).preexec_fn, check=True)
        return ""
    return "Landlock or its seccomp filter is refused here"


def _kernel_problem() -> str:
    """Why this kernel cannot confine a bot in this way. It is empty if it can."""
    if not seccomp.knows_this_machine():
        return "Landlock is used only on 64-bit x86 and Arm"
    with suppress(OSError):
        if _call(_CREATE_RULESET, None, 0, _ASK_VERSION) >= _VERSION:
            return ""
    return "Landlock is off, or older than that of Linux 6.2"


def new_ruleset(readable: Iterable[Path], hidden: Collection[Path], writable: Iterable[Path]) -> int:
    """An open ruleset that allows these paths, which must hold no links, but for the `hidden` ones inside them."""
    ruleset = _call(_CREATE_RULESET, struct.pack("Q", _EVERYTHING), 8, 0)
    around_hidden = {folder for path in hidden for folder in path.parents}
    try:
        for root in (*readable, *map(Path, _ABOUT_THE_MACHINE)):
            for path, rights in _readable_parts(root, hidden, around_hidden):
                _allow(ruleset, path, rights)
        for path in (*writable, *map(Path, _DEVICES)):
            _allow(ruleset, path, _EVERYTHING)
    except BaseException:
        os.close(ruleset)
        raise
    return ruleset


def _readable_parts(path: Path, hidden: Collection[Path], around_hidden: set[Path]) -> Iterator[tuple[Path, int]]:
    """Landlock cannot take a path out of a folder that it allows. So such a folder's other parts are allowed singly."""
    if path not in around_hidden:
        yield path, _READ
        return
    yield path, _LIST
    with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
        for part in path.iterdir():
            if part not in hidden:
                yield from _readable_parts(part, hidden, around_hidden)


def _allow(ruleset: int, path: Path, rights: int) -> None:
    """A link is not followed: what it leads to is allowed, or not, in its own right."""
    with suppress(FileNotFoundError, PermissionError):
        file = os.open(path, seccomp.O_PATH | os.O_NOFOLLOW)
        try:
            if not stat.S_ISDIR(os.fstat(file).st_mode):
                rights &= _FOR_FILES
            if rights:
                _call(_ADD_RULE, ruleset, _PATH_BENEATH, struct.pack("=Qi", rights, file), 0)
        finally:
            os.close(file)


def confine(ruleset: int, program: bytes, referee: socket.socket) -> None:
    """Run in the new process, just before its command. It sends the `referee` the listener of its seccomp filter."""
    _allow(ruleset, Path(f"/proc/{os.getpid()}"), _READ)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    _checked(_libc.prctl(*map(ctypes.c_long, (_NO_NEW_PRIVILEGES, 1, 0, 0, 0))))
    _checked(_libc.capset(struct.pack("Ii", _CAPABILITIES_VERSION, 0), bytes(24)))
    _call(_RESTRICT_SELF, ruleset, 0)
    steps = ctypes.create_string_buffer(program)
    described = struct.pack("HP", len(program) // seccomp.INSTRUCTION.size, ctypes.addressof(steps))
    listener = _call(seccomp.number_of("seccomp"), _SET_FILTER, _WITH_LISTENER | _WAIT_FOR_ANSWERS, described)
    referee.sendmsg([b"."], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, struct.pack("i", listener))])


def _call(*words: int | bytes | None) -> int:
    return _checked(_libc.syscall(*(ctypes.c_long(word) if isinstance(word, int) else word for word in words)))


def _checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result
