"""Chooses a field's tables: all of them in a fair order, or a balanced sample if there are too many.

Bots are numbered from 0 here. Stored runs are resumed and audited by choosing their tables again, so the same
arguments must always give the same tables.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, count, islice, permutations
from math import comb

from sevenup_cli.games.deals import derive, shuffled

Group = tuple[int, ...]
"""The numbers of the bots at a table, sorted."""
Pick = Callable[[int], int]
"""Gives a random number from 0 up to, but not including, its argument."""


def every_table(bots: int, seats: int) -> Iterator[Group]:
    """Yield each table once, in an order that keeps the bots' numbers of tables close at any point.

    Imagine the bots in a ring. Each table is followed by the tables that it gives when it is shifted round the ring,
    and between them those seat every bot equally often.
    """

    def shifted(table: Group, by: int) -> Group:
        return tuple(sorted((bot + by) % bots for bot in table))

    # Shifts that are a whole table apart come together, since they tend to seat different bots.
    shifts = sorted(range(bots), key=lambda by: by % seats)
    for others in combinations(range(1, bots), seats - 1):
        table = (0, *others)
        is_first_of_its_shifts = all(table <= shifted(table, -bot) for bot in others)
        if is_first_of_its_shifts:
            yield from dict.fromkeys(shifted(table, by) for by in shifts)


def balanced_sample(bots: int, seats: int, wanted: int, key: bytes, connect: bool) -> list[Group]:
    """Return distinct tables, chosen so that the bots' numbers of tables differ by at most one.

    With `connect`, a chain of tables links every two bots. That needs `wanted * (seats - 1) >= bots - 1`.
    """
    rng = random.Random(int.from_bytes(key, "big"))

    def pick(choices: int) -> int:
        return int(rng.random() * choices)  # Only `random` is promised to stay the same across Python versions.

    total = comb(bots, seats)
    if 2 * wanted > total:
        # What a balanced sample leaves is balanced too, and a sparse one is quicker to make distinct.
        left_out = set(balanced_sample(bots, seats, total - wanted, key, connect=False))
        tables = [table for table in every_table(bots, seats) if table not in left_out]
    else:
        tables = list(islice(_shuffled_tables(bots, seats, key), wanted))
        _make_distinct(tables, pick)
    if connect:
        _connect(tables, bots, pick)
    return tables


def _shuffled_tables(bots: int, seats: int, key: bytes) -> Iterator[Group]:
    """Shuffle the field and split it into tables, again and again. Bots left over sit first the next time."""
    left_over: list[int] = []
    for number in count():
        order = shuffled(range(bots), derive(key, f"round {number}"))
        joining = [bot for bot in order if bot not in left_over][: seats - len(left_over)]
        queue = left_over + joining + [bot for bot in order if bot not in joining]
        seated = len(queue) - len(queue) % seats
        for start in range(0, seated, seats):
            yield tuple(sorted(queue[start : start + seats]))
        left_over = queue[seated:]


def _after_swap(first: Group, second: Group, pick: Pick) -> tuple[Group, Group]:
    """Return the two tables after a bot from each has changed places. Every bot keeps its number of tables."""
    only_first = sorted(set(first) - set(second))
    only_second = sorted(set(second) - set(first))
    if not only_first:
        return first, second
    pair = {only_first[pick(len(only_first))], only_second[pick(len(only_second))]}
    return tuple(sorted(set(first) ^ pair)), tuple(sorted(set(second) ^ pair))


def _make_distinct(tables: list[Group], pick: Pick) -> None:
    """Swap bots between tables until no table is there twice."""
    uses = Counter(tables)
    to_check = list(range(len(tables)))
    while to_check:
        index = to_check[-1]
        other = pick(len(tables))
        if uses[tables[index]] == 1:
            to_check.pop()
            continue
        swapped = _after_swap(tables[index], tables[other], pick)
        if not uses[swapped[0]]:
            uses.subtract((tables[index], tables[other]))
            uses.update(swapped)
            tables[index], tables[other] = swapped
            to_check.append(other)


def _connect(tables: list[Group], bots: int, pick: Pick) -> None:
    """Swap bots between tables that are not linked, until all are."""
    component = components(tables, bots)
    while len(set(component)) > 1:
        first = pick(len(tables))
        second = pick(len(tables))
        if component[tables[first][0]] != component[tables[second][0]]:
            tables[first], tables[second] = _after_swap(tables[first], tables[second], pick)
            component = components(tables, bots)


def components(tables: list[Group], bots: int) -> list[int]:
    """Return a label for each bot. Two bots have the same label if a chain of tables links them. This is union-find."""
    parent = list(range(bots))

    def root(bot: int) -> int:
        while parent[bot] != bot:
            parent[bot] = parent[parent[bot]]
            bot = parent[bot]
        return bot

    for first, *others in tables:
        for other in others:
            parent[root(other)] = root(first)
    return [root(bot) for bot in range(bots)]


def top_up(tables: Sequence[Group], lacking: Sequence[int], seats: int, key: bytes) -> list[Group]:
    """Return new tables that give each bot as many more as it is `lacking`, as far as there are distinct tables left.

    The bot that lacks most is seated first. Its rivals are those that it has met least, and among them those that
    have been given the fewest new tables. So a newcomer meets the whole field, and not mainly other newcomers.
    """
    lacking = list(lacking)
    taken = set(tables)
    meetings: defaultdict[int, Counter[int]] = defaultdict(Counter)
    for table in tables:
        _count_meetings(table, meetings)
    added: list[Group] = []
    given: Counter[int] = Counter()
    while max(lacking) > 0:
        order = shuffled(range(len(lacking)), derive(key, f"table {len(taken)}"))
        bot = max(order, key=lacking.__getitem__)
        # A rival that lacks tables itself will soon be given them, so they count already.
        burden = {rival: (meetings[bot][rival], given[rival] + max(lacking[rival], 0)) for rival in order}
        rivals = sorted((rival for rival in order if rival != bot), key=burden.__getitem__)
        candidates = (tuple(sorted([bot, *others])) for others in combinations(rivals, seats - 1))
        chosen = next((table for table in candidates if table not in taken), None)
        if chosen is None:
            lacking[bot] = 0
            continue
        added.append(chosen)
        taken.add(chosen)
        given.update(chosen)
        _count_meetings(chosen, meetings)
        for seated in chosen:
            lacking[seated] -= 1
    return added


def linking_tables(tables: Sequence[Group], bots: int, seats: int) -> list[Group]:
    """Return new tables after which a chain of tables links every two of the first `bots` bots.

    `tables` may also seat bots with higher numbers. Those have left: a chain may pass through them, but they get no
    new table.
    """
    everyone = max([bots, *(max(table) + 1 for table in tables)])
    added: list[Group] = []
    while True:
        component = components([*tables, *added], everyone)[:bots]
        ((largest, size),) = Counter(component).most_common(1)
        if size == bots:
            return added
        counts = Counter(bot for table in [*tables, *added] for bot in table)
        least_seated = sorted(range(bots), key=counts.__getitem__)
        linked = [bot for bot in least_seated if component[bot] == largest]
        unlinked = [bot for bot in least_seated if component[bot] != largest]
        added.append(tuple(sorted([unlinked[0], *linked, *unlinked[1:]][:seats])))


def _count_meetings(table: Group, meetings: defaultdict[int, Counter[int]]) -> None:
    for bot, rival in permutations(table, 2):
        meetings[bot][rival] += 1
