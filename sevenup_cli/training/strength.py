"""Measures the built-in bots through the referee, and prints the table of docs/contributing/strength.md."""

import argparse
import statistics
import time
from random import Random
from typing import NamedTuple

import numpy as np

from sevenup_cli.engine.evaluation import Estimate, mean_of
from sevenup_cli.games.deals import Deal, derive, root_key
from sevenup_cli.games.game import ChosenRules, Setup, View, score_of, winner
from sevenup_cli.games.variants import VARIANTS
from sevenup_cli.referee.players import Player
from sevenup_cli.referee.referee import referee_rotation
from sevenup_cli.strategies.builtins import new_strategy
from sevenup_cli.strategies.master import SAMPLES, Appraisal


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


class Result(NamedTuple):
    """How the bot of a trial did."""

    wins: Estimate
    score: Estimate
    clock: "TimedPlayer"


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
    Pairing("holdup", 4, {}, "master", "tactician", 3000),
    Pairing("holdup", 3, {}, "master", "tactician", 1300),
    Pairing("holdup", 4, {}, "master", "random", 1500),
    Pairing("holdup", 4, {}, "master", "expert", 2000),
    Pairing("holdup", 4, {"decks": 2}, "master", "expert", 1500),
]
_TABLES = {trial.setup: trial for trial in TRIALS}
"""The last trial at each table. `master` meets `expert` at all of them."""
TRIALS += [
    trial._replace(bot="master", rivals="expert", deals=100) for trial in _TABLES.values() if trial.rivals != "expert"
]


class TimedPlayer(Player):
    """Plays as another player does, and counts the processor time of its moves."""

    def __init__(self, player: Player) -> None:
        self._player = player
        self.seconds = self.slowest = 0.0
        self.moves = 0

    def start(self, view: View, seed: int) -> None:
        self._player.start(view, seed)

    def move(self, legal: tuple[str, ...]) -> str:
        began = time.process_time()
        move = self._player.move(legal)
        spent = time.process_time() - began
        self.seconds += spent
        self.slowest = max(self.slowest, spent)
        self.moves += 1
        return move


def measure(trial: Pairing, seed: str) -> Result:
    """Play a trial. Each deal is played in every rotation of the seats, and counts as one sample."""
    setup = trial.setup
    options = {} if trial.effort is None else {"effort": trial.effort}
    bot = TimedPlayer(new_strategy(trial.bot, setup, options))
    players = [bot, *(new_strategy(trial.rivals, setup, {}) for _ in range(trial.seats - 1))]
    names = ["bot"] + ["rival"] * (trial.seats - 1)
    wins, scores = [], []
    for number in range(trial.deals):
        deal = Deal(setup, derive(root_key(seed), str(number)))
        games = [referee_rotation(deal, rotation, players, names) for rotation in range(trial.seats)]
        wins.append(statistics.fmean(winner(game.ending, game.places) == game.seats.index("bot") for game in games))
        scores.append(statistics.fmean(score_of(game.places, game.seats.index("bot")) for game in games))
    return Result(mean_of(np.array(wins)), mean_of(np.array(scores)), bot)


def row(trial: Pairing, result: Result) -> str:
    """One row of the table, in Markdown."""
    games, clock = trial.deals * trial.seats, result.clock
    cells = [
        trial.setup,
        f"`{trial.bot}`" + ("" if trial.effort is None else f", effort {trial.effort}"),
        f"`{trial.rivals}`",
        f"{games:,}",
        *(f"{100 * value:.2f} ± {100 * margin:.2f}" for value, margin in (result.wins, result.score)),
        f"{1000 * clock.seconds / games:.1f}",
        f"{1000 * clock.seconds / max(clock.moves, 1):.2f}",
        f"{1000 * clock.slowest:.0f}",
    ]
    return f"| {' | '.join(map(str, cells))} |"


def calibration(games: int, seed: str) -> list[str]:
    """For each tenth of the range, the chance that hints show among copies of `master`, and how often it came true."""
    setup = Setup.of(VARIANTS["holdup"], 4, {})
    shown: list[float] = []
    won: list[bool] = []
    for number in range(games):
        game, seats = Deal(setup, derive(root_key(seed), str(number))).new_game(), []
        while game.legal:
            best = 0
            if len(game.legal) > 1:
                values = Appraisal(game.observe(game.seat)).values(SAMPLES, Random(len(shown)))
                best = values.ranking[0]
                shown.append(values.prizes[best].mean())
                seats.append(game.seat)
            game.apply(game.legal[best])
        won += [game.scores is not None and game.scores[seat] == 1 for seat in seats]
    tenths = (10 * np.array(shown)).astype(int).clip(0, 9)
    parts = [np.array([shown, won])[:, tenths == tenth] for tenth in np.unique(tenths)]
    return [f"| {part[0].mean():.1%} | {part[1].mean():.1%} | {part.shape[1]:,} |" for part in parts]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m sevenup_cli.training.strength", description=__doc__)
    parser.add_argument("--seed", default="held-out", help="names the deals (default: %(default)s)")
    parser.add_argument("--share", type=float, default=1.0, help="the share of the deals to play (default: all)")
    parser.add_argument("--only", default="", metavar="TEXT", help="only the tables whose name holds this text")
    arguments = parser.parse_args()
    print("| Table | Bot | Rivals | Games | Wins, % | Score, % | ms a game | ms a move | Slowest move, ms |")
    print("|---|---|---|--:|--:|--:|--:|--:|--:|")
    for full in TRIALS:
        if arguments.only not in str(full.setup):
            continue
        trial = full._replace(deals=max(2, round(full.deals * arguments.share)))
        print(row(trial, measure(trial, arguments.seed)), flush=True)
    if arguments.only in "calibration":
        print("\n| Chance shown | Won | Decisions |\n|--:|--:|--:|")
        print("\n".join(calibration(max(1, round(1200 * arguments.share)), arguments.seed)))


if __name__ == "__main__":
    main()
