"""`fetch`, with the real pip and npm and a registry on loopback."""

import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from support.archives import save, save_all
from support.command import FIRST_LEGAL, ROOT, need, rows_by_name, sevenup, sevenup_json, write_bot
from support.registry import serving, use_only

from sevenup_cli.bots.manifest import submission
from sevenup_cli.errors import InputError, MachineError
from sevenup_cli.runner.launch import RunEnvironment
from sevenup_cli.submissions import package_lists
from sevenup_cli.submissions.copies import built_copy
from sevenup_cli.submissions.fingerprints import version_of

slow = pytest.mark.slow


@pytest.fixture
def registry(monkeypatch, tmp_path):
    with serving() as served:
        use_only(served.url, monkeypatch, tmp_path)
        yield served


@pytest.fixture
def elsewhere():
    """A second server, which no fetch may ask for anything."""
    with serving() as served:
        yield served
        assert served.asked == []


def python_bot(requirements, source="", manifest="command: python3 bot.py\n"):
    return save_all(write_bot("mine", source + FIRST_LEGAL, manifest), {"requirements.txt": requirements})


def node_bot(dependencies, source="", manifest="command: node bot.js\n"):
    need("npm")
    starter = (ROOT / "bots/javascript/bot.js").read_text()
    package = json.dumps({"dependencies": dependencies})
    return save_all("mine", {"bot.js": source + starter, "package.json": package, "bot.yaml": manifest})


def fetched(stored=None, fetch=True):
    bot = submission(Path("mine"))
    version = stored or version_of(bot, ())
    return built_copy(bot, version, Path("copies"), RunEnvironment(), fetch, is_stored=stored is not None)


def assert_plays(*flags):
    row = rows_by_name(sevenup_json("match", "mine", "random", "--deals", 1, "--move-time", 60, *flags))["mine"]
    assert (row["games"], row["faults"]) == (2, 0)


def test_only_names_and_versions_are_read_from_requirements():
    text = "--index-url http://127.0.0.1:1\n-f .\n# note\n"
    text += "A[b]>=1 # why\nc==2 \\\n --hash=sha256:0\n-r more/x.txt\nsevenup\n"
    save_all(
        "mine", {"requirements.txt": text.replace("\n", "\r\n").encode("utf-16"), "more/x.txt": "d; os_name=='nt'"}
    )
    assert list(map(str, package_lists.python_requirements(Path("mine")))) == ["A[b]>=1", "c==2", 'd; os_name == "nt"']


@pytest.mark.parametrize(
    "line",
    [
        "a @ http://127.0.0.1:1/a.whl",
        "git+file:///a",
        "./a",
        "-e .",
        "a===/../b",
        "-r ../secret",
        "-r requirements.txt",
    ],
)
def test_any_other_source_in_requirements_is_refused(line):
    save("secret", "a")
    with pytest.raises(InputError):
        package_lists.python_requirements(python_bot(line))


def test_only_registry_packages_are_taken_from_package_json():
    for wanted in ("^1.2.3", ">=1 <2 || 3.x", "*", "", "latest", "npm:@a/b@^1"):
        assert package_lists.is_npm_registry_package("@scope/name", wanted), wanted
    for wanted in ("a/b", "github:a/b", "file:..", "..", "a.tgz", "http://127.0.0.1:1/a", "npm:a@file:..", "~/a"):
        assert not package_lists.is_npm_registry_package("name", wanted), wanted
    assert not package_lists.is_npm_registry_package("../name", "1")


@slow
def test_a_python_bot_plays_offline_with_its_packages(registry, elsewhere, each_sandbox):
    registry.add_wheel("deck", "1.0", "import suits", ["suits; extra == 'full'", "absent; os_name == 'nt'"])
    registry.add_wheel("suits", "1.0")
    manifest = "build: pip install -r requirements.txt\ncommand: python3 bot.py\n"
    python_bot(f"--extra-index-url {elsewhere.url}\ndeck[full]\n", "import deck\n", manifest)
    assert_plays("--fetch", "--sandbox", "required")
    assert sorted(path.name for path in Path("mine").iterdir()) == ["bot.py", "bot.yaml", "requirements.txt"]


@slow
def test_conditions_are_judged_by_the_python_that_the_bot_runs(registry, monkeypatch):
    """The mock is a launcher, which pip takes for another Python."""
    registry.add_wheel("deck", "1.0")
    python_bot("deck; os_name == 'posix'\nabsent; os_name == 'nt'")
    save("tools/python3", f'#!/bin/sh\ntouch {Path("asked").absolute()}\nexec {sys.executable} "$@"').chmod(0o755)
    monkeypatch.setenv("PATH", f"{Path('tools').absolute()}:{os.environ['PATH']}")
    assert fetched().version.packages == {"pip:deck": "1.0"} and Path("asked").exists()


@slow
def test_python_packages_are_fetched_once_and_then_pinned(registry):
    registry.add_wheel("deck", "1.0", requires=["suits<2"])
    for version in ("1.0", "2.0"):
        registry.add_wheel("suits", version)
    python_bot("deck\nsuits\n")
    first = fetched()
    assert first.version.packages == {"pip:deck": "1.0", "pip:suits": "1.0"}
    registry.add_wheel("deck", "3.0")
    registry.asked.clear()
    assert fetched(first.version).version == first.version and registry.asked == []

    shutil.rmtree("copies")
    with pytest.raises(InputError, match="--fetch"):
        fetched(first.version, fetch=False)
    assert fetched(first.version).version == first.version
    assert "1.0" in (first.bot.folder / "fetched-packages/deck.py").read_text()


@slow
@pytest.mark.parametrize("route", ["sdist", "url in a dependency"])
def test_no_python_code_runs_while_fetching(registry, elsewhere, route):
    script = f"open({str(Path('ran').absolute())!r}, 'w')"
    if route == "sdist":
        registry.add_sdist("deck", "1.0", script)
    else:
        registry.add_wheel("deck", "1.0", requires=[f"suits @ {elsewhere.add_sdist('suits', '1.0', script)}"])
    python_bot("deck")
    with pytest.raises(InputError, match="needs a wheel" if route == "sdist" else "Only packages from the registry"):
        fetched()
    assert not Path("ran").exists() and not list(Path("copies").iterdir())


@slow
def test_a_node_bot_plays_offline_with_its_packages_and_no_script_runs(registry, elsewhere, sandbox_works):
    scripts = dict.fromkeys(["preinstall", "postinstall", "prepare"], f"touch {Path('ran').absolute()}")
    registry.add_node_package("deck", "1.0.0", "require('suits')", dependencies={"suits": "1"}, scripts=scripts)
    registry.add_node_package("suits", "1.0.0")
    node_bot({"deck": "^1"}, "require('deck');\n", "build: npm ci\ncommand: node bot.js\n")
    save("mine/.npmrc", f"registry={elsewhere.url}\nignore-scripts=false\n")
    assert_plays("--fetch", "--sandbox", "required")
    assert not Path("ran").exists()


@slow
def test_node_packages_are_pinned_at_every_depth(registry):
    def publish_run(minor):
        for major in (1, 2):
            registry.add_node_package("suits", f"{major}.{minor}.0")
        needs = {"dependencies": {"suits": "1"}, "bin": {"deal": "index.js"}}
        registry.add_node_package("deck", f"1.{minor}.0", "exports.suits = require('suits').version", **needs)

    publish_run(0)
    node_bot({"deck": "1", "suits": "2", "other": "npm:suits@1"})
    first = fetched()
    assert first.version.packages == {
        "npm:deck": "1.0.0",
        "npm:deck/node_modules/suits": "1.0.0",
        "npm:other": "npm:suits@1.0.0",
        "npm:suits": "2.0.0",
    }
    publish_run(1)
    for folder in ("copies", "npm-cache"):
        shutil.rmtree(folder)
    assert fetched(first.version).version == first.version
    versions = "[require('deck').suits, require('suits').version, require('other').version].join()"
    assert subprocess.check_output(["node", "-p", versions], cwd=first.bot.folder) == b"1.0.0,2.0.0,1.0.0\n"
    assert (first.bot.folder / "node_modules/.bin/deal").exists()


@slow
@pytest.mark.parametrize("route", ["tarball", "git", "folder", "shrinkwrap"])
def test_a_node_dependency_cannot_lead_out_of_the_registry(registry, elsewhere, route):
    tarball = elsewhere.add_node_package("suits", "1.0.0")
    folder = save_all("local", {"package.json": '{"name": "suits", "version": "1.0.0"}'}).absolute()
    sources = {"tarball": tarball, "git": f"git+{elsewhere.url}/suits.git", "folder": f"file:{folder}"}
    extras = {}
    if route == "shrinkwrap":
        locked = {"": {"dependencies": {"suits": "1"}}, "node_modules/suits": {"version": "1.0.0", "resolved": tarball}}
        lock = json.dumps({"lockfileVersion": 3, "packages": locked})
        extras = {"_hasShrinkwrap": True, "files": {"npm-shrinkwrap.json": lock}}
    registry.add_node_package("deck", "1.0.0", dependencies={"suits": sources.get(route, "1")}, **extras)
    node_bot({"deck": "1"})
    with pytest.raises(InputError, match="Only packages from the registry"):
        fetched()


def test_packages_that_came_with_the_bot_are_kept(registry):
    save_all(node_bot({"deck": "file:../deck"}), {"node_modules/deck/index.js": ""})
    assert fetched().version.packages == {} and registry.asked == []


def test_an_npm_that_cannot_refuse_other_sources_is_not_used(registry, monkeypatch):
    node_bot({"deck": "1"})
    save("tools/npm", "#!/bin/sh\necho {}\n").chmod(0o755)
    monkeypatch.setenv("PATH", str(Path("tools").absolute()))
    with pytest.raises(MachineError, match="Upgrade it"):
        fetched()


@slow
def test_the_sources_that_pip_has_only_for_installing_are_used(registry, monkeypatch):
    registry.add_wheel("deck", "1.0")
    python_bot("deck")
    settings = f"[global]\nindex-url = {registry.url}/none\n[install]\nindex-url = {registry.url}/simple\n"
    monkeypatch.setenv("PIP_CONFIG_FILE", str(save("pip.conf", settings).absolute()))
    monkeypatch.delenv("PIP_INDEX_URL")
    assert fetched().version.packages == {"pip:deck": "1.0"}


@slow
def test_a_mirror_may_keep_its_tarballs_apart_from_its_index(registry):
    registry.add_node_package("deck", "1.0.0")
    registry.pages["/files/deck.tgz"] = registry.pages.pop("/npm/deck/-/deck-1.0.0.tgz")
    registry.pages["/npm/deck"] = registry.pages["/npm/deck"].replace(b"/npm/deck/-/deck-1.0.0", b"/files/deck")
    node_bot({"deck": "1"})
    assert fetched().version.packages == {"npm:deck": "1.0.0"}


@slow
@pytest.mark.parametrize("make_bot", [lambda: python_bot("deck"), lambda: node_bot({"deck": "1"})], ids=["pip", "npm"])
def test_an_unknown_package_is_the_bots_fault_and_a_dead_registry_is_not(registry, monkeypatch, tmp_path, make_bot):
    make_bot()
    with pytest.raises(InputError, match="deck"):
        fetched()
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        use_only(f"http://127.0.0.1:{deaf.getsockname()[1]}", monkeypatch, tmp_path)
        with pytest.raises(MachineError, match="Check the network"):
            fetched()


@slow
@pytest.mark.parametrize(
    "make_bot",
    [
        lambda: python_bot("deck", "import deck\n"),
        lambda: python_bot("deck", manifest="build: python3 -m pip install -r requirements.txt\ncommand: ./a"),
        lambda: node_bot({"deck": "1"}, manifest="build: npm install\ncommand: node bot.js\n"),
    ],
    ids=["import", "pip install", "npm install"],
)
def test_without_fetch_a_missing_package_is_named_rather_than_waited_for(sandbox_works, make_bot):
    said = sevenup("match", make_bot(), "random", "--sandbox", "required", status=2).stderr
    assert "--fetch" in said and "took over" not in said


@slow
def test_the_bots_python_need_not_be_able_to_run_our_pip(registry, monkeypatch):
    registry.add_wheel("deck", "1.0")
    python_bot("deck")
    script = f'#!/bin/sh\ncase "$*" in *pip*) exit 1;; esac\nexec {sys.executable} "$@"'
    save("tools/python3", script).chmod(0o755)
    monkeypatch.setenv("PATH", f"{Path('tools').absolute()}:{os.environ['PATH']}")
    assert fetched().version.packages == {"pip:deck": "1.0"}


def test_a_python_that_does_not_start_is_the_machines_fault(registry, monkeypatch):
    python_bot("deck")
    save("tools/python3", "#!/bin/sh\nexit 1").chmod(0o755)
    monkeypatch.setenv("PATH", f"{Path('tools').absolute()}:{os.environ['PATH']}")
    with pytest.raises(MachineError, match="does not start"):
        fetched()
