"""A bot's processes on Windows. They run in a job object, which kills them all when the referee's handle to it closes.

Windows cannot wait for several of these pipes at once, so a thread waits for each.
"""

import ctypes
import errno
import subprocess
import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from ctypes import wintypes
from functools import partial
from queue import Empty, SimpleQueue
from typing import IO, Any

import psutil

from sevenup_cli.runner.process.interface import CHUNK, KEYBOARD_VARIABLE, Process, Tool, cannot_launch
from sevenup_cli.util.system.windows import CREATE_NEW_PROCESS_GROUP

CREATE_SUSPENDED = 0x4
PROCESS_TERMINATE = 0x1
PROCESS_SET_QUOTA = 0x100
PROCESS_QUERY_INFORMATION = 0x400
JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION = 0x400
JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE = 0x2000
JobObjectExtendedLimitInformation = 9

_PROGRAM_ERRORS = (errno.ENOENT, errno.EACCES, errno.ENOEXEC, errno.EINVAL)
_CHUNKS_READ_AHEAD = 2

_kernel32 = ctypes.WinDLL("kernel32", use_last_error=True)  # type: ignore[attr-defined]
_kernel32.CreateJobObjectW.restype = wintypes.HANDLE
_kernel32.OpenProcess.restype = wintypes.HANDLE


class JOBOBJECT_BASIC_LIMIT_INFORMATION(ctypes.Structure):
    _fields_ = (
        ("PerProcessUserTimeLimit", ctypes.c_int64),
        ("PerJobUserTimeLimit", ctypes.c_int64),
        ("LimitFlags", wintypes.DWORD),
        ("MinimumWorkingSetSize", ctypes.c_size_t),
        ("MaximumWorkingSetSize", ctypes.c_size_t),
        ("ActiveProcessLimit", wintypes.DWORD),
        ("Affinity", ctypes.c_size_t),
        ("PriorityClass", wintypes.DWORD),
        ("SchedulingClass", wintypes.DWORD),
    )


class JOBOBJECT_EXTENDED_LIMIT_INFORMATION(ctypes.Structure):
    _fields_ = (
        ("BasicLimitInformation", JOBOBJECT_BASIC_LIMIT_INFORMATION),
        ("IoInfo", ctypes.c_uint64 * 6),
        ("MemoryLimitsAndPeaks", ctypes.c_size_t * 4),
    )


class _Job:
    """A job object. A process that is put in it cannot leave, and nor can any that it starts."""

    def __init__(self) -> None:
        self._handle = wintypes.HANDLE(_checked(_kernel32.CreateJobObjectW(None, None)))
        limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION()
        flags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION
        limits.BasicLimitInformation.LimitFlags = flags  # Without the second, a crash would wait in a dialog.
        information = (JobObjectExtendedLimitInformation, ctypes.byref(limits), ctypes.sizeof(limits))
        _checked(_kernel32.SetInformationJobObject(self._handle, *information))
        _open_jobs.add(self)

    def start(self, command: Sequence[str], **options: Any) -> "subprocess.Popen[Any]":
        """Start a program in the job. It runs only once it is there, and Ctrl-C does not reach it."""
        child = subprocess.Popen(command, creationflags=CREATE_SUSPENDED | CREATE_NEW_PROCESS_GROUP, **options)
        try:
            with _opened(child.pid, PROCESS_TERMINATE | PROCESS_SET_QUOTA) as process:
                _checked(_kernel32.AssignProcessToJobObject(self._handle, process))
            psutil.Process(child.pid).resume()
        except BaseException:
            child.kill()
            raise
        return child

    def holds(self, pid: int) -> bool:
        answer = wintypes.BOOL()
        with suppress(OSError), _opened(pid, PROCESS_QUERY_INFORMATION) as process:
            _kernel32.IsProcessInJob(process, self._handle, ctypes.byref(answer))
        return bool(answer)

    def kill_all(self) -> None:
        if self in _open_jobs:
            _kernel32.TerminateJobObject(self._handle, 1)

    def close(self) -> None:
        self.kill_all()
        _open_jobs.discard(self)
        _kernel32.CloseHandle(self._handle)


_open_jobs: set[_Job] = set()


@contextmanager
def _opened(pid: int, access: int) -> Iterator[wintypes.HANDLE]:
    handle = wintypes.HANDLE(_checked(_kernel32.OpenProcess(access, False, pid)))
    try:
        yield handle
    finally:
        _kernel32.CloseHandle(handle)


def _checked(result: int | None) -> int:
    if not result:
        raise ctypes.WinError(ctypes.get_last_error())  # type: ignore[attr-defined]
    return result


class WindowsProcess(Process):
    """The threads only wait. Each leaves what it has to tell as a function in a queue, and `pump` calls those."""

    def _start(self) -> None:
        launch = self.launch
        self._news: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._to_write: SimpleQueue[bytes | None] = SimpleQueue()
        self._members: Collection[int] = ()
        self._paused: dict[int, psutil.Process] = {}
        self._is_input_open = True
        self.confinement = launch.sandbox.prepare(launch.argv, launch.env, launch.policy, self._until_closed)
        self._job = _Job()
        self._until_closed.callback(self._job.close)
        self._until_closed.callback(self.close_input)
        env = dict(self.confinement.env)
        if not self.keeps_stderr:
            env[KEYBOARD_VARIABLE] = "CONIN$"
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        if self.keeps_stderr:
            pipes["stderr"] = subprocess.PIPE
        try:
            self._child = self._job.start(self.confinement.argv, cwd=launch.cwd, env=env, bufsize=0, **pipes)
        except OSError as error:
            if error.errno not in _PROGRAM_ERRORS:
                raise
            raise cannot_launch(error) from None
        threading.Thread(target=self._write, args=[self._child.stdin], daemon=True).start()
        for pipe in filter(None, (self._child.stdout, self._child.stderr)):
            room = threading.Semaphore(_CHUNKS_READ_AHEAD)
            self._until_closed.callback(room.release, _CHUNKS_READ_AHEAD + 1)  # Enough to reach the end of the pipe.
            threading.Thread(target=self._read, args=[pipe, room], daemon=True).start()

    def send(self, data: bytes) -> None:
        if self._is_input_open:
            self.unsent += data
            self._to_write.put(data)

    def pump(self, seconds: float) -> bool:
        try:
            self._news.get(timeout=seconds)()
        except Empty:
            return False
        for _ in range(self._news.qsize()):
            self._news.get()()
        return True

    def close_input(self) -> None:
        self._is_input_open = False
        self.unsent = b""
        self._to_write.put(None)

    def read_last_output(self) -> None:
        self._read_until_closed()  # The threads may not have passed it on yet.

    def owns(self, pid: int, parent: int, members: Collection[int]) -> bool:
        return self._job.holds(pid)

    def keep_hold_of(self, members: Collection[int]) -> None:
        self._members = members

    def pause(self) -> None:
        """Windows counts each suspension, so no process gets a second one."""
        for pid in {self.pid, *self._members} - self._paused.keys():
            with suppress(psutil.Error, OSError):
                if self._job.holds(pid):
                    process = psutil.Process(pid)
                    process.suspend()
                    self._paused[pid] = process

    def resume(self) -> None:
        while self._paused:
            _, process = self._paused.popitem()
            with suppress(psutil.Error, OSError):
                process.resume()

    def kill_all(self) -> None:
        self._job.kill_all()

    @staticmethod
    @contextmanager
    def tool(command: Sequence[str], **options: Any) -> Iterator[Tool]:
        job = _Job()
        try:
            with job.start(command, **options) as process:
                try:
                    yield Tool(process, job.kill_all)
                finally:
                    job.kill_all()
        finally:
            job.close()

    @staticmethod
    def kill_every_bot() -> None:
        for job in list(_open_jobs):
            job.kill_all()

    def _write(self, pipe: IO[bytes]) -> None:
        with suppress(OSError), pipe:
            for data in iter(self._to_write.get, None):
                with suppress(OSError):  # The bot has closed its stdin, or has ended.
                    pipe.write(data)
                self._news.put(partial(self._note_written, len(data)))

    def _note_written(self, size: int) -> None:
        self.unsent = self.unsent[size:]

    def _read(self, pipe: IO[bytes], room: threading.Semaphore) -> None:
        is_stdout = pipe is self._child.stdout

        def take(data: bytes) -> None:
            room.release()
            self._take_output(data, is_stdout)

        with suppress(OSError), pipe:
            while room.acquire() and (data := pipe.read(CHUNK)):
                self._news.put(partial(take, data))
        self._news.put(partial(take, b""))
