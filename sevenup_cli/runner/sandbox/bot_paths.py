"""Where a bot's paths lead under Landlock, and the only ways in which the referee reaches a file for the bot.

The bot can swap a path or a link at any moment. So the referee first holds a file open, then checks where that file
lies, and acts only on what it holds.
"""

import errno
import os
import re
import struct
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from sevenup_cli.runner.sandbox.notification import Notification
from sevenup_cli.runner.sandbox.syscalls import AT_FDCWD, AT_SYMLINK_NOFOLLOW, syscall, without_overriding_permissions

RESOLVE_NO_MAGICLINKS = 2
_OPEN_HOW = struct.Struct("QQQ")
_MOST_LINKS = 40
_WORKING_FOLDER = "/proc/self/cwd/"
_NAMELESS = re.compile(r"(pipe|socket):\[|/memfd:")
"""How Linux begins the description of an open file that lies in no folder."""


class NotOwn(PermissionError):
    """The bot may see a file, but not change it."""


class BotPaths:
    """The files of one bot process.

    It starts in `cwd`. `shown` are the paths that it may read, and `writable` its own folders. `redirected` gives its
    own folder for each of `/tmp` and `/dev/shm`.
    """

    def __init__(
        self, shown: Collection[Path], cwd: Path, writable: Sequence[Path], redirected: Mapping[str, Path]
    ) -> None:
        self._shown = tuple(f"{path}/" for path in shown)
        above = {folder for path in {cwd, *(path.parent for path in shown)} for folder in (path, *path.parents)}
        self._above_shown = set(map(str, above)) - redirected.keys()
        self._writable = tuple(f"{folder}/" for folder in writable)
        self._real_folders = {name: str(folder) for name, folder in redirected.items()}
        self._marked_folders = {name: f"{folder.parent}/./{folder.name}" for name, folder in redirected.items()}

    # Where a path leads.

    def redirect(self, path: str) -> str | None:
        """Return the real path for one that leads through /tmp or /dev/shm, and `None` for any other."""
        path, is_redirected = self._resolve(path)
        return path if is_redirected else None

    def look_up(self, path: str) -> str | None:
        """Like `redirect`, but raises `FileNotFoundError` for a path that the bot may not see."""
        path, is_redirected = self._resolve(path)
        if is_redirected:
            return path
        if not path.startswith("/") or f"{path}/".startswith(("/proc/", "/dev/")) or self._is_shown(path):
            return None
        with suppress(OSError), _holding(path) as file:
            if self._is_shown(_real_path(file)):  # A link leads there.
                return None
        raise FileNotFoundError(errno.ENOENT, "hidden")

    def stored_target(self, target: str) -> str:
        """Return what a link must hold, so that the kernel can follow it to a target under /tmp or /dev/shm.

        `/tmp/a` becomes something like `/tmp/sevenup-temp-x/./tmp/a`. The `/.` marks it for `given_target`.
        """
        stored = _moved(target, self._marked_folders)
        return stored if stored and not self._is_shown(target) else target

    def given_target(self, stored: str) -> str:
        """Undo `stored_target`."""
        return _moved_back(stored, self._marked_folders)

    def leads_out(self, link: str, target: str) -> bool:
        """Whether the referee could not follow a link at the real path `link`, which lies in /tmp or /dev/shm."""
        if target.startswith("/"):
            return target.startswith(("/proc/", "/dev/fd/", "/dev/std"))
        end = os.path.normpath(os.path.join(os.path.dirname(link), target))
        return _moved_back(end, self._real_folders) == end

    def _resolve(self, path: str) -> tuple[str, bool]:
        """Return the referee's name for a path, without any `..`, and whether it led through /tmp or /dev/shm."""
        if not path.startswith("/") or path.startswith(("/proc/", "/dev/fd/")):
            return path, False  # These mean something else to the referee than to the bot.
        place = ""
        was_redirected = False
        for name in path.split("/"):
            if name == "..":
                own = self._own_file_for(place)
                was_redirected = was_redirected or own is not None
                with _holding(f"{own or place}/.") as folder:
                    real = _real_path(folder)
                place = (_moved_back(real, self._real_folders) if own else real).rpartition("/")[0]
            elif name not in ("", "."):
                place += f"/{name}"
        own = self._own_file_for(place)
        if own or was_redirected:
            return (own or place) + _ending_of(path), True
        return place or "/", False

    def _own_file_for(self, path: str) -> str | None:
        """Return the bot's own file for a path in /tmp or /dev/shm. A shown path in the real /tmp has none."""
        own = _moved(path, self._real_folders)
        return own if own and not self._is_shown(path) else None

    def _is_shown(self, path: str) -> bool:
        return f"{path}/".startswith(self._shown) or path in self._above_shown

    # Holding a file.

    def is_in_own_folder(self, path: str) -> bool:
        return f"{path}/".startswith(self._writable)

    def is_own(self, file: int) -> bool:
        return self.is_in_own_folder(_real_path(file))

    @contextmanager
    def hold_shown(self, path: str, flags: int = 0) -> Iterator[int]:
        """Hold a file open without reading it. Raises `FileNotFoundError` unless the bot may see it."""
        with _holding(path, flags) as file:
            real = _real_path(file)
            if real.startswith("/proc/") or not self._is_shown(real):
                raise FileNotFoundError(errno.ENOENT, "hidden")
            yield file

    @contextmanager
    def hold_own(self, path: str, flags: int = 0) -> Iterator[int]:
        """Like `hold_shown`, but raises `NotOwn` unless the bot may change the file."""
        with self.hold_shown(path, flags) as file:
            if not self.is_own(file):
                raise NotOwn(errno.EACCES, "not the bot's own")
            yield file

    @contextmanager
    def hold_own_descriptor(self, call: Notification, descriptor: int) -> Iterator[int]:
        """Like `hold_own`, for a file that the bot has open. It may also be a pipe, a socket or a memory file."""
        with without_overriding_permissions(), closing_descriptor(os.open(call.path_of(descriptor), os.O_PATH)) as file:
            if not (self.is_own(file) or _NAMELESS.match(_real_path(file))):
                raise NotOwn(errno.EACCES, "not the bot's own")
            yield file

    @contextmanager
    def hold_own_entry(self, path: str) -> Iterator[bytes]:
        """Hold a file's folder, and give a name for the file there. Use it only in calls that follow no link."""
        folder = os.path.dirname(path.rstrip("/"))
        name = path.removeprefix(folder).lstrip("/")
        with self.hold_own(f"{folder}/.") as held:
            yield name_of(held) + b"/" + os.fsencode(name)


@contextmanager
def _holding(path: str, flags: int = 0) -> Iterator[int]:
    """Hold any file open. Links such as `/proc/PID/fd/3` are not followed, since they show another process's files."""
    last_link = os.O_NOFOLLOW if flags & AT_SYMLINK_NOFOLLOW else 0
    how = _OPEN_HOW.pack(os.O_PATH | os.O_CLOEXEC | last_link, 0, RESOLVE_NO_MAGICLINKS)
    with (
        without_overriding_permissions(),
        closing_descriptor(syscall("openat2", AT_FDCWD, os.fsencode(path), how, len(how))) as file,
    ):
        yield file


def named_path(call: Notification, start: int, address: int) -> str:
    """Read a path from the bot's memory, and make it absolute. An empty path stays empty."""
    named = call.read_path(address)
    return named and absolute(call, start, named)


def absolute(call: Notification, start: int, named: str) -> str:
    """Make a path absolute. It is relative to the bot's open folder `start`, which may be `AT_FDCWD`."""
    if named.startswith(_WORKING_FOLDER):
        start, named = AT_FDCWD, named.removeprefix(_WORKING_FOLDER).lstrip("/")
    return named if named.startswith("/") else f"{os.readlink(call.path_of(start))}/{named}"


def end_of_links(path: str) -> str:
    """Follow the link at the end of a path, and any further ones, to a file that need not exist."""
    for _ in range(_MOST_LINKS):
        if not os.path.islink(path):
            return path
        path = os.path.join(os.path.dirname(path), os.readlink(path))
    raise OSError(errno.ELOOP, "too many links")


def name_of(file: int) -> bytes:
    """Return a path that always leads to this open file."""
    return b"/proc/self/fd/%d" % file


def _moved(path: str, folders: Mapping[str, str]) -> str | None:
    """Replace the folder at the start of a path with the one that `folders` gives for it. It is `None` if none fits."""
    for old, new in folders.items():
        if f"{path}/".startswith(f"{old}/"):
            return new + path.removeprefix(old)
    return None


def _moved_back(path: str, folders: Mapping[str, str]) -> str:
    """Undo `_moved`. Any other path stays as it is."""
    return _moved(path, {new: old for old, new in folders.items()}) or path


def _ending_of(path: str) -> str:
    """Return the end of a path that asks for a folder, or nothing if it names a file of any kind."""
    if path.rstrip("/").endswith(("/.", "/..")):
        return "/."
    return "/" if path.endswith("/") else ""


def _real_path(file: int) -> str:
    return os.fsdecode(os.readlink(name_of(file)))


@contextmanager
def closing_descriptor(file: int) -> Iterator[int]:
    try:
        yield file
    finally:
        os.close(file)
