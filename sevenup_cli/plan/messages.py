"""Puts edits into words, for a refusal, a confirmation, the run's log and a dry run. The log is published."""

from collections.abc import Sequence

from sevenup_cli.plan.diff import Edit, EditKind
from sevenup_cli.plan.model import ChangeKind
from sevenup_cli.plan.policy import AMEND, NEW_RUN, UPDATE, Phase, required
from sevenup_cli.plan.request import Flag
from sevenup_cli.util.text import count, quote

_CHANGED_SETTING = "{subject} was {before} and is now {after}"
_DESCRIPTIONS = {
    EditKind.SEED: "the seed is another one",
    EditKind.PASSED_VARIABLES: "pass_env lists other variables",
    EditKind.BASIS_OF_CUT: _CHANGED_SETTING + " after a cut has been made from its results",
    EditKind.BOT_JOINED: "the bot {name} is new",
    EditKind.BOT_RETURNED: "the bot {name} is new",
    EditKind.BOT_CHANGED: "the files or settings of {name} have changed",
    EditKind.BOT_WITHDRAWN: "the bot {name} is no longer listed",
    EditKind.BOT_LEFT_OUT: "the bot {name} supports none of the stages",
    EditKind.BOT_DISQUALIFIED: "the bot {name} is disqualified",
    EditKind.BOT_REDONE: "--redo would discard the games of {name}",
}
"""An edit of any other kind is described as a changed setting."""

_BOT_LOG_LINES: dict[EditKind, tuple[ChangeKind, str]] = {
    EditKind.BOT_JOINED: ("joined", "{subject} joined."),
    EditKind.BOT_RETURNED: ("returned", "{subject} came back."),
    EditKind.BOT_CHANGED: ("updated", "{subject} changed, and is now at version {after}."),
    EditKind.BOT_WITHDRAWN: ("withdrawn", "{subject} was withdrawn."),
    EditKind.BOT_LEFT_OUT: ("withdrawn", "{subject} was left out."),
    EditKind.BOT_DISQUALIFIED: ("disqualified", "{subject} was disqualified, and its games no longer count."),
}

_WHAT_FLAGS_DO: dict[EditKind, dict[Flag, str]] = {
    EditKind.BOT_JOINED: {"--update": "--update seats it"},
    EditKind.BOT_RETURNED: {"--update": "--update seats it"},
    EditKind.BOT_WITHDRAWN: {"--update": "--update withdraws it"},
    EditKind.BOT_CHANGED: {
        "--update": "--update takes it as a new version",
        "--redo": "--redo {name} takes the change and discards its games",
    },
}


def describe(edit: Edit) -> str:
    """Say what differs, as in `deals was 3 and is now 2`."""
    if edit.subject == "the stages":
        return f"the stages were {edit.before} and are now {edit.after}"
    text = _filled_in(_DESCRIPTIONS.get(edit.kind, _CHANGED_SETTING), edit)
    return f"in the stage {quote(edit.stage)}, {text}" if edit.stage else text


def log_lines(edit: Edit) -> list[tuple[ChangeKind, str]]:
    """Return the kind and the text of each line that an edit adds to the log."""
    if edit.kind is EditKind.BOT_REDONE:
        deals = count(int(edit.before), "deal")
        return [("redone", f"The games of {edit.subject} were discarded ({deals}), to be played again.")]
    if edit.kind not in _BOT_LOG_LINES:
        return [("setting", f"A setting changed: {describe(edit)}.")]
    lines = [_BOT_LOG_LINES[edit.kind]]
    if edit.kind is EditKind.BOT_RETURNED and edit.before != edit.after:
        lines.append(_BOT_LOG_LINES[EditKind.BOT_CHANGED])
    return [(kind, _filled_in(text, edit)) for kind, text in lines]


def amendment_line(reason: str, edits: Sequence[Edit]) -> str:
    """Return the line of the log that gives the organiser's reason, with the edits that needed one."""
    details = f" ({'; '.join(map(describe, edits))})" if edits else ""
    return f"The run was amended: {reason.rstrip('.')}{details}."


def games_set_aside(games: int, edits: Sequence[Edit]) -> str:
    """Say what an amendment is about to do, so that a slip can be noticed in time."""
    listed = "".join(f"\n- {describe(edit)}" for edit in edits)
    return f"With this amendment, {count(games, 'stored game')} will no longer count. These things differ:{listed}"


def refusal(where: str, edits: Sequence[Edit], phase: Phase, offers: Sequence[Flag]) -> str:
    """List the edits that are not allowed, and say what would be enough. It advises only the flags in `offers`."""
    listed = "".join(f"\n- {describe(edit)}{_remark(edit, phase, offers)}" for edit in edits)
    needed = max(required(edit.kind, phase) for edit in edits)
    if needed == UPDATE and "--update" in offers:
        advice = "Add --update to take that into the run."
    elif needed == AMEND and "--amend" in offers:
        advice = (
            "Undo that, or add --amend REASON to correct this run. Games that were played under other rules, seats or "
            "limits then stop counting. Try it with --dry-run first."
        )
    else:
        advice = "Undo that, or use a new --out."
    if any(edit.kind in (EditKind.BOT_REDONE, EditKind.BOT_LEFT_OUT) for edit in edits) and needed == NEW_RUN:
        advice += " To take a bot out, use --disqualify."
    return f"{where} holds a run with other settings:{listed}\n{advice}"


def _remark(edit: Edit, phase: Phase, offers: Sequence[Flag]) -> str:
    if phase is Phase.CUT and edit.kind is EditKind.BOT_REDONE:
        return ", but a cut has been made, so the games that led to it must stay"
    if phase is Phase.CUT and edit.kind in _BOT_LOG_LINES:
        return ", and the bots cannot change once a cut has been made"
    ways = [_filled_in(way, edit) for flag, way in _WHAT_FLAGS_DO.get(edit.kind, {}).items() if flag in offers]
    return f" ({'; '.join(ways)})" if ways else ""


def _filled_in(template: str, edit: Edit) -> str:
    return template.format(subject=edit.subject, name=quote(edit.subject), before=edit.before, after=edit.after)
