"""holdup in lines of text: a row for each suit, and the hands."""

from collections.abc import Sequence
from functools import cache

from sevenup_cli.drawing.lines import Drawing, ToldEvent, WrongMove
from sevenup_cli.drawing.pictures import Line, Part, Picture, Span, flowed, joined, line, padded, stacked, width_of
from sevenup_cli.errors import did_you_mean
from sevenup_cli.games.cards import RANK, SUITS, card_of, parse_card
from sevenup_cli.games.holdup import ANY_SEVEN, PASS, HoldupObservation, HoldupRules, Pass, Play
from sevenup_cli.games.masks import ACE, KING, SEVEN
from sevenup_cli.util.text import count, quote

_COMMANDS = ("hint", "undo", "score", "rules", "help", "quit")
_WIDE_ROW = 58
"""The columns that a row of cards takes when there is room to space them out."""
_SCORING_NOTES = {
    "cards": "Each card left in your hand costs a point.",
    "pips": "Each card left costs its rank in points: an Ace 1, a King 13.",
}


class HoldupDrawing(Drawing[HoldupObservation]):
    """Shows the rows on the table and the hands, with the cards that can be laid in brackets."""

    primer = (
        "Be the first to play all your cards. Build each suit up and down from its 7. "
        "You must play if you can. The cards that you can play are in [brackets]."
    )
    how_to_move = "Type a card, such as 7h for the 7 of hearts."
    move_events = (Play, Pass)

    rules: HoldupRules

    def __init__(self, names: Sequence[str], rules: HoldupRules, unicode: bool, width: int) -> None:
        super().__init__(names, rules, unicode, width)
        # A move changes one row and two hands, and a report draws every move of many games.
        self._row = cache(self._drawn_row)
        self._labelled_hand = cache(self._drawn_hand)

    def table(self, seen: HoldupObservation) -> Picture:
        counts = []
        for seat in rivals_of(seen.seat, seen.players):
            size = Span(f"({seen.hand_sizes[seat] or 'out'})", "heading")
            counts.append(line(self.marked_name(seat, seen), " ", size))
        hands = flowed(counts, self.width, "  ", "Cards left: ") + self._hand(seen, "Your hand:  ")
        return stacked(self._rows(seen), hands + self._stand_in_note(seen))

    def overview(self, seen: Sequence[HoldupObservation], you: int | None = None) -> Picture:
        return stacked(self._rows(seen[0]), self.hands(seen, you))

    def hands(self, seen: Sequence[HoldupObservation], you: int | None = None) -> Picture:
        """Return each seat's cards, or their number if they are hidden."""
        by_seat = {own.seat: own for own in seen}
        public = seen[0]
        hands: Picture = []
        for seat, size in enumerate(public.hand_sizes):
            label = self._seat_label(seat, public, you)
            if seat in by_seat:
                hands += self._hand(by_seat[seat], label)
            else:
                hands.append(line(label, Span(f"{size} left" if size else "out", "dim")))
        return hands + self._stand_in_note(public)

    def rule_notes(self) -> str:
        opening = self.rules.opening
        notes = ["Any 7 may start." if opening == ANY_SEVEN else f"{self.card(opening).text} starts."]
        if self.plays_to_one_loser():
            notes.append("The last player with cards loses.")
        if self.rules.counts_points:
            notes.append(_SCORING_NOTES[self.rules.scoring])
        return " ".join(notes)

    def plays_to_one_loser(self) -> bool:
        return self.rules.finish == "last"

    def queen_meant(self, seen: HoldupObservation) -> str | None:
        return next((card for card in (*seen.legal, *seen.hand) if card.startswith("Q")), None)

    def instruction(self, move: str) -> str:
        return PASS if move == PASS else f"play {move}"

    def short_label(self, move: str, seen: HoldupObservation) -> Line:
        return line(move if move == PASS else self.card(move))

    def _rows(self, seen: HoldupObservation) -> Picture:
        return [self._row(suit, laid) for suit, laid in rows_on_table(seen)]

    def _drawn_row(self, suit: str, laid: tuple[str, ...]) -> Line:
        cards = [card_of(rank, suit) for rank in range(ACE, KING + 1)]
        if self.width < _WIDE_ROW:
            return joined(self._narrow_cell(card, laid) for card in cards)
        cells = [padded(self.card(card) if card in laid else self.gap, 4) for card in cards]
        return line("  ", self.suit(suit), "   ", *cells)

    def _narrow_cell(self, card: str, laid: Sequence[str]) -> Part:
        """Draw one cell of a narrow row.

        A narrow row has no room for a label, so until it is started, its suit stands in the 7's place.
        """
        shown = self.card(card)
        if card in laid:
            return shown
        place = Span(self.suit(card[1]).text, "dim") if RANK[card] == SEVEN else self.gap
        return padded(place, len(shown.text))

    def _hand(self, seen: HoldupObservation, label: Part) -> Picture:
        return self._labelled_hand(seen.hand, seen.legal, *line(label))

    def _drawn_hand(self, hand: tuple[str, ...], legal: tuple[str, ...], *spans: Span) -> Picture:
        label = list(spans)
        cards: list[Part] = []
        for card in hand:
            if card in legal:
                cards.append(line(Span("[", "playable"), self.card(card), Span("]", "playable")))
            else:
                cards.append(self.card(card))
        if not cards:
            return [line(label, Span("out", "dim"))]
        if self.rules.counts_points:
            cards.append(Span(f"({count(self.rules.points_of(hand), 'point')})", "dim"))
        if 3 * width_of(label) > self.width:
            return [line(label), *flowed(cards, self.width, label="  ")]
        return flowed(cards, self.width, label=label)

    def sentences(self, story: Sequence[ToldEvent]) -> list[Line]:
        return [sentence for told in story for sentence in self.summary([told])]

    def summary(self, story: Sequence[ToldEvent]) -> list[Line]:
        """Return one sentence for each player, and last the moves that were made for you."""
        laid: dict[tuple[str, bool], list[str]] = {}
        for event, subject, forced in sorted(story, key=lambda told: told.forced):
            cards = laid.setdefault((subject, forced), [])
            if isinstance(event, Play):
                cards.append(event.card)
        sentences = []
        for (subject, forced), cards in laid.items():
            if cards:
                sentences.append(
                    line(subject, " had to play " if forced else " played ", joined(map(self.card, cards)), ".")
                )
            else:
                sentences.append(line(subject, " had to pass." if forced else " passed."))
        return sentences

    def _read_word(self, text: str, seen: HoldupObservation) -> str:
        if text.lower() in (PASS, "p"):
            if PASS in seen.legal:
                return PASS
            raise WrongMove("You cannot pass while you have a card to play.")
        card = parse_card(text.lower().removeprefix("play ").removeprefix("lay "))
        if card is None:
            raise WrongMove(f"{quote(text, 20)} is not a card. {did_you_mean(text, _COMMANDS) or self.how_to_move}")
        if card not in seen.legal:
            raise WrongMove(self._why_not(card, seen))
        return card

    def _why_not(self, card: str, seen: HoldupObservation) -> str:
        """Say why a card cannot be laid."""
        shown = self.card(card).text
        laid = {card for row in seen.rows for card in row.cards}
        if card not in seen.hand:
            return f"You do not have {shown}{': it is on the table' if card in laid else ''}."
        if not seen.rows:
            opening = "a 7" if self.rules.opening == ANY_SEVEN else self.card(self.rules.opening).text
            return f"The game starts with {opening}."
        towards_seven = 1 if RANK[card] < SEVEN else -1
        neighbour = card_of(RANK[card] + towards_seven, card[1])
        return f"{shown} needs {'the second ' if neighbour in laid else ''}{self.card(neighbour).text} first."


def rows_on_table(seen: HoldupObservation) -> list[tuple[str, tuple[str, ...]]]:
    """Return the suit and the cards of each row, including the rows that nobody has started yet."""
    rows = []
    for suit in SUITS:
        started = [row.cards for row in seen.rows if row.suit == suit]
        for cards in started + [()] * (seen.rules.decks - len(started)):
            rows.append((suit, cards))
    return rows


def rivals_of(seat: int, players: int) -> list[int]:
    """Return the other seats, in the order in which they play after this one."""
    return [*range(seat + 1, players), *range(seat)]
