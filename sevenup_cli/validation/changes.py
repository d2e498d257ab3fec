"""Finds what has changed in the user's git repository, and writes out its files as they were or as they are staged."""

import os
import subprocess
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from sevenup_cli.errors import InputError
from sevenup_cli.submissions.repositories import ask_git
from sevenup_cli.util.files import scratch_folder, without_archive_ending
from sevenup_cli.util.text import quote

_SUBMODULE_MODE = "160000"


@dataclass(frozen=True)
class Snapshot:
    """The files of one commit or tree, in the folder `top`. It lacks those of the `missing_submodules`."""

    top: Path
    missing_submodules: list[Path]


@dataclass(frozen=True)
class Changes:
    """How the files under `top` differ from the commit `base` of `repository`, where `HEAD` branched off `revision`.

    `files` were added, edited or deleted. `renames` gives the earlier path of each one that was moved.
    """

    revision: str
    repository: Path
    base: str
    top: Path
    files: list[Path]
    renames: dict[Path, Path]

    @property
    def deleted(self) -> set[Path]:
        """The files and folders that are gone."""
        return {path for file in self.files for path in (file, *file.parents) if not os.path.lexists(path)}

    def touch(self, path: Path) -> bool:
        """Whether this file or folder has changed, or a link or a submodule on the way to it."""
        spellings = {Path(os.path.abspath(path)), Path(os.path.realpath(path))}
        files = [*self.files, *(Path(os.path.realpath(file)) for file in self.files)]
        return any(file.is_relative_to(one) or file in one.parents for file in files for one in spellings)

    def path_before_renaming(self, path: Path) -> Path | None:
        """Return the deleted folder or file that this one replaces, if there is one.

        That is one of the same name but for an archive's ending, or else the one from which most of its files came.
        """
        deleted = self.deleted
        name = without_archive_ending(path.name)
        for other in sorted(deleted):
            if other.parent == path.parent and without_archive_ending(other.name) == name:
                return other
        sources: Counter[Path] = Counter()
        for new, old in self.renames.items():
            if new.is_relative_to(path):
                depth = len(new.relative_to(path).parts)
                sources[Path(*old.parts[: len(old.parts) - depth])] += 1
        return next((source for source, _ in sources.most_common() if source in deleted), None)


def repository_here() -> Path:
    return Path(ask_git(Path(), "rev-parse", "--show-toplevel"))


def staged_tree(repository: Path) -> str:
    """Return the id of the tree that a commit would have now."""
    return ask_git(repository, "write-tree")


def changes_since(revision: str, repository: Path, staged: Snapshot | None = None) -> Changes:
    """Compare the working files, or else those that are `staged`, with where `HEAD` branched off `revision`."""
    base = ask_git(repository, "merge-base", "--end-of-options", revision, "HEAD")
    top = staged.top if staged else repository
    # A pull request could otherwise hide its change to a submodule, with a line in .gitmodules.
    diff = ["diff", "-z", "--ignore-submodules=none", *(["--cached"] if staged else [])]
    names = ask_git(repository, *diff, "--name-only", "--no-renames", base, "--")
    if not staged:
        names += ask_git(repository, "ls-files", "-z", "--others", "--exclude-standard")
    moves = ask_git(repository, *diff, "--name-status", "--find-renames", "--diff-filter=R", base, "--").split("\0")
    renames = {top / new: top / old for old, new in zip(moves[1::3], moves[2::3], strict=True)}
    return Changes(revision, repository, base, top, [top / name for name in names.split("\0") if name], renames)


@contextmanager
def snapshot_of(tree: str, repository: Path) -> Iterator[Snapshot]:
    """Write out a commit or a tree as a checkout would, with its submodules, for as long as the block lasts."""
    with scratch_folder() as scratch:
        top = scratch.resolve() / repository.name  # A bot that is the whole repository goes by this name.
        yield Snapshot(top, _write_tree(tree, repository, top))


def _write_tree(tree: str, repository: Path, target: Path) -> list[Path]:
    """Write a tree into `target`, and return the submodules that could not be. The repository's index is not used."""
    target.mkdir(exist_ok=True)
    with scratch_folder() as scratch:
        places = {"GIT_DIR": repository / ".git", "GIT_WORK_TREE": target, "GIT_INDEX_FILE": scratch / "index"}
        env = os.environ | {name: str(path) for name, path in places.items()}

        def git(*words: str) -> str:
            done = subprocess.run(["git", "-c", "core.fsmonitor=", *words], cwd=target, env=env, capture_output=True)
            if done.returncode:
                raise InputError(f"git cannot write out the files: {quote(os.fsdecode(done.stderr).strip(), 200)}.")
            return os.fsdecode(done.stdout)

        git("read-tree", "--no-recurse-submodules", tree)
        git("checkout-index", "--all")
        entries = git("ls-files", "-z", "--stage")
    missing = []
    for entry in entries.split("\0"):
        if entry.startswith(_SUBMODULE_MODE):
            details, _, name = entry.partition("\t")
            try:
                missing += _write_tree(details.split()[1], repository / name, target / name)
            except InputError:  # It is not checked out, or its history was not fetched.
                missing.append(target / name)
    return missing
