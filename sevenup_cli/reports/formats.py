"""Keeps text from users and bots as text in each format."""

import csv
import io
import json
import re
import textwrap
from collections.abc import Iterable, Mapping
from typing import Any

from wcwidth import wcswidth

from sevenup_cli.util.text import plain

_FORMULA_STARTS = tuple("=+-@＝＋－＠")
_MARKUP = re.compile(r"[\\`*_\[\]<>|&~$#@!]")
_WORD = re.compile(r"([\w.:/@#%=+-]+)")
_SIGN_OF_A_LINK = re.compile(r"(?i)www\.|\w\.[^\W\d]{2}|:/|@\w|(#|gh-)\d")


def filled(text: str, bullet: str = "", width: int = 80) -> str:
    """Return a paragraph in lines that fit a terminal, even if some of its characters are two columns wide."""
    text = plain(text)
    indent = " " * len(bullet)
    width = max(width // 2, width - max(0, wcswidth(text) - len(text)))
    return textwrap.fill(text, width, initial_indent=bullet, subsequent_indent=indent, break_on_hyphens=False)


def markdown(text: str) -> str:
    """Return one line in which nothing is markup.

    Only a code span keeps an address or a mention from becoming a link.
    """
    parts = _WORD.split(plain(text))
    links = [part for part in parts[1::2] if _SIGN_OF_A_LINK.search(part)]
    return "".join(f"`{part}`" if part in links else _MARKUP.sub(r"\\\g<0>", part) for part in parts)


def csv_rows(rows: Iterable[Iterable[object]]) -> str:
    """Return CSV in which text that a spreadsheet would run as a formula gets a leading apostrophe.

    Numbers stay numbers.
    """
    output = io.StringIO()
    writer = csv.writer(output, lineterminator="\n")
    writer.writerows(map(csv_cell, row) for row in rows)
    return output.getvalue()


def rounded(fields: Mapping[str, Any], decimals: int = 6) -> dict[str, Any]:
    return {name: round(value, decimals) if isinstance(value, float) else value for name, value in fields.items()}


def json_text(value: object) -> str:
    """Return JSON in ASCII, free of the `##[` that a CI runner would take as a command."""
    return json.dumps(value, indent=2, allow_nan=False).replace("##[", "#\\u0023[") + "\n"


def csv_cell(cell: object) -> object:
    """Return a cell that a spreadsheet will not run as a formula."""
    if not isinstance(cell, str):
        return cell
    text = plain(cell)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
