"""Runs functions on several cores, from a command, a notebook, a thread, or a script with no `__main__` guard.

`ProcessPoolExecutor` will not do. Its forked workers inherit a run's lock, its spawned ones run the caller's script
again, and it hangs if a worker dies halfway through sending a result. Here each worker is a fresh interpreter with a
pipe of its own, and a thread pool hands out the work.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
import traceback
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from multiprocessing.connection import Connection, Pipe
from queue import SimpleQueue
from typing import IO, ParamSpec, TypeVar, cast

from sevenup_cli.errors import MachineError
from sevenup_cli.util.hooks import Advance, ignore

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Task = TypeVar("Task")

_WORKER_PROGRAM = f"import sys; sys.path[:] = sys.argv[2:]; from {__name__} import serve; serve(int(sys.argv[1]))"
_SECONDS_TO_EXIT = 0.5
_to_parent: Connection | None = None
"""In a worker, its end of the pipe."""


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
        self.connection, their_end = Pipe()
        # The worker is born with this mask, so Ctrl-C cannot catch it before it is ready to ignore it.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        try:
            with their_end:
                command = [sys.executable, "-c", _WORKER_PROGRAM, str(their_end.fileno()), *map(str, sys.path)]
                self.process = subprocess.Popen(command, stdin=subprocess.PIPE, pass_fds=[their_end.fileno()])
                self.connection.send(before_exit)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def run(self, task: Callable[[], Result], advance: Advance) -> Result:
        try:
            self.connection.send(task)
            while isinstance(answer := self.connection.recv(), int):
                advance(answer)
        except (EOFError, OSError):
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
            cast(IO[bytes], worker.process.stdin).close()
        for worker in started:
            with suppress(subprocess.TimeoutExpired):
                worker.process.wait(_SECONDS_TO_EXIT)
            worker.process.kill()
            worker.process.wait()
        executor.threads.shutdown(cancel_futures=True)
        for worker in started:
            worker.connection.close()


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
        _to_parent.send(amount)


def serve(descriptor: int) -> None:
    """Be a worker: run one task after another, until the parent closes stdin."""
    global _to_parent
    signal.signal(signal.SIGINT, lambda number, frame: None)  # Unlike SIG_IGN, this is not passed on to bots.
    signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGINT})
    _to_parent = connection = Connection(descriptor)
    with suppress(EOFError, ConnectionError):
        threading.Thread(target=_end_with_parent, args=[connection.recv()]).start()
        while True:
            connection.send(_answer(connection.recv_bytes()))


def _answer(pickled_task: bytes) -> tuple[object, str]:
    """Return what the task returned, or else the error that it raised and its traceback."""
    try:
        return pickle.loads(pickled_task)(), ""
    except Exception as error:
        return error, traceback.format_exc()


def _end_with_parent(before_exit: Callable[[], object] | None) -> None:
    try:
        os.read(sys.stdin.fileno(), 1)
        if before_exit:
            before_exit()
    finally:
        os._exit(0)
