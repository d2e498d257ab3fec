"""Plays a tournament, a match, a series or a comparison from start to finish."""

from collections.abc import Mapping
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from pathlib import Path

import msgspec

from sevenup_cli.analysis.sprt import Sprt
from sevenup_cli.analysis.standings import Standings, read_standings, standings_of
from sevenup_cli.bots.spec import InProcessBot
from sevenup_cli.config.settings import Config
from sevenup_cli.errors import InputError
from sevenup_cli.plan.found_bots import has_unseen_files
from sevenup_cli.plan.request import USUAL, Request
from sevenup_cli.plan.tables import Roster
from sevenup_cli.referee.players import BotFault
from sevenup_cli.referee.series import Score
from sevenup_cli.runner.limits.cores import usable_cores
from sevenup_cli.storage.store import checked_store
from sevenup_cli.submissions.fingerprints import fingerprint
from sevenup_cli.tournament.batch import Pool
from sevenup_cli.tournament.competitions import (
    COMPARISON_BLOCK,
    Comparison,
    League,
    Run,
    Seats,
    plan_deals,
    seat_series,
)
from sevenup_cli.tournament.loop import Loop, local_pool
from sevenup_cli.tournament.opening import open_run
from sevenup_cli.util.hooks import SILENT, Advance, Hooks
from sevenup_cli.util.text import count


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
            _explain_faults(run.first_faults, hooks)
        standings = _latest_table(run) if request.takes_edits else read_standings(run.store)
        # The stored sums give a series' totals, but only its games give the score sheet.
        return replace(standings, series=score or standings.series)


def _latest_table(run: Run) -> Standings:
    """Return the standings of a match, without the games of earlier versions."""
    (stage,) = run.plan.stages
    roster = Roster(bot_versions=stage.rosters[-1].bot_versions, max_tables=1)
    batches = (batch for batch in run.store.counted() if set(batch.table.bot_versions) == set(roster.bot_versions))
    return standings_of(run.plan.with_stage(msgspec.structs.replace(stage, rosters=(roster,))), batches)


def play_league(run: Run, request: Request = USUAL) -> League:
    """Play what the run's schedule lacks, stage by stage."""
    league = League(run)
    league.make_due_cuts()
    stored = run.store.games()
    total = run.plan.games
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
    """Play until it is clear whether one bot is stronger than another. `config` has the bots of `seats.words`.

    Raises `InputError` instead of giving a verdict that the second bot's forfeits could have decided.
    """
    comparison = play_comparison(config, seats, test, out, hooks)
    if comparison.rests_on_forfeits:
        raise InputError(_no_verdict(comparison))
    _explain_faults(comparison.first_faults, hooks)
    for name, games in comparison.forfeits.items():
        if games:
            hooks.warn(f"{name} forfeited {count(games, 'game')}, which counts as losing them.")
    return comparison


def play_comparison(config: Config, seats: Seats, test: Sprt, out: Path | None, hooks: Hooks) -> Comparison:
    """Play a comparison to its end, whatever it finds. Identical bots are only built and started."""
    if _are_identical(config):
        with open_run(config, None, USUAL, hooks) as run:
            return Comparison(run, replace(test, are_identical=True), seats)
    request = Request(needs_known_code=True)
    # A stored comparison plans only the deals that it played. It is given more only if those do not decide it.
    so_far = replace(config, batch_deals=COMPARISON_BLOCK, deals=_deals_so_far(config, out))
    with open_run(so_far, out, request, hooks) as run:
        comparison = Comparison(run, test, seats)
        if not comparison.is_decided and run.plan.stages[0].deals < config.deals:
            plan_deals(run, config.deals, f"The comparison goes on, to at most {config.deals:,} deals.")
            comparison = Comparison(run, test, seats)
        with hooks.progress(None, comparison.test.games, "games") as advance, _pool(run, None, advance) as pool:
            Loop(comparison, pool, hooks).run()
    return comparison


def _are_identical(config: Config) -> bool:
    """Whether the first two bots are known to have the same code and settings."""
    if config.broken:
        return False
    new, old = config.bots[:2]
    if has_unseen_files(new) or has_unseen_files(old):
        return replace(new, name=old.name) == old
    with suppress(InputError):  # The run will say what is wrong with the files.
        return fingerprint(new, ()) == fingerprint(old, ())
    return False


def _no_verdict(comparison: Comparison) -> str:
    old = comparison.second
    fault = comparison.first_faults.get(old)
    return (
        f"there is no verdict, since {old} forfeited {comparison.forfeits[old]:,} of "
        f"{count(comparison.test.games, 'game')}, and that could decide it. Fix that bot, or compare with one that "
        f"works. A commit has only the files that were added to git.\n"
        f"Its first fault was {fault or comparison.cause_of_forfeits}"
    )


def _deals_so_far(config: Config, out: Path | None) -> int:
    with checked_store(out) as stored:
        if stored and stored.plan().has_begun:
            return min(config.deals, stored.plan().stages[0].deals)
    return config.deals


def _explain_faults(first_faults: Mapping[str, BotFault], hooks: Hooks) -> None:
    """Warn of each bot's first fault, with the advice.

    A run without a folder keeps no log in which a bot's author could look this up.
    """
    for name, fault in first_faults.items():
        hooks.warn(f"{name}'s first fault, in game {fault.game}: {fault}")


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
