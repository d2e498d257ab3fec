"""How earlier releases fingerprinted and copied a bot. Stored runs hold those fingerprints, so none may change."""

import re
from collections.abc import Callable
from typing import NamedTuple

UNFINISHED = ".unfinished"
"""Sevenup 1.0 marked a copy with a file of this ending while it was being built."""


class FingerprintMethod(NamedTuple):
    """How a method differs from today's. Every older one also hashes each file's run bit.

    `ignored_names` are all the files that it skips, if those are not today's. With `skips_runs`, it also skips a folder
    called `runs`. With `hashes_labels`, a bot.yaml counts whole. Otherwise `without_labels` takes the labels out, if
    that is not done as it is today. Only with `has_receipts` does a finished copy always have one.
    """

    ignored_names: frozenset[str] | None = None
    skips_runs: bool = False
    hashes_labels: bool = False
    without_labels: Callable[[bytes], bytes] | None = None
    has_receipts: bool = True


def without_label_lines(manifest: bytes) -> bytes:
    """Take out the labels of a bot.yaml as sevenup 1.1 did, which knew them only as plain lines of UTF-8."""
    return re.sub(rb"(?im)^(entrant|name)[ \t]*:.*\n?", b"", manifest)


_IGNORED_BY_1_0 = frozenset(
    {".git", ".hg", ".svn", "__pycache__", ".cache", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".DS_Store"}
)
METHODS = {
    1: FingerprintMethod(_IGNORED_BY_1_0, skips_runs=True, hashes_labels=True, has_receipts=False),
    2: FingerprintMethod(skips_runs=True, without_labels=without_label_lines),
    3: FingerprintMethod(),
}


def has_receipts(method: int) -> bool:
    return method not in METHODS or METHODS[method].has_receipts
