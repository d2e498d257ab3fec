"""The report as a file: its size, what it reads, and how it is written."""

import random
import re
import resource
import shutil
from pathlib import Path

import pytest
from msgspec.structs import replace
from support.command import sevenup
from support.forged_runs import Faulty, forge_run
from support.leagues import plan_with, stage_for
from support.pages import clipped_text, open_bot, page_data, shown_game, write_report
from support.playing import refereed, table

from sevenup_cli.analysis.standings import read_standings
from sevenup_cli.plan.keys import BotVersion
from sevenup_cli.reports import viewer
from sevenup_cli.reports.viewer import sample_games
from sevenup_cli.storage.store import Store, read_store

pytestmark = pytest.mark.slow

MOST_BYTES = 5_000_000


def test_200_bots_and_a_million_games_stay_under_5_mb(visit):
    """Every bot has a long name and two kinds of fault. Each stored game stands for 420 in the sums."""
    setup, rng = table("holdup", 4), random.Random(0)
    names = [f"university-of-somewhere-or-other-team-{number}" for number in range(200)]
    games = [refereed(setup, seed) for seed in range(300)]
    tables = [rng.sample(names, 4) for _ in range(433)] + [[names[-1], *names[at : at + 3]] for at in range(0, 198, 3)]
    tables.append(names[-4:])
    batches = [[replace(game, seats=rng.sample(seats, 4)) for game in rng.sample(games, 4)] for seats in tables]
    for number, name in enumerate(names):
        for kind in ("timeout", "malformed"):
            seats = [name, *rng.sample(names[:number] + names[number + 1 :], 3)]
            faulty = Faulty(setup, kind, rng.randbytes(60).hex(), decision=1)
            batches.append([refereed(setup, number, {0: faulty}, seats)])
    plan = plan_with(stage_for(map(BotVersion, names), players=4))
    run = write_report(forge_run("run", plan, batches, times=420))

    assert (run / "report.html").stat().st_size < MOST_BYTES
    listed = page_data((run / "report.html").read_text())["games"]
    assert sorted(owner for game in listed for owner in game["owners"]) == list(range(200))
    page = visit(run, width=390)
    assert "1,008,000" in page.inner_text(".totals")
    faults = sum(len(batch[0].faults) for batch in batches)
    assert page.locator("#faults .causes a[href]").count() == faults > 390
    panel = open_bot(page, names[-1])
    assert panel.locator(".rivals li").count() == 199
    panel.locator(".causes a").last.click()
    assert f"{names[-1]} forfeited at move {shown_game(page)[1] + 1}" in page.inner_text("#forfeits")


def test_a_thousand_bots_with_the_longest_names_stay_under_5_mb(visit, monkeypatch):
    """To save drawing them, the games get almost no room here, and their usual room is added to the size."""
    room_for_games = viewer.room_for_games(1000) * 4 / 3
    monkeypatch.setattr(viewer, "room_for_games", lambda bots: 1000)
    setup, rng = table("holdup", 12, finish="last"), random.Random(0)
    names = [f"{number:03}" + "'" * 97 for number in range(1000)]
    games = [refereed(setup, seed) for seed in range(4)]
    games += [refereed(setup, 0, {seat: Faulty(setup, "malformed", "<" * 200, decision=1) for seat in range(12)})]
    tables = [(names * 2)[start : start + 12] for start in range(0, 1000, 12)]
    tables += [rng.sample(names, 12) for _ in range(200)]
    batches = [[replace(games[number % 5], seats=seats)] for number, seats in enumerate(tables)]
    plan = plan_with(stage_for(map(BotVersion, names), players=12, rules=games[0].rules))
    run = write_report(forge_run("run", plan, batches))
    assert (run / "report.html").stat().st_size + room_for_games < MOST_BYTES
    page = visit(run, width=320)
    cause = page.locator("#faults .causes li").last
    assert re.search(r"Game \S+, move \d+\.$", cause.inner_text()) and not cause.locator("a").count()
    assert page.locator("#standings tbody tr").count() == 1000
    assert clipped_text(page) == []


def test_only_the_batches_of_the_samples_are_read(holdup, monkeypatch):
    opened, records_of = [], Store.records_of
    monkeypatch.setattr(Store, "records_of", lambda store, *batch: opened.append(batch) or records_of(store, *batch))
    monkeypatch.delattr(Store, "batches_with_games")
    with read_store(holdup) as store:
        samples = sample_games(store, read_standings(store))
    assert 0 < len(opened) <= len(samples) <= 11


def test_a_full_disk_leaves_the_old_report_whole(holdup):
    """A limit on the size of files stands in for the full disk."""
    sevenup("report", holdup, "--out", "site/index.html")
    old = Path("site/index.html").read_text()

    def allow_little():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))

    assert (
        "index.html" in sevenup("report", holdup, "--out", "site/index.html", status=3, preexec_fn=allow_little).stderr
    )
    assert {file.name: file.read_text() for file in Path("site").iterdir()} == {"index.html": old}


def test_what_cannot_be_read_or_written_is_refused(holdup):
    assert "does not exist" in sevenup("report", "nowhere", status=2).stderr
    assert "cannot write" in sevenup("report", holdup, "--out", ".", status=2).stderr
    shutil.copytree(holdup, "run")
    assert "is not sevenup's report" in sevenup("report", "run", "--out", "run/results.db", status=2).stderr
    assert sevenup("report", "run").stdout == "Wrote run/report.html\n"
