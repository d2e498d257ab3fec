"""What a caller asks of a run, beyond what its config says."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from sevenup_cli.bots.spec import BotSpec
from sevenup_cli.config.settings import Config
from sevenup_cli.errors import InputError
from sevenup_cli.plan.found_bots import has_unseen_files
from sevenup_cli.plan.model import Plan
from sevenup_cli.referee.series import Series
from sevenup_cli.util import values
from sevenup_cli.util.text import plain

LONGEST_REASON = 200
Flag = Literal["--update", "--redo", "--amend"]


@dataclass(frozen=True, kw_only=True)
class Request:
    """Most fields stand for the flag of the same name, which docs/reference/runs.md describes.

    With `series`, each deal is played once, at one table. A stored series is resumed, unless `new_series` asks for
    another one after it. `explain_faults` asks for a warning with the cause of each bot's first fault.
    With `takes_edits`, a bot that has changed plays as a new version, and the result is about its table alone.
    With `needs_known_code`, stored games never count for a bot whose fingerprint may miss a change to its code.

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
    needs_known_code: bool = False
    offers: Sequence[Flag] = ()


USUAL = Request()


def checked_request(config: Config, request: Request, stored: Plan, where: str) -> Request:
    """Return the request, with each bot's name spelt as the run spells it. Raises `InputError` if it cannot be met."""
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
    current = [bot_version.name for bot_version in stored.current]
    redo = [values.named(name, current, "--redo: this run has no bot", exactly=True) for name in request.redo]
    barred = [
        values.named(name, stored.bots, "--disqualify: this run has no bot", exactly=True)
        for name in request.disqualify
    ]
    if request.needs_known_code and not request.takes_edits:
        _check_code_is_known([bot for bot in config.bots if bot.name in current and bot.name not in redo], where)
    return replace(request, redo=list(dict.fromkeys(redo)), disqualify=list(dict.fromkeys(barred)), amend=reason)


def _check_code_is_known(bots: Sequence[BotSpec], where: str) -> None:
    if unknown := [bot.name for bot in bots if has_unseen_files(bot)]:
        raise InputError(
            f"{where} cannot be resumed, since there is no way to tell whether the code of {', '.join(unknown)} has "
            "changed. Use a new --out. To be able to resume, name a folder with a bot.yaml as the bot."
        )
