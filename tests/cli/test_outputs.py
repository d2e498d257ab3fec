"""Every option that writes a path loses nothing of the user's, and exposes nothing private."""

import os
import shutil
from pathlib import Path

import click
import pytest
from support.command import FIRST_LEGAL, ROOT, sevenup, write, write_bot, write_config

from sevenup_cli.cli import console
from sevenup_cli.cli.root import sevenup as command_line
from sevenup_cli.util.files import replacing

RELEASED = ROOT / "tests/data/released/format-2"
WRITERS = {
    "tournament --out": "league.yaml",
    "match --out": "random greedy --deals 1",
    "compare --out": "random greedy --deals 1",
    "play --out": "--auto --pace 0 --level easy",
    "validate --out": "random --players 2",
    "validate --junit": "random --players 2",
    "import --out": "ann",
    "report --out": "run",
    "feedback --out": "run --review 0",
    "publish --out": "run",
    "review --save-positions": "run --max-games 1 --workers 1",
}
READERS = ("--config", "--positions")
OWN_FILES = ["index.html", "standings.json", "marks.csv", "results.db", "logs/random.log", "random/games.jsonl"]
PLACES = [
    *("league.yaml", "own", "own/index.html"),
    *("other", "other/results.db", "other/logs"),
    *("entries", "entries/ann", "entries/ann/bot.py"),
    *("site", "site/index.html", "site/new"),
]


@pytest.fixture(scope="module")
def _desk(tmp_path_factory):
    folder = tmp_path_factory.mktemp("desk")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        write_config(bots=["random", "greedy"], deals=1, workers=1)
        sevenup(
            "import",
            write_bot("ann", f"import sys; print('SECRET', file=sys.stderr)\n{FIRST_LEGAL}"),
            "--out",
            "entries",
        )
        for run in ("run", "other"):
            sevenup("match", "entries/ann", "random", "--deals", 1, "--workers", 1, "--sandbox", "off", "--out", run)
        sevenup("publish", "other", "--out", "site", "--final")
        for name in OWN_FILES:
            write(f"own/{name}", "my own words")
    return folder


@pytest.fixture
def desk(_desk):
    shutil.copytree(_desk, ".", dirs_exist_ok=True)


def files_in(folder):
    return {file: file.read_bytes() for file in Path(folder).rglob("*") if file.is_file()}


def test_every_option_that_writes_is_tried():
    commands = {name: command_line.get_command(None, name) for name in command_line.list_commands(None)}
    options = {
        f"{name} {option.opts[0]}"
        for name, command in commands.items()
        for option in command.params
        if isinstance(option, click.Option) and option.metavar in ("FILE", "DIR") and option.opts[0] not in READERS
    }
    assert options == WRITERS.keys()


@pytest.mark.parametrize("writer", WRITERS)
def test_nothing_is_lost_or_exposed(desk, writer):
    command, flag = writer.split()
    before, site = files_in("."), files_in("site")
    for place in PLACES:
        done = sevenup(command, *WRITERS[writer].split(), flag, place, status=None)
        now = files_in(".")
        assert [file for file in before if now.get(file) != before[file]] == [], place
        if command == "publish":
            assert done.returncode == 2 or place == "site/new", place
        elif command != "report":
            assert files_in("site") == site, place


@pytest.mark.parametrize("target", ["run", "run/results.db", "run/logs/ann.log", "entries/ann", "entries/ann/bot.py"])
def test_a_link_to_something_private_is_not_published(desk, target):
    os.mkdir("www")
    os.symlink(f"../{target}", "www/latest")
    assert "www/latest" in sevenup("publish", "run", "--out", "www", status=2).stderr
    assert os.listdir("www") == ["latest"]


@pytest.mark.parametrize("writer", ["validate --out", "validate --junit", "feedback --out"])
def test_a_private_output_is_replaced_by_its_kind_and_never_published(desk, writer):
    command, flag = writer.split()
    for _ in range(2):
        sevenup(command, *WRITERS[writer].split(), flag, "www/kept.xml")
    assert "is private" in sevenup("publish", "run", "--out", "www", status=2).stderr


EDITS = {
    "added to": lambda data: data + b"MY EDIT\n",
    "changed": lambda data: data[: len(data) // 2] + b"MY EDIT" + data[len(data) // 2 :],
}


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize(
    "command",
    [
        "report run --out new/report.html",
        "publish other --out new --final",
        "feedback run --out new --review 0",
        "validate random --players 2 --out new --junit new/report.xml",
        "review seeded --workers 1 --bot random --save-positions new/positions.json",
    ],
)
def test_no_edit_of_any_output_is_lost(desk, brief_pages, command, edit):
    sevenup("match", "random", "greedy", "--deals", 4, "--seed", 1, "--out", "seeded")
    sevenup(*command.split())
    written = {file: data for file, data in files_in("new").items() if not file.name.startswith(".")}
    assert written
    for file, data in written.items():
        file.write_bytes(edited := EDITS[edit](data))
        done = sevenup(*command.split(), status=0 if file.name == "marks.csv" else 2)
        assert file.name in done.stderr and edited in files_in("new").values(), file
        file.write_bytes(data)


def test_a_page_whose_checksum_was_removed_counts_as_edited(desk, brief_pages):
    sevenup("report", "run")
    page = Path("run/report.html")
    page.write_bytes(page.read_bytes().rpartition(b"<!--")[0])
    assert "has been edited" in sevenup("report", "run", status=2).stderr


def test_line_endings_that_git_converted_are_no_edit(desk, brief_pages):
    for file, data in files_in("site").items():
        file.write_bytes(data.replace(b"\n", b"\r\n"))
    sevenup("publish", "other", "--out", "site", "--final")
    assert b"\r" not in Path("site/standings.json").read_bytes()


def test_the_outputs_of_a_release_are_replaced_and_other_files_stay():
    for name in ("course", "course-draft", "course-feedback"):
        shutil.copytree(RELEASED / name, name)
    write("course-draft/CNAME", "cards.example")
    shutil.copy("course-draft/index.html", "report.html")
    sevenup("publish", "course", "--out", "course-draft", "--final")
    sevenup("feedback", "course", "--out", "course-feedback", "--review", 0)
    sevenup("report", "course", "--out", "report.html")
    assert Path("course-draft/CNAME").read_text() == "cards.example"


def test_the_partial_files_of_a_killed_command_are_cleared_but_not_those_in_use(desk):
    left = [write("www/.sevenup-0123456789ab.part", "half"), write("notes/.sevenup-0123456789ab.part/ann/x", "half")]
    with replacing(Path("www/slow")) as stream:
        sevenup("publish", "run", "--out", "www")
        stream.write(b"whole")
    sevenup("feedback", "run", "--out", "notes", "--review", 0)
    assert not any(map(os.path.exists, left)) and Path("www/slow").read_text() == "whole"


def test_a_log_gets_lines_of_progress(monkeypatch):
    words = ("match", "random", "greedy", "--deals", 5, "--workers", 1)
    monkeypatch.setattr(console, "SECONDS_BETWEEN_LINES", 3600)
    assert "Progress" not in sevenup(*words).stderr
    monkeypatch.setattr(console, "SECONDS_BETWEEN_LINES", 0)
    assert "Progress: 10 of 10 games, with about 0:00:00 left." in sevenup(*words).stderr
