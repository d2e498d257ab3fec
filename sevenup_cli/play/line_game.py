"""The game, and a replay, as lines of text and typed answers, for pipes, screen readers and small terminals."""

from collections.abc import Container
from typing import Any, Protocol

from sevenup_cli.drawing.lines import Drawing, WrongMove, narrate
from sevenup_cli.drawing.looks import frames
from sevenup_cli.drawing.pictures import Picture, as_ascii, render, stacked, text_of, wrapped
from sevenup_cli.play import front_end
from sevenup_cli.play.front_end import FrontEnd, LiveGame, Quit, Seating, Start, Undo, command_in
from sevenup_cli.play.hints import Advice, GameReview
from sevenup_cli.referee.records import Record
from sevenup_cli.util.text import plain

_HEIGHT = 22
"""A screen of 24 lines, less the prompt and a blank line at the top."""
_LEAST_STORY = 2
_ROOM_TO_TYPE = 5


class Console(Protocol):
    """A screen and a keyboard. Unless it shows `unicode`, all that it is given is ASCII.

    If it `is_interactive`, a person types the answers. If not, a script gives them, and is asked nothing optional.
    """

    colour: bool
    unicode: bool
    is_interactive: bool

    @property
    def width(self) -> int:
        """The columns that a line may take now."""

    def say(self, text: str) -> None:
        """Show text, which may span lines, and end the line."""

    def ask(self, prompt: str) -> str | None:
        """Show the prompt and read a line. `None` means the end of input."""

    def clear(self) -> None:
        """Wipe the screen, and what has scrolled off it."""


class LineGame(FrontEnd):
    """Asks only where there is a choice, and then tells what has happened since the last one."""

    def __init__(self, console: Console) -> None:
        self._console = console

    def begin(self, seating: Seating, start: Start) -> None:
        self._seating = seating
        self._opening = self._opening_words(start)
        if start is not Start.UNDONE:
            self._at_keyboard: int | None = None

    def watch(self, live: LiveGame) -> None:
        """Show nothing yet. These moves are told later, all together."""

    def choose(self, live: LiveGame) -> str:
        seat = live.game.seat
        seen = live.game.observe(seat)
        several = len(self._seating.people) > 1
        # Where nothing is hidden, several people follow one story, in which nobody is "You".
        you = None if several and not self._drawing.private else seat
        typed = self._hand_over(seat) if several and self._drawing.private else ""
        self._show_after_story(live, self._drawing.position(seen, you), you)
        whose = f"{self._drawing.name(seat)}, your" if several else "Your"
        queen = self._drawing.queen_meant(seen)
        while True:
            command = front_end.command_in(typed)
            if command == "hint":
                self._show(Advice(seen).picture(self._drawing, numbered=True))
            elif command == "undo":
                if choice := live.last_choice(seat):
                    raise Undo(choice)
                self._show(self._drawing.wrapped(front_end.NOTHING_TO_UNDO))
            typed = self._ask(f"{whose} move (a number, hint, rules, help or quit): ", queen)
            if front_end.command_in(typed, queen):
                continue
            if not typed:
                self._show([[], *self._drawing.position(seen, you)])
            try:
                return self._drawing.read_move(typed, seen)
            except WrongMove as wrong:
                self._show(self._drawing.wrapped(str(wrong)))

    def conclude(self, live: LiveGame, record: Record) -> bool:
        seating = self._seating
        drawing = self._drawing
        outcome = front_end.outcome_page(drawing, seating, record)
        hands = drawing.overview([live.game.observe(seat) for seat in range(live.game.players)], seating.you)
        if len(stacked(hands, outcome)) + 2 + _LEAST_STORY <= _HEIGHT:
            self._show_after_story(live, stacked(hands, outcome), seating.you, spare=1)
        else:  # The hands may scroll away, so that the last moves and the result are in sight.
            self._show([[], *hands])
            self._show_after_story(live, outcome, seating.you, spare=1)
        if front_end.series_goes_on(seating):
            while self._ask("Press Enter for the next game, or type quit. ").lower() in ("r", "review"):
                self._show_review(GameReview(seating, record))
            return True
        review = GameReview(seating, record)
        if not self._console.is_interactive:
            self._show_review(review)
            return False
        self._show(review.verdict(drawing))
        return self._offer_another(review)

    @property
    def _drawing(self) -> Drawing[Any]:
        """The drawing for the width that the console has now."""
        return self._seating.drawing(self._console.unicode, self._console.width)

    def _opening_words(self, start: Start) -> str:
        setup = self._seating.setup
        title = front_end.game_title(self._seating)
        if start is Start.UNDONE:
            return "Your last choice is taken back."
        if start is Start.CONTINUED:
            return f"Welcome back. {title}." if title else "Welcome back."
        if start is Start.NEXT_GAME:
            return f"{title or 'A new game'}."
        primer = self._drawing.primer or f"{setup.variant.summary.capitalize()}."
        return f"Seven Up, {setup.variant.name}, {setup.players} seats. {primer} {self._drawing.rule_notes()}".rstrip()

    def _take_opening(self) -> Picture:
        """Return the words that head a game's first screen. They are given only once."""
        words = self._opening
        self._opening = ""
        return self._drawing.wrapped(words) if words else []

    def _hand_over(self, seat: int) -> str:
        """Get the right person to the keyboard, with no hand in sight. Returns what they typed on taking it."""
        if seat == self._at_keyboard:
            return ""
        if self._at_keyboard is None:
            self._show([[], *self._take_opening()])
        else:
            self._console.clear()
        typed = self._ask(f"Pass the keyboard to {self._drawing.name(seat)}, then press Enter. ")
        self._console.clear()
        self._at_keyboard = seat
        return typed

    def _show_after_story(self, live: LiveGame, picture: Picture, you: int | None, spare: int = 0) -> None:
        """Tell what has happened since the last choice, in the room that the picture and `spare` lines leave."""
        opening = self._take_opening()
        room = max(_LEAST_STORY, _HEIGHT - len(stacked(opening, picture)) - 1 - spare)
        last = live.last_choice(you)
        story = narrate(self._drawing, live.game.events, last.events if last else 0, you, 1 if last else 0, room)
        self._show([[], *stacked(opening, story, picture)])

    def _offer_another(self, review: GameReview) -> bool:
        answers = "yes, no or review" if review.mistakes else "yes or no"
        while True:
            answer = self._ask(f"Play again? ({answers}): ").lower()
            if answer in ("r", "review"):
                self._show_review(review)
            elif answer in ("y", "yes"):
                return True
            elif answer in ("", "n", "no"):
                return False

    def _show_review(self, review: GameReview) -> None:
        drawing = self._drawing
        self._show(review.verdict(drawing))
        for mistake in review.mistakes:
            position = drawing.overview([mistake.observation], self._seating.you)
            self._show([[], *stacked(position, review.lesson(drawing, mistake))])

    def _ask(self, prompt: str, queen: str | None = None) -> str:
        """Return the first line typed that does not ask for the rules, the score, the level or help. Raises `Quit`."""
        while True:
            drawing = self._drawing
            *first_lines, last_line = wrapped(prompt.rstrip(), drawing.width - _ROOM_TO_TYPE)
            self._show(first_lines)
            typed = self._console.ask(f"{text_of(last_line)} ")
            if typed is None or (command := front_end.command_in(typed, queen)) == "quit":
                raise Quit
            if command not in front_end.PAGES:
                return typed.strip()
            page = front_end.PAGES[command](drawing, self._seating)
            if command == "help":
                page[:0] = drawing.wrapped(
                    drawing.how_to_move, " Or type the number of a move. To see the table again, press Enter."
                )
            self._show([[], *page, []] if command == "rules" else page)

    def _show(self, picture: Picture) -> None:
        if picture:
            text = render(picture, self._console.colour)
            self._console.say(text if self._console.unicode else as_ascii(text))


def show_in_lines(console: Console, record: Record, only: Container[int] | None = None) -> None:
    """Show the deal and every move of the game, or `only` the moves with these numbers."""
    for frame in frames(record, console.unicode, only, width=console.width):
        lines = [f"\n--- Move {frame.moves} of {len(record.moves)}" if frame.moves else ""]
        lines.append(render(stacked(frame.narration, frame.picture), console.colour))
        for fault in record.faults if frame.moves == len(record.moves) else ():
            who = f"{record.seats[fault.seat]}, in seat {fault.seat},"
            lines.append(plain(f"{who} forfeited after move {fault.turn} ({fault.kind}): {fault.detail}"))
        text = "\n".join(lines)
        console.say(text if console.unicode else as_ascii(text))


def step_in_lines(console: Console, record: Record, move: int) -> None:
    """Show the game from this move on, and wait for an answer after each."""
    while True:
        show_in_lines(console, record, {move})
        if move == len(record.moves):
            return
        typed = console.ask("Enter for the next move, or quit: ")
        if typed is None or command_in(typed) == "quit":
            return
        move = max(0, move - 1) if typed.strip().lower() in ("b", "back") else move + 1
