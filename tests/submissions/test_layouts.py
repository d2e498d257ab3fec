"""A tiny bot in each layout is handed in twice on each platform, built with the real toolchain, and played."""

import subprocess
from pathlib import Path

import pytest
from support.archives import files_in, save, save_all, zip_bytes
from support.command import FIRST_LEGAL, need, rows_by_name, sevenup, sevenup_json, unless_sandboxed

pytestmark = pytest.mark.slow

C = r"""#include <stdio.h>
#include <string.h>
int main(void) {
  static char line[70000], move[9]; int id;
  while (fgets(line, sizeof line, stdin)) {
    if (strstr(line, "\"hello\"")) puts("{\"type\":\"ready\"}");
    if (sscanf(line, "{\"type\":\"turn\",\"id\":%d,\"legal\":[\"%8[^\"]", &id, move) == 2)
      printf("{\"id\":%d,\"move\":\"%s\"}\n", id, move);
    fflush(stdout);
  }
}
"""
RUST = r"""fn main() {
  for line in std::io::stdin().lines().map(Result::unwrap) {
    let parts: Vec<&str> = line.split('"').collect();
    if parts[3] == "hello" { println!("{{\"type\":\"ready\"}}") }
    if parts[3] == "turn" { println!("{{\"id\"{}\"move\":\"{}\"}}", parts[6], parts[9]) }
  }
}
"""
JAVA = r"""package demo;
public class App { // révision
  public static void main(String[] words) throws Exception {
    App.class.getResourceAsStream("/weights.txt").close();
    for (java.util.Scanner in = new java.util.Scanner(System.in); in.hasNextLine();) {
      String[] parts = in.nextLine().split("\"");
      if (parts[3].equals("hello")) System.out.println("{\"type\":\"ready\"}");
      if (parts[3].equals("turn")) System.out.printf("{\"id\"%s\"move\":\"%s\"}%n", parts[6], parts[9]);
    }
  }
}
"""
GO = r"""package main
import ("bufio"; "os"; "strings")
func main() {
	for in := bufio.NewScanner(os.Stdin); in.Scan(); {
		parts := strings.Split(in.Text(), `"`)
		if parts[3] == "hello" { os.Stdout.WriteString(`{"type":"ready"}` + "\n") }
		if parts[3] == "turn" { os.Stdout.WriteString(`{"id"` + parts[6] + `"move":"` + parts[9] + "\"}\n") }
	}
}
"""
NODE = """require("readline").createInterface({input: process.stdin}).on("line", (line) => {
  const {type, id, legal} = JSON.parse(line);
  if (type === "hello") console.log('{"type":"ready"}');
  if (type === "turn") console.log(JSON.stringify({id, move: legal[0]}));
});
"""
CLASS = """import argparse, pickle
from .policy import FIRST
class Table: pass
argparse.ArgumentParser().parse_args()
pickle.loads(b"c__main__\\nTable\\n)R.")
class Mine:
    def __init__(self, hello): pass
    def move(self, turn): return turn["legal"][FIRST]
"""
CMAKE = {
    "CMakeLists.txt": "cmake_minimum_required(VERSION 3.16)\nproject(Cards C)\nadd_subdirectory(app)\n",
    "app/CMakeLists.txt": (
        "set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_SOURCE_DIR}/bin)\nadd_executable(${PROJECT_NAME} main.c)\n"
        "set_target_properties(Cards PROPERTIES OUTPUT_NAME player)\nadd_executable(unit_tests broken.c)\n"
    ),
    "app/main.c": C,
    "app/broken.c": "int main(",
    "bin/player": b"\xcf\xfa\xed\xfe\0",
}
CARGO = {
    "Cargo.toml": '[workspace]\nmembers = ["player"]\n',
    "player/Cargo.toml": '[package]\nauthors = ["A"]\nname = "player"\nversion = "0.1.0"\nedition = "2021"\n',
    "player/src/main.rs": RUST,
}
RESOURCES = {"src/main/resources/weights.txt": ""}
LAYOUTS = {
    "script": ("python3", {"a.py": f"import cards\n{FIRST_LEGAL}", "cards.py": ""}),
    "package": ("python3", {"setup.py": "", "src/p/__main__.py": "from . import talk", "src/p/talk.py": FIRST_LEGAL}),
    "class": ("python3", {"agent/__init__.py": "", "agent/agent.py": CLASS, "agent/policy.py": "FIRST = 0"}),
    "npm": ("node", {"package.json": '{"main": "a.js"}', "a.js": NODE, "eslint.config.js": ""}),
    "c": ("cc", {"a.c": f'#include "a.h"\n{C}', "a.h": ""}),
    "make": ("cc", {"Makefile": "player: a.c\n\tcc -o $@ $<\n", "a.c": C}),
    "cmake": ("cmake", CMAKE),
    "cargo": ("cargo", CARGO),
    "go": ("go", {"go.mod": "module cards\n", "a.go": GO}),
    "maven": ("javac", {"pom.xml": "", "src/main/java/demo/App.java": JAVA.encode("cp1252"), **RESOURCES}),
    "gradle": ("javac", {"build.gradle": "", "src/main/java/demo/App.java": f"\ufeff{JAVA}", **RESOURCES}),
}


def uploads(files, week):
    """A download from each platform. Canvas takes a flat project file by file, and numbers a resubmission's."""
    if any("/" in name for name in files):
        files = {"bot.zip": zip_bytes(files)}
    counter = "" if week == 1 else "-1"
    canvas = {f"ann_41_{week}01_{Path(name).stem}{counter}{Path(name).suffix}": data for name, data in files.items()}
    return {
        "moodle": {f"Ann_{week}_assignsubmission_file/{name}": data for name, data in files.items()},
        "canvas": canvas,
    }


def assert_plays(bot):
    words = ["match", bot, "random", "--deals", 1, "--move-time", 60, "--workers", 1, *unless_sandboxed()]
    row = rows_by_name(sevenup_json(*words))["ann"]
    assert (row["games"], row["faults"]) == (2, 0)


@pytest.mark.parametrize(("tool", "files"), LAYOUTS.values(), ids=LAYOUTS)
def test_a_layout_plays_after_a_resubmission(tool, files):
    need(tool)
    for week, status in ((1, "new"), (2, "changed")):
        for platform, download in uploads({**files, "notes.txt": str(week)}, week).items():
            source = save("week.zip", zip_bytes(download))
            assert f"1 {status}." in sevenup("import", source, "--out", platform, "--real-names").stdout
    assert files_in("moodle/ann") == files_in("canvas/ann")
    assert_plays("canvas/ann")


def test_a_program_that_came_with_its_source_is_built_again():
    need("cc")
    save_all("ann", {"Makefile": "player: a.o\n\tcc -o $@ $<\n", "a.c": "int main(void) { return 1; }"})
    subprocess.run([need("make"), "-C", "ann"], check=True, capture_output=True)
    assert_plays(save_all("ann", {"a.c": C, "bot.yaml": "build: make\ncommand: ./player\n"}))


def test_a_lone_source_file_is_compiled():
    need("cc")
    assert_plays(save("ann.c", C))
