"""Several rule sets in one run, and cuts down to a final."""

from pathlib import Path

import pytest
from support.command import sevenup, sevenup_json, write, write_bot
from support.tournaments import assert_as_scheduled, decks_of, field, games_in, league_file, plan_of, play

from sevenup_cli.config.tournament_file import config_from_file
from sevenup_cli.errors import InputError
from sevenup_cli.plan.request import Request
from sevenup_cli.tournament.opening import dry_run

BOTS = field(a="random", b="random", c="tactician", d="tactician", e="random")
OPEN = [
    {"name": "Holdup", "deals": 30},
    {"name": "Lineup", "variant": "lineup", "players": 4, "deals": 2, "weight": 0.5},
]
FINAL = {"name": "Final", "top": 2, "deals": 4}


def staged(stages=(*OPEN, FINAL), **settings):
    return league_file(**{"bots": BOTS, "batch_deals": 20, "stages": list(stages), **settings})


def games_of(stage):
    return [game for game in games_in() if game.stage == stage]


def test_each_stage_has_its_own_rules_and_deals_and_the_best_play_the_final():
    played = play(staged())
    assert {(game.stage, game.variant, len(game.seats)) for game in games_in()} == {
        ("Holdup", "holdup", 2),
        ("Lineup", "lineup", 4),
        ("Final", "holdup", 2),
    }
    assert {name for game in games_of("Final") for name in game.seats} == {"c", "d"}
    assert {row.name for row in played.standings.rows[:2]} == {"c", "d"}
    assert decks_of(games_of("Final")).isdisjoint(decks_of(games_of("Holdup")))
    assert "The cut for Final seats" in played.said
    assert_as_scheduled()
    assert play(staged()).games == 0


def test_a_final_can_be_added_later_and_then_given_more_deals():
    play(staged(OPEN))
    assert play(staged()).games == 8
    assert play(staged([*OPEN, {**FINAL, "deals": 6}])).games == 4
    assert_as_scheduled()


def test_several_cuts_follow_each_other():
    play(staged([OPEN[0], {"name": "Semi", "top": 3, "deals": 30}, FINAL]))
    semi, final = plan_of().stage("Semi").finalists, plan_of().stage("Final").finalists
    assert len(semi) == 3 and set(final) == {"c", "d"} < set(semi)


def test_bots_that_tie_at_the_cut_all_go_through():
    play(staged([{"name": "All", "deals": 2}, FINAL], bots=field(a="greedy", b="greedy", c="greedy")))
    assert sorted(plan_of().stage("Final").finalists) == ["a", "b", "c"]
    assert_as_scheduled()


@pytest.mark.parametrize(
    ("settings", "request_", "said"),
    [
        ({"bots": [*BOTS, "greedy"]}, {}, "'greedy' is new, and the bots cannot change once a cut"),
        ({"bots": BOTS[1:]}, {}, "'a' is no longer listed, and the bots cannot change"),
        ({"bots": [*field(a="greedy"), *BOTS[1:]]}, {}, "'a' have changed, and the bots cannot change"),
        ({"bots": BOTS[1:]}, {"update": True}, "cannot change once a cut has been made"),
        ({}, {"redo": ["a"]}, "a cut has been made"),
        ({"stages": [{**OPEN[0], "deals": 9}, FINAL]}, {}, "in the stage 'Holdup', deals was 2 .* a cut has been made"),
        ({"stages": [{**OPEN[0], "deals": 2}, {**FINAL, "top": 3}]}, {}, "top was 2 and is now 3"),
        ({"stages": [{**OPEN[0], "deals": 2}]}, {}, "the stages were 'Holdup', 'Final' and are now 'Holdup'"),
    ],
)
def test_once_a_cut_is_made_what_led_to_it_cannot_change(settings, request_, said):
    short = {"stages": [{**OPEN[0], "deals": 2}, FINAL]}
    play(staged(**short))
    with pytest.raises(InputError, match=said):
        play(staged(**short | settings), **request_)


def test_an_update_that_reached_its_cut_can_be_repeated():
    play(staged(OPEN[:1]))
    changed = staged([OPEN[0], FINAL], bots=BOTS[1:])
    play(changed, update=True)
    assert play(changed, update=True).games == 0
    with pytest.raises(InputError, match="'a' is new, and the bots cannot change"):
        play(staged([OPEN[0], FINAL]), update=True)


def test_a_disqualification_makes_the_cut_again_and_deletes_nothing():
    file = staged([OPEN[0], FINAL])
    play(file)
    before = games_in()
    forecast = dry_run(config_from_file(file), Path("run"), Request(disqualify=["c"]))
    again = play(file, disqualify=["c"])
    assert (forecast.plan.games, forecast.games_to_play) == (plan_of().games, again.games)
    assert forecast.changes[-1].text == plan_of().changes[-1].text, "it names the new finalists"
    finalists = plan_of().stage("Final").finalists
    assert "d" in finalists and "c" not in finalists and again.games == len(finalists) * (len(finalists) - 1) * 4
    assert {game.id for game in before} <= {game.id for game in games_in()}
    assert "c" not in [row.name for row in again.standings.rows]
    assert_as_scheduled()
    assert play(file, disqualify=["c"]).games == play(file).games == 0


def test_a_small_final_gets_a_table_of_its_own_size():
    play(staged([{"name": "All", "deals": 10}, FINAL], players=None))
    assert [stage.players for stage in plan_of().stages] == [4, 2]


@pytest.mark.slow
def test_a_bot_sits_out_a_stage_that_it_does_not_support():
    write_bot("mine", manifest="command: python3 bot.py\nvariants: [holdup]\n")
    stages = [{"name": "Holdup", "deals": 1}, {"name": "Lineup", "variant": "lineup", "deals": 1}]
    play(staged(stages, bots=["random", "greedy", "mine"], players=None))
    assert [len(stage.field) for stage in plan_of().stages] == [stage.players for stage in plan_of().stages] == [3, 2]
    assert_as_scheduled()


@pytest.mark.slow
def test_a_cut_waits_for_a_bot_that_cannot_finish_its_games():
    write_bot("mine")
    bots = ["random", "greedy", "mine"]
    play(staged([{"name": "All", "deals": 1}], bots=bots))
    write("mine/bot.yaml", "comand: python3 bot.py")
    file = staged([{"name": "All", "deals": 2}, FINAL], bots=bots)
    assert "the cut for Final waits for the games of mine" in play(file, skip_broken=True).said
    assert plan_of().stage("Final").awaits_cut
    assert play(file, disqualify=["mine"]).games == 8


@pytest.mark.slow
def test_a_dry_run_counts_each_stage():
    said = sevenup("tournament", staged(), "--dry-run").stdout
    assert "Final: holdup, 2 seats, round-robin of the best 2 so far" in said and "In all: 648 games" in said
    assert [stage["games"] for stage in sevenup_json("tournament", staged(), "--dry-run")["stages"]] == [600, 40, 8]
    assert not Path("runs").exists()
