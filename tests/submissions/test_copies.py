"""The copies from which bots play: how they are built, checked and made again."""

import os
import shutil
import signal
from contextlib import nullcontext
from pathlib import Path

import pytest
from support.archives import Program, files_in, save, save_all
from support.command import FIRST_LEGAL, ROOT, SEVENUP, exported, need, sevenup, wait_until, write_bot, write_config

from sevenup_cli.bots.manifest import submission
from sevenup_cli.config.settings import Config, Limits
from sevenup_cli.games.game import Setup
from sevenup_cli.games.variants import DEFAULT_VARIANT
from sevenup_cli.runner.launch import RunEnvironment
from sevenup_cli.submissions import installing
from sevenup_cli.submissions.copies import built_copy, intact_receipt, keep_finished_copies
from sevenup_cli.submissions.fingerprints import version_of
from sevenup_cli.util.hooks import SILENT, Hooks

COPIES = Path("copies")
PATIENT = RunEnvironment(Limits(move_time=60, startup_time=60))


def with_build(name, script, source=FIRST_LEGAL):
    folder = write_bot(name, source, "build: sh build.sh\ncommand: python3 bot.py\nplays: {decks: 1}\nentrant: 7\n")
    return save_all(folder, {"build.sh": script})


def copy_of(folder):
    bot = submission(folder)
    return built_copy(bot, version_of(bot, ()), COPIES, PATIENT)


def prepared(*folders, hooks=SILENT):
    config = Config(workers=2).with_bots(map(submission, folders))
    setups = [Setup.of(DEFAULT_VARIANT, 2, {})]
    return installing.prepare(installing.survey(config, PATIENT), config, PATIENT, COPIES, setups, hooks)


def change_the_receipt(copy):
    receipt = Path(f"{copy}.json")
    receipt.write_text(receipt.read_text().replace("python3", "python2"))


DAMAGE = {
    "a lost file": lambda copy: (copy / "bot.py").unlink(),
    "a lost run bit": lambda copy: (copy / "made").chmod(0o644),
    "a changed byte": lambda copy: (copy / "made").write_text("b\n"),
    "a lost folder": shutil.rmtree,
    "a lost receipt": lambda copy: Path(f"{copy}.json").unlink(),
    "a changed receipt": change_the_receipt,
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_copy_is_made_again_and_an_intact_one_is_not(damage):
    folder = with_build("mine", f"echo a > made; chmod +x made; echo built >> {Path('builds').absolute()}")
    ready = copy_of(folder)
    before = files_in(ready.bot.folder)
    assert before["made"] == Program(b"a\n")
    save(ready.bot.folder / "what-it-learnt", "")
    assert copy_of(folder) == ready and Path("builds").read_text() == "built\n"
    assert intact_receipt(ready.bot.folder).bot == ready.bot

    DAMAGE[damage](ready.bot.folder)
    assert intact_receipt(ready.bot.folder) is None
    assert copy_of(folder) == ready and files_in(ready.bot.folder) == before


@pytest.mark.slow
def test_a_resumed_run_says_that_it_fixed_a_copy():
    config = write_config(bots=[write_bot("mine"), "random"], deals=1, limits={"move_time": 60})
    words = ["tournament", config, "--out", "run", "--skip-broken"]
    assert "made again" not in sevenup(*words).stderr
    next(Path("run/bot-copies").glob("mine-*/bot.py")).unlink()
    assert "copy of mine was damaged or came from another system, and has been made again" in sevenup(*words).stderr


@pytest.mark.slow
def test_a_format_1_run_mends_its_copy():
    shutil.copytree(ROOT / "tests/data/released/format-1", "old")
    os.chdir("old")
    shutil.copytree("holdup", "sound")
    next(Path("holdup/bot-copies").glob("echo-*/bot.py")).unlink()
    for run in ("holdup", "sound"):
        sevenup("tournament", "holdup.yaml", "--out", run, "--deals", 12)
    assert sorted(exported("holdup"), key=str) == sorted(exported("sound"), key=str)


def test_only_finished_copies_are_kept():
    ready = copy_of(write_bot("mine"))
    save_all(COPIES, {f"other-{'0' * 16}/bot.py": "", f"old-{'0' * 16}.unfinished": "", "notes.txt": ""})
    keep_finished_copies(COPIES)
    assert sorted(os.listdir(COPIES)) == [ready.bot.folder.name, f"{ready.bot.folder.name}.json", "notes.txt"]


def test_builds_run_side_by_side_and_show_progress():
    def meeting(own, other):
        return f"touch {Path(own).absolute()}; until [ -e {Path(other).absolute()} ]; do sleep 0.01; done"

    shown = []
    bots = with_build("a", meeting("here", "there")), with_build("b", meeting("there", "here"))
    findings = prepared(*bots, hooks=Hooks(progress=lambda *state: nullcontext(shown.append)))
    assert list(findings.ready) == ["a", "b"] and shown == [1, 1]


def test_a_failed_bot_has_its_diagnosis_and_log_and_stops_no_other():
    lines = "for n in $(seq 9000); do echo line $n; done"
    bots = [
        with_build("unbuilt", f"echo first cause; {lines}; echo No space left on device; exit 2"),
        with_build("crashing", "", "raise SystemExit('it gave up')"),
        write_bot("other-game", manifest="command: python3 bot.py\nvariants: [lineup]"),
        write_bot("fine"),
    ]
    findings = prepared(*bots)
    assert list(findings.ready) == ["fine"]
    unbuilt = findings.failed["unbuilt"]
    assert "exited with status 2" in unbuilt.problem and unbuilt.entrant == "7"
    assert unbuilt.log.startswith("first cause") and "line 9000" in unbuilt.log
    assert "it gave up" in findings.failed["crashing"].log
    assert "only lineup" in findings.failed["other-game"].problem


@pytest.mark.slow
def test_finished_builds_survive_ctrl_c(start):
    here = Path().absolute()
    with_build("quick", f"echo built >> {here}/builds")
    with_build("slow", f"touch {here}/begun; until [ -e {here}/go ]; do sleep 0.02; done")
    config = write_config(bots=["quick", "slow"], deals=1, sandbox="off", limits={"move_time": 60})
    referee = start(*SEVENUP, "tournament", config, "--out", "run")
    wait_until(lambda: Path("begun").exists() and list(Path("run").glob("bot-copies/quick-*.json")))
    referee.send_signal(signal.SIGINT)
    assert referee.wait(60) == 130 and not list(Path("run").glob("bot-copies/slow-*"))
    Path("go").touch()
    sevenup("tournament", config, "--out", "run")
    assert Path("builds").read_text() == "built\n"


@pytest.mark.slow
@pytest.mark.parametrize("tidying", ["", "rm big"], ids=["left full", "tidied up"])
def test_a_full_disk_during_a_build_is_not_the_bots_fault(sandbox_works, tidying):
    with_build("mine", f"head -c 20000000 /dev/zero > big\n{tidying}\nexit 1")
    config = write_config(bots=["mine", "random", "greedy"], deals=1, sandbox="off")
    Path("small").mkdir()
    small_disk = [need("bwrap"), "--dev-bind", "/", "/", "--size", str(8 << 20), "--tmpfs", os.path.abspath("small")]
    words = ["tournament", config, "--out", "small/run", "--skip-broken"]
    said = sevenup(*words, program=[*small_disk, *SEVENUP], status=3).stderr
    assert "filled up while mine was being built" in said and "left out" not in said


@pytest.mark.slow
def test_a_build_that_never_ends_is_cut_off():
    config = write_config(bots=[with_build("mine", "sleep 600"), "random"], limits={"build_time": "100ms"})
    assert "its build took over 0.1 s" in sevenup("tournament", config, status=2).stderr
