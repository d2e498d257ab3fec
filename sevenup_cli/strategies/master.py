"""How `master` values moves. `evaluate`, hints, `review` and `ask` show these same values.

The networks give an opinion of each move. Where playouts on deals of the hidden cards know something more, they correct
it as far as they deserve trust. docs/contributing/engine.md explains the method.
"""

import random
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sevenup_cli.games.cards import RANK
from sevenup_cli.games.game import Game, Observation, score_of, winner
from sevenup_cli.games.holdup import PASS, HoldupObservation, Play
from sevenup_cli.games.lineup import DISCARD, SLOTS, STOCK, Lineup, LineupObservation
from sevenup_cli.games.masks import NUMBER
from sevenup_cli.strategies.heuristics import discard_fills_gap
from sevenup_cli.strategies.holdup_expert import HoldupPolicy, LaidCard, network_name
from sevenup_cli.strategies.holdup_features import NO_CARD, most_points
from sevenup_cli.strategies.holdup_playouts import ALL_NOISE, SLIGHT_NOISE, Integers, Playouts, deal_hidden_cards
from sevenup_cli.strategies.holdup_rivals import LOOSE, STRICT, fit_to_choices
from sevenup_cli.strategies.holdup_solver import Solution, is_solvable
from sevenup_cli.strategies.lineup_expert import LineupPolicy
from sevenup_cli.strategies.network import Inputs, expert_scores, load_network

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
_TRUST_IN_RESULTS = 0.03
"""Playouts whose scores vary by this much count as much as the network does, for how good the position is."""
_SHARE_OF_EXPERT = {1: 0.5, 2: 0.15}
"""By the number of decks: how much the network of `expert` counts. It knows better how to beat careless rivals."""
_TWO_DECK_ERROR = 0.16
"""In log odds: a gap of this size proves half as large when both moves are played out."""
_OPTIMISM = {"one_deck": 0.18}
"""By network, in log odds: how much less a seat achieves among rivals that search too."""
_NOISE_OF_STYLE = np.array([0, SLIGHT_NOISE, ALL_NOISE])
_CARE_OF_STYLE = np.array([1, 0.6, 0])


class Opinion(NamedTuple):
    """What the networks expect of their favourite move, and by how much score each legal move lies behind it.

    A *prize* is a result in the unit for people: the points if the table counts them, and otherwise 1 for a win.
    `rate` is the prize that a whole score is worth. Only at holdup do the networks know `score` and `prize`.
    """

    score: float
    prize: float
    gaps: Numbers
    rate: float


class Values(NamedTuple):
    """Arrays have a row for each legal move and a column for each deal. The mean of a row is what to expect.

    Moves are ranked by their `gaps` to the best. Those are in scores, and `rate` turns them into prizes. Where the
    table counts points, they follow the points, so they can differ from the gaps between `scores`.
    """

    scores: Numbers
    prizes: Numbers
    gaps: Numbers
    rate: float
    ranking: list[int]
    """The rows, best first."""


class _Judgement(NamedTuple):
    """By deal: the results of the best move, and how far each move lies behind it in score and as moves are ranked."""

    scores: Numbers
    prizes: Numbers
    score_gaps: Numbers
    gaps: Numbers


def is_exact(seen: Observation) -> bool:
    """Whether this position is solved. Its scores are then those of perfect play on both sides."""
    return isinstance(seen, HoldupObservation) and is_solvable(seen)


def best_move(seen: Observation, seed: int) -> str:
    """The move of `master`."""
    return seen.legal[Appraisal(seen).values(SAMPLES, random.Random(seed), only_gaps=True).ranking[0]]


class Appraisal:
    """Values the moves of one observation. Of another variant than holdup and lineup, it has only playouts."""

    def __init__(self, seen: Observation) -> None:
        self._choices: Sequence[LaidCard] = ()
        self._opinion = Opinion(0.5, 1 / seen.players, np.zeros((len(seen.legal), 1)), _wins_per_score(seen))
        self._is_searched = True
        if isinstance(seen, HoldupObservation):
            if sum(isinstance(event, Play) for event in seen.events) < sum(len(row.cards) for row in seen.rows):
                seen = replace(seen, events=())  # The game began at a position that was written by hand.
            policy = HoldupPolicy(seen.players, seen.rules, seed=0, effort=0)
            self._opinion = _holdup_opinion(seen, policy.described(seen))
            self._choices = policy.choices
            self._is_searched = seen.rules.decks == 1 or sum(seen.hand_sizes) - len(seen.hand) <= _TWO_DECK_ENDGAME
        elif isinstance(seen, LineupObservation) and len(seen.legal) > 1:
            merits = np.array([[merit] for merit in LineupPolicy().network_scores(seen).values()])
            self._opinion = self._opinion._replace(gaps=merits - merits.max())
            self._is_searched = len(seen.lineups[seen.seat]) == SLOTS - 1 and discard_fills_gap(seen)
        self._seen = seen

    def values(self, samples: int, rng: random.Random, only_gaps: bool = False) -> Values:
        """What each move is worth, judged on this many deals. Needing `only_gaps` between the moves can save time."""
        seen, rate = self._seen, self._opinion.rate
        judged = self._searched(samples, rng) if self._is_searched else self._unsearched(samples, rng, only_gaps)
        scores, prizes, score_gaps, gaps = judged
        ranking = self._ranking(gaps)

        # No move can lie further behind the best than the worst possible result does.
        score_gaps = _at_most(scores.mean() - _worst_score(seen), score_gaps)
        if isinstance(seen, HoldupObservation) and seen.rules.counts_points:
            shed = np.array([[0 if move == PASS else seen.rules.points_of([move])] for move in seen.legal])
            most = seen.rules.points_of(seen.hand) - shed
            prizes = prizes * min(1, most.min() / (prizes.mean() + 1e-9))
            gaps = gaps if is_exact(seen) else _at_most((prizes.mean() - most) / rate, gaps)
        else:
            gaps = score_gaps
        return Values(scores + score_gaps, prizes + rate * gaps, gaps, abs(rate), ranking)

    def _searched(self, samples: int, rng: random.Random) -> _Judgement:
        amounts = [min(_DEALS_AT_ONCE, samples - done) for done in range(0, samples, _DEALS_AT_ONCE)]
        parts = [self._play_out(amount, rng) for amount in amounts]
        scores, prizes, care = map(np.hstack, zip(*parts, strict=True))
        score_gaps = gaps = self._corrected_gaps(scores, care)
        if self._seen.rules.counts_points:
            gaps = self._corrected_gaps(prizes / self._opinion.rate, care)
        best = self._ranking(gaps)[0]
        scores, prizes = self._corrected_prospects(scores[best], prizes[best])
        return _Judgement(scores, prizes, score_gaps - score_gaps[best], gaps - gaps[best])

    def _unsearched(self, samples: int, rng: random.Random, only_gaps: bool) -> _Judgement:
        """The networks' gaps stand. At lineup, playouts of their favourite say how good the position is."""
        seen, opinion = self._seen, self._opinion
        if isinstance(seen, HoldupObservation) or only_gaps:
            scores, prizes = np.full(2, opinion.score), np.full(2, opinion.prize)  # One deal has an unknown margin.
        else:
            scores, prizes = _play_on_model(seen, [seen.legal[opinion.gaps.argmax()]], samples, rng)
        gaps = np.repeat(opinion.gaps, scores.size, axis=1)
        return _Judgement(scores, prizes, gaps, gaps)

    def _corrected_gaps(self, results: Numbers, care: Numbers) -> Numbers:
        """The networks' gaps, moved towards those between these results of playouts."""
        measured = results - results[self._opinion.gaps.argmax()]
        surprise = measured.mean(axis=1, keepdims=True) - self._opinion.gaps
        trust = _TRUST_IN_CARE * care.mean() ** 4 + _TRUST_IN_SURPRISE * surprise**2
        corrected: Numbers = measured - surprise * _doubt(measured, trust)
        return corrected

    def _corrected_prospects(self, scores: Numbers, prizes: Numbers) -> tuple[Numbers, Numbers]:
        """The results of the best move's playouts, moved towards what the networks expect."""
        if not isinstance(self._seen, HoldupObservation):
            return scores, prizes
        doubt = _doubt(scores, _TRUST_IN_RESULTS / _wins_per_score(self._seen) ** 2)
        return doubt * self._opinion.score + (1 - doubt) * scores, doubt * self._opinion.prize + (1 - doubt) * prizes

    def _ranking(self, gaps: Numbers) -> list[int]:
        """The networks break ties. Rounding keeps them alike on all machines."""
        means = gaps.mean(axis=1).round(9)
        return sorted(range(len(means)), key=lambda row: (-means[row], -self._opinion.gaps[row, 0]))

    def _play_out(self, amount: int, rng: random.Random) -> tuple[Numbers, Numbers, Numbers]:
        """The scores and the prizes of some playouts, and how carefully the rivals played in each, from 0 to 1."""
        seen = self._seen
        if not isinstance(seen, HoldupObservation):
            scores, wins = _play_on_model(seen, seen.legal, amount, rng)
            return scores, wins, np.ones(amount)
        if is_solvable(seen):
            laid = [event.card for event in seen.events if isinstance(event, Play) and event.seat == seen.seat]
            solution = _solution(frozenset([*seen.hand, *laid]))
            wins = np.array([[float(solution.wins(seen.rows, move))] * amount for move in seen.legal])
            return wins, (wins - 1) * self._opinion.rate if seen.rules.counts_points else wins, np.ones(amount)

        bits = np.random.PCG64(rng.getrandbits(64))
        if seen.rules.decks == 1 and not seen.lacks:
            hands, second_copies = deal_hidden_cards(seen, amount, bits).hands, None
        else:
            hands, second_copies = np.array([seen.sample(rng).masks() for _ in range(amount)]).transpose(1, 2, 0)
        styles = np.full(hands.shape, LOOSE)
        if seen.rules.decks == 1:
            styles = fit_to_choices(seen, self._choices, hands, bits)
        styles[seen.seat] = STRICT
        scores, prizes = _play_plans(seen, hands, second_copies, rng.getrandbits(64), styles)
        return scores, prizes, np.delete(_CARE_OF_STYLE[styles], seen.seat, axis=0).mean(axis=0)


def _doubt(results: Numbers, trust: Numbers | float) -> Numbers:
    """How far the networks' opinion counts against these results of playouts. Where all are alike, it does not."""
    noise: Numbers = results.var(axis=-1, keepdims=True)
    return noise / (noise + trust + 1e-9)


def _at_most(room: Numbers | float, gaps: Numbers) -> Numbers:
    """The gaps, with each row shrunk as far as it takes for its mean to lie no more than `room` below 0."""
    behind = -gaps.mean(axis=1, keepdims=True)
    room = np.maximum(room, 0)
    return gaps * np.where(behind > room + 1e-9, room / np.maximum(behind, 1e-9), 1)


def _worst_score(seen: Observation) -> float:
    if isinstance(seen, HoldupObservation) and seen.rules.finish == "first" and not seen.rules.counts_points:
        return 1 - 1 / _wins_per_score(seen)  # All losers tie.
    return 0.0


def _holdup_opinion(seen: HoldupObservation, inputs: Inputs) -> Opinion:
    rules, cards, rate = seen.rules, [NUMBER.get(move, NO_CARD) for move in seen.legal], _wins_per_score(seen)
    name = rules.scoring if rules.counts_points else ("one_deck", "two_decks")[rules.decks - 1]
    outputs = load_network(f"master_{name}").outputs(inputs)
    log_odds = np.array([outputs[card] for card in cards]).T[:, :, None] - _OPTIMISM.get(name, 0)
    if name == "two_decks":  # This network judges alone, so its small gaps are shrunk by what is only error in them.
        behind = log_odds - log_odds[:, [log_odds[0].argmax()]]
        log_odds -= behind / (1 + (behind / _TWO_DECK_ERROR) ** 2)
    scores, prizes = (1 / (1 + np.exp(-log_odds))).round(9)
    merits = scores
    if name != "two_decks":
        of_expert, share = expert_scores(network_name(seen.players, rules), inputs), _SHARE_OF_EXPERT[rules.decks]
        merits = (1 - share) * scores + share * np.array([[of_expert[card]] for card in cards])
    if rules.counts_points:
        prizes *= most_points(seen.players, rules)
        rate = -max(1.0, prizes.mean() / (1 - scores.mean() + 1e-9))  # A perfect score has no points.
    elif rules.finish == "first":  # Where all losers tie, the networks count in wins, and the score follows.
        scores, merits = 1 - (1 - prizes) / rate, merits / rate
    elif seats_out := seen.hand_sizes.count(0):
        scores, prizes = scores.clip(max=1 - seats_out / (seen.players - 1)), 0 * prizes
    return Opinion(scores[merits.argmax(), 0], prizes[merits.argmax(), 0], merits - merits.max(), rate)


def _wins_per_score(seen: Observation) -> float:
    """How much the chance to win rises with the score. Where all losers tie that is exact, and otherwise typical."""
    seats = seen.players
    if isinstance(seen, HoldupObservation) and seen.rules.finish == "last":
        return 6 * (seats - 1) / (seats * (seats + 1))
    return 2 * (seats - 1) / seats


def _play_on_model(seen: Observation, moves: Sequence[str], amount: int, rng: random.Random) -> Numbers:
    """The scores and the wins of these moves, by move and deal."""
    results = np.empty((2, len(moves), amount))
    for column in range(amount):
        sample = seen.sample(rng)
        for row, move in enumerate(moves):
            game = sample.copy()
            game.apply(move)
            while game.outcome is None:
                game.apply(_quick_move(game, rng))
            ending, places, _ = game.outcome
            results[:, row, column] = score_of(places, seen.seat), winner(ending, places) == seen.seat
    return results


def _quick_move(game: Game, rng: random.Random) -> str:
    """At lineup, the move of `tactician`. Nothing is known of how to play another variant well."""
    if not isinstance(game, Lineup):
        return rng.choice(game.legal)
    card = game.top_discard
    return DISCARD if card and game.lacks(game.seat, RANK[card]) else STOCK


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


@lru_cache(maxsize=2)
def _solution(hand_as_dealt: frozenset[str]) -> Solution:
    """One solution serves a seat for its whole game, so those of the last two seats are kept."""
    return Solution(hand_as_dealt)
