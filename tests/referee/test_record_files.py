"""Files of game records, whole and damaged, and `replay --verify`."""

import gzip
import json
from pathlib import Path

import pytest
from support.command import ROOT, SEVENUP, sevenup, write
from support.playing import refereed, table
from support.reading import game, verified

from sevenup_cli.errors import CheckFailed
from sevenup_cli.referee.records import to_lines

OUTSIDE = ROOT.parent / "shared" / "data" / "holdup-outside-games.jsonl"
outside = pytest.mark.skipif(not OUTSIDE.exists(), reason=f"../shared/data/{OUTSIDE.name} is not beside this checkout")
HOLDUP, FORFEIT, LINEUP = GAMES = [game(kind) for kind in ("holdup", "forfeit", "lineup")]
LINE = json.dumps(HOLDUP)
FAULT = FORFEIT["faults"][0]
LATER = {"stage": 2, "versions": ["3", 1.0], "seeds": [5, 6]}


def saved(*games):
    return write("games.jsonl", "".join(json.dumps(fields, ensure_ascii=False) + "\n" for fields in games))


def problem(text):
    Path("games.jsonl").write_bytes(text.encode(errors="surrogateescape"))
    with pytest.raises(CheckFailed) as caught:
        verified("games.jsonl")
    return str(caught.value)


@outside
@pytest.mark.slow
def test_every_outside_game_verifies():
    assert sevenup("replay", "--verify", OUTSIDE).stdout == "300 games verified.\n"


@outside
@pytest.mark.slow
def test_one_changed_move_or_place_in_the_outside_games_is_found():
    games = [json.loads(line) for line in OUTSIDE.read_text().splitlines()]
    games[41]["moves"][9] = "7H"
    games[249]["places"][1] += 1
    done = sevenup(
        "replay", "--verify", "/dev/stdin", input="\n".join(map(json.dumps, games)), status=1, program=SEVENUP
    )
    move, place = done.stdout.splitlines()
    assert ":42: " in move and "move 10 ('7H') is not legal" in move
    assert ":250: " in place and f"the places are {games[249]['places']}" in place
    assert "2 of 300 games" in done.stderr


@pytest.mark.parametrize("fields", GAMES, ids=["holdup", "forfeit", "lineup"])
def test_no_move_or_place_can_change_unnoticed(fields):
    moves, places = fields["moves"], fields["places"]
    for turn in range(len(moves)):
        changed = [*moves[:turn], "pass" if moves[turn] != "pass" else "7H", *moves[turn + 1 :]]
        assert problem(json.dumps({**fields, "moves": changed})).startswith(f"move {turn + 1} (")
    for seat in range(len(places)):
        changed = [place + (index == seat) for index, place in enumerate(places)]
        assert f"the moves lead to {places}" in problem(json.dumps({**fields, "places": changed}))


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("\n", "\n\ufeff").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: text.encode("utf-16-be"),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: ("\n" + text.replace("\n", " \n\t\n") + "\x1a").encode(),
        lambda text: text.rstrip().encode(),
    ],
)
def test_records_are_the_same_however_they_are_saved(save):
    file = saved({**HOLDUP, "seats": ["Zoë", "冬", "a\u2028b"]}, FORFEIT, LINEUP)
    expected = verified(file)
    file.write_bytes(save(file.read_text(encoding="utf-8")))
    assert verified(file) == expected and len(expected) == 3


@pytest.mark.parametrize(
    ("fields", "changes"),
    [
        (HOLDUP, {"format": "1", "id": 1, "deal": 1, "places": [str(place) for place in HOLDUP["places"]]}),
        (HOLDUP, {"format": None, "faults": None, "reshuffles": None}),
        (HOLDUP, {"ending": " Win", "moves": [move.swapcase() for move in HOLDUP["moves"]]}),
        (HOLDUP, {"deck": [card.replace("T", "10").replace("H", "♥") for card in HOLDUP["deck"]]}),
        (HOLDUP, {"note": {"id": 1, "ID": 2}, "Note": [None]}),
        (FORFEIT, {"faults": [{"seat": "2", "kind": "crash", "turn": FAULT["turn"], "detail": "it exited", "x": 1}]}),
        (LINEUP, {"reshuffles": [[card.lower() for card in stock] for stock in LINEUP["reshuffles"]]}),
    ],
)
def test_another_way_to_write_the_same_game(fields, changes):
    assert verified(saved({**fields, **changes})) == verified(saved(fields))


@pytest.mark.parametrize(
    ("written", "edited"),
    [('"7H"', '"7h"'), ('"pass"', '"Pass"'), ('"win"', '"Win"'), ('"decks":1', '"decks":null'), ("]}", '],"note":1}')],
)
def test_an_export_that_was_edited_in_place_is_still_forgiven(written, edited):
    (record,) = verified(saved(HOLDUP))
    line = to_lines([record]).decode()
    assert written in line and verified(write("games.jsonl", line)) == [record]
    (read,) = verified(write("games.jsonl", line.replace(written, edited)))
    assert (read.deck, read.moves, read.ending) == (HOLDUP["deck"], HOLDUP["moves"], "win")


@pytest.mark.parametrize(
    ("written", "edited", "words"),
    [
        ('"ending":', '"ending":"limit","ending":', "the field 'ending' is given twice"),
        ('"decks":', '"decks":2,"decks":', "the field 'decks' is given twice"),
        ('"format":1', '"format":0', "formats are numbered from 1"),
        ("]}", '],"versions":[1]}', "a number from 1 for each seat"),
    ],
)
def test_an_export_that_was_edited_in_place_is_still_checked(written, edited, words):
    line = to_lines(verified(saved(HOLDUP))).decode()
    assert words in problem(line.replace(written, edited))


def test_points_stage_and_versions_are_read_however_they_are_written():
    (record,) = verified(saved({**json.loads(to_lines([refereed(table("holdup", 2, scoring="pips"), 1)])), **LATER}))
    assert (record.stage, record.versions, record.seeds) == ("2", [3, 1], [5, 6])
    assert min(record.points) == 0 < max(record.points)


@pytest.mark.parametrize("rules", [{}, {"decks": None}, {"Decks": "1", "opening": "7h"}])
def test_what_is_optional(rules):
    needed = {key: HOLDUP[key] for key in ("id", "seats", "deck", "moves", "places", "ending")}
    assert verified(saved({**needed, "variant": "Hold-Up", "rules": rules}))


@pytest.mark.parametrize("key", ["id", "variant", "seats", "deck", "moves", "places", "ending"])
def test_what_is_required(key):
    assert f"missing required field `{key}`" in problem(json.dumps({**HOLDUP, key: None}))


@pytest.mark.parametrize(
    ("fields", "changes", "words"),
    [
        (HOLDUP, {"format": 0}, "numbered from 1"),
        (HOLDUP, {"format": "n/a"}, "$.format"),
        (HOLDUP, {"id": True}, "$.id"),
        (HOLDUP, {"variant": "holdem"}, "Did you mean 'holdup'?"),
        (HOLDUP, {"rules": {"finsh": "last"}}, "Did you mean 'finish'?"),
        (HOLDUP, {"rules": {"chain": False}}, "unknown holdup rule 'chain'"),
        (HOLDUP, {"rules": {"decks": 3}}, "rule decks"),
        (HOLDUP, {"rules": {"decks": [1]}}, "rule decks"),
        (HOLDUP, {"rules": {"decks": 2, "Decks": 1}}, "given twice"),
        (HOLDUP, {"rules": {"finish": "last"}}, "not over"),
        (HOLDUP, {"seats": ["a"]}, "2 to 12 players"),
        (HOLDUP, {"seats": {"a": 1}}, "got `object` - at `$.seats`"),
        (HOLDUP, {"deck": "7H 8H"}, "$.deck"),
        (HOLDUP, {"deck": HOLDUP["deck"][1:]}, f"the deck lacks {HOLDUP['deck'][0]}"),
        (HOLDUP, {"deck": ["ZZ", *HOLDUP["deck"][1:]]}, "too many and lacks"),
        (HOLDUP, {"moves": HOLDUP["moves"][:-1]}, "not over"),
        (HOLDUP, {"moves": [*HOLDUP["moves"], "pass"]}, "after the end"),
        (HOLDUP, {"moves": [7]}, "$.moves[0]"),
        (HOLDUP, {"places": [1.5, 2, 2]}, "$.places[0]"),
        (HOLDUP, {"places": []}, "the places are []"),
        (HOLDUP, {"ending": "stalemate"}, "the moves lead to 'win'"),
        (HOLDUP, {"versions": [1, 1]}, "a number from 1 for each seat"),
        (HOLDUP, {"versions": [1, 0, 1]}, "a number from 1 for each seat"),
        (HOLDUP, {"points": [0, 1, 2]}, "the rules count none"),
        (HOLDUP, {"stage": ["Final"]}, "$.stage"),
        (HOLDUP, {"reshuffles": [[]]}, "lists 1 reshuffle, but had 0"),
        (LINEUP, {"reshuffles": []}, "the stock runs out"),
        (LINEUP, {"reshuffles": [LINEUP["reshuffles"][0][1:]]}, "reshuffle 1 lacks"),
        (FORFEIT, {"faults": []}, "the places are"),
        (FORFEIT, {"faults": [FAULT, FAULT]}, "already forfeited"),
        (FORFEIT, {"faults": [{**FAULT, "seat": -1}]}, "not at the table"),
        (FORFEIT, {"faults": [{**FAULT, "turn": 9999}]}, "names turn 9999"),
        (FORFEIT, {"faults": [{**FAULT, "kind": "sulk"}]}, "$.faults[0].kind"),
    ],
)
def test_a_wrong_field(fields, changes, words):
    assert words in problem(json.dumps({**fields, **changes}))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (LINE[:200], "one whole object on one line"),
        (LINE + LINE, "one whole object on one line"),
        (LINE + ",", "one whole object on one line"),
        (LINE[:-1] + ",}", "one whole object on one line"),
        (str(HOLDUP), "one whole object on one line"),
        ("// games", "one whole object on one line"),
        ("null", "not a JSON object"),
        (LINE[:-1] + ', "moves": []}', "'moves' is given twice"),
        (LINE[:-1] + ', "x": ' + "[" * 100_000, "nested too deeply"),
        (LINE.replace('"format": 1', '"format": NaN'), "$.format"),
    ],
    ids=lambda value: ascii(value[-20:]),
)
def test_a_damaged_line(text, words):
    assert words in problem(text)


@pytest.mark.parametrize(
    ("data", "status", "words"),
    [
        (json.dumps(GAMES).encode(), 1, "one whole object on one line"),
        (json.dumps(GAMES, indent=2).encode(), 1, "one whole object on one line"),
        (json.dumps(HOLDUP, indent=2).encode(), 1, "one whole object on one line"),
        (b"id,deal,variant,seat\n", 2, "this is a CSV file"),
        (gzip.compress(LINE.encode(), mtime=0), 2, "not UTF-8"),
        (b"\0" * 50, 2, "not UTF-8"),
        (LINE.replace("bot-0", "Zoë").encode("cp1252"), 2, "Save the file as UTF-8"),
        (json.dumps({"format": 2, "deck": 5}).encode(), 2, "Upgrade sevenup"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_of_another_kind_is_refused_at_its_first_line(data, status, words):
    Path("games.jsonl").write_bytes(data)
    done = sevenup("replay", "games.jsonl", "--verify", status=status)
    first = (done.stdout + done.stderr).splitlines()[0]
    assert "games.jsonl:1: " in first and words in first


@pytest.mark.slow
def test_the_command_lists_each_damaged_line_and_checks_the_rest():
    changed = json.dumps({**HOLDUP, "id": "g\x1b[2J", "moves": ["7H", "7H"]})
    write("games.jsonl", "\r\n".join([LINE, "", LINE[:99], changed, json.dumps({**LINEUP, "id": "last"})]))
    done = sevenup("replay", "--verify", "games.jsonl", status=1)
    cut, illegal = done.stdout.splitlines()
    assert cut.startswith("games.jsonl:3: this is not JSON")
    assert illegal.startswith("games.jsonl:4: game 'g\\x1b[2J': move 2 ('7H') is not legal")
    assert "2 of 4 games did not verify" in done.stderr


@pytest.mark.slow
def test_an_empty_file_does_not_pass():
    assert "holds no games" in sevenup("replay", "--verify", write("games.jsonl", "\n"), status=2).stderr
