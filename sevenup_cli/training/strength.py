"""Measures the built-in bots, and prints the rows of the tables in docs/contributing/strength.md."""

import argparse
import statistics
from random import Random
from typing import NamedTuple

import numpy as np

from sevenup_cli.engine.evaluation import Estimate, evaluator_for, mean_of
from sevenup_cli.engine.evaluator import SAMPLES
from sevenup_cli.games.deals import Deal, derive, root_key
from sevenup_cli.games.game import ChosenRules, Setup, score_of, winner
from sevenup_cli.games.lineup import LineupObservation
from sevenup_cli.games.variants import VARIANTS
from sevenup_cli.referee.referee import referee_rotation
from sevenup_cli.referee.timing import Clock, Timed
from sevenup_cli.strategies.builtins import new_strategy


class Pairing(NamedTuple):
    """One bot against a table of copies of another."""

    variant: str
    seats: int
    rules: ChosenRules
    bot: str
    rivals: str
    deals: int
    effort: int | None = None

    @property
    def setup(self) -> Setup:
        return Setup.of(VARIANTS[self.variant], self.seats, self.rules)

    def dealt(self, seed: str) -> list[Deal]:
        return [Deal(self.setup, derive(root_key(seed), str(number))) for number in range(self.deals)]


class Result(NamedTuple):
    """How the bot of a trial did."""

    wins: Estimate
    score: Estimate
    clock: Clock


TRIALS = [
    Pairing("holdup", 4, {}, "expert", "random", 35_000),
    Pairing("holdup", 4, {}, "tactician", "random", 25_000),
    Pairing("holdup", 4, {}, "greedy", "random", 5000),
    Pairing("holdup", 4, {}, "expert", "tactician", 8000),
    Pairing("holdup", 4, {}, "expert", "tactician", 8000, effort=0),
    Pairing("holdup", 4, {}, "expert", "tactician", 1000, effort=3),
    Pairing("holdup", 4, {}, "expert", "tactician", 250, effort=5),
    Pairing("holdup", 2, {}, "expert", "tactician", 100),
    Pairing("holdup", 3, {}, "expert", "tactician", 2000),
    Pairing("holdup", 6, {}, "expert", "tactician", 2000),
    Pairing("holdup", 4, {"finish": "last"}, "expert", "tactician", 1500),
    Pairing("holdup", 4, {"decks": 2}, "expert", "tactician", 1000),
    Pairing("holdup", 8, {}, "expert", "tactician", 1000),
    *(
        Pairing("holdup", 4, {"scoring": scoring}, "expert", rivals, 1000)
        for scoring in ("cards", "pips")
        for rivals in ("tactician", "greedy", "random")
    ),
    Pairing("lineup", 2, {}, "expert", "greedy", 15_000),
    Pairing("lineup", 2, {}, "tactician", "greedy", 50_000),
    Pairing("lineup", 3, {}, "expert", "greedy", 8000),
    Pairing("lineup", 3, {}, "tactician", "greedy", 25_000),
    Pairing("lineup", 4, {}, "expert", "greedy", 10_000),
    Pairing("lineup", 4, {}, "tactician", "greedy", 25_000),
    Pairing("lineup", 2, {}, "expert", "random", 1000),
    Pairing("holdup", 4, {}, "master", "tactician", 2000),
    Pairing("holdup", 3, {}, "master", "tactician", 800),
    Pairing("holdup", 4, {}, "master", "random", 1500),
    Pairing("holdup", 4, {}, "master", "expert", 750),
    Pairing("holdup", 4, {"decks": 2}, "master", "expert", 2000),
    Pairing("holdup", 2, {}, "master", "expert", 20),
    *(Pairing("holdup", seats, {}, "master", "expert", 200) for seats in (3, 6, 8)),
    Pairing("holdup", 4, {"finish": "last"}, "master", "expert", 200),
    *(Pairing("holdup", 4, {"scoring": scoring}, "master", "expert", 200) for scoring in ("cards", "pips")),
    *(Pairing("lineup", seats, {}, "master", "expert", 500) for seats in (2, 3, 4)),
]
SELF_PLAY = [
    Pairing("holdup", 4, {}, "master", "master", 2000),
    Pairing("holdup", 4, {"decks": 2}, "master", "master", 2000),
    Pairing("lineup", 3, {}, "master", "master", 10_000),
]
_ONE_IN = (20, 20, 20, 20, 20, 3, 1)
"""By a line-up's length: one hint stands for this many. A hint costs far more than a move, and high ones are rare."""


def measure(trial: Pairing, seed: str) -> Result:
    """Play a trial. Each deal is played in every rotation of the seats, and counts as one sample."""
    setup = trial.setup
    options = {} if trial.effort is None else {"effort": trial.effort}
    bot = Timed(new_strategy(trial.bot, setup, options))
    players = [bot, *(new_strategy(trial.rivals, setup, {}) for _ in range(trial.seats - 1))]
    names = ["bot"] + ["rival"] * (trial.seats - 1)
    wins = []
    scores = []
    for deal in trial.dealt(seed):
        games = [referee_rotation(deal, rotation, players, names) for rotation in range(trial.seats)]
        wins.append(statistics.fmean(winner(game.ending, game.places) == game.seats.index("bot") for game in games))
        scores.append(statistics.fmean(score_of(game.places, game.seats.index("bot")) for game in games))
    return Result(mean_of(np.array(wins)), mean_of(np.array(scores)), bot.clock)


def row(trial: Pairing, result: Result) -> str:
    """Return one row of the table, in Markdown."""
    games = trial.deals * trial.seats
    clock = result.clock
    cells = [
        trial.setup,
        f"`{trial.bot}`" + ("" if trial.effort is None else f", effort {trial.effort}"),
        f"`{trial.rivals}`",
        f"{games:,}",
        *(f"{100 * value:.2f} ± {100 * margin:.2f}" for value, margin in (result.wins, result.score)),
        f"{1000 * clock.total / games:.1f}",
        f"{1000 * clock.mean:.2f}",
        f"{1000 * clock.longest:.0f}",
    ]
    return f"| {' | '.join(map(str, cells))} |"


def calibration(trial: Pairing, seed: str) -> str:
    """Return a row that gives, for each tenth of the range, the chance to win that hints show and how often it came
    true.
    """
    rng = Random(0)
    sums = np.zeros((10, 3))
    for deal in trial.dealt(seed):
        game = deal.new_game()
        hints = []
        while game.outcome is None:
            best = 0
            seen = game.observe(game.seat)
            if len(game.legal) > 1:
                weight = _ONE_IN[len(seen.lineups[game.seat])] if isinstance(seen, LineupObservation) else 1
                is_shown = rng.randrange(weight) == 0
                values = evaluator_for(seen).values(SAMPLES, rng, only_gaps=not is_shown)
                best = values.ranking[0]
                hints.append((game.seat, values.payoffs[best].mean(), weight * is_shown))
            game.apply(game.legal[best])
        for seat, chance, weight in hints:
            won = winner(game.outcome.ending, game.outcome.places) == seat
            sums[min(9, int(10 * chance))] += weight * np.array([chance, won, 1])
    cells = [f"{100 * said / total:.1f}, {100 * true / total:.1f}" if total else "" for said, true, total in sums]
    return f"| {trial.setup} | {trial.deals:,} | {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m sevenup_cli.training.strength", description=__doc__)
    parser.add_argument("--seed", default="held-out", help="names the deals (default: %(default)s)")
    parser.add_argument("--share", type=float, default=1.0, help="the share of the deals to play (default: all)")
    parser.add_argument("--only", default="", metavar="TEXT", help="only the tables whose name holds this text")
    arguments = parser.parse_args()
    for full in TRIALS + SELF_PLAY:
        if arguments.only in str(full.setup):
            trial = full._replace(deals=max(2, round(full.deals * arguments.share)))
            seed = arguments.seed
            print(calibration(trial, seed) if full in SELF_PLAY else row(trial, measure(trial, seed)), flush=True)


if __name__ == "__main__":
    main()
