"""On the real command, names stay text in every format, and the table fits the terminal."""

import csv
import io
import os
import re
from pathlib import Path

import pytest
from support.command import FIRST_LEGAL, sevenup, sevenup_json, write_bot, write_config
from support.runs import builtins
from wcwidth import wcswidth

NAMES = ["=1+1", "a|b", "七並べ名人", "007", "<b>*x*</b>", "::error::x", "\x1b[31mred", "1e3"]


pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("names")
    bots = [{"name": name, "builtin": "random"} for name in NAMES]
    config = write_config(folder / "league.yaml", bots=bots, players=2, deals=10, workers=1, name="::warning::")
    sevenup("tournament", config, "--out", folder / "run")
    return folder / "run"


def test_the_table_keeps_its_columns_and_obeys_nothing(run):
    text = sevenup("standings", run).stdout
    rows = text.split("\n\n")[1].splitlines()
    assert len(rows) == 2 + len(NAMES) and len({wcswidth(row) for row in rows}) == 1
    assert " 007 " in text and " 1e3 " in text and "\\x1b[31mred" in text
    assert "\x1b" not in text and not re.search(r"^\s*::", text, re.MULTILINE)


def test_markdown_cells_are_not_broken_or_marked_up(run):
    text = sevenup("standings", run, "--format", "markdown").stdout
    assert {len(re.split(r"(?<!\\)\|", row)) for row in text.split("\n\n")[1].splitlines()} == {11}
    assert r"a\|b" in text and r"\<b\>\*x\*\</b\>" in text and "<b>" not in text
    assert not re.search(r"^\s*::", text, re.MULTILINE)


def test_markdown_puts_what_would_become_a_link_in_a_code_span():
    links = ["www.evil.example", "https://evil.example/a_b", "ann@evil.example", "@ann", "#12"]
    config = write_config(bots=[{"name": name, "builtin": "random"} for name in links], players=5, deals=1)
    text = sevenup("tournament", config, "--format", "markdown").stdout
    assert all(f" `{name}` " in text for name in links)
    assert not re.search("evil|ann|#12", re.sub("`[^`]*`", "", text))


@pytest.mark.parametrize(("command", "column"), [("standings", "name"), ("export", "bot")])
def test_csv_holds_no_formula(run, command, column):
    rows = list(csv.DictReader(io.StringIO(sevenup(command, run, "--format", "csv").stdout)))
    assert {"'=1+1", "a|b", "七並べ名人"} <= {row[column] for row in rows}
    assert command == "export" or float(rows[-1]["elo"]) < 0


def test_json_keeps_names_as_they_are(run):
    assert {"=1+1", "a|b", "七並べ名人", "007"} <= {row["name"] for row in sevenup_json("standings", run)["standings"]}


def test_an_ascii_terminal_gets_no_error(run, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "latin-1")
    assert "\\u4e03" in sevenup("standings", run, env=os.environ).stdout


@pytest.mark.parametrize("amount", [3, 30])
def test_everything_fits_80_columns(amount):
    long = [{"name": f"{'名' * 45}{number}", "builtin": "random"} for number in range(2)]
    config = write_config(bots=[*long, *builtins("random", amount - 2)], players=2, deals=12, max_tables=60, workers=1)
    text = sevenup("tournament", config).stdout
    assert max(map(wcswidth, text.splitlines())) <= 80
    assert re.search("名~名+0 ", text) and re.search("名~名+1 ", text)


def test_a_name_does_not_steer_a_log_file():
    write_bot("mine", "import sys; print('\\x1b[2Jhello', file=sys.stderr)\n" + FIRST_LEGAL)
    bots = [{"name": name, "path": "mine"} for name in ("../x", "X", "x", "/x")]
    sevenup("tournament", write_config(bots=bots, deals=1, sandbox="off"), "--out", "deep/run")
    assert os.listdir("deep") == ["run"] and sorted(os.listdir("deep/run")) == ["bot-copies", "logs", "results.db"]
    logs = list(Path("deep/run/logs").iterdir())
    assert len({log.name.lower() for log in logs}) == 4
    assert all(log.read_text() == "\\x1b[2Jhello\n" * 4 for log in logs)


def test_a_name_that_the_locale_cannot_spell_still_plays():
    env = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    write_bot("mine", FIRST_LEGAL + "print('done', file=sys.stderr)", "command: python3 bot.py\nname: Zoë 七")
    standings = sevenup_json("match", "mine", "random", "--deals", 1, "--move-time", 60, "--out", "run", env=env)
    assert {row["name"] for row in standings["standings"]} == {"Zoë 七", "random"}
    assert [log.read_text() for log in Path("run/logs").iterdir()] == ["done\ndone\n"]
    for words in (["standings", "run"], ["export", "run"], ["replay", "run"], ["report", "run"], ["validate", "mine"]):
        sevenup(*words, env=env)
