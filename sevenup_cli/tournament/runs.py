"""A tournament from start to finish: load the run, install the bots, plan, play and store."""

import os
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import msgspec

from sevenup_cli.analysis.sprt import Sprt
from sevenup_cli.analysis.standings import Standings, read_standings, standings_of
from sevenup_cli.bots.spec import BotSpec, InProcessBot, Version
from sevenup_cli.config.settings import Config
from sevenup_cli.errors import InputError
from sevenup_cli.games.game import Setup
from sevenup_cli.plan.model import Change, Plan
from sevenup_cli.plan.schedule import playing_keys
from sevenup_cli.plan.tables import Roster
from sevenup_cli.referee.players import BotFault
from sevenup_cli.referee.series import Score
from sevenup_cli.runner.launch import RunEnvironment, environment_for
from sevenup_cli.runner.limits.cores import usable_cores
from sevenup_cli.storage.store import Store, checked_store, write_store
from sevenup_cli.submissions import installing
from sevenup_cli.submissions.copies import copy_name, intact_receipt, keep_only_copies
from sevenup_cli.submissions.installing import Findings
from sevenup_cli.tournament import run_folder
from sevenup_cli.tournament.batch import Pool
from sevenup_cli.tournament.changes import USUAL, Request, checked_request, with_known_names, without_other_entrants
from sevenup_cli.tournament.competitions import Comparison, League, Run, Seats, plan_deals, seat_series
from sevenup_cli.tournament.loop import Loop, local_pool
from sevenup_cli.tournament.planning import (
    Planner,
    Revision,
    blank_plan,
    last_redone,
    warn_of_short_seed,
    warn_of_the_bots,
)
from sevenup_cli.tournament.stages import with_cut
from sevenup_cli.util.files import RUN_COPIES, RUN_LOGS, scratch_folder, shown
from sevenup_cli.util.hooks import SILENT, Advance, Hooks, Warn
from sevenup_cli.util.text import count


class Forecast(NamedTuple):
    """What a run would do. `changes` would be added to its log, and `games_kept` would not be played again."""

    plan: Plan
    changes: list[Change]
    games_kept: int

    @property
    def games_to_play(self) -> int:
        return self.plan.games - self.games_kept


def run_competition(
    config: Config, out: Path | None = None, request: Request = USUAL, hooks: Hooks = SILENT
) -> Standings:
    """Play a tournament, a match or a series, or what a stored one in `out` still lacks, and return its standings.

    Raises `InputError` if it cannot be played as asked, and `MachineError` if the machine fails.
    """
    with open_run(config, out, request, hooks) as run:
        score = None
        if request.series:
            score = _play_series(run)
        else:
            play_league(run, request)
        if request.explain_faults:
            _explain_faults(run)
        standings = _latest_table(run) if request.takes_edits else read_standings(run.store)
        # The stored sums give a series' totals, but only its games give the score sheet.
        return replace(standings, series=score or standings.series)


def _latest_table(run: Run) -> Standings:
    """The standings of a match, without the games of earlier versions."""
    (stage,) = run.plan.stages
    roster = Roster(entries=stage.rosters[-1].entries, max_tables=1)
    batches = (batch for batch in run.store.counted() if set(batch.table.entries) == set(roster.entries))
    return standings_of(run.plan.with_stage(msgspec.structs.replace(stage, rosters=(roster,))), batches)


@contextmanager
def open_run(config: Config, out: Path | None, request: Request = USUAL, hooks: Hooks = SILENT) -> Iterator[Run]:
    """Start the run in `out`, or bring the one that is there in line with the config and the request.

    Without `out`, the run is kept only while it is open. Raises `InputError`, and leaves a stored run as it was,
    if a bot cannot play or a change is not allowed.
    """
    with ExitStack() as stack:
        folder = out or stack.enter_context(scratch_folder())
        _check_apart(folder, config)
        stack.enter_context(run_folder.locked(folder))
        with checked_store(folder) as stored:
            (plan, bots, discarded, _), environment = _next_plan(config, folder, stored, request, hooks, builds=True)
        store = stack.enter_context(write_store(folder, stored, hooks.warn))
        store.save_plan(plan, (lambda row: plan.redoing_drops(row.table(), discarded)) if discarded else None)
        for change in _news(stored, plan):
            hooks.note(change.text)
        last_versions = {name: bot.versions[-1] for name, bot in plan.bots.items() if bot.versions}
        wanted = {copy_name(name, version.fingerprint) for name, version in last_versions.items()}
        keep_only_copies(folder / RUN_COPIES, wanted)
        (folder / RUN_LOGS).mkdir(exist_ok=True)
        yield Run(folder, config, bots, environment, store, hooks)


def dry_run(config: Config, out: Path | None, request: Request = USUAL, hooks: Hooks = SILENT) -> Forecast:
    """Answer as `open_run` would, as far as that can be done without building, starting or writing anything."""
    if out:
        _check_apart(out, config)
    else:
        config = replace(config, sandbox="off")
    with checked_store(out) as stored:
        revision, _ = _next_plan(config, out, stored, request, hooks, builds=False)
        plan, games_kept = revision.plan, 0
        if stored and stored.plan().has_begun:
            if damage := stored.damaged:
                others = f" There is damage in {count(len(damage) - 1, 'other place')}." if damage[1:] else ""
                hooks.warn(f"{damage[0].fact}{others} What is damaged would count as unplayed.")
            plan, games_kept = _with_stored_games(revision, stored)
    return Forecast(plan, _news(stored, plan), games_kept)


def _next_plan(
    config: Config, folder: Path | None, store: Store | None, request: Request, hooks: Hooks, builds: bool
) -> tuple[Revision, RunEnvironment]:
    """Plan the run with the bots that can play. Unless it `builds` and starts them, it goes by their files alone."""
    planner = _planner(config, request, folder, store, hooks)
    config, stored, copies = planner.config, planner.stored, Path(folder or "", RUN_COPIES)
    environment = environment_for(config, [folder] if folder else [], hooks.warn)
    known = {name: bot.versions[-1] for name, bot in stored.bots.items() if bot.versions}
    found = planner.heeded(installing.survey(config, environment, known), hooks.warn)
    if not request.amend:
        found = without_other_entrants(found, stored)
    draft = planner.draft(found)
    setups = [stage.setup for stage in draft.stages]
    found.warn_of_identical(hooks.warn)
    if builds:
        found = installing.prepare(found, config, environment, copies, setups, hooks)
    else:
        found = found.after(lambda ready: installing.check_supported(ready.bot, setups))
    if not request.skip_broken:
        found.report(request.skip_broken, hooks.warn)

    stand_ins, causes = {}, {}
    for name, version in known.items():
        is_missed = name in found.failed or (stored.bots[name].is_ranked and name not in found.ready)
        if is_missed or stored.bots[name].status == "held":
            try:
                stand_ins[name] = _last_version(name, version, copies, setups, environment if builds else None)
            except InputError as cause:
                causes[name] = str(cause)
    unfit = [name for name, bot in stand_ins.items() if not any(map(bot.supports, setups))]
    revision = planner.revise(found, stand_ins, unfit)
    _warn_of_broken_bots(found, revision, causes, hooks.warn)
    warn_of_the_bots(planner, draft, revision, hooks.warn)
    return revision, environment


def _planner(config: Config, request: Request, folder: Path | None, store: Store | None, hooks: Hooks) -> Planner:
    """The planner for the run in `folder`. A disqualified bot is ignored, whether or not it is still listed."""
    where = shown(folder) if folder else "the run"
    if store is None and (request.update or request.amend):
        flag = "--amend" if request.amend else "--update"
        raise InputError(f"{flag}: there is no run in {where}. Check --out, or leave the flag out to start a run.")
    stored = store.plan_once_repaired() if store else blank_plan(config.seed)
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
    if store is None:
        return Planner(config, request, stored, where)
    is_redoing = request.redo and last_redone(stored) and not read_standings(store).is_complete
    return Planner(config, request, stored, where, store.keys(), last_redone(stored) if is_redoing else [])


def _check_apart(folder: Path, config: Config) -> None:
    """The run's folder is hidden from the bots, so it cannot be where they live."""
    for bot in config.external_bots:
        if bot.folder.is_relative_to(os.path.realpath(folder)):
            raise InputError(f"{shown(folder)} holds the bot {bot.name}. Give --out a folder of its own.")


def _last_version(
    name: str, version: Version, copies: Path, setups: list[Setup], environment: RunEnvironment | None
) -> BotSpec:
    """A bot from the run's copy. Raises `InputError` if there is none, or if it does not start under `environment`."""
    receipt = intact_receipt(copies.resolve() / copy_name(name, version.fingerprint))
    if receipt is None:
        raise InputError(f"the run has no undamaged copy of it in {shown(copies)}.")
    bot, setup = receipt.bot, next(filter(receipt.bot.supports, setups), None)
    try:
        if environment and setup:  # It would otherwise forfeit every game that it has left.
            with installing.blaming_the_machine_for_a_missing_program(bot, has_played=True):
                installing.try_handshake(bot, setup, environment)
    except BotFault as fault:
        raise InputError(f"its copy no longer starts ({fault.kind}: {fault.detail}).") from None
    return bot


def _warn_of_broken_bots(found: Findings, revision: Revision, causes: Mapping[str, str], warn: Warn) -> None:
    """Say what becomes of each. `causes` says why a bot's last version cannot stand in."""
    plan = revision.plan
    Findings(failed={name: bot for name, bot in found.failed.items() if name in plan.left_out}).report(True, warn)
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
                f"To finish the run, mend the entry {way_out}."
            )


def _news(stored: Store | None, after: Plan) -> list[Change]:
    """The changes to the bots and settings of a run that had already begun."""
    if stored is None or not stored.plan().has_begun:
        return []
    return [change for change in after.changes[len(stored.plan().changes) :] if change.kind != "committed"]


def _with_stored_games(revision: Revision, store: Store) -> tuple[Plan, int]:
    """The plan with each cut made that needs no more games, and how many of its games are stored and would be kept."""
    plan, bots, discarded, _ = revision
    games_scheduled = games_kept = 0
    for name in [stage.name for stage in plan.stages]:
        if plan.stage(name).awaits_cut and games_kept == games_scheduled:
            plan = with_cut(plan, plan.stage(name), bots, store)
        stage = plan.stage(name)
        games_scheduled += plan.games_in(stage)
        games_kept += stage.retired_games
        for key in playing_keys(plan, stage) if stage.rosters else ():
            if set(discarded).isdisjoint(key.names):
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
        plan = stored.salted() if stored else msgspec.structs.replace(blank_plan(config.seed), name=config.name)
        if plan != stored:
            with write_store(folder, checked, hooks.warn) as store:
                store.save_plan(store.plan().salted() if stored else plan)
                return store.plan()
        return plan


def play_league(run: Run, request: Request = USUAL) -> League:
    """Play what the run's schedule lacks, stage by stage."""
    league = League(run)
    league.make_due_cuts()
    stored, total = run.store.games(), run.plan.games
    if stored:
        action = "Updating" if request.update or request.amend else "Resuming"
        run.hooks.note(f"{action}: {stored:,} of {total:,} games are already played.")
    with run.hooks.progress(total, stored, "games") as advance, _pool(run, request.scheduler, advance) as pool:
        Loop(league, pool, run.hooks, request.max_time).run()
    return league


def _play_series(run: Run) -> Score:
    """Play the rest of the run's series."""
    with (
        seat_series(run) as table,
        run.hooks.progress(table.score.series.rounds, table.score.games, "games") as advance,
        local_pool(1, advance, table.play_batch) as pool,
    ):
        Loop(table, pool, run.hooks).run()
    return table.score


def run_comparison(
    config: Config, seats: Seats, test: Sprt, out: Path | None = None, hooks: Hooks = SILENT
) -> Comparison:
    """Play until it is clear whether one bot is stronger than another. `config` has the bots of `seats.words`."""
    # A stored comparison plans only the deals that it played. It is given more only if those do not decide it.
    with open_run(replace(config, batch_deals=50, deals=_deals_so_far(config, out)), out, USUAL, hooks) as run:
        comparison = Comparison(run, test, seats)
        if not comparison.is_decided and run.plan.stages[0].deals < config.deals:
            plan_deals(run, config.deals, f"The comparison goes on, to at most {config.deals:,} deals.")
            comparison = Comparison(run, test, seats)
        with hooks.progress(None, comparison.test.games, "games") as advance, _pool(run, None, advance) as pool:
            Loop(comparison, pool, hooks).run()
        _explain_faults(run)
    for name, games in comparison.forfeits.items():
        if games:
            hooks.warn(f"{name} forfeited {count(games, 'game')}, which counts as losing them.")
    return comparison


def _deals_so_far(config: Config, out: Path | None) -> int:
    with checked_store(out) as stored:
        if stored and stored.plan().has_begun:
            return min(config.deals, stored.plan().stages[0].deals)
    return config.deals


def _explain_faults(run: Run) -> None:
    """A run without a folder keeps no log in which a bot's author could look this up."""
    for name, fault in run.first_faults.items():
        run.hooks.warn(f"{name}'s first fault, in game {fault.game}: {fault}")


def _pool(run: Run, scheduler: str | None, advance: Advance) -> AbstractContextManager[Pool]:
    has_classes = any(isinstance(bot, InProcessBot) for bot in run.bots.values())
    if not scheduler:
        most = 1 if has_classes else run.config.workers or usable_cores()
        return local_pool(League(run).useful_workers(most), advance)
    if has_classes:
        raise InputError("a bot that is passed as a class cannot be sent to Dask. Name it as file.py:Class instead.")
    try:
        from sevenup_cli.tournament.cluster import cluster_pool
    except ModuleNotFoundError:
        advice = "Install sevenup with its extra, as in: pip install '.[dask]'"
        raise InputError(f"--scheduler needs Dask. {advice}") from None
    return cluster_pool(scheduler, run.bots.values(), advance, run.hooks.warn)
