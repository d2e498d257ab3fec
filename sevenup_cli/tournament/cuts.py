"""Makes a cut: chooses a stage's finalists from the games before it, and seats them."""

from collections.abc import Mapping

from msgspec.structs import replace

from sevenup_cli.analysis.overall import make_cut
from sevenup_cli.bots.spec import BotSpec
from sevenup_cli.plan.model import Plan, Stage
from sevenup_cli.plan.stages import seat_stage
from sevenup_cli.storage.store import Store


def with_cut(plan: Plan, stage: Stage, bots: Mapping[str, BotSpec], store: Store) -> Plan:
    """Return the plan with a stage's finalists chosen and seated. Every game before that stage must be in `store`."""
    finalists = make_cut(plan, store.counted(plan), stage.name).names
    listed = [name for name in plan.bots if name in finalists]
    seated = seat_stage(plan, replace(stage, finalists=finalists), listed, bots, store.keys())
    plan = replace(plan.with_stage(seated), has_cut=True)
    return plan.with_change("cut", f"The cut for {stage.name} seats {', '.join(finalists)}.")
