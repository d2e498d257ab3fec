"""How lineup looks, in lines of text and at the full-screen table."""

from collections.abc import Iterator, Sequence
from typing import Any

from sevenup_cli.drawing.canvas import FLAT, LARGE, SMALL, Art, Canvas, CardPainter, CardSize, Look
from sevenup_cli.drawing.holdup_lines import rivals_of
from sevenup_cli.drawing.lines import Drawing, ToldEvent, WrongMove
from sevenup_cli.drawing.pictures import Line, Picture, Span, flowed, joined, line, padded, stacked, width_of
from sevenup_cli.engine.rules_of_thumb import discard_fills_gap, discard_flips_slot
from sevenup_cli.games.cards import RANK, RANKS, parse_card
from sevenup_cli.games.game import Event
from sevenup_cli.games.lineup import DISCARD, NEEDED_RANKS, SLOTS, STOCK, Draw, Flip, LineupObservation
from sevenup_cli.util.text import count, quote

_WORDS = {STOCK: STOCK, DISCARD: DISCARD, "s": STOCK, "d": DISCARD, "draw": STOCK, "take": DISCARD, "pick": DISCARD}
"""The first of these that an answer holds decides, so `draw the discard` means the discard."""
_RANKS_WIDTH = 2 * SLOTS + 1
_LINEUP_WIDTH = _RANKS_WIDTH + 9
"""A line-up with its count, such as `2 of 7`."""
_SLOTS_WIDTH = 3 * SLOTS
_ENDINGS = {
    "stalemate": "No card in the stock or the discard pile can help anyone. The cards that are still needed "
    "are in slots that can no longer be flipped. The longest line-up comes first.",
    "turn_limit": "The game has reached its limit of turns (the rule max_turns). The longest line-up comes first.",
}


class LineupDrawing(Drawing[LineupObservation]):
    """Shows every seat alike, since no seat knows more than another."""

    private = False
    primer = (
        "Be the first to collect Ace to 7, in any suits. On each turn, take a card from the stock (the face-down pile) "
        "or from the discard pile. An Ace to 7 also turns over your face-down card in the slot of that number."
    )
    how_to_move = "Type s for the stock, or d for the discard."
    move_events = (Draw,)
    endings = _ENDINGS

    def table(self, seen: LineupObservation) -> Picture:
        return self.overview([seen], seen.seat)

    def overview(self, seen: Sequence[LineupObservation], you: int | None = None) -> Picture:
        public = seen[0]
        is_wide = self._label_width + _LINEUP_WIDTH + _SLOTS_WIDTH <= self.width
        indent, width = (self._label_width, _LINEUP_WIDTH) if is_wide else (2, _RANKS_WIDTH)
        seats = [line(" " * indent, padded(Span("Line-up", "heading"), width), Span("Face-down slots", "heading"))]
        for seat, (kept, face_down) in enumerate(zip(public.lineups, public.face_down, strict=True)):
            label = self._seat_label(seat, public, you)
            progress = Span(f"{len(kept)} of {SLOTS}", "dim")
            marks = [Span(RANKS[rank - 1], "kept") if rank in kept else self.gap for rank in NEEDED_RANKS]
            ranks = padded(joined(marks), _RANKS_WIDTH)
            flipped = line(" ", self.gap, " ")
            slots = line(*(Span(f"[{slot}]", "back") if slot in face_down else flipped for slot in NEEDED_RANKS))
            if is_wide:
                seats.append(line(label, padded(line(ranks, progress), width), slots))
            else:
                seats += [line(label, progress), line("  ", ranks, slots)]
        return stacked(seats + self._stand_in_note(public), self._piles(public))

    def short_label(self, move: str, seen: LineupObservation) -> Line:
        return line(f"the {move}")

    def instruction(self, move: str) -> str:
        return "draw from the stock" if move == STOCK else "take the discard"

    def queen_meant(self, seen: LineupObservation) -> str | None:
        return next((card for card in seen.discard[-1:] if card.startswith("Q")), None)

    def label(self, move: str, seen: LineupObservation) -> Line:
        if move == STOCK:
            return line("draw from the stock")
        uses = "; ".join(uses_of_discard(seen)) or "no use to you"
        return line("take the discard, ", self.card(seen.discard[-1]), Span(f" ({uses})", "dim"))

    def _piles(self, seen: LineupObservation) -> Picture:
        discard = line("Discard: empty")
        if seen.discard:
            discard = line("Discard: ", self.card(seen.discard[-1]), f" ({count(len(seen.discard), 'card')})")
        return flowed([f"Stock: {count(seen.stock_size, 'card')}", discard], self.width, "    ", "  ")

    def sentences(self, story: Sequence[ToldEvent]) -> list[Line]:
        sentences: list[Line] = []
        for event, subject, forced in story:
            if isinstance(event, Draw):
                verb = "drew" if event.source == STOCK else "picked up"
                sentences.append(line(subject, " had to draw " if forced else f" {verb} ", self._fate(event)))
            elif isinstance(event, Flip):
                start = line(sentences.pop(), ",") if sentences else subject
                sentences.append(line(start, f" flipped slot {event.slot}: ", self._fate(event)))
            else:
                sentences.append(line("The discards were shuffled into a new stock"))
        return [line(sentence, ".") for sentence in sentences]

    def _fate(self, event: Draw | Flip) -> Line:
        return line(self.card(event.card), " (kept)" if event.placed else " (discarded)")

    def _read_word(self, text: str, seen: LineupObservation) -> str:
        if card := parse_card(text):
            if (card,) != seen.discard[-1:]:
                raise WrongMove(f"{self.card(card).text} is not on top of the discard pile.")
            return DISCARD
        words = text.lower().replace(",", " ").split()
        move = next((move for word, move in _WORDS.items() if word in words), None)
        if move is None or {STOCK, DISCARD} <= set(words):
            raise WrongMove(f"{quote(text, 14)} is not a pile. {self.how_to_move}")
        if move not in seen.legal:
            raise WrongMove("The discard pile is empty.")
        return move


def uses_of_discard(seen: LineupObservation) -> list[str]:
    """Return what the top discard would do for the seat, in a few words each. It is empty if the card is of no use."""
    rank = RANK[seen.discard[-1]]
    uses = []
    if discard_fills_gap(seen):
        uses.append("you need it")
    if discard_flips_slot(seen):
        uses.append(f"flips slot {rank}")
    return uses


_PILE_LABEL_WIDTH = 16


class LineupArt(Art[LineupObservation]):
    """Paints lineup. Each seat has its line-up on the left, and its face-down slots on the right."""

    primer = "Be first to collect Ace to 7. Take a card each turn. An Ace to 7 also flips your slot of that number."
    how_to_choose = "Pick a pile: {arrows} and Enter, or click it."

    @classmethod
    def obvious_move(cls, seen: LineupObservation) -> str | None:
        """Take a discard that you lack, and leave one that is of no use. One that only flips a slot is a gamble."""
        if DISCARD not in seen.legal or not uses_of_discard(seen):
            return STOCK
        if discard_fills_gap(seen):
            return DISCARD
        return None

    @classmethod
    def effect(cls, drawing: Drawing[Any], move: str, seen: LineupObservation) -> Line:
        if move == STOCK:
            return line("draws from the stock")
        return line("takes ", drawing.card(seen.discard[-1]), " from the discard pile")

    def layouts(self) -> Iterator[list[Canvas]]:
        rivals = rivals_of(self.seen.seat, self.seen.players)
        for theirs, piles, own in (
            (LARGE, LARGE, LARGE),
            (SMALL, LARGE, SMALL),
            (SMALL, SMALL, SMALL),
            (FLAT, SMALL, SMALL),
            (FLAT, SMALL, FLAT),
        ):
            seats = [self._seat(seat, theirs) for seat in rivals]
            yield [*seats, self._piles(piles), self._seat(self.seen.seat, own)]

    def _seat(self, seat: int, size: CardSize) -> Canvas:
        """Return a seat's name, above its line-up and its slots."""
        has_room = 2 * SLOTS * size.width + 2 <= self.drawing.width
        step = size.width if has_room or size == LARGE else size.width - 1
        half = (SLOTS - 1) * step + size.width
        width = max(2 * half, min(2 * half + 4, self.drawing.width))
        canvas = Canvas(width, size.height + 1)
        painter = CardPainter(canvas, size, self.drawing.unicode)
        canvas.write(1, 0, line(self.seat_label(seat), f"  {len(self.seen.lineups[seat])} of {SLOTS}"))
        canvas.put(width - len("face down") - 1, 0, "face down", "dim")
        for rank in NEEDED_RANKS:
            painter.place((rank - 1) * step, 1, RANKS[rank - 1])
            painter.gap(width - half + (rank - 1) * step, 1)
        for slot in self.seen.face_down[seat]:
            painter.back(width - half + (slot - 1) * step, 1, str(slot))
        latest = _kept(self.last_move(), seat)
        for card in sorted(_kept(self.seen.events, seat), key=lambda card: (card in latest, RANK[card])):
            painter.face((RANK[card] - 1) * step, 1, card, "latest" if card in latest else "plain")
        return canvas

    def _piles(self, size: CardSize) -> Canvas:
        """Return the stock and the discard pile side by side, with their labels on the outside."""
        seen = self.seen
        stock_x = _PILE_LABEL_WIDTH
        discard_x = stock_x + size.width + 3
        canvas = Canvas(discard_x + size.width + _PILE_LABEL_WIDTH, size.height)
        painter = CardPainter(canvas, size, self.drawing.unicode)
        top = (size.height - 3) // 2

        painter.back(stock_x, 0, look=self._look(STOCK), target=STOCK)
        for y, text in enumerate([self._pile_name(STOCK), Span(count(seen.stock_size, "card"), "dim")], top):
            canvas.write(stock_x - 2 - width_of(text), y, text, target=STOCK)

        if seen.discard:
            painter.face(discard_x, 0, seen.discard[-1], self._look(DISCARD), target=DISCARD)
        else:
            painter.place(discard_x, 0, "")
        notes = uses_of_discard(seen) if DISCARD in seen.legal else []
        labels = [Span(note, "playable") for note in notes] or [Span(count(len(seen.discard), "card"), "dim")]
        for y, text in enumerate([self._pile_name(DISCARD), *labels], top):
            canvas.write(discard_x + size.width + 2, y, text, target=DISCARD)
        return canvas

    def _pile_name(self, move: str) -> Span:
        return Span(move.capitalize(), "playable" if move == self.position.selected else "heading")

    def _look(self, move: str) -> Look:
        if move == self.position.selected:
            return "selected"
        discarded = [event for event in self.last_move() if isinstance(event, Draw | Flip) and not event.placed]
        return "latest" if move == DISCARD and discarded else "plain"


def _kept(events: tuple[Event, ...], seat: int) -> list[str]:
    """Return the cards that joined a seat's line-up in these events."""
    return [event.card for event in events if isinstance(event, Draw | Flip) and event.placed and event.seat == seat]
