"""`--update`: new versions, newcomers and withdrawals in a stored run."""

import random
from collections import Counter
from pathlib import Path

import pytest
from support.command import sevenup, sevenup_json, write, write_bot
from support.runs import plan_for, updated_plan
from support.tournaments import (
    CRASHES,
    LAST_LEGAL,
    assert_as_scheduled,
    damage_batch,
    decks_of,
    field,
    games_in,
    league_file,
    plan_of,
    play,
)

from sevenup_cli.config.tournament_file import config_from_file
from sevenup_cli.errors import InputError
from sevenup_cli.plan.keys import BotVersion
from sevenup_cli.plan.schedule import batch_keys
from sevenup_cli.tournament.opening import dry_run
from sevenup_cli.util.hooks import Hooks

WEEK_1 = field(a="random", b="greedy", c="tactician", d="random")
WEEK_2 = field(a="tactician", b="greedy", c="tactician", e="random")
THIRTY = [f"bot-{number}" for number in range(30)]


def play_two_weeks():
    play(league_file(bots=WEEK_1))
    play(league_file(bots=WEEK_2), update=True)


def linked_to(entry, keys):
    """The entries that a chain of these batches' tables links to this one."""
    reached = {entry}
    while (
        more := {one for key in keys if reached.intersection(key.table.bot_versions) for one in key.table.bot_versions}
        - reached
    ):
        reached |= more
    return reached


def tables_by_entry(keys):
    return Counter(entry for key in keys for entry in key.table.bot_versions)


def new_keys(before, after):
    return set(batch_keys(after)) - set(batch_keys(before))


def test_an_update_keeps_every_game_and_plays_only_the_new_tables():
    play(league_file(bots=WEEK_1))
    before = games_in()
    week_2 = play(league_file(bots=WEEK_2), update=True)
    added = [game for game in games_in() if game not in before]
    assert week_2.games == len(added) == len(games_in()) - len(before) == 5 * 10
    assert all({"a", "e"} & set(game.seats) for game in added)
    assert decks_of(added).isdisjoint(decks_of(before))
    assert {row.name: row.version for row in week_2.standings.rows} == {"a": 2, "b": 1, "c": 1, "e": 1}
    assert [change.kind for change in plan_of().changes] == ["committed", "began", "joined", "updated", "withdrawn"]
    assert plan_of().cancelled_games == 0
    assert_as_scheduled()


def test_an_update_that_finds_no_change_changes_nothing():
    play(league_file(bots=WEEK_1))
    play(league_file(bots=WEEK_1), update=True)
    plan = plan_of()
    assert play(league_file(bots=WEEK_1), update=True).games == 0
    assert plan_of() == plan


def test_going_back_to_earlier_code_is_another_version_with_new_deals():
    play_two_weeks()
    before = games_in()
    play(league_file(bots=WEEK_1), update=True)
    assert plan_of().current == [BotVersion("a", 3), BotVersion("b"), BotVersion("c"), BotVersion("d")]
    assert decks_of(game for game in games_in() if game not in before).isdisjoint(decks_of(before))
    assert_as_scheduled()


def test_a_withdrawn_bot_that_comes_back_unchanged_has_its_games_again():
    play(league_file(bots=WEEK_1))
    assert play(league_file(bots=WEEK_1[:3]), update=True).games == 0
    assert play(league_file(bots=WEEK_1), update=True).games == 0
    assert_as_scheduled()


def test_more_deals_in_an_update_go_only_to_the_tables_that_still_play():
    play(league_file(bots=WEEK_1))
    play(league_file(bots=WEEK_2, deals=7), update=True)
    assert sum("d" in game.seats for game in games_in()) == 3 * 5 * 2
    assert plan_of().cancelled_games == 0
    assert_as_scheduled()


def test_a_redo_after_an_update_accounts_for_the_old_games_that_it_discards():
    play_two_weeks()
    play(league_file(bots=WEEK_2), redo=["b"])
    assert plan_of().cancelled_games == 2 * 5 * 2, "b sat with the first version of a, and with d"
    assert_as_scheduled()


def test_a_lost_batch_of_an_old_version_is_cancelled_so_that_the_run_can_still_be_complete():
    play_two_weeks()
    damage_batch(("a", "d"))
    resumed = play(league_file(bots=WEEK_2))
    assert "The run lacks 6 games of old versions" in resumed.said and resumed.standings.is_complete
    assert_as_scheduled()


def test_an_update_of_an_unfinished_run_schedules_just_what_its_old_tables_played():
    settings = {"players": 2, "deals": 7, "batch_deals": 2}
    before = plan_for("abc", **settings)
    played = [key for key in batch_keys(before) if key.block in (0, 2, 3) and key.names == ("a", "b")]
    after = updated_plan(before, "abc", changed="a", played=played, **settings)
    assert [key for key in batch_keys(after) if BotVersion("a", 1) in key.table.bot_versions] == played
    assert after.cancelled_games == (2 + 7) * 2
    assert after.games == (3 * 7 + 5) * 2


def test_in_a_sampled_league_of_30_one_resubmission_costs_only_its_own_share():
    before = plan_for(THIRTY, deals=1)
    after = updated_plan(before, THIRTY, changed=["bot-7"], deals=1)
    added = new_keys(before, after)
    assert after.games - before.games == 4 * len(added) <= 0.2 * before.games
    for had in tables_by_entry(batch_keys(before)).values():
        assert tables_by_entry(added)[BotVersion("bot-7", 2)] == pytest.approx(had, rel=0.1)


def test_a_newcomer_to_a_sampled_league_gets_its_share_against_the_whole_field():
    before = plan_for(THIRTY, deals=1)
    counts = tables_by_entry(new_keys(before, updated_plan(before, [*THIRTY, "new"], deals=1)))
    assert counts.pop(BotVersion("new")) == 500 * 4 // 31
    assert len(counts) == 30 and set(counts.values()) == {6, 7}


@pytest.mark.parametrize("size", [13, 30])
def test_a_withdrawal_from_a_sampled_league_plays_nothing(size):
    before = plan_for(THIRTY[:size], deals=1)
    assert not new_keys(before, updated_plan(before, THIRTY[1:size], deals=1))


def test_the_tables_that_follow_from_an_update_never_change():
    """A stored run is resumed and audited by working its tables out again."""
    before = plan_for("abcdef", players=3, max_tables=4, deals=1)
    after = updated_plan(before, "abcdeg", changed="a", players=3, max_tables=4, deals=1)
    tables = [" ".join(f"{name}{version}" for name, version in key.table.bot_versions) for key in batch_keys(after)]
    assert tables == ["a1 b1 f1", "c1 d1 f1", "a1 b1 e1", "c1 d1 e1", "a2 b1 e1", "c1 e1 g1", "a2 c1 d1", "a2 b1 g1"]


@pytest.mark.parametrize(("players", "max_tables", "joining"), [(2, 16, 3), (2, 16, 9), (2, 40, 3), (3, 16, 4)])
def test_newcomers_to_a_thin_sample_meet_the_old_field(players, max_tables, joining):
    settings = {"players": players, "max_tables": max_tables, "deals": 1}
    old, new = THIRTY[:14], THIRTY[14 : 14 + joining]
    before = plan_for(old, **settings)
    after = updated_plan(before, old + new, **settings)
    assert all(len(set(key.names) & set(new)) == 1 for key in new_keys(before, after))
    assert linked_to(BotVersion("bot-0"), list(batch_keys(after))) == set(after.current)


@pytest.mark.parametrize(("max_tables", "tables"), [(70, range(70, 76)), (91, [91])])
def test_an_update_takes_a_higher_max_tables_and_keeps_the_tables_that_it_has(max_tables, tables):
    before = plan_for(THIRTY[:14], players=2, max_tables=16, deals=1)
    after = updated_plan(before, THIRTY[:14], players=2, max_tables=max_tables, deals=1)
    assert set(batch_keys(before)) < set(batch_keys(after))
    assert after.stages[0].tables.number_playing in tables
    assert min(tables_by_entry(batch_keys(after)).values()) >= max_tables * 2 // 14


def test_the_rivals_of_a_disqualified_bot_get_other_tables_in_a_sample():
    settings = {"players": 2, "max_tables": 14, "deals": 1}
    for name in THIRTY[:14]:
        rest = [other for other in THIRTY[:14] if other != name]
        after = updated_plan(plan_for(THIRTY[:14], **settings), rest, disqualify=[name], **settings)
        counted = [key for key in batch_keys(after) if name not in key.names]
        assert min(tables_by_entry(counted)[entry] for entry in after.current) == 2
        assert linked_to(after.current[0], counted) == set(after.current)


def test_an_update_needs_a_stored_run_so_that_a_mistyped_folder_starts_none():
    with pytest.raises(InputError, match="there is no run in rnu"):
        play(league_file(bots=WEEK_1), "rnu", update=True)
    assert not Path("rnu").exists()


@pytest.mark.parametrize(
    ("change", "advice"),
    [
        ({"bots": WEEK_2}, "Add --update"),
        ({"max_tables": 5}, "Add --update"),
        ({"bots": WEEK_2, "deals": 1}, "Undo that"),
    ],
)
def test_a_refusal_advises_update_just_where_that_would_be_enough(change, advice):
    settings = {"bots": WEEK_1, "max_tables": 4}
    play(league_file(**settings))
    with pytest.raises(InputError, match=advice):
        play(league_file(**settings | change))
    if advice == "Add --update":
        play(league_file(**settings | change), update=True)
        assert_as_scheduled()


def test_a_league_may_grow_past_the_size_at_which_tables_are_sampled():
    before = plan_for(THIRTY[:12], deals=1)
    added = new_keys(before, updated_plan(before, THIRTY[:13], deals=1))
    assert len(added) == 500 * 4 // 13 and all("bot-12" in key.names for key in added)


@pytest.mark.parametrize("seed", range(30))
def test_any_history_of_updates_keeps_what_was_played_and_seats_every_bot(seed):
    rng = random.Random(seed)
    schedule = rng.choice(["round-robin", "gauntlet"])
    settings = {"players": rng.randint(2, 4), "max_tables": rng.choice([11, 12, 20, 40]), "schedule": schedule}

    def listed():
        return ["first", *rng.sample(THIRTY[:11], rng.randint(3, 11))]

    plan = plan_for(listed(), deals=1, **settings)
    for _ in range(5):
        names = listed()
        played = [key for key in batch_keys(plan) if rng.random() < rng.choice([0.5, 1, 1])]
        plan = updated_plan(plan, names, rng.sample(names, 2), played, deals=1, **settings)
        keys = list(batch_keys(plan))
        assert len(set(keys)) == len(keys) == plan.games // settings["players"]
        assert set(played) <= set(keys)
        assert all(set(key.table.bot_versions) <= set(plan.current) for key in set(keys) - set(played))
        assert all(len(set(key.names)) == settings["players"] for key in keys)
        assert linked_to(plan.current[0], keys) >= set(plan.current)


@pytest.mark.slow
def test_a_broken_resubmission_leaves_the_old_version_playing():
    write_bot("mine")
    play(league_file(bots=["random", "mine"]))
    write("mine/bot.py", CRASHES)
    grown = ["random", "mine", "greedy"]
    week_2 = play(league_file(bots=grown), update=True, skip_broken=True)
    assert week_2.games == 20 and "mine stays at version 1, because" in week_2.said and "left out" not in week_2.said
    assert any("mine" in note for note in week_2.standings.notes)
    assert play(league_file(bots=grown, deals=6), skip_broken=True).games == 6, "it plays on in a plain resume too"
    assert not any(game.faults for game in games_in())

    write("mine/bot.py", LAST_LEGAL)
    assert "--update takes that in" in play(league_file(bots=grown, deals=6)).said
    play(league_file(bots=grown, deals=6), update=True)
    assert (plan_of().bot_version("mine").version, plan_of().held_back) == (2, [])
    assert_as_scheduled()


@pytest.mark.slow
def test_an_old_version_that_no_longer_starts_waits_instead_of_forfeiting(monkeypatch):
    write_bot("mine", "__import__('os').environ['LICENCE']\n" + LAST_LEGAL)
    monkeypatch.setenv("LICENCE", "valid")
    play(league_file(bots=["random", "mine"], pass_env=["LICENCE"]))
    monkeypatch.delenv("LICENCE")
    week_2 = play(league_file(bots=["random", "mine", "greedy"], pass_env=["LICENCE"]), update=True, skip_broken=True)
    assert week_2.games == 10 and "its remaining tables wait: its copy no longer starts" in week_2.said
    assert not any(game.faults for game in games_in())


@pytest.mark.slow
@pytest.mark.parametrize(("listed", "name"), [("entries/*", "mine"), ("entries/mine", "Ace")])
def test_a_resubmission_whose_manifest_cannot_be_read_is_still_the_same_bot(listed, name):
    write_bot("entries/mine", manifest="name: Ace\ncommand: python3 bot.py\n")
    file = league_file(bots=["random", listed, "greedy"], deals=1)
    play(file)
    before = plan_of().current
    write("entries/mine/bot.yaml", "{nmae Ace")
    play(file, update=True, skip_broken=True)
    assert sorted(plan_of().current) == sorted(before) and plan_of().held_back == [name]


@pytest.mark.slow
def test_a_held_bot_whose_copy_is_damaged_is_told_of_with_a_way_to_finish():
    write_bot("mine")
    play(league_file(bots=["random", "mine"]))
    write("mine/bot.py", CRASHES)
    write(next(Path("run/bot-copies").glob("mine-*/bot.py")), "#")
    said = play(league_file(bots=["random", "mine", "greedy"]), update=True, skip_broken=True).said
    assert "no undamaged copy" in said and "take it off the list" in said
    assert play(league_file(bots=["random", "greedy"]), update=True).standings.is_complete


@pytest.mark.slow
def test_a_bot_without_a_folder_gets_new_deals_from_every_redo():
    write("bot.py", LAST_LEGAL)
    file = league_file(bots=["random", {"name": "mine", "command": "python3 bot.py"}])
    play(file)
    before = games_in()
    assert "If other files of mine have changed, use --redo" in play(file, update=True).said
    play(file, redo=["mine"])
    assert decks_of(games_in()).isdisjoint(decks_of(before))


@pytest.mark.slow
def test_a_name_does_not_pass_to_another_entrant_though_a_label_may_be_corrected():
    file = league_file(bots=["random", "mine"], deals=1)
    for label in ("11", "111"):
        write_bot("mine", manifest=f"command: python3 bot.py\nentrant: '{label}'\n")
        play(file)
    write_bot("mine", LAST_LEGAL, "command: python3 bot.py\nentrant: '222'\n")
    with pytest.raises(InputError, match="this name for another 'entrant'"):
        play(file, update=True)
    play(file, update=True, skip_broken=True)
    assert (plan_of().bots["mine"].entrant, plan_of().bot_version("mine").version) == ("111", 1)
    assert "222" not in repr(plan_of().bots["mine"].entrant + plan_of().bots["mine"].problem)


def test_a_dry_run_says_that_damage_is_why_it_would_play():
    play(league_file(bots=WEEK_1))
    damage_batch(("a", "b"))
    said = []
    forecast = dry_run(config_from_file(Path("league.yaml")), Path("run"), hooks=Hooks(warn=said.append))
    assert forecast.games_to_play == 6 and "damaged" in said[0]


@pytest.mark.slow
def test_a_dry_run_of_a_stored_run_answers_as_the_real_command_would():
    play(league_file(bots=WEEK_1))
    words = ("tournament", league_file(bots=WEEK_2), "--out", "run")
    before = Path("run/results.db").read_bytes()
    assert sevenup(*words, "--dry-run", status=2).stderr == sevenup(*words, status=2).stderr
    said = sevenup(*words, "--update", "--dry-run").stdout
    assert "- a changed, and is now at version 2.\n- d was withdrawn." in said
    assert "50 games would be played, and 60 already played would be kept." in said
    forecast = sevenup_json(*words, "--update", "--dry-run")
    assert Path("run/results.db").read_bytes() == before
    assert forecast["games_to_play"] == play(league_file(bots=WEEK_2), update=True).games
