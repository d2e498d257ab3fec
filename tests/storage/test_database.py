"""`results.db` and its `-wal` file: readers during a run, killed runs, copies and permissions."""

import os
import sqlite3
import stat
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from support.command import SEVENUP, need, sevenup
from support.damage import sql
from support.tournaments import changing, field, games_in, league_file, plan_of, play

from sevenup_cli.config.tournament_file import config_from_file
from sevenup_cli.errors import InputError
from sevenup_cli.storage.games import read_games
from sevenup_cli.storage.store import read_store
from sevenup_cli.tournament.opening import open_run
from sevenup_cli.tournament.runs import play_league
from sevenup_cli.util.hooks import Hooks

RUN = Path("run")
DIES_WITH_A_JOURNAL = """
import os, sqlite3
db = sqlite3.connect("run/results.db")
db.executescript("PRAGMA cache_size = 1; BEGIN; UPDATE batches SET records = zeroblob(100000)")
os._exit(0)
"""


@pytest.fixture
def league():
    return league_file(bots=field(ann="random", bob="greedy"))


def database_files(folder=RUN):
    return {file.name: file.read_bytes() for file in Path(folder).glob("results.db*")}


def killed_run(league):
    """Leaves in `killed` the files of a run whose runner died after its last game."""
    with open_run(config_from_file(league), RUN) as run:
        play_league(run)
        subprocess.run(["cp", "-R", RUN, "killed"], check=True)  # Opening them here would drop SQLite's locks.


def test_a_run_ends_as_one_file_that_only_its_owner_can_read(league):
    before = os.umask(0)
    try:
        killed_run(league)
    finally:
        os.umask(before)
    assert list(database_files()) == ["results.db"] and len(database_files("killed")) == 5
    for file in [*RUN.glob("results.db*"), *Path("killed").glob("results.db*")]:
        assert stat.S_IMODE(file.stat().st_mode) == 0o600


def test_a_run_that_ends_under_a_reader_says_what_to_keep_and_a_copy_without_it_is_named(league):
    warnings = []
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as reader:
        with open_run(config_from_file(league), RUN, hooks=Hooks(warn=warnings.append)) as run:
            reader.executescript("ATTACH 'run/results.db' AS run; BEGIN; SELECT * FROM run.batches")
            play_league(run)
        assert "run/results.db-wal" in warnings[-1] and "Keep that file" in warnings[-1]
        subprocess.run(["cp", "run/results.db", "copy.db"], check=True)
    assert len(games_in()) == 10
    for _ in range(2):
        with pytest.raises(InputError, match=r"copied without results\.db-wal"):
            list(read_games(Path("copy.db")))
    play(league)
    assert list(database_files()) == ["results.db"] and len(games_in()) == 10


def test_a_reader_that_is_merely_connected_costs_no_games(league):
    warnings = []
    with closing(sqlite3.connect(":memory:")) as reader:
        with open_run(config_from_file(league), RUN, hooks=Hooks(warn=warnings.append)) as run:
            reader.executescript("ATTACH 'run/results.db' AS run; SELECT * FROM run.batches")
            play_league(run)
        subprocess.run(["cp", "run/results.db", "copy.db"], check=True)
    assert not warnings and len(list(read_games(Path("copy.db")))) == 10


def test_a_killed_run_without_its_wal_is_named_and_resumes(league):
    killed_run(league)
    assert games_in("killed") == games_in()
    for suffix in ("-wal", "-shm"):
        Path(f"killed/results.db{suffix}").unlink()
    assert "copied without results.db-wal" in play(league, "killed").said
    assert games_in("killed") == games_in()


def test_a_format_1_database_that_is_empty_without_its_wal_is_named():
    RUN.mkdir()
    sql(RUN, "PRAGMA journal_mode = WAL")
    with pytest.raises(InputError, match=r"copied without results\.db-wal"):
        games_in()


@pytest.mark.slow
@pytest.mark.parametrize("left", ["-wal and -shm", "-wal", "-journal"])
def test_a_killed_run_can_be_read_on_a_read_only_disk(league, sandbox_works, left):
    killed_run(league)
    expected = sevenup("export", RUN).stdout
    folder = Path("killed").absolute()
    if left == "-wal":
        (folder / "results.db-shm").unlink()
    if left == "-journal":
        subprocess.run([sys.executable, "-c", DIES_WITH_A_JOURNAL], check=True)
        folder = RUN.absolute()
        assert "results.db-journal" in database_files()
    read_only = (need("bwrap"), "--dev-bind", "/", "/", "--ro-bind", folder, folder, *SEVENUP)
    done = sevenup("export", folder, program=read_only)
    assert (done.stdout, done.stderr) == (expected, "")


@pytest.mark.parametrize("journal", ["DELETE", "WAL"])
def test_a_newer_format_is_refused_and_left_untouched(league, journal):
    play(league)
    sql(RUN, "PRAGMA user_version = 99")
    sql(RUN, f"PRAGMA journal_mode = {journal}")
    before = database_files()
    for opening in (read_store(RUN), changing(RUN), open_run(config_from_file(league), RUN)):
        with pytest.raises(InputError, match="has format 99"), opening:
            pass
    assert database_files() == before


@pytest.mark.parametrize(
    ("damage", "said"), [(lambda data: b"hello", "not a run"), (lambda data: data[:5000], "is damaged")]
)
def test_a_database_that_cannot_be_read_gets_one_message(league, damage, said):
    play(league)
    database = Path("run/results.db")
    database.write_bytes(damage(database.read_bytes()))
    with pytest.raises(InputError, match=said):
        games_in()


@pytest.mark.parametrize(("version", "said"), [(0, "belongs to another program"), (1, "lacks a run's columns")])
def test_another_programs_database_is_refused(version, said):
    RUN.mkdir()
    sql(RUN, "CREATE TABLE notes (text)")
    sql(RUN, f"PRAGMA user_version = {version}")
    with pytest.raises(InputError, match=said):
        plan_of(RUN)


def test_a_run_that_was_stopped_before_its_plan_was_saved_starts_again(league):
    RUN.mkdir()
    with changing(RUN):
        pass
    with pytest.raises(InputError, match="stopped before it began"):
        games_in()
    assert play(league).games == 10


def test_a_killed_run_is_whole_after_another_program_has_merged_its_wal(league):
    killed_run(league)
    sql(Path("killed"), "SELECT count(*) FROM batches")
    assert "results.db-wal" not in database_files("killed")
    assert sevenup("export", "killed").stdout == sevenup("export", RUN).stdout
