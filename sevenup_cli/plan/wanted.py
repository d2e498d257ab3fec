"""Works out the plan that a config and a request ask for. It has no new roster yet, and no new line in its log."""

import dataclasses
from collections.abc import Sequence

from msgspec.structs import replace

from sevenup_cli.bots.spec import BrokenBot, ExternalBot, ListedBot
from sevenup_cli.config.settings import Config
from sevenup_cli.plan.found_bots import FoundBots, has_changed, has_unseen_files, source_of
from sevenup_cli.plan.keys import BatchKey
from sevenup_cli.plan.model import InSeries, Plan, PlannedBot
from sevenup_cli.plan.policy import Finding, Phase, granted, next_status
from sevenup_cli.plan.request import Request
from sevenup_cli.plan.stages import with_settings

_NEVER_SEEN = PlannedBot(status="withdrawn")


def wanted_bots(
    stored: Plan, config: Config, request: Request, found: FoundBots, phase: Phase
) -> dict[str, PlannedBot]:
    """Return every bot that the next plan knows, with its next status and its versions, in the order listed."""
    names = dict.fromkeys([config.first_bot, *(bot.name for bot in config.bots), *stored.bots, *found.failed])
    folders = {bot.name: bot for bot in config.external_bots if bot.owns_folder}
    bots = {}
    for name in names:
        old = stored.bots.get(name, _NEVER_SEEN)
        if name in request.disqualify:
            old = replace(old, status="disqualified", problem="", log="")
        permission = granted(request, changed_bot=name if name in found.ready else "")
        bot = replace(old, status=next_status(old.status, _finding(name, stored, found), phase, permission))
        if bot.status == "playing" and name in found.ready:
            bot = _as_found(name, stored, request, found, folders.get(name))
        elif failure := found.failed.get(name):
            bot = replace(bot, problem=failure.problem, log=failure.log, entrant=bot.entrant or failure.entrant)
        elif bot.status == "withdrawn":
            bot = replace(bot, problem="", log="")
        may_have_games = bool(bot.versions) and phase is not Phase.EMPTY
        if bot.status != "withdrawn" or may_have_games:
            bots[name] = bot
    return bots


def _finding(name: str, stored: Plan, found: FoundBots) -> Finding:
    if name in found.ready:
        return Finding.CHANGED if has_changed(stored, found.ready[name]) else Finding.WORKS
    known = stored.bots.get(name, _NEVER_SEEN)
    is_ignored = stored.has_cut and (bool(known.source) or not known.has_place)
    if name not in found.failed and not is_ignored:
        return Finding.UNLISTED
    if name in found.unfit:
        return Finding.UNFIT
    if name not in found.failed:
        return Finding.IGNORED
    return Finding.BROKEN_WITH_COPY if name in found.copies else Finding.BROKEN


def _as_found(name: str, stored: Plan, request: Request, found: FoundBots, in_folder: ExternalBot | None) -> PlannedBot:
    """Describe a bot that is to play as it is today. That is a new version if it has changed, or may have."""
    ready = found.ready[name]
    versions = stored.bots.get(name, _NEVER_SEEN).versions
    begins_redo = name in request.redo and name not in stored.redoing
    may_have_changed = has_unseen_files(ready.bot) and (begins_redo or request.needs_known_code)
    if has_changed(stored, ready) or may_have_changed:
        versions = [*versions, ready.version]
    else:
        versions = [*versions[:-1], ready.version]  # The same version, whose packages may only now be known.
    source = source_of(in_folder.folder) if in_folder else ""
    entrant = ready.bot.entrant or stored.bots.get(name, _NEVER_SEEN).entrant
    return PlannedBot(versions=versions, entrant=entrant, source=source)


def wanted_settings(
    stored: Plan, config: Config, request: Request, seated: Sequence[ListedBot], batches: Sequence[BatchKey]
) -> Plan:
    """Return the stored plan with the config's settings in place of its own, for the bots that are to be `seated`."""
    plan = replace(stored, seed=config.seed or stored.seed)
    if set(request.disqualify) - set(stored.disqualified):  # Every cut is made again without that bot.
        plan = replace(plan, stages=[replace(stage, finalists=None) for stage in plan.stages])
    if stored.has_cut:
        config = dataclasses.replace(config, first_bot=next(iter(stored.bots)))
    return with_settings(plan, config, _series(stored, request, batches), seated)


def seated_bots(found: FoundBots, absent: Sequence[str]) -> list[ListedBot]:
    """List the bots that are ready, and then those that keep a seat although they are `absent` today."""
    return [*(ready.bot for ready in found.ready.values()), *(BrokenBot(name, "") for name in absent)]


def _series(stored: Plan, request: Request, batches: Sequence[BatchKey]) -> InSeries | None:
    if request.series is None:
        return None
    if stored.series is None or not batches:
        return InSeries(request.series)
    series = replace(stored.series, house_rules=request.series)
    if request.new_series:
        return series.with_start(games_played=max(key.block for key in batches) + 1)
    return series
