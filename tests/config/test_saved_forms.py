"""YAML as people really save and type it: the same result, or a message with the cause and the line."""

import codecs
import json
import os
from dataclasses import replace
from pathlib import Path

import pytest
import yaml
from support.command import exported, sevenup, write, write_bot
from support.reading import TWO, config, manifest, names, refusal

from sevenup_cli.bots.manifest import submission
from sevenup_cli.config.tournament_file import config_from_file
from sevenup_cli.errors import InputError
from sevenup_cli.util import yaml_files

LEAGUE = """\
name: Café 冬
variant: holdup
deals: 2
seed: 42
sandbox: off
rules:
  finish: last
limits:
  move_time: 0.5
  memory: 1024
bots:
  - random
  - name: Zoë
    builtin: greedy
"""
BOT = "name: Zoë 冬\ncommand: python3 bot.py\nvariants:\n  - holdup\noptions:\n  depth: 2\n"
SAVED = {
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "two marks": lambda text: codecs.BOM_UTF8 + text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 big-endian": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "UTF-16 unmarked": lambda text: text.encode("utf-16-le"),
    "UTF-32": lambda text: text.encode("utf-32"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "blank lines": lambda text: ("\n" + text.replace("\n", "  \n\n")).encode(),
    "no last newline": lambda text: text.rstrip().encode(),
    "document marks": lambda text: f"%YAML 1.2\n---\n{text}...\n".encode(),
    "a closing ---": lambda text: f"---\n{text}---\n".encode(),
    "comments": lambda text: text.replace("\n", "  # it’s “so”\n").encode(),
    "decomposed accents": lambda text: text.replace("é", "e\u0301").replace("ë", "e\u0308").encode(),
    "no-break space in a name": lambda text: text.replace(" 冬", "\u00a0冬").encode(),
    "json.dump": lambda text: json.dumps(yaml.safe_load(text)).encode(),
    "flow style": lambda text: yaml.dump(yaml.safe_load(text), default_flow_style=True, width=20).encode(),
}


@pytest.fixture(params=["CSafeLoader", "SafeLoader"], autouse=True)
def _either_parser(request, monkeypatch):
    """PyYAML can be installed without libyaml."""
    monkeypatch.setattr(yaml_files, "LOADER", getattr(yaml, request.param, yaml.SafeLoader))


def meaning(read):
    return replace(read, origin="", bots=[replace(bot, origin="") for bot in read.bots])


@pytest.mark.parametrize("form", SAVED)
def test_both_files_mean_the_same_however_they_are_saved(form):
    league, bot = meaning(config(LEAGUE)), manifest(BOT)
    Path("league.yaml").write_bytes(SAVED[form](LEAGUE))
    Path("mine/bot.yaml").write_bytes(SAVED[form](BOT))
    assert meaning(config_from_file(Path("league.yaml"))) == league
    assert replace(submission(Path("mine")), origin="") == replace(bot, origin="")


@pytest.mark.parametrize(
    ("usual", "typed"),
    [
        ("variant: holdup", "Variant: Hold-Up"),
        ("variant: holdup", "VARIANT : ' hold up '"),
        ("variant: holdup", "variant\u200b: ｈｏｌｄｕｐ"),
        ("deals: 2", "deals: '2'"),
        ("deals: 2", "deals: 02"),
        ("deals: 2", "deals: 2 #200"),
        ("seed: 42", 'seed: "42"'),
        ("seed: 42", "seed: 42 #43"),
        ("sandbox: off", "sandbox: False"),
        ("finish: last", "Finish: LAST"),
        ("move_time: 0.5", "moveTime: 500ms"),
        ("move_time: 0.5", "move-time: 0.5 s"),
        ("memory: 1024", "memory: 1 GiB"),
        ("- random", "- Random #baseline"),
        ("builtin: greedy", "Built-In: Greedy"),
    ],
)
def test_another_way_to_type_the_same(usual, typed):
    assert usual in LEAGUE
    assert meaning(config(LEAGUE.replace(usual, typed))) == meaning(config(LEAGUE))


def test_numbers_are_decimal():
    read = config(TWO + "players: 04\ndeals: 1e3\nmax_tables: 010\nbatch_deals: 1,000\n")
    assert (read.players, read.deals, read.max_tables, read.batch_deals) == (4, 1000, 10, 1000)


def test_a_list_needs_no_brackets():
    read = config("bots: random, greedy\npass_env: A,B\n")
    assert (names(read.bots), read.pass_env) == (["random", "greedy"], ("A", "B"))


@pytest.mark.parametrize("name", ["no", "007", "1e3", "2024-01-02", "1:30", "C#", "Bob’s", "Бот", "بوت", "👨‍🔬"])
def test_a_name_is_text(name):
    assert names(config(f"bots:\n- random\n- name: {name}\n  builtin: random\n").bots) == ["random", name]


@pytest.mark.parametrize("style", [{}, {"indent": 2}, {"ensure_ascii": False}, {"separators": (",", ":")}])
def test_json_may_hold_an_emoji(style):
    bot = {"name": "🚀 Ann", "command": ["cat", "\\ud83d\\ude00"], "options": {"😀": "𝄞😀"}}
    read = config(json.dumps({"name": "Cup 🏆", "bots": ["random", bot]}, **style))
    assert (read.name, read.bots[1].name, read.bots[1].options) == ("Cup 🏆", "🚀 Ann", {"😀": "𝄞😀"})
    assert read.bots[1].command == ("cat", "\\ud83d\\ude00")


def test_half_an_emoji_is_refused():
    assert "not a character" in refusal(TWO + 'name: "\\ud83d\\ude00 \\ud83d"')


def test_anchors_and_merges():
    read = config(
        "bots:\n- &a {name: a, command: x --a, options: {n: 1}}\n- &b {<<: *a, name: b, command: x --b}\n"
        "- <<: [*b, *a]\n  name: c\n"
    )
    assert [(bot.name, bot.command[1], bot.options) for bot in read.bots] == [
        (name, flag, {"n": 1}) for name, flag in [("a", "--a"), ("b", "--b"), ("c", "--b")]
    ]


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("limits:\n\tmemory: 64", 3, "tabs"),
        ("name: “Winter league”", 2, "curly quotes"),
        ("name: “Winter: 2”", 2, "curly quotes"),
        ("limits:\n\u00a0\u00a0memory: 64", 3, "non-breaking"),
        ("deals:\u00a05", 2, "non-breaking"),
        ("deals：5\nseed: 1", 2, "wide colon"),
        ("deals:5\nseed: 1", 2, "a colon and a space"),
        ("deals = 5\nseed: 1", 2, "a colon and a space"),
        ("limits: {memory:64}", 2, "a colon and a space"),
        ("name: Winter: the league", 2, "quotes around"),
        ('name: "C:\\Users"', 2, "backslash"),
        ("name: 'Winter\ndeals: 5", 2, "Close the bracket or quote"),
        ("pass_env: [A, B\ndeals: 5", 2, "Close the bracket or quote"),
        ("deals: 5\n  seed: 1", 3, "indentation"),
        ("```", 2, "Markdown"),
        ("// mine\ndeals: 5", 2, "starts with #"),
        ("<<<<<<< HEAD\ndeals: 5", 2, "merge conflict"),
        ("---\ndeals: 5", 3, "second document"),
        ("name: é冬冬冬冬冬冬\nseed: \x1b\n\n\n", 3, "control character"),
        ('name: "\\0"', 2, "not a character"),
        ("name: !!python/object/apply:os.getcwd []", 2, "tags"),
        ("name: !winter", 2, "tags"),
        ("name: *winter", 2, "quotes"),
        ("name: &a [*a]", 2, "no anchor that ends above it"),
        ("<<: 5", 2, "merges"),
        ("? [a]\n: 1", 2, "expected one value"),
        # These are valid YAML, with another meaning than was intended.
        ("limits: {move_time: 1,5s}", 2, "a comma ends a value"),
        ("limits: {memory: 1,024}", 2, "a comma ends a value"),
        ("limits:\n  move_time: 1,5s", 3, "decimals or thousands"),
        ("deals: 1.000", 2, "plain digits"),
        ("name: League #2", 2, "starts a comment"),
        ("name: #1 league", 2, "starts a comment"),
        ("seed: winter #2", 2, "starts a comment"),
        ("pass_env:\n  - A\n   - B", 4, "Line up the '-'"),
    ],
)
def test_the_cause_and_the_line_are_named(text, line, words):
    message = refusal(f"{TWO}{text}\n")
    assert message.startswith(f"league.yaml:{line}: ") and words in message


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("bots:\n  - python3 a.py\n    - greedy\n  - random", 3, "Line up the '-'"),
        ("bots:\n  - random\n - greedy", 3, "indentation"),
        ("bots:\n  random\n  greedy", 2, "several bots"),
        ("bots:\n  - random, greedy\n  - expert", 2, "several bots"),
        ("bots:\n  - random\n  - */", 3, "quotes"),
        ("bots:\n  - random\n  -\n  - greedy", 3, "names no bot"),
        ("bots:\n  - random\n  - subs/Team #2", 3, "starts a comment"),
        ("---\nbots: [random, greedy]]", 2, "indentation"),
        ("# nothing yet\n", 1, "empty"),
    ],
)
def test_a_list_of_bots_is_never_misread(text, line, words):
    write_bot("subs/Team")
    message = refusal(text)
    assert message.startswith(f"league.yaml:{line}: ") and words in message


@pytest.mark.parametrize(
    "data", ["deals: 5\nname: Café\n".encode("cp1252"), "deals: 5\nname: \ud800x\n".encode("utf-16", "surrogatepass")]
)
def test_bytes_that_do_not_decode_are_not_guessed_at(data):
    Path("league.yaml").write_bytes(data)
    with pytest.raises(InputError, match=r"league\.yaml:2: .*Save the file as UTF-8"):
        config_from_file(Path("league.yaml"))


@pytest.mark.parametrize(("stored", "typed"), [("Zoe\u0308", "Zoë"), ("Zoë", "Zoe\u0308")])
@pytest.mark.parametrize("entry", ["{0}/{0}", "{0}/*", "*/{0}*", "{{path: {0}/{0}}}", "{0}/{0}/bot.yaml"])
def test_an_accent_in_a_path_matches_however_it_is_stored(stored, typed, entry):
    folder = write_bot(Path(stored, stored))
    entry = entry.format(typed)
    (_, bot) = config(f"bots:\n- random\n- {entry if entry[0] == '{' else repr(entry)}\n").bots
    assert bot.name == "Zoë" and os.path.samefile(bot.folder, folder)


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(home := tmp_path / "home"))
    write_bot(home / "one")
    write_bot(home / "subs" / "two")
    read = config("sandbox_paths: ~/one\nbots: [~/one, ~/subs/*, {command: ~/one/bot.py, cwd: ~/subs}]\n")
    assert [bot.folder for bot in read.bots] == [home / "one", home / "subs" / "two", home / "subs"]
    assert (read.sandbox_paths, read.bots[2].command) == ((home / "one",), (str(home / "one" / "bot.py"),))


@pytest.mark.slow
@pytest.mark.parametrize("_either_parser", ["CSafeLoader"], indirect=True)
def test_a_file_from_windows_plays_the_same_games():
    write("plain.yaml", LEAGUE)
    Path("windows.yaml").write_bytes(SAVED["UTF-16"]("---\n" + LEAGUE.replace("variant: holdup", "Variant: Hold-Up")))
    for name in ("plain", "windows"):
        sevenup("tournament", f"{name}.yaml", "--out", name, "--workers", 1)
    assert exported("windows") == exported("plain") != []
