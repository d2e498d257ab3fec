"""Ratings: one Bradley-Terry fit to the outcomes of every pair, with errors that treat the deal as the sample.

docs/contributing/statistics.md describes the method.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

ELO = 400 / math.log(10)
"""Elo points in one unit of strength, which is the natural logarithm of the odds."""
PRIOR_ELO = 500
"""The spread of the normal prior, which keeps a bot that wins or loses everything at a finite rating."""
PRECISION = (ELO / PRIOR_ELO) ** 2
NORMAL_95 = 1.959964
_MAX_STEPS = 200

Floats = NDArray[np.float64]


@dataclass
class TableSums:
    """The results of one table, added up over its deals.

    For each pair of bots, in the order of `itertools.combinations`, a deal gives the number of its games in which the
    first finished ahead of the second. A tie counts half. `sums` adds up those numbers, and `products` their outer
    products.
    """

    deals: int
    games: int
    sums: Floats
    products: Floats


class Fit(NamedTuple):
    """Ratings in Elo, and their covariance.

    `covariance` is `None` where the games cannot support one: they are too few, or do not link all the bots.
    """

    elo: Floats
    covariance: Floats | None

    def relative_to(self, bots: Sequence[int]) -> "Fit":
        """Return the same fit on a scale where these bots average 0."""
        size = len(self.elo)
        shift = np.eye(size)
        shift[:, bots] -= 1 / len(bots)
        return Fit(shift @ self.elo, self._covariance_through(shift))

    def among(self, bots: Sequence[int]) -> "Fit":
        """Return the part of the fit that is about these bots, in their order."""
        selection = np.eye(len(self.elo))[list(bots)]
        return Fit(self.elo[list(bots)], self._covariance_through(selection))

    def expected_scores(self) -> tuple[Floats, Floats | None]:
        """Return what each bot would score if it met each of the others equally often, and the covariance of that."""
        rivals = len(self.elo) - 1
        if rivals == 0:
            return np.array([0.5]), None
        chances = _chances(self.elo / ELO)
        np.fill_diagonal(chances, 0)
        slopes = chances * chances.T / (ELO * rivals)
        gradient = np.diag(slopes.sum(axis=1)) - slopes
        return chances.sum(axis=1) / rivals, self._covariance_through(gradient)

    def _covariance_through(self, linear_map: Floats) -> Floats | None:
        if self.covariance is None:
            return None
        return linear_map @ self.covariance @ linear_map.T


def games_won(size: int, seated: Sequence[Sequence[int]], tables: Sequence[TableSums]) -> Floats:
    """Return a matrix of how often the row's bot finished ahead of the column's. `seated` numbers each table's bots."""
    bots = np.array(seated)
    left, right = np.triu_indices(bots.shape[1], 1)
    games = np.array([table.games for table in tables], dtype=float)
    sums = np.array([table.sums for table in tables])
    won = np.zeros((size, size))
    np.add.at(won, (bots[:, left], bots[:, right]), sums)
    np.add.at(won, (bots[:, right], bots[:, left]), games[:, None] - sums)
    return won


def linked_to(bot: int, won: Floats) -> NDArray[np.bool_]:
    """Return which bots this one has met, directly or through others."""
    met = won + won.T > 0
    linked: NDArray[np.bool_] = np.arange(len(won)) == bot
    while True:
        grown = linked | met[linked].any(axis=0)
        if np.array_equal(grown, linked):
            return linked
        linked = grown


def fit_ratings(size: int, seated: Sequence[Sequence[int]], tables: Sequence[TableSums]) -> Fit:
    """Rate `size` bots, so that they average 0. `seated` numbers each table's bots.

    All tables must have the same number of seats, and every bot must sit at one of them.
    """
    won = games_won(size, seated, tables)
    met = won + won.T
    strength = _most_likely_strengths(won, met)
    seats = len(seated[0])
    observations = sum(table.deals for table in tables) * (seats - 1)
    if observations < 2 * size or not linked_to(0, won).all():
        return Fit(ELO * strength, None)
    # This is the sandwich estimator, with the usual correction for a small sample.
    bread = np.linalg.inv(_curvature(strength, met))
    covariance = bread @ _scatter_of_deals(strength, seated, tables) @ bread
    correction = observations / (observations - (size - 1))
    return Fit(ELO * strength, ELO**2 * correction * covariance)


def critical_value(deals: int) -> float:
    """Return the two-sided 95% point of Student's t for a mean over this many deals, by Fisher's expansion."""
    z = NORMAL_95
    freedom = deals - 1
    return z + (z**3 + z) / (4 * freedom) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * freedom**2)


def _scatter_of_deals(strength: Floats, seated: Sequence[Sequence[int]], tables: Sequence[TableSums]) -> Floats:
    """Return how far whole deals fell from what the fit expects, as a matrix over the bots.

    The pairs within a game and the games within a deal are far from independent, so only deals are counted as such.
    """
    bots = np.array(seated)
    seats = bots.shape[1]
    left, right = np.triu_indices(seats, 1)
    deals = np.array([table.deals for table in tables], dtype=float)
    games = np.array([table.games for table in tables], dtype=float)
    sums = np.array([table.sums for table in tables])
    products = np.array([table.products for table in tables])

    # The sum of (result - expected)(result - expected)' over a table's deals, multiplied out.
    expected = (games / deals)[:, None] * _chances(strength)[bots[:, left], bots[:, right]]
    cross = sums[:, :, None] * expected[:, None, :]
    by_pair = products - cross - cross.transpose(0, 2, 1)
    by_pair += deals[:, None, None] * expected[:, :, None] * expected[:, None, :]

    # A pair's surprise counts for its first bot and against its second.
    pair_to_bots = np.eye(seats)[left] - np.eye(seats)[right]
    scatter = np.zeros((len(strength), len(strength)))
    np.add.at(scatter, (bots[:, :, None], bots[:, None, :]), pair_to_bots.T @ by_pair @ pair_to_bots)
    return scatter


def _chances(strength: Floats) -> Floats:
    """Return the chance that the row's bot finishes ahead of the column's. Unlike `exp`, `tanh` cannot overflow."""
    lead = strength[:, None] - strength[None, :]
    return np.asarray(0.5 + 0.5 * np.tanh(lead / 2))


def _curvature(strength: Floats, met: Floats) -> Floats:
    """Return minus the second derivatives of the log posterior."""
    chances = _chances(strength)
    weights = met * chances * chances.T
    return np.asarray(np.diag(weights.sum(axis=1) + PRECISION) - weights)


def _most_likely_strengths(won: Floats, met: Floats) -> Floats:
    """Maximise the posterior by Newton's method, with steps kept short enough not to overshoot."""
    strength = np.zeros(len(won))
    for _ in range(_MAX_STEPS):
        slope = (won - met * _chances(strength)).sum(axis=1) - PRECISION * strength
        step = np.linalg.solve(_curvature(strength, met), slope)
        longest = float(np.abs(step).max())
        strength += step / max(1.0, longest)
        if longest < 1e-7:
            break
    return strength - float(strength.mean())
