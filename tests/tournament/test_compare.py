"""`sevenup compare`, and the sequential test behind it."""

import json
from pathlib import Path

import numpy as np
import pytest
from support.command import FIRST_LEGAL, exported, sevenup, sevenup_json, write, write_bot
from support.repositories import commit
from support.runs import simulated_tally, stored_batches
from support.tournaments import plan_of
from support.validating import before_moving

from sevenup_cli import run_compare
from sevenup_cli.analysis.sprt import Sprt
from sevenup_cli.tournament.batch import play_batch
from sevenup_cli.tournament.loop import Loop

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("seats", [2, 4])
def test_compare_finds_the_stronger_bot_whatever_the_workers(seats):
    flags = ("--players", seats, "--seed", 1)
    ahead = sevenup_json("compare", "tactician", "random", *flags, "--workers", 1)
    assert ahead["verdict"] == "stronger" and ahead["deals"] <= 500 and ahead["elo_low"] > 0
    assert sevenup_json("compare", "tactician", "random", *flags, "--workers", 2) == ahead
    behind = sevenup_json("compare", "random", "tactician", *flags, status=1)
    assert (behind["verdict"], behind["elo"]) == ("not_stronger", -ahead["elo"])
    assert behind["finding"] == "weaker"


def test_compare_says_in_words_what_it_found():
    same = ("compare", "greedy", "greedy", "--players", 2, "--workers", 1)
    said = sevenup(*same, status=1).stdout
    assert "greedy and greedy-2 are about equal at holdup" in said
    assert "greedy is not worse than greedy-2 at holdup" in sevenup(*same, "--not-worse", 10).stdout
    worse = sevenup("compare", "random", "tactician", "--not-worse", 10, "--seed", 1, "--workers", 1, status=1)
    assert "random is weaker than tactician at holdup" in worse.stdout and "use --variant lineup" in worse.stdout
    assert "Give one of them" in sevenup(*same, "--not-worse", 5, "--margin", 5, status=2).stderr


def test_run_compare_finds_what_the_command_does():
    found = run_compare("tactician", "random", seed=1, workers=1)
    words = ("compare", "tactician", "random", "--seed", 1, "--workers", 1)
    assert (found.verdict, found.elo) == ("stronger", sevenup_json(*words)["elo"])
    assert f"{found}\n" == sevenup(*words).stdout


@pytest.mark.parametrize("spread", [0.15, 0.25])
@pytest.mark.parametrize(("elo", "least", "most"), [(0, 0.95, 1), (-5, 0, 0.05)])
def test_how_often_the_gate_passes_a_bot(elo, spread, least, most):
    """`spread` is the standard deviation of a deal's score. A test looks at 50 deals at a time."""
    rng, passed = np.random.default_rng(1), []
    for _ in range(1000):
        test = Sprt(5, is_gate=True)
        for mean in rng.normal(1 / (1 + 10 ** (-elo / 400)), spread / 50**0.5, test.usual_deals // 50).tolist():
            test.deals += 50
            test.total += 50 * mean
            test.squares += 50 * mean**2 + 49 * spread**2
            if test.verdict != "undecided":
                break
        passed.append(test.verdict == "not_worse")
    assert least <= np.mean(passed) <= most


def test_compare_gives_up_at_max_deals():
    result = sevenup_json("compare", "random", "greedy", "--max-deals", 70, "--margin", 1, "--seed", 1, status=1)
    assert (result["verdict"], result["deals"]) == ("undecided", 70)


def test_the_cause_of_a_bots_forfeits_is_shown_and_more_deals_are_not_advised():
    write_bot("mine", FIRST_LEGAL.replace('message["legal"][0]', "message.nonsense"))
    flags = ("mine", "random", "--sandbox", "off", "--move-time", 30, "--seed", 1)
    compared = sevenup("compare", *flags, "--max-deals", 2, status=1)
    assert "Undecided between mine and random at holdup. First fix the faults of mine." in compared.stdout
    for said in (compared.stderr, sevenup("match", *flags, "--deals", 1).stderr):
        assert "mine's first fault" in said and "AttributeError" in said


def test_against_fills_the_other_seats_in_turn():
    words = ("compare", "tactician", "random", "--max-deals", 2, "--margin", 1, "--against", "greedy")
    sevenup(*words, "--out", "run", status=1)
    assert sorted(exported("run")[0]["seats"]) == ["greedy", "greedy-2", "random", "tactician"]
    assert "need 3 seats, and the table has 2" in sevenup(*words, "--players", 2, status=2).stderr


def test_a_bot_that_is_seated_again_is_scored_by_all_its_seats():
    words = ("compare", "tactician", "random", "--against", "random", "--against", "tactician")
    result = sevenup_json(*words, "--max-deals", 20, "--margin", 1, "--seed", 1, "--out", "run", status=1)
    duels = []
    for game in exported("run"):
        places = dict(zip(game["seats"], game["places"], strict=True))
        for new in ("tactician", "tactician-2"):
            duels += [(np.sign(places[old] - places[new]) + 1) / 2 for old in ("random", "random-2")]
    assert result["score"] == pytest.approx(np.mean(duels), abs=1e-5)


@pytest.mark.parametrize(("firsts", "seconds"), [([0], [2]), ([3], [1]), ([0, 3], [1, 2]), ([2], [0, 1, 3])])
def test_the_sums_of_the_test_are_those_of_each_deals_score(firsts, seconds):
    names = ("a", "b", "c", "d")
    tally, games = simulated_tally(np.random.default_rng(1), names, 30, {"a": 1})
    places = np.array([[game.places[game.seats.index(name)] for name in names] for game in games])
    duels = [(np.sign(places[:, second] - places[:, first]) + 1) / 2 for first in firsts for second in seconds]
    scores = np.mean(duels, axis=0).reshape(30, 4).mean(axis=1)
    test = Sprt(10)
    test.add(tally, firsts, seconds)
    assert (test.total, test.squares) == pytest.approx((scores.sum(), (scores**2).sum()))


def test_out_keeps_just_the_games_that_were_weighed_and_resumes():
    words = ("compare", "tactician", "random", "--seed", 1, "--workers", 2)
    whole = sevenup_json(*words)
    assert sevenup_json(*words, "--max-deals", 20, "--out", "run", status=1)["verdict"] == "undecided"
    assert sevenup_json(*words, "--out", "run") == whole
    standings = sevenup_json("standings", "run")
    assert (standings["games"], standings["complete"]) == (whole["games"], True)
    kept, plan = stored_batches("run"), plan_of()
    repeated = sevenup(*words, "--out", "run", "--format", "json")
    assert (json.loads(repeated.stdout), repeated.stderr) == (whole, "")
    assert (stored_batches("run"), plan_of()) == (kept, plan)


@pytest.mark.parametrize("is_interrupted", [False, True])
def test_games_that_finish_early_are_stored_at_once_and_dropped_if_they_are_not_needed(monkeypatch, is_interrupted):
    def play_the_second_batch_first(loop):
        first, second = (loop._competition.next_batch() for _ in range(2))
        loop._competition.take(play_batch(second, lambda: None))
        if is_interrupted:
            raise KeyboardInterrupt
        loop._competition.take(play_batch(first, lambda: None))

    words = ("compare", "tactician", "random", "--variant", "lineup", "--players", 2, "--margin", 100, "--seed", 1)
    whole = sevenup_json(*words, "--out", "whole")
    assert whole["games"] == 100
    with monkeypatch.context() as patch:
        patch.setattr(Loop, "run", play_the_second_batch_first)
        sevenup(*words, "--out", "run", status=None)
    deals = {int(game["deal"].split("-")[1]) for game in exported("run")}
    assert deals == set(range(51, 101) if is_interrupted else range(1, 51))
    assert sevenup_json(*words, "--out", "run") == whole and exported("run")[:100] == exported("whole")
    assert len(exported("run")) == (200 if is_interrupted else 100)


QUICK = ("--sandbox", "off", "--move-time", 60, "--seed", 1, "--workers", 1)


@pytest.mark.parametrize("flags", [(), ("--not-worse", 5), ("--out", "runs/kept")])
def test_a_baseline_that_forfeits_gets_its_fault_shown_and_no_verdict(flags):
    write_bot(".", before_moving("open('weights.bin').close()"))
    write(".gitignore", "*.bin")
    write("weights.bin", "1")
    commit()
    for _ in range(2 if "--out" in flags else 1):
        done = sevenup("compare", ".", "git:HEAD", *flags, *QUICK, status=2)
        assert not done.stdout and "no verdict, since git:HEAD forfeited" in done.stderr
        assert "first fault was crash" in done.stderr


def test_forfeits_that_cannot_decide_it_leave_the_verdict():
    write_bot("rare", before_moving("assert message['id'] < 300"))
    done = sevenup("compare", "expert", "rare", "--margin", 30, *QUICK)
    assert "expert is stronger than rare" in done.stdout and "rare forfeited" in done.stderr


def test_lowering_a_test_moves_its_score_and_keeps_its_spread():
    scores = np.array([0.25, 0.5, 1.0])
    test, lower = (Sprt(5, deals=3, total=one.sum(), squares=(one**2).sum()) for one in (scores, scores - 0.125))
    assert test.lowered_by(0.125) == lower


def test_identical_bots_are_not_played():
    write_bot(".")
    commit()
    same = ("compare", ".", "git:HEAD", *QUICK)
    found = sevenup_json(*same, "--out", "run", status=1)
    assert [found[key] for key in ("verdict", "finding", "games", "elo")] == ["not_stronger", "equal", 0, 0]
    assert "no game was played" in sevenup(*same, "--not-worse", 5).stdout and not Path("run").exists()
    assert sevenup_json("compare", ".@depth=2", "git:HEAD", "--max-deals", 1, *QUICK, status=1)["games"] == 4
    write_bot(".", "print('hello')")
    commit()
    assert "cannot play" in sevenup(*same, "--not-worse", 5, status=2).stderr
