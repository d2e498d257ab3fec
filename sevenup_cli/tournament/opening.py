"""Opens a run to be played: loads it, installs its bots and stores its next plan. A dry run stops short of that."""

import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import msgspec

from sevenup_cli.analysis.standings import read_standings
from sevenup_cli.bots.spec import BotSpec, ReadyBot, Version
from sevenup_cli.config.settings import Config
from sevenup_cli.errors import InputError
from sevenup_cli.games.game import Setup
from sevenup_cli.plan.found_bots import FoundBots, has_changed, with_known_names
from sevenup_cli.plan.model import BeforeUpdate, Change, Plan
from sevenup_cli.plan.planner import Planner, Revision, blank_plan
from sevenup_cli.plan.request import USUAL, Request, checked_request
from sevenup_cli.plan.schedule import playing_keys
from sevenup_cli.plan.warnings import warn_of_short_seed, warnings_about_the_bots
from sevenup_cli.referee.players import BotFault
from sevenup_cli.runner.launch import RunEnvironment, environment_for
from sevenup_cli.storage.outputs import check_private
from sevenup_cli.storage.schema import BatchRow
from sevenup_cli.storage.store import Store, checked_store, write_store
from sevenup_cli.submissions import installing
from sevenup_cli.submissions.copies import copy_name, intact_receipt, keep_only_copies
from sevenup_cli.submissions.installing import InstallResults
from sevenup_cli.tournament import run_folder
from sevenup_cli.tournament.competitions import Run
from sevenup_cli.tournament.cuts import with_cut
from sevenup_cli.tournament.imported import with_import_records
from sevenup_cli.util.files import RUN_COPIES, RUN_LOGS, scratch_folder, shown
from sevenup_cli.util.hooks import SILENT, Hooks, Warn
from sevenup_cli.util.text import count


class Forecast(NamedTuple):
    """What a run would do. `changes` would be added to its log, and `games_kept` would not be played again."""

    plan: Plan
    changes: list[Change]
    games_kept: int

    @property
    def games_to_play(self) -> int:
        return self.plan.games - self.games_kept


@contextmanager
def open_run(config: Config, out: Path | None, request: Request = USUAL, hooks: Hooks = SILENT) -> Iterator[Run]:
    """Start the run in `out`, or bring the one that is there in line with the config and the request.

    Without `out`, the run is kept only while it is open. Raises `InputError`, and leaves a stored run as it was,
    if a bot cannot play or a change is not allowed.
    """
    with ExitStack() as stack:
        folder = out or stack.enter_context(scratch_folder())
        _check_apart(folder, config)
        if out:
            stack.enter_context(run_folder.locked(out))
        else:  # No other command knows a scratch folder, and the library for locks is slow to import.
            check_private(folder)
        with checked_store(folder) as stored:
            planner = _planner(config, request, folder, stored, hooks)
            environment = environment_for(planner.config, [folder], hooks.warn)
            revision = _next_plan(planner, environment, folder / RUN_COPIES, hooks)
            plan = _with_ranks_before(revision.plan, stored)
        plan = with_import_records(plan, planner.stored, planner.config)

        def is_discarded(row: BatchRow) -> bool:
            return plan.redoing_drops(row.table(), revision.discarded)

        store = stack.enter_context(write_store(folder, stored, hooks.warn))
        for name, bot in planner.stored.bots.items():
            if name in revision.discarded or (name in plan.bots and plan.bots[name].versions[len(bot.versions) :]):
                run_folder.set_logs_aside(folder, name, len(bot.versions))
        store.save_plan(plan, drops=is_discarded if revision.discarded else None)
        for change in _news(stored, plan):
            hooks.note(change.text)
        wanted = {copy_name(name, version.fingerprint) for name, version in plan.last_versions.items()}
        keep_only_copies(folder / RUN_COPIES, wanted)
        (folder / RUN_LOGS).mkdir(exist_ok=True)
        yield Run(folder, config, revision.bots, environment, store, hooks)


def _with_ranks_before(plan: Plan, stored: Store | None) -> Plan:
    """Return the next plan. If it is an update, it notes how the stored run stands now."""
    if stored is None or not stored.plan().has_begun or len(plan.changes) == len(stored.plan().changes):
        return plan
    # A version that has not played yet has no rank, so its bot keeps the last one that it had.
    earlier = plan.before_update.ranks if plan.before_update else {}
    rows = read_standings(stored).rows
    ranks = {row.name: rank for row in rows if (rank := row.rank or earlier.get(row.name))}
    return msgspec.structs.replace(plan, before_update=BeforeUpdate(len(stored.plan().changes), ranks))


def dry_run(config: Config, out: Path | None, request: Request = USUAL, hooks: Hooks = SILENT) -> Forecast:
    """Answer as `open_run` would, as far as that can be done without building, starting or writing anything."""
    if out:
        _check_apart(out, config)
    else:
        config = replace(config, sandbox="off")
    with checked_store(out) as stored:
        planner = _planner(config, request, out, stored, hooks)
        environment = environment_for(planner.config, [out] if out else [], hooks.warn)
        revision = _next_plan(planner, environment, Path(out or "", RUN_COPIES), hooks, is_dry_run=True)
        plan = revision.plan
        games_kept = 0
        if stored and stored.plan().has_begun:
            if damage := stored.damaged:
                others = f" There is damage in {count(len(damage) - 1, 'other place')}." if damage[1:] else ""
                hooks.warn(f"{damage[0].fact}{others} What is damaged would count as unplayed.")
            plan, games_kept = _with_stored_games(revision, stored)
    return Forecast(plan, _news(stored, plan), games_kept)


def _next_plan(
    planner: Planner, environment: RunEnvironment, copies: Path, hooks: Hooks, is_dry_run: bool = False
) -> Revision:
    """Find out which bots can play, and plan the run with those. A dry run goes by their files alone."""
    results = _survey(planner, environment, hooks.warn)
    draft = planner.draft(FoundBots(results.ready, results.failed))
    if draft.warning and is_dry_run:
        hooks.note(draft.warning)
    elif draft.warning and not hooks.confirm(draft.warning):
        raise InputError("the run was not changed. To keep its games, give the settings that it was played with.")

    setups = [stage.setup for stage in draft.plan.stages]
    results.warn_of_identical(hooks.warn)
    if is_dry_run:
        results = results.after(lambda ready: installing.check_supported(ready.bot, setups))
    else:
        results = installing.prepare(results, planner.config, environment, copies, setups, hooks)
    if not planner.request.skip_broken:
        results.report(planner.request.skip_broken, hooks.warn, planner.config)

    last_versions, causes = _last_versions(planner.stored, results, copies, setups, None if is_dry_run else environment)
    unfit = [name for name, bot in last_versions.items() if not any(map(bot.supports, setups))]
    revision = planner.revise(FoundBots(results.ready, results.failed, last_versions, unfit))
    _warn_of_broken_bots(results, revision, causes, hooks.warn)
    for warning in warnings_about_the_bots(planner, draft.plan, revision):
        hooks.warn(warning)
    return revision


def _survey(planner: Planner, environment: RunEnvironment, warn: Warn) -> InstallResults:
    """Fingerprint the listed bots, and leave out the submissions that the run cannot take."""
    results = installing.survey(planner.config, environment, planner.stored.last_versions)
    results = results.without(planner.late_submissions(FoundBots(results.ready, results.failed), warn))
    return _without_other_entrants(results, planner.stored, planner.request, warn)


def _without_other_entrants(surveyed: InstallResults, stored: Plan, request: Request, warn: Warn) -> InstallResults:
    """Fail each bot that has both other files and another entrant than the run has for its name.

    As a new version, it would be given the first entrant's logs and marks. A label alone may be corrected.
    """

    def check_entrant(ready: ReadyBot) -> None:
        label = stored.bots[ready.bot.name].entrant if has_changed(stored, ready) else ""
        if not label or ready.bot.entrant in ("", label):
            return
        if not request.amend:
            raise InputError(
                "the run has this name for another 'entrant'. Give a new entrant's bot a name of its own, "
                "or else put the label back. If it is the same person, --amend REASON takes the new label."
            )
        warn(f"with this amendment, {ready.bot.name} and its earlier results pass from {label} to {ready.bot.entrant}.")

    return surveyed.after(check_entrant)


def _planner(config: Config, request: Request, folder: Path | None, store: Store | None, hooks: Hooks) -> Planner:
    """Make the planner for the run in `folder`. A disqualified bot is ignored, whether or not it is still listed."""
    where = shown(folder) if folder else "the run"
    if store is None and (request.update or request.amend):
        flag = "--amend" if request.amend else "--update"
        raise InputError(f"{flag}: there is no run in {where}. Check --out, or leave the flag out to start a run.")
    stored = store.plan_once_repaired() if store else blank_plan(config.seed)
    if stored.awaits_file and not stored.has_begun and config.file is None:
        raise InputError(f"{where} was made for a tournament file. Name it: sevenup tournament FILE --out {where}")
    if store and stored.redoing and read_standings(store).is_complete:
        stored = msgspec.structs.replace(stored, redoing=[])
    config = with_known_names(config, stored)
    request = checked_request(config, request, stored, where)
    warn_of_short_seed(config, hooks.warn)
    for warning in config.warnings:
        hooks.warn(warning)
    barred = {*stored.disqualified, *request.disqualify}
    config = replace(
        config,
        bots=tuple(bot for bot in config.bots if bot.name not in barred),
        broken=tuple(bot for bot in config.broken if bot.name not in barred),
    )
    return Planner(config, request, stored, where, store.keys() if store else ())


def _last_versions(
    stored: Plan, results: InstallResults, copies: Path, setups: list[Setup], environment: RunEnvironment | None
) -> tuple[dict[str, BotSpec], dict[str, str]]:
    """Load the run's copy of each bot that may have to play from it. The second result says why others cannot."""
    bots = {}
    causes = {}
    for name, version in stored.last_versions.items():
        known = stored.bots[name]
        is_absent = name in results.failed or (known.has_place and name not in results.ready)
        if is_absent or known.status == "held":
            try:
                bots[name] = _last_version(name, version, copies, setups, environment)
            except InputError as cause:
                causes[name] = str(cause)
    return bots, causes


def _check_apart(folder: Path, config: Config) -> None:
    """Refuse a run folder that holds a bot.

    The run's folder is hidden from the bots, so it cannot be where they live.
    """
    for bot in config.external_bots:
        if bot.folder.is_relative_to(os.path.realpath(folder)):
            raise InputError(f"{shown(folder)} holds the bot {bot.name}. Give --out a folder of its own.")


def _last_version(
    name: str, version: Version, copies: Path, setups: list[Setup], environment: RunEnvironment | None
) -> BotSpec:
    """Return a bot from the run's copy.

    Raises `InputError` if there is none, or if it does not start under `environment`.
    """
    receipt = intact_receipt(copies.resolve() / copy_name(name, version.fingerprint))
    if receipt is None:
        raise InputError(f"the run has no undamaged copy of it in {shown(copies)}.")
    bot = receipt.bot
    setup = next(filter(receipt.bot.supports, setups), None)
    try:
        if environment and setup:  # It would otherwise forfeit every game that it has left.
            with installing.blaming_the_machine_for_a_missing_program(bot, has_played=True):
                installing.try_handshake(bot, setup, environment)
    except BotFault as fault:
        raise InputError(f"its copy no longer starts ({fault.kind}: {fault.detail}).") from None
    return bot


def _warn_of_broken_bots(found: InstallResults, revision: Revision, causes: Mapping[str, str], warn: Warn) -> None:
    """Say what becomes of each. `causes` says why a bot's last version cannot play in its place."""
    plan = revision.plan
    InstallResults(failed={name: bot for name, bot in found.failed.items() if name in plan.left_out}).report(True, warn)
    for name, version in plan.current:
        bot = plan.bots[name]
        if name in found.failed and bot.status == "waiting":
            warn(f"{name} keeps its games, but its remaining tables wait, because it cannot play now: {bot.problem}")
            continue
        if name in found.failed:
            warn(f"{name} stays at version {version}, because its latest submission cannot play: {bot.problem}")
        if name not in revision.bots:
            way_out = "or use --disqualify" if plan.has_cut else "or take it off the list, and add --update"
            warn(
                f"version {version} of {name} cannot play either, so its remaining tables wait: {causes[name]} "
                f"To finish the run, fix the entry {way_out}."
            )


def _news(stored: Store | None, after: Plan) -> list[Change]:
    """Return the changes to the bots and settings of a run that had already begun."""
    if stored is None or not stored.plan().has_begun:
        return []
    return [change for change in after.changes[len(stored.plan().changes) :] if change.kind != "committed"]


def _with_stored_games(revision: Revision, store: Store) -> tuple[Plan, int]:
    """Return the plan with each cut made that needs no more games, and how many of its games are stored and would be
    kept.
    """
    plan = revision.plan
    games_scheduled = games_kept = 0
    for name in [stage.name for stage in plan.stages]:
        if plan.stage(name).awaits_cut and games_kept == games_scheduled:
            plan = with_cut(plan, plan.stage(name), revision.bots, store)
        stage = plan.stage(name)
        games_scheduled += plan.games_in(stage)
        games_kept += stage.retired_games
        for key in playing_keys(plan, stage) if stage.rosters else ():
            if set(revision.discarded).isdisjoint(key.names):
                games_kept += stage.players * (len(key.deals) - len(store.unplayed(key).deals))
    return plan, games_kept


def init_run(config: Config, folder: Path, hooks: Hooks = SILENT) -> Plan:
    """Make a run that has only its seed, so that the commitment can be announced. A stored run keeps its seed."""
    warn_of_short_seed(config, hooks.warn)
    with run_folder.locked(folder):
        with checked_store(folder) as checked:
            stored = checked.plan() if checked else None
        if stored and config.seed not in (None, stored.seed):
            raise InputError(f"{shown(folder)} holds a run with another seed. Leave 'seed' unset, or use a new --out.")
        new = msgspec.structs.replace(blank_plan(config.seed), name=config.name, awaits_file=config.file is not None)
        plan = stored.salted() if stored else new
        if plan != stored:
            with write_store(folder, checked, hooks.warn) as store:
                store.save_plan(store.plan().salted() if stored else plan)
                return store.plan()
        return plan
