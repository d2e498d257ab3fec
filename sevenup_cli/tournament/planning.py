"""Works out the plan that a request leads to. Nothing here runs a bot or writes a file.

A new run is planned as a change to a blank plan, so starting, resuming, updating and a dry run take the same path.
"""

import dataclasses
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile
from typing import NamedTuple

from msgspec.structs import replace

from sevenup_cli.bots.spec import BotSpec, BrokenBot, ListedBot, ReadyBot
from sevenup_cli.config.settings import Config
from sevenup_cli.errors import InputError
from sevenup_cli.games.deals import is_guessable, secret_seed
from sevenup_cli.plan.keys import BatchKey
from sevenup_cli.plan.model import InSeries, Plan, PlannedBot, Status
from sevenup_cli.submissions.installing import Findings
from sevenup_cli.tournament.changes import Difference, Request, differences, has_changed, has_unseen_files, source_of
from sevenup_cli.tournament.stages import seat_stage, with_roster, with_settings
from sevenup_cli.util.hooks import Warn
from sevenup_cli.util.text import count, quote

_ADVICE = {
    "--update": "Add --update to take that into the run.",
    "--amend": (
        "Undo that, or add --amend REASON to correct this run. Games that were played under other rules, seats or "
        "limits then stop counting. Try it with --dry-run first."
    ),
}


class Revision(NamedTuple):
    """A run's next plan, and those of its `bots` that can play. The games of the `discarded` go when it is stored.

    `late` bots may have been mended since they were found broken, but the run cannot take that without `--update`.
    """

    plan: Plan
    bots: dict[str, BotSpec]
    discarded: list[str]
    late: list[str]


@dataclasses.dataclass(frozen=True)
class Planner:
    """Plans one request. `stored` is the run's plan so far, with the `batches` that it holds.

    Once a cut has been made from their results, the bots cannot change.
    `where` names the run in messages. `redoing` names the bots whose `--redo` is unfinished, and so resumes.
    """

    config: Config
    request: Request
    stored: Plan
    where: str
    batches: Sequence[BatchKey] = ()
    redoing: Sequence[str] = ()

    @property
    def _is_empty(self) -> bool:
        """A run that has never had a game takes any change."""
        return not self.batches and not self.stored.logged("redone", "repaired")

    @property
    def _is_updating(self) -> bool:
        return not self.stored.has_cut and (self.request.update or bool(self.request.amend) or self._is_empty)

    def heeded(self, surveyed: Findings, warn: Warn) -> Findings:
        """The survey without what was handed in after a cut. The run has its own copies of the bots that play."""
        if not self.stored.has_cut:
            return surveyed
        if not set(self.request.redo) <= set(self.redoing):
            raise InputError(
                f"--redo: a cut has been made in {self.where}, so the games that led to it must stay. "
                "Use --disqualify to take a bot out, or start a new run."
            )
        ranked = {name: bot for name, bot in self.stored.bots.items() if bot.is_ranked}
        folders = {bot.name for bot in self.config.external_bots if bot.owns_folder}
        later = [
            name
            for name, ready in surveyed.ready.items()
            if name in folders and (name not in ranked or has_changed(self.stored, ready))
        ]
        if later and self.request.update:
            raise InputError(
                f"--update: a cut has been made in {self.where}, so its bots can no longer change. "
                "Leave the flag out to resume, use --disqualify to take a bot out, or start a new run."
            )
        broken = [name for name in surveyed.failed if name not in ranked or ranked[name].source]
        if news := later + [name for name in broken if name not in self.stored.left_out]:
            warn(f"a cut has been made, so the run goes on without what {', '.join(news)} handed in last.")
        return Findings(
            {name: ready for name, ready in surveyed.ready.items() if name not in later},
            {name: bot for name, bot in surveyed.failed.items() if name not in broken},
        )

    def draft(self, surveyed: Findings) -> Plan:
        """The settings as they will be if every listed bot can play. Refuses all that can be refused so far."""
        plan = self._with_settings(surveyed, list(surveyed.failed))
        self._refuse([*self._differences(plan), *self._old_bots(surveyed)])
        return plan

    def revise(self, found: Findings, copies: Mapping[str, BotSpec], unfit: Sequence[str] = ()) -> Revision:
        """The whole plan, now that it is known which bots can play.

        `copies` might stand in for the others. The last version of an `unfit` bot supports none of the amended stages.
        """
        statuses = {name: self._status(name, found, copies) for name in [*self.stored.bots, *found.failed]}
        statuses |= {name: "left_out" for name in unfit if statuses[name] != "disqualified"}
        plan = self._with_settings(found, [name for name in found.failed if statuses[name] != "left_out"])
        late = [name for name in found.ready if self._is_late(name, found, plan)]
        taken = {name: ready for name, ready in found.ready.items() if name not in late}
        for name in found.ready:
            statuses[name] = self.stored.bots[name].status if name in late else "playing"
        joining = [name for name in taken if name not in dict(self.stored.current)]
        if not self._has_room(plan, len(self.stored.current) + len(joining)):
            self._refuse([self._about_a_bot(f"the bot {quote(name)} is new", "seats it") for name in joining])

        plan = self._with_bots(plan, statuses, taken, found.failed)
        discarded = [
            name
            for name in self.request.redo
            if name in taken and (name not in self.redoing or has_changed(self.stored, taken[name]))
        ]
        bots = {name: copies[name] for name, _ in plan.current if name in copies and statuses[name] != "waiting"}
        bots |= {name: ready.bot for name, ready in taken.items()}
        plan = self._with_rosters(self._logged(plan, discarded), bots, discarded)
        lost = plan.cancelled_games - self.stored.cancelled_games
        if lost > 0 and not discarded:
            news = f"The run lacks {count(lost, 'game')} of old versions or withdrawn bots, and cannot play them now."
            plan = plan.with_change("cancelled", news)
        return Revision(plan, {name: bots[name] for name in plan.bots if name in bots}, discarded, late)

    def _with_settings(self, found: Findings, broken: list[str]) -> Plan:
        """`broken` names the bots that are to be seated although they cannot play today."""
        stored = self.stored
        if self._is_empty:
            stored = replace(stored, stages=[replace(stage, rosters=()) for stage in stored.stages])
        for name in [name for name in self.request.disqualify if name not in stored.disqualified]:
            bots = stored.bots | {name: replace(stored.bots[name], status="disqualified", problem="", log="")}
            stored = replace(stored, bots=bots, stages=[replace(stage, finalists=None) for stage in stored.stages])
            stored = stored.with_change("disqualified", f"{name} was disqualified, and its games no longer count.")
        absent = {*broken, *(name for name, _ in stored.current if self.stored.has_cut)} - found.ready.keys()
        listed: list[ListedBot] = [
            *(ready.bot for ready in found.ready.values()),
            *(BrokenBot(name, "") for name in absent),
        ]
        config = self.config
        if self.stored.has_cut:
            config = dataclasses.replace(config, first_bot=next(iter(stored.bots)))
        return with_settings(stored, config, self._series(), listed)

    def _series(self) -> InSeries | None:
        if self.request.series is None:
            return None
        if self.stored.series is None or not self.batches:
            return InSeries(self.request.series)
        after_the_last = [max(key.block for key in self.batches) + 1] if self.request.new_series else []
        return InSeries(self.request.series, tuple(sorted({*self.stored.series.starts, *after_the_last})))

    def _differences(self, plan: Plan) -> Iterator[Difference]:
        if self.config.seed not in (None, self.stored.seed):
            yield Difference("the seed is another", "a new run")
        if not self.stored.has_begun:
            return
        for difference in [*differences(self.stored, plan), *self._other_order(plan)]:
            yield difference._replace(needs="nothing") if self._is_empty else difference

    def _other_order(self, plan: Plan) -> Iterator[Difference]:
        """The order in which the bots are listed matters only in a series, and for a gauntlet's first bot."""
        before, after = [name for name, _ in self.stored.current], [bot.name for bot in self.config.bots]
        if plan.series and self.stored.series and before != after and sorted(before) == sorted(after):
            yield Difference(f"the seating was {', '.join(before)} and is now {', '.join(after)}", "a new run")
        if _is_gauntlet(self.stored) and _is_gauntlet(plan) and before[0] != self.config.first_bot:
            text = f"the first bot was {before[0]} and is now {self.config.first_bot}"
            yield Difference(text, "a new run" if self.stored.has_cut else "--amend")

    def _old_bots(self, surveyed: Findings) -> Iterator[Difference]:
        """What has become of the run's own bots. That is known before any is built."""
        for name, _ in self.stored.current:
            known = self.stored.bots[name]
            if name in self.request.disqualify or name in surveyed.failed:
                continue
            if name not in surveyed.ready:
                if not (self.stored.has_cut and known.source):
                    yield self._about_a_bot(f"the bot {quote(name)} is no longer listed", "withdraws it")
            elif self.request.takes_edits and not self.stored.has_cut:
                continue
            elif has_changed(self.stored, surveyed.ready[name]) and known.status != "held" and not self._redoes(name):
                redo = f"--redo {quote(name)} takes the change and discards its games"
                text = f"the files or settings of {quote(name)} have changed"
                yield self._about_a_bot(text, "takes it as a new version", redo)

    def _about_a_bot(self, text: str, update: str, redo: str = "") -> Difference:
        """`update` and `redo` say what those flags would do about it."""
        if self.stored.has_cut:
            return Difference(f"{text}, and the bots cannot change once a cut has been made", "a new run")
        ways = {"--update": f"--update {update}", "--redo": redo}
        offered = "; ".join(ways[flag] for flag in self.request.offers if ways.get(flag))
        return Difference(f"{text} ({offered})" if offered else text, "--update")

    def _refuse(self, found: Sequence[Difference]) -> None:
        """Raise `InputError` if a difference needs more than the request gives, and say what would be enough."""
        is_given = {"nothing": True, "--update": self._is_updating, "--amend": bool(self.request.amend)}
        refused = [difference for difference in found if not is_given.get(difference.needs)]
        if not refused:
            return
        most = max((difference.needs for difference in refused), key=["--update", "--amend", "a new run"].index)
        advice = _ADVICE[most] if most in self.request.offers else "Undo that, or use a new --out."
        listed = "".join(f"\n- {difference.text}" for difference in refused)
        raise InputError(f"{self.where} holds a run with other settings:{listed}\n{advice}")

    def _redoes(self, name: str) -> bool:
        return name in self.request.redo and not self.stored.has_cut

    def _has_room(self, plan: Plan, bots: int) -> bool:
        """Whether the run can grow to this many bots. Without `--update`, it must go on playing every table."""
        if self._is_updating:
            return True
        started = [stage for stage in plan.stages if stage.rosters]
        is_full = any(stage.is_sampled or stage.possible_tables(bots) > plan.max_tables for stage in started)
        return not (plan.series or self.stored.has_cut or is_full)

    def _is_late(self, name: str, found: Findings, plan: Plan) -> bool:
        """Whether a bot that was broken, and can now play, has to wait for `--update`."""
        status = self.stored.bots[name].status if name in self.stored.bots else None
        if status == "held":
            return has_changed(self.stored, found.ready[name]) and not (self._is_updating or self._redoes(name))
        return status == "left_out" and not self._has_room(plan, len({*dict(self.stored.current), *found.ready}))

    def _status(self, name: str, found: Findings, copies: Mapping[str, BotSpec]) -> Status:
        """The next status of a bot, unless it is ready to play."""
        known = self.stored.bots.get(name, PlannedBot(status="left_out"))
        if known.status == "disqualified" or name in self.request.disqualify:
            return "disqualified"
        if name not in found.failed:
            if self.stored.has_cut:
                return "held" if known.status == "waiting" and name in copies else known.status
            return "withdrawn"
        if known.is_ranked:
            return "held" if self._is_updating or known.status == "held" else "waiting"
        return "held" if self._is_updating and name in copies else "left_out"

    def _with_bots(
        self, plan: Plan, statuses: Mapping[str, Status], taken: Mapping[str, ReadyBot], failed: Mapping[str, BrokenBot]
    ) -> Plan:
        sources = {bot.name: source_of(bot.folder) for bot in self.config.external_bots if bot.owns_folder}
        bots = {}
        for name, status in statuses.items():
            bot = replace(plan.bots.get(name, PlannedBot()), status=status)
            if name in taken:
                ready = taken[name]
                may_differ = self._redoes(name) and name not in self.redoing and has_unseen_files(ready.bot)
                earlier = bot.versions if may_differ or has_changed(self.stored, ready) else bot.versions[:-1]
                versions = [*earlier, ready.version]
                bot = PlannedBot(versions=versions, entrant=ready.bot.entrant, source=sources.get(name, ""))
            elif name in failed:
                cause = failed[name]
                bot = replace(bot, problem=cause.problem, log=cause.log, entrant=bot.entrant or cause.entrant)
            elif status == "withdrawn":
                bot = replace(bot, problem="", log="")
            if status != "withdrawn" or (bot.versions and not self._is_empty):  # Others have left no trace.
                bots[name] = bot
        first = self.config.first_bot
        if _is_gauntlet(plan) and not (first in bots and bots[first].is_ranked):
            raise InputError(f"a gauntlet cannot go on without its first bot, {first}. Mend it.")
        order = [first, *(bot.name for bot in self.config.bots), *bots]
        return replace(plan, bots={name: bots[name] for name in order if name in bots})

    def _logged(self, plan: Plan, discarded: list[str]) -> Plan:
        """The plan with a line in its log for each change."""
        before, after = dict(self.stored.current), dict(plan.current)
        if not self.stored.has_begun:
            return plan.with_change("began", f"The run began with {', '.join(after)}.")
        changed = list(self._differences(plan))
        for text in [difference.text for difference in changed if difference.needs != "--amend"]:
            plan = plan.with_change("setting", f"A setting changed: {text}.")
        for name in [name for name in after if name not in before]:
            if name in self.stored.bots and self.stored.bots[name].versions:
                plan = plan.with_change("returned", f"{name} came back.")
            else:
                plan = plan.with_change("joined", f"{name} joined.")
        for name, version in after.items():
            if name in self.stored.bots and 0 < len(self.stored.bots[name].versions) < version:
                plan = plan.with_change("updated", f"{name} changed, and is now at version {version}.")
        for name in [name for name in before if name not in after and name not in plan.disqualified]:
            plan = plan.with_change("withdrawn", f"{name} was withdrawn.")
        amended = "; ".join(difference.text for difference in changed if difference.needs == "--amend")
        if self.request.amend and (amended or plan.changes != self.stored.changes):
            details = f" ({amended})" if amended else ""
            plan = plan.with_change("amended", f"The run was amended: {self.request.amend.rstrip('.')}{details}.")
        has_news = plan.changes != self.stored.changes or discarded
        for name in self.request.redo:
            if name in discarded:
                deals = count(
                    sum(len(key.deals) for key in self.batches if plan.redoing_drops(key.table, [name])), "deal"
                )
                plan = plan.with_change(
                    "redone", f"The games of {name} were discarded ({deals}), to be played again.", name
                )
            elif name in self.redoing and has_news:
                plan = plan.with_change("redone", f"The games of {name} are still being played again.", name)
        return plan

    def _with_rosters(self, plan: Plan, bots: Mapping[str, BotSpec], discarded: Sequence[str]) -> Plan:
        """The plan with its current bots seated in each stage that has no cut.

        In any stage, it notes what its retired tables lack: a batch of theirs that is lost cannot be played again.
        """
        kept = [key for key in self.batches if not plan.redoing_drops(key.table, discarded)]
        if plan.series and not kept:  # A series that starts afresh has no earlier table to account for.
            plan = plan.with_stage(replace(plan.stages[0], rosters=(), schedule=InSeries(plan.series.house_rules)))
        deals_before = {stage.key: stage.deals for stage in self.stored.stages}
        for stage in [stage for stage in plan.stages if not stage.awaits_cut]:
            # Tables retire with the deals that they had. Only those that play on get any new ones.
            so_far = replace(stage, deals=deals_before.get(stage.key, stage.deals))
            if stage.top:
                seated = with_roster(plan, so_far, stage.field, kept)
            else:
                seated = seat_stage(plan, so_far, [name for name, _ in plan.current], bots, kept)
            plan = plan.with_stage(replace(seated, deals=stage.deals))
        return plan


def _is_gauntlet(plan: Plan) -> bool:
    return any(stage.schedule.fixed_seats and not stage.top for stage in plan.stages)


def blank_plan(seed: str | None) -> Plan:
    """The plan of a run that has a seed and a commitment to it, and nothing else yet."""
    return Plan(seed=seed or secret_seed(), seed_is_chosen=bool(seed)).salted()


def last_redone(plan: Plan) -> list[str]:
    """The bots that the last command to change the run's schedule was to redo."""
    changes = [change for change in reversed(plan.changes) if change.kind not in ("cut", "cancelled", "repaired")]
    return [change.bot for change in takewhile(lambda change: change.kind == "redone", changes)]


def warn_of_short_seed(config: Config, warn: Warn) -> None:
    if config.file and config.seed and is_guessable(config.seed) and config.external_bots:
        warn("a short seed can be guessed, and with it a bot knows every hand. Among strangers, leave 'seed' unset.")


def warn_of_the_bots(planner: Planner, draft: Plan, revision: Revision, warn: Warn) -> None:
    """Say what an organiser should know of the field. `draft` is the plan as if every listed bot could play."""
    plan, stored = revision.plan, planner.stored
    for wanted, stage in zip(draft.stages, plan.stages, strict=True):
        if stage.players < wanted.players:
            where = f" in {stage.name}" if stage.name else ""
            warn(
                f"without the bots that were left out, the tables{where} have {stage.players} seats instead of "
                f"{wanted.players}. They keep that size for the whole run."
            )
    if revision.late:
        warn(f"the run goes on without {', '.join(revision.late)} as now handed in. --update takes that in.")
    unchanged = [name for name, _ in set(plan.current) & set(stored.current)]
    unseen = [bot.name for bot in planner.config.bots if has_unseen_files(bot) and bot.name in unchanged]
    if unseen and (planner.request.update or planner.request.amend):
        warn(
            "without a folder and a bot.yaml, an update sees only the files that a bot's command names. "
            f"If other files of {', '.join(unseen)} have changed, use --redo."
        )
    if plan.left_out and not stored.has_begun:
        listed = len(plan.bots)
        if any(stage.top for stage in plan.stages):
            warn("no bot can join once a cut is made. To seat those left out, stop now, mend them and add --update.")
        elif any(stage.possible_tables(listed) > plan.max_tables for stage in plan.stages):
            warn("this run plays a sample of the tables. To seat those left out, mend them and add --update.")
    by_entrant = defaultdict(list)
    for name, _ in plan.current:
        by_entrant[plan.bots[name].entrant].append(name)
    for label, names in by_entrant.items():
        if label and len(names) > 1 and "--update" in planner.request.offers:
            warn(
                f"{', '.join(names)} have the same entrant, {quote(label)}. One of them can play to help another, "
                "by legal moves alone. For a fair table, list one bot for each entrant."
            )
