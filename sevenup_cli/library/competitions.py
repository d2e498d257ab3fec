"""Runs a match or a tournament for a Python program, as the commands of the same name do, and reads games back."""

import html
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, TypeVar

from sevenup_cli.analysis.standings import Standings
from sevenup_cli.config.bot_words import config_from_words
from sevenup_cli.config.settings import Config, Overrides, parse_sandbox, parse_workers
from sevenup_cli.config.tournament_file import config_from_file
from sevenup_cli.errors import InputError
from sevenup_cli.games.variants import GivenRules, rules_from, variant_named
from sevenup_cli.library.bots import GivenBot, word_or_spec
from sevenup_cli.referee.records import Record
from sevenup_cli.reports.data import as_json
from sevenup_cli.reports.standings import as_html, render
from sevenup_cli.storage import games
from sevenup_cli.submissions.entries import unpacked_bot
from sevenup_cli.tournament.changes import Request
from sevenup_cli.tournament.runs import run_competition
from sevenup_cli.util import values
from sevenup_cli.util.hooks import Hooks
from sevenup_cli.util.text import plain_lines


@dataclass(frozen=True)
class Standing:
    """One bot's row in the standings. Its fields are those of the same name in the JSON standings."""

    rank: int
    name: str
    version: int
    games: int
    wins: int
    win_rate: float
    score: float
    points: float | None
    elo: float | None
    elo_low: float | None
    elo_high: float | None
    faults: int


class Result:
    """The `standings` of a run, best first, and the `warnings` that the command line would have printed."""

    def __init__(self, standings: Standings, warnings: Iterable[str]) -> None:
        self._standings = standings
        self.warnings = tuple(warnings)
        self.standings = tuple(map(_standing, self.to_dict()["standings"]))

    def to_dict(self) -> dict[str, Any]:
        """The standings as `--format json` gives them."""
        return as_json(self._standings)

    def __repr__(self) -> str:
        warnings = "".join(f"\nWarning: {warning}" for warning in self.warnings)
        return plain_lines(render(self._standings, "text") + warnings).rstrip()

    def _repr_html_(self) -> str:
        warnings = "".join(f"<pre>Warning: {html.escape(warning)}</pre>" for warning in self.warnings)
        return as_html(self._standings) + warnings


def _standing(row: dict[str, Any]) -> Standing:
    return Standing(**{field.name: row[field.name] for field in fields(Standing)})


GivenPath = str | os.PathLike[str]
Value = TypeVar("Value")


def run_match(
    bots: Sequence[GivenBot],
    *,
    variant: str = "holdup",
    rules: GivenRules = None,
    deals: int = 100,
    seed: int | str | None = None,
    out: GivenPath | None = None,
    move_time: float | str | None = None,
    sandbox: str | None = None,
    workers: int | None = None,
    fetch: bool = False,
) -> Result:
    """Play these bots at one table, with each deal in every rotation of the seats.

    With `out`, the games are kept in that run folder, and a second call resumes it. Raises `InputError` if the match
    cannot be played as asked, and `MachineError` if the machine fails. A trusted bot's own errors pass through.
    """
    if isinstance(bots, str | os.PathLike):
        raise InputError("bots must be a list, such as ['tactician', 'random'].")
    words = [word_or_spec(bot) for bot in bots]
    overrides = _overrides(variant, None, rules, deals, seed, move_time, sandbox, workers, fetch)
    with ExitStack() as stack:

        def unpack(archive: Path) -> Path:
            return stack.enter_context(unpacked_bot(archive))

        config = config_from_words(words, overrides, Config(players=len(words)), unpack)
        return _play(config, out, Request(explain_faults=True))


def run_tournament(
    file: GivenPath,
    *,
    out: GivenPath | None = None,
    variant: str | None = None,
    players: int | None = None,
    rules: GivenRules = None,
    deals: int | None = None,
    seed: int | str | None = None,
    move_time: float | str | None = None,
    sandbox: str | None = None,
    workers: int | None = None,
    fetch: bool = False,
    skip_broken: bool = False,
    update: bool = False,
    amend: str | None = None,
) -> Result:
    """Play the tournament that a YAML file describes. The other arguments override the file, as flags do.

    With `out`, the games are kept in that run folder, and a second call resumes it. Raises `InputError` if the
    tournament cannot be played as asked, and `MachineError` if the machine fails.
    """
    if not isinstance(file, str | os.PathLike):
        raise InputError("run_tournament takes the path of a tournament file. For a list of bots, use run_match.")
    overrides = _overrides(variant, players, rules, deals, seed, move_time, sandbox, workers, fetch)
    config = config_from_file(Path(file).expanduser(), overrides)
    return _play(config, out, Request(skip_broken=skip_broken, update=update, amend=amend))


def _play(config: Config, out: GivenPath | None, request: Request) -> Result:
    warnings: list[str] = []
    folder = None if out is None else Path(out).expanduser()
    standings = run_competition(config, folder, request, Hooks(warn=warnings.append))
    return Result(standings, warnings)


def _overrides(
    variant: str | None,
    players: int | None,
    rules: GivenRules,
    deals: int | None,
    seed: int | str | None,
    move_time: float | str | None,
    sandbox: str | None,
    workers: int | None,
    fetch: bool,
) -> Overrides:
    return Overrides(
        variant=_checked("variant", variant, variant_named),
        players=_checked("players", players, values.whole),
        rules=rules_from(rules),
        deals=_checked("deals", deals, values.whole),
        seed=_checked("seed", seed, values.seed),
        move_time=_checked("move_time", move_time, values.seconds),
        sandbox=_checked("sandbox", sandbox, parse_sandbox),
        workers=_checked("workers", workers, parse_workers),
        fetch=fetch,
    )


def _checked(name: str, given: object, parse: Callable[[str], Value]) -> Value | None:
    """An argument, read by the same parser as the flag of that name. `None` stays as it is."""
    if given is None:
        return None
    try:
        return parse(str(given))
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def read_games(path: str | os.PathLike[str]) -> Iterator[Record]:
    """Each game of a run folder or of an exported file, one at a time.

    Raises `InputError` if there is nothing to read there. It is also raised for a damaged game: in a file when
    that game is reached, and in a run folder after the last game that can be read.
    """
    return games.read_games(Path(path).expanduser())
