"""`sevenup replay`: showing a game, and choosing which."""

import json
import re

import pytest
from msgspec.structs import replace
from support.command import exported, sevenup, write, write_config
from support.playing import Crasher, refereed, table

from sevenup_cli.errors import InputError
from sevenup_cli.referee.records import to_lines
from sevenup_cli.storage.games import find_game

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A run of three tables in two blocks each, and its games as a file."""
    folder = tmp_path_factory.mktemp("replay")
    write_config(folder / "league.yaml", bots=["random", "greedy", "tactician"], players=2, deals=3, batch_deals=2)
    sevenup("tournament", "league.yaml", "--out", "run", "--workers", 1, cwd=folder)
    write(folder / "games.jsonl", sevenup("export", folder / "run").stdout)
    return folder


@pytest.fixture(scope="module")
def games(folder):
    return exported(folder / "run")


def test_the_first_game_is_shown_from_the_deal_to_the_result(folder, games):
    text, game = sevenup("replay", folder / "run", "--ascii").stdout, games[0]
    assert text.startswith(f"Game {game['id']}: holdup, 2 seats\n\nThe cards are dealt.")
    told = re.findall(r"--- Move \d+ of \d+\n\w+ (?:played (\w+)|(pass)ed)", text)
    assert ["".join(move).replace("10", "T") for move in told] == game["moves"]
    assert f"{game['seats'][game['places'].index(1)]} wins." in text
    assert text.isascii()


@pytest.mark.parametrize("source", ["run", "run/results.db", "games.jsonl"])
def test_every_game_is_found_by_its_id_and_by_its_number(folder, games, source, monkeypatch):
    monkeypatch.setattr("sevenup_cli.storage.games._IDS_OFFERED", 0)
    for number, game in enumerate(games, 1):
        assert find_game(folder / source, game["id"])[1].id == game["id"]
        assert find_game(folder / source, str(number))[1].id == game["id"]


def test_a_game_of_a_series_is_found_by_its_id(tmp_path, monkeypatch):
    monkeypatch.setattr("sevenup_cli.storage.games._IDS_OFFERED", 0)
    sevenup("match", "random", "greedy", "--best-of", 5, "--seed", 1, "--out", "run")
    last = exported("run")[-1]["id"]
    assert find_game(tmp_path / "run", last)[1].id == last


def test_in_a_file_an_id_goes_before_a_number(games):
    write("games.jsonl", "".join(json.dumps(games[0] | {"id": name}) + "\n" for name in ("2", "x")))
    assert sevenup("replay", "games.jsonl", "--game", 2).stdout.startswith("Game 2:")


@pytest.mark.parametrize("source", ["run", "games.jsonl"])
def test_a_game_that_is_not_there_is_refused_with_advice(folder, games, source):
    assert f"Did you mean '{games[4]['id']}'" in (
        sevenup("replay", folder / source, "--game", games[4]["id"][1:], status=2).stderr
    )
    for wanted in ("0", "19", "-1", "²", "9" * 5000):
        with pytest.raises(InputError, match="a number from 1 to 18"):
            find_game(folder / source, wanted)


@pytest.mark.parametrize("typed", ["\n\nquit\n\n", "\n\n"])
def test_stepping_waits_for_enter_and_stops_when_told(folder, typed):
    text = sevenup("replay", folder / "run", "--game", 3, "--step", input=typed).stdout
    assert re.findall(r"--- Move (\d+)", text) == ["1", "2"]


def test_stepping_starts_at_a_move_and_can_go_back(folder):
    text = sevenup("replay", folder / "run", "--step", "--move", 7, input="back\n\n\nq\n").stdout
    assert re.findall(r"--- Move (\d+)", text) == ["7", "6", "7", "8"]


def test_one_move_is_shown_with_the_position_in_which_it_was_chosen(folder, games):
    text = sevenup("replay", folder / "games.jsonl", "--game", 2, "--move", 5, "--ascii").stdout
    before, after = text.split("--- Move 5 of")
    card = games[1]["moves"][4].replace("T", "10")
    assert f"[{card}]" in before and f"played {card}." in after
    assert re.findall(r"--- Move (\d+)", text) == ["4", "5"]


def test_a_move_that_is_not_there_is_refused(folder, games):
    last = len(games[0]["moves"])
    assert f"from 0 to {last}." in sevenup("replay", folder / "run", "--move", last + 1, status=2).stderr
    assert "Leave one out" in sevenup("replay", folder / "run", "--move", 1, "--verify", status=2).stderr


def test_fetching_is_only_for_a_bot(folder):
    assert "Add --bot" in sevenup("replay", folder / "run", "--fetch", status=2).stderr
    assert "decisions" in sevenup("replay", folder / "run", "--fetch", "--bot", "greedy", "--seat", 0).stdout


def test_verifying_refuses_a_game_that_is_there_twice(games):
    write("games.jsonl", "".join(json.dumps(game) + "\n" for game in (games[0], games[1], games[0])))
    assert games[0]["id"] in sevenup("replay", "games.jsonl", "--verify", status=1).stdout


def test_a_forfeit_is_shown_with_its_cause():
    record = refereed(table("lineup", 2), 0, {1: Crasher(at_start=False)}, ["Ann", "Bob\x1b[2J"])
    write("game.jsonl", to_lines([record]).decode())
    text = sevenup("replay", "game.jsonl").stdout
    assert text.endswith(f"Bob\\x1b[2J, in seat 1, forfeited after move {record.faults[0].turn} (crash): it exited\n")


def test_a_bots_words_are_never_a_command_to_a_ci_runner():
    record = refereed(table("holdup", 4), 0, {0: Crasher()})
    record.faults = [replace(record.faults[0], detail="it played '##[error]x'")]
    shown = sevenup("replay", write("game.jsonl", to_lines([record]).decode())).stdout
    assert "[error]x" in shown and "##[" not in shown


def test_a_game_that_breaks_the_rules_is_not_shown(games):
    write("game.jsonl", json.dumps(games[0] | {"moves": ["KS"]}))
    done = sevenup("replay", "game.jsonl", status=2)
    assert "move 1 ('KS') is not legal" in done.stderr
    assert not done.stdout
