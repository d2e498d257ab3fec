"""What a caller asks of a stored run, how the bots and settings differ from it, and which differences it takes."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from sevenup_cli.config.settings import BotSpec, Config, ExternalBot
from sevenup_cli.errors import InputError
from sevenup_cli.games.game import rule_text
from sevenup_cli.referee.series import Series
from sevenup_cli.storage.plan import Plan, Stage
from sevenup_cli.submissions.copies import ReadyBot
from sevenup_cli.submissions.installing import Findings
from sevenup_cli.tournament.schedule import is_sampled, plays_every_table
from sevenup_cli.util import values
from sevenup_cli.util.text import quote


@dataclass(frozen=True, kw_only=True)
class Request:
    """Most fields stand for the flag of the same name, which docs/tournaments.md describes.

    With `series`, each deal is played once, at one table. A stored series is resumed, unless `new_series` asks for
    another one after it. `explain_faults` asks for a warning with the cause of each bot's first fault.

    A message advises only what the caller can do. So `skip_broken` is `None` where there is no such choice, and
    `offers` says which of `--update` and `--redo` there are.
    """

    skip_broken: bool | None = None
    redo: Sequence[str] = ()
    update: bool = False
    disqualify: Sequence[str] = ()
    series: Series | None = None
    new_series: bool = False
    max_time: float | None = None
    scheduler: str | None = None
    explain_faults: bool = False
    offers: Sequence[Literal["--update", "--redo"]] = ()


USUAL = Request()


def checked_request(config: Config, request: Request, stored: Plan, where: str) -> Request:
    """The request, with each bot's name spelt as the run spells it. Raises `InputError` if it cannot be met."""
    if stored.closed:
        raise InputError(
            f"{where} is closed: 'publish --final' has shown its seed, so any further deal would be known. "
            "Start a new run with another --out."
        )
    if request.redo and not stored.has_begun:
        raise InputError("--redo replays a bot's games in a stored run. Name that run's folder with --out.")
    if request.disqualify and not stored.has_begun:
        raise InputError("--disqualify takes a bot out of a stored run. Name that run's folder with --out.")
    if request.redo and stored.has_cut and not set(request.redo) <= set(stored.redoing):
        raise InputError(
            f"--redo: a cut has been made in {where}, so the games that led to it must stay. "
            "Use --disqualify to take a bot out, or start a new run."
        )
    if request.update and stored.has_cut and not stored.updating:
        raise InputError(
            f"--update: a cut has been made in {where}, so its bots can no longer change. "
            "Leave the flag out to resume, use --disqualify to take a bot out, or start a new run."
        )
    known = [*stored.bots, *(bot.name for bot in config.bots), *(bot.name for bot in config.broken)]
    if config.anchor:
        values.named(config.anchor, known, "anchor: there is no bot", exactly=True)
    current = [entry.name for entry in stored.current]
    redo = [values.named(name, current, "--redo: this run has no bot", exactly=True) for name in request.redo]
    barred = [
        values.named(name, stored.bots, "--disqualify: this run has no bot", exactly=True)
        for name in request.disqualify
    ]
    return replace(request, redo=list(dict.fromkeys(redo)), disqualify=list(dict.fromkeys(barred)))


def source_of(folder: Path) -> str:
    """Stands for a bot's folder in the plan, which holds no paths."""
    return hashlib.sha256(os.fsencode(os.path.realpath(folder))).hexdigest()[:16]


def with_known_names(config: Config, stored: Plan) -> Config:
    """The config, with each broken bot under the name that the run has for the bot in that folder.

    A `bot.yaml` that cannot be read gives no name. Its bot would otherwise be taken for withdrawn.
    """
    listed = {bot.name for bot in config.bots} | {bot.name for bot in config.broken}
    missing = {bot.source: name for name, bot in stored.bots.items() if name not in listed}
    first_bot, broken = config.first_bot, []
    for bot in config.broken:
        name = bot.name
        if bot.folder and name not in stored.bots:
            name = missing.pop(source_of(bot.folder), name)
        if bot.name == config.first_bot:
            first_bot = name
        broken.append(replace(bot, name=name))
    return replace(config, first_bot=first_bot, broken=tuple(broken))


def without_other_entrants(surveyed: Findings, stored: Plan) -> Findings:
    """The survey, in which a bot fails if it has both other files and another entrant than the run has for its name.

    As a new version, it would be given the first entrant's logs and marks. A label alone may be corrected.
    """

    def check_entrant(ready: ReadyBot) -> None:
        known = stored.bots.get(ready.bot.name)
        is_changed = known is not None and known.versions[-1].fingerprint != ready.version.fingerprint
        if known and is_changed and known.entrant and ready.bot.entrant not in ("", known.entrant):
            raise InputError(
                "the run has this name for another 'entrant'. "
                "Give a new entrant's bot a name of its own, or else put the label back."
            )

    return surveyed.after(check_entrant)


@dataclass
class Admission:
    """What becomes of each bot, by name. A bot that is in none of the lists stays as it is.

    - `joining` bots are new to the run, or come back to it.
    - `changed` bots have other files or settings than their last version, and get a new one. So does a bot
      that is redone if it may have changed unseen.
    - `leaving` bots are no longer listed, and are withdrawn.
    - `held` bots go on playing their last version, since what was handed in later could not play.
    - `late` bots may have been mended since they were found broken, but the run cannot take that now.
    """

    joining: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    leaving: list[str] = field(default_factory=list)
    held: list[str] = field(default_factory=list)
    late: list[str] = field(default_factory=list)


def admit(plan: Plan, found: Findings, request: Request) -> Admission:
    """Sort the bots. `plan` has the stored run's bots and rosters, with the settings that are asked for now."""
    current = [entry.name for entry in plan.current]
    is_updating = _is_updating(plan, request)
    has_room = is_updating or _has_room(plan, len({*current, *found.ready}))
    admission = Admission(leaving=[name for name in current if name not in found.ready and name not in found.failed])
    for name, ready in found.ready.items():
        known = plan.bots.get(name)
        is_changed = known is not None and known.versions[-1].fingerprint != ready.version.fingerprint
        if _is_redoing(plan, request, name) and name not in plan.redoing and has_unseen_files(ready.bot):
            is_changed = True
        if name in plan.left_out and not has_room:
            admission.late.append(name)
        elif is_changed and _is_held(plan, name) and not (is_updating or _is_redoing(plan, request, name)):
            admission.held.append(name)
            admission.late.append(name)
        else:
            if name not in current:
                admission.joining.append(name)
            if is_changed:
                admission.changed.append(name)
    admission.held += [name for name in current if name in found.failed and (is_updating or _is_held(plan, name))]
    return admission


def has_unseen_files(bot: BotSpec) -> bool:
    """Whether a bot's code can change while its fingerprint does not.

    Of a bot without a folder of its own, only the files that its command names are known.
    """
    return isinstance(bot, ExternalBot) and not bot.owns_folder


def refused_old_bots(plan: Plan, admission: Admission, request: Request) -> list[str]:
    """The changes to the run's own bots that the request does not allow. They are known before any is built."""
    if _is_updating(plan, request):
        return []
    refused = []
    for name in admission.leaving:
        advice = _advice(plan, request, update="--update withdraws it")
        refused.append(f"the bot {quote(name)} is no longer listed{advice}")
    for name in admission.changed:
        if not _is_redoing(plan, request, name) and name not in admission.joining:
            advice = _advice(
                plan,
                request,
                update="--update takes it as a new version",
                redo=f"--redo {quote(name)} takes the change and discards its games",
            )
            refused.append(f"the files or settings of {quote(name)} have changed{advice}")
    return refused


def refused_newcomers(plan: Plan, admission: Admission, request: Request) -> list[str]:
    """The bots that could play, but that the run cannot take as it is asked."""
    if _is_updating(plan, request) or _has_room(plan, len(plan.current) + len(admission.joining)):
        return []
    advice = _advice(plan, request, update="--update seats it")
    return [f"the bot {quote(name)} is new{advice}" for name in admission.joining]


def _is_updating(plan: Plan, request: Request) -> bool:
    """After a cut, an update can be resumed, but takes no further changes. The same goes for a redo."""
    return request.update and not plan.has_cut


def _is_redoing(plan: Plan, request: Request, name: str) -> bool:
    return name in request.redo and not plan.has_cut


def _has_room(plan: Plan, bots: int) -> bool:
    """Whether the run can grow to this many bots without `--update`."""
    if not plan.bots:
        return True
    if plan.series or plan.has_cut:
        return False
    return all(plays_every_table(stage, bots, plan.max_tables) for stage in plan.stages if stage.rosters)


def _is_held(plan: Plan, name: str) -> bool:
    return name in plan.held_back and plan.broken[name].plays_on


def _advice(plan: Plan, request: Request, update: str, redo: str = "") -> str:
    """What to add to a refusal: the flags that would allow the change, or why none would."""
    if plan.has_cut:
        return ", and the bots cannot change once a cut has been made"
    ways = []
    if "--update" in request.offers:
        ways.append(update)
    if "--redo" in request.offers and redo:
        ways.append(redo)
    if not ways:
        return ""
    return f" ({'; '.join(ways)})"


Settings = dict[str, Any]
"""Values by the words that a message uses for them."""


def refused_changes(old: Plan, new: Plan, request: Request) -> list[str]:
    """What would make the games already played belong to another tournament."""
    refused = []
    if new.seed != old.seed:
        refused.append("the seed is another")
    if not old.has_begun:
        return refused
    refused += _changes(_fixed_settings(old), _fixed_settings(new))
    if old.series and new.series and not request.new_series:
        refused += _refused_in_series(old.series, new.series)
    started = [stage.name for stage in old.stages if stage.rosters]
    asked = [stage.name for stage in new.stages]
    if asked[: len(started)] != started:
        return [*refused, f"the stages were {_stage_list(started)} and are now {_stage_list(asked)}"]
    if any(_refuses_max_tables(old, new, request, old.stage(name)) for name in started):
        refused.append(f"max_tables was {old.max_tables} and is now {new.max_tables}")
    for name in started:
        prefix = f"in the stage {quote(name)}, " if name else ""
        refused += [prefix + change for change in _refused_in_stage(old, new, name)]
    return refused


def accepted_changes(old: Plan, new: Plan) -> list[str]:
    """The other changes of settings that bear on the results, for the plan's log."""
    before, after = _free_settings(old), _free_settings(new)
    return _changes(dict.fromkeys(after, "unset") | before, dict.fromkeys(before, "unset") | after)


def _refused_in_stage(old: Plan, new: Plan, name: str) -> list[str]:
    before, after = old.stage(name), new.stage(name)
    refused = _changes(_fixed_stage_settings(before), _fixed_stage_settings(after))
    later_stages = old.stages[old.stages.index(before) + 1 :]
    if any(stage.top and stage.rosters for stage in later_stages):
        changed = _changes(_free_stage_settings(before), _free_stage_settings(after))
        refused += [f"{change}, though a cut has been made from its results" for change in changed]
    elif after.deals < before.deals:
        refused.append(f"deals was {before.deals} and is now {after.deals}, and it can only rise")
    return refused


def _refuses_max_tables(old: Plan, new: Plan, request: Request, stage: Stage) -> bool:
    """A sample can grow in an update, but no table can be taken away."""
    if new.max_tables < old.max_tables:
        return is_sampled(stage) or new.max_tables < stage.tables
    if new.max_tables > old.max_tables:
        return is_sampled(stage) and (old.has_cut or not request.update)
    return False


def _refused_in_series(old: Series, new: Series) -> list[str]:
    if bool(old.rounds) != bool(new.rounds):
        return [f"the series was {_length(old)} and is now {_length(new)}"]
    if old.rounds and new.rounds and new.rounds < old.rounds:
        return [f"rounds was {old.rounds} and is now {new.rounds}, and it can only rise"]
    if new.best_of < old.best_of:
        return [f"best-of was {old.best_of} and is now {new.best_of}, and it can only rise"]
    return []


def _fixed_settings(plan: Plan) -> Settings:
    settings: Settings = {"the kind of run": "a tournament", "batch_deals": plan.batch_deals, "pass_env": plan.pass_env}
    if plan.series:
        settings |= {"the kind of run": "a series", "dealer": plan.series.dealer, "direction": plan.series.direction}
    return settings


def _fixed_stage_settings(stage: Stage) -> Settings:
    """A rule or a limit that is newer than a stored plan counts as its default."""
    settings: Settings = {"variant": stage.variant, "players": stage.players, "schedule": stage.schedule}
    settings["top"] = stage.top or "unset"
    settings |= {f"the rule {name}": value for name, value in asdict(stage.setup.rules).items()}
    settings |= {f"the limit {name}": value for name, value in asdict(stage.full_limits).items()}
    return settings


def _free_settings(plan: Plan) -> Settings:
    settings: Settings = {"anchor": plan.anchor or "unset", "max_tables": plan.max_tables}
    if plan.series:
        settings["the series"] = _length(plan.series)
    for stage in plan.stages:
        if not stage.name:
            settings["deals"] = stage.deals
        else:
            facts = {"top": stage.top or "unset", **_free_stage_settings(stage)}
            summary = ", ".join(f"{name} {value}" for name, value in facts.items())
            settings[f"the stage {quote(stage.name)}"] = f"({stage.setup}, {stage.schedule}, {summary})"
    return settings


def _free_stage_settings(stage: Stage) -> Settings:
    return {"deals": stage.deals, "weight": stage.weight}


def _changes(before: Settings, after: Settings) -> list[str]:
    return [
        f"{name} was {rule_text(value)} and is now {rule_text(after[name])}"
        for name, value in before.items()
        if name in after and after[name] != value
    ]


def _stage_list(names: list[str]) -> str:
    return ", ".join(quote(name) for name in names if name) or "none"


def _length(series: Series) -> str:
    if series.rounds:
        return f"{series.rounds} rounds"
    return f"a best of {series.best_of}"
