"""The ways to name a bot in one word."""

import pytest
from support.command import write, write_bot
from support.reading import RUN, listed, names

from sevenup_cli.bots.spec import ProgramBot
from sevenup_cli.bots.words import bots_from_words
from sevenup_cli.config.command_line import config_from_words
from sevenup_cli.errors import InputError
from sevenup_cli.games.variants import DEFAULT_VARIANT


@pytest.mark.parametrize(
    ("word", "name", "fields"),
    [
        ("Tactician", "tactician", {"strategy": "tactician"}),
        ("mine", "mine", {"command": ("python3", "-S", "bot.py"), "owns_folder": True}),
        ("./mine/", "mine", {"owns_folder": True}),
        ("mine/bot.yaml", "mine", {"owns_folder": True}),
        ("./greedy", "greedy", {"command": ("python3", "-S", "bot.py"), "owns_folder": True}),
        ("greedy", "greedy", {"strategy": "greedy"}),
        ("mine/deep.yml", "deep", {"options": {"depth": 9}, "owns_folder": False}),
        ("mine/bot.py:MyBot", "MyBot", {"file": "mine/bot.py", "class_name": "MyBot", "owns_folder": False}),
        ("python3 mine/bot.py -n 'a b'", "bot", {"command": ("python3", "mine/bot.py", "-n", "a b")}),
        ("python3 mine/bot.py -w [1,2] -p *", "bot", {"command": ("python3", "mine/bot.py", "-w", "[1,2]", "-p", "*")}),
        ("mine/bot.py -w a?", "bot", {"command": ("mine/bot.py", "-w", "a?")}),
        ("cat", "cat", {"command": ("cat",)}),
        ("my bot [v2]", "my bot [v2]", {"owns_folder": True}),
    ],
)
def test_a_word_means_the_same_in_a_file_and_on_the_command_line(word, name, fields):
    write_bot("mine")
    write_bot("greedy")
    write_bot("my bot [v2]")
    write("mine/deep.yml", RUN + "options: {depth: 9}")
    for bot in (listed("random", word).bots[1], *bots_from_words([word], DEFAULT_VARIANT, None)):
        assert (bot.name, {key: getattr(bot, key) for key in fields}) == (name, fields)


def test_a_program_runs_in_its_own_folder(tmp_path):
    write("bin/fast bot.sh", "")
    bot = listed("random", "bin/fast bot.sh").bots[1]
    assert (bot.name, bot.command, bot.folder) == ("fast bot", (str(tmp_path / "bin/fast bot.sh"),), tmp_path / "bin")


def test_a_repeated_word_is_numbered():
    bots = config_from_words(["random", "greedy", "Random", "random"]).bots
    assert names(bots) == ["random", "greedy", "random-2", "random-3"]


def bot_of(word, **keywords):
    read = config_from_words([word], **keywords)
    return (*read.bots, *read.broken)[0]


@pytest.mark.parametrize(
    ("word", "name", "options"),
    [
        ("Expert@Effort=3", "expert@Effort=3", {"effort": 3}),
        ("./mine@depth=2,noise=0.1", "mine@depth=2,noise=0.1", {"depth": 2, "noise": 0.1, "wide": True}),
        ("mine/@wide=no, to=a@b.c", "mine@wide=no,to", {"depth": 1, "wide": False, "to": "a@b.c"}),
        ("mine/bot.py:Mine@id=007", "Mine@id=007", {"id": "007"}),
        ("mine/bot.py:Mine@at=1:30", "Mine@at", {"at": "1:30"}),
        ("mine@2@w=/home/me/w.bin,n=1e-3", "mine@2@w,n=1e-3", {"w": "/home/me/w.bin", "n": 0.001}),
        ("mine@2@key=0123456789abcdef", "mine@2@key", {"key": "0123456789abcdef"}),
        ("mine@2@depth=5", "mine@2@depth=5", {"depth": 5}),
    ],
)
def test_options_follow_an_at_sign(word, name, options):
    write_bot("mine", manifest=RUN + "options: {depth: 1, wide: true}")
    write_bot("mine@2")
    assert (bot_of(word).name, bot_of(word).options) == (name, options)


@pytest.mark.parametrize(
    "word",
    ["mine@x=1", "mine@x=1/bot.py:A", "mine@x=1/bot.py --deep", "python3 mine/bot.py --to a@b=c", "cat mine@x=1"],
)
def test_an_at_sign_in_a_path_or_a_command_gives_no_options(word):
    write_bot("mine")
    write_bot("mine@x=1")
    assert bot_of(word).options == {}


@pytest.mark.parametrize(
    ("word", "words"),
    [
        ("expert@efort=3", "Did you mean 'effort'?"),
        ("expert@effort=99", "not a whole number"),
        ("exprt@effort=3", "Did you mean 'expert'?"),
        ("./mien@noise=0.1", "Did you mean 'mine'?"),
        ("random@effort=3", "takes no options"),
        ("expert@3", "is not KEY=VALUE"),
        ("mine@", "is not KEY=VALUE"),
        ("mine@noise=0,5", "'5' is not KEY=VALUE"),
        ("mine@a=1,a=2", "given twice"),
    ],
)
def test_wrong_options(word, words):
    write_bot("mine")
    with pytest.raises(InputError) as caught:
        bot_of(word)
    assert words in str(caught.value)


def test_two_folders_with_one_name_are_told_apart():
    write_bot("alice")
    write_bot(" alice")
    assert config_from_words(["alice", "alice", "random", "random"]).warnings == ()
    (warning,) = config_from_words([" alice", "alice"]).warnings
    assert "in ' alice' keeps the name" in warning and "in 'alice' plays as 'alice-2'" in warning


def test_a_zip_with_a_shebang_is_still_a_program():
    write("app.zip", "#!/usr/bin/env python3\n").chmod(0o755)
    assert isinstance(bot_of("app.zip"), ProgramBot)


def test_a_source_file_plays_unless_it_has_a_bot_yaml_beside_it():
    source = "class Mine:\n    def move(self, turn): ...\nclass Helper: ..."
    write_bot("mine", source, "python: bot.py:Mine")
    write("loose.py", source)
    assert bot_of("mine/bot.py").problem.endswith(": mine/")
    assert bot_of("mine/").class_name == bot_of("loose.py").class_name == "Mine"
    assert bot_of(str(write("script.js", ""))).command == ("node", "script.js")
    assert "as a .py file" in bot_of(str(write("bot.ipynb", "{}"))).problem
    write("mine/bot.py", "#!/usr/bin/env python3\n").chmod(0o755)
    assert isinstance(bot_of("mine/bot.py"), ProgramBot)
