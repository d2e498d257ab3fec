"""`sevenup review`, run as a user runs it."""

import json
import re
import shlex
from pathlib import Path

import pexpect
import pytest
from support.command import sevenup, sevenup_json, write
from support.manual import blocks
from support.terminal import in_terminal

pytestmark = pytest.mark.slow

QUICK = ("--samples", 30)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("review") / "run"
    sevenup("match", "random", "greedy", "tactician", "--deals", 2, "--seed", 1, "--out", folder)
    return folder


@pytest.fixture(scope="module")
def games(run):
    return [json.loads(line) for line in sevenup("export", run).stdout.splitlines()]


def write_games(games):
    return write("games.jsonl", "".join(json.dumps(game) + "\n" for game in games))


def test_a_bot_may_be_named_by_its_folder(run):
    Path("greedy").mkdir()
    review = sevenup_json("review", run, *QUICK, "--bot", "./greedy", "--max-games", 1, "--workers", 1)
    assert [bot["name"] for bot in review["bots"]] == ["greedy"]


@pytest.mark.usefixtures("fresh_workers")
def test_a_run_and_its_export_give_the_same_review_on_any_number_of_cores(run, games):
    flags = ["--samples", 100, "--top", 2, "--max-games", 2]
    review = sevenup_json("review", run, *flags, "--workers", 2)
    assert review == sevenup_json("review", write_games(games), *flags, "--workers", 1)
    assert {bot["name"]: bot["games"] for bot in review["bots"]} == {"random": 2, "greedy": 2, "tactician": 2}
    assert all(bot["cost_low"] <= bot["cost"] <= bot["cost_high"] and bot["decisions"] for bot in review["bots"])
    assert len(review["mistakes"]) == 2
    for mistake in review["mistakes"]:
        (game,) = [game for game in games if game["id"] == mistake["game"]]
        assert game["moves"][mistake["move"] - 1] == mistake["played"] != mistake["best"]
        assert game["seats"][mistake["seat"]] == mistake["bot"]
        assert mistake["best"] in mistake["legal"] and mistake["best"] in mistake["view"]["hand"]
        assert mistake["cost"] > mistake["margin"]


def test_one_bot_one_game_or_the_first_few(run, games):
    def counts(*flags):
        return {bot["name"]: bot["games"] for bot in sevenup_json("review", run, *QUICK, *flags)["bots"]}

    assert counts("--bot", "random", "--max-games", 2) == {"random": 2}
    assert counts("--game", games[3]["id"]) == {"random": 1, "greedy": 1, "tactician": 1}


def test_only_the_latest_version_is_reviewed_unless_all_are_wanted(games):
    file = write_games([{**game, "versions": [1 + number // 3] * 3} for number, game in enumerate(games)])
    flags = ["review", file, *QUICK, "--bot", "greedy", "--max-games", 1]
    assert "greedy v2" in sevenup(*flags).stdout
    assert [bot["version"] for bot in sevenup_json(*flags)["bots"]] == [2]
    assert {bot["version"] for bot in sevenup_json(*flags, "--all-versions")["bots"]} == {1, 2}


@pytest.mark.parametrize("flags", ["--variant lineup", "--rule decks=2 --rule scoring=pips", "--rule finish=last"])
def test_mistakes_are_totalled_by_kind_and_saved_as_a_test_that_the_bot_fails(flags):
    sevenup("match", "random", "greedy", "expert", "--deals", 1, "--seed", 1, "--out", "run", *flags.split())
    words = ["review", "run", *QUICK, "--bot", "random", "--workers", 1, "--save-positions", "tests.yaml"]
    review = sevenup_json(*words, "--top", 2)
    (bot,) = review["bots"]
    assert sum(kind["mistakes"] for kind in bot["kinds"]) == bot["mistakes"] >= 2
    asked = sevenup_json("ask", "--positions", "tests.yaml")["positions"]
    for mistake, position in zip(review["mistakes"], asked, strict=True):
        assert position["legal"] == mistake["legal"]
        assert mistake["best"] in position["expect"] and mistake["played"] not in position["expect"]
    assert "is there already" in sevenup(*words, status=2).stderr


def test_wrong_input_gets_one_message(run):
    assert "Did you mean 'greedy'?" in sevenup("review", run, "--bot", "gredy", status=2).stderr
    assert "a number from 1 to 6" in sevenup("review", run, "--game", 7, status=2).stderr
    assert "holds no games" in sevenup("review", write("empty.jsonl", ""), status=2).stderr


def test_a_game_that_breaks_the_rules_is_left_out(games):
    broken = {**games[0], "moves": games[0]["moves"][::-1]}
    done = sevenup("review", write_games([broken, games[1]]), *QUICK, "--bot", "random", "--format", "json")
    assert f"game '{broken['id']}' is left out, since move 1" in done.stderr
    assert json.loads(done.stdout)["bots"][0]["games"] == 1
    assert "nothing to review" in sevenup("review", write_games([broken]), status=1).stderr


def test_names_stay_text(games):
    renamed = [{**game, "seats": [f"\x1b[2J{name}" for name in game["seats"]]} for game in games[:1]]
    text = sevenup("review", write_games(renamed), *QUICK).stdout
    assert "\x1b" not in text and "\\x1b[2Jrandom" in text


def test_a_terminal_gets_a_progress_bar(run):
    with in_terminal(["review", run, "--game", 1, *QUICK]) as terminal:
        terminal.expect(r"0/3 .*hands")
        terminal.expect("Decisions")
        terminal.expect(pexpect.EOF)


def test_the_manuals_example_prints_what_the_manual_shows():
    *_, output = [sevenup(*shlex.split(line)[1:]).stdout for line in blocks("review.md", "sh")[0].splitlines()]
    assert output == blocks("review.md", "text")[0]
    played = re.search(r"played (\w\w),", output)[1]
    replay = shlex.split(re.search(r"sevenup (replay .*)", output)[1])
    assert Path(replay[1]).is_dir()
    assert played.replace("T", "10") in sevenup(*replay, "--ascii").stdout


def test_a_list_of_only_some_mistakes_says_how_to_see_all():
    sevenup("match", "random", "greedy", "--deals", 2, "--seed", 1, "--out", "short")
    found = re.search(r"Showing 1 of (\d+) mistakes.* add --top \1\.", sevenup("review", "short", "--top", 1).stdout)[1]
    text = sevenup("review", "short", "--top", found).stdout
    assert "Showing" not in text and text.count("Better was") == int(found)
