"""Private remarks for the organiser, on what looks unfair in a run. No public file and no feedback folder has them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

from sevenup_cli.analysis.collusion import Drop, drops_in
from sevenup_cli.analysis.standings import Standings
from sevenup_cli.plan.keys import BotVersion
from sevenup_cli.plan.model import Plan
from sevenup_cli.util.files import shown
from sevenup_cli.util.system import system
from sevenup_cli.util.text import count, some_of

_IDENTICAL = "identical to"
_MOST_LISTED = 10
_THE_RUN = ""
"""Stands in place of a bot's name, for remarks on the whole run."""


def remarks_on(standings: Standings, run: Path, with_identical_bots: bool = True) -> dict[str, list[str]]:
    """Return the remarks on each bot that has any, by its name, and those on the run. `run` is the run's folder.

    Without `with_identical_bots`, nothing is said of two bots whose current versions are identical.
    """
    remarks = defaultdict(list)
    for note in standings.organisers_notes:
        remarks[_THE_RUN].append(f"{note} No bot ran out of time in those games.")
    for name, remark in _on_identical_code(standings.plan, with_identical_bots):
        remarks[name].append(remark)
    for drop in [] if standings.series else drops_in(standings.stages):
        remarks[drop.bot.name].append(_on_drop(drop, standings.plan, run))
    return dict(sorted(remarks.items()))


def remarks_text(remarks: Mapping[str, list[str]]) -> str:
    """Return the remarks for a terminal. Only the first few on identical code are listed."""
    lines = [f"- {remark}" for remark in remarks.get(_THE_RUN, ())]
    lines += [f"- {name}: {remark}" for name, own in remarks.items() if name != _THE_RUN for remark in own]
    on_code = [line for line in lines if _IDENTICAL in line]
    unlisted = set(on_code[_MOST_LISTED:])
    lines = [line for line in lines if line not in unlisted]
    if unlisted:
        lines.append(
            f"- {count(len(unlisted), 'more remark')} on identical code. marks.csv, from 'sevenup feedback', has all."
        )
    return "\n".join(["", "Remarks for the organiser, which are never published:", *lines])


def _on_identical_code(plan: Plan, with_identical_bots: bool) -> Iterator[tuple[str, str]]:
    """Yield a bot's name and a remark, for each of its versions that another entrant has handed in too."""
    submitted = {name: bot for name, bot in plan.bots.items() if bot.source}
    by_fingerprint = defaultdict(list)
    for name, bot in submitted.items():
        for number, version in enumerate(bot.versions, 1):
            by_fingerprint[version.fingerprint].append(BotVersion(name, number))

    def are_rivals(one: str, other: str) -> bool:
        first = submitted[one]
        second = submitted[other]
        return first.source != second.source and not (first.entrant and first.entrant == second.entrant)

    for name, bot in plan.bots.items():
        latest = len(bot.versions)
        for number in range(latest, -1, -1):
            same = by_fingerprint[bot.versions[number - 1].fingerprint] if number and name in submitted else []
            twins = [twin for twin in same if are_rivals(name, twin.name)]
            named = {twin.name for twin in twins}
            if number == latest and not with_identical_bots:
                twins = [twin for twin in twins if twin != plan.bot_version(twin.name)]
            found = [f"version {twin.version} of {twin.name}" for twin in twins]
            for other, submission in bot.identical_to.get(number, {}).items():
                if other not in named:
                    found.append(f"submission {submission} of {other}")
            if found:
                subject = "" if number in (0, latest) else f"its version {number} is "
                yield name, f"{subject}{_IDENTICAL} {some_of(found, 6)}"


def _on_drop(drop: Drop, plan: Plan, run: Path) -> str:
    name = drop.bot.name
    subject = "it" if drop.bot == plan.bot_version(name) else f"its version {drop.bot.version}"
    where = f" in {drop.stage}" if drop.stage else ""
    command = system.shell_line(["sevenup", "standings", shown(run), "--without", name])
    return (
        f"{subject} beat {drop.score_with:.1%} of its opponents in {count(drop.games_with, 'game')}{where} with "
        f"{some_of(drop.rivals, 8)} at its table, and {drop.score_without:.1%} in its "
        f"{count(drop.games_without, 'other game')}. Luck and the strength of its rivals do not explain that, but the "
        f"games do not show the cause. For the standings without it, run: {command}"
    )
