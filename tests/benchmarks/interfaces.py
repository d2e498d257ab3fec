"""Every feature through every interface, in both variants and at two sizes, against the earlier commit."""

import shutil
from collections import defaultdict
from functools import partial

from benchmarks.gains import MOST_MEGABYTES, PROJECT, TwoVersions, need_module
from benchmarks.measuring import Figure, medians

LEAST_RATIO = 0.8
"""Short runs can differ by this much on a shared machine."""
POSITIONS = {
    "holdup": ("--hand", "2C 9C 6H 9H KH JS", "--table", "7H-8H 5S-TS"),
    "lineup": ("--variant", "lineup", "--lineups", "A 2 5, 3", "--discard", "KS 4D"),
}
TABLES = (("holdup", 3), ("holdup", 10), ("lineup", 2), ("lineup", 4))
"""A small and a large table of each variant. The other parts, for which the code is tuned, use neither."""


class Interfaces(TwoVersions):
    """Each method that PARTS names yields its figures."""

    PARTS = ("commands", "library_calls", "environments")

    def commands(self):
        peak_bytes = 0
        for variant in POSITIONS:
            for deals in (max(1, self.asked.deals // 200), 2 * self.asked.deals):
                seconds = defaultdict(list)
                for _ in range(self.asked.rounds):
                    both = (self.each_command(sources, variant, deals) for sources in (PROJECT, self.earlier))
                    for (name, ours), (_, earlier) in zip(*both, strict=True):  # So each pair runs back to back.
                        seconds[name].append((earlier.seconds, ours.seconds))
                        peak_bytes = max(peak_bytes, ours.peak_bytes)
                for name, pairs in seconds.items():
                    earlier, ours, ratio = medians(len(pairs), pairs.pop)
                    times = f"{ours:.2f} s", f"{earlier:.2f} s"
                    yield Figure(f"Speed of {name}: {variant}, {deals:,} deals", *times, ratio, least=LEAST_RATIO)
        yield Figure("Peak memory of any of those commands in MB", "", "", peak_bytes / 1e6, most=MOST_MEGABYTES)

    def each_command(self, sources, variant, deals):
        """Yields the name and the cost of each command. The slow ones get a share of the deals."""
        folder = self.new_folder()
        run, site, bot = folder / "run", folder / "site", self.starter("python")
        playing = ("--variant", variant, "--seed", "unseen")
        few = max(1, deals // 20)
        handed_in = folder / "handed-in"
        for number in range(few):
            shutil.copytree(bot, handed_in / f"student-{number}")
        commands = {
            "rules": (variant,),
            "bots": (),
            "new-bot": (folder / "new",),
            "import": (*sorted(handed_in.iterdir()), "--out", folder / "entries"),
            "validate": (bot, *playing, "--deals", max(20, few), "--min-score", 0),
            "ask": (*POSITIONS[variant], bot),
            "play": (*playing, "--plain"),
            "match": ("tactician", "greedy", "random", *playing, "--deals", deals, "--out", run),
            "compare": ("tactician", "greedy", *playing, "--margin", 1, "--max-deals", max(50, deals)),
            "tournament": (*playing, "--deals", few, "--out", folder / "league"),
            "standings": (run,),
            "export": (run,),
            "replay": (run, "--verify"),
            "review": (run, "--max-games", max(1, few // 20)),
            "report": (run,),
            "feedback": (run, "--out", folder / "feedback", "--review", 1),
            "publish": (run, "--final", "--out", site),
            "audit": (site,),
        }
        for name, words in commands.items():
            # `compare` exits 1 unless the first bot is stronger. `play` stops at its first question, for want of input.
            exit_codes = (0, 1) if name == "compare" else (0,)
            yield name, self.python(sources, "-m", "sevenup_cli", name, *words, exit_codes=exit_codes)

    def library_calls(self):
        yield from self.at_each_table("moves", "Moves of new_game()")
        yield from self.at_each_table("sample", "First samples of an observation")
        yield from self.at_each_table("evaluate", "Calls of evaluate()")
        yield from self.at_each_table("encode", "Calls of encode()")
        yield from self.at_each_table("bot_class", "Games of a Bot class in run_match()")

    def environments(self):
        need_module("pettingzoo")
        yield from self.at_each_table("pettingzoo", "PettingZoo steps")
        yield from self.at_each_table("gymnasium", "Gymnasium games")

    def at_each_table(self, workload, name):
        for variant, seats in TABLES:
            measure = partial(self.library, workload, variant, seats, self.asked.deals // 4)
            ours, earlier, ratio = medians(self.asked.rounds, partial(self.both_rates, measure))
            yield Figure(f"{name}: {variant}, {seats} seats", f"{ours:,.0f}/s", f"{earlier:,.0f}/s", ratio, LEAST_RATIO)

    def both_rates(self, measure):
        return measure(PROJECT).rate, measure(self.earlier).rate
