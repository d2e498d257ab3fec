"""A run as one HTML page that needs no network and is fit to publish. A chart gives positions as percentages."""

import base64
import hashlib
import math
import shlex
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from sevenup_cli import __version__
from sevenup_cli.analysis.stage_standings import StageStandings, StandingsRow
from sevenup_cli.analysis.standings import Standings, notes_on_damage
from sevenup_cli.drawing.pictures import short_names
from sevenup_cli.games.game import rule_text
from sevenup_cli.reports import progress, wording
from sevenup_cli.reports.earlier_games import games_on_pages
from sevenup_cli.reports.standings_text import rank_labels, rank_text, run_columns, stage_columns
from sevenup_cli.reports.viewer import LONG_GAME, PackedGames, packed_games, sample_games
from sevenup_cli.storage.store import Store
from sevenup_cli.util.text import count, plain, plain_lines, shorten

SHADES = 4
"""The steps of colour on each side of an even score."""
_MOST_RATING_STEPS = 5
_MOST_TIME_STEPS = 4
_QUICKEST = 1e-7


class RatingAxis(NamedTuple):
    """A linear scale of Elo from `low` to `high`, with ticks on the round numbers between them."""

    low: float
    high: float
    ticks: Sequence[int]

    @classmethod
    def around(cls, rows: Iterable[StandingsRow]) -> "RatingAxis":
        """Return a scale that holds zero, and these bots' ratings with their intervals."""
        values = [elo for row in rows for elo in (row.elo, row.elo_low, row.elo_high) if elo is not None]
        low = min([-1, *values])
        high = max([1, *values])
        round_steps = (digit * 10**power for power in range(9) for digit in (1, 2, 5))
        step = next(step for step in round_steps if _MOST_RATING_STEPS * step >= high - low)
        return cls(low, high, range(math.ceil(low / step) * step, math.floor(high) + 1, step))

    def at(self, value: float) -> str:
        return f"{(value - self.low) / (self.high - self.low):.2%}"


class TimeAxis(NamedTuple):
    """A logarithmic scale of seconds that ends on powers of ten."""

    ticks: Sequence[float]

    @classmethod
    def around(cls, values: Iterable[float]) -> "TimeAxis":
        powers = [math.log10(max(value, _QUICKEST)) for value in values]
        low = math.floor(min(powers, default=0))
        high = math.floor(max(powers, default=0)) + 1
        step = math.ceil((high - low) / _MOST_TIME_STEPS)
        return cls([10.0**power for power in range(low, high + step, step)])

    def at(self, value: float) -> str:
        first = self.ticks[0]
        last = self.ticks[-1]
        return f"{math.log(max(value, first) / first) / math.log(last / first):.2%}"


class Heat(NamedTuple):
    """Colours scores by their distance from even. The deepest shade is `reach` away from it."""

    reach: float

    @classmethod
    def among(cls, rows: Sequence[StandingsRow]) -> "Heat":
        """Return a scale for the scores of these bots against each other.

        It reaches to the next twentieth, and to a tenth at least, so that a small lead never looks like a rout.
        """
        scores = [row.meetings[rival.name].score for row in rows for rival in rows if rival.name in row.meetings]
        longest_lead = max(scores, default=0.5) - 0.5
        return cls(max(0.1, math.ceil(20 * longest_lead) / 20))

    def shade(self, score: float) -> str:
        """Return the class of a cell in the style sheet."""
        steps = round(SHADES * (score - 0.5) / self.reach)
        if steps == 0:
            return "even"
        return f"up{steps}" if steps > 0 else f"down{-steps}"


MOST_IN_HEAT_MAP = 16
MOST_TIMED = 12
MOST_GAPS = 250
_MOST_VERSIONS_DRAWN = 1000
"""In all the bots' charts together. Each chart has at least its last two versions."""
_SHORT_NAME = 14
_POLICY = (
    "default-src 'none'; style-src {style}; script-src {script}; img-src data:; base-uri 'none'; form-action 'none'"
)
"""The browser may use the page's own style and script, and nothing else. A published page may also load `LATEST`."""
_SCRIPTS = ("address.js", "standings.js", "viewer.js", "refresh.js", "start.js")
LATEST = "latest.js"
"""A script beside a published page, which gives the stamp of the latest publication."""


def latest_script(stamp: str) -> bytes:
    return f'sevenupPublished("{stamp}");\n'.encode()


def report_page(
    store: Store,
    standings: Standings,
    data_files: Sequence[str] = (),
    *,
    earlier_pages: Iterable[Path] = (),
    stamp: str | None = None,
) -> str:
    """Return the whole page, with links to the `data_files` beside it.

    It keeps the games of the run's `earlier_pages`, so that links to them still work. With a `stamp`, it reloads itself
    once `LATEST` gives another. It shows no seed, path, stderr or entrant's label.
    """
    plan = standings.plan
    short = dict(zip(plan.bots, short_names(list(map(plain, plan.bots)), _SHORT_NAME), strict=True))
    games = packed_games(sample_games(store, standings), short, games_on_pages(earlier_pages, plan.commitment))
    position = {row.name: index for index, row in enumerate(standings.rows)}
    timed = sorted((row for row in standings.rows if row.clock.moves), key=lambda row: row.clock.mean, reverse=True)
    results = defaultdict(list)
    for stage in standings.stages:
        for row in stage.history:
            results[row.name].append((stage, row))
    style = _asset("report.css")
    script = Markup("\n").join(map(_asset, _SCRIPTS))
    template = templates().get_template("report.html")
    return template.render(
        style=style,
        script=script,
        policy=_POLICY.format(style=_hash(style), script=_hash(script) + (" 'strict-dynamic'" if stamp else "")),
        version=__version__,
        title=shorten(plan.name, 200) or f"Seven Up {'series' if plan.series else 'tournament'}",
        standings=standings,
        has_stages=plan.has_stages,
        commitment=plan.commitment,
        data_files=data_files,
        # Reading the sample games may have met damage that the tallies did not show.
        notes=list(dict.fromkeys([*notes_on_damage(store.damaged), *standings.notes])),
        short=short,
        position=position,
        results=results,
        timed=timed,
        time_axis=TimeAxis.around(time for row in timed[:MOST_TIMED] for time in (row.clock.mean, row.clock.longest)),
        shown_games=games.link_ids,
        has_viewer=bool(games.listed),
        ranks_before=progress.ranks_before(standings),
        version_days=progress.version_days(plan),
        most_versions=max(2, _MOST_VERSIONS_DRAWN // max(1, len(standings.rows) * len(standings.stages))),
        data=_script_data(standings.rows, position, games) | {"published": stamp and {"stamp": stamp, "file": LATEST}},
    )


def _script_data(rows: Sequence[StandingsRow], position: Mapping[str, int], games: PackedGames) -> dict[str, Any]:
    """Return each bot with the rivals that it met, and the games. Bots are given by their positions in the standings.

    As HTML, the pairs of a large field would fill many megabytes.
    """
    bots = []
    for row in rows:
        met = [[position[name], round(100 * score), games] for name, (score, games) in row.meetings.items()]
        bots.append({"name": row.name, "rank": row.rank, "met": met})
    listed = [game._asdict() | {"owners": [position[name] for name in game.owners]} for game in games.listed]
    return {"bots": bots, "games": listed, "frames": games.frames}


@cache
def templates() -> Environment:
    """Return the templates of both pages. Every value is escaped, and a misspelt name is an error."""
    loader = PackageLoader("sevenup_cli.reports")
    environment = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.globals |= {
        "rank_labels": rank_labels,
        "rank_text": rank_text,
        "run_columns": run_columns,
        "stage_columns": stage_columns,
        "progress": progress,
        "wording": wording,
        "Heat": Heat,
        "RatingAxis": RatingAxis,
        "LONG_GAME": LONG_GAME,
        "MOST_GAPS": MOST_GAPS,
        "MOST_IN_HEAT_MAP": MOST_IN_HEAT_MAP,
        "MOST_TIMED": MOST_TIMED,
        "SHADES": SHADES,
    }
    environment.filters |= {
        "counted": count,
        "duration": wording.duration_text,
        "number": "{:,}".format,
        "percent": "{:.1%}".format,
        "plain": plain,
        "plain_lines": plain_lines,
        "shell_word": shlex.quote,
        "rule": rule_text,
        "win_rates_by_seat": _win_rates_by_seat,
    }
    return environment


def _win_rates_by_seat(stage: StageStandings) -> list[float]:
    wins_by_bot = [row.seat_wins for row in stage.history if row.games]
    return [sum(wins) / stage.games for wins in zip(*wins_by_bot, strict=True)]


def _asset(name: str) -> Markup:
    return Markup((files("sevenup_cli.reports") / "templates" / name).read_text(encoding="utf-8"))


def _hash(source: str) -> str:
    digest = hashlib.sha256(source.encode()).digest()
    return f"'sha256-{base64.b64encode(digest).decode()}'"
