"""Runs the commands that a page of the manual shows."""

import shlex
from glob import glob

from support.command import sevenup, write
from support.manual import blocks


def commands(page):
    lines = "".join(blocks(page, "(?:sh|console)")).replace("\\\n", " ").replace("$ ", "").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("sevenup ")]


def run(words, status=0):
    """As a shell would, with `*` and `>`. Someone who is asked for a move types quit."""
    # Two games are enough for a review, unless it must find a mistake to save.
    words = [*words, "--max-games", "2"] if words[0] == "review" and "--save-positions" not in words else words
    *words, _, target = words if ">" in words else [*words, ">", "output"]
    words = [found for word in words for found in (sorted(glob(word)) if "*" in word else [word])]
    return write(target, sevenup(*words, input="quit\n", status=status).stdout).read_text()


def run_page(page):
    """Its commands in order, on its YAML example with fewer deals. A cluster is started by its own tests."""
    write("league.yaml", blocks(page, "yaml")[0].replace("deals: 200", "deals: 2"))
    return [run(words) for words in commands(page) if "--scheduler" not in words]
