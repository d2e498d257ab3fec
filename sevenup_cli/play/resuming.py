"""Lets a person pick one of their saved games, or delete one."""

import re
from pathlib import Path

from sevenup_cli.errors import InputError
from sevenup_cli.play.front_end import Quit, command_in
from sevenup_cli.play.line_game import Console
from sevenup_cli.play.saved_game import describe, saved_files
from sevenup_cli.util.text import count, plain

_MOST_LISTED = 9


def numbered(number: int) -> Path:
    """Return the file of a saved game. Number 1 was saved last. Raises `InputError` if there is no such game."""
    files = saved_files()
    if not files:
        raise InputError("there is no saved game to continue. To start a new game, run: sevenup play")
    if number > len(files):
        raise InputError(f"there is no saved game {number}. {_listing(files)}")
    return files[number - 1]


def offer(console: Console) -> Path | None:
    """Ask which saved game to go on with. Returns its file, or `None` for a new game. Raises `Quit`.

    A script is not asked, since its answers are meant as moves. It gets a new game, and is told the command.
    """
    if not console.is_interactive:
        if saved_files():
            console.say("To go on with your saved game, run: sevenup play --continue")
        return None
    while files := saved_files():
        console.say(_listing(files))
        if len(files) == 1:
            console.say("Press Enter to go on with it. Type new to keep it and start a new game,")
            console.say("or type delete to delete it.")
        else:
            console.say("Press Enter to go on with game 1, or type another number. Type new to start")
            console.say("a new game. To delete a game, type delete and its number.")
        typed = console.ask("Your choice: ")
        if typed is None or command_in(typed) == "quit":
            raise Quit
        answer = typed.strip().lower()
        if answer in ("n", "no", "new"):
            return None
        if answer in ("", "y", "yes", "continue", "resume"):
            return files[0]
        by_number = {str(number): file for number, file in enumerate(files, 1)}
        if answer in by_number:
            return by_number[answer]
        if answer == "delete" and len(files) == 1:
            answer = "delete 1"
        deletion = re.fullmatch(r"delete\s*(\d+)", answer)
        if deletion and deletion[1] in by_number:
            by_number[deletion[1]].unlink(missing_ok=True)
            console.say("That game is deleted.")
        else:
            console.say("That is not one of the choices.")
    return None


def _listing(files: list[Path]) -> str:
    lines = [f"You have {count(len(files), 'saved game')}:"]
    lines += [f"  {number}) {plain(describe(file))}" for number, file in enumerate(files[:_MOST_LISTED], 1)]
    if len(files) > _MOST_LISTED:
        lines.append(f"  and {count(len(files) - _MOST_LISTED, 'older game')}")
    return "\n".join(lines)
