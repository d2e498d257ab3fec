"""A failure's cause is worked out from evidence, and is the same with and without the sandbox."""

import os
import re
import sys

import pytest
from support.command import FIRST_LEGAL, need, sevenup, write, write_bot
from support.hosted import PYTHON, fault_of, submission

from sevenup_cli.runner.diagnosis import exit_text

SOON = {"move_time": 0.05, "startup_time": 0.4}


def python_bot(source):
    write("mine/bot.py", source)
    return submission("mine", command=[*PYTHON, "bot.py"])


def on_turn(statement, number=1):
    """A bot that runs this statement instead of answering one of its turns."""
    branch = f'    elif message.get("id") == {number}:\n        {statement}\n'
    source = FIRST_LEGAL.replace('    elif message["type"]', branch + '    elif message["type"]')
    return python_bot("import os, time\n" + source)


def kernel_tells_exits_apart():
    version = tuple(int(part) for part in re.findall(r"\d+", os.uname().release)[:2])
    return version >= (6, 15) and hasattr(os, "pidfd_open")


@pytest.mark.parametrize(
    ("statement", "detail"),
    [("os._exit(134)", "it exited with status 134"), ("os.abort()", "it died of signal SIGABRT")],
)
def test_an_exit_code_is_not_taken_for_a_signal(sandbox, statement, detail):
    if sandbox != "off" and not kernel_tells_exits_apart():
        detail = "it ended with status 134 (its own exit code, or signal SIGABRT)"
    fault = fault_of(on_turn(statement), sandbox)
    assert (fault.kind, fault.detail, fault.advice) == ("crash", detail, "Its stderr is empty.")


def test_a_status_that_may_stand_for_a_signal_is_said_to():
    assert exit_text(139, may_be_signal=True) == "ended with status 139 (its own exit code, or signal SIGSEGV)"
    assert exit_text(139) == "exited with status 139"
    assert exit_text(255, may_be_signal=True) == "exited with status 255"


def test_a_class_bots_missing_module_names_its_python_and_not_the_sandbox(sandbox):
    write_bot("mine", "import torchlight\n", "python: bot.py:Mine\n")
    advice = fault_of("mine", sandbox).advice
    assert f"It ran on {sys.executable}, which has no module 'torchlight'" in advice
    assert "requirements.txt" in advice and "sandbox" not in advice


def test_a_logged_line_is_not_taken_for_the_cause(sandbox):
    logged = "No module named numba; book.bin: No such file or directory"
    fault = fault_of(on_turn(f"print({logged!r}, file=sys.stderr); 1 / 0"), sandbox)
    assert fault.advice == "bot.py line 8: ZeroDivisionError: division by zero"


@pytest.mark.parametrize(
    ("manifest", "source", "advice"),
    [
        ("command: python3 bot.py", "import json\njson.loads('{')", r"bot\.py line 2: .*JSONDecodeError: Expecting"),
        ("command: python3 bot.py", "\nif True\n    pass", r"bot\.py line 2: SyntaxError: "),
        ("python: bot.py:Mine", "\nif True\n    pass", r"bot\.py line 2: SyntaxError: "),
        ("python: bot.py:Mine", "class Mine(Bot): pass", r"bot\.py line 1: NameError: name 'Bot'"),
        ("python: bot.py:Mine", "class Other: pass", r"Its stderr ends with: bot\.py has no class Mine"),
    ],
)
def test_a_python_error_is_named_with_the_bots_own_line(sandbox, manifest, source, advice):
    fault = fault_of(write_bot("mine", source, manifest), sandbox)
    assert re.match(advice, fault.advice), fault.advice
    assert fault.detail == "it exited with status 1" and "class_runner" not in "".join(fault.stderr)


def test_a_missing_file_is_not_blamed_on_the_sandbox(sandbox):
    advice = fault_of(on_turn("open('weights.bin')"), sandbox).advice
    assert "paths start from the bot's folder" in advice and "sandbox" not in advice


def test_what_a_dying_bot_says_on_stdout_is_evidence_and_not_a_banner(sandbox):
    fault = fault_of(python_bot("import os; os.write(1, b'Cannot start:\\nno licence\\n'); os._exit(3)"), sandbox)
    assert (fault.kind, fault.detail) == ("crash", "it exited with status 3")
    assert fault.stderr == ["Cannot start:", "no licence"]


@pytest.mark.slow
@pytest.mark.parametrize("flags", [["-Xms400m", "-Xmx100m"], ["-Xmx1k"]])
def test_the_jvms_refusal_of_its_heap_is_named(sandbox, flags):
    need("java")
    fault = fault_of(submission("mine", command=["java", *flags, "Bot"]), sandbox)
    assert "heap sizes" in fault.advice and "512 MB" in fault.advice
    assert "initialization of VM" in fault.stderr[0]


@pytest.mark.parametrize(
    ("statement", "number", "cause", "advises_flushing"),
    [
        ("print(json.dumps({'id': 1, 'move': 'stock'}))", 1, "Flush stdout", True),
        ("print(json.dumps({'id': 1, 'move': 'stock'}), file=sys.stderr)", 1, "appears on its stderr", True),
        ("pass", 2, "every path through its code" if sys.platform == "linux" else "waiting for", False),
        ("time.sleep(100)", 2, "asleep", False),
        ("exec('while True: pass')", 1, "too slow", False),
    ],
)
def test_a_timeout_advises_flushing_only_where_that_is_likely(statement, number, cause, advises_flushing):
    fault = fault_of(on_turn(statement, number), moves=2, **SOON)
    assert fault.kind == "timeout" and cause in fault.advice
    assert re.match(r"That was [\d.]+ s by the wall clock, with [\d.]+ s of processor time", fault.advice)
    assert ("flush" in fault.advice.lower()) == advises_flushing


@pytest.mark.slow
def test_a_breakpoint_that_was_left_in_is_named():
    assert "breakpoint()" in fault_of(on_turn("breakpoint(); sys.stdout.flush()")).advice
    source = "class Mine:\n    def __init__(self, hello):\n        breakpoint()\n        pass\n"
    assert "breakpoint()" in fault_of(write_bot("class", source, "python: bot.py:Mine\n")).advice


@pytest.mark.slow
@pytest.mark.parametrize(
    ("tool", "manifest", "file", "source", "cause"),
    [
        ("cc", "build: cc bot.c\ncommand: ./a.out", "bot.c", "int main() {\n  return 0\n}\n", "error: expected"),
        ("rustc", "build: rustc bot.rs\ncommand: ./bot", "bot.rs", "fn main() { nope(); }", "cannot find function"),
        ("node", "command: node bot.js", "bot.js", "require('./nope')", "Cannot find module './nope'"),
        ("python3", "command: python3 bot.py", "bot.py", "import nope", "No module named 'nope'"),
    ],
)
def test_the_line_that_names_an_error_is_shown_wherever_it_stands(tool, manifest, file, source, cause):
    need(tool)
    write("mine/bot.yaml", manifest)
    write(f"mine/{file}", source)
    assert cause in sevenup("match", "mine", "random", status=2).stderr
    assert cause in sevenup("validate", "mine", status=1).stdout
