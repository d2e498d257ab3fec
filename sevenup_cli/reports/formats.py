"""Keeps text from users and bots as text in each format."""

import csv
import io
import json
import re
import textwrap
from collections.abc import Iterable

from wcwidth import wcswidth

from sevenup_cli.util.text import plain

_FORMULA_STARTS = tuple("=+-@＝＋－＠")


def filled(text: str, bullet: str = "", width: int = 80) -> str:
    """A paragraph in lines that fit a terminal, even if some of its characters are two columns wide."""
    text, indent = plain(text), " " * len(bullet)
    width = max(width // 2, width - max(0, wcswidth(text) - len(text)))
    return textwrap.fill(text, width, initial_indent=bullet, subsequent_indent=indent, break_on_hyphens=False)


def markdown(text: str) -> str:
    """One line in which nothing is markup."""
    return re.sub(r"([\\`*_\[\]<>|&~$#@!])", r"\\\1", plain(text))


def csv_rows(rows: Iterable[Iterable[object]]) -> str:
    """CSV in which text that a spreadsheet would run as a formula gets a leading apostrophe. Numbers stay numbers."""
    output = io.StringIO()
    writer = csv.writer(output, lineterminator="\n")
    for row in rows:
        writer.writerow([_csv_cell(cell) for cell in row])
    return output.getvalue()


def json_text(value: object) -> str:
    """JSON in ASCII, free of the `##[` that a CI runner would take as a command."""
    return json.dumps(value, indent=2, allow_nan=False).replace("##[", "#\\u0023[") + "\n"


def _csv_cell(cell: object) -> object:
    if not isinstance(cell, str):
        return cell
    text = plain(cell)
    if text.lstrip().startswith(_FORMULA_STARTS):
        return f"'{text}"
    return text
