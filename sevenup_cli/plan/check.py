"""The one check of a plan. It is made when a plan is stored, when a run is opened, and by `audit`."""

from itertools import pairwise

from sevenup_cli.errors import InputError
from sevenup_cli.plan.model import InSeries, Plan, Stage
from sevenup_cli.plan.tables import MAX_GAMES, Roster
from sevenup_cli.referee.series import DEALERS, DIRECTIONS
from sevenup_cli.util.text import plain, quote


class ImpossiblePlan(Exception):
    """A plan that sevenup could not have written. Its text says why."""


def check(plan: Plan, most_games: int = MAX_GAMES) -> None:
    """Raise `ImpossiblePlan` unless the plan's parts agree. Sizes are checked before any table is worked out."""
    names = [stage.name for stage in plan.stages]
    everything = [*plan.superseded, *plan.stages]
    _require(len(set(names)) == len(names) and (all(names) or len(names) == 1), "its stages need names of their own")
    _require(len({stage.key for stage in everything}) == len(everything), "two of its stages have the same deals")
    has_replaced_stage = plan.superseded or any(stage.key != (stage.name, 1) for stage in plan.stages)
    is_amended = plan.is_amended or has_replaced_stage
    _require(not is_amended or plan.logged("amended"), "its log does not tell of its amendment")
    _require(all(bot.versions for bot in plan.bots.values() if bot.has_place), "a bot that plays has no version")
    _require(not plan.stages or plan.stages[0].top is None, "it begins with a cut")
    _require(plan.has_cut or not any(stage.top for stage in plan.begun_stages), "it has finalists, but no cut")
    for before, stage in pairwise(plan.stages):
        _require(not before.awaits_cut or stage.awaits_cut, f"{_named(stage)} does not wait for the cut before it")
    for stage in everything:
        _check_settings(plan, stage)
    for stage in plan.stages:
        replaced = [old.edition for old in plan.superseded if old.key.name == stage.name]
        _require(stage.key.name != stage.name or stage.edition > max(replaced, default=0), "it counts an old edition")
        shortfalls = sum(len(roster.shortfalls) for roster in stage.rosters)
        for roster in stage.rosters:
            _check_roster(plan, stage, roster)
            tables = min(stage.possible_tables(len(roster.bot_versions)), roster.max_tables)
            # Each table has a game or a shortfall, and a sample may fall a little short of `max_tables`.
            _require(plan.series or tables <= 2 * (most_games + shortfalls), "it has too many games")
        _check_field(plan, stage)
    _require(plan.series or most_games == MAX_GAMES or plan.games <= most_games, "it has too many games")


def _check_settings(plan: Plan, stage: Stage) -> None:
    try:
        _ = stage.setup, stage.full_limits
    except (InputError, ValueError) as error:
        raise ImpossiblePlan(plain(str(error)).rstrip(".")) from None
    _require(max(stage.deals, plan.block_deals) <= MAX_GAMES, "it has too many games")
    _require(stage.top is None or stage.top >= stage.players, f"{_named(stage)} has more seats than finalists")
    _require(stage.top or stage.finalists is None, f"{_named(stage)} has finalists, but no cut")
    if isinstance(stage.schedule, InSeries):
        rules = stage.schedule.house_rules
        starts = stage.schedule.starts
        is_sound = (
            rules.dealer in DEALERS and rules.direction in DIRECTIONS and min(rules.best_of, rules.rounds or 1) > 0
        )
        _require(is_sound and starts[:1] == (0,) and list(starts) == sorted(set(starts)), "its series makes no sense")
        is_one_table = plan.stages == [stage] and not stage.name and len(stage.field) == stage.players
        _require(is_one_table and plan.block_deals == 1, "its series is not played game by game at one table")


def _check_roster(plan: Plan, stage: Stage, roster: Roster) -> None:
    where = _named(stage)
    bots = len({bot_version.name for bot_version in roster.bot_versions})
    _require(stage.players <= bots == len(roster.bot_versions), f"the bots of {where} cannot fill its tables")
    _require(set(roster.disqualified) <= set(plan.disqualified), f"{where} treats a bot as disqualified that is not")
    for name, version in roster.bot_versions:
        is_known = name in plan.bots and 1 <= version <= len(plan.bots[name].versions)
        _require(is_known, f"{where} seats a version of {quote(name)} that the run never had")
    if roster is stage.rosters[0]:
        _require(roster.max_tables * (stage.players - 1) >= bots - 1, "it has too few tables to link its bots")
        _require(not roster.deals_before and not roster.shortfalls, f"{where} has games from before it began")
        return
    _require(0 < roster.deals_before <= MAX_GAMES, f"{where} gives its earlier tables no deals, or too many")
    for shortfall in roster.shortfalls:
        ends = [end for span in shortfall.kept for end in span]
        begin_blocks = all((first - 1) % plan.block_deals == 0 for first in ends[::2])
        is_sound = len(shortfall.bot_versions) == stage.players and ends == sorted(ends) and begin_blocks
        _require(is_sound, f"a table of {where} keeps deals that it cannot have played")


def _check_field(plan: Plan, stage: Stage) -> None:
    """Check that the stage seats the bots that have a right to play it, on the run's present terms."""
    if stage.awaits_cut:
        return
    where = _named(stage)
    current = [bot_version.name for bot_version in plan.current]
    invited = current if stage.finalists is None else stage.finalists
    _require(len(set(invited)) == len(invited) and set(invited) <= set(current), f"{where} has unknown finalists")
    _require(set(plan.benchmarks).isdisjoint(stage.finalists or ()), f"{where} has a benchmark among its finalists")
    entitled = {plan.bot_version(name) for name in invited}
    _require(stage.field and set(stage.field) <= entitled, f"{where} does not seat the bots that should play it")
    if len(plan.stages) == 1:
        unseated = sorted(bot_version.name for bot_version in entitled - set(stage.field))
        _require(not unseated, plain(f"{', '.join(unseated)} should have played in {where}, but has no seat there"))
    last = stage.rosters[-1]
    if stage.is_sampled:
        has_present_terms = last.max_tables == plan.max_tables and sorted(last.disqualified) == plan.disqualified
    else:
        has_present_terms = stage.tables.number_playing <= plan.max_tables
    _require(has_present_terms, f"{where} has other tables than its bots and 'max_tables' call for")


def _named(stage: Stage) -> str:
    return f"the stage {quote(stage.name)}" if stage.name else "the run"


def _require(holds: object, otherwise: str) -> None:
    if not holds:
        raise ImpossiblePlan(otherwise)
