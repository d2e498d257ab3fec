"""Finds what has changed in the user's git repository."""

from pathlib import Path

from sevenup_cli.submissions.repositories import ask_git


def changes_since(revision: str) -> tuple[Path, list[Path]]:
    """Return the top of the current repository, and its files that differ from where `HEAD` branched off `revision`."""
    top = Path(ask_git(Path(), "rev-parse", "--show-toplevel"))
    fork = ask_git(top, "merge-base", "--end-of-options", revision, "HEAD")
    changed = ask_git(top, "diff", "--name-only", "-z", "--no-renames", fork, "--")
    untracked = ask_git(top, "ls-files", "-z", "--others", "--exclude-standard")
    return top, [top / name for name in (changed + untracked).split("\0") if name]
