"""Round robins through the real command."""

import csv
import hashlib
import io
import json
import os
import subprocess
from collections import Counter, defaultdict
from math import comb
from pathlib import Path

import pexpect
import pytest
import yaml
from support.command import (
    FIRST_LEGAL,
    ROOT,
    SEED,
    SEVENUP,
    exported,
    need,
    rows_by_name,
    sevenup,
    sevenup_json,
    unless_sandboxed,
    write,
    write_bot,
    write_config,
)
from support.runs import builtins, stored_batches
from support.terminal import in_terminal
from support.tournaments import assert_as_scheduled, field, games_in, league_file, plan_of

pytestmark = pytest.mark.slow
SHIPPED = sorted((ROOT / "configs").iterdir())
STAGED = [file for file in SHIPPED if "stages" in yaml.safe_load(file.read_text())]
MIXED = ["random", "greedy", "tactician", ROOT / "bots" / "python"]


def recounted(games):
    """Games, wins and score by name, from the records alone."""
    results = defaultdict(list)
    for game in games:
        for name, place in zip(game["seats"], game["places"], strict=True):
            beaten, tied = sum(other > place for other in game["places"]), game["places"].count(place) - 1
            won = game["ending"] == "win" and place == 1 and not tied
            results[name].append((won, (beaten + tied / 2) / (len(game["seats"]) - 1)))
    return {
        name: (len(rows), sum(won for won, _ in rows), pytest.approx(sum(s for _, s in rows) / len(rows), abs=1e-5))
        for name, rows in results.items()
    }


@pytest.mark.parametrize("config", [file for file in SHIPPED if file not in STAGED], ids=lambda path: path.stem)
def test_each_shipped_config_ends_in_a_correct_round_robin(config):
    listed = yaml.safe_load(config.read_text())["bots"]
    if "../bots/javascript" in listed:
        need("node")
    table = sevenup_json("tournament", config, "--deals", 3, "--out", "run", *unless_sandboxed())
    games = exported("run")
    seats = table["players"]
    assert table["games"] == len(games) == comb(len(listed), seats) * 3 * seats
    assert {row["name"]: (row["games"], row["wins"], row["score"]) for row in table["standings"]} == recounted(games)
    assert [row["elo"] for row in table["standings"]] == sorted(
        (row["elo"] for row in table["standings"]), reverse=True
    )
    assert not any(game["faults"] for game in games)
    assert f"{len(games)} games verified" in sevenup("replay", "run", "--verify").stdout


@pytest.mark.parametrize("config", STAGED, ids=lambda path: path.stem)
def test_each_shipped_config_with_stages_is_played_to_its_end(config):
    assert sevenup_json("tournament", config, "--deals", 1, "--out", "run", *unless_sandboxed())["complete"]
    assert_as_scheduled()


def test_with_no_config_the_built_in_bots_play_into_a_new_folder():
    table = sevenup_json("tournament", "--deals", 2)
    assert set(rows_by_name(table)) == {"random", "greedy", "tactician", "expert"}
    (run,) = Path("runs").iterdir()
    assert sorted(os.listdir(run)) == ["logs", "results.db"]
    assert sevenup_json("standings", run) == table


def test_every_deal_is_played_in_every_rotation_and_the_order_varies():
    sevenup("tournament", write_config(bots=builtins("random", 4), deals=60, batch_deals=25), "--out", "run")
    games = exported("run")
    by_deal = defaultdict(list)
    for game in games:
        by_deal[game["deal"]].append(game)
    assert len({game["id"] for game in games}) == 240
    assert len({tuple(game["deck"]) for game in games}) == len(by_deal) == 60
    for first, *others in by_deal.values():
        assert [game["seats"] for game in others] == [first["seats"][n:] + first["seats"][:n] for n in (1, 2, 3)]
        assert all(game["deck"] == first["deck"] for game in others)
    assert len({tuple(game["seats"]) for game in games}) == 24


@pytest.mark.usefixtures("fresh_workers")
@pytest.mark.parametrize("variant", ["holdup", "lineup"])
def test_the_same_seed_gives_the_same_bytes_with_any_number_of_workers(variant):
    bots = ["random", "greedy", "tactician", write_bot("mine")]
    config = write_config(bots=bots, variant=variant, players=3, deals=6, batch_deals=4, sandbox="off")
    exports = []
    for run, flags in enumerate((["--workers", 1], ["--workers", 2], ["--seed", SEED + "!"])):
        sevenup("tournament", config, "--out", run, *flags)
        exports.append(sevenup("export", run).stdout)
    assert exports[0] == exports[1] != exports[2]
    assert [game.id for game in games_in("0")] == [game.id for game in games_in("2")]


def test_without_a_seed_each_run_has_its_own_and_keeps_it_secret():
    for run in "ab":
        sevenup("match", "random", "random", "--deals", 1, "--out", run)
    assert games_in("a")[0].deck != games_in("b")[0].deck
    assert "seed" not in sevenup("standings", "a", "--format", "json").stdout


@pytest.mark.parametrize(("variant", "seats"), [("holdup", 3), ("lineup", 4)])
def test_equal_bots_score_about_a_half(variant, seats):
    table = sevenup_json("match", *["random"] * seats, "--variant", variant, "--deals", 600, "--seed", 1)
    assert [row["score"] for row in table["standings"]] == pytest.approx([0.5] * seats, abs=0.025)
    assert set(rows_by_name(table)) == {"random", *(f"random-{number}" for number in range(2, seats + 1))}


def test_stalemates_are_shown_and_are_nobodys_win():
    words = ("match", *["greedy"] * 4, "--variant", "lineup", "--deals", 30, "--seed", 1, "--out", "run")
    text = " ".join(sevenup(*words).stdout.split())
    table = sevenup_json("standings", "run")
    assert f"{table['endings']['stalemate']} ended in stalemate" in text
    assert sum(row["wins"] for row in table["standings"]) == table["endings"]["win"]
    assert [row["rank"] for row in table["standings"]] == [1, 1, 1, 1]
    assert "did equally well on every deal" in text


def test_a_field_of_100_finishes_with_tables_shared_out_evenly():
    table = sevenup_json("tournament", write_config(bots=builtins("random", 100), deals=1, max_tables=510))
    assert table["games"] == 510 * 4
    assert Counter(row["games"] // 4 for row in table["standings"]) == {20: 60, 21: 40}


def test_a_dry_run_counts_and_touches_nothing():
    write_bot("noisy", "open('ran', 'w')\n" + FIRST_LEGAL)
    config = write_config(bots=[*builtins("random", 99), "noisy"], sandbox="off")
    said = sevenup("tournament", config, "--dry-run").stdout
    assert "500 tables (a balanced sample of 3,921,225)" in said and "400,000 games" in said
    assert sorted(os.listdir()) == ["league.yaml", "noisy"] and sorted(os.listdir("noisy")) == ["bot.py", "bot.yaml"]


def test_a_dry_run_finds_a_misspelt_command():
    config = write_config(bots=["random", {"name": "x", "command": "pyhton3 bot.py"}])
    assert "Did you mean 'python3'?" in sevenup("tournament", config, "--dry-run", status=2).stderr


def test_flags_override_the_file():
    config = write_config(bots=builtins("random", 5), deals=50, players=4, rules={"finish": "last", "opening": "7C"})
    table = sevenup_json("tournament", config, "--deals", 1, "--players", 2, "--rule", "opening=7s")
    assert (table["games"], table["rules"]) == (20, {"decks": 1, "finish": "last", "opening": "7S"})


@pytest.mark.parametrize(("seed", "warned"), [("42", True), (SEED, False)])
def test_a_short_seed_among_external_bots_is_warned_of(seed, warned):
    said = sevenup("tournament", write_config(bots=MIXED), "--seed", seed, "--dry-run").stderr
    assert ("can be guessed" in said) is warned


def test_csv_export_has_a_row_for_each_seat():
    sevenup("match", "random", "greedy", "--deals", 3, "--out", "run")
    rows = list(csv.DictReader(io.StringIO(sevenup("export", "run", "--format", "csv").stdout)))
    expected = [
        (game["id"], name, str(place))
        for game in exported("run")
        for name, place in zip(game["seats"], game["places"], strict=True)
    ]
    assert [(row["id"], row["bot"], row["place"]) for row in rows] == expected


@pytest.mark.parametrize(
    "words",
    [("export", "run"), ("export", "run", "--format", "csv"), ("replay", "run"), ("standings", "run"), ("rules",)],
)
def test_a_closed_pipe_is_quiet(words):
    sevenup("match", "random", "random", "--deals", 20, "--out", "run")
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        done = subprocess.run([*SEVENUP, *words], stdout=pipe, stderr=subprocess.PIPE, check=False)
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.parametrize("workers", ["1", "2"])
def test_the_progress_bar_moves_within_a_batch(workers):
    write_bot("slow", FIRST_LEGAL.replace("    message =", "    __import__('time').sleep(0.02)\n    message ="))
    config = write_config(
        bots=["random", "slow"], deals=2000, batch_deals=1000, sandbox="off", limits={"move_time": 30}
    )
    with in_terminal(["tournament", config, "--workers", workers]) as screen:
        screen.expect(r" [2-9]/4000 \[\d\d:\d\d<[\d:]+, +[\d.]+(s/ games| games/s)")
        screen.sendintr()
        screen.expect("To resume:")
        screen.expect(pexpect.EOF)
    assert screen.exitstatus == 130


def test_progress_stays_off_a_pipe():
    assert sevenup("match", "random", "random", "--deals", 200).stderr == ""


def test_max_time_stops_with_a_balanced_run():
    config = write_config(bots=builtins("random", 4), deals=1_000_000, batch_deals=20, players=2, workers=1)
    done = sevenup("tournament", config, "--out", "run", "--max-time", "200ms")
    assert "Time is up, at" in done.stderr and "of 12,000,000 games" in done.stdout
    blocks = [block for block, _ in stored_batches("run")]
    assert all(blocks.count(block) == 6 for block in range(max(blocks)))


def test_init_commits_to_a_seed_before_there_are_any_bots():
    config = write("league.yaml", "players: 2\ndeals: 1\nbots: [submissions/*]\n")
    commitment = sevenup_json("tournament", config, "--init", "--out", "run")["commitment"]
    plan = plan_of("run")
    assert commitment == hashlib.sha256(f"{plan.salt}:{plan.seed}".encode()).hexdigest()
    assert len(plan.salt) == 32 and not plan.has_begun
    assert sevenup("tournament", "--init", "--out", "run").stdout == f"Commitment: {commitment}\n"
    write(config, "deals: 1\nbots: [random, greedy]\n")
    assert "the seed is another" in sevenup("tournament", config, "--seed", 1, "--out", "run", status=2).stderr
    played = sevenup("tournament", config, "--out", "run", "--format", "json")
    assert json.loads(played.stdout)["commitment"] == commitment and commitment not in played.stderr


def test_a_step_that_cannot_be_undone_takes_only_an_exact_name():
    file = league_file(bots=field(**{"joann": "random", "jo-ann": "random", "Keen": "greedy"}))
    sevenup("tournament", file, "--out", "run")
    before = exported("run")
    for flag in ("--disqualify", "--redo"):
        for typed, meant in (("Joann", "'joann' or 'jo-ann'"), ("keen", "'Keen'")):
            assert meant in sevenup("tournament", file, "--out", "run", flag, typed, status=2).stderr
    assert exported("run") == before and len(sevenup_json("standings", "run")["standings"]) == 3
    assert sevenup_json("standings", "run", "--without", "keen")["without"] == ["Keen"]
    assert "'joann' or 'jo-ann'" in sevenup("standings", "run", "--anchor", "Joann", status=2).stderr
