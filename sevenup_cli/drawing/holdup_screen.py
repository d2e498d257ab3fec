"""holdup at the full-screen table: the rivals at the top, the rows in the middle, and your hand below."""

import math
from collections.abc import Iterator
from typing import Any

from sevenup_cli.drawing.canvas import FLAT, LARGE, SMALL, TALL, Art, Canvas, CardPainter, CardSize, Look
from sevenup_cli.drawing.holdup_lines import HoldupDrawing, rivals_of, rows_on_table
from sevenup_cli.drawing.lines import Drawing, rank_text
from sevenup_cli.drawing.pictures import Line, Span, flowed, line, width_of
from sevenup_cli.games.cards import DECK, RANK, card_of
from sevenup_cli.games.holdup import PASS, HoldupObservation, Pass, Play
from sevenup_cli.games.masks import ACE, KING, SEVEN, opened_by
from sevenup_cli.util.text import count

_LEAST_STEP = {LARGE: 4, SMALL: 4, TALL: 2}
"""How much of each card a fan must leave uncovered, for it to be read."""


class HoldupArt(Art[HoldupObservation]):
    """Paints holdup. Its layout follows from the size of the hands as dealt, so it stays put as they shrink."""

    primer = "Be first to play all your cards. Build each suit up and down from its 7. You must play if you can."
    how_to_choose = "Pick a raised card: {arrows} and Enter, or click it."

    drawing: HoldupDrawing

    @classmethod
    def obvious_move(cls, seen: HoldupObservation) -> str | None:
        return seen.legal[0] if len(seen.legal) == 1 else None

    @classmethod
    def effect(cls, drawing: Drawing[Any], move: str, seen: HoldupObservation) -> Line:
        if move == PASS:
            return line("passes, because none of your cards fits")
        return line("plays ", drawing.card(move), ", your only card that fits" if len(seen.legal) == 1 else "")

    def layouts(self) -> Iterator[list[Canvas]]:
        if self.position.everyone:
            yield from self._layouts_with_open_hands()
            return
        rivals = Rivals(self)
        fans = rivals.with_fans()
        two_lines = rivals.in_columns(last_move_line=1, lines_below=0)
        names = Canvas.of(flowed(map(rivals.name_and_count, rivals.seats), self.drawing.width, "  "))
        for top, rows, row_step, hand in (
            (fans, LARGE, 5, LARGE),
            (fans, LARGE, 5, TALL),
            (fans, SMALL, 3, LARGE),
            (fans, SMALL, 3, TALL),
            (two_lines, SMALL, 3, TALL),
            (two_lines, SMALL, 3, SMALL),
            (two_lines, SMALL, 2, TALL),
            (two_lines, SMALL, 2, SMALL),
            (names, SMALL, 2, TALL),
            (two_lines, FLAT, 1, TALL),
            (names, FLAT, 1, TALL),
            (names, FLAT, 1, SMALL),
            (names, FLAT, 1, FLAT),
        ):
            if top and (hand == FLAT or self._fan_step(self._dealt, hand) >= _LEAST_STEP[hand]):
                blocks = [top, self._rows(rows, row_step), self._hand(hand)]
                if row_step == rows.height > 1:  # The roomy layouts are worth it only if the hand stands clear.
                    blocks.insert(2, Canvas(0, 1))
                yield blocks

    def statuses(self) -> list[str]:
        """Return what your hand would cost if the game ended now."""
        if not self.seen.rules.counts_points or self.position.covered or self.position.everyone:
            return []
        points = self.seen.rules.points_of(self.seen.hand)
        return [f"{count(points, 'point')} in hand", f"{points} in hand"]

    def _layouts_with_open_hands(self) -> Iterator[list[Canvas]]:
        for size, step in ((LARGE, 5), (SMALL, 3), (SMALL, 2)):
            yield [self._rows(size, step), self._open_hands()]
        listed = Canvas.of(self.drawing.hands(self.position.everyone, self.position.you))
        hands = Canvas(max(listed.width, min(self.drawing.width, self._open_hands().width)), listed.height)
        hands.paste(0, 0, listed)
        for size, step in ((SMALL, 3), (SMALL, 2), (FLAT, 1)):
            yield [self._rows(size, step), hands]
        yield [hands]

    @property
    def _dealt(self) -> int:
        """The number of cards in the largest hand at the start."""
        return math.ceil(len(DECK) * self.seen.rules.decks / self.seen.players)

    # The rows.

    def _rows(self, size: CardSize, row_step: int) -> Canvas:
        """Return the cards on the table.

        Where `row_step` is less than their height, each row overlaps the one above.
        """
        step = size.width if size != FLAT and KING * size.width <= self.drawing.width else size.width - 1
        rows = rows_on_table(self.seen)
        canvas = Canvas((KING - 1) * step + size.width, (len(rows) - 1) * row_step + size.height)
        painter = CardPainter(canvas, size, self.drawing.unicode)

        def corner(row: int, card: str) -> tuple[int, int]:
            return (RANK[card] - 1) * step, row * row_step

        for row, (suit, _) in enumerate(rows):
            for rank in range(ACE, KING + 1):
                painter.gap(*corner(row, card_of(rank, suit)))
        awaited = [(row, card_of(SEVEN, suit)) for row, (suit, laid) in enumerate(rows) if not laid]
        for row, card in awaited + self._destination():
            painter.face(*corner(row, card), card, "outline", target=card)
        for row, (_, laid) in enumerate(rows):
            for card in laid:
                painter.face(*corner(row, card), card)
        for row, card in self._latest():
            painter.face(*corner(row, card), card, "latest")
        return canvas

    def _destination(self) -> list[tuple[int, str]]:
        """Return the row that the selected card would extend, with that card."""
        selected = self.position.selected
        for row, (_, laid) in enumerate(rows_on_table(self.seen)):
            if selected and selected not in laid and any(selected in opened_by(card) for card in laid):
                return [(row, selected)]
        return []

    def _latest(self) -> list[tuple[int, str]]:
        """Return the card that was laid last, with its row. Of two copies, the one in the lower row came later."""
        laid_so_far = [event.card for event in self.seen.events if isinstance(event, Play)]
        if not laid_so_far:
            return []
        latest = laid_so_far[-1]
        rows = [row for row, (_, laid) in enumerate(rows_on_table(self.seen)) if latest in laid]
        return [(rows[-1], latest)]

    # The hands.

    def _fan_step(self, cards: int, size: CardSize) -> int:
        """Return the columns from one card of a hand to the next."""
        room = self.drawing.width - size.width
        if size == TALL:
            room -= min(cards, 4 * self.seen.rules.decks) - 1  # A 10 needs one more column than the other ranks.
        return min(size.width, room // max(1, cards - 1))

    def _hand(self, size: CardSize) -> Canvas:
        """Return your cards in a fan, with those that can be laid raised."""
        if size == FLAT:
            return self._flat_hand()
        hand = self.seen.hand
        step = self._fan_step(len(self.seen.hand), size)
        columns = [0]
        for card in hand[:-1]:
            is_ten = not self.position.covered and len(rank_text(card)) > 1
            columns.append(columns[-1] + max(step, 3 if is_ten else 2))
        canvas = Canvas(columns[-1] + size.width, size.height + 1)
        painter = CardPainter(canvas, size, self.drawing.unicode)
        for index, (x, card) in enumerate(zip(columns, hand, strict=False)):
            if self.position.covered:
                painter.back(x, 1)
                continue
            look = self._look(index)
            painter.face(x, 0 if card in self.seen.legal else 1, card, look, target=card)
            if look == "selected":
                canvas.put(x + min(step, size.width) // 2, size.height, "▲" if self.drawing.unicode else "^", "accent")
        return canvas

    def _flat_hand(self) -> Canvas:
        """Return a hand that is too long for a fan, in rows. A plus sign follows each card that can be laid."""
        step = FLAT.width - 1
        in_a_row = (self.drawing.width - 1) // step
        canvas = Canvas(in_a_row * step + 1, math.ceil(self._dealt / in_a_row))
        painter = CardPainter(canvas, FLAT, self.drawing.unicode)
        for index, card in enumerate(self.seen.hand):
            y, column = divmod(index, in_a_row)
            if self.position.covered:
                painter.back(column * step, y)
                continue
            painter.face(column * step, y, card, self._look(index), target=card)
            if card in self.seen.legal and self._look(index) != "selected":
                canvas.put(column * step + len(rank_text(card)) + 2, y, "+", "selected", card)
        return canvas

    def _look(self, index: int) -> Look:
        hand = self.seen.hand
        if hand[index] == self.position.selected and index == hand.index(hand[index]):
            return "selected"
        if self.seen.legal and hand[index] not in self.seen.legal:
            return "muted"
        return "plain"

    def _open_hands(self) -> Canvas:
        """Return every seat's cards, face up beside its name."""
        step = SMALL.width - 1
        left = max(len("100 points"), *map(width_of, self.drawing.names)) + 4
        canvas = Canvas(left + self._dealt * step + 1, SMALL.height * self.seen.players)
        painter = CardPainter(canvas, SMALL, self.drawing.unicode)
        for own in self.position.everyone:
            y = own.seat * SMALL.height
            canvas.write(0, y + 1, self.seat_label(own.seat))
            if own.rules.counts_points:
                canvas.put(0, y + 2, count(own.rules.points_of(own.hand), "point"), "dim")
            if not own.hand:
                canvas.put(left + 1, y + 1, "out", "dim")
            for index, card in enumerate(own.hand):
                painter.face(left + index * step, y, card, "muted" if own.legal and card not in own.legal else "plain")
        return canvas


_LEAST_COLUMN = 14
_WIDEST_COLUMN = 30
_AROUND_A_NAME = len("> * (13)")


class Rivals:
    """Paints the other seats of a position, in their order of play. A size that does not fit gives `None`."""

    def __init__(self, art: Art[HoldupObservation]) -> None:
        self._art = art
        self.seats = rivals_of(art.seen.seat, art.seen.players)
        self._column_width = min(_WIDEST_COLUMN, art.drawing.width // len(self.seats))

    def with_fans(self) -> Canvas | None:
        """Return, for each rival: its name, its cards face down, and its last move."""
        canvas = self.in_columns(last_move_line=SMALL.height + 1, lines_below=1)
        if canvas is None:
            return None
        painter = CardPainter(canvas, SMALL, self._art.drawing.unicode)
        for column, seat in enumerate(self.seats):
            shown = min(self._art.seen.hand_sizes[seat], self._column_width - SMALL.width - 1)
            fan_width = shown - 1 + SMALL.width
            left = column * self._column_width + (self._column_width - fan_width) // 2
            for index in range(shown):
                painter.back(left + index, 1)
        return canvas

    def in_columns(self, last_move_line: int, lines_below: int) -> Canvas | None:
        longest_name = max(width_of(self._art.drawing.name(seat)) for seat in self.seats)
        if self._column_width < max(_LEAST_COLUMN, longest_name + _AROUND_A_NAME):
            return None
        canvas = Canvas(self._column_width * len(self.seats), last_move_line + 1 + lines_below)
        for column, seat in enumerate(self.seats):
            middle = column * self._column_width + self._column_width // 2
            canvas.write_centred(middle, 0, self.name_and_count(seat))
            canvas.write_centred(middle, last_move_line, self._last_move(seat))
        return canvas

    def name_and_count(self, seat: int) -> Line:
        return line(self._art.seat_label(seat), f" ({self._art.seen.hand_sizes[seat] or 'out'})")

    def _last_move(self, seat: int) -> Line:
        match self._art.last_move(seat):
            case (Play(card=card), *_):
                return line(Span("played ", "dim"), self._art.drawing.card(card))
            case (Pass(), *_):
                return line(Span("passed", "dim"))
        return []
