"""`sevenup play`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from sevenup_cli.cli import console, options
from sevenup_cli.config.bot_words import Entry, bot_from_word, distinct, stand_ins
from sevenup_cli.config.model import Bot, Config
from sevenup_cli.config.tournament_file import with_entries
from sevenup_cli.drawing.picture import wrapped
from sevenup_cli.errors import InputError
from sevenup_cli.games.player import Player
from sevenup_cli.players.human import Human, Keyboard, Quit
from sevenup_cli.reports.matches import series_text
from sevenup_cli.tournament.run import Run, open_run
from sevenup_cli.tournament.series import HUMAN, Score, play_series


@click.command()
@click.argument("words", metavar="[BOT]...", type=options.BOT, nargs=-1)
@click.option("--players", type=options.COUNT, help="Seats, yours included.  [default: 4 at holdup, 2 at lineup]")
@options.series
@options.playing
@options.ascii_only
@click.option("--out", type=options.PATH, metavar="DIR", help="Keep the games here, for 'sevenup replay'.")
def play(
    words: tuple[str, ...],
    best_of: int | None,
    dealer: str | None,
    direction: str | None,
    ascii_only: bool,
    out: Path | None,
    **flags: Any,
) -> None:
    """Play a text game against these bots, or against sensible ones.

    The name 'human' seats another person at this keyboard. Type 'help' at any prompt.

    \b
    Examples:
      sevenup play
      sevenup play --variant lineup expert --best-of 3
      sevenup play human ./mine
    """
    config = options.overridden(Config(), **flags)
    players = config.players or (len(words) + 1 if words else config.variant.casual_seats)
    config.variant.full_rules(players, config.rules)
    if players <= len(words):
        raise InputError(f"you and {len(words)} more need {len(words) + 1} seats. Raise --players, or leave it out.")
    entries = _entries([HUMAN, *words, *stand_ins(config.variant, players - 1 - len(words))], config)
    config = with_entries(options.overridden(config, (), None, players=players), entries)
    series = options.series_of(best_of, dealer, direction)
    with open_run(config, out, console.warn, series=series) as run:
        try:
            _play(run, Score(series, max_games=None if best_of else 1), console.Terminal(ascii_only))
        except Quit:
            console.say("Goodbye.")
        if out and run.store.games():
            console.note(f"To see it again: sevenup replay {out} --game {run.store.games()}")


def _entries(words: Sequence[str], config: Config) -> list[Entry]:
    people = [index for index, word in enumerate(words) if word.lower() == HUMAN]
    names = {index: f"Player {number}" if len(people) > 1 else "you" for number, index in enumerate(people, 1)}
    return distinct(
        [
            Bot(names[index], builtin=HUMAN) if index in names else bot_from_word(word, Path.cwd(), config.variant)
            for index, word in enumerate(words)
        ]
    )


def _play(run: Run, score: Score, terminal: console.Terminal) -> None:
    setup, names = run.plan.setup, list(run.plan.bots)
    between_games = Keyboard(terminal, setup, names)

    def seat_people(seats: Sequence[str]) -> dict[str, Player]:
        keyboard = Keyboard(terminal, setup, seats)
        return {name: Human(keyboard) for name in seats if run.bots[name].builtin == HUMAN}

    between_games.show(wrapped(f"Seven Up, {setup.variant.name}: {setup.variant.summary}."))
    for record in play_series(run, score, seat_people):
        for fault in record.faults:
            between_games.show(wrapped(f"{record.seats[fault.seat]} forfeited because {fault.detail}."))
        if score.max_games > 1:
            between_games.show(wrapped(series_text(score, names)))
        if not score.is_over:
            between_games.ask("Press Enter for the next game, or type quit. ")
