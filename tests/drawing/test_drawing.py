"""The drawings in lines of text, and how they read what a person types."""

import re
from dataclasses import replace

import pytest
from support.people import AWKWARD_NAMES, NAMES
from support.playing import Crasher, play, random_positions, refereed, stacked_holdup, stacked_lineup, table

from sevenup_cli.drawing.lines import WrongMove, narrate, result, standing
from sevenup_cli.drawing.looks import LOOKS, drawing_for, frames
from sevenup_cli.drawing.pictures import Span, render, stacked, width_of
from sevenup_cli.errors import CheckFailed
from sevenup_cli.games.game import Forfeit, Setup
from sevenup_cli.games.holdup import Pass, Play
from sevenup_cli.referee.records import Fault, Record
from sevenup_cli.referee.series import Score, Series


def drawing_of(game, unicode=False):
    return drawing_for(Setup(type(game), game.players, game.rules), NAMES[: game.players], unicode)


def turn_text(game, chosen):
    drawing = drawing_of(game)
    return render(stacked(narrate(drawing, game.events, you=0, chosen=chosen), drawing.position(game.observe(0), 0)))


def record_with(places, **fields):
    """A record that has only a result."""
    fields = {"ending": "win", "seats": NAMES[: len(places)], **fields}
    return Record(id="1", variant="", deck=[], moves=[], places=places, **fields)


def test_a_holdup_turn():
    game = stacked_holdup(["7H 6H TH 7S AC 2C 3C 4C 5C 6C 8C 9C TC", "8H", "9H", "7D"])
    play(game, "7H 8H 9H 7D")
    assert turn_text(game, chosen=0).splitlines() == [
        "You had to play 7H.",
        "Bob played 8H.",
        "Cy played 9H.",
        "Di played 7D.",
        "",
        "  C   .   .   .   .   .   .   .   .   .   .   .   .   .",
        "  D   .   .   .   .   .   .   7D  .   .   .   .   .   .",
        "  H   .   .   .   .   .   .   7H  8H  9H  .   .   .   .",
        "  S   .   .   .   .   .   .   .   .   .   .   .   .   .",
        "",
        "Cards left: Bob (12)  Cy (12)  Di (12)",
        "Your hand:  AC 2C 3C 4C 5C 6C 8C 9C 10C [6H] [10H] [7S]",
        "",
        "1) 6H   2) 10H   3) 7S",
    ]


def test_a_lineup_turn():
    game = play(stacked_lineup(["KC KD KH KS 4C", "QC"], "5D AS"), "stock stock")
    assert turn_text(game, chosen=1).splitlines() == [
        "You drew 5D (kept), flipped slot 5: 4C (kept).",
        "Bob drew AS (kept), flipped slot 1: QC (discarded).",
        "",
        "       Line-up                 Face-down slots",
        "> You  . . . 4 5 . .  2 of 7   [1][2][3][4] . [6][7]",
        "  Bob  A . . . . . .  1 of 7    . [2][3][4][5][6][7]",
        "",
        "  Stock: 36 cards    Discard: QC (1 card)",
        "",
        "1) draw from the stock   2) take the discard, QC (no use to you)",
    ]


@pytest.mark.parametrize(
    ("top", "uses"),
    [("AS", "you need it; flips slot 1"), ("2S", "flips slot 2"), ("3S", "no use to you"), ("8S", "no use to you")],
)
def test_the_menu_says_what_the_discard_would_do(top, uses):
    game = stacked_lineup(["", ""], "")
    seen = replace(game.observe(1), discard=("KC", top), lineups=((1,), (2, 3)), face_down=((3,), (1, 2)))
    assert render([drawing_of(game).label("discard", seen)]).endswith(f"{top} ({uses})")


def test_a_long_story_is_cut_but_keeps_your_forced_moves():
    *_, game = random_positions(table("holdup", 4), 0)
    text = render(narrate(drawing_of(game), game.events, you=1, height=3))
    own = [event.card.replace("T", "10") for event in game.events if isinstance(event, Play) and event.seat == 1]
    assert len(text.splitlines()) <= 3
    assert f"You had to play {' '.join(own)}." in text


def test_only_your_first_move_can_have_been_your_choice():
    events = [Play(0, "7H"), Forfeit(1), Play(1, "8H"), Pass(0)]
    assert render(narrate(drawing_of(stacked_holdup(["", ""])), events, you=0, chosen=1)).splitlines() == [
        "You played 7H.",
        "Bob forfeited. A stand-in now makes random moves for it.",
        "Bob's stand-in played 8H.",
        "You had to pass.",
    ]


def test_names_that_would_look_alike_are_told_apart():
    names = drawing_for(table("holdup", 12), AWKWARD_NAMES, unicode=False).names
    assert len(set(names)) == 12 and "#" not in "".join(names)


def test_a_long_name_keeps_the_part_that_differs():
    names = drawing_for(table("holdup", 3), [f"university-of-leeds-team-{number}" for number in (8, 3, 21)]).names
    assert [name.rpartition("team-")[2] for name in names] == ["8", "3", "21"]


def test_colour_adds_nothing_but_colour():
    game = play(stacked_holdup(["7H", "8H 7S"]), "7H")
    picture = drawing_of(game, unicode=True).table(game.observe(1))
    assert {Span("8♥", "red"), Span("7♠", "black"), Span("[", "playable")} <= {span for row in picture for span in row}
    assert "\x1b[31m8♥\x1b[0m" in render(picture, colour=True)
    assert re.sub(r"\x1b\[\d+m", "", render(picture, colour=True)) == render(picture)


@pytest.mark.parametrize(
    ("typed", "answer"),
    [
        ("2", "8H"),
        (" 1) ", "7C"),
        ("8♥", "8H"),
        ("eight of hearts", "8H"),
        ("9h", "9H needs 8H first."),
        ("5c", "5C needs 6C first."),
        ("10s", "You do not have 10S."),
        ("7h", "You do not have 7H: it is on the table."),
        ("pass", "You cannot pass"),
        ("0", "Your moves are numbered 1 to 2."),
        ("3", "Your moves are numbered 1 to 2."),
        ("9" * 5000, "'999"),
        ("\x1b[A", r"'\x1b[A' is not a card."),
        ("", "Type a card"),
    ],
    ids=lambda value: ascii(value[:12]),
)
def test_what_a_person_types_at_holdup(typed, answer):
    game = play(stacked_holdup(["7H TS 7D 7S 6H", "8H 9H 7C 5C"]), "7H")
    assert answer_to(typed, game).startswith(answer)


@pytest.mark.parametrize(
    ("typed", "answer"),
    [
        *((typed, "stock") for typed in ("1", "s", "Stock")),
        *((typed, "discard") for typed in ("2", "D", "discard", "ks")),
        ("kh", "KH is not on top"),
        ("x", "'x' is not a pile."),
    ],
)
def test_what_a_person_types_at_lineup(typed, answer):
    assert answer_to(typed, play(stacked_lineup(["", ""], "KS"), "stock")).startswith(answer)


def test_wrong_moves_in_rarer_positions():
    assert answer_to("d", stacked_lineup(["", ""], "")) == "The discard pile is empty."
    assert answer_to("7s", stacked_holdup(["7H 7S", ""])) == "The game starts with 7H."
    assert answer_to("8h", stacked_holdup(["7S 8H", ""], opening="any")) == "The game starts with a 7."
    game = play(stacked_holdup(["7H 8H", "8H"], decks=2), "7H 8H")
    assert answer_to("8h", game) == "8H needs the second 7H first."


def answer_to(typed, game):
    try:
        return drawing_of(game).read_move(typed, game.observe(game.seat))
    except WrongMove as wrong:
        return str(wrong)


@pytest.mark.parametrize(
    ("ending", "places", "forfeits", "phrases"),
    [
        ("win", [1, 2, 2], [], ["You win!", "1st You; tied 2nd Bob, Cy."]),
        ("win", [2, 1, 2], [], ["Bob wins."]),
        ("win", [1, 3, 1], [1], ["Nobody wins.", "Bob forfeited", "tied 1st You, Cy; 3rd Bob."]),
        ("stalemate", [2, 1, 3], [], ["Stalemate: nobody wins.", "No card in the stock", "1st Bob"]),
        ("turn_limit", [1, 1, 1], [], ["Turn limit: nobody wins.", "max_turns"]),
    ],
)
def test_the_result_is_explained(ending, places, forfeits, phrases):
    record = record_with(places, ending=ending, faults=[Fault(seat, "crash") for seat in forfeits])
    text = render(result(drawing_of(stacked_lineup([""] * 3, "")), record, you=0))
    assert all(phrase in text for phrase in phrases), text


def test_points_are_shown_with_the_hand_and_with_the_places():
    game = stacked_holdup(["7H", "", ""], scoring="cards")
    drawing = drawing_of(game)
    assert render(drawing.table(game.observe(0))).endswith("(18 points)")
    text = render(result(drawing, record_with([2, 1, 3], points=[1, 0, 8]), you=0))
    assert text.endswith("Places: 1st Bob (0 points); 2nd You (1 point); 3rd Cy (8 points).")


def test_the_score_sheet_has_the_latest_rounds_that_fit_and_the_totals():
    games = [record_with([1, 2], points=[0, number]) for number in range(1, 6)]
    games.append(record_with([1, 2], points=[0, 15], seats=["Bob", "Ann"]))
    drawing = drawing_for(table("holdup", 2), ["Bob", "Ann"], width=36)
    sheet = standing(drawing, Score(Series(rounds=6), games), ["Bob", "Ann"], ["Ann", "Bob"], you=1)
    assert render(sheet).splitlines() == [
        "Round (of 6)    4    5    6  Total",
        "You             0    0   15     15",
        "Bob             4    5    0     15",
        "The series ends in a tie: You, Bob.",
    ]


def test_a_variant_without_a_drawing_gets_a_plain_one(monkeypatch):
    monkeypatch.delitem(LOOKS, "lineup")
    game = play(stacked_lineup(["", ""], "KS QS"), "stock stock")
    text = turn_text(game, chosen=1)
    assert 'Bob: draw, source "stock", card "QS", placed false.' in text
    assert game.observe(0).describe()[0] in text and text.endswith("1) stock   2) discard")
    assert answer_to("DISCARD", game) == "discard"
    assert "> Ann" in render(drawing_of(game).overview([game.observe(0), game.observe(1)]))


@pytest.mark.parametrize("setup", [table("holdup", 3), table("lineup", 3)], ids=str)
def test_frames_run_from_the_deal_to_the_recorded_result(setup):
    record = refereed(setup, 0, {2: Crasher(at_start=False)}, NAMES[:3])
    shown = list(frames(record))
    assert len(shown) == len(record.moves) + 1
    before, forfeit, after = shown[record.faults[0].turn - 1 :][:3]
    assert "Why Cy forfeited: it exited." in render(forfeit.narration)
    assert "Cy's stand-in" in render(after.narration)
    assert "Cy*" in render(after.picture) and "*" not in render(before.picture)
    assert re.search(r"Cy forfeited.*\nPlaces: 1st .*3rd Cy\.$", render(shown[-1].narration))
    record.places.reverse()
    with pytest.raises(CheckFailed):
        list(frames(record))


def test_a_spectator_sees_every_hand():
    first = next(frames(refereed(table("holdup", 4), 0), unicode=False))
    assert len(set(re.findall(r"\b(?:10|[2-9AJQK])[CDHS]\b", render(first.picture)))) == 52


@pytest.mark.parametrize("setup", [table("holdup", 3, scoring="pips"), table("lineup", 4)], ids=str)
def test_frames_fit_a_phone(setup):
    record = refereed(setup, 0, {2: Crasher()}, AWKWARD_NAMES[: setup.players])
    for frame in frames(record, only=range(0, 1000, 7), width=40):
        assert max(map(width_of, frame.narration + frame.picture)) <= 40
