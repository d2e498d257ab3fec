"""The sequential probability ratio test (SPRT) of whether one bot is stronger than another. A deal is one sample."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations, product
from typing import Literal

import numpy as np

from sevenup_cli.analysis.ratings import ELO, critical_value
from sevenup_cli.errors import InputError
from sevenup_cli.storage.tally import Tally
from sevenup_cli.util import values

Finding = Literal["stronger", "weaker", "equal", "not_worse", "undecided"]


def parse_margin(text: str) -> float:
    return values.number(text, 0.1, 1000)


@dataclass
class Sprt:
    """Weighs "they are equal" against "the first bot is `margin` Elo stronger" and "that much weaker", deal by deal.

    If it `is_gate`, it asks only whether the first bot is weaker. Bots that `are_identical` need no deals.

    A deal's score is the share of its games in which the first bot placed above the second. A tie counts as half.
    `total` adds up those scores, and `squares` their squares.
    """

    margin: float
    is_gate: bool = False
    are_identical: bool = False
    deals: int = 0
    games: int = 0
    total: float = 0.0
    squares: float = 0.0

    @classmethod
    def asked_for(cls, margin: float | None, not_worse: float | None) -> "Sprt":
        if margin and not_worse:
            raise InputError("--margin looks for a lead, and --not-worse for a loss. Give one of them.")
        return cls(not_worse or margin or 10.0, is_gate=bool(not_worse))

    def add(self, tally: Tally, firsts: Sequence[int], seconds: Sequence[int]) -> None:
        """Take in a batch. `firsts` and `seconds` are each bot's positions in the tally: it may fill several seats."""
        pairs = list(combinations(range(len(tally.faults)), 2))
        # A tally counts each pair for the bot that comes first in it. So a deal's score is `base` plus the pairs'
        # counts times `weights`, where a pair that is the wrong way round is subtracted from a full share.
        share = 1 / (len(firsts) * len(seconds))
        most_for_a_pair = 2 * tally.games / tally.deals
        base = 0.0
        weights = np.zeros(len(pairs))
        for first, second in product(firsts, seconds):
            if first < second:
                weights[pairs.index((first, second))] += share / most_for_a_pair
            else:
                weights[pairs.index((second, first))] -= share / most_for_a_pair
                base += share
        weighted_sum = float(weights @ np.array(tally.pair_sums))
        weighted_squares = float(weights @ np.reshape(tally.pair_products, (len(pairs), len(pairs))) @ weights)
        self.deals += tally.deals
        self.games += tally.games
        self.total += tally.deals * base + weighted_sum
        self.squares += tally.deals * base**2 + 2 * base * weighted_sum + weighted_squares

    def lowered_by(self, share: float) -> "Sprt":
        """Return the test as it would stand if the first bot had scored this much less in each deal."""
        share = min(share, self.score)
        squares = self.squares - 2 * share * self.total + self.deals * share**2
        return replace(self, total=self.total - self.deals * share, squares=squares)

    @property
    def score(self) -> float:
        return self.total / self.deals if self.deals else 0.5

    @property
    def variance(self) -> float:
        """The variance of a deal's score. An imagined win and loss keep identical deals from seeming certain."""
        deals = self.deals + 2
        return (self.squares + 1) / deals - ((self.total + 1) / deals) ** 2

    @property
    def error_rate(self) -> float:
        """A gate is stricter, so that an equal bot passes 95% of the time although a few tests run out of deals."""
        return 0.03 if self.is_gate else 0.05

    @property
    def usual_deals(self) -> int:
        """When to give up, unless the user says."""
        return 60_000 if self.is_gate else 20_000

    def log_likelihood_ratio(self, elo: float) -> float:
        """Return the log-likelihood ratio of this lead against none, in the normal approximation."""
        lead = math.tanh(elo / ELO / 2) / 2
        return self.deals * lead * (self.score - 0.5 - lead / 2) / self.variance if self.deals else 0.0

    @property
    def finding(self) -> Finding:
        if self.are_identical:
            return "not_worse" if self.is_gate else "equal"
        if self.log_likelihood_ratio(-self.margin) >= self._bound:
            return "weaker"
        is_not_worse = self.log_likelihood_ratio(-self.margin) <= -self._bound
        if self.is_gate:
            return "not_worse" if is_not_worse else "undecided"
        if self.log_likelihood_ratio(self.margin) >= self._bound:
            return "stronger"
        return "equal" if is_not_worse and self.verdict == "not_stronger" else "undecided"

    @property
    def verdict(self) -> str:
        """The answer to the one question that decides the exit status."""
        if self.is_gate:
            return self.finding
        if self.are_identical:
            return "not_stronger"
        if abs(ratio := self.log_likelihood_ratio(self.margin)) < self._bound:
            return "undecided"
        return "stronger" if ratio > 0 else "not_stronger"

    @property
    def _bound(self) -> float:
        return math.log((1 - self.error_rate) / self.error_rate)

    def elo(self) -> tuple[float, float, float]:
        """Return the first bot's lead, and the ends of its 95% interval. Stopping early flatters it somewhat."""
        if self.are_identical:
            return 0.0, 0.0, 0.0
        margin = critical_value(max(self.deals, 2)) * math.sqrt(self.variance / self.deals)
        return self._elo_of(self.score), self._elo_of(self.score - margin), self._elo_of(self.score + margin)

    def _elo_of(self, score: float) -> float:
        edge = 1 / (2 * self.games + 2)  # A score of 0 or 1 would be infinitely many Elo.
        score = min(max(score, edge), 1 - edge)
        return round(ELO * math.log(score / (1 - score)), 1) + 0.0  # Adding zero turns -0.0 into 0.0.
