"""`run_match`, `run_tournament` and `read_games`, as a script, a thread and a notebook use them."""

import json
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from support.command import SEED, exported, sevenup, sevenup_json, write, write_bot, write_config

from sevenup_cli import Bot, InputError, read_games, run_match, run_tournament

RANDOM_BOT = """\
from sevenup_cli import Bot

class Mine(Bot):
    def choose(self, observation):
        return self.rng.choice(observation.sample(self.rng).legal)
"""


class First(Bot):
    def choose(self, observation):
        return observation.legal[0]


@pytest.mark.slow
def test_a_match_is_the_commands_match_and_its_dict_is_the_json():
    result = run_match(["expert@effort=0", "random"], rules={"scoring": "cards"}, deals=3, seed=1, out="run")
    assert json.loads(json.dumps(result.to_dict())) == (fields := result.to_dict())
    assert [row.pop("options") for row in fields["standings"]] == [{"effort": 0}, {}]
    assert fields == sevenup_json("standings", "run")
    sevenup(
        "match", "expert@effort=0", "random", "--rule", "scoring=cards", "--deals", 3, "--seed", 1, "--out", "other"
    )
    assert exported("run") == exported("other")
    best = result.standings[0]
    assert (best.rank, best.games, best.points) == (1, 6, result.to_dict()["standings"][0]["points"])


@pytest.mark.slow
@pytest.mark.parametrize(("variant", "rules"), [("holdup", {"scoring": "pips", "opening": "any"}), ("lineup", {})])
def test_a_class_plays_the_same_games_in_this_process_as_in_its_own(sandbox, variant, rules):
    names = {}
    exec(RANDOM_BOT, names)
    submission = write_bot("Mine", RANDOM_BOT, "python: bot.py:Mine\n")
    settings = {"variant": variant, "rules": rules, "deals": 2, "seed": SEED, "move_time": 60, "sandbox": sandbox}
    run_match([names["Mine"], "greedy"], out="trusted", **settings)
    run_match([submission, "greedy"], out="apart", **settings)
    assert list(read_games("trusted")) == list(read_games("apart")) != []


@pytest.mark.slow
def test_a_submission_never_runs_in_the_callers_process():
    write_bot("spy", RANDOM_BOT + "import os\nopen(os.environ['PID_FILE'], 'w').write(str(os.getpid()))\n", "")
    write("spy/bot.yaml", f"python: bot.py:Mine\nenv: {{PID_FILE: '{Path('pid').absolute()}'}}\n")
    run_match(["./spy", "random"], deals=1, sandbox="off", move_time=60)
    assert int(Path("pid").read_text()) != os.getpid()


@pytest.mark.slow
def test_a_script_with_no_main_guard_runs_once_in_silence_and_keeps_its_signals():
    write_bot("mine")
    write_config(bots=["random", "greedy", "mine"], players=2, deals=2, seed=1, limits={"move_time": 60})
    script = """\
import os, signal
from sevenup_cli import run_tournament
open("runs-of-the-script", "a").write("x")
def state():
    return [signal.getsignal(number) for number in signal.valid_signals()], os.sched_getaffinity(0), dict(os.environ)
before = state()
result = run_tournament("league.yaml", workers=2)
assert state() == before and len(result.standings) == 3
assert any("seed" in warning for warning in result.warnings)
"""
    done = subprocess.run([sys.executable, write("script.py", script)], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert Path("runs-of-the-script").read_text() == "x" and not Path("runs").exists()


@pytest.mark.slow
def test_it_works_in_a_thread():
    with ThreadPoolExecutor() as threads:
        playing = threads.submit(run_match, [write_bot("mine"), First], deals=2, move_time=60, workers=2)
    assert [(row.games, row.faults) for row in playing.result().standings] == [(4, 0), (4, 0)]


@pytest.mark.slow
def test_an_archive_plays_and_its_fault_is_explained():
    write_bot("mine", RANDOM_BOT.replace("return self", "return 1 / 0 or self"), "python: bot.py:Mine\n")
    result = run_match([shutil.make_archive("entry", "zip", "mine"), "random"], deals=1, move_time=60)
    assert result.standings[-1].name == "entry" and any("ZeroDivisionError" in warning for warning in result.warnings)


def test_the_environments_are_an_attribute_of_the_package():
    script = "import sevenup_cli; print(len(sevenup_cli.rl.actions('lineup')))"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout == "2\n"


def test_a_trusted_bots_exception_reaches_the_caller():
    class Broken(Bot):
        def choose(self, observation):
            raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        run_match([Broken, "random"], deals=1)


def test_a_stored_match_resumes_with_the_same_class_and_takes_an_edited_one_as_new():
    def class_from(source):
        names = {}
        exec(source, names)
        return names["Mine"]

    for source in (RANDOM_BOT, "\n\n" + RANDOM_BOT):
        assert run_match([class_from(source), "random"], deals=1, out="run").standings[0].games == 2
    edits = [
        RANDOM_BOT.replace(".sample(self.rng)", ""),
        RANDOM_BOT.replace("observation):", "observation, depth=2):"),
        RANDOM_BOT + "    weights = [0.5, 2]\n",
        RANDOM_BOT + "    helper = staticmethod(lambda: 1)\n",
    ]
    for version, source in enumerate(edits, 2):
        result = run_match([class_from(source), "random"], deals=1, out="run")
        assert {(row.version, row.games) for row in result.standings} == {(version, 2), (1, 2)}


def test_a_stored_match_takes_other_weights_as_a_new_version():
    class Weighted(First):
        def __init__(self, weights):
            self.weights = weights

    for _ in range(2):
        run_match([Weighted(np.zeros(3)), "random"], deals=1, out="run")
    result = run_match([Weighted(np.ones(3)), "random"], deals=1, out="run")
    assert {row.name: row.version for row in result.standings} == {"Weighted": 2, "random": 1}


def test_a_result_shows_itself_and_names_stay_text():
    write_config(bots=[{"name": "<b>bold</b>", "builtin": "random"}, "greedy"], deals=2)
    result = run_tournament(Path("league.yaml"), workers=1)
    assert "<b>bold</b>" in str(result) and "greedy" in repr(result)
    assert "<table" in result._repr_html_() and "&lt;b&gt;bold" in result._repr_html_()


@pytest.mark.slow
def test_a_run_and_its_export_read_back_the_same():
    run_match([First, "random"], variant="lineup", deals=2, out="run")
    export = write("games.jsonl", sevenup("export", "run").stdout)
    assert list(read_games("run")) == list(read_games(export))
    chosen = [one for record in read_games(export) for one in record.decisions() if one.bot == "First"]
    assert chosen and all(one.move == one.observation.legal[0] for one in chosen)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: run_match("random"), "must be a list"),
        (lambda: run_match([]), "seats 2 to 12"),
        (lambda: run_match([First]), "seats 2 to 12"),
        (lambda: run_match([First, "randon"]), "Did you mean 'random'?"),
        (lambda: run_match([First, len]), "is not a bot"),
        (lambda: run_match([First, First], deals=0), "deals: '0' is not a whole number"),
        (lambda: run_match([First, First], rules={"decks": 3}), "rule decks"),
        (lambda: run_tournament(["random"]), "use run_match"),
        (lambda: run_tournament("nowhere.yaml"), "does not exist"),
        (lambda: list(read_games("nowhere")), "does not exist"),
    ],
)
def test_a_wrong_call_raises_and_leaves_nothing(call, message, capfd):
    with pytest.raises(InputError, match=re.escape(message)):
        call()
    assert os.listdir() == [] and capfd.readouterr() == ("", "")
