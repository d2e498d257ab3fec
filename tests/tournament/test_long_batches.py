"""A table with a program plays several blocks as one batch, so that the program is started less often."""

from pathlib import Path

import pytest
from support.command import FIRST_LEGAL, exported, sevenup, write_bot, write_config

from sevenup_cli.config.tournament_file import config_from_file
from sevenup_cli.tournament import competitions
from sevenup_cli.tournament.batch import play_batch
from sevenup_cli.tournament.competitions import League
from sevenup_cli.tournament.opening import open_run

pytestmark = pytest.mark.slow

COUNTS_ITS_TURNS = 'import sys; print("started", file=sys.stderr)\n' + FIRST_LEGAL.replace(
    'message["legal"][0]', 'message["legal"][message["id"] % len(message["legal"])]'
)
"""Its moves depend on all the games that its process has played."""


def league(deals, **settings):
    write_bot("counter", COUNTS_ITS_TURNS)
    return write_config(players=2, deals=deals, bots=["random", "greedy", "./counter"], **settings)


def starts(run):
    return "".join(file.read_text() for file in Path(run, "logs").glob("counter*")).count("started")


def test_a_program_is_started_once_for_each_rotation_of_1000_deals_with_any_number_of_workers():
    league(1020)
    sevenup("tournament", "league.yaml", "--out", "one", "--workers", 1)
    sevenup("tournament", "league.yaml", "--out", "three", "--workers", 3)
    assert starts("one") == starts("three") == 2 * 2 * 2  # Tables, batches and rotations.
    assert exported("one") == exported("three") and len(exported("one")) == 3 * 1020 * 2


def test_built_in_bots_keep_to_one_block_and_every_table_has_its_turn_before_any_has_two():
    with open_run(config_from_file(league(1100)), Path("run")) as run:
        batches = [(batch.key.names, batch.key.deals) for batch in iter(League(run).next_batch, None)]
    assert len({names for names, _ in batches[:3]}) == 3
    assert [len(deals) for names, deals in batches if "counter" not in names] == [100] * 11
    assert [len(deals) for names, deals in batches if "counter" in names] == [1000, 1000, 100, 100]


def test_the_rest_of_a_slow_batch_is_shared_out_block_by_block(monkeypatch):
    monkeypatch.setattr(competitions, "BATCH_SECONDS", 0)
    monkeypatch.setattr("sevenup_cli.runner.player.SeatedBots.warm_up", 0)
    with open_run(config_from_file(league(350)), Path("run")) as run:
        batch = next(batch for batch in iter(League(run).next_batch, None) if "counter" in batch.key.names)
        played = play_batch(batch, lambda: None)
        rest = [(key.block, key.deals) for key in run.rest_of(played)]
    assert played.key.deals == range(1, 2)
    assert rest == [(0, range(2, 101)), (1, range(101, 201)), (2, range(201, 301)), (3, range(301, 351))]


def test_a_comparison_begins_with_short_batches():
    write_bot("counter", COUNTS_ITS_TURNS)
    words = ["compare", "counter", "random", "--players", 2, "--margin", 1, "--max-deals", 1100, "--seed", 1]
    sevenup(*words, "--out", "run", status=1)
    assert starts("run") == 4 * 2  # The batches end at 50, 250, 1,000 and 1,100 deals.


def test_a_run_keeps_its_batch_size_when_the_setting_is_taken_away():
    league(20, batch_deals=10)
    sevenup("tournament", "league.yaml", "--out", "run")
    league(40)
    sevenup("tournament", "league.yaml", "--out", "run")
    assert starts("run") == 2 * 4 * 2
