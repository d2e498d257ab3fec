"""The game, and a replay, at the full-screen table."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from sevenup_cli.drawing.canvas import Position
from sevenup_cli.drawing.lines import Drawing, WrongMove, narrate
from sevenup_cli.drawing.looks import LOOKS, narration
from sevenup_cli.drawing.pictures import Line, Picture, Span, line, stacked
from sevenup_cli.games.game import Observation
from sevenup_cli.play import front_end
from sevenup_cli.play.front_end import FrontEnd, LiveGame, Quit, Seating, Start, Undo, command_in
from sevenup_cli.play.hints import Advice, GameReview
from sevenup_cli.play.screen import MESSAGE_LINES, Button, Key, Scene, Screen, Words, hides_table, read_scrolling
from sevenup_cli.referee.records import Record, positions, setup_of

_HELP = (
    "Pick a move with the arrow keys and Enter, click it, or type it and press Enter. "
    "Press any key to skip the wait for your rivals. The card that was played last has a double border."
)
_BUTTONS = ("hint", "undo", "score", "rules", "help", "quit")
_NOTICES = {Start.CONTINUED: "Welcome back.", Start.UNDONE: "Your last choice is taken back."}


class Picker:
    """The state of one turn: which move the arrows have `marked`, and what has been typed."""

    def __init__(self, drawing: Drawing[Any], seen: Observation, typed: str = "") -> None:
        self.typed = typed
        self._drawing = drawing
        self._seen = seen
        self._art = LOOKS[seen.variant].art
        self.marked = self._art.obvious_move(seen)

    @property
    def selected(self) -> str | None:
        """The move that Enter would make. While something is typed, it is the move that the text means."""
        if not self.typed:
            return self.marked
        with suppress(WrongMove):
            return self._drawing.read_move(self.typed, self._seen)
        return None

    def command_in(self, text: str) -> str | None:
        """Return the command that the text means on this turn, if it means one."""
        return command_in(text, self._drawing.queen_meant(self._seen))

    def prompt(self) -> Line:
        """Return what Enter would do, or how to choose."""
        enter = Span("Enter ", "playable")
        if command := self.command_in(self.typed):
            return line(enter, f"for {command}")
        if self.selected:
            return line(enter, self._art.effect(self._drawing, self.selected, self._seen), ".")
        if self.typed:
            return []
        arrows = "← →" if self._drawing.unicode else "arrows"
        return line(Span(self._art.how_to_choose.format(arrows=arrows), "playable"))

    def press(self, key: Key) -> str | None:
        """Take a key. If it completes an answer, returns the text of that move or command."""
        if key.name == "click" and key.text:
            self.typed = ""
            return key.text
        if key.name == "enter":
            return self._submit()
        if key.name == "text":
            self.typed = (self.typed + key.text).lstrip()[:_MOST_TYPED]
        elif key.name == "backspace":
            self.typed = self.typed[:-1]
        elif key.name == "escape":
            self.typed = ""
        elif key.name in _STEPS:
            self.typed = ""
            self._step(_STEPS[key.name])
        return None

    def _submit(self) -> str | None:
        """Make the selected move.

        With nothing selected, Enter only selects. So one press too many cannot make a real choice by accident.
        """
        answer = self.typed or self.marked
        self.typed = ""
        if answer is None:
            self._step(1)
        return answer

    def _step(self, step: int) -> None:
        legal = self._seen.legal
        if self.marked is None:
            self.marked = legal[0] if step > 0 else legal[-1]
        else:
            self.marked = legal[(legal.index(self.marked) + step) % len(legal)]


class ScreenGame(FrontEnd):
    """Shows every move as it is made, `pace` seconds apart. With `auto`, people's forced moves are made for them."""

    def __init__(self, screen: Screen, unicode: bool, pace: float, auto: bool) -> None:
        self._result: Words | None = None
        self._screen = screen
        self._unicode = unicode
        self._pace = pace
        self._auto = auto

    def begin(self, seating: Seating, start: Start) -> None:
        self._seating = seating
        self._note = front_end.game_title(seating)
        self._drawing = seating.drawing(self._unicode, self._screen.size[0])
        self._is_skipping = False
        self._typed_ahead = ""
        self._notice = _saying(_NOTICES[start]) if start in _NOTICES else None
        if start is Start.FIRST_GAME:
            primer = LOOKS[seating.setup.variant.name].art.primer
            self._notice = _saying(f"{primer} {self._drawing.rule_notes()}".rstrip())
        if start is not Start.UNDONE:
            self._at_keyboard = seating.you
            self._result = None

    def watch(self, live: LiveGame) -> None:
        if live.game.seat in self._seating.people and not self._auto:
            self.choose(live)
            return
        waiting = line(Span(f"{self._drawing.name(live.game.seat, self._seating.you)} to play...", "dim"))
        self._last_wait = replace(self._game_scene(live), prompt=waiting)
        self._screen.show(self._last_wait)
        if self._pace and not self._is_skipping and (key := self._screen.wait(self._pace)):
            self._is_skipping = True
            if key.name == "text" and key.text != " ":  # It may be the start of a word, such as quit.
                self._typed_ahead = key.text

    def choose(self, live: LiveGame) -> str:
        seen = live.game.observe(live.game.seat)
        self._hand_over(live)
        picker = Picker(self._drawing, seen, self._typed_ahead)
        self._is_skipping = False
        self._typed_ahead = ""
        while True:
            self._screen.show(self._turn_scene(live, picker))
            answer = picker.press(self._screen.read())
            if answer is None or (hides_table(*self._screen.size) and picker.command_in(answer) != "quit"):
                continue
            if command := picker.command_in(answer):
                self._obey(command, live, picker)
                continue
            try:
                move: str = self._drawing.read_move(answer, seen)
            except WrongMove as wrong:
                self._notice = _saying(str(wrong))
            else:
                self._notice = None
                return move

    def conclude(self, live: LiveGame, record: Record) -> bool:
        seating = self._seating
        screen = self._screen
        if not screen.was_touched and not self._auto:  # A rival has ended the game before anyone's first turn.
            read_scrolling(screen, replace(self._last_wait, prompt=_call("Press a key to see the result.")))
        everyone = tuple(live.game.observe(seat) for seat in range(live.game.players))
        position = Position(everyone[seating.people[0]], seating.you, everyone=everyone)
        self._result = lambda drawing: stacked(
            drawing.overview(everyone, seating.you), front_end.outcome_page(drawing, seating, record)
        )
        screen.drop_keys()
        screen.show(self._scene(partial(self._ending, position.seen, record, None), position))
        review = GameReview(seating, record)
        ending = self._scene(partial(self._ending, position.seen, record, review), position)
        return self._offer_another(ending, review)

    def parting(self, width: int) -> Picture:
        """Return what to leave in the terminal once the table is gone: the result, if the game was finished."""
        return self._result(self._seating.drawing(self._unicode, width)) if self._result else []

    # A turn.

    def _hand_over(self, live: LiveGame) -> None:
        """Get the right person to the keyboard, with no hand in sight."""
        seat = live.game.seat
        if seat != self._at_keyboard and self._drawing.private:
            self._at_keyboard = None
            self._typed_ahead = ""
            call = _call(f"Pass the keyboard to {self._drawing.name(seat)}, then press Enter.")
            scene = replace(self._game_scene(live), prompt=call, buttons=[Button("Enter", "y"), Button("q quit", "q")])
            self._screen.drop_keys()
            if self._ask(scene, {"enter": "y", "y": "y", "q": "q"}) == "q":
                raise Quit
        self._at_keyboard = seat

    def _obey(self, command: str, live: LiveGame, picker: Picker) -> None:
        seat = live.game.seat
        if command == "quit":
            raise Quit
        if command == "undo":
            if choice := live.last_choice(seat):
                raise Undo(choice)
            self._notice = _saying(front_end.NOTHING_TO_UNDO)
        elif command == "level":
            self._notice = partial(front_end.level_page, seating=self._seating)
        elif command == "hint":
            advice = Advice(live.game.observe(seat))
            picker.marked = advice.move
            self._notice = advice.picture
        else:
            how = _saying(_HELP if command == "help" else "")
            show = front_end.PAGES[command]
            page = self._scene(lambda drawing: [[], *stacked(how(drawing), show(drawing, self._seating))])
            call = _call("Press Enter to go back, or type a move or a command.")
            key = read_scrolling(self._screen, replace(page, prompt=call))
            if key.name not in ("enter", "click"):  # These would make a move that the person cannot see.
                picker.press(key)

    def _turn_scene(self, live: LiveGame, picker: Picker) -> Scene:
        prompt = picker.prompt()
        if self._seating.you is None and not picker.typed:
            prompt = line(Span(f"{self._drawing.name(live.game.seat)}: ", "heading"), prompt)
        return replace(self._game_scene(live, picker.selected), prompt=prompt, typed=picker.typed)

    def _game_scene(self, live: LiveGame, selected: str | None = None) -> Scene:
        """Return the table as the person at the keyboard may see it. While nobody is there, the hand is face down."""
        seat = self._at_keyboard
        if seat is None:
            seat = live.game.seat if live.game.seat in self._seating.people else self._seating.people[0]
        seen = live.game.observe(seat)
        position = Position(seen, self._seating.you, covered=self._at_keyboard is None, selected=selected)
        commands = [word for word in _BUTTONS if word != "score" or self._seating.score]
        scene = self._scene(self._notice or partial(self._story, seen), position)
        return replace(scene, buttons=[Button(word, word) for word in commands])

    def _scene(self, message: Words, position: Position[Any] | None = None) -> Scene:
        setup = self._seating.setup
        level = self._seating.level
        title = f"{setup}, level {level}" if level else str(setup)
        return Scene(setup, self._seating.names, self._unicode, title, message, self._note, position)

    def _story(self, seen: Observation, drawing: Drawing[Any], height: int = MESSAGE_LINES) -> Picture:
        """Return as many of the latest moves as fit, up to one for each seat."""
        events = seen.events
        move_starts = [index for index, event in enumerate(events) if isinstance(event, drawing.move_events)]
        move_starts[:1] = [0]  # A forfeit before the first move is told with it.
        last_round = move_starts[-seen.players :]
        story: Picture = []
        for since in reversed(last_round):
            longer = narrate(drawing, events, since, self._seating.you, len(events), height, shorten=False)
            if story and len(longer) > height:
                break
            story = longer
        return story

    # After a game.

    def _ending(self, seen: Observation, record: Record, review: GameReview | None, drawing: Drawing[Any]) -> Picture:
        verdict = review.verdict(drawing) if review else [line(Span("Looking back over the game...", "dim"))]
        return self._story(seen, drawing, 1) + front_end.outcome_page(drawing, self._seating, record) + verdict

    def _offer_another(self, ending: Scene, review: GameReview) -> bool:
        answers = {"y": "y", "n": "q", "q": "q", "escape": "q"}
        if front_end.series_goes_on(self._seating):
            answers["enter"] = "y"
            call = "Press Enter for the next game."
            buttons = [Button("Enter next game", "y")]
        else:
            call = "Play again? Press y, or q to quit."
            buttons = [Button("y play again", "y")]
        if review.mistakes:
            answers["r"] = "r"
            call += " Press r for the review."
            buttons.append(Button("r review", "r"))
        scene = replace(ending, prompt=_call(call), buttons=[*buttons, Button("q quit", "q")])
        while (answer := self._ask(scene, answers)) == "r":
            self._show_review(review)
        return answer == "y"

    def _show_review(self, review: GameReview) -> None:
        """Show each mistake in its position, with the better move selected."""
        answers = {"enter": "n", "right": "n", "n": "n", "left": "b", "b": "b", "escape": "q", "q": "q"}
        index = 0
        while 0 <= index < len(review.mistakes):
            mistake = review.mistakes[index]
            position = Position(mistake.observation, self._seating.you, selected=mistake.best)
            scene = replace(
                self._scene(partial(review.lesson, mistake=mistake), position),
                note=f"Review: {index + 1} of {len(review.mistakes)}",
                prompt=_call("Press Enter to go on."),
                buttons=[Button("Enter next", "n"), Button("b back", "b"), Button("q close", "q")],
            )
            answer = self._ask(scene, answers)
            if answer == "q":
                return
            index += 1 if answer == "n" else -1

    def _ask(self, scene: Scene, answers: dict[str, str]) -> str:
        """Wait for one of the keys in `answers`, and return what it stands for."""
        while True:
            key = read_scrolling(self._screen, scene)
            if answer := answers.get(key.text.lower() or key.name):
                return answer


def _saying(text: str) -> Words:
    return lambda drawing: drawing.wrapped(text) if text else []


def _call(text: str) -> Span:
    """Return a prompt, in the style that calls for attention."""
    return Span(text, "playable")


_STEPS = {"left": -1, "up": -1, "right": 1, "down": 1}
_MOST_TYPED = 24


_REPLAY_BUTTONS = (Button("Home", "home"), Button("back", "left"), Button("next", "right"), Button("End", "end"))
_FORWARD = ("right", "enter", " ", "n")
_BACK = ("left", "backspace", "b")


def step_through(screen: Screen, record: Record, unicode: bool, move: int) -> int:
    """Show the game from this move on, until the person leaves. Returns the move at which they left."""
    last = len(record.moves)
    while True:
        try:
            key = read_scrolling(screen, _scene(record, unicode, move))
        except Quit:
            return move
        pressed = key.text.lower() or key.name
        if pressed in ("q", "escape") or (pressed == "enter" and move == last):
            return move
        if pressed in _FORWARD:
            move = min(move + 1, last)
        elif pressed in _BACK:
            move = max(move - 1, 0)
        else:
            move = {"home": 0, "end": last}.get(pressed, move)


def _scene(record: Record, unicode: bool, move: int) -> Scene:
    setup = setup_of(record)
    since = 0
    for game in positions(record):
        if len(game.moves) == move:
            break
        since = len(game.events)
    everyone = tuple(game.observe(seat) for seat in range(game.players))
    keys = "← → step back and forward." if unicode else "The arrow keys step back and forward."
    return Scene(
        setup=setup,
        names=record.seats,
        unicode=unicode,
        title=f"replay of {setup}",
        note=f"Move {move} of {len(record.moves)}",
        message=partial(narration, record=record, game=game, since=since),
        position=Position(everyone[-1], everyone=everyone),
        prompt=Span(keys, "dim"),
        buttons=[*_REPLAY_BUTTONS, Button("q quit", "q")],
    )
