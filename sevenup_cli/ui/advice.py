"""Puts hints, and the review after a game, into words."""

from contextlib import suppress
from typing import TYPE_CHECKING, Any

from sevenup_cli.errors import InputError
from sevenup_cli.games.game import Observation
from sevenup_cli.games.lineup import Lineup
from sevenup_cli.referee.records import Record
from sevenup_cli.ui.drawing import Drawing
from sevenup_cli.ui.front_end import Seating
from sevenup_cli.ui.pictures import Picture, joined, line
from sevenup_cli.util.text import count

if TYPE_CHECKING:
    from sevenup_cli.analysis.review import Mistake
    from sevenup_cli.engine.evaluation import Hint

MOST_MISTAKES = 3
_MOST_CHANCES = 4
_FEWER_SAMPLES = {Lineup.name: 120}
"""A person is waiting for the review, and these variants are slow to play out."""


class Advice:
    """The hint for one turn. `move` is `None` in a variant that cannot be evaluated."""

    def __init__(self, seen: Observation) -> None:
        from sevenup_cli.engine.evaluation import hint  # It loads numpy, so it waits until it is wanted.

        self._seen = seen
        self._hint: Hint | None = None
        with suppress(InputError):
            self._hint = hint(seen)

    @property
    def move(self) -> str | None:
        return self._hint.move if self._hint else None

    def picture(self, drawing: Drawing[Any], numbered: bool = False) -> Picture:
        """The move with its reason, and the chances of the best few moves. If `numbered`, as it is in the menu."""
        hint, seen = self._hint, self._seen
        if hint is None:
            return drawing.wrapped("There are no hints for this game.")
        number = f"{seen.legal.index(hint.move) + 1}) " if numbered else ""
        picture = drawing.wrapped(f"Hint: {number}", drawing.short_label(hint.move, seen), f" {hint.reason}.")
        best_first = sorted(hint.chances, key=lambda move: (move != hint.move, -hint.chances[move]))
        chances = []
        for move in best_first[:_MOST_CHANCES]:
            chance = f"{hint.chances[move]:.0%}"
            if hint.exact:
                chance = "wins" if hint.chances[move] else "loses"
            chances.append(line(drawing.short_label(move, seen), " ", chance))
        heading = "With perfect play: " if hint.exact else "Chance to win: "
        return picture + drawing.wrapped(heading, joined(chances, ", "), ".")


class GameReview:
    """The costliest mistakes that people made in one game, in the order in which they made them."""

    def __init__(self, seating: Seating, record: Record) -> None:
        from sevenup_cli.analysis.review import DEFAULT_SAMPLES, review_seat

        self._you = seating.you
        self._came_first = any(record.places[seat] == 1 for seat in seating.people)
        samples = _FEWER_SAMPLES.get(record.variant, DEFAULT_SAMPLES)
        try:
            reviews = [review_seat(record, seat, samples) for seat in seating.people]
        except InputError:
            reviews = []  # The variant cannot be evaluated.
        self._is_possible = bool(reviews)
        self._had_a_choice = any(review.decisions for review in reviews)
        mistakes = [mistake for review in reviews for mistake in review.mistakes]
        mistakes.sort(key=lambda mistake: -mistake.cost)
        self.mistakes = sorted(mistakes[:MOST_MISTAKES], key=lambda mistake: mistake.move)

    def verdict(self, drawing: Drawing[Any]) -> Picture:
        """One sentence on how well the people played."""
        if not self._is_possible:
            return []
        if self.mistakes:
            return drawing.wrapped(f"The review found {count(len(self.mistakes), 'costly move')}.")
        finding = "No move of yours was clearly wrong" if self._had_a_choice else "You never had a choice"
        if self._came_first:
            return drawing.wrapped(f"{finding}.")
        return drawing.wrapped(f"{finding}: the deal was to blame.")

    def lesson(self, drawing: Drawing[Any], mistake: "Mistake") -> Picture:
        """What was played, what was better and why, and by how much."""
        played = drawing.short_label(mistake.played, mistake.observation)
        best = drawing.short_label(mistake.best, mistake.observation)
        reason = f", which {mistake.reason}" if mistake.reason else ""
        choice = line(f"Move {mistake.move}: {drawing.name(mistake.seat, self._you)} chose ", played, ".")
        return drawing.wrapped(choice, " Better was ", best, f"{reason}. {_cost_in_words(mistake)}")


def _cost_in_words(mistake: "Mistake") -> str:
    """A cost is a share of the rivals beaten. Where every place counts, it is easier to grasp in places."""
    if mistake.cost >= 1:
        return "That threw away a certain win."
    if mistake.observation.rules.counts_points:
        return f"On average that costs {mistake.cost * (mistake.observation.players - 1):.2f} places."
    return f"That cost about {mistake.cost:.0%} of a win."
