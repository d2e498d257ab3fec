"""What the machine lacks or loses is never charged to a bot, and no bot can use up what its rival needs."""

import errno
import os
import shutil
import sys
import threading
from pathlib import Path

import pytest
from support.command import FIRST_LEGAL, exported, rows_by_name, sevenup, sevenup_json, write, write_bot, write_config
from support.hosted import PATIENT, fault_of, seated_alone
from support.tournaments import plan_of

from sevenup_cli.errors import MachineError
from sevenup_cli.runner.sandbox.interface import THREAD_ALLOWANCE

pytestmark = pytest.mark.slow


def stderr_of(bot, sandbox="off"):
    with seated_alone(bot, sandbox) as table:
        table.externals[0].handshake()
        table.dismiss()
        return table.externals[0].take_log().stderr.strip()


def test_a_bot_gets_only_its_share_of_threads(landlock):
    source = """\
import sys, threading
threading.stack_size(1 << 16)
try:
    for _ in range(2000):
        threading.Thread(target=threading.Event().wait, daemon=True).start()
except RuntimeError:
    print(threading.active_count(), file=sys.stderr)
"""
    assert int(stderr_of(write_bot("hog", source + FIRST_LEGAL), "required")) == THREAD_ALLOWANCE + 64


def test_threads_that_have_ended_do_not_count(landlock):
    source = "import threading\nfor _ in range(1500):\n    one = threading.Thread(); one.start(); one.join()\n"
    assert fault_of(write_bot("mine", source + FIRST_LEGAL), "required") is None


def test_a_lack_of_threads_is_the_machines_only_if_the_referee_finds_it_too(monkeypatch):
    bot = write_bot("mine", 'raise RuntimeError("can\'t start new thread")')
    assert fault_of(bot).kind == "crash"

    def refuse(thread):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(threading.Thread, "start", refuse)
    with pytest.raises(MachineError, match="ulimit -u"):
        fault_of(bot)


@pytest.mark.parametrize(
    ("free", "said", "is_the_machines"), [(0, "", True), (50, "ENOSPC", True), (50, "", False), (5000, "ENOSPC", False)]
)
def test_a_full_temp_disk_is_the_machines(landlock, monkeypatch, free, said, is_the_machines):
    usage = shutil.disk_usage(".")._replace(free=free << 20)
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: usage)
    bot = write_bot("mine", f"raise SystemExit({said or 'broken'!r})")
    if is_the_machines:
        with pytest.raises(MachineError, match="set TMPDIR"):
            fault_of(bot, "required")
    else:
        assert fault_of(bot, "required").kind == "crash"


def test_a_disk_on_which_landlocks_rules_do_nothing_stops_the_run(landlock, monkeypatch):
    from sevenup_cli.runner.sandbox import landlock as sandbox

    allow = sandbox._allow
    monkeypatch.setattr(
        sandbox, "_allow", lambda rules, path, rights: "share" in path.parts or allow(rules, path, rights)
    )
    config = write_config(bots=[write_bot("mine"), "random", "greedy"], deals=1)
    said = sevenup("tournament", config, "--out", "share/run", "--skip-broken", status=3).stderr
    assert "does not work on the disk that holds" in said and "share/run" in said and "left out" not in said


def test_a_drive_that_refuses_chmod_fails_no_entry(monkeypatch):
    write_bot("plain")
    write(write_bot("script", manifest="command: ./run.sh") / "run.sh", "#!/bin/sh\n").chmod(0o755)

    def refuse(*words, **options):
        raise PermissionError(errno.EPERM, "Operation not permitted")

    monkeypatch.setattr(os, "chmod", refuse)
    monkeypatch.setattr(Path, "chmod", refuse)
    assert "1 new" in sevenup("import", "plain", "--out", "entries").stdout
    write("entries/plain/notes.txt", "the organiser's")
    write("plain/bot.py", FIRST_LEGAL + "# edited")
    assert "1 changed" in sevenup("import", "plain", "--out", "entries").stdout
    assert "refuses chmod" in sevenup("import", "script", "--out", "entries", status=3).stderr


@pytest.fixture
def interpreter(monkeypatch):
    program = write("tools/interp", f'#!/bin/sh\nexec {sys.executable} "$@"\n').absolute()
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{program.parent}{os.pathsep}{os.environ['PATH']}")
    return program


@pytest.mark.parametrize("command", ["interp bot.py", "sh -c 'interp bot.py'"])
def test_an_interpreter_that_has_gone_is_the_machines_unless_the_bot_has_changed(interpreter, command):
    bot = write_bot("mine", manifest=f"command: {command}")
    config = write_config(bots=[bot, "random", "greedy"], players=2, deals=1, limits=PATIENT, sandbox="off")
    sevenup("tournament", config, "--out", "run")
    interpreter.unlink()
    before = plan_of("run")
    said = sevenup("tournament", config, "--out", "run", "--update", "--skip-broken", status=3).stderr
    assert "gone from this machine" in said and "interp" in said and plan_of("run") == before
    assert "mine" not in rows_by_name(sevenup_json("tournament", config, "--out", "new", "--skip-broken"))


def test_an_interpreter_that_goes_during_a_run_costs_no_game(interpreter):
    source = FIRST_LEGAL.replace('"turn":\n', f'"turn":\n        pathlib.Path({str(interpreter)!r}).unlink(True)\n')
    bot = write_bot("mine", f"import pathlib\n{source}", "command: interp bot.py")
    config = write_config(bots=[bot, "random"], deals=1, limits=PATIENT, sandbox="off")
    assert "gone from this machine" in sevenup("tournament", config, "--out", "run", status=3).stderr
    assert exported("run") == []


@pytest.mark.parametrize(("env", "threads"), [("{}", "1"), ("{OMP_NUM_THREADS: '4'}", "4")])
def test_numeric_libraries_get_one_thread_unless_the_bot_asks(env, threads):
    source = (
        "import os, sys\nprint(os.environ['OMP_NUM_THREADS'], 'OPENBLAS_NUM_THREADS' in os.environ, file=sys.stderr)\n"
    )
    bot = write_bot("mine", source + FIRST_LEGAL, f"command: python3 bot.py\nenv: {env}")
    assert stderr_of(bot) == f"{threads} False"


def test_a_run_records_its_sandbox_and_tells_of_a_change(each_sandbox):
    config = write_config(bots=[write_bot("mine"), "random"], deals=1, limits=PATIENT)
    assert "sandbox" not in sevenup("tournament", config, "--out", "run").stderr
    said = sevenup("tournament", config, "--out", "run", "--deals", 2, "--sandbox", "off").stderr
    assert f"was {each_sandbox}, and is now none" in said
    assert plan_of("run").sandboxes == [each_sandbox, "none"] and each_sandbox in plan_of("run").changes[-1].text


def test_a_shared_folder_shows_no_run_and_no_tournament_file(each_sandbox):
    sevenup("match", "random", "greedy", "--deals", 1, "--out", "course/old/cup")
    sevenup("match", "random", "greedy", "--deals", 1, "--out", "course")
    write("course/old/cup.yaml", "seed: secret\nbots:\n  - random\n")
    write("course/book.yaml", "seed: 7\ndepth: 3\n")
    files = [
        os.path.abspath(f"course/{name}") for name in ("old/cup/results.db", "results.db", "old/cup.yaml", "book.yaml")
    ]
    source = f"""\
import contextlib, sys
for file in {files}:
    with contextlib.suppress(OSError):
        if open(file, "rb").read():
            print(file, file=sys.stderr)
"""
    config = write_config(bots=[write_bot("mine", source + FIRST_LEGAL), "random"], deals=1, sandbox_paths=["course"])
    sevenup("tournament", config, "--out", "run", "--move-time", 60)
    assert set(Path("run/logs/mine.log").read_text().split()) == {files[-1]}
