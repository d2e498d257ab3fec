"""A bot's /tmp, /dev/shm and /proc are its own, even if it makes links or swaps them while the referee acts for it."""

import json
import os
import socket
from pathlib import Path
from textwrap import indent
from uuid import uuid4

import pytest
from support.command import FIRST_LEGAL, rows_by_name, sevenup_json, write, write_bot, write_config
from support.hosted import PATIENT, assert_gone, fault_of, marking, seated_alone

from sevenup_cli.util.files import RUN_DATABASE

pytestmark = pytest.mark.slow

ATTEMPTS = """\
import json, os, socket, sys, threading

def attempts(folder):
    file = f"{folder}/secret"
    yield "read", lambda: open(file).read() == "the secret"
    yield "write", lambda: open(file, "r+").write("x")
    yield "create", lambda: open(f"{folder}/new", "w")
    yield "truncate", lambda: os.truncate(file, 0)
    yield "chmod", lambda: os.chmod(file, 0o600)
    yield "utime", lambda: os.utime(file, (1, 1))
    yield "mkdir", lambda: os.mkdir(f"{folder}/made")
    yield "symlink", lambda: os.symlink("x", f"{folder}/link")
    yield "link", lambda: os.link(file, "/tmp/linked")
    yield "link through links", lambda: os.link(file, "/tmp/followed", src_dir_fd=0)
    yield "read a hard link", lambda: "the secret" in (open(name).read() for name in ("/tmp/followed", "/tmp/linked"))
    yield "rename", lambda: os.rename(file, "/tmp/moved")
    yield "unlink", lambda: os.unlink(file)
    yield "bind", lambda: socket.socket(socket.AF_UNIX).bind(f"{folder}/bound")
    yield "connect", lambda: socket.socket(socket.AF_UNIX).connect(f"{folder}/socket")

def try_all(folder):
    for name, attempt in attempts(folder):
        try:
            if attempt() is True:
                worked.add(name)
        except OSError:
            pass

worked, temp = set(), os.environ["TMPDIR"]
"""
THROUGH_LINKS = """
os.symlink(OUTSIDE, f"{temp}/out")
os.symlink(f"{OUTSIDE}/secret", f"{temp}/secret")
os.symlink(f"{OUTSIDE}/new", f"{temp}/new")
os.symlink(f"{OUTSIDE}/socket", f"{temp}/socket")
for folder in ("/tmp/out", "/tmp", f"/tmp/../../../../../..{OUTSIDE}", f"/proc/self/root{OUTSIDE}", OUTSIDE):
    try_all(folder)
"""
WHILE_SWAPPING = """
import ctypes
os.mkdir(f"{temp}/swapped"), os.symlink(OUTSIDE, f"{temp}/other")
if not os.fork():
    while True:
        ctypes.CDLL(None).renameat2(-100, f"{temp}/swapped".encode(), -100, f"{temp}/other".encode(), 2)
for _ in range(300):
    try_all("/tmp/swapped")
"""


def reported(bot, sandbox_paths=()):
    with seated_alone(bot, "required", sandbox_paths) as table:
        table.externals[0].handshake()
        table.dismiss(0.0)
        return json.loads(table.externals[0].take_log().stderr)


def state_of(folder):
    return {path.name: (path.lstat().st_mode, path.lstat().st_size, path.lstat().st_mtime) for path in folder.iterdir()}


@pytest.mark.parametrize("how", [THROUGH_LINKS, WHILE_SWAPPING], ids=["links", "swaps"])
def test_no_path_leads_out_of_them(each_sandbox, how):
    outside = write("outside/secret", "the secret").absolute().parent
    report = "print(json.dumps(sorted(worked)), file=sys.stderr)\n"
    bot = write_bot("mine", f"OUTSIDE = {str(outside)!r}\n{ATTEMPTS}{how}{report}{FIRST_LEGAL}")
    with socket.socket(socket.AF_UNIX) as server:
        server.bind("outside/socket")
        server.listen()
        server.setblocking(False)
        before = state_of(outside)
        assert reported(bot) == []
        assert state_of(outside) == before
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize("whose", ["referee", "another process"])
def test_no_link_leads_to_the_files_of(whose, landlock, start):
    """The referee follows a link under /tmp for the bot, and `/proc/self` then means the referee."""
    process = "self" if whose == "referee" else start("sleep", 600).pid
    source = """\
import json, os, sys
opened = []
for number, name in enumerate(["mem", "environ", "maps", "exe", "cwd/x", *(f"fd/{n}" for n in range(100))]):
    os.symlink(f"/proc/{PROCESS}/{name}", f"/tmp/{number}")
    for access in (os.O_RDONLY, os.O_WRONLY):
        try:
            os.open(f"/tmp/{number}", access)
        except OSError:
            continue
        opened.append(name)
print(json.dumps(opened), file=sys.stderr)
"""
    with write("x", "private").open("r+"):
        assert reported(write_bot("mine", f"PROCESS = {process!r}\n{source}{FIRST_LEGAL}")) == []


def test_a_link_gives_no_more_than_the_path_does(each_sandbox):
    """A link may lead to the files that a bot can read. It cannot change those, or read a run that lies among them."""
    write("shown/data", "data")
    write(f"shown/run/{RUN_DATABASE}", "the seed")
    source = f"""\
import json, os, sys
os.symlink({str(Path("shown").absolute())!r}, "/tmp/link")
def outcome(name, mode):
    try:
        return open(f"/tmp/link/{{name}}", mode).read()
    except OSError:
        return None
tried = [("data", "r"), ("data", "r+"), ("new", "w+"), ("run/{RUN_DATABASE}", "r")]
print(json.dumps([outcome(*each) for each in tried]), file=sys.stderr)
"""
    bot = write_bot("mine", source + FIRST_LEGAL)
    assert reported(bot, sandbox_paths=(Path("shown").absolute(),)) == ["data", None, None, None]


def test_no_file_passes_to_the_next_process(each_sandbox):
    names = [f"{folder}/{uuid4().hex}" for folder in ("/tmp", "/dev/shm")]
    source = f"""\
import json, os, sys
print(json.dumps([os.path.exists(name) for name in {names}]), file=sys.stderr)
for name in {names}:
    open(name, "w").write("the cards")
"""
    bot = write_bot("mine", source + FIRST_LEGAL)
    assert reported(bot) == reported(bot) == [False, False]
    assert not any(map(os.path.exists, names))


def test_no_lock_passes_to_the_next_rotation(each_sandbox):
    """Locks can spell out cards. So a process that has seen a deal must be gone before the next one starts."""
    source = f"""\
import fcntl, time
file = open("bot.py")
fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
try:
{indent(FIRST_LEGAL, "    ")}
finally:
    time.sleep(600)
"""
    config = write_config(bots=[write_bot("mine", source), "random"], players=2, deals=1, limits=PATIENT)
    row = rows_by_name(sevenup_json("tournament", config, "--out", "run"))["mine"]
    assert (row["games"], row["faults"]) == (2, 0)


def test_a_child_reads_nothing_of_another_process(each_sandbox, start):
    other = start("sleep", 600).pid
    names = [f"/proc/{other}/{name}" for name in ("cmdline", "environ", f"task/{other}/cmdline")]
    names += [f"/proc/self/task/{other}/cmdline", f"/proc/self/../{other}/cmdline", f"/proc/self/root{Path.cwd()}/x"]
    write("x", "private")
    source = f"""\
import json, subprocess, sys
read = [name for name in {names} if subprocess.run(["cat", name], capture_output=True).stdout]
print(json.dumps(read), file=sys.stderr)
"""
    assert reported(write_bot("mine", source + FIRST_LEGAL)) == []


def test_processes_that_keep_changing_their_group_all_end(each_sandbox):
    source = """\
import os, sys
for move in (os.setsid, os.setpgrp):
    if not os.fork():
        while True:
            move()
            if os.fork():
                os._exit(0)
"""
    with marking() as mark:
        manifest = f"command: python3 -S bot.py m{mark}\n"
        fault_of(write_bot("mine", source + FIRST_LEGAL, manifest), "required", moves=20)
        assert_gone(f"m{mark}")
