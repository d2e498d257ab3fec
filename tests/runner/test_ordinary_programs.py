"""Ordinary programs work alike in both sandboxes and with none. Where Landlock differs, the diagnosis says so."""

import json
import os
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from support.command import FIRST_LEGAL, ROOT, need, sevenup_json, write, write_bot
from support.hosted import PYTHON, checks_by_bot, marking, seated_alone, submission

from sevenup_cli.bots.manifest import read_manifest
from sevenup_cli.referee.players import BotFault
from sevenup_cli.runner.launch import RunEnvironment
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
    "nice": "nice -n 1 echo ok",
}
PYTHON_THINGS = """
    forked_pool spawned_pool forkserver_pool thread_pool process_executor lock_and_shared_value named_shared_memory
    manager fixed_file fixed_folders fixed_database touch file_times sparse_file unpack_archive mime_types
    optional_settings virtualenv own_proc_files kill_childs_group asyncio_child
"""
NODE_THINGS = "memory_usage machine fixed_file file_times child worker unix_socket"
JAVA_THINGS = "fixed_file file_times child parallel_stream selector"
GO_THINGS = "fixed_file file_times own_proc_files kill_childs_group"
C_THINGS = "temp_file template semaphore shared_memory stack_size system"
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
ONLY_IN_BUBBLEWRAP = {
    "reach its own processes": "import socket; socket.create_server(('127.0.0.1', 0))",
    "an abstract socket": "import socket; socket.socket(socket.AF_UNIX).bind(f'\\0{os.getpid()}')",
    "enter a folder": "os.mkdir('/tmp/mine'); os.chdir('/tmp/mine')",
    "run a program": "sh('cp /bin/true /tmp/mine && /tmp/mine')",
    "list the processes": "os.listdir('/proc')",
    "list /,": "os.listdir('/')",
    "open a terminal": "os.openpty()",
    "watch files": """sh('node -e "fs.watch(process.cwd()).close()"')""",
    "extended attributes": "os.listxattr('bot.py')",
    "when a signal arrives": INTERRUPTED,
    "trace a process": "sh('cd $TMPDIR && echo \"int main() {}\" > a.c && cc -fsanitize=leak a.c && ./a.out')",
}
TOOLS = {"watch files": "node", "trace a process": "cc"}


@pytest.mark.parametrize("difference", ONLY_IN_BUBBLEWRAP)
def test_what_landlock_cannot_allow_is_blamed_on_it(difference, each_sandbox):
    need(TOOLS.get(difference, "sh"))
    source = f"import os\ndef sh(line): os.system(line) and os._exit(1)\n{ONLY_IN_BUBBLEWRAP[difference]}\n"
    write_bot("mine", source + FIRST_LEGAL)
    with seated_alone("mine", "required") as table:
        if each_sandbox == "bubblewrap":
            table.externals[0].handshake()
            return
        with pytest.raises(BotFault) as caught:
            table.externals[0].handshake()
    advice = caught.value.advice
    assert "Landlock" in advice and difference in advice and "install bubblewrap" in advice, caught.value.in_full()


def test_validate_names_the_sandbox(any_sandbox):
    report = sevenup_json("validate", write_bot("mine"), "--sandbox", any_sandbox, "--move-time", 60)
    name = "none" if any_sandbox == "off" else os.environ["SEVENUP_SANDBOX"]
    assert report["sandbox"] == name
    assert name.replace("none", "no sandbox") in checks_by_bot(report)["mine"]["start"]["message"]
