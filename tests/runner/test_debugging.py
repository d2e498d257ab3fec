"""`replay --bot` and docs/reference/debugging.md: a breakpoint gives a usable prompt in a real terminal."""

import os
import re
from pathlib import Path

import pexpect
import pytest
from support.command import FIRST_LEGAL, sevenup, write, write_bot
from support.examples import commands, run
from support.manual import blocks
from support.registry import serving, use_only
from support.terminal import in_terminal

from sevenup_cli import read_games

pytestmark = pytest.mark.slow

PAGE = "debugging.md"
PROMPT = "(Pdb) "


@pytest.fixture(scope="module")
def replay(tmp_path_factory):
    """The words that feed a stored game to the bot in the folder `mine`."""
    run_folder = tmp_path_factory.mktemp("debugging") / "run"
    sevenup("match", "random", "greedy", "--deals", 1, "--seed", 1, "--out", run_folder)
    return ["replay", str(run_folder), "--bot", "mine", "--seat", "0"]


def class_bot():
    (source,) = blocks(PAGE, "python")
    write_bot("mine", source, "python: bot.py:Mine\n")
    return "observation.legal"


def starter():
    sevenup("new-bot", "mine", "--lang", "python")
    program = Path("mine/bot.py")
    source, changes = re.subn(r"(?m)^    return max\(legal", "    breakpoint()\n\\g<0>", program.read_text())
    assert changes == 1
    program.write_text(source)
    return "legal"


@pytest.mark.parametrize("write_mine", [class_bot, starter])
def test_a_breakpoint_gives_a_usable_prompt(replay, write_mine):
    legal = write_mine()
    with in_terminal(replay) as terminal:
        terminal.delaybeforesend = None
        terminal.expect_exact(f"> {Path('mine/bot.py').resolve()}(")
        terminal.expect_exact(PROMPT)
        terminal.sendline(f"print('moves:', *{legal})")
        terminal.expect(r"moves: \w\w \w\w")
        terminal.expect_exact(PROMPT)
        terminal.sendline("n")
        while terminal.expect_exact([PROMPT, "It chose differently at"]) == 0:
            terminal.sendline("c")
        terminal.expect(pexpect.EOF)
    assert terminal.exitstatus == 0


def test_move_stops_at_that_move_only(replay):
    class_bot()
    *_, last = (decision for decision in next(read_games(replay[1])).decisions() if decision.seat == 1)
    done = sevenup(*replay[:4], "--move", last.number, input="p len(observation.events)\nc\n", fork=True)
    assert done.stderr.count(PROMPT) == 2 and f"{PROMPT}{last.number - 1}\n" in done.stderr
    assert "seat 1," in done.stdout and f"Move {last.number}: played {last.move}, now plays" in done.stdout


def test_a_move_that_was_no_choice_is_refused_with_those_that_were(replay):
    class_bot()
    assert re.search(r"not a choice of seat 0\. Those that were: \d+, ", sevenup(*replay, "--move", 1, status=2).stderr)


@pytest.mark.parametrize("write_mine", [class_bot, starter])
def test_quitting_the_debugger_is_no_crash(replay, write_mine):
    write_mine()
    done = sevenup(*replay, input="q\n")
    assert done.stdout.endswith("Stopped.\n") and "Traceback" not in done.stderr


def test_a_bot_with_other_options_takes_the_seat_of_its_name(replay):
    write_bot("greedy")
    assert "where greedy sat" in sevenup(*replay[:2], "--bot", "./greedy@depth=3").stdout


def test_ctrl_c_at_the_prompt_ends_the_replay(replay):
    class_bot()
    with in_terminal(replay) as terminal:
        terminal.expect_exact(PROMPT)
        terminal.sendintr()
        terminal.expect(pexpect.EOF)
    assert terminal.exitstatus == 130


def test_a_sandboxed_bot_is_not_given_the_keyboard(replay, each_sandbox):
    class_bot()
    done = sevenup(*replay, "--sandbox", "required", input="p 6 * 7\n", status=1)
    assert "BdbQuit" in done.stderr and f"{PROMPT}42" not in done.stderr


def test_a_sandboxed_bot_gets_no_terminal_and_no_file_that_it_names(replay, each_sandbox):
    note = write("private/note.txt", "secret").resolve()
    report = "print('\\x1b[31m', any(map(os.isatty, range(50))), not os.system('cat ' + sys.argv[1]), file=sys.stderr)"
    write_bot("mine", f"import os, sys\n{report}\n{FIRST_LEGAL}", f"command: python3 bot.py {note}\n")
    with in_terminal([*replay, "--sandbox", "required"]) as terminal:
        shown = terminal.read()
    assert terminal.exitstatus == 0 and "\\x1b[31m False False" in shown


def test_a_traceback_is_not_followed_by_a_claim_that_stderr_is_empty(replay):
    write_bot("mine", FIRST_LEGAL.replace('["legal"]', '["legl"]'))
    shown = sevenup(*replay, status=1, fork=True).stderr
    assert "KeyError: 'legl'" in shown and "stderr is shown above" in shown and "empty" not in shown


def test_a_bots_packages_can_be_fetched_and_the_flag_is_named(replay, monkeypatch, tmp_path):
    write(write_bot("mine", "import deck\n" + FIRST_LEGAL) / "requirements.txt", "deck\n")
    assert "add --fetch" in sevenup(*replay, status=2).stderr
    with serving() as registry:
        use_only(registry.url, monkeypatch, tmp_path)
        registry.add_wheel("deck", "1.0")
        assert "It chose differently at" in sevenup(*replay, "--fetch").stdout
    assert sorted(os.listdir("mine")) == ["bot.py", "bot.yaml", "requirements.txt"]


def test_the_pages_commands_work():
    *_, fed = (run(words) for words in commands(PAGE))
    assert "differently at 0 of" in fed
