"""Copies a starter: a small working bot that passes validation, for an author to change."""

import os
import shutil
from pathlib import Path

from sevenup_cli.errors import InputError
from sevenup_cli.util.files import shown

LANGUAGES = ("python", "python-search", "javascript", "c", "java", "rust")
_SOURCE_ENDINGS = (".yaml", ".py", ".js", ".c", ".h", ".java", ".rs")
_EXTRAS = ("README.md", ".gitignore")
"""A new repository often has these already, and then keeps its own."""


def copy_starter(language: str, folder: Path) -> list[str]:
    """Copy a starter into a folder, and return the names of the new files. No file is ever overwritten."""
    starter = _starters_folder() / language
    names = sorted(file.name for file in starter.iterdir() if file.suffix in _SOURCE_ENDINGS)
    for name in names:
        if os.path.lexists(folder / name):
            raise InputError(f"{shown(folder)} already has {name}, and nothing was changed. Choose another folder.")
    names += [name for name in _EXTRAS if not os.path.lexists(folder / name)]
    folder.mkdir(parents=True, exist_ok=True)
    for name in names:
        shutil.copyfile(starter / name, folder / name)
    return names


def _starters_folder() -> Path:
    """A checkout has them in `bots/`, and a wheel carries that folder inside the package."""
    package = Path(__file__).parents[1]
    if (package / "starters").is_dir():
        return package / "starters"
    return package.parent / "bots"
