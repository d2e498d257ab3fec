"""Each kind of bot plays, is explained when it cannot, and can be fed a game."""

import re
from pathlib import Path

import pytest
from support.command import FIRST_LEGAL, exported, rows_by_name, sevenup, sevenup_json, write, write_bot, write_config
from support.hosted import PATIENT, checks_by_bot, failures, submission, told
from support.validating import before_moving, one_table

pytestmark = pytest.mark.slow
CLASS_BOT = """\
class Mine:
    def __init__(self, hello):
        print("options", hello["options"])
    def start(self, message):
        print("started")
    def move(self, turn):
        print("thinking")
        return turn["legal"][-1]
    def end(self, message):
        print("ended")
"""


def test_a_tournament_names_every_broken_bot_and_plays_nothing():
    write_bot("first", manifest="command: python3 bot.py\nname: same")
    write_bot("second", manifest="command: python3 bot.py\nname: same")
    submission("lost", command="python3 boot.py")
    config = write_config(bots=["random", "first", "second", "lost"], deals=1, limits=PATIENT)
    refusal = sevenup("tournament", config, "--out", "run", status=2).stderr
    assert re.findall(r"^- (\S+):", refusal, re.MULTILINE) == ["./second", "lost"] and "--skip-broken" in refusal
    assert not Path("run/results.db").exists()
    assert rows_by_name(sevenup_json("tournament", config, "--skip-broken")).keys() == {"random", "same"}


def test_every_kind_of_bot_plays(sandbox):
    write("loose/script.py", FIRST_LEGAL)
    write("loose/program", "#!/usr/bin/env python3\n" + FIRST_LEGAL).chmod(0o755)
    write("loose/classy.py", CLASS_BOT)
    write_bot("boxed", CLASS_BOT, "python: bot.py:Mine\nname: boxed\noptions: {depth: 2}")
    words = ["python3 loose/script.py", "loose/program", "loose/classy.py:Mine", "boxed"]
    standings = sevenup_json("match", *words, "--deals", 1, "--move-time", 60, "--sandbox", sandbox, "--out", "run")
    faults = {name: row["faults"] for name, row in rows_by_name(standings).items()}
    assert faults == dict.fromkeys(["script", "program", "Mine", "boxed"], 0)
    printed = set(Path("run/logs/boxed.log").read_text().splitlines())
    assert printed == {"options {'depth': 2}", "started", "thinking", "ended"}


def test_a_class_that_is_missing_or_raises_is_explained():
    write_bot("absent", CLASS_BOT, "python: bot.py:Other")
    write_bot("raising", CLASS_BOT.replace('["legal"]', '["lgeal"]'), "python: bot.py:Mine")
    found = checks_by_bot(sevenup_json("validate", "absent", "raising", *one_table(), status=1))
    assert "Its classes are: Mine" in told(*failures(found["absent"]))
    assert "KeyError: 'lgeal'" in told(*failures(found["raising"]))


def test_replay_feeds_a_game_with_its_seed_and_no_deadline():
    source = "import random, time\n" + before_moving('random.shuffle(message["legal"])')
    source += '    elif message["type"] == "start":\n        random.seed(message["seed"])\n'
    sevenup("match", write_bot("mine", source), "random", "--deals", 1, "--move-time", 60, "--out", "run")
    seat = exported("run")[0]["seats"].index("mine")

    def replay(status=0):
        return sevenup("replay", "run", "--bot", "mine", "--seat", seat, status=status, fork=True)

    write("mine/bot.py", source + "        print('my debug line', file=sys.stderr); time.sleep(1.2)\n")
    same = replay()
    assert re.search(r"differently at 0 of \d+ decisions", same.stdout) and "my debug line" in same.stderr

    write("mine/bot.py", FIRST_LEGAL + "    print(line, file=sys.stderr)")
    assert '"move_time":60.0' in replay().stderr
    differences = re.findall(r"Move (\d+): played (\w\w), now plays (\w\w) \(legal: (\w\w)", replay().stdout)
    moves = exported("run")[0]["moves"]
    assert differences and all(moves[int(turn) - 1] == then != now == first for turn, then, now, first in differences)

    write("mine/bot.py", FIRST_LEGAL.replace('message["legal"][0]', '"pass"'))
    assert "illegal: it played 'pass'" in replay(status=1).stderr
