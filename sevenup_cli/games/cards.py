"""Cards, and the ways in which people type them. A card is a rank and then a suit: `TH` is the ten of hearts."""

import re
from collections import Counter
from collections.abc import Sequence

from sevenup_cli.errors import CheckFailed, InputError
from sevenup_cli.util.text import quote, shorten

RANKS = "A23456789TJQK"
SUITS = "CDHS"
SYMBOLS = dict(zip(SUITS, "♣♦♥♠", strict=True))
DECK = tuple(rank + suit for suit in SUITS for rank in RANKS)
"""One deck, in the order in which hands and legal moves are sorted."""
RANK = {card: RANKS.index(card[0]) + 1 for card in DECK}

_RANK_NAMES = ("ace", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "jack", "queen", "king")
SUIT_NAMES = ("club", "diamond", "heart", "spade")
_HOLLOW_SYMBOLS = "♧♢♡♤"
_IGNORED_IN_A_CARD = re.compile(r"[\s\ufe0e\ufe0f_-]|of")
"""Spaces, the marks that make a symbol an emoji, dashes, and the "of" in "ten of hearts"."""


_RANK_SPELLINGS = {"1": "A", "10": "T"} | {
    spelling: rank for rank, name in zip(RANKS, _RANK_NAMES, strict=True) for spelling in (rank.lower(), name)
}
_SUIT_SPELLINGS = {
    spelling: suit
    for suit, name, hollow in zip(SUITS, SUIT_NAMES, _HOLLOW_SYMBOLS, strict=True)
    for spelling in (suit.lower(), name, name + "s", SYMBOLS[suit], hollow)
}


def card_of(rank: int, suit: str) -> str:
    """Return the card of this rank, from Ace 1 to King 13, and this suit."""
    return RANKS[rank - 1] + suit


def parse_card(text: str) -> str | None:
    """Return the card that a person means by `10h`, `th`, `10♥`, `h10` or `ten of hearts`, if any."""
    squeezed = _IGNORED_IN_A_CARD.sub("", text.lower())
    for spelling, suit in _SUIT_SPELLINGS.items():
        for rest in (squeezed.removesuffix(spelling), squeezed.removeprefix(spelling)):
            if rest != squeezed and rest in _RANK_SPELLINGS:
                return _RANK_SPELLINGS[rest] + suit
    return None


def read_cards(given: str | Sequence[str]) -> list[str]:
    """Return the cards in a list, or in text such as `"7H 10s 5C-9C"`, where a dash gives a run of one suit.

    Raises `InputError` for a word that is not a card.
    """
    words = given.replace(",", " ").split() if isinstance(given, str) else given
    cards = []
    for word in words:
        ends = [end if end in RANK else parse_card(end) for end in str(word).split("-")]
        first, last = ends[0], ends[-1]
        if first is None or last is None or len(ends) > 2 or first[1] != last[1]:
            raise InputError(f"{quote(str(word), 20)} is not a card. Write one like TH, or a run like 5H-9H.")
        low, high = sorted((RANK[first], RANK[last]))
        cards += [card_of(rank, first[1]) for rank in range(low, high + 1)]
    return cards


def check_cards(what: str, cards: Sequence[str], expected: Sequence[str]) -> None:
    """Raise `CheckFailed` unless these are the expected cards, in any order."""
    if sorted(cards) == sorted(expected):
        return
    extra = list(Counter(cards) - Counter(expected))
    missing = list(Counter(expected) - Counter(cards))
    if extra and missing:
        raise CheckFailed(f"{what} has a {quote(extra[0])} too many and lacks {missing[0]}.")
    if extra:
        raise CheckFailed(f"{what} has a {quote(extra[0])} too many.")
    raise CheckFailed(f"{what} lacks {shorten(', '.join(missing), 40)}.")
