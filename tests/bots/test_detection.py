"""The bot.yaml that `import` writes for files that came without one."""

import shutil
from pathlib import Path

import pytest
from support.archives import save, save_all, zip_bytes
from support.command import FIRST_LEGAL, ROOT, need, rows_by_name, sevenup, sevenup_json, unless_sandboxed

from sevenup_cli.bots.languages import files_in, recipe_for
from sevenup_cli.bots.manifest import read_manifest
from sevenup_cli.bots.spec import ClassBot
from sevenup_cli.errors import InputError
from sevenup_cli.submissions.entries import unpacked_bot
from sevenup_cli.submissions.importing import import_entries

MAIN_GUARD = "\nif __name__ == '__main__':\n    main()\n"
C_BOT = 'int main(void) { puts("ready"); }'
JAVA_BOT = "public class Bot { public static void main(String[] words) {} }"
MAKEFILE = (
    "CC = cc\nAPP := player\n.PHONY: all\nall: $(APP)\n$(APP): a.o\n\t$(CC) -o $@ $^\ncheck: t.c\n\tcc -o check t.c\n"
)
CRATE = '[package]\nauthors = ["A"]\nname = "a"\nversion = "0.1.0"\n'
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
    with unpacked_bot(save("entry.zip", zip_bytes(files))) as folder:
        shutil.copytree(folder, "entry", symlinks=True)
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
        ({"Cargo.toml": f'{CRATE}default-run = "b"', "src/main.rs": "", "src/bin/b.rs": ""}, "release/b"),
        ({"Cargo.toml": f'{CRATE}[[bin]]\nname = "c"\npath = "src/main.rs"', "src/main.rs": ""}, "release/c"),
        ({"Cargo.toml": CRATE, "src/main.rs": "", "src/bin/d/main.rs": "legal"}, "d --offline && ./target/release/d"),
        ({"CMakeLists.txt": "FetchContent_Declare(googletest)\nadd_executable(a a.c)", "a.c": C_BOT}, "-lm && ./bot"),
        ({"src/a.c": f'#include "inc/b.h"\n{C_BOT}', "inc/b.h": ""}, "-I. -Iinc -o bot src/a.c -lm && ./bot"),
        ({"a.c": C_BOT, "out/CMakeCache.txt": "", "out/id.c": C_BOT, ".history/a.c": C_BOT}, "bot a.c -lm && ./bot"),
        ({"Bot.java": JAVA_BOT, "BotTest.java": "import org.junit.Test;"}, "classes Bot.java && java -cp classes Bot"),
        ({"p/__init__.py": "", "p/a.py": f"from . import b\n{FIRST_LEGAL}", "p/b.py": ""}, "python3 -m p.a"),
        ({"package.json": '{"main": "out/a.js", "scripts": {"build": "tsc"}}', "a.ts": ""}, "build && node out/a.js"),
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
        ({"bot.ipynb": "", "cards.py": ""}, "Hand in the bot as a .py file"),
        ({"a.ts": "", "webpack.config.js": ""}, "TypeScript (a.ts)"),
        ({"Main.kt": "", "gradle/wrapper/gradle-wrapper.jar": ""}, "Hand in only a jar"),
        ({"Cargo.toml": f'{CRATE}[dependencies]\nrand = "1"\nown = {{path = "o"}}'}, "needs rand, but"),
        ({"go.mod": "require (\n\ta.example/b v1.0.0\n)", "a.go": GO_BOT}, "go mod vendor"),
        ({"pom.xml": "", "Bot.java": f"import org.json.A;\n{JAVA_BOT}"}, "needs org.json.A"),
        ({"CMakeLists.txt": "FetchContent_Declare(json URL x)", "a.c": C_BOT}, "needs json"),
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
    need("make"), need("cc")
    shutil.copytree(ROOT / "bots" / "c", "mine", ignore=shutil.ignore_patterns("bot.yaml"))
    assert_plays(save_all("mine", {"Makefile": "player: bot.c\r\n\tcc -o $@ $<\r\n", "player": b"\xcf\xfa\xed\xfe\0"}))


NODE_BOT = "require('readline').createInterface({input: process.stdin})"
PERL_BOT = r"""#!/usr/local/bin/perl -w
$| = 1;
while (<STDIN>) {
    print qq({"type":"ready"}\n) if /"hello"/;
    print qq({"id":$1,"move":"$2"}\n) if /"type":"turn","id":(\d+),"legal":\["([^"]+)"/;
}
"""


@pytest.mark.parametrize(
    ("files", "ending"),
    [
        ({"a.js": NODE_BOT, "b.js": "// The bot reads process.stdin\nlog('process.stdin')"}, "node a.js"),
        ({"a.js": NODE_BOT, "b.js": "spawn('x').stdin.write('legal')"}, "node a.js"),
        ({"a.js": "import { stdin as input } from 'node:process'", "b.js": "/* stdin */"}, "node a.js"),
        ({"a.js": "fs.readFileSync('/dev/stdin')", "b.js": "`process.stdin`"}, "node a.js"),
        ({"a.c": C_BOT, "b.c": '// int main(void)\nchar q = \'"\', *s = "int main(";'}, "a.c b.c -lm && ./bot"),
        ({"Bot.java": JAVA_BOT, "Old.java": "class Old { /* void main() */ }"}, "java -cp classes Bot"),
        ({"a.rs": "fn main() {}", "b.rs": "/// fn main() {}"}, "a.rs && ./bot"),
        ({"a.go": GO_BOT, "b.go": "package main\n/*\nfunc main() {}\n*/"}, "a.go b.go && ./bot"),
        ({"a.py": FIRST_LEGAL, "model.pth.tar": b"\x80\x04weights"}, "python3 a.py"),
        ({"a.py": FIRST_LEGAL, "model.pt.tar": zip_bytes({"model/code/net.py": ""})}, "python3 a.py"),
        ({"a.py": FIRST_LEGAL, "checkpoint.tar": b"\x80\x04weights"}, "python3 a.py"),
        ({"bot.rb": "#!/usr/bin/env ruby\r\n"}, "ruby bot.rb"),
        ({"bot": "#!/usr/bin/env -S lua -W\n", "book.zip": zip_bytes({"a.csv": ""})}, "lua -W bot"),
        ({"bot.pl": PERL_BOT, "train.py": "", "build.sh": "#!/bin/sh\n"}, "perl -w bot.pl"),
        ({"a.py": FIRST_LEGAL, "train.sh": "#!/bin/sh\n"}, "python3 a.py"),
    ],
)
def test_a_guess_takes_good_evidence(files, ending):
    assert detected(files).endswith(ending)


def test_a_script_without_its_first_line_is_told_to_add_one():
    with pytest.raises(InputError, match="#!/usr/bin/env"):
        detected({"bot.rb": "STDIN.each_line {}"})


@pytest.mark.slow
def test_a_lone_script_plays_in_any_installed_language():
    need("perl")
    assert_plays(save_all("mine", {"bot.pl": PERL_BOT}))
    match = sevenup_json("match", save("bob.pl", PERL_BOT), "random", "--deals", 1, "--move-time", 60)
    assert rows_by_name(match)["bob"]["faults"] == 0


def assert_plays(folder):
    sevenup("import", folder, "--out", "entries")
    words = ["match", "entries/mine", "random", "--deals", 1, "--move-time", 60, *unless_sandboxed()]
    row = rows_by_name(sevenup_json(*words))["mine"]
    assert (row["games"], row["faults"]) == (2, 0)


def test_a_missing_toolchain_is_named_at_import(monkeypatch):
    monkeypatch.setenv("PATH", "")
    (row,) = import_entries([save("a.go", GO_BOT)], Path("entries")).rows
    assert "this machine has no go" in row.note


@pytest.mark.slow
def test_a_guess_that_fails_says_that_it_was_one():
    sevenup("import", save_all("mine", {"a.py": "import sys\nsys.exit(3)"}), "--out", "entries")
    for word in ("mine", "entries/mine"):
        assert "sevenup guessed" in " ".join(sevenup("validate", word, *unless_sandboxed(), status=1).stdout.split())
    save("mine/bot.yaml", "command: python3 a.py")
    assert "guessed" not in sevenup("validate", "mine", status=1).stdout


@pytest.mark.parametrize(
    ("head", "system"), [(b"MZ\0", "Windows"), (b"\x7fELF" + bytes(14) + b"\xf3\0", "Linux on RISC-V")]
)
def test_a_program_for_another_machine_is_named_as_such(head, system):
    save_all("mine", {"bot.yaml": "command: ./a", "a": head})
    assert f"is a program for {system}" in sevenup("match", "./mine", "random", status=2).stderr


BASE = "from sevenup_cli import Bot\nclass Base(Bot):\n    def choose(self, seen): ...\n"


@pytest.mark.parametrize(
    ("files", "start"),
    [
        ({"a.py": BASE + "class Mine(Base):\n    def choose(self, seen): ..."}, "a.py:Mine"),
        ({"base.py": BASE, "mine.py": "import base\nclass Mine(base.Base):\n    depth = 2"}, "mine.py:Mine"),
        ({"a.py": BASE + "class Board:\n    def move(self, card): ..."}, "a.py:Base"),
        ({"a.py": BASE + 'OLD = """\nclass Old(Bot):\n    def choose(self, seen): ...\n"""'}, "a.py:Base"),
        ({"a.py": BASE, "run.py": "import subprocess\nsubprocess.run('x', stdin=0)  # sys.stdin"}, "a.py:Base"),
        ({"Cargo.toml": "package = {name = 'mine'}", "src/main.rs": "fn main() {}"}, "src/main.rs"),
    ],
)
def test_source_files_are_parsed_and_not_searched(files, start):
    folder = save_all("mine", files)
    assert recipe_for(folder, files_in(folder)).start == start


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"base.py": BASE, "mine.py": "class Mine(Base)\n    pass"}, "mine.py, line 1"),
        ({"Cargo.toml": "[package", "src/main.rs": ""}, "Cargo.toml is not valid TOML"),
    ],
)
def test_a_file_that_cannot_be_parsed_is_named(files, said):
    folder = save_all("mine", files)
    with pytest.raises(InputError, match=said):
        recipe_for(folder, files_in(folder))
