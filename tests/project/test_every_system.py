"""Each user's main jobs, through the real command, on every system. `make test-windows` runs these on the wheel."""

import json
import os
import shutil
import zipfile
from functools import partial
from pathlib import Path

import pytest
from support.command import FIRST_LEGAL, SEVENUP, sevenup, wait_until, write, write_bot, write_config
from support.hosted import PATIENT, assert_gone, checks_by_bot, marking, running, with_habit

from sevenup_cli.errors import SevenUpError
from sevenup_cli.storage.store import checked_store

pytestmark = pytest.mark.slow

run = partial(sevenup, program=SEVENUP)


def run_json(*words, **options):
    return json.loads(run(*words, "--format", "json", **options).stdout)


def games_of(folder):
    return [json.loads(line) for line in run("export", folder).stdout.splitlines()]


@pytest.mark.parametrize(("language", "options"), [("python", "noise=0.9"), ("python-search", "samples=1")])
def test_an_author_makes_checks_plays_compares_and_reviews_a_bot(language, options):
    bot = "my bots/café"
    run("new-bot", bot, "--lang", language)
    if language == "python-search":
        write(Path(bot, "bot.yaml"), Path(bot, "bot.yaml").read_text(encoding="utf-8").replace("100", "2"))
    report = run_json("validate", bot, "--variant", "holdup", "--players", "4")
    assert report["passed"] and checks_by_bot(report)["café"]["games-holdup"]["status"] == "pass"

    standings = run_json("match", bot, "random", "greedy", "--deals", "4", "--out", "played")
    assert [row["games"] for row in standings["standings"]] == [12, 12, 12]
    assert not any(game["faults"] for game in games_of("played"))
    assert "café" in run("review", "played", "--bot", "café", "--max-games", "2").stdout

    compared = run("compare", bot, f"{bot}@{options}", "--max-deals", "10", status=None)
    assert compared.returncode in (0, 1) and "10 deals" in compared.stdout


FAULTS = {
    "dies-at-once": ("startup", "no such luck"),
    "unflushed": ("startup", "Flush stdout"),
    "debug-text": ("malformed", "thinking hard"),
    "not-held": ("illegal", "not in its hand"),
    "late": ("timeout", "no answer within"),
    "raises": ("crash", "my strategy is broken"),
    "hog": ("crash", "memory limit of 200 MB"),
    "spawns": ("crash", "limit of 6 processes"),
}


@pytest.mark.parametrize("habit", FAULTS)
def test_each_kind_of_fault_is_named_and_leaves_no_process(habit):
    kind, cause = FAULTS[habit]
    limits = {**PATIENT, "memory": "200MB", "processes": 6}
    limits |= {"late": {"move_time": "200ms", "startup_time": "3s"}, "unflushed": {"startup_time": "3s"}}.get(habit, {})
    with marking() as mark:
        with_habit("bad", habit, mark)
        write_config(players=2, deals=1, limits=limits, bots=["random", "./bad"])
        done = run("match", "./bad", "random", "--config", "league.yaml", "--deals", "1", "--out", "run", status=None)
        assert cause in done.stderr
        if kind == "startup":
            assert done.returncode == 2
        else:
            assert {fault["kind"] for game in games_of("run") for fault in game["faults"]} == {kind}
        assert_gone(mark)


def test_answers_may_have_crlf_and_a_byte_order_mark():
    with_habit("bot", "crlf")
    run("match", "./bot", "random", "--deals", "1", "--out", "run")
    assert [game["faults"] for game in games_of("run")] == [[], []]


@pytest.mark.parametrize(
    "command", ["python3 bot.py", "python bot.py", "py -3 bot.py", r"python.exe 'my code\bot.py'", "./bot.py"]
)
def test_a_command_written_on_one_system_starts_on_any(command):
    write_bot("a bot", "#!/usr/bin/env python3\n" + FIRST_LEGAL, f"command: {command}\n")
    write("a bot/my code/bot.py", FIRST_LEGAL)
    run("match", "./a bot", "random", "--deals", "1", "--out", "run")
    assert [game["faults"] for game in games_of("run")] == [[], []]


def stored_batches(folder):
    try:
        with checked_store(Path(folder)) as store:
            return len(store.keys()) if store else 0
    except SevenUpError:  # It is being made.
        return 0


def test_a_league_with_two_workers_is_killed_and_resumed_and_leaves_no_process(start):
    with marking() as mark:
        with_habit("parent", "has-a-child", mark)
        write_config(players=2, deals=60, batch_deals=10, limits=PATIENT, bots=["random", "greedy", "./parent"])
        words = ["tournament", "league.yaml", "--workers", "2", "--out"]
        referee = start(*SEVENUP, *words, f"run-{mark}", env=os.environ)
        wait_until(lambda: stored_batches(f"run-{mark}") and running(mark, "-c"))
        workers = running(f"run-{mark}")[0].children(recursive=True)
        referee.kill()
        _, said = referee.communicate()
        assert "Traceback" not in said
        assert_gone(mark)
        wait_until(lambda: not any(map(is_alive, workers)))
        assert 0 < len(games_of(f"run-{mark}")) < 360

        run(*words, f"run-{mark}")
        run(*words, "unbroken")
        assert games_of(f"run-{mark}") == games_of("unbroken")
        assert_gone(mark)


def is_alive(process):
    return process.pid in {one.pid for one in running()}


@pytest.mark.parametrize("name", ["con.txt", "why?.txt", "dot."])
def test_a_file_name_that_the_system_forbids_fails_only_its_own_entry(name):
    for entrant, extra in (("ana", name), ("bob", "notes.txt")):
        with zipfile.ZipFile(f"{entrant}.zip", "w") as archive:
            archive.writestr("bot.py", FIRST_LEGAL)
            archive.writestr(extra, "")
    done = run("import", "ana.zip", "bob.zip", "--out", "entries", status=0 if os.name == "posix" else 1)
    assert Path("entries/bob/bot.py").exists()
    assert Path("entries/ana", name).exists() if os.name == "posix" else "does not allow the name" in done.stdout


def test_an_organiser_imports_plays_publishes_and_audits():
    with zipfile.ZipFile("aux.zip" if os.name == "posix" else "ana.zip", "w") as archive:
        archive.writestr("work/bot.py", FIRST_LEGAL.replace("\n", "\r\n"))
        source = archive.filename
    write("Zoë/bot.py", FIRST_LEGAL)
    run("import", source, "Zoë", "--out", "entries")
    assert not Path("entries/aux").is_dir()  # Windows reserves that name.
    write_config(players=2, deals=2, bots=["random", "entries/*"])
    standings = run_json("tournament", "league.yaml", "--out", "run")
    assert [row["games"] for row in standings["standings"]] == [8, 8, 8]
    assert not any(game["faults"] for game in games_of("run"))

    run("report", "run", "--out", "report.html")
    run("publish", "run", "--out", "site", "--final")
    run("audit", "site")
    shutil.copytree("site", "doctored")
    games = Path("doctored/games.jsonl")
    games.write_bytes(games.read_bytes().split(b"\n", 1)[1])
    run("audit", "doctored", status=1)
