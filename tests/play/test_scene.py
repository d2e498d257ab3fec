"""What the full-screen table paints, at each size."""

import re
from dataclasses import replace

import pytest
from support.people import AWKWARD_NAMES
from support.playing import play, random_positions, stacked_holdup, stacked_lineup, table

from sevenup_cli.drawing.canvas import Position
from sevenup_cli.drawing.looks import LOOKS, drawing_for
from sevenup_cli.drawing.pictures import wrapped
from sevenup_cli.games.cards import DECK
from sevenup_cli.games.holdup import PASS
from sevenup_cli.play.screen import MESSAGE_LINES, Key, Scene
from sevenup_cli.play.screen_game import Picker

TABLES = [
    *(table("holdup", players) for players in (2, 3, 4, 6, 7, 12)),
    *(table("holdup", players, decks=2) for players in (2, 3, 4)),
    *(table("lineup", players) for players in (2, 3, 4)),
]
USUAL_NAMES = [f"Player {number}" for number in range(1, 13)]


def painted(setup, position, size, unicode=True, names=USUAL_NAMES):
    names = names[: setup.players]
    scene = Scene(setup=setup, names=names, unicode=unicode, title="", message=lambda drawing: [], position=position)
    return scene.paint(*size)


def text_on(canvas):
    return "\n".join("".join(cell.text for cell in row).rstrip() for row in canvas.lines())


def targets(canvas):
    return {cell.target for cells in canvas.lines() for cell in cells}


@pytest.mark.parametrize("size", [(60, 20), (80, 24), (120, 40), (60, 50), (200, 20)], ids=str)
@pytest.mark.parametrize("setup", TABLES, ids=str)
def test_at_every_size_each_move_can_be_clicked(setup, size):
    for game in random_positions(setup, 1):
        if game.legal and len(game.moves) in (0, 9, 40):
            seen = game.observe(game.seat)
            names = AWKWARD_NAMES if len(game.moves) == 9 else USUAL_NAMES
            canvas = painted(setup, Position(seen, seen.seat, selected=game.legal[0]), size, names=names)
            assert {*game.legal, *getattr(seen, "hand", ())} - {PASS} <= targets(canvas), text_on(canvas)


@pytest.mark.parametrize("setup", [table("holdup", 2), table("holdup", 2, decks=2), table("holdup", 4)], ids=str)
def test_a_covered_hand_looks_the_same_whatever_it_holds(setup):
    seat = 0
    hands = [next(random_positions(setup, seed)) for seed in range(30)]
    pictures = {
        tuple(map(tuple, painted(setup, Position(game.observe(seat), covered=True), (60, 20)).lines()))
        for game in hands
        if game.seat == seat
    }
    assert len(pictures) == 1


def test_every_card_of_a_long_fan_can_be_read():
    game = stacked_holdup(["TC TD TH TS 7H", ""])
    text = text_on(painted(table("holdup", 2), Position(game.observe(0)), (60, 20), unicode=False))
    assert re.findall(r"\|(10|[2-9AJQK])", text).count("10") == 4
    assert len(re.findall(r"\|(?:10|[2-9AJQK])", text)) == len(re.findall(r"\|[CDHS]", text)) == 26


def test_open_hands_show_every_card():
    setup = table("holdup", 4)
    game = next(random_positions(setup, 0))
    everyone = tuple(map(game.observe, range(4)))
    for size in ((60, 20), (120, 40)):
        text = text_on(painted(setup, Position(everyone[0], everyone=everyone), size, unicode=False))
        assert text.isascii() and all(card.replace("T", "10") in text for card in DECK)


@pytest.mark.parametrize("art", [looks.art for looks in LOOKS.values()])
def test_the_primer_fits_the_smallest_screen(art):
    assert len(wrapped(art.primer, 58)) <= MESSAGE_LINES


@pytest.mark.parametrize(
    ("top", "obvious"), [("KS", "stock"), ("2S", "discard"), ("3S", None)], ids=["useless", "lacked", "flips a slot"]
)
def test_enter_alone_takes_a_pile_only_where_that_is_plainly_right(top, obvious):
    seen = play(stacked_lineup(["", ""], "QS KH"), "stock stock").observe(0)
    seen = replace(seen, discard=(top,), lineups=((3,), ()))
    assert Picker(drawing_for(table("lineup", 2), ["Ann", "Bob"]), seen).press(Key("enter")) == obvious


def test_at_a_real_choice_the_first_enter_only_selects():
    game = play(stacked_holdup(["7H", "8H 7S"]), "7H")
    picker = Picker(drawing_for(table("holdup", 2), ["Ann", "Bob"]), game.observe(1))
    assert [picker.press(Key("enter")) for _ in range(2)] == [None, game.legal[0]]


def test_in_a_row_of_one_line_the_latest_card_is_in_brackets():
    game = play(stacked_holdup(["7H", "8H"], decks=2), "7H 8H")
    assert "7♥ [8♥]" in text_on(painted(table("holdup", 2, decks=2), Position(game.observe(0)), (60, 20)))
