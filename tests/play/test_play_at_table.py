"""`sevenup play` and `sevenup replay --step` at the full-screen table, through a real terminal."""

import re
import signal

import pytest
from support.command import FIRST_LEGAL, exported, sevenup, write_bot
from support.terminal import CARD, Terminal, shown

from sevenup_cli.games.game import winner
from sevenup_cli.play.saved_game import saved_files

pytestmark = pytest.mark.slow

ENTER, LEFT, RIGHT, BACKSPACE, HOME, END = "\r", "\x1b[D", "\x1b[C", "\x7f", "\x1b[H", "\x1b[F"
BUTTONS = r"\[(?:q )?quit\]"
NOT_A_TURN = "Pass the keyboard|Play again|for the next game"
SIZES = [(60, 20), (80, 24), (120, 40)]


class Table(Terminal):
    def settle(self):
        """Wait until the keys pressed so far have had their effect. Returns whether it is then someone's turn."""
        self.press("~")
        is_turn = self.wait_for(f"> ~_|{NOT_A_TURN}")[0] == "> ~_"
        if is_turn:
            self.press(BACKSPACE)
            self.wait_for("> ~_", gone=True)
        return is_turn

    def type(self, keys):
        self.press(keys)
        self.settle()
        return self.screen

    def play_out(self):
        """Take the first legal move at every turn. Returns the screen at the end of the game."""
        while not re.search(NOT_A_TURN, self.screen):
            self.type(f"1{ENTER}")
        self.wait_for(f"(?s)(Play again|for the next game).*{BUTTONS}")
        return self.screen

    @property
    def cards(self):
        """The screen without its title, message, prompt and buttons."""
        return self.screen.splitlines()[1:-4]


@pytest.fixture
def play(terminal):
    def start(words="", size=(80, 24), **env):
        table = terminal(f"play --pace 0 {words}", size, Table, **env)
        table.wait_for(BUTTONS)
        table.settle()
        return table

    return start


def verdict(game):
    name = game["seats"][winner(game["ending"], game["places"])]
    return "You win!" if name == "Player" else f"{name} wins."


@pytest.mark.parametrize("size", SIZES, ids=str)
@pytest.mark.parametrize("variant", ["holdup", "lineup"])
def test_enter_alone_pplays_a_game_to_its_end_and_the_result_stays(play, variant, size):
    table = play(f"--variant {variant} --seed 1 --out run", size)
    assert "Be first to" in table.screen
    while "Play again?" not in table.screen:
        assert "╭───" in table.screen, "the cards fit"
        table.type(ENTER)
    (game,) = exported("run")
    assert verdict(game) in table.screen
    table.press("n")
    assert verdict(game) in table.finish()
    assert not saved_files()


def test_a_game_without_a_single_choice_still_waits_for_each_card(play):
    table = play("--seed 22 --out run")
    turns = 0
    while "Play again?" not in table.screen:
        assert re.search("Enter (passes|plays .* your only card)", table.screen)
        table.type(ENTER)
        turns += 1
    (game,) = exported("run")
    assert turns >= len(game["moves"]) // 4
    assert "You never had a choice. You were unlucky with the cards." in table.screen
    rivals_cards = {shown(card) for card in game["deck"] if card not in game["moves"]}
    assert rivals_cards <= set(re.findall(CARD, table.screen)), "the hands are shown"


def test_auto_makes_the_forced_moves(play):
    assert "Play again?" in play("--seed 22 --auto").screen


def test_a_game_that_ends_before_your_turn_waits_for_a_key(terminal):
    words = "play --pace 0 --variant lineup --rule max_turns=1 --best-of 3 --dealer random --seed 3"
    table = terminal(words, kind=Table)
    table.wait_for("Press a key to see the result")
    table.press("x")
    table.wait_for("Turn limit: nobody wins")


def test_cards_are_laid_with_the_arrows_the_mouse_or_by_typing(play):
    table = play("--seed 1 --auto --out run", (120, 40))
    first = re.search(f"Enter plays ({CARD})", table.type(RIGHT))[1]
    second = re.search(f"Enter plays ({CARD})", table.type(RIGHT))[1]
    assert first != second and f"Enter plays {first}" in table.type(LEFT)
    assert "'banana' is not a card" in table.type(f"banana{ENTER}")
    assert "You cannot pass" in table.type(f"pass{ENTER}")
    laid = [second]
    table.type(RIGHT + ENTER)

    laid.append(re.search(f"Enter plays ({CARD})", table.type(LEFT))[1])
    table.click(laid[-1], line=max(y for y, row in enumerate(table.cells.display) if f"┃{laid[-1]}" in row))
    table.settle()

    table.click("[hint]")
    laid.append(table.wait_for(rf"Hint: play ({CARD})\. It \w+")[1])
    table.wait_for(rf"Chance to win: {laid[-1]} \d+%")
    table.type(laid[-1].lower() + ENTER)
    table.play_out()
    (game,) = exported("run")
    yours = {shown(card) for card in game["deck"][::4]}
    assert [card for card in map(shown, game["moves"]) if card in laid] == laid and set(laid) <= yours


def test_rivals_cards_arrive_one_at_a_time_and_a_key_skips_the_wait(terminal):
    table = terminal("play --seed 1 --pace 1h", kind=Table)
    table.wait_for(rf"to play\.\.\.(?s:.*){BUTTONS}")
    assert "played" not in table.screen
    table.press(" ")
    table.wait_for("Enter (plays|passes)|Pick a")
    table.type("")
    assert table.screen.count("╔") == 1, "the latest card is marked"
    table.press(f"1{ENTER}")
    table.wait_for(r"Ada to play\.\.\.")
    table.press(f"quit{ENTER}")
    assert "Goodbye." in table.finish()


def test_the_table_follows_a_resize(play):
    table = play("--seed 1")
    usual = table.screen
    table.resize(120, 40)
    table.wait_for("╭─────╮")
    table.resize(40, 10)
    table.wait_for("Make the window at least 60 by 20")
    table.resize(80, 24)
    table.wait_for(re.escape(usual))


def test_no_key_makes_a_move_while_the_table_is_hidden(play):
    table = play("lineup --seed 3")
    before = table.screen
    table.resize(50, 18)
    table.wait_for("Make the window")
    table.press(f"{ENTER}s{ENTER}~")
    table.wait_for("~")
    table.resize(80, 24)
    table.wait_for("> ~_")
    assert table.type(BACKSPACE) == before


def test_a_space_that_was_meant_to_skip_the_wait_makes_no_move(play):
    table = play("lineup --seed 3")
    before = table.screen
    table.press(" ~")
    table.wait_for("> ~_")
    assert table.type(BACKSPACE) == before


def test_the_level_is_shown_with_how_to_change_it(play):
    table = play("--seed 1 --level easy")
    assert "4 seats, level easy" in table.screen
    assert "The level is easy. To change it, quit" in table.type(f"level hard{ENTER}")
    assert "menu" not in table.type(f"banana{ENTER}") + table.type(f"99{ENTER}")


def test_the_help_and_the_rules_are_pages(play):
    table = play("--seed 1", (60, 20))
    cards = table.cards
    for word, phrase in (("?", "take back your last choice"), ("rules", "also called Sevens")):
        table.press(word + ENTER)
        table.wait_for(phrase)
        table.type(" ")
        assert table.cards == cards


def test_the_key_that_closes_a_page_is_the_start_of_what_is_typed(play):
    table = play("--seed 1 --auto")
    cards = table.cards
    table.press(f"help{ENTER}")
    table.wait_for("Press Enter to go back")
    assert "Hint: play" in table.type(f"hint{ENTER}")
    table.press(f"help{ENTER}")
    table.wait_for("Press Enter to go back")
    assert "Hint: play" in table.type(ENTER), "Enter only closes the page, although a move is selected"
    table.type(f"rules{ENTER}1{ENTER}")
    assert table.cards != cards and "You played" in table.screen


@pytest.mark.parametrize("size", SIZES[:2], ids=str)
def test_the_opening_card_is_named_and_a_hint_leaves_the_cards_in_sight(play, size):
    table = play("--seed 1 --auto", size)
    assert "7♥ starts." in " ".join(table.screen.split()) and "╭───" in table.screen
    assert "Hint: play" in table.type(f"hint{ENTER}") and "╭───" in table.screen


def test_q_does_not_quit_while_you_have_a_queen(play):
    table = play("--seed 1 --auto")
    table.press("Q")
    table.wait_for("> Q_")
    assert "for quit" not in table.screen
    assert re.search(r"For the Queen Q., type q[cdhs]\. To leave, type quit", table.type(ENTER))


def test_a_bare_play_offers_the_saved_games(play, terminal):
    sevenup("play", "--rounds", 9, "--seed", 1, input="1\n" * 22)
    sevenup("play", "lineup", "--seed", 1, input="1\n")

    def answer(keys):
        table = terminal("play --pace 0", kind=Table)
        table.wait_for("Your choice:")
        table.press(keys + ENTER)
        return table

    table = answer("what")
    table.wait_for(r"(?s)1\) lineup, 2 players.*2\) holdup, 4 players, round [2-8] of 9.*not one of.*choice:")
    table.press(f"2{ENTER}")
    table.wait_for("(?s)Round [2-8] of 9.*Welcome back")
    table.press(f"quit{ENTER}")
    table.finish()

    table = answer("new")
    table.wait_for("Be first to")
    table.press(f"quit{ENTER}")
    table.finish()
    assert len(saved_files()) == 2

    table = answer("delete 1")
    table.wait_for("(?s)You have 1 saved game.*choice:")
    table.press(ENTER)
    table.wait_for("(?s)lineup.*Welcome back")


@pytest.mark.parametrize("rivals", ["--level easy", "./mine ./mine --sandbox off --move-time 60s"])
def test_undo_and_continue_change_nothing_else(play, rivals):
    write_bot("mine")
    sevenup("play", *rivals.split(), "--seed", 5, "--out", "unbroken", input="1\n" * 60)
    table = play(f"{rivals} --seed 5 --auto --out run")
    assert "nothing to undo" in table.type(f"undo{ENTER}")
    table.type(f"1{ENTER}")
    cards = table.cards
    table.type(f"2{ENTER}")
    assert table.cards != cards
    assert "taken back" in table.type(f"u{ENTER}")
    assert table.cards == cards
    table.press(f"quit{ENTER}")
    assert "sevenup play --continue" in table.finish()

    table = play("--continue --auto")
    assert table.cards == cards
    table.play_out()
    table.press("q")
    table.finish()
    assert exported("run") == exported("unbroken")
    assert not saved_files()


def test_a_series_of_rounds_keeps_its_score_sheet_across_a_quit(play):
    table = play("--rule scoring=pips --rounds 2 --seed 1 --auto --name Zoë", (60, 20))
    assert "Each card left costs its rank" in " ".join(table.screen.split())
    assert "scoring=pips, level medium Round 1 of 2" in " ".join(table.screen.split())
    assert re.search(r"\d+ (points )?in hand$", table.screen)
    first = re.search(r"You +(\d+) +\1\n", table.play_out())[1]
    table.press("q")
    table.finish()

    table = play("--continue --auto", (60, 20))
    assert "Round 2 of 2" in table.screen
    table.play_out()
    table.press("q")
    end = table.finish()
    sheet = {name: list(map(int, cells)) for name, *cells in re.findall(r"(?m)^(\w+) +(\d+) +(\d+) +(\d+)$", end)}
    assert sheet["You"][0] == int(first) and len(sheet) == 4
    assert all(one + two == total for one, two, total in sheet.values())
    assert re.search(f"{min(sheet, key=lambda name: sheet[name][2])} wins? the series", end)


def test_a_review_shows_costly_moves_and_then_you_can_play_again(play):
    table = play("--seed 7 --auto --out run")
    found = int(re.search(r"The review found (\d+) costly move", table.play_out())[1])
    found = min(found, 3)
    table.press("r")
    for number in range(1, found + 1):
        table.wait_for(rf"(?s)Review: {number} of {found}.*You chose {CARD}\. Better was {CARD}, which")
        table.press(ENTER)
    table.wait_for("Play again")
    table.press("y")
    table.wait_for(r"\[undo\]")
    table.play_out()
    first, second = exported("run")
    assert first["deck"] != second["deck"]


def test_two_people_never_see_each_others_hands(play):
    table = play("human --players 3 --name Ann --name Bob --seed 2 --out run", (120, 40))
    seen = []
    while "Play again?" not in table.screen:
        holder = table.wait_for(r"Pass the keyboard to (\w+)")[1]
        seen.append((None, set(re.findall(CARD, table.screen))))
        table.press(ENTER)
        table.wait_for(f"{holder}: ")
        seen.append((holder, set(re.findall(CARD, table.type("")))))
        table.type(f"1{ENTER}")
    (game,) = exported("run")
    hands = {name: set(map(shown, game["deck"][seat::3])) for seat, name in enumerate(game["seats"])}
    sevens = {shown(f"7{suit}") for suit in "CDHS"}
    for (_, public), (holder, visible) in zip(seen[::2], seen[1::2], strict=True):
        assert visible - public <= hands[holder]
        laid = [card for card in map(shown, game["moves"]) if card != "pass"]
        assert public - sevens <= set(laid[: len(public)]), "a hand is in sight while the keyboard is passed"
    assert {holder for holder, _ in seen} == {None, "Ann", "Bob"}
    assert hands["Ann"] <= set().union(*(visible for holder, visible in seen if holder == "Ann"))


def test_a_bot_that_crashes_is_marked_and_stays_out_after_a_continue(play):
    write_bot("faulty", FIRST_LEGAL.replace('message["legal"][0]', "sys.exit(7)"))
    table = play("./faulty --seed 2 --auto --sandbox off --move-time 60s")
    while "faulty*" not in table.screen:
        table.type(f"1{ENTER}")
    cards = table.cards
    table.press("\x04")
    table.finish()
    write_bot("faulty")
    table = play("--continue --auto")
    assert table.cards == cards
    assert re.search(r"You win!(?s:.*)Why faulty forfeited: .*7", table.play_out())


@pytest.mark.parametrize(("ending", "status"), [("ctrl-c", 130), ("sigterm", 143)])
def test_an_interruption_restores_the_terminal_and_keeps_the_game(play, ending, status):
    table = play("--seed 1 --auto")
    table.type(f"1{ENTER}")
    cards = table.cards
    if ending == "ctrl-c":
        table.press("\x03")
    else:
        table.child.kill(signal.SIGTERM)
    assert table.finish(status).endswith("Stopped.")
    assert play("--continue --auto").cards == cards


def test_ctrl_c_does_not_wait_for_a_bot_that_is_thinking(terminal):
    write_bot("slow", "import time\n" + FIRST_LEGAL.replace('message["legal"][0]', "time.sleep(3600)"))
    table = terminal("play ./slow --variant lineup --seed 1 --pace 0 --auto --sandbox off --move-time 1h", kind=Table)
    table.wait_for(BUTTONS)
    table.press(ENTER * 10)  # It may have a forced move or two before it is first asked.
    table.wait_for("slow to play")
    table.press("\x03")
    table.finish(130)


def test_ascii_and_no_color_are_obeyed(play):
    table = play("--seed 1 --ascii", NO_COLOR="1")
    assert table.raw.isascii() and ".---." in table.screen
    cells = [cell for row in table.cells.buffer.values() for cell in row.values()]
    assert {(cell.fg, cell.bg) for cell in cells} == {("default", "default")}


def test_no_colour_depends_on_the_terminals_own(play):
    table = play("--seed 1")
    cells = [cell for row in table.cells.buffer.values() for cell in row.values() if cell.data.strip()]
    assert all("default" not in (cell.fg, cell.bg) and cell.fg != cell.bg for cell in cells)


@pytest.mark.parametrize("variant", ["holdup", "lineup"])
def test_a_replay_steps_forward_and_back(terminal, variant):
    sevenup("play", "--variant", variant, "--seed", 1, "--out", "run", input="1\n" * 200)
    (game,) = exported("run")
    last = len(game["moves"])
    table = terminal("replay run --step --move 5", (60, 20))
    table.wait_for(f"(?s)Move 5 of.*{BUTTONS}")
    fifth = table.screen
    for keys, expected in ((RIGHT, "Move 6 of"), (LEFT, re.escape(fifth)), (HOME + LEFT, "The cards are dealt")):
        table.press(keys)
        table.wait_for(expected)
    table.press(END + RIGHT)
    table.wait_for(f"(?s)Move {last} of {last}.*Places: ")
    table.press("q")
    assert "Places: " in table.finish()
