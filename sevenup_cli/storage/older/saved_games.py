"""Finds a game that a release up to 1.2 has saved. Those used the folder of Linux on macOS too."""

import os
from pathlib import Path


def older_saved_file() -> Path | None:
    """Return that game's file, if there is one. It stays there until the game is finished."""
    state = os.environ.get("XDG_STATE_HOME", "")
    if not os.path.isabs(state):
        state = os.path.expanduser("~/.local/state")
    file = Path(state, "sevenup", "saved-game.json")
    return file if os.path.isfile(file) else None
