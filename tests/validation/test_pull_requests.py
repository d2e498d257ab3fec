"""Each kind of pull request, made in a real repository. Every report must tell the same story."""

import re
import shutil
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import pytest
from support.command import sevenup, sevenup_json, write, write_bot, write_config
from support.hosted import PATIENT
from support.repositories import commit, git

pytestmark = pytest.mark.slow
SOURCE = """\
import json, sys
def reach(card, hand):
    rank = lambda one: "A23456789TJQK".index(one[0]) - 6
    return max(abs(rank(own)) - abs(rank(card)) for own in hand if own[1] == card[1] and rank(own) * rank(card) >= 0)
for line in sys.stdin:
    message = json.loads(line)
    if message["type"] == "hello":
        print(json.dumps({"type": "ready"}), flush=True)
    elif message["type"] == "turn":
        hand = message["view"].get("hand")
        move = CHOICE(message["legal"], key=lambda card: reach(card, hand)) if hand else "stock"
        print(json.dumps({"id": message["id"], "move": move}), flush=True)
"""
STRONG = SOURCE.replace("CHOICE", "max")
WEAK = SOURCE.replace("CHOICE", "min")
DOES_NOT_START = "oops("
CRASHES = SOURCE
MANIFEST = "command: python3 -S bot.py\nvariants: [holdup]\n"
ANN = "subs/ann"
BOTH_GAMES = [{"players": 2}, {"variant": "lineup", "players": 2}]


def ann(source, manifest=MANIFEST, folder=ANN):
    return lambda: write_bot(folder, source, manifest)


def league(**settings):
    return lambda: write_config(limits=PATIENT, workers=1, **settings)


def remove_ann():
    shutil.rmtree(ANN)


def zipped(source):
    def make():
        shutil.make_archive(ANN, "zip", write_bot("unpacked", source, MANIFEST))
        shutil.rmtree("unpacked")

    return make


def submodule(source):
    def make():
        write_bot(ANN, source, MANIFEST)
        write(".gitmodules", f'[submodule "ann"]\npath = {ANN}\nurl = ./ann\nignore = all\n')
        for words in (["init"], ["add", "--all"], ["commit", "--message", "Change the bot"]):
            git("-C", ANN, *words)
        git("init")
        git("add", "--force", ANN)

    return make


def forget_the_submodules_history():
    shutil.rmtree(f"{ANN}/.git")


class PullRequest(NamedTuple):
    """The steps that make the base and the change, the checks that fail for each bot, and what the reports say."""

    base: list
    change: list
    failures: dict
    said: str


WEAKER = {"ann": ["not-worse-holdup"]}
PASSES = {"ann": []}
PULL_REQUESTS = {
    "add": PullRequest([], [ann(WEAK)], PASSES, "it is a new bot"),
    "delete": PullRequest([ann(STRONG)], [remove_ann], {}, "subs/ann was deleted"),
    "rename": PullRequest([ann(STRONG)], [remove_ann, ann(STRONG, folder="subs/eve")], {"eve": []}, "the same files"),
    "rename and weaken": PullRequest(
        [ann(STRONG)], [remove_ann, ann(WEAK, folder="subs/eve")], {"eve": ["not-worse-holdup"]}, "it is weaker"
    ),
    "break": PullRequest([ann(STRONG)], [ann(DOES_NOT_START)], {"ann": ["handshake"]}, "since handshake failed"),
    "repair its start": PullRequest([ann(DOES_NOT_START)], [ann(WEAK)], PASSES, "it is a repair"),
    "repair its manifest": PullRequest([ann(STRONG, "comand: x")], [ann(WEAK)], PASSES, "(subs/ann/bot.yaml:1"),
    "repair its moves": PullRequest([ann(CRASHES)], [ann(WEAK)], PASSES, "it is a repair: on base it forfeits"),
    "weaken": PullRequest([ann(STRONG)], [ann(WEAK)], WEAKER, "it is weaker than on base"),
    "improve": PullRequest([ann(WEAK)], [ann(STRONG)], PASSES, "it is not 60 Elo worse than on base"),
    "docs only": PullRequest([ann(STRONG)], [lambda: write("subs/README.md", "Welcome.")], {}, "No bot has changed"),
    "a comment": PullRequest([ann(STRONG)], [ann(f"{STRONG}# Done.\n")], PASSES, "worse than on base: +0 Elo"),
    "a new variant": PullRequest(
        [ann(STRONG), league(stages=BOTH_GAMES)],
        [ann(STRONG, MANIFEST.replace("holdup", "holdup, lineup"))],
        PASSES,
        "it did not play lineup before",
    ),
    "a changed config": PullRequest(
        [ann(STRONG, MANIFEST + "plays: {decks: 1}")],
        [league(players=2, rules={"decks": 2})],
        {"ann": ["manifest"], "bob": []},
        "league.yaml has changed, so every bot is checked",
    ),
    "a weaker zip": PullRequest([zipped(STRONG)], [zipped(WEAK)], WEAKER, "it is weaker"),
    "a stronger zip": PullRequest([zipped(WEAK)], [zipped(STRONG)], PASSES, "it is not 60 Elo worse"),
    "a folder packed into a weaker zip": PullRequest([ann(STRONG)], [remove_ann, zipped(WEAK)], WEAKER, "it is weaker"),
    "a weaker submodule": PullRequest([submodule(STRONG)], [submodule(WEAK)], WEAKER, "it is weaker"),
    "a stronger submodule": PullRequest([submodule(WEAK)], [submodule(STRONG)], PASSES, "it is not 60 Elo worse"),
    "a shallow submodule": PullRequest(
        [submodule(WEAK)], [forget_the_submodules_history, submodule(STRONG)], WEAKER, "with their whole history"
    ),
}


def make_pull_request(base, change):
    write_bot("subs/bob", STRONG, MANIFEST)
    for step in (league(players=2), *base):
        step()
    commit()
    git("tag", "base")
    for step in change:
        step()
    commit()


@pytest.mark.parametrize("kind", PULL_REQUESTS)
def test_every_report_agrees(kind, monkeypatch, tmp_path_factory):
    base, change, failures, said = PULL_REQUESTS[kind]
    make_pull_request(base, change)
    reports = tmp_path_factory.mktemp("reports")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(reports / "summary.md"))
    words = ("validate", "subs/*", "--config", "league.yaml", "--changed-since", "base", "--not-worse", 60)
    status = int(any(failures.values()))

    text = sevenup(*words, "--format", "github", "--junit", reports / "junit.xml", status=status).stdout
    sections = re.findall(r"^Bot (\w+).*((?:\n  .*)*)", text, re.MULTILINE)
    assert {name: re.findall(r"FAIL +(\S+)", lines) for name, lines in sections} == failures
    assert said in text and ("::error" in text) == bool(status)

    data = sevenup_json(*words, status=status)
    failed = {bot["name"]: [one["name"] for one in bot["checks"] if one["status"] == "fail"] for bot in data["bots"]}
    assert (failed, data["passed"]) == (failures, not status)

    suites = ElementTree.parse(reports / "junit.xml").getroot()
    failed = {suite.get("name"): [one.get("name") for one in suite.findall("testcase[failure]")] for suite in suites}
    assert (failed, suites.get("failures")) == (failures, str(status))

    summary = (reports / "summary.md").read_text()
    rows = re.findall(r"^\| (\w+) \| \**(passed|failed)\** \| (.*?) \|", summary, re.MULTILINE)
    assert {name: checks.split() for name, _, checks in rows} == failures
    assert ("failed" in [result for _, result, _ in rows]) == bool(status) and said in summary.replace("`", "")

    # The JSON came from a second command, so this also shows that the verdict is the same each time.
    for check in (check for bot in data["bots"] for check in bot["checks"] if check["name"].startswith("not-worse")):
        assert check["message"] in summary and check["message"] in (reports / "junit.xml").read_text()


def test_the_table_is_one_that_both_play_and_the_folders_name_changes_nothing(tmp_path_factory):
    write_bot(".", WEAK, MANIFEST + "plays: {players: [3, 5]}")
    commit()
    write_bot(".", STRONG, MANIFEST + "plays: {players: [2, 5]}")
    elsewhere = shutil.copytree(Path(), tmp_path_factory.mktemp("checkout") / "another-name")
    words = ("validate", ".", "--changed-since", "HEAD", "--not-worse", 100, "--move-time", 60)
    here, there = (sevenup_json(*words, cwd=folder)["bots"][0]["checks"][-2] for folder in (".", elsewhere))
    assert here["message"] == there["message"] and here["message"].endswith("of holdup, 5 seats")
