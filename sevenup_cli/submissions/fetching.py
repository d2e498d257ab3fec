"""Downloads the packages that a bot lists into its copy, with pip and npm. No code of a bot or a package runs."""

import ast
import importlib.metadata
import json
import os
import re
import shutil
import subprocess
import sys
import time
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from threading import Event
from typing import Any

from packaging.markers import UndefinedComparison, UndefinedEnvironmentName
from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name, parse_wheel_filename

from sevenup_cli.bots.languages import PACKAGE_JSON
from sevenup_cli.bots.spec import ExternalBot, ProgramBot
from sevenup_cli.errors import Abandoned, InputError, MachineError
from sevenup_cli.runner.launch import PYTHON_PACKAGES
from sevenup_cli.runner.process.choice import SystemProcess
from sevenup_cli.submissions import folders, package_lists
from sevenup_cli.submissions.package_lists import MOST_PACKAGES, ONLY_FROM_THE_REGISTRY
from sevenup_cli.util.files import remove, scratch_folder
from sevenup_cli.util.system import system
from sevenup_cli.util.text import plain, quote, shorten

MOST_MINUTES = 15
_POLL_INTERVAL = 0.1


@dataclass(frozen=True)
class WorkDirectory:
    """An empty `folder` in which to fetch for one bot. The work is given up once `stop` is set."""

    folder: Path
    stop: Event

    def run(self, command: Sequence[str], env: Mapping[str, str] | None = None) -> "subprocess.CompletedProcess[str]":
        """Run a tool to its end, in the organiser's environment unless `env` is given."""
        deadline = time.monotonic() + MOST_MINUTES * 60
        pipes: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with SystemProcess.tool(command, cwd=self.folder, env=env, errors="replace", **pipes) as (tool, kill_all):
            while not self.stop.is_set():
                if time.monotonic() > deadline:
                    raise InputError(f"its packages took over {MOST_MINUTES} minutes to fetch. List fewer.")
                with suppress(subprocess.TimeoutExpired):
                    stdout, stderr = tool.communicate(timeout=_POLL_INTERVAL)
                    return subprocess.CompletedProcess(command, tool.returncode, stdout, stderr)
                if tool.poll() is not None:
                    kill_all()  # A helper that it left running holds the pipes open.
            raise Abandoned


_INSTALLS = {
    "pip": r"(python[\d.]* -m )?pip[\d.]* install( --?[a-zA-Z-]+)* (-r|--requirement) requirements\.txt",
    "npm": r"npm (install|i|ci)( --?[a-zA-Z=-]+)*",
}


def fetch_into(copy: ExternalBot, pinned: Mapping[str, str] | None, stop: Event) -> dict[str, str]:
    """Install the packages that a bot lists into `copy.folder`, and return their versions.

    If `pinned` holds what an earlier call returned, exactly those are installed. Raises `InputError` for packages that
    cannot be had, and `MachineError` if a registry cannot be reached.
    """
    versions: dict[str, str] = {}
    for tool, fetch in (("pip:", _fetch_for_python), ("npm:", _fetch_for_node)):
        pins = None
        if pinned is not None:
            pins = {name.removeprefix(tool): version for name, version in pinned.items() if name.startswith(tool)}
        with scratch_folder() as folder:
            fetched = fetch(copy, pins, WorkDirectory(folder, stop))
        versions |= {tool + name: version for name, version in fetched.items()}
    return versions


def build_only_fetches(bot: ExternalBot, packages: Mapping[str, str]) -> bool:
    """Whether the bot's `build` is just a command to install packages that have now been fetched."""
    return any(re.fullmatch(_INSTALLS[name.partition(":")[0]], " ".join(bot.build)) for name in packages)


def _fetch_for_python(copy: ExternalBot, pins: Mapping[str, str] | None, work: WorkDirectory) -> dict[str, str]:
    pip = Pip(copy, work)
    if pins is not None:
        pip.download_exactly(pins)
    elif requirements := package_lists.python_requirements(copy.folder):
        pip.download(requirements)
    unpacked = work.folder / PYTHON_PACKAGES
    versions = pip.install(unpacked)
    if versions:
        remove(copy.folder / PYTHON_PACKAGES)
        shutil.move(unpacked, copy.folder / PYTHON_PACKAGES)
    return versions


def _fetch_for_node(copy: ExternalBot, pins: Mapping[str, str] | None, work: WorkDirectory) -> dict[str, str]:
    """Fetch with npm, unless the bot brings all of its packages in its own `node_modules`."""
    sections = package_lists.node_dependencies(copy.folder, for_building=bool(copy.build)) if pins is None else {}
    names = [name for ranges in sections.values() for name in ranges]
    if not pins and all(os.path.exists(f"{copy.folder}/{_NODE_MODULES}/{name}") for name in names):
        return {}
    npm = Npm(work)
    if pins is None:
        npm.download(sections)
    else:
        npm.download_exactly(pins)
    remove(copy.folder / _NODE_MODULES)
    return npm.install(copy.folder / _NODE_MODULES)


_INDEX_FAILED = re.compile(
    r"Could not fetch URL \S+: (?!40[34] )|Max retries exceeded|Read timed out|5\d\d Server Error"
)
_DISK_FULL = re.compile(r"No space left on device|Disk quota exceeded")


_DESCRIBE_PYTHON = """
import json, platform, sys
sys.stdout.write(json.dumps({
    "python_version": "%d.%d" % sys.version_info[:2],
    "python_full_version": "%d.%d.%d" % sys.version_info[:3],
    "implementation_name": sys.implementation.name,
    "implementation_version": "%d.%d.%d" % sys.implementation.version[:3],
    "platform_python_implementation": platform.python_implementation(),
}))
"""


@dataclass
class _Need:
    """All that has been asked of one package so far, and the wheel that was downloaded for it."""

    versions: SpecifierSet = field(default_factory=SpecifierSet)
    wheel: Path | None = None

    @property
    def version(self) -> str:
        assert self.wheel is not None
        return str(parse_wheel_filename(self.wheel.name)[1])

    @property
    def is_met(self) -> bool:
        return self.wheel is not None and self.versions.contains(self.version, prereleases=True)


class Pip:
    """Fetches for the Python that will run one bot."""

    def __init__(self, bot: ExternalBot, work: WorkDirectory) -> None:
        self._work = work
        self._command = [sys.executable, "-m", "pip", "--disable-pip-version-check", "--no-input"]
        self._other_python = _other_python_for(bot)
        self._needs: dict[str, _Need] = {}

    def download(self, requirements: Sequence[Requirement]) -> None:
        """Download these packages and all that they need."""
        environment = self._python_environment
        asked = {requirement for requirement in requirements if _applies(requirement, environment, extras=())}
        newly_asked = set(asked)
        while newly_asked:
            for requirement in newly_asked:
                need = self._needs.setdefault(canonicalize_name(requirement.name), _Need())
                need.versions &= requirement.specifier
            self._meet_needs()
            newly_asked = {found for parent in asked for found in self._dependencies(parent, environment)} - asked
            asked |= newly_asked

    def download_exactly(self, versions: Mapping[str, str]) -> None:
        """Download these versions, by name, and nothing else."""
        self._needs = {name: _Need(SpecifierSet(f"=={version}")) for name, version in versions.items()}
        self._meet_needs()

    def install(self, target: Path) -> dict[str, str]:
        """Unpack what was downloaded into `target`. Returns the versions, by name."""
        wheels = [need.wheel for need in self._needs.values() if need.wheel]
        if sum(map(_unpacked_size, wheels)) > folders.MAX_BYTES:
            raise InputError("its Python packages take over 1 GiB. List only what the bot needs.")
        if wheels:
            # Settings such as `user = true` would get in the way, and nothing more is to be downloaded.
            unset = {**os.environ, "PIP_CONFIG_FILE": os.devnull}
            flags = ("--isolated", "--no-index", "--no-deps", "--target", str(target), *self._python_flags)
            if self._other_python:
                self._run("install", *flags, "--no-compile", *map(str, wheels), env=unset)
                self._work.run([self._other_python, "-I", "-m", "compileall", "-q", str(target)])
            else:
                self._run("install", *flags, *map(str, wheels), env=unset)
        return {name: need.version for name, need in sorted(self._needs.items())}

    @cached_property
    def _python_environment(self) -> Mapping[str, str]:
        """What a requirement's conditions are tested against, where the bot's Python differs from sevenup's."""
        if not self._other_python:
            return {}
        answer = self._work.run([self._other_python, "-I", "-c", _DESCRIBE_PYTHON])
        if answer.returncode != 0:
            said = plain(shorten(answer.stderr.strip(), 300))
            raise MachineError(
                f"{plain(self._other_python)} does not start, so nothing can be fetched for it ({said})."
            )
        environment: dict[str, str] = json.loads(answer.stdout)
        return environment

    @property
    def _python_flags(self) -> list[str]:
        """The flags with which pip picks wheels for the bot's Python. That may be too old to run our pip itself."""
        if not self._other_python:
            return []
        environment = self._python_environment
        implementation = "pp" if environment["implementation_name"] == "pypy" else "cp"
        return ["--python-version", environment["python_full_version"], "--implementation", implementation]

    @cached_property
    def _download_environment(self) -> dict[str, str]:
        """The organiser's own, with what pip's settings say under [install], which `pip download` does not read."""
        listed = self._work.run([sys.executable, "-m", "pip", "config", "list"]).stdout
        settings = re.findall(r"(?m)^install\.([\w-]+)=(.*)", listed)
        variables = {f"PIP_{key.upper().replace('-', '_')}": ast.literal_eval(value) for key, value in settings}
        return variables | dict(os.environ)

    def _meet_needs(self) -> None:
        if len(self._needs) > MOST_PACKAGES:
            raise InputError(f"it needs over {MOST_PACKAGES} Python packages. List only what the bot needs.")
        unmet = [f"{name}{need.versions}" for name, need in sorted(self._needs.items()) if not need.is_met]
        if not unmet:
            return
        arrivals = self._work.folder / f"wheels-{os.urandom(4).hex()}"
        flags = ("--no-deps", "--only-binary", ":all:", "--dest", str(arrivals), *self._python_flags)
        self._run("download", *flags, *unmet, env=self._download_environment)
        for wheel in arrivals.glob("*.whl"):
            self._needs[parse_wheel_filename(wheel.name)[0]].wheel = wheel

    def _dependencies(self, parent: Requirement, environment: Mapping[str, str]) -> Iterator[Requirement]:
        """Yield what the wheel that was downloaded for `parent` asks for, with the extras that `parent` names."""
        wheel = self._needs[canonicalize_name(parent.name)].wheel
        assert wheel is not None
        for line in _requires_dist(wheel):
            try:
                requirement = Requirement(line)
            except InvalidRequirement:
                raise InputError(f"{plain(wheel.name)} needs {quote(line)}, which is no package's name.") from None
            if _applies(requirement, environment, parent.extras):
                if not package_lists.is_from_registry(requirement):
                    raise InputError(f"{plain(wheel.name)} needs {quote(line)}. {ONLY_FROM_THE_REGISTRY}.")
                yield requirement

    def _run(self, action: str, *words: str, env: Mapping[str, str] | None = None) -> str:
        """Return pip's output. Only its log tells an index that is down from one that lacks a package."""
        log = self._work.folder / "pip.log"
        log.write_bytes(b"")
        answer = self._work.run([*self._command, "--log", str(log), action, *words], env)
        if answer.returncode == 0:
            return answer.stdout
        lines = answer.stderr.strip().splitlines() or ["no output"]
        errors = [line.removeprefix("ERROR: ") for line in lines if line.startswith("ERROR: ")]
        said = plain(shorten((errors or lines)[-1], 300))
        logged = log.read_text(errors="replace")
        if _DISK_FULL.search(answer.stderr):
            raise MachineError("the disk filled up while pip was fetching packages. Free some space.")
        if _INDEX_FAILED.search(logged):
            raise MachineError("pip cannot reach its package index. Check the network, and 'pip config list'.")
        if not logged:
            raise MachineError(f"pip does not start ({said}). Install it again beside sevenup.")
        raise InputError(
            f"pip cannot fetch its packages ({said}). Each needs a wheel for this machine and Python. Check the names "
            f"in {package_lists.REQUIREMENTS}, and list versions that fit together, as 'pip freeze' does."
        )


def _other_python_for(bot: ExternalBot) -> str | None:
    """Return the Python that the bot will most likely run, unless that is sevenup's own.

    It comes from the organiser's PATH, never from the bot.
    """
    if not isinstance(bot, ProgramBot):
        return None
    name = os.path.basename(bot.command[0])
    if not re.fullmatch(r"(python|pypy)[\d.]*", name):
        name = "python3"
    search_path = [folder for folder in os.get_exec_path() if os.path.isabs(folder)]
    if os.path.dirname(bot.command[0]) in search_path:
        search_path.insert(0, os.path.dirname(bot.command[0]))
    python = system.find_program(name, search_path)
    if python is None or os.path.samefile(python, sys.executable):
        return None
    return str(python)


def _applies(requirement: Requirement, environment: Mapping[str, str], extras: Iterable[str]) -> bool:
    marker = requirement.marker
    try:
        return marker is None or any(marker.evaluate({**environment, "extra": extra}) for extra in ("", *extras))
    except (UndefinedComparison, UndefinedEnvironmentName, KeyError, ValueError):
        raise InputError(f"the condition in {quote(str(requirement))} makes no sense. Fix or drop it.") from None


def _requires_dist(wheel: Path) -> list[str]:
    with zipfile.ZipFile(wheel) as archive:
        for folder in zipfile.Path(archive).iterdir():
            if folder.name.endswith(".dist-info"):
                return importlib.metadata.PathDistribution(folder).requires or []
    return []


def _unpacked_size(wheel: Path) -> int:
    with zipfile.ZipFile(wheel) as archive:
        return sum(member.file_size for member in archive.infolist())


_NODE_MODULES = "node_modules"
_OTHER_SOURCES = ("allow-git", "allow-remote", "allow-file", "allow-directory")
"""npm's own settings to refuse them at every depth. `--ignore-scripts` alone has let a git dependency run code."""
_FLAGS = (
    "--ignore-scripts",
    "--json",
    "--no-audit",
    "--no-fund",
    "--no-update-notifier",
    "--workspaces=false",
    "--package-lock=true",
    "--include=dev",
    # Without this, npm takes a mirror's own addresses in the lock file for another source.
    "--omit-lockfile-registry-resolved=true",
)
_REGISTRY_FAILED = re.compile(r"E(CONN\w+|NOTFOUND|AI_AGAIN|\w*TIME\w*OUT|\w+UNREACH|PROXY|401|429|5\d\d)|\w*CERT\w*")
"""npm's error codes for a registry that cannot be used."""


class Npm:
    """Fetches into a project of its own, so that npm never sees the bot's `.npmrc`, lock file or scripts.

    A package is known by its place under `node_modules`, such as `a` or `a/node_modules/b`, since one project can hold
    several versions of it.
    """

    def __init__(self, work: WorkDirectory) -> None:
        self._work = work
        self._program = shutil.which("npm") or ""
        if not self._program:
            raise MachineError(f"a bot's {PACKAGE_JSON} lists packages, but npm was not found on PATH. Install it.")
        defaults = work.run([self._program, "config", "list", "--long", "--json"]).stdout
        if not all(f'"{setting}"' in defaults for setting in _OTHER_SOURCES):
            raise MachineError(
                "this npm cannot refuse packages from outside its registry, so it is not safe to fetch with. "
                "Upgrade it with 'npm install --global npm@11'."
            )

    def download(self, sections: Mapping[str, Mapping[str, str]]) -> None:
        """Download what these sections of a package.json list, and all that it needs."""
        for ranges in sections.values():
            for name, wanted in ranges.items():
                if not package_lists.is_npm_registry_package(name, wanted):
                    listed = quote(f"{name}: {wanted}")
                    raise InputError(f"{PACKAGE_JSON} lists {listed}. {ONLY_FROM_THE_REGISTRY}.")
        (self._work.folder / PACKAGE_JSON).write_text(json.dumps(sections))
        # A package may bring a lock file of its own, whose addresses npm would follow without asking the registry.
        self._run("install", "--package-lock-only")
        for place, package in self._locked().items():
            if package.get("hasShrinkwrap"):
                raise InputError(
                    f"the package {quote(place)} names its own sources in npm-shrinkwrap.json. "
                    f"{ONLY_FROM_THE_REGISTRY}, so hand it in under {_NODE_MODULES} instead."
                )
        self._run("ci")

    def download_exactly(self, versions: Mapping[str, str]) -> None:
        """Download these versions into these places, and nothing else."""
        packages: dict[str, dict[str, Any]] = {"": {"dependencies": {}}}
        for place, wanted in sorted(versions.items()):
            path = f"{_NODE_MODULES}/{place}"
            packages[path] = {"version": wanted.rpartition("@")[2], "dependencies": {}}
            if wanted.startswith("npm:"):
                packages[path]["name"] = wanted.removeprefix("npm:").rpartition("@")[0]
            parent, _, name = path.rpartition(f"{_NODE_MODULES}/")
            packages[parent.rstrip("/")]["dependencies"][name] = wanted
        (self._work.folder / PACKAGE_JSON).write_text(json.dumps(packages[""]))
        (self._work.folder / "package-lock.json").write_text(json.dumps({"lockfileVersion": 3, "packages": packages}))
        self._run("ci")
        # That lock file does not name the packages' commands, so they are linked from what was unpacked.
        (self._work.folder / _NODE_MODULES / ".package-lock.json").unlink(missing_ok=True)
        self._run("rebuild")

    def install(self, target: Path) -> dict[str, str]:
        """Move what was downloaded to `target`. Returns the versions, by place."""
        downloaded = self._work.folder / _NODE_MODULES
        versions = {}
        for place, package in sorted(self._locked().items()):
            # Optional packages for other machines are locked but not downloaded.
            if (downloaded / place).is_dir() and not package.get("inBundle"):
                alias = f"npm:{package['name']}@" if "name" in package else ""
                versions[place] = alias + package["version"]
        if versions:
            try:
                folders.contents(downloaded, ())
            except InputError:
                raise InputError(f"its Node packages hold {folders.TOO_LARGE}. List only what the bot needs.") from None
            shutil.move(downloaded, target)
        return versions

    def _locked(self) -> dict[str, dict[str, Any]]:
        lock = json.loads((self._work.folder / "package-lock.json").read_bytes())
        return {path.removeprefix(f"{_NODE_MODULES}/"): package for path, package in lock["packages"].items() if path}

    def _run(self, *words: str) -> None:
        refusals = [f"--{setting}=none" for setting in _OTHER_SOURCES]
        answer = self._work.run([self._program, *words, *_FLAGS, "--lockfile-version=3", *refusals])
        if answer.returncode == 0:
            return
        try:
            error = json.loads(answer.stdout)["error"]
        except (ValueError, KeyError):
            error = {"summary": answer.stderr}
        code = str(error.get("code"))
        said = plain(shorten(" ".join(f"{error.get('summary', '')} {error.get('detail', '')}".split()), 300))
        if code in ("ENOSPC", "EDQUOT"):
            raise MachineError("the disk filled up while npm was fetching packages. Free some space.")
        if _REGISTRY_FAILED.fullmatch(code):
            raise MachineError(f"npm cannot use its registry ({code}). Check the network, and 'npm config list'.")
        if code.startswith("EALLOW"):
            raise InputError(f"one of its packages needs another source ({said}). {ONLY_FROM_THE_REGISTRY}.")
        raise InputError(f"npm cannot fetch its packages ({said}). Check the names and versions in package.json.")
