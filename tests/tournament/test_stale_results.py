"""A stored match or comparison never shows old games for new code."""

import importlib
import sys
import threading

import pytest
from support.command import rows_by_name, sevenup, sevenup_json, write

from sevenup_cli import Bot, run_match

QUICK = ("--workers", 1, "--move-time", 60, "--sandbox", "off", "--seed", 1, "--out", "run")
CLASS = "from sevenup_cli import Bot\n{}\nclass Mine({}):\n    def choose(self, seen):\n        {}\n"
USES_HELPER = CLASS.format("from helper import pick", "Bot", "return pick(seen.legal)")


def test_a_bot_without_a_folder_is_played_again_after_its_helper_was_edited():
    write("bot.py", USES_HELPER)
    for answer, faults in (("legal[0]", 0), ("'not a card'", 2)):
        write("helper.py", f"def pick(legal): return {answer}")
        standings = sevenup_json("match", "bot.py:Mine", "random", "--deals", 1, *QUICK)
        assert rows_by_name(standings)["Mine"]["faults"] == faults
    again = run_match(["bot.py:Mine", "random"], deals=1, move_time=60, sandbox="off", workers=1, out="run")
    assert {row.name: row.version for row in again.standings} == {"Mine": 3, "random": 1}
    assert "no way to tell whether the code of Mine has changed" in again.warnings[0]


@pytest.mark.parametrize("words", [("match", "--best-of", 1), ("compare", "--max-deals", 1)])
def test_a_series_or_a_comparison_resumes_only_a_bot_with_a_folder(words):
    write("mine/bot.py", USES_HELPER)
    write("mine/helper.py", "def pick(legal): return legal[0]")
    write("mine/bot.yaml", "python: bot.py:Mine")
    bare = (*words, "mine/bot.py:Mine", "random", *QUICK)
    sevenup(*bare, status=None)
    assert "cannot be resumed" in sevenup(*bare, status=2).stderr
    whole = (*words, "mine", "random", *QUICK, "--out", "other")
    first = sevenup(*whole, status=None)
    assert sevenup(*whole, status=first.returncode).stdout == first.stdout != ""


PICK = "def pick(legal): return legal[{}]"
EDITS = {
    "a function": (USES_HELPER, PICK),
    "a module": (CLASS.format("import helper", "Bot", "return helper.pick(seen.legal)"), PICK),
    "a constant": (USES_HELPER, "INDEX = {}\ndef pick(legal): return legal[INDEX]"),
    "a closure": (USES_HELPER, "pick = (lambda index: lambda legal: legal[index])({})"),
    "a cached function": (USES_HELPER, f"import functools\n@functools.cache\n{PICK}"),
    "an object": (USES_HELPER, "class Picker:\n def __call__(self, legal): return legal[{}]\npick = Picker()"),
    "a private attribute": (
        CLASS.format("from helper import Base", "Bot, Base", "return seen.legal[self._index]"),
        "class Base:\n _index = {}",
    ),
}


@pytest.fixture
def version_played(tmp_path, monkeypatch):
    """Load a class and its helper afresh, as a new process would, and play a stored match."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def play(source, helper):
        write("my_bot.py", source)
        write("helper.py", helper)
        importlib.invalidate_caches()
        try:
            result = run_match([importlib.import_module("my_bot").Mine, "random"], deals=1, out="run")
        finally:
            del sys.modules["my_bot"], sys.modules["helper"]
        return next(row.version for row in result.standings if row.name == "Mine")

    return play


@pytest.mark.parametrize(("source", "helper"), EDITS.values(), ids=EDITS)
def test_a_class_is_resumed_until_something_that_it_uses_is_edited(source, helper, version_played):
    assert [version_played(source, helper.format(index)) for index in (0, 0, -1)] == [1, 1, 2]


def test_a_class_that_imports_as_it_plays_is_never_resumed(version_played):
    source = CLASS.format("", "Bot", "import helper; return helper.pick(seen.legal)")
    assert [version_played(source, PICK.format(0)) for _ in range(2)] == [1, 2]


def test_an_object_that_cannot_be_read_is_never_resumed():
    class Locked(Bot):
        lock = threading.Lock()

        def choose(self, observation):
            return observation.legal[0]

    results = [run_match([Locked, "random"], deals=1, out="run") for _ in range(2)]
    assert [max(row.version for row in result.standings) for result in results] == [1, 2]
