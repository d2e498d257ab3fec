"""A review, and the answers of `ask`, as text for a person or as JSON."""

import textwrap
from collections.abc import Sequence
from typing import Any, NamedTuple

from tabulate import tabulate

from sevenup_cli.analysis.review import BotReview, Mistake, Review
from sevenup_cli.engine.evaluation import Hint
from sevenup_cli.games.game import Observation
from sevenup_cli.reports.formats import filled, json_text, rounded
from sevenup_cli.util.system import system
from sevenup_cli.util.text import count, plain

_LEGEND = (
    "Cost is {} in an average game. Each move is judged by what its seat could know, and is a mistake only if "
    "another was clearly better."
)
_UNITS = {
    "wins": ("{:.1%}", "the chance to win that was given away"),
    "points": ("{:.2f}", "the points that were taken needlessly"),
    "score": ("{:.3f}", "the share of opponents beaten that was given away"),
}
"""How a cost is written in each unit, and what it means."""


def review_json(review: Review) -> str:
    """Return the review as one JSON object. docs/reference/review.md lists its fields."""
    bots = [rounded(bot._asdict()) | {"kinds": [rounded(kind._asdict()) for kind in bot.kinds]} for bot in review.bots]
    return json_text({"bots": bots, "mistakes": [_mistake_fields(mistake) for mistake in review.mistakes]})


def _mistake_fields(mistake: Mistake) -> dict[str, Any]:
    fields = rounded(mistake._asdict())
    del fields["observation"], fields["good"], fields["rate"]
    return {**fields, "legal": list(mistake.observation.legal), "view": mistake.observation.to_view()}


def review_text(review: Review, source: str) -> str:
    """Return a table of the bots, and then each mistake with its position.

    `source` is the run or file, as it was typed.
    """
    parts = [_table(review), filled(_LEGEND.format(_UNITS[review.unit][1]))]
    if len(review.bots) == 1 and review.bots[0].kinds:
        rows = [(kind.kind, f"{kind.mistakes:,}", _cost(kind.cost, review)) for kind in review.bots[0].kinds]
        parts.append(_columns(rows, "Kind of mistake", "Mistakes", "Cost"))
    for bot in review.bots:
        if bot.forfeits:
            forfeits = f"{_label(bot, review.bots)} forfeited {count(bot.forfeits, 'game')}."
            parts.append(filled(f"{forfeits} The moves of its stand-in are not counted."))
    if not any(bot.mistakes for bot in review.bots):
        parts.append("No move was clearly a mistake.")
    parts += [_mistake_text(rank, mistake) for rank, mistake in enumerate(review.mistakes, 1)]
    if review.mistakes:
        worst = review.mistakes[0]
        command = system.shell_line(["sevenup", "replay", source, "--game", worst.game, "--move", str(worst.move)])
        parts.append(
            f"To see the first of these in its game:\n  {plain(command)}\n"
            "Add --bot FOLDER to have the bot choose there again, or to debug it."
        )
    return "\n\n".join(parts)


def _table(review: Review) -> str:
    rows = []
    for bot in review.bots:
        counts = [f"{number:,}" for number in (bot.games, bot.decisions, bot.mistakes)]
        cost, low, high = (_cost(score, review) for score in (bot.cost, bot.cost_low, bot.cost_high))
        rows.append([_label(bot, review.bots), *counts, cost, f"{low} to {high}" if bot.games > 1 else "-"])
    return _columns(rows, "Bot", "Games", "Decisions", "Mistakes", "Cost", "95% interval")


def _columns(rows: Sequence[Sequence[str]], *headers: str) -> str:
    return tabulate(rows, headers, disable_numparse=True, colalign=("left", *["right"] * (len(headers) - 1)))


def _cost(score: float, review: Review) -> str:
    return _UNITS[review.unit][0].format(score * review.rate)


def _label(bot: BotReview, bots: Sequence[BotReview]) -> str:
    """Return the bot's name, with its version if it has had several."""
    if bot.version > 1 or sum(other.name == bot.name for other in bots) > 1:
        return f"{plain(bot.name)} v{bot.version}"
    return plain(bot.name)


def _mistake_text(rank: int, mistake: Mistake) -> str:
    lines = [
        f"Game {plain(mistake.game)}, move {mistake.move}, seat {mistake.seat}",
        *mistake.observation.describe(),
        f"Legal: {' '.join(mistake.observation.legal)}",
        f"Better was {mistake.best}, which {mistake.reason}.",
    ]
    heading = f"{rank}. {plain(mistake.bot)} played {mistake.played}, which cost {mistake.cost_in_words}."
    return "\n".join([heading, textwrap.indent("\n".join(lines), "   ")])


class Answer(NamedTuple):
    """What `ask` found in one position. `moves` has the move of each bot, by name."""

    seen: Observation
    hint: Hint
    moves: dict[str, str]
    expected: tuple[str, ...]

    @property
    def unexpected(self) -> dict[str, str]:
        return {name: move for name, move in self.moves.items() if self.expected and move not in self.expected}


def answers_json(answers: Sequence[Answer]) -> str:
    positions = []
    for seen, hint, moves, expected in answers:
        values = {move: rounded(estimate._asdict()) for move, estimate in hint.estimates.items()}
        positions.append({"legal": list(seen.legal), "values": values, "moves": moves, "expect": list(expected)})
    return json_text({"positions": positions})


def answers_text(answers: Sequence[Answer]) -> str:
    """Return each position, with its moves from best to worst."""
    parts = []
    for number, answer in enumerate(answers, 1):
        seen, hint, moves, expected = answer
        lines = [f"Best: {hint.move} {hint.reason}."]
        for name, move in moves.items():
            complaint = f", but should play {' or '.join(expected)}" if name in answer.unexpected else ""
            lines.append(f"{plain(name)} plays {move}{complaint}.")
        parts += [f"{number}. {seen}", _columns(list(hint.figures.items()), "Move", hint.heading), "\n".join(lines)]
    return "\n\n".join(parts)
