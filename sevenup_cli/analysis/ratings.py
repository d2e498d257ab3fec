"""One regularised Bradley-Terry fit over all pairwise outcomes, with errors that treat the deal as the sample."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

ELO = 400 / math.log(10)
PRIOR_ELO = 500
"""The spread of the normal prior, which keeps a bot that wins or loses everything at a finite rating."""
PRECISION = (ELO / PRIOR_ELO) ** 2
Floats = NDArray[np.float64]


@dataclass
class TableSums:
    """A table's tallies added up, in games won (a tie is half). `bots` are indices into the field."""

    bots: Sequence[int]
    deals: int
    games: int
    sums: Floats
    products: Floats


class Fit(NamedTuple):
    """Ratings and their covariance on the Elo scale. `won[i, j]` of `met[i, j]` games went to `i` over `j`.

    `covariance` is `None` where the games cannot support one: too few, or not linking every bot to every other.
    """

    elo: Floats
    covariance: Floats | None
    won: Floats
    met: Floats


def fit_ratings(size: int, tables: Sequence[TableSums]) -> Fit:
    """All tables have the same number of seats, and each of the `size` bots sits at one at least."""
    seats = len(tables[0].bots)
    left, right = np.triu_indices(seats, 1)
    bots = np.array([table.bots for table in tables])
    first, second = bots[:, left], bots[:, right]
    deals = np.array([table.deals for table in tables], dtype=float)
    games = np.array([table.games for table in tables], dtype=float)
    sums = np.array([table.sums for table in tables])
    won = np.zeros((size, size))
    np.add.at(won, (first, second), sums)
    np.add.at(won, (second, first), games[:, None] - sums)
    met = won + won.T
    strength = _maximise(won, met)

    observations = deals.sum() * (seats - 1)
    if observations < 2 * size or np.linalg.eigvalsh(np.diag(met.sum(axis=1)) - met)[1] < 1e-6:
        return Fit(ELO * strength, None, won, met)

    # The sandwich estimator. Pairs within a game and games within a deal are far from independent, so the
    # filling is the scatter of whole deals about what the fit expects of them.
    expected = (games / deals)[:, None] * _chances(strength)[first, second]
    cross = sums[:, :, None] * expected[:, None, :]
    scatter = np.array([table.products for table in tables]) - cross - cross.transpose(0, 2, 1)
    scatter += deals[:, None, None] * expected[:, :, None] * expected[:, None, :]
    incidence = np.eye(seats)[left] - np.eye(seats)[right]
    filling = np.zeros((size, size))
    np.add.at(filling, (bots[:, :, None], bots[:, None, :]), incidence.T @ scatter @ incidence)
    bread = np.linalg.inv(_curvature(strength, met))
    covariance = bread @ filling @ bread * observations / (observations - (size - 1))
    return Fit(ELO * strength, ELO**2 * covariance, won, met)


def critical_value(deals: int) -> float:
    """Student's two-sided 95% point for a mean over this many deals, by Fisher's expansion."""
    z, freedom = 1.959964, deals - 1
    return z + (z**3 + z) / (4 * freedom) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * freedom**2)


def _chances(strength: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh((strength[:, None] - strength[None, :]) / 2))


def _curvature(strength: Floats, met: Floats) -> Floats:
    chances = _chances(strength)
    weights = met * chances * chances.T
    return np.asarray(np.diag(weights.sum(axis=1) + PRECISION) - weights)


def _maximise(won: Floats, met: Floats) -> Floats:
    """Newton's method, with steps kept short enough not to overshoot."""
    strength = np.zeros(len(won))
    for _ in range(200):
        slope = (won - met * _chances(strength)).sum(axis=1) - PRECISION * strength
        step = np.linalg.solve(_curvature(strength, met), slope)
        longest = float(np.abs(step).max())
        strength += step / max(1.0, longest)
        if longest < 1e-7:
            break
    return strength - float(strength.mean())
