"""`sevenup play --plain`, through a real terminal of 80 by 24."""

import re
import shlex

import pexpect
import psutil
import pytest
from support.command import FIRST_LEGAL, exported, sevenup, wait_until, write_bot
from support.terminal import CARD, Terminal, shown

from sevenup_cli.games.game import winner

pytestmark = pytest.mark.slow

MOVE, HANDOVER, NEXT_GAME = "or quit): ", "then press Enter. ", "or type quit. "
PROMPTS = [MOVE, HANDOVER, NEXT_GAME, "(yes or no): ", "or review): "]


class LineTerminal(Terminal):
    """`asked` is the prompt at which the game waits, or None once it has ended."""

    def read(self, in_sight=True):
        """The text up to the next prompt, all of which must be in sight on the screen."""
        self.asked = [*PROMPTS, None][self.child.expect_exact([*PROMPTS, pexpect.EOF])]
        fresh = self.child.before + (self.asked or "")
        self.feed(fresh)
        text = re.sub(r"\x1b\[\??\d*[a-zA-Z]|\r", "", fresh.rpartition("\x1b[2J")[2])
        said = re.sub(r"\A.*\n", "", text)  # The first line is the echo of what was typed, or blank.
        assert not in_sight or "\n".join(row.rstrip() for row in said.split("\n")).strip() in self.screen, text
        return text

    def type(self, line, in_sight=True):
        self.child.sendline(line)
        return self.read(in_sight)

    def answer(self, in_sight=True):
        return self.type("1" if self.asked == MOVE else "", in_sight)

    def play_out(self, status=0):
        """Take the first move until the command ends. Returns the last screen of the game, and what follows it."""
        before = ""
        while self.asked:
            before = self.screen
            self.answer()
        return before + self.finish(status)


@pytest.fixture
def sit(terminal):
    def sit_down(words="", size=(80, 24), flag="--plain", **env):
        game = terminal(f"play {flag} {words}", size, LineTerminal, **env)
        game.read(in_sight=size == (80, 24))
        return game

    return sit_down


def verdict(game):
    name = game["seats"][winner(game["ending"], game["places"])]
    return "You win!" if name == "Player" else f"{name} wins."


def test_a_whole_game_of_holdup_with_mistakes(sit):
    you = sit("--seed 1 --out 'my games'")
    assert "Be the first to play all your cards" in you.screen and "7♥ starts." in you.screen
    hand = you.screen.partition("Your hand:")[2].splitlines()[0]
    stuck = re.search(rf" ({CARD})(?: |$)", hand)[1]
    assert re.search(rf"{stuck} needs {CARD} first", you.type(stuck))
    assert "'banana' is not a card" in you.type("banana")
    assert "Your moves are numbered 1 to" in you.type("99")
    assert "You cannot pass" in you.type("pass")
    assert "explain the game" in you.type("help")
    assert "also called Sevens" in you.type("rules")
    assert hand in you.type("")
    hinted = re.search(rf"Hint: play ({CARD}) \(number \d\)", you.type("hint"))[1]
    assert f"[{hinted}]" in hand
    assert hinted not in you.type(hinted.lower()).partition("Your hand:")[2]
    end = you.play_out()
    (game,) = exported("my games")
    assert game["seats"] == ["Player", "Ada", "Ben", "Cleo"]
    assert verdict(game) in end
    again = shlex.split(re.search("To see it again: sevenup (.*)", end)[1])
    assert f"{game['seats'][game['places'].index(1)]} wins." in sevenup(*again, input="\n" * 200).stdout


def test_a_whole_game_of_lineup_with_mistakes(sit):
    you = sit("--variant lineup --seed 1 --out run")
    assert "Be the first to collect Ace to 7" in you.screen
    assert "'x' is not a pile" in you.type("x")
    assert "Your moves are numbered 1 to 2" in you.type("3")
    assert re.search(r"Hint: (draw from the stock|take the discard) \(number \d\)\. It ", you.type("hint"))
    assert "You picked up" in you.type("D")
    assert "You drew" in you.type("stock")
    end = you.play_out()
    (game,) = exported("run")
    assert game["moves"][0:7:2] == ["stock", "stock", "discard", "stock"]  # The first two had no discard to take.
    assert verdict(game) in end


def test_a_stalemate_is_explained(sit):
    assert "Stalemate: nobody wins. No card in the stock" in sit("--variant lineup --players 4 --seed 3").play_out()


def test_people_never_see_each_others_hands(sit):
    table = sit("human --players 3 --seed 2 --out run")
    seen, holder, handovers = [], None, 0
    while table.asked:
        if table.asked == HANDOVER:
            assert not re.search(CARD, table.screen.replace("7♥ starts.", ""))
            holder, handovers = re.search(r"keyboard to (Player \d)", table.screen)[1], handovers + 1
        elif table.asked == MOVE:
            hands = re.findall(r"Your hand:(.*?)\n\n", table.screen, re.DOTALL)
            seen.append((holder, set(re.findall(CARD, " ".join(hands)))))
        table.answer()
    (game,) = exported("run")
    deck = list(map(shown, game["deck"]))
    assert all(cards and cards <= set(deck[game["seats"].index(name) :: 3]) for name, cards in seen)
    assert handovers > 4
    assert table.raw.count("\x1b[3J") == 2 * handovers - 1, "the scrollback is wiped too"


def test_a_series_keeps_the_score(sit):
    end = sit("--players 2 --best-of 3 --seed 1 --out run").play_out()
    winners = [game["seats"][game["places"].index(1)] for game in exported("run")]
    assert f"after {len(winners)} games: You {winners.count('Player')}, Ada {winners.count('Ada')}." in end
    assert winners.count(winners[-1]) == 2
    assert ("You win the series!" if winners[-1] == "Player" else "Ada wins the series.") in end


@pytest.mark.parametrize("table", ["--players 12 --rule finish=last", "--players 2 --rule decks=2"])
def test_the_fullest_tables_fit_the_screen(sit, table):
    you = sit(f"{table} --best-of 3 --seed 1")
    while you.asked == MOVE:
        assert "Places:" in you.answer(in_sight=False) or "Your hand:" in you.screen
    assert "Places:" in you.screen and "Best of 3, after 1 game" in you.screen


def test_your_own_bot_plays_and_one_that_fails_is_explained(sit):
    write_bot("sound")
    write_bot("faulty", FIRST_LEGAL.replace('message["legal"][0]', '"joker"'))
    end = sit("./sound ./faulty --seed 2 --move-time 60s --sandbox off").play_out()
    assert "Why faulty forfeited: it played 'joker'" in end
    assert "3rd faulty" in end
    assert "sound forfeited" not in end


@pytest.mark.parametrize(("keys", "status", "farewell"), [("\x03", 130, "Stopped."), ("\x04", 0, "Goodbye.")])
def test_ctrl_c_and_ctrl_d_leave_cleanly(sit, keys, status, farewell):
    you = sit("--seed 1")
    # Python's line editor overlooks a signal that comes just between its prompt and its wait.
    wait_until(lambda: psutil.Process(you.child.pid).status() == psutil.STATUS_SLEEPING)
    you.child.send(keys)
    you.read()
    assert you.asked is None
    lines = you.finish(status).splitlines()
    assert farewell in lines and "The game is saved. To go on: sevenup play --continue --plain" in lines


@pytest.mark.parametrize(
    ("flag", "env", "colour", "symbols"),
    [
        ("", {}, True, True),
        ("", {"NO_COLOR": "1"}, False, True),
        ("", {"LC_ALL": "C", "TERM": "dumb"}, False, False),
        ("--ascii", {}, True, False),
    ],
)
def test_colour_and_symbols_only_where_they_are_wanted(sit, flag, env, colour, symbols):
    you = sit(f"--seed 1 {flag}", **env)
    assert (bool(re.search(r"\x1b\[\d+m", you.raw)), not you.raw.isascii()) == (colour, symbols)
    assert "Goodbye." in you.type("quit")


def test_a_line_can_be_edited_and_brought_back(sit):
    you = sit("--seed 1")
    assert "'banana' is not a card" in you.type("bnana" + "\x1b[D" * 4 + "a")
    assert "'banana' is not a card" in you.type("\x1b[A")


def test_a_small_terminal_gets_the_line_game_at_its_own_width(sit):
    you = sit("--seed 1", size=(56, 30), flag="")
    assert "Your hand:" in you.screen
    assert max(map(len, re.sub(r"\x1b\[\??\d*[a-zA-Z]", "", you.raw).splitlines())) < 56


def test_after_a_game_come_the_review_and_another_game(sit):
    you = sit("--seed 7 --out run")
    while you.asked == MOVE:
        you.answer()
    assert re.search(rf"Move \d+: You chose {CARD}\. Better was {CARD}", you.type("review", in_sight=False))
    assert "A new game." in you.type("yes")
    you.play_out()
    assert len(exported("run")) == 2


def test_a_game_that_was_played_again_can_be_continued(sit):
    you = sit("--seed 7")
    while you.asked == MOVE:
        you.answer()
    you.type("yes")
    position = you.answer().partition("\n")[2]
    you.type("quit")
    assert sit("--continue").screen.rstrip().endswith(position.strip())
