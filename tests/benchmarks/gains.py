"""Speed on one core, against an earlier commit that runs with the same Python and the same bots."""

import compileall
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from functools import cached_property, partial
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from benchmarks.baselines import ECHO_BOT, bare_pipe_rate
from benchmarks.measuring import Figure, Unavailable, cost_of, medians, one_core
from sevenup_cli import read_games

EARLIER_COMMIT = "fd6329f"
PROJECT = Path(__file__).parents[2]
WORKLOADS = Path(__file__).with_name("workloads.py")
MOST_MEGABYTES = 300

SHIM = """\
#!/usr/bin/env bash
set -e
program="${{0##*/}}"
export PYENV_ROOT={root}
exec {root}/libexec/pyenv exec "$program" "$@"
"""
VERSION_MANAGER = """\
#!/usr/bin/env bash
set -e
for step in {{1..{steps}}}; do version=$(cat {root}/version); done
case "$1" in
  which) echo {programs}/"$2" ;;
  exec) exec {programs}/"$2" "${{@:3}}" ;;
esac
"""
"""Like pyenv, it runs many short child processes to choose a version, which takes about 60 ms."""
VERSION_MANAGER_STEPS = 50


class Work(NamedTuple):
    """How much one run did in a second, and the most memory that it held."""

    rate: float
    peak_bytes: int


class TwoVersions:
    """Runs the same work with today's sources and with the earlier ones."""

    def __init__(self, asked, folder):
        self.asked = asked
        self.folder = folder

    @cached_property
    def earlier(self):
        """The folder of the earlier commit's sources."""
        need("git")
        archive, sources = self.new_folder() / "sources.zip", self.new_folder()
        words = ["git", "-C", PROJECT, "archive", "--output", archive, self.asked.commit, "sevenup_cli", "bots"]
        if subprocess.run(words, capture_output=True).returncode:
            raise Unavailable(f"git does not find the commit {self.asked.commit} here")
        shutil.unpack_archive(archive, sources)
        compileall.compile_dir(sources / "sevenup_cli", quiet=1)
        starters = sources / "sevenup_cli" / "starters"  # An installed package has them here.
        starters.unlink(missing_ok=True)
        (sources / "bots").rename(starters)
        return sources

    def new_folder(self):
        return Path(tempfile.mkdtemp(dir=self.folder))

    def python(self, sources, *words, path=(), **options):
        """Runs Python on one core, with sevenup from `sources` and the folders of `path` first on the PATH."""
        search_path = os.pathsep.join([*map(str, path), os.environ["PATH"]])
        environment = os.environ | {"PYTHONPATH": str(sources), "PATH": search_path}
        cost = cost_of(sys.executable, *words, core=one_core(), env=environment, cwd=self.folder, **options)
        return cost._replace(seconds=cost.cpu_seconds) if self.asked.cpu_time else cost

    def play(self, sources, *words, count=lambda record: 1, **options):
        """Runs a command that stores games, and counts its work."""
        run = self.new_folder() / "run"
        cost = self.python(sources, "-m", "sevenup_cli", *words, "--out", run, "--seed", "bench", **options)
        records = list(read_games(run))
        assert records
        assert not any(record.faults for record in records)
        return Work(sum(map(count, records)) / cost.seconds, cost.peak_bytes)

    def league(self, bot, sources, **options):
        config = self.new_folder() / "config.yaml"
        bots = [{"name": name, **bot} for name in "abcd"]
        config.write_text(json.dumps({"bots": bots, "deals": self.asked.deals}))
        return self.play(sources, "tournament", config, **options)

    def library(self, workload, variant, seats, amount, sources):
        """Runs one of the workloads in workloads.py."""
        cost = self.python(sources, WORKLOADS, workload, variant, seats, max(1, amount))
        return Work(float(cost.output), cost.peak_bytes)

    def starter(self, language):
        return str(shutil.copytree(PROJECT / "bots" / language, self.new_folder() / language))

    def gain(self, name, measure, least):
        """Yields the ratio of the rates that `measure` gives for today's sources and the earlier ones, and memory."""
        peaks = []

        def both_rates():
            earlier, ours = measure(self.earlier), measure(PROJECT)
            peaks.append((ours.peak_bytes / 1e6, earlier.peak_bytes / 1e6))
            return ours.rate, earlier.rate

        ours, earlier, ratio = medians(self.asked.rounds, both_rates)
        yield Figure(f"{name}, against {self.asked.commit}", f"{ours:,.1f}/s", f"{earlier:,.1f}/s", ratio, least=least)
        ours, earlier = map(max, zip(*peaks, strict=True))
        yield Figure(f"{name}: peak memory in MB", f"{ours:.0f} MB", f"{earlier:.0f} MB", ours, most=MOST_MEGABYTES)


class Gains(TwoVersions):
    """Each method that PARTS names yields its figures."""

    PARTS = ("minimal", "shim", "java", "javascript", "compare", "pettingzoo", "gymnasium", "expert", "reviewing")

    def minimal(self):
        bot = self.new_folder()
        (bot / "bot.py").write_text(ECHO_BOT)
        (bot / "bot.yaml").write_text("command: python3 bot.py")
        rates = {PROJECT: [], self.earlier: []}

        def measure(sources):
            work = self.league({"path": str(bot)}, sources, count=lambda record: len(list(record.decisions())))
            rates[sources].append((work.rate, on_one_core(bare_pipe_rate, 50 * self.asked.deals)))
            return work

        yield from self.gain("Decisions by minimal Python bots", measure, least=None)
        for sources, name, least in ((PROJECT, "today", 0.65), (self.earlier, f"at {self.asked.commit}", None)):
            ours, bare, ratio = medians(self.asked.rounds, rates[sources].pop)
            yield Figure(
                f"Those decisions {name}, against a bare pipe", f"{ours:,.0f}/s", f"{bare:,.0f}/s", ratio, least
            )

    def shim(self):
        need("bash")
        root = self.new_folder() / ".pyenv"
        programs = Path(sys.executable).parent
        words = {"root": shlex.quote(str(root)), "programs": shlex.quote(str(programs)), "steps": VERSION_MANAGER_STEPS}
        for name, text in (("shims/python3", SHIM), ("libexec/pyenv", VERSION_MANAGER), ("version", "system\n")):
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text.format(**words))
            (root / name).chmod(0o755)
        measure = partial(self.league, {"path": self.starter("python")}, path=[root / "shims"])
        yield from self.gain("Games of Python starters behind a shim", measure, least=2.5)

    def java(self):
        need("javac")
        yield from self.gain("Games of Java starters", partial(self.league, {"path": self.starter("java")}), least=1.8)

    def javascript(self):
        need("node")
        measure = partial(self.league, {"path": self.starter("javascript")})
        yield from self.gain("Games of JavaScript starters", measure, least=1.8)

    def compare(self):
        """The bots are nearly equal and the margin is small, so that every deal is played."""
        bot = self.starter("python")
        words = ("compare", f"{bot}@noise=0.02", bot, "--margin", 1, "--max-deals", self.asked.deals)
        measure = lambda sources: self.play(sources, *words, exit_codes=(0, 1))  # noqa: E731
        yield from self.gain("Games in compare with the Python starter", measure, least=2)

    def pettingzoo(self):
        need_module("pettingzoo")
        measure = partial(self.library, "pettingzoo", "holdup", 4, self.asked.deals)
        yield from self.gain("PettingZoo steps", measure, least=3)

    def gymnasium(self):
        need_module("gymnasium")
        measure = partial(self.library, "gymnasium", "holdup", 4, self.asked.deals)
        yield from self.gain("Gymnasium games against tactician", measure, least=1.5)

    def expert(self):
        yield from self.gain("Games of expert", partial(self.league, {"builtin": "expert"}), least=1.3)

    def reviewing(self):
        """The earlier version plays the games, so that both can read them."""
        run = self.new_folder() / "run"
        games = max(1, self.asked.deals // 25)
        words = ("-m", "sevenup_cli", "tournament", "--deals", games, "--seed", "bench", "--out", run)
        self.python(self.earlier, *words)

        def measure(sources):
            cost = self.python(sources, "-m", "sevenup_cli", "review", run, "--max-games", games)
            return Work(4 * games / cost.seconds, cost.peak_bytes)

        yield from self.gain("Seats in review with one deck", measure, least=1.3)


def on_one_core(function, *arguments):
    """Calls a function on the commands' core. A pipe between two cores of a virtual machine is much slower."""
    core = one_core()
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {core})
    try:
        return function(*arguments)
    finally:
        os.sched_setaffinity(0, allowed)


def need_module(name):
    if not find_spec(name):
        raise Unavailable(f"{name} is not installed. It comes with: pip install '.[rl]'")


def need(program):
    if not shutil.which(program):
        raise Unavailable(f"{program} is not installed")
