"""The bot.yaml that `import` writes for files that came without one."""

import shutil
from pathlib import Path

import pytest
from support.archives import save, save_all, zip_bytes
from support.command import FIRST_LEGAL, ROOT, need, rows_by_name, sevenup, sevenup_json

from sevenup_cli.config.manifest import read_manifest
from sevenup_cli.config.settings import ClassBot
from sevenup_cli.errors import InputError
from sevenup_cli.submissions.entries import unpack_bot

MAIN_GUARD = "\nif __name__ == '__main__':\n    main()\n"
C_BOT = "int main(void) { /* legal */ }"
JAVA_BOT = "public class Bot { public static void main(String[] words) {} }"
MAKEFILE = (
    "CC = cc\nAPP := player\n.PHONY: all\nall: $(APP)\n$(APP): a.o\n\t$(CC) -o $@ $^\ncheck: t.c\n\tcc -o check t.c\n"
)
GO_BOT = """\
package main

import ("encoding/json"; "fmt"; "os")

func main() {
	for input := json.NewDecoder(os.Stdin); ; {
		var message struct { Type string; Id int; Legal []string }
		if input.Decode(&message) != nil { return }
		if message.Type == "hello" { fmt.Println(`{"type":"ready"}`) }
		if message.Type == "turn" { fmt.Printf("{\\"id\\":%d,\\"move\\":%q}\\n", message.Id, message.Legal[0]) }
	}
}
"""


def detected(files):
    unpack_bot(save("entry.zip", zip_bytes(files)), Path("entry"))
    bot = read_manifest(Path("entry/bot.yaml"))
    if isinstance(bot, ClassBot):
        return f"{bot.file}:{bot.class_name}"
    return " && ".join(" ".join(words) for words in (bot.build, bot.command) if words)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"my bot (1).py": FIRST_LEGAL}, "python3 my bot (1).py"),
        ({"-m.py": ""}, "python3 ./-m.py"),
        ({"a.py": FIRST_LEGAL, "cards.py": "", "test_a.py": FIRST_LEGAL}, "python3 a.py"),
        ({"a.py": FIRST_LEGAL + MAIN_GUARD, "train.py": "import a" + MAIN_GUARD}, "python3 a.py"),
        ({"talk.py": FIRST_LEGAL, "mine.py": "from talk import serve"}, "python3 mine.py"),
        ({"a.py": "class Mine(Bot):\n\n    def choose(self, seen): pass\nclass Card: pass"}, "a.py:Mine"),
        ({"a.py": "class Old:\n    def move(self, turn): pass"}, "a.py:Old"),
        ({"io.js": "process.stdin", "a.js": "require('./io')", "node_modules/x/i.js": "stdin"}, "node a.js"),
        ({"package.json": '{"scripts": {"start": "node src/b.js"}}', "src/b.js": "", "a.js": "stdin"}, "node src/b.js"),
        ({"Bot (1).java": JAVA_BOT}, "javac -encoding UTF-8 -cp classes -d classes Bot.java && java -cp classes Bot"),
        ({"p/Bot.java": f"package p;\n{JAVA_BOT}", "q/A.java": ""}, "q/A.java && java -cp classes p.Bot"),
        ({"bot.jar": ""}, "java -jar bot.jar"),
        ({"a.c": C_BOT, "b.c": "", "inc/b.h": "", "plot.py": "input()"}, "cc -O2 -Iinc -o bot a.c b.c -lm && ./bot"),
        ({"a.cpp": C_BOT}, "c++ -std=c++20 -O2 -o bot a.cpp -lm && ./bot"),
        ({"Makefile": MAKEFILE, "a.c": C_BOT, "t.c": C_BOT}, "make -B && ./player"),
        ({"Makefile": "mine: mine.o cards.o\n", "mine.c": C_BOT}, "make -B && ./mine"),
        ({"Makefile": "test:\n\tpytest\n", "a.py": FIRST_LEGAL}, "python3 a.py"),
        ({"a.go": GO_BOT, "b.go": "package main"}, "go build -o bot a.go b.go && ./bot"),
        ({"go.mod": "module x", "bot/a.go": GO_BOT}, "go build -o bot-program ./bot && ./bot-program"),
        ({"a.rs": "fn main() {}", "b.rs": ""}, "--crate-name bot -o bot a.rs && ./bot"),
        ({"Cargo.toml": '[package]\nname = "my-bot"', "src/main.rs": ""}, "--offline && ./target/release/my-bot"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_way_to_run_it_is_found(files, expected):
    assert detected(files).endswith(expected)


@pytest.mark.parametrize(
    ("files", "named"),
    [
        ({"bot.py": FIRST_LEGAL, "bot_old.py": FIRST_LEGAL}, "bot.py and bot_old.py"),
        ({"a.py": FIRST_LEGAL, "a.c": C_BOT}, "a.py and a.c"),
        ({"Makefile": "all: a b\na: a.c\nb: b.c\n"}, "a and b"),
        ({"v1/bot.yaml": "", "v2/bot.yaml": ""}, "v1/bot.yaml and v2/bot.yaml"),
        ({"v1.zip": "", "v2.zip": ""}, "v1.zip and v2.zip"),
        ({"report.pdf": ""}, "no program was found among report.pdf"),
    ],
)
def test_it_names_the_candidates_instead_of_guessing(files, named):
    with pytest.raises(InputError) as caught:
        detected(files)
    assert named in str(caught.value) and not Path("entry").exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("language", "tool"), [("javascript", "node"), ("c", "cc"), ("java", "javac"), ("rust", "rustc")]
)
def test_a_starter_without_its_manifest_plays(language, tool):
    need(tool)
    shutil.copytree(ROOT / "bots" / language, "mine", ignore=shutil.ignore_patterns("bot.yaml"))
    assert_plays("mine")


@pytest.mark.slow
def test_a_makefile_project_plays_though_it_came_with_a_program_for_another_machine():
    need("make")
    shutil.copytree(ROOT / "bots" / "c", "mine", ignore=shutil.ignore_patterns("bot.yaml"))
    assert_plays(save_all("mine", {"Makefile": "player: bot.c\r\n\tcc -o $@ $<\r\n", "player": b"\xcf\xfa\xed\xfe\0"}))


def assert_plays(folder):
    sevenup("import", folder, "--out", "entries")
    row = rows_by_name(sevenup_json("match", "entries/mine", "random", "--deals", 1, "--move-time", 60))["mine"]
    assert (row["games"], row["faults"]) == (2, 0)
