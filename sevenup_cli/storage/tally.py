"""The sums kept for each batch, from which standings are made without reading a game."""

from collections import Counter
from collections.abc import Iterable, Sequence

import msgspec
import numpy as np

from sevenup_cli.games.game import halves_against
from sevenup_cli.referee.records import Record
from sevenup_cli.referee.timing import Clock


class FaultExample(msgspec.Struct, frozen=True, array_like=True):
    """One fault that stands for its kind: its cause, the id of its game, and the number of moves made before it."""

    cause: str
    game: str
    move: int


class Tally(msgspec.Struct, kw_only=True, omit_defaults=True):
    """The sums of one batch. They are part of the run folder's format.

    Lists run over the table's bots in sorted order, and the inner `seat_` lists over the seats. Results are counted
    in halves, so that they stay whole numbers: a bot gets two for each opponent that it beats, and one for a tie.
    """

    deals: int
    games: int
    endings: dict[str, int]
    seat_games: list[list[int]]
    seat_wins: list[list[int]]
    seat_halves: list[list[int]] = msgspec.field(name="seat_points")
    pair_sums: list[int]
    """For each pair of bots, in the order of `itertools.combinations`, the halves of the first against the second."""
    pair_products: list[int]
    """The same halves are also added up for each deal. This is the sum of their outer products, row by row."""
    faults: list[dict[str, int]]
    """How often each bot had each kind of fault."""
    clocks: list[Clock]
    points: list[int] | None = None
    """Each bot's penalty points, if the rules count any."""
    examples: list[dict[str, FaultExample]] = []
    """Each bot's first fault of each kind. The list is empty if no bot had a fault."""
    machine: list[str] = []
    """What was amiss with the machine that played the batch: `busy`, `shared_core` or `wall_clock`."""
    when: int = 0
    """When its last game was stored, in seconds since 1970. It is 0 if that is not known."""

    @property
    def unwon(self) -> int:
        """The number of games that nobody won."""
        return self.games - sum(map(sum, self.seat_wins))


def tally_of(
    records: Sequence[Record], names: Sequence[str], deals: int, clocks: list[Clock], machine: Iterable[str] = ()
) -> Tally:
    """Add up a batch. `names` are sorted, and in `records` the games of each deal stand together."""
    size = len(names)
    index_of = {name: index for index, name in enumerate(names)}
    # These arrays have a row for each game and a column for each seat.
    bots = np.array([[index_of[name] for name in record.seats] for record in records])
    places = np.array([record.places for record in records])
    halves = halves_against(places[:, :, None], places[:, None, :]).sum(axis=2) - 1  # Less the seat's tie with itself.
    played_to_a_win = np.array([record.ending == "win" for record in records])
    wins = (halves == 2 * (size - 1)) & played_to_a_win[:, None]

    def by_bot_and_seat(amounts: np.ndarray) -> list[list[int]]:
        sums = np.zeros((size, size), dtype=np.int64)
        np.add.at(sums, (bots, np.arange(size)), amounts)
        return [list(row) for row in sums.tolist()]

    points = None
    if records[0].points is not None:
        points = [sum(seats) for seats in by_bot_and_seat(np.array([record.points for record in records]))]
    pairs = _pair_halves_by_deal(bots, places, deals)
    faults, examples = _faults_by_bot(records, index_of)
    return Tally(
        deals=deals,
        games=len(records),
        endings=dict(Counter(record.ending for record in records)),
        seat_games=by_bot_and_seat(np.ones_like(places)),
        seat_wins=by_bot_and_seat(wins),
        seat_halves=by_bot_and_seat(halves),
        pair_sums=pairs.sum(axis=0).tolist(),
        pair_products=(pairs.T @ pairs).ravel().tolist(),
        faults=faults,
        clocks=clocks,
        points=points,
        examples=examples if any(examples) else [],
        machine=sorted(set(machine)),
    )


def recounted(records: Sequence[Record], names: Sequence[str], *parts: Tally) -> Tally:
    """Return the sums of a batch, from its games. Games hold nothing on time or the machine: its `parts` give those."""
    clocks = [Clock() for _ in names]
    for part in parts:
        for clock, more in zip(clocks, part.clocks, strict=False):
            clock.add(more)
    machine = [note for part in parts for note in part.machine]
    tally = tally_of(records, names, len({record.deal for record in records}), clocks, machine)
    tally.when = max((part.when for part in parts), default=0)
    return tally


def _pair_halves_by_deal(bots: np.ndarray, places: np.ndarray, deals: int) -> np.ndarray:
    """Return a row for each deal and a column for each pair of bots: what the first took from the second in all
    rotations.
    """
    first, second = np.triu_indices(bots.shape[1], 1)
    places_by_bot = np.take_along_axis(places, bots.argsort(axis=1), axis=1)
    by_game = halves_against(places_by_bot[:, first], places_by_bot[:, second])
    by_deal: np.ndarray = by_game.reshape(deals, -1, len(first)).sum(axis=1)
    return by_deal


def _faults_by_bot(
    records: Sequence[Record], index_of: dict[str, int]
) -> tuple[list[dict[str, int]], list[dict[str, FaultExample]]]:
    counts: list[dict[str, int]] = [{} for _ in index_of]
    examples: list[dict[str, FaultExample]] = [{} for _ in index_of]
    for record in records:
        for fault in record.faults:
            bot = index_of[record.seats[fault.seat]]
            counts[bot][fault.kind] = counts[bot].get(fault.kind, 0) + 1
            examples[bot].setdefault(fault.kind, FaultExample(fault.detail, record.id, fault.turn))
    return counts, examples
