"""Leads from a stored plan to the next one, in three steps: diff, authorise and apply.

A new run is planned as a change to a blank plan. So starting, resuming, updating and a dry run take the same path.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from msgspec.structs import replace

from sevenup_cli.bots.spec import BotSpec
from sevenup_cli.config.settings import Config
from sevenup_cli.errors import InputError
from sevenup_cli.games.deals import secret_seed
from sevenup_cli.plan import messages
from sevenup_cli.plan.apply import apply, redone_bots
from sevenup_cli.plan.diff import Edit, EditKind, diff
from sevenup_cli.plan.found_bots import FoundBots, has_changed
from sevenup_cli.plan.keys import BatchKey
from sevenup_cli.plan.model import Plan
from sevenup_cli.plan.policy import AMEND, Phase, is_allowed, required
from sevenup_cli.plan.request import Request
from sevenup_cli.plan.stages import is_ranked
from sevenup_cli.plan.wanted import seated_bots, wanted_bots, wanted_settings
from sevenup_cli.util.hooks import Warn


class Draft(NamedTuple):
    """The wanted plan, if every listed bot turns out to work. `warning` is empty unless it sets stored games aside."""

    plan: Plan
    warning: str


class Revision(NamedTuple):
    """A run's next plan, and those of its `bots` that can play. The games of the `discarded` go when it is stored.

    `late` bots have been fixed since they were found broken, but the run cannot take that without `--update`.
    """

    plan: Plan
    bots: dict[str, BotSpec]
    discarded: list[str]
    late: list[str]


@dataclass(frozen=True)
class Planner:
    """Plans one request. `stored` is the run's plan so far, with the `batches` that it holds.

    Building the bots takes long. So call `draft` before that, to refuse early what can be refused, and `revise` after
    it. `where` names the run in messages.
    """

    config: Config
    request: Request
    stored: Plan
    where: str
    batches: Sequence[BatchKey] = ()

    def late_submissions(self, found: FoundBots, warn: Warn) -> set[str]:
        """Name the submissions to ignore because a cut has been made. The run has its own copies of those bots."""
        if not self.stored.has_cut:
            return set()
        placed = {name: bot for name, bot in self.stored.bots.items() if bot.has_place}
        folders = {bot.name for bot in self.config.external_bots if bot.owns_folder}
        changed = [
            name
            for name, ready in found.ready.items()
            if name in folders and (name not in placed or has_changed(self.stored, ready))
        ]
        if changed and self.request.update:
            raise InputError(
                f"--update: a cut has been made in {self.where}, so its bots can no longer change. "
                "Leave the flag out to resume, use --disqualify to take a bot out, or start a new run."
            )
        broken = [name for name in found.failed if name not in placed or placed[name].source]
        if news := changed + [name for name in broken if name not in self.stored.left_out]:
            warn(f"a cut has been made, so the run goes on without what {', '.join(news)} handed in last.")
        return {*changed, *broken}

    def draft(self, found: FoundBots) -> Draft:
        """Plan from the bots' files alone. Raises `InputError` for an edit that is not allowed."""
        wanted = self._wanted(found, also_seated=list(found.failed))
        phase = self._phase(len(wanted.current))
        # A new bot may yet fail to build, and then it needs no permission.
        edits = [edit for edit in self._diff(wanted) if edit.kind not in (EditKind.BOT_JOINED, EditKind.BOT_RETURNED)]
        self._authorise(edits, phase)
        set_aside = self.stored.games_that_count_in(self.batches) - wanted.games_that_count_in(self.batches)
        amended = [edit for edit in edits if required(edit.kind, phase) == AMEND]
        return Draft(wanted, messages.games_set_aside(set_aside, amended) if set_aside > 0 else "")

    def revise(self, found: FoundBots) -> Revision:
        """Plan with the bots that really can play. Raises `InputError` for an edit that is not allowed."""
        wanted = self._wanted(found)
        phase = self._phase(len(wanted.current))
        edits = self._diff(wanted)
        self._authorise(edits, phase)
        self._check_first_bot(wanted)
        bots = _bots_that_can_play(wanted, found)
        plan = apply(self.stored, wanted, edits, request=self.request, phase=phase, bots=bots, batches=self.batches)
        late = [name for name in found.ready if plan.bots[name].status != "playing"]
        return Revision(plan, bots, redone_bots(edits), late)

    def _phase(self, number_of_bots: int) -> Phase:
        """Return the run's phase, if it is to have this many bots."""
        if self.stored.has_cut:
            return Phase.CUT
        if not self.batches and not self.stored.has_dropped_games:
            return Phase.EMPTY
        has_room = all(stage.has_room(number_of_bots, self.config.max_tables) for stage in self.stored.begun_stages)
        return Phase.OPEN if has_room else Phase.FULL

    def _wanted(self, found: FoundBots, also_seated: Sequence[str] = ()) -> Plan:
        stored = self.stored
        phase = self._phase(len({bot_version.name for bot_version in stored.current}.union(found.ready)))
        bots = wanted_bots(stored, self.config, self.request, found, phase)
        bots = {name: replace(bot, ranked=is_ranked(name, stored, self.config)) for name, bot in bots.items()}
        if phase is Phase.EMPTY:  # Its stages start afresh, since no table has a game to keep.
            stored = replace(stored, stages=[replace(stage, rosters=()) for stage in stored.stages])
        absent = [
            name for name, bot in bots.items() if name not in found.ready and (bot.has_place or name in also_seated)
        ]
        plan = wanted_settings(stored, self.config, self.request, seated_bots(found, absent), self.batches)
        return replace(plan, bots=bots)

    def _diff(self, wanted: Plan) -> list[Edit]:
        redone = {}
        for name in self.request.redo:
            bot = wanted.bots.get(name)
            can_play = bot is not None and (bot.status == "playing" or self.stored.has_cut)
            resumes = (
                name in self.stored.redoing and can_play and wanted.bot_version(name) == self.stored.bot_version(name)
            )
            if can_play and not resumes:
                redone[name] = sum(len(key.deals) for key in self.batches if wanted.redoing_drops(key.table, [name]))
        return diff(self.stored, wanted, redone)

    def _authorise(self, edits: Sequence[Edit], phase: Phase) -> None:
        if refused := [edit for edit in edits if not is_allowed(edit, phase, self.request)]:
            raise InputError(messages.refusal(self.where, refused, phase, self.request.offers))

    def _check_first_bot(self, wanted: Plan) -> None:
        first = self.config.first_bot
        if wanted.is_gauntlet and first not in dict(wanted.current):
            raise InputError(f"a gauntlet cannot go on without its first bot, {first}. Fix that bot.")


def blank_plan(seed: str | None) -> Plan:
    """Return the plan of a run that has a seed and a commitment to it, and nothing else yet."""
    return Plan(seed=seed or secret_seed(), seed_is_chosen=bool(seed)).salted()


def _bots_that_can_play(plan: Plan, found: FoundBots) -> dict[str, BotSpec]:
    bots = {}
    for name, bot in plan.bots.items():
        if bot.status == "playing" and name in found.ready:
            bots[name] = found.ready[name].bot
        elif bot.status in ("playing", "held") and name in found.copies:
            bots[name] = found.copies[name]
    return bots
