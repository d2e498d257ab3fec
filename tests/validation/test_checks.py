"""What each check of `validate` finds, and how an author gets back to a game that failed."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest
from support.command import FIRST_LEGAL, sevenup, sevenup_json, write, write_bot, write_config
from support.hosted import checks_by_bot, failures, told
from support.validating import before_moving, one_table, verdict

pytestmark = pytest.mark.slow
ONE_DECK_ONLY = before_moving('assert len(set(message["view"]["hand"])) == len(message["view"]["hand"])')


def again(command, status):
    return sevenup(*shlex.split(command)[1:], status=status, fork=True)


def test_games_cover_other_tables_and_say_where_it_failed():
    write_bot("mine", ONE_DECK_ONLY)
    (failure,) = failures(verdict("mine", status=1))
    assert "8 seats, decks=2" in failure["message"] and "AssertionError" in told(failure)
    assert "--players 8" in failure["reproduce"] and failure["message"] in again(failure["reproduce"], 1).stdout

    (advised,) = re.findall("'(plays: .*)'", failure["advice"])
    write_bot("mine", ONE_DECK_ONLY, f"command: python3 bot.py\n{advised}")
    assert verdict("mine", status=0)["games-holdup"]["message"].endswith("at 2, 3, 4, 6 seats")
    assert "it plays only decks=1, not 2" in verdict("mine", "--players", 8, status=1)["manifest"]["message"]


def test_a_fault_in_the_game_with_a_forfeit_is_not_blamed_on_it_without_evidence():
    counting = before_moving("assert games < 6") + '    elif message["type"] == "start":\n        games += 1\n'
    (failure,) = failures(verdict(write_bot("mine", "games = 0\n" + counting), "--players", 8, status=1))
    assert "in game 6 of holdup, 8 seats, decks=2" in failure["message"] and "forfeit" not in failure["advice"]


@pytest.mark.parametrize(("flags", "check"), [((), "games-holdup"), (("--min-score", 0, "--deals", 12), "min-score")])
def test_a_kept_game_fails_again_under_replay(flags, check):
    """The bot fails only with the seed of one game, which it has noted in an earlier run."""
    noting = FIRST_LEGAL + '    elif message["type"] == "start":\n        seed = message["seed"]\n        games += 1\n'
    last_game = 11 if flags else 3
    write_bot("mine", "games = 0\n" + noting + f"        assert games < {last_game}, seed\n")
    (failure,) = failures(verdict("mine", "--players", 2, *flags, status=1))
    seed = failure["stderr"][-1].split()[-1]
    write_bot("mine", "games = 0\n" + noting + f"        assert seed != {seed}, 'unlucky'\n")

    (failure,) = failures(verdict("mine", "--players", 2, *flags, "--out", "kept", status=1))
    assert failure["name"] == check and failure["game"] in failure["debug"]
    assert "AssertionError: unlucky" in again(failure["debug"], 1).stderr
    assert "AssertionError: unlucky" in Path("kept/logs/mine.log").read_text()
    assert "verified" in sevenup("replay", "kept/games/mine.jsonl", "--verify").stdout


def test_out_never_writes_over_a_run():
    sevenup("match", "random", "greedy", "--deals", 1, "--out", "run")
    assert "holds a run" in sevenup("validate", "random", "--out", "run", status=2).stderr


def test_each_stage_of_a_tournament_is_tried():
    stages = [{}, {"rules": {"decks": 2}}, {"variant": "lineup"}, {"top": 2, "limits": {"move_time": 30}}]
    write_bot("mine", manifest="command: python3 bot.py\nplays: {players: [2, 4]}")
    checks = verdict("mine", *one_table(stages=stages), status=0)
    assert checks["games-holdup"]["message"] == "24 games without a fault, at 2, 4 seats"
    assert checks["games-lineup"]["status"] == "warn" and "would score 0" in checks["games-lineup"]["message"]


def test_an_archive_is_unpacked_and_ignored_files_is_passed_over():
    write_bot("cyril/inner")
    shutil.make_archive("submissions/cyril", "zip", ".", "cyril")
    write("submissions/corrupt.zip", "PK and no more")
    write("submissions/__MACOSX/cyril/._bot.py", "")
    report = sevenup_json("validate", *sorted(Path("submissions").rglob("*")), *one_table(), status=1)
    assert [(bot["name"], bot["passed"]) for bot in report["bots"]] == [("corrupt", False), ("cyril", True)]
    assert "submissions/corrupt.zip" in report["bots"][0]["checks"][0]["message"]


def test_a_bot_that_would_fall_with_a_rival_fails():
    write_bot("mine", before_moving('[event["card"] for event in message["events"] if event["type"] != "pass"]'))
    (failure,) = failures(verdict("mine", *one_table(), status=1))
    assert "KeyError: 'card'" in told(failure) and "the event 'forfeit'" in told(failure)


def test_a_data_folder_with_a_results_db_is_copied():
    write_bot("mine", "open('data/weights.txt')\n" + FIRST_LEGAL)
    write("mine/data/results.db", "")
    write("mine/data/weights.txt", "1")
    assert not failures(verdict("mine", *one_table(), status=0))


def test_a_passed_variable_adds_to_the_heap_settings(monkeypatch):
    monkeypatch.setenv("NODE_OPTIONS", "--no-warnings")
    write_bot("mine", "import os, sys\nsys.exit(os.environ['NODE_OPTIONS'])")
    (failure,) = failures(verdict("mine", *one_table(pass_env=["NODE_OPTIONS"]), status=1))
    assert failure["stderr"] == ["--max-old-space-size=384 --no-warnings"]


def test_each_declared_variant_is_played_and_no_other():
    source = before_moving('message["view"]["hand"]')
    skipped = verdict(write_bot("modest", source), status=0)["games-lineup"]
    assert skipped["status"] == "skip" and "write 'variants: [holdup, lineup]'" in skipped["message"]
    write_bot("boastful", source, "command: python3 bot.py\nvariants: [lineup]")
    assert [check["name"] for check in failures(verdict("boastful", status=1))] == ["games-lineup"]
    assert "not holdup" in verdict("boastful", *one_table(), status=1)["manifest"]["message"]


@pytest.mark.parametrize(
    ("source", "name", "status"),
    [
        (before_moving("assert len(message) == 5"), "unknown-fields", "fail"),
        (
            FIRST_LEGAL + '    elif message["type"] not in ("start", "end", "bye"):\n        1 / 0',
            "unknown-fields",
            "fail",
        ),
        (before_moving('__import__("random").shuffle(message["legal"])'), "reproducible", "warn"),
        (FIRST_LEGAL + "sys.exit(5)", "clean-exit", "fail"),
    ],
    ids=["strict-fields", "strict-types", "own-random-numbers", "bad-exit"],
)
def test_each_late_check_finds_its_own_defect(source, name, status):
    checks = verdict(write_bot("mine", source), *one_table(), status=int(status == "fail"))
    assert {key: check["status"] for key, check in checks.items() if check["reproduce"]} == {name: status}


def test_a_move_that_takes_most_of_its_time_is_a_warning():
    code = 'if message["id"] == 2 and not os.path.exists(SLEPT): open(SLEPT, "w"); time.sleep(1.55)'
    write_bot("mine", f"import os, time\nSLEPT = {str(Path('slept').absolute())!r}\n" + before_moving(code))
    report = sevenup_json("validate", "mine", *one_table(sandbox="off"), "--move-time", 3)
    assert checks_by_bot(report)["mine"]["headroom"]["status"] == "warn"


def test_min_score_is_judged_on_the_same_deals_every_time():
    report = sevenup_json("validate", "tactician", "random", "random", "--min-score", 0.53, "--deals", 300, status=1)
    found = [checks["min-score"] for checks in checks_by_bot(report).values()]
    assert [check["status"] for check in found] == ["pass", "fail", "fail"]
    assert found[1]["message"] == found[2]["message"] and "300 deals" in found[1]["message"]
    assert found[1]["message"] in again(found[1]["reproduce"], 1).stdout


def test_config_gives_its_rules_and_limits():
    write_bot("mine", "import sys\nsys.exit(input())")
    config = write_config(variant="lineup", players=4, rules={"chain": True}, limits={"move_time": "7s"})
    (failure,) = failures(checks_by_bot(sevenup_json("validate", "mine", "--config", config, status=1))["mine"])
    hello = json.loads(failure["stderr"][0])
    assert [hello["variant"], hello["players"], hello["rules"]["chain"], hello["move_time"]] == ["lineup", 4, True, 7]
