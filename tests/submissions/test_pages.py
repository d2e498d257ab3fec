"""The examples in docs/reference/importing.md and docs/reference/dependencies.md work."""

from pathlib import Path

import pytest
from support.archives import save, zip_bytes
from support.command import FIRST_LEGAL, sevenup
from support.examples import run_page
from support.registry import serving, use_only

pytestmark = pytest.mark.slow


def hand_in(files):
    save("week-1.zip", zip_bytes({"Doe, Jane_12345_assignsubmission_file/bot.zip": zip_bytes(files)}))


def test_the_page_on_importing(sandbox_works):
    hand_in({"main.py": FIRST_LEGAL})
    imported, _ = run_page("importing.md")
    (entry,) = Path("entries").glob("[!.]*")
    assert f"Doe, Jane {entry.name} 12345 new wrote a bot.yaml for main.py" in " ".join(imported.split())
    assert "2 bots" in sevenup("tournament", "league.yaml", "--dry-run").stdout


def test_the_page_on_dependencies(monkeypatch, tmp_path, sandbox_works):
    hand_in({"main.py": f"import deck\n{FIRST_LEGAL}", "requirements.txt": "deck"})
    sevenup("import", "week-1.zip", "--out", "entries", "--real-names")
    with serving() as registry:
        use_only(registry.url, monkeypatch, tmp_path)
        registry.add_wheel("deck", "1.0")
        (validated,) = run_page("dependencies.md")
    assert "FAIL" not in validated and "doe-jane" in validated
