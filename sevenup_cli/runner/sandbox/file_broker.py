"""Makes the files look to a bot under Landlock as they do under bubblewrap.

Landlock can only allow or deny a path. So the referee hears of each call that names one, and does one of these:

- For `/tmp` and `/dev/shm`, it makes the call itself, in folders that belong to this one bot process.
- For the bot's own processes in `/proc`, it opens the file and hands it over.
- For a path that the bot may not see, it answers that there is no such file.
- A file's mode and times are outside Landlock's control. It changes them itself, and only for the bot's own files.
- Otherwise it lets the call continue, and Landlock judges it.

The bot can swap a path or a link at any moment. So the referee first holds a file open, then checks that the file is
the bot's own, and acts only on what it holds. `_held` and `_held_entry` are the only ways to the bot's files.
"""

import ctypes
import errno
import os
import re
import socket
import stat
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from sevenup_cli.runner.sandbox.interface import OwnGroups
from sevenup_cli.runner.sandbox.notification import CONTINUE, Notification, Result, UnreadableMemory, as_int
from sevenup_cli.runner.sandbox.syscalls import AT_EMPTY_PATH, AT_FDCWD, AT_REMOVEDIR, AT_SYMLINK_NOFOLLOW, syscall

_SIZE_OF_STAT = 144 if os.uname().machine == "x86_64" else 128
_SIZE_OF_STATX = 256
_SIZE_OF_TWO_TIMES = 32
_SIZE_OF_SOCKADDR_UN = 110
_PERMISSIONS = 0o777
RENAME_NOREPLACE, RENAME_EXCHANGE = 1, 2
_RENAME_FLAGS = RENAME_NOREPLACE | RENAME_EXCHANGE
_PROC_FILE = re.compile(
    r"/proc/(?P<process>self|thread-self|[0-9]{1,9})(?P<file>(/task/[0-9]+)?(/(auxv|cgroup|cmdline|comm|environ|fd|io"
    r"|limits|maps|mountinfo|mounts|schedstat|smaps|smaps_rollup|stat|statm|status|task))?)"
)
"""The files in /proc that only describe a process. None of them is a link."""


class FileBroker:
    """Answers one bot's calls about files.

    It starts in `cwd`. `shown` are the paths that it may read, and `writable` its own folders. `redirected` gives its
    own folder for each of `/tmp` and `/dev/shm`. `as_the_bot` calls a function with only the bot's rights to files.
    """

    def __init__(
        self,
        shown: Collection[Path],
        cwd: Path,
        writable: Sequence[Path],
        redirected: Mapping[str, Path],
        groups: OwnGroups,
        as_the_bot: Callable[[Callable[[], None]], None],
    ) -> None:
        self._shown = tuple(f"{path}/" for path in shown)
        above = {folder for path in {cwd, *(path.parent for path in shown)} for folder in (path, *path.parents)}
        self._above_shown = set(map(str, above)) - redirected.keys()
        self._writable = tuple(f"{folder}/" for folder in writable)
        self._redirected = redirected
        self._groups = groups
        self._as_the_bot = as_the_bot

    def make(self, call: Notification) -> Result:
        """Answer a call. Raises `OSError` with the error that the bot is to get."""
        try:
            return FILE_CALLS[call.name](self, call, *call.arguments)
        except UnreadableMemory:
            if call.name.startswith(_OUTSIDE_LANDLOCK):
                raise
            return CONTINUE

    # Calls that look a path up.

    def open(self, call: Notification, start: int, address: int, flags: int, mode: int, *_: int) -> Result:
        path = _path(call, start, address)
        flags = as_int(flags)
        if proc_file := _PROC_FILE.fullmatch(path):
            return self._open_in_proc(call, proc_file["process"], proc_file["file"], flags)
        own = self._redirect(path) if flags & os.O_CREAT else self._look_up(path)
        if own is None:
            return CONTINUE
        with _closing(self._open_own(own, flags, mode & _PERMISSIONS)) as file:
            os.set_blocking(file, not flags & os.O_NONBLOCK)
            return call.hand_over(file, flags)

    def stat(self, call: Notification, start: int, address: int, result: int, flags: int, *_: int) -> Result:
        if own := self._look_up(_path(call, start, address)):
            buffer = ctypes.create_string_buffer(_SIZE_OF_STAT)
            with self._held(own, flags) as file:
                syscall("newfstatat", file, b"", buffer, AT_EMPTY_PATH)
            call.write(result, buffer.raw)
            return 0
        return CONTINUE

    def statx(
        self, call: Notification, start: int, address: int, flags: int, mask: int, result: int, *_: int
    ) -> Result:
        if own := self._look_up(_path(call, start, address)):
            buffer = ctypes.create_string_buffer(_SIZE_OF_STATX)
            with self._held(own, flags) as file:
                syscall("statx", file, b"", AT_EMPTY_PATH, mask, buffer)
            call.write(result, buffer.raw)
            return 0
        return CONTINUE

    def access(self, call: Notification, start: int, address: int, mode: int, flags: int, *_: int) -> Result:
        if own := self._look_up(_path(call, start, address)):
            with self._held(own, flags) as file:
                return syscall("faccessat", AT_FDCWD, _name_of(file), mode)
        return CONTINUE

    def readlink(self, call: Notification, start: int, address: int, result: int, size: int, *_: int) -> Result:
        if own := self._look_up(_path(call, start, address)):
            with self._held_entry(own) as entry:
                target = os.readlink(entry)[: as_int(size)]
            call.write(result, target)
            return len(target)
        return CONTINUE

    # Calls that change a folder.

    def mkdir(self, call: Notification, start: int, address: int, mode: int, *_: int) -> Result:
        if own := self._redirect(_path(call, start, address)):
            with self._held_entry(own) as entry:
                return syscall("mkdirat", AT_FDCWD, entry, mode & _PERMISSIONS)
        return CONTINUE

    def unlink(self, call: Notification, start: int, address: int, flags: int, *_: int) -> Result:
        if own := self._redirect(_path(call, start, address)):
            with self._held_entry(own) as entry:
                return syscall("unlinkat", AT_FDCWD, entry, flags)
        return CONTINUE

    def symlink(self, call: Notification, target_address: int, start: int, address: int, *_: int) -> Result:
        if own := self._redirect(_path(call, start, address)):
            target = call.read_path(target_address)
            with self._held_entry(own) as entry:
                return syscall("symlinkat", os.fsencode(self._redirect(target) or target), AT_FDCWD, entry)
        return CONTINUE

    def rename_or_link(self, call: Notification, name: str, places: Sequence[int], flags: int) -> Result:
        """Make the call `name`, which is `renameat2` or `linkat`. `places` are the start and address of two paths."""
        old = _path(call, places[0], places[1])
        new = _path(call, places[2], places[3])
        own_old = self._redirect(old)
        own_new = self._redirect(new)
        if not (own_old or own_new):
            return CONTINUE
        with self._held_entry(own_old or old) as old_entry, self._held_entry(own_new or new) as new_entry:
            return syscall(name, AT_FDCWD, old_entry, AT_FDCWD, new_entry, flags)

    # Calls that change a file.

    def truncate(self, call: Notification, address: int, length: int, *_: int) -> Result:
        if own := self._redirect(_path(call, AT_FDCWD, address)):
            with self._held(own) as file:
                return syscall("truncate", _name_of(file), length)
        return CONTINUE

    def chmod(self, call: Notification, start: int, address: int, mode: int, *_: int) -> Result:
        with self._held(self._target(call, start, address)) as file:
            return syscall("fchmodat", AT_FDCWD, _name_of(file), mode & _PERMISSIONS)

    def chown(self, call: Notification, start: int, address: int, user: int, group: int, flags: int, *_: int) -> Result:
        """Check a change of owner.

        A bot has no right to give a file away. So this succeeds only if it names the present owners.
        """
        with self._held(self._target(call, start, address), flags) as file:
            status = os.fstat(file)
        if as_int(user) not in (-1, status.st_uid) or as_int(group) not in (-1, status.st_gid):
            raise PermissionError(errno.EPERM, "another owner")
        return 0

    def utimensat(self, call: Notification, start: int, address: int, times: int, flags: int, *_: int) -> Result:
        copy = call.read(times, _SIZE_OF_TWO_TIMES).ljust(_SIZE_OF_TWO_TIMES, b"\0") if times else None
        with self._held(self._target(call, start, address), flags) as file:
            return syscall("utimensat", file, b"", copy, AT_EMPTY_PATH)

    def name_socket(self, call: Notification, descriptor: int, address: int, size: int, *_: int) -> Result:
        """Make `bind` or `connect` for a Unix socket in the bot's own folders, as `multiprocessing` needs.

        Landlock does not judge these, so they never continue. A socket of the referee's takes the place of the bot's.
        """
        sockaddr = call.read(address, min(as_int(size), _SIZE_OF_SOCKADDR_UN))
        named = os.fsdecode(sockaddr[2:].partition(b"\0")[0])
        if not named:  # Every program on the machine shares the abstract names, which begin with a zero.
            raise OSError(errno.ENETUNREACH, "an abstract name")
        path = _absolute(call, AT_FDCWD, named)
        flags = call.open_flags(as_int(descriptor))
        with socket.socket(socket.AF_UNIX) as ours:
            ours.setblocking(False)
            if call.name == "bind":
                self._as_the_bot(lambda: ours.bind(self._redirect(path) or path))
            else:
                with self._held(self._look_up(path) or path) as file:
                    ours.connect(_name_of(file))
            ours.setblocking(not flags & os.O_NONBLOCK)
            call.hand_over(ours.fileno(), flags, in_place_of=as_int(descriptor))
        return 0

    # Where a path leads.

    def _is_shown(self, path: str) -> bool:
        return f"{path}/".startswith(self._shown) or path in self._above_shown

    def _redirect(self, path: str) -> str | None:
        """Return the bot's own file for a path in /tmp or /dev/shm, and `None` for any other path."""
        for name, folder in self._redirected.items():
            if f"{path}/".startswith(f"{name}/") and not self._is_shown(path):
                return f"{folder}{path.removeprefix(name)}"
        return None

    def _look_up(self, path: str) -> str | None:
        """Like `_redirect`, but raises `FileNotFoundError` for a path that the bot may not see."""
        own = self._redirect(path)
        if own or not path.startswith("/") or f"{path}/".startswith(("/proc/", "/dev/")) or self._is_shown(path):
            return own
        with suppress(OSError), _closing(os.open(path, os.O_PATH)) as file:
            if self._is_shown(_real_path(file)):  # A link leads there.
                return None
        raise FileNotFoundError(errno.ENOENT, "hidden")

    def _target(self, call: Notification, start: int, address: int) -> str:
        """Return the file whose mode, owner or times are to change. With no path, that is the open file `start`."""
        path = _path(call, start, address) if address else ""
        if not path:
            return f"/proc/{call.thread}/fd/{as_int(start)}"
        return self._redirect(path) or path.replace("/proc/self/", f"/proc/{call.thread}/")

    # The only ways in which the referee reaches a file for the bot.

    @contextmanager
    def _held(self, path: str, flags: int = 0) -> Iterator[int]:
        """Hold a file open without reading it. Raises `PermissionError` unless it lies in the bot's own folders."""
        last_link = os.O_NOFOLLOW if flags & AT_SYMLINK_NOFOLLOW else 0
        with _closing(os.open(path, os.O_PATH | last_link)) as file:
            if not f"{_real_path(file)}/".startswith(self._writable):
                raise PermissionError(errno.EACCES, "not the bot's own")
            yield file

    @contextmanager
    def _held_entry(self, path: str) -> Iterator[bytes]:
        """Hold a file's folder, and give a name for the file there. Use it only in calls that follow no link."""
        folder, name = os.path.split(path)
        if name in ("", ".", ".."):
            raise OSError(errno.EINVAL, "no name")
        with self._held(folder) as held:
            yield _name_of(held) + b"/" + os.fsencode(name)

    def _open_own(self, path: str, flags: int, mode: int) -> int:
        """Open or create one of the bot's own files. That never blocks, as opening a named pipe otherwise would."""
        last_link = AT_SYMLINK_NOFOLLOW if flags & os.O_NOFOLLOW else 0
        flags = flags & ~(os.O_PATH | os.O_NOFOLLOW) | os.O_NONBLOCK  # The kernel cannot hand over an O_PATH file.
        if flags & os.O_CREAT and not os.path.lexists(path):
            with self._held_entry(path) as entry:
                return os.open(entry, flags | os.O_NOFOLLOW, mode)
        with self._held(path, last_link) as file:
            if stat.S_ISLNK(os.fstat(file).st_mode):
                raise OSError(errno.ELOOP, "a link")
            return os.open(_name_of(file), flags, mode)

    def _open_in_proc(self, call: Notification, process: str, name: str, flags: int) -> Result:
        if flags & os.O_ACCMODE != os.O_RDONLY:
            return CONTINUE
        if process == "self":
            process = str(call.process())
        elif process == "thread-self":
            process = f"{call.process()}/task/{call.thread}"
        with _closing(os.open(f"/proc/{process}{name}", os.O_RDONLY | flags & os.O_DIRECTORY)) as file:
            if os.getpgid(int(process.partition("/")[0])) not in self._groups:
                raise FileNotFoundError(errno.ENOENT, "not the bot's own")
            return call.hand_over(file, flags)


def _path(call: Notification, start: int, address: int) -> str:
    """Read a path from the bot's memory, and make it absolute. An empty path stays empty."""
    named = call.read_path(address)
    return named and _absolute(call, as_int(start), named)


def _absolute(call: Notification, start: int, named: str) -> str:
    if not named.startswith("/"):
        link = "cwd" if start == AT_FDCWD else f"fd/{start}"
        named = f"{os.readlink(f'/proc/{call.thread}/{link}')}/{named}"
    path = os.path.normpath(named)
    if "/../" in named and not os.path.isdir(os.path.dirname(path)):
        return named  # A link may come before the `..`, and then only the kernel knows where the path leads.
    return path


def _name_of(file: int) -> bytes:
    """Return a path that always leads to this open file."""
    return b"/proc/self/fd/%d" % file


def _real_path(file: int) -> str:
    return os.fsdecode(os.readlink(_name_of(file)))


@contextmanager
def _closing(file: int) -> Iterator[int]:
    try:
        yield file
    finally:
        os.close(file)


_CREATE = os.O_CREAT | os.O_WRONLY | os.O_TRUNC
FILE_CALLS: dict[str, Callable[..., Result]] = {
    "openat": FileBroker.open,
    "newfstatat": FileBroker.stat,
    "statx": FileBroker.statx,
    "faccessat2": FileBroker.access,
    "readlinkat": FileBroker.readlink,
    "mkdirat": FileBroker.mkdir,
    "unlinkat": FileBroker.unlink,
    "symlinkat": FileBroker.symlink,
    "truncate": FileBroker.truncate,
    "fchmodat": FileBroker.chmod,
    "fchownat": FileBroker.chown,
    "utimensat": FileBroker.utimensat,
    "bind": FileBroker.name_socket,
    "connect": FileBroker.name_socket,
    "renameat2": lambda files, call, *words: files.rename_or_link(call, "renameat2", words, words[4] & _RENAME_FLAGS),
    "linkat": lambda files, call, *words: files.rename_or_link(call, "linkat", words, 0),
    # The older calls are special cases of those above.
    "open": lambda files, call, *words: files.open(call, AT_FDCWD, *words),
    "creat": lambda files, call, path, mode, *_: files.open(call, AT_FDCWD, path, _CREATE, mode),
    "stat": lambda files, call, path, result, *_: files.stat(call, AT_FDCWD, path, result, 0),
    "lstat": lambda files, call, path, result, *_: files.stat(call, AT_FDCWD, path, result, AT_SYMLINK_NOFOLLOW),
    "access": lambda files, call, path, mode, *_: files.access(call, AT_FDCWD, path, mode, 0),
    "faccessat": lambda files, call, start, path, mode, *_: files.access(call, start, path, mode, 0),
    "readlink": lambda files, call, *words: files.readlink(call, AT_FDCWD, *words),
    "mkdir": lambda files, call, *words: files.mkdir(call, AT_FDCWD, *words),
    "unlink": lambda files, call, path, *_: files.unlink(call, AT_FDCWD, path, 0),
    "rmdir": lambda files, call, path, *_: files.unlink(call, AT_FDCWD, path, AT_REMOVEDIR),
    "symlink": lambda files, call, target, path, *_: files.symlink(call, target, AT_FDCWD, path),
    "renameat": lambda files, call, *words: files.rename_or_link(call, "renameat2", words, 0),
    "rename": lambda files, call, old, new, *_: files.rename_or_link(call, "renameat2", _both(old, new), 0),
    "link": lambda files, call, old, new, *_: files.rename_or_link(call, "linkat", _both(old, new), 0),
    "chmod": lambda files, call, *words: files.chmod(call, AT_FDCWD, *words),
    "fchmod": lambda files, call, file, mode, *_: files.chmod(call, file, 0, mode),
    "chown": lambda files, call, path, user, group, *_: files.chown(call, AT_FDCWD, path, user, group, 0),
    "fchown": lambda files, call, file, user, group, *_: files.chown(call, file, 0, user, group, 0),
    "lchown": lambda files, call, *words: files.chown(call, AT_FDCWD, *words[:3], AT_SYMLINK_NOFOLLOW),
}
_OUTSIDE_LANDLOCK = ("chmod", "fchmod", "chown", "lchown", "fchown", "utime", "bind", "connect")
"""The families of calls that Landlock would not judge if they continued."""


def _both(old: int, new: int) -> tuple[int, ...]:
    return AT_FDCWD, old, AT_FDCWD, new
