"""Reads single values as people type them, on the command line or in a file."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping
from typing import Literal

from sevenup_cli.errors import InputError, suggest
from sevenup_cli.util.text import plain, quote

KILOBYTE = 1 << 10
MEGABYTE = 1 << 20
GIGABYTE = 1 << 30
TERABYTE = 1 << 40
_DAY = 24 * 3600
_LONGEST_NAME = 1000
_SECONDS = {
    **dict.fromkeys(["ms", "msec", "millisecond", "milliseconds"], 0.001),
    **dict.fromkeys(["", "s", "sec", "secs", "second", "seconds"], 1.0),
    **dict.fromkeys(["m", "min", "mins", "minute", "minutes"], 60.0),
    **dict.fromkeys(["h", "hr", "hour", "hours"], 3600.0),
}
_BYTES = {
    **dict.fromkeys(["k", "kb", "ki", "kib"], KILOBYTE),
    **dict.fromkeys(["", "m", "mb", "mi", "mib", "megabyte", "megabytes"], MEGABYTE),
    **dict.fromkeys(["g", "gb", "gi", "gib", "gigabyte", "gigabytes"], GIGABYTE),
    **dict.fromkeys(["t", "tb", "ti", "tib"], TERABYTE),
}
_FLAGS = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}
_INVISIBLE = "[\u00ad\u200b-\u200f\u2060\ufeff]"
_NO_BREAK_SPACES = "[\u00a0\u2007\u202f]"
_DIGITS = r"\d{1,30}"
_DIGITS_IN_THREES = r"[1-9]\d{0,2}(?:[,_' \u00a0\u202f]\d{3}){1,9}"
_SCIENTIFIC = r"\d{1,9}(\.\d{1,9})?[eE]\+?\d\d?"
_DECIMAL = r"(?:\d{1,15}(?:\.\d{0,20})?|\.\d{1,20})(?:e[-+]?\d\d?)?"


def composed(text: str, form: Literal["NFC", "NFKC"] = "NFC") -> str:
    """Return the text with each accent stored in one way, so that names that look alike compare equal."""
    if len(text) > _LONGEST_NAME:  # Normalising can take quadratic time.
        return text
    return unicodedata.normalize(form, text)


def visible(text: str) -> str:
    """Return the text as a reader sees it: without invisible characters, and with ordinary spaces and letter widths."""
    if text.isascii():
        return text
    return re.sub(_INVISIBLE, "", composed(text, "NFKC"))


def label(text: str) -> str:
    """Return a name as it is shown: with ordinary spaces, and any control character spelt out."""
    return plain(re.sub(_NO_BREAK_SPACES, " ", composed(text.strip())))


def fold(word: str) -> str:
    """Return the form in which keys and choices are compared, so that `Hold-Up` is `holdup`."""
    return re.sub(r"[\s_\u2010-\u2015-]", "", visible(word)).casefold()


def choice(text: str, choices: Iterable[str], what: str = "choice") -> str:
    """Return the one of `choices` that the text means. `what` names their kind in the error."""
    known = {fold(name): name for name in choices}
    if fold(text) not in known:
        raise InputError(f"unknown {what} {quote(text)}. {suggest(text, known.values())}")
    return known[fold(text)]


def named(text: str, names: Collection[str], what: str, exactly: bool = False) -> str:
    """Return the one of `names` that a user typed. `what` begins the error, as in `--without: this run has no bot`.

    Case and dashes may differ if that leaves no doubt. A step that cannot be undone asks for the name `exactly`.
    """
    if label(text) in names:
        return label(text)
    alike = [name for name in names if fold(name) == fold(text)]
    if len(alike) == 1 and not exactly:
        return alike[0]
    advice = f"Did you mean {' or '.join(map(quote, alike))}?" if alike else plain(suggest(text, names))
    raise InputError(f"{what} {quote(text)}. {advice}")


def flag(text: str) -> bool:
    """Read true or false, which may also be written as yes or no, on or off, 1 or 0."""
    word = visible(text).strip().lower()
    if word not in _FLAGS:
        raise InputError(f"{quote(text)} is neither true nor false. {suggest(text, ['true', 'false'])}")
    return _FLAGS[word]


def whole(text: str, low: int = 1, high: int = 10**9) -> int:
    """Return a whole number. `1,000`, `1_000` and `1e3` are a thousand; `1.000` is ambiguous and refused."""
    number = _whole_number(text.strip())
    if number is None or not low <= number <= high:
        raise InputError(f"{quote(text)} is not a whole number from {low:,} to {high:,}. Write one in plain digits.")
    return number


def seconds(text: str) -> float:
    """Return a length of time, such as `500ms`, in seconds."""
    amount = _measure(text, _SECONDS)
    if amount is None or not 0.001 <= amount <= 30 * _DAY:
        raise InputError(f"{quote(text)} is not a time from 1 ms to 30 days. Write it like 500ms, 1.5s, 10m or 8h.")
    return round(amount, 6)


def seconds_or_zero(text: str) -> float:
    """Like `seconds`, for a time that may also be none at all."""
    return 0.0 if _measure(text, _SECONDS) == 0 else seconds(text)


def number(text: str, low: float, high: float) -> float:
    """Return a number that need not be whole, such as `0.5`."""
    amount = _measure(text, {"": 1.0})
    if amount is None or not low <= amount <= high:
        raise InputError(f"{quote(text)} is not a number from {low:g} to {high:g}.")
    return amount


def size(text: str) -> int:
    """Return an amount of memory, in bytes. MB and MiB both mean 2^20, as they do to Node and the JVM."""
    amount = _measure(text, _BYTES)
    if amount is None or not 16 * MEGABYTE <= amount <= TERABYTE:
        raise InputError(f"{quote(text)} is not a size from 16MB to 1TB. Write it like 512MB or 1.5 GiB.")
    return int(amount)


def seed(text: str) -> str:
    """Return a run's seed: a number of any size or a phrase, kept as text."""
    text = composed(text.strip())
    if not text or not text.isprintable():
        raise InputError(f"{quote(text)} is not a seed. Give a number or a phrase.")
    if text.lower() in ("auto", "none", "null", "random"):
        raise InputError(f"{quote(text)} would be a fixed seed like any other word. For a fresh one, give none at all.")
    if text.isascii() and text.isdigit():
        return text.lstrip("0") or "0"
    return text


def _whole_number(word: str) -> int | None:
    if found := re.fullmatch(rf"\+?({_DIGITS}|{_DIGITS_IN_THREES})(?:\.00?)?", word):
        return int(re.sub(r"\D", "", found[1]))
    if re.fullmatch(_SCIENTIFIC, word) and float(word).is_integer():
        return int(float(word))
    return None


def _measure(text: str, units: Mapping[str, float]) -> float | None:
    """Return a number times the worth of the unit that follows it, or `None` if the text is no such thing."""
    if re.search(r"\d,\d", text):
        raise InputError(f"the comma in {quote(text)} could mean decimals or thousands. Write it like 1.5 or 1500.")
    found = re.fullmatch(rf"\+?(?P<number>{_DECIMAL})\s*(?P<unit>[a-z]*)", text.strip().lower())
    if not found or found["unit"] not in units:
        return None
    return float(found["number"]) * units[found["unit"]]
