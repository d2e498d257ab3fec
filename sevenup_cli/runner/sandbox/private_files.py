"""Finds the runs and tournament files inside a folder that a bot may read. They hold seeds, so they are hidden."""

import os
import time
from pathlib import Path

from sevenup_cli.util.files import RUN_COPIES, RUN_DATABASE, RUN_LOGS, read_prefix_bytes

_SEARCH_SPACING = 50
"""A large folder is searched again only after this many times as long as its last search took."""
_OTHER_TOURNAMENT_KEYS = ("deals", "variant", "players", "rules", "limits")
_last_searches: dict[Path, tuple[float, list[Path]]] = {}


def private_files_in(folder: Path) -> list[Path]:
    """List the run folders and tournament files under a folder. Another command may add one at any time."""
    valid_until, found = _last_searches.get(folder, (0.0, []))
    started = time.monotonic()
    if started >= valid_until:
        found = _search(Path(os.path.realpath(folder)))
        _last_searches[folder] = (started + _SEARCH_SPACING * (time.monotonic() - started), found)
    return found


def _search(top: Path) -> list[Path]:
    found = []
    for name, _, files in os.walk(top):
        folder = Path(name)
        if RUN_DATABASE in files:
            found += _parts_of_run(folder, is_top=folder == top)
        settings = [folder / file for file in files if file.lower().endswith((".yaml", ".yml"))]
        found += filter(_is_tournament_file, settings)
    return found


def _parts_of_run(folder: Path, is_top: bool) -> list[Path]:
    """List what to hide of a run. A run's folder may hold other things too, as after `--out .`. Those stay in sight."""
    parts = [*folder.glob(f"{RUN_DATABASE}*"), folder / RUN_LOGS, folder / RUN_COPIES]
    holds_only_the_run = set(folder.iterdir()) <= set(parts)
    return [folder] if holds_only_the_run and not is_top else parts


def _is_tournament_file(file: Path) -> bool:
    """Whether a YAML file describes a tournament.

    A bot's own settings may have a `seed` too, so that key alone proves nothing.
    """
    text = read_prefix_bytes(file, file.parent).replace(b"\0", b"").lower()  # Without its zeros, UTF-16 reads as ASCII.
    if not any(word in text for word in (b"bots", b"stages", b"seed")):
        return False
    from sevenup_cli.util.yaml_files import load_key

    keys = {key for key in ("bots", "stages", "seed", *_OTHER_TOURNAMENT_KEYS) if load_key(file, key)}
    return bool(keys & {"bots", "stages"}) or ("seed" in keys and len(keys) > 1)
