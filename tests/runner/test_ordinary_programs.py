"""Ordinary programs work alike in both sandboxes and with none. Where Landlock differs, the diagnosis says so."""

import errno
import json
import os
import re
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from support.command import FIRST_LEGAL, ROOT, need, sevenup_json, write, write_bot
from support.hosted import PYTHON, checks_by_bot, failures, fault_of, marking, seated_alone, submission, told

from sevenup_cli.bots.manifest import read_manifest
from sevenup_cli.runner.launch import RunEnvironment
from sevenup_cli.runner.sandbox.notification import Notification, UnreadableMemory
from sevenup_cli.submissions.copies import built_copy
from sevenup_cli.submissions.fingerprints import version_of
from sevenup_cli.util.files import remove

pytestmark = pytest.mark.slow


class Language(NamedTuple):
    tool: str
    compile: str
    commands: dict[str, str]


def each_of(program, names):
    return {name: f"{program} {name}" for name in names.split()}


IN_TEMP = 'mkdir "${TMPDIR:-/tmp}/$NAME" && cd "${TMPDIR:-/tmp}/$NAME" && '
SHELL = {
    "timeout": "timeout 0.1 sleep 60; [ $? = 124 ] && echo ok",
    "make": IN_TEMP + "printf 'b: a\\n\\t@echo ok\\n' > Makefile && touch a b && touch -d 2001-01-01 b && make",
    "pipelines": "for i in $(seq 200); do echo ok | cat | cat > /dev/null || exit 1; done; echo ok",
    "fixed file": "echo ok > /tmp/$NAME && mv /tmp/$NAME /tmp/$NAME.2 && cat /tmp/$NAME.2 && rm /tmp/$NAME.2",
    "fixed folder": "mkdir -p /tmp/$NAME && echo ok > /tmp/$NAME/a && sort /tmp/$NAME/a && rm -r /tmp/$NAME",
    "background job": "sleep 60 & kill $! && wait; echo ok",
    "setsid": "setsid -w echo ok",
    "copy with times": IN_TEMP + "touch -d 2001-01-01 a && cp -p a b && touch c && [ b -ot c ] && echo ok",
    "tar": IN_TEMP + "echo ok > a && tar cf t a && rm a && tar xf t && cat a",
    "new script": IN_TEMP + "printf '#!/bin/sh\\necho ok' > a && chmod +x a && ./a",
    "own status": "grep -q Name /proc/self/status && echo ok",
    "standard streams": "echo ok | cat /dev/stdin",
    "link to a device": "ln -s /dev/null /tmp/$NAME && echo wrong > /tmp/$NAME && cat /tmp/$NAME && echo ok",
    "working folder": "cd /tmp && echo ok > $NAME && cat /proc/self/cwd/$NAME",
    "nice": "nice -n 1 echo ok",
}
PYTHON_THINGS = """
    forked_pool spawned_pool forkserver_pool thread_pool process_executor lock_and_shared_value named_shared_memory
    manager fixed_file fixed_folders fixed_database touch file_times sparse_file unpack_archive mime_types
    optional_settings virtualenv own_proc_files kill_childs_group asyncio_child
    link_to_own_file link_from_temp_folder relative_way_to_tmp own_umask free_space unnamed_file memory_file
    named_pipe empty_node mounts socket_timeout many_clients
"""
NODE_THINGS = "memory_usage machine fixed_file file_times child worker unix_socket"
JAVA_THINGS = "fixed_file file_times child parallel_stream selector"
GO_THINGS = "fixed_file file_times own_proc_files kill_childs_group"
C_THINGS = "temp_file template semaphore shared_memory stack_size system old_time_calls"
LANGUAGES = {
    "python": Language("python3", "true", each_of("python3 things.py", PYTHON_THINGS)),
    "node": Language("node", "true", each_of("node things.js", NODE_THINGS)),
    "java": Language("javac", "javac Things.java", each_of("java -cp . Things", JAVA_THINGS)),
    "go": Language("go", "go build -o things things.go", each_of("./things", GO_THINGS)),
    "c": Language("cc", "cc -pthread -o things things.c -lrt", each_of("./things", C_THINGS)),
    "shell": Language("make", "true", SHELL),
}


@pytest.fixture
def mark():
    """Without a sandbox, the programs leave files of this name in the real /tmp."""
    with marking() as word:
        yield word[:12]
    for path in Path("/tmp").glob(f"{word[:12]}*"):
        remove(path)


@pytest.mark.skipif(sys.platform != "linux", reason="the programs use /proc")
@pytest.mark.parametrize("name", LANGUAGES)
def test_they_work_in_builds_and_in_play(name, any_sandbox, mark):
    language = LANGUAGES[name]
    need(language.tool)
    shutil.copytree(ROOT / "tests" / "data" / "ordinary", "mine")
    submission("mine", command=[*PYTHON, "driver.py"], build=[*PYTHON, "driver.py", "build"])
    write("mine/commands.json", json.dumps({"mark": mark, **language._asdict()}))
    bot = read_manifest(Path("mine/bot.yaml").resolve())
    environment = RunEnvironment(sandboxed=any_sandbox != "off")
    copy = built_copy(bot, version_of(bot, ()), Path("copies"), environment).bot.folder
    with seated_alone(copy, any_sandbox) as table:
        table.externals[0].handshake()
        table.dismiss()
        in_play = table.externals[0].take_log().stderr
    expected = dict.fromkeys(language.commands, "ok")
    assert json.loads((copy / "built.json").read_text()) == expected
    assert json.loads(in_play) == expected


INTERRUPTED = """\
import signal
signal.signal(signal.SIGALRM, lambda *_: None)
signal.setitimer(signal.ITIMER_REAL, 0.0001, 0.0001)
for _ in range(20_000):
    os.stat("bot.py")
signal.setitimer(signal.ITIMER_REAL, 0)
"""
FILLS_BOTH = """\
for name in ("/tmp/a", "/dev/shm/a"):
    sh(f"head -c 80M /dev/zero > {name}")
time.sleep(WAIT)
"""
COPIED_SOCKET = """\
server = socket.socket(socket.AF_UNIX)
{copy}
server.bind("/tmp/socket")
"""
BOUND_BY_A_CHILD = """\
server = socket.socket(socket.AF_UNIX)
if not os.fork():
    server.bind(f"{TMPDIR}/socket")
    os._exit(0)
os.wait()
assert server.getsockname()
"""
TWO_SOCKETS = """\
server, client = socket.socket(socket.AF_UNIX), socket.socket(socket.AF_UNIX)
server.bind("/tmp/server")
server.listen()
"""
NAMED_CLIENT = "client.bind(f'{TMPDIR}/client'); client.connect('/tmp/server'); assert server.accept()[1]"
ONLY_IN_BUBBLEWRAP = {
    "loopback": ("reach its own processes", "socket.create_server(('127.0.0.1', 0))"),
    "abstract socket": ("an abstract socket", "socket.socket(socket.AF_UNIX).bind(f'\\0{os.getpid()}')"),
    "datagram socket": ("a datagram socket", "socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)"),
    "datagram pair": ("a datagram socket", "socket.socketpair(type=socket.SOCK_DGRAM)"),
    "copied socket": ("dup a socket", COPIED_SOCKET.format(copy="copy = server.dup()")),
    "inherited socket": ("pass it to a child", BOUND_BY_A_CHILD),
    "link itself": ("a link itself", "os.symlink('a', '/tmp/link'); os.open('/tmp/link', os.O_PATH | os.O_NOFOLLOW)"),
    "socket in epoll": ("add it to epoll", COPIED_SOCKET.format(copy="(waiting := select.epoll()).register(server)")),
    "server's name": ("a socket's name back", f"{TWO_SOCKETS}assert server.getsockname() == '/tmp/server'"),
    "client's name": ("keep the name", f"{TWO_SOCKETS}{NAMED_CLIENT}"),
    "long socket name": ("a long name", "socket.socket(socket.AF_UNIX).bind(f'{TMPDIR}/{90 * chr(120)}')"),
    "long name in /tmp": ("a long name", "socket.socket(socket.AF_UNIX).bind('/tmp/' + 90 * 'x')"),
    "network interfaces": ("network interfaces", """sh('node -e "os.networkInterfaces()"')"""),
    "mkdir -p": ("enter a folder", "sh('mkdir -p /tmp/a/b && mkdir -p /tmp/a/c')"),
    "program from /tmp": (
        "run a program",
        "sh('cd /tmp && cp /bin/true sevenup-program && ./sevenup-program')",
    ),
    "touch /dev/null": ("/dev/null", "sh('touch /dev/null')"),
    "read /proc": ("most files in /proc", "open('/proc/filesystems')"),
    "chdir": ("enter a folder", "os.mkdir('/tmp/mine'); os.chdir('/tmp/mine')"),
    "cd": ("enter a folder", "sh('mkdir /tmp/mine && cd /tmp/mine')"),
    "program from a shell": ("run a program", "sh('cp /bin/true /tmp/mine && /tmp/mine')"),
    "program from Python": ("run a program", "sh('cp /bin/true /tmp/mine'); subprocess.run(['/tmp/mine'])"),
    "named pipe": ("a named pipe", "sh('mkfifo /tmp/pipe; echo a > /tmp/pipe & cat /tmp/pipe >&2')"),
    "link to stderr": ("follow a link", "os.symlink('/dev/stderr', '/tmp/log')\nopen('/tmp/log', 'w')"),
    "relative link": ("follow a link", "os.symlink('../usr', '/tmp/link')\nos.listdir('/tmp/link')"),
    "/bot": ("at /bot", "open('/bot/bot.py')"),
    "full temp folder": ("filled /tmp and /dev/shm", FILLS_BOTH),
    "deep folder": ("very deep folder", "os.makedirs(TMPDIR + '/d' * 300); time.sleep(WAIT)"),
    "list /proc": ("list the processes", "os.listdir('/proc')"),
    "list /": ("list /,", "os.listdir('/')"),
    "terminal": ("open a terminal", "os.openpty()"),
    "inotify": ("watch files", """sh('node -e "fs.watch(process.cwd()).close()"')"""),
    "xattr": ("extended attributes", "os.listxattr('bot.py')"),
    "openat2": ("openat2", 'c(\'long how[3] = {0}; if (syscall(437, -100, ".", how, 24) < 0) err(1, "openat2");\')'),
    "pidfd": ("a pidfd", "os.pidfd_open(os.getpid())"),
    "F_SETOWN": ("F_SETOWN", "fcntl.fcntl(0, fcntl.F_SETOWN, os.getpid())"),
    "signal": ("when a signal arrives", INTERRUPTED),
    "sanitizer": ("trace a process", "c('', '-fsanitize=leak')"),
}
"""What a bot tries, with some words of its diagnosis and its source."""
TOOLS = {"inotify": "node", "network interfaces": "node", "openat2": "cc", "sanitizer": "cc"}
HELPERS = """\
import fcntl, os, select, socket, subprocess, time
TMPDIR = os.environ["TMPDIR"]
WAIT = 0.3 if TMPDIR == "/tmp" else 600  # Under Landlock, it waits to be killed.
def sh(line):
    os.system(line) and os._exit(1)
def c(body, flags=""):
    with open(f"{TMPDIR}/a.c", "w") as file:
        file.write(f"#include <err.h>\\n#include <unistd.h>\\nint main() {{ {body} }}")
    sh(f"cd $TMPDIR && cc {flags} a.c && ./a.out")
"""


def advice_after(source):
    """The advice to a bot that runs this source as it starts, or `None` if it starts well."""
    fault = fault_of(write_bot("mine", f"{HELPERS}{source}\n{FIRST_LEGAL}"), "required")
    return fault and fault.in_full()


@pytest.mark.parametrize("difference", ONLY_IN_BUBBLEWRAP)
def test_what_landlock_cannot_allow_is_blamed_on_it(difference, each_sandbox):
    need(TOOLS.get(difference, "sh"))
    words, source = ONLY_IN_BUBBLEWRAP[difference]
    advice = advice_after(source)
    if each_sandbox == "bubblewrap":
        assert advice is None
    else:
        assert re.search(rf"In the Landlock sandbox.* cannot .*{words}.*install bubblewrap", advice)


@pytest.mark.parametrize("source", ["open('/tmp/a', 'w')", "socket.socket(socket.AF_UNIX).bind(f'{TMPDIR}/a')"])
def test_a_kernel_that_closes_the_bots_memory_is_named(source, landlock, monkeypatch):
    """The setting is the whole machine's, so the kernel's refusal is imitated."""

    def refuse(*_):
        raise UnreadableMemory(errno.EPERM, "ptrace_scope is 2")

    monkeypatch.setattr(Notification, "_open_memory", refuse)
    assert re.search("Landlock.*ptrace_scope.*install bubblewrap", advice_after(source))


def test_a_locked_temp_folder_is_blamed_on_landlock(landlock):
    """Root can list any folder, so its bots may lock one."""
    advice = advice_after(f"os.mkdir('/tmp/locked', 0); time.sleep({600 if os.geteuid() else 0.3})")
    assert re.search("must be readable.*Landlock.*a locked", advice) if os.geteuid() else advice is None


OWN_MISTAKES = {
    "open('/tmp/saved')": "It needs a file",
    "os.chdir('/tmp/missing')": "It needs a file",
    "def mkNode(dumpTrace, scoreInTrick): {}['7H']\nmkNode(1, 2)": "KeyError",
    "os.close(os.open('/tmp/a', os.O_CREAT, 0o444)); open('/tmp/a', 'w')": "PermissionError",
    "os.chdir(TMPDIR); os.chmod('', 0o700)": "It needs a file",
}


@pytest.mark.parametrize("source", OWN_MISTAKES)
def test_an_authors_own_mistake_is_not_blamed_on_the_sandbox(source, each_sandbox):
    advice = advice_after(source)
    assert OWN_MISTAKES[source] in advice and "bubblewrap" not in advice


def test_a_build_gets_the_same_diagnosis(landlock):
    submission("mine", command="true", build=["sh", "-c", "mkdir /tmp/build && cd /tmp/build"])
    report = sevenup_json("validate", "mine", status=1)
    assert re.search("Landlock.*enter a folder", told(*failures(checks_by_bot(report)["mine"])))


@pytest.mark.parametrize("seed", range(3))
def test_calls_under_tmp_end_as_the_kernels_own_do(seed, landlock):
    shutil.copytree(ROOT / "tests" / "data" / "ordinary", "mine")
    submission("mine", command=[*PYTHON, "random_calls.py", str(seed)])
    with seated_alone("mine", "required") as table:
        table.externals[0].handshake()
        table.dismiss()
        report = json.loads(table.externals[0].take_log().stderr)
    assert report["differences"] == []
    assert report["succeeded"] > 500


def test_validate_names_the_sandbox(any_sandbox):
    report = sevenup_json("validate", write_bot("mine"), "--sandbox", any_sandbox, "--move-time", 60)
    name = "none" if any_sandbox == "off" else os.environ["SEVENUP_SANDBOX"]
    assert report["sandbox"] == name
    assert name.replace("none", "no sandbox") in checks_by_bot(report)["mine"]["start"]["message"]
