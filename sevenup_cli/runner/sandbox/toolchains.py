"""Which parts of the machine a sandboxed bot must see for its interpreter or compiler to start.

Only a toolchain's own subfolders are named, never the folder around them: `~/.cargo` can hold credentials.
"""

import glob
import importlib.util
import os
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path

import sevenup_cli

PACKAGE = Path(os.path.abspath(sevenup_cli.__file__)).parent
"""sevenup's own package, which bots may import. In a checkout, that leaves out everything beside it."""
_SYSTEM_FOLDERS = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store")
_SYSTEM_SETTINGS = (
    "alternatives",
    "ld.so.*",
    "localtime",
    "passwd",
    "group",
    "ssl/openssl.cnf",
    "ssl/certs",
    "java*",
    "maven",
    "python3",
    "php",
    "mono",
    "dotnet",
    "R",
)
"""Patterns for what is shown of /etc."""
_COMMON_TOOLS = (
    "python3",
    "python",
    "node",
    "java",
    "javac",
    "ruby",
    "perl",
    "dotnet",
    "cc",
    "gcc",
    "c++",
    "g++",
    "clang",
    "rustc",
    "cargo",
    "go",
    "make",
    "cmake",
)

# The parts that are shown of each kind of installation.
_USUAL_PARTS = ("bin", "lib", "lib64", "libexec", "include", "conf", "share", "pkg", "jre", "jmods", "release")
_GO_PARTS = ("src", "go.env")
_HOMEBREW_PARTS = ("Cellar", "opt", "bin", "lib", "include", "share")
_VIRTUALENV_PARTS = ("bin", "lib", "lib64", "pyvenv.cfg")
_PYENV_PARTS = ("shims", "versions", "version", "bin", "libexec", "plugins", "pyenv.d", "rbenv.d")
_DOTNET_PARTS = ("dotnet", "host", "shared", "sdk", "sdk-manifests", "packs", "templates", "metadata")
_RUSTUP_PARTS = ("toolchains", "settings.toml", "update-hashes")
_COMPILER_TARGETS = "*-linux-*"
"""A pattern for folders such as conda's `x86_64-conda-linux-gnu`, which holds its C library and linker."""
_MOST_LINKS = 16


@cache
def system_paths() -> tuple[Path, ...]:
    """Return the system's programs and libraries, and the few settings that they read."""
    paths = [Path(folder) for folder in _SYSTEM_FOLDERS]
    for pattern in _SYSTEM_SETTINGS:
        paths += map(Path, sorted(glob.glob(f"/etc/{pattern}")))
    return _existing(paths)


@cache
def common_paths(search_path: str, library_path: str, rustup_home: str) -> tuple[Path, ...]:
    """Return what every bot sees: the system, sevenup's package, and the usual tools, which a script or a build may
    call.

    The arguments are the organiser's `PATH`, `LD_LIBRARY_PATH` and `RUSTUP_HOME`.
    """
    paths = [*system_paths(), *paths_for(common_tools(search_path)), PACKAGE]
    libraries = map(Path, library_path.split(os.pathsep))
    paths += [folder for folder in libraries if folder.is_absolute() and folder.name.startswith("lib")]
    if rustup_home:
        paths += _parts(Path(rustup_home), _RUSTUP_PARTS)
    return _existing(paths)


@cache
def common_tools(search_path: str) -> tuple[Path, ...]:
    """Return the programs that `common_paths` provides for."""
    found = (shutil.which(name, path=search_path) for name in _COMMON_TOOLS)
    return tuple(Path(tool) for tool in found if tool and os.path.isabs(tool))


@cache
def own_python_paths() -> tuple[Path, ...]:
    """Return what a class bot needs: the Python that runs sevenup, and the packages that sevenup imports."""
    paths = paths_for([Path(sys.executable)])
    site = numpy_site()
    return (*paths, site) if site else paths


@cache
def numpy_site() -> Path | None:
    """Return the folder of installed packages that holds numpy.

    After `pip install --user` it is outside Python's own.
    """
    numpy = importlib.util.find_spec("numpy")
    if numpy is None or numpy.origin is None:
        return None
    site = Path(numpy.origin).parents[1]
    return site if site.name in ("site-packages", "dist-packages") else None


def paths_for(programs: Iterable[Path]) -> tuple[Path, ...]:
    """Return what these programs need, through every link on the way to them."""
    steps = dict.fromkeys(step for program in programs for step in links_to(program))
    return _existing(path for step in steps for path in _installation(step))


def paths_for_stranger(programs: Iterable[Path], private: Sequence[Path], rivals: Sequence[Path]) -> list[Path]:
    """Like `paths_for`, where a submission chose the programs and may have made the links and folders around them.

    No link in a toolchain leads out of it, and all that shows of a bot's folder is a Python environment inside it.
    """
    paths = []
    for path in paths_for(programs):
        target = Path(os.path.realpath(path))
        root = Path(os.path.realpath(path.parent))
        if target.is_dir() and not target.is_relative_to(root):
            continue
        closed = list(private)
        if not any(os.path.exists(root / sign) for sign in ("pyvenv.cfg", "conda-meta")):
            closed += rivals
        closed_around_it = {target, *target.parents}.intersection(closed)
        if all(map(is_broad, closed_around_it)):
            paths.append(path)
    return paths


def is_broad(folder: Path) -> bool:
    """Whether a folder holds much besides any one bot or tool: the home folder, a temp folder, or above."""
    home = Path(os.path.realpath(os.path.expanduser("~")))
    broad = (home / ".local", Path("/tmp"), Path("/var/tmp"), Path(os.environ.get("TMPDIR", "/tmp")))
    real = os.path.realpath(folder)
    return any(path.is_relative_to(real) for path in broad)


def starts_with(path: Path, folder: Path) -> bool:
    """Whether a path lies in a folder. `is_relative_to` is too slow to ask of every pair of paths at each launch."""
    return path.parts[: len(folder.parts)] == folder.parts


def is_shared_tool(path: Path) -> bool:
    """Whether a file or folder that one bot's command names is one that others need too, such as /usr/bin/perl."""
    return bool({path.name, path.parent.name} & {"bin", "sbin", "shims"})


def root_of(file: Path) -> Path:
    """Return the folder in which a program or a shared library seems to be installed."""
    if file.parent.name in ("bin", "shims", "lib", "lib64", "libexec"):
        return file.parent.parent
    return file.parent


def links_to(program: Path) -> Iterator[Path]:
    """Yield the program as it was named, each link that it leads through, and the file at the end."""
    for _ in range(_MOST_LINKS):
        yield program
        if not program.is_symlink():
            break
        target = program.parent.resolve() / os.readlink(program)
        program = Path(os.path.normpath(target))
        if os.path.realpath(program.parent) != os.path.realpath(target.parent):  # A `..` came after a link.
            program = target.parent.resolve() / target.name
    yield Path(os.path.realpath(program))


def _installation(program: Path) -> list[Path]:
    """Return the paths that belong with a program, judged by the folders around it. Some may not exist."""
    root = root_of(program)
    if program.parent.name == "shims":
        return _parts(root, _PYENV_PARTS)
    if is_broad(root):
        return [program]
    if program.name == "dotnet" and os.path.isdir(program.parent / "host"):
        return _parts(program.parent, _DOTNET_PARTS)
    if program.parent.name != "bin":
        return [program]
    if (root / "pyvenv.cfg").is_file():
        # A virtualenv may sit in a project's root, beside its sources.
        return _parts(root, _VIRTUALENV_PARTS) + _base_python(root / "pyvenv.cfg")
    paths = _parts(root, _USUAL_PARTS) + sorted(root.glob(_COMPILER_TARGETS))
    if os.path.exists(root / "go.env"):
        paths += _parts(root, _GO_PARTS)
    for folder in program.parents:
        if folder.name == "Cellar" and not is_broad(folder.parent):
            paths += _parts(folder.parent, _HOMEBREW_PARTS)
    return paths


def _base_python(settings: Path) -> list[Path]:
    """Return the library of the Python that a virtualenv was made from. One made with `--copies` has no link to it."""
    try:
        with settings.open(errors="replace") as file:
            lines = file.read(1 << 16).splitlines()
        for line in lines:
            key, _, value = line.partition("=")
            base = Path(os.path.normpath(value.strip())).parent
            is_python = key.strip() == "home" and base.is_absolute() and any(base.glob("lib/python3*/os.py"))
            if is_python and not is_broad(base):
                return [base / "lib"]
    except (OSError, ValueError):
        pass
    return []


def _parts(root: Path, names: Iterable[str]) -> list[Path]:
    return [root / name for name in names]


def _existing(paths: Iterable[Path]) -> tuple[Path, ...]:
    return tuple(path for path in dict.fromkeys(paths) if os.path.exists(path))
