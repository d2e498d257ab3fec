"""Tells the code of a source file from its comments and strings, and reads the `#!` line of a script."""

import re
import shutil
from pathlib import PurePosixPath

# An ending is optional in each pattern, so that one which is missing never makes the search start again.
_COMMENT = r"//[^\n]*|/\*.*?(?:\*/|\Z)"
_TEXT_BLOCK = r'""".*?(?:"""|\Z)|`(?:\\.|[^`\\])*`?'
_IN_DOUBLE_QUOTES = r'"(?:\\.|[^"\\\n])*"?'
_IN_SINGLE_QUOTES = r"'(?:\\.|[^'\\\n])*'?"
_TOKEN = re.compile(f"(?P<comment>{_COMMENT})|{_TEXT_BLOCK}|{_IN_DOUBLE_QUOTES}|{_IN_SINGLE_QUOTES}", re.DOTALL)


def without_comments(source: str) -> str:
    """Return the source without its comments. It may be in C, C++, Go, Java, JavaScript or Rust."""
    return _TOKEN.sub(lambda token: " " if token["comment"] else token[0], source)


def bare_code(source: str) -> str:
    """Like `without_comments`, but each string is emptied too."""
    return _TOKEN.sub(lambda token: " " if token["comment"] else '""', source)


def interpreter_of(script: str) -> tuple[str, ...]:
    """Return the command that a script's `#!` line names, with its arguments. It is empty if there is no such line.

    The program is looked for on the PATH, since its author's machine may keep it in another folder.
    """
    line = script.partition("\n")[0]
    words = line.removeprefix("#!").split() if line.startswith("#!") else []
    if words and PurePosixPath(words[0]).name == "env":
        words = words[1:]
        while words and (words[0].startswith("-") or "=" in words[0]):
            words = words[1:]
    if not words:
        return ()
    path, *arguments = words
    name = PurePosixPath(path).name
    is_only_there = path.startswith("/") and shutil.which(path) and not shutil.which(name)
    return (path if is_only_there else name, *arguments)
