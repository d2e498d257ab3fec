"""Speed and size against plain Python, and against smaller runs."""

import json
import math
import os
import random
import statistics
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from unittest.mock import patch

from benchmarks.baselines import ECHO_BOT, bare_pipe_rate, plain_loop_rate
from benchmarks.measuring import Figure, cost_of, medians, seconds_each
from sevenup_cli import new_game, read_games
from sevenup_cli.analysis.review import review_seat
from sevenup_cli.engine.evaluation import hint
from sevenup_cli.games.deals import Deal, root_key
from sevenup_cli.games.variants import setup_from
from sevenup_cli.referee.players import RandomPlayer
from sevenup_cli.referee.referee import referee_rotation
from sevenup_cli.runner.sandbox.choice import sandboxes

LADDER = ("expert", "tactician", "greedy", "random")
REVIEWED_TABLES = [
    (("holdup", 2, {}), 900, 60),
    *((("holdup", seats, {}), 8000, 120) for seats in (3, 4, 6)),
    *((("holdup", 4, rules), 8000, 120) for rules in ({"finish": "last"}, {"scoring": "cards"}, {"scoring": "pips"})),
    (("holdup", 4, {"decks": 2}), 6000, 6000),  # The costs of `greedy` and `tactician` are close here.
    (("holdup", 8, {"decks": 2}), 6000, 600),
    *((("lineup", seats, {}), 12_000, 500) for seats in (2, 3, 4)),
]
"""Each table, with the games of its tournament, and how many of each bot's are reviewed."""


def play_at_random(game, rng, moves=1000):
    while game.legal and len(game.moves) < moves:
        game.apply(rng.choice(game.legal))
    return game


def seconds_a_move():
    """Choosing a legal move at random and applying it, averaged over whole games."""
    rng = random.Random(0)
    games = [new_game(seed=seed) for seed in range(500)]
    seconds = seconds_each(lambda game: play_at_random(game, rng), games) * len(games)
    return seconds / sum(len(game.moves) for game in games)


class Targets:
    """Each method that PARTS names yields its figures."""

    PARTS = ("external", "builtin", "workers", "growth", "start", "audit", "model", "search", "review")

    def __init__(self, asked, folder):
        self.sevenup = asked.command
        self.folder = folder
        self.games = asked.games
        self.rounds = asked.rounds

    def new_run(self, **settings):
        """A tournament file with these settings, and a place for its run."""
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        (folder / "config.yaml").write_text(json.dumps(settings))
        return folder / "config.yaml", folder / "run"

    def tournament(self, bot, games, workers=1):
        """Runs the whole command, with default batches and sandbox. Returns its cost and its run folder."""
        config, run = self.new_run(bots=[{"name": name, **bot} for name in "abcd"], deals=games // 4)
        return cost_of(self.sevenup, "tournament", config, "--out", run, "--workers", workers), run

    def random_bots(self, games, workers=1):
        return self.tournament({"builtin": "random"}, games, workers)

    def external(self):
        bot = self.folder / "echo"
        bot.mkdir()
        (bot / "bot.py").write_text(ECHO_BOT)
        (bot / "bot.yaml").write_text("command: python3 bot.py")

        def rate_in(kind):
            with patch.dict(os.environ, SEVENUP_SANDBOX=kind):
                cost, run = self.tournament({"path": str(bot)}, self.games // 200)
            records = list(read_games(run))
            assert not any(record.faults for record in records)
            return sum(1 for record in records for _ in record.decisions()) / cost.seconds

        def figure(name, both_rates, least):
            ours, baseline, ratio = medians(self.rounds, both_rates)
            return Figure(f"External bots in {name}", f"{ours:,.0f}/s", f"{baseline:,.0f}/s", ratio, least)

        def beside_bare_pipe(kind):
            return rate_in(kind), bare_pipe_rate(self.games // 20)

        kinds = [kind for kind, sandbox in sandboxes().items() if not sandbox.unavailable_reason()]
        for kind in kinds:
            yield figure(f"{kind} against a bare pipe", partial(beside_bare_pipe, kind), least=0.5)
        if {"bubblewrap", "landlock"} <= set(kinds):
            yield figure("landlock against bubblewrap", lambda: (rate_in("landlock"), rate_in("bubblewrap")), 0.85)

    def builtin(self):
        games = self.games // 10

        def both_rates():
            return games / self.random_bots(games)[0].seconds, plain_loop_rate(games // 2)

        ours, plain, ratio = medians(self.rounds, both_rates)
        yield Figure("Built-in bots against the plain loop", f"{ours:,.0f}/s", f"{plain:,.0f}/s", ratio, least=0.7)

    def workers(self):
        def both_times():
            return [self.random_bots(self.games // 5, workers)[0].seconds for workers in (1, 2)]

        one, two, ratio = medians(self.rounds, both_times)
        yield Figure("One worker against two", f"{one:.1f} s", f"{two:.1f} s", ratio, least=1.7)

    def growth(self):
        small, _ = self.random_bots(self.games // 10)
        large, run = self.random_bots(self.games)
        name = f"{self.games:,} games against {self.games // 10:,}"
        ratio = large.seconds / small.seconds
        yield Figure(f"{name}: time", f"{large.seconds:.1f} s", f"{small.seconds:.1f} s", ratio, most=11)
        megabytes = [f"{cost.peak_bytes / 1e6:.0f} MB" for cost in (large, small)]
        yield Figure(f"{name}: memory", *megabytes, large.peak_bytes / small.peak_bytes, most=1.5)
        yield Figure("Peak memory in MB", "", "", large.peak_bytes / 1e6, most=300)
        yield Figure("Bytes a game on disk", "", "", (run / "results.db").stat().st_size / self.games, most=250)
        reading = cost_of(self.sevenup, "standings", run).seconds
        share = reading / large.seconds
        yield Figure("standings against playing", f"{reading:.2f} s", f"{large.seconds:.1f} s", share, most=0.02)
        report = self.folder / "report.html"
        cost_of(self.sevenup, "report", run, "--out", report)
        yield Figure("The report in MB", "", "", report.stat().st_size / 1e6, most=5)

    def start(self):
        commands = ([self.sevenup, "--help"], [sys.executable, "-c", "import click, yaml, tabulate"])
        ours, imports, ratio = medians(7 * self.rounds, lambda: [cost_of(*command).seconds for command in commands])
        yield Figure("--help against three imports", f"{ours * 1e3:.0f} ms", f"{imports * 1e3:.0f} ms", ratio, most=1.5)

    def audit(self):
        peaks = []
        for games in (self.games // 100, self.games // 10):
            playing, run = self.random_bots(games)
            cost_of(self.sevenup, "publish", run, "--final", "--out", run.with_name("site"))
            auditing = cost_of(self.sevenup, "audit", run.with_name("site"))
            peaks.append(auditing.peak_bytes / 1e6)
        ratio = auditing.seconds / playing.seconds
        yield Figure("audit against playing", f"{auditing.seconds:.1f} s", f"{playing.seconds:.1f} s", ratio, most=2)
        few, many = peaks
        yield Figure("audit of ten times the games: memory", f"{many:.0f} MB", f"{few:.0f} MB", many / few, most=1.5)

    def model(self):
        rng = random.Random(1)
        games = [play_at_random(new_game(seed=seed), rng, moves=28) for seed in range(100)]
        observations = [game.observe(game.seat) for game in games]

        def in_moves(name, call, items, most=None):
            ours, move, ratio = medians(3 * self.rounds, lambda: (seconds_each(call, items), seconds_a_move()))
            return Figure(f"{name} against a move", f"{ours * 1e6:.1f} µs", f"{move * 1e6:.1f} µs", ratio, most=most)

        yield in_moves("copy()", lambda game: game.copy(), games * 200, most=2)
        yield in_moves("sample()", lambda seen: seen.sample(rng), observations * 100, most=15)
        yield in_moves("observe() and its first sample()", lambda game: game.observe(0).sample(rng), games * 10)

    def search(self):
        def in_plain_games(name, call, items, most):
            ours, plain, ratio = medians(self.rounds, lambda: (seconds_each(call, items), 1 / plain_loop_rate(5000)))
            times = f"{ours * 1e3:.0f} ms", f"{plain * 1e3:.2f} ms"
            return Figure(f"{name}, against a game of the plain loop", *times, ratio, most=most)

        for variant, rules, most in (("holdup", {}, 2000), ("holdup", {"decks": 2}, 1500), ("lineup", {}, 1500)):
            setup = setup_from(variant, None, rules)
            players, names = [RandomPlayer() for _ in range(setup.players)], list("abcd"[: setup.players])
            records = [referee_rotation(Deal(setup, root_key(str(seed))), 0, players, names) for seed in range(8)]
            seen = [one.observation for record in records for one in record.decisions()][::20]
            yield in_plain_games(f"A hint at {setup}", hint, seen, 1000)
            yield in_plain_games(f"Reviewing a seat at {setup}", lambda one: review_seat(one, 0), records, most)

    def review(self):
        """Counts the pairs of bots, 10 Elo or more apart, that `review` and a tournament put in different orders."""
        for table, games, reviewed in REVIEWED_TABLES:
            setup = setup_from(*table)
            copies = math.ceil(setup.players / len(LADDER))
            bots = [{"name": f"{bot}-{copy}", "builtin": bot} for bot in LADDER for copy in range(copies)]
            deals = math.ceil(games * self.games / 1e6 / math.comb(len(bots), setup.players) / setup.players)
            settings = dict(zip(("variant", "players", "rules"), table, strict=True))
            config, run = self.new_run(bots=bots, deals=deals, seed="held-out", **settings)
            elo = self.by_bot("standings", "elo", "tournament", config, "--out", run)
            most = math.ceil(reviewed * self.games / 1e6 / copies)
            cost = self.by_bot("bots", "cost", "review", run, "--max-games", most)
            wrong = sum(elo[one] >= elo[other] + 10 and cost[one] >= cost[other] for one in elo for other in elo)
            figures = ", ".join(f"{cost[bot]:.3f}" for bot in LADDER), ", ".join(f"{elo[bot]:.0f}" for bot in LADDER)
            yield Figure(f"Costs against Elo at {setup}: pairs out of order", *figures, wrong, most=0)

    def by_bot(self, rows, field, *words):
        """A field of a command's JSON, as the mean over the copies of each bot."""
        done = subprocess.run([self.sevenup, *map(str, words), "--format", "json"], capture_output=True, check=True)
        rows = json.loads(done.stdout)[rows]
        return {bot: statistics.fmean(row[field] for row in rows if row["name"].startswith(bot)) for bot in LADDER}
