"""The examples in docs/reference/records.md and docs/contributing/storage.md work."""

import json

import pytest
from support.damage import sql
from support.examples import commands, run
from support.manual import text_of

pytestmark = pytest.mark.slow


def not_mentioned(page, names):
    return [name for name in names if f"`{name}`" not in text_of(page)]


def test_the_page_on_records():
    _, games, table, verified, shown = map(run, commands("records.md"))
    assert "10 games verified" in verified and "Move 1 of" in shown
    fields = [*json.loads(games.splitlines()[0]), *table.splitlines()[0].split(",")]
    assert not_mentioned("records.md", fields) == []


def test_the_page_on_run_folders():
    _, verified = map(run, commands("storage.md"))
    assert "10 games verified" in verified
    columns = sql("runs/small", "SELECT t.name, c.name FROM sqlite_master AS t, pragma_table_info(t.name) AS c")
    assert not_mentioned("storage.md", {name for pair in columns for name in pair}) == []
