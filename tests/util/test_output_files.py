"""An output file is replaced whole or not at all."""

import os
import stat
from pathlib import Path

import pytest

from sevenup_cli.util.files import replace_file, replacing


@pytest.mark.parametrize("failure", [OSError(28, "No space left on device"), KeyboardInterrupt()])
def test_a_failure_leaves_the_old_file_and_nothing_else(failure):
    Path("report.html").write_text("old")
    with pytest.raises(type(failure)), replacing(Path("report.html")) as stream:
        stream.write(b"half of the new")
        raise failure
    assert (os.listdir(), Path("report.html").read_text()) == (["report.html"], "old")


def test_a_link_is_followed_and_permissions_stay():
    replace_file(Path("deep/secret"), b"old", mode=0o600)
    os.symlink("deep/secret", "link")
    replace_file(Path("link"), b"new")
    assert Path("link").is_symlink() and Path("deep/secret").read_text() == "new"
    assert stat.S_IMODE(os.stat("link").st_mode) == 0o600


def test_a_pipe_is_written_to_and_not_replaced():
    os.mkfifo("pipe")
    reader = os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)
    replace_file(Path("pipe"), b"through")
    assert os.read(reader, 100) == b"through" and Path("pipe").is_fifo()
    os.close(reader)
