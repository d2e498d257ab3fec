"""Whole terms, driven through the commands in a random order, with the promises of a run checked after each step."""

import itertools
import json
import os
import tempfile
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test
from support.command import FIRST_LEGAL, exported, sevenup, sevenup_json, write, write_bot
from support.tournaments import CRASHES, league_file, plan_of

from sevenup_cli.tournament import competitions

STRATEGIES = ["random", "greedy", "tactician"]
ANY = st.integers(0, 59)
HOW = st.sampled_from(["whole", "whole", "whole", "slowly", "interrupted"])
AMENDMENTS = [
    {"rules": {"finish": "last"}},
    {"rules": None},
    {"players": 3},
    {"players": 2},
    {"limits": {"move_time": 20}},
    {"limits": {"move_time": 30, "build_time": 60}},
    {"deals": 1},
    {"deals": 2},
    {"batch_deals": 1},
    {"max_tables": 7},
    {"schedule": "gauntlet"},
    {"stages": [{"name": "League"}]},
    {"stages": [{"name": "League"}, {"name": "Lineup", "variant": "lineup", "players": 2, "deals": 1}]},
]


class Term(RuleBasedStateMachine):
    """`bots` gives the strategy of each built-in entrant. `mine` is a program, which can also break."""

    def __init__(self):
        super().__init__()
        self.stack = ExitStack()
        folder = self.stack.enter_context(tempfile.TemporaryDirectory())
        self.stack.callback(os.chdir, os.getcwd())
        os.chdir(folder)
        self.settings, self.games, self.decks = {}, {}, {}
        self.code_of = {}
        self.bots_at_the_cut = set()
        self.numbers = itertools.count()

    def teardown(self):
        try:
            if self.games:
                self.close()
        finally:
            self.stack.close()

    @initialize(size=st.integers(3, 6), max_tables=st.sampled_from([8, 500]), has_program=ANY, how=HOW)
    def begin(self, size, max_tables, has_program, how):
        self.bots = {f"bot-{next(self.numbers)}": STRATEGIES[number % 3] for number in range(size)}
        self.gone = {}
        if has_program % 3 == 1:
            self.bots["mine"] = None
            write_bot("mine")
        self.step({"deals": 3, "batch_deals": 2, "max_tables": max_tables}, how=how)

    @rule(which=ANY, how=HOW)
    def join(self, which, how):
        name, strategy = self.gone.popitem() if self.gone and which % 2 else (f"bot-{next(self.numbers)}", "random")
        if len(self.bots) < 7:
            self.step({}, "--update", bots=self.bots | {name: strategy}, how=how)

    @rule(which=ANY, how=HOW)
    def change(self, which, how):
        name = self.pick(which)
        if name == "mine":
            write("mine/bot.py", f"{FIRST_LEGAL}\n# {next(self.numbers)}")
        strategy = self.bots[name] and STRATEGIES[STRATEGIES.index(self.bots[name]) - 1]
        self.step({}, "--update", bots=self.bots | {name: strategy}, how=how)

    @rule(how=HOW)
    def break_the_program(self, how):
        if "mine" in self.bots:
            write("mine/bot.yaml", "comand: python3 bot.py")
            self.step({"deals": self.settings["deals"] + 1}, "--update", how=how)
            write_bot("mine", CRASHES if how == "slowly" else FIRST_LEGAL)
            self.step({}, "--update", is_foreseeable=how != "slowly")
            write_bot("mine")

    @rule(which=ANY, how=HOW)
    def withdraw(self, which, how):
        name = self.pick(which)
        self.gone[name] = self.bots[name]
        self.step({}, "--update", bots={other: self.bots[other] for other in self.bots if other != name}, how=how)

    @rule(how=HOW)
    def play_more_deals(self, how):
        self.step({"deals": self.settings["deals"] + 1}, how=how)

    @rule(change=st.sampled_from(AMENDMENTS), how=HOW)
    def amend(self, change, how):
        self.step(change, "--amend", "a slip", how=how)

    @rule(top=st.integers(2, 3), how=HOW)
    def cut(self, top, how):
        stages = [stage for stage in self.settings.get("stages", [{"name": "League"}]) if "top" not in stage]
        final = {"name": "Final", "top": top, "players": 2, "deals": 2}
        self.step({"stages": [*stages, final]}, "--amend", "a final", how=how)

    @rule(which=ANY, how=HOW)
    def disqualify(self, which, how):
        self.step({}, "--disqualify", self.pick(which), how=how)

    @rule(which=ANY, how=HOW, is_changed=st.booleans())
    def redo(self, which, how, is_changed):
        """If the command is interrupted, the organiser gives it again, which must discard nothing more."""
        name = self.pick(which)
        strategy = self.bots[name]
        if is_changed and strategy:
            strategy = STRATEGIES[STRATEGIES.index(strategy) - 1]
        self.step({}, "--redo", name, bots=self.bots | {name: strategy}, how=how, discarded=name)
        if name in plan_of().redoing and not sevenup_json("standings", "run")["complete"]:
            self.step({}, "--redo", name)

    @rule(how=HOW)
    def take_the_final_away(self, how):
        stages = [stage for stage in self.settings.get("stages", [{"name": "League"}]) if "top" not in stage]
        self.step({"stages": stages}, "--amend", "no final", how=how)

    @invariant()
    def the_bots_stay_once_a_cut_is_made(self):
        plan = plan_of()
        if plan and plan.logged("cut"):
            self.bots_at_the_cut = self.bots_at_the_cut or set(plan.current)
            assert set(plan.current) == {entry for entry in self.bots_at_the_cut if entry.name not in plan.disqualified}

    @rule()
    def publish(self):
        sevenup("publish", "run", "--out", "site")
        assert len(Path("site/games.jsonl").read_text().splitlines()) == len(self.games)

    def pick(self, number):
        return list(self.bots)[number % len(self.bots)]

    def step(self, change, *flags, bots=None, how="whole", is_foreseeable=True, discarded=None):
        """Give one command, first as a dry run. If it is refused, the organiser undoes the change to the file."""
        bots, wanted = bots or self.bots, self.settings | change
        listed = [{"name": name, "builtin": strategy} if strategy else name for name, strategy in bots.items()]
        words = ("tournament", league_file(bots=listed, **wanted), "--out", "run", "--skip-broken", *flags)
        logged = len(plan_of().changes) if plan_of() else 2
        forecast = sevenup(*words, "--dry-run", "--format", "json", status=None)
        done = self.give(words, how)
        if done.returncode == 2:
            assert forecast.stderr.splitlines()[-1] == done.stderr.splitlines()[-1] or not is_foreseeable
            assert len(plan_of().changes) == logged
            return self.check_games(bots)
        self.bots, self.settings = bots, wanted
        if any(change.kind == "redone" for change in plan_of().changes[logged:]):
            self.forget_games_of(discarded)
        added = self.check_games(bots)
        if is_foreseeable:
            foreseen, news = json.loads(forecast.stdout), plan_of().changes[logged:]
            assert [change["text"] for change in foreseen["changes"] if change["kind"] != "cut"] == [
                change.text for change in news if change.kind != "cut"
            ]
            has_later_cut = any(stage["bots"] is None for stage in foreseen.get("stages", []))
            if done.returncode == 0 and not has_later_cut and "tables wait" not in done.stderr:
                assert added == foreseen["games_to_play"]
        return self.check_standings()

    def forget_games_of(self, name):
        """Those that an amendment has set aside stay."""
        assert name, "games were discarded unasked"
        counting = {stage.key for stage in plan_of().stages}
        for game_id, game in list(self.games.items()):
            if name in game["seats"] and (game.get("stage", ""), game.get("edition", 1)) in counting:
                del self.games[game_id]

    def give(self, words, how):
        keep, calls = competitions.Run.keep, itertools.count()

        def keep_a_few(run, played):
            if how == "interrupted" and next(calls) == 3:
                raise KeyboardInterrupt
            keep(run, played)

        with (
            mock.patch.object(competitions.Run, "keep", keep_a_few),
            mock.patch.object(competitions, "BATCH_SECONDS", 40 if how == "whole" else 0),
        ):
            done = sevenup(*words, status=None)
        assert done.returncode in (0, 2) or "Aborted" in done.stderr, done.stderr
        return done

    def check_games(self, bots):
        """No stored game has changed, and no deal is met by other code or under other rules. Counts the new games."""
        before, self.games = self.games, {game["id"]: game for game in exported("run")}
        assert all(self.games.get(game_id) == game for game_id, game in before.items())
        for game in [game for game_id, game in self.games.items() if game_id not in before]:
            table = frozenset((name, bots.get(name)) for name in game["seats"])
            terms = (game["deal"], table, json.dumps(game["rules"]))
            assert self.decks.setdefault(tuple(game["deck"]), terms) == terms
            for name, version in zip(game["seats"], game["versions"], strict=True):
                assert self.code_of.setdefault((name, version), bots.get(name)) == bots.get(name)
        return len(self.games) - len(before)

    def check_standings(self):
        standings, plan = sevenup_json("standings", "run", "--history"), plan_of()
        for stage, table in zip(plan.stages, standings.get("stages", [standings]), strict=True):
            games, wins = Counter(), Counter()
            for game in self.games.values():
                counts = (game.get("stage", ""), game.get("edition", 1)) == stage.key
                counts &= int(game["deal"].rpartition("-")[2]) <= stage.deals
                if counts and not set(game["seats"]) & set(standings["without"]):
                    entries = list(zip(game["seats"], game["versions"], strict=True))
                    games.update(entries)
                    wins[entries[game["places"].index(1)]] += game["ending"] == "win"
            rows = {(row["name"], row["version"]): (row["games"], row["wins"]) for row in table["standings"]}
            assert {entry: row for entry, row in rows.items() if row[0]} == {
                one: (games[one], wins[one]) for one in games
            }

    def close(self):
        self.step({}, *[] if plan_of().has_cut else ["--update"])
        if sevenup_json("standings", "run")["complete"]:
            sevenup("publish", "run", "--out", "site", "--final")
            assert f"among {len(self.games):,} games" in sevenup("audit", "site").stdout


@pytest.mark.slow
@pytest.mark.hypothesis
def test_whole_terms(brief_pages):
    """A failure is not shrunk, since that takes minutes, and a term is short enough to read."""
    terms = 300 if settings.default.max_examples > 1000 else 4
    run_state_machine_as_test(
        Term, settings=settings(max_examples=terms, stateful_step_count=10, phases=[Phase.generate])
    )
