"""Says in words what a passed audit shows, and what it cannot show."""

from dataclasses import asdict

from sevenup_cli.audit.folder import Audit
from sevenup_cli.reports.formats import filled
from sevenup_cli.storage.proof import GAMES, PAGE, PROOF, STANDINGS_CSV, STANDINGS_JSON
from sevenup_cli.util.text import count, shorten

_WIDTH = 100
_LONGEST_CHANGE = 200


def verdict(audit: Audit) -> str:
    changes = [f"{change.when} {shorten(change.text, _LONGEST_CHANGE)}" for change in audit.proof.plan.changes]
    rows = audit.standings.rows
    sections = {
        "The audit passed, for the plan that the organiser published:": _proved(audit),
        "The plan that it checked, which you should compare with what was announced:": _played(audit),
        "The order that follows from those games:": [", ".join(f"{row.rank}. {row.name}" for row in rows if row.rank)],
        "Notes that follow from that plan:": audit.standings.notes,
        "It cannot prove:": _unproved(audit),
        "The organiser's log of changes to the plan:": changes,
    }
    paragraphs = [
        "\n".join([heading, *(filled(item, "- ", _WIDTH) for item in items)])
        for heading, items in sections.items()
        if items
    ]
    paragraphs.append(
        "To check your own bot's moves, feed it one of its games:\n"
        f"  sevenup replay {GAMES} --game ID --bot YOUR_BOT --seat N"
    )
    return "\n\n".join(paragraphs)


def _proved(audit: Audit) -> list[str]:
    which = "announced commitment" if audit.was_announced else "commitment"
    proved = [
        f"The seed matches the {which} {audit.proof.commitment}.",
        f"No scheduled game is missing or repeated, among {count(audit.games, 'game')}.",
        "Every deck, seating and stand-in's move follows from the seed, and every move is legal.",
    ]
    plan = audit.proof.plan
    if any(stage.top for stage in plan.stages):
        proved.append("Each cut follows from the games before it.")
    left_out = ", ".join(audit.standings.without)
    games = f"the games, leaving out those of {left_out}" if left_out else "the games"
    if set_aside := 0 if plan.series else audit.games - plan.games:
        proved.append(
            f"Among them, amendments have set aside {count(set_aside, 'game')}, which may not be all there were."
        )
    proved.append(f"{STANDINGS_JSON} and {STANDINGS_CSV} follow from {games}.")
    return proved


def _played(audit: Audit) -> list[str]:
    """Return a line for each stage, with all that decides which of its games count."""
    plan = audit.proof.plan
    lines = []
    for stage in plan.stages:
        if plan.series:
            rules = plan.series.house_rules
            size = count(rules.rounds, "round") if rules.rounds else f"best of {rules.best_of}"
        else:
            size = f"{stage.schedule}, {count(plan.tables_in(stage), 'table')} of {count(stage.deals, 'deal')}"
        if stage.retired_games:
            size += f", and {count(stage.retired_games, 'game')} at tables that no longer play"
        if stage.top:
            size += f", for the top {stage.top}"
        elif stage.name:
            size += f", weight {stage.weight!r}".removesuffix(".0")
        title = f"{stage.name}: " if stage.name else ""
        seated = ", ".join(name if version == 1 else f"{name} (version {version})" for name, version in stage.field)
        limits = ", ".join(f"{name} {value:.10g}" for name, value in asdict(stage.full_limits).items())
        edition = f" Edition {stage.edition}." if stage.edition > 1 else ""
        lines.append(f"{title}{stage.setup}; {size}. Seated: {seated}. Limits: {limits}.{edition}")
    if audit.standings.anchor:
        lines.append(f"The rating of {audit.standings.anchor} is 0.")
    return [*lines, f"Everyone should be shown the same {PROOF}, whose SHA-256 is {audit.digest}."]


def _unproved(audit: Audit) -> list[str]:
    plan = audit.proof.plan
    unproved = []
    if [change.kind for change in plan.changes[:2]] != ["committed", "began"]:  # As in a run of format 1.
        unproved.append("That the seed was fixed before the games. This run began without a commitment.")
    elif not audit.was_announced:
        unproved.append(
            "That the seed was fixed before entries closed. For that, give the commitment that was announced "
            "beforehand, with --commitment HASH."
        )
    unproved.append(
        "That this is the plan that was announced or played. The commitment covers only the seed, so bots, deals or "
        "stages could have been taken out afterwards, together with their games."
    )
    for stage in plan.stages:
        if names := plan.unseated(stage):
            unproved.append(f"That these bots really do not support {stage.name}, and so scored 0: {', '.join(names)}.")
    unproved += [
        "That the bots really chose these moves and made these faults, or that the code was what was handed in.",
        "That the seed was kept secret. Someone who knew it could see every hand, and rename or resubmit a bot until "
        "it got good cards.",
    ]
    if plan.cancelled_games:
        unproved.append(f"Anything about the games that were cancelled or discarded: {plan.cancelled_games:,} in all.")
    unproved.append(f"That {PAGE} shows the same standings, or that any note on the machine is true.")
    return unproved
