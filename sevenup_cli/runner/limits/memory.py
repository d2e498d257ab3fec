"""Counts the memory that a bot holds: in its processes, in swap, and in files that live in memory.

Limits on address space break Node and the JVM, so the memory that is really held is polled instead.
"""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

import psutil

from sevenup_cli.runner.limits import usage
from sevenup_cli.util.system import system

_KILOBYTE = 1024
BLOCK = 512
_MEMORY_FILES = ("/memfd:", "/dev/shm/")
_SIZE = re.compile(rb"\n(\w+):\s+(\d+) kB")
_MAPPING = re.compile(rb"^[0-9a-f]+-[0-9a-f]+ \S+ \S+ ([0-9a-f]+):([0-9a-f]+) (\d+)(.*(?:\n[A-Z].*)*)", re.MULTILINE)
_MEMORY_FILE_MAPPING = re.compile(
    rb"^0*(\w+)-0*(\w+) \S+ \S+ (\w+):(\w+) (\d+) +/(memfd:|dev/zero|dev/shm/|SYSV)", re.MULTILINE
)
_OWN_SIZES = re.compile(rb"\n(?:VmRSS|VmSwap|VmPTE|HugetlbPages):\s+(\d+)")


class _Holder(NamedTuple):
    """A process, seen through one of its living threads. `size` counts in full the pages that it shares."""

    folder: str
    size: int
    status: bytes


class _Files(NamedTuple):
    """The bytes in whole file systems, by device, and in single files, by device and inode."""

    systems: dict[int, int]
    singles: dict[tuple[int, int], int]

    @property
    def size(self) -> int:
        return sum(self.systems.values()) + sum(self.singles.values())

    def include(self, device: int, inode: int) -> bool:
        return device in self.systems or (device, inode) in self.singles


def exceeds(pids: Collection[int], limit: int, temp_folders: Collection[str], thorough: bool) -> bool:
    """Whether these processes together hold more than `limit` bytes. No page is counted twice.

    `temp_folders` are their private folders that are kept in memory.
    A `thorough` count also searches their mappings for shared memory whose pages they have not touched.
    """
    if not system.HAS_PROC:
        return sum(map(_resident_size, pids)) > limit
    holders = [holder for pid in pids if (holder := _holder(pid))]
    files = _Files({}, {})
    if holders:
        files.systems.update(_temp_folders(holders[0], temp_folders))
    for holder in holders:
        for file in _open_files(holder, _MEMORY_FILES):
            if not files.include(file.st_dev, file.st_ino):
                files.singles[file.st_dev, file.st_ino] = file.st_blocks * BLOCK
    for holder in holders if thorough else ():
        _add_mapped_files(holder, files)
    if files.size + sum(holder.size for holder in holders) <= limit:
        return False
    # That sum is quick but too high if pages are shared. The exact one is slow.
    return files.size + sum(_exact_size(holder, files) for holder in holders) > limit


def open_files(pids: Iterable[int], starts: tuple[str, ...]) -> Iterator[os.stat_result]:
    """Yield the files that these processes have open, whose paths have one of these starts."""
    for holder in filter(None, map(_holder, pids)):
        yield from _open_files(holder, starts)


def _resident_size(pid: int) -> int:
    try:
        return psutil.Process(pid).memory_info().rss
    except psutil.Error:
        return 0


def _holder(pid: int) -> _Holder | None:
    """Find a living thread through which to read a process's memory.

    Once its main thread has ended, a process shows its memory only through its other threads.
    """
    if holder := _seen_through(f"/proc/{pid}"):
        return holder
    for thread in usage.threads(pid):
        if holder := _seen_through(f"/proc/{pid}/task/{thread}"):
            return holder
    return None


def _seen_through(folder: str) -> _Holder | None:
    status = usage.read_proc(f"{folder}/status")
    sizes = _OWN_SIZES.findall(status)
    if not sizes:
        return None
    return _Holder(folder, sum(map(int, sizes)) * _KILOBYTE, status)


def _temp_folders(holder: _Holder, names: Iterable[str]) -> Iterable[tuple[int, int]]:
    """Yield the device and the used bytes of each temp folder that belongs to the sandbox and not to the machine."""
    for name in names:
        with suppress(*usage.GONE_OR_HIDDEN):
            path = f"{holder.folder}/root{name}"
            space = os.statvfs(path)
            used = (space.f_blocks - space.f_bfree) * space.f_frsize
            if used and (device := os.stat(path).st_dev) != os.stat(name).st_dev:
                yield device, used


def _open_files(holder: _Holder, starts: tuple[str, ...]) -> Iterator[os.stat_result]:
    """Yield the files that a process has open, whose paths have one of these starts."""
    for number in usage.proc_entries(f"{holder.folder}/fd"):
        link = f"{holder.folder}/fd/{number}"
        with suppress(OSError):  # The bot chooses its paths, and can make one too long to be read.
            if os.readlink(link).startswith(starts):
                yield os.stat(link)


def _add_mapped_files(holder: _Holder, files: _Files) -> None:
    """Add the memory files that are closed, but live on through a mapping."""
    for start, end, major, minor, inode, kind in _MEMORY_FILE_MAPPING.findall(usage.read_proc(f"{holder.folder}/maps")):
        file = (_device(major, minor), int(inode))
        if files.include(*file):
            continue
        try:
            link = f"{holder.folder}/map_files/{start.decode()}-{end.decode()}"
            files.singles[file] = os.stat(link).st_blocks * BLOCK
        except usage.GONE_OR_HIDDEN:
            # Only root may look. A mapping of a memfd is rarely sparse, so its length will do. The others often are.
            if kind == b"memfd:":
                files.singles[file] = int(end, 16) - int(start, 16)


def _device(major: bytes, minor: bytes) -> int:
    return os.makedev(int(major, 16), int(minor, 16))


def _exact_size(holder: _Holder, files: _Files) -> int:
    """Return a process's own part of each page that it maps, without the files that are counted already."""
    mappings = _MAPPING.findall(usage.read_proc(f"{holder.folder}/smaps"))
    if not mappings:
        # Either it is closed to us, or it has just ended and its pages are now counted in full for their sharers.
        still_there = _seen_through(holder.folder)
        return still_there.size if still_there else 0
    size = _sum_of(holder.status, b"VmPTE", b"HugetlbPages")
    for major, minor, inode, sizes in mappings:
        if files.include(_device(major, minor), int(inode)):
            size += _sum_of(sizes, b"Anonymous")
        else:
            size += _sum_of(sizes, b"Pss", b"SwapPss")
    return size


def _sum_of(report: bytes, *names: bytes) -> int:
    return sum(int(kilobytes) for name, kilobytes in _SIZE.findall(report) if name in names) * _KILOBYTE
