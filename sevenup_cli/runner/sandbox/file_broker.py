"""Makes the files look to a bot under Landlock as they do under bubblewrap.

Landlock can only allow or deny a path. So the referee hears of each call that names one, and does one of these:

- For `/tmp` and `/dev/shm`, it makes the call itself, in folders that belong to this one bot process.
- For the bot's own processes in `/proc`, it opens the file and hands it over.
- For a path that the bot may not see, it answers that there is no such file.
- A file's mode and times are outside Landlock's control. It changes them itself, and only for the bot's own files.
- Otherwise it lets the call continue, and Landlock judges it.
"""

import ctypes
import errno
import os
import re
import stat
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from typing import Protocol, TypeVar

from sevenup_cli.runner.sandbox.bot_paths import BotPaths, NotOwn, closing_descriptor, end_of_links, name_of, named_path
from sevenup_cli.runner.sandbox.interface import OwnGroups
from sevenup_cli.runner.sandbox.landlock_advice import Attempt
from sevenup_cli.runner.sandbox.notification import CONTINUE, Notification, Result, as_int
from sevenup_cli.runner.sandbox.syscalls import (
    AT_EACCESS,
    AT_EMPTY_PATH,
    AT_FDCWD,
    AT_REMOVEDIR,
    AT_SYMLINK_FOLLOW,
    AT_SYMLINK_NOFOLLOW,
    syscall,
)

_SIZE_OF_STAT = 144 if os.uname().machine == "x86_64" else 128
_SIZE_OF_STATX = 256
_SIZE_OF_STATFS = 120
_SIZE_OF_TIMES = {"utimensat": 32, "utimes": 32, "utime": 16}
_PERMISSIONS = 0o1777
"""All the bits of a mode but set-user-ID and set-group-ID, which have no effect in a sandbox."""
RENAME_NOREPLACE, RENAME_EXCHANGE = 1, 2
_PROC_FILE = re.compile(
    r"/proc/(?P<process>self|thread-self|[0-9]{1,9})(?P<file>(/task/[0-9]+)?(/(auxv|cgroup|cmdline|comm|environ|fd|io"
    r"|limits|maps|mountinfo|mounts|schedstat|smaps|smaps_rollup|stat|statm|status|task))?)"
)
"""The files in /proc that only describe a process. None of them is a link."""
_OWN_DESCRIPTOR = re.compile(r"(?:/proc/self|/proc/thread-self|/dev)/fd/([0-9]{1,9})")
_CLOSED_PATHS = {
    "/proc": Attempt.LIST_PROCESSES,
    "/dev/ptmx": Attempt.OPEN_TERMINAL,
    **dict.fromkeys(("/", "/etc", "/dev"), Attempt.LIST_SYSTEM_FOLDER),
}
"""What a bot can open only in bubblewrap."""


_T = TypeVar("_T")


class AsTheBot(Protocol):
    """Calls a function with only the bot's rights to files."""

    def __call__(self, function: Callable[[], _T]) -> _T: ...


class FileBroker:
    """Answers one bot's calls about files. `attempts` collects what Landlock keeps it from doing."""

    def __init__(self, paths: BotPaths, groups: OwnGroups, as_the_bot: AsTheBot, attempts: set[Attempt]) -> None:
        self._paths = paths
        self._groups = groups
        self._as_the_bot = as_the_bot
        self._attempts = attempts

    def make(self, call: Notification) -> Result:
        """Answer a call. Raises `OSError` with the error that the bot is to get."""
        return FILE_CALLS[call.name](self, call, *call.arguments)

    # Calls that look a path up.

    def open(self, call: Notification, start: int, address: int, flags: int, mode: int, *_: int) -> Result:
        path = named_path(call, start, address)
        flags = as_int(flags)
        plain_path = os.path.normpath(path)
        if plain_path in _CLOSED_PATHS and not flags & os.O_PATH:
            self._attempts.add(_CLOSED_PATHS[plain_path])
        if plain_path == "/proc/mounts":
            return self._open_in_proc(call, "self", "/mounts", flags)
        if proc_file := _PROC_FILE.fullmatch(plain_path):
            return self._open_in_proc(call, proc_file["process"], proc_file["file"], flags)
        real = self._paths.redirect(path) if flags & os.O_CREAT else self._paths.look_up(path)
        if real is None:
            return CONTINUE
        new = self._create(real, flags) if flags & os.O_CREAT else None
        with closing_descriptor(self._open_existing(real, flags) if new is None else new) as file:
            if new is not None or flags & os.O_TMPFILE == os.O_TMPFILE:
                apply_umask(call, file, mode)
                self._note_if_program(file)
            os.set_blocking(file, not flags & os.O_NONBLOCK)
            return call.hand_over(file, flags)

    def stat(self, call: Notification, start: int, address: int, result: int, flags: int, *_: int) -> Result:
        if real := self._paths.look_up(named_path(call, start, address)):
            buffer = ctypes.create_string_buffer(_SIZE_OF_STAT)
            with self._paths.hold_shown(real, flags) as file:
                syscall("newfstatat", file, b"", buffer, AT_EMPTY_PATH)
            call.write(result, buffer.raw)
            return 0
        return CONTINUE

    def statx(
        self, call: Notification, start: int, address: int, flags: int, mask: int, result: int, *_: int
    ) -> Result:
        if real := self._paths.look_up(named_path(call, start, address)):
            buffer = ctypes.create_string_buffer(_SIZE_OF_STATX)
            with self._paths.hold_shown(real, flags) as file:
                syscall("statx", file, b"", AT_EMPTY_PATH, mask, buffer)
            call.write(result, buffer.raw)
            return 0
        return CONTINUE

    def statfs(self, call: Notification, address: int, result: int, *_: int) -> Result:
        if real := self._paths.redirect(named_path(call, AT_FDCWD, address)):
            buffer = ctypes.create_string_buffer(_SIZE_OF_STATFS)
            with self._paths.hold_shown(real) as file:
                syscall("statfs", name_of(file), buffer)
            call.write(result, buffer.raw)
            return 0
        return CONTINUE

    def access(self, call: Notification, start: int, address: int, mode: int, flags: int, *_: int) -> Result:
        if real := self._paths.look_up(named_path(call, start, address)):
            with self._paths.hold_shown(real, flags) as file:
                return syscall("faccessat2", file, b"", mode, AT_EMPTY_PATH | AT_EACCESS)
        return CONTINUE

    def readlink(self, call: Notification, start: int, address: int, result: int, size: int, *_: int) -> Result:
        path = named_path(call, start, address)
        if real := self._paths.look_up(path) or (self._paths.is_in_own_folder(path) and path):
            with self._paths.hold_shown(real, AT_SYMLINK_NOFOLLOW) as file:
                if as_int(size) <= 0 or not stat.S_ISLNK(os.fstat(file).st_mode):
                    raise OSError(errno.EINVAL, "not a link, or no room")
                target = os.fsencode(self._paths.given_target(os.readlink("", dir_fd=file)))[: as_int(size)]
            call.write(result, target)
            return len(target)
        return CONTINUE

    def chdir(self, call: Notification, address: int, *_: int) -> Result:
        """Refuse a folder under /tmp. The real /tmp will do for /tmp itself, since paths from there are redirected."""
        path = os.path.normpath(named_path(call, AT_FDCWD, address))
        real = self._paths.redirect(path)
        if real is None or path in ("/tmp", "/dev/shm"):
            return CONTINUE
        with self._paths.hold_shown(f"{real}/."):
            self._attempts.add(Attempt.ENTER_TEMP_FOLDER)
        raise OSError(errno.EOPNOTSUPP, "the referee cannot do it for the bot")

    # Calls that change a folder.

    def mkdir(self, call: Notification, start: int, address: int, mode: int, *_: int) -> Result:
        if real := self._paths.redirect(named_path(call, start, address)):
            self._make_entry(call, real, mode, os.mkdir)
            return 0
        return CONTINUE

    def mknod(self, call: Notification, start: int, address: int, mode: int, *_: int) -> Result:
        if real := self._paths.redirect(named_path(call, start, address)):
            kind = stat.S_IFMT(as_int(mode)) or stat.S_IFREG
            if kind not in (stat.S_IFREG, stat.S_IFIFO, stat.S_IFSOCK):
                raise PermissionError(errno.EPERM, "a device")
            self._make_entry(call, real, mode, lambda entry: os.mknod(entry, kind | 0o600))
            return 0
        return CONTINUE

    def unlink(self, call: Notification, start: int, address: int, flags: int, *_: int) -> Result:
        if real := self._paths.redirect(named_path(call, start, address)):
            with self._paths.hold_own_entry(real) as entry:
                return syscall("unlinkat", AT_FDCWD, entry, flags)
        return CONTINUE

    def symlink(self, call: Notification, target_address: int, start: int, address: int, *_: int) -> Result:
        path = named_path(call, start, address)
        real = self._paths.redirect(path)
        given = call.read_path(target_address)
        stored = self._paths.stored_target(given)
        if real is None and stored == given:
            return CONTINUE
        if real and self._paths.leads_out(real, given):
            self._attempts.add(Attempt.LINK_OUT_OF_TEMP)
        with self._paths.hold_own_entry(real or path) as entry:
            return syscall("symlinkat", os.fsencode(stored), AT_FDCWD, entry)

    def rename(self, call: Notification, places: Sequence[int], flags: int) -> Result:
        """Give a file another name. `places` are the start and the address of each of two paths."""
        if paths := self._two_paths(call, places):
            with (
                _copy_if_read_only(),
                self._paths.hold_own_entry(paths[0]) as old,
                self._paths.hold_own_entry(paths[1]) as new,
            ):
                return syscall("renameat2", AT_FDCWD, old, AT_FDCWD, new, flags & (RENAME_NOREPLACE | RENAME_EXCHANGE))
        return CONTINUE

    def link(self, call: Notification, places: Sequence[int], flags: int) -> Result:
        """Give a file a further name. `places` are as for `rename`."""
        if paths := self._two_paths(call, places):
            last_link = 0 if flags & AT_SYMLINK_FOLLOW else AT_SYMLINK_NOFOLLOW
            old_file = self._file_to_change(call, places[0], places[1], last_link | flags & AT_EMPTY_PATH)
            with _copy_if_read_only(), old_file as old, self._paths.hold_own_entry(paths[1]) as new:
                return syscall("linkat", AT_FDCWD, name_of(old), AT_FDCWD, new, AT_SYMLINK_FOLLOW)
        return CONTINUE

    # Calls that change a file.

    def truncate(self, call: Notification, address: int, length: int, *_: int) -> Result:
        if real := self._paths.redirect(named_path(call, AT_FDCWD, address)):
            with self._paths.hold_own(real) as file:
                return syscall("truncate", name_of(file), length)
        return CONTINUE

    def chmod(self, call: Notification, start: int, address: int, mode: int, *_: int) -> Result:
        with self._file_to_change(call, start, address) as file:
            os.chmod(name_of(file), mode & _PERMISSIONS)
            if address and mode & stat.S_IXUSR and self._paths.redirect(named_path(call, start, address)):
                self._note_if_program(file)
        return 0

    def chown(self, call: Notification, start: int, address: int, user: int, group: int, flags: int, *_: int) -> Result:
        """Check a change of owner.

        A bot has no right to give a file away. So this succeeds only if it names the present owners.
        """
        with self._file_to_change(call, start, address, flags) as file:
            status = os.fstat(file)
        if as_int(user) not in (-1, status.st_uid) or as_int(group) not in (-1, status.st_gid):
            raise PermissionError(errno.EPERM, "another owner")
        return 0

    def set_times(self, call: Notification, name: str, start: int, address: int, times: int, flags: int) -> Result:
        """Make the call `name`, which is `utimensat` or one of its older forms."""
        size = _SIZE_OF_TIMES[name]
        copy = call.read(times, size).ljust(size, b"\0") if times else None
        with self._file_to_change(call, start, address, flags) as file:
            if name == "utimensat":
                return syscall(name, file, b"", copy, AT_EMPTY_PATH)
            return syscall(name, name_of(file), copy)

    def _make_entry(self, call: Notification, path: str, mode: int, make: Callable[[bytes], None]) -> None:
        with self._paths.hold_own_entry(path) as entry:
            make(entry)
        with self._paths.hold_own(path) as file:
            apply_umask(call, file, mode)

    def _two_paths(self, call: Notification, places: Sequence[int]) -> tuple[str, str] | None:
        """Return the real forms of a call's two paths, or `None` if neither is redirected."""
        old = named_path(call, places[0], places[1])
        new = named_path(call, places[2], places[3])
        real_old = self._paths.redirect(old)
        real_new = self._paths.redirect(new)
        return (real_old or old, real_new or new) if real_old or real_new else None

    def _file_to_change(
        self, call: Notification, start: int, address: int, flags: int = 0
    ) -> AbstractContextManager[int]:
        """Hold the file that a call is to change. With no path, that is the open file `start`."""
        path = named_path(call, start, address) if address else ""
        if not address or (not path and flags & AT_EMPTY_PATH):
            return self._paths.hold_own_descriptor(call, start)
        if descriptor := _OWN_DESCRIPTOR.fullmatch(path):
            return self._paths.hold_own_descriptor(call, int(descriptor[1]))
        return self._paths.hold_own(self._paths.redirect(path) or path, flags)

    def _note_if_program(self, file: int) -> None:
        mode = os.fstat(file).st_mode
        if stat.S_ISREG(mode) and mode & stat.S_IXUSR:
            self._attempts.add(Attempt.MAKE_TEMP_PROGRAM)

    def _create(self, path: str, flags: int) -> int | None:
        """Create and open a file. Returns `None` if it exists, and `flags` allow that."""
        if not flags & os.O_EXCL:
            if os.path.exists(path):
                return None
            if not flags & os.O_NOFOLLOW:
                path = end_of_links(path)
        try:
            with self._paths.hold_own_entry(path) as entry:
                return os.open(entry, flags & ~os.O_PATH | os.O_EXCL, 0o600)
        except FileExistsError:
            if flags & os.O_EXCL:
                raise
            return None

    def _open_existing(self, path: str, flags: int) -> int:
        with self._paths.hold_shown(path, AT_SYMLINK_NOFOLLOW if flags & os.O_NOFOLLOW else 0) as file:
            kind = stat.S_IFMT(os.fstat(file).st_mode)
            if kind == stat.S_IFIFO and not flags & (os.O_RDWR | os.O_NONBLOCK):
                self._attempts.add(Attempt.WAIT_FOR_TEMP_PIPE)
                raise OSError(errno.EOPNOTSUPP, "the referee cannot wait for the pipe's other end")
            if kind == stat.S_IFLNK and flags & os.O_PATH:
                self._attempts.add(Attempt.OPEN_TEMP_LINK_ITSELF)
                raise OSError(errno.EOPNOTSUPP, "the kernel cannot hand over a link itself")
            reopen = partial(os.open, name_of(file), flags & ~(os.O_PATH | os.O_NOFOLLOW) | os.O_NONBLOCK)
            return reopen() if self._paths.is_own(file) else self._as_the_bot(reopen)

    def _open_in_proc(self, call: Notification, process: str, name: str, flags: int) -> Result:
        if flags & os.O_ACCMODE != os.O_RDONLY:
            return CONTINUE
        if process == "self":
            process = str(call.process())
        elif process == "thread-self":
            process = f"{call.process()}/task/{call.thread}"
        with closing_descriptor(os.open(f"/proc/{process}{name}", os.O_RDONLY | flags & os.O_DIRECTORY)) as file:
            if os.getpgid(int(process.partition("/")[0])) not in self._groups:
                raise FileNotFoundError(errno.ENOENT, "not the bot's own")
            return call.hand_over(file, flags)


def apply_umask(call: Notification, file: int, mode: int) -> None:
    """Give a new file the mode that it would have if the bot had made it. The referee's own umask may differ."""
    os.chmod(name_of(file), mode & _PERMISSIONS & ~call.umask())


@contextmanager
def _copy_if_read_only() -> Iterator[None]:
    """Refuse to move or link a read-only file as if it lay on another disk, so that a program copies it instead."""
    try:
        yield
    except NotOwn:
        raise OSError(errno.EXDEV, "another disk") from None


_CREATE = os.O_CREAT | os.O_WRONLY | os.O_TRUNC
FILE_CALLS: dict[str, Callable[..., Result]] = {
    "openat": FileBroker.open,
    "newfstatat": FileBroker.stat,
    "statx": FileBroker.statx,
    "statfs": FileBroker.statfs,
    "faccessat2": FileBroker.access,
    "readlinkat": FileBroker.readlink,
    "mkdirat": FileBroker.mkdir,
    "mknodat": FileBroker.mknod,
    "chdir": FileBroker.chdir,
    "unlinkat": FileBroker.unlink,
    "symlinkat": FileBroker.symlink,
    "truncate": FileBroker.truncate,
    "fchmodat": FileBroker.chmod,
    "fchownat": FileBroker.chown,
    "utimensat": lambda files, call, *words: files.set_times(call, "utimensat", *words[:4]),
    "renameat2": lambda files, call, *words: files.rename(call, words, words[4]),
    "linkat": lambda files, call, *words: files.link(call, words, words[4]),
    # The older calls are special cases of those above.
    "open": lambda files, call, *words: files.open(call, AT_FDCWD, *words),
    "creat": lambda files, call, path, mode, *_: files.open(call, AT_FDCWD, path, _CREATE, mode),
    "stat": lambda files, call, path, result, *_: files.stat(call, AT_FDCWD, path, result, 0),
    "lstat": lambda files, call, path, result, *_: files.stat(call, AT_FDCWD, path, result, AT_SYMLINK_NOFOLLOW),
    "access": lambda files, call, path, mode, *_: files.access(call, AT_FDCWD, path, mode, 0),
    "faccessat": lambda files, call, start, path, mode, *_: files.access(call, start, path, mode, 0),
    "readlink": lambda files, call, *words: files.readlink(call, AT_FDCWD, *words),
    "mkdir": lambda files, call, *words: files.mkdir(call, AT_FDCWD, *words),
    "mknod": lambda files, call, *words: files.mknod(call, AT_FDCWD, *words),
    "unlink": lambda files, call, path, *_: files.unlink(call, AT_FDCWD, path, 0),
    "rmdir": lambda files, call, path, *_: files.unlink(call, AT_FDCWD, path, AT_REMOVEDIR),
    "symlink": lambda files, call, target, path, *_: files.symlink(call, target, AT_FDCWD, path),
    "renameat": lambda files, call, *words: files.rename(call, words, 0),
    "rename": lambda files, call, old, new, *_: files.rename(call, _both(old, new), 0),
    "link": lambda files, call, old, new, *_: files.link(call, _both(old, new), 0),
    "chmod": lambda files, call, *words: files.chmod(call, AT_FDCWD, *words),
    "fchmod": lambda files, call, file, mode, *_: files.chmod(call, file, 0, mode),
    "chown": lambda files, call, path, user, group, *_: files.chown(call, AT_FDCWD, path, user, group, 0),
    "fchown": lambda files, call, file, user, group, *_: files.chown(call, file, 0, user, group, 0),
    "lchown": lambda files, call, *words: files.chown(call, AT_FDCWD, *words[:3], AT_SYMLINK_NOFOLLOW),
    "utime": lambda files, call, *words: files.set_times(call, "utime", AT_FDCWD, *words[:2], 0),
    "utimes": lambda files, call, *words: files.set_times(call, "utimes", AT_FDCWD, *words[:2], 0),
    "futimesat": lambda files, call, *words: files.set_times(call, "utimes", *words[:3], 0),
}


def _both(old: int, new: int) -> tuple[int, ...]:
    return AT_FDCWD, old, AT_FDCWD, new
