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
    "Cost is {} in an average game. Its true value is probably within the 95% interval. A decision is a turn with a "
    "choice of moves. It is a mistake if, from what the bot could know, another move was clearly better."
)
_MISTAKE_WIDTH = 77
_UNITS = {
    "wins": ("{:.1%}", "how much of its chance to win the bot lost"),
    "points": ("{:.2f}", "how many extra penalty points the bot got"),
    "score": ("{:.3f}", "how much score (the share of rivals beaten) the bot lost"),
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
            parts.append(filled(f"{forfeits} The random moves that were then made for it are not counted."))
    found = sum(bot.mistakes for bot in review.bots)
    if not found:
        parts.append("No move was clearly a mistake.")
    elif len(review.mistakes) < found:
        listed = f"{len(review.mistakes):,} of {count(found, 'mistake')}"
        parts.append(f"Showing {listed}, worst first. To see all, add --top {found}.")
    parts += [_mistake_text(rank, mistake) for rank, mistake in enumerate(review.mistakes, 1)]
    if review.mistakes:
        worst = review.mistakes[0]
        command = system.shell_line(["sevenup", "replay", source, "--game", worst.game, "--move", str(worst.move)])
        parts.append(
            f"To see the first of these in its game:\n  {plain(command)}\n"
            "To let your bot choose that move again, or to debug it, add --bot FOLDER."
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
        f"Legal moves: {' '.join(mistake.observation.legal)}",
        *textwrap.wrap(f"Better was {mistake.best}, which {mistake.reason}.", _MISTAKE_WIDTH),
    ]
    heading = f"{rank}. {plain(mistake.bot)} played {mistake.played}, which {mistake.cost_in_words}."
    return "\n".join(
        [textwrap.fill(heading, _MISTAKE_WIDTH, subsequent_indent="   "), textwrap.indent("\n".join(lines), "   ")]
    )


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
        lines = [f"Best: {hint.move}. It {hint.reason}."]
        if hint.almost_as_good:
            lines.append(f"Almost as good: {', '.join(hint.almost_as_good)}.")
        lines += [f"Worse: {move}. It {drawback}." for move, drawback in hint.drawbacks.items()]
        for name, move in moves.items():
            complaint = f", but should play {' or '.join(expected)}" if name in answer.unexpected else ""
            lines.append(f"{plain(name)} plays {move}{complaint}.")
        parts += [f"{number}. {seen}", _columns(list(hint.figures.items()), "Move", hint.heading), "\n".join(lines)]
    return "\n\n".join(parts)
