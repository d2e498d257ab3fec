"""The term that docs/guides/running-a-course.md walks through can be run just as it is written."""

import csv
import re
import shutil
import zipfile
import zlib
from pathlib import Path

import pytest
from support.command import FIRST_LEGAL, rows_by_name, sevenup_json, write
from support.examples import commands, run
from support.manual import blocks
from support.tournaments import LAST_LEGAL, assert_as_scheduled, plan_of

PAGE = "running-a-course.md"
SMALL_TABLES = "players: 2\nmax_tables: 4\n"
"""Starting the bots for each table and rotation is most of the cost."""


def download(name, **sources):
    """A bulk download from Canvas, in which each entrant handed in one script."""
    with zipfile.ZipFile(name, "w") as archive:
        for entrant, source in sources.items():
            archive.writestr(f"{entrant}_{zlib.crc32(entrant.encode())}_207797_bot.py", f"# By {entrant}\n{source}")


@pytest.mark.slow
def test_a_lecturers_term(sandbox_works):
    for text in blocks(PAGE, "yaml"):
        write(text.split()[1], re.sub(r"deals: \d+", "deals: 1", text) + SMALL_TABLES)
    unchanged = {"bob": FIRST_LEGAL, "mallory": FIRST_LEGAL}
    download("week-1.zip", alice=FIRST_LEGAL, dan=FIRST_LEGAL, **unchanged)
    download("week-2.zip", alice=LAST_LEGAL, erin=LAST_LEGAL, **unchanged)
    said = []
    for words in commands(PAGE):
        if "week-2.zip" in words:
            shutil.rmtree("entries/dan")
        quicker = ["--review", "0"] if words[0] == "feedback" else []
        said.append(run(words + quicker))

    league = sevenup_json("standings", "runs/league")
    assert said[0] == f"Commitment: {league['commitment']}\n"
    versions = {name: row["version"] for name, row in rows_by_name(league).items()}
    assert versions == {"tactician": 1, "alice": 2, "bob": 1, "mallory": 1, "erin": 1}
    assert plan_of("runs/league").closed
    assert sorted(plan_of("runs/cup").stage("Final").finalists) == ["alice", "bob", "erin", "tactician"]
    assert_as_scheduled("runs/league")
    assert_as_scheduled("runs/cup")
    with Path("feedback/marks.csv").open(encoding="utf-8-sig") as marks:
        assert {"alice", "bob", "erin"} <= {cell for row in csv.reader(marks) for cell in row}
