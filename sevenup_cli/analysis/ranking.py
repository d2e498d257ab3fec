"""Puts bots in order by a figure that has an error, and says which of them really differ."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress, pairwise
from statistics import fmean
from typing import Literal, NamedTuple

import numpy as np

from sevenup_cli.analysis.ratings import Floats, critical_value

MIN_DEALS = 10
"""A bot with fewer deals gets no interval, and is not compared with others."""
_ERRORS_FOR_POWER = 0.842
"""With this many more standard errors, a real gap is found four times in five."""
_HOPELESS = 100
"""Two bots that would need this many times their deals so far may well be equal."""

Unit = Literal["elo", "score"]
DECIMALS: dict[Unit, int] = {"elo": 1, "score": 5}
"""Bots whose figures agree to this many places are level."""
GapVerdict = Literal["separated", "too_close", "identical", "too_few_deals"]


class Contender(NamedTuple):
    """A bot that is to be ranked by its `value`. `score` is the share of opponents that it beat over its `deals`."""

    name: str
    value: float
    deals: int
    score: float

    @property
    def is_unbounded(self) -> bool:
        """Whether it won or lost everything. Then only the prior bounds its rating, and the games do not."""
        return self.score in (0, 1)


@dataclass(frozen=True)
class Gap:
    """How far one bot is above another, and whether the games tell them apart.

    `margin` is the 95% margin of `size`. `more_deals` is how many more deals at each table should settle a gap that is
    too close to call; it is `None` if no number is within reach. Two bots that are `across_cut` from each other are
    compared by their results before that cut.
    """

    upper: str
    lower: str
    verdict: GapVerdict
    unit: Unit
    size: float
    margin: float | None = None
    more_deals: int | None = None
    across_cut: bool = False


class Ranking:
    """Compares contenders, which are known by their positions in the list."""

    def __init__(
        self, contenders: Sequence[Contender], covariance: Floats | None, unit: Unit, deals_per_table: float
    ) -> None:
        self._contenders = contenders
        self._covariance = covariance
        self._unit = unit
        self._deals_per_table = deals_per_table
        self._values = np.array([self._rounded(contender.value) for contender in contenders])
        self._has_enough_deals = [covariance is not None and one.deals >= MIN_DEALS for one in contenders]
        self._errors, self._margins = self._errors_and_margins()
        self._is_ahead = self._who_is_ahead()

    def among(self, indices: list[int]) -> "Ranking":
        """Return a ranking of just these contenders, in this order."""
        covariance = None if self._covariance is None else self._covariance[np.ix_(indices, indices)]
        return Ranking([self._contenders[index] for index in indices], covariance, self._unit, self._deals_per_table)

    def pooled(self, originals: Sequence[str]) -> "Ranking":
        """Return a ranking in which the copies of a bot count as one.

        `originals` names the bot that each contender is.
        """
        names = list(dict.fromkeys(originals))
        if len(names) in (1, len(originals)) or self._covariance is None:
            return self
        shares = np.array([[(one == name) / originals.count(name) for one in originals] for name in names])
        contenders = []
        for name, share in zip(names, shares, strict=True):
            copies = list(compress(self._contenders, share))
            label = f"{name} ({len(copies)} copies)" if copies[1:] else name
            value = fmean(one.value for one in copies)
            score = fmean(one.score for one in copies)
            contenders.append(Contender(label, value, min(one.deals for one in copies), score))
        return Ranking(contenders, shares @ self._covariance @ shares.T, self._unit, self._deals_per_table)

    def order(self) -> list[int]:
        """Return the contenders, best first. Those that are level keep their order."""
        return sorted(range(len(self._contenders)), key=lambda index: -self._values[index])

    def value(self, index: int) -> float:
        return float(self._values[index])

    def interval(self, index: int, anchor: int | None = None) -> tuple[float, float] | tuple[None, None]:
        """Return the 95% interval of a contender's value, where the games give one.

        If values are measured from the contender `anchor`, it is the interval of the gap between the two. So it has
        the margin by which that gap is judged.
        """
        contender = self._contenders[index]
        deals = contender.deals
        if anchor is not None:
            deals = min(deals, self._contenders[anchor].deals)
        if self._covariance is None or deals < MIN_DEALS or contender.is_unbounded:
            return None, None
        margin = critical_value(deals) * math.sqrt(max(self._covariance[index, index], 0))
        return self._rounded(contender.value - margin), self._rounded(contender.value + margin)

    def rank(self, index: int) -> int:
        return 1 + int((self._values > self._values[index]).sum())

    def rank_range(self, index: int) -> tuple[int, int] | tuple[None, None]:
        """Return the best and the worst rank that a contender could have, given those that are separated from it."""
        if not self._has_enough_deals[index]:
            return None, None
        surely_better = int(self._is_ahead[:, index].sum())
        surely_worse = int(self._is_ahead[index].sum())
        return 1 + surely_better, len(self._contenders) - surely_worse

    def neighbours(self) -> list[Gap]:
        """Return the gap between each contender and the next, from the top."""
        return [self.gap(upper, lower) for upper, lower in pairwise(self.order())]

    def leads(self) -> list[Gap]:
        """Return the gap between the best contender and each of the others, from the top."""
        order = self.order()
        return [self.gap(order[0], other) for other in order[1:]]

    def gap(self, upper: int, lower: int) -> Gap:
        """Judge a gap by its own error: two intervals may overlap though the bots clearly differ."""
        first = self._contenders[upper]
        second = self._contenders[lower]
        size = abs(first.value - second.value)
        gap = Gap(first.name, second.name, "too_few_deals", self._unit, self._rounded(size))
        if not (self._has_enough_deals[upper] and self._has_enough_deals[lower]):
            return gap
        margin = self._rounded(self._margins[upper, lower])
        if self._values[upper] == self._values[lower] and margin == 0:
            return replace(gap, verdict="identical", size=0.0, margin=0.0)
        if self._is_ahead[upper, lower]:
            return replace(gap, verdict="separated", margin=margin)
        return replace(gap, verdict="too_close", margin=margin, more_deals=self._deals_to_settle(upper, lower, size))

    def _errors_and_margins(self) -> tuple[Floats, Floats]:
        """Return the standard error and the 95% margin of the gap between each two contenders."""
        size = len(self._contenders)
        if self._covariance is None:
            return np.zeros((size, size)), np.zeros((size, size))
        variances = np.diag(self._covariance)
        errors = np.sqrt(np.maximum(variances[:, None] + variances[None, :] - 2 * self._covariance, 0))
        critical = np.array([critical_value(max(contender.deals, MIN_DEALS)) for contender in self._contenders])
        return errors, np.maximum.outer(critical, critical) * errors

    def _who_is_ahead(self) -> np.ndarray:
        """Whether the row's contender is separated from the column's, and above it."""
        exact = np.array([contender.value for contender in self._contenders])
        is_ahead: np.ndarray = np.subtract.outer(exact, exact) > self._margins
        is_ahead &= np.greater.outer(self._values, self._values)
        enough = np.array(self._has_enough_deals, dtype=bool)
        is_ahead &= np.outer(enough, enough)
        # Only the prior and the schedule tell apart two bots that both won everything, or both lost everything.
        for extreme in (0, 1):
            at_extreme = np.array([contender.score == extreme for contender in self._contenders], dtype=bool)
            is_ahead &= ~np.outer(at_extreme, at_extreme)
        return is_ahead

    def _deals_to_settle(self, upper: int, lower: int, size: float) -> int | None:
        first = self._contenders[upper]
        second = self._contenders[lower]
        if self._rounded(size) == 0 or (first.is_unbounded and first.score == second.score):
            return None
        needed_size = self._margins[upper, lower] + _ERRORS_FOR_POWER * self._errors[upper, lower]
        times_the_deals = (needed_size / size) ** 2
        if not 1 < times_the_deals <= _HOPELESS:
            return None
        more = (times_the_deals - 1) * self._deals_per_table
        to_two_figures = float(f"{more:.2g}")
        return math.ceil(to_two_figures)

    def _rounded(self, value: float) -> float:
        return round(float(value), DECIMALS[self._unit]) + 0.0  # Adding zero turns -0.0 into 0.0.
