"""The archive reader writes what an archive holds, or refuses it, and never writes outside its folder."""

import gzip
import os
import struct
import tarfile
import tempfile
import warnings
import zipfile
import zlib
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.archives import Link, Program, files_in, save, tar_bytes, zip_bytes

from sevenup_cli.errors import InputError
from sevenup_cli.submissions import folders
from sevenup_cli.submissions.archives import unpack_archive

PACKERS = {"zip": zip_bytes, **{kind or "tar": partial(tar_bytes, compression=kind) for kind in ("", "gz", "bz2")}}
packers = st.sampled_from(list(PACKERS.values()))
contents = st.binary(max_size=40) | st.binary(max_size=40).map(Program)
folder_names = st.lists(st.sampled_from(["src", "é", "my files", "日本", "-x"]), max_size=3)
honest_names = st.builds(lambda parents, name: "/".join([*parents, name]), folder_names, st.sampled_from(["a.py", "b"]))
hostile_parts = st.sampled_from(["a", "a", "b", "A", "..", "..", ".", "", "C:", "\\", "..\\a", "outside", "x" * 300])
hostile_names = st.lists(hostile_parts, min_size=1, max_size=4).map("/".join)
SAMPLE = {"bot/bot.py": b"print(1)\n" * 30, "bot/run": Program(b"#!/bin/sh\n")}


@contextmanager
def unpacking(data):
    """Gives the folder, or `None` if the archive was refused. Nothing around the folder may change."""
    with tempfile.TemporaryDirectory(dir=".") as scratch:
        archive = save(f"{scratch}/archive", data)
        save(f"{scratch}/up/outside/keep", "untouched")
        folder = Path(scratch, "up", "inside").absolute()
        before = files_in(scratch)
        try:
            unpack_archive(archive, folder)
        except InputError:
            assert not folder.exists()
        yield folder if folder.exists() else None
        assert {name: file for name, file in files_in(scratch).items() if not name.startswith("up/inside/")} == before


def refusal(data):
    with pytest.raises(InputError) as caught:
        unpack_archive(save("archive", data), Path("folder"))
    assert os.listdir() == ["archive"]
    return str(caught.value)


def special(kind, target=""):
    info = tarfile.TarInfo()
    info.type, info.linkname = kind, target
    return info


@settings(max_examples=settings().max_examples // 2)
@given(st.dictionaries(honest_names, contents, min_size=1, max_size=5), packers)
def test_an_honest_archive_comes_out_as_it_went_in(files, pack):
    with unpacking(pack(files)) as folder:
        assert files_in(folder) == files


@given(st.lists(st.tuples(hostile_names, contents | hostile_names.map(Link)), min_size=1, max_size=3), packers)
def test_no_name_or_link_leads_out_of_the_folder(files, pack):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # zipfile warns of a name that is given twice.
        data = pack(files)
    with unpacking(data) as folder:
        for name in files_in(folder) if folder else ():
            assert Path(os.path.realpath(folder / name)).is_relative_to(folder.resolve())


@given(st.sampled_from(["zip", "gz", "bz2", "tar"]), st.floats(0, 1, exclude_max=True), st.integers(0, 255))
def test_a_changed_or_cut_archive_is_refused_or_harmless(kind, where, change):
    data = bytearray(PACKERS[kind](SAMPLE))
    position = int(where * min(len(data), 2560))
    if change:
        data[position] ^= change
    else:
        del data[position:]
    with unpacking(bytes(data)) as folder:
        if folder and kind in ("gz", "bz2"):  # These have a checksum of the whole.
            assert files_in(folder) == SAMPLE


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"../bot.py": ""}, "leads out"),
        ({"/tmp/bot.py": ""}, "leads out"),
        ({"C:/bot.py": ""}, "leads out"),
        ({"a/b": Link("../..")}, "leads out"),
        ({"a": Link("/tmp")}, "leads out"),
        ({"a/up": Link(".."), "b": Link("a/up/..")}, "leads out"),
        ({"a": Link("b"), "a/file": ""}, "two things"),
        ({"Bot.py": "", "bot.py": ""}, "differ only in case"),
        ({"é/a": "", "e\u0301/a": ""}, "two things"),
        ({"a/" * 70 + "b": ""}, "nested more than 64"),
        ({"x" * 300: ""}, "too long"),
    ],
)
@pytest.mark.parametrize("kind", ["zip", "gz"])
def test_a_dangerous_archive_is_refused_with_its_cause(kind, files, cause):
    assert cause in refusal(PACKERS[kind](files))


@pytest.mark.parametrize(
    "member", [special(tarfile.CHRTYPE), special(tarfile.FIFOTYPE), special(tarfile.LNKTYPE, "../a")]
)
def test_devices_and_hard_links_to_elsewhere_are_refused(member):
    assert "a device, a pipe or a link" in refusal(tar_bytes({"thing": member}))


def test_links_inside_the_folder_are_kept():
    files = {"lib/a": b"data", "bin/a": Link("../lib/a")}
    with unpacking(tar_bytes({**files, "same": special(tarfile.LNKTYPE, "lib/a")}, "xz")) as folder:
        assert files_in(folder) == {**files, "same": b"data"}


def test_ignored_files_and_virtualenvs_are_left_out_whatever_they_hold():
    extras = {"__MACOSX/._a": "", "b/.DS_Store": "", "env/pyvenv.cfg": "", "env/bin/python": Link("/usr/bin/python3")}
    with unpacking(zip_bytes({"a": "", **extras})) as folder:
        assert list(files_in(folder)) == ["a"]


def with_raw_name(name, on_windows):
    """A zip whose one name is these bytes, without the flag that says UTF-8."""
    return zip_bytes({"d/" + "?" * len(name): ""}, on_windows).replace(b"?" * len(name), name)


@pytest.mark.parametrize(("encoding", "on_windows"), [("cp437", True), ("utf-8", False)])
def test_names_are_read_as_their_system_wrote_them(encoding, on_windows):
    with unpacking(with_raw_name("données".encode(encoding), on_windows)) as folder:
        assert list(files_in(folder)) == ["d/données"]


@pytest.mark.parametrize("on_windows", [True, False])
def test_a_zips_own_field_for_a_name_in_unicode_is_read(on_windows):
    stored = "søk.py".encode("cp850")
    info = zipfile.ZipInfo("?" * len(stored))
    info.create_system = 0 if on_windows else 3
    info.extra = struct.pack("<HHBI", 0x7075, 12, 1, zlib.crc32(stored)) + "søk.py".encode()
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.writestr(info, "")
    archive = save("a.zip", Path("a.zip").read_bytes().replace(b"?" * len(stored), stored))
    assert unpack_archive(archive, Path("a")) == [] and os.listdir("a") == ["søk.py"]


def test_a_name_of_unknown_encoding_is_owned_up_to_and_an_accent_joins_its_letter():
    (caution,) = unpack_archive(save("a.zip", with_raw_name("søk".encode("cp850"), True)), Path("a"))
    assert "does not say how its names are encoded" in caution
    unpack_archive(save("b.zip", zip_bytes({"e\u0301": ""})), Path("b"))
    assert os.listdir("b") == ["\u00e9"]


def test_an_archive_that_needs_too_much_memory_is_refused():
    info = tarfile.TarInfo("a")
    info.pax_headers = {"comment": "a" * 1_500_000}
    assert "too much memory" in refusal(info.tobuf(tarfile.PAX_FORMAT) + bytes(10240))
    xz = bytearray(tar_bytes({"a": ""}, "xz"))
    xz[16] = 36  # The first block's header now asks for a dictionary of 1 GiB.
    xz[20:24] = struct.pack("<I", zlib.crc32(xz[12:20]))
    assert "too much memory" in refusal(bytes(xz))


def with_zip_field(data, offset, layout, value):
    """Changes a field of the first entry in a zip's index."""
    changed = bytearray(data)
    struct.pack_into(layout, changed, data.index(b"PK\1\2") + offset, value)
    return bytes(changed)


def header_claiming(size, kind=tarfile.REGTYPE):
    info = tarfile.TarInfo("big")
    info.size, info.type = size, kind
    return gzip.compress(info.tobuf(tarfile.GNU_FORMAT) + bytes(2048))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (with_zip_field(zip_bytes({"a": "b"}), 24, "<I", 2 << 30), "over 1 GiB"),
        (with_zip_field(zip_bytes({"a": bytes(5 << 20)}), 24, "<I", 10), "damaged"),
        (with_zip_field(zip_bytes({"a": "b"}), 8, "<H", 1), "password"),
        (zip_bytes({"a": "b"}, method=zipfile.ZIP_BZIP2), "Deflate"),
        (header_claiming(1 << 40), "over 1 GiB"),
        (header_claiming(900 << 20, tarfile.GNUTYPE_LONGNAME), "over 1 GiB"),
        (b"Rar!\x1a\x07\x00", "RAR"),
        (b"<html>Please log in</html>", "no zip or tar"),
        (b"", "no zip or tar"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_or_must_not_be_unpacked_is_refused_from_its_headers(data, cause):
    assert cause in refusal(data)


@pytest.mark.parametrize("kind", ["zip", "gz"])
def test_too_many_files_are_refused(kind, monkeypatch):
    monkeypatch.setattr(folders, "MAX_FILES", 5)
    assert "Hand in only" in refusal(PACKERS[kind]({f"file{number}": "" for number in range(6)}))
