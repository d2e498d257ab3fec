"""Turns a run's seed into deals. Chance depends on which deal it is for, never on when that is played.

The shuffle is our own because `random.shuffle` may change between Python versions.
"""

import hashlib
import os
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

from sevenup_cli.games.game import Game, Setup

T = TypeVar("T")
_SHORTEST_SAFE_SEED = 20


def secret_seed() -> str:
    """Return a new seed that nobody can guess."""
    return str(int.from_bytes(os.urandom(16), "big"))


def is_guessable(seed: str) -> bool:
    """Whether a bot could find this seed by trying them all."""
    return len(seed) < _SHORTEST_SAFE_SEED


def root_key(seed: str) -> bytes:
    """Return the key from which all of a run's other keys are derived."""
    return hashlib.blake2b(seed.encode(), digest_size=32).digest()


def derive(key: bytes, purpose: str) -> bytes:
    """Return a key for one purpose. It tells nothing about `key`, or about the keys for other purposes."""
    return hashlib.blake2b(purpose.encode(), key=key, digest_size=32).digest()


def bot_seeds(key: bytes, amount: int) -> list[int]:
    """Return seeds for bots' own random choices. They are below 2^31, so that they fit an integer in any language."""
    numbers = struct.unpack(f"<{amount}I", hashlib.shake_256(key).digest(4 * amount))
    return [number // 2 for number in numbers]


def shuffled(items: Sequence[T], key: bytes) -> list[T]:
    """Shuffle the items, by giving each a random 64-bit number and sorting by those."""
    numbers = struct.unpack(f"<{len(items)}Q", hashlib.shake_256(key).digest(8 * len(items)))
    return [items[index] for index in sorted(range(len(items)), key=numbers.__getitem__)]


@dataclass(frozen=True)
class KeyedReshuffle:
    """Reshuffles by chance. The same key always gives the same orders."""

    key: bytes

    def __call__(self, cards: Sequence[str], number: int) -> Sequence[str]:
        return shuffled(cards, derive(self.key, f"reshuffle {number}"))


class Deal:
    """One shuffled deck, which can be played once in each rotation of the seats."""

    def __init__(self, setup: Setup, key: bytes) -> None:
        self.setup = setup
        self.key = key
        self.reshuffle = KeyedReshuffle(key)
        # The words given to `derive` are part of the stored format: other words would give other deals.
        self._seeds = bot_seeds(derive(key, "dice"), setup.players**2)
        self.deck = tuple(shuffled(setup.variant.cards(setup.rules), derive(key, "deck")))
        # Who sits after whom matters, so the order around the table changes from deal to deal.
        self._order = shuffled(range(setup.players), derive(key, "order"))

    def new_game(self) -> Game:
        return self.setup.new_game(self.deck, self.reshuffle)

    def seating(self, rotation: int) -> list[int]:
        """Return, for each seat, the index of the bot that takes it."""
        return self._order[rotation:] + self._order[:rotation]

    def seeds(self, rotation: int) -> list[int]:
        """Return, for each seat, the seed for its bot's own random choices."""
        players = self.setup.players
        return self._seeds[rotation * players : (rotation + 1) * players]
