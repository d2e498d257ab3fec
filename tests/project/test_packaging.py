"""The wheel works away from the checkout."""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from functools import partial

import pytest
from support.command import ROOT

SOURCES = ("setup.cfg", "pyproject.toml", "README.md", "sevenup_cli", "bots")


@pytest.mark.slow
def test_the_wheel_holds_everything_and_runs(tmp_path):
    (tmp_path / "source").mkdir()
    for name in SOURCES:
        copy = partial(shutil.copytree, symlinks=True) if (ROOT / name).is_dir() else shutil.copy
        copy(ROOT / name, tmp_path / "source" / name)
    pip = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--no-build-isolation", "./source"]
    subprocess.run(pip, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall("site")
        packed = set(wheel.namelist())
    wanted = {
        re.sub("^bots/", "sevenup_cli/starters/", str(path.relative_to(ROOT)))
        for folder in ("sevenup_cli", "bots")
        for path in (ROOT / folder).rglob("*")
        if path.is_file() and not {"__pycache__", "training"} & set(path.parts)
    }
    assert "sevenup_cli/py.typed" in wanted and wanted <= packed

    def installed(*words):
        env = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
        return subprocess.run([sys.executable, *words], env=env, capture_output=True, text=True, check=True).stdout

    assert installed("-c", "import sevenup_cli; print(sevenup_cli.__file__)").startswith(str(tmp_path / "site"))
    installed("-m", "sevenup_cli", "new-bot", "mine")
    assert "1 bot passed" in installed("-m", "sevenup_cli", "validate", "mine")
    assert "expert" in installed("-m", "sevenup_cli", "tournament", "--deals", "2")
