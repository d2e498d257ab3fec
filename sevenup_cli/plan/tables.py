"""Which tables a stage has: those of its first roster, and how each later roster changed them."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, NamedTuple

import msgspec

from sevenup_cli.games.deals import root_key
from sevenup_cli.plan.keys import Entries, Entry, compact_json
from sevenup_cli.plan.sampling import balanced_sample, every_table, linking_tables, top_up

MAX_GAMES = 100_000_000
Positive = Annotated[int, msgspec.Meta(ge=1)]
Spans = tuple[tuple[Positive, Positive], ...]
"""Some of a table's deals, as pairs of a first and a last."""


class Shortfall(msgspec.Struct, frozen=True):
    """A table that has stopped playing with other deals than were planned then. `kept` holds those that it has."""

    entries: Entries
    kept: Spans


class Roster(msgspec.Struct, frozen=True, kw_only=True):
    """The entries that play a stage, in the order listed, and the terms on which they were seated.

    Each change adds a roster. A table stops playing when one of its entries leaves. It then has `deals_before` deals,
    unless it is among the `shortfalls`: those of a run that was changed before it was finished, and those that `--redo`
    emptied. In a sample, the rivals of such a table get another, and so do those of a `disqualified` bot.
    """

    entries: Entries
    max_tables: Positive
    deals_before: Annotated[int, msgspec.Meta(ge=0)] = 0
    shortfalls: tuple[Shortfall, ...] = ()
    disqualified: tuple[str, ...] = ()


def deals_in(spans: Spans, up_to: int) -> int:
    return sum(max(0, min(last, up_to) - first + 1) for first, last in spans)


@dataclass(frozen=True)
class Field:
    """A roster's entries as the schedule sees them.

    The `fixed` ones sit at every table. The `rotating` ones take turns in the other `seats`.
    """

    fixed: Entries
    rotating: list[Entry]
    seats: int
    max_tables: int

    @classmethod
    def of(cls, roster: Roster, players: int, fixed: int) -> "Field":
        return cls(roster.entries[:fixed], sorted(roster.entries[fixed:]), players - fixed, roster.max_tables)

    @property
    def possible_tables(self) -> int:
        return math.comb(len(self.rotating), self.seats)

    @property
    def is_too_large(self) -> bool:
        """Whether it has more tables than may be played."""
        return self.possible_tables > self.max_tables

    @property
    def tables_each(self) -> int:
        """The number of tables that each rotating entry would get, at least, in a new run."""
        return max(1, min(self.possible_tables, self.max_tables) * self.seats // len(self.rotating))

    @property
    def key(self) -> bytes:
        """Tables are drawn from the names alone, so that a dry run can count them without a seed."""
        return root_key(compact_json([entry.name for entry in self.rotating]))

    def table(self, indices: Iterable[int]) -> Entries:
        """The table of the fixed entries and these rotating ones."""
        return tuple(sorted([*self.fixed, *(self.rotating[index] for index in indices)]))

    def indices(self, tables: Iterable[Entries]) -> list[tuple[int, ...]]:
        """For each table, which of the rotating entries it seats."""
        index_of = {entry: index for index, entry in enumerate(self.rotating)}
        return [tuple(index_of[entry] for entry in table if entry in index_of) for table in tables]


class Tables(NamedTuple):
    """A stage's tables. Those that are `playing` seat only entries of `field`, and play all of the stage's deals.

    They are the `sample`, or, where that is `None`, every table of the field. A `retired` table seats an entry
    that has left. It plays no more, and keeps the deals that it had.
    """

    field: Field
    sample: list[Entries] | None
    retired: dict[Entries, Spans]

    def playing(self) -> Iterator[Entries]:
        if self.sample is not None:
            return iter(self.sample)
        return map(self.field.table, every_table(len(self.field.rotating), self.field.seats))

    @property
    def number_playing(self) -> int:
        return self.field.possible_tables if self.sample is None else len(self.sample)


@lru_cache(maxsize=32)
def tables_after(rosters: tuple[Roster, ...], players: int, fixed_seats: int) -> Tables:
    """The tables that follow from one or more rosters. A stored run is resumed by working them out again."""
    first, *later = rosters
    field = Field.of(first, players, fixed_seats)
    tables = Tables(field, None, {})
    if field.is_too_large:
        chosen = balanced_sample(len(field.rotating), field.seats, field.max_tables, field.key, connect=not field.fixed)
        tables = Tables(field, [field.table(indices) for indices in chosen], {})
    tables_each = tables.field.tables_each
    short: set[Entries] = set()
    for roster in later:
        field = Field.of(roster, players, fixed_seats)
        short.update(shortfall.entries for shortfall in roster.shortfalls)
        # A sample stays one as its field shrinks, and a bot's share of it does not grow. Otherwise a withdrawal would
        # give everyone more to play. Only a higher `max_tables` does that.
        may_grow = tables.sample is None or field.max_tables > tables.field.max_tables
        if may_grow or field.tables_each < tables_each:
            tables_each = field.tables_each
        retired, returning = _retire(tables, roster)
        if may_grow and not field.is_too_large:
            tables = Tables(field, None, retired)
            continue
        sample = list(dict.fromkeys([*_with_current_versions(tables.playing(), roster.entries), *returning]))
        played = [table for table, spans in retired.items() if spans and not dict(table).keys() & roster.disqualified]
        sample += _tables_to_top_up(field, sample, [table for table in played if table not in short], tables_each)
        sample += _tables_to_link(field, sample + played)
        tables = Tables(field, sample, retired)
    return tables


def _retire(before: Tables, roster: Roster) -> tuple[dict[Entries, Spans], list[Entries]]:
    """The retired tables once `roster` has taken over, and those that play again because a bot has come back."""
    present = set(roster.entries)
    retired = dict(before.retired)
    for table in before.playing():
        if not present.issuperset(table):
            retired[table] = ((1, roster.deals_before),)
    for shortfall in roster.shortfalls:
        retired[shortfall.entries] = shortfall.kept
    returning = [table for table in retired if present.issuperset(table)]
    for table in returning:
        del retired[table]
    return retired, returning


def _with_current_versions(tables: Iterable[Entries], entries: Sequence[Entry]) -> Iterator[Entries]:
    """Each new version takes its old version's seats. A table that has lost a bot altogether is dropped."""
    current = {entry.name: entry for entry in entries}
    for table in tables:
        if all(entry.name in current for entry in table):
            yield tuple(current[entry.name] for entry in table)


def _tables_to_top_up(field: Field, playing: list[Entries], finished: list[Entries], tables_each: int) -> list[Entries]:
    """New tables for the entries that have too few, counting the retired tables that they `finished`."""
    counts = Counter(index for table in field.indices(playing + finished) for index in table)
    lacking = [tables_each - counts[index] for index in range(len(field.rotating))]
    return [field.table(indices) for indices in top_up(field.indices(playing), lacking, field.seats, field.key)]


def _tables_to_link(field: Field, tables: list[Entries]) -> list[Entries]:
    """New tables for the entries that no chain of these tables links to the rest. In a gauntlet, the first bot does."""
    if field.fixed:
        return []
    everyone = dict.fromkeys([*field.rotating, *(entry for table in tables for entry in table)])
    number_of = {entry: number for number, entry in enumerate(everyone)}
    numbered = [tuple(number_of[entry] for entry in table) for table in tables]
    return [field.table(indices) for indices in linking_tables(numbered, len(field.rotating), field.seats)]
