"""The plan: all that a run keeps about what is to be played, by whom, and how that has changed.

These types are part of the run folder's format, and of the published proof. The schedule follows from them alone.
"""

import hashlib
import math
import os
import time
from collections.abc import Collection, Iterable, Sequence
from typing import Annotated, Any, ClassVar, Literal

import msgspec
from msgspec.structs import replace

from sevenup_cli.bots.spec import Version
from sevenup_cli.config.settings import Limits
from sevenup_cli.games.deals import Deal
from sevenup_cli.games.game import Setup
from sevenup_cli.games.variants import variant_named
from sevenup_cli.plan.keys import BatchKey, BotVersion, BotVersions, StageKey, TableKey
from sevenup_cli.plan.tables import MAX_GAMES, Positive, Roster, Tables, deals_in, tables_after
from sevenup_cli.referee.series import Series

Salt = Annotated[str, msgspec.Meta(pattern="^[0-9a-f]*$")]
"""A salt cannot hold the colon that parts it from the seed, so one commitment cannot fit two seeds."""
ChangeKind = Literal[
    "committed", "began", "joined", "updated", "withdrawn", "returned", "redone", "disqualified", "cancelled", "cut",
    "setting", "amended", "repaired", "closed",
]  # fmt: skip
Status = Literal["playing", "held", "waiting", "left_out", "withdrawn", "disqualified"]
"""The first three give a place in the run. A bot that is listed, but whose submission cannot play, has one of these:

- `held`: its last version plays on, from the run's copy.
- `waiting`: it keeps its games, and its remaining tables wait.
- `left_out`: it has no place in the run.
"""
WITH_A_PLACE: tuple[Status, ...] = ("playing", "held", "waiting")


class PlannedBot(msgspec.Struct, frozen=True, kw_only=True):
    """A bot that was ever listed. The last of its versions is the current one, and it has none if it never played.

    `source` is a hash of the path of its own folder. By that it is known when its `bot.yaml` cannot be read.
    `problem` and the build's `log` say why it could not play when the run was last started. A bot that is not
    `ranked` is a benchmark: it plays and is rated, but has no rank and takes no place in a cut.

    The rest is what `import` knew of an entry. `person` and `platform_id` are from the latest download. `submissions`
    says where each version is kept, by its number. `identical_to` gives, by version, the number of each other
    entrant's submission with the same bytes. There, the version 0 stands for an entry that has never played.
    """

    status: Status = "playing"
    versions: list[Version] = []
    entrant: str = ""
    source: str = ""
    problem: str = ""
    log: str = ""
    ranked: bool = True
    person: str = ""
    platform_id: str = ""
    submissions: dict[int, str] = {}
    identical_to: dict[int, dict[str, int]] = {}

    @property
    def has_place(self) -> bool:
        return self.status in WITH_A_PLACE


class RoundRobin(msgspec.Struct, frozen=True, tag="round-robin"):
    """The usual schedule: every table plays each of its deals in every rotation, which is the duplicate format."""

    fixed_seats: ClassVar[int] = 0
    takes_new_bots: ClassVar[bool] = True

    def __str__(self) -> str:
        return str(self.__struct_config__.tag)

    def games_per_deal(self, seats: int) -> int:
        return seats

    def deals_per_block(self, batch_deals: int) -> int:
        return min(batch_deals, MAX_GAMES)

    def last_deal(self, planned_deals: int) -> int:
        """Return the number of a table's last deal that can count."""
        return planned_deals

    def seatings(self, deal: Deal, number: int, table: Sequence[str], listed: Sequence[str]) -> list[list[str]]:
        """List the names by seat, for each game of the deal with this number.

        `table` is sorted, and `listed` is not.
        """
        return [[table[bot] for bot in deal.seating(rotation)] for rotation in range(len(table))]


class Gauntlet(RoundRobin, frozen=True, tag="gauntlet"):
    """The first bot sits at every table."""

    fixed_seats: ClassVar[int] = 1


class InSeries(RoundRobin, frozen=True, tag="series"):
    """One table plays each deal once. `starts` holds the number of games that were played before each series."""

    house_rules: Series
    starts: tuple[int, ...] = (0,)

    takes_new_bots: ClassVar[bool] = False

    @property
    def length(self) -> str:
        rules = self.house_rules
        return f"{rules.rounds} rounds" if rules.rounds else f"a best of {rules.best_of}"

    def games_per_deal(self, seats: int) -> int:
        return 1

    def deals_per_block(self, batch_deals: int) -> int:
        """Return 1, so that each game is stored as soon as it ends."""
        return 1

    def last_deal(self, planned_deals: int) -> int:
        """Set no limit. The score says when a series is over, so every stored game counts."""
        return MAX_GAMES

    def with_start(self, games_played: int) -> "InSeries":
        """Begin another series after this many games of the run."""
        return replace(self, starts=tuple(sorted({*self.starts, games_played})))

    def restarted(self) -> "InSeries":
        return InSeries(self.house_rules)

    def can_go_on_as(self, other: "InSeries") -> bool:
        """Whether the games so far still stand under the other's length: it is no shorter, or is a new series."""
        before = self.house_rules
        after = other.house_rules
        is_same_kind = bool(before.rounds) == bool(after.rounds)
        is_no_shorter = after.best_of >= before.best_of and (after.rounds or 0) >= (before.rounds or 0)
        return (is_same_kind and is_no_shorter) or other.starts != self.starts

    def seatings(self, deal: Deal, number: int, table: Sequence[str], listed: Sequence[str]) -> list[list[str]]:
        start = max(start for start in self.starts if start < number)
        return [self.house_rules.seating(listed, number - 1 - start, deal.key)]


Schedule = RoundRobin | Gauntlet | InSeries
SCHEDULES: dict[str, Schedule] = {str(schedule): schedule for schedule in (RoundRobin(), Gauntlet())}


class Stage(msgspec.Struct, frozen=True, kw_only=True):
    """One set of rules, and who plays under it. A run without stages has a single one, whose name is empty.

    A stage with `top` has no `finalists` and no rosters until its cut is made. A change to the results before it takes
    back the `finalists`. A bot that does not support the stage is on no roster, even as a finalist.

    An amendment of its rules makes a new `edition`. If one only renames it, it keeps the games of its `first_name`.
    """

    name: str = ""
    first_name: str | None = None
    edition: Positive = 1
    variant: str
    players: Positive
    rules: dict[str, Any]
    deals: Positive
    schedule: Schedule = RoundRobin()
    limits: dict[str, float]
    weight: Annotated[float, msgspec.Meta(gt=0)] = 1.0
    top: Positive | None = None
    finalists: list[str] | None = None
    rosters: tuple[Roster, ...] = ()

    @property
    def key(self) -> StageKey:
        return StageKey(self.name if self.first_name is None else self.first_name, self.edition)

    @property
    def setup(self) -> Setup:
        """A rule that is newer than the plan has its default."""
        return Setup.parse(variant_named(self.variant), self.players, self.rules)

    @property
    def full_limits(self) -> Limits:
        """A limit that is newer than the plan has its default."""
        return msgspec.convert(self.limits, Limits, strict=False)

    @property
    def field(self) -> list[BotVersion]:
        """The bot versions that play this stage now."""
        return list(self.rosters[-1].bot_versions) if self.rosters else []

    @property
    def awaits_cut(self) -> bool:
        return self.top is not None and self.finalists is None

    @property
    def tables(self) -> Tables:
        """Only a stage with a roster has any."""
        return tables_after(self.rosters, self.players, self.schedule.fixed_seats)

    @property
    def is_sampled(self) -> bool:
        """Whether it has begun, and plays only some of its tables."""
        return bool(self.rosters) and self.tables.sample is not None

    @property
    def retired_games(self) -> int:
        """The games that count at the tables that have stopped playing."""
        retired = self.tables.retired.values() if self.rosters else ()
        return self.players * sum(deals_in(spans, self.deals) for spans in retired)

    @property
    def cancelled_games(self) -> int:
        """The games that those tables lack: an update came before they were played, or `--redo` discarded them."""
        lacking: dict[BotVersions, int] = {}
        for roster in self.rosters:
            planned = min(roster.deals_before, self.deals)
            lacking |= {table.bot_versions: planned - deals_in(table.kept, planned) for table in roster.shortfalls}
        retired = self.tables.retired if lacking else {}
        return self.players * sum(deals for bot_versions, deals in lacking.items() if bot_versions in retired)

    def has_room(self, bots: int, max_tables: int) -> bool:
        """Whether it plays every table, and still would with this many bots."""
        return self.schedule.takes_new_bots and not self.is_sampled and self.possible_tables(bots) <= max_tables

    def possible_tables(self, bots: int) -> int:
        """Return how many different tables this many bots can make."""
        fixed = self.schedule.fixed_seats
        return math.comb(bots - fixed, self.players - fixed)


class Change(msgspec.Struct, frozen=True, omit_defaults=True):
    """One line of the plan's log. `when` is in UTC, and `text` holds nothing private.

    The log is history for people to read. No decision about a run depends on it.
    """

    when: str
    kind: ChangeKind
    text: str


class BeforeUpdate(msgspec.Struct, frozen=True):
    """How a run stood before its last update: the number of lines in its log, and each ranked bot's rank."""

    changes: int
    ranks: dict[str, int]


class Plan(msgspec.Struct, frozen=True, kw_only=True):
    """A run's settings and history. After `tournament --init` it has a seed, but no stages and no bots yet.

    - `seed_is_chosen` is set if the organiser gave the seed, so that another run may have the same deals.
    - A table's games are stored in blocks of `block_deals` deals. That is fixed with the first game.
    - `sandboxes` names each one in which its external bots have played, in the order of first use.
    - `superseded` holds the stages that an amendment replaced. Their games are kept, but do not count.
    - `bots` is in the order listed.
    - `has_cut` is set by the first cut, and stays set. From then on the bots cannot change.
    - `has_dropped_games` says that `--redo` or a repair has removed games, so an empty run has not always been so.
    - `redoing` names the bots whose `--redo` may be unfinished. Repeating that command resumes it.
    - `is_amended` says that it may hold games that an amendment has set aside.
    - `awaits_file` says that `--init` made it from a tournament file, so it must not begin without one.
    - `closed` says that its seed has been published, so that it takes no more games.
    - `before_update` is only for the pages, which show what the last update changed.
    """

    name: str = ""
    seed: str
    salt: Salt = ""
    seed_is_chosen: bool = False
    anchor: str | None = None
    batch_deals: Positive = 100
    block_deals: Positive = 100
    max_tables: Positive = 500
    pass_env: list[str] = []
    sandboxes: list[str] = []
    stages: list[Stage] = []
    superseded: list[Stage] = []
    bots: dict[str, PlannedBot] = {}
    has_cut: bool = False
    has_dropped_games: bool = False
    redoing: list[str] = []
    is_amended: bool = False
    closed: bool = False
    awaits_file: bool = False
    changes: list[Change] = []
    before_update: BeforeUpdate | None = None

    @property
    def commitment(self) -> str | None:
        """A hash that binds the organiser to the seed without showing it. A run of format 1 has none."""
        if not self.salt:
            return None
        return hashlib.sha256(f"{self.salt}:{self.seed}".encode()).hexdigest()

    @property
    def has_begun(self) -> bool:
        return bool(self.stages)

    @property
    def has_stages(self) -> bool:
        return any(stage.name for stage in self.stages)

    @property
    def begun_stages(self) -> list[Stage]:
        return [stage for stage in self.stages if stage.rosters]

    @property
    def is_gauntlet(self) -> bool:
        """Whether its first bot sits at every table of some stage that has no cut."""
        return any(stage.schedule.fixed_seats and not stage.top for stage in self.stages)

    @property
    def stage_awaiting_cut(self) -> Stage | None:
        return next((stage for stage in self.stages if stage.awaits_cut), None)

    @property
    def current(self) -> list[BotVersion]:
        """Each bot that has a place in the run, at its latest version."""
        return [self.bot_version(name) for name, bot in self.bots.items() if bot.has_place]

    @property
    def benchmarks(self) -> list[str]:
        """The bots that have a place in the run, but no rank."""
        return sorted(name for name, bot in self.bots.items() if bot.has_place and not bot.ranked)

    @property
    def last_versions(self) -> dict[str, Version]:
        return {name: bot.versions[-1] for name, bot in self.bots.items() if bot.versions}

    @property
    def left_out(self) -> list[str]:
        return self.bots_that_are("left_out")

    @property
    def held_back(self) -> list[str]:
        """The bots whose submission is broken now, and that keep their place with the version that last worked."""
        return self.bots_that_are("held", "waiting")

    @property
    def disqualified(self) -> list[str]:
        """Their games no longer count, as if every reader gave `--without`."""
        return self.bots_that_are("disqualified")

    @property
    def games(self) -> int:
        return sum(map(self.games_in, self.stages))

    @property
    def cancelled_games(self) -> int:
        return sum(stage.cancelled_games for stage in self.stages)

    @property
    def series(self) -> InSeries | None:
        schedule = self.stages[0].schedule if self.stages else None
        return schedule if isinstance(schedule, InSeries) else None

    def bots_that_are(self, *statuses: Status) -> list[str]:
        return sorted(name for name, bot in self.bots.items() if bot.status in statuses)

    def logged(self, *kinds: ChangeKind) -> list[Change]:
        return [change for change in self.changes if change.kind in kinds]

    def tables_in(self, stage: Stage) -> int:
        """Return how many tables of a stage are playing. Before its cut is made, this assumes that no bots tie."""
        if stage.rosters:
            return stage.tables.number_playing
        bots = len(self.current)
        if stage.top:
            bots = min(bots - len(self.benchmarks), stage.top)
        return min(stage.possible_tables(bots), self.max_tables)

    def games_in(self, stage: Stage) -> int:
        """Return how many games of a stage count once it is finished."""
        return self.tables_in(stage) * stage.deals * stage.players + stage.retired_games

    def bot_version(self, name: str) -> BotVersion:
        return BotVersion(name, len(self.bots[name].versions))

    def stage(self, name: str) -> Stage:
        """Return the stage of this name. Raises `KeyError` if there is no such stage."""
        return {stage.name: stage for stage in self.stages}[name]

    def stage_of(self, table: TableKey) -> Stage:
        """Return the stage at which a table played, even a superseded one. Raises `KeyError` if there is none."""
        return {stage.key: stage for stage in [*self.superseded, *self.stages]}[table.stage_key]

    def deals_that_count(self, table: TableKey) -> int:
        """Return the number of a table's last deal that can count.

        An amendment may have set aside the later ones, or all.
        """
        stages = (stage for stage in self.stages if stage.key == table.stage_key)
        return next((stage.schedule.last_deal(stage.deals) for stage in stages), 0)

    def games_that_count_in(self, batches: Iterable[BatchKey]) -> int:
        """Count the games of these stored batches that no amendment has set aside."""
        games = 0
        for key in batches:
            deals = range(key.deals.start, min(key.deals.stop, self.deals_that_count(key.table) + 1))
            games += len(deals) * len(key.table.bot_versions)
        return games

    def games_that_count(self, table: TableKey, block: int) -> int:
        """Return how many games of a batch can count, from its first. It may be more than the batch holds."""
        deals = self.deals_that_count(table) - block * self.block_deals
        return max(0, deals) * len(table.bot_versions)

    def unseated(self, stage: Stage) -> list[str]:
        """Name the bots that had a right to play a stage and did not, because they do not support its game."""
        invited = stage.finalists or [bot_version.name for bot_version in self.current]
        return sorted(set(invited) - {bot_version.name for bot_version in stage.field})

    def redoing_drops(self, table: TableKey | None, names: Collection[str]) -> bool:
        """Whether `--redo` of these bots discards a table's games. Those that an amendment set aside are kept."""
        return table is not None and not set(names).isdisjoint(table.names) and bool(self.deals_that_count(table))

    def with_stage(self, changed: Stage) -> "Plan":
        """Return the plan with `changed` in place of the stage of the same name."""
        return replace(self, stages=[changed if stage.name == changed.name else stage for stage in self.stages])

    def with_change(self, kind: ChangeKind, text: str) -> "Plan":
        """Return the plan with one more line in its log."""
        when = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
        return replace(self, changes=[*self.changes, Change(when, kind, text)])

    def with_series_after(self, games: int) -> "Plan":
        """Return the plan with a new series that begins after this many games of the run."""
        assert self.series is not None
        return self.with_stage(replace(self.stages[0], schedule=self.series.with_start(games)))

    def salted(self) -> "Plan":
        """Return the plan with a salt, and so a commitment.

        Without a salt, a short seed could be found from its hash.
        """
        if self.salt:
            return self
        plan = replace(self, salt=os.urandom(16).hex())
        return plan.with_change("committed", f"The run was given the commitment {plan.commitment}.")

    def for_proof(self) -> "Plan":
        """Return the plan without what is private to the organiser or an entrant. It still holds the seed."""
        bots = {}
        for name, bot in self.bots.items():
            versions = [Version(version.fingerprint, version.method) for version in bot.versions]
            bots[name] = PlannedBot(status=bot.status, versions=versions, ranked=bot.ranked)
        return replace(self, bots=bots, pass_env=[], before_update=None)
