"""`sevenup review` and `ask`: what the moves of a game or of a position are worth."""

from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import Any

import click

from sevenup_cli.analysis.review import review_seats, seats_to_review
from sevenup_cli.bots.spec import BotSpec
from sevenup_cli.cli import console, options
from sevenup_cli.config.positions import Question, position_from, questions_text, read_questions
from sevenup_cli.config.settings import Config
from sevenup_cli.config.tournament_file import table_from_file
from sevenup_cli.engine.evaluation import hint
from sevenup_cli.engine.evaluator import SAMPLES
from sevenup_cli.errors import CheckFailed, InputError
from sevenup_cli.games.game import Game, Observation, Setup, View
from sevenup_cli.games.histories import replayed
from sevenup_cli.games.holdup import HoldupObservation
from sevenup_cli.games.holdup_history import game_leading_to
from sevenup_cli.games.variants import VARIANTS
from sevenup_cli.referee.players import BotFault
from sevenup_cli.reports.review_text import Answer, answers_json, answers_text, review_json, review_text
from sevenup_cli.runner.launch import RunEnvironment, environment_for
from sevenup_cli.runner.limits.cores import usable_cores
from sevenup_cli.runner.player import seated
from sevenup_cli.storage import outputs
from sevenup_cli.submissions.installing import check_supported, prepare, survey
from sevenup_cli.util.files import replace_file, scratch_folder
from sevenup_cli.util.text import count

_MANY_SEATS = 2000


@click.command()
@click.argument("source", metavar="RUN|FILE", type=options.PATH)
@click.option("--bot", metavar="NAME", help="Only this bot's moves.")
@click.option("--game", metavar="ID", help="Only this game, by its id or its number.")
@click.option("--max-games", type=options.COUNT, help="Only the first N games of each bot.")
@click.option("--all-versions", is_flag=True, help="Also review the earlier versions of each bot.")
@click.option("--top", type=options.COUNT_FROM_ZERO, default=5, help="How many mistakes to list.  [default: 5]")
@click.option(
    "--samples",
    type=options.count(30, 1_000_000),
    default=SAMPLES,
    help=f"Guesses at the hidden cards. More guesses find smaller mistakes.  [default: {SAMPLES}]",
)
@click.option(
    "--save-positions", type=options.PATH, metavar="FILE", help="Write the listed mistakes for 'sevenup ask'."
)
@click.option("--workers", type=options.COUNT, help="Cores to use.  [default: all]")
@options.formats("json")
def review(
    source: Path, top: int, samples: int, save_positions: Path | None, workers: int | None, form: str, **which: Any
) -> None:
    """Show what each bot's decisions cost, and list the costliest mistakes.

    Each move is judged only by what its seat could know.

    \b
    Examples:
      sevenup review runs/league --bot mine --max-games 100
      sevenup review games.jsonl --game 3 --format json
    """
    if save_positions:
        outputs.check_file(save_positions, None, "--save-positions")
        outputs.check_private(save_positions, "--save-positions")
    seats = seats_to_review(source, console.warn, **which)
    if len(seats) > _MANY_SEATS and which["max_games"] is None:
        console.note(f"Reviewing {count(len(seats), 'hand')}. For a quicker answer, add --max-games 100.")
    cores = usable_cores()
    with console.progress(len(seats), unit="hands") as advance:
        result = review_seats(seats, top, samples, min(workers or cores, cores), advance)
    if save_positions and result.mistakes:
        questions = [Question(mistake.observation, mistake.good) for mistake in result.mistakes]
        replace_file(save_positions, questions_text(questions).encode())
        console.note(f"Saved {count(len(questions), 'position')}, for 'sevenup ask --positions FILE BOT'.")
    elif save_positions:
        console.note("No position was saved, since no mistake is listed.")
    console.say(review_json(result).rstrip() if form == "json" else review_text(result, str(source)))


_KEYWORDS = {
    "hand": ("CARDS", "holdup: the cards of that seat."),
    "table": ("CARDS", "holdup: the cards laid, where 5S-TS means 5 to 10 of spades."),
    "hand_sizes": ("SIZES", "holdup: the cards left, by seat.  [default: shared evenly]"),
    "lacks": ("SEAT:CARDS", "holdup: cards that a rival cannot hold. Repeatable."),
    "lineups": ("RANKS", "lineup: the ranks collected, by seat, as in 'A 2 5, 3'."),
    "face_down": ("SLOTS", "lineup: the slots not yet flipped, by seat."),
    "discard": ("CARDS", "lineup: the discard pile, with its top card last."),
}
_position_flags = options.stack(
    *(
        click.option(f"--{name.replace('_', '-')}", metavar=metavar, multiple=True, help=text)
        for name, (metavar, text) in _KEYWORDS.items()
    )
)


@click.command()
@click.argument("words", metavar="[BOT]...", type=options.BOT, nargs=-1)
@_position_flags
@click.option("--seat", type=options.COUNT_FROM_ZERO, help="The seat that is to move, from 0.  [default: 0]")
@click.option("--positions", type=options.PATH, metavar="FILE", help="Ask about each position of this YAML list.")
@options.config
@click.option("--players", type=options.COUNT, help="Seats at the table.  [default: 4 at holdup]")
@options.playing
@options.fetch
@options.formats("json")
def ask(
    words: tuple[str, ...], seat: int | None, positions: Path | None, file: Path | None, form: str, **flags: Any
) -> None:
    """Show what each move of a position is worth, and which move each bot makes.

    Exits 1 if a bot makes a move that a positions file does not expect.

    \b
    Examples:
      sevenup ask --hand "2C 9C QC 3D 8D KD 6H 9H KH 2S JS" --table "7H-8H 5S-TS"
      sevenup ask --variant lineup --lineups "A 2 5, 3" --discard "KS 4D"
      sevenup ask --positions tests.yaml ./mine
    """
    typed = {name: flags.pop(name) for name in _KEYWORDS}
    typed["seat"] = [] if seat is None else [str(seat)]
    if bool(positions) == any(typed.values()):
        raise InputError("give either one position, as with --hand and --table, or --positions FILE.")
    changes = options.overrides(**flags)
    table = table_from_file(file, changes.variant)
    config = options.config_of_words(words, changes, table) if words else changes.applied_to(table)
    questions = read_questions(positions, config) if positions else [Question(position_from(typed, config))]
    seed = Random(config.seed or 0).getrandbits(31)
    with scratch_folder() as scratch:
        environment = environment_for(config, [scratch, *filter(None, [positions, file])], console.warn)
        bots = _installed(config, environment, scratch, [_setup_of(seen) for seen, _ in questions])
        answers = [
            Answer(seen, hint(seen), _moves_of(bots, seen, environment, seed, number), expected)
            for number, (seen, expected) in enumerate(questions, 1)
        ]
    console.say(answers_json(answers).rstrip() if form == "json" else answers_text(answers))
    if failed := sum(bool(answer.unexpected) for answer in answers):
        raise CheckFailed(f"a move was not an expected one in {failed} of {count(len(answers), 'position')}.")


def _setup_of(seen: Observation) -> Setup:
    return Setup(VARIANTS[seen.variant], seen.players, seen.rules)


def _installed(config: Config, environment: RunEnvironment, scratch: Path, setups: Sequence[Setup]) -> list[BotSpec]:
    """Return the bots, built and ready. Raises `InputError` unless each can play at all these tables."""
    results = prepare(survey(config, environment), config, environment, scratch, setups)
    for setup in dict.fromkeys(setups):
        results = results.after(lambda ready: check_supported(ready.bot, [setup]))  # noqa: B023
    results.report(None, console.warn, config)
    return [ready.bot for ready in results.ready.values()]


def _game_for(seen: Observation) -> Game | None:
    """Return a game with the position's own history, or else a made-up one if that can be found."""
    if seen.events:
        return replayed(seen)
    return game_leading_to(seen) if isinstance(seen, HoldupObservation) else None


def _moves_of(
    bots: Sequence[BotSpec], seen: Observation, environment: RunEnvironment, seed: int, number: int
) -> dict[str, str]:
    """Return each bot's move. A bot is started afresh, so that one position cannot change its move in the next."""
    if not bots or len(seen.legal) == 1:  # As in a game, a forced move is made for the bot.
        return {bot.name: seen.legal[0] for bot in bots}
    game = _game_for(seen)
    if game is None:
        console.note(f"The bots get no events in position {number}, since no game that leads to it was found.")
    moves = {}
    for bot in bots:
        with seated([bot], _setup_of(seen), environment) as table:
            try:
                table.players[0].start(View(game or seen.sample(Random(0)), seen.seat), seed)
                moves[bot.name] = table.players[0].move(seen.legal)
            except BotFault as fault:
                raise CheckFailed(f"{bot.name} faulted in position {number}. {fault.in_full()}") from None
            table.dismiss()
    return moves
