"""A review, as text for a person or as JSON."""

import shlex
import textwrap
from collections.abc import Sequence
from typing import Any

from tabulate import tabulate

from sevenup_cli.analysis.review import BotReview, Mistake, Review
from sevenup_cli.reports.formats import filled, json_text
from sevenup_cli.util.text import count, plain

_DIGITS = 6
_LEGEND = (
    "Cost is the score lost in an average game, where score is the share of opponents beaten. Each move is judged by "
    "what its seat could know, and is a mistake only if another was clearly better."
)


def review_json(review: Review) -> str:
    """The review as one JSON object. docs/review.md lists its fields."""
    bots = [_rounded(bot._asdict()) for bot in review.bots]
    return json_text({"bots": bots, "mistakes": [_mistake_fields(mistake) for mistake in review.mistakes]})


def _mistake_fields(mistake: Mistake) -> dict[str, Any]:
    fields = _rounded(mistake._asdict())
    del fields["observation"]
    return {**fields, "legal": list(mistake.observation.legal), "view": mistake.observation.to_view()}


def _rounded(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: round(value, _DIGITS) if isinstance(value, float) else value for name, value in fields.items()}


def review_text(review: Review, source: str) -> str:
    """A table of the bots, and then each mistake with its position. `source` is the run or file, as it was typed."""
    parts = [_table(review.bots), filled(_LEGEND)]
    for bot in review.bots:
        if bot.forfeits:
            forfeits = f"{_label(bot, review.bots)} forfeited {count(bot.forfeits, 'game')}."
            parts.append(filled(f"{forfeits} The moves of its stand-in are not counted."))
    if not any(bot.mistakes for bot in review.bots):
        parts.append("No move was clearly a mistake.")
    parts += [_mistake_text(rank, mistake) for rank, mistake in enumerate(review.mistakes, 1)]
    if review.mistakes:
        worst = review.mistakes[0]
        command = shlex.join(["sevenup", "replay", source, "--game", worst.game, "--move", str(worst.move)])
        parts.append(
            f"To see the first of these in its game:\n  {plain(command)}\n"
            "Add --bot FOLDER to have the bot choose there again, or to debug it."
        )
    return "\n\n".join(parts)


def _table(bots: Sequence[BotReview]) -> str:
    rows = []
    for bot in bots:
        counts = [f"{number:,}" for number in (bot.games, bot.decisions, bot.mistakes)]
        rows.append([_label(bot, bots), *counts, f"{bot.cost:.3f}", f"{bot.cost_low:.3f} to {bot.cost_high:.3f}"])
    headers = ("Bot", "Games", "Decisions", "Mistakes", "Cost", "95% interval")
    return tabulate(rows, headers, disable_numparse=True, colalign=("left", *["right"] * 5))


def _label(bot: BotReview, bots: Sequence[BotReview]) -> str:
    """The bot's name, with its version if the review has several."""
    if sum(other.name == bot.name for other in bots) > 1:
        return f"{plain(bot.name)} v{bot.version}"
    return plain(bot.name)


def _mistake_text(rank: int, mistake: Mistake) -> str:
    cost = f"{mistake.cost:.3f}"
    if mistake.margin:
        cost += f", give or take {mistake.margin:.3f}"
    lines = [
        f"Game {plain(mistake.game)}, move {mistake.move}, seat {mistake.seat}",
        *mistake.observation.describe(),
        f"Legal: {' '.join(mistake.observation.legal)}",
        f"Better was {mistake.best}, which {mistake.reason}.",
    ]
    heading = f"{rank}. {plain(mistake.bot)} played {mistake.played}, which cost {cost}."
    return "\n".join([heading, textwrap.indent("\n".join(lines), "   ")])
