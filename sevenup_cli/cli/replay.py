"""`sevenup replay`."""

from pathlib import Path
from typing import Any

import click

from sevenup_cli.cli import console, options
from sevenup_cli.cli.terminal import Terminal
from sevenup_cli.errors import CheckFailed, InputError, about
from sevenup_cli.play.line_game import show_in_lines, step_in_lines
from sevenup_cli.referee.records import Record, setup_of, verify
from sevenup_cli.storage import games
from sevenup_cli.storage.games import verify_games
from sevenup_cli.util.text import count, plain, quote


@click.command()
@click.argument("path", metavar="RUN|FILE", type=options.PATH)
@click.option("--game", metavar="ID", help="Its id, or its number counting from 1.  [default: the first]")
@click.option(
    "--move", type=options.COUNT_FROM_ZERO, help="Show move N. With --step, start there. With --bot, stop there."
)
@click.option("--step", is_flag=True, help="Go through the game a move at a time, forward and back.")
@click.option("--plain", "plain_only", is_flag=True, help="Step in lines of text, not at the full-screen table.")
@options.ascii_only
@click.option("--verify", "verifying", is_flag=True, help="Referee every game again; exit 1 if any is wrong.")
@click.option("--bot", type=options.BOT, help="Ask this bot for each move, and show where it differs.")
@click.option("--seat", type=options.COUNT_FROM_ZERO, help="The seat that --bot takes, from 0.")
@click.option("--config", "file", type=options.PATH, metavar="FILE", help="Give --bot this tournament's limits.")
@click.option(
    "--sandbox", type=options.SANDBOX, help="For --bot.  [default: off; auto for --config or an imported entry]"
)
@options.fetch
def replay(path: Path, game: str | None, move: int | None, verifying: bool, bot: str | None, **flags: Any) -> None:
    """Show a recorded game, check every game, or let a bot play one again.

    With --bot there is no time limit, so you can use a debugger. Add --config to use a tournament's limits.

    \b
    Examples:
      sevenup replay runs/league --game 3 --step
      sevenup replay runs/league --game 3 --move 15
      sevenup replay games.jsonl --verify
      sevenup replay runs/league --game 3 --bot ./mine --seat 2
    """
    feeding = {name: flags.pop(name) for name in ("seat", "sandbox", "fetch", "file")}
    given = {"--seat": feeding["seat"] is not None, "--fetch": feeding["fetch"], "--config": feeding["file"]}
    for flag, is_given in given.items():
        if is_given and not bot:
            raise InputError(f"{flag} is for the bot that is fed the game. Add --bot BOT.")
    if verifying and bot:
        raise InputError("--verify checks the records, and --bot feeds one to a bot. Give one of them.")
    if move is not None and verifying:
        raise InputError("--move shows one move, but --verify checks whole games. Leave one out.")
    if verifying and game is None:
        _verify_all(path)
        return
    where, record = games.find_game(path, game)
    with about(f"{where}: game {quote(record.id)}", CheckFailed if verifying else InputError):
        verify(record)
    if verifying:
        console.say("1 game verified.")
    elif bot:
        from sevenup_cli.cli.replay_to_bot import feed

        feed(path, record, bot, move, **feeding)
    else:
        _show(record, move, **flags)


def _verify_all(path: Path) -> None:
    found = verify_games(path)
    for problem in found.problems:
        console.say(problem)
    if found.problems:
        raise CheckFailed(found.summary)
    console.say(found.summary)


def _show(record: Record, move: int | None, step: bool, plain_only: bool, ascii_only: bool) -> None:
    """Show the whole game, or one move with the position before it, or step through it from that move on."""
    last = len(record.moves)
    setup = setup_of(record)
    terminal = Terminal(ascii_only)
    if move is not None and move > last:
        raise InputError(f"--move: game {quote(record.id)} has {count(last, 'move')}. Give a number from 0 to {last}.")
    console.say(f"Game {plain(record.id)}: {setup}")
    if not step:
        show_in_lines(terminal, record, None if move is None else {move - 1, move})
    elif plain_only or not terminal.fits_table(setup.variant):
        step_in_lines(terminal, record, move or 0)
    else:
        from sevenup_cli.play.screen import full_screen
        from sevenup_cli.play.screen_game import step_through

        with full_screen(terminal.colour) as screen:
            left_at = step_through(screen, record, terminal.unicode, move or 0)
        show_in_lines(terminal, record, {left_at})
