"""Turns a wanted plan whose edits are allowed into the next plan: it logs the edits, and seats the bots."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from sevenup_cli.bots.spec import BotSpec
from sevenup_cli.plan import messages
from sevenup_cli.plan.diff import Edit, EditKind
from sevenup_cli.plan.keys import BatchKey
from sevenup_cli.plan.model import Plan
from sevenup_cli.plan.policy import AMEND, Phase, required
from sevenup_cli.plan.request import Request
from sevenup_cli.plan.stages import seat_stage, with_roster
from sevenup_cli.util.text import count


def apply(
    stored: Plan,
    wanted: Plan,
    edits: Sequence[Edit],
    *,
    request: Request,
    phase: Phase,
    bots: Mapping[str, BotSpec],
    batches: Sequence[BatchKey],
) -> Plan:
    """Return the next plan. `bots` are those that can play today, and `batches` those that the run holds."""
    if stored.has_begun:
        plan = _with_log(wanted, edits, phase, request.amend)
    else:
        plan = wanted.with_change(
            "began", f"The run began with {', '.join(bot_version.name for bot_version in wanted.current)}."
        )

    redone = redone_bots(edits)
    still_redoing = stored.redoing
    if len(edits) > len(redone):  # After any other edit, a later --redo is a new one, and resumes nothing.
        still_redoing = [name for name in stored.redoing if name in request.redo]
    plan = replace(
        plan, redoing=sorted({*still_redoing, *redone}), has_dropped_games=stored.has_dropped_games or bool(redone)
    )

    kept = [key for key in batches if not plan.redoing_drops(key.table, redone)]
    plan = _with_rosters(stored, plan, bots, kept)
    cancelled = plan.cancelled_games - stored.cancelled_games
    if cancelled > 0 and not redone:
        games = count(cancelled, "game")
        news = f"The run lacks {games} of old versions or withdrawn bots, and cannot play them now."
        plan = plan.with_change("cancelled", news)
    return plan


def redone_bots(edits: Sequence[Edit]) -> list[str]:
    """Name the bots whose games these edits discard."""
    return [edit.subject for edit in edits if edit.kind is EditKind.BOT_REDONE]


def _with_log(plan: Plan, edits: Sequence[Edit], phase: Phase, reason: str | None) -> Plan:
    """Add the edits to the plan's log.

    Those that needed an amendment share one line, with its reason. The lines of a redo come after that.
    """
    redos = [edit for edit in edits if edit.kind is EditKind.BOT_REDONE]
    amended = [edit for edit in edits if required(edit.kind, phase) == AMEND]
    others = [edit for edit in edits if edit not in redos and edit not in amended]
    lines = [line for edit in others for line in messages.log_lines(edit)]
    if reason and (amended or others):
        lines.append(("amended", messages.amendment_line(reason, amended)))
    lines += [line for edit in redos for line in messages.log_lines(edit)]
    for kind, text in lines:
        plan = plan.with_change(kind, text)
    return replace(plan, is_amended=True) if amended else plan


def _with_rosters(stored: Plan, plan: Plan, bots: Mapping[str, BotSpec], kept: Sequence[BatchKey]) -> Plan:
    """Seat the current bots in each stage that has no cut.

    In any stage, note what its retired tables lack: a batch of theirs that is lost cannot be played again.
    """
    if plan.series and not kept:  # A series that starts afresh has no earlier table to account for.
        plan = plan.with_stage(replace(plan.stages[0], rosters=(), schedule=plan.series.restarted()))
    deals_before = {stage.key: stage.deals for stage in stored.stages}
    names = [bot_version.name for bot_version in plan.current]
    for stage in plan.stages:
        if stage.awaits_cut:
            continue
        # Tables retire with the deals that they had. Only those that play on get any new ones.
        so_far = replace(stage, deals=deals_before.get(stage.key, stage.deals))
        if stage.top:
            seated = with_roster(plan, so_far, stage.field, kept)
        else:
            seated = seat_stage(plan, so_far, names, bots, kept)
        plan = plan.with_stage(replace(seated, deals=stage.deals))
    return plan
