"""Runs a match, a comparison or a tournament for a Python program, as the commands do, and reads games back."""

import html
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from copy import deepcopy
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, TypeVar

from sevenup_cli.analysis.sprt import Sprt, parse_margin
from sevenup_cli.analysis.standings import Standings
from sevenup_cli.bots.words import Unpack
from sevenup_cli.config.command_line import config_from_words
from sevenup_cli.config.settings import Config, Overrides
from sevenup_cli.config.tournament_file import LIMITS, SCALARS, config_from_file
from sevenup_cli.errors import InputError, about
from sevenup_cli.games.variants import GivenRules, rules_from, variant_named
from sevenup_cli.library.given_bots import GivenBot, word_or_spec
from sevenup_cli.plan.request import Request
from sevenup_cli.referee.records import Record
from sevenup_cli.reports.data import as_json
from sevenup_cli.reports.standings_text import NOTEBOOK, document, render
from sevenup_cli.reports.summaries import comparison_fields, comparison_text, match_fields
from sevenup_cli.storage import games
from sevenup_cli.submissions.entries import unpacked_bot
from sevenup_cli.tournament.competitions import seats_for
from sevenup_cli.tournament.runs import run_comparison, run_competition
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

    def __init__(self, standings: Standings, data: dict[str, Any], warnings: Iterable[str]) -> None:
        self._standings = standings
        self._data = data
        self.warnings = tuple(warnings)
        self.standings = tuple(_from_json(Standing, row) for row in data["standings"])

    def to_dict(self) -> dict[str, Any]:
        """Return the standings as `--format json` gives them."""
        return deepcopy(self._data)

    def __repr__(self) -> str:
        warnings = "".join(f"\nWarning: {warning}" for warning in self.warnings)
        return plain_lines(render(self._standings, "text") + warnings).rstrip()

    def _repr_html_(self) -> str:
        warnings = "".join(f"<pre>Warning: {html.escape(warning)}</pre>" for warning in self.warnings)
        return document(self._standings, NOTEBOOK) + warnings


@dataclass(frozen=True)
class Compared:
    """What `run_compare` found. It prints as `compare` does, and its fields are those of the same name in the JSON."""

    verdict: str
    finding: str
    games: int
    elo: float
    elo_low: float
    elo_high: float
    text: str
    warnings: tuple[str, ...]

    def __repr__(self) -> str:
        return plain_lines("\nWarning: ".join([self.text, *self.warnings]))


GivenPath = str | os.PathLike[str]
Row = TypeVar("Row", Standing, Compared)


def _from_json(kind: type[Row], data: dict[str, Any]) -> Row:
    return kind(**{field.name: data[field.name] for field in fields(kind)})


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

    With `out`, the games are kept in that run folder, and a second call resumes it or plays an edited bot's new
    version. Raises `InputError` if the match cannot be played as asked, and `MachineError` if the machine fails.
    A trusted bot's own errors pass through.
    """
    if isinstance(bots, str | os.PathLike):
        raise InputError("bots must be a list, such as ['tactician', 'random'].")
    words = [word_or_spec(bot) for bot in bots]
    given = _read(variant=variant, deals=deals, seed=seed, move_time=move_time, sandbox=sandbox, workers=workers)
    overrides = Overrides(rules=rules_from(rules), fetch=fetch, **given)
    with _calling() as (unpack, hooks, warnings):
        config = config_from_words(words, overrides, Config(players=len(words)), unpack)
        request = Request(explain_faults=True, takes_edits=True, needs_known_code=True)
        standings = run_competition(config, _folder(out), request, hooks)
    return Result(standings, match_fields(standings, config.bots), warnings)


def run_compare(
    new: GivenBot,
    old: GivenBot,
    *,
    margin: float | None = None,
    not_worse: float | None = None,
    against: Sequence[GivenBot] = (),
    max_deals: int | None = None,
    variant: str = "holdup",
    players: int | None = None,
    rules: GivenRules = None,
    seed: int | str | None = None,
    out: GivenPath | None = None,
    move_time: float | str | None = None,
    sandbox: str | None = None,
    workers: int | None = None,
    fetch: bool = False,
) -> Compared:
    """Play until it is clear whether `new` is stronger than `old`, weaker, or about equal. It raises as `run_match`."""
    if isinstance(against, str | os.PathLike):
        raise InputError("against must be a list, such as ['expert'].")
    test = Sprt.asked_for(**_read(margin=margin, not_worse=not_worse))
    given = _read(variant=variant, players=players, seed=seed, move_time=move_time, sandbox=sandbox, workers=workers)
    deals = _read(max_deals=max_deals)["max_deals"] or test.usual_deals
    table = Overrides(rules=rules_from(rules), deals=deals, fetch=fetch, **given).applied_to(Config())
    seats = seats_for(word_or_spec(new), word_or_spec(old), list(map(word_or_spec, against)), table)
    with _calling() as (unpack, hooks, warnings):
        config = config_from_words(seats.words, Overrides(players=len(seats.words)), table, unpack)
        found = run_comparison(config, seats, test, _folder(out), hooks)
    return _from_json(Compared, comparison_fields(found) | {"text": comparison_text(found), "warnings": (*warnings,)})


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
    given = _read(variant=variant, players=players, deals=deals, seed=seed)
    given |= _read(move_time=move_time, sandbox=sandbox, workers=workers)
    overrides = Overrides(rules=rules_from(rules), fetch=fetch, **given)
    request = Request(skip_broken=skip_broken, update=update, amend=amend)
    with _calling() as (unpack, hooks, warnings):
        config = config_from_file(Path(file).expanduser(), overrides, unpack=unpack)
        standings = run_competition(config, _folder(out), request, hooks)
    return Result(standings, as_json(standings), warnings)


@contextmanager
def _calling() -> Iterator[tuple[Unpack, Hooks, list[str]]]:
    """Unpack bots for as long as the block lasts, with hooks that collect the warnings in a list."""
    warnings: list[str] = []
    with ExitStack() as stack:
        yield lambda source: stack.enter_context(unpacked_bot(source)), Hooks(warn=warnings.append), warnings


def _folder(out: GivenPath | None) -> Path | None:
    return None if out is None else Path(out).expanduser()


_PARSERS: dict[str, Callable[[str], Any]] = {
    **SCALARS,
    **LIMITS,
    **dict.fromkeys(("margin", "not_worse"), parse_margin),
    "variant": variant_named,
    "max_deals": values.whole,
}


def _read(**arguments: object) -> dict[str, Any]:
    """Return the arguments, each read by the same parser as the flag of that name. `None` stays as it is."""
    parsed = {}
    for name, given in arguments.items():
        with about(name):
            parsed[name] = None if given is None else _PARSERS[name](str(given))
    return parsed


def read_games(path: str | os.PathLike[str]) -> Iterator[Record]:
    """Return each game of a run folder or of an exported file, one at a time.

    Raises `InputError` if there is nothing to read there. It is also raised for a damaged game: in a file when
    that game is reached, and in a run folder after the last game that can be read.
    """
    return games.read_games(Path(path).expanduser())
