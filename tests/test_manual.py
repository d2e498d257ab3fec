"""The README and the manual do what they say."""

import json
import re
import shlex
import subprocess
from glob import glob
from pathlib import Path

import pytest
import yaml
from manual import DOCS, PAGES, blocks
from support import need, sevenup, write, write_bot

from sevenup_cli.cli.root import sevenup as group


def commands(page):
    lines = "".join(blocks(page, "(?:sh|console)")).replace("\\\n", " ").replace("$ ", "").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("sevenup ")]


def run(words, status=0):
    """As a shell would, with `*` and `>`. Someone who is asked for a move types quit."""
    *words, _, target = words if ">" in words else [*words, ">", "output"]
    words = [found for word in words for found in (sorted(glob(word)) if "*" in word else [word])]
    return write(target, sevenup(*words, input="quit\n", status=status).stdout).read_text()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_commands_parse(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
    for name, *words in commands(page):
        assert (
            group.get_command(None, name)
            .make_context(name, words[: words.index(">")] if ">" in words else words)
            .params
            is not None
        )


def test_the_readme_lists_every_page():
    assert all(f"(docs/{page.name})" in PAGES[0].read_text() for page in PAGES[1:])


def run_page(page):
    """Its commands in order, on its YAML example with fewer deals. A cluster is started by its own tests."""
    write("league.yaml", blocks(page, "yaml")[0].replace("deals: 200", "deals: 2"))
    return [run(words) for words in commands(page) if "--scheduler" not in words]


def test_the_readmes_three_jobs():
    holdup, lineup, _, validation, match, league, _ = run_page(PAGES[0])
    assert "holdup" in holdup and "lineup" in lineup and "1 bot passed" in validation
    assert "mine" in match and "Winter league" in league


def test_the_organisers_page(sandbox_works):
    write_bot("submissions/one")
    write_bot("submissions/two")
    write_bot("submissions/broken", manifest="")
    counted, played, markdown, _, games = run_page(DOCS / "tournaments.md")
    assert "6 games" in counted and "6 games" in played and "| Bot" in markdown
    assert len(games.splitlines()) == 6


def test_the_authors_page():
    page = DOCS / "writing-a-bot.md"
    *_, verdict, _, _, fed = (run(words) for words in commands(page))
    assert "stronger" in verdict and "differently at 0 of" in fed
    program, bot_class = blocks(page, "python")
    (manifest,) = blocks(page, "yaml")
    write_bot("program", program, manifest)
    write_bot("class", bot_class, manifest.replace("command: python3 bot.py", "python: bot.py:MyBot"))
    report = run(["validate", "program", "class", "--move-time", "60"])
    assert "2 bots passed" in report and "WARN" not in report


def test_the_page_on_records():
    _, games, table, verified, shown = map(run, commands(DOCS / "records.md"))
    assert "10 games verified" in verified and "--- Move 1 of" in shown
    fields = [*json.loads(games.splitlines()[0]), *table.splitlines()[0].split(",")]
    assert [field for field in fields if f"`{field}`" not in (DOCS / "records.md").read_text()] == []


def test_the_players_page():
    *games, replayed = commands(DOCS / "playing.md")
    assert all("Goodbye" in run(words) for words in games)
    sevenup(*games[-1], input="1\n" * 200)
    assert "finish=last" in run(replayed)


def test_the_workflow_passes_actionlint():
    (workflow,) = blocks("validating-in-ci.md", "yaml")
    assert subprocess.run([need("actionlint"), write("validate.yml", workflow)], check=False).returncode == 0


def test_the_workflows_command_annotates_a_broken_submission(sandbox_works):
    page = DOCS / "validating-in-ci.md"
    write("league.yaml", blocks("tournaments.md", "yaml")[0])
    sevenup("new-bot", "submissions/good")
    (example,) = commands(page)
    checks = re.findall(r"^  \w+ +(\S+)", run(example), re.MULTILINE)
    assert len(checks) == 10 and all(f"`{name}`" in page.read_text() for name in checks)
    write_bot("submissions/bad", "print('hello')")
    steps = yaml.safe_load(blocks(page, "yaml")[0])["jobs"]["validate"]["steps"]
    assert "::error file=submissions/bad/bot.yaml," in run(shlex.split(steps[-2]["run"])[1:], status=1)
    assert "<failure" in Path(steps[-1]["with"]["path"]).read_text()
