"""Runs the real command in a pseudo-terminal, and shows what a person would see there."""

import os
import re
import shlex
import termios
import time

import pexpect
import pyte

from support.command import SEVENUP, forked

CARD = r"(?:10|[2-9AJQK])[♣♦♥♠]"
PATIENCE = 120
"""This only keeps a broken test from hanging; nothing is measured."""


def shown(card):
    """A card of the protocol, as the screen shows it."""
    return card.translate(str.maketrans(dict(zip("CDHST", [*"♣♦♥♠", "10"], strict=True))))


def in_terminal(words):
    """The command in a bare terminal, for a test that reads its output as a stream and not as a screen."""
    return pexpect.spawn(SEVENUP[0], encoding="utf-8", timeout=PATIENCE, preexec_fn=forked(list(map(str, words))))


class Terminal:
    """One command in a terminal of `size`, which is its columns and its lines. `raw` is all that it has written."""

    def __init__(self, words, size=(80, 24), program=SEVENUP, **env):
        is_usual = program == SEVENUP and env.keys() <= {"TERM", "NO_COLOR"}  # Python reads the others as it starts.
        env = {**os.environ, "TERM": "xterm", "LC_ALL": "C.UTF-8", **env}
        command = [*program[1:], *shlex.split(words)]
        start = forked(shlex.split(words), env) if is_usual else None
        self.child = pexpect.spawn(
            program[0], command, env=env, dimensions=size[::-1], encoding="utf-8", timeout=PATIENCE, preexec_fn=start
        )
        self.child.delaybeforesend = None
        self.cells = pyte.Screen(*size)
        self._stream = pyte.Stream(self.cells)
        self.raw = ""
        self.screen = ""

    def feed(self, text):
        self.raw += text
        # pyte has no second screen. Leaving it brings back the first, on which these tests have next to nothing.
        self._stream.feed(text.replace("\x1b[?1049l", "\x1b[2J\x1b[H"))
        columns = range(self.cells.columns)
        rows = [self.cells.buffer[y] for y in range(self.cells.lines)]
        self.screen = "\n".join("".join([row[x].data for x in columns]).rstrip() for row in rows).rstrip()

    def press(self, keys):
        self.child.send(keys)

    def wait_for(self, pattern, gone=False):
        """Read until the screen matches the pattern, or with `gone` until it does not. Returns the match."""
        deadline = time.monotonic() + PATIENCE
        while bool(found := re.search(pattern, self.screen)) == gone:
            try:
                self.feed(self.child.read_nonblocking(1 << 16, max(0, deadline - time.monotonic())))
            except (pexpect.EOF, pexpect.TIMEOUT):
                raise AssertionError(f"waited for {pattern!r} on this screen:\n{self.screen}") from None
        return found

    def click(self, text, line=None):
        """Click on the lowest place that shows this text."""
        rows = self.cells.display
        line = max(number for number, row in enumerate(rows) if text in row) if line is None else line
        place = f"{rows[line].index(text) + 1};{line + 1}"
        self.press(f"\x1b[<0;{place}M\x1b[<0;{place}m")

    def resize(self, columns, lines):
        self.cells.resize(lines, columns)
        self.screen = ""
        self.child.setwinsize(lines, columns)

    def finish(self, status=0):
        """Wait for the command to end, and check that it left the terminal as it found it. Returns the screen."""
        self.child.expect(pexpect.EOF)
        self.feed(self.child.before)
        local_modes = termios.tcgetattr(self.child.child_fd)[3]
        assert local_modes & termios.ECHO and local_modes & termios.ICANON and local_modes & termios.ISIG
        for second_screen_or_mouse in (1049, 1000, 1003, 1006):
            switches = re.findall(rf"\x1b\[\?{second_screen_or_mouse}([hl])", self.raw)
            assert switches[-1:] != ["h"]
        assert not self.cells.cursor.hidden
        self.child.wait()
        assert self.child.exitstatus == status, self.screen
        return self.screen
