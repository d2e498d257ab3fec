"""Reads a stranger's zip, tar or folder, and writes its files into one folder and nowhere else.

Every name and size is checked before anything is written. Links are made last, so nothing is written through one.
"""

import bz2
import errno
import gzip
import io
import lzma
import math
import os
import re
import shutil
import stat
import struct
import tarfile
import time
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from enum import Enum
from functools import partial
from pathlib import Path
from types import MethodType
from typing import IO, Any

from sevenup_cli.bots.languages import is_code_or_manifest
from sevenup_cli.errors import InputError
from sevenup_cli.submissions import folders
from sevenup_cli.util.files import (
    MAX_DEPTH,
    MAX_PATH,
    is_archive,
    is_ignored_file,
    read_prefix_bytes,
    relative_name,
    remove,
    scratch_folder,
    walk,
)
from sevenup_cli.util.system import system
from sevenup_cli.util.text import quote, shorten, some_of
from sevenup_cli.util.values import composed

VIRTUALENV_SIGN = "pyvenv.cfg"
CHUNK = 1 << 20
TOO_LARGE = f"it holds {folders.TOO_LARGE}. Hand in only what the bot needs."
MOST_TAR_BYTES = folders.MAX_BYTES + 2048 * folders.MAX_FILES
"""The largest folder, with room for the headers of its files."""
_OPENERS: dict[bytes, Callable[[Path], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
    b"": partial(open, mode="rb"),
}
_UNREAD_FORMATS = {b"7z\xbc\xaf": "7-Zip", b"Rar!": "RAR", b"\x28\xb5\x2f\xfd": "Zstandard"}
_SIGNS_OF_DAMAGE = (
    *(zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, struct.error),
    *(EOFError, ValueError, OverflowError, IndexError, NotImplementedError, RecursionError),
)
_TAR_SIGNATURE_AT = 257
_ZIP_ENCRYPTED = 0x1
_ZIP_UTF8_NAME = 0x800
_ZIP_MADE_ON_UNIX = 3
_ZIP_UNICODE_PATH = 0x7075
_ZIP_INDEX_ENTRY = re.compile(rb"PK\x01\x02.{20}(.{4})", re.DOTALL)
"""The start of a file's entry in the index, as far as its size."""
_MOST_INDEX_BYTES = 32 * CHUNK
_MOST_XZ_MEMORY = 80 * CHUNK
"""This is enough for the strongest usual setting, `xz -9`."""
_NEEDS_MEMORY = "the archive needs too much memory to read. Make a plain zip of only what the bot needs."


class Kind(Enum):
    FILE = "file"
    FOLDER = "folder"
    LINK = "link"
    SPECIAL = "special"


@dataclass(frozen=True, slots=True)
class Member:
    """One file, folder or link. Its `name` has forward slashes, and is not to be trusted.

    `open` gives a file's bytes, or the path that a link leads to. In a tar, `offset` is where those bytes lie, and
    hard links share one. `is_name_unsure` says that nothing tells how the name is encoded. `modified` is in seconds
    since 1970, or 0 if it is not known.
    """

    name: str
    kind: Kind
    size: int = 0
    executable: bool = False
    open: Callable[[], IO[bytes]] = io.BytesIO
    offset: int | None = None
    is_name_unsure: bool = False
    modified: float = 0


@contextmanager
def archive_members(archive: Path) -> Iterator[list[Member]]:
    """Give the members of a zip or a tar, whatever its name, to be read inside the block. Raises `InputError`."""
    with ExitStack() as stack:
        with reporting_damage():
            with archive.open("rb") as file:
                head = file.read(8)
            for signature, name in _UNREAD_FORMATS.items():
                if head.startswith(signature):
                    raise InputError(f"it is a {name} archive, which sevenup cannot read. Hand in a zip.")
            if head.startswith(b"PK") and head[2:4] in (b"\3\4", b"\5\6", b"\7\x08"):
                members = _zip_members(zipfile.ZipFile(stack.enter_context(_BoundedZip(archive))))
            else:
                members = _tar_members(stack.enter_context(_decompressed(archive, head)))
        yield members


def may_hold_code(archive: Member) -> bool:
    """Whether this file, which is named like an archive, is one, and may hold a bot rather than only data."""
    with scratch_folder() as scratch, suppress(InputError):
        if archive.kind is Kind.FILE and not _begins_like_an_archive(first_bytes(archive)):
            return False
        unpack([replace(archive, name="archive", kind=Kind.FILE)], scratch / "packed")
        with archive_members(scratch / "packed/archive") as members:
            names = [os.path.basename(member.name) for member in members]
        return any(is_code_or_manifest(name) or is_archive(name) for name in names)
    return True


def first_bytes(file: Member) -> bytes:
    """Return enough of a file to tell its format. Raises `InputError`."""
    with reporting_damage(), file.open() as stream:
        return stream.read(tarfile.BLOCKSIZE)


def _begins_like_an_archive(head: bytes) -> bool:
    signatures = (b"PK", *filter(None, _OPENERS), *_UNREAD_FORMATS)
    return head.startswith(signatures) or head[_TAR_SIGNATURE_AT:].startswith(b"ustar")


def folder_members(folder: Path) -> list[Member]:
    """Return what a folder holds, apart from ignored files and virtualenvs. Links are not followed."""

    def is_wanted(entry: os.DirEntry[str]) -> bool:
        return not folders.is_left_out(Path(entry)) and not os.path.isfile(os.path.join(entry, VIRTUALENV_SIGN))

    members = []
    for entry in walk(folder, is_wanted):
        members.append(path_member(Path(entry), relative_name(entry, folder)))
        if len(members) > folders.MAX_FILES:
            raise InputError(TOO_LARGE)
    return members


def path_member(path: Path, name: str) -> Member:
    status = path.lstat()
    if stat.S_ISLNK(status.st_mode):
        return _link(name, os.readlink(path))
    if stat.S_ISREG(status.st_mode):
        executable = bool(status.st_mode & stat.S_IXUSR)
        return Member(name, Kind.FILE, status.st_size, executable, lambda: path.open("rb"), modified=status.st_mtime)
    return Member(name, Kind.FOLDER if stat.S_ISDIR(status.st_mode) else Kind.SPECIAL)


@contextmanager
def reporting_damage() -> Iterator[None]:
    """Turn the many ways in which a reader can reject an archive into one `InputError`."""
    try:
        yield
    except MemoryError:
        raise InputError(_NEEDS_MEMORY) from None
    except (*_SIGNS_OF_DAMAGE, OSError) as error:
        # gzip and bz2 raise an OSError without a number, and seeking to a wrong offset gives EINVAL.
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
            raise
        said = quote(shorten(str(error), 80))
        raise InputError(f"the archive is damaged, or is no zip or tar ({said}). Hand it in again.") from None


class _BoundedZip(io.FileIO):
    """A zip's bytes. zipfile takes its whole index in one read, and then makes an object for each file in it."""

    def read(self, size: int | None = -1) -> bytes:
        if size and size > _MOST_INDEX_BYTES:
            raise InputError(_NEEDS_MEMORY)
        data = super().read(size)
        if len(data) > 2 * CHUNK:
            sizes = [int.from_bytes(found[1], "little") for found in _ZIP_INDEX_ENTRY.finditer(data)]
            # With few files, the whole may be over the limit: it can be a download, or hold a virtualenv.
            if len(sizes) > (folders.MAX_FILES // 3 if sum(sizes) > folders.MAX_BYTES else folders.MAX_FILES):
                raise InputError(TOO_LARGE)
        return data


def _zip_members(archive: zipfile.ZipFile) -> list[Member]:
    members = []
    for info in archive.infolist():
        stated = _stated_name(info)
        name = stated or info.orig_filename  # The format prescribes the DOS code page, but Unix stores plain bytes.
        if not stated and info.create_system == _ZIP_MADE_ON_UNIX:
            name = os.fsdecode(name.encode("cp437"))
        name = name.replace("\\", "/")
        mode = info.external_attr >> 16
        if name.endswith("/") or stat.S_ISDIR(mode):
            kind = Kind.FOLDER
        elif stat.S_ISLNK(mode):
            kind = Kind.LINK
        elif stat.S_IFMT(mode) in (0, stat.S_IFREG):
            kind = Kind.FILE
        else:
            kind = Kind.SPECIAL
        opener = partial(_open, archive, info)
        executable = bool(mode & stat.S_IXUSR)
        members.append(Member(name, kind, info.file_size, executable, opener, None, not stated, _zip_time(info)))
    return members


def _zip_time(info: zipfile.ZipInfo) -> float:
    """Return when a file was last changed. A zip has no time zone, and gives the year 1980 for an unknown date."""
    if info.date_time[0] == 1980:
        return 0
    return time.mktime((*info.date_time, 0, 0, -1))


def _stated_name(info: zipfile.ZipInfo) -> str:
    """Return the name if the zip has it in UTF-8, and otherwise nothing.

    Only from Python 3.12 does zipfile read the field.
    """
    if info.flag_bits & _ZIP_UTF8_NAME:
        return info.orig_filename
    stored = info.orig_filename.encode("cp437")
    extra = info.extra
    while len(extra) >= 4:
        kind, size = struct.unpack_from("<HH", extra)
        field = extra[4 : 4 + size]
        extra = extra[4 + size :]
        if kind == _ZIP_UNICODE_PATH and field[:5] == struct.pack("<BI", 1, zlib.crc32(stored)):
            return field[5:].decode()
    with suppress(UnicodeDecodeError):
        return stored.decode()
    return ""


def _open(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> IO[bytes]:
    if info.flag_bits & _ZIP_ENCRYPTED:
        raise InputError("the zip has a password. Hand in one without.")
    # With the other methods, zipfile puts no bound on what a few bytes expand to in memory.
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InputError("the zip is compressed in an unusual way. Make it again with the default method, Deflate.")
    return archive.open(info)


class _BoundedStream(io.BufferedIOBase):
    """A tar's bytes, which refuse to expand without end. tarfile reads a header whole, however long it claims to be."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self.allowance: float = math.inf
        """How many more bytes may be read. It bounds the headers of one file, which tarfile holds in memory."""

    def read(self, size: int | None = -1) -> bytes:
        if size is None or not 0 <= size <= 2 * CHUNK or self.tell() > MOST_TAR_BYTES:
            raise InputError(TOO_LARGE)
        self.allowance -= size
        if self.allowance < 0:
            raise InputError(_NEEDS_MEMORY)
        return self._stream.read(size)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        if offset > MOST_TAR_BYTES:
            raise InputError(TOO_LARGE)
        return self._stream.seek(offset, whence)

    def tell(self) -> int:
        return self._stream.tell()


@contextmanager
def _decompressed(archive: Path, head: bytes) -> Iterator[_BoundedStream]:
    opener = next(opener for signature, opener in _OPENERS.items() if head.startswith(signature))
    if opener is lzma.open:
        try:
            lzma.LZMADecompressor(memlimit=_MOST_XZ_MEMORY).decompress(read_prefix_bytes(archive, archive, 4096), 1)
        except lzma.LZMAError as error:
            raise MemoryError if "limit" in str(error) else error from None
    with opener(archive) as stream:
        yield _BoundedStream(stream)


def _tar_members(stream: _BoundedStream) -> list[Member]:
    """List what a tar holds.

    A tar has no index, so the limits are checked on the way: each file's header comes before its bytes.
    """
    stream.allowance = CHUNK
    archive = tarfile.TarFile(fileobj=stream)
    extract = partial(_extract, archive)
    members: list[Member] = []
    files: dict[str, Member] = {}
    total = index_size = 0
    while info := archive.next():
        archive.members.clear()  # type: ignore[attr-defined]
        stream.allowance = CHUNK
        if info.isreg():
            executable = bool(info.mode & stat.S_IXUSR)
            opener = MethodType(extract, info.offset)  # This takes a third of the memory of a `partial`.
            member = Member(info.name, Kind.FILE, info.size, executable, opener, info.offset, modified=info.mtime)
            files[info.name] = member
        elif info.islnk() and info.linkname in files:
            member = replace(files[info.linkname], name=info.name)
        elif info.issym():
            member = _link(info.name, info.linkname)
        else:
            member = Member(info.name, Kind.FOLDER if info.isdir() else Kind.SPECIAL)
        members.append(member)
        total += abs(member.size)
        index_size += len(info.name) + len(info.linkname)
        if index_size > _MOST_INDEX_BYTES // 2 or len(str(archive.pax_headers)) > CHUNK:
            raise InputError(_NEEDS_MEMORY)
        if total > folders.MAX_BYTES or len(members) > folders.MAX_FILES:
            raise InputError(TOO_LARGE)
    stream.allowance = math.inf
    _check_the_end(stream, archive.offset)
    return members


def _check_the_end(stream: _BoundedStream, offset: int) -> None:
    """Check that the archive ends properly.

    tarfile takes a damaged header for the end, and a compressed stream is checked only when read to its end.
    """
    if stream.tell() - offset < tarfile.BLOCKSIZE:
        raise EOFError("it is cut short")
    stream.seek(offset)
    while padding := stream.read(CHUNK):
        if padding.count(0) != len(padding):
            raise tarfile.ReadError("a header is wrong")


def _extract(archive: tarfile.TarFile, offset: int) -> IO[bytes]:
    """Open one file of a tar. The file's headers are read again, since keeping them all would take too much memory."""
    archive.fileobj.seek(offset)
    stream = archive.extractfile(tarfile.TarInfo.fromtarfile(archive))
    if stream is None:
        raise tarfile.ReadError("a header is wrong")
    return stream


def _link(name: str, target: str) -> Member:
    data = os.fsencode(target)
    return Member(name, Kind.LINK, len(data), open=partial(io.BytesIO, data))


Parts = tuple[str, ...]
"""A path inside the folder, split at its slashes."""
_FAULTS_OF_A_NAME = (errno.ENAMETOOLONG, errno.EILSEQ, errno.EEXIST, errno.ENOTDIR, errno.EISDIR)


def unpack_archive(archive: Path, folder: Path) -> list[str]:
    """Fill the new `folder` from a zip or a tar. See `unpack`."""
    with archive_members(archive) as members:
        return unpack(members, folder)


def unpack(members: Iterable[Member], folder: Path) -> list[str]:
    """Fill the new `folder` with these members, leaving out ignored files and virtualenvs. Returns cautions about
    names.

    Raises `InputError`, and leaves no folder, if they are damaged, too large, or lead out of the folder.
    """
    wanted = _without_ignored_files([(_parts_of(member), member) for member in members])
    if sum(member.size for _, member in wanted) > folders.MAX_BYTES or len(wanted) > folders.MAX_FILES:
        raise InputError(TOO_LARGE)
    _check_members(wanted)
    links = {parts: _link_target(member) for parts, member in wanted if member.kind is Kind.LINK}
    check_links(links)
    folder.mkdir(parents=True)
    try:
        _write(wanted, links, folder)
    except BaseException as error:
        remove(folder)
        if isinstance(error, UnicodeError) or (isinstance(error, OSError) and error.errno in _FAULTS_OF_A_NAME):
            raise InputError("it has a file whose name is too long or too odd for this machine. Rename it.") from None
        raise
    unsure = [quote(parts[-1]) for parts, member in wanted if member.is_name_unsure and not parts[-1].isascii()]
    if not unsure:
        return []
    return [f"the zip does not say how its names are encoded, so {some_of(unsure)} may be wrong: use ASCII names"]


def _parts_of(member: Member) -> Parts:
    """Split a member's path into its names.

    An accent is stored as editors type it, and not apart from its letter as macOS may have it.
    """
    name = composed(member.name)
    parts = tuple(part for part in name.split("/") if part not in ("", "."))
    if re.match(r"/|[A-Za-z]:/", name) or ".." in parts:
        raise InputError(f"{quote(name)} leads out of the archive's folder. Make the archive from inside that folder.")
    if "\0" in name or len(name) > MAX_PATH or (not parts and member.kind is not Kind.FOLDER):
        raise InputError(f"{quote(name)} cannot be the name of a file. Rename it.")
    return parts


def _without_ignored_files(listed: list[tuple[Parts, Member]]) -> list[tuple[Parts, Member]]:
    """Drop the ignored files and the virtualenvs.

    A virtualenv works only on the machine that made it. A crate that Cargo vendored must stay whole.
    """
    crates = {parts[:-1] for parts, _ in listed if parts[-1:] == (folders.CRATE_CHECKSUMS,)}
    virtualenvs = {parts[:-1] for parts, _ in listed if len(parts) > 1 and parts[-1] == VIRTUALENV_SIGN}

    def is_wanted(parts: Parts) -> bool:
        for step in _with_parents(parts):
            if is_ignored_file(step[-1]) or step in virtualenvs:
                return False
            if step in crates:
                break
        return bool(parts)

    return [(parts, member) for parts, member in listed if is_wanted(parts)]


def _check_members(wanted: list[tuple[Parts, Member]]) -> None:
    """Refuse what cannot be written, such as two things at one path. As on macOS, case and accents do not count."""
    seen: dict[str, tuple[str, Kind]] = {}
    for parts, member in wanted:
        if len(parts) > MAX_DEPTH:
            raise InputError(f"its folders are nested more than {MAX_DEPTH} deep. Flatten them.")
        if member.kind is Kind.SPECIAL:
            raise InputError(f"{quote(member.name)} is a device, a pipe or a link to another place. Leave it out.")
        if member.kind is Kind.LINK and not system.HAS_LINKS:
            raise InputError(
                f"{quote(member.name)} is a link, which {system.NAME} cannot keep. Hand in the file itself."
            )
        if not all(map(system.allows_file_name, parts)):
            raise InputError(f"{system.NAME} does not allow the name {quote(member.name)}. Rename that file.")
        for step in _with_parents(parts):
            name = "/".join(step)
            kind = member.kind if step == parts else Kind.FOLDER
            key = unicodedata.normalize("NFC", name).casefold()
            if key not in seen:
                seen[key] = (name, kind)
            elif seen[key][0] != name:
                raise InputError(f"{quote(seen[key][0])} and {quote(name)} differ only in case or accents. Rename one.")
            elif kind is not Kind.FOLDER or seen[key][1] is not Kind.FOLDER:
                raise InputError(f"it holds two things called {quote(name)}. Make the archive again.")
        if len(seen) > folders.MAX_FILES:
            raise InputError(TOO_LARGE)


def _link_target(member: Member) -> str:
    with reporting_damage(), member.open() as stream:
        target = stream.read(MAX_PATH + 1)
    if not target or b"\0" in target or len(target) > MAX_PATH:
        raise InputError(f"the link {quote(member.name)} leads nowhere. Leave it out.")
    return composed(os.fsdecode(target))


def check_links(links: Mapping[Parts, str]) -> None:
    """Refuse a link that leads out of the folder.

    A link may only climb and then descend, as in `../lib/a`, and may not climb out of the folder. Then no chain of
    links can lead out either: that would take a `..` after a link.
    """
    for parts, target in links.items():
        steps = [step for step in target.split("/") if step not in ("", ".")]
        climb = steps.count("..")
        if target.startswith("/") or climb >= len(parts) or ".." in steps[climb:]:
            name = quote("/".join(parts))
            raise InputError(f"the link {name} leads out of the bot's folder. Hand in the file itself.")


def _write(wanted: list[tuple[Parts, Member]], links: Mapping[Parts, str], folder: Path) -> None:
    # A compressed tar can only be read forwards, so its files are taken in order, and each only once.
    written: dict[int | None, Path] = {}
    for parts, member in sorted(wanted, key=lambda pair: pair[1].offset or 0):
        path = folder.joinpath(*parts)
        path.parent.mkdir(parents=True, exist_ok=True)
        if member.kind is Kind.FOLDER:
            path.mkdir(exist_ok=True)
        elif member.kind is Kind.FILE:
            if member.offset is not None and member.offset in written:
                shutil.copyfile(written[member.offset], path)
            else:
                _write_file(member, path)
                written[member.offset] = path
            folders.set_run_bit(path, member.executable)
    for parts, target in links.items():
        folder.joinpath(*parts).symlink_to(target)


def _write_file(member: Member, path: Path) -> None:
    """Write one member to disk. Never more than the size that was checked is written."""
    left = member.size
    with path.open("xb") as file, reporting_damage(), member.open() as stream:
        while chunk := stream.read(CHUNK):
            left -= len(chunk)
            if left < 0:
                break
            file.write(chunk)
        if left:
            raise EOFError(f"{member.name} has the wrong size")


def _with_parents(parts: Parts) -> list[Parts]:
    return [parts[:length] for length in range(1, len(parts) + 1)]
