"""Picks the conversion for a plan that an earlier release wrote, in a run or in a proof."""

from typing import Any

from sevenup_cli.plan.check import check
from sevenup_cli.plan.model import Plan
from sevenup_cli.storage.older import format_2, format_3


def upgraded_plan(fields: dict[str, Any], run_format: int) -> Plan:
    """Convert the plan of a run of format 2 or 3. Raises `msgspec.ValidationError` if the fields are not one."""
    return format_2.upgraded(fields) if run_format == 2 else format_3.upgraded(fields)


def upgraded_proof_plan(fields: dict[str, Any], proof_format: int, most_games: int) -> Plan:
    """Convert the plan in a proof of format 1 or 2. Raises `ImpossiblePlan` if it states counts that are false."""
    if proof_format == 2:
        return format_3.upgraded(fields)
    plan = format_2.upgraded(fields)
    check(plan, most_games)
    format_2.check_counts(fields, plan)
    return plan
