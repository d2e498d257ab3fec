"""Text for people: it keeps what users and bots wrote harmless, and words counts and lists."""

import hashlib
import re
import sys
from collections.abc import Callable, Iterable

# Control characters, line separators, direction overrides, and code points that UTF-8 or XML cannot hold.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def plain(text: str) -> str:
    """One line in which every control character is spelt out, as `\\x1b`."""
    return _UNSAFE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def plain_lines(text: str) -> str:
    """Like `plain`, but line breaks stay, tabs become spaces, and no line is a command to a CI runner."""
    text = "\n".join(plain(line.expandtabs(4)) for line in text.replace("\r\n", "\n").split("\n"))
    return without_ci_commands(text)


def without_ci_commands(text: str) -> str:
    """Defuse what GitHub Actions would obey in a log: a line that starts with `::`, and `##[` anywhere in one."""
    return re.sub(r"(?m)^([^\S\n]*):(?=:)", r"\1\\x3a", text).replace("##[", "#\\x23[")


def shorten(text: str, width: int) -> str:
    """Return the text, cut to at most `width` characters. Three dots mark a cut."""
    if len(text) <= width:
        return text
    return text[: width - 3] + "..."


def quote(text: str, width: int = 80) -> str:
    """Return someone else's text, fit to stand inside a message."""
    return f"'{plain(shorten(text, width))}'"


def count(number: int, noun: str) -> str:
    """Return a number with its noun: `1 game`, `1,200 games`, `2 batches`."""
    if number == 1:
        return f"1 {noun}"
    if noun.endswith(("ch", "s")):
        return f"{number:,} {noun}es"
    return f"{number:,} {noun}s"


def storable(name: str) -> str:
    """Return the name, with a question mark for each letter that this system's file names cannot hold."""
    return name.encode(sys.getfilesystemencoding(), "replace").decode(sys.getfilesystemencoding())


def is_reserved_name(name: str) -> bool:
    """Whether Windows takes a file of this name for a device, with any ending, as it does `con` and `AUX.txt`."""
    return re.fullmatch(r"(?is)(con|prn|aux|nul|com[0-9¹²³]|lpt[0-9¹²³]) *(\..*)?", name) is not None


def file_name(name: str) -> str:
    """Return a safe file name for a bot. It cannot leave its folder, and no two differ only in letter case.

    A simple lower-case name is kept. Any other gets a hash of itself at the end.
    """
    if re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,63}", name) and not is_reserved_name(name):
        return name
    readable = re.sub(r"[^\w-]+", "_", storable(name)).strip("_-")[:40] or "bot"
    if is_reserved_name(readable):
        readable += "_"
    digest = hashlib.sha256(name.encode(errors="replace")).hexdigest()
    return f"{readable}.{digest[:8]}"


def some_of(names: Iterable[object], most: int = 4) -> str:
    """List some names, as in `a`, `a, b and c`, or `a, b, c and 5 more`.

    The last is used if there are over `most` names.
    """
    parts = [plain(shorten(str(name), 120)) for name in names]
    if len(parts) > most:
        parts[most - 1 :] = [f"{len(parts) - most + 1} more"]
    if len(parts) < 2:
        return "".join(parts)
    return f"{', '.join(parts[:-1])} and {parts[-1]}"


def free_name(wanted: str, is_taken: Callable[[str], bool]) -> str:
    """Return the wanted name, or else the first of `wanted-2`, `wanted-3` and so on that is not taken."""
    name = wanted
    number = 1
    while is_taken(name):
        number += 1
        name = f"{wanted}-{number}"
    return name
