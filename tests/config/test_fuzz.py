"""Whatever the three readers are given, only our own errors come out, and their messages are safe to show."""

import copy
import json
import unicodedata
from pathlib import Path

import pytest
import yaml
from hypothesis import event, given
from hypothesis import strategies as st
from support.command import write, write_bot
from support.reading import game

from sevenup_cli.bots.spec import BrokenBot
from sevenup_cli.config.bot_list import ENTRY_KEYS
from sevenup_cli.config.tournament_file import KEYS, LIMITS, config_from_file
from sevenup_cli.errors import SevenUpError
from sevenup_cli.games.cards import DECK
from sevenup_cli.plan.request import Request
from sevenup_cli.referee.players import BotFault
from sevenup_cli.referee.records import record_lines, verify
from sevenup_cli.runner.protocol import check_ready, read_move
from sevenup_cli.tournament.opening import dry_run
from sevenup_cli.util.hooks import Hooks
from sevenup_cli.util.text import plain_lines

pytestmark = pytest.mark.slow
LEAGUE = {
    "name": "Winter league",
    "variant": "holdup",
    "players": 3,
    "rules": {"finish": "last", "decks": 2, "opening": "7D"},
    "deals": 10,
    "seed": 7,
    "schedule": "gauntlet",
    "pass_env": ["JAVA_HOME"],
    "sandbox_paths": ["subs"],
    "limits": {"move_time": "500ms", "memory": "1 GiB", "time_bank": "2s"},
    "anchor": "random",
    "fetch": False,
    "stages": [{"name": "Lineup", "variant": "lineup", "weight": 0.5}, {"top": 3, "rules": {"decks": 1}, "deals": 2}],
    "bots": [
        "random",
        "subs/*",
        {"name": "careful", "builtin": "expert", "options": {"effort": 2}},
        {"name": "again", "path": "subs/mine"},
        {"command": "python3 bot.py", "cwd": "subs/mine", "env": {"A": "b"}},
        {"python": "subs/mine/bot.py:MyBot"},
    ],
}
MANIFESTS = [
    {"name": "Zoë", "command": "python3 bot.py", "env": {"A": 1}, "options": {"n": [1, {"a": 0.5}]}},
    {"python": "bot.py:MyBot", "build": ["./bot.py", "-n"], "variants": ["holdup", "lineup"]},
    {"command": "cat", "entrant": "007", "plays": {"decks": 2, "players": [3, 4]}},
]
GAMES = [game(kind) for kind in ("holdup", "forfeit", "lineup")]
LEGAL = ("7C", "6H", "8H")
REPLIES = [{"type": "ready"}, {"id": 1, "move": "6H"}]

WORDS = [
    *(
        *KEYS,
        *LIMITS,
        *ENTRY_KEYS,
        "top",
        "weight",
        "expert@effort=1",
        "subs/mine@a=",
        *GAMES[0],
        *DECK[::9],
        *LEGAL,
        "<<",
        "move",
        "seat",
        "kind",
        "turn",
        "decks",
    ),
    *("lineup", "chain", "max_turns", "random", "pass", "stock", "discard", "win", "crash", "subs/mine", "bot.py:A"),
    *("", " ", ".", "~", "~nobody", "*", "[", "a/b", "1,5", "1e999", "007", "x" * 300, "./" + "x" * 300, "9" * 5000),
    *("\0", "\x1b[2J", "a\nb", "\u202e", "\ud800", "\udc80", "e\u0301", "²", "'", "\\", "$A", "a b", "::error::"),
]
SYNTAX = [
    *(char.encode() for char in "\n\r\t :,-#[]{}'\"\\*&!|>?%\0\x85\ufeff\u2028\u00a0“"),
    *(b"&a ", b"*a", b"<<: ", b"? ", b"\n---\n", b"!!str ", b"!<%ff> ", b"%YAML 1.1\n", b"%TAG ! !\n", b"\n  - "),
    *(b"\xff\xfe", b"\xfe\xff", b"\xe9", b'"\\ud800"', b'"\\UFFFFFFFF"', b"NaN", b"1e999", b"9" * 5000, b"[" * 2000),
]
TEXTS = st.sampled_from(WORDS) | st.text(max_size=8)
SCALARS = TEXTS | st.integers(-2, 14) | st.none() | st.booleans() | st.integers() | st.floats()
VALUES = SCALARS | st.recursive(
    SCALARS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3), max_leaves=5
)


@st.composite
def mutated(draw, samples):
    """A sample with up to three values replaced, removed, added or moved."""
    sample = copy.deepcopy(draw(st.sampled_from(samples)))
    for _ in range(draw(st.integers(1, 3))):
        inner = sample
        while isinstance(inner, dict | list) and inner and (inner is sample or draw(st.integers(0, 3))):
            holder, keys = inner, list(inner) if isinstance(inner, dict) else range(len(inner))
            inner = holder[key := draw(st.sampled_from(keys))]
        if inner is sample:
            break
        action = draw(st.sampled_from(["replace", "extend", "remove", "add", "swap"]))
        if action == "remove":
            del holder[key]
        elif action == "extend" and isinstance(inner, str):
            holder[key] = inner + draw(TEXTS)
        elif action == "add" and isinstance(holder, dict):
            holder[draw(TEXTS)] = draw(VALUES)
        elif action == "add":
            holder.append(draw(VALUES))
        elif action == "swap":
            other = draw(st.sampled_from(keys))
            holder[key], holder[other] = holder[other], inner
        else:
            holder[key] = draw(VALUES)
    return sample


@st.composite
def spliced(draw, texts):
    data = draw(st.sampled_from(texts))
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(data)))
        piece = draw(st.sampled_from(SYNTAX) | st.binary(max_size=3))
        data = data[:start] + piece + data[start + draw(st.sampled_from([0, 1, 2, 10, 10_000])) :]
    return data


def as_json(value):
    return json.dumps(value).encode()


def as_yaml(value, flow=False):
    return yaml.safe_dump(value, allow_unicode=True, default_flow_style=flow, sort_keys=False).encode()


def inputs(kind, samples, *writers):
    if kind == "structure":
        return st.builds(lambda write, value: write(value), st.sampled_from(writers), mutated(samples))
    texts = [write(sample) for sample in samples for write in writers]
    return st.one_of(st.binary(max_size=60), spliced(texts), spliced([*texts, texts[0].decode().encode("utf-16")]))


def assert_safe(message):
    shown = plain_lines(message)
    assert message and len(shown.encode()) < 20_000
    assert not [char for char in shown if unicodedata.category(char) in ("Cc", "Zl", "Zp") and char != "\n"]


def assert_one_safe_line(message):
    assert_safe(message)
    assert "\n" not in message


SKIPPING = Request(skip_broken=True)
CHECKING = Hooks(warn=assert_safe, note=assert_safe)
kinds = pytest.mark.parametrize("kind", ["bytes", "structure"])
YAML_WRITERS = (as_yaml, lambda value: as_yaml(value, flow=True))


@kinds
def test_a_tournament_file(kind):
    write_bot("subs/mine")

    @given(inputs(kind, [LEAGUE], *YAML_WRITERS))
    def check(data):
        Path("league.yaml").write_bytes(data)
        try:
            config = config_from_file(Path("league.yaml"))
        except SevenUpError as error:
            assert_one_safe_line(str(error))
            assert str(error).startswith("league.yaml:")
            return
        event("read")
        try:
            dry_run(config, None, SKIPPING, CHECKING)
        except SevenUpError as error:
            assert_safe(str(error))

    check()


@kinds
def test_a_bot_yaml_stops_nobody_else(kind):
    write_bot("mine")
    file = write("league.yaml", "bots: [mine, random, greedy]")

    @given(inputs(kind, MANIFESTS, *YAML_WRITERS))
    def check(data):
        Path("mine/bot.yaml").write_bytes(data)
        config = config_from_file(file)
        for bot in (*config.bots, *config.broken):
            assert_one_safe_line(bot.name)
            if isinstance(bot, BrokenBot):
                assert_one_safe_line(bot.problem)
            else:
                json.dumps(
                    [bot.options, getattr(bot, "command", ()), getattr(bot, "env", {})],
                    allow_nan=False,
                    ensure_ascii=False,
                ).encode()
        event("broken" if config.broken else "read")
        assert {"random", "greedy"} <= set(dry_run(config, None, SKIPPING, CHECKING).plan.bots)

    check()


@kinds
def test_a_reply(kind):
    @given(inputs(kind, REPLIES, as_json))
    def check(line):
        for read in (check_ready, lambda line: LEGAL.index(read_move(line, 1, LEGAL))):
            try:
                read(line)
                event("read")
            except BotFault as fault:
                assert fault.kind in ("malformed", "illegal") and plain_lines(str(fault)) == str(fault)
                assert_one_safe_line(str(fault))

    check()


@kinds
def test_a_file_of_records(kind):
    @given(inputs(kind, GAMES, as_json))
    def check(data):
        Path("games.jsonl").write_bytes(data)
        try:
            lines = list(record_lines(Path("games.jsonl")))
        except SevenUpError as error:
            assert_one_safe_line(str(error))
            return
        for line in lines:
            try:
                record = line.record()
                event("read")
                verify(record)
                event("verified")
            except SevenUpError as error:
                assert_one_safe_line(str(error))

    check()
