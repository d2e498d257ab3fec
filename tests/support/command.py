"""Runs the real command, and writes real bots for it."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
from click.testing import CliRunner

from sevenup_cli.cli import main
from sevenup_cli.cli.root import sevenup as command_line
from sevenup_cli.runner.sandbox.choice import why_no_sandbox
from support.forks import CAN_FORK, USUAL_PATH, in_place_of_the_program

ROOT = Path(__file__).resolve().parents[2]
SEVENUP = (sys.executable, "-m", "sevenup_cli")
SEED = "a seed that is long enough not to be guessed"

FIRST_LEGAL = """\
import json, sys
for line in sys.stdin:
    message = json.loads(line)
    if message["type"] == "hello":
        print(json.dumps({"type": "ready"}), flush=True)
    elif message["type"] == "turn":
        print(json.dumps({"id": message["id"], "move": message["legal"][0]}), flush=True)
"""


def sevenup(*words, status=0, program=None, fork=False, **options):
    """Run the command. It must exit with `status` (None for any), with no traceback.

    It runs in this process, unless it is to `fork`, the PATH is unusual, or it has an option other than `input`.
    With an `env` or a `program` it gets a fresh interpreter, and otherwise a fork of this one.
    """
    words = list(map(str, words))
    if program or fork or os.environ["PATH"] != USUAL_PATH or options.keys() - {"input"}:
        if not program and "env" not in options:
            options["preexec_fn"] = forked(words, first=options.get("preexec_fn"))
        command = [*(program or SEVENUP), *words]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=300, **options)
    else:
        done = _in_this_process(words, options.get("input"))
    assert "sevenup_cli/cli/" not in done.stderr and "the referee failed" not in done.stderr, done.stderr
    assert status is None or done.returncode == status, f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
    return done


def forked(words, env=(), first=None):
    """A `preexec_fn` that runs the command in place of the program. It is `None` on a system that cannot fork."""
    if not CAN_FORK:
        return None
    for name in ("tournament", "play", "replay", "standings"):
        command_line.get_command(None, name)

    def run():
        if first:
            first()
        main(words)

    return in_place_of_the_program(run, env)


def _in_this_process(words, typed):
    folder = os.getcwd()
    try:
        result = CliRunner().invoke(command_line, words, typed, catch_exceptions=False, prog_name="sevenup", obj=words)
    finally:
        os.chdir(folder)
    return subprocess.CompletedProcess(words, result.exit_code, result.stdout, result.stderr)


def sevenup_json(*words, **options):
    return json.loads(sevenup(*words, "--format", "json", **options).stdout)


def rows_by_name(standings):
    return {row["name"]: row for row in standings["standings"]}


def exported(run):
    return [json.loads(line) for line in sevenup("export", run).stdout.splitlines()]


def write(path, text):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8", newline="")
    return path


def write_bot(folder, source=FIRST_LEGAL, manifest="command: python3 -S bot.py\n"):
    """With -S, a bot that needs only the standard library starts in two thirds of the time."""
    write(Path(folder, "bot.py"), source)
    write(Path(folder, "bot.yaml"), manifest)
    return Path(folder)


def unless_sandboxed():
    """Flags for a command that would refuse other people's bots on a machine without a sandbox."""
    return ["--sandbox", "off"] if why_no_sandbox() else []


def write_config(path="league.yaml", **settings):
    if why_no_sandbox():  # A tournament would refuse the bots.
        settings.setdefault("sandbox", "off")
    return write(path, json.dumps({"seed": SEED, **settings}, indent=1, default=str, ensure_ascii=False))


def need(tool):
    """The tool's path. Skips the test where it is not installed."""
    return shutil.which(tool) or pytest.skip(f"{tool} is not installed")


def wait_until(condition, patience=60):
    """The patience only keeps a broken test from hanging; nothing is measured."""
    deadline = time.monotonic() + patience
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "the awaited thing never happened"
        time.sleep(0.02)
    return outcome
