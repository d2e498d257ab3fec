"""Reads the games back from an earlier page of a run, so that the next page can keep the links to them working."""

import base64
import json
import re
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

_DATA = re.compile(r'<script id="data" type="application/json">(.*?)</script>')
_CAUSE = re.compile(r"( forfeited at move [\d,]+ \(\w+\)): .*", re.DOTALL)


class EarlierGame(NamedTuple):
    """A game as an earlier page drew it. `digest` stands for its moves, and is empty if that page gave none."""

    title: str
    digest: str
    drawn: dict[str, Any]


def games_on_pages(pages: Iterable[Path], commitment: str | None) -> dict[str, EarlierGame]:
    """Return the games of these pages by their ids, those that were listed most recently first.

    A page is passed over if it is missing or damaged, or belongs to a run with another commitment.
    """
    games: dict[str, EarlierGame] = {}
    for page in pages:
        try:
            found = _games_on(page.read_text("utf-8"), commitment) if page.is_file() else {}
        except (OSError, ValueError, LookupError, TypeError, zlib.error):
            continue
        games |= {game_id: game for game_id, game in found.items() if game_id not in games}
    return games


def _games_on(page: str, commitment: str | None) -> dict[str, EarlierGame]:
    stated = re.search(r'<code id="commitment">(\w+)</code>', page)
    script = _DATA.search(page)
    if script is None or (stated and stated[1]) != commitment:
        return {}
    data = json.loads(script[1])
    lines = zlib.decompress(base64.b64decode(data["frames"])).splitlines()
    games = {}
    for listed, line in zip(data["games"], lines, strict=True):
        drawn = json.loads(line)
        for forfeit in drawn["forfeits"]:  # A cause may quote text that is no longer fit to publish.
            forfeit["text"] = _CAUSE.sub(r"\1.", forfeit["text"])
        games[listed["id"]] = EarlierGame(listed["title"], listed.get("digest", ""), drawn)
    return games
