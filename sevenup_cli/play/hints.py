"""Puts hints, and the review after a game, into words."""

import re
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from sevenup_cli.drawing.lines import Drawing
from sevenup_cli.drawing.pictures import Line, Picture, joined, line, text_of
from sevenup_cli.errors import InputError
from sevenup_cli.games.game import Observation
from sevenup_cli.play.front_end import Seating
from sevenup_cli.referee.records import Record
from sevenup_cli.util.text import count, some_of

if TYPE_CHECKING:
    from sevenup_cli.analysis.review import Mistake
    from sevenup_cli.engine.evaluation import Hint

MOST_MISTAKES = 3
_MOST_CHANCES = 4
_NEXT_TO_NOTHING = 0.02
"""A game's moves may cost this much score in all, and the deal still be to blame."""
_CARD = re.compile(r"\b([A2-9TJQK][CDHS])\b")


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
        """Return the move with its reason, the moves that are almost as good, the worst one, and the chances.

        If `numbered`, the move also gets its number in the menu.
        """
        hint = self._hint
        seen = self._seen
        if hint is None:
            return drawing.wrapped("There are no hints for this game.")

        def name(move: str) -> str:
            return move if _CARD.fullmatch(move) else text_of(drawing.short_label(move, seen))

        number = f" (number {seen.legal.index(hint.move) + 1})" if numbered else ""
        sentences = [f"Hint: {drawing.instruction(hint.move)}{number}.", f"It {hint.reason}."]
        if hint.almost_as_good:
            moves = some_of(map(name, hint.almost_as_good))
            verb = "is" if len(hint.almost_as_good) == 1 else "are"
            sentences.append(f"{moves[0].upper()}{moves[1:]} {verb} almost as good.")
        if hint.drawbacks:
            worst, drawback = list(hint.drawbacks.items())[-1]
            sentences.append(f"Avoid {name(worst)}: it {drawback}.")
        chances = [line(drawing.short_label(move, seen), " ", figure) for move, figure in hint.figures.items()]
        picture = drawing.wrapped(_with_cards(drawing, " ".join(sentences)))
        return picture + drawing.wrapped(f"{hint.heading}: ", joined(chances[:_MOST_CHANCES], ", "), ".")


class GameReview:
    """The costliest mistakes that people made in one game, in the order in which they made them."""

    def __init__(self, seating: Seating, record: Record) -> None:
        from sevenup_cli.analysis.review import review_seat
        from sevenup_cli.engine.evaluation import loss_in_words

        self._you = seating.you
        try:
            reviews = [review_seat(record, seat) for seat in seating.people]
        except InputError:
            reviews = []  # The variant cannot be evaluated.
        mistakes = sorted((one for review in reviews for one in review.mistakes), key=lambda mistake: -mistake.cost)
        self.mistakes = sorted(mistakes[:MOST_MISTAKES], key=lambda mistake: mistake.move)
        if mistakes:
            self._verdict = f"The review found {count(len(mistakes), 'costly move')}."
            if len(mistakes) > MOST_MISTAKES:
                self._verdict += f" It shows the {MOST_MISTAKES} worst."
        elif sum(review.cost for review in reviews) > _NEXT_TO_NOTHING:
            loss = loss_in_words(sum(review.lost for review in reviews), record.points is not None)
            self._verdict = f"You made no big mistake. Small ones {loss}."
        else:
            had_a_choice = any(review.decisions for review in reviews)
            finding = "You made no clear mistake." if had_a_choice else "You never had a choice."
            came_first = any(record.places[seat] == 1 for seat in seating.people)
            verdict = finding if came_first else f"{finding} You were unlucky with the cards."
            self._verdict = verdict if reviews else ""

    def verdict(self, drawing: Drawing[Any]) -> Picture:
        """Return a few words on how well the people played."""
        return drawing.wrapped(self._verdict) if self._verdict else []

    def lesson(self, drawing: Drawing[Any], mistake: "Mistake") -> Picture:
        """Return what was played, what was better and why, and by how much."""
        played = drawing.short_label(mistake.played, mistake.observation)
        best = drawing.short_label(mistake.best, mistake.observation)
        reason = _with_cards(drawing, f", which {mistake.reason}. ")
        cost = "The mistake lost a certain win." if mistake.cost >= 1 else f"The mistake {mistake.cost_in_words}."
        choice = line(f"Move {mistake.move}: {drawing.name(mistake.seat, self._you)} chose ", played, ".")
        return drawing.wrapped(choice, " Better was ", best, reason, cost)


def _with_cards(drawing: Drawing[Any], text: str) -> Line:
    """Return the text, with each card in it drawn as at the table."""
    return line(*(drawing.card(part) if _CARD.fullmatch(part) else part for part in _CARD.split(text)))
