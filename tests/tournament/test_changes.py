"""What a stored run takes when it is resumed without `--update`, and what it refuses."""

import os
import shutil
from pathlib import Path

import msgspec
import pytest
from msgspec.structs import replace
from support.command import sevenup, sevenup_json, write, write_bot
from support.runs import builtins, stored_batches
from support.tournaments import (
    CRASHES,
    LAST_LEGAL,
    assert_as_scheduled,
    changing,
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
from sevenup_cli.tournament.opening import open_run
from sevenup_cli.tournament.runs import play_league

THREE = field(a="random", b="greedy", c="tactician")


def three(**settings):
    return league_file(**{"bots": THREE, **settings})


def with_mine(**settings):
    if not Path("mine").exists():
        write_bot("mine")
    return league_file(**{"bots": ["random", "greedy", "mine"], **settings})


def unbroken(file):
    play(file, "unbroken")
    return games_in("unbroken")


def files_in(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_a_finished_run_plays_nothing_again():
    first = play(three(seed=None))
    kept, plan = stored_batches("run"), plan_of()
    assert play(three(seed=None)).standings.rows == first.standings.rows
    assert (stored_batches("run"), plan_of()) == (kept, plan)


def test_more_deals_play_only_the_partial_block_and_the_new_ones():
    play(three())
    before = stored_batches("run")
    play(three(deals=10))
    assert {block for (block, _), _ in before.items() & stored_batches("run").items()} == {0}
    assert games_in() == unbroken(three(deals=10))
    assert plan_of().changes[-1].text == "A setting changed: deals was 5 and is now 10."


def test_a_new_bot_plays_only_its_own_tables():
    play(three())
    before = stored_batches("run")
    grown = three(bots=["tactician", *THREE[::-1]])
    play(grown)
    assert before.items() < stored_batches("run").items()
    assert games_in() == unbroken(grown)


def test_a_new_bot_leaves_the_table_size_that_the_run_chose():
    play(three(players=None))
    play(three(players=None, bots=[*THREE, "tactician"]))
    assert plan_of().stages[0].players == 3


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"variant": "lineup"}, "variant was holdup and is now lineup"),
        ({"players": 3}, "players was 2 and is now 3"),
        ({"rules": {"finish": "last"}}, "finish was first and is now last"),
        ({"rules": {"scoring": "pips"}}, "scoring was places and is now pips"),
        ({"deals": 4}, "deals was 5 and is now 4"),
        ({"batch_deals": 4}, "batch_deals was 3"),
        ({"seed": "other"}, "the seed is another"),
        ({"schedule": "gauntlet"}, "schedule was round-robin"),
        ({"max_tables": 2}, "max_tables was 500"),
        ({"limits": {"move_time": 2}}, "move_time was 30"),
        ({"limits": {"move_time": 30, "time_bank": 1}}, "time_bank was 0"),
        ({"stages": [{"name": "One"}]}, "the stages were none and are now 'One'"),
        ({"bots": THREE[:2]}, "'c' is no longer listed .--update withdraws it"),
        ({"bots": [*THREE, "tactician"], "max_tables": 4}, "'tactician' is new .--update seats it"),
        ({"bots": field(a="random", b="greedy", c="random")}, "settings of 'c' have changed.*--update.*--redo 'c'"),
    ],
)
def test_a_change_that_affects_results_is_refused_and_named(change, named):
    play(three())
    before = files_in("run")
    with pytest.raises(InputError, match=named):
        play(three(**change))
    assert files_in("run") == before


def test_a_gauntlet_keeps_its_first_bot():
    play(three(schedule="gauntlet"))
    with pytest.raises(InputError, match="the first bot was a and is now c"):
        play(three(schedule="gauntlet", bots=THREE[::-1]), update=True)


def test_a_rule_or_limit_that_the_stored_plan_lacks_counts_as_its_default():
    play(three())
    with changing() as store:
        store.save_plan(store.plan().with_stage(replace(store.plan().stages[0], rules={}, limits={"move_time": 30})))
    with pytest.raises(InputError, match="finish was first and is now last"):
        play(three(rules={"finish": "last"}))
    assert play(three(deals=6)).games == 6


def test_a_closed_run_takes_no_more_games():
    play(three())
    with changing() as store:
        store.save_plan(msgspec.structs.replace(store.plan(), closed=True))
    with pytest.raises(InputError, match="is closed"):
        play(three(deals=6))


def test_resuming_plays_a_damaged_batch_again():
    play(three())
    sound = games_in()
    damage_batch(("a", "b"))
    assert play(three()).games == 6
    assert games_in() == sound


def test_redo_of_an_unchanged_bot_plays_the_same_games_again():
    play(three())
    before = games_in()
    assert "The games of c were discarded (10 deals)" in play(three(), redo=["c"]).said
    assert games_in() == before
    assert "discarded" in play(three(), redo=["c"]).said, "a finished redo does not resume"


def test_redo_of_a_changed_bot_discards_its_games_and_deals_it_new_cards():
    play(three())
    before = games_in()
    play(three(bots=field(a="random", b="greedy", c="random")), redo=["c"])
    after = games_in()
    assert [game for game in after if "c" not in game.seats] == [game for game in before if "c" not in game.seats]
    assert len(after) == len(before)
    assert decks_of(after, "c").isdisjoint(decks_of(before))
    assert_as_scheduled()


def test_repeating_an_unfinished_redo_resumes_it():
    file = three(deals=3000, batch_deals=1)
    play(file, max_time=0.02)
    assert "discarded" in play(file, redo=["c"], max_time=0.02).said
    kept = stored_batches("run")
    assert "discarded" not in play(file, redo=["c"], max_time=0.02).said
    assert kept.items() <= stored_batches("run").items()


@pytest.mark.parametrize(
    ("request_", "said"),
    [
        ({"redo": ["cc"]}, "--redo: .*Choose from: a, b, c"),
        ({"disqualify": ["cc"]}, "--disqualify: .*Choose from: a, b, c"),
    ],
)
def test_a_flag_must_name_a_bot_of_a_stored_run(request_, said):
    with pytest.raises(InputError, match="stored run"):
        play(three(), **request_)
    play(three())
    with pytest.raises(InputError, match=said):
        play(three(), **request_)


def test_the_anchor_must_name_a_bot():
    with pytest.raises(InputError, match=r"anchor: .*Did you mean 'greedy'"):
        play(three(bots=["random", "greedy"], anchor="gredy"))


@pytest.mark.slow
class TestWithAnExternalBot:
    def test_redo_takes_new_files_and_keeps_one_copy(self):
        play(with_mine())
        write("mine/bot.py", LAST_LEGAL)
        sevenup("tournament", with_mine(), "--out", "run", "--redo", "mine")
        assert [path.read_text() for path in Path("run/bot-copies").glob("*/bot.py")] == [LAST_LEGAL]
        assert plan_of().bot_version("mine").version == 2

    def test_a_series_takes_the_redo_that_its_message_recommends(self):
        write_bot("mine")
        words = ("match", "random", "mine", "--rounds", 4, "--rule", "scoring=pips", "--sandbox", "off", "--out", "run")
        sevenup(*words)
        write("mine/bot.py", LAST_LEGAL)
        assert "--redo 'mine'" in sevenup(*words, status=2).stderr
        assert sevenup_json(*words, "--redo", "mine")["games"] == 4

    def test_editing_a_bot_during_the_run_changes_nothing(self):
        expected = unbroken(with_mine())
        with open_run(config_from_file(with_mine()), Path("run")) as run:
            write("mine/bot.py", CRASHES)
            play_league(run)
        assert games_in() == expected

    def test_a_bot_that_is_broken_on_resuming_keeps_its_games(self):
        play(with_mine())
        write("mine/bot.yaml", "comand: python3 bot.py")
        rows = play(with_mine(deals=6), skip_broken=True).standings.rows
        assert {row.name: row.games for row in rows} == {"random": 22, "greedy": 22, "mine": 20}
        assert len(list(Path("run/bot-copies").glob("mine-*/bot.py"))) == 1

    def test_only_our_own_copies_are_ever_removed(self):
        precious = write("run/bot-copies/precious/notes.txt", "keep")
        write_bot("mine", CRASHES)
        with pytest.raises(InputError, match="1 bot cannot play"):
            play(with_mine())
        play(with_mine(), skip_broken=True)
        assert list(Path("run/bot-copies").glob("*/*")) == [precious]

    def test_a_sampled_run_takes_a_fixed_bot_only_with_update(self):
        write_bot("mine", CRASHES)
        settings = {"bots": [*builtins("random", 4), "mine"], "max_tables": 4}
        assert "fix them and add --update" in play(with_mine(**settings), skip_broken=True).said
        write_bot("mine")
        for _ in range(2):
            assert "goes on without mine" in play(with_mine(**settings, deals=6), skip_broken=True).said
        assert len(games_in()) == 4 * 6 * 2
        play(with_mine(**settings, deals=6), update=True)
        assert decks_of(games_in(), "mine") and not plan_of().left_out

    def test_a_skipped_bot_is_named_and_diagnosed_and_joins_once_it_is_fixed(self):
        write_bot("mine", "raise SystemExit('no such deck')", "command: python3 bot.py\nentrant: s123\n")
        assert "left out: mine." in sevenup("tournament", with_mine(), "--out", "run", "--skip-broken").stdout
        assert sevenup_json("standings", "run")["left_out"] == ["mine"]
        diagnosis = plan_of().bots["mine"]
        assert "no such deck" in diagnosis.problem and diagnosis.entrant == "s123"
        assert "no such deck" not in repr(plan_of().for_proof()) and "s123" not in repr(plan_of().for_proof())
        write_bot("mine")
        play(with_mine(), skip_broken=True)
        assert not plan_of().left_out
        assert games_in() == unbroken(with_mine())

    def test_a_table_that_shrinks_for_a_skipped_bot_is_warned_of(self):
        write_bot("mine", CRASHES)
        assert "have 2 seats instead of 3" in play(with_mine(players=None), skip_broken=True).said

    def test_identical_bots_are_warned_of(self):
        write_bot("one")
        write_bot("two")
        assert "one and two are identical" in play(league_file(bots=["one", "two"], deals=1)).said

    def test_a_run_resumes_after_everything_has_moved(self):
        play(with_mine())
        with_mine(deals=6)
        Path("elsewhere").mkdir()
        for name in ("league.yaml", "mine", "run"):
            shutil.move(name, "elsewhere")
        assert play(Path("elsewhere/league.yaml"), "elsewhere/run").games == 6

    def test_a_run_that_never_began_leaves_no_folder(self):
        write_bot("mine", CRASHES)
        sevenup("tournament", with_mine(), status=2)
        assert sorted(os.listdir()) == ["league.yaml", "mine"]


def test_out_cannot_be_where_the_bots_live():
    with pytest.raises(InputError, match="holds the bot mine"):
        play(with_mine(), ".")
