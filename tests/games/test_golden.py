"""Whole games, kept as text: a change to the shuffle, the rules, a view or an event shows up as a diff.

After a deliberate change, `PYTHONPATH=tests python tests/games/test_golden.py` writes the files again.
"""

import json
from pathlib import Path

import pytest
from support.playing import refereed, table

from sevenup_cli.referee.records import positions

GOLDEN = Path(__file__).parents[1] / "data" / "golden"
GAMES = {
    "holdup": (table("holdup", 4), 0, "win"),
    "holdup-two-decks-to-the-last": (table("holdup", 7, finish="last", opening="7D"), 0, "win"),
    "lineup": (table("lineup", 2), 19, "win"),
    "lineup-chain-turn-limit": (table("lineup", 3, chain=True, max_turns=20), 0, "turn_limit"),
    "lineup-stalemate": (table("lineup", 4), 2, "stalemate"),
}


def compact(value):
    return json.dumps(value, separators=(",", ":"))


def playthrough(setup, seed):
    record = refereed(setup, seed)
    lines, told = [str(setup), "deck " + " ".join(record.deck)], 0
    for game in positions(record):
        lines += [f"    {compact(event.to_dict())}" for event in game.events[told:]]
        told = len(game.events)
        if len(game.moves) % 10 == 0 or not game.legal:
            lines.append(f"view {compact(game.observe(game.seat).to_view())}")
        if game.legal:
            lines.append(f"seat {game.seat}: {record.moves[len(game.moves)]} of {' '.join(game.legal)}")
    lines += ["reshuffle " + " ".join(stock) for stock in record.reshuffles]
    return "\n".join([*lines, f"{record.ending} {record.places}", ""])


@pytest.mark.parametrize("name", GAMES)
def test_the_game_unfolds_as_it_always_has(name):
    setup, seed, ending = GAMES[name]
    text = playthrough(setup, seed)
    assert text == (GOLDEN / f"{name}.txt").read_text(encoding="utf-8")
    assert text.splitlines()[-1].startswith(ending)


if __name__ == "__main__":
    for name, (setup, seed, _) in GAMES.items():
        (GOLDEN / f"{name}.txt").write_text(playthrough(setup, seed), encoding="utf-8")
