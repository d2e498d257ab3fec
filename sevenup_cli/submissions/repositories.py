"""Reads a commit of a git repository without trusting it.

Git runs commands that a repository's own config and hooks name. So a stranger's repository is asked only where its
parts are and what its branches point to. Its files are read by an empty repository of ours, which borrows its objects.
"""

import os
import shutil
import subprocess
import tempfile
import threading
from pathlib import Path
from typing import NamedTuple

from sevenup_cli.errors import InputError
from sevenup_cli.submissions.archives import CHUNK, MOST_TAR_BYTES, TOO_LARGE, unpack_archive
from sevenup_cli.util.files import is_inside, read_prefix, read_prefix_bytes, scratch_folder, walk
from sevenup_cli.util.text import quote, some_of

_AS_COMMITTED = "* -export-ignore -export-subst -text -eol -ident -filter -working-tree-encoding\n"
"""Overrides the repository's own `.gitattributes`."""
_MOST_SECONDS = 300
_MOST_SECONDS_TO_ANSWER = 20
_LFS_POINTER = b"version https://git-lfs."
_RUN_NOTHING = ("-c", "core.fsmonitor=", "-c", f"core.hooksPath={os.devnull}")
_FETCH_NOTHING = {"GIT_ALLOW_PROTOCOL": "", "GIT_NO_LAZY_FETCH": "1", "GIT_OPTIONAL_LOCKS": "0"}
_PARTIAL_CLONE_SETTINGS = ("config", "--get-regexp", r"^remote\..*\.promisor$|^extensions\.partialclone$")
_PARTIAL_CLONE = (
    "the git repository is a partial clone, which lacks some files of its commits. Clone it again without --filter."
)


class Commit(NamedTuple):
    """A commit's id, and when it was made, in seconds since 1970."""

    id: str
    time: float


def git_folder_of(folder: Path) -> Path | None:
    """Return what to give git as `--git-dir`, or `None` if the folder is no repository.

    That is `.git`, which is a file in a worktree or a submodule, or else the folder itself if it is bare.
    """
    if not os.path.isdir(folder):
        return None
    if os.path.isfile(folder / ".git") or os.path.isfile(folder / ".git/commondir"):
        return folder / ".git"
    for candidate in (folder / ".git", folder):
        if os.path.isfile(candidate / "HEAD") and os.path.isdir(candidate / "objects"):
            return candidate
    return None


def unpack_head(git_folder: Path, folder: Path) -> Commit | None:
    """Fill the new `folder` with the last commit of a stranger's repository, and return that commit.

    In a working folder in which nothing has been committed yet, it does nothing and returns `None`.
    Raises `InputError`.
    """
    with scratch_folder() as scratch:
        theirs = _Repository(git_folder.absolute(), scratch)
        objects = _own_objects(theirs)
        commit = _head_commit(theirs)
        if commit is None:
            return None
        try:
            ours = _borrowing(objects, theirs.ask("rev-parse", "--show-object-format"), scratch)
            _unpack(ours, commit, folder)
        except _Unreadable:
            if theirs.run(*_PARTIAL_CLONE_SETTINGS).stdout:
                raise InputError(_PARTIAL_CLONE) from None
            raise
        seconds = ours.ask("log", "--max-count=1", "--format=%ct", commit)
        return Commit(commit, float(seconds) if seconds.isdecimal() else 0)


class _Unreadable(InputError):
    """Git cannot give the files of a commit."""


class _Repository(NamedTuple):
    """Runs git on one repository, from an empty folder and with none of the user's settings.

    If `objects` is given, the repository uses that folder of objects in place of its own.
    """

    git_folder: Path
    scratch: Path
    objects: Path | None = None

    def command(self, *words: str) -> list[str]:
        return [_git(), *_RUN_NOTHING, f"--git-dir={self.git_folder}", *words]

    @property
    def environment(self) -> dict[str, str]:
        env = {name: value for name, value in os.environ.items() if not name.startswith(("GIT_", "XDG_"))}
        env |= _FETCH_NOTHING | {"HOME": str(self.scratch), "GIT_CONFIG_NOSYSTEM": "1", "LC_ALL": "C"}
        if self.objects:
            env["GIT_OBJECT_DIRECTORY"] = str(self.objects)
        return env

    def run(self, *words: str) -> subprocess.CompletedProcess[bytes]:
        try:
            return subprocess.run(
                self.command(*words),
                env=self.environment,
                cwd=self.scratch,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_MOST_SECONDS_TO_ANSWER,
            )
        except subprocess.TimeoutExpired:
            raise InputError("git takes too long to read the repository. Hand in a fresh clone.") from None

    def ask(self, *words: str) -> str:
        """Return git's answer. Raises `InputError` if it has none."""
        done = self.run(*words)
        if done.returncode == 0:
            return os.fsdecode(done.stdout).removesuffix("\n")
        said = " ".join(done.stderr.decode(errors="replace").removeprefix("fatal: ").split())
        if "refstorage" in said:
            raise InputError("the git repository uses reftable, which this git cannot read. Install git 2.45 or later.")
        raise InputError(
            f"git cannot read the repository ({quote(said, 200)}). Hand in a fresh clone, or the files without .git."
        )


def _own_objects(repository: _Repository) -> Path:
    """Return the folder of a repository's objects. Raises `InputError` unless they are its own.

    A repository could otherwise pass off a rival's commit as its own, or make git wait on a pipe.
    """
    common = repository.scratch / repository.ask("rev-parse", "--git-common-dir")
    objects = common / "objects"
    home = repository.git_folder.parent if repository.git_folder.name == ".git" else repository.git_folder
    is_own = is_inside(common, home) or _is_working_folder_of(repository, home)
    entries = walk(objects)
    is_plain = all(entry.is_file(follow_symlinks=False) or entry.is_dir(follow_symlinks=False) for entry in entries)
    if not is_own or not is_plain or objects.is_symlink() or (objects / "info/alternates").exists():
        raise InputError("the git repository borrows from another one. Hand in one from 'git clone --dissociate'.")
    return objects


def _is_working_folder_of(repository: _Repository, folder: Path) -> bool:
    """Whether a repository that lies elsewhere knows this folder, as one of its worktrees or as a submodule."""
    lines = repository.ask("worktree", "list", "--porcelain").split("\n")
    known = [line.removeprefix("worktree ") for line in lines if line.startswith("worktree ")]
    known += os.fsdecode(repository.run("rev-parse", "--show-toplevel").stdout).splitlines()
    return any(os.path.realpath(path) == os.path.realpath(folder) for path in known)


def _head_commit(repository: _Repository) -> str | None:
    """Return the commit that `HEAD` names, or else that of the only branch. Raises `InputError` if there is neither.

    It is `None` for a working folder in which nothing has been committed yet.
    """
    if head := repository.run("rev-parse", "--verify", "--quiet", "HEAD").stdout:
        return head.decode().strip()
    branches = repository.ask("rev-parse", "--symbolic", "--branches").splitlines()
    if len(branches) > 1:
        raise InputError(
            f"the git repository has the branches {some_of(sorted(branches))}, and its HEAD names none of them. "
            "Choose one with 'git symbolic-ref HEAD refs/heads/BRANCH'."
        )
    if branches:
        return repository.ask("rev-parse", "--verify", f"refs/heads/{branches[0]}")
    if repository.git_folder.name != ".git":
        raise InputError("the git repository has no branch that can be read. Push a commit, or hand in the files.")
    return None


def pointers_in(folder: Path, is_commit: bool) -> list[str]:
    """Say what the unpacked files only point to. A commit has an empty folder only where a submodule belongs."""
    submodules = []
    large_files = []
    for entry in walk(folder, lambda entry: not entry.is_symlink()):
        path = Path(entry)
        if entry.is_dir():
            listed = (read_prefix(parent / ".gitmodules", folder) for parent in path.parents)
            if not os.listdir(path) and (is_commit or any(entry.name in text for text in listed)):
                submodules.append(path.relative_to(folder))
        elif read_prefix_bytes(path, folder, len(_LFS_POINTER)) == _LFS_POINTER:
            large_files.append(path.relative_to(folder))
    kinds = {"a submodule or a nested repository": submodules, "a file in Git LFS": large_files}
    return [
        f"it lacks {some_of(paths, 6)}, as git holds only a pointer to {kind}: hand in the files themselves"
        for kind, paths in kinds.items()
        if paths
    ]


def unpack_revision(revision: str, base: Path, folder: Path) -> None:
    """Fill the new `folder` with what `REV` or `REV:PATH` means to git in the folder `base`. Raises `InputError`."""
    tree = ask_git(base, "rev-parse", "--verify", "--end-of-options", revision if ":" in revision else f"{revision}:./")
    if ask_git(base, "cat-file", "-t", tree) != "tree":
        raise InputError("this is not a folder. Name the bot's folder, as in git:HEAD~1:bots/mine.")
    objects = base.absolute() / ask_git(base, "rev-parse", "--git-path", "objects")
    with scratch_folder() as scratch:
        ours = _borrowing(objects, ask_git(base, "rev-parse", "--show-object-format"), scratch)
        try:
            _unpack(ours, tree, folder)
        except _Unreadable:
            if _is_partial_clone(base):
                raise InputError(_PARTIAL_CLONE) from None
            raise


def ask_git(folder: Path, *words: str) -> str:
    """Return Git's answer to a question about the user's own repository.

    It may fetch nothing, and start no file monitor.
    """
    done = _run_in(folder, *words)
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().removeprefix("fatal: ") or "no common commit"
        partial = " This is a partial clone: clone it without --filter." if _is_partial_clone(folder) else ""
        raise InputError(
            f"git says {quote(said, 200)}. Name a commit of this repository, and a folder that it has. "
            f"In CI, fetch the whole history first.{partial}"
        )
    return os.fsdecode(done.stdout).removesuffix("\n")


def _run_in(folder: Path, *words: str) -> subprocess.CompletedProcess[bytes]:
    command = [_git(), *_RUN_NOTHING, *words]
    return subprocess.run(command, cwd=folder, env=os.environ | _FETCH_NOTHING, capture_output=True)


def _is_partial_clone(folder: Path) -> bool:
    return bool(_run_in(folder, *_PARTIAL_CLONE_SETTINGS).stdout)


def _git() -> str:
    if git := shutil.which("git"):
        return git
    raise InputError("it is a git repository, but git was not found on PATH. Install it.")


def _borrowing(objects: Path, object_format: str, scratch: Path) -> _Repository:
    """Make an empty repository in `scratch` that reads another's objects."""
    ours = _Repository(scratch / "repository", scratch)
    ours.ask("init", "--bare", "--template=", f"--object-format={object_format}")
    (ours.git_folder / "info").mkdir(exist_ok=True)
    (ours.git_folder / "info/attributes").write_text(_AS_COMMITTED, encoding="utf-8")
    return ours._replace(objects=objects)


def _unpack(ours: _Repository, commit: str, folder: Path) -> None:
    tar = ours.scratch / "commit.tar"
    _save_output(ours.command("archive", "--format=tar", commit), ours.environment, tar)
    unpack_archive(tar, folder)


def _save_output(command: list[str], env: dict[str, str], file: Path) -> None:
    """Write what git prints to a file.

    A small repository can name the same files without end, so git is stopped once it has written too much.
    """
    with (
        tempfile.TemporaryFile() as errors,
        file.open("wb") as saved,
        subprocess.Popen(command, env=env, cwd=file.parent, stdout=subprocess.PIPE, stderr=errors) as git,
    ):
        assert git.stdout is not None
        timer = threading.Timer(_MOST_SECONDS, git.kill)
        timer.start()
        try:
            while chunk := git.stdout.read(CHUNK):
                saved.write(chunk)
                if saved.tell() > MOST_TAR_BYTES:
                    raise InputError(TOO_LARGE)
            if git.wait() != 0:
                errors.seek(0)
                said = quote(errors.read(200).decode(errors="replace").strip(), 200)
                raise _Unreadable(f"git cannot read its last commit ({said}). Hand in a fresh clone.")
        finally:
            timer.cancel()
            git.kill()
