"""The plan: all that a run keeps about what is to be played, by whom, and how that has changed. A proof publishes it.

These types are part of the run folder's format, and of the published proof. The schedule follows from them alone.
"""

import hashlib
import math
import os
import time
from typing import Annotated, Any, Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from sevenup_cli import __version__
from sevenup_cli.config.settings import Limits, Version
from sevenup_cli.errors import CheckFailed, InputError
from sevenup_cli.games.game import Setup
from sevenup_cli.games.variants import variant_named
from sevenup_cli.referee.records import Versioned
from sevenup_cli.referee.series import Series
from sevenup_cli.storage.keys import Entries, Entry
from sevenup_cli.util.text import plain, shorten

Positive = Annotated[int, msgspec.Meta(ge=1)]
Salt = Annotated[str, msgspec.Meta(pattern="^[0-9a-f]*$")]
"""A salt cannot hold the colon that parts it from the seed, so one commitment cannot fit two seeds."""
ChangeKind = Literal[
    "committed",
    "began",
    "joined",
    "updated",
    "withdrawn",
    "returned",
    "redone",
    "disqualified",
    "cancelled",
    "cut",
    "setting",
    "closed",
]


class PlannedBot(msgspec.Struct, frozen=True, kw_only=True):
    """A bot that has a place in the run, or once had. The last of its versions is the current one.

    `source` is a hash of the path of its own folder. By that it is known when its `bot.yaml` cannot be read.
    """

    versions: list[Version]
    entrant: str = ""
    source: str = ""
    withdrawn: bool = False


class Diagnosis(msgspec.Struct, frozen=True, kw_only=True):
    """Why a listed bot could not play when the run was last started. It is private to the bot's entrant.

    `plays_on` is set if an update kept the bot's last version in play. Otherwise its remaining tables wait.
    """

    problem: str
    log: str = ""
    entrant: str = ""
    plays_on: bool = False


class Shortfall(msgspec.Struct, frozen=True):
    """A table that has stopped playing, and lacks some of its deals. `kept` holds the others, as (first, last)."""

    entries: Entries
    kept: list[tuple[Positive, Positive]]


class Roster(msgspec.Struct, frozen=True, kw_only=True):
    """The entries that play a stage, in the order listed. Each change to them adds a roster.

    A table stops playing when one of its entries leaves the roster. It then has `deals_before` deals, unless it is
    among the `shortfalls`: those of a run that was changed before it was finished, and those that `--redo` emptied.
    The tables of `disqualified` bots do not count, so in a sample their rivals get others.
    """

    entries: list[Entry]
    max_tables: Positive
    deals_before: int = 0
    shortfalls: list[Shortfall] = []
    disqualified: list[str] = []


class Stage(msgspec.Struct, frozen=True, kw_only=True):
    """One set of rules, and who plays under it. A run without stages has a single one, whose name is empty.

    A stage with `top` has no `finalists` and no rosters until its cut is made. A disqualification takes back the
    `finalists` until the cut is made again. A bot that does not support the stage is on no roster, even as a finalist.

    `tables` counts the tables that are playing, and `retired_games` the games of those that have stopped. Both
    follow from the rosters, and are kept so that a reader need not work out the schedule.
    """

    name: str = ""
    variant: str
    players: Positive
    rules: dict[str, Any]
    deals: Positive
    schedule: str
    limits: dict[str, float]
    weight: float = 1.0
    top: int | None = None
    finalists: list[str] | None = None
    rosters: list[Roster] = []
    tables: int = 0
    retired_games: int = 0

    @property
    def setup(self) -> Setup:
        """A rule that is newer than the plan has its default."""
        return Setup.parse(variant_named(self.variant), self.players, self.rules)

    @property
    def full_limits(self) -> Limits:
        """A limit that is newer than the plan has its default."""
        return msgspec.convert(self.limits, Limits, strict=False)

    @property
    def field(self) -> list[Entry]:
        """The entries that play this stage now."""
        return self.rosters[-1].entries if self.rosters else []

    @property
    def fixed_seats(self) -> int:
        """In a gauntlet, the first bot sits at every table."""
        return int(self.schedule == "gauntlet")

    @property
    def awaits_cut(self) -> bool:
        return self.top is not None and self.finalists is None

    @property
    def games(self) -> int:
        """How many the stage has once it is finished. Before its cut is made, this assumes that no bots tie."""
        return self.tables * self.deals * self.players + self.retired_games

    def possible_tables(self, bots: int) -> int:
        """How many different tables this many bots can make."""
        return math.comb(bots - self.fixed_seats, self.players - self.fixed_seats)

    def begun_with(self, bots: int, max_tables: int) -> "Stage":
        """The stage with the number of tables that it has if it begins with this many bots."""
        return replace(self, tables=min(self.possible_tables(bots), max_tables))


class Change(msgspec.Struct, frozen=True):
    """One line of the plan's log. `when` is in UTC, and `text` holds nothing private."""

    when: str
    kind: ChangeKind
    text: str


class Plan(msgspec.Struct, frozen=True, kw_only=True):
    """A run's settings and history. After `tournament --init` it has a seed, but no stages and no bots yet.

    - `seed_is_chosen` is set if the organiser gave the seed, so that another run may have the same deals.
    - `bots` is in the order listed, and also has those that were withdrawn.
    - `broken` holds the listed bots that `--skip-broken` went on without: see `left_out` and `held_back`.
    - `disqualified` names the bots whose games no longer count, as if every reader gave `--without`.
    - `redoing` names the bots whose games are being replayed, so that repeating `--redo` resumes.
    - `updating` says that the last command before any cut had `--update`, so that it can be repeated after the cut.
    - `series_starts` holds, for each series in the run, the number of games that were played before it.
    - A run that is `closed` has had its seed published, and takes no more games.
    """

    name: str = ""
    seed: str
    salt: Salt = ""
    seed_is_chosen: bool = False
    anchor: str | None = None
    batch_deals: Positive = 100
    max_tables: Positive = 500
    pass_env: list[str] = []
    stages: list[Stage] = []
    bots: dict[str, PlannedBot] = {}
    broken: dict[str, Diagnosis] = {}
    disqualified: list[str] = []
    redoing: list[str] = []
    updating: bool = False
    series: Series | None = None
    series_starts: list[int] = []
    changes: list[Change] = []
    closed: bool = False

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
    def has_cut(self) -> bool:
        """Whether a cut has been made, after which the results that led to it must stay as they are."""
        return any(stage.top and stage.rosters for stage in self.stages)

    @property
    def current(self) -> list[Entry]:
        """Each bot that has not been withdrawn, at its latest version."""
        return [self.entry(name) for name, bot in self.bots.items() if not bot.withdrawn]

    @property
    def left_out(self) -> list[str]:
        """The bots that are listed, but have no place in the run because they could not play."""
        return sorted(name for name in self.broken if name not in self.bots or self.bots[name].withdrawn)

    @property
    def held_back(self) -> list[str]:
        """The bots whose submission is broken now, and that keep their place with the version that last worked."""
        return sorted(self.broken.keys() - self.left_out)

    @property
    def games(self) -> int:
        return sum(stage.games for stage in self.stages)

    @property
    def series_start(self) -> int:
        """The number of games before the latest series, which is also the block of its first game."""
        return self.series_starts[-1] if self.series_starts else 0

    def entry(self, name: str) -> Entry:
        return Entry(name, len(self.bots[name].versions))

    def stage(self, name: str) -> Stage:
        """Raises `KeyError` if there is no such stage."""
        return {stage.name: stage for stage in self.stages}[name]

    def with_stage(self, changed: Stage) -> "Plan":
        """The plan with `changed` in place of the stage of the same name."""
        return replace(self, stages=[changed if stage.name == changed.name else stage for stage in self.stages])

    def with_change(self, kind: ChangeKind, text: str) -> "Plan":
        """The plan with one more line in its log."""
        when = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
        return replace(self, changes=[*self.changes, Change(when, kind, text)])

    def with_series_after(self, games: int) -> "Plan":
        """The plan with a new series that begins after this many games of the run."""
        return replace(self, series_starts=sorted({*self.series_starts, games}))

    def salted(self) -> "Plan":
        """The plan with a salt, and so a commitment. Without a salt, a short seed could be found from its hash."""
        if self.salt:
            return self
        plan = replace(self, salt=os.urandom(16).hex())
        return plan.with_change("committed", f"The run was given the commitment {plan.commitment}.")

    def for_proof(self) -> "Plan":
        """The plan without what is private to the organiser or an entrant. It still holds the seed."""
        bots = {}
        for name, bot in self.bots.items():
            versions = [Version(version.fingerprint, version.method) for version in bot.versions]
            bots[name] = replace(bot, versions=versions, entrant="", source="")
        return replace(self, bots=bots, broken=dict.fromkeys(self.broken, Diagnosis(problem="")), pass_env=[])


PAGE = "index.html"
STANDINGS_JSON = "standings.json"
STANDINGS_CSV = "standings.csv"
GAMES = "games.jsonl"
PROOF = "proof.json"
PROOF_FORMAT = 1
UNREADABLE = (msgspec.DecodeError, UnicodeError, RecursionError)
"""What decoding a stranger's JSON can raise."""


class Proof(NamedTuple):
    """A closed run's plan, with its seed, and the choices with which its standings were published.

    `commitment` is the one that the file states, and `written_by` is a version of sevenup.
    """

    plan: Plan
    commitment: str
    without: list[str]
    anchor: str | None
    written_by: str


class _ProofFile(msgspec.Struct, kw_only=True):
    """The seed and its salt are taken out of the plan, to stand where a reader will look for them."""

    format: int
    sevenup: str
    commitment: str
    seed: str
    salt: str
    without: list[str]
    anchor: str | None
    plan: dict[str, Any]


def proof_fields(plan: Plan, without: list[str], anchor: str | None) -> dict[str, Any]:
    """The proof of a closed run, as JSON values."""
    assert plan.commitment is not None
    fields = msgspec.to_builtins(plan.for_proof())
    file = _ProofFile(
        format=PROOF_FORMAT,
        sevenup=__version__,
        commitment=plan.commitment,
        seed=fields.pop("seed"),
        salt=fields.pop("salt"),
        without=without,
        anchor=anchor,
        plan=fields,
    )
    return msgspec.structs.asdict(file)


def read_proof(text: bytes) -> Proof:
    """Raises `CheckFailed` if the text is not a proof, and `InputError` if it is one from a newer sevenup."""
    try:
        number = msgspec.json.decode(text, type=Versioned).format
        if number > PROOF_FORMAT:
            raise InputError(
                f"{PROOF} has format {number}, and this sevenup reads up to {PROOF_FORMAT}. Upgrade sevenup."
            )
        file = msgspec.json.decode(text, type=_ProofFile)
        plan = msgspec.convert(file.plan | {"seed": file.seed, "salt": file.salt}, Plan)
    except UNREADABLE as error:
        raise CheckFailed(f"{PROOF} is not a proof: {plain(shorten(str(error), 200))}.") from None
    return Proof(plan, file.commitment, file.without, file.anchor, file.sevenup)
