"""The examples in docs/reference/library.md work, and cover every public name."""

import re
import subprocess
import sys

import pytest
from support.command import write
from support.manual import blocks

import sevenup_cli

PROGRAM = "\n".join(blocks("library.md", "python"))


@pytest.mark.slow
def test_the_page_runs_as_one_script_with_no_main_guard():
    script = write("page.py", re.sub(r"deals=\d+", "deals=1", PROGRAM))
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, "")
    assert all(part in done.stdout for part in ("win (", "scores 0.", "Mine-2", "is not legal"))


def test_every_public_name_has_an_example_and_no_other_is_used():
    imported = {name for names in re.findall(r"from sevenup_cli import (.*)", PROGRAM) for name in names.split(", ")}
    assert imported == set(sevenup_cli.__all__) - {"__version__"}
