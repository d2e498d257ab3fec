"""Reading, finding, verifying and exporting the games of a run with versions and stages."""

import csv
from pathlib import Path

import pytest
from support.command import write
from support.tournaments import field, games_in, league_file, plan_of, play

from sevenup_cli.errors import InputError
from sevenup_cli.plan.schedule import batch_keys, scheduled_games
from sevenup_cli.reports.data import exported
from sevenup_cli.storage.games import conditions_of, find_game, read_games, verify_games
from sevenup_cli.storage.store import read_store

RUN, FILE = Path("run"), Path("games.jsonl")
STAGES = [
    {"name": "Pips", "rules": {"scoring": "pips"}},
    {"name": "=Lineup", "variant": "lineup", "limits": {"move_time": 7}},
]


def export(form):
    with read_store(RUN) as store:
        return b"".join(exported(store, form)).decode()


@pytest.fixture
def games():
    play(league_file(bots=field(ann="random", bob="greedy"), stages=STAGES))
    play(league_file(bots=field(ann="tactician", bob="greedy"), stages=STAGES), update=True)
    write(FILE, export("jsonl"))
    return games_in()


@pytest.mark.parametrize("path", [RUN, RUN / "results.db", FILE], ids=str)
def test_every_game_is_found_by_id_and_by_number(games, path):
    assert list(read_games(path)) == games
    assert [game.stage for game in games] == ["Pips"] * 20 + ["=Lineup"] * 20
    for number in range(1, len(games) + 1, 3):
        game = games[number - 1]
        assert find_game(path, game.id).record == find_game(path, str(number)).record == game
    assert find_game(path, None).record == games[0]
    with pytest.raises(InputError, match=f"Did you mean '{games[7].id}'"):
        find_game(path, games[7].id[1:])
    with pytest.raises(InputError, match="a number from 1 to 40"):
        find_game(path, "41")


def test_one_reading_of_a_run_may_begin_inside_another(games):
    with read_store(RUN) as store:
        assert [store.games() for _ in store.batches()] == [40] * 8


def test_a_run_knows_the_limits_and_seeds_of_each_stage_and_version(games):
    plan = plan_of()
    scheduled = {
        game.id: game for key in batch_keys(plan) for game in scheduled_games(plan.seed, plan.stage_of(key.table), key)
    }
    for game in games[::7]:
        assert conditions_of(RUN, game)[0].move_time == {"Pips": 30, "=Lineup": 7}[game.stage]
        assert conditions_of(RUN, game)[1][1] == scheduled[game.id].deal.seeds(scheduled[game.id].rotation)[1]
    assert conditions_of(FILE, games[0])[0].move_time == 1 and conditions_of(FILE, games[0])[1] is None
    games[0].seeds = [5, 6]
    assert conditions_of(FILE, games[0])[1][1] == 6


def test_the_csv_has_each_seats_points_stage_and_version(games):
    rows = list(csv.DictReader(export("csv").splitlines()))
    expected = [
        (str(game.points[seat]) if game.points else "", game.stage.replace("=", "'="), str(game.versions[seat]))
        for game in games
        for seat in range(2)
    ]
    assert [(row["points"], row["stage"], row["version"]) for row in rows] == expected
    assert {row["version"] for row in rows} == {"1", "2"}


def test_a_line_that_cannot_be_read_is_passed_over_only_with_a_warning(games):
    write(FILE, '{"id\n' + FILE.read_text())
    warnings = []
    assert list(read_games(FILE, warnings.append)) == games and warnings[0].startswith("games.jsonl:1: ")
    with pytest.raises(InputError, match=r"games\.jsonl:1: "):
        next(read_games(FILE))
    with pytest.raises(InputError, match="holds no games"):
        next(read_games(write(FILE, "\n"), warnings.append))


def test_verifying_refuses_a_repeated_id(games):
    assert verify_games(FILE).summary == verify_games(RUN).summary == "40 games verified."
    write(FILE, FILE.read_text() + FILE.read_text().splitlines(keepends=True)[2] * 25)
    found = verify_games(FILE)
    assert found.problems[0] == f"games.jsonl:41: game '{games[2].id}': its id is repeated: game number 3 has it too."
    assert found.summary == "25 of 65 games did not verify. The first 20 are listed." and len(found.problems) == 20
