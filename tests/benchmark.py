"""Prints sevenup's speed and size as ratios to baselines measured in the same run. See docs/performance.md."""

import argparse
import json
import os
import random
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from tabulate import tabulate

SEVENUP = str(Path(sys.executable).with_name("sevenup"))
PYTHON = [sys.executable, "-S"]
"""Runs the bots on both sides. Without -S each would load the import hook of sevenup's own editable install."""
ECHO_BOT = """\
import json, sys
for line in sys.stdin:
    message = json.loads(line)
    if message["type"] == "turn":
        print(json.dumps({"id": message["id"], "move": message["legal"][0]}), flush=True)
    elif message["type"] == "hello":
        print('{"type":"ready"}', flush=True)
"""


class Cost(NamedTuple):
    seconds: float
    peak_bytes: int


def cost_of(*command):
    started = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        said = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if status:
        sys.exit(said.decode())
    return Cost(time.perf_counter() - started, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))


def bare_pipe_rate(exchanges):
    """A turn-sized line to each of four Python children in turn, and its answer: no rules, deadline or storage."""
    rows = [{"suit": suit, "low": 5, "high": 9} for suit in "CHS"]
    view = {"seat": 1, "hand": ["3C", "TC", "7D", "QD", "4H", "KH", "AS", "TS"], "rows": rows, "hand_sizes": [8] * 4}
    events = [{"type": "play", "seat": number % 4, "card": "5S"} for number in range(6)]
    turn = {"type": "turn", "legal": ["TC", "7D", "4H"], "view": view, "events": events}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    children = [subprocess.Popen([*PYTHON, "-c", ECHO_BOT], **pipes) for _ in range(4)]
    for number in range(-4, exchanges):
        if number == 0:
            started = time.perf_counter()
        child = children[number % 4]
        child.stdin.write(json.dumps(turn | {"id": number}).encode() + b"\n")
        child.stdin.flush()
        json.loads(child.stdout.readline())
    seconds = time.perf_counter() - started
    for child in children:
        child.communicate()
    return exchanges / seconds


def plain_loop_rate(games):
    """Four random players at holdup, with lists and a set: no referee, views or storage."""
    dice = random.Random(0)
    started = time.perf_counter()
    for _ in range(games):
        cards = [(suit, rank) for suit in range(4) for rank in range(1, 14)]
        dice.shuffle(cards)
        hands = [cards[first::4] for first in range(4)]
        turn = cards.index((2, 7)) % 4
        hands[turn].remove((2, 7))
        laid = {(2, 7)}
        while hands[turn]:
            turn = (turn + 1) % 4
            fits = [(s, r) for s, r in hands[turn] if r == 7 or (s, r - 1 if r > 7 else r + 1) in laid]
            if fits:
                laid.add(card := dice.choice(fits))
                hands[turn].remove(card)
    return games / (time.perf_counter() - started)


def tournament(folder, bot, games, workers=1):
    """The whole command, with default batches and sandbox. Gives its cost and its run folder."""
    run = Path(tempfile.mkdtemp(dir=folder)) / "run"
    config = run.with_name("config.yaml")
    config.write_text(json.dumps({"bots": [{"name": name, **bot} for name in "abcd"], "deals": games // 4}))
    return cost_of(SEVENUP, "tournament", config, "--out", run, "--workers", workers), run


def decisions_in(run):
    with closing(sqlite3.connect(run / "results.db")) as db:
        tallies = [json.loads(tally) for (tally,) in db.execute("SELECT tally FROM batches")]
    assert not any(kinds for tally in tallies for kinds in tally["faults"])
    return sum(moves for tally in tallies for moves, _, _ in tally["clocks"])


def medians(rounds, measure):
    """Each round measures both sides back to back, so that a machine's changing pace cancels in their ratio."""
    pairs = [measure() for _ in range(rounds)]
    ours, baseline = map(statistics.median, zip(*pairs, strict=True))
    return ours, baseline, statistics.median(first / second for first, second in pairs)


def measures(folder, games, rounds):
    """Yields the measure, what was seen, the figure, and the least or most that it should be."""
    small = games // 10
    builtin = {"builtin": "random"}
    bot = folder / "echo"
    bot.mkdir()
    (bot / "bot.py").write_text(ECHO_BOT)
    (bot / "bot.yaml").write_text(json.dumps({"command": [*PYTHON, "bot.py"]}))

    def external():
        cost, run = tournament(folder, {"path": str(bot)}, games // 200)
        return decisions_in(run) / cost.seconds, bare_pipe_rate(games // 20)

    ours, bare, ratio = medians(rounds, external)
    yield "External bots: decisions/s to the bare pipe", f"{ours:,.0f} to {bare:,.0f}", ratio, ">=", 0.5

    costs = []

    def built_in():
        costs.append(tournament(folder, builtin, small)[0])
        return small / costs[-1].seconds, plain_loop_rate(small // 2)

    ours, plain, ratio = medians(rounds, built_in)
    yield "Built-in bots: games/s to the plain loop", f"{ours:,.0f} to {plain:,.0f}", ratio, ">=", 0.7

    one, two, ratio = medians(rounds, lambda: [tournament(folder, builtin, 2 * small, n)[0].seconds for n in (1, 2)])
    yield "Two workers to one", f"{two:.1f} s to {one:.1f} s", ratio, ">=", 1.7

    large, run = tournament(folder, builtin, games)
    seconds, peak = map(statistics.median, zip(*costs, strict=True))
    growth = f"{games:,} games to {small:,}"
    yield f"{growth}: time", f"{large.seconds:.1f} s to {seconds:.1f} s", large.seconds / seconds, "<=", 11
    megabytes = large.peak_bytes / 1e6
    yield f"{growth}: memory", f"{megabytes:.0f} MB to {peak / 1e6:.0f} MB", large.peak_bytes / peak, "<=", 1.5
    yield "Peak memory, MB", "", megabytes, "<=", 300
    yield "Bytes a game on disk", "", (run / "results.db").stat().st_size / games, "<=", 250
    reading = cost_of(SEVENUP, "standings", run).seconds
    yield "standings, % of the time to play", f"{reading:.2f} s", 100 * reading / large.seconds, "<=", 2
    cost_of(SEVENUP, "report", run, "--out", folder / "report.html")
    yield "The report, MB", "", (folder / "report.html").stat().st_size / 1e6, "<=", 5

    commands = ([SEVENUP, "--help"], [sys.executable, "-c", "import click, yaml, tabulate"])
    ours, imports, ratio = medians(7 * rounds, lambda: [cost_of(*command).seconds for command in commands])
    yield (
        "--help to importing click, yaml, tabulate",
        f"{ours * 1000:.0f} ms to {imports * 1000:.0f} ms",
        ratio,
        "<=",
        1.5,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=1_000_000, help="the largest run; the others scale with it")
    parser.add_argument("--rounds", type=int, default=3)
    asked = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed package has its bytecode.
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for name, seen, figure, sense, target in measures(Path(folder), asked.games, asked.rounds):
            print(f"measured: {name}", file=sys.stderr)
            met = figure >= target if sense == ">=" else figure <= target
            rows.append((name, seen, f"{figure:.3g}", f"{sense} {target}", "met" if met else "MISSED"))
    print(tabulate(rows, ("Measure", "Seen", "Figure", "Target", ""), "github", disable_numparse=True))


if __name__ == "__main__":
    main()
