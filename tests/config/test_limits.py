"""The hard limits, through the real command. Its memory and CPU time are capped, so a slow answer fails too."""

import json
import os
import resource
import sys

import psutil
import pytest
from support.command import sevenup, write, write_bot
from support.reading import TWO, game

pytestmark = pytest.mark.slow
MIB = 1 << 20
RUN = "command: python3 bot.py\n"


def _cap():
    resource.setrlimit(resource.RLIMIT_CPU, (15, 15))
    resource.setrlimit(resource.RLIMIT_FSIZE, (16 * MIB, 16 * MIB))
    if sys.platform == "linux":  # macOS does not enforce it.
        resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 400 * MIB,) * 2)


def capped(*words, status):
    return sevenup(*words, status=status, preexec_fn=_cap)


def accepted(text):
    return json.loads(
        capped("tournament", write("league.yaml", text), "--dry-run", "--format", "json", status=0).stdout
    )


def refused(text):
    return capped("tournament", write("league.yaml", text), status=2).stderr


def with_option(value):
    """Holds 11 nodes, 4 deep, around the value."""
    return f"bots:\n- random\n- command: cat\n  options:\n    x: {value}\n"


def hollow(path, size):
    """A file that takes no room on the disk."""
    write(path, "")
    os.truncate(path, size)
    return path


def bomb(levels):
    return "{a0: &a0 [x], " + ", ".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]" for n in range(levels)) + "}"


def test_a_yaml_file_of_1_mib():
    assert accepted(TWO.ljust(MIB, "#"))
    assert "league.yaml: the file is over 1 MiB" in refused(TWO.ljust(MIB + 1, "#"))
    assert "over 1 MiB" in capped("tournament", hollow("huge.yaml", 4 << 30), status=2).stderr


def test_nesting_of_32():
    assert accepted(with_option("[" * 28 + "]" * 28))
    for value in ("[" * 29 + "]" * 29, "[" * 1_000_000, f"[&a {'[' * 20}{']' * 20}, {'[' * 20}*a{']' * 20}]"):
        assert "this is nested more than 32 deep" in refused(with_option(value))


def test_100_000_nodes():
    def nodes(total):
        uses, rest = divmod(total - 11, 1000)
        return with_option(f"[&a [{'1, ' * 999}], {'*a, ' * (uses - 1)}{'1, ' * rest}]")

    assert accepted(nodes(100_000))
    long_text = f"[&a {'x' * 500_000}, {'*a, ' * 50_000}]"
    for text in (nodes(100_001), with_option(bomb(20)), with_option(long_text)):
        assert "league.yaml:5: this holds more than 100,000 values" in refused(text)


def test_a_submission_past_a_limit_stops_nobody_else():
    write_bot("subs/bomb", manifest=f"{RUN}options: {bomb(20)}")
    write_bot("subs/deep", manifest="options: " + "[" * 100_000)
    hollow("subs/huge/bot.yaml", 4 << 30)
    write("league.yaml", "bots: [random, greedy, subs/*]")
    done = capped("tournament", "league.yaml", "--dry-run", "--skip-broken", status=0)
    assert "2 bots: random, greedy" in done.stdout
    assert all(words in done.stderr for words in ("100,000 values", "32 deep", "over 1 MiB"))


def test_a_record_line_of_4_mib():
    line = json.dumps(game())
    assert capped("replay", "--verify", write("games.jsonl", line.ljust(4 * MIB) + "\n"), status=0)
    write("games.jsonl", f"{line}\n{line.ljust(4 * MIB + 1)}\n")
    assert "games.jsonl:2: the line is over 4 MiB" in capped("replay", "--verify", "games.jsonl", status=2).stderr
    assert "over 4 MiB" in capped("replay", hollow("huge.jsonl", 4 << 30), status=2).stderr


def test_1000_bots():
    def field(size):
        return "bots:\n" + "".join(f"- {{name: b{number}, builtin: random}}\n" for number in range(size))

    assert len(accepted(field(1000))["bots"]) == 1000
    assert "league.yaml:1002: bots: there are more than 1,000 bots" in refused(field(1001))
    for number in range(1001):
        os.makedirs(f"subs/{number}")
    assert "league.yaml:1: bots: there are more than 1,000 bots" in refused("bots: [subs/*]")
    assert "more than 1,000 bots" in capped("validate", *["random"] * 1001, status=2).stderr


def test_a_bot_folder_of_1_gib():
    write_bot("mine")
    hollow("mine/a.bin", 512 * MIB)
    hollow("mine/data/b.bin", 512 * MIB)
    assert "mine holds over 1 GiB" in refused("sandbox: off\nbots: [random, greedy, mine]")


def test_100_million_games():
    assert accepted(TWO + "deals: 50,000,000")["games"] == 100_000_000
    assert "100,000,002 games, and 100,000,000 is the most" in refused(TWO + "deals: 50,000,001")
    crowd = "".join(f"- {{name: b{number}, builtin: random}}\n" for number in range(1000))
    assert "100,000,000 is the most" in refused(f"players: 12\nmax_tables: 1e9\nbots:\n{crowd}")


AWKWARD_BOT_FILES = {
    "one-word": "command: " + "x" * 1_000_000,
    "quotes": "command: x " + "'\"' " * 8000,
    "backslashes": "command: x " + "\\ " * 16_000 + "y",
    "accents": RUN + "name: a" + "\u0301\u0316" * 250_000,
    "accented-key": RUN + "? a" + "\u0301\u0316" * 250_000,
    "spaces": " " * 500_000 + "x" * 500_000,
    "path": "python: " + "a/" * 500_000 + ":A",
    "digits": RUN + "options:\n  a: " + "1" * 500_000 + "x\n  b: 0." + "1" * 500_000 + "x",
    "keys": RUN + "options: {" + "".join(f"k{number}: 1, " for number in range(49_000)) + "}",
    "merges": RUN + "options: {" + "".join(f"<<: {{k{number}: 1}}, " for number in range(24_000)) + "}",
    "nested-merges": RUN + "options: " + "{<<: " * 30 + json.dumps(dict.fromkeys(range(45_000), 1)) + "}" * 30,
    "emoji": json.dumps({"command": "cat", "options": {"a": ["😀"] * 50_000}}),
    "commas": RUN + "variants: " + "," * 1_000_000,
}


@pytest.mark.parametrize("name", AWKWARD_BOT_FILES)
def test_an_awkward_bot_yaml_inside_the_limits_gets_an_answer(name):
    write_bot("mine", manifest=AWKWARD_BOT_FILES[name])
    write("league.yaml", "bots: [random, greedy, mine]")
    done = capped("tournament", "league.yaml", "--dry-run", "--skip-broken", status=0)
    assert len(done.stderr) < 1000 and "over 1 MiB" not in done.stderr


def test_awkward_records_inside_the_limit_get_an_answer():
    changes = [
        {"moves": [f"{number:x}" for number in range(450_000)]},
        {"reshuffles": [[]] * 1_000_000},
        {"faults": [{"seat": 0, "kind": "x" * 4_000_000}]},
        {"variant": "a" + "\u0301\u0316" * 1_000_000},
        {"rules": dict.fromkeys(range(300_000), 1)},
    ]
    fields = game()
    write("games.jsonl", "\n".join(json.dumps(fields | change, ensure_ascii=False) for change in changes))
    done = capped("replay", "--verify", "games.jsonl", status=1)
    assert "5 of 5 games" in done.stderr and len(done.stdout) < 2000
