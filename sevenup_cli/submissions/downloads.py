"""Works out who handed in what, from the sources that the organiser names."""

import os
import re
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from sevenup_cli.bots.languages import MANIFEST_NAMES, is_code, is_script
from sevenup_cli.bots.manifest import holds_only_ignored_files
from sevenup_cli.errors import InputError
from sevenup_cli.submissions import archives
from sevenup_cli.submissions.archives import Kind, Member
from sevenup_cli.submissions.repositories import git_folder_of
from sevenup_cli.util import values
from sevenup_cli.util.files import is_archive, is_ignored_file, no_such_path, without_archive_ending

_CANVAS_ITEM = r"_(?:(?P<file_id>[1-9]\d{2,})_(?P<file>.+)|(?P<text>(?:text|link)\.html))"
_PLATFORMS = (
    ("moodle", r"(?P<who>.+?)(?:_(?P<id>\d{1,20}))?_assignsubmission_(?:file(?:_(?P<file>.*))?|(?P<text>.+))"),
    ("canvas", r"(?:LATE_)?(?P<who>anon)_(?P<id>[A-Za-z0-9]{5})" + _CANVAS_ITEM),
    ("canvas", r"(?P<who>[^_]+(?:_[^\WA-Z]+?)??(?:_\d\d?)?)_(?:LATE_|late_)?(?P<id>\d{1,20})" + _CANVAS_ITEM),
)
"""How each names the files of a bulk download. `text` stands for an answer that was typed in, which is no bot.

Moodle's default group has no id. Canvas keeps the underscores of a name, as in `team_oak` or `team_2`.
"""
_CANVAS_COUNTER = re.compile(r"(?<=.)-([1-9]\d?|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})(?=(\.[A-Za-z0-9]+)*$)")
"""Canvas calls a second `bot.py` from the same person `bot-1.py`, and gives a ninth a UUID."""
_MOST_BYTES_SEARCHED = 1 << 18

Lister = Callable[[], list[Member]]


@dataclass
class Submission:
    """What one entrant handed in.

    `entrant` is the id that a `platform` gave, or else the name of the file or folder. `who` is the text from which
    a name is made. The files are those of the `repository`, if it has a commit, or else those that `listers` give.

    `serial` is a number of the platform's that grows as the term goes on: Canvas's id of the newest file, or Moodle's
    id of the person in that assignment. `downloaded` is the time of the archive that held the submission. Each is 0
    if there is none. `is_new_assignment` says that no earlier import had any id of its download.
    """

    entrant: str
    who: str
    platform: str = ""
    listers: list[Lister] = field(default_factory=list)
    repository: Path | None = None
    path: Path | None = None
    serial: int = 0
    downloaded: float = 0
    is_new_assignment: bool = False

    @property
    def key(self) -> str:
        """The id, with the platform that gave it."""
        return f"{self.platform}:{self.entrant}"

    def members(self) -> list[Member]:
        """Return what the `listers` give, under the names that the entrant gave."""
        listed = [member for lister in self.listers for member in lister()]
        return _without_counters(listed) if self.platform == "canvas" else listed

    def time(self) -> float:
        """Return when its newest file was changed, or else when it was downloaded. It is 0 if neither is known."""
        times = []
        with suppress(InputError, PermissionError):  # It fails again when it is unpacked, and gets its row then.
            times = [member.modified for lister in self.listers for member in lister()]
        return max(times, default=0) or self.downloaded


def without_canvas_counter(name: str) -> str:
    return name if "/" in name else _CANVAS_COUNTER.sub("", name, count=1)


def _without_counters(listed: list[Member]) -> list[Member]:
    """Drop the numbers that a platform adds to the names of files.

    A number is the author's own if one of the files mentions it, or if it tells two of them apart.
    """
    texts = []
    for member in listed:
        if member.kind is Kind.FILE and not is_archive(member.name):
            with archives.reporting_damage(), member.open() as stream:
                texts.append(stream.read(_MOST_BYTES_SEARCHED).decode(errors="replace"))
    plain_names = Counter(without_canvas_counter(member.name) for member in listed)

    def own_name(name: str) -> str:
        plain = without_canvas_counter(name)
        mention = rf"""(?<![\w-])({re.escape(name)}|{re.escape(Path(name).stem)}["'])"""
        is_own = plain == name or plain_names[plain] > 1 or any(re.search(mention, text) for text in texts)
        return name if is_own else plain

    return [replace(member, name=own_name(member.name)) for member in listed]


@contextmanager
def downloads_in(sources: Sequence[Path], known_keys: Collection[str]) -> Iterator[list[list[Submission]]]:
    """Give the submissions of each source, which can be read inside the block. Loose files of a download count as one.

    `known_keys` are those of earlier imports.
    """
    sources = list(dict.fromkeys(Path(os.path.abspath(source)) for source in sources))
    for source in sources:
        if not os.path.exists(source):
            raise InputError(no_such_path(source))
    with ExitStack() as stack:
        found: list[list[Submission]] = []
        loose: dict[str, Submission] = {}
        for source in sources:
            if is_ignored_file(source.name) or (holds_only_ignored_files(source) and not git_folder_of(source)):
                continue
            if not _add_platform_item(loose, source.name, partial(_path_members, source.resolve())):
                found.append(_submissions_of(source, stack, is_alone=len(sources) == 1))
        found.append(list(loose.values()))
        _tell_apart([submission for download in found for submission in download], known_keys)
        for download in found:
            is_new = not any(submission.key in known_keys for submission in download)
            for submission in download:
                submission.is_new_assignment = is_new
        yield found


def lone_submission(path: Path) -> Submission:
    """Return the submission in one file or folder. A link that the organiser names is followed."""
    real = path.resolve()
    name = path.name.removesuffix(".git") if real.is_dir() else _stem(path.name)
    lister = partial(_path_members, real, path.name)
    return Submission(values.label(name) or "bot", name, "", [lister], git_folder_of(real), path)


def _submissions_of(source: Path, stack: ExitStack, is_alone: bool) -> list[Submission]:
    """Return the submissions in one source.

    A source is one entry, unless it is a platform's download, or the only source and plainly a pile of entries.
    """
    try:
        if source.is_dir() and not git_folder_of(source):
            return _in_folder(source, is_alone) or [lone_submission(source)]
        if source.is_file() and is_archive(source.name):
            with ExitStack() as opened:
                if several := _in_archive(opened.enter_context(archives.archive_members(source)), is_alone):
                    stack.enter_context(opened.pop_all())
                    return [replace(one, downloaded=source.stat().st_mtime) for one in several]
    except (InputError, PermissionError):
        pass  # It fails again when it is unpacked, and gets its row then.
    return [lone_submission(source)]


def _in_folder(folder: Path, is_alone: bool) -> list[Submission]:
    children = sorted(child for child in folder.iterdir() if _is_worth_a_look(child.name) and not child.is_symlink())
    children = [child for child in children if git_folder_of(child) or not holds_only_ignored_files(child)]
    packed = [archives.path_member(child, child.name) for child in children if is_archive(child.name)]
    bots = [one for one in children if git_folder_of(one) or any(os.path.isfile(one / name) for name in MANIFEST_NAMES)]
    if not _holds_several([child.name for child in children], is_alone, packed, len(bots)):
        return []
    by_key: dict[str, Submission] = {}
    others = []
    for child in children:
        is_named = _add_platform_item(by_key, child.name, partial(_path_members, child))
        if not is_named and (child.is_dir() or is_archive(child.name) or is_code(child.name) or is_script(child)):
            others.append(lone_submission(child))
    return [*by_key.values(), *others]


def _in_archive(listed: list[Member], is_alone: bool) -> list[Submission]:
    items = _by_top_name(listed)
    if len(items) == 1 and not _platform_match(next(iter(items))):  # One folder wraps them all.
        (inside,) = items.values()
        items = _by_top_name([member for member in inside if member.name])
    packed = [replace(inside[0], name=name) for name, inside in items.items() if is_archive(name)]
    if not _holds_several(items, is_alone, packed):
        return []
    by_key: dict[str, Submission] = {}
    others = []
    for name, inside in items.items():
        is_named = _add_platform_item(by_key, name, partial(_named, inside))
        is_folder = any(member.name for member in inside)
        if not is_named and (is_folder or is_archive(name) or is_code(name) or _is_script(inside[0])):
            stem = name if is_folder else _stem(name)
            lister = partial(_named, inside, name)
            others.append(Submission(values.label(stem) or "bot", stem, listers=[lister], path=Path(name)))
    return [*by_key.values(), *others]


def _is_script(member: Member) -> bool:
    return member.kind is Kind.FILE and archives.first_bytes(member).removeprefix(BOM_UTF8).startswith(b"#!")


def _holds_several(names: Collection[str], is_alone: bool, packed: list[Member], bot_folders: int = 0) -> bool:
    """Whether a folder or an archive with these names at its top holds the entries of several people."""
    if any(name.lower() in MANIFEST_NAMES for name in names):
        return False
    if is_alone and len(packed) > 1 and any(map(is_code, names)):  # The archives may be that code's data.
        packed = list(filter(archives.may_hold_code, packed))
    from_a_platform = sum(1 for name in names if _platform_match(name))
    return 2 * from_a_platform > len(names) or (is_alone and len(packed) + bot_folders > 1)


def _add_platform_item(by_key: dict[str, Submission], name: str, lister: Callable[[str], list[Member]]) -> bool:
    """If a platform named this file or folder, add it to its entrant's submission and return true.

    `lister` is given the name that the entrant's file had.
    """
    match = _platform_match(name)
    if match is None:
        return False
    platform, fields = match
    new = Submission(fields["id"] or values.label(fields["who"]), fields["who"], platform)
    submission = by_key.setdefault(new.key, new)
    serial = fields["file_id"] if platform == "canvas" else fields["id"]
    submission.serial = max(submission.serial, int(serial or 0))
    if not fields["text"]:
        submission.listers.append(partial(lister, fields["file"] or "bot"))
    return True


def _platform_match(name: str) -> tuple[str, re.Match[str]] | None:
    for platform, pattern in _PLATFORMS:
        if fields := re.fullmatch(pattern, name[:300]):
            return platform, fields
    return None


def _by_top_name(listed: list[Member]) -> dict[str, list[Member]]:
    """Return the members under each name at the top, renamed from there on.

    A file at the top is left with an empty name.
    """
    items: dict[str, list[Member]] = {}
    for member in listed:
        top, _, rest = member.name.removeprefix("./").partition("/")
        if _is_worth_a_look(top):
            items.setdefault(top, []).append(replace(member, name=rest))
    return items


def _named(inside: list[Member], file_name: str) -> list[Member]:
    return [
        member if member.name or member.kind is Kind.FOLDER else replace(member, name=file_name) for member in inside
    ]


def _path_members(path: Path, file_name: str) -> list[Member]:
    if path.is_dir():
        return archives.folder_members(path)
    return [archives.path_member(path, file_name)]


def _tell_apart(found: list[Submission], known_keys: Collection[str]) -> None:
    """Give submissions of the same name distinct ones.

    `ann/bot.zip` and `bob/bot.zip` go by their folders too, and `ann.zip` and `ann.py` by their endings.
    """
    with_paths = [(submission, submission.path) for submission in found if submission.path]
    stems = Counter(submission.entrant for submission, _ in with_paths)
    siblings = Counter((submission.entrant, path.parent.name) for submission, path in with_paths)
    for submission, path in with_paths:
        stem = submission.entrant
        in_its_folder = values.label(f"{path.parent.name}/{stem}".lstrip("/"))
        with_its_ending = values.label(f"{path.parent.name}/{path.name}".lstrip("/"))
        if siblings[stem, path.parent.name] > 1 or f":{with_its_ending}" in known_keys:
            submission.entrant = with_its_ending
            submission.who = path.name
        elif stems[stem] > 1 or f":{in_its_folder}" in known_keys:
            submission.entrant = in_its_folder
            submission.who = in_its_folder


def _stem(file_name: str) -> str:
    return without_archive_ending(file_name) if is_archive(file_name) else Path(file_name).stem


def _is_worth_a_look(name: str) -> bool:
    return bool(name) and not name.startswith(".") and not is_ignored_file(name)
