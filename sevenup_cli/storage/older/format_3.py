"""Converts the plan of sevenup 1.2, in a run of format 3 or a proof of format 2. It kept its state in its log."""

from itertools import takewhile
from typing import Any

import msgspec
from msgspec.structs import replace

from sevenup_cli.plan.model import Plan


def upgraded(fields: dict[str, Any]) -> Plan:
    """Convert the plan. Raises `msgspec.ValidationError` if the fields are not those of such a plan."""
    plan = msgspec.convert(fields, Plan)
    return replace(
        plan,
        has_cut=bool(plan.logged("cut")) or any(stage.top for stage in plan.begun_stages),
        has_dropped_games=bool(plan.logged("redone", "repaired")),
        redoing=_last_redone(fields.get("changes", [])),
        is_amended=bool(plan.logged("amended")),
        closed=bool(plan.logged("closed")),
    )


def _last_redone(changes: list[dict[str, Any]]) -> list[str]:
    """Name the bots that the last command to change the run's schedule was to redo."""
    by_commands = [change for change in reversed(changes) if change["kind"] not in ("cut", "cancelled", "repaired")]
    redos = takewhile(lambda change: change["kind"] == "redone", by_commands)
    return sorted({str(change.get("bot", "")) for change in redos})
