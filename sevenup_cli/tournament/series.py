"""The competition behind `--best-of`, `--rounds` and `play`: one table, at which each deal is played once."""

from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager

from sevenup_cli.config.settings import Person
from sevenup_cli.errors import MachineError
from sevenup_cli.games.game import Game
from sevenup_cli.referee.players import Player
from sevenup_cli.referee.records import Record
from sevenup_cli.referee.referee import referee
from sevenup_cli.referee.series import Score, Series
from sevenup_cli.referee.timing import Clock, Timed
from sevenup_cli.runner.player import SeatedBots, seated
from sevenup_cli.storage.keys import BatchKey
from sevenup_cli.tournament.batch import Batch, Played
from sevenup_cli.tournament.competitions import Competition, Run
from sevenup_cli.tournament.loop import Pool
from sevenup_cli.tournament.schedule import ScheduledGame, scheduled_games, series_key
from sevenup_cli.util.hooks import Advance

Watch = Callable[[Game], None]


class SeriesTable(Competition):
    """A series in play. Each batch is one game, and the bots keep running from one game to the next.

    The loop can play it through `pool`. A text game calls `play` instead, once for each game.
    """

    def __init__(self, run: Run, bots: SeatedBots, players: Mapping[str, Player], max_games: int | None) -> None:
        self.players = players
        self._run = run
        self._bots = bots
        self._max_games = max_games
        self._is_game_out = False
        self.score = Score(self._series, max_games=max_games)
        self._count_stored_games()

    def next_game(self) -> ScheduledGame:
        """The game that is due. It stays the same until it has been played."""
        (game,) = scheduled_games(self._run.plan, self._next_key)
        return game

    def play(self, overrides: Mapping[str, Player], watch: Watch | None = None) -> Record:
        """Referee the game that is due, and keep it. `overrides` play for the people, and for any bot that they name.

        `watch` is shown the game before each move. If it or a player raises an exception, nothing is kept, and the next
        call starts the same game again.
        """
        record, clocks = self._referee(overrides, watch)
        self.keep(record, clocks)
        return record

    def keep(self, record: Record, clocks: Mapping[str, Clock] | None = None) -> None:
        """Store the game that is due, as someone else has refereed it."""
        self.take(self._result(record, clocks or {}))

    def pause(self) -> None:
        """Stop the bots until they are next spoken to. Nothing watches them while a person is being waited for."""
        self._bots.pause()

    def begin_series(self) -> None:
        """Start another series under the same house rules, with new deals."""
        plan = self._run.plan
        self._run.store.save_plan(plan.with_series_after(plan.series_start + self.score.games))
        self.score = Score(self._series, max_games=self._max_games)

    def next_batch(self) -> Batch | None:
        if self._is_game_out or self.score.is_over:
            return None
        self._is_game_out = True
        return self._run.batch(self._next_key)

    def take(self, played: Played) -> None:
        self._is_game_out = False
        self._run.keep(played)
        self.score.add(*self._run.store.records_of(played.key.table, played.key.block))
        self._count_stored_games()

    def pool(self, advance: Advance) -> Pool:
        """Plays the games in this process, at the table where the bots already sit."""

        def submit(batch: Batch) -> "Future[Played]":
            future: Future[Played] = Future()
            try:
                future.set_result(self._result(*self._referee({})))
            except MachineError as error:
                future.set_exception(error)
            else:
                advance(1)
            return future

        return Pool(submit, lambda: 1, 0)

    @property
    def _series(self) -> Series:
        assert self._run.plan.series is not None
        return self._run.plan.series

    @property
    def _next_key(self) -> BatchKey:
        return series_key(self._run.plan, self._run.plan.series_start + self.score.games + 1)

    def _count_stored_games(self) -> None:
        """Take in the games that were played before. Their faults still count towards benching a bot."""
        store = self._run.store
        while store.has(key := self._next_key):
            (record,) = store.records_of(key.table, key.block)
            self.score.add(record)
            self._bots.recall([record])

    def _referee(self, overrides: Mapping[str, Player], watch: Watch | None = None) -> tuple[Record, dict[str, Clock]]:
        game = self.next_game()
        timed: dict[str, Timed] = {}
        for name, player in {**self.players, **overrides}.items():
            if isinstance(self._run.bots[name], Person):
                timed[name] = _PausingTheBots(player, self._bots)
            else:
                timed[name] = Timed(player)
        players, seeds = [timed[name] for name in game.seats], game.deal.seeds(0)
        self._bots.launch()
        try:
            record = referee(game.deal.new_game(), players, seeds, game.seats, game.id, game.deal_id, watch)
        except BaseException:
            self._bots.close()
            raise
        return record, {name: player.clock for name, player in timed.items()}

    def _result(self, record: Record, clocks: Mapping[str, Clock]) -> Played:
        if self.score.would_end_with(record):
            self._bots.dismiss()  # First, so that the logs have what the bots write as they finish.
        key = self._next_key
        return Played.of(key, [record], [clocks.get(name, Clock()) for name in key.names], self._bots)


class _PausingTheBots(Timed):
    """Wraps a person's player. The bots are paused while the person thinks."""

    def __init__(self, person: Player, bots: SeatedBots) -> None:
        super().__init__(person)
        self._bots = bots

    def move(self, legal: tuple[str, ...]) -> str:
        self._bots.pause()
        return super().move(legal)


@contextmanager
def seat_series(run: Run, max_games: int | None = None) -> Iterator[SeriesTable]:
    """Seat the bots of a run that was opened for a series. `max_games` ends it sooner than its house rules would."""
    bots = [bot for bot in run.bots.values() if not isinstance(bot, Person)]
    with seated(bots, run.plan.stages[0].setup, run.hosting) as table:
        players = {bot.name: player for bot, player in zip(bots, table.players, strict=True)}
        yield SeriesTable(run, table, players, max_games)
