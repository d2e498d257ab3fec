"""Runs functions on several cores, from a command, a notebook, a thread, or a script with no `__main__` guard.

`ProcessPoolExecutor` will not do. Its forked workers inherit a run's lock, its spawned ones run the caller's script
again, and it hangs if a worker dies halfway through sending a result. Here each worker is a fresh interpreter with
pipes of its own, and a thread pool hands out the work.
"""

import os
import pickle
import subprocess
import sys
import threading
import traceback
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from queue import SimpleQueue
from typing import IO, ParamSpec, TypeVar, cast

from sevenup_cli.errors import MachineError
from sevenup_cli.util.hooks import Advance, ignore
from sevenup_cli.util.system import system

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Task = TypeVar("Task")

_WORKER_PROGRAM = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"
_SECONDS_TO_EXIT = 0.5
_LENGTH_BYTES = 8
_STDIN, _STDOUT, _STDERR = 0, 1, 2
_to_parent: IO[bytes] | None = None
"""In a worker, the pipe for its answers."""


def _send(pipe: IO[bytes], message: object) -> None:
    data = pickle.dumps(message)
    pipe.write(len(data).to_bytes(_LENGTH_BYTES, "little") + data)
    pipe.flush()


def _receive(pipe: IO[bytes]) -> bytes:
    """Read one pickled message. Raises `EOFError` if the pipe closes first."""
    length = int.from_bytes(pipe.read(_LENGTH_BYTES), "little")
    data = pipe.read(length)
    if not data or len(data) < length:
        raise EOFError
    return data


class _InlineExecutor(Executor):
    """Runs each function at once, in the caller's own process and thread."""

    def submit(
        self, function: Callable[Arguments, Result], /, *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> "Future[Result]":
        future: Future[Result] = Future()
        try:
            future.set_result(function(*args, **kwargs))
        except Exception as error:
            future.set_exception(error)
        return future


class _Worker:
    """One worker process, as its parent sees it. It ends when its stdin closes, so it never outlives the parent."""

    def __init__(self, before_exit: Callable[[], object] | None) -> None:
        command = [sys.executable, "-c", _WORKER_PROGRAM, *map(str, sys.path)]
        with system.starting_worker() as options:
            self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options)
        self.tasks = cast(IO[bytes], self.process.stdin)
        self.answers = cast(IO[bytes], self.process.stdout)
        with suppress(OSError):  # If it has died already, its first task will say so.
            _send(self.tasks, before_exit)

    def run(self, task: Callable[[], Result], advance: Advance) -> Result:
        try:
            _send(self.tasks, task)
            while isinstance(answer := pickle.loads(_receive(self.answers)), int):
                advance(answer)
        except (EOFError, OSError, ValueError):  # The last is for a pipe that `process_pool` has closed.
            raise MachineError("a worker died, perhaps for lack of memory. No bot is charged for it.") from None
        outcome, failure = answer
        if failure:
            raise outcome from RuntimeError(f"In the worker:\n{failure}")
        return cast(Result, outcome)


class _ProcessExecutor(Executor):
    """Has a thread for each worker, which waits for that worker's answer."""

    def __init__(self, size: int, advance: Advance) -> None:
        self.threads = ThreadPoolExecutor(size)
        self.idle: SimpleQueue[_Worker] = SimpleQueue()
        self._advance = advance
        self._advancing = threading.Lock()

    def submit(
        self, function: Callable[Arguments, Result], /, *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> "Future[Result]":
        try:
            return self.threads.submit(self._run, partial(function, *args, **kwargs))
        except RuntimeError as error:
            raise MachineError(f"{error}. Raise the limit on processes (ulimit -u), or use fewer workers.") from None

    def _run(self, task: Callable[[], Result]) -> Result:
        worker = self.idle.get()
        try:
            return worker.run(task, self._pass_on)
        finally:
            self.idle.put(worker)

    def _pass_on(self, amount: int) -> None:
        with self._advancing:
            self._advance(amount)


@contextmanager
def process_pool(
    workers: int, advance: Advance = ignore, before_exit: Callable[[], object] | None = None
) -> Iterator[Executor]:
    """Give an executor with this many workers. One worker is this process itself.

    Functions and arguments must be picklable, and not from `__main__`. If a worker dies, its future raises
    `MachineError`. Whatever is unfinished at the end is abandoned. `advance` hears what the workers pass to
    `report_progress`, from one thread at a time. Each worker calls `before_exit` as it ends.
    """
    if workers == 1:
        yield _InlineExecutor()
        return
    executor = _ProcessExecutor(workers, advance)
    started = []
    try:
        for _ in range(workers):
            started.append(_Worker(before_exit))
            executor.idle.put(started[-1])
        yield executor
    finally:
        for worker in started:  # Ending the workers frees the threads that wait for them.
            with suppress(OSError):
                worker.tasks.close()
        for worker in started:
            with suppress(subprocess.TimeoutExpired):
                worker.process.wait(_SECONDS_TO_EXIT)
            worker.process.kill()
            worker.process.wait()
        executor.threads.shutdown(cancel_futures=True)
        for worker in started:
            worker.answers.close()


def in_order(function: Callable[[Task], Result], tasks: Iterable[Task], workers: int) -> Iterator[Result]:
    """Yield the result of each task.

    Only a few wait for a worker at any time, so that memory does not grow with them.
    """
    waiting: deque[Future[Result]] = deque()
    with process_pool(workers) as executor:
        for task in tasks:
            waiting.append(executor.submit(function, task))
            while waiting and (len(waiting) > 4 * workers or waiting[0].done()):
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()


def report_progress(amount: int) -> None:
    """In a worker process, pass an amount to the pool's `advance`. Anywhere else, do nothing."""
    if _to_parent is not None:
        _send(_to_parent, amount)


def serve() -> None:
    """Be a worker: run one task after another, until the parent closes stdin."""
    global _to_parent
    system.ignore_ctrl_c()
    # The pipes move out of the way, so that nothing which a task prints or starts can use them.
    from_parent = os.fdopen(os.dup(_STDIN), "rb")
    _to_parent = os.fdopen(os.dup(_STDOUT), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), _STDIN)
    os.dup2(_STDERR, _STDOUT)
    tasks: SimpleQueue[bytes] = SimpleQueue()
    with suppress(EOFError, OSError):
        before_exit = pickle.loads(_receive(from_parent))
        threading.Thread(target=_listen_to_parent, args=[from_parent, tasks, before_exit]).start()
        while True:
            _send(_to_parent, _answer(tasks.get()))


def _answer(pickled_task: bytes) -> tuple[object, str]:
    """Return what the task returned, or else the error that it raised and its traceback."""
    try:
        return pickle.loads(pickled_task)(), ""
    except Exception as error:
        return error, traceback.format_exc()


def _listen_to_parent(pipe: IO[bytes], tasks: "SimpleQueue[bytes]", before_exit: Callable[[], object] | None) -> None:
    """Pass on each task. When the pipe closes, end this process, even in the middle of a task."""
    try:
        with suppress(EOFError, OSError):
            while True:
                tasks.put(_receive(pipe))
        if before_exit:
            before_exit()
    finally:
        os._exit(0)
