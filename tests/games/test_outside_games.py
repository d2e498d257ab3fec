"""Games that another project's engine refereed must unfold in the same way here."""

import json
from pathlib import Path

import pytest

from sevenup_cli.referee.records import from_lines, positions

GAMES = Path(__file__).resolve().parents[3] / "shared" / "data" / "holdup-outside-games.jsonl"


@pytest.mark.skipif(not GAMES.exists(), reason="../shared/data/holdup-outside-games.jsonl is not beside this checkout")
def test_the_mover_and_the_legal_moves_agree_at_every_position():
    lines = GAMES.read_bytes().splitlines()
    assert lines
    for line in lines:
        (record,), outside = from_lines(line), json.loads(line)
        ours = [(game.seat, sorted(game.legal)) for game in positions(record) if game.legal]
        theirs = [
            (seat, sorted(legal.split())) for seat, legal in zip(outside["movers"], outside["legal"], strict=True)
        ]
        assert ours == theirs, record.id
