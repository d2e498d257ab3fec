"""Opens text files however they were saved: UTF-8, UTF-16 or UTF-32, with or without a byte-order mark."""

import codecs
import errno
import io
import os
import re
from pathlib import Path

from sevenup_cli.errors import InputError, suggest

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_UNDECODED = re.compile("[\udc80-\udcff]")
NOT_UTF8 = "this is not UTF-8 text. Save the file as UTF-8."


def open_text(path: Path) -> io.TextIOWrapper:
    """Bytes that do not decode are kept as surrogates, for `undecoded` to find with their line."""
    try:
        stream = path.open("rb")
    except FileNotFoundError:
        raise InputError(no_such_path(path)) from None
    except OSError as error:
        if error.errno in (errno.EMFILE, errno.ENFILE):
            raise
        raise InputError(f"cannot read {shown(path)}: {error.strerror}.") from None
    encoding = _encoding(stream.peek(4)[:4])
    return io.TextIOWrapper(stream, encoding, errors="surrogateescape" if encoding == "utf-8-sig" else "replace")


def undecoded(text: str) -> int | None:
    """The position of the first byte that was not UTF-8."""
    found = None if text.isascii() else _UNDECODED.search(text)
    return found.start() if found else None


def shown(path: Path) -> str:
    """A path as short as it can be said from here."""
    return min(str(path), os.path.relpath(path), key=len)


def no_such_path(path: Path) -> str:
    """Says that a path is missing, and offers the nearest spelling of the first part that is."""
    missing = next((part for part in reversed([path, *path.parents]) if not os.path.exists(part)), path)
    try:
        advice = suggest(missing.name, sorted(os.listdir(missing.parent)))
    except (OSError, ValueError):
        advice = ""
    return f"{shown(path)} does not exist. {advice if advice.startswith('Did') else 'Check the path.'}"


def _encoding(head: bytes) -> str:
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    if len(head) == 4 and head.count(0) == 2 and 0 in (head[0] + head[2], head[1] + head[3]):
        return "utf-16-le" if head[0] else "utf-16-be"
    return "utf-8-sig"
