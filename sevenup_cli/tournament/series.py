"""Best of N: one table, each deal played once, with house rules for who gets which seat."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from sevenup_cli.games.base import winner
from sevenup_cli.games.deal import Deal
from sevenup_cli.games.player import Player
from sevenup_cli.players.table import seated
from sevenup_cli.players.timed import Timed
from sevenup_cli.records import Record
from sevenup_cli.referee import referee
from sevenup_cli.tournament import schedule
from sevenup_cli.tournament.batch import Played
from sevenup_cli.tournament.house_rules import Series
from sevenup_cli.tournament.run import Run

GAMES_PER_BEST_OF = 10
HUMAN = "human"
"""What stands for a person in `Bot.builtin`."""


class Score:
    """Where a series stands. It stops undecided after `max_games`."""

    def __init__(self, series: Series, records: Iterable[Record] = (), max_games: int | None = None) -> None:
        self.series = series
        self.max_games = max_games or GAMES_PER_BEST_OF * series.best_of
        self.games = 0
        self.wins: Counter[str] = Counter()
        for record in records:
            self.add(record)

    def add(self, record: Record) -> None:
        self.games += 1
        if (seat := winner(record.ending, record.places)) is not None:
            self.wins[record.seats[seat]] += 1

    @property
    def champion(self) -> str | None:
        """Two can be past the mark if a series is resumed as a shorter one. It then goes to whoever leads."""
        most = max(self.wins.values(), default=0)
        leaders = [name for name, wins in self.wins.items() if wins == most]
        return leaders[0] if len(leaders) == 1 and 2 * most > self.series.best_of else None

    @property
    def is_over(self) -> bool:
        return self.champion is not None or self.games >= self.max_games


def play_series(
    run: Run, score: Score, seat_people: Callable[[Sequence[str]], Mapping[str, Player]] = lambda seats: {}
) -> Iterator[Record]:
    """Play until `score` is over, keeping each game. `seat_people` gives the people for each game's seating."""
    setup, names = run.plan.setup, tuple(sorted(run.plan.bots))
    bots = [bot for bot in run.bots.values() if bot.builtin != HUMAN]
    number = run.store.games()
    with seated(bots, setup, run.hosting) as table:
        players = {bot.name: player for bot, player in zip(bots, table.players, strict=True)}
        while not score.is_over:
            number += 1
            (key,) = schedule.deal_keys(run.plan.seed, names, [number])
            deal, deal_id = Deal(setup, key), schedule.deal_id(names, number)
            seats = score.series.seating(list(run.plan.bots), score.games, key)
            timed = {name: Timed(player) for name, player in {**players, **seat_people(seats)}.items()}
            table.launch()
            record = referee(
                deal.new_game(), [timed[name] for name in seats], deal.seeds(0), seats, f"{deal_id}-0", deal_id
            )
            slot = schedule.Slot(names, number - 1, range(number, number + 1))
            score.add(record)
            if score.is_over:
                table.dismiss()  # First, so that the log has what a bot writes at the last end and at bye.
            run.keep(Played.of(slot, [record], [timed[name].clock for name in names], table))
            yield record
