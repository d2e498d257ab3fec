"""`new-bot`, and the starters that it copies."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from support.command import ROOT, exported, need, rows_by_name, sevenup, sevenup_json, write
from support.validating import verdict

pytestmark = pytest.mark.slow
TOOLS = {
    "python": "python3",
    "javascript": "node",
    "c": "cc",
    "cpp": "c++",
    "go": "go",
    "java": "javac",
    "rust": "rustc",
}
CHECKS = [
    *("manifest", "build", "start", "handshake", "games-holdup", "games-lineup"),
    *("unknown-fields", "headroom", "reproducible", "clean-exit", "min-score"),
]


@pytest.mark.parametrize(("language", "tool"), TOOLS.items())
def test_each_starter_passes(language, tool):
    need(tool)
    sevenup("new-bot", "my bot", "--lang", language)
    made = {file.name: file.read_bytes() for file in Path("my bot").iterdir()}
    assert {"bot.yaml", "README.md", ".gitignore"} < made.keys()
    assert made == {name: (ROOT / "bots" / language / name).read_bytes() for name in made}
    checks = verdict("my bot", status=0)
    points = verdict("my bot", "--players", 3, "--rule", "scoring=pips", "--rule", "opening=any", status=0)
    assert points["games-holdup"]["status"] == "pass"
    assert list(checks) == CHECKS
    unpassed = {name for name, check in checks.items() if check["status"] != "pass"}
    assert unpassed == {"min-score"} | ({"build"} if language in ("python", "javascript") else set())
    assert {file.name for file in Path("my bot").iterdir()} == made.keys()


def test_every_starter_builds_and_plays(each_sandbox):
    for tool in TOOLS.values():
        need(tool)
    starters = sorted(ROOT.glob("bots/*"))
    standings = sevenup_json("match", *starters, "--deals", 1, "--move-time", 60, "--sandbox", "required")
    assert [row["faults"] for row in standings["standings"]] == [0] * 8


@pytest.mark.parametrize(("language", "tool"), TOOLS.items())
def test_each_starter_reads_its_option_and_follows_the_seed(language, tool):
    need(tool)
    sevenup("new-bot", language, "--lang", language)
    manifest = yaml.safe_load(Path(language, "bot.yaml").read_text())
    subprocess.run(manifest.pop("build", "true"), shell=True, cwd=language, check=True)  # Once, and not for each use.
    write(f"{language}/bot.yaml", yaml.safe_dump(manifest))
    calm, noisy = (f"./{language}@noise={noise}" for noise in (0, 1))
    sevenup("match", calm, noisy, "--best-of", 1, "--move-time", 60, "--seed", 1, "--sandbox", "off", "--out", "run")
    seat = exported("run")[0]["seats"].index(f"{language}@noise=1")
    fed = [sevenup("replay", "run", "--bot", word, "--seat", seat).stdout for word in (noisy, calm)]
    assert ["differently at 0 of" in said for said in fed] == [True, False]


def test_new_bot_overwrites_nothing():
    write("mine/bot.yaml", "precious")
    assert "already has bot.yaml" in sevenup("new-bot", "mine", status=2).stderr
    assert [(file.name, file.read_text()) for file in Path("mine").iterdir()] == [("bot.yaml", "precious")]


def test_a_repository_keeps_its_own_readme():
    write("mine/README.md", "precious")
    assert ".gitignore" in sevenup("new-bot", "mine").stdout
    assert Path("mine/README.md").read_text() == "precious" and Path("mine/bot.py").exists()


def test_the_search_starter_passes_its_own_test_and_validation(sandbox_works):
    sevenup("new-bot", "mine", "--lang", "python-search")
    no_plugins = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    own_test = subprocess.run([sys.executable, "-m", "pytest", "-q"], env=no_plugins, cwd="mine", check=False)
    assert own_test.returncode == 0
    checks = verdict("mine", "--players", 3, "--sandbox", "required", status=0)
    assert [checks[name]["status"] for name in ("games-holdup", "games-lineup", "reproducible")] == ["pass"] * 3


def test_the_search_starter_is_stronger_than_the_plain_one():
    sevenup("new-bot", "search", "--lang", "python-search")
    sevenup("new-bot", "plain", "--lang", "python")
    flags = ("--seed", 1, "--deals", 4, "--rule", "decks=2", "--move-time", 60, "--workers", 1)
    rows = rows_by_name(sevenup_json("match", "search@samples=10", "plain", "greedy", "random", *flags))
    assert rows["search@samples=10"]["wins"] > 2 * rows["plain"]["wins"]
