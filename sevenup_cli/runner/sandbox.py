"""Wraps a command in bubblewrap: no network, no other processes, and only the files that it needs."""

import errno
import os
import re
import resource
import shutil
import subprocess
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple

from sevenup_cli.errors import MachineError
from sevenup_cli.runner import toolchains
from sevenup_cli.util.text import quote
from sevenup_cli.util.values import MEGABYTE

_THREAD_ALLOWANCE = 512
_SHORTAGES = (errno.ENFILE, errno.EMFILE, errno.ENOMEM, errno.EAGAIN)
"""ENFILE comes first because its text begins with EMFILE's."""
_REMEDIES = (
    (
        r"mount proc",
        "a container that masks parts of /proc forbids it; in Docker, add --security-opt systempaths=unconfined",
    ),
    (
        r"namespace|uid map|gid map|setgroups|RTM_NEW|slave",
        "allow unprivileged user namespaces, which Ubuntu and Docker restrict",
    ),
)
"""Patterns in what bubblewrap says when it cannot start, and what to do about each."""


class SandboxError(MachineError):
    """bubblewrap gave up before it ran the command."""


@dataclass(frozen=True)
class Box:
    """What one sandbox holds.

    `readable` paths appear where they are, except for any `hidden` paths inside them. If there is an `own_folder`,
    it appears as `cwd`, and is read-only unless `writable` is set. `temp_size` is in bytes.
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


def wrap(command: Sequence[str], box: Box) -> list[str]:
    """The words that run `command` inside a sandbox."""
    features, _ = _best_features()
    return _wrap(command, box, features)


def obstacle() -> str:
    """Why the sandbox cannot be used here. It is empty if it can."""
    if sys.platform != "linux":
        return "it needs Linux"
    if not shutil.which("bwrap"):
        return "bubblewrap is not installed (on Debian and Ubuntu: apt install bubblewrap)"
    _, problem = _best_features()
    return problem


def still_works() -> bool:
    """Whether an empty sandbox starts now. Unlike `obstacle`, this tries again each time."""
    features, _ = _best_features()
    return not _try_empty_sandbox(features)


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
    command = _trivial_command()
    readable = [*toolchains.system_paths(), *toolchains.paths_for([Path(command[0])])]
    box = Box(Path("/tmp"), readable, temp_size=MEGABYTE, processes=8)
    trial = subprocess.run(_wrap(command, box, features), env={"PATH": os.defpath}, capture_output=True, check=False)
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


def _wrap(command: Sequence[str], box: Box, features: _Features) -> list[str]:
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


def _trivial_command() -> list[str]:
    """Some systems, such as NixOS, keep `true` outside /bin and /usr/bin."""
    folders = [os.defpath, *filter(os.path.isabs, os.get_exec_path())]
    if true := shutil.which("true", path=os.pathsep.join(folders)):
        return [true]
    return [sys.executable, "-I", "-S", "-c", ""]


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
        for name in hidden_names:
            if name.startswith(prefix) and os.path.exists(name):
                masks.append(mount / name.removeprefix(prefix))
    return _outermost(masks)


@cache
def _is_merged_into_usr(path: Path) -> bool:
    """Whether this is a link such as /bin on most systems, which is made again in the sandbox rather than mounted."""
    return len(path.parts) == 2 and path.is_symlink() and path.resolve().is_relative_to("/usr")
