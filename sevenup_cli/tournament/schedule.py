"""Which tables a stage has: those of its first roster, and how each later roster changed them."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

from sevenup_cli.games.deals import Deal, root_key
from sevenup_cli.storage.keys import BatchKey, Entries, Entry, TableKey, compact_json, game_id
from sevenup_cli.storage.plan import Plan, Roster, Stage
from sevenup_cli.tournament.sampling import balanced_sample, every_table, linking_tables, top_up

Spans = list[tuple[int, int]]
"""Some of a table's deals, as pairs of a first and a last."""


@dataclass(frozen=True)
class Field:
    """A roster's entries as the schedule sees them.

    The `fixed` ones sit at every table. The `rotating` ones take turns in the other `seats`.
    """

    fixed: list[Entry]
    rotating: list[Entry]
    seats: int
    max_tables: int

    @classmethod
    def of(cls, stage: Stage, roster: Roster) -> "Field":
        fixed = stage.fixed_seats
        return cls(roster.entries[:fixed], sorted(roster.entries[fixed:]), stage.players - fixed, roster.max_tables)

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
        if self.sample is not None:
            return len(self.sample)
        return self.field.possible_tables

    @property
    def retired_deals(self) -> int:
        return sum(last - first + 1 for spans in self.retired.values() for first, last in spans)


def is_sampled(stage: Stage) -> bool:
    """Whether a stage that has a roster plays only some of its tables."""
    may_be = any(Field.of(stage, roster).is_too_large for roster in stage.rosters)
    return may_be and tables_of(stage).sample is not None


def plays_every_table(stage: Stage, bots: int, max_tables: int) -> bool:
    """Whether a stage plays every table, and would still do so with this many bots."""
    return stage.possible_tables(bots) <= max_tables and not is_sampled(stage)


def tables_of(stage: Stage) -> Tables:
    """The tables of a stage that has at least one roster."""
    first, *later = stage.rosters
    tables = _first_tables(Field.of(stage, first))
    tables_each = tables.field.tables_each
    short: set[Entries] = set()
    for roster in later:
        field = Field.of(stage, roster)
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
        played = [table for table, spans in retired.items() if spans and _still_counts(table, roster)]
        sample += _tables_to_top_up(field, sample, [table for table in played if table not in short], tables_each)
        sample += _tables_to_link(field, sample + played)
        tables = Tables(field, sample, retired)
    return tables


def _first_tables(field: Field) -> Tables:
    if not field.is_too_large:
        return Tables(field, None, {})
    sample = balanced_sample(len(field.rotating), field.seats, field.max_tables, field.key, connect=not field.fixed)
    return Tables(field, [field.table(indices) for indices in sample], {})


def _retire(before: Tables, roster: Roster) -> tuple[dict[Entries, Spans], list[Entries]]:
    """The retired tables once `roster` has taken over, and those that play again because a bot has come back."""
    present = set(roster.entries)
    retired = dict(before.retired)
    for table in before.playing():
        if not present.issuperset(table):
            retired[table] = [(1, roster.deals_before)]
    for shortfall in roster.shortfalls:
        retired[shortfall.entries] = shortfall.kept
    returning = [table for table in retired if present.issuperset(table)]
    for table in returning:
        del retired[table]
    return retired, returning


def _still_counts(table: Entries, roster: Roster) -> bool:
    return not any(entry.name in roster.disqualified for entry in table)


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


class ScheduledGame(NamedTuple):
    """One game as the plan has it, before it is played. `seats` and `versions` are by seat."""

    id: str
    deal_id: str
    deal: Deal
    rotation: int
    seats: list[str]
    versions: list[int]


def batch_keys(plan: Plan) -> Iterator[BatchKey]:
    """Every batch that the run holds once it is finished, as far as its cuts are made.

    A series ends when its games say so. Its keys therefore never run out, unless the caller stops.
    """
    if plan.series:
        yield from (series_key(plan, number) for number in count(1))
    for stage in plan.stages:
        yield from retired_keys(plan, stage)
        yield from playing_keys(plan, stage)


def playing_keys(plan: Plan, stage: Stage) -> Iterator[BatchKey]:
    """The batches of a stage's present field.

    Every table plays its first block before any plays its second, so a partial run is balanced.
    """
    if not stage.rosters:
        return
    tables = tables_of(stage)
    for block, deals in _blocks(plan, [(1, stage.deals)]):
        for entries in tables.playing():
            yield BatchKey(TableKey(entries, stage.name), block, deals)


def retired_keys(plan: Plan, stage: Stage) -> Iterator[BatchKey]:
    """The batches that were played with a version since replaced, or with a bot since withdrawn."""
    if len(stage.rosters) < 2:
        return
    for entries, spans in tables_of(stage).retired.items():
        for block, deals in _blocks(plan, spans):
            yield BatchKey(TableKey(entries, stage.name), block, deals)


def series_key(plan: Plan, number: int) -> BatchKey:
    """A series keeps each game as a batch of its own. `number` counts the run's games from 1."""
    return BatchKey(TableKey(tuple(sorted(plan.current))), number - 1, range(number, number + 1))


def scheduled_games(plan: Plan, key: BatchKey) -> Iterator[ScheduledGame]:
    """The games of a batch, in the order in which they are stored."""
    stage, table = plan.stage(key.table.stage), key.table
    setup, version_of = stage.setup, dict(table.entries)
    deal_keys = table.deal_keys(plan.seed, key.deals)
    for deal_id, deal_key in zip(table.deal_ids(key.deals), deal_keys, strict=True):
        deal = Deal(setup, deal_key)
        if plan.series:
            start = max(start for start in plan.series_starts if start <= key.block)
            seatings = [plan.series.seating([entry.name for entry in stage.field], key.block - start, deal_key)]
        else:
            names = table.names
            seatings = [[names[bot] for bot in deal.seating(rotation)] for rotation in range(stage.players)]
        for rotation, seats in enumerate(seatings):
            versions = [version_of[name] for name in seats]
            yield ScheduledGame(game_id(deal_id, rotation), deal_id, deal, rotation, seats, versions)


def cancelled_games(plan: Plan) -> int:
    """How many games retired tables lack: an update came before they were played, or `--redo` discarded them."""
    games = 0
    for stage in plan.stages:
        lacking = {}
        for roster in stage.rosters:
            for shortfall in roster.shortfalls:
                kept = sum(last - first + 1 for first, last in shortfall.kept)
                lacking[shortfall.entries] = roster.deals_before - kept
        if lacking:
            retired = tables_of(stage).retired
            games += stage.players * sum(deals for entries, deals in lacking.items() if entries in retired)
    return games


def _blocks(plan: Plan, spans: Spans) -> Iterator[tuple[int, range]]:
    """Cuts spans of deals into blocks. Gives each block's number and its deals."""
    size = plan.batch_deals
    for first, last in spans:
        for block in range((first - 1) // size, math.ceil(last / size)):
            yield block, range(block * size + 1, min((block + 1) * size, last) + 1)
