"""Shortens the names of bots so that they can still be told apart."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from os.path import commonprefix

from sevenup_cli.ui.pictures import width_of

_WORD = re.compile(r"[^\W_]+[\W_]*|[\W_]+")
"""A word with the punctuation that follows it."""


def short_names(names: Sequence[str], width: int, mark: str = "…") -> list[str]:
    """The names in at most `width` columns each, with `mark` wherever something is left out.

    What a name shares with the others goes first, so `university-of-leeds-team-8` becomes `…leeds-team-8`.
    Different names stay different, given a width of 8 or more.
    """
    different = list(dict.fromkeys(names))
    sharers = Counter(word for name in different for word in set(_WORD.findall(name)))
    short = {
        name: _without_middle(_without_shared_words(name, sharers, width, mark), width, mark) for name in different
    }
    for group in _look_alikes(short):
        for name in group:
            if width_of(name) > width:
                short[name] = _from_first_difference(name, group, width, mark)
    for group in _look_alikes(short):
        for number, name in enumerate(group, 1):
            label = f" ({number})"
            short[name] = _without_middle(short[name], width - len(label), mark) + label
    return [short[name] for name in names]


def _without_shared_words(name: str, sharers: Counter[str], width: int, mark: str) -> str:
    """Leave out words that other names have too, the commonest first, until the name fits. One word always stays."""
    words = _WORD.findall(name)
    commonest_first = sorted(range(len(words)), key=lambda index: -sharers[words[index]])
    kept = set(commonest_first)
    short = name
    for index in commonest_first[:-1]:
        if width_of(short) <= width or sharers[words[index]] == 1:
            break
        kept.remove(index)
        short = ""
        for position, word in enumerate(words):
            if position in kept:
                short += word
            elif position == 0 or position - 1 in kept:
                short += mark
    return short


def _without_middle(name: str, width: int, mark: str) -> str:
    short = name
    keep = min(len(name), width)
    while width_of(short) > width and keep > 0:
        keep -= 1
        short = name[: keep - keep // 2] + mark + name[len(name) - keep // 2 :]
    return short


def _from_first_difference(name: str, group: Sequence[str], width: int, mark: str) -> str:
    """The part of a name that begins just before it parts from the most similar name of its group."""
    shared = max(len(commonprefix([name, other])) for other in group if other != name)  # noqa: RUF071
    start = max(0, shared - 2)
    if start == 0:
        return _without_middle(name, width, mark)
    return mark + _without_middle(name[start:], width - width_of(mark), mark)


def _look_alikes(short: dict[str, str]) -> list[list[str]]:
    """The groups of names that have the same short form."""
    groups = defaultdict(list)
    for name, form in short.items():
        groups[form].append(name)
    return [group for group in groups.values() if len(group) > 1]
