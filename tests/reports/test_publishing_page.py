"""The examples in docs/reference/publishing.md work."""

import hashlib
import json
from pathlib import Path

import pytest
from support.command import sevenup, write
from support.examples import commands, run
from support.manual import text_of


@pytest.mark.slow
def test_the_page_on_publishing():
    write("league.yaml", "{deals: 2, bots: [random, greedy, tactician]}")
    announcement, *_, audited, replayed = map(run, commands("publishing.md"))
    assert "Find a bot" in Path("winter.html").read_text()
    proof = json.loads(Path("site/proof.json").read_text())
    commitment = hashlib.sha256(f"{proof['salt']}:{proof['seed']}".encode()).hexdigest()
    assert commitment in announcement and "The audit passed" in audited and "It chose differently at" in replayed
    assert "the announced commitment" in sevenup("audit", "site", "--commitment", commitment).stdout
    assert [field for field in proof if f"`{field}`" not in text_of("publishing.md")] == []
