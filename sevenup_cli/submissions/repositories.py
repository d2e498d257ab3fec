"""Reads a commit of a git repository without trusting it.

Git runs commands that a repository's own config and hooks name. So git is run in an empty repository of ours, which
borrows only the stranger's objects and the names of its branches.
"""

import os
import re
import shutil
import subprocess
import tempfile
import threading
from pathlib import Path

from sevenup_cli.errors import InputError
from sevenup_cli.submissions.archives import CHUNK, MOST_TAR_BYTES, TOO_LARGE, unpack_archive
from sevenup_cli.util.files import read_prefix, read_prefix_bytes, walk
from sevenup_cli.util.text import quote, some_of

_COMMIT = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_SHA256_LENGTH = 64
_AS_COMMITTED = "* -export-ignore -export-subst -text -eol -ident -filter -working-tree-encoding\n"
"""Overrides the repository's own `.gitattributes`."""
_MOST_SECONDS = 300
_LFS_POINTER = b"version https://git-lfs."


def git_folder_of(folder: Path) -> Path | None:
    """Return where a repository keeps its history: in `.git`, or in the folder itself if it is bare.

    Otherwise `None`.
    """
    for candidate in (folder / ".git", folder):
        if os.path.isfile(candidate / "HEAD") and all(os.path.isdir(candidate / part) for part in ("objects", "refs")):
            return candidate
    return None


def head_commit(git_folder: Path) -> str | None:
    """Return the commit that `HEAD` names, or else that of the only branch. Raises `InputError` if there is neither.

    It is `None` for a working folder in which nothing has been committed yet.
    """
    packed = re.findall(r"^(\w+) (refs/heads/.+)$", _read(git_folder / "packed-refs", git_folder), re.MULTILINE)
    commits: dict[str, str] = {branch: commit for commit, branch in packed}
    for entry in walk(git_folder / "refs"):
        commits[os.path.relpath(entry, git_folder)] = _read(Path(entry), git_folder)
    branches = {name: commit for name, commit in commits.items() if name.startswith("refs/heads/")}
    branches = {name: commit for name, commit in branches.items() if _COMMIT.fullmatch(commit)}
    head = _read(git_folder / "HEAD", git_folder).removeprefix("ref: ")
    if _COMMIT.fullmatch(commit := branches.get(head, head)):
        return commit
    if len(branches) > 1:
        listed = some_of(sorted(name.removeprefix("refs/heads/") for name in branches))
        raise InputError(
            f"the git repository has the branches {listed}, and its HEAD names none of them. "
            "Choose one with 'git symbolic-ref HEAD refs/heads/BRANCH'."
        )
    if not branches and git_folder.name != ".git":
        raise InputError("the git repository has no branch that can be read. Push a commit, or hand in the files.")
    return next(iter(branches.values()), None)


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


def unpack_commit(git_folder: Path, commit: str, folder: Path) -> None:
    """Fill the new `folder` with the files of a commit. Raises `InputError`."""
    objects = git_folder / "objects"
    # A repository could otherwise pass off a rival's commit as its own, or make git wait on a pipe.
    entries = walk(objects)
    is_plain = all(entry.is_file(follow_symlinks=False) or entry.is_dir(follow_symlinks=False) for entry in entries)
    if not is_plain or objects.is_symlink() or git_folder.is_symlink() or (objects / "info/alternates").exists():
        raise InputError("the git repository borrows from another one. Hand in one from 'git clone --dissociate'.")
    _unpack(objects, commit, folder)


def unpack_revision(revision: str, base: Path, folder: Path) -> None:
    """Fill the new `folder` with what `REV` or `REV:PATH` means to git in the folder `base`. Raises `InputError`."""
    tree = ask_git(base, "rev-parse", "--verify", "--end-of-options", revision if ":" in revision else f"{revision}:./")
    if ask_git(base, "cat-file", "-t", tree) != "tree":
        raise InputError("this is not a folder. Name the bot's folder, as in git:HEAD~1:bots/mine.")
    _unpack(base / ask_git(base, "rev-parse", "--git-path", "objects"), tree, folder)


def ask_git(folder: Path, *words: str) -> str:
    """Return Git's answer to a question about the user's own repository.

    It may fetch nothing, and start no file monitor.
    """
    env = os.environ | {"GIT_ALLOW_PROTOCOL": "none", "GIT_OPTIONAL_LOCKS": "0"}
    done = subprocess.run([_git(), "-c", "core.fsmonitor=", *words], cwd=folder, env=env, capture_output=True)
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().removeprefix("fatal: ") or "no common commit"
        raise InputError(
            f"git says {quote(said, 200)}. Name a commit of this repository, and a folder that it has. "
            "In CI, fetch the whole history first."
        )
    return os.fsdecode(done.stdout).removesuffix("\n")


def _git() -> str:
    if git := shutil.which("git"):
        return git
    raise InputError("it is a git repository, but git was not found on PATH. Install it.")


def _unpack(objects: Path, commit: str, folder: Path) -> None:
    git = _git()
    with tempfile.TemporaryDirectory(prefix="sevenup-git-") as scratch:
        ours = Path(scratch, "repository")
        env = {"PATH": os.defpath, "HOME": scratch, "GIT_CONFIG_NOSYSTEM": "1", "GIT_DIR": str(ours)}
        hashing = ["--object-format=sha256"] if len(commit) == _SHA256_LENGTH else []
        subprocess.run([git, "init", "--bare", "--template=", *hashing], env=env, capture_output=True, check=True)
        (ours / "info").mkdir(exist_ok=True)
        (ours / "info" / "attributes").write_text(_AS_COMMITTED)
        tar = Path(scratch, "commit.tar")
        env["GIT_OBJECT_DIRECTORY"] = str(objects.absolute())
        _save_output([git, "archive", "--format=tar", commit], env, tar)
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
                raise InputError(f"git cannot read its last commit ({said}). Hand in a fresh clone.")
        finally:
            timer.cancel()
            git.kill()


def _read(file: Path, git_folder: Path) -> str:
    return read_prefix(file, git_folder, 16 * CHUNK).strip()
