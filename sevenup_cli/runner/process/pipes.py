"""One bot process and its pipes. Nothing here ever blocks on the bot, or buffers without bound."""

import errno
import fcntl
import os
import select
import subprocess
import termios
import time
from codecs import BOM_UTF8
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress

from sevenup_cli.referee.players import BotFault
from sevenup_cli.runner.launch import Launch
from sevenup_cli.runner.process import groups
from sevenup_cli.runner.sandbox.interface import SandboxError

MAX_LINE = 64 << 10
_CHUNK = 64 << 10
_STDERR_TAIL = 8 << 10
_CLOSED = -1
_PIPES_CLOSE_WITHIN = 0.2
_PROGRAM_ERRORS = (errno.ENOENT, errno.EACCES, errno.ENOEXEC, errno.E2BIG, errno.ELOOP, errno.ENAMETOOLONG)


class Process:
    """A program that runs in a session of its own. Raises a `startup` fault if it cannot be launched.

    Its stderr goes to `log`. If there is no `log`, it shares the referee's stderr. It also gets the open files in
    `inherited`. `unsent` holds what did not fit into its stdin yet, and `unread` what it wrote to stdout.
    `transfers` counts the times that the referee emptied its stderr, refilled its stdin or decided a system call.
    """

    def __init__(self, launch: Launch, log: Callable[[bytes], None] | None, inherited: Sequence[int] = ()) -> None:
        self.launch = launch
        self.unsent = b""
        self.unread = b""
        self.stderr_tail = b""
        self.transfers = 0
        self.stdout_closed = False
        self.keeps_stderr = log is not None
        self._log = log
        self._stdin = self._stdout = self._stderr = self._listener = _CLOSED
        self._temp_folders = ExitStack()
        self._sandbox = ExitStack()
        try:
            self._child = self._spawn(inherited)
        except BaseException:
            self.close()
            raise
        self.pid = self._child.pid
        os.set_blocking(self._stdin, False)
        self._poller = new_poller()
        self._reading = {self._stdout, self._stderr} - {_CLOSED}
        for pipe in {*self._reading, self._listener} - {_CLOSED}:
            self._poller.register(pipe, READABLE)

    def _spawn(self, inherited: Sequence[int]) -> "subprocess.Popen[bytes]":
        launch = self.launch
        self.confinement = confinement = launch.sandbox.prepare(launch.argv, launch.env, launch.policy, self._sandbox)
        for folder in confinement.temp_on_disk:
            self._temp_folders.enter_context(groups.removed_if_killed(folder))
        with ExitStack() as childs_ends:
            stdin, self._stdin = os.pipe()
            childs_ends.callback(os.close, stdin)
            self._stdout, stdout = os.pipe()
            childs_ends.callback(os.close, stdout)
            stderr = None
            if self.keeps_stderr:
                self._stderr, stderr = os.pipe()
                childs_ends.callback(os.close, stderr)
            with groups.launching(stdout):
                try:
                    child = subprocess.Popen(
                        confinement.argv,
                        cwd=self.launch.cwd,
                        env=confinement.env,
                        stdin=stdin,
                        stdout=stdout,
                        stderr=stderr,
                        pass_fds=[*inherited, *confinement.pass_fds],
                        close_fds=confinement.close_fds,
                        start_new_session=True,
                        preexec_fn=confinement.preexec_fn,
                    )
                except subprocess.SubprocessError:
                    raise SandboxError("the sandbox could not be set up (the kernel refused it).") from None
                except OSError as error:
                    if error.errno not in _PROGRAM_ERRORS:
                        raise
                    advice = "Check that it is a program for this machine."
                    raise BotFault("startup", f"it could not be launched ({error.strerror})", advice) from None
                self.groups = groups.BotGroups(child.pid)
        try:
            confinement.started(self.groups)
        except BaseException:
            self.groups.end()
            child.wait()
            raise
        if confinement.listener is not None:
            self._listener = confinement.listener
        return child

    def send(self, data: bytes) -> None:
        """Write what fits now. The rest waits in `unsent`, for `pump`."""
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

    def pump(self, seconds: float) -> bool:
        """Wait this long at most for a pipe to be ready, and serve each ready one once. Says whether any was."""
        ready = self._poller.poll(seconds * 1000)
        for pipe, event in ready:
            if pipe == self._listener:
                if event & READABLE:
                    self.transfers += 1
                    self.confinement.serve()
                else:
                    self._poller.unregister(pipe)
            elif pipe == self._stdin:
                self.transfers += 1
                self.send(b"")
            elif not (data := os.read(pipe, _CHUNK)):
                self._poller.unregister(pipe)
                self._reading.remove(pipe)
                self.stdout_closed |= pipe == self._stdout
            elif pipe == self._stderr:
                self.transfers += 1
                self.note(data)
            elif len(self.unread) <= 2 * MAX_LINE:
                self.unread += data
        return bool(ready)

    def note(self, data: bytes) -> None:
        """Keep something that the bot wrote for people to read."""
        self.stderr_tail = (self.stderr_tail + data[-_STDERR_TAIL:])[-_STDERR_TAIL:]
        if self._log:
            self._log(data)

    def note_stdout(self) -> None:
        """Keep what waits on stdout as `note` does, when it is not part of the protocol."""
        self.note(self.unread)
        self.unread = b""

    def next_line(self) -> bytes | None:
        """Return the next whole line that is not blank. One over `MAX_LINE` is returned without waiting for its end."""
        line, newline, rest = self.unread.removeprefix(BOM_UTF8).lstrip().partition(b"\n")
        if newline or len(line) > MAX_LINE + 1:
            self.unread = rest
            return line.removesuffix(b"\r")
        self.unread = line
        return None

    def ignores_input(self) -> bool:
        """Whether its stdin pipe holds something unread. Only Linux can count that from this end of a pipe."""
        with suppress(OSError):
            return any(fcntl.ioctl(self._stdin, termios.FIONREAD, bytes(4)))
        return False

    def close_input(self) -> None:
        if self._stdin == _CLOSED:
            return
        if self.unsent:
            self._poller.unregister(self._stdin)
        pipe = self._stdin
        self._stdin = _CLOSED
        self.unsent = b""
        os.close(pipe)

    def exit_status(self, patience: float = 0.0) -> int | None:
        """Return its exit status, or `None` if it still runs after `patience` seconds.

        A death by signal N gives -N, or 128 + N in a sandbox that hides signals.
        """
        deadline = time.monotonic() + patience
        while (status := self._child.poll()) is None and time.monotonic() < deadline:
            if self._reading:
                self.pump(0.005)
            elif not self.pump(0):  # It may wait for an answer to a system call.
                time.sleep(0.0002)
        return status

    def check_sandbox(self) -> None:
        """After an exit, raise `SandboxError` if the sandbox never formed."""
        if self._child.returncode is not None:
            self.confinement.check_formed(self._child.returncode, self.stderr_tail)

    def kill(self) -> None:
        """End all its groups, and collect what it had written to stderr."""
        self.groups.end()
        self._child.wait()
        self.close_input()
        # The pipes close when the last of its processes is gone. One that escaped the group is not waited for.
        deadline = time.monotonic() + _PIPES_CLOSE_WITHIN
        while self._reading and time.monotonic() < deadline:
            self.pump(0.01)

    def close(self) -> None:
        """Close the referee's ends of its pipes, and clear away its sandbox."""
        pipes = {self._stdin, self._stdout, self._stderr} - {_CLOSED}
        self._stdin = self._stdout = self._stderr = _CLOSED
        for pipe in pipes:
            os.close(pipe)
        self._sandbox.close()
        self._temp_folders.close()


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
