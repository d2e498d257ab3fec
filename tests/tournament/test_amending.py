"""Correcting a stored run, and what must never block one."""

import json
import shutil
from pathlib import Path

import pexpect
import pytest
from support.command import SEVENUP, exported, sevenup, sevenup_json, write, write_bot
from support.tournaments import CRASHES, LAST_LEGAL, decks_of, field, games_in, league_file, plan_of, play

from sevenup_cli import InputError, read_games
from sevenup_cli.analysis.review import seats_to_review
from sevenup_cli.tournament import competitions

pytestmark = pytest.mark.usefixtures("brief_pages")
THREE = field(a="random", b="greedy", c="tactician")
CUP = [{"name": "League"}, {"name": "Final", "top": 2, "deals": 2}]


def three(**settings):
    return league_file(**{"bots": THREE, **settings})


def audited():
    sevenup("publish", "run", "--out", "site", "--final")
    return " ".join(sevenup("audit", "site").stdout.split())


@pytest.mark.parametrize(
    "change", [{"limits": {"move_time": 2}}, {"players": 3}, {"rules": {"finish": "last"}}, {"pass_env": ["SECRET"]}]
)
def test_amended_settings_get_new_deals_and_the_old_games_stay_without_counting(change):
    play(three())
    before, commitment = games_in(), plan_of().commitment
    with pytest.raises(InputError, match="add --amend REASON"):
        play(three(**change))
    amended = play(three(**change), amend="a slip <b>")
    added = games_in()[len(before) :]
    assert games_in()[: len(before)] == before and decks_of(added).isdisjoint(decks_of(before))
    assert amended.standings.games == len(added) and plan_of().commitment == commitment
    assert "a slip <b> (" in amended.standings.notes[0] and "SECRET" not in amended.standings.notes[0]
    assert play(three(**change), amend="a slip <b>").games == 0 and len(plan_of().logged("amended")) == 1
    assert len(seats_to_review(Path("run"), pytest.fail, bot="c")) == sum("c" in game.seats for game in added)
    sevenup("publish", "run", "--out", "site")
    assert "amendments have set aside 30 games" in audited()
    assert "a slip &lt;b&gt;" in Path("site/index.html").read_text()


@pytest.mark.parametrize("change", [{"limits": {"move_time": 30, "build_time": 9}}, {"batch_deals": 1}])
def test_a_setting_that_cannot_affect_a_game_replays_nothing(change):
    first = play(three())
    amended = play(three(**change), amend="a slip")
    assert amended.games == 0 and amended.standings.rows == first.standings.rows


def test_a_plain_league_keeps_its_games_when_it_gains_stages():
    play(three())
    amended = play(three(stages=CUP), amend="a final was added")
    assert amended.games == 4 and amended.standings.stage("League").games == 30
    assert "Each cut follows" in audited()


def test_fewer_deals_count_alike_at_every_table_so_an_unfinished_run_can_be_closed():
    play(three(deals=6))
    play(three(deals=10**5), max_time=0.01)
    assert play(three(deals=4), amend="time is up").games == 0
    play(three(deals=4), "short")
    assert sevenup_json("standings", "run")["standings"] == sevenup_json("standings", "short")["standings"]
    assert "3 tables of 4 deals" in audited()


def test_amending_what_led_to_a_cut_makes_the_cut_again():
    play(three(stages=CUP))
    assert "The cut for Final seats" in play(three(stages=CUP, deals=7), amend="too close to call").said
    assert "Each cut follows" in audited()


def test_an_interrupted_amendment_leaves_the_bots_frozen_after_a_cut():
    play(three(stages=CUP))
    play(three(stages=CUP, limits={"move_time": 2}), amend="slow", max_time=1e-9)
    with pytest.raises(InputError, match="cannot change once a cut"):
        play(three(stages=CUP, limits={"move_time": 2}, bots=[*THREE, "greedy"]), amend="slow")


def test_an_audit_shows_the_limits_and_refuses_an_earlier_edition():
    play(three())
    play(three(limits={"move_time": 2}), amend="slow")
    assert "Limits: move_time 2," in audited()
    proof = json.loads(Path("site/proof.json").read_text())
    proof["plan"]["stages"][0]["edition"], proof["plan"]["superseded"][0]["edition"] = 1, 2
    write("site/proof.json", json.dumps(proof))
    assert "it counts an old edition" in sevenup("audit", "site", status=1).stderr


@pytest.mark.slow
def test_a_bot_that_does_not_support_the_amended_game_is_left_out():
    write_bot("mine", manifest="command: python3 bot.py\nvariants: [holdup]\n")
    play(three(bots=[*THREE, "mine"], deals=1))
    amended = play(three(bots=[*THREE, "mine"], deals=1, variant="lineup"), amend="the wrong game", skip_broken=True)
    assert amended.standings.is_complete and plan_of().left_out == ["mine"] and "passed" in audited()


def test_a_run_without_games_takes_any_change():
    play(three(), max_time=1e-9)
    commitment = plan_of().commitment
    assert play(three(bots=["greedy", "random"], variant="lineup", batch_deals=1)).games == 10
    assert (plan_of().commitment, list(plan_of().bots), plan_of().superseded) == (commitment, ["greedy", "random"], [])


@pytest.mark.parametrize("flags", [("--update",), ("--amend", "why"), ("league.yaml", "--amend", "--dry-run")])
def test_a_forgotten_file_or_reason_changes_nothing(flags):
    play(three())
    before = plan_of()
    sevenup("tournament", "--out", "run", *flags, status=2)
    assert plan_of() == before


def test_slow_bots_play_short_batches_that_add_up_to_the_same_run(monkeypatch):
    play(three(deals=7), "quick")
    kept, keep = [], competitions.Run.keep
    monkeypatch.setattr(competitions, "BATCH_SECONDS", 0)
    monkeypatch.setattr(competitions.Run, "keep", lambda run, one: (kept.append(one.key.deals), keep(run, one)))
    play(three(deals=7))
    assert kept == [range(deal, deal + 1) for deal in range(1, 8) for _ in range(3)]
    assert exported("run") == exported("quick")


def test_a_reader_that_stopped_half_way_blocks_no_writer_and_can_go_on():
    play(three())
    games = read_games("run")
    next(games)
    assert play(three(deals=6)).games == 6
    assert len(list(games)) == 29


@pytest.mark.slow
def test_a_withdrawn_bot_comes_back_with_its_last_working_copy():
    write_bot("mine")
    play(three(bots=[*THREE, "mine"], deals=1))
    play(three(deals=1), update=True)
    write("mine/bot.py", CRASHES)
    back = play(three(bots=[*THREE, "mine"], deals=2), update=True, skip_broken=True)
    assert back.standings.is_complete and plan_of().bots["mine"].status == "held"


@pytest.mark.slow
def test_after_a_cut_the_run_plays_its_own_copies_whatever_is_handed_in():
    for name in "abcd":
        write_bot(f"entries/{name}", f"{LAST_LEGAL}# {name}")
    play(league_file(bots=["entries/*"], stages=CUP, deals=1))
    current = plan_of().current
    write("entries/a/bot.py", CRASHES)
    write("entries/b/bot.yaml", "comand: x")
    shutil.rmtree("entries/c")
    write_bot("entries/e")
    file = league_file(bots=["entries/*"], stages=[CUP[0], CUP[1] | {"deals": 3}], deals=1)
    later = play(file, disqualify=["d"])
    assert "goes on without what a, e, b handed in last" in later.said and later.standings.is_complete
    assert sorted(plan_of().current) == current[:3] and not any(game.faults for game in games_in())
    with pytest.raises(InputError, match="--update: a cut has been made"):
        play(file, update=True)


@pytest.mark.slow
def test_an_entrant_with_several_bots_is_warned_of():
    for name in ("friend", "helper"):
        write_bot(name, manifest="command: python3 bot.py\nentrant: s1\n")
    assert "friend, helper have the same entrant" in play(league_file(bots=["friend", "helper"], deals=1)).said


def test_taking_the_final_away_does_not_let_the_bots_change():
    bots = field(a="random", b="greedy", c="tactician")
    play(league_file(bots=bots, stages=[{"name": "League"}, {"name": "Final", "top": 2}]))
    play(league_file(bots=bots, stages=[{"name": "League"}]), amend="no final")
    for other_bots in (field(a="expert", b="greedy", c="tactician"), bots[1:], bots + field(d="random")):
        with pytest.raises(InputError, match="the bots cannot change once a cut has been made"):
            play(league_file(bots=other_bots, stages=[{"name": "League"}]), amend="other bots")


def test_a_bot_that_is_withdrawn_as_the_variant_changes_is_not_called_left_out():
    write_bot("mine", manifest="command: python3 bot.py\nvariants: [holdup]")
    play(league_file(bots=["random", "greedy", "mine"], deals=1))
    play(league_file(bots=["random", "greedy"], deals=1, variant="lineup"), amend="the wrong game")
    assert plan_of().bots["mine"].status == "withdrawn"


def amendment_that_forgets_a_flag():
    words = ["tournament", str(league_file(bots=["random", "greedy"])), "--out", "run"]
    sevenup(*words, "--rule", "scoring=pips")
    return [*words, "--amend", "more deals", "--deals", "6"]


@pytest.mark.parametrize("flags", [[], ["--dry-run"]])
def test_an_amendment_lists_what_sets_games_aside(flags):
    said = sevenup(*amendment_that_forgets_a_flag(), *flags).stderr
    assert "10 stored games will no longer count" in said and "- the rule scoring was pips and is now" in said


@pytest.mark.slow
@pytest.mark.parametrize(("answer", "status", "games"), [("", 2, 10), ("y", 0, 22)])
def test_in_a_terminal_it_asks_first(answer, status, games):
    with pexpect.spawn(SEVENUP[0], [*SEVENUP[1:], *amendment_that_forgets_a_flag()], timeout=60) as command:
        command.expect_exact("Go on? [y/N]")
        command.sendline(answer)
        command.expect(pexpect.EOF)
    assert (command.exitstatus, len(games_in())) == (status, games)
