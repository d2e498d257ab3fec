"""How commands print. Results go to stdout, and warnings and progress go to stderr."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

import click

from sevenup_cli.cli.root import RESUME
from sevenup_cli.util.hooks import Advance, Hooks
from sevenup_cli.util.system import system
from sevenup_cli.util.text import plain_lines


def say(text: str = "") -> None:
    """Print a result. Control characters in it are spelt out, since it may quote a bot."""
    click.echo(plain_lines(text))


def note(text: str) -> None:
    """Print a remark that is not part of the result."""
    click.echo(plain_lines(text), err=True)


def warn(text: str) -> None:
    note(f"Warning: {text}")


def confirm(text: str) -> bool:
    """Say what is about to happen. In a terminal, ask whether to go on."""
    note(text)
    has_terminal = sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()
    return not has_terminal or click.confirm("Go on?", err=True)


@contextmanager
def progress(total: int | None, done: int = 0, unit: str = "games") -> Iterator[Advance]:
    """Show a progress bar, or a line now and then if stderr is not a terminal. Yields the function that advances it."""
    if not sys.stderr.isatty():
        yield _progress_lines(total, done, unit)
        return
    from tqdm import tqdm

    tqdm.monitor_interval = 0
    with tqdm(
        total=total, initial=done, unit=f" {unit}", leave=False, dynamic_ncols=True, miniters=1, smoothing=0
    ) as bar:
        yield bar.update


SECONDS_BETWEEN_LINES = 60.0


def _progress_lines(total: int | None, done_before: int, unit: str) -> Advance:
    """Return progress for a log. The time that is left is judged by this command's own average pace."""
    done = done_before
    started = printed = time.monotonic()

    def advance(amount: int) -> None:
        nonlocal done, printed
        done += amount
        if time.monotonic() - printed < SECONDS_BETWEEN_LINES or done <= done_before:
            return
        printed = time.monotonic()
        if total is None:
            note(f"Progress: {done:,} {unit}.")
        else:
            left = timedelta(seconds=round(max(total - done, 0) * (printed - started) / (done - done_before)))
            note(f"Progress: {done:,} of {total:,} {unit}, with about {left} left.")

    return advance


HOOKS = Hooks(warn=warn, note=note, confirm=confirm, progress=progress)


def offer_resume(added_out: Path | None = None) -> str:
    """Return the command that resumes this one, and have it printed if this one is stopped from here on."""
    context = click.get_current_context()
    words = ["sevenup", *context.obj]
    if added_out:
        words += ["--out", str(added_out)]
    command = system.shell_line(words)
    context.meta[RESUME] = command
    return command
