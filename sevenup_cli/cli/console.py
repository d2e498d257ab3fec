"""How commands print. Results go to stdout, and warnings and progress go to stderr."""

import shlex
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

import click

from sevenup_cli.cli.root import RESUME
from sevenup_cli.util.hooks import Advance, Hooks
from sevenup_cli.util.text import plain_lines


def say(text: str = "") -> None:
    """Print a result. Control characters in it are spelt out, since it may quote a bot."""
    click.echo(plain_lines(text))


def note(text: str) -> None:
    """Print a remark that is not part of the result."""
    click.echo(plain_lines(text), err=True)


def warn(text: str) -> None:
    note(f"Warning: {text}")


@contextmanager
def progress(total: int | None, done: int = 0, unit: str = "games") -> Iterator[Advance]:
    """Show a progress bar, or a line now and then if stderr is not a terminal. Yields the function that advances it."""
    if not sys.stderr.isatty():
        yield _ProgressLines(total, done, unit).advance
        return
    from tqdm import tqdm

    tqdm.monitor_interval = 0
    with tqdm(
        total=total, initial=done, unit=f" {unit}", leave=False, dynamic_ncols=True, miniters=1, smoothing=0
    ) as bar:
        yield bar.update


SECONDS_BETWEEN_LINES = 60.0


class _ProgressLines:
    """Progress for a log. The time that is left is judged by this command's own average pace."""

    def __init__(self, total: int | None, done: int, unit: str) -> None:
        self._total = total
        self._done = self._done_before = done
        self._unit = unit
        self._started = self._printed = time.monotonic()

    def advance(self, amount: int) -> None:
        self._done += amount
        now = time.monotonic()
        if now - self._printed < SECONDS_BETWEEN_LINES or self._done <= self._done_before:
            return
        self._printed = now
        if self._total is None:
            note(f"Progress: {self._done:,} {self._unit}.")
            return
        pace = (now - self._started) / (self._done - self._done_before)
        left = timedelta(seconds=round(max(self._total - self._done, 0) * pace))
        note(f"Progress: {self._done:,} of {self._total:,} {self._unit}, with about {left} left.")


HOOKS = Hooks(warn=warn, note=note, progress=progress)


def offer_resume(added_out: Path | None = None) -> str:
    """Return the command that resumes this one, and have it printed if this one is stopped from here on."""
    context = click.get_current_context()
    words = ["sevenup", *context.obj]
    if added_out:
        words += ["--out", str(added_out)]
    command = shlex.join(words)
    context.meta[RESUME] = command
    return command
