"""`sevenup ask`, and the games that it makes up for bots."""

from pathlib import Path

import pytest
from support.command import FIRST_LEGAL, sevenup, sevenup_json, write, write_bot
from support.playing import random_positions, table

from sevenup_cli import position
from sevenup_cli.games.holdup_history import game_leading_to

POSITION = ("--hand", "2C 9C QC 3D 8D KD 6H 9H KH AS JS", "--table", "7H-8H 5S-TS")
FOLLOWS_EVENTS = FIRST_LEGAL.replace(
    'message["legal"][0]',
    """message["legal"][-1] if sorted(event["card"] for event in message["events"] if "card" in event)
        == sorted("7H 8H 5S 6S 7S 8S 9S TS".split()) else message["legal"][0]""",
)


def test_each_move_has_a_value_and_a_bot_gets_events_that_lead_to_the_position():
    write_bot("mine", FOLLOWS_EVENTS)
    (answer,) = sevenup_json("ask", *POSITION, "--lacks", "2:4S", "./mine", "tactician")["positions"]
    assert answer["legal"] == list(answer["values"]) == ["6H", "9H", "JS"]
    assert all(0 <= one["value"] <= 1 and 0 <= one["margin"] < 0.1 for one in answer["values"].values())
    assert answer["moves"] == {"mine": "JS", "tactician": "9H"}


def test_a_position_that_no_game_reaches_is_asked_without_events():
    done = sevenup("ask", "--hand", "6H 8H KH", "--table", "7H", "expert", "master")
    assert "no events" in done.stderr
    assert "expert plays 8H." in done.stdout and "master plays 8H." in done.stdout


def test_a_positions_file_is_a_test():
    write(
        "tests.yaml",
        """\
- {hand: [6h, 8h, KH], table: 7H, lacks: {1: 5H}, expect: 8h}
- variant: lineup
  lineups: [A 2 5, 3]
  discard: KS 4D
  expect: [discard]
- {hand: 2C, table: 7H, expect: pass}
""",
    )
    sevenup("ask", "--positions", "tests.yaml", "tactician")
    done = sevenup("ask", "--positions", "tests.yaml", "greedy", status=1)
    assert "greedy plays 6H, but should play 8H." in done.stdout and "1 of 3 positions" in done.stderr


def test_a_tournament_file_gives_the_table():
    write("league.yaml", "players: 3\nrules: {scoring: pips}\n")
    text = sevenup("ask", *POSITION, "--config", "league.yaml").stdout
    assert "seat 0 of 3" in text and "Penalty points to expect" in text


def test_a_fault_is_shown_with_its_cause():
    write_bot("bad", FIRST_LEGAL.replace('message["legal"][0]', 'message["boom"]'))
    assert "KeyError: 'boom'" in sevenup("ask", *POSITION, "./bad", status=1).stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "tests.yaml"),
        ("hand: 7H", "expected a list"),
        ("- 7H", "key: value"),
        ("- {hnad: 7H}", "Did you mean 'hand'"),
        ("- {table: 7H}", "needs 'hand'"),
        ("- {hand: 8H, table: 7H, expect: 6H}", "not legal here"),
        ("- {hand: 8H, table: 7H, lacks: 6H}", "SEAT:CARDS"),
        ("- {hand: 8H, table: 7H, lacks: {0: 6H}}", "seats of rivals"),
        ("- {hand: 8H, table: 7H, lacks: {1: 6H, 2: 6H, 3: 6H}}", "no way to deal"),
        ("- {hand: 8H, table: 7H, hand_sizes: 1 x}", "'x'"),
        ("- {hand: 8H, table: 7H, seat: 9}", "no seat 9"),
        ("- {variant: lineup, hand: 8H}", "has no 'hand'"),
    ],
)
def test_a_wrong_file_gets_one_message_with_its_place(text, message):
    error = sevenup("ask", "--positions", write("tests.yaml", text), status=2).stderr
    assert message in error and "tests.yaml" in error


def test_one_source_of_positions_is_needed():
    assert "give either" in sevenup("ask", "expert", status=2).stderr
    assert "give either" in sevenup("ask", *POSITION, "--positions", Path("tests.yaml"), status=2).stderr


@pytest.mark.parametrize(
    "setup",
    [
        table("holdup", 4),
        table("holdup", 3, opening="any"),
        table("holdup", 5, finish="last"),
        table("holdup", 4, decks=2),
    ],
    ids=str,
)
def test_a_game_is_found_for_positions_of_real_games(setup):
    for game in random_positions(setup, 1):
        if len(game.legal) > 1 and len(game.moves) % 5 == 0 and len(game.moves) < 70:
            real = game.observe(game.seat)
            found = game_leading_to(position("holdup", setup.players, setup.rules, real.seat, **real.to_keywords()))
            again = setup.new_game(found.deck, None)
            for move in found.moves:
                again.apply(move)
            assert again.observe(again.seat).to_view() == real.to_view()
