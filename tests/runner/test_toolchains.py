"""A toolchain that works outside the sandbox works inside it, or the message names the folder to add.

Apart from the virtualenv, each toolchain here is a mock: a script that needs the folders of the real one.
"""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from support.command import FIRST_LEGAL, need, sevenup, write, write_bot

from sevenup_cli.bots.manifest import submission
from sevenup_cli.config.settings import Config, Limits
from sevenup_cli.games.game import Setup
from sevenup_cli.games.variants import DEFAULT_VARIANT
from sevenup_cli.referee.players import BotFault
from sevenup_cli.runner.launch import environment_for
from sevenup_cli.runner.shims import past_shims
from sevenup_cli.submissions.installing import try_handshake

BASE_PYTHON = Path(os.path.realpath(sys.executable))


@pytest.fixture
def home(tmp_path, monkeypatch, each_sandbox):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    return tmp_path / "home"


def script(file, text):
    write(file, f"#!/bin/sh -e\n{text}\n").chmod(0o755)
    return file


def mock_tool(file, *needed):
    """It reads each needed file, and then plays as Python would."""
    reads = [f"cat {write(path, '')}" for path in needed]
    return script(file, "\n".join([*reads, f'exec {BASE_PYTHON} "$@"']))


def put_on_path(monkeypatch, *folders):
    monkeypatch.setenv("PATH", os.pathsep.join([*map(str, folders), os.environ["PATH"]]))


def greet(command, hidden, **settings):
    """Start a bot in the sandbox. `hidden` lies beside the toolchain, and must stay out of sight."""
    write(hidden, "token")
    source = f"import os\nassert os.system({f'/bin/cat {hidden} 2>/dev/null'!r})\n{FIRST_LEGAL}"
    bot = submission(write_bot("mine", source, json.dumps({"command": command})))
    config = replace(Config(sandbox="required", limits=Limits(startup_time=60)).with_bots([bot]), **settings)
    try_handshake(bot, Setup.of(DEFAULT_VARIANT, 2, {}), environment_for(config, [], print))


@pytest.mark.parametrize("copies", [[], ["--copies"]], ids=["links", "copies"])
def test_a_virtualenv_starts_with_its_packages(home, copies):
    subprocess.run([BASE_PYTHON, "-m", "venv", "--without-pip", *copies, home / "project"], check=True)
    write(next(home.glob("project/lib/*/site-packages")) / "launcher.py", "exec(open('bot.py').read())")
    greet([str(home / "project/bin/python"), "-m", "launcher"], home / "project/notes.txt")


@pytest.mark.parametrize(
    ("root", "program", "needed"),
    [
        (".nvm/versions/node/v20.0.0", "bin/node", ["lib/node_modules/npm"]),
        ("conda/envs/c", "bin/gcc", ["x86_64-conda-linux-gnu/sysroot/usr/include/stdio.h", "libexec/gcc/cc1"]),
        ("jdk8", "bin/java", ["jre/lib/rt.jar", "lib/tools.jar"]),
        (".dotnet", "dotnet", ["host/fxr/a.so", "shared/Microsoft.NETCore.App/a.dll", "sdk/a.dll", "packs/a.dll"]),
    ],
    ids=["nvm", "conda's gcc", "JDK 8", ".NET"],
)
def test_an_installation_shows_its_own_folders(home, monkeypatch, root, program, needed):
    tool = mock_tool(home / root / program, *(home / root / file for file in needed))
    put_on_path(monkeypatch, tool.parent)
    greet(f"{tool.name} bot.py", home / root / "credentials")


def test_homebrew_shows_the_other_packages_that_a_program_links_to(home, monkeypatch):
    brew = home / ".linuxbrew"
    mock_tool(brew / "Cellar/lua/5/bin/lua", brew / "opt/readline/lib/a.so", brew / "Cellar/glibc/2/lib/ld.so")
    (brew / "bin").mkdir()
    (brew / "bin/lua").symlink_to("../Cellar/lua/5/bin/lua")
    put_on_path(monkeypatch, brew / "bin")
    greet("lua bot.py", brew / "etc/credentials")


def test_a_pyenv_shim_starts(home, monkeypatch):
    root = home / ".pyenv"
    write(root / "version", "3.x")
    mock_tool(root / "versions/3.x/bin/python3")
    script(root / "libexec/pyenv", f'exec {root}/versions/$(cat {root}/version)/bin/python3 "$@"')
    script(root / "shims/pyshim", f'exec {root}/libexec/pyenv "$@"')
    put_on_path(monkeypatch, root / "shims")
    greet("pyshim bot.py", root / "credentials")


@pytest.mark.parametrize("manager", ["asdf", "mise"])
def test_a_shim_runs_the_version_that_the_organiser_chose(home, monkeypatch, manager):
    root = home / f".{manager}"
    write(home / ".tool-versions", "20")
    mock_tool(root / "installs/node/20/bin/node", root / "installs/node/20/lib/a.js")
    program = script(
        root / "bin" / manager, f'[ $1 = which ]; echo {root}/installs/$2/$(cat "$HOME/.tool-versions")/bin/$2'
    )
    if manager == "asdf":
        script(root / "shims/node", '# asdf-plugin: nodejs 20\nexec asdf exec node "$@"')
    else:
        (root / "shims").mkdir()
        (root / "shims/node").symlink_to(program)
    put_on_path(monkeypatch, root / "shims")
    greet("node bot.py", root / "credentials")


@pytest.mark.parametrize("is_trusted", [False, True])
@pytest.mark.parametrize("pinned", ["", "3.9"])
def test_pyenv_is_asked_once_and_a_bot_may_still_choose_its_version(home, is_trusted, pinned):
    root = home / ".pyenv"
    for version in ("3.9", "3.12"):
        script(root / "versions" / version / "bin/python3", "")
    chosen = "$(cat .python-version 2>/dev/null || echo 3.12)"
    manager = script(root / "libexec/pyenv", f"echo >>{root}/calls; echo {root}/versions/{chosen}/bin/$2")
    shim = script(root / "shims/python3", f'exec "{manager}" exec python3 "$@"')
    write(home / "bot" / (".python-version" if pinned else "bot.py"), pinned)
    env = {"PATH": f"{shim.parent}:{os.defpath}"}
    (path,) = {past_shims(env, home / "bot", is_trusted) for _ in range(3)}
    if pinned and not is_trusted:
        assert shutil.which("python3", path=path) == str(shim) and not (root / "calls").exists()
    else:
        assert shutil.which("python3", path=path) == f"{root}/versions/{pinned or '3.12'}/bin/python3"
        assert (root / "calls").read_text() == "\n"


@pytest.mark.parametrize("layout", ["a part of its own", "a launcher for another folder"])
def test_the_folder_that_the_message_names_is_the_one_to_add(home, monkeypatch, layout):
    if layout == "a part of its own":
        folder = home / "odd/runtime"
        mock_tool(home / "odd/bin/odd", folder / "boot/image")
    else:
        folder = home / "elsewhere"
        script(home / "odd/bin/odd", f'exec {mock_tool(folder / "bin/real", folder / "image")} "$@"')
    put_on_path(monkeypatch, home / "odd/bin")
    with pytest.raises(BotFault) as caught:
        greet("odd bot.py", home / "odd/credentials")
    assert f"'{folder}'" in caught.value.advice and "sandbox_paths" in caught.value.advice
    greet("odd bot.py", home / "odd/credentials", sandbox_paths=(folder,))


def test_a_bot_cannot_have_just_any_folder_recommended(home):
    with pytest.raises(BotFault) as caught:
        greet(["cat", str(home / "private/diary")], home / "private/diary")
    assert "sandbox_paths" not in caught.value.advice


@pytest.mark.slow
def test_a_java_bot_may_start_with_a_heap_that_fits_the_memory_limit():
    need("javac")
    sevenup("new-bot", "mine", "--lang", "java")
    manifest = Path("mine/bot.yaml")
    manifest.write_text(manifest.read_text().replace("command: java ", "command: java -Xms400m "))
    assert "-Xms400m" in manifest.read_text()
    sevenup("match", "mine", "random", "--deals", 1, "--move-time", 60)
