"""What a returning entrant is shown: what the last update changed, each bot's rank before it, and its versions."""

import re
from typing import NamedTuple

from sevenup_cli.analysis.stage_standings import StageStandings, StandingsRow
from sevenup_cli.analysis.standings import Standings
from sevenup_cli.plan.model import Change, ChangeKind, Plan

_NEWS: tuple[ChangeKind, ...] = (
    "joined",
    "returned",
    "updated",
    "withdrawn",
    "disqualified",
    "redone",
    "setting",
    "cut",
)
_NEW_VERSION = re.compile(r"(?P<name>.*) changed, and is now at version (?P<version>\d+)\.", re.DOTALL)


def last_update(plan: Plan) -> list[Change]:
    """Return what the last update changed. For a run that did not note that, it is the last day with any change."""
    if plan.before_update:
        return [change for change in plan.changes[plan.before_update.changes :] if change.kind in _NEWS]
    news = plan.logged(*_NEWS)
    if all(change.kind == "cut" for change in news):
        return []
    return [change for change in news if day_of(change) == day_of(news[-1])]


def day_of(change: Change) -> str:
    return change.when.partition("T")[0]


def ranks_before(standings: Standings) -> dict[str, int]:
    """Return each bot's rank before the last update. There are none to compare with if `--without` leaves out games."""
    plan = standings.plan
    if plan.before_update is None or standings.without != plan.disqualified:
        return {}
    return plan.before_update.ranks


class Movement(NamedTuple):
    """How a bot's rank has changed. `kind` is its class in the style sheet."""

    text: str
    kind: str = ""


def movement(row: StandingsRow, rank_before: int | None) -> Movement:
    if rank_before is None:
        return Movement("new" if row.ranked else "-")
    if row.rank is None:
        return Movement(f"was {rank_before}")
    if row.rank < rank_before:
        return Movement(f"▲ was {rank_before}", "rose")
    if row.rank > rank_before:
        return Movement(f"▼ was {rank_before}", "fell")
    return Movement("same")


def versions_in(stage: StageStandings, name: str) -> list[StandingsRow]:
    """Return a bot's row for each of its versions in a stage, oldest first."""
    return sorted((row for row in (*stage.former, *stage.rows) if row.name == name), key=lambda row: row.version)


def version_days(plan: Plan) -> dict[tuple[str, int], str]:
    """Return the day on which each version entered the run, by the bot's name and the version, where the log says."""
    days = {(name, 1): day_of(change) for change in plan.logged("began") for name in plan.bots}
    for change in plan.logged("joined"):
        days[change.text.removesuffix(" joined."), 1] = day_of(change)
    for change in plan.logged("updated"):
        if new := _NEW_VERSION.fullmatch(change.text):
            days[new["name"], int(new["version"])] = day_of(change)
    return days
