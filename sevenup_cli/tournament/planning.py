"""Works out the plan that a request leads to. Nothing here runs a bot or writes a file.

A new run is planned as a change to a blank plan, so starting, resuming and updating all take the same path.
"""

import dataclasses
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict
from typing import NamedTuple

from msgspec.structs import replace

from sevenup_cli.analysis.overall import make_cut
from sevenup_cli.config.settings import BotSpec, BrokenBot, Config, ListedBot, StageSettings
from sevenup_cli.errors import InputError
from sevenup_cli.games.deals import is_guessable, secret_seed
from sevenup_cli.games.game import Setup
from sevenup_cli.referee.series import Series
from sevenup_cli.storage.keys import BatchKey, Entries, Entry
from sevenup_cli.storage.plan import Diagnosis, Plan, PlannedBot, Roster, Shortfall, Stage
from sevenup_cli.storage.store import Store
from sevenup_cli.submissions.copies import ReadyBot
from sevenup_cli.submissions.installing import Findings
from sevenup_cli.tournament.changes import (
    Admission,
    Request,
    accepted_changes,
    admit,
    has_unseen_files,
    refused_changes,
    refused_newcomers,
    refused_old_bots,
    source_of,
)
from sevenup_cli.tournament.schedule import Spans, cancelled_games, is_sampled, plays_every_table, tables_of
from sevenup_cli.util.hooks import Warn
from sevenup_cli.util.text import count, quote


class Revision(NamedTuple):
    """A run's next plan. The games of the bots in `discarded` go when it is stored."""

    plan: Plan
    admission: Admission
    discarded: list[str]


@dataclasses.dataclass(frozen=True)
class Planner:
    """Plans one request. `stored` is the run's plan so far, and `where` names the run in messages."""

    config: Config
    request: Request
    stored: Plan
    where: str

    def draft(self, surveyed: Findings) -> Plan:
        """The settings as they will be if every listed bot can play.

        Raises `InputError` for all that can be refused before a bot is built.
        """
        plan = self._settings([*self.config.bots, *self.config.broken])
        self._refuse(
            lambda request: (
                refused_changes(self.stored, plan, request)
                + refused_old_bots(plan, admit(plan, surveyed, request), request)
                + self._refused_order(plan)
            )
        )
        return plan

    def revise(self, found: Findings, batches: Sequence[BatchKey]) -> Revision:
        """The whole plan, now that it is known which bots can play. `batches` are those that the run holds."""
        bots = {name: ready.bot for name, ready in found.ready.items()}
        # A bot of the run that is broken today keeps its seat.
        waiting = [BrokenBot(name, "") for name, _ in self.stored.current if name in found.failed]
        plan = self._settings([*bots.values(), *waiting])
        if self.stored.has_begun:
            for change in accepted_changes(self.stored, plan):
                plan = plan.with_change("setting", f"A setting changed: {change}.")
        admission = admit(plan, found, self.request)
        self._refuse(lambda request: refused_newcomers(plan, admission, request))

        discarded = self._to_discard(found, admission)
        kept = [key for key in batches if set(discarded).isdisjoint(key.names)]
        plan = self._with_bots(plan, found, admission)
        plan = replace(plan, redoing=sorted({*plan.redoing, *discarded} - set(admission.leaving)))
        if not plan.has_cut:
            plan = replace(plan, updating=self.request.update)
        plan = self._logged(plan, admission, discarded, batches)
        plan = self._with_rosters(plan, {name: bots[name] for name in bots if name not in admission.late}, kept)
        lost = cancelled_games(plan) - cancelled_games(self.stored)
        if lost > 0 and not discarded:
            news = f"The run lacks {count(lost, 'game')} of old versions or withdrawn bots, and cannot play them now."
            plan = plan.with_change("cancelled", news)
        return Revision(self._with_series_start(plan, kept), admission, discarded)

    def _settings(self, bots: Sequence[ListedBot]) -> Plan:
        plan = with_settings(self.stored, self.config, self.request.series, bots)
        for name in self.request.disqualify:
            if name not in plan.disqualified:
                plan = _disqualified(plan, name)
        return plan

    def _refuse(self, refusals_of: Callable[[Request], list[str]]) -> None:
        """Raise `InputError` if the request meets any refusal. It advises `--update` if that would meet none."""
        refusals = refusals_of(self.request)
        if not refusals:
            return
        advice = "Undo that, or use a new --out."
        if "--update" in self.request.offers and not refusals_of(dataclasses.replace(self.request, update=True)):
            advice = "Add --update to take that into the run."
        listed = "".join(f"\n- {refusal}" for refusal in refusals)
        raise InputError(f"{self.where} holds a run with other settings:{listed}\n{advice}")

    def _refused_order(self, plan: Plan) -> list[str]:
        """The order in which the bots are listed matters only in a series, and for a gauntlet's first bot."""
        before = [entry.name for entry in self.stored.current]
        if before and plan.series and self.stored.series:
            after = [bot.name for bot in self.config.bots]
            if before != after and sorted(before) == sorted(after):
                return [f"the seating was {', '.join(before)} and is now {', '.join(after)}"]
        if before and _is_gauntlet(self.stored) and _is_gauntlet(plan) and before[0] != self.config.first_bot:
            return [f"the first bot was {before[0]} and is now {self.config.first_bot}"]
        return []

    def _to_discard(self, found: Findings, admission: Admission) -> list[str]:
        """The bots whose games `--redo` discards. It resumes instead for one whose redo is unfinished."""
        resumed = [name for name in self.stored.redoing if name not in admission.changed]
        return [name for name in self.request.redo if name in found.ready and name not in resumed]

    def _with_bots(self, plan: Plan, found: Findings, admission: Admission) -> Plan:
        bots = dict(plan.bots)
        for name in admission.leaving:
            bots[name] = replace(bots[name], withdrawn=True)
        sources = {bot.name: source_of(bot.folder) for bot in self.config.external_bots if bot.owns_folder}
        for name, ready in found.ready.items():
            if name not in admission.late:
                bots[name] = _taken(bots.get(name), ready, name in admission.changed, sources.get(name, ""))
        broken = {name: plan.broken[name] for name in admission.late}
        for name, failed in found.failed.items():
            entrant = bots[name].entrant if name in bots else ""
            broken[name] = Diagnosis(
                problem=failed.problem,
                log=failed.log,
                entrant=entrant or failed.entrant,
                plays_on=name in admission.held,
            )
        first = self.config.first_bot
        if _is_gauntlet(plan) and (first not in bots or bots[first].withdrawn):
            raise InputError(f"a gauntlet cannot go on without its first bot, {first}. Mend it.")
        order = [first, *(bot.name for bot in self.config.bots), *bots]
        return replace(plan, bots={name: bots[name] for name in order if name in bots}, broken=broken)

    def _logged(self, plan: Plan, admission: Admission, discarded: list[str], batches: Sequence[BatchKey]) -> Plan:
        """The plan with a line in its log for each change to its bots."""
        if not self.stored.has_begun:
            return plan.with_change("began", f"The run began with {', '.join(plan.bots)}.")
        for name in admission.joining:
            if name in self.stored.bots:
                plan = plan.with_change("returned", f"{name} came back.")
            else:
                plan = plan.with_change("joined", f"{name} joined.")
        for name in admission.changed:
            plan = plan.with_change("updated", f"{name} changed, and is now at version {plan.entry(name).version}.")
        for name in admission.leaving:
            plan = plan.with_change("withdrawn", f"{name} was withdrawn.")
        for name in discarded:
            deals = count(sum(len(key.deals) for key in batches if name in key.names), "deal")
            plan = plan.with_change("redone", f"The games of {name} were discarded ({deals}), to be played again.")
        return plan

    def _with_rosters(self, plan: Plan, bots: Mapping[str, BotSpec], kept: Sequence[BatchKey]) -> Plan:
        """The plan with its current bots seated in each stage that has no cut.

        In any stage, it notes what its retired tables lack: a batch of theirs that is lost cannot be played again.
        """
        names = [entry.name for entry in plan.current]
        if plan.series and not kept:  # A series that starts afresh has no earlier table to account for.
            plan = plan.with_stage(replace(plan.stages[0], rosters=[]))
        for stage in plan.stages:
            if stage.awaits_cut:
                continue
            # Tables retire with the deals that they had. Only those that play on get any new ones.
            deals_so_far = self.stored.stage(stage.name).deals if stage.rosters else stage.deals
            so_far = replace(stage, deals=deals_so_far)
            if stage.top:
                seated = with_roster(plan, so_far, stage.field, kept)
            else:
                seated = seat_stage(plan, so_far, names, bots, kept)
            plan = plan.with_stage(replace(seated, deals=stage.deals))
        return plan

    def _with_series_start(self, plan: Plan, kept: Sequence[BatchKey]) -> Plan:
        if not plan.series:
            return plan
        if not kept:
            return replace(plan, series_starts=[0])
        if self.request.new_series:
            return plan.with_series_after(max(key.block for key in kept) + 1)
        return plan


def _taken(known: PlannedBot | None, ready: ReadyBot, is_changed: bool, source: str) -> PlannedBot:
    """A bot of the run, with what was just made ready as its current version."""
    earlier = known.versions if known else []
    if not is_changed:
        earlier = earlier[:-1]
    return PlannedBot(versions=[*earlier, ready.version], entrant=ready.bot.entrant, source=source)


def _disqualified(plan: Plan, name: str) -> Plan:
    """The plan without a bot, and with every cut still to be made again. No game is dropped."""
    plan = replace(
        plan,
        bots={**plan.bots, name: replace(plan.bots[name], withdrawn=True)},
        disqualified=[*plan.disqualified, name],
        stages=[replace(stage, finalists=None) for stage in plan.stages],
    )
    return plan.with_change("disqualified", f"{name} was disqualified, and its games no longer count.")


def _is_gauntlet(plan: Plan) -> bool:
    return any(stage.schedule == "gauntlet" and not stage.top for stage in plan.stages)


MAX_GAMES = 100_000_000


def blank_plan(seed: str | None) -> Plan:
    """The plan of a run that has a seed and a commitment to it, and nothing else yet."""
    return Plan(seed=seed or secret_seed(), seed_is_chosen=bool(seed)).salted()


def with_settings(stored: Plan, config: Config, series: Series | None, bots: Sequence[ListedBot]) -> Plan:
    """The plan with the config's settings in place of its own. Its bots, cuts and rosters stay as they are.

    `bots` are those that are to play. Raises `InputError` if they cannot be seated as the config asks.
    """
    if len(bots) < 2:
        raise InputError(f"it takes two bots to play, and only {len(bots)} can. Add or mend one.")
    started = {stage.name: stage for stage in stored.stages if stage.rosters}
    plan = replace(
        stored.salted(),
        name=config.name,
        seed=config.seed or stored.seed,
        anchor=config.anchor,
        batch_deals=config.batch_deals,
        max_tables=config.max_tables,
        pass_env=sorted(set(config.pass_env)),
        stages=[_stage(wanted, config.max_tables, started.get(wanted.name), bots) for wanted in config.played_stages],
        series=series,
    )
    as_if_new = [stage.begun_with(min(len(bots), stage.top or len(bots)), plan.max_tables) for stage in plan.stages]
    games = sum(stage.games for stage in as_if_new)
    if games > MAX_GAMES:
        raise InputError(f"that makes {games:,} games, and {MAX_GAMES:,} is the most. Lower 'deals' or 'max_tables'.")
    if series and series.rounds and not plan.stages[0].setup.rules.counts_points:
        raise InputError(_why_no_rounds(config))
    return plan


def _check_links(stage: Stage, bots: int, max_tables: int) -> None:
    """Refuse a stage with too few tables to rank its bots against each other."""
    least = math.ceil((bots - 1) / (stage.players - 1))
    if max_tables < least:
        raise InputError(
            f"{count(max_tables, 'table')} cannot link {bots} bots into one ranking. "
            f"Raise 'max_tables' to {least} at the very least, and better to {4 * least}."
        )


def _stage(wanted: StageSettings, max_tables: int, started: Stage | None, bots: Sequence[ListedBot]) -> Stage:
    """One stage with these settings. `started` is what the run already has of it."""
    size = min(len(bots), wanted.top or len(bots))
    if wanted.players:
        players = wanted.players
    elif started:
        players = started.players
    elif wanted.name:
        players = _seats_that_can_be_filled(wanted, bots, size)
    else:
        players = min(wanted.variant.tournament_seats, size)
    rules = wanted.variant.full_rules(players, wanted.rules)
    if players > size:
        where = f"{wanted.origin}: " if wanted.origin else ""
        raise InputError(
            f"{where}{players} seats need that many bots, and there are {size}. Add bots, or lower 'players'."
        )
    stage = Stage(
        name=wanted.name,
        variant=wanted.variant.name,
        players=players,
        rules=rules.to_dict(),
        deals=wanted.deals,
        schedule=wanted.schedule,
        limits=asdict(wanted.limits),
        weight=wanted.weight,
        top=wanted.top,
    )
    if started:
        return replace(
            stage,
            finalists=started.finalists,
            rosters=started.rosters,
            tables=started.tables,
            retired_games=started.retired_games,
        )
    _check_links(stage, size, max_tables)
    return stage.begun_with(size, max_tables)


def _seats_that_can_be_filled(wanted: StageSettings, bots: Sequence[ListedBot], size: int) -> int:
    """The usual number of seats, or fewer if too few of the bots support a stage of that size."""
    usual = min(wanted.variant.tournament_seats, size)
    for seats in range(usual, 1, -1):
        setup = Setup.of(wanted.variant, seats, wanted.rules)
        unable = [bot for bot in bots if isinstance(bot, BotSpec) and not bot.supports(setup)]
        if len(bots) - len(unable) >= seats:
            return seats
    return usual


def _why_no_rounds(config: Config) -> str:
    if "scoring" in config.variant.options:
        return "--rounds adds up points, and these rules count none. Add --rule scoring=pips, or use --best-of N."
    return f"--rounds adds up points, and {config.variant.name} counts none. Use --best-of N."


def seat_stage(
    plan: Plan, stage: Stage, names: Sequence[str], bots: Mapping[str, BotSpec], kept: Iterable[BatchKey]
) -> Stage:
    """The stage with those of `names` on its roster that support it, each at its current version.

    `bots` are those that are ready to play. `kept` are the batches that the run holds and will go on holding.
    Raises `InputError` if too few are left to fill a table.
    """
    setup = stage.setup
    reasons = {name: bots[name].why_unsupported(setup) for name in names if name in bots}
    unable = {name: reason for name, reason in reasons.items() if reason}
    if stage.rosters and not stage.top:
        # A bot that cannot be read today stays out of a stage that it has not supported so far.
        seated = {entry.name for entry in stage.field}
        names = [name for name in names if name in bots or name in seated]
    entries = [plan.entry(name) for name in names if name not in unable]
    if len(entries) < stage.players:
        raise InputError(_why_too_few(stage, len(entries), unable))
    if stage.schedule == "gauntlet" and not stage.top and names[0] in unable:
        raise InputError(f"a gauntlet cannot go on without its first bot, {names[0]}: {unable[names[0]]}.")
    return with_roster(plan, stage, entries, kept)


def with_roster(plan: Plan, stage: Stage, entries: list[Entry], kept: Iterable[BatchKey]) -> Stage:
    """The stage with these entries as its field. It gains a roster only if that bears on its tables."""
    roster = Roster(entries=entries, max_tables=plan.max_tables, disqualified=plan.disqualified)
    if not stage.rosters:
        return replace(stage, rosters=[roster]).begun_with(len(entries), plan.max_tables)
    last = stage.rosters[-1]
    has_other_terms = (roster.max_tables, roster.disqualified) != (last.max_tables, last.disqualified)
    is_changed = set(entries) != set(last.entries) or (has_other_terms and is_sampled(stage))
    if not is_changed and len(stage.rosters) == 1:
        return stage
    shortfalls = _shortfalls(stage, set(entries), kept)
    if not is_changed and not shortfalls:
        return stage
    stage = replace(stage, rosters=[*stage.rosters, replace(roster, deals_before=stage.deals, shortfalls=shortfalls)])
    tables = tables_of(stage)
    return replace(stage, tables=tables.number_playing, retired_games=tables.retired_deals * stage.players)


def with_cut(plan: Plan, stage: Stage, bots: Mapping[str, BotSpec], store: Store) -> Plan:
    """The plan with a stage's finalists chosen and seated. Every game before that stage must be in `store`."""
    finalists = make_cut(plan, store.batches(), stage.name).names
    listed = [name for name in plan.bots if name in finalists]
    seated = seat_stage(plan, replace(stage, finalists=finalists), listed, bots, store.keys())
    return plan.with_stage(seated).with_change("cut", f"The cut for {stage.name} seats {', '.join(finalists)}.")


def _shortfalls(stage: Stage, present: set[Entry], kept: Iterable[BatchKey]) -> list[Shortfall]:
    """The tables that will play no more, and hold other deals than the plan would otherwise say."""
    before = tables_of(stage)
    expected = {table: [(1, stage.deals)] for table in before.playing()} | before.retired
    held = _spans_by_table(key for key in kept if key.table.stage == stage.name)
    return [
        Shortfall(table, held[table])
        for table, spans in expected.items()
        if not present.issuperset(table) and held[table] != spans
    ]


def _spans_by_table(keys: Iterable[BatchKey]) -> defaultdict[Entries, Spans]:
    """The deals of these batches, with those that follow on from each other joined up."""
    spans_by_table: defaultdict[Entries, Spans] = defaultdict(list)
    for key in sorted(keys, key=lambda key: key.block):
        spans = spans_by_table[key.table.entries]
        first, last = key.deals[0], key.deals[-1]
        if spans and spans[-1][1] + 1 == first:
            first, _ = spans.pop()
        spans.append((first, last))
    return spans_by_table


def _why_too_few(stage: Stage, able: int, unable: Mapping[str, str]) -> str:
    where = f"the stage {quote(stage.name)}" if stage.name else "the table"
    reasons = "".join(f"\n- {name}: {reason}" for name, reason in unable.items())
    fix = "Add bots, or start a new run with fewer 'players'." if stage.rosters else "Add bots, or lower 'players'."
    return f"{where} has {stage.players} seats, and only {able} of its bots can play there. {fix}{reasons}"


def warn_of_short_seed(config: Config, warn: Warn) -> None:
    if config.file and config.seed and is_guessable(config.seed) and config.external_bots:
        warn("a short seed can be guessed, and with it a bot knows every hand. Among strangers, leave 'seed' unset.")


def warn_of_absent_bots(planner: Planner, draft: Plan, revision: Revision, warn: Warn) -> None:
    """Say what the bots that cannot play mean for the run. `draft` is the plan as if they all could."""
    plan, admission, _ = revision
    for wanted, stage in zip(draft.stages, plan.stages, strict=True):
        if stage.players < wanted.players:
            where = f" in {stage.name}" if stage.name else ""
            warn(
                f"without the bots that were left out, the tables{where} have {stage.players} seats instead of "
                f"{wanted.players}. They keep that size for the whole run."
            )
    if admission.late and plan.has_cut:
        warn(f"a cut has been made, so the run goes on without what {', '.join(admission.late)} handed in last.")
    elif admission.late:
        warn(f"the run goes on without {', '.join(admission.late)} as now handed in. --update takes that in.")
    unseen = [bot.name for bot in planner.config.bots if has_unseen_files(bot)]
    unseen = [name for name in unseen if name in planner.stored.bots and name not in admission.changed]
    if unseen and planner.request.update:
        warn(
            "without a folder and a bot.yaml, an update sees only the files that a bot's command names. "
            f"If other files of {', '.join(unseen)} have changed, use --redo."
        )
    if plan.left_out and not planner.stored.has_begun:
        _say_how_to_seat_those_left_out(plan, warn)


def _say_how_to_seat_those_left_out(plan: Plan, warn: Warn) -> None:
    """Nothing need be said where they join by themselves once they are mended."""
    listed = len(plan.bots) + len(plan.left_out)
    is_sampled = not all(plays_every_table(stage, listed, plan.max_tables) for stage in plan.stages if stage.rosters)
    if any(stage.top for stage in plan.stages):
        warn("no bot can join once a cut is made. To seat those left out, stop now, mend them and add --update.")
    elif is_sampled:
        warn("this run plays a sample of the tables. To seat those left out, mend them and add --update.")
