"""Finds the real programs behind a version manager's shims, such as those of pyenv, rbenv, asdf and mise.

A shim works out which version is meant each time that it starts, which takes longer than starting Python.
"""

import os
import re
import shutil
import subprocess
from collections.abc import Mapping
from functools import cache
from pathlib import Path

_PATIENCE = 60.0
_INTERPRETERS = ("python3", "python", "node", "ruby", "java")
_VERSION_FILES = (".python-version", ".ruby-version", ".node-version", ".java-version")
_HANDS_OVER_TO = re.compile(rb'^exec "?(/[^"\n]*env)"? exec ', re.MULTILINE)
"""The last line of a shim of pyenv, or of a manager like it."""


def past_shims(env: Mapping[str, str], folder: Path, is_trusted: bool) -> str:
    """Return a PATH that leads straight to the interpreters which shims would choose for a bot in `folder`.

    The manager runs outside the sandbox, so it is never shown the folder of a bot that is not trusted. If such a bot
    has a file that chooses a version, it keeps the shims.
    """
    if not is_trusted and any(os.path.lexists(folder / name) for name in _VERSION_FILES):
        return env["PATH"]
    return _past_shims(tuple(env.items()), folder if is_trusted else Path(folder.anchor))


@cache
def _past_shims(variables: tuple[tuple[str, str], ...], cwd: Path) -> str:
    env = dict(variables)
    folders = env["PATH"].split(os.pathsep)
    if not any(Path(folder).name == "shims" for folder in folders):
        return env["PATH"]
    for name in _INTERPRETERS:
        shim = Path(shutil.which(name, path=os.pathsep.join(folders)) or "")
        if shim.parent.name != "shims" or str(shim.parent) not in folders:
            continue
        manager = _manager_of(shim, env["PATH"]) or _manager_like_pyenv(shim)
        program = _ask(manager, name, env, cwd) if manager else None
        if program is None:
            continue
        if os.path.dirname(program) in folders:  # The system's own version is chosen.
            folders.remove(str(shim.parent))
            folders.append(str(shim.parent))
        else:
            folders.insert(folders.index(str(shim.parent)), os.path.dirname(program))
    return os.pathsep.join(folders)


@cache
def without_shims(search_path: str) -> str:
    """Return a PATH in which the shims of asdf and mise are replaced by the folders of the real programs.

    Those shims do not work without the user's home folder.
    """
    folders = []
    for folder in search_path.split(os.pathsep):
        folders += _real_folders(Path(folder), search_path) or [folder]
    return os.pathsep.join(folders)


def _real_folders(folder: Path, search_path: str) -> list[str]:
    """Return where the shims in `folder` lead. It is empty for any other kind of folder."""
    if folder.name != "shims" or not folder.is_absolute() or not os.access(folder, os.R_OK):
        return []
    real_folders: list[str] = []
    for shim in sorted(folder.glob("*")):
        if any(os.path.exists(os.path.join(found, shim.name)) for found in real_folders):
            continue
        manager = _manager_of(shim, search_path)
        if manager and (program := _ask(manager, shim.name)):
            real_folders.append(os.path.dirname(program))
    return real_folders


def _manager_of(shim: Path, search_path: str) -> str | None:
    """Return the version manager that a shim belongs to.

    A mise shim is a link to mise. An asdf shim is a script that names its plugin in a comment.
    """
    if shim.is_symlink() and Path(os.readlink(shim)).name == "mise":
        return str(shim.parent / os.readlink(shim))
    if b"# asdf-plugin:" not in _start_of(shim):
        return None
    return shutil.which("asdf", path=os.pathsep.join([search_path, str(shim.parents[1] / "bin")]))


def _manager_like_pyenv(shim: Path) -> str | None:
    line = _HANDS_OVER_TO.search(_start_of(shim))
    return os.fsdecode(line[1]) if line else None


def _start_of(shim: Path) -> bytes:
    try:
        with shim.open("rb") as file:
            return file.read(2048)
    except OSError:
        return b""


def _ask(manager: str, name: str, env: Mapping[str, str] | None = None, cwd: Path | None = None) -> str | None:
    """Return the program that a shim would run, or `None` if no version of it is chosen."""
    try:
        answer = subprocess.run(
            [manager, "which", name], stdin=subprocess.DEVNULL, capture_output=True, timeout=_PATIENCE, env=env, cwd=cwd
        )
    except (FileNotFoundError, PermissionError, subprocess.TimeoutExpired):
        return None
    program = os.fsdecode(answer.stdout).strip()
    if answer.returncode == 0 and os.path.isabs(program) and os.path.isfile(program):
        return program
    return None
