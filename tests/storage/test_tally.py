"""The sums of a batch, against the same sums taken one game at a time."""

from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from sevenup_cli.games.game import places_by, score_of, winner
from sevenup_cli.referee.records import Fault, Record
from sevenup_cli.storage.tally import FaultExample, recounted

NAMES = ("ann", "bob", "cat")


def record(seats, merits, ending="win", **fields):
    places = list(places_by(merits))
    return Record(
        **{"id": "", **fields}, variant="", seats=list(seats), deck=[], moves=[], places=places, ending=ending
    )


three = {"min_size": 3, "max_size": 3}
games = st.builds(
    record,
    st.permutations(NAMES),
    st.lists(st.integers(0, 2), **three),
    st.sampled_from(["win", "stalemate"]),
    points=st.lists(st.integers(0, 90), **three),
)


@given(st.lists(st.lists(games, **three), min_size=1, max_size=3))
def test_the_sums_are_those_of_the_games(deals):
    for number, deal in enumerate(deals):
        for game in deal:
            game.deal = str(number)
    records = [game for deal in deals for game in deal]
    tally = recounted(records, NAMES)
    assert (tally.deals, tally.games) == (len(deals), len(records))
    assert tally.unwon == sum(winner(game.ending, game.places) is None for game in records)
    for bot, name in enumerate(NAMES):
        assert tally.points[bot] == sum(game.points[game.seats.index(name)] for game in records)
        for seat in range(3):
            there = [game for game in records if game.seats[seat] == name]
            assert tally.seat_games[bot][seat] == len(there)
            assert tally.seat_wins[bot][seat] == sum(winner(game.ending, game.places) == seat for game in there)
            assert tally.seat_halves[bot][seat] == sum(4 * score_of(game.places, seat) for game in there)

    def halves(game, pair):
        return 2 * score_of([game.places[game.seats.index(name)] for name in pair], 0)

    by_deal = [[sum(halves(game, pair) for game in deal) for pair in combinations(NAMES, 2)] for deal in deals]
    assert tally.pair_sums == [sum(column) for column in zip(*by_deal, strict=True)]
    assert tally.pair_products == [sum(row[i] * row[j] for row in by_deal) for i in range(3) for j in range(3)]


def test_each_bots_first_fault_of_each_kind_is_kept():
    faults = [Fault(0, "crash", 4, "first"), Fault(0, "crash", 5, "second"), Fault(0, "timeout", 6, "late")]
    records = [record(NAMES[::-1], [0, 1, 2], id=str(number), faults=[fault]) for number, fault in enumerate(faults)]
    tally = recounted(records, NAMES)
    assert tally.faults == [{}, {}, {"crash": 2, "timeout": 1}] and tally.points is None
    assert tally.examples[2] == {"crash": FaultExample("first", "0", 4), "timeout": FaultExample("late", "2", 6)}
