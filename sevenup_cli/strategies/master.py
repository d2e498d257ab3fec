"""How `master` values moves. `evaluate`, hints, `review` and `ask` show these same values.

Two opinions are joined. The network of `expert` says how far each move lies behind its favourite. Playouts on deals of
the hidden cards say how good the position is, and correct those gaps as far as they deserve trust. Arrays have a row
for each legal move, and a column for each deal. docs/contributing/engine.md explains the method.
"""

import random
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sevenup_cli.games.cards import RANK
from sevenup_cli.games.game import Game, Observation, score_of, winner
from sevenup_cli.games.holdup import HoldupObservation, Play
from sevenup_cli.games.lineup import DISCARD, SLOTS, STOCK, Lineup, LineupObservation
from sevenup_cli.strategies.heuristics import discard_fills_gap
from sevenup_cli.strategies.holdup_expert import HoldupPolicy, LaidCard
from sevenup_cli.strategies.holdup_playouts import ALL_NOISE, SLIGHT_NOISE, Integers, Playouts, deal_hidden_cards
from sevenup_cli.strategies.holdup_rivals import LOOSE, STRICT, fit_to_choices
from sevenup_cli.strategies.holdup_solver import Solution, is_solvable
from sevenup_cli.strategies.lineup_expert import LineupPolicy

Numbers = NDArray[np.float64]

SAMPLES = 400
"""How many deals `master` looks at."""
_DEALS_AT_ONCE = 1000
"""More would take more memory, and no less time."""
_TWO_DECK_ENDGAME = 12
"""With two decks, playouts can tell moves apart once this few cards are hidden."""
_SHORT_HAND = 6
"""With so few cards, the seat also tries keeping each of them back. The rule of `tactician` blunders at the end."""
_TRUST_IN_CARE, _TRUST_IN_SURPRISE = 0.55, 15
"""Playouts count for more the more carefully the rivals play, and the further they are from what the network says."""
_NOISE_OF_STYLE = np.array([0, SLIGHT_NOISE, ALL_NOISE])
_CARE_OF_STYLE = np.array([1, 0.6, 0])


class Results(NamedTuple):
    """How playouts ended for the seat.

    In `scores`, the rivals play on in the styles that they have shown, which is what tells moves apart. In
    `fair_scores` they play as well as the seat does. `fair_prizes` has the points of those playouts if the table counts
    them, and otherwise 1 for a win.
    """

    scores: Numbers
    fair_scores: Numbers
    fair_prizes: Numbers
    care: Numbers
    """By deal: how carefully the rivals played, from 0 to 1."""


class Values(NamedTuple):
    """The mean of a row of `scores` is the move's expected score. `prizes` gives the same in the unit for people."""

    scores: Numbers
    prizes: Numbers
    rate: float
    """How many wins or points a whole score is worth."""
    ranking: list[int]
    """The rows, best first."""


def is_exact(seen: Observation) -> bool:
    """Whether this position is solved instead of sampled. Its scores are then those of perfect play on both sides."""
    return isinstance(seen, HoldupObservation) and is_solvable(seen)


class Appraisal:
    """Values the moves of one observation."""

    def __init__(self, seen: Observation) -> None:
        self._choices: Sequence[LaidCard] = ()
        opinion = dict.fromkeys(seen.legal, 0.0)
        self._is_searched = True
        if isinstance(seen, HoldupObservation):
            if sum(isinstance(event, Play) for event in seen.events) < sum(len(row.cards) for row in seen.rows):
                seen = replace(seen, events=())  # The game began at a position that was written by hand.
            policy = HoldupPolicy(seen.players, seen.rules, seed=0, effort=0)
            if len(seen.legal) > 1:
                opinion = policy.network_scores(seen)
            if seen.rules.finish == "first" and not seen.rules.counts_points:  # There the network counts in wins.
                opinion = {card: wins / _wins_per_score(seen) for card, wins in opinion.items()}
            self._choices = policy.choices
            self._is_searched = seen.rules.decks == 1 or sum(seen.hand_sizes) - len(seen.hand) <= _TWO_DECK_ENDGAME
        elif isinstance(seen, LineupObservation) and len(seen.legal) > 1:
            opinion = LineupPolicy().network_scores(seen)
            self._is_searched = len(seen.lineups[seen.seat]) == SLOTS - 1 and discard_fills_gap(seen)
        self._seen = seen
        self._gaps = np.array([[opinion[move] - max(opinion.values())] for move in seen.legal])
        self._favourite = int(self._gaps.argmax())

    def values(self, samples: int, rng: random.Random, relative: bool = False) -> Values:
        """What each move is worth, judged on this many deals. `relative` is for `relative_values`."""
        seen = self._seen
        moves = seen.legal if self._is_searched else (seen.legal[self._favourite],)
        amounts = [min(_DEALS_AT_ONCE, samples - done) for done in range(0, samples, _DEALS_AT_ONCE)]
        parts = [self._play_out(moves, amount, rng, relative) for amount in amounts]
        results = Results(*map(np.hstack, zip(*parts, strict=True)))
        gaps = self._gaps
        if self._is_searched:
            measured = results.scores - results.scores[self._favourite]
            surprise = measured.mean(axis=1, keepdims=True) - gaps
            trust = _TRUST_IN_CARE * results.care.mean() ** 4 + _TRUST_IN_SURPRISE * surprise**2 + 1e-9
            noise = measured.var(axis=1, keepdims=True)
            gaps = measured - surprise * noise / (noise + trust)
        best = self._ranking(gaps)[0]
        row, gaps = best if self._is_searched else 0, gaps - gaps[best]
        rate = _points_per_score(results) if seen.rules.counts_points else _wins_per_score(seen)
        scores, prizes = results.fair_scores[row] + gaps, results.fair_prizes[row] + rate * gaps
        return Values(scores, prizes, abs(rate), self._ranking(gaps))

    def relative_values(self, samples: int, rng: random.Random) -> Values:
        """Like `values`, but only the differences between moves mean anything. That often needs no playout."""
        if self._is_searched:
            return self.values(samples, rng, relative=True)
        if self._seen.rules.counts_points:  # A few playouts tell what a score is worth in points.
            return self.values(min(samples, 30), rng)
        gaps, rate = np.repeat(self._gaps, 2, axis=1), _wins_per_score(self._seen)
        return Values(gaps, rate * gaps, rate, self._ranking(gaps))

    def _ranking(self, scores: Numbers) -> list[int]:
        """The network breaks ties. Rounding keeps them alike on all machines."""
        means = scores.mean(axis=1).round(9)
        return sorted(range(len(means)), key=lambda row: (-means[row], -self._gaps[row, 0]))

    def _play_out(self, moves: tuple[str, ...], amount: int, rng: random.Random, relative: bool) -> Results:
        seen = self._seen
        if not isinstance(seen, HoldupObservation):
            return _play_on_model(seen, moves, amount, rng)
        if is_solvable(seen):
            laid = [event.card for event in seen.events if isinstance(event, Play) and event.seat == seen.seat]
            solution = _solution(frozenset([*seen.hand, *laid]))
            wins = np.array([[float(solution.wins(seen.rows, move))] * amount for move in moves])
            return Results(wins, wins, wins, np.ones(amount))

        bits = np.random.PCG64(rng.getrandbits(64))
        if seen.rules.decks == 1 and not seen.lacks:
            hands, second_copies = deal_hidden_cards(seen, amount, bits).hands, None
        else:
            hands, second_copies = np.array([seen.sample(rng).masks() for _ in range(amount)]).transpose(1, 2, 0)
        styles = np.full(hands.shape, LOOSE if self._is_searched else STRICT)
        if seen.rules.decks == 1:
            styles = fit_to_choices(seen, self._choices, hands, bits)
        styles[seen.seat] = STRICT
        play = partial(_play_plans, replace(seen, legal=moves), hands, second_copies, rng.getrandbits(64))
        shown = play(styles)
        fair = shown if relative or not self._is_searched else play(np.full_like(styles, STRICT))
        return Results(shown[0], fair[0], fair[1], np.delete(_CARE_OF_STYLE[styles], seen.seat, axis=0).mean(axis=0))


def best_move(seen: Observation, seed: int) -> str:
    """The move of `master`."""
    return seen.legal[Appraisal(seen).relative_values(SAMPLES, random.Random(seed)).ranking[0]]


def _play_plans(
    seen: HoldupObservation, hands: Integers, second_copies: Integers | None, luck: int, styles: Integers
) -> Numbers:
    """The scores and the prizes of each move, when the seat follows it with its best plan.

    The plan for one half of the deals is chosen on the other half, so that luck does not flatter it.
    """
    results = []
    for kept_back in [None, *sorted(set(seen.hand))] if 2 < len(seen.hand) <= _SHORT_HAND else [None]:
        playouts = Playouts(seen, hands, second_copies)
        if kept_back:
            playouts.keep_back(kept_back)
        scores = playouts.play(_NOISE_OF_STYLE[styles], np.random.PCG64(luck))
        results.append((scores, playouts.points() if seen.rules.counts_points else scores == 1))
    tried = np.array(results)
    best: Numbers = np.empty_like(tried[0])
    for half in (0, 1):
        plans = tried[:, 0, :, 1 - half :: 2].sum(axis=2).round(9).argmax(axis=0)
        for row, plan in enumerate(plans):
            best[:, row, half::2] = tried[plan, :, row, half::2]
    return best


def _wins_per_score(seen: Observation) -> float:
    """How much the chance to win rises with the score. Where all losers tie that is exact, and otherwise typical."""
    seats = seen.players
    if isinstance(seen, HoldupObservation) and seen.rules.finish == "last":
        return 6 * (seats - 1) / (seats * (seats + 1))
    return 2 * (seats - 1) / seats


def _points_per_score(results: Results) -> float:
    """The slope of the line that best fits these playouts. A higher score never means more points."""
    scores = results.fair_scores - results.fair_scores.mean()
    return min(float((scores * results.fair_prizes).sum() / ((scores * scores).sum() + 1e-9)), 0.0)


def _play_on_model(seen: Observation, moves: Sequence[str], amount: int, rng: random.Random) -> Results:
    scores, wins = np.empty((2, len(moves), amount))
    for column in range(amount):
        sample = seen.sample(rng)
        for row, move in enumerate(moves):
            game = sample.copy()
            game.apply(move)
            while game.outcome is None:
                game.apply(_quick_move(game, rng))
            scores[row, column] = score_of(game.outcome.places, seen.seat)
            wins[row, column] = winner(game.outcome.ending, game.outcome.places) == seen.seat
    return Results(scores, scores, wins, np.ones(amount))


def _quick_move(game: Game, rng: random.Random) -> str:
    """At lineup, the move of `tactician`. Nothing is known of how to play another variant well."""
    if not isinstance(game, Lineup):
        return game.legal[int(rng.random() * len(game.legal))]
    card = game.top_discard
    return DISCARD if card and game.lacks(game.seat, RANK[card]) else STOCK


@lru_cache(maxsize=2)
def _solution(hand_as_dealt: frozenset[str]) -> Solution:
    """One solution serves a seat for its whole game, so those of the last two seats are kept."""
    return Solution(hand_as_dealt)
