"""What a caller asks of a stored run, and how the listed bots and the settings differ from those that it holds."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

from sevenup_cli.bots.spec import BotSpec, ExternalBot, ReadyBot
from sevenup_cli.config.settings import Config
from sevenup_cli.errors import InputError
from sevenup_cli.games.game import rule_text
from sevenup_cli.plan.model import Plan, Stage
from sevenup_cli.referee.series import Series
from sevenup_cli.submissions.installing import Findings
from sevenup_cli.util import values
from sevenup_cli.util.text import plain, quote

LONGEST_REASON = 200
Flag = Literal["--update", "--redo", "--amend"]


@dataclass(frozen=True, kw_only=True)
class Request:
    """Most fields stand for the flag of the same name, which docs/reference/runs.md describes.

    With `series`, each deal is played once, at one table. A stored series is resumed, unless `new_series` asks for
    another one after it. `explain_faults` asks for a warning with the cause of each bot's first fault.
    With `takes_edits`, a bot that has changed plays as a new version, and the result is about its table alone.

    A message advises only what the caller can do. So `skip_broken` is `None` where there is no such choice, and
    `offers` lists the flags that there are.
    """

    skip_broken: bool | None = None
    redo: Sequence[str] = ()
    update: bool = False
    amend: str | None = None
    disqualify: Sequence[str] = ()
    series: Series | None = None
    new_series: bool = False
    max_time: float | None = None
    scheduler: str | None = None
    explain_faults: bool = False
    takes_edits: bool = False
    offers: Sequence[Flag] = ()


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
    reason = None if request.amend is None else plain(" ".join(request.amend.split()))
    if reason is not None and (not 0 < len(reason) <= LONGEST_REASON or reason.startswith("--")):
        raise InputError(
            f"--amend needs a reason of up to {LONGEST_REASON} characters, which is published. "
            "Write it as in: --amend 'the time limit was mistyped'"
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
    return replace(request, redo=list(dict.fromkeys(redo)), disqualify=list(dict.fromkeys(barred)), amend=reason)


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
        label = stored.bots[ready.bot.name].entrant if has_changed(stored, ready) else ""
        if label and ready.bot.entrant not in ("", label):
            raise InputError(
                "the run has this name for another 'entrant'. Give a new entrant's bot a name of its own, "
                "or else put the label back. If it is the same person, --amend REASON takes the new label."
            )

    return surveyed.after(check_entrant)


def has_changed(plan: Plan, ready: ReadyBot) -> bool:
    """Whether the run has played this bot with other files or settings than it has now."""
    versions = plan.bots[ready.bot.name].versions if ready.bot.name in plan.bots else []
    return bool(versions) and versions[-1].fingerprint != ready.version.fingerprint


def has_unseen_files(bot: BotSpec) -> bool:
    """Whether a bot's code can change while its fingerprint does not.

    Of a bot without a folder of its own, only the files that its command names are known.
    """
    return isinstance(bot, ExternalBot) and not bot.owns_folder


Needs = Literal["nothing", "--update", "--amend", "a new run"]


class Difference(NamedTuple):
    """A setting that differs, and the least that it `needs` to be taken into a run that has games."""

    text: str
    needs: Needs


def differences(old: Plan, new: Plan) -> Iterator[Difference]:
    """How the settings of a run that has begun differ from those asked for. `new` has no rosters yet."""
    yield from _compared({"anchor": old.anchor}, {"anchor": new.anchor}, "nothing")
    yield from _compared({"batch_deals": old.batch_deals}, {"batch_deals": new.batch_deals}, "--amend")
    yield from _compared(_house_rules(old), _house_rules(new), "a new run")
    if old.pass_env != new.pass_env:
        yield Difference("pass_env lists other variables", "--amend")
    if old.max_tables != new.max_tables:
        yield Difference(f"max_tables was {old.max_tables} and is now {new.max_tables}", _for_max_tables(old, new))
    if old.series and new.series:
        before, after = old.series.house_rules, new.series.house_rules
        is_longer = after.best_of >= before.best_of and (after.rounds or 0) >= (before.rounds or 0)
        goes_on = is_longer and bool(before.rounds) == bool(after.rounds)
        needs: Needs = "nothing" if goes_on or new.series.starts != old.series.starts else "a new run"
        yield from _compared({"the series": _length(before)}, {"the series": _length(after)}, needs)
    names, asked = [stage.name for stage in old.stages], [stage.name for stage in new.stages]
    started = [stage.name for stage in old.stages if stage.rosters]
    if names != asked:
        was, now = (", ".join(quote(name) for name in listed if name) or "none" for listed in (names, asked))
        text = f"the stages were {was} and are now {now}"
        yield Difference(text, "nothing" if asked[: len(started)] == started else "--amend")
    for index, stage in enumerate(old.stages):
        renamed = [other for other in new.stages if other.key == stage.key]
        if counterparts := [other for other in new.stages if other.name == stage.name] or renamed:
            feeds_a_cut = any(later.top and later.rosters for later in old.stages[index + 1 :])
            for text, needs in _in_stage(stage, counterparts[0], feeds_a_cut):
                where = f"in the stage {quote(stage.name)}, " if stage.name else ""
                yield Difference(where + text, needs if stage.rosters else "nothing")


def game_settings(stage: Stage) -> dict[str, Any]:
    """All that can affect a stage's games, by the words that a message uses. What a plan lacks has its default."""
    settings: dict[str, Any] = {"variant": stage.variant, "players": stage.players, "schedule": str(stage.schedule)}
    settings |= {f"the rule {name}": value for name, value in asdict(stage.setup.rules).items()}
    settings |= {f"the limit {name}": value for name, value in asdict(stage.full_limits).items()}
    del settings["the limit build_time"]
    return settings


def takes_tables_away(stage: Stage, before: int, after: int) -> bool:
    """Whether this change of `max_tables` leaves no room for the tables of a stage that has begun."""
    return after < before and (stage.is_sampled or after < stage.tables.number_playing)


def _in_stage(before: Stage, after: Stage, feeds_a_cut: bool) -> Iterator[Difference]:
    def fixed(stage: Stage) -> dict[str, Any]:
        return game_settings(stage) | {"top": stage.top, "the limit build_time": stage.full_limits.build_time}

    yield from _compared(fixed(before), fixed(after), "--amend")
    for name, was, now in (("deals", before.deals, after.deals), ("weight", before.weight, after.weight)):
        text = f"{name} was {rule_text(was)} and is now {rule_text(now)}"
        if was != now and feeds_a_cut:
            yield Difference(f"{text} after a cut has been made from its results", "--amend")
        elif was != now:
            yield Difference(text, "--amend" if name == "deals" and now < was else "nothing")


def _for_max_tables(old: Plan, new: Plan) -> Needs:
    """A sample can grow in an update, but no table can be taken away."""
    started = [stage for stage in old.stages if stage.rosters]
    if any(takes_tables_away(stage, old.max_tables, new.max_tables) for stage in started):
        return "--amend"
    if any(stage.is_sampled for stage in started):
        return "--amend" if old.has_cut else "--update"
    return "nothing"


def _house_rules(plan: Plan) -> dict[str, Any]:
    if plan.series is None:
        return {"the kind of run": "a tournament"}
    rules = plan.series.house_rules
    return {"the kind of run": "a series", "dealer": rules.dealer, "direction": rules.direction}


def _compared(before: dict[str, Any], after: dict[str, Any], needs: Needs) -> Iterator[Difference]:
    for name in [name for name in before if name in after and before[name] != after[name]]:
        was, now = ("unset" if value is None else rule_text(value) for value in (before[name], after[name]))
        yield Difference(f"{name} was {was} and is now {now}", needs)


def _length(series: Series) -> str:
    return f"{series.rounds} rounds" if series.rounds else f"a best of {series.best_of}"
