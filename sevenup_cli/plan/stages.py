"""Makes a plan's stages from the settings, carries on those that have begun, and seats bots in them."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from msgspec.structs import replace

from sevenup_cli.bots.spec import BotSpec, BuiltinBot, ListedBot
from sevenup_cli.config.settings import Config, StageSettings
from sevenup_cli.errors import InputError
from sevenup_cli.games.game import Setup
from sevenup_cli.plan.keys import BatchKey, BotVersion, BotVersions
from sevenup_cli.plan.model import SCHEDULES, InSeries, Plan, Stage
from sevenup_cli.plan.tables import MAX_GAMES, Roster, Shortfall, Spans
from sevenup_cli.util.text import count, quote

BATCH_DEALS = 1000
BLOCK_DEALS = 100
"""The sizes of a new run whose config sets none. If it sets `batch_deals`, each batch is one block."""


def is_ranked(name: str, stored: Plan, config: Config) -> bool:
    """Whether a bot is to have a rank, and so is no benchmark.

    Unless its entry says, a built-in anchor is a benchmark in a new tournament with external bots. A stored run keeps
    its choice for a built-in bot, and for one that is no longer listed.
    """
    if name in config.ranked:
        return config.ranked[name]
    listed = next((bot for bot in config.bots if bot.name == name), None)
    is_builtin = isinstance(listed, BuiltinBot)
    if name in stored.bots and (is_builtin or listed is None):
        return stored.bots[name].ranked
    has_entrants = config.lists_its_bots and bool(config.external_bots or config.broken)
    return not (is_builtin and name == config.anchor and has_entrants and not stored.has_begun)


def with_settings(stored: Plan, config: Config, series: InSeries | None, bots: Sequence[ListedBot]) -> Plan:
    """Return the plan with the config's settings in place of its own.

    A stage that can keep its games keeps its rosters. `bots` are those that are to play. Raises `InputError` if they
    cannot be seated as the config asks.
    """
    if len(bots) < 2:
        raise InputError(f"it takes two bots to play, and only {len(bots)} can. Add or fix one.")
    contestants = [bot for bot in bots if is_ranked(bot.name, stored, config)]
    if len(contestants) < 2 and any(wanted.top for wanted in config.played_stages):
        raise InputError("a stage with 'top' needs two bots that are ranked. Add one, or give one 'ranked: true'.")
    stages = [_stage(wanted, config, stored, contestants if wanted.top else bots) for wanted in config.played_stages]
    if series:
        if series.house_rules.rounds and not stages[0].setup.rules.counts_points:
            why = f"{config.variant.name} counts none. Use"
            if "scoring" in config.variant.options:
                why = "these rules count none. Add --rule scoring=pips, or use"
            raise InputError(f"--rounds adds up points, and {why} --best-of N.")
        stages = [replace(stages[0], schedule=series)]
    plan = replace(
        stored.salted(),
        name=config.name,
        anchor=config.anchor,
        batch_deals=config.batch_deals or (stored.batch_deals if stored.has_begun else BATCH_DEALS),
        max_tables=config.max_tables,
        pass_env=sorted(set(config.pass_env)),
        stages=stages,
    )
    if not stored.begun_stages:
        block_deals = stages[0].schedule.deals_per_block(config.batch_deals or BLOCK_DEALS)
        plan = replace(plan, block_deals=block_deals)
    plan = _carried_on(stored, plan, config.first_bot)
    games = 0
    for stage in plan.stages:
        size = min(len(contestants), stage.top) if stage.top else len(bots)
        least = math.ceil((size - 1) / (stage.players - 1))
        if plan.max_tables < least and not stage.rosters:
            raise InputError(
                f"{count(plan.max_tables, 'table')} cannot link {size} bots into one ranking. "
                f"Raise 'max_tables' to {least} at the very least, and better to {4 * least}."
            )
        games += min(stage.possible_tables(size), plan.max_tables) * stage.deals * stage.players
    if games > MAX_GAMES:
        raise InputError(f"that makes {games:,} games, and {MAX_GAMES:,} is the most. Lower 'deals' or 'max_tables'.")
    return plan


def _stage(wanted: StageSettings, config: Config, stored: Plan, bots: Sequence[ListedBot]) -> Stage:
    """Return one stage with these settings. Where they leave a choice, a stage that has begun keeps what it has."""
    size = min(len(bots), wanted.top or len(bots))
    names = (wanted.name,) if wanted.top else (wanted.name, "")
    started = next((stage for stage in stored.stages if stage.rosters and stage.name in names), None)
    if wanted.players:
        players = wanted.players
    elif started and started.variant == wanted.variant.name:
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
    # A final that began as a gauntlet, because the whole tournament is one, goes on as one.
    is_inherited = started and wanted.top and str(started.schedule) == config.schedule == "gauntlet"
    return Stage(
        name=wanted.name,
        variant=wanted.variant.name,
        players=players,
        rules=rules.to_dict(),
        deals=wanted.deals,
        schedule=SCHEDULES[config.schedule if is_inherited else wanted.schedule],
        limits=asdict(wanted.limits),
        weight=wanted.weight,
        top=wanted.top,
    )


def _carried_on(old: Plan, new: Plan, first_bot: str) -> Plan:
    """Link the new stages to the old.

    Each stage takes over the games of one that was played alike, or else becomes a new edition with new deals.
    """

    def can_continue(before: Stage, stage: Stage) -> bool:
        is_renamed = all(before.name != other.name for other in new.stages) and stage.name not in old_names
        return (
            (before.name == stage.name or is_renamed)
            and (game_settings(before), before.top) == (game_settings(stage), stage.top)
            and old.pass_env == new.pass_env
            and not takes_tables_away(before, old.max_tables, new.max_tables)
            and (not before.schedule.fixed_seats or bool(before.top) or before.field[0].name == first_bot)
        )

    def standing(plan: Plan, stages: Sequence[Stage]) -> list[object]:
        """Return all that decides the order after these stages."""
        return [(one.key, one.deals, one.weight, one.top, one.is_sampled and plan.max_tables) for one in stages]

    left = old.begun_stages
    old_names = [stage.name for stage in left]
    taken = [stage.key for stage in [*old.superseded, *left]]
    stages: list[Stage] = []
    for stage in new.stages:
        before = next((before for before in left if can_continue(before, stage)), None)
        if before is None:
            stage = replace(stage, edition=1 + max((key.edition for key in taken if key.name == stage.name), default=0))
        else:
            left.remove(before)
            first_name = None if before.key.name == stage.name else before.key.name
            stage = replace(stage, first_name=first_name, edition=before.edition, rosters=before.rosters)
            earlier = old.stages[: old.stages.index(before)]
            if standing(old, earlier) == standing(new, stages) and not any(one.awaits_cut for one in stages):
                stage = replace(stage, finalists=before.finalists)
        stages.append(stage)
    superseded = [replace(stage, rosters=(), finalists=None) for stage in left]
    return replace(new, stages=stages, superseded=[*old.superseded, *superseded])


def _seats_that_can_be_filled(wanted: StageSettings, bots: Sequence[ListedBot], size: int) -> int:
    """Return the usual number of seats, or fewer if too few of the bots support a stage of that size."""
    usual = min(wanted.variant.tournament_seats, size)
    for seats in range(usual, 1, -1):
        setup = Setup.of(wanted.variant, seats, wanted.rules)
        unable = [bot for bot in bots if isinstance(bot, BotSpec) and not bot.supports(setup)]
        if len(bots) - len(unable) >= seats:
            return seats
    return usual


def seat_stage(
    plan: Plan, stage: Stage, names: Sequence[str], bots: Mapping[str, BotSpec], kept: Iterable[BatchKey]
) -> Stage:
    """Return the stage with those of `names` on its roster that support it, each at its current version.

    `bots` are those that are ready to play. `kept` are the batches that the run holds and will go on holding.
    Raises `InputError` if too few are left to fill a table.
    """
    setup = stage.setup
    unable = {name: reason for name in names if name in bots and (reason := bots[name].why_unsupported(setup))}
    if stage.rosters and not stage.top and len(plan.stages) > 1:
        # A bot that cannot be read today stays out of a stage that it has not supported so far.
        seated = {bot_version.name for bot_version in stage.field}
        names = [name for name in names if name in bots or name in seated]
    bot_versions = [plan.bot_version(name) for name in names if name not in unable]
    if len(bot_versions) < stage.players:
        where = f"the stage {quote(stage.name)}" if stage.name else "the table"
        fix = "Add bots, or start a new run with fewer 'players'." if stage.rosters else "Add bots, or lower 'players'."
        fix += "".join(f"\n- {name}: {reason}" for name, reason in unable.items())
        raise InputError(
            f"{where} has {stage.players} seats, and only {len(bot_versions)} of its bots can play there. {fix}"
        )
    if stage.schedule.fixed_seats and not stage.top and names[0] in unable:
        raise InputError(f"a gauntlet cannot go on without its first bot, {names[0]}: {unable[names[0]]}.")
    return with_roster(plan, stage, bot_versions, kept)


def with_roster(plan: Plan, stage: Stage, bot_versions: list[BotVersion], kept: Iterable[BatchKey]) -> Stage:
    """Return the stage with these bot versions as its field. It gains a roster only if that bears on its tables."""
    roster = Roster(bot_versions=tuple(bot_versions), max_tables=plan.max_tables, disqualified=tuple(plan.disqualified))
    if not stage.rosters:
        return replace(stage, rosters=(roster,))
    last = stage.rosters[-1]
    has_other_terms = (roster.max_tables, set(roster.disqualified)) != (last.max_tables, set(last.disqualified))
    is_changed = set(bot_versions) != set(last.bot_versions) or (has_other_terms and stage.is_sampled)
    shortfalls = _shortfalls(stage, set(bot_versions), kept) if is_changed or len(stage.rosters) > 1 else ()
    if not is_changed and not shortfalls:
        return stage
    return replace(stage, rosters=(*stage.rosters, replace(roster, deals_before=stage.deals, shortfalls=shortfalls)))


def _shortfalls(stage: Stage, present: set[BotVersion], kept: Iterable[BatchKey]) -> tuple[Shortfall, ...]:
    """Return the tables that will play no more, and hold other deals than the plan would otherwise say."""
    expected = dict.fromkeys(stage.tables.playing(), ((1, stage.deals),)) | stage.tables.retired
    stage_key = stage.key
    held: defaultdict[BotVersions, Spans] = defaultdict(tuple)
    for table, _, deals in sorted((key for key in kept if key.table.stage_key == stage_key), key=lambda key: key.block):
        spans = held[table.bot_versions]
        first = deals[0]
        if spans and spans[-1][1] + 1 == first:  # These deals follow on from the last.
            spans, first = spans[:-1], spans[-1][0]
        held[table.bot_versions] = (*spans, (first, deals[-1]))
    return tuple(
        Shortfall(table, held[table])
        for table, spans in expected.items()
        if not present.issuperset(table) and held[table] != spans
    )


def game_settings(stage: Stage) -> dict[str, Any]:
    """Return all that can affect a stage's games, by the words that a message uses.

    What a plan lacks has its default.
    """
    settings: dict[str, Any] = {"variant": stage.variant, "players": stage.players, "schedule": str(stage.schedule)}
    settings |= {f"the rule {name}": value for name, value in asdict(stage.setup.rules).items()}
    settings |= {f"the limit {name}": value for name, value in asdict(stage.full_limits).items()}
    del settings["the limit build_time"]
    return settings


def takes_tables_away(stage: Stage, before: int, after: int) -> bool:
    """Whether this change of `max_tables` leaves no room for the tables of a stage that has begun."""
    return after < before and (stage.is_sampled or after < stage.tables.number_playing)
