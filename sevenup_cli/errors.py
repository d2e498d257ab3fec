"""Errors that end a command with one message and a documented exit status."""

from collections.abc import Iterable


class SevenUpError(Exception):
    """The message names the cause and the fix, and is shown without a traceback."""

    exit_code = 2


class InputError(SevenUpError):
    """The command line, a file or a bot that is to play is wrong."""


class CheckFailed(SevenUpError):
    """The input could be read, and does not hold up."""

    exit_code = 1


class MachineError(SevenUpError):
    """The referee or the machine failed. No bot is to blame, and a run can be resumed."""

    exit_code = 3


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest right spelling, or else the choices."""
    from difflib import get_close_matches

    choices = {choice.casefold(): choice for choice in known}
    if close := get_close_matches(word[:100].casefold(), choices, n=1):
        return f"Did you mean '{choices[close[0]]}'?"
    if not choices:
        return "There is none to choose from."
    names = list(choices.values())
    return f"Choose from: {', '.join(names[:20])}{', ...' if len(names) > 20 else ''}."
