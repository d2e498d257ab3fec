"""What sevenup 1.2.0 stored and played. It wrote the files in `data/released/format-3/` itself."""

import hashlib
import json
import shutil
from pathlib import Path

import pytest
from support.command import exported, sevenup, sevenup_json
from support.released import RELEASED, lines_of, within, without_pairs_across_cuts

from sevenup_cli import evaluate, new_game

FORMAT_3 = RELEASED / "format-3"
PUBLISHED = ("amended", "cup", "course")


def pinned(name):
    return json.loads((FORMAT_3 / f"{name}.json").read_text())


MASTER = pinned("master")


@pytest.fixture
def _stored():
    shutil.copytree(FORMAT_3, ".", dirs_exist_ok=True)


stored = pytest.mark.usefixtures("_stored")


@stored
@pytest.mark.parametrize("run", [*PUBLISHED, "redoing"])
def test_a_run_opens_whole(run):
    assert exported(run) == lines_of(f"{run}.jsonl")
    standings = without_pairs_across_cuts(sevenup_json("standings", run, "--history"))
    assert within(standings, pinned(run)) == pinned(run)
    assert f"{len(exported(run))} games verified" in sevenup("replay", run, "--verify").stdout


@stored
@pytest.mark.parametrize("run", PUBLISHED)
def test_a_publication_passes_its_audit(run):
    assert json.loads(Path(f"{run}-site/proof.json").read_text())["format"] == 2
    assert "The audit passed" in sevenup("audit", f"{run}-site", "--commitment", pinned(run)["commitment"]).stdout


@stored
@pytest.mark.parametrize("run", PUBLISHED)
def test_a_finished_run_resumes_with_no_new_game_and_can_be_published_again(run, brief_pages):
    sevenup("tournament", f"{run}.yaml", "--out", run, "--skip-broken")
    sevenup("publish", run, "--out", "site", "--final")
    assert lines_of("site/games.jsonl") == lines_of(f"{run}-site/games.jsonl")
    sevenup("audit", "site", "--commitment", pinned(run)["commitment"])


@stored
@pytest.mark.parametrize("field", ["rank", "rank_low", "rank_high", "score"])
def test_a_doctored_publication_fails_its_audit(field):
    standings = json.loads(Path("cup-site/standings.json").read_text())
    standings["standings"][1][field] += 1
    Path("cup-site/standings.json").write_text(json.dumps(standings))
    assert f"standings[1].{field} is" in sevenup("audit", "cup-site", status=1).stderr


@stored
def test_an_interrupted_redo_resumes_without_discarding_its_games_again():
    said = sevenup("tournament", "redoing.yaml", "--out", "redoing", "--redo", "greedy").stderr
    assert "discarded" not in said and "6 of 12 games" in said
    assert exported("redoing") == lines_of("redoing-finished.jsonl")


@stored
def test_its_outputs_can_be_written_over():
    sevenup("publish", "course", "--out", "course-draft")
    sevenup("feedback", "course", "--out", "course-feedback", "--review", 0)
    sevenup("report", "course", "--out", "course-report.html")
    assert lines_of("course-draft/games.jsonl") == lines_of("course.jsonl")


@stored
def test_a_saved_game_goes_on(monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(Path("state").resolve()))
    assert "Welcome back" in sevenup("play", "--continue", "--plain", input="1\nquit\n").stdout


@pytest.mark.slow
@pytest.mark.parametrize("command", MASTER["games"])
def test_master_plays_the_same_games(command):
    sevenup(*command.split(), "--out", "run", "--workers", 1)
    games = [[game[field] for field in MASTER["fields"]] for game in exported("run")]
    assert hashlib.sha256(json.dumps(games).encode()).hexdigest() == MASTER["games"][command]


@pytest.mark.parametrize("table", MASTER["evaluations"], ids=lambda table: f"{table['players']} {table['rules']}")
def test_moves_have_the_same_values(table):
    """In these games every seat makes its first legal move."""
    game = new_game(table["variant"], table["players"], table["rules"], seed=1)
    for position in table["positions"]:
        while len(game.moves) < position["after"]:
            game.apply(game.legal[0])
        estimates = evaluate(game.observe(game.seat), samples=200, seed=1)
        assert {move: list(estimate) for move, estimate in estimates.items()} == {
            move: pytest.approx(value, abs=1e-5) for move, value in position["values"].items()
        }
