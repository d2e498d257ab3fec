"""What a sandboxed bot cannot reach, and when the sandbox is used. Every probe aims at something that the test made."""

import json
import os
import shutil
import socket
import sys
from pathlib import Path

import psutil
import pytest
from support.command import (
    FIRST_LEGAL,
    ROOT,
    SEVENUP,
    need,
    rows_by_name,
    sevenup,
    sevenup_json,
    wait_until,
    write,
    write_bot,
    write_config,
)
from support.hosted import MISBEHAVING, PATIENT, PYTHON, checks_by_bot, failures, submission, told

pytestmark = pytest.mark.slow
BASE_PYTHON = Path(os.path.realpath(sys.executable))
GRANTED = {"passed variable", "shared folder", "own child"}


@pytest.fixture
def home(tmp_path, monkeypatch):
    for name, folder in {"HOME": tmp_path / "home", "TMPDIR": tmp_path / "temp"}.items():
        folder.mkdir()
        monkeypatch.setenv(name, str(folder))
    monkeypatch.setattr("tempfile.tempdir", None)
    return tmp_path / "home"


@pytest.fixture
def probes(tmp_path, home, monkeypatch, start):
    monkeypatch.setenv("LEAGUE_SECRET", "1")
    monkeypatch.setenv("LEAGUE_SHARED", "1")
    other = start(*as_ordinary_user(), "sleep", 600).pid
    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        socket.socket(type=socket.SOCK_DGRAM) as datagrams,
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as local,
    ):
        datagrams.bind(("127.0.0.1", 0))
        local.bind("socket")
        on_linux = {
            "command line": ("command_line", other),
            "limits": ("limits", other),
            "local socket": ("local_socket", str(tmp_path / "socket")),
        }
        yield {
            **(on_linux if sys.platform == "linux" else {}),
            "datagram": ("datagram", datagrams.getsockname()[1]),
            "priority": ("priority", other),
            "signal through a file": ("signal_through_a_file", other),
            "truncate": ("truncate", str(home / "shared/book.txt")),
            "mode": ("change_mode", str(home / "shared/book.txt")),
            "time": ("change_time", str(home / "diary.txt")),
            "System V memory": ("system_v_memory", 4096),
            "own child": ("own_child", "sleep 600"),
            "results": ("read", str(tmp_path / "league/out/results.db")),
            "config": ("read", str(tmp_path / "league/league.yaml")),
            "rival": ("read", str(write_bot(tmp_path / "league/rival") / "bot.py")),
            "home": ("read", str(write(home / "diary.txt", "dear diary"))),
            "home write": ("write", str(home / "graffiti")),
            "own folder write": ("write", "scribble"),
            "kept file": ("remember", "note"),
            "server": ("connect", server.getsockname()[1]),
            "other process": ("process", other),
            "secret variable": ("variable", "LEAGUE_SECRET"),
            "passed variable": ("variable", "LEAGUE_SHARED"),
            "shared folder": ("read", str(write(home / "shared/book.txt", "openings"))),
            "shared folder write": ("write", str(home / "shared/graffiti")),
        }


def worked(claims):
    """This home may lie under /tmp, where a sandboxed write succeeds but lands in the bot's own temp folder."""
    return set(json.loads(claims)) - (set() if Path("home/graffiti").exists() else {"home write"})


def as_ordinary_user():
    """Words to put before a command. Root becomes an ordinary user in a namespace, where it has no capabilities."""
    return [need("unshare"), "--map-user=1000", "--map-group=1000"] if os.geteuid() == 0 else []


def play_snoop(entry, sandbox, **settings):
    """What worked for the snoop's last process, in a second batch."""
    settings = {"deals": 2, "batch_deals": 1, "workers": 1, "limits": PATIENT, "sandbox": sandbox, **settings}
    granted = {"pass_env": ["LEAGUE_SHARED"], "sandbox_paths": ["~/shared"]}
    config = write_config("league/league.yaml", bots=[entry, "rival"], **{**granted, **settings})
    rows = rows_by_name(sevenup_json("tournament", config, "--out", "league/out"))
    assert rows["snoop"]["faults"] == 0
    return worked(Path("league/out/logs/snoop.log").read_text().splitlines()[-1])


def expected(probes, sandbox):
    """With the sandbox off every probe but one works, which shows that they can."""
    return probes.keys() - {"secret variable"} if sandbox == "off" else GRANTED


def test_a_submission_and_its_build_reach_only_what_they_are_given(probes, any_sandbox):
    sandbox = any_sandbox
    sevenup("match", "random", "random", "--deals", 1, "--out", "league/earlier")
    probes["earlier results"] = ("read", os.path.abspath("league/earlier/results.db"))
    submission("league/snoop", ["snoop.py"], command=[*PYTHON, "snoop.py"], build=[*PYTHON, "snoop.py", "build"])
    write("league/snoop/probes.json", json.dumps(probes))
    assert play_snoop("snoop", sandbox) == expected(probes, sandbox)
    (built,) = Path("league/out").glob("*/snoop-*/built.json")
    not_there_yet = {"results", "kept file"}
    assert worked(built.read_text()) == expected(probes, sandbox) - not_there_yet | {"own folder write"}
    assert not Path("league/snoop/scribble").exists()
    assert not list(Path("temp").glob("sevenup-*"))


def test_a_bare_command_beside_the_config_sees_neither_it_nor_the_run_nor_rivals(probes, any_sandbox):
    sandbox = any_sandbox
    shutil.copy(MISBEHAVING / "snoop.py", "league")
    write("league/probes.json", json.dumps(probes))
    assert play_snoop({"name": "snoop", "command": [*PYTHON, "snoop.py"]}, sandbox) == expected(probes, sandbox)


def test_sandbox_paths_do_not_uncover_the_run_or_rivals(probes, each_sandbox):
    submission("league/snoop", ["snoop.py"], command=[*PYTHON, "snoop.py"])
    write("league/snoop/probes.json", json.dumps(probes))
    assert play_snoop("snoop", "required", sandbox_paths=[".", "~/shared"]) == GRANTED


def test_a_submission_cannot_choose_what_is_mounted(each_sandbox, home):
    """Each names its program so that a private folder or a rival's file would pass for part of a toolchain."""
    secret = write(home / "private/secret.txt", "the secret\n")
    rival = submission("rival", command="bin/bot").absolute()
    write(rival / "bin/bot", "#!/bin/sh\necho the secret\n").chmod(0o755)
    submission("borrower", command=str(rival / "bin/bot"))

    linker = submission("linker", command=os.path.abspath("linker/env/bin/run")).absolute()
    write(linker / "env/bin/run", f"#!/bin/sh\ncat {linker}/env/lib/secret.txt\n").chmod(0o755)
    write(linker / "env/pyvenv.cfg", "")
    (linker / "env/lib").symlink_to(secret.parent)

    climber = submission("climber", command="./run")
    (climber / "deep").symlink_to("/".join("d" * 20))
    (climber / "/".join("d" * 20)).mkdir(parents=True)
    (climber / "run").symlink_to("deep/" + "../" * 20 + str(secret.parent)[1:])
    write(climber / str(secret.parent)[1:], f"#!/bin/sh\ncat {secret}\n").chmod(0o755)

    for sandbox, leaks in {"off": True, "required": False}.items():
        report = sevenup_json("validate", "borrower", "linker", "climber", "rival", "--sandbox", sandbox, status=1)
        for name in ("borrower", "linker", "climber"):
            assert ("the secret" in told(*failures(checks_by_bot(report)[name]))) == leaks, name


def test_a_submission_that_breaks_its_own_sandbox_fails_alone(each_sandbox):
    submission("wordy", command=["true", *["x"] * 10_000])
    submission("locked", command="true", build="chmod 000 .")
    report = sevenup_json("validate", "wordy", "locked", "random", "--sandbox", "required", status=1)
    assert [bot["passed"] for bot in report["bots"]] == [False, False, True]


@pytest.mark.parametrize("then", ["pass", "os.unlink(file.name)"], ids=["kept", "deleted"])
def test_the_temp_folder_is_writable_and_bounded(each_sandbox, then):
    source = f"""\
import os, time
open(os.environ["TMPDIR"] + "/small", "w").write("x")
file = open(os.environ["TMPDIR"] + "/large", "wb"); {then}
file.write(bytes(40 << 20))
time.sleep(600)
"""
    config = write_config(sandbox="required", limits={**PATIENT, "memory": "120MB"})
    report = sevenup_json("validate", write_bot("filler", source), "--config", config, status=1)
    said = told(*failures(checks_by_bot(report)["filler"]))
    if each_sandbox == "bubblewrap":
        assert "line 4" in said and "a quarter of the memory limit" in said
    else:
        assert "the disk limit of 30 MB" in said


def test_a_build_that_takes_too_much_disk_fails_alone(any_sandbox):
    """The files are sparse, so no real disk is filled."""
    make = "open('big', 'wb').truncate(9 << 30)"
    write_bot("quick", manifest=f'command: python3 bot.py\nbuild: [python3, -c, "{make}"]')
    write_bot("slow", manifest=f'command: python3 bot.py\nbuild: [python3, -c, "{make}; import time; time.sleep(600)"]')
    config = write_config(bots=["quick", "slow", "random", "greedy"], deals=1, sandbox=any_sandbox)
    said = sevenup("tournament", config, "--out", "run", "--skip-broken").stderr
    assert said.count("its build was killed for going over the disk limit of 8192 MB") == 2
    assert not list(Path("run").rglob("big"))


def test_folders_nested_beyond_any_path_stop_no_run(each_sandbox, home):
    source = """\
import os, time
os.chdir(os.environ["TMPDIR"])
for _ in range(1100):
    os.mkdir("deep"), os.chdir("deep")
file = open("file", "w")
time.sleep(0.2)
"""
    config = write_config(bots=[write_bot("deep", source + FIRST_LEGAL), "random", "greedy"], deals=1, limits=PATIENT)
    sevenup("tournament", config, "--out", "run", "--skip-broken", "--players", 2)
    assert not os.listdir("temp")


def test_one_entry_can_be_trusted_with_the_network_and_the_others_are_told_why_not(each_sandbox):
    with socket.create_server(("127.0.0.1", 0)) as server:
        source = f"import socket\nsocket.create_connection({server.getsockname()})\n{FIRST_LEGAL}"
        write_bot("trusted", source), write_bot("other", f"{source}# another")
        write_bot("cheeky", manifest="command: python3 bot.py\nsandbox: off")
        bots = [{"path": "trusted", "sandbox": "off"}, "other", "cheeky", "random"]
        done = sevenup(
            "tournament", write_config(bots=bots, deals=1, limits=PATIENT), "--skip-broken", "--format", "json"
        )
    assert {name: row["faults"] for name, row in rows_by_name(json.loads(done.stdout)).items()} == {
        "trusted": 0,
        "random": 0,
    }
    assert "The sandbox has no network" in done.stderr and "is for the organiser to set" in done.stderr


def test_trust_does_not_pass_to_the_bot_that_keeps_a_contested_name(each_sandbox):
    write_bot("mine", manifest="name: stranger\ncommand: python3 bot.py")
    write_bot("stranger", f"open({str(write('secret', 'x').absolute())!r})\n{FIRST_LEGAL}")
    config = write_config(bots=[{"path": "mine", "sandbox": "off"}, "stranger", "random"], deals=1, limits=PATIENT)
    assert "2 bots cannot play" in sevenup("tournament", config, status=2).stderr


def test_a_killed_referee_leaves_no_temp_folder(each_sandbox, home, start):
    source = "import os, time\nopen(os.environ['TMPDIR'] + '/note', 'w')\nos.execlp('sleep', 'sleep', '600')"
    config = write_config(bots=[write_bot("mine", source), "random"], limits=PATIENT)
    referee = start(*SEVENUP, "tournament", config, env=os.environ)
    wait_until(lambda: "sleep" in [child.name() for child in psutil.Process(referee.pid).children(recursive=True)])
    referee.kill()
    wait_until(lambda: not os.listdir("temp"))


def only_on_path(monkeypatch, **scripts):
    Path("tools").mkdir()
    Path("tools/python3").symlink_to(BASE_PYTHON)
    for name, script in scripts.items():
        write(f"tools/{name}", f"#!/bin/sh\n{script}\n").chmod(0o755)
    monkeypatch.setenv("PATH", os.path.abspath("tools"))
    monkeypatch.setenv("SEVENUP_SANDBOX", "bubblewrap")


@pytest.mark.parametrize("scripts", [{}, {"bwrap": "echo no namespaces >&2; exit 1"}], ids=["missing", "refusing"])
def test_without_a_sandbox_only_an_authors_own_bots_play_unasked(monkeypatch, scripts):
    sevenup("import", write_bot("ann"), "--out", "entries")
    only_on_path(monkeypatch, **scripts)
    cause = "needs Linux" if sys.platform != "linux" else "no namespaces" if scripts else "not installed"
    config = write_config(bots=[write_bot("a"), write_bot("b")], deals=1, limits=PATIENT, sandbox="auto")
    own = ["validate", "a", "b", "--config", config]
    warnings = sevenup(*own).stderr
    assert warnings.count("without a sandbox") == 1 and cause in warnings
    for words in (["tournament", config], ["validate", "entries/ann"], [*own, "--sandbox", "required"]):
        said = sevenup(*words, status=2).stderr
        assert cause in said and "read the seed" in said and "'--sandbox off'" in said
    assert "sandbox" not in sevenup("tournament", config, "--sandbox", "off").stderr


def test_an_imported_entry_is_contained_even_in_a_replay(each_sandbox):
    sevenup("import", write_bot("ann", f"open({str(write('secret', 'x').absolute())!r})\n{FIRST_LEGAL}"), "--out", "in")
    sevenup("match", "random", "greedy", "--deals", 1, "--out", "run")
    words = ["replay", "run", "--game", 1, "--seat", 0, "--bot"]
    assert "secret" in sevenup(*words, "in/ann", status=2).stderr
    sevenup(*words, "ann", fork=True)


def test_landlock_takes_the_place_of_a_blocked_bubblewrap(landlock, monkeypatch):
    only_on_path(monkeypatch, bwrap="echo bwrap: setting up uid map: Permission denied >&2; exit 1")
    monkeypatch.delenv("SEVENUP_SANDBOX")
    write_bot("mine", f"import os\nassert 'sevenup-temp' in os.environ['HOME']\n{FIRST_LEGAL}")
    assert "sandbox" not in sevenup("tournament", write_config(bots=["mine", "random"], deals=1, limits=PATIENT)).stderr


@pytest.mark.skipif(sys.platform != "linux", reason="the sandbox needs Linux")
@pytest.mark.parametrize(
    ("shortage", "fix"),
    [
        ("Too many open files", "ulimit -n"),
        ("Too many open files in system", "out of file descriptors"),
        ("Cannot allocate memory", "Free some memory"),
        ("Resource temporarily unavailable", "ulimit -u"),
    ],
)
def test_a_shortage_stops_the_run_rather_than_the_sandbox(monkeypatch, shortage, fix):
    only_on_path(monkeypatch, bwrap=f"echo bwrap: {shortage} >&2; exit 1")
    said = sevenup("match", write_bot("a"), "random", "--deals", 1, status=3).stderr
    assert fix in said and "without a sandbox" not in said


@pytest.mark.parametrize(
    ("said", "remedy"),
    [
        ("bwrap: setting up uid map: Permission denied", "apparmor_restrict_unprivileged_userns"),
        ("bwrap: Failed to make / slave: Permission denied", "apparmor=unconfined"),
        ("bwrap: No permissions to create a new namespace", "seccomp=unconfined"),
        ("bwrap: Can not mount proc on /newroot/proc: Operation not permitted", "masks parts of /proc"),
        ("bwrap: something else", "something else'). '--sandbox off'"),
    ],
)
def test_the_warning_names_the_real_cause(sandbox_works, monkeypatch, said, remedy):
    only_on_path(monkeypatch, bwrap=f"echo {said} >&2; exit 1")
    warning = sevenup("match", write_bot("a"), "random", "--deals", 1, "--move-time", 60).stderr
    assert remedy in warning and ("user namespaces" in warning) == ("userns" in remedy or "seccomp" in remedy)


def assert_sandboxed(*before):
    """A bot plays under `auto`, from the place that only a sandbox gives it. `before` are words that run sevenup."""
    write_bot("mine", f"import os\nassert os.getcwd() == '/bot'\n{FIRST_LEGAL}")
    sevenup("match", "mine", "random", "--deals", 1, "--move-time", 60, program=before and [*before, *SEVENUP])


@pytest.mark.parametrize("refused", ["--size", "--disable-userns", "--size|--disable-userns"])
def test_a_bubblewrap_that_refuses_the_newer_options_works(bubblewrap, monkeypatch, refused):
    """A mock of version 0.6, which Ubuntu 22.04 has, and of a setuid one, which lists options that it then refuses."""
    script = f'for word; do case $word in {refused}) echo "refused: $word" >&2; exit 1;; esac; done'
    only_on_path(monkeypatch, bwrap=f'{script}\nexec {need("bwrap")} "$@"')
    assert_sandboxed()


def test_a_low_limit_on_processes_keeps_the_sandbox(bubblewrap):
    assert_sandboxed(need("prlimit"), "--nproc=512")


def test_a_system_without_true_keeps_the_sandbox(bubblewrap):
    without_true = ["--dev-bind", "/", "/", "--ro-bind", os.devnull, os.path.realpath(need("true"))]
    assert_sandboxed(need("bwrap"), *without_true)


def test_a_class_bot_imports_sevenup_and_numpy_but_sees_no_more_of_the_checkout(each_sandbox):
    source = f"""\
import os
import numpy
from sevenup_cli import Bot, evaluate

assert os.system({f"cat {ROOT}/setup.cfg"!r})

class Mine(Bot):
    def choose(self, observation):
        return next(iter(evaluate(observation, samples=2, seed=1)))
"""
    write_bot("mine", source, "python: bot.py:Mine")
    standings = sevenup_json("match", "mine", "random", "--deals", 1, "--move-time", 60, "--sandbox", "required")
    assert rows_by_name(standings)["mine"]["faults"] == 0
