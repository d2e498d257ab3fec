"""One field of misbehaving bots, under `tournament` and `validate`, with the sandbox off and on."""

import json
import re
from functools import cache, cached_property
from types import SimpleNamespace
from typing import NamedTuple

import pytest
from support.command import FIRST_LEGAL, exported, rows_by_name, sevenup, sevenup_json, write, write_config
from support.hosted import assert_gone, checks_by_bot, failures, marking, submission, told, with_habit

from sevenup_cli.tournament.run_folder import MAX_LOG

pytestmark = pytest.mark.slow

LIMITS = {
    "silent": {"move_time": "100ms", "startup_time": "500ms"},
    "others": {"move_time": "60s", "startup_time": "60s", "memory": "200MB", "processes": 20},
}
"""The bots that end by running out of time play apart, under limits that are soon reached."""
SILENT = ["unflushed", "slurps", "no-newline", "late", "deaf"]


class Row(NamedTuple):
    """`check` is the one that `validate` fails, and `says` holds patterns that both commands must print."""

    check: str
    kind: str | None
    says: list[str]


GAMES = "games-holdup"
HABITS = {
    "unflushed": Row("handshake", "startup", ["Flush stdout"]),
    "slurps": Row("handshake", "startup", ["line by line, not to its end"]),
    "banner": Row("handshake", "malformed", ["'Welcome to MegaBot 3000'", "log to stderr"]),
    "python-dict": Row("handshake", "malformed", ["a Python dict"]),
    "dies-at-once": Row("handshake", "crash", ["status 1", "ImportError: no such luck"]),
    "no-newline": Row(GAMES, "timeout", ["with no newline", "End each answer with a newline"]),
    "debug-text": Row(GAMES, "malformed", ["'thinking hard'", "log to stderr"]),
    "pretty": Row(GAMES, "malformed", ["pretty-printed"]),
    "wrong-id": Row(GAMES, "malformed", ["wrong 'id'"]),
    "lower-case": Row(GAMES, "illegal", [r"played '\w[cdhs]', but the legal moves were (\w\w), .*meant '\1'"]),
    "index": Row(GAMES, "illegal", [r"legal moves were (\w\w), .*an index, so it probably meant '\1'"]),
    "not-held": Row(GAMES, "illegal", [r"played '7H', but the legal moves were \w\w, ", "not in its hand"]),
    "illegal-then-crash": Row(GAMES, "illegal", ["played 'ZZ'"]),
    "late": Row(GAMES, "timeout", [r"no answer within 0\.1 s", "by the wall clock", "of processor time"]),
    "raises": Row(GAMES, "crash", ["status 1", "ValueError: my strategy is broken"]),
    "signalled": Row(GAMES, "crash", ["signal SIGKILL", "about to fall"]),
    "endless-line": Row(GAMES, "malformed", ["over 64 KiB"]),
    "endless-lines": Row(GAMES, "malformed", ["no 'move'"]),
    "deaf": Row(GAMES, "timeout", ["(?i)read (every line of )?stdin"]),
    "hog": Row(GAMES, "crash", ["memory limit of 200 MB"]),
    "forks": Row(GAMES, "crash", ["limit of 20 processes"]),
    "hostile": Row(GAMES, "illegal", [r"\\x1b\[31m<b>&"]),
}
SCRIPT = "#!/usr/bin/env python3\n" + FIRST_LEGAL
DEFECTS = {
    "misspelt": Row("start", "startup", ["'pyhton3' was not found", "Did you mean 'python3'"]),
    "crlf-shebang": Row("start", "startup", ["ends in CRLF"]),
    "bad-build": Row("build", "startup", ["build exited with status 2", "missing semicolon"]),
    "bad-yaml": Row("manifest", None, [r"bot\.yaml:1", "Did you mean 'command'"]),
    "no-yaml": Row("manifest", None, [r"has no bot\.yaml"]),
}
ROWS = HABITS | DEFECTS
FAULTY = [name for name, row in ROWS.items() if row.check == GAMES]
BROKEN = [name for name in ROWS if name not in FAULTY]
HARMLESS = ["stderr-flood", "children", "stubborn", "spins", "crlf", "shares"]
ODD_PATH = "café à deux"
TWINS = ["twin-a", "twin-b"]


def write_others(folder, mark):
    for habit in (*HABITS, *HARMLESS):
        if habit not in SILENT:
            with_habit(folder / habit, habit, mark)
    with_habit(folder / ODD_PATH, "none", mark)
    for twin in TWINS:
        with_habit(folder / twin, "none", mark, name="twin")
    submission(folder / "misspelt", command="pyhton3 bot.py")
    write(submission(folder / "crlf-shebang", command="./bot.py") / "bot.py", SCRIPT.replace("\n", "\r\n")).chmod(0o755)
    submission(folder / "bad-build", command="./bot", build=["sh", "-c", "echo missing semicolon; exit 2"])
    submission(folder / "bad-yaml", comand="python3 bot.py")
    for name in ("bot.py", "bot_old.py"):
        write(folder / "no-yaml" / name, FIRST_LEGAL)


class Field:
    """A folder of submissions. Each command is run on it once, when a test first needs it."""

    def __init__(self, folder, group, sandbox, mark):
        self.bots, self.run = folder / "field", folder / "run"
        if group == "silent":
            for habit in SILENT:
                with_habit(self.bots / habit, habit, mark)
        else:
            write_others(self.bots, mark)
        with_habit(folder / "healthy", "none", mark)
        settings = {"players": 2, "deals": 1, "schedule": "gauntlet", "sandbox": sandbox, "limits": LIMITS[group]}
        self.config = write_config(folder / "league.yaml", bots=["healthy", "field/*"], workers=2, **settings)
        self.mark = mark

    @cached_property
    def verdicts(self):
        report = sevenup_json("validate", *sorted(self.bots.iterdir()), "--config", self.config, status=1)
        assert_gone(self.mark)
        return checks_by_bot(report)

    @cached_property
    def league(self):
        done = sevenup("tournament", self.config, "--skip-broken", "--out", self.run, "--format", "json")
        assert_gone(self.mark)
        rows = rows_by_name(json.loads(done.stdout))
        return SimpleNamespace(run=self.run, logs=self.run / "logs", rows=rows, warnings=done.stderr)


@pytest.fixture(scope="module")
def fields(tmp_path_factory):
    with marking() as mark:
        yield cache(lambda group, sandbox: Field(tmp_path_factory.mktemp(group), group, sandbox, mark))


@pytest.fixture
def field_of(fields, sandbox):
    """Gives the field in which a bot plays."""
    return lambda name: fields("silent" if name in SILENT else "others", sandbox)


def assert_says(text, row):
    for pattern in row.says:
        assert re.search(pattern, text, re.DOTALL), text


@pytest.mark.parametrize("name", ROWS)
def test_validate_names_the_cause(field_of, name):
    verdicts = field_of(name).verdicts
    (failure,) = failures(verdicts[name])
    assert (failure["name"], failure["fault"]) == ROWS[name][:2], told(failure)
    assert_says(told(failure), ROWS[name])
    assert re.match(rf"sevenup validate \S*/{name} --config ", failure["reproduce"])
    if name in FAULTY:
        assert any(line.startswith('> {"type":"turn"') for line in failure["dialogue"])


@pytest.mark.parametrize("name", [*HARMLESS, ODD_PATH, "twin", "twin-2"])
def test_validate_lets_the_harmless_play(field_of, name):
    verdicts = field_of(name).verdicts
    failed = [check["name"] for check in failures(verdicts[name])]
    assert failed == (["clean-exit"] if name == "stubborn" else [])
    assert verdicts[name][GAMES]["status"] == "pass"


@pytest.mark.parametrize("name", BROKEN)
def test_tournament_names_the_broken_before_play(field_of, name):
    league = field_of(name).league
    (problem,) = re.findall(rf"^- {name}: (.*(?:\n  \|.*)*)", league.warnings, re.MULTILINE)
    assert problem.startswith(ROWS[name].kind or "")
    assert_says(problem, ROWS[name])
    assert name not in league.rows


@pytest.mark.parametrize("name", FAULTY)
def test_tournament_charges_and_explains_each_fault(field_of, name):
    league = field_of(name).league
    log = (league.logs / f"{name}.faults.log").read_text()
    assert re.findall(r"^(\w+): ", log, re.MULTILINE) == [ROWS[name].kind] * 2, log
    assert_says(log, ROWS[name])
    assert [league.rows[name][key] for key in ("games", "faults", "score")] == [2, 2, 0]


def test_no_fault_is_charged_to_a_healthy_bot(field_of):
    leagues = [field_of("late").league, field_of("raises").league]
    healthy = [row for league in leagues for name, row in league.rows.items() if name not in FAULTY]
    assert {row["name"] for row in healthy} == {"healthy", *HARMLESS, ODD_PATH, *TWINS}
    assert all(row["games"] and row["faults"] == row["skipped"] == 0 for row in healthy), healthy
    games = [game for league in leagues for game in exported(league.run)]
    charged = {(game["seats"][fault["seat"]], fault["kind"]) for game in games for fault in game["faults"]}
    assert charged == {(name, ROWS[name].kind) for name in FAULTY}


def test_logs_keep_stderr_capped_and_as_text(field_of):
    league = field_of("stderr-flood").league
    flood = (league.logs / "stderr-flood.log").read_text()
    assert flood.startswith('{"id": 1, "move": ') and flood.endswith("is dropped]\n")
    assert len(flood) <= MAX_LOG
    assert "my strategy is broken" in (league.logs / "raises.log").read_text()
    assert not re.search(r"[\x00\x1b\r]|^::|##\[", (league.logs / "hostile.log").read_text(), re.MULTILINE)
