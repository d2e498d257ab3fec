"""The examples in docs/publishing.md work."""

import hashlib
import json
from pathlib import Path

import pytest
from support.command import sevenup
from support.examples import run_page
from support.manual import DOCS


@pytest.mark.slow
def test_the_page_on_publishing():
    announcement, *_, audited, replayed = run_page(DOCS / "publishing.md")
    proof = json.loads(Path("site/proof.json").read_text())
    commitment = hashlib.sha256(f"{proof['salt']}:{proof['seed']}".encode()).hexdigest()
    assert commitment in announcement and "The audit passed" in audited and "It chose differently at" in replayed
    assert "the announced commitment" in sevenup("audit", "site", "--commitment", commitment).stdout
    assert [field for field in proof if f"`{field}`" not in (DOCS / "publishing.md").read_text()] == []
