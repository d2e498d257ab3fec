"""The keys of a bot.yaml, and what is said when one is wrong or the file is missing."""

import os
from pathlib import Path

import pytest
from support.command import write
from support.reading import RUN, listed, manifest

from sevenup_cli.bots.manifest import MANIFEST_KEYS, submission
from sevenup_cli.bots.spec import BrokenBot, ProgramBot
from sevenup_cli.config.tournament_file import KEYS, LIMITS
from sevenup_cli.games.game import Setup
from sevenup_cli.games.variants import VARIANTS


def test_every_key_of_a_bot_yaml(tmp_path):
    assert manifest(RUN) == ProgramBot(
        "mine", "mine/bot.yaml:1", command=("python3", "bot.py"), folder=tmp_path / "mine", owns_folder=True
    )
    bot = manifest(
        "Name: Fast\ncommand: [./bot, a b, 007, '|']\nbuild: cc -o bot 'my bot.c'\n"
        "env: {Level: 1.10, DEBUG: off, E: }\noptions: {depth: 2}\nvariants: [Line-Up, holdup, lineup]\n"
    )
    assert (bot.name, bot.command, bot.build) == ("Fast", ("./bot", "a b", "007", "|"), ("cc", "-o", "bot", "my bot.c"))
    assert (bot.env, bot.options) == ({"Level": "1.10", "DEBUG": "off", "E": ""}, {"depth": 2})
    assert bot.variants == ("lineup", "holdup")
    in_a_class = manifest("python: ./bot.py:MyBot")
    assert (in_a_class.file, in_a_class.class_name) == ("bot.py", "MyBot")


@pytest.mark.parametrize("name", ["bot.yml", "Bot.YAML"])
def test_other_names_for_a_bot_yaml(name):
    write(f"mine/{name}", RUN)
    assert submission(Path("mine")).owns_folder


def test_two_bot_files_are_one_too_many():
    write("mine/bot.yml", RUN)
    assert "has both bot.yaml and bot.yml" in manifest(RUN).problem


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        *[("2", 2), ("-0.5", -0.5), ("1e3", 1000.0), ("true", True), ("No", False), ("off", False), ("~", None)],
        *[("'2'", "2"), ("'no'", "no"), ("!!str 2", "2"), ("'a #1'", "a #1"), ("a # note", "a"), ("a#1", "a#1")],
        *[(text, text) for text in ("007", "1:30", "2024-01-02", "0x10", "1,000", ".inf", "1e999", "500ms")],
        *[("[1,2,3]", [1, 2, 3]), ("[[1,2], [3,4]]", [[1, 2], [3, 4]]), ("{1: a, b: }", {"1": "a", "b": None})],
    ],
)
def test_how_an_option_is_typed(typed, value):
    assert repr(manifest(f"{RUN}options:\n  My Key: {typed}\n").options) == repr({"My Key": value})


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("java -cp lib/* Bot", ("java", "-cp", "lib/*", "Bot")),
        ("""x '|' "a && $B" '*.c' \\; a\\ b""", ("x", "|", "a && $B", "*.c", ";", "a b")),
        ("x\n  --deep", ("x", "--deep")),
        ("|\n  x \\\n    --deep\n", ("x", "--deep")),
    ],
)
def test_how_a_command_is_split(typed, words):
    assert manifest(f"command: {typed}").command == words


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("name: mine", 1, "give either 'command'"),
        (RUN + "python: bot.py:A", 1, "give either 'command'"),
        ("comand: x", 1, "Did you mean 'command'?"),
        (RUN + "variants: [holdem]", 2, "Did you mean 'holdup'?"),
        (RUN + "name: " + "x" * 101, 2, "1 to 100 characters"),
        (RUN + "name: Team #1", 2, "starts a comment"),
        (RUN + "env:\n  COLOUR: #fff", 3, "starts a comment"),
        (RUN + "options:\n  colour: #fff", 3, "starts a comment"),
        (RUN + "options: {nodes: 1,000}", 2, "a comma ends a value"),
        (RUN + "options: {depth:2}", 2, "a colon and a space"),
        (RUN + "options: {nodes: [1,000]}", 2, "one value or two"),
        (RUN + "options: {weights: [0,5, 1,5]}", 2, "one value or two"),
        (RUN + "options: {a: 1, a: 2}", 2, "given twice"),
        (RUN + "options: [depth]", 2, "expected 'key: value'"),
        (RUN + "env: {A B: c}", 2, "environment variable"),
        (RUN + "env: {A: [c]}", 2, "expected one value"),
        (RUN + "env:\n  A: " + "x" * 200_000, 3, "over 32 KiB"),
        (RUN + "build: |\n  make\n  make test", 2, "second line"),
        (RUN + "build: cc -o bot *.c", 2, "not expanded"),
        (RUN + "plays: {deck: 1}", 2, "Did you mean 'decks'?"),
        (RUN + "plays: {players: 3-4}", 2, "not a whole number"),
        (RUN + "plays: {players: []}", 2, "the list is empty"),
        (RUN + "plays: {variant: holdup}", 2, "goes beside 'plays'"),
        (RUN + "plays: [holdup]", 2, "expected 'key: value'"),
        ("command: ''", 1, "empty"),
        ("command: []", 1, "empty"),
        ("command: [x, -w=1,2]", 1, "one value or two"),
        ("command: x 'a", 1, "unclosed quote"),
        ("command: x --colour #fff", 1, "starts a comment"),
        ("command: x “a b”", 1, "curly quotes"),
        ("command: x\u00a0y", 1, "non-breaking"),
        *[(f"command: {text}", 1, "no shell") for text in ("a && b", "a; b", "a | b", "a 2>log", "a $HOME", "A=1 b")],
        ('command: "x \\0"', 1, "not a character"),
        ("command: x " + "y" * 200_000, 1, "over 32 KiB"),
        ("command: [" + "x, " * 1001 + "]", 1, "1,000 entries"),
        ("python: bot.py", 1, "does not name a class"),
        ("python: bto.py:A", 1, "Did you mean 'bot.py'?"),
        ("python: .:A", 1, "is not a file"),
        ("python: " + "a/" * 1000 + ":A", 1, "too long"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_a_wrong_bot_yaml_is_a_broken_bot(text, line, words):
    bot = manifest(text)
    assert isinstance(bot, BrokenBot) and bot.name == "mine"
    assert bot.problem.startswith(f"mine/bot.yaml:{line}: ") and words in bot.problem


def test_the_organisers_keys_are_refused_in_a_bot_yaml():
    for key in {*KEYS, *LIMITS, "builtin", "cwd", "path", "Pass-Env"} - {*MANIFEST_KEYS, "variant"}:
        assert f"bot.yaml:2: '{key}' is for the organiser" in manifest(f"{RUN}{key}: 1").problem


@pytest.mark.parametrize(
    "file", ["../secret.py", "{outside}/secret.py", "~/secret.py", "link.py", "up/secret.py", "up/x"]
)
def test_python_stays_in_its_folder(file, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    write("secret.py", "")
    write("mine/other.yaml", text := f"python: {file.format(outside=tmp_path)}:A")
    os.symlink("../secret.py", "mine/link.py")
    os.symlink("..", "mine/up")
    for bot in (manifest(text), submission(Path("mine/other.yaml"))):
        assert "lies outside the bot's folder" in bot.problem


def test_links_that_lead_nowhere():
    os.mkdir("mine")
    os.symlink("loop.py", "mine/loop.py")
    for number in range(1100):
        os.symlink(f"{number + 1}.py", f"mine/{number}.py")
    assert isinstance(manifest("python: loop.py:A"), BrokenBot) and isinstance(manifest("python: 0.py:A"), BrokenBot)


@pytest.mark.parametrize("entry", ["mine", "min*", "{path: mine/bot.yaml}"])
@pytest.mark.parametrize("make", [lambda path: os.symlink("../secret.yaml", path), os.mkfifo])
def test_a_bot_yaml_must_be_an_ordinary_file(entry, make):
    write("secret.yaml", RUN + "entrant: 7")
    os.mkdir("mine")
    make("mine/bot.yaml")
    (bot,) = listed("random", entry).broken
    assert "must be an ordinary file" in bot.problem and bot.entrant == ""


@pytest.mark.parametrize(
    ("variant", "players", "rules", "reason"),
    [
        ("holdup", 4, {}, ""),
        ("lineup", 3, {}, ""),
        ("holdup", 2, {}, "it plays only players=3 or 4 or 8, not 2"),
        ("holdup", 8, {}, "it plays only decks=1, not 2"),
        ("holdup", 4, {"scoring": "pips"}, "it plays only scoring=places, not pips"),
        ("lineup", 3, {"chain": True}, "it plays only chain=false, not true"),
    ],
)
def test_plays_limits_the_tables(variant, players, rules, reason):
    bot = manifest(RUN + "plays: {decks: 1, players: [3, 4, 8], Scoring: Places, chain: no}")
    setup = Setup.of(VARIANTS[variant], players, rules)
    assert (bot.why_unsupported(setup), bot.supports(setup)) == (reason, not reason)


@pytest.mark.parametrize("rest", [RUN, "", "comand: x", "command: [x", "env:\n\tA: 1", RUN + RUN, "command: \x1b"])
def test_even_a_broken_bot_has_its_name_and_its_entrant(rest):
    bot = manifest(f"name: Ace\nentrant: 00123\n{rest}")
    assert (bot.name, bot.entrant) == ("Ace", "00123")


@pytest.mark.parametrize("line", ["name: 'Ace", "name: [Ace]", "name: Team #1", "env:\n  name: Ace"])
def test_a_name_that_cannot_be_read_is_not_guessed(line):
    assert manifest(f"{line}\ncommand: [x").name == "mine"


def test_an_entry_that_could_not_be_imported_says_why():
    write("mine/import-problem.txt", "the zip is\ndamaged.\n")
    assert manifest("entrant: 7").problem == "the zip is damaged."
    assert isinstance(manifest(RUN), ProgramBot)


@pytest.mark.parametrize(
    ("files", "advice"),
    [
        ({"a/bot.yaml": RUN, "b/bot.yaml": RUN}, "several bots: a and b. Name one of them, or all as mine/*."),
        ({"bot.yaml.txt": RUN, "bot.py": ""}, "It has bot.yaml.txt. Rename it to bot.yaml."),
        ({"config.yml": RUN, "environment.yml": "name: x", "bot.py": ""}, "It has config.yml. Rename it"),
        ({"bot.json": '{"command": "x"}'}, "It has bot.json. Rename it"),
        ({"bot.c": ""}, "no program was found among bot.c"),
        ({"bot.zip": ""}, "It has bot.zip, still packed."),
        ({".DS_Store": ""}, "It is empty."),
        ({"bot.yaml": "python: bot.py:A", "inner/bot.py": ""}, "Write 'python: inner/bot.py:A'."),
    ],
)
def test_the_advice_follows_from_the_files(files, advice):
    for name, text in files.items():
        write(Path("mine", name), text)
    assert advice in submission(Path("mine")).problem


@pytest.mark.parametrize(
    ("files", "key", "value"),
    [
        ({"inner/bot.yaml": RUN}, "command", ("python3", "bot.py")),
        ({"a/b/Bot.yml": RUN, "__MACOSX/a/b/bot.yaml": "", "README.md": ""}, "command", ("python3", "bot.py")),
        ({"my bot.py": "import sys"}, "command", ("python3", "my bot.py")),
        ({"src/main.js": "", "node_modules/x/index.js": ""}, "command", ("node", "src/main.js")),
        ({"bot.py": "class Mine:\n    def move(self, turn): ..."}, "class_name", "Mine"),
    ],
)
def test_a_folder_without_a_bot_yaml_is_read_as_import_would(files, key, value):
    for name, text in files.items():
        write(Path("mine", name), text)
    bot = submission(Path("mine"))
    assert (bot.name, getattr(bot, key), bot.owns_folder) == ("mine", value, True)
