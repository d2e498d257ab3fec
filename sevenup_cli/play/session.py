"""Plays one game after another with the people at the keyboard, and keeps their place however that ends.

Undo and `--continue` both deal the game again and repeat its moves without showing them. So the referee and the
bots only ever see whole games that run forward.
"""

import os
import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from sevenup_cli.bots.spec import BuiltinBot, Person
from sevenup_cli.config.settings import Config
from sevenup_cli.errors import InputError
from sevenup_cli.games.game import Game, Outcome, View
from sevenup_cli.plan.request import Request
from sevenup_cli.play import saved_game
from sevenup_cli.play.front_end import FrontEnd, LiveGame, Progress, Seating, Start, Turn, Undo, series_goes_on
from sevenup_cli.play.saved_game import Bookmark, Resumed, SavedGame, Settings
from sevenup_cli.referee.players import BotFault, Player, evidence
from sevenup_cli.referee.records import Fault, Record
from sevenup_cli.referee.series import Series
from sevenup_cli.tournament.competitions import Run, SeriesTable, seat_series
from sevenup_cli.tournament.opening import open_run
from sevenup_cli.util.hooks import Hooks


class Attempt:
    """One pass through a game, which ends with the game or with `Undo` or `Quit`.

    It first repeats `past`. `pause_bots` is called before the front end gets control, since that may take long.
    """

    def __init__(self, seating: Seating, past: Progress, front_end: FrontEnd, pause_bots: Callable[[], None]) -> None:
        self.seating = seating
        self.past = past
        self.front_end = front_end
        self.faults = list(past.faults)
        self.causes: dict[str, BotFault] = {}
        self.live: LiveGame | None = None
        self._pause_bots = pause_bots

    @property
    def moves_made(self) -> int:
        return len(self.live.game.moves) if self.live else 0

    @property
    def past_move(self) -> str | None:
        """The move that has to be repeated now. It is `None` once the game has caught up."""
        if self.moves_made < len(self.past.moves):
            return self.past.moves[self.moves_made]
        return None

    def progress(self) -> Progress:
        if self.live is None or self.past_move is not None:
            return self.past
        return Progress(tuple(self.live.game.moves), tuple(self.faults))

    def watch(self, game: Game) -> None:
        """Follow the game. The referee calls this before every move."""
        self.live = self.live or LiveGame(self.seating, game)
        if self.past_move is None:
            self._pause_bots()
            if game.seat not in self.seating.people or len(game.legal) == 1:
                self.front_end.watch(self.live)
        elif self.past_move not in game.legal:
            raise saved_game.damaged()


class Session:
    """The games of one `sevenup play`. However it is left, `bookmark` then says where to go on.

    `has_begun` is set once there is something to lose: a choice that a person has made, or a finished game.
    `causes` holds the latest fault of each bot, by name.
    """

    def __init__(self, run: Run, table: SeriesTable, settings: Settings) -> None:
        self.has_begun = False
        self.causes: dict[str, BotFault] = {}
        self.run = run
        self._table = table
        self._settings = settings
        self._finished: list[Record] = []
        self._series_start = 0
        self._start = Start.FIRST_GAME
        self._past = Progress()
        self._attempt: Attempt | None = None
        self._is_over = False

    def restore(self, saved: SavedGame) -> None:
        """Go back to where an earlier session was left. Raises `InputError` if its run has moved on since."""
        bookmark = saved.bookmark
        self._finished = list(bookmark.finished)
        self._series_start = bookmark.series_start
        if self._settings.out is None:  # The run was a temporary one, so this one lacks its games.
            for record in self._finished[: self._series_start]:
                self._table.keep(record)
            if self._series_start:
                self._table.begin_series()
            for record in self._finished[self._series_start :]:
                self._table.keep(record)
        if self._table.next_game().id != bookmark.game_id or self.run.plan.seed != saved.seed:
            raise InputError(
                f"the saved game cannot be continued, because its --out folder has changed. {saved_game.START_AGAIN}"
            )
        self._past = bookmark.progress
        self._start = Start.CONTINUED
        self.has_begun = True

    def play(self, front_end: FrontEnd) -> None:
        """Play until the people have had enough. Raises `Quit` if they leave in the middle."""
        while True:
            live, record = self._play_game(front_end)
            self._finished.append(record)
            self._is_over = not series_goes_on(live.seating)
            self._attempt = None
            self._past = Progress()
            self._start = Start.NEXT_GAME
            self.has_begun = not self._is_over
            self._table.bots.pause()
            if not front_end.conclude(live, record):
                return
            if self._is_over:
                self._table.begin_series()
                self._series_start = len(self._finished)
                self._is_over = False

    def bookmark(self) -> Bookmark | None:
        """Return where play stands. It is `None` if the last game or series was played to its end."""
        if self._is_over:
            return None
        return Bookmark(
            game_id=self._table.next_game().id,
            progress=self._attempt.progress() if self._attempt else self._past,
            finished=tuple(self._finished),
            series_start=self._series_start,
        )

    def _play_game(self, front_end: FrontEnd) -> tuple[LiveGame, Record]:
        seating = self._seating()
        while True:
            self._attempt = attempt = Attempt(seating, self._past, front_end, self._table.bots.pause)
            front_end.begin(seating, self._start)
            try:
                record = self._table.play(self._players(attempt), attempt.watch)
            except Undo as undo:
                self._past = attempt.progress().up_to(undo.choice.moves)
                self._start = Start.UNDONE
                continue
            finally:
                self.causes |= attempt.causes
                if attempt.live and attempt.live.choices:
                    self.has_begun = True
            assert attempt.live is not None
            return attempt.live, record

    def _seating(self) -> Seating:
        bots = self.run.bots
        names = self._table.next_game().seats
        people = tuple(seat for seat, name in enumerate(names) if isinstance(bots[name], Person))
        score = self._table.score if self._settings.is_series else None
        setup = self.run.plan.stages[0].setup
        level = self._settings.level_in_use(setup.variant)
        return Seating(setup, tuple(names), tuple(self.run.plan.bots), people, score, level)

    def _players(self, attempt: Attempt) -> dict[str, Player]:
        players: dict[str, Player] = {}
        for name, bot in self.run.bots.items():
            if isinstance(bot, Person):
                players[name] = PersonPlayer(attempt)
            else:
                players[name] = RepeatingBot(attempt, self._table.players[name], isinstance(bot, BuiltinBot))
        return players


@contextmanager
def open_session(
    settings: Settings, config: Config, series: Series, resumed: Resumed | None, hooks: Hooks, how_to_continue: str
) -> Iterator[Session]:
    """Seat the table that `config` describes, at the `resumed` game if one is given.

    A game that is unfinished when the block ends is saved, and `hooks` are told `how_to_continue` it.
    """
    saved = resumed.game if resumed else None
    folder = Path(settings.out) if settings.out else None
    if saved and folder is None:  # A run that was kept has its seed with it.
        config = replace(config, seed=saved.seed)
    request = Request(series=series, new_series=saved is None)
    max_games = None if settings.is_series else 1
    with open_run(config, folder, request, hooks) as run, seat_series(run, max_games) as table:
        session = Session(run, table, settings)
        if saved:
            session.restore(saved)
        try:
            yield session
        finally:
            for name, fault in session.causes.items():
                hooks.warn("\n".join([*textwrap.wrap(f"{name} faulted. {fault}"), *evidence([], fault.stderr)]))
            try:
                if news := _keep_place(session, settings, run.plan.seed, resumed.file if resumed else None):
                    hooks.note(f"{news} To go on: {how_to_continue}")
            except OSError as error:
                hooks.warn(f"the game could not be saved in {saved_game.saved_folder()}: {error.strerror}.")


def _keep_place(session: Session, settings: Settings, seed: str, file: Path | None) -> str:
    """Save an unfinished game, or remove the `file` of a resumed game that is now over.

    Returns a sentence on what is saved, unless play was finished. A new game never replaces another. If nothing has
    been chosen in it yet, it is saved only when there is no other.
    """
    bookmark = session.bookmark()
    if bookmark is None:
        if file:
            file.unlink(missing_ok=True)
        return ""
    has_others = any(other != file for other in saved_game.saved_files())
    if has_others and not session.has_begun and file is None:
        return "Your earlier game is still saved."
    saved_game.save(SavedGame(settings=settings, folder=os.getcwd(), seed=seed, bookmark=bookmark), file)
    if has_others:
        return "For the game that you saved before this one: sevenup play --continue 2\nThe game is saved."
    return "The game is saved."


class PersonPlayer(Player):
    """A person's seat."""

    def __init__(self, attempt: Attempt) -> None:
        self._attempt = attempt

    def start(self, view: View, seed: int) -> None:
        """Begin a game. The front end is shown the game itself."""

    def move(self, legal: tuple[str, ...]) -> str:
        live = self._attempt.live
        assert live is not None
        move = self._attempt.past_move or self._attempt.front_end.choose(live)
        live.choices.append(Turn(live.game.seat, len(live.game.moves), len(live.game.events)))
        return move


class RepeatingBot(Player):
    """A bot's seat. It repeats the moves and the forfeit that are past, and after them the bot plays.

    A bot that `rehearses` is asked for the past moves too, so that its later random choices stay as they were.
    Any other hears of the past as events, with its first new turn.
    """

    def __init__(self, attempt: Attempt, bot: Player, rehearses: bool) -> None:
        self._attempt = attempt
        self._bot = bot
        self._rehearses = rehearses
        self._past_fault: Fault | None = None
        self._failed_start: BotFault | None = None

    def start(self, view: View, seed: int) -> None:
        self._seat = view.seat
        self._past_fault = next((fault for fault in self._attempt.past.faults if fault.seat == view.seat), None)
        if self._past_fault:
            self._repeat_fault()
            return
        try:
            self._bot.start(view, seed)
        except BotFault as fault:
            if not self._attempt.past.moves:
                raise self._noted(fault) from None
            self._failed_start = fault  # To forfeit now would change the past, so it waits for its first new turn.

    def move(self, legal: tuple[str, ...]) -> str:
        self._repeat_fault()
        if past_move := self._attempt.past_move:
            if self._rehearses:
                self._bot.move(legal)
            return past_move
        if self._failed_start:
            raise self._noted(self._failed_start)
        try:
            return self._bot.move(legal)
        except BotFault as fault:
            raise self._noted(fault) from None

    def end(self, outcome: Outcome) -> None:
        if not self._failed_start:
            self._bot.end(outcome)

    def _repeat_fault(self) -> None:
        fault = self._past_fault
        if fault and fault.turn <= self._attempt.moves_made:
            raise BotFault(fault.kind, fault.detail)

    def _noted(self, fault: BotFault) -> BotFault:
        self._attempt.faults.append(Fault(self._seat, fault.kind, self._attempt.moves_made, fault.detail))
        if fault.kind != "skipped":
            self._attempt.causes[self._attempt.seating.names[self._seat]] = fault
        return fault
