"""`sevenup review`: shows what each decision cost."""

from pathlib import Path

import click

from sevenup_cli.analysis.review import DEFAULT_SAMPLES, review_seats, seats_to_review
from sevenup_cli.cli import console, options
from sevenup_cli.config.positions import Question, questions_text
from sevenup_cli.reports.review import review_json, review_text
from sevenup_cli.runner.cores import usable_cores
from sevenup_cli.util import outputs, values
from sevenup_cli.util.files import replace_file
from sevenup_cli.util.text import count

_MANY_SEATS = 2000
_SAMPLES = options.Parsed("N", lambda text: values.whole(text, 30, 1_000_000))


@click.command()
@click.argument("source", metavar="RUN|FILE", type=options.PATH)
@click.option("--bot", metavar="NAME", help="Only this bot's moves.")
@click.option("--game", metavar="ID", help="Only this game, by its id or its number.")
@click.option("--max-games", type=options.COUNT, help="Only the first N games of each bot.")
@click.option("--all-versions", is_flag=True, help="Also review the earlier versions of each bot.")
@click.option("--top", type=options.COUNT_FROM_ZERO, default=5, help="How many mistakes to list.  [default: 5]")
@click.option(
    "--samples",
    type=_SAMPLES,
    default=DEFAULT_SAMPLES,
    help=f"More find smaller mistakes, and take longer.  [default: {DEFAULT_SAMPLES}]",
)
@click.option(
    "--save-positions", type=options.PATH, metavar="FILE", help="Write the listed mistakes for 'sevenup ask'."
)
@click.option("--workers", type=options.COUNT, help="Cores to use.  [default: all]")
@options.formats("json")
def review(
    source: Path,
    bot: str | None,
    game: str | None,
    max_games: int | None,
    all_versions: bool,
    top: int,
    samples: int,
    save_positions: Path | None,
    workers: int | None,
    form: str,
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
    seats = seats_to_review(source, console.warn, bot, game, max_games, all_versions)
    if len(seats) > _MANY_SEATS and max_games is None:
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
    if form == "json":
        console.say(review_json(result).rstrip())
    else:
        console.say(review_text(result, str(source)))
