"""Damage to a run is noticed by every reader, and fixed by a resume."""

import json
import random
import shutil
from pathlib import Path

import pytest
from support.command import sevenup, sevenup_json
from support.damage import flip_bit, sql
from support.tournaments import changing, field, games_in, league_file, play

from sevenup_cli.analysis.standings import read_standings
from sevenup_cli.config.tournament_file import config_from_file
from sevenup_cli.errors import InputError, SevenUpError
from sevenup_cli.reports.data import as_json
from sevenup_cli.storage.games import find_game, read_games, verify_games
from sevenup_cli.storage.schema import packed
from sevenup_cli.storage.store import read_store
from sevenup_cli.tournament.runs import run_competition
from sevenup_cli.util.hooks import Hooks

RUN = Path("run")
FIRST_BATCH = '["ann","bob"], block 0'


@pytest.fixture
def games():
    """Plays a run of 30 games, and gives them. Its first batch has 6."""
    play(league_file(bots=field(ann="random", bob="greedy", cat="tactician")))
    sql(RUN, "UPDATE batches SET rowid = -1 WHERE block = 0 AND bots = ?", '["ann","bob"]')
    return games_in()


def standings():
    """The run's JSON standings, and apart from them its notes."""
    with read_store(RUN) as store:
        table = as_json(read_standings(store))
    return table, " ".join(table.pop("notes"))


def resume():
    """Returns the warnings."""
    said = []
    run_competition(config_from_file(Path("league.yaml")), RUN, hooks=Hooks(warn=said.append))
    return " ".join(said)


def assert_fixed_by_a_resume(games):
    said = resume()
    assert "damaged" in said and games_in() == games and not verify_games(RUN).problems
    return said


@pytest.mark.parametrize("column", ["tally", "deals", "games", "tally_checksum"])
def test_damaged_sums_are_noticed_and_move_no_rating(games, column):
    before, _ = standings()
    flip_bit(RUN, column)
    table, notes = standings()
    assert table == before and f"The sums of the batch {FIRST_BATCH}, are damaged" in notes
    assert list(read_games(RUN)) == games
    (problem,) = verify_games(RUN).problems
    assert FIRST_BATCH in problem
    assert_fixed_by_a_resume(games)
    assert standings() == (before, "") and not Path("run/results.db.damaged").exists()


@pytest.mark.parametrize("column", ["records", "records_checksum", "block", "bots"])
def test_a_damaged_batch_is_named_and_played_again(games, column):
    flip_bit(RUN, column)
    warnings = []
    assert list(read_games(RUN, warnings.append)) == games[6:]
    assert len(warnings) == 1 and "are damaged and cannot be read" in warnings[0]
    with pytest.raises(InputError, match="are damaged"):
        list(read_games(RUN))
    with pytest.raises(InputError, match="are damaged"):
        find_game(RUN, games[0].id)
    assert find_game(RUN, games[6].id).record == games[6]
    assert verify_games(RUN).summary == "24 games verified. The run is damaged in 1 place."
    before = Path("run/results.db").read_bytes()
    Path("run/results.db.damaged").write_text("from an earlier fix")
    assert "kept as run/results.db.damaged-2" in assert_fixed_by_a_resume(games)
    assert Path("run/results.db.damaged-2").read_bytes() == before
    assert Path("run/results.db.damaged").read_text() == "from an earlier fix"


@pytest.mark.slow
def test_each_command_tells_of_damage(games):
    flip_bit(RUN, "tally")
    assert FIRST_BATCH in sevenup_json("standings", RUN)["notes"][0]
    assert FIRST_BATCH in sevenup("export", RUN).stderr
    assert FIRST_BATCH in sevenup("replay", RUN, "--verify", status=1).stdout
    flip_bit(RUN, "records")
    done = sevenup("export", RUN, status=1)
    assert FIRST_BATCH in done.stderr
    assert [json.loads(line)["id"] for line in done.stdout.splitlines()] == [game.id for game in games[6:]]
    sevenup("report", RUN, "--out", "report.html")
    assert "are damaged" in Path("report.html").read_text()
    assert "Resuming: 24 of 30 games" in sevenup("tournament", "league.yaml", "--out", RUN).stderr


def test_verifying_finds_wrong_sums_that_have_a_right_checksum(games):
    with changing(RUN) as store:
        key, tally = store.keys()[0], next(store.batches()).tally
        tally.pair_sums[0] += 1
        store.add([(key, tally, packed(games[:6]))])
    assert verify_games(RUN).problems == [f"run: the sums of the batch {FIRST_BATCH}, differ from its games."]


def test_the_plan_survives_the_loss_of_one_copy(games):
    flip_bit(RUN, "json", "plan", 1)
    assert "One copy of the run's settings is damaged" in standings()[1]
    assert_fixed_by_a_resume(games)
    flip_bit(RUN, "json", "plan", 1)
    flip_bit(RUN, "json", "plan", 2)
    with pytest.raises(InputError, match="its settings cannot be read"):
        standings()
    sql(RUN, "DELETE FROM plan")
    with pytest.raises(InputError, match="its settings cannot be read"):
        resume()


@pytest.mark.slow
def test_no_changed_bit_anywhere_in_the_file_gives_a_wrong_result(games):
    """Half the bits are taken from the heads of SQLite's pages, where they do the most harm."""
    before, _ = standings()
    original = Path("run/results.db").read_bytes()
    rng = random.Random(1)
    used = [position for position, byte in enumerate(original) if byte]
    heads = [page + offset for page in range(0, len(original), 4096) for offset in range(24)]
    noticed = 0
    for position in rng.sample(used, 40) + rng.sample(heads, 40):
        shutil.rmtree(RUN)
        RUN.mkdir()
        data = bytearray(original)
        data[position] ^= 1 << rng.randrange(8)
        Path("run/results.db").write_bytes(data)
        try:
            table, notes = standings()
            assert table == before or notes or not table["complete"], position
            if not verify_games(RUN).problems:
                assert table == before and games_in() == games, position
            else:
                noticed += 1
                resume()
                assert games_in() == games and not verify_games(RUN).problems, position
        except SevenUpError as error:
            assert "results.db" in str(error), position
    assert noticed > 20


@pytest.mark.parametrize(
    "damage",
    [
        lambda page: page[:8] + page[10:12] + page[10:],
        lambda page: page[:4] + bytes([page[4] - 1]) + page[5:],
        lambda page: b"\x0c" + page[1:],
    ],
    ids=["a row shows twice", "a row is hidden", "the page cannot be read"],
)
@pytest.mark.slow
def test_damage_to_a_page_of_batches_is_noticed_and_costs_only_that_page(damage):
    play(league_file(bots=field(ann="random", bob="greedy", cat="tactician"), deals=15))
    games = games_in()
    data = Path("run/results.db").read_bytes()
    pages = [data[start : start + 4096] for start in range(0, len(data), 4096)]
    leaf = next(index for index, page in enumerate(pages) if page[0] == 0x0D and page.count(b"pair_sums") > 1)
    pages[leaf] = damage(pages[leaf])
    Path("run/results.db").write_bytes(b"".join(pages))
    table, notes = standings()
    assert "structure of results.db is damaged" in notes and 60 < table["games"] < 90
    assert_fixed_by_a_resume(games)


def test_a_damaged_schema_gets_one_message(games):
    database = Path("run/results.db")
    database.write_bytes(database.read_bytes().replace(b"CREATE TABLE plan", b"CREATE T\xc1BLE plan"))
    with pytest.raises(InputError, match="damaged"):
        standings()
