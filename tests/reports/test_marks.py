"""marks.csv keeps what the organiser adds to it, and alone holds the private remarks."""

import csv
import io
import shutil
from pathlib import Path

import numpy as np
import pytest
from support.archives import files_in, save, zip_bytes
from support.command import FIRST_LEGAL, sevenup, write_config
from support.leagues import simulated_batch
from support.released import RELEASED
from support.tournaments import LAST_LEGAL

from sevenup_cli.storage.store import Store, read_store

MARKS = Path("feedback/marks.csv")
GRADES = {"random": "très bien, -1\nsee me", "greedy": "-2"}


def feedback(run="run", status=0):
    return sevenup("feedback", run, "--out", "feedback", "--review", 0, status=status)


def table():
    return list(csv.reader(io.StringIO(MARKS.read_text(encoding="utf-8-sig"))))


def column(heading):
    header, *rows = table()
    return {row[header.index("name")]: row[header.index(heading)] for row in rows}


def save_table(rows, encoding="utf-8", delimiter=","):
    with MARKS.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(rows)
    return MARKS.read_bytes()


@pytest.fixture
def league():
    sevenup("tournament", write_config(bots=["random", "greedy"], deals=1, players=2), "--out", "run")
    feedback()


@pytest.mark.parametrize(("encoding", "delimiter"), [("utf-8-sig", ","), ("cp1252", ";"), ("utf-16", "\t")])
def test_grades_stay_with_their_bots_from_week_to_week(league, encoding, delimiter):
    header, *rows = table()
    edited = save_table([["grade", *header], *([GRADES[row[1]], *row] for row in reversed(rows))], encoding, delimiter)
    sevenup("tournament", write_config(bots=["random", "greedy", "tactician"], deals=1, players=2), "--out", "run")
    for _ in range(2):
        feedback()
        assert column("grade") == GRADES | {"tactician": ""}
    assert [file.read_bytes() for file in MARKS.parent.glob("marks-*")] == [edited]


def test_a_title_and_respelt_headings_lose_no_grade(league):
    header, *rows = table()
    save_table([["Autumn term"], [], [*map(str.title, header), "grade"], *([*row, GRADES[row[1]]] for row in rows)])
    feedback()
    assert column("grade") == GRADES and table()[0] == [*header, "grade"]


def test_a_changed_cell_is_kept_in_a_copy_each_time(league):
    copies = []
    for word in ("first", "second"):
        header, first, second = table()
        copies.append(save_table([header, [*first[:-1], word], second]))
        assert "is kept as marks-earlier" in feedback().stderr
    assert sorted(file.read_bytes() for file in MARKS.parent.glob("marks-*")) == sorted(copies)


def test_a_grade_without_a_heading_or_without_a_bot_is_kept(league):
    header, first, second = table()
    save_table([header, [*first, "A"], second, ["007", "no bot", *[""] * (len(header) - 2), "C"]])
    feedback()
    assert column("added") == {first[1]: "A", second[1]: "", "no bot": "C"}


def test_the_marks_of_an_earlier_release_keep_their_added_columns():
    shutil.copytree(RELEASED / "format-3/course", "run")
    shutil.copytree(RELEASED / "format-3/course-feedback", "feedback")
    header, *rows = table()
    save_table([[*header, "remarks"], *([*row, f"seen {row[1]}"] for row in rows)])
    for _ in range(2):
        feedback()
        assert column("remarks-2") == {row[1]: f"seen {row[1]}" for row in rows}


@pytest.mark.parametrize("is_of_an_earlier_release", [False, True])
def test_the_feedback_of_two_runs_is_not_mixed(league, is_of_an_earlier_release):
    if is_of_an_earlier_release:
        shutil.rmtree("feedback")
        shutil.copytree(RELEASED / "format-3/course-feedback", "feedback")
    sevenup("match", "random", "tactician", "--deals", 1, "--out", "other")
    before = files_in("feedback")
    assert "another run" in feedback("other", status=2).stderr
    assert "one entrant's" in sevenup("feedback", "other", "--out", "feedback/greedy", status=2).stderr
    assert files_in("feedback") == before


def assert_private(remark):
    sevenup("publish", "run", "--out", "site", "--final")
    shared = files_in("site") | {name: data for name, data in files_in("feedback").items() if name != MARKS.name}
    assert [name for name, data in shared.items() if remark.encode() in data] == []


@pytest.mark.slow
def test_a_copy_of_any_version_is_remarked_on_in_private(brief_pages):
    config = write_config(bots=["entries/*"], deals=1, players=2, workers=1, limits={"move_time": 60})
    weeks = [
        {"Ann_1/a.py": FIRST_LEGAL, "Bob_2/a.py": f"{FIRST_LEGAL}# Bob"},
        {"Ann_11/a.py": LAST_LEGAL, "Bob_12/a.py": FIRST_LEGAL, "Cy_13/other name.py": LAST_LEGAL},
    ]
    for flags, week in zip([[], ["--update"]], weeks, strict=True):
        files = {name.replace("/", "_assignsubmission_file/"): text for name, text in week.items()}
        sevenup("import", save("week.zip", zip_bytes(files)), "--out", "entries", "--real-names")
        said = sevenup("tournament", config, "--out", "run", *flags)
    assert "bob: identical to version 1 of ann" in said.stderr and "identical" not in said.stdout
    feedback()
    assert column("remarks") == {
        "ann": "identical to submission 1 of cy; its version 1 is identical to version 2 of bob",
        "bob": "identical to version 1 of ann",
        "cy": "identical to submission 2 of ann",
    }
    assert column("platform_id") == {"ann": "11", "bob": "12", "cy": "13"} and column("entrant")["ann"] == "1"
    assert_private("identical to")


@pytest.mark.slow
def test_a_name_that_a_students_bot_writes_is_shown_only_to_that_student():
    signed = FIRST_LEGAL.replace('["legal"][0]', """["legal"][0] + " by Ann O'Lee" """)
    sevenup(
        "import", save("week.zip", zip_bytes({"Ann O'Lee_1_assignsubmission_file/a.py": signed})), "--out", "entries"
    )
    sevenup("tournament", write_config(bots=["random", "entries/*"], deals=1, limits={"move_time": 60}), "--out", "run")
    sevenup("publish", "run", "--out", "site")
    feedback()
    (own,) = (folder.name for folder in Path("entries").glob("[!.]*"))
    assert b"by Ann" in files_in("feedback")[f"{own}/games.jsonl"]
    assert b"it played [text], but" in files_in("site")["games.jsonl"]
    for data in [*files_in("site").values(), *files_in("feedback/random").values()]:
        assert b"by Ann" not in data


def test_a_drop_beside_one_rival_is_remarked_on_in_private(monkeypatch):
    """The sums of each batch are replaced, so that `helper` has a handicap at the tables of `friend`."""
    names = ["friend", "helper", "a", "b", "c", "d"]
    sevenup(
        "tournament",
        write_config(bots=[{"name": name, "builtin": "random"} for name in names], deals=1),
        "--out",
        "run",
    )
    rng = np.random.default_rng(1)
    with read_store(Path("run")) as store:
        tables = [batch.table for batch in store.counted()]
    batches = [simulated_batch(rng, one, 100, {("helper", 1): -300 * ("friend" in one.names)}) for one in tables]
    monkeypatch.setattr(Store, "counted", lambda store: iter(batches))
    monkeypatch.setattr("sevenup_cli.reports.page.sample_games", lambda *_: [])  # No games stand behind these sums.
    said = sevenup("standings", "run")
    assert "- helper: it beat 1" in said.stderr and "at its table" not in said.stdout
    feedback()
    remarks = {name: remark for name, remark in column("remarks").items() if remark}
    assert list(remarks) == ["helper"] and "in 2,400 games with friend at its table" in remarks["helper"]
    assert "without helper" in sevenup(*remarks["helper"].rpartition("run: sevenup ")[2].split()).stdout
    assert_private("at its table")
