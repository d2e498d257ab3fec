"""Which tables a stage has: those of its first roster, and how each later roster changed them."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, NamedTuple

import msgspec

from sevenup_cli.games.deals import root_key
from sevenup_cli.plan.keys import BotVersion, BotVersions, compact_json
from sevenup_cli.plan.sampling import balanced_sample, every_table, linking_tables, top_up

MAX_GAMES = 100_000_000
Positive = Annotated[int, msgspec.Meta(ge=1)]
Spans = tuple[tuple[Positive, Positive], ...]
"""Some of a table's deals, as pairs of a first and a last."""


class Shortfall(msgspec.Struct, frozen=True):
    """A table that has stopped playing with other deals than were planned then. `kept` holds those that it has."""

    bot_versions: BotVersions = msgspec.field(name="entries")
    kept: Spans


class Roster(msgspec.Struct, frozen=True, kw_only=True):
    """The bot versions that play a stage, in the order listed, and the terms on which they were seated.

    Each change adds a roster. A table stops playing when one of its bot versions leaves. It then has `deals_before`
    deals, unless it is among the `shortfalls`: those of a run that was changed before it was finished, and those that
    `--redo` emptied. In a sample, the rivals of such a table get another, and so do those of a `disqualified` bot.
    """

    bot_versions: BotVersions = msgspec.field(name="entries")
    max_tables: Positive
    deals_before: Annotated[int, msgspec.Meta(ge=0)] = 0
    shortfalls: tuple[Shortfall, ...] = ()
    disqualified: tuple[str, ...] = ()


def deals_in(spans: Spans, up_to: int) -> int:
    return sum(max(0, min(last, up_to) - first + 1) for first, last in spans)


@dataclass(frozen=True)
class Field:
    """A roster's bot versions as the schedule sees them.

    The `fixed` ones sit at every table. The `rotating` ones take turns in the other `seats`.
    """

    fixed: BotVersions
    rotating: list[BotVersion]
    seats: int
    max_tables: int

    @classmethod
    def of(cls, roster: Roster, players: int, fixed: int) -> "Field":
        return cls(roster.bot_versions[:fixed], sorted(roster.bot_versions[fixed:]), players - fixed, roster.max_tables)

    @property
    def possible_tables(self) -> int:
        return math.comb(len(self.rotating), self.seats)

    @property
    def is_too_large(self) -> bool:
        """Whether it has more tables than may be played."""
        return self.possible_tables > self.max_tables

    @property
    def tables_each(self) -> int:
        """The number of tables that each rotating bot version would get, at least, in a new run."""
        return max(1, min(self.possible_tables, self.max_tables) * self.seats // len(self.rotating))

    @property
    def key(self) -> bytes:
        """Tables are drawn from the names alone, so that a dry run can count them without a seed."""
        return root_key(compact_json([bot_version.name for bot_version in self.rotating]))

    def table(self, indices: Iterable[int]) -> BotVersions:
        """Return the table of the fixed bot versions and these rotating ones."""
        return tuple(sorted([*self.fixed, *(self.rotating[index] for index in indices)]))

    def indices(self, tables: Iterable[BotVersions]) -> list[tuple[int, ...]]:
        """Return, for each table, which of the rotating bot versions it seats."""
        index_of = {bot_version: index for index, bot_version in enumerate(self.rotating)}
        return [tuple(index_of[bot_version] for bot_version in table if bot_version in index_of) for table in tables]


class Tables(NamedTuple):
    """A stage's tables. Those that are `playing` seat only bot versions of `field`, and play all of the stage's deals.

    They are the `sample`, or, where that is `None`, every table of the field. A `retired` table seats a bot version
    that has left. It plays no more, and keeps the deals that it had.
    """

    field: Field
    sample: list[BotVersions] | None
    retired: dict[BotVersions, Spans]

    def playing(self) -> Iterator[BotVersions]:
        if self.sample is not None:
            return iter(self.sample)
        return map(self.field.table, every_table(len(self.field.rotating), self.field.seats))

    @property
    def number_playing(self) -> int:
        return self.field.possible_tables if self.sample is None else len(self.sample)


@lru_cache(maxsize=32)
def tables_after(rosters: tuple[Roster, ...], players: int, fixed_seats: int) -> Tables:
    """Return the tables that follow from one or more rosters. A stored run is resumed by working them out again."""
    first, *later = rosters
    field = Field.of(first, players, fixed_seats)
    tables = Tables(field, None, {})
    if field.is_too_large:
        chosen = balanced_sample(len(field.rotating), field.seats, field.max_tables, field.key, connect=not field.fixed)
        tables = Tables(field, [field.table(indices) for indices in chosen], {})
    tables_each = tables.field.tables_each
    short: set[BotVersions] = set()
    for roster in later:
        field = Field.of(roster, players, fixed_seats)
        short.update(shortfall.bot_versions for shortfall in roster.shortfalls)
        # A sample stays one as its field shrinks, and a bot's share of it does not grow. Otherwise a withdrawal would
        # give everyone more to play. Only a higher `max_tables` does that.
        may_grow = tables.sample is None or field.max_tables > tables.field.max_tables
        if may_grow or field.tables_each < tables_each:
            tables_each = field.tables_each
        retired, returning = _retire(tables, roster)
        if may_grow and not field.is_too_large:
            tables = Tables(field, None, retired)
            continue
        sample = list(dict.fromkeys([*_with_current_versions(tables.playing(), roster.bot_versions), *returning]))
        played = [table for table, spans in retired.items() if spans and not dict(table).keys() & roster.disqualified]
        sample += _tables_to_top_up(field, sample, [table for table in played if table not in short], tables_each)
        sample += _tables_to_link(field, sample + played)
        tables = Tables(field, sample, retired)
    return tables


def _retire(before: Tables, roster: Roster) -> tuple[dict[BotVersions, Spans], list[BotVersions]]:
    """Return the retired tables once `roster` has taken over, and those that play again because a bot has come back."""
    present = set(roster.bot_versions)
    retired = dict(before.retired)
    for table in before.playing():
        if not present.issuperset(table):
            retired[table] = ((1, roster.deals_before),)
    for shortfall in roster.shortfalls:
        retired[shortfall.bot_versions] = shortfall.kept
    returning = [table for table in retired if present.issuperset(table)]
    for table in returning:
        del retired[table]
    return retired, returning


def _with_current_versions(tables: Iterable[BotVersions], bot_versions: Sequence[BotVersion]) -> Iterator[BotVersions]:
    """Bring tables up to date.

    Each new version takes its old version's seats. A table that has lost a bot altogether is dropped.
    """
    current = {bot_version.name: bot_version for bot_version in bot_versions}
    for table in tables:
        if all(bot_version.name in current for bot_version in table):
            yield tuple(current[bot_version.name] for bot_version in table)


def _tables_to_top_up(
    field: Field, playing: list[BotVersions], finished: list[BotVersions], tables_each: int
) -> list[BotVersions]:
    """Return new tables for the bot versions that have too few, counting the retired tables that they `finished`."""
    counts = Counter(index for table in field.indices(playing + finished) for index in table)
    lacking = [tables_each - counts[index] for index in range(len(field.rotating))]
    return [field.table(indices) for indices in top_up(field.indices(playing), lacking, field.seats, field.key)]


def _tables_to_link(field: Field, tables: list[BotVersions]) -> list[BotVersions]:
    """Return new tables for the bot versions that no chain of these tables links to the rest.

    In a gauntlet, the first bot does.
    """
    if field.fixed:
        return []
    everyone = dict.fromkeys([*field.rotating, *(bot_version for table in tables for bot_version in table)])
    number_of = {bot_version: number for number, bot_version in enumerate(everyone)}
    numbered = [tuple(number_of[bot_version] for bot_version in table) for table in tables]
    return [field.table(indices) for indices in linking_tables(numbered, len(field.rotating), field.seats)]
