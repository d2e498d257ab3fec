"""A script that was saved wrongly is named as the cause, with or without the sandbox."""

import os
from pathlib import Path

import pytest
from support.archives import save, save_all
from support.command import FIRST_LEGAL, need

from sevenup_cli.bots.manifest import split_command, submission
from sevenup_cli.config.settings import Config, Limits
from sevenup_cli.games.game import Setup
from sevenup_cli.games.variants import DEFAULT_VARIANT
from sevenup_cli.referee.players import BotFault
from sevenup_cli.runner.launch import environment_for
from sevenup_cli.runner.programs import find_command
from sevenup_cli.submissions import installing

CRLF = "#!/bin/sh\r\nexec python3 bot.py\r\n"


def diagnosis(manifest, files, sandbox="off", runnable=True):
    """It is empty for a bot that plays."""
    save_all("mine", {"bot.yaml": manifest, "bot.py": FIRST_LEGAL})
    for name, content in files.items():
        save(f"mine/{name}", content).chmod(0o755 if runnable else 0o644)
    config = Config(sandbox=sandbox, limits=Limits(startup_time=60)).with_bots([submission(Path("mine"))])
    environment = environment_for(config, [], print)
    setups = [Setup.of(DEFAULT_VARIANT, 2, {})]
    findings = installing.prepare(installing.survey(config, environment), config, environment, Path("copies"), setups)
    return "".join(bot.problem for bot in findings.failed.values())


@pytest.mark.parametrize(
    ("manifest", "files", "cause"),
    [
        ("command: sh run.sh", {"run.sh": CRLF}, "'run.sh' has CRLF"),
        ("command: bash -e start", {"start": CRLF}, "'start' has CRLF"),
        ("command: sh -c '. ./run.sh'", {"run.sh": CRLF}, "'run.sh' has CRLF"),
        ("command: ./run", {"run": CRLF.replace("\r", "", 1)}, "'run' has CRLF"),
        ("command: sh a.sh", {"a.sh": "exec sh b.sh\n", "b.sh": CRLF}, "'b.sh' has CRLF"),
        ("command: sh a.sh", {"a.sh": "exec ./b.py\n", "b.py": "#!/usr/bin/env python3\r\n"}, "ends in CRLF"),
        ("command: ./bot\nbuild: sh make.sh", {"make.sh": "set -e\r\n"}, "'make.sh' has CRLF"),
        ("command: sh run.sh", {"run.sh": "\ufeffexec python3 bot.py\n"}, "byte-order mark"),
        ("command: sh run.sh", {"run.sh": CRLF.encode("utf-16")}, "byte-order mark"),
        ("command: cmd /c run.bat", {}, "a Windows shell"),
        ("command: ./bot.exe", {"bot.exe": b"MZ\x90\0"}, "a program for Windows"),
    ],
)
def test_the_script_is_named(sandbox, manifest, files, cause):
    assert cause in diagnosis(manifest, files, sandbox)


def test_a_bash_script_is_not_for_sh():
    script = "#!/usr/bin/env bash\necho 'run.sh: 2: Syntax error: \"(\" unexpected' >&2; exit 2\n"
    assert "written for bash" in diagnosis("command: sh run.sh", {"run.sh": script})


def test_line_endings_that_do_no_harm_are_not_blamed():
    assert diagnosis("command: sh run.sh", {"run.sh": "exec python3 bot.py \r\n"}) == ""
    crashing = {"run.sh": "# See old.sh\r\nexec python3 a.py\n", "a.py": "1/0\r\n", "old.sh": CRLF}
    assert "CRLF" not in diagnosis("command: sh run.sh", crashing)


def test_advice_gives_every_step_and_none_that_would_fail_next():
    said = diagnosis("command: run.sh", {"run.sh": CRLF}, runnable=False)
    assert "chmod +x" in said and "LF line endings" in said and "sh run.sh" not in said


def test_a_lone_script_without_a_run_bit_is_offered_its_own_shell():
    save("run.sh", "#!/bin/bash\n")
    with pytest.raises(BotFault, match="no run bit") as caught:
        find_command(["./run.sh"], Path.cwd(), "")
    assert "chmod +x" in caught.value.advice and "'bash run.sh'" in caught.value.advice


@pytest.mark.parametrize(
    ("written", "here"),
    [
        ("java -cp .;lib\\a.jar Bot", [".:lib/a.jar", "Bot"]),
        ("java --class-path C:/a.jar:b Bot", ["C:/a.jar:b", "Bot"]),
    ],
)
def test_a_class_path_from_windows_is_rewritten(written, here):
    need("java")
    assert find_command(split_command(written), Path.cwd(), os.environ["PATH"]).words[2:] == here
