"""Converts the plan of sevenup 1.1, in a run of format 2 or a proof of format 1. Its batches are as today's."""

from typing import Any

import msgspec

from sevenup_cli.plan.check import ImpossiblePlan
from sevenup_cli.plan.model import Plan, Status
from sevenup_cli.storage.older import format_3

Fields = dict[str, Any]


class _OldPlan(msgspec.Struct):
    """The fields that have changed. Today's plan ignores those that it no longer has."""

    batch_deals: int
    stages: list[Fields]
    bots: dict[str, Fields]
    broken: dict[str, Fields]
    disqualified: list[str] = []
    redoing: list[str] = []
    series: Fields | None = None
    series_starts: list[int] = []
    closed: bool = False


def upgraded(fields: Fields) -> Plan:
    """Convert the plan. Raises `msgspec.ValidationError` if the fields are not those of such a plan."""
    old = msgspec.convert(fields, _OldPlan)
    stages = [stage | {"schedule": _schedule(old, stage)} for stage in old.stages]
    bots = {
        name: old.broken.get(name, {}) | old.bots.get(name, {}) | {"status": _status(old, name)}
        for name in [*old.bots, *old.broken]
    }
    changed = {"stages": stages, "bots": bots, "block_deals": 1 if old.series else old.batch_deals}
    plan = format_3.upgraded(fields | changed)
    if old.redoing and not old.closed:
        plan = msgspec.structs.replace(plan, redoing=sorted(old.redoing), has_dropped_games=True)
    if old.closed != plan.closed or sorted(old.disqualified) != plan.disqualified:
        raise msgspec.ValidationError("its parts disagree on whether it is closed, or on who is disqualified")
    return plan


def _schedule(old: _OldPlan, stage: Fields) -> Fields:
    if old.series is None:
        return {"type": stage.get("schedule")}
    return {"type": "series", "house_rules": old.series, "starts": old.series_starts}


def _status(old: _OldPlan, name: str) -> Status:
    has_a_place = name in old.bots and not old.bots[name].get("withdrawn")
    if name in old.disqualified and not has_a_place:
        return "disqualified"
    if name not in old.broken:
        return "playing" if has_a_place else "withdrawn"
    if not has_a_place:
        return "left_out"
    return "held" if old.broken[name].get("plays_on") else "waiting"


def check_counts(fields: Fields, plan: Plan) -> None:
    """Check the old plan's counts of tables and games.

    That plan also stated two counts that follow from its rosters. Raises `ImpossiblePlan` if they are false.
    """
    for stated, stage in zip(fields["stages"], plan.stages, strict=True):
        if (stated.get("tables"), stated.get("retired_games")) != (plan.tables_in(stage), stage.retired_games):
            raise ImpossiblePlan("its counts of tables and games do not follow from its bots")
