"""The term that docs/guides/running-a-course.md walks through can be run just as it is written."""

import csv
import re
import shutil
import zipfile
from pathlib import Path

import pytest
from support.command import FIRST_LEGAL, rows_by_name, sevenup_json, write
from support.examples import commands, run
from support.manual import blocks
from support.tournaments import LAST_LEGAL, assert_as_scheduled, plan_of

PAGE = "running-a-course.md"
SMALL_TABLES = "players: 2\nmax_tables: 7\n"
"""Starting the bots for each table and rotation is most of the cost."""
FIRST_NAMES = ("Annika", "Bogdan")
LAST_NAMES = ("Okafor", "Lindqvist", "Nakamura")
PEOPLE = [f"{first} {last}" for first in FIRST_NAMES for last in LAST_NAMES]


def id_of(person, week):
    return 7_654_000 + 100 * week + PEOPLE.index(person)


def download(week, people):
    """A bulk download from Moodle, in which each entrant handed in one script."""
    with zipfile.ZipFile(f"week-{week}.zip", "w") as archive:
        for person in people:
            source = f"# By {person} in week {week}\n{FIRST_LEGAL if week % 2 else LAST_LEGAL}"
            archive.writestr(f"{person}_{id_of(person, week)}_assignsubmission_file/bot.py", source)


def marks():
    with Path("feedback/marks.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["person"]: row for row in csv.DictReader(file)}


@pytest.mark.slow
def test_a_lecturers_term(sandbox_works):
    for text in blocks(PAGE, "yaml"):
        write(text.split()[1], re.sub(r"deals: \d+", "deals: 1", text) + SMALL_TABLES)
    steady, leaver, cheat, latecomer, *_ = PEOPLE
    download(1, [person for person in PEOPLE if person != latecomer])
    download(2, [steady, latecomer])
    download(3, [steady])
    said = []
    for words in commands(PAGE):
        if "week-2.zip" in words:
            shutil.rmtree(f"entries/{marks()[leaver]['name']}")
            header, *lines = Path("feedback/marks.csv").read_text(encoding="utf-8").splitlines()
            write("feedback/marks.csv", "\n".join([f"{header},week 1", *(f"{line},B+" for line in lines)]))
        if "--disqualify" in words:
            words[-1] = marks()[cheat]["name"]
        quicker = ["--review", "0"] if words[0] == "feedback" else []
        said.append(run(words + quicker))

    league = sevenup_json("standings", "runs/league")
    assert said[0] == f"Commitment: {league['commitment']}\n"
    assert rows_by_name(league)["tactician"]["rank"] is None and plan_of("runs/league").closed
    rows = marks()
    versions = {person: row["version"] for person, row in rows.items()}
    assert versions == dict.fromkeys(["", *PEOPLE], "1") | {steady: "3", leaver: ""}
    assert (rows[steady]["entrant"], rows[steady]["platform_id"]) == (str(id_of(steady, 1)), str(id_of(steady, 3)))
    assert [person for person, row in rows.items() if row["week 1"] != "B+"] == [latecomer]
    assert steady in Path("feedback", rows[steady]["folder"], "index.html").read_text(encoding="utf-8")
    finalists = plan_of("runs/cup").stage("Final").finalists
    assert len(finalists) >= 4 and not {"tactician", rows[cheat]["name"]} & set(finalists)
    assert_as_scheduled("runs/league")
    assert_as_scheduled("runs/cup")
    private = [*FIRST_NAMES, *LAST_NAMES, *(str(id_of(person, week)) for person in PEOPLE for week in (1, 2, 3))]
    for file in filter(Path.is_file, Path("site").rglob("*")):
        assert not re.search("|".join(private), file.read_text(encoding="utf-8"), re.IGNORECASE), file
