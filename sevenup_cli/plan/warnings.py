"""What an organiser should know about a plan before it is played."""

from collections import defaultdict
from collections.abc import Iterator

from sevenup_cli.config.settings import Config
from sevenup_cli.games.deals import is_guessable
from sevenup_cli.plan.found_bots import has_unseen_files
from sevenup_cli.plan.model import Plan
from sevenup_cli.plan.planner import Planner, Revision
from sevenup_cli.util.hooks import Warn
from sevenup_cli.util.text import quote


def warn_of_short_seed(config: Config, warn: Warn) -> None:
    if config.file and config.seed and is_guessable(config.seed) and config.external_bots:
        warn("a short seed can be guessed, and with it a bot knows every hand. Among strangers, leave 'seed' unset.")


def warnings_about_the_bots(planner: Planner, draft: Plan, revision: Revision) -> Iterator[str]:
    """Yield each warning. `draft` is the plan as it would be if every listed bot could play."""
    plan = revision.plan
    yield from _smaller_tables(draft, plan)
    if revision.late:
        yield f"the run goes on without {', '.join(revision.late)} as now handed in. --update takes that in."
    if planner.request.update or planner.request.amend:
        yield from _unseen_changes(planner, plan)
    if planner.request.needs_known_code:
        yield from _not_resumed(planner)
    if plan.left_out and not planner.stored.has_begun:
        yield from _no_room_later(plan)
    if "--update" in planner.request.offers:
        yield from _shared_entrants(plan)


def _smaller_tables(draft: Plan, plan: Plan) -> Iterator[str]:
    for wanted, stage in zip(draft.stages, plan.stages, strict=True):
        if stage.players < wanted.players:
            where = f" in {stage.name}" if stage.name else ""
            yield (
                f"without the bots that were left out, the tables{where} have {stage.players} seats instead of "
                f"{wanted.players}. They keep that size for the whole run."
            )


def _unseen_changes(planner: Planner, plan: Plan) -> Iterator[str]:
    unchanged = {bot_version.name for bot_version in set(plan.current) & set(planner.stored.current)}
    if unseen := [bot.name for bot in planner.config.bots if has_unseen_files(bot) and bot.name in unchanged]:
        yield (
            "without a folder and a bot.yaml, an update sees only the files that a bot's command names. "
            f"If other files of {', '.join(unseen)} have changed, use --redo."
        )


def _not_resumed(planner: Planner) -> Iterator[str]:
    for bot in planner.config.bots:
        if has_unseen_files(bot) and bot.name in planner.stored.bots:
            yield (
                f"there is no way to tell whether the code of {bot.name} has changed, so it plays as a new version. "
                "To be able to resume, name a folder with a bot.yaml as the bot."
            )


def _no_room_later(plan: Plan) -> Iterator[str]:
    if any(stage.top for stage in plan.stages):
        yield "no bot can join once a cut is made. To seat those left out, stop now, fix them and add --update."
    elif any(stage.possible_tables(len(plan.bots)) > plan.max_tables for stage in plan.stages):
        yield "this run plays a sample of the tables. To seat those left out, fix them and add --update."


def _shared_entrants(plan: Plan) -> Iterator[str]:
    names_by_label = defaultdict(list)
    for name, _ in plan.current:
        names_by_label[plan.bots[name].entrant].append(name)
    for label, names in names_by_label.items():
        if label and len(names) > 1:
            yield (
                f"{', '.join(names)} have the same entrant, {quote(label)}. One of them can play to help another, "
                "by legal moves alone. For a fair table, list one bot for each entrant."
            )
