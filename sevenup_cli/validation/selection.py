"""Decides which bots `validate` checks, and on which files. Only a bot that has not changed is left out."""

import glob
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from sevenup_cli.bots.languages import MANIFEST_NAMES, is_code
from sevenup_cli.bots.manifest import holds_only_ignored_files
from sevenup_cli.bots.spec import ListedBot
from sevenup_cli.bots.words import Unpack, bots_from_words, distinct, names_a_commit, split_options
from sevenup_cli.config.bot_list import is_pattern, matching_paths
from sevenup_cli.errors import InputError
from sevenup_cli.games.game import Game
from sevenup_cli.submissions.folders import has_run_bit
from sevenup_cli.util.files import is_archive, shown
from sevenup_cli.util.text import plain, quote
from sevenup_cli.validation.changes import Changes, Snapshot, snapshot_of, staged_tree
from sevenup_cli.validation.terms import Terms


class Selection(NamedTuple):
    """The `bots` to check, with the `words` that name them. `notes` say how they were chosen."""

    words: list[str]
    bots: list[ListedBot]
    notes: list[str]


def select(words: Sequence[str], terms: Terms, changes: Changes | None, unpack: Unpack) -> Selection:
    """Return the bots that these words and patterns name. With `changes`, they are only those that may have changed.

    Raises `InputError` for a word or a pattern that names nothing, unless the changes have deleted what it named.
    """
    variant = terms.config.variant
    deleted = changes.deleted if changes else set()
    named: list[str] = []
    gone = {file.parent for file in deleted if file.name.lower() in MANIFEST_NAMES and file.parent in deleted}
    for word in words:
        is_wild = _is_a_pattern(word, variant)
        matched = _deleted_matches(word, is_wild, deleted)
        gone |= matched
        if is_wild:
            found = _bots_matching(word)
            if not found and not matched:
                where = ", here or on the base commit" if changes else ""
                raise InputError(f"no bot matches {quote(word)}{where}. Correct the pattern, or leave it out.")
            named += [match for match in found if match not in named]
        elif not matched:
            named.append(word)
    bots = distinct(bots_from_words(named, variant, unpack))
    if changes is None:
        return Selection(named, bots, [])

    notes = [f"{shown(path)} was deleted." for path in sorted(gone)]
    if terms.file and changes.touch(terms.file):
        return Selection(named, bots, [*notes, f"{shown(terms.file)} has changed, so every bot is checked."])
    changed = [index for index, word in enumerate(named) if _may_have_changed(word, bots[index], changes)]
    if not changed:
        notes.append(f"No bot has changed since {plain(changes.revision)}, so there is nothing to check.")
    return Selection([named[index] for index in changed], [bots[index] for index in changed], notes)


def _is_a_pattern(word: str, variant: type[Game]) -> bool:
    """Whether a word stands for all the paths that it matches. A folder that is called `*` must not hide the others."""
    if os.path.exists(word):
        return "*" in word
    return is_pattern(word, Path()) and not names_a_commit(word, Path()) and not split_options(word, Path(), variant)


def _bots_matching(pattern: str) -> list[str]:
    """Return a word for each match that can be a bot. A file such as a README cannot."""
    paths = filter(_can_be_a_bot, matching_paths(pattern, Path()))
    # Without ./ a folder called random would mean the built-in bot.
    return [path.as_posix() if len(path.parts) > 1 else f"./{path}" for path in paths]


def _can_be_a_bot(path: Path) -> bool:
    if os.path.isdir(path):
        return not holds_only_ignored_files(path)
    is_program = not path.suffix and path.is_file() and has_run_bit(path)
    has_known_ending = path.suffix.lower() in (".yaml", ".yml", ".jar", ".exe")
    return is_archive(path.name) or is_code(path.name) or has_known_ending or is_program


def _deleted_matches(word: str, is_wild: bool, deleted: set[Path]) -> set[Path]:
    if not is_wild:
        return deleted & {Path(os.path.abspath(word))}
    pattern = os.path.normpath(os.path.join(glob.escape(os.getcwd()), word))
    return {path for path in deleted if path.match(pattern)}


def _may_have_changed(word: str, bot: ListedBot, changes: Changes) -> bool:
    """Whether a bot's files have changed, or lie outside the repository, where git cannot tell."""
    homes = [Path(word)]
    if not os.path.isdir(word) and not is_archive(word) and (folder := getattr(bot, "folder", None)):
        homes.append(folder)
    return any(map(changes.touch, homes)) or not Path(os.path.realpath(homes[-1])).is_relative_to(changes.top)


@contextmanager
def among_staged_files(repository: Path) -> Iterator[Snapshot]:
    """Work in a copy of the current folder that has only what git would commit, for as long as the block lasts."""
    here = Path.cwd()
    with snapshot_of(staged_tree(repository), repository) as staged:
        (staged.top / ".git").mkdir()  # Annotations name their files from the folder that has this.
        copy_of_here = staged.top / here.relative_to(repository)
        copy_of_here.mkdir(parents=True, exist_ok=True)
        os.chdir(copy_of_here)
        try:
            yield staged
        finally:
            os.chdir(here)


def staged_word(word: str, repository: Path) -> str:
    """Return a word that names the same bot or file from `among_staged_files`. Call it before going there."""
    if names_a_commit(word, Path()):
        raise InputError(f"--staged checks what is not committed yet, and {quote(word)} is a commit. Leave one out.")
    path = Path(os.path.expanduser(word))
    if not path.is_absolute() and ".." not in path.parts:
        return word
    path = Path(os.path.realpath(path))
    return os.path.join(os.curdir, os.path.relpath(path)) if path.is_relative_to(repository) else str(path)
