"""An entrant's submissions only move forward, none is lost, and their name stays private."""

import itertools
import os
import shutil
import tempfile
import time
import zipfile
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule
from support.archives import save
from support.command import FIRST_LEGAL, exported, sevenup, unless_sandboxed, write_config
from support.released import RELEASED
from support.tournaments import LAST_LEGAL

from sevenup_cli.submissions.entrants import KEPT_SUBMISSIONS, Ledger
from sevenup_cli.submissions.importing import import_entries
from sevenup_cli.util.files import is_in_imported_entry

ENTRIES = Path("entries")
DAY = 24 * 60 * 60
START = time.mktime((2025, 9, 1, 12, 0, 0, 0, 0, -1))


def download(path, files):
    """`files` gives the text of each file and the day of the term that is its date, by its name."""
    with zipfile.ZipFile(path, "w") as archive:
        for name, (text, day) in files.items():
            archive.writestr(zipfile.ZipInfo(name, time.localtime(START + day * DAY)[:6]), text)
    return Path(path)


def emailed(path, text, day):
    os.utime(save(path, text), (START + day * DAY,) * 2)
    return Path(path)


def moodle(id_, who="Ann Lee"):
    return f"{who}_{id_}_assignsubmission_file/bot.py"


def canvas(file_id):
    return f"leeann_41_{file_id}_bot.py"


def hand_in(name, text, day, **flags):
    """Import one file, in a download unless it is called `bot.py`. Returns its row."""
    if name == "bot.py":
        (owner,) = bots()
        (row,) = import_entries([emailed(name, text, day)], ENTRIES, owners={"": owner}, **flags).rows
    else:
        (row,) = import_entries([download("week.zip", {name: (text, day)})], ENTRIES, **flags).rows
    return row


def bots(entries=ENTRIES):
    return {folder.name: (folder / "bot.py").read_text() for folder in entries.glob("[!.]*")}


def kept(entries=ENTRIES):
    return {file.read_text() for file in (entries / KEPT_SUBMISSIONS).glob("*/*/bot.py")}


@pytest.mark.parametrize(
    ("steps", "newest"),
    [
        ([(moodle(1), "a", 1), (moodle(2), "b", 8), (moodle(1), "a", 9)], "b"),
        ([(moodle(2), "b", 8), (moodle(1), "a", 1)], "b"),
        ([(moodle(2), "b", 8), (moodle(1), "a", 8.5)], "b"),
        ([(moodle(1), "a", 1), (moodle(2), "b", 8), (moodle(1), "late", 12)], "b"),
        ([(moodle(9), "a", 1), (moodle(2), "b", 8), (moodle(9), "a", 12)], "b"),
        ([(moodle(1), "a", 1), (moodle(2), "b", 8), (moodle(3), "a", 15)], "a"),
        ([(moodle(1), "a", 1), (moodle(3), "a", 15), (moodle(2), "b", 8)], "a"),
        ([(moodle(1), "a", 1), (moodle(1), "b", 8), (moodle(1), "a", 1)], "b"),
        ([(moodle(1), "a", 1), (moodle(1), "b", 8), (moodle(1), "a", 15)], "a"),
        ([(moodle(1), "a", 1), ("bot.py", "fix", 2), (moodle(1), "a", 3)], "fix"),
        ([(moodle(1), "a", 1), ("bot.py", "fix", 10), (moodle(2), "b", 8)], "fix"),
        ([(moodle(1), "a", 1), ("bot.py", "fix", 2), (moodle(2), "b", 8), ("bot.py", "fix", 2)], "b"),
        ([(canvas(600), "b", 8), (canvas(500), "a", 20)], "b"),
        ([(canvas(500), "a", 1), (canvas(600), "b", 1), (canvas(700), "a", 1)], "a"),
    ],
)
def test_the_newest_submission_counts_and_all_are_kept(steps, newest):
    for step in steps:
        row = hand_in(*step)
    assert list(bots().values()) == [newest] and kept() == {text for _, text, _ in steps}
    assert (row.status == "older") == (steps[-1][1] != newest)


def test_the_organiser_can_go_back():
    name = hand_in(moodle(1), "a", 1).name
    hand_in(moodle(2), "b", 8)
    assert hand_in(moodle(1), "a", 1, overwrite=[name]).status == "changed" and bots() == {name: "a"}


def test_an_entry_of_an_earlier_release_is_kept_and_not_rolled_back():
    shutil.copytree(RELEASED / "format-3/entries", ENTRIES)
    entry = ENTRIES / "ann-lee/bot.py"
    released = entry.read_text()
    assert hand_in(moodle(1), "old", 1).status == "older" and entry.read_text() == released
    assert hand_in(moodle(201), "new", 8).name == "ann-lee" and entry.read_text() == "new"
    assert kept() == {released, "old", "new"}


def test_an_entry_is_kept_with_the_edits_that_it_played_with():
    name = hand_in(moodle(1), "a", 1).name
    save(ENTRIES / name / "fix.py", "mine")
    hand_in(moodle(2), "b", 8)
    assert (ENTRIES / KEPT_SUBMISSIONS / name / "1-edited/fix.py").read_text() == "mine"


def test_a_pseudonym_does_not_follow_from_the_download():
    source = download("week.zip", {moodle(1): ("a", 1)})
    rows = [import_entries([source], Path(f"entries-{number}")).rows[0] for number in range(8)]
    assert len({row.name for row in rows}) > 1 and {row.person for row in rows} == {"Ann Lee"}


def test_a_namesake_can_be_named_new_only_once():
    hand_in(moodle(1), "a", 1)
    for _ in range(2):
        hand_in(moodle(2), "b", 8, owners={"2": "new"})
    assert sorted(bots().values()) == ["a", "b"]


def test_an_emailed_file_is_matched_to_the_person_behind_a_pseudonym():
    name = hand_in(moodle(1), "a", 1).name
    assert f"fits {name} (1)" in import_entries([save("ann-lee.py", "")], ENTRIES).rows[0].note


def test_a_real_name_is_no_device_on_windows():
    assert hand_in(moodle(1, "Con"), "a", 1, real_names=True).name == "con-2"


def test_a_folder_that_was_renamed_and_edited_is_asked_about():
    name = hand_in(moodle(1), "a", 1).name
    save((ENTRIES / name).rename(ENTRIES / "otter") / "bot.py", "edited")
    assert "If you renamed" in hand_in(moodle(2), "b", 8).note
    assert "If you renamed" in hand_in("bot.py", "c", 9).note and list(bots()) == ["otter"]
    row = hand_in(moodle(2), "b", 8, owners={"2": "otter"}, overwrite=["otter"])
    assert row.entrant == "1" and bots() == {"otter": "b"} and list(Ledger(ENTRIES).entrants) == ["otter"]


def test_a_copy_of_an_earlier_submission_is_named():
    name = hand_in(moodle(1), "a", 1).name
    hand_in(moodle(2), "b", 8)
    assert f"identical to submission 1 of {name}" in hand_in(moodle(3, "Bob Roy"), "a", 8).note


@pytest.mark.slow
def test_an_old_game_is_replayed_with_the_code_that_played_it():
    config = write_config(bots=["random", "entries/*"], deals=1, limits={"move_time": 60})
    name = hand_in(moodle(1), FIRST_LEGAL, 1).name
    sevenup("tournament", config, "--out", "run")
    game = exported("run")[0]
    hand_in(moodle(2), LAST_LEGAL, 8)
    sevenup("tournament", config, "--out", "run", "--update")
    first = ENTRIES / KEPT_SUBMISSIONS / name / "1"
    assert is_in_imported_entry(first), "it is a stranger's code, and needs the sandbox"
    replay = ["replay", "run", "--game", game["id"], "--seat", game["seats"].index(name), *unless_sandboxed()]
    assert sevenup(*replay, "--bot", first).stdout != sevenup(*replay, "--bot", ENTRIES / name, status=None).stdout
    sevenup("feedback", "run", "--out", "feedback", "--review", 0)
    assert "Version 1 (submission 1)" in Path("feedback", name, "index.html").read_text(encoding="utf-8")


PEOPLE = ("Ann Lee", "Bob Roy", "Cy Diaz")
WEEKS = st.integers(0, 4)
STEPS_BEFORE_INTERRUPTION = st.none() | st.integers(0, 12)


class Term(RuleBasedStateMachine):
    """Entrants hand in on day 0 of each week, and email on day 3. In week 3 they go back to their code of week 0."""

    def __init__(self):
        super().__init__()
        self.home = Path(tempfile.mkdtemp(dir="."))
        self.entries = self.home / "entries"
        self.handed_in = {}
        self.names = {}
        self.numbers = itertools.count()

    def run(self, source, steps, **flags):
        """Import. If that is interrupted after some `steps`, run it again, as the manual says."""
        left = itertools.count(steps or 0, -1)

        def failing(move):
            def move_or_stop(*paths):
                if next(left) == 0:
                    raise KeyboardInterrupt
                return move(*paths)

            return move_or_stop

        if steps is not None:
            moves = {"rename": failing(Path.rename), "replace": failing(Path.replace)}
            with patch.multiple(Path, **moves), suppress(KeyboardInterrupt):
                import_entries([source], self.entries, **flags)
        rows = import_entries([source], self.entries, **flags).rows
        assert "failed" not in [row.status for row in rows], rows
        for row in rows:
            assert self.names.setdefault(row.person, row.name) == row.name

    @rule(week=WEEKS, people=st.sets(st.sampled_from(PEOPLE), min_size=1), steps=STEPS_BEFORE_INTERRUPTION)
    def import_a_download(self, week, people, steps):
        files = {}
        for person in sorted(people):
            text = f"# {person} {week % 3}"
            files[moodle(100 * (week + 1) + PEOPLE.index(person), person)] = (text, 7 * week)
            self.handed_in.setdefault(person, {})[7 * week] = text
        self.run(download(self.home / "week.zip", files), steps)

    @precondition(lambda self: self.names)
    @rule(week=WEEKS, data=st.data(), steps=STEPS_BEFORE_INTERRUPTION)
    def import_an_emailed_file(self, week, data, steps):
        person = data.draw(st.sampled_from(sorted(self.names)))
        text = self.handed_in[person][7 * week + 3] = f"# {person} by email {week}"
        self.run(emailed(self.home / "bot.py", text, 7 * week + 3), steps, owners={"": self.names[person]})

    @precondition(lambda self: self.names)
    @rule(data=st.data())
    def rename_a_folder(self, data):
        person = data.draw(st.sampled_from(sorted(self.names)))
        name = f"renamed-{next(self.numbers)}"
        (self.entries / self.names[person]).rename(self.entries / name)
        self.names[person] = name

    @invariant()
    def each_entrant_has_one_bot_which_is_their_newest(self):
        assert bots(self.entries) == {self.names[person]: own[max(own)] for person, own in self.handed_in.items()}

    @invariant()
    def every_submission_is_kept(self):
        assert kept(self.entries) == {text for own in self.handed_in.values() for text in own.values()}

    def teardown(self):
        shutil.rmtree(self.home)


Term.TestCase.settings = settings(max_examples=settings().max_examples // 2, stateful_step_count=15)
TestTerm = pytest.mark.slow(Term.TestCase)
