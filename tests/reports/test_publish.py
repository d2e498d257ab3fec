"""`sevenup publish`: what is in the folder, what is not, and closing a run."""

import json
import resource
import shutil
from pathlib import Path

import pytest
from support.command import FIRST_LEGAL, ROOT, SEED, exported, sevenup, write, write_bot, write_config
from support.damage import flip_bit
from support.pages import all_text_of
from support.tournaments import field, league_file, plan_of, play

from sevenup_cli.audit.folder import audit_folder
from sevenup_cli.audit.verdict import verdict
from sevenup_cli.errors import CheckFailed, InputError
from sevenup_cli.reports.publication import publish_run
from sevenup_cli.storage.games import conditions_of, find_game
from sevenup_cli.tournament.run_folder import locked

PUBLIC = {
    ".sevenup-checksums",
    "index.html",
    "latest.js",
    "rules.yaml",
    "standings.json",
    "standings.csv",
    "games.jsonl",
}
BOTS = field(ann="random", bob="greedy", cat="tactician")


def published(run="run", out="site", **options):
    warnings = []
    publish_run(Path(run), Path(out), warnings.append, **options)
    return " ".join(warnings)


def files_in(folder="site"):
    return {file.name: file.read_bytes() for file in Path(folder).iterdir()}


def files_that_hold(text):
    page = {"index.html"} if text in all_text_of(Path("site/index.html")) else set()
    return page | {name for name, data in files_in().items() if text.encode() in data}


@pytest.mark.slow
def test_nothing_private_is_published_and_the_seed_is_only_in_the_proof(tmp_path):
    leaky = FIRST_LEGAL.replace('print(json.dumps({"id"', 'print(__import__("os").getcwd(), json.dumps({"id"')
    manifest = "command: python3 bot.py\nentrant: LABEL-{}\n"
    write_bot("leaky", f"import sys; print('STDERR-1', file=sys.stderr)\n{leaky}", manifest.format(1))
    write_bot("broken", "raise SystemExit('STDERR-2')", manifest.format(2))
    file = write_config(bots=["random", "leaky", "broken"], seed=None, deals=2, pass_env=["VARIABLE"], sandbox="off")
    play(file, skip_broken=True)
    seed, salt = plan_of().seed, plan_of().salt
    assert str(tmp_path)[:12] in str(exported("run"))

    assert "Warning" not in sevenup("publish", "run", "--out", "site").stderr
    assert set(files_in()) == PUBLIC and not files_that_hold(seed) and not files_that_hold(salt)
    assert json.loads(files_in()["standings.json"])["commitment"] == plan_of().commitment

    assert "The run is closed" in sevenup("publish", "run", "--out", "site", "--final").stdout
    assert files_that_hold(seed) == {"proof.json"}
    for secret in ("STDERR-", "LABEL-", "VARIABLE", str(tmp_path)[:12]):
        assert not files_that_hold(secret)
    assert files_that_hold("[path]") >= {"games.jsonl"}
    assert audit_folder(Path("site")).games == 4


@pytest.mark.slow
def test_a_final_closes_the_run_and_can_be_repeated():
    play(league_file(bots=BOTS))
    assert "never use that seed again" in published(final=True)
    first = files_in()
    assert json.loads(first["proof.json"])["seed"] == SEED
    with pytest.raises(InputError, match="closed"):
        play(league_file(bots=BOTS, deals=9))
    published(final=True)
    assert files_in() == first


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"without": ["anne"]}, "Did you mean 'ann'"),
        ({"anchor": "nobody"}, "has no bot"),
        ({"out": "."}, "would give the seed away"),
        ({"out": "run"}, "would give the seed away"),
        ({"out": "league.yaml/site"}, "cannot write in"),
        ({"run": "copy.db"}, "needs the run's folder"),
    ],
)
def test_a_mistake_does_not_close_the_run(options, said):
    play(league_file(bots=BOTS))
    shutil.copy("run/results.db", "copy.db")
    with pytest.raises(InputError, match=said):
        published(final=True, **options)
    assert not plan_of().closed and not Path("site").exists()


@pytest.mark.slow
def test_a_run_that_is_unfinished_or_being_played_is_published_but_not_closed():
    play(league_file(bots=BOTS, deals=300), max_time=0.001)
    with pytest.raises(InputError, match=r"it lacks 1,\d+ games"):
        published(final=True)
    with locked(Path("run")):
        with pytest.raises(InputError, match="another sevenup is running"):
            published(final=True)
        published()
    assert set(files_in()) == PUBLIC and not plan_of().closed


@pytest.mark.slow
def test_final_results_are_not_replaced_by_others():
    play(league_file(bots=BOTS))
    published(final=True)
    with pytest.raises(InputError, match="holds final results"):
        published(without=["ann"])


def test_a_folder_that_holds_feedback_or_another_run_is_refused():
    play(league_file(bots=BOTS))
    play(league_file(bots=BOTS), "other/deep/run")
    write("site/private/marks.csv", "")
    write("feedback/ann/stderr.log", "")
    for out, found in [
        ("site", "marks.csv"),
        ("site/private", "marks.csv"),
        ("feedback/ann", "stderr.log"),
        ("other", "results.db"),
    ]:
        with pytest.raises(InputError, match=f"{found} is private"):
            published(out=out)
    assert not list(Path().rglob("index.html"))


@pytest.mark.slow
def test_a_run_that_waits_for_a_broken_bot_says_how_to_finish_it():
    write_bot("mine")
    play(league_file(bots=["random", "greedy", "mine"], deals=1))
    write("mine/bot.yaml", "comand: python3 bot.py")
    play(league_file(bots=["random", "greedy", "mine"], deals=4), skip_broken=True)
    with pytest.raises(InputError, match=r"games of mine, fix each such entry or take it out.*--update"):
        published(final=True)
    play(league_file(bots=["random", "greedy"], deals=4), update=True)
    published(final=True)
    assert audit_folder(Path("site")).games == 12


def test_a_run_with_damaged_games_is_not_published():
    play(league_file(bots=BOTS))
    flip_bit("run", "records")
    with pytest.raises(CheckFailed, match="nothing was published"):
        published()


@pytest.mark.slow
def test_a_full_disk_leaves_the_old_folder_whole():
    play(league_file(bots=BOTS))
    published()
    before = files_in()
    play(league_file(bots=BOTS, deals=200))
    most = 2 * len(before["index.html"]) + 100_000

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (most, most))

    assert "games.jsonl" in sevenup("publish", "run", "--out", "site", status=3, preexec_fn=limit).stderr
    assert files_in() == before


@pytest.mark.parametrize("run", ["holdup", "lineup", "series"])
@pytest.mark.slow
def test_a_run_of_format_1_can_be_closed_and_its_audit_says_what_it_lacks(run):
    shutil.copytree(ROOT / "tests/data/released/format-1" / run, "run")
    published(final=True)
    assert "began without a commitment" in " ".join(verdict(audit_folder(Path("site"))).split())


@pytest.mark.slow
def test_a_bot_that_uses_chance_repeats_its_published_moves_only_beside_its_own_proof():
    file = league_file(bots=field(ann="random", bob="random"), stages=[{"name": "Only"}])
    play(file)
    published(final=True)
    replay = ("replay", "site/games.jsonl", "--bot", "random", "--seat", 1)
    done = sevenup(*replay)
    assert "differently at 0 of" in done.stdout and "seed 0" not in done.stderr
    games = Path("site/games.jsonl")
    game = find_game(games, None).record
    assert conditions_of(games, game)[0].move_time == 30

    proof = Path("site/proof.json")
    for text in (proof.read_text().replace(SEED, "another"), proof.read_text().replace("Only", "Other"), "{"):
        proof.write_text(text)
        assert conditions_of(games, game)[1] is None and conditions_of(games, game)[0].move_time == 1
    done = sevenup(*replay)
    assert "differently at 0 of" not in done.stdout and "seed 0" in done.stderr


def test_the_page_says_what_is_new_and_links_to_just_the_data_beside_it():
    play(league_file(bots=["random", "greedy"]))
    write("mine/bot.yaml", "command: ./bot\nbuild: 'false'\n")
    play(league_file(bots=["random", "greedy", "tactician", "mine"]), update=True, skip_broken=True)
    sevenup("publish", "run", "--out", "site")
    assert 'href="games.jsonl"' in Path("site/index.html").read_text()
    sevenup("publish", "run", "--out", "site", "--no-games")
    page = Path("site/index.html").read_text()
    assert not Path("site/games.jsonl").exists() and "games.jsonl" not in page and 'href="standings.csv"' in page
    for said in ("The last game was played on 20", "<li>tactician joined.", "mine was left out: its build failed."):
        assert said in page
    assert "more deals" not in page
    assert "--no-games" in sevenup("publish", "run", "--out", "site", "--no-games", "--final", status=2).stderr
