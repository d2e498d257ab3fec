"""The screen and the keyboard of `play` and `replay`."""

import os
import shutil
import sys
from contextlib import suppress

import click

from sevenup_cli.cli.root import Interrupted
from sevenup_cli.drawing.looks import LEAST_COLUMNS, LEAST_LINES, LOOKS
from sevenup_cli.drawing.pictures import WIDTH
from sevenup_cli.games.game import Game
from sevenup_cli.util.system import system
from sevenup_cli.util.text import without_ci_commands

_LEAST_WIDTH = 20
_LONGEST_ANSWER = 4096
_WIPE_SCREEN_AND_SCROLLBACK = "\x1b[H\x1b[2J\x1b[3J"


class Terminal:
    """Standard input and output, which may each be a terminal, a pipe or a file."""

    def __init__(self, ascii_only: bool) -> None:
        self._obeys_escapes = sys.stdout.isatty() and os.environ.get("TERM") != "dumb"
        self.is_interactive = sys.stdout.isatty() and sys.stdin is not None and sys.stdin.isatty()
        self.colour = self._obeys_escapes and not os.environ.get("NO_COLOR")
        self.unicode = not ascii_only and system.terminal_shows_unicode()

    @property
    def width(self) -> int:
        """The columns for a line of text. Lines get no longer in a wide terminal, since they would be hard to read."""
        if not sys.stdout.isatty():
            return WIDTH
        return max(_LEAST_WIDTH, min(WIDTH, shutil.get_terminal_size().columns - 1))

    def fits_table(self, variant: type[Game]) -> bool:
        """Whether this variant can be shown here at the full-screen table."""
        if not (self.is_interactive and self._obeys_escapes and variant.name in LOOKS):
            return False
        columns, lines = os.get_terminal_size(sys.stdout.fileno())
        return columns >= LEAST_COLUMNS and lines >= LEAST_LINES

    def say(self, text: str) -> None:
        click.echo(without_ci_commands(text), color=self.colour)

    def ask(self, prompt: str) -> str | None:
        """Show the prompt and read a line. `None` means the end of input."""
        if self.is_interactive:
            return self._ask_with_editing(prompt)
        click.echo(prompt, nl=False)
        line = sys.stdin.buffer.readline(_LONGEST_ANSWER) if sys.stdin else b""
        click.echo()
        return line.decode(errors="replace") if line else None

    def clear(self) -> None:
        """Wipe the screen, what has scrolled off it, and the answers that the up arrow would bring back."""
        click.echo(_WIPE_SCREEN_AND_SCROLLBACK if self._obeys_escapes else "\n" * 24, nl=False, color=True)
        if readline := sys.modules.get("readline"):
            readline.clear_history()

    def _ask_with_editing(self, prompt: str) -> str | None:
        with suppress(ImportError):  # Python can be built without it.
            import readline  # noqa: F401  # Importing it is what gives `input` its line editing.
        try:
            return input(prompt)
        except UnicodeDecodeError as error:
            return error.object.decode(errors="replace")
        except EOFError:
            click.echo()
            return None
        except Interrupted:
            with suppress(OSError):  # The terminal may be gone.
                click.echo()
            raise
