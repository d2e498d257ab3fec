"""Lists the edits between a stored plan and the wanted one. Whether they are allowed is for `policy.py` to say."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Any

from sevenup_cli.games.game import rule_text
from sevenup_cli.plan.model import Plan, Stage
from sevenup_cli.plan.stages import game_settings, takes_tables_away
from sevenup_cli.util.text import quote


class EditKind(Enum):
    """Two edits are of one kind if they need the same permission. Each kind has a row in `policy.REQUIRED`."""

    SEED = auto()
    ANCHOR = auto()
    BATCH_SIZE = auto()
    PASSED_VARIABLES = auto()
    FIRST_BOT = auto()
    """The bot that sits at every table of a gauntlet."""

    TABLE_LIMIT = auto()
    """A new `max_tables` that changes no table of a stage that has begun."""
    SAMPLE_GROWN = auto()
    SAMPLE_SHRUNK = auto()

    LATER_STAGES = auto()
    """Any change to the stages that have not begun."""
    STAGES_REPLACED = auto()
    GAME_SETTING = auto()
    """The rules, seats, schedule, limits or `top` of a stage that has begun."""
    MORE_DEALS = auto()
    FEWER_DEALS = auto()
    WEIGHT = auto()
    BASIS_OF_CUT = auto()
    """The deals or the weight of a stage from which a cut was made."""

    SERIES_RULES = auto()
    """The house rules or the seating of a series, or whether the run is a series at all."""
    SERIES_EXTENDED = auto()

    BOT_JOINED = auto()
    BOT_RETURNED = auto()
    BOT_CHANGED = auto()
    BOT_WITHDRAWN = auto()
    BOT_LEFT_OUT = auto()
    BOT_DISQUALIFIED = auto()
    BOT_REDONE = auto()
    BOT_RANKING = auto()
    """A bot becomes a benchmark, or stops being one."""


@dataclass(frozen=True)
class Edit:
    """One difference between two plans. `subject` names the setting or the bot, and `stage` is the setting's stage.

    `before` and `after` are a setting's values as text, or a bot's version numbers. For a bot that is redone, `before`
    counts the deals that are discarded.
    """

    kind: EditKind
    subject: str
    before: str | int = ""
    after: str | int = ""
    stage: str = ""


def diff(stored: Plan, wanted: Plan, redone: Mapping[str, int]) -> list[Edit]:
    """List the edits in the order in which they are logged. `redone` gives the deals to discard, by bot."""
    edits = [Edit(EditKind.SEED, "the seed")] if stored.seed != wanted.seed else []
    if not stored.has_begun:
        return edits
    edits += [Edit(EditKind.BOT_DISQUALIFIED, name) for name in wanted.disqualified if name not in stored.disqualified]
    edits += _run_edits(stored, wanted)
    edits += _series_edits(stored, wanted)
    edits += _stage_edits(stored, wanted)
    edits += _bot_edits(stored, wanted)
    edits += [Edit(EditKind.BOT_REDONE, name, before=deals) for name, deals in redone.items()]
    return edits


def _run_edits(stored: Plan, wanted: Plan) -> Iterator[Edit]:
    yield from _if_changed(EditKind.ANCHOR, "anchor", stored.anchor, wanted.anchor)
    yield from _if_changed(EditKind.BATCH_SIZE, "batch_deals", stored.batch_deals, wanted.batch_deals)
    if stored.pass_env != wanted.pass_env:  # The names of the variables are private, and the log is public.
        yield Edit(EditKind.PASSED_VARIABLES, "pass_env")
    yield from _if_changed(_kind_of_table_limit(stored, wanted), "max_tables", stored.max_tables, wanted.max_tables)
    if stored.is_gauntlet and wanted.is_gauntlet:
        yield from _if_changed(EditKind.FIRST_BOT, "the first bot", stored.current[0].name, next(iter(wanted.bots)))


def _kind_of_table_limit(stored: Plan, wanted: Plan) -> EditKind:
    if any(takes_tables_away(stage, stored.max_tables, wanted.max_tables) for stage in stored.begun_stages):
        return EditKind.SAMPLE_SHRUNK
    if any(stage.is_sampled for stage in stored.begun_stages):
        return EditKind.SAMPLE_GROWN
    return EditKind.TABLE_LIMIT


def _series_edits(stored: Plan, wanted: Plan) -> Iterator[Edit]:
    kinds_of_run = ["a series" if plan.series else "a tournament" for plan in (stored, wanted)]
    yield from _if_changed(EditKind.SERIES_RULES, "the kind of run", *kinds_of_run)
    old = stored.series
    new = wanted.series
    if old is None or new is None:
        return
    yield from _if_changed(EditKind.SERIES_RULES, "dealer", old.house_rules.dealer, new.house_rules.dealer)
    yield from _if_changed(EditKind.SERIES_RULES, "direction", old.house_rules.direction, new.house_rules.direction)
    kind = EditKind.SERIES_EXTENDED if old.can_go_on_as(new) else EditKind.SERIES_RULES
    yield from _if_changed(kind, "the series", old.length, new.length)
    seated = [bot_version.name for bot_version in stored.current]
    listed = [name for name, bot in wanted.bots.items() if bot.status == "playing"]
    if sorted(seated) == sorted(listed):
        yield from _if_changed(EditKind.SERIES_RULES, "the seating", ", ".join(seated), ", ".join(listed))


def _stage_edits(stored: Plan, wanted: Plan) -> Iterator[Edit]:
    old_names = [stage.name for stage in stored.stages]
    new_names = [stage.name for stage in wanted.stages]
    if old_names != new_names:
        begun = [stage.name for stage in stored.begun_stages]
        kind = EditKind.LATER_STAGES if new_names[: len(begun)] == begun else EditKind.STAGES_REPLACED
        yield Edit(kind, "the stages", _listed(old_names), _listed(new_names))
    for index, old in enumerate(stored.stages):
        new = _counterpart(index, stored, wanted)
        if new is None:
            continue
        feeds_a_cut = any(later.top and later.rosters for later in stored.stages[index + 1 :])
        for edit in _edits_in_stage(old, new, feeds_a_cut):
            yield replace(edit, stage=old.name, kind=edit.kind if old.rosters else EditKind.LATER_STAGES)


def _counterpart(index: int, stored: Plan, wanted: Plan) -> Stage | None:
    """Find the wanted stage of the same name, or else the one that it was renamed to, or a new one in its position."""
    old = stored.stages[index]
    old_names = {stage.name for stage in stored.stages}
    same_name = [stage for stage in wanted.stages if stage.name == old.name]
    renamed = [stage for stage in wanted.stages if stage.key == old.key]
    in_its_position = [stage for stage in wanted.stages[index : index + 1] if stage.name not in old_names]
    return next(iter(same_name or renamed or in_its_position), None)


def _edits_in_stage(old: Stage, new: Stage, feeds_a_cut: bool) -> Iterator[Edit]:
    before = _fixed_settings(old)
    after = _fixed_settings(new)
    for name in before:
        if name in after:  # Another variant has other rules.
            yield from _if_changed(EditKind.GAME_SETTING, name, before[name], after[name])
    of_deals = EditKind.FEWER_DEALS if new.deals < old.deals else EditKind.MORE_DEALS
    yield from _if_changed(EditKind.BASIS_OF_CUT if feeds_a_cut else of_deals, "deals", old.deals, new.deals)
    yield from _if_changed(EditKind.BASIS_OF_CUT if feeds_a_cut else EditKind.WEIGHT, "weight", old.weight, new.weight)


def _fixed_settings(stage: Stage) -> dict[str, Any]:
    return game_settings(stage) | {"top": stage.top, "the limit build_time": stage.full_limits.build_time}


def _bot_edits(stored: Plan, wanted: Plan) -> Iterator[Edit]:
    placed_before = dict(stored.current)
    placed_after = dict(wanted.current)
    for name, version in placed_after.items():
        if name not in placed_before:
            last_version = len(stored.bots[name].versions) if name in stored.bots else 0
            yield Edit(EditKind.BOT_RETURNED if last_version else EditKind.BOT_JOINED, name, last_version, version)
    for name, version in placed_after.items():
        if placed_before.get(name, version) < version:
            yield Edit(EditKind.BOT_CHANGED, name, placed_before[name], version)
    for name in placed_before:
        if name not in placed_after and name not in wanted.disqualified:
            yield Edit(EditKind.BOT_LEFT_OUT if name in wanted.left_out else EditKind.BOT_WITHDRAWN, name)
    for name in sorted(stored.bots.keys() & wanted.bots.keys()):
        if stored.bots[name].ranked != wanted.bots[name].ranked:
            before, after = ["ranked" if plan.bots[name].ranked else "a benchmark" for plan in (stored, wanted)]
            yield Edit(EditKind.BOT_RANKING, name, before, after)


def _if_changed(kind: EditKind, subject: str, before: Any, after: Any) -> Iterator[Edit]:
    if before != after:
        yield Edit(kind, subject, _as_text(before), _as_text(after))


def _as_text(value: Any) -> str:
    return "unset" if value is None else rule_text(value)


def _listed(stage_names: list[str]) -> str:
    return ", ".join(quote(name) for name in stage_names if name) or "none"
