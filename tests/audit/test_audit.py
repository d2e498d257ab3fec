"""`sevenup audit` passes honest runs, and names every kind of tampering."""

import json
import os
import re
import shutil
import tracemalloc
from collections import Counter
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import pytest
from support.command import sevenup, write
from support.tournaments import field, league_file, plan_of, play

from sevenup_cli.analysis.standings import standings_of
from sevenup_cli.audit.folder import audit_folder
from sevenup_cli.audit.published_games import Schedule, checked_batches
from sevenup_cli.audit.verdict import verdict
from sevenup_cli.errors import CheckFailed, InputError
from sevenup_cli.referee.series import Series
from sevenup_cli.reports.publication import publish_run
from sevenup_cli.reports.standings_text import render
from sevenup_cli.storage.proof import read_proof

pytestmark = pytest.mark.usefixtures("brief_pages")
SITE = Path("site")
BOTS = {"ann": "random", "bob": "greedy", "cat": "tactician", "dan": "random"}
STAGES = [
    {"name": "Pips", "rules": {"scoring": "pips"}},
    {"name": "Lineup", "variant": "lineup", "players": 4, "deals": 12, "weight": 0.5},
    {"name": "Final", "top": 2},
]


def close(**options):
    shutil.rmtree(SITE, ignore_errors=True)  # A test may have doctored it, and an edited file is never replaced.
    publish_run(Path("run"), SITE, lambda warning: None, final=True, **options)


def words_of_audit(commitment=None):
    return " ".join(verdict(audit_folder(SITE, commitment)).split())


def failure(commitment=None):
    with pytest.raises(CheckFailed) as caught:
        audit_folder(SITE, commitment)
    return str(caught.value)


@contextmanager
def editing_games():
    games = [json.loads(line) for line in (SITE / "games.jsonl").read_text().splitlines()]
    yield games
    write(SITE / "games.jsonl", "".join(json.dumps(game) + "\n" for game in games))


@contextmanager
def editing(name):
    fields = json.loads((SITE / name).read_text())
    yield fields
    write(SITE / name, json.dumps(fields))


@pytest.fixture(scope="module")
def staged_site(tmp_path_factory):
    folder, before = tmp_path_factory.mktemp("staged"), os.getcwd()
    os.chdir(folder)
    try:
        play(league_file(bots=field(**BOTS), stages=STAGES))
        close()
    finally:
        os.chdir(before)
    return folder / SITE


@pytest.fixture
def site(staged_site):
    """A copy of the published folder of a run with stages, in both variants."""
    shutil.copytree(staged_site, SITE)


def test_an_honest_run_with_stages_passes_however_its_json_is_spaced(site):
    commitment = json.loads((SITE / "standings.json").read_text())["commitment"]
    with editing_games(), editing("standings.json"), editing("proof.json"):
        pass
    said = words_of_audit(f" {commitment.upper()}\n")
    assert f"matches the announced commitment {commitment}" in said and "Each cut follows" in said
    assert "It cannot prove" in said and "got good cards" in said and "--bot YOUR_BOT" in said
    assert "--commitment HASH" not in said and "--commitment HASH" in words_of_audit()


@pytest.mark.parametrize("settings", [{}, {"variant": "lineup"}, {"players": 3, "max_tables": 3}], ids=str)
@pytest.mark.slow
def test_an_honest_run_with_updates_passes(settings):
    play(league_file(bots=field(**BOTS), **settings))
    second = BOTS | {"ann": "greedy", "eve": "random"}
    play(league_file(bots=field(**second), **settings), update=True, max_time=0.001)
    del second["bob"]
    play(league_file(bots=field(**second), deals=7, **settings), update=True)
    play(league_file(bots=field(**second | {"dan": "greedy"}), deals=7, **settings), redo=["dan"])
    close(anchor="cat")
    said = words_of_audit()
    assert "ann changed, and is now at version 2" in said and "bob was withdrawn" in said
    assert "cancelled or discarded" in said and audit_folder(SITE).games == plan_of().games


@pytest.mark.slow
def test_games_that_were_left_out_are_still_published_and_checked():
    play(league_file(bots=field(**BOTS)))
    close(without=["bob"])
    assert "leaving out those of bob" in words_of_audit()
    with editing("proof.json") as proof:
        proof["without"] = []
    assert "the standings do not follow" in failure()
    close(without=["bob"])
    with editing_games() as games:
        games[:] = [game for game in games if "bob" not in game["seats"]]
    assert "is missing" in failure()


@pytest.mark.slow
def test_a_run_that_was_played_again_from_its_cut_passes():
    file = league_file(bots=field(**BOTS), stages=STAGES[::2])
    winner = play(file).standings.rows[0].name
    play(file, disqualify=[winner])
    close()
    assert f"{winner} was disqualified" in words_of_audit()


@pytest.mark.slow
def test_a_series_must_have_just_the_games_that_decided_it():
    play(league_file(bots=field(ann="random", bob="greedy")), series=Series(best_of=7, dealer="random"))
    close()
    assert audit_folder(SITE).games >= 4
    with editing("proof.json") as proof:
        proof["plan"]["stages"][0]["schedule"]["house_rules"]["best_of"] = 1
    assert "comes after the end of the series" in failure()
    for change, said in [
        (lambda games: games.pop(), "the series is not over"),
        (lambda games: games.pop(1), "is missing"),
        (lambda games: games.insert(2, games[0]), "is repeated"),
    ]:
        close()
        with editing_games() as games:
            change(games)
        assert said in failure()


@pytest.mark.parametrize("dropped", [slice(0, 1), slice(3, 4), slice(5, 6), slice(0, 6), slice(-1, None), slice(None)])
def test_a_dropped_game(site, dropped):
    with editing_games() as games:
        first = games[dropped][0]["id"]
        del games[dropped]
    assert "is missing" in failure() and (first in failure() or not games)


@pytest.mark.parametrize("position", [1, 6, 8, 10_000])
def test_a_repeated_game(site, position):
    with editing_games() as games:
        games.insert(position, games[0])
    assert f"game '{games[0]['id']}' is repeated" in failure()


@pytest.mark.parametrize("ending", ["-99-0", "-1-7", "-0-0", "-01-0", ""])
def test_an_added_game(site, ending):
    with editing_games() as games:
        games.append(games[0] | {"id": games[0]["id"].split("-")[0] + ending})
    assert "is not in the schedule" in failure()


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda game: game["seats"].reverse(), "its seating does not follow from the seed"),
        (lambda game: game["deck"].reverse(), "its deck does not follow from the seed"),
        (lambda game: game["moves"].reverse(), "move 1 "),
        (lambda game: game["moves"].pop(), "the game is not over"),
        (lambda game: game["moves"].append("pass"), "after the end of the game"),
        (lambda game: game["places"].reverse(), "the places are"),
        (lambda game: game["points"].reverse(), "the points are"),
        (lambda game: game.pop("points"), "lacks its points"),
        (lambda game: game.update(ending="stalemate"), "the ending is"),
        (lambda game: game.update(versions=[2, 1]), "'versions' is not"),
        (lambda game: game.update(stage="Final"), "'stage'"),
        (lambda game: game.update(rules={}), "its rules are those of"),
        (lambda game: game.update(faults=[{"seat": 9, "kind": "crash"}]), "not at the table"),
        (lambda game: game.update(moves=7), "this is not a game record"),
    ],
)
def test_a_changed_game(site, change, said):
    with editing_games() as games:
        change(games[2])
    assert failure().startswith("site/games.jsonl:3: ") and said in failure()


@pytest.mark.parametrize("change", [{"format": 99}, {"format": 0}, {"versions": [0, 0]}, {"rules": {"decks": 3}}])
def test_a_record_that_verify_rejects_fails_the_audit(site, change):
    with editing_games() as games:
        games[0] |= change
    assert sevenup("replay", "--verify", SITE / "games.jsonl", status=None).returncode
    assert "games.jsonl:1: " in failure()


def test_a_legal_game_on_another_deck(site):
    with editing_games() as games:
        games[0] |= {key: games[2][key] for key in ("deck", "moves", "places", "points")}
    assert "its deck does not follow from the seed" in failure()


def test_a_changed_reshuffle(site):
    with editing_games() as games:
        stock = next(game for game in games if game["reshuffles"])["reshuffles"][-1]
        stock[-2:] = reversed(stock[-2:])
    assert "its reshuffles do not follow from the seed" in failure()


def test_two_names_swapped_in_every_file(site):
    for file in SITE.iterdir():
        write(file, file.read_text().replace('"ann"', "\0").replace('"cat"', '"ann"').replace("\0", '"cat"'))
    assert re.search("its seating does not follow from the seed|is not in the schedule", failure())


@pytest.mark.parametrize(
    ("change", "place"),
    [
        (lambda table: table["standings"].reverse(), "standings[0].rank"),
        (lambda table: table["standings"].pop(), "standings[3] is null"),
        (lambda table: table["standings"][1].update(wins=999), "standings[1].wins is 999"),
        (lambda table: table["stages"][0]["standings"][0].update(elo=0.05), "stages[0].standings[0].elo is 0.05"),
        (lambda table: table.update(commitment="0" * 64), "commitment"),
        (lambda table: table.update(champion="ann"), "champion"),
    ],
)
def test_changed_standings(site, change, place):
    with editing("standings.json") as table:
        change(table)
    assert f"standings.json: the standings do not follow from the games: {place}" in failure()


def test_changed_standings_in_the_csv(site):
    write(SITE / "standings.csv", (SITE / "standings.csv").read_text().replace(",ann,", ",zoe,"))
    assert re.fullmatch(r'standings.csv:[2-5]: .*: name is "zoe", but should be "ann", in the row of ann.', failure())


def test_a_cut_that_the_games_did_not_make(site):
    with editing("proof.json") as proof:
        final = proof["plan"]["stages"][2]
        final["finalists"].append(next(name for name in BOTS if name not in final["finalists"]))
    assert "the cut for Final does not follow from the games" in failure()


def cut_down(change_plan, is_kept):
    """Forge the folder as an organiser could: change the plan, drop games, and make standings to match."""
    with editing("proof.json") as proof, editing_games() as games:
        change_plan(proof["plan"])
        games[:] = filter(is_kept, games)
    plan = read_proof((SITE / "proof.json").read_bytes()).plan
    batches = Schedule(plan).batches_in(SITE / "games.jsonl")
    standings = standings_of(plan, checked_batches(plan.seed, [(plan.stage_of(one.key.table), one) for one in batches]))
    for form in ("json", "csv"):
        (SITE / f"standings.{form}").write_bytes(render(standings, form).encode())


def unseat(name, stage_name):
    def change_plan(plan):
        stage = next(stage for stage in plan["stages"] if stage["name"] == stage_name)
        stage["rosters"][0]["entries"].remove([name, 1])

    cut_down(change_plan, lambda game: game.get("stage", "") != stage_name or name not in game["seats"])


@pytest.mark.parametrize(("stages", "stage"), [(None, ""), ([{"name": "Heat"}, {"name": "Final", "top": 3}], "Final")])
def test_a_winner_that_is_taken_out_with_its_games(stages, stage):
    winner = play(league_file(bots=field(**BOTS), stages=stages)).standings.rows[0].name
    close()
    with pytest.raises(CheckFailed, match=f"{winner} should have played in"):
        unseat(winner, stage)
        audit_folder(SITE)


def test_a_bot_that_is_said_not_to_support_a_stage_is_named_and_its_note_must_stay():
    play(league_file(bots=field(**BOTS), stages=[STAGES[0], {"name": "Plain"}]))
    close()
    unseat("cat", "Plain")
    assert "really do not support Plain, and so scored 0: cat" in words_of_audit()
    (note,) = audit_folder(SITE).standings.notes
    write(SITE / "standings.csv", (SITE / "standings.csv").read_text().replace(note, "", 1))
    assert failure().startswith("standings.csv:2: a note that follows from the plan is missing")
    with editing("standings.json") as table:
        table["notes"] = []
    assert failure().startswith("standings.json: a note that follows from the plan is missing")
    with editing("proof.json") as proof:
        proof["sevenup"] = "0.1"
    assert note in words_of_audit()


def test_a_stage_that_was_cut_short_cannot_be_detected_but_is_shown(site):
    assert "Final: holdup, 2 seats; round-robin, 1 table of 5 deals, for the top 2. Seated:" in words_of_audit()
    cut_down(
        lambda plan: plan["stages"][2].update(deals=1),
        lambda game: game["stage"] != "Final" or game["deal"].endswith("-1"),
    )
    assert "1 table of 1 deal," in words_of_audit() and "The commitment covers only the seed" in words_of_audit()


@pytest.mark.parametrize(("turn", "said"), [("first", "is not the one that its stand-in"), ("last", "was not asked")])
def test_an_invented_forfeit(site, turn, said):
    with editing_games() as games:
        game = next(game for game in games if game["stage"] == "Final")
        fault = {
            "seat": game["places"].index(1),
            "kind": "crash",
            "turn": {"first": 0, "last": len(game["moves"])}[turn],
        }
        game.update(faults=[fault], places=game["places"][::-1])
    assert "does not fit the game" in failure() and said in failure()


def test_a_wrong_seed(site):
    assert "does not match the announced commitment" in failure("0" * 64)
    with editing("proof.json") as proof:
        proof["seed"] += "1"
    assert "does not match the commitment" in failure()
    with editing("proof.json") as proof:
        proof["commitment"] = read_proof((SITE / "proof.json").read_bytes()).plan.commitment
    assert "does not follow from the seed" in failure()


@pytest.mark.parametrize(
    "change",
    [
        lambda plan: plan.update(stages=[]),
        lambda plan: plan.update(bots={}),
        lambda plan: plan.update(batch_deals=0),
        lambda plan: plan.update(anchor=5),
        lambda plan: plan["stages"][0].update(schedule={"type": "series", "house_rules": {"dealer": "nobody"}}),
        lambda plan: plan["stages"][0].update(finalists=["ann"]),
        lambda plan: plan["stages"][0].update(edition=2),
        lambda plan: plan["stages"][0]["rosters"][0].update(max_tables=4),
        lambda plan: plan["stages"][0].update(variant="poker"),
        lambda plan: plan["stages"][0].update(players=1),
        lambda plan: plan["stages"][0].update(rosters=[]),
        lambda plan: plan["stages"][0]["rosters"][0].update(max_tables=1),
        lambda plan: plan["stages"][0].update(deals=10**15),
        lambda plan: plan["stages"][0]["rosters"][0].update(disqualified=["ann"]),
        lambda plan: plan["stages"].reverse(),
        lambda plan: [stage.update(weight=0) for stage in plan["stages"]],
    ],
)
def test_a_plan_that_makes_no_sense_fails_with_a_message(site, change):
    with editing("proof.json") as proof:
        change(proof["plan"])
    assert failure()


@pytest.mark.parametrize("name", ["games.jsonl", "standings.json", "standings.csv", "proof.json"])
@pytest.mark.parametrize("data", [b"\xff\x1b[2J", b"[" * 100_000, b""], ids=["binary", "deep", "empty"])
def test_a_file_that_cannot_be_read_is_named(site, name, data):
    (SITE / name).write_bytes(data)
    assert name in failure() and "\x1b" not in failure()


def test_what_cannot_be_audited_at_all(site):
    with pytest.raises(InputError, match="is not a commitment"):
        audit_folder(SITE, "abc")
    with editing("proof.json") as proof:
        proof["format"] = 99
    with pytest.raises(InputError, match="Upgrade sevenup"):
        audit_folder(SITE)
    (SITE / "games.jsonl").unlink()
    assert "lacks games.jsonl" in failure()
    (SITE / "proof.json").unlink()
    with pytest.raises(InputError, match="--final"):
        audit_folder(SITE)


@pytest.mark.slow
@pytest.mark.usefixtures("fresh_workers")
def test_several_workers_find_the_same(site, monkeypatch):
    alone = words_of_audit()
    monkeypatch.setattr("sevenup_cli.audit.folder._GAMES_WORTH_A_WORKER", 1)
    monkeypatch.setattr("sevenup_cli.audit.folder.usable_cores", lambda: 2)
    assert words_of_audit() == alone
    with editing_games() as games:
        games[-1]["deck"].reverse()
    assert f"games.jsonl:{len(games)}: " in failure()


@pytest.mark.slow
def test_memory_does_not_grow_with_the_games():
    peaks = []
    for deals in (250, 1250):  # With fewer, the tasks that wait for a worker would not be full.
        for folder in ("run", SITE):
            shutil.rmtree(folder, ignore_errors=True)
        play(league_file(bots=field(ann="random", bob="random"), deals=deals, batch_deals=20))
        close()
        audit_folder(SITE)  # Fills the caches.
        tracemalloc.start()
        audit_folder(SITE)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.5 * peaks[0]


@pytest.mark.slow
def test_the_commands_exit_status(site):
    assert "The audit passed" in sevenup("audit", SITE).stdout
    assert "announced commitment" in sevenup("audit", SITE, "--commitment", "0" * 64, status=1).stderr
    assert "Did you mean 'site'?" in sevenup("audit", "sit", status=2).stderr


def other_values(value, names):
    """What a forger might write in place of one value of a proof."""
    if isinstance(value, bool | None):
        return [not value, 2, names[:1], names[0]]
    if isinstance(value, int | float):
        return [value + 1, value - 1, 10**12]
    if isinstance(value, str):
        return [value + "x", names[0], names[-1], "withdrawn", "disqualified", "gauntlet"][
            : 6 if len(value) < 12 else 1
        ]
    return (
        [value[::-1], value[1:], [*value, *names[:1]]] if isinstance(value, list) else [dict(reversed(value.items()))]
    )


def forgeries(value, names):
    """The value with each of its parts changed in turn."""
    yield from (other for other in other_values(value, names) if json.dumps(other) != json.dumps(value))
    parts = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, part in parts:
        for forged in forgeries(part, names):
            whole = value.copy()
            whole[key] = forged
            yield whole


@pytest.mark.slow
def test_no_change_to_a_field_of_the_proof_gives_the_honest_output():
    cup = {"deals": 1, "max_tables": 4, "stages": [{"name": "Heat"}, {"name": "Final", "top": 2}]}
    play(league_file(**cup | {"bots": field(**BOTS), "stages": cup["stages"][:1]}))
    play(league_file(**cup, bots=field(**BOTS | {"ann": "greedy"})), update=True)
    close()
    honest, table = words_of_audit(), audit_folder(SITE).standings.rows
    digest, proof = re.compile("SHA-256 is [0-9a-f]+"), json.loads((SITE / "proof.json").read_text())
    outcomes = Counter()
    for forged in forgeries(proof, list(BOTS)):
        write(SITE / "proof.json", json.dumps(forged))
        try:
            with mock.patch("sevenup_cli.audit.folder.check_published_standings"):  # As if they were written to match.
                audit = audit_folder(SITE)
        except (CheckFailed, InputError):
            outcomes["failed"] += 1
            continue
        outcomes["passed"] += 1
        words = " ".join(verdict(audit).split())
        assert words != honest
        assert digest.sub("", words) != digest.sub("", honest) or audit.standings.rows == table, forged
    assert outcomes["failed"] > outcomes["passed"] > 0


def test_a_repeated_column_or_key_in_the_standings(site):
    write(SITE / "standings.csv", (SITE / "standings.csv").read_text().replace(",notes", ",notes,name", 1))
    assert "standings.csv:1: its columns should be" in failure()
    write(SITE / "standings.json", (SITE / "standings.json").read_text().replace("{", '{"standings": [],', 1))
    assert "is given twice" in failure()
