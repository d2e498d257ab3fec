"""A bot's processes on Linux and macOS. They run in a session of their own, and are signalled by group."""

import errno
import fcntl
import os
import select
import signal
import subprocess
import termios
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any

from sevenup_cli.runner.process import groups
from sevenup_cli.runner.process.interface import CHUNK, KEYBOARD_VARIABLE, Process, Tool, cannot_launch
from sevenup_cli.runner.sandbox.interface import SandboxError

_CLOSED = -1
_OWN_STDIN = 0
_PROGRAM_ERRORS = (errno.ENOENT, errno.EACCES, errno.ENOEXEC, errno.E2BIG, errno.ELOOP, errno.ENAMETOOLONG)


class PosixProcess(Process):
    def _start(self) -> None:
        launch = self.launch
        self._stdin = self._stdout = self._stderr = _CLOSED
        until_removed = self._until_closed.enter_context(ExitStack())
        self.confinement = launch.sandbox.prepare(launch.argv, launch.env, launch.policy, self._until_closed)
        for folder in self.confinement.temp_on_disk:
            until_removed.enter_context(groups.removed_if_killed(folder))
        self._until_closed.callback(self._close_pipes)
        with ExitStack() as childs_ends:
            self._spawn(childs_ends)
        try:
            self.confinement.started(self._groups)
        except BaseException:
            self._groups.end()
            self._child.wait()
            raise
        os.set_blocking(self._stdin, False)
        self._poller = new_poller()
        self._only_stdout_is_ready = [(self._stdout, READABLE)]
        for pipe in (self._stdout, self._stderr, self.confinement.listener):
            if pipe is not None and pipe != _CLOSED:
                self._poller.register(pipe, READABLE)

    def _spawn(self, childs_ends: ExitStack) -> None:
        def for_the_child(file: int) -> int:
            childs_ends.callback(os.close, file)
            return file

        confinement = self.confinement
        env = dict(confinement.env)
        pass_fds = list(confinement.pass_fds)
        stderr = None
        stdin, self._stdin = os.pipe()
        for_the_child(stdin)
        self._stdout, stdout = os.pipe()
        for_the_child(stdout)
        if self.keeps_stderr:
            self._stderr, stderr = os.pipe()
            for_the_child(stderr)
        else:
            pass_fds.append(for_the_child(os.dup(_OWN_STDIN)))
            env[KEYBOARD_VARIABLE] = str(pass_fds[-1])
        with groups.launching(stdout):
            try:
                self._child = subprocess.Popen(
                    confinement.argv,
                    cwd=self.launch.cwd,
                    env=env,
                    stdin=stdin,
                    stdout=stdout,
                    stderr=stderr,
                    pass_fds=pass_fds,
                    close_fds=confinement.close_fds,
                    start_new_session=True,
                    preexec_fn=confinement.preexec_fn,
                )
            except subprocess.SubprocessError:
                raise SandboxError("the sandbox could not be set up (the kernel refused it).") from None
            except OSError as error:
                if error.errno not in _PROGRAM_ERRORS:
                    raise
                raise cannot_launch(error) from None
            self._groups = groups.BotGroups(self._child.pid)

    def send(self, data: bytes) -> None:
        was_waiting = self.unsent
        data = was_waiting + data
        try:
            self.unsent = data[os.write(self._stdin, data) :]
        except BlockingIOError:
            self.unsent = data
        except BrokenPipeError:
            self.unsent = b""
        if self.unsent and not was_waiting:
            self._poller.register(self._stdin, WRITABLE)
        elif was_waiting and not self.unsent:
            self._poller.unregister(self._stdin)

    def exchange(self, data: bytes, seconds: float) -> bytes | None:
        self.send(data)
        if self.unsent or self.unread or self._poller.poll(seconds * 1000) != self._only_stdout_is_ready:
            return None
        output = os.read(self._stdout, CHUNK)
        line, newline, rest = output.partition(b"\n")
        if newline and not rest and line[:1] == b"{":
            return line.removesuffix(b"\r")
        self._receive(self._stdout, output)
        return None

    def pump(self, seconds: float) -> bool:
        ready = self._poller.poll(seconds * 1000)
        for pipe, event in ready:
            if pipe in (self._stdout, self._stderr):
                self._receive(pipe, os.read(pipe, CHUNK))
            elif pipe == self._stdin:
                self.transfers += 1
                self.send(b"")
            elif event & READABLE:
                self.transfers += 1
                self.confinement.serve()
            else:  # The listener has no process left to hear.
                self._poller.unregister(pipe)
        return bool(ready)

    def _receive(self, pipe: int, data: bytes) -> None:
        if not data:
            self._poller.unregister(pipe)
        self._take_output(data, is_stdout=pipe == self._stdout)

    def close_input(self) -> None:
        if self._stdin == _CLOSED:
            return
        if self.unsent:
            self._poller.unregister(self._stdin)
        pipe = self._stdin
        self._stdin = _CLOSED
        self.unsent = b""
        os.close(pipe)

    def ignores_input(self) -> bool:
        """Whether its stdin pipe holds something unread. Only Linux can count that from this end of a pipe."""
        with suppress(OSError):
            return any(fcntl.ioctl(self._stdin, termios.FIONREAD, bytes(4)))
        return False

    def owns(self, pid: int, parent: int, members: Collection[int]) -> bool:
        return parent in members or os.getsid(pid) in (self.pid, *members) or os.getpgid(pid) in self._groups

    def keep_hold_of(self, members: Collection[int]) -> None:
        """Note the groups of members that have left the bot's own."""
        self._groups.forget_ended()
        for pid in members:
            with suppress(ProcessLookupError, PermissionError):
                self._groups.add(os.getpgid(pid))

    def pause(self) -> None:
        self._groups.send(signal.SIGSTOP)

    def resume(self) -> None:
        self._groups.send(signal.SIGCONT)

    def kill_all(self) -> None:
        self._groups.send(signal.SIGKILL)

    def kill(self) -> None:
        self._groups.end()
        super().kill()

    @staticmethod
    @contextmanager
    def tool(command: Sequence[str], **options: Any) -> Iterator[Tool]:
        with subprocess.Popen(command, start_new_session=True, **options) as process:
            groups.watch(process.pid)
            try:
                yield Tool(process, partial(groups.send, process.pid, signal.SIGKILL))
            finally:
                groups.end(process.pid)

    @staticmethod
    def kill_every_bot() -> None:
        groups.end_all()

    def _close_pipes(self) -> None:
        pipes = {self._stdin, self._stdout, self._stderr} - {_CLOSED}
        self._stdin = self._stdout = self._stderr = _CLOSED
        for pipe in pipes:
            os.close(pipe)


READABLE = getattr(select, "POLLIN", 1)
WRITABLE = getattr(select, "POLLOUT", 4)


class SelectPoller:
    """Stands in for `select.poll`, which some Pythons for macOS lack."""

    def __init__(self) -> None:
        self._wanted: dict[int, int] = {}

    def register(self, pipe: int, event: int) -> None:
        self._wanted[pipe] = event

    def unregister(self, pipe: int) -> None:
        del self._wanted[pipe]

    def poll(self, milliseconds: float) -> list[tuple[int, int]]:
        reading = [pipe for pipe, event in self._wanted.items() if event == READABLE]
        writing = [pipe for pipe, event in self._wanted.items() if event == WRITABLE]
        readable, writable, _ = select.select(reading, writing, [], milliseconds / 1000)
        return [(pipe, self._wanted[pipe]) for pipe in readable + writable]


new_poller = getattr(select, "poll", SelectPoller)
