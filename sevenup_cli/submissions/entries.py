"""Turns one submission into a bot's folder: finds the bot among its files, fixes them, and gives it a bot.yaml."""

import os
import re
import shutil
from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from sevenup_cli.bots.languages import files_in, is_code_or_manifest, is_script, recipe_for, without_wrapping
from sevenup_cli.bots.manifest import IMPORT_PROBLEM_FILE, WRITTEN_BY_IMPORT, find_manifest, has_manifest, read_manifest
from sevenup_cli.bots.words import Committed
from sevenup_cli.errors import InputError
from sevenup_cli.submissions import folders, repositories
from sevenup_cli.submissions.archives import check_links, may_hold_code, path_member, unpack, unpack_archive
from sevenup_cli.submissions.downloads import Submission, lone_submission
from sevenup_cli.submissions.fingerprints import FAILED_RESUBMISSION
from sevenup_cli.util.files import (
    draft_folder,
    is_archive,
    read_prefix,
    read_prefix_bytes,
    relative_name,
    remove,
    scratch_folder,
    shown,
    walk,
)
from sevenup_cli.util.text import plain, some_of


@dataclass(frozen=True)
class Unpacked:
    """What became of a submission: why it cannot play, if so, and a `note` on what was done with it.

    `cautions` are the parts of the note that may keep it from playing. An entry that could not even be unpacked has
    no files of the entrant's. `commit` is the one that was taken from a repository.
    """

    problem: str = ""
    note: str = ""
    cautions: Sequence[str] = ()
    has_files: bool = True
    commit: repositories.Commit | None = None


def make_entry(submission: Submission, folder: Path) -> Unpacked:
    """Make the new `folder`. Even an entry that fails has a bot.yaml. The entrant's own is left as it is."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    cautions: list[str] = []
    try:
        notes, commit = _unpack_tidily(submission, folder, cautions)
    except (InputError, PermissionError) as error:
        problem = str(error) if isinstance(error, InputError) else f"cannot read {plain(str(error.filename))}."
        remove(folder)
        folder.mkdir()
        return _failed(folder, problem, has_files=False)

    for own_note in (IMPORT_PROBLEM_FILE, FAILED_RESUBMISSION):
        remove(folder / own_note)
    if not has_manifest(folder):
        try:
            check_for_packed_code(folder)
            recipe = recipe_for(folder, files_in(folder))
        except InputError as error:
            failed = _failed(folder, "; ".join([*cautions, _without_path(str(error), folder)]))
            return replace(failed, commit=commit)
        _write_manifest(folder, recipe.as_yaml())
        notes.append(f"wrote a bot.yaml for {plain(recipe.start)}")
        cautions += recipe.cautions()
    if problem := manifest_problem(folder):
        problem = "; ".join([*cautions, problem])
    return Unpacked(problem, "; ".join([*notes, *cautions]), cautions, commit=commit)


def manifest_problem(folder: Path) -> str:
    """Say what is wrong with an entry's bot.yaml. It is empty if nothing is."""
    try:
        read_manifest(find_manifest(folder), is_imported=True)
    except InputError as error:
        return _without_path(str(error), folder)
    return ""


def _unpack_tidily(
    submission: Submission, folder: Path, cautions: list[str]
) -> tuple[list[str], repositories.Commit | None]:
    """Unpack a submission, and fix its files. Returns notes for the entry's row, and the commit that was taken.

    It may add to `cautions`.
    """
    notes = []
    with draft_folder(folder.parent) as scratch:
        unpacked = scratch / "files"
        commit = repositories.unpack_head(submission.repository, unpacked) if submission.repository else None
        if commit:
            notes.append(f"took commit {commit.id[:7]}")
        elif listed := submission.members():
            cautions += unpack(listed, unpacked)
        else:
            raise InputError("no file was handed in.")
        cautions += repositories.pointers_in(unpacked, is_commit=bool(commit))
        root, dropped = bot_root(unpacked, cautions)
        if dropped:
            notes.append(f"left out {some_of(dropped, 6)}, which lay outside the bot's folder")
        links = filter(Path.is_symlink, map(Path, walk(root)))
        check_links({link.relative_to(root).parts: os.readlink(link) for link in links})  # The root may be a new one.
        fix_files(root)
        shutil.move(root, folder)
    return notes, commit


def _failed(folder: Path, problem: str, has_files: bool = True) -> Unpacked:
    """Write the files of an entry that cannot play.

    With these files a tournament names the entry and its problem, so that the entrant does not vanish.
    """
    advice = f"# {IMPORT_PROBLEM_FILE} says why this entry cannot play. Delete that file once it is fixed."
    _write_manifest(folder, [advice])
    (folder / IMPORT_PROBLEM_FILE).write_text(f"{problem}\n", encoding="utf-8")
    return Unpacked(problem, has_files=has_files)


def _write_manifest(folder: Path, lines: Sequence[str]) -> None:
    (folder / "bot.yaml").write_text("\n".join([WRITTEN_BY_IMPORT, *lines, ""]), encoding="utf-8", errors="replace")


def _without_path(message: str, folder: Path) -> str:
    """Take the folder's path out of a message. The folder is a temporary one, so its path would only confuse."""
    for path in sorted({shown(folder), shown(folder.resolve())}, key=len, reverse=True):
        message = message.replace(path + os.sep, "").replace(path, "it")
    return message


@contextmanager
def unpacked_bot(source: Path | Committed) -> Iterator[Path]:
    """Give the bot's folder, which lasts as long as the block.

    Raises `InputError` if the source holds no usable bot.
    """
    with scratch_folder() as scratch:
        folder = scratch / "bot"
        if isinstance(source, Committed):
            repositories.unpack_revision(source.revision, source.base, folder)
        elif problem := make_entry(lone_submission(source), folder).problem:
            raise InputError(problem)
        yield folder


_MOST_NESTED_ARCHIVES = 4
_LARGEST_SCRIPT = 4 << 20
_PUBLIC_JAVA_CLASS = re.compile(r"^public\s+(?:final\s+)?class\s+(\w{1,100})", re.MULTILINE)


def bot_root(unpacked: Path, cautions: list[str]) -> tuple[Path, list[str]]:
    """Return the folder that is the bot's own, inside any wrapping folders and archives, and any code that lay outside
    it.

    An inner archive is unpacked beside `unpacked`, and may add to `cautions`.
    """
    folder = unpacked
    dropped = []
    for depth in range(_MOST_NESTED_ARCHIVES + 1):
        outer = folder
        folder = without_wrapping(folder)
        outside = [file for file in files_under(outer) if folder not in file.parents]
        dropped += [
            relative_name(file, outer) for file in outside if is_code_or_manifest(file.name) or is_archive(file.name)
        ]
        inner = unpacked.with_name(f"{unpacked.name}-{depth}")
        files = files_under(folder)
        archives = [file for file in files if is_archive(file.name)]
        has_code = any(is_code_or_manifest(file.name) or is_script(file) for file in files)
        git_folder = repositories.git_folder_of(folder)
        commit = repositories.unpack_head(git_folder, inner) if git_folder else None
        if not commit:
            if has_code or not archives:
                return folder, dropped
            if len(archives) > 1:
                names = some_of(file.name for file in archives)
                raise InputError(f"it holds several archives: {names}. Hand in only one.")
            cautions += unpack_archive(archives[0], inner)
        cautions += repositories.pointers_in(inner, is_commit=bool(commit))
        remove(folder)
        folder = inner
    raise InputError(f"it has archives inside archives, over {_MOST_NESTED_ARCHIVES} deep. Hand in one plain zip.")


def check_for_packed_code(root: Path) -> None:
    """Raise `InputError` if an archive beside the source files may hold a bot too. It could be someone else's."""
    packed = [file for file in files_in(root) if is_archive(file.name)]
    if suspects := [archive for archive in packed if may_hold_code(path_member(archive, archive.name))]:
        raise InputError(
            f"it has no bot.yaml, and holds both source files and {some_of(file.name for file in suspects)}, "
            "so there may be several bots in it. Each needs a folder or an archive of its own, or else one bot.yaml "
            "must say what to run."
        )


def fix_files(root: Path) -> None:
    """Give programs their run bits, scripts their LF line endings, and a Java file the name of its public class."""
    for file in files_under(root):
        start = read_prefix_bytes(file, root, 8)
        head = start.removeprefix(BOM_UTF8)
        if head.startswith((b"#!", b"\x7fELF")):
            folders.set_run_bit(file, True)
        is_script = head.startswith(b"#!") or file.suffix == ".sh" or file.name.lower() == "makefile"
        if is_script and file.stat().st_size <= _LARGEST_SCRIPT and not folders.is_in_vendored_crate(file):
            text = file.read_bytes()
            if b"\0" not in text:  # A script can carry a program or an archive after its last line.
                file.write_bytes(text.removeprefix(BOM_UTF8).replace(b"\r\n", b"\n"))
        if file.suffix == ".java" and start.startswith(BOM_UTF8):  # javac refuses the mark.
            file.write_bytes(file.read_bytes().removeprefix(BOM_UTF8))
        if file.suffix == ".java" and (public := _PUBLIC_JAVA_CLASS.search(read_prefix(file, root))):
            renamed = file.with_name(f"{public[1]}.java")
            if not file.stem.isidentifier() and not os.path.lexists(renamed):
                file.rename(renamed)


def files_under(folder: Path) -> list[Path]:
    """Return the ordinary files at any depth."""
    return [Path(entry) for entry in walk(folder) if entry.is_file(follow_symlinks=False)]
