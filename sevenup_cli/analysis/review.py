"""Finds what each decision of recorded games cost, and which were mistakes.

docs/contributing/engine.md explains the method.
"""

import math
import random
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

from sevenup_cli.analysis.ratings import critical_value
from sevenup_cli.engine.evaluation import Estimate, evaluator_for, is_clear, loss_in_words, mean_of
from sevenup_cli.engine.evaluator import SAMPLES
from sevenup_cli.engine.reasons import reason_for
from sevenup_cli.errors import CheckFailed, InputError, suggest
from sevenup_cli.games.game import Observation
from sevenup_cli.referee.records import Decision, Record, from_lines, to_lines, verify
from sevenup_cli.storage.games import find_game, no_games, read_games
from sevenup_cli.util.files import shown
from sevenup_cli.util.hooks import Advance, Warn
from sevenup_cli.util.process_pool import in_order
from sevenup_cli.util.text import plain, quote


class Mistake(NamedTuple):
    """A decision at which another move was clearly better. `cost` is the expected score that it gave away."""

    game: str
    move: int
    """The move's number in the game, from 1."""
    seat: int
    bot: str
    played: str
    best: str
    cost: float
    margin: float
    observation: Observation
    reason: str
    """What speaks for `best`, as words that follow its name."""
    kind: str
    good: tuple[str, ...]
    """The moves that are not clearly worse than `best`."""
    rate: float
    """Turns `cost` into wins, or into points where the table counts them."""

    @property
    def cost_in_words(self) -> str:
        return loss_in_words(self.cost * self.rate, self.observation.rules.counts_points)


class SeatReview(NamedTuple):
    """How one seat played one game. Forced moves and those of a stand-in are not decisions."""

    game: str
    seat: int
    bot: str
    decisions: int
    cost: float
    """The score that all its decisions gave away, the small losses included. Noise can take it a little below 0."""
    margin: float
    mistakes: tuple[Mistake, ...]
    """Costliest first."""
    lost: float
    """`cost` in wins, or in points where the table counts them."""


def review_seat(record: Record, seat: int, samples: int = SAMPLES) -> SeatReview:
    """Judge each decision of a seat by what it could know. The same arguments always give the same review.

    `samples` is the number of deals for each measurement. Raises `CheckFailed` if the record breaks the rules.
    """
    decisions = [decision for decision in record.decisions() if decision.seat == seat]
    judged = [_judge(record.id, decision, samples) for decision in decisions]
    mistakes = [mistake for _, _, mistake in judged if mistake]
    return SeatReview(
        game=record.id,
        seat=seat,
        bot=record.seats[seat],
        decisions=len(decisions),
        cost=math.fsum(loss.value for loss, _, _ in judged),
        margin=math.hypot(*(loss.margin for loss, _, _ in judged)),
        mistakes=tuple(sorted(mistakes, key=lambda mistake: -mistake.cost)),
        lost=math.fsum(loss.value * rate for loss, rate, _ in judged),
    )


def _judge(game_id: str, decision: Decision, samples: int) -> tuple[Estimate, float, Mistake | None]:
    """Return what a decision lost, the rate that turns that into the unit for people, and the mistake if it was one.

    The best of several noisy estimates looks better than it is. So one set of deals chooses the best move, and a second
    measures the loss. Among many toss-ups a few pass that test by luck, so a third set must confirm a mistake.
    """
    seen = decision.observation
    rng = random.Random(f"{game_id} {decision.number}")
    played = seen.legal.index(decision.move)
    evaluator = evaluator_for(seen)
    best = evaluator.values((samples + 1) // 2, rng, only_gaps=True).ranking[0]
    if best == played:
        return Estimate(0.0, 0.0), 0.0, None
    second = evaluator.values(samples, rng, only_gaps=True)
    loss = mean_of(second.gaps[best] - second.gaps[played])
    if not is_clear(loss):
        return loss, second.payoff_per_score, None
    third = evaluator.values(samples, rng, only_gaps=True)
    leads = {move: mean_of(third.gaps[best] - row) for move, row in zip(seen.legal, third.gaps, strict=True)}
    confirmed = leads[decision.move]
    if not is_clear(confirmed):
        return loss, second.payoff_per_score, None
    reason = reason_for(seen, seen.legal[best], instead_of=decision.move)
    mistake = Mistake(
        game=game_id,
        move=decision.number,
        seat=decision.seat,
        bot=decision.bot,
        played=decision.move,
        best=seen.legal[best],
        cost=confirmed.value,
        margin=confirmed.margin,
        observation=seen,
        reason=reason.text,
        kind=reason.kind,
        good=tuple(move for move, lead in leads.items() if not is_clear(lead)),
        rate=third.payoff_per_score,
    )
    return loss, second.payoff_per_score, mistake


class SeatToReview(NamedTuple):
    """One seat of one game. The record is kept as its line of JSON, which takes far less memory."""

    line: bytes
    seat: int

    def record(self) -> Record:
        return from_lines(self.line)[0]

    def review(self, samples: int) -> SeatReview:
        return review_seat(self.record(), self.seat, samples)


def seats_to_review(
    path: Path,
    warn: Warn,
    bot: str | None = None,
    game: str | None = None,
    max_games: int | None = None,
    all_versions: bool = False,
) -> list[SeatToReview]:
    """Return every seat of every game, or only those of one `bot`, of one `game`, or of each bot's first `max_games`.

    Only the latest version of a bot counts, unless `all_versions` are wanted.

    A game that cannot be read or that breaks the rules is reported to `warn` and left out. Raises `InputError` if
    there is no such bot or game, and `CheckFailed` if every game that was asked for breaks the rules.
    """
    records: Iterable[Record] = (
        read_games(path, warn, only_counted=True) if game is None else [find_game(path, game).record]
    )
    # Other commands take a bot's folder, so `./mine` also stands for the name `mine`.
    wanted = {bot, Path(bot).resolve().name} if bot and "/" in bot and Path(bot).is_dir() else {bot}
    latest: Counter[str] = Counter()
    games_picked: Counter[tuple[str, int]] = Counter()
    found = []
    for record in records:
        bot_versions = _bot_versions(record)
        latest |= Counter(dict(bot_versions))
        seats = [seat for seat, name in enumerate(record.seats) if bot is None or name in wanted]
        if max_games is not None:
            seats = [seat for seat in seats if games_picked[bot_versions[seat]] < max_games]
        if seats and _is_legal(record, warn):
            line = to_lines([record])
            found += [(bot_versions[seat], SeatToReview(line, seat)) for seat in seats]
            games_picked.update(bot_versions[seat] for seat in seats)

    if not latest:
        raise no_games(path)
    if bot is not None and wanted.isdisjoint(latest):
        where = shown(path) if game is None else "that game"
        raise InputError(f"no bot in {where} is called {quote(bot)}. {plain(suggest(bot, sorted(latest)))}")
    picked = [seat for (name, version), seat in found if all_versions or version >= latest[name]]
    if not picked:
        raise CheckFailed("there is nothing to review, since every game that was asked for breaks the rules.")
    return picked


def _bot_versions(record: Record) -> list[tuple[str, int]]:
    """Return, by seat, the bot's name and version."""
    return [(name, record.versions[seat] if record.versions else 1) for seat, name in enumerate(record.seats)]


def _is_legal(record: Record, warn: Warn) -> bool:
    try:
        verify(record)
    except CheckFailed as error:
        warn(f"game {quote(record.id)} is left out, since {error}")
        return False
    return True


class KindOfMistake(NamedTuple):
    """How often a bot made one kind of mistake, and the score that this cost it in an average game."""

    kind: str
    mistakes: int
    cost: float


class BotReview(NamedTuple):
    """How one version of a bot played. `cost` is the mean score that it gave away in a game, with a 95% interval."""

    name: str
    version: int
    games: int
    forfeits: int
    """In these games, only the moves before the forfeit were its own."""
    decisions: int
    mistakes: int
    cost: float
    cost_low: float
    cost_high: float
    kinds: list[KindOfMistake]
    """Costliest first."""


class Review(NamedTuple):
    """The bots, lowest cost first, and their costliest mistakes, costliest first."""

    bots: list[BotReview]
    mistakes: list[Mistake]
    unit: str
    """`wins` or `points`, as the tables play for. It is `score` if some play for each."""
    rate: float
    """Turns a cost into that unit."""


@dataclass
class _Totals:
    """What is known so far of one version of a bot."""

    costs: list[float] = field(default_factory=list)
    latest_margin: float = 0.0
    forfeits: int = 0
    decisions: int = 0
    costs_by_kind: dict[str, list[float]] = field(default_factory=dict)

    def add(self, review: SeatReview, forfeited: bool) -> None:
        self.costs.append(review.cost)
        self.latest_margin = review.margin
        self.forfeits += forfeited
        self.decisions += review.decisions
        for mistake in review.mistakes:
            self.costs_by_kind.setdefault(mistake.kind, []).append(mistake.cost)

    def summary(self, name: str, version: int) -> BotReview:
        games = len(self.costs)
        mean = statistics.fmean(self.costs)
        margin = self.latest_margin  # One game shows only its own noise, and not how games differ.
        if games > 1:
            margin = critical_value(games) * statistics.stdev(self.costs) / math.sqrt(games)
        # Only noise can make a cost negative.
        cost, low, high = (max(value, 0.0) for value in (mean, mean - margin, mean + margin))
        kinds = [KindOfMistake(kind, len(costs), sum(costs) / games) for kind, costs in self.costs_by_kind.items()]
        kinds.sort(key=lambda kind: -kind.cost)
        mistakes = sum(kind.mistakes for kind in kinds)
        return BotReview(name, version, games, self.forfeits, self.decisions, mistakes, cost, low, high, kinds)


def review_seats(seats: Sequence[SeatToReview], top: int, samples: int, workers: int, advance: Advance) -> Review:
    """Review these seats, and keep the `top` mistakes. The result does not depend on the number of workers.

    `advance` is told of each seat that is done.
    """
    totals: defaultdict[tuple[str, int], _Totals] = defaultdict(_Totals)
    mistakes: list[Mistake] = []
    units = set()
    cost = 0.0
    lost = 0.0
    reviews = in_order(partial(SeatToReview.review, samples=samples), seats, min(workers, len(seats)))
    for seat, review in zip(seats, reviews, strict=True):
        record = seat.record()
        forfeited = any(fault.seat == seat.seat for fault in record.faults)
        totals[_bot_versions(record)[seat.seat]].add(review, forfeited)
        units.add("wins" if record.points is None else "points")
        cost += abs(review.cost)
        lost += abs(review.lost)
        mistakes += review.mistakes
        mistakes.sort(key=lambda mistake: -mistake.cost)
        del mistakes[top:]
        advance(1)
    bots = [total.summary(name, version) for (name, version), total in totals.items()]
    bots.sort(key=lambda bot: (bot.cost, bot.name, bot.version))
    if len(units) != 1:
        return Review(bots, mistakes, "score", 1.0)
    return Review(bots, mistakes, units.pop(), lost / cost if cost else 1.0)
