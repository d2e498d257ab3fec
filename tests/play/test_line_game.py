"""The game in lines of text, with a script at the keyboard."""

import re
from contextlib import suppress

import pytest
from support.people import AWKWARD_NAMES, CLEAR, NAMES, Script
from support.playing import Crasher, deal, table
from wcwidth import wcswidth

from sevenup_cli.engine.evaluation import hint
from sevenup_cli.games.game import winner
from sevenup_cli.play.front_end import Progress, Quit, Seating, Start, Undo
from sevenup_cli.play.line_game import LineGame
from sevenup_cli.play.session import Attempt, PersonPlayer, RepeatingBot
from sevenup_cli.referee.referee import referee
from sevenup_cli.strategies.builtins import new_strategy


@pytest.fixture(autouse=True)
def _no_review(monkeypatch):
    """A review takes far longer than a game, and the tests of the command cover it."""
    monkeypatch.setattr(LineGame, "_show_review", lambda self, review: None)
    monkeypatch.setattr("sevenup_cli.play.line_game.GameReview", lambda seating, record: None)


def sit_down(setup, console, people=(0,), names=NAMES, seed=0, others=None, past=Progress()):  # noqa: B008
    """Play one game to its end, and return its record. `others` fills some seats, and `random` takes the rest."""
    names = tuple(names[: setup.players])
    seating, front_end = Seating(setup, names, names, people), LineGame(console)
    attempt = Attempt(seating, past, front_end, pause_bots=lambda: None)
    players = []
    for seat in range(setup.players):
        bot = (others or {}).get(seat) or new_strategy("random", setup, {})
        players.append(PersonPlayer(attempt) if seat in people else RepeatingBot(attempt, bot, rehearses=False))
    dealt = deal(setup, seed)
    front_end.begin(seating, Start.FIRST_GAME)
    record = referee(dealt.new_game(), players, dealt.seeds(0), list(names), watch=attempt.watch)
    front_end.conclude(attempt.live, record)
    return record


@pytest.mark.parametrize("unicode", [True, False])
@pytest.mark.parametrize(
    "setup",
    [
        *(table("holdup", players, decks=2, finish="last") for players in (2, 3, 4, 5, 8, 12)),
        table("holdup", 12),
        table("holdup", 6),
        table("lineup", 2),
        table("lineup", 4, chain=True),
    ],
    ids=str,
)
def test_every_turn_and_the_result_fit_the_screen(setup, unicode):
    console = Script(unicode=unicode)
    sit_down(setup, console, names=AWKWARD_NAMES, seed=int(unicode))
    for text in console.shown[:-2] + console.shown[-1:]:  # The last hands may scroll away.
        assert len(text.split("\n")) <= 23, text  # The prompt takes the last line.
        assert all(0 <= wcswidth(row) < 80 for row in text.split("\n")), text
    assert "\x1b" not in console.text
    assert console.text.isascii() != unicode


@pytest.mark.parametrize("variant", ["holdup", "lineup"])
def test_lines_are_wrapped_to_a_narrow_terminal(variant):
    console = Script("help", "rules", "nonsense", width=41)
    sit_down(table(variant, 3), console)
    assert max(map(len, console.text.splitlines())) <= 41


@pytest.mark.parametrize("variant", ["holdup", "lineup"])
def test_help_rules_and_mistakes_cost_no_turn(variant):
    setup, console = table(variant, 2), Script("help", "RULES", "nonsense", "", "99")
    assert sit_down(setup, console) == sit_down(setup, Script())
    for phrase in (
        "leave the game",
        " ".join(setup.variant.explanation.split()[:6]),
        "'nonsense' is not a",
        "Your moves are numbered",
    ):
        assert phrase in console.text


@pytest.mark.parametrize("people", [(0,), (0, 1)])
@pytest.mark.parametrize("typed", [" Quit ", "exit", None])
def test_quit_and_the_end_of_input_leave_at_any_prompt(typed, people):
    with pytest.raises(Quit):
        sit_down(table("holdup", 2), Script(typed), people)


@pytest.mark.parametrize("variant", ["holdup", "lineup"])
def test_q_quits_only_if_it_cannot_mean_a_queen(variant):
    outcomes = set()
    for seed in range(40):
        console = Script("Q", then=None)
        with suppress(Quit):
            sit_down(table(variant, 4), console, seed=seed)
        if "Your move" in console.text:
            has_queen = bool(re.search(r"(Your hand:.*|Discard: )Q[CDHS]", console.text))
            assert ("For the Queen" in console.text) == has_queen
            assert console.text.count("Your move") == 1 + has_queen
            outcomes.add(has_queen)
    assert outcomes == {True, False}


def test_the_loser_is_named_only_where_play_goes_on_to_one():
    losers = set()
    for seed in range(6):
        console = Script()
        record = sit_down(table("holdup", 3, finish="last"), console, seed=seed)
        loser = record.places.index(3)
        assert (f"{NAMES[loser]} is the loser." if loser else "You are the loser.") in console.shown[-1]
        losers.add(loser)
    assert losers > {0}
    console = Script()
    sit_down(table("holdup", 3), console)
    assert "loser" not in console.text


def test_a_hint_gives_a_move_its_reason_and_the_chances():
    setup, console = table("holdup", 4), Script("hint")
    record = sit_down(setup, console)
    first_choice = next(decision for decision in record.decisions() if decision.seat == 0)
    advice = hint(first_choice.observation)
    card = advice.move.replace("T", "10")
    reason = re.sub(r"\bT(?=[CDHS]\b)", "10", advice.reason)
    number = first_choice.observation.legal.index(advice.move) + 1
    assert f"Hint: play {card} (number {number}). It {reason}." in " ".join(console.text.split())
    assert f"Chance to win: {card} {advice.prospects[advice.move]:.0%}, " in console.text


def test_a_hint_at_a_table_that_counts_points_gives_the_fewest_first():
    console = Script("hint")
    sit_down(table("holdup", 4, scoring="pips"), console)
    points = [float(number) for number in re.findall(r"\d+\.\d", re.search("points to expect.*", console.text)[0])]
    assert len(points) > 1 and points == sorted(points) and points[0] > 1


@pytest.mark.parametrize(
    ("typed", "pile"),
    [
        ("draw", "stock"),
        ("Draw from the stock", "stock"),
        ("take", "discard"),
        ("take the discard, 9h", "discard"),
        ("draw the discard", "discard"),
    ],
)
def test_a_menu_takes_its_own_words(typed, pile):
    record = sit_down(table("lineup", 2, max_turns=12), Script(typed))
    assert next(decision.move for decision in record.decisions() if decision.seat == 0) == pile


def test_undo_goes_back_to_your_own_last_choice():
    console = Script("undo", "1", "1", "u")
    with pytest.raises(Undo) as raised:
        sit_down(table("lineup", 2), console, people=(0, 1))
    assert "nothing to undo" in console.text
    assert raised.value.choice[:2] == (1, 1)


def test_a_bot_that_no_longer_starts_forfeits_only_after_the_moves_that_are_past():
    setup = table("holdup", 2)
    past = Progress(tuple(sit_down(setup, Script()).moves[:20]))
    record = sit_down(setup, Script(), others={1: Crasher()}, past=past)
    assert tuple(record.moves[:20]) == past.moves
    assert [(fault.kind, fault.turn >= 20) for fault in record.faults] == [("startup", True)]


def test_a_hand_is_shown_only_after_its_owner_has_taken_the_keyboard():
    console = Script()
    record = sit_down(table("holdup", 3), console, people=(0, 1))
    screens, holder = console.text.split(CLEAR), None
    for screen in screens:
        if handover := re.fullmatch(
            r"(?s)\s*(?:Seven Up.*\n)?Pass the keyboard to (\w+), then press Enter. \n", screen
        ):
            assert handover[1] != holder
            holder = handover[1]
        else:
            assert set(re.findall(r"(\w+), your move", screen)) == {holder}
    assert len(screens) > 4
    assert console.text.count("Places:") == 1
    assert f"{NAMES[winner(record.ending, record.places)]} wins." in console.shown[-1]


def test_with_nothing_to_hide_people_share_one_screen_and_hear_each_move_once():
    console = Script()
    record = sit_down(table("lineup", 3), console, people=(0, 2))
    assert CLEAR not in console.shown
    assert console.text.count(" drew ") + console.text.count(" picked up ") == len(record.moves)
    assert console.text.count("Places:") == 1


def test_a_person_is_told_of_an_opponents_forfeit():
    console = Script()
    sit_down(table("holdup", 2), console, others={1: Crasher()})
    assert "Bob forfeited" in console.shown[0]
    assert "You win!\nBob forfeited" in console.shown[-1]
