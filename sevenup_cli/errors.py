"""The errors that sevenup raises. On the command line, each ends the command with one message and an exit status."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

_MOST_CHOICES_LISTED = 20
_SAME_SPELLING = 0.72
_SAME_LETTERS = 0.85
"""How alike two words must be, from 0 to 1: in the order of their letters, or else in the letters alone."""


class SevenUpError(Exception):
    """The base of sevenup's errors. The message names the cause and the fix."""

    exit_code = 2


class InputError(SevenUpError):
    """The command line, an argument, a file or a bot that is to play is wrong."""


class IllegalMove(InputError, ValueError):
    """A move is not among the legal ones."""


class CheckFailed(SevenUpError):
    """The input could be read, and does not hold up."""

    exit_code = 1


class MachineError(SevenUpError):
    """The referee or the machine failed. No bot is to blame, and a run can be resumed."""

    exit_code = 3


class Abandoned(Exception):
    """The caller gave up waiting for some work in another thread. This never reaches a user."""


@contextmanager
def about(where: object = "", as_kind: type[SevenUpError] | None = None) -> Iterator[None]:
    """Begin the message of a wrong input or a failed check with `where`, if that is not empty. Its kind may change."""
    try:
        yield
    except (InputError, CheckFailed) as error:
        raise (as_kind or type(error))(f"{where}: {error}" if where else str(error)) from None


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """Return a question that offers the right spelling of a mistyped word. It is empty if none is near.

    A word that only looks somewhat like another, as `games` does like `name`, is not taken for it.
    """
    from difflib import SequenceMatcher, get_close_matches

    typed = word[:100].casefold()
    choices = {choice.casefold(): choice for choice in known}
    for close in get_close_matches(typed, choices):
        likeness = SequenceMatcher(None, typed, close)
        has_same_letters = likeness.quick_ratio() >= _SAME_LETTERS
        starts_alike = close.startswith(typed[:4]) and len(typed) <= len(close) + 2
        if likeness.ratio() >= _SAME_SPELLING or has_same_letters or starts_alike:
            return f"Did you mean '{choices[close]}'?"
    return ""


def suggest(word: str, known: Iterable[str]) -> str:
    """Return a sentence that offers the nearest right spelling of a word, or else lists the choices."""
    choices = list({choice.casefold(): choice for choice in known}.values())
    if question := did_you_mean(word, choices):
        return question
    if not choices:
        return "There is none to choose from."
    if len(choices) > _MOST_CHOICES_LISTED:
        choices[_MOST_CHOICES_LISTED:] = ["..."]
    return f"Choose from: {', '.join(choices)}."
