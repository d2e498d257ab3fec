"""The README and the manual do what they say."""

import re

import pytest
from support.examples import commands, run_page
from support.manual import PAGES

from sevenup_cli.cli.root import sevenup as group


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_commands_parse(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
    for name, *words in commands(page):
        arguments = words[: words.index(">")] if ">" in words else words
        group.get_command(None, name).make_context(name, arguments, **group.context_settings)  # Raises if wrong.


def test_the_readme_lists_every_page():
    assert all(f"({page.relative_to(PAGES[0].parent)})" in PAGES[0].read_text() for page in PAGES[1:])


@pytest.mark.slow
def test_the_readmes_three_jobs(sandbox_works):
    holdup, lineup, _, validation, match, review, league, _ = run_page(PAGES[0])
    assert "holdup" in holdup and "lineup" in lineup and "1 bot passed" in validation
    assert "mine" in match and "mine" in review and "Winter league" in league
