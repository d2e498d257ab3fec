"""Real traffic, against the protocol's page and its schema."""

import json
from pathlib import Path

import pytest
from support.command import SEED, exported, sevenup, write_bot, write_config
from support.hosted import with_habit
from support.manual import SCHEMAS, blocks, validator

from sevenup_cli import new_game
from sevenup_cli.games.cards import DECK
from sevenup_cli.games.game import View
from sevenup_cli.runner.protocol import encode, read_move, turn

TAP = """\
import json, sys
for line in sys.stdin:
    print(">", line, end="", file=sys.stderr)
    message = json.loads(line)
    if message["type"] in ("hello", "turn"):
        reply = {"id": message["id"], "move": message["legal"][0]} if "id" in message else {"type": "ready"}
        print("<", json.dumps(reply, separators=(",", ":")), file=sys.stderr)
        print(json.dumps(reply), flush=True)
"""
TRANSCRIBED = {
    "holdup": "random random random random random --best-of 1 --seed 2",
    "lineup": "greedy --variant lineup --rule max_turns=5 --deals 1 --seed 4",
}
TABLES = [
    "random random --deals 2",
    "random cheat --deals 1 --rule decks=2 --rule finish=last --rule opening=7S",
    "random --variant lineup --deals 2 --rule max_turns=9 --rule chain=true",
    "random random random --variant lineup --deals 1",
    "random --deals 1 --rule scoring=pips --rule opening=any",
]


def dialogue(words, out, manifest="command: python3 bot.py\n"):
    sevenup("match", write_bot("tap", TAP, manifest), *words.split(), "--move-time", 60, "--out", out)
    return Path(out, "logs/tap.log").read_text().splitlines()


def sent(lines):
    return [json.loads(line[2:]) for line in lines if line.startswith("> ")]


@pytest.mark.slow
@pytest.mark.parametrize(("number", "variant"), list(enumerate(TRANSCRIBED)))
def test_the_transcripts_are_real(number, variant):
    lines = [line.replace('"move_time":60.0', '"move_time":1.0') for line in dialogue(TRANSCRIBED[variant], "run")]
    assert blocks("protocol.md", "transcript")[number].splitlines() == lines[: lines.index('> {"type":"bye"}') + 1]


def names_in(value):
    if isinstance(value, dict):
        return set(value).union(*map(names_in, value.values()))
    return set().union(*map(names_in, value)) if isinstance(value, list) else set()


@pytest.mark.slow
def test_the_schema_describes_all_traffic():
    with_habit("cheat", "not-held")
    lines = [line for number, words in enumerate(TABLES) for line in dialogue(f"{words} --seed 4", f"run{number}")]
    sides = {">": validator("protocol", "/$defs/referee"), "<": validator("protocol", "/$defs/bot")}
    for line in set(lines):
        sides[line[0]].validate(json.loads(line[2:]))
    messages = sent(lines)
    assert names_in(messages) <= names_in(SCHEMAS["protocol"])
    events = {event["type"] for message in messages for event in message.get("events", [])}
    assert events == {"play", "pass", "draw", "flip", "reshuffle", "forfeit"}
    assert {message.get("ending") for message in messages} == {None, "win", "stalemate", "turn_limit"}


@pytest.mark.parametrize("line", ['{"id":1,"move":"7h"}', '{"move":"7H"}', '{"type":"start","seat":0}', "[]"])
def test_the_schema_refuses_what_is_not_the_protocol(line):
    assert not validator("protocol").is_valid(json.loads(line))


@pytest.mark.slow
def test_lines_are_easy_to_read_without_a_json_library():
    lines = dialogue("random --deals 2 --rule decks=2", "run", "command: python3 bot.py\noptions: {motto: é 七}\n")
    messages = sent(lines)
    assert [line[2:] for line in lines if line[0] == ">"] == [json.dumps(m, separators=(",", ":")) for m in messages]
    assert messages[0]["options"] == {"motto": "é 七"}
    last = 0
    for message in messages:
        assert next(iter(message)) == "type"
        if message["type"] == "hello":
            last = 0
        if message["type"] == "turn":
            assert list(message)[1:3] == ["id", "legal"] and message["id"] > last
            assert message["legal"] == sorted(set(message["legal"]), key=DECK.index)
            assert message["view"]["hand"] == sorted(message["view"]["hand"], key=DECK.index)
            last = message["id"]


@pytest.mark.slow
def test_events_tell_the_whole_game_and_no_process_sees_a_deal_twice():
    stories, processes = [], []
    for message in sent(dialogue(f"random random --deals 3 --seed {SEED.replace(' ', '-')}", "run")):
        if message["type"] == "hello":
            processes.append([])
        if message["type"] == "start":
            stories.append([])
            processes[-1].append(stories[-1])
        if "events" in message:
            stories[-1] += [event.get("card", "pass") for event in message["events"]]
    deal_of = {tuple(game["moves"]): game["deal"] for game in exported("run")}
    assert sorted(map(tuple, stories)) == sorted(deal_of)
    assert [len({deal_of[tuple(story)] for story in process}) for process in processes] == [3, 3, 3]


@pytest.mark.slow
@pytest.mark.parametrize("scoring", ["places", "pips"])
def test_the_bank_and_the_points_are_sent_where_they_apply(scoring):
    bank = 5 if scoring == "pips" else 0
    limits = {"move_time": "60s", "time_bank": f"{bank}s"}
    config = write_config(bots=[write_bot("tap", TAP), "random"], deals=1, rules={"scoring": scoring}, limits=limits)
    sevenup("tournament", config, "--out", "run")
    messages = sent(Path("run/logs/tap.log").read_text().splitlines())
    for message in messages:
        validator("protocol", "/$defs/referee").validate(message)
    assert names_in(messages) <= names_in(SCHEMAS["protocol"])
    assert messages[0]["time_bank"] == bank
    assert {message.get("bank_left") for message in messages if message["type"] == "turn"} == {bank or None}
    points = [message.get("points") for message in messages if message["type"] == "end"]
    assert points == [game.get("points") for game in exported("run")]
    assert all(points) == (scoring == "pips")


@pytest.mark.parametrize("spare", ["NaN", "-Infinity", "1e999", r'"\ud800"', "9" * 30])
def test_a_spare_field_may_hold_whatever_python_writes_as_json(spare):
    assert read_move(f'{{"id":3,"move":"7H","why":{spare}}}'.encode(), 3, ("7C", "7H")) == "7H"


@pytest.mark.parametrize(("variant", "rules"), [("holdup", {}), ("holdup", {"decks": 2}), ("lineup", {})])
def test_a_turn_holds_the_view_of_the_game_model(variant, rules):
    game = new_game(variant, players=3, rules=rules, seed=1)
    while game.legal:
        line = encode(turn(1, game.legal, View(game, game.seat)))
        assert json.loads(line)["view"] == game.observe(game.seat).to_view()
        game.apply(game.legal[0])
