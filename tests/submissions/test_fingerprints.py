"""What makes a bot a new version, and what does not."""

import shutil
from pathlib import Path

import pytest
from support.archives import files_in, save, save_all
from support.command import ROOT, write_bot

from sevenup_cli.bots.manifest import submission
from sevenup_cli.bots.spec import BuiltinBot, Version
from sevenup_cli.config.settings import Config
from sevenup_cli.runner.launch import RunEnvironment
from sevenup_cli.strategies.builtins import strategies_for
from sevenup_cli.submissions.fingerprints import copy_what_counts, fingerprint, version_of
from sevenup_cli.submissions.installing import survey

COMMAND = "command: python3 -S bot.py\n"


def today(folder, known=None):
    return version_of(submission(Path(folder)), (), known)


@pytest.mark.parametrize(
    ("files", "is_change"),
    [
        ({"bot.py": "other"}, True),
        ({"data/book": ""}, True),
        ({"bot.yaml": COMMAND + "options: {depth: 2}"}, True),
        ({"bot.yaml": COMMAND + "env: {DEPTH: 2}"}, True),
        ({"bot.yaml": COMMAND + "build: make"}, True),
        ({"bot.yaml": COMMAND + "# 7H 8H 9H"}, True),
        ({"bot.yaml": COMMAND + "entrant: 12345 # 7H 8H 9H\nname: other"}, False),
        ({"bot.yaml": (COMMAND + '"Name": Other\n').encode("utf-16")}, False),
        ({"bot.yaml": "\ufeffentrant: >\r\n  two\r\n  lines\r\n" + COMMAND}, False),
        ({"runs/__init__.py": ""}, True),
        ({"runs/first/results.db": "", "runs/first/logs/mine.log": ""}, False),
        ({"Thumbs.db": "", "__MACOSX/._bot.py": "", ".git/HEAD": ""}, False),
    ],
)
def test_a_bot_is_a_new_version_exactly_when_its_copy_would_differ(files, is_change):
    before = today(write_bot("mine"))
    copy_what_counts(submission(Path("mine")), Path("before"), (), before.method)
    assert (today(save_all("mine", files), before) != before) == is_change
    copy_what_counts(submission(Path("mine")), Path("after"), (), before.method)
    assert (files_in("after") != files_in("before")) == is_change


@pytest.mark.parametrize(
    "form",
    [
        '{"entrant": "LABEL", "command": "python3 -S bot.py"}',
        "{command: python3 -S bot.py, name: LABEL}",
        "  Entrant : LABEL\n  command: python3 -S bot.py\n---\n",
        "? name\n: LABEL\ncommand: python3 -S bot.py",
    ],
)
def test_a_label_is_no_change_in_any_form_of_yaml(form):
    first, second = (today(write_bot(label, manifest=form.replace("LABEL", label))) for label in ("ann", "robert"))
    assert first == second


def test_a_key_that_only_looks_like_a_label_counts():
    form = "command: python3 -S bot.py\noptions: {\nname: NAME}\n"
    assert today(write_bot("a", manifest=form.replace("NAME", "a"))) != today(write_bot("b", manifest=form))


def test_a_format_1_bot_is_judged_by_the_format_1_method():
    shutil.copytree(ROOT / "tests/data/released/format-1/echo", "echo")
    released = Version("60b5824af5d4c7f4", method=1)
    assert today("echo", released) is released

    save("echo/Thumbs.db", "")
    with_ignored_files = Version(fingerprint(submission(Path("echo")), (), method=1), method=1)
    assert with_ignored_files != released and today("echo", with_ignored_files) is with_ignored_files
    save("echo/bot.py", "")
    assert today("echo", with_ignored_files).method == 4


@pytest.mark.parametrize("method", [1, 2, 3])
def test_a_built_in_changes_when_its_play_does(monkeypatch, method):
    bot = BuiltinBot("tactician", strategy="tactician")
    before = Version(fingerprint(bot, (), method), method)
    monkeypatch.setattr(strategies_for("holdup")["tactician"], "revision", 2)
    assert version_of(bot, (), before) != before


def test_identical_bots_in_different_folders_are_found():
    bots = [write_bot("a"), write_bot("b", manifest=COMMAND + "entrant: 2"), write_bot("c", "other")]
    twins = [BuiltinBot(name, strategy="random") for name in ("random", "random-2")]
    warnings = []
    survey(Config().with_bots([*map(submission, bots), *twins]), RunEnvironment()).warn_of_identical(warnings.append)
    assert warnings == ["a and b are identical: they have the same files and settings."]
