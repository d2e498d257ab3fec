"""The parts of the design in docs/contributing/architecture.md that import-linter cannot check."""

import json
import os
import re
import subprocess
import sys
from collections import Counter

import pytest
from support.command import ROOT, sevenup, write_config

PACKAGE = ROOT / "sevenup_cli"
MODULES = sorted(path for path in PACKAGE.rglob("*.py") if path.parent != PACKAGE or not path.name.startswith("__"))


def layer_of(path):
    return path.relative_to(PACKAGE).parts[0].removesuffix(".py")


def modules_loaded_by(*words):
    """The modules that the command and its workers import. Each is listed once for every process that does."""
    done = sevenup(*words, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    return [line.split("|")[-1].strip() for line in done.stderr.splitlines()]


def test_the_games_use_only_the_standard_library():
    script = "import sys; old = set(sys.modules); from sevenup_cli import Bot, position; print(*set(sys.modules) - old)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert {name.split(".")[0] for name in loaded} - sys.stdlib_module_names == {"sevenup_cli"}


def test_only_the_command_line_prints():
    for path in MODULES:
        if layer_of(path) != "cli" and "training" not in path.parts:
            assert not re.search(r"^\s*print\(", path.read_text(), re.MULTILINE), path


def test_modules_of_one_name_do_one_job():
    names = Counter(path.stem for path in MODULES if not path.stem.startswith("__"))
    one_for_each_variant = {"evaluator", "expert"}
    one_for_each_seam = {"interface", "choice", "posix", "windows"}
    assert {name for name, number in names.items() if number > 1} == one_for_each_variant | one_for_each_seam


def test_only_the_seams_ask_which_system_it_is():
    asks = re.compile(r"sys\.platform|os\.name\b|platform\.system")
    asking = {path.relative_to(PACKAGE).as_posix() for path in MODULES if asks.search(path.read_text("utf-8"))}
    seams = {"util/system/__init__.py", "util/system/posix.py", "runner/process/choice.py", "runner/process/reaper.py"}
    assert asking == seams


def test_nothing_asks_which_variant_it_is():
    for path in MODULES:
        if "training" not in path.parts:
            assert not re.search(r"[=!]= [\"'](holdup|lineup)", path.read_text()), path


@pytest.mark.parametrize(
    ("words", "unwanted"),
    [(["--help"], {"yaml", "msgspec", "numpy"}), (["rules"], {"numpy", "psutil", "prompt_toolkit"})],
)
def test_a_light_command_loads_nothing_heavy(words, unwanted):
    loaded = set(modules_loaded_by(*words))
    assert "click" in loaded and not unwanted & loaded


def test_workers_do_not_load_what_only_sets_up_a_tournament():
    config = write_config(bots=[{"name": name, "builtin": "random"} for name in "abcd"], deals=200)
    loaded = modules_loaded_by("tournament", config, "--out", "run", "--workers", 2)
    assert loaded.count("sevenup_cli.tournament.batch") > 1, "no worker played"
    assert [loaded.count(name) for name in ("yaml", "sevenup_cli.tournament.competitions")] == [1, 1]


@pytest.mark.slow
def test_a_third_variant_needs_no_change_to_the_package():
    def toy(*words, typed=""):
        env = {**os.environ, "PYTHONPATH": str(ROOT / "tests" / "support")}
        command = [sys.executable, "-c", "import toy_variant; toy_variant.run()", *words]
        done = subprocess.run(command, env=env, input=typed, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout

    bots = ["random", "highest", {"name": "first", "python": "bot.py:First"}]
    write_config(variant="showdown", rules={"cards": 4}, bots=bots, deals=30, workers=2)
    with open("bot.py", "w") as file:
        file.write(
            "class First:\n    def __init__(self, hello): pass\n    def move(self, turn): return turn['legal'][0]\n"
        )
    table = json.loads(toy("tournament", "league.yaml", "--out", "run", "--format", "json"))
    assert (table["variant"], table["rules"], table["games"]) == ("showdown", {"cards": 4}, 180)
    assert table["standings"][0]["name"] == "highest" and not any(row["faults"] for row in table["standings"])
    assert "180 games verified" in toy("replay", "run", "--verify")
    assert "Move 2 of 2" in toy("replay", "run")
    assert "showdown" in toy("play", "--variant", "showdown", typed="1\n")
