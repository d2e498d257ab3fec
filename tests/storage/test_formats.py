"""Runs that each release stored. The fixtures in `data/released/` are never made again."""

import json
import os
import resource
import shutil
import signal
import stat
from pathlib import Path
from unittest import mock

import pytest
from support.command import ROOT, sevenup
from support.damage import flip_bit, sql
from support.released import within, without_pairs_across_cuts
from support.tournaments import changing, games_in, plan_of, play

from sevenup_cli.analysis.standings import read_standings
from sevenup_cli.audit.folder import audit_folder
from sevenup_cli.referee.records import from_lines
from sevenup_cli.reports.data import as_json
from sevenup_cli.storage.games import verify_games
from sevenup_cli.storage.store import read_store

RELEASED = ROOT / "tests" / "data" / "released"


@pytest.fixture(params=["holdup", "lineup", "series"])
def old_run(request):
    return Path(shutil.copytree(RELEASED / "format-1" / request.param, "run"))


@pytest.fixture
def format_2():
    shutil.copytree(RELEASED / "format-2", ".", dirs_exist_ok=True)


def contents(run):
    with read_store(Path(run)) as store:
        return store.plan(), list(store.batches()), b"".join(store.lines()), list(map(str, store.damaged))


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def migrate(run):
    warnings = []
    with changing(run, warnings.append):
        return " ".join(warnings)


def test_format_1_is_read_without_a_write_and_migrates_to_the_same(old_run):
    files = files_in(old_run)
    before = contents(old_run)
    assert not verify_games(old_run).problems and files_in(old_run) == files
    assert all(game.versions == [1] * len(game.seats) for game in from_lines(before[2]))
    assert migrate(old_run) == ""
    assert sql(old_run, "PRAGMA user_version") == [(4,)] and contents(old_run) == before
    assert files_in(old_run).keys() == files.keys()
    assert stat.S_IMODE((old_run / "results.db").stat().st_mode) == 0o600


def test_the_faults_of_format_1_are_given_their_games():
    run = shutil.copytree(RELEASED / "format-1" / "holdup", "run")
    games = {game.id: game for game in games_in(run)}
    examples = [one for batch in contents(run)[1] for kinds in batch.tally.examples for one in kinds.values()]
    assert examples
    for example in examples:
        assert (example.cause, example.move) in [(fault.detail, fault.turn) for fault in games[example.game].faults]


def test_wrong_sums_in_format_1_are_found_by_verifying_and_fixed_by_migrating(old_run):
    before = contents(old_run)
    sql(old_run, """UPDATE batches SET tally = replace(tally, '"pair_sums":[', '"pair_sums":[1') WHERE block = 0""")
    assert verify_games(old_run).problems
    assert "The sums of the batch" in migrate(old_run)
    assert not verify_games(old_run).problems and contents(old_run)[2] == before[2]


@pytest.mark.parametrize("column", ["records", "bots"])
def test_a_damaged_batch_of_format_1_is_dropped_by_migrating(old_run, column):
    batches = len(contents(old_run)[1])
    flip_bit(old_run, column)
    assert "cannot be read" in migrate(old_run)
    assert len(contents(old_run)[1]) == batches - 1


@pytest.mark.slow
def test_a_migration_that_runs_out_of_disk_leaves_the_run_as_it_was():
    shutil.copytree(RELEASED / "format-1", ".", dirs_exist_ok=True)
    before = Path("holdup/results.db").read_bytes()

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    done = sevenup("tournament", "holdup.yaml", "--out", "holdup", status=3, preexec_fn=limit)
    assert "results.db" in done.stderr and "disk" in done.stderr
    assert [file.read_bytes() for file in Path("holdup").glob("results.db*")] == [before]


@pytest.mark.parametrize("run", ["updated", "staged"])
def test_format_2_opens_whole(format_2, run):
    table = json.loads(Path(f"{run}.json").read_text())
    with read_store(Path(run)) as store:
        assert not store.check()
        standings = json.loads(json.dumps(as_json(read_standings(store), history=True)))
        assert within(without_pairs_across_cuts(standings), table) == table
    assert games_in(run) == from_lines(Path(f"{run}.jsonl").read_bytes())
    assert not verify_games(Path(run)).problems and not verify_games(Path(f"{run}.jsonl")).problems


def test_format_2_resumes_and_its_short_block_replays_the_same(format_2):
    old, commitment = games_in("updated"), plan_of("updated").commitment
    config = Path("updated.yaml")
    config.write_text(config.read_text().replace("deals: 4", "deals: 6"))
    assert play(config, "updated").games > 0
    new = games_in("updated")
    assert all(game in new for game in old) and plan_of("updated").commitment == commitment


@pytest.mark.parametrize("run", ["updated", "staged"])
def test_a_published_folder_of_format_2_passes_its_audit(format_2, run):
    proof = Path(f"{run}-site/proof.json")  # As a later release will see it, which may have reworded the notes.
    proof.write_text(json.dumps(json.loads(proof.read_text()) | {"sevenup": "an earlier version"}))
    assert audit_folder(proof.parent, plan_of(run).commitment).games == len(games_in(run))


@pytest.mark.slow
@pytest.mark.parametrize(("folder", "run"), [("format-1", "holdup"), ("format-2", "killed")])
@pytest.mark.parametrize("step", ["storage.schema.Schema.put_batch", "storage.database.begin_write_ahead"])
def test_a_conversion_that_is_killed_loses_nothing(folder, run, step):
    shutil.copytree(RELEASED / folder, ".", dirs_exist_ok=True)
    before, words = games_in(run), ("tournament", f"{run}.yaml", "--out", run)
    die = mock.patch(f"sevenup_cli.{step}", lambda *_: os.kill(os.getpid(), signal.SIGKILL))
    sevenup(*words, status=-signal.SIGKILL, preexec_fn=die.start)
    assert games_in(run) == before
    sevenup(*words)
    after = games_in(run)
    assert all(game in after for game in before) and not verify_games(Path(run)).problems
