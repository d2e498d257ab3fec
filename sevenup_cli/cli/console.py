"""How commands print. Results go to stdout, and warnings and progress go to stderr."""

import os
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from sevenup_cli.cli.root import RESUME
from sevenup_cli.errors import InputError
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


def check_writable(file: Path, flag: str) -> None:
    """Refuse at the start a file that could not be written at the end."""
    parent = next(folder for folder in file.absolute().parents if os.path.exists(folder))
    is_device = file.exists() and not file.is_file() and not file.is_dir()
    can_replace = parent.is_dir() and os.access(parent, os.W_OK) and not file.is_dir()
    is_protected = file.exists() and not os.access(file, os.W_OK)
    if is_protected or not (can_replace or is_device):
        raise InputError(f"{flag}: cannot write the file {file}. Name a file in a folder that you can write to.")


@contextmanager
def progress(total: int | None, done: int = 0, unit: str = "games") -> Iterator[Advance]:
    """Show a progress bar, if stderr is a terminal. Yields the function that advances it."""
    if not sys.stderr.isatty():
        yield lambda amount: None
        return
    from tqdm import tqdm

    tqdm.monitor_interval = 0
    with tqdm(
        total=total, initial=done, unit=f" {unit}", leave=False, dynamic_ncols=True, miniters=1, smoothing=0.05
    ) as bar:
        yield bar.update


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
