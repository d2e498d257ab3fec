"""Contains a command: no network, no other processes, and only the files that it needs.

A `Box` says what it may see. bubblewrap enforces that where it works, and Landlock elsewhere.
"""

import errno
import os
import re
import resource
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from sevenup_cli.errors import MachineError
from sevenup_cli.runner import groups, landlock, seccomp, toolchains
from sevenup_cli.util.files import remove
from sevenup_cli.util.text import quote
from sevenup_cli.util.values import MEGABYTE, choice

BUBBLEWRAP, LANDLOCK = "bubblewrap", "landlock"
_THREAD_ALLOWANCE = 512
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


class SandboxError(MachineError):
    """The sandbox could not be set up, so the command never ran."""


@dataclass(frozen=True)
class Box:
    """What one sandbox holds.

    `readable` paths appear where they are, except for any `hidden` paths inside them. If there is an `own_folder`,
    it appears as `cwd`, and is read-only unless `writable` is set. `temp_size` is in bytes. Only bubblewrap can
    show a folder at another path than its own.
    """

    cwd: Path
    readable: Sequence[Path]
    temp_size: int
    processes: int
    hidden: Sequence[Path] = ()
    own_folder: Path | None = None
    writable: bool = False
    env: Mapping[str, str] = field(default_factory=dict)


class _Features(NamedTuple):
    """The protections that not every bubblewrap gives. Version 0.6 lacks both, and a setuid one refuses both."""

    sized_temp: bool
    no_nested_namespaces: bool


_BEST_FIRST = (_Features(True, True), _Features(True, False), _Features(False, True), _Features(False, False))


def chosen() -> str:
    """The sandbox that is used here. It is empty if neither works."""
    return next((kind for kind in _kinds_to_try() if not obstacle_to(kind)), "")


def obstacle() -> str:
    """Why no sandbox can be used here. It is empty if one can."""
    return "" if chosen() else ", and ".join(dict.fromkeys(map(obstacle_to, _kinds_to_try())))


def obstacle_to(kind: str) -> str:
    """Why this sandbox cannot be used here. It is empty if it can."""
    if sys.platform != "linux":
        return "it needs Linux"
    if kind == LANDLOCK:
        return _obstacle_to_landlock()
    if not shutil.which("bwrap"):
        return "bubblewrap is not installed (on Debian and Ubuntu: apt install bubblewrap)"
    return _best_features()[1]


def still_works() -> bool:
    """Whether an empty sandbox starts now. Unlike `obstacle`, this tries again each time."""
    if chosen() == LANDLOCK:
        return not _obstacle_to_landlock.__wrapped__()
    return not _try_empty_sandbox(_best_features()[0])


def _kinds_to_try() -> Sequence[str]:
    wanted = os.environ.get("SEVENUP_SANDBOX")
    return [choice(wanted, (BUBBLEWRAP, LANDLOCK), "SEVENUP_SANDBOX")] if wanted else (BUBBLEWRAP, LANDLOCK)


class Landlocked:
    """One process's Landlock sandbox, which lasts until `stack` closes.

    Start the process with `env`, and with `enter` as its `preexec_fn`. Then take its filter's `listener`.
    """

    def __init__(self, box: Box, inherited: Mapping[str, str], stack: ExitStack) -> None:
        self.temp = Path(tempfile.mkdtemp(prefix="sevenup-temp-")).resolve()
        stack.enter_context(groups.removed_if_killed(self.temp))
        stack.callback(remove, self.temp)
        own = [box.own_folder.resolve()] if box.own_folder else []
        self.writable = [self.temp, *own] if box.writable else [self.temp]
        self.env = {**inherited, "HOME": str(self.temp), "TMPDIR": str(self.temp), **_WITHOUT_GIT, **box.env}
        java_options = self.env.get("JAVA_TOOL_OPTIONS", "")
        self.env["JAVA_TOOL_OPTIONS"] = f'-XX:-UsePerfData "-Djava.io.tmpdir={self.temp}" {java_options}'

        masks = _masks(_outermost(box.readable), box.hidden)
        readable = {Path(os.path.realpath(path)) for path in box.readable if path not in masks}
        ruleset = landlock.new_ruleset([*readable, *own], {*box.hidden, self.temp.parent}, self.writable)
        stack.callback(os.close, ruleset)
        self._stack = stack
        self._ours, theirs = map(stack.enter_context, socket.socketpair())
        self.enter = partial(landlock.confine, ruleset, seccomp.program(has_namespaces=False), theirs)

    def listener(self) -> int:
        _, (listener,), _, _ = socket.recv_fds(self._ours, 1, 1)
        self._stack.callback(os.close, listener)
        return listener


_WITHOUT_GIT = {"GIT_CONFIG_NOSYSTEM": "1", "GOFLAGS": "-buildvcs=false"}
"""Under Landlock, git and Go would find settings and repositories that they may not read, and give up."""


@cache
def _obstacle_to_landlock() -> str:
    if problem := landlock.obstacle():
        return problem
    command, box = _empty_sandbox()
    with ExitStack() as stack, suppress(subprocess.SubprocessError):
        subprocess.run(command, preexec_fn=Landlocked(box, {}, stack).enter, check=True)
        return ""
    return "Landlock or its seccomp filter is refused here"


def filter_for_bubblewrap(stack: ExitStack) -> int | None:
    """An open file for bubblewrap's `--seccomp`, if there is a filter for this kind of processor."""
    if not seccomp.knows_this_machine():
        return None
    reader, writer = os.pipe()
    stack.callback(os.close, reader)
    with open(writer, "wb") as pipe:
        pipe.write(seccomp.program(has_namespaces=True))
    return reader


@cache
def _best_features() -> tuple[_Features, str]:
    """The most that works here. If nothing does, the second value says why."""
    for features in _BEST_FIRST:
        problem = _try_empty_sandbox(features)
        if not problem:
            return features, ""
    return _BEST_FIRST[0], problem


def _try_empty_sandbox(features: _Features) -> str:
    """What is wrong with a sandbox that runs a trivial command. It is empty if all is well.

    A passing shortage raises `OSError` instead: it must end the run, not let the bots out of the sandbox.
    """
    command, box = _empty_sandbox()
    trial = subprocess.run(wrap(command, box, features), env={"PATH": os.defpath}, capture_output=True, check=False)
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


def wrap(command: Sequence[str], box: Box, features: _Features | None = None) -> list[str]:
    """The words that run `command` inside bubblewrap, by default with all the features that work here."""
    features = features or _best_features()[0]
    words = [shutil.which("bwrap") or "bwrap", "--unshare-all", "--die-with-parent", "--cap-drop", "ALL"]
    if features.no_nested_namespaces:
        words += ["--unshare-user", "--disable-userns"]
    words += ["--proc", "/proc", "--dev", "/dev"]
    for temp_folder in ("/dev/shm", "/tmp"):
        if features.sized_temp:
            words += ["--size", str(box.temp_size)]
        words += ["--tmpfs", temp_folder]
    words += _mounts(box)
    # The bot's variables are set inside, so that `LD_PRELOAD` and the like never reach bubblewrap itself.
    for name, value in {"HOME": "/tmp", "TMPDIR": "/tmp", **box.env}.items():
        words += ["--setenv", name, value]
    return [*words, "--chdir", str(box.cwd), "--", *_fork_guard(box.processes), *command]


def _mounts(box: Box) -> list[str]:
    """The options that lay out the files. A later mount covers an earlier one."""
    words = []
    readable = _outermost(box.readable)
    for path in readable:
        if _is_merged_into_usr(path):
            words += ["--symlink", os.readlink(path), str(path)]
        else:
            words += ["--ro-bind", str(path), str(path)]

    masks = _masks(readable, box.hidden)
    masked_folders = [path for path in masks if path.is_dir()]
    for path in masks:
        if path in masked_folders:
            words += ["--tmpfs", str(path)]
        else:
            words += ["--ro-bind", os.devnull, str(path)]
    needed_under_masks = [path for path in box.readable if any(toolchains.starts_with(path, mask) for mask in masks)]
    for path in _outermost(needed_under_masks):
        if path not in masks:
            words += ["--ro-bind", str(path), str(path)]

    if box.own_folder:
        words += ["--bind" if box.writable else "--ro-bind", str(box.own_folder), str(box.cwd)]
    else:
        words += ["--dir", str(box.cwd)]
    for path in (*masked_folders, Path("/dev"), Path("/")):
        words += ["--remount-ro", str(path)]
    return words


def _fork_guard(processes: int) -> list[str]:
    """A hard stop for a fork bomb, which can outrun polling. Linux counts it per sandbox from 5.14 on."""
    release = tuple(int(part) for part in re.findall(r"\d+", os.uname().release)[:2])
    if release < (5, 14) or not os.path.exists("/usr/bin/prlimit"):
        return []
    most = processes + _THREAD_ALLOWANCE
    _, ceiling = resource.getrlimit(resource.RLIMIT_NPROC)
    if ceiling != resource.RLIM_INFINITY:
        most = min(most, ceiling)  # Nobody in a sandbox may raise a limit.
    return ["/usr/bin/prlimit", f"--nproc={most}", "--core=0", "--"]


def _empty_sandbox() -> tuple[list[str], Box]:
    """A trivial command, and a box for it. Some systems, such as NixOS, keep `true` outside /bin and /usr/bin."""
    true = shutil.which("true", path=os.pathsep.join([os.defpath, *filter(os.path.isabs, os.get_exec_path())]))
    command = [true] if true else [sys.executable, "-I", "-S", "-c", ""]
    readable = [*toolchains.system_paths(), *toolchains.paths_for([Path(command[0])])]
    return command, Box(Path("/tmp"), readable, temp_size=MEGABYTE, processes=8)


def _outermost(paths: Iterable[Path]) -> list[Path]:
    """These paths in order, without those that lie inside another."""
    kept: list[Path] = []
    for path in sorted(set(paths), key=lambda path: path.parts):
        if not kept or not toolchains.starts_with(path, kept[-1]):
            kept.append(path)
    return kept


def _masks(readable: Sequence[Path], hidden: Sequence[Path]) -> list[Path]:
    """Where hidden paths would show through readable folders, under whatever name those are mounted."""
    masks = []
    hidden_names = [str(path) for path in hidden]
    for mount in readable:
        if _is_merged_into_usr(mount):
            continue
        prefix = os.path.realpath(mount) + os.sep
        inside = [name for name in hidden_names if name.startswith(prefix) and os.path.exists(name)]
        masks += [mount / name.removeprefix(prefix) for name in inside]
    return _outermost(masks)


@cache
def _is_merged_into_usr(path: Path) -> bool:
    """Whether this is a link such as /bin on most systems, which is made again in the sandbox rather than mounted."""
    return len(path.parts) == 2 and path.is_symlink() and path.resolve().is_relative_to("/usr")
