"""What sevenup 1.1.0 stored. It wrote the files in `data/released/format-2/` itself."""

import json
import shutil
from pathlib import Path

import pytest
import yaml
from support.command import exported, sevenup, sevenup_json
from support.released import RELEASED, lines_of, within, without_pairs_across_cuts

FORMAT_2 = RELEASED / "format-2"
PUBLISHED = ("best-of", "rounds", "sampled", "cup", "course", "updated", "staged")
SEED = "the seed of release 1.1.0"


def pinned(name):
    return json.loads((FORMAT_2 / f"{name}.json").read_text())


@pytest.fixture
def _stored():
    shutil.copytree(FORMAT_2, ".", dirs_exist_ok=True)


stored = pytest.mark.usefixtures("_stored")


@stored
@pytest.mark.parametrize("run", [*PUBLISHED, "killed", "by-hand-run"])
def test_a_run_opens_whole(run):
    assert exported(run) == lines_of(f"{run}.jsonl")
    standings = without_pairs_across_cuts(sevenup_json("standings", run, "--history"))
    assert within(standings, pinned(run)) == pinned(run)
    for source in (run, f"{run}.jsonl"):
        assert f"{len(exported(run))} games verified" in sevenup("replay", source, "--verify").stdout


@stored
@pytest.mark.parametrize("run", PUBLISHED)
def test_a_publication_passes_its_audit(run):
    assert "The audit passed" in sevenup("audit", f"{run}-site", "--commitment", pinned(run)["commitment"]).stdout


@stored
@pytest.mark.parametrize("run", PUBLISHED)
def test_a_run_can_be_published_again(run):
    sevenup("publish", run, "--out", "site", "--final")
    assert lines_of("site/games.jsonl") == lines_of(f"{run}-site/games.jsonl")
    sevenup("audit", "site", "--commitment", pinned(run)["commitment"])


@stored
def test_a_killed_run_resumes_with_the_games_that_it_would_have_had():
    sevenup("tournament", "killed.yaml", "--out", "killed")
    assert exported("killed") == lines_of("killed-finished.jsonl")


@stored
@pytest.mark.parametrize(
    ("run", "words"),
    [
        ("best-of", "greedy random --best-of 9"),
        ("rounds", "greedy random tactician --rule scoring=cards --dealer random --rounds 5"),
    ],
)
def test_a_series_goes_on_as_one_that_was_never_stopped(run, words):
    for folder in (run, "unbroken"):
        sevenup("match", *words.split(), "--seed", SEED, "--out", folder)
    before = lines_of(f"{run}.jsonl")
    assert exported(run)[: len(before)] == before != exported(run) == exported("unbroken")


@stored
@pytest.mark.parametrize(
    ("file", "run"), [("sampled", "sampled"), ("cup", "cup"), ("course", "course"), ("by-hand", "by-hand-run")]
)
def test_a_finished_run_resumes_with_no_new_game_or_version(file, run):
    sevenup("tournament", f"{file}.yaml", "--out", run, "--skip-broken")
    assert exported(run) == lines_of(f"{run}.jsonl")


@stored
def test_the_same_download_changes_no_entry_and_no_version():
    rows = sevenup("import", "week-1.zip", "--out", "entries", status=1).stdout
    assert "3 unchanged, 1 failed" in rows
    sevenup("tournament", "course.yaml", "--out", "course", "--update", "--skip-broken")
    assert exported("course") == lines_of("course.jsonl")


@stored
def test_a_draft_publication_and_feedback_can_be_written_over():
    sevenup("publish", "course", "--out", "course-draft")
    sevenup("feedback", "course", "--out", "course-feedback", "--review", 0)
    assert lines_of("course-draft/games.jsonl") == lines_of("course.jsonl")
    released = (FORMAT_2 / "course-feedback/marks.csv").read_text(encoding="utf-8").splitlines()
    written = Path("course-feedback/marks.csv").read_text(encoding="utf-8").splitlines()
    assert [line.rsplit(",", 4)[0] for line in written] == released, "four columns have been added at the end"


@stored
def test_a_saved_game_goes_on(monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(Path("state").resolve()))
    file = Path("state/sevenup/saved-game.json").resolve()
    before = json.loads(file.read_text())["bookmark"]
    assert "Welcome back" in sevenup("play", "--continue", "--plain", input="1\nquit\n").stdout
    moves = json.loads(file.read_text())["bookmark"]["progress"]["moves"]
    assert moves[: len(before["progress"]["moves"])] == before["progress"]["moves"] != moves


@stored
@pytest.mark.parametrize("run", ["sampled", "killed"])
def test_a_run_takes_an_update_and_then_passes_an_audit(run, brief_pages):
    settings = yaml.safe_load(Path(f"{run}.yaml").read_text())
    settings["bots"].append({"name": "newcomer", "builtin": "greedy"})
    Path(f"{run}.yaml").write_text(json.dumps(settings))
    sevenup("tournament", f"{run}.yaml", "--out", run, "--update")
    games = exported(run)
    assert all(game in games for game in lines_of(f"{run}.jsonl")) and any("newcomer" in one["seats"] for one in games)
    sevenup("publish", run, "--out", "site", "--final")
    sevenup("audit", "site", "--commitment", pinned(run)["commitment"])


@stored
@pytest.mark.parametrize("forged", [{"tables": 1}, {"retired_games": -2}, {"finalists": []}])
def test_a_proof_whose_counts_are_false_fails_its_audit(forged):
    proof = json.loads(Path("sampled-site/proof.json").read_text())
    proof["plan"]["stages"][0] |= forged
    Path("sampled-site/proof.json").write_text(json.dumps(proof))
    done = sevenup("audit", "sampled-site", status=1)
    assert "is not one that could have been played" in done.stdout + done.stderr
