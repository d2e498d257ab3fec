"""An entrant keeps one bot and one label for the whole term."""

import csv
import shutil
from pathlib import Path

import pytest
from support.archives import files_in, save, zip_bytes
from support.command import FIRST_LEGAL, rows_by_name, sevenup, sevenup_json, write_config
from support.released import RELEASED

from sevenup_cli.bots.manifest import submission


def hand_in(*people, flags=(), status=0, code=None):
    """Import a download. A name with a space or a capital is Moodle's, and any other is Canvas's."""
    files = {
        f"{who}_501_bot.py" if who.islower() else f"{who}_assignsubmission_file/bot.py": code or f"{FIRST_LEGAL}# {who}"
        for who in people
    }
    return sevenup(
        "import", save("week.zip", zip_bytes(files)), "--out", "entries", "--real-names", *flags, status=status
    )


def labels():
    return {folder.name: submission(folder).entrant for folder in Path("entries").glob("[!.]*")}


def author_of(name):
    return Path("entries", name, "bot.py").read_text().rpartition("# ")[2]


def test_new_ids_and_late_downloads_make_no_second_entrant():
    hand_in("Ann_1", "Bob_2", "Cy_3")
    for download in (["Ann_11"], ["Ann_11", "Cy_13"], ["Bob_22", "Cy_23"], ["Bob_12"], ["Ann Married_11"]):
        hand_in(*download)
        assert labels() == {"ann": "1", "bob": "2", "cy": "3"}
    assert list(map(author_of, ["ann", "bob", "cy"])) == ["Ann Married_11", "Bob_22", "Cy_23"]


def test_the_same_bytes_under_a_new_id_are_unchanged():
    hand_in("Ann_1", code="same")
    assert "1 unchanged" in hand_in("Ann_11", code="same").stdout


def test_a_canvas_group_may_be_filed_under_any_member():
    hand_in("fern_41", "moss_51")
    hand_in("fern_42", "moss_52")
    assert labels() == {"fern": "41", "moss": "51"} and author_of("fern") == "fern_42"
    assert "fits fern (41) and moss (51)" in hand_in("moss_42", status=1).stdout


def test_namesakes_fail_alone_until_the_organiser_says_who_is_who():
    hand_in("Ann_1", "Ann_2", "Bob_3")
    week_2 = ("Ann_11", "Ann_12", "Bob_13")
    said = hand_in(*week_2, status=1).stdout
    assert "1 changed, 2 failed" in said and "fits ann (1) and ann-2 (2)" in said and author_of("ann") == "Ann_1"
    hand_in(*week_2, flags=["--as", "ann=12", "--as", "ann-2=11"])
    assert "3 unchanged" in hand_in(*week_2).stdout
    assert labels() == {"ann": "1", "ann-2": "2", "bob": "3"} and author_of("ann") == "Ann_12"


def test_a_late_namesake_is_a_new_entrant_once_the_first_is_accounted_for():
    hand_in("Ann_1")
    assert "2 failed" in hand_in("Ann_11", "Ann_12", status=1).stdout
    hand_in("Ann_11", "Ann_12", flags=["--as", "ann=11"])
    assert labels() == {"ann": "1", "ann-2": "12"}


@pytest.mark.parametrize(("who", "name"), [("Ann Lee_1", "ann-lee"), ("leeann_1", "leeann")])
def test_an_emailed_file_is_never_a_second_entrant_in_silence(who, name):
    hand_in(who)
    assert f"fits {name} (1)" in sevenup("import", save("Ann Lee.py", ""), "--out", "entries", status=1).stdout
    sevenup("import", save("bot.py", "# emailed"), "--out", "entries", "--as", name)
    assert labels() == {name: "1"} and author_of(name) == "emailed"
    assert "a new entrant: if it is not" in sevenup("import", save("bot.py", ""), "--out", "entries").stdout
    assert author_of(name) == "emailed"


@pytest.mark.parametrize(
    ("answers", "cause"),
    [
        (["ann"], "takes one submission"),
        (["anne=11"], "Did you mean 'ann'"),
        (["ann=99"], "there is no id"),
        (["ann=11", "ann=12"], "two submissions"),
        (["ann=11", "bob=11"], "two entrants"),
    ],
)
def test_a_wrong_answer_changes_nothing(answers, cause):
    hand_in("Ann_1", "Bob_2")
    before = files_in("entries")
    assert cause in hand_in("Ann_11", "Bob_12", flags=[f"--as={answer}" for answer in answers], status=2).stderr
    assert files_in("entries") == before


def test_an_entry_whose_record_is_lost_is_not_doubled():
    hand_in("Ann_1")
    shutil.rmtree("entries/.imported")
    assert "fits ann" in hand_in("Ann_1", status=1).stdout
    assert "1 unchanged" in hand_in("Ann_1", flags=["--as", "ann"]).stdout and labels() == {"ann": "1"}


def test_entries_of_release_1_1_keep_their_labels_and_their_edits():
    shutil.copytree(RELEASED / "format-2/entries", "entries")
    edited = Path("entries/ann-lee/bot.yaml")
    edited.write_text(edited.read_text().replace("101", "s0101") + "options: {depth: 2}\n")
    hand_in("Ann Lee_201")
    assert labels() == {"ann-lee": "s0101", "bob-roy": "102", "cy-diaz": "103", "di-wu": "104"}
    assert author_of("ann-lee") == "Ann Lee_201" and "depth" in edited.read_text()


def test_another_guess_for_the_same_files_is_no_change_until_it_is_asked_for():
    shutil.copytree(RELEASED / "format-2/entries", "entries")
    manifest, code = Path("entries/ann-lee/bot.yaml"), Path("entries/ann-lee/bot.py").read_text()
    manifest.write_text(manifest.read_text().replace("python3", "python3 -u"))
    assert "1 unchanged" in hand_in("Ann Lee_201", code=code).stdout and "-u" in manifest.read_text()
    hand_in("Ann Lee_201", code=code, flags=["--overwrite", "ann-lee"])
    assert "-u" not in manifest.read_text()


@pytest.mark.slow
def test_a_new_assignment_updates_the_run_and_gives_one_row_of_marks_each():
    config = write_config(bots=["entries/*"], deals=1, workers=1, limits={"move_time": 60})
    hand_in("Ann_1", "Bob_2")
    sevenup("tournament", config, "--out", "run")
    hand_in("Ann_11", "Bob_12")
    rows = rows_by_name(sevenup_json("tournament", config, "--out", "run", "--update"))
    assert {name: row["version"] for name, row in rows.items()} == {"ann": 2, "bob": 2}
    sevenup("feedback", "run", "--out", "feedback", "--review", 0)
    marks = csv.DictReader(Path("feedback/marks.csv").read_text(encoding="utf-8-sig").splitlines())
    assert sorted(row["entrant"] for row in marks) == ["1", "2"]
