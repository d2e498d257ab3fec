"""Standings for a person to read, in a terminal, as Markdown or in a notebook, and their columns.

They stay short whatever the size of the field. The rest is in the JSON and the report.
"""

import html
from collections.abc import Callable, Sequence
from string import ascii_lowercase
from typing import Any, NamedTuple

from tabulate import tabulate

from sevenup_cli.analysis.stage_standings import StageStandings, StandingsRow
from sevenup_cli.analysis.standings import Standings
from sevenup_cli.drawing.pictures import short_names, width_of
from sevenup_cli.reports import wording
from sevenup_cli.reports.data import as_csv, as_json
from sevenup_cli.reports.formats import filled, json_text, markdown
from sevenup_cli.util.text import count, plain, plain_lines, shorten

NOTHING = "-"


class Column(NamedTuple):
    """A column of figures. `key` is its class in the report's style sheet.

    Where room is short, the column with the highest `spare` goes first. One with 0 never goes.
    """

    key: str
    heading: str
    cell: Callable[[StandingsRow], str]
    spare: int = 0


def rank_text(row: StandingsRow) -> str:
    return NOTHING if row.rank is None else str(row.rank)


def rank_labels(rows: Sequence[StandingsRow]) -> dict[str, str]:
    """Return a label for each of a few bots, by name.

    It is the rank, with a letter where bots share one: 1, 2a, 2b, 4. A benchmark has B for its rank.
    """
    labels = {}
    for row in rows:
        level = [other.name for other in rows if other.rank == row.rank]
        letter = ascii_lowercase[level.index(row.name)] if len(level) > 1 else ""
        labels[row.name] = (rank_text(row) if row.ranked else "B") + letter
    return labels


def run_columns(standings: Standings) -> list[Column]:
    """Return the columns that follow the rank and the name in a run's main table."""
    if standings.plan.has_stages:
        return _overall_columns(standings)
    columns = stage_columns(standings.stages[0])
    score = standings.series
    if score and score.series.rounds:
        columns.insert(0, Column("total", "Total", lambda row: f"{score.points[row.name]:,}"))
    return columns


def stage_columns(stage: StageStandings) -> list[Column]:
    """Return the columns that follow the rank and the name in a stage's table."""

    def interval(row: StandingsRow) -> str:
        return "anchor" if row.bot_version == stage.anchor else wording.interval_text(row)

    return [
        Column("elo", "Elo", lambda row: wording.elo_text(row.elo)),
        Column("interval", "95% interval", interval, spare=1),
        *_ranks_column(stage.rows),
        Column("score", "Score", lambda row: _score_text(row.score if row.games else None)),
        *_points_column(stage.rows),
        Column("wins", "Wins", lambda row: f"{row.win_rate:.1%}" if row.games else NOTHING, spare=2),
        _GAMES,
        _FAULTS,
    ]


def _overall_columns(standings: Standings) -> list[Column]:
    open_stages = [_stage_column(stage) for stage in standings.stages if stage.stage.top is None]
    cut_stages = [_stage_column(stage) for stage in standings.stages if stage.stage.top is not None]
    return [
        *_ranks_column(standings.rows),
        *reversed(cut_stages),
        Column("mean", "Mean", lambda row: _score_text(row.expected_score)),
        *open_stages,
        *_points_column(standings.rows),
        _GAMES,
        _FAULTS,
    ]


def _stage_column(stage: StageStandings) -> Column:
    """Return each bot's expected score in one stage."""
    scores = {row.bot_version: row.expected_score for row in stage.rows}
    counts_for_all = stage.stage.top is None

    def cell(row: StandingsRow) -> str:
        if row.bot_version not in scores and row.is_current and counts_for_all:
            return "0"
        return _score_text(scores.get(row.bot_version))

    if counts_for_all:
        return Column("stage", stage.name, cell, spare=2)
    return Column("cut", stage.name, cell, spare=1)


def _ranks_column(rows: Sequence[StandingsRow]) -> list[Column]:
    if any(row.rank_low for row in rows):
        return [Column("ranks", "Ranks", wording.ranks_text)]
    return []


def _points_column(rows: Sequence[StandingsRow]) -> list[Column]:
    if any(row.points is not None for row in rows):
        return [Column("points", "Points", lambda row: NOTHING if row.points is None else f"{row.points:.2f}")]
    return []


def _score_text(score: float | None) -> str:
    return NOTHING if score is None else f"{score:.3f}"


_GAMES = Column("games", "Games", lambda row: f"{row.games:,}", spare=3)
_FAULTS = Column("faults", "Faults", lambda row: f"{row.faults:,}")


WIDTH = 80
_LEAST_ROOM_FOR_NAMES = 16
_WIDEST_HEADING = 20
_MOST_IN_HEAD_TO_HEAD = 8
_MOST_FAULTY_LISTED = 5


class Style(NamedTuple):
    """How one format writes a paragraph, a list and a table.

    A table has the names after its first column. Its last argument says whether a first version is marked too.
    """

    paragraph: Callable[[str], str]
    bullets: Callable[[Sequence[str]], str]
    table: Callable[[Sequence[StandingsRow], Sequence[Column], bool], str]


def version_suffix(row: StandingsRow, always: bool = False) -> str:
    """Say what follows a bot's name. A first version goes without saying, unless `always` is set."""
    return f" v{row.version}" if row.version > 1 or always else ""


def _terminal_table(rows: Sequence[StandingsRow], columns: Sequence[Column], all_versions: bool) -> str:
    """Return a table in which names get the room that figures leave. If that is too little, spare columns go."""
    names = [plain(row.name) for row in rows]
    suffixes = [version_suffix(row, all_versions) for row in rows]
    suffix_width = max(map(len, suffixes), default=0)
    wanted = min(max(map(width_of, names), default=0), _LEAST_ROOM_FOR_NAMES) + suffix_width
    kept = [column._replace(heading=shorten(plain(column.heading), _WIDEST_HEADING)) for column in columns]

    def lines(labels: Sequence[str], columns: Sequence[Column]) -> list[str]:
        # Given as an ordinary row, the headings are not padded, which leaves more room for names.
        return _tabulated(rows, labels, columns, "simple", headers=()).split("\n")

    def room_beside(columns: Sequence[Column]) -> int:
        return WIDTH - len(lines([""] * len(rows), columns)[0]) + len("Bot")

    room = room_beside(kept)
    while room < wanted and any(column.spare for column in kept):
        kept.remove(max(reversed(kept), key=lambda column: column.spare))
        room = room_beside(kept)
    short = short_names(names, room - suffix_width, "~")
    rule, headings, *body, _ = lines([name + suffix for name, suffix in zip(short, suffixes, strict=True)], kept)
    return "\n".join([headings, rule, *body])


def _markdown_table(rows: Sequence[StandingsRow], columns: Sequence[Column], all_versions: bool) -> str:
    names = [markdown(row.name) + version_suffix(row, all_versions) for row in rows]
    escaped = [column._replace(heading=markdown(column.heading)) for column in columns[1:]]
    return _tabulated(rows, names, [columns[0], *escaped], "pipe")


def _html_table(rows: Sequence[StandingsRow], columns: Sequence[Column], all_versions: bool) -> str:
    names = [plain(row.name) + version_suffix(row, all_versions) for row in rows]
    return _tabulated(rows, names, columns, "html")  # This format of tabulate escapes every cell.


TERMINAL = Style(filled, lambda lines: "\n".join(filled(line, "- ") for line in lines), _terminal_table)
MARKDOWN = Style(markdown, lambda lines: "\n".join(f"- {markdown(line)}" for line in lines), _markdown_table)
NOTEBOOK = Style(
    lambda text: f"<p>{html.escape(plain(text))}</p>",
    lambda lines: "<ul>" + "".join(f"<li>{html.escape(plain(line))}</li>" for line in lines) + "</ul>",
    _html_table,
)


def document(standings: Standings, style: Style, *, history: bool = False, stage: str | None = None) -> str:
    """Return the standings of a run, or of one of its stages. With `history`, every version has a row."""
    if stage is None:
        results: Standings | StageStandings = standings
        headline = wording.headline(standings)
        columns = run_columns(standings)
        is_final = standings.is_complete
        legend = wording.overall_legend(standings) if standings.plan.has_stages else wording.legend(standings.stages[0])
    else:
        results = one = standings.stage(stage)
        legend = wording.legend(one)
        headline = wording.stage_headline(one)
        columns = stage_columns(one)
        is_final = not one.games_to_play
    rows = results.history if history else results.rows

    parts = [style.paragraph(headline)]
    if rows:
        parts.append(style.table(rows, [Column("place", "#", rank_text), *columns], history))
        parts.append(style.paragraph(f"{legend} {wording.unwon(results)}".strip()))
    stages = standings.stages if stage is None else [standings.stage(stage)]
    verdict = wording.verdict(results.leads, is_final, advises=not standings.plan.closed)
    if verdict and not standings.series:
        parts.append(style.paragraph(f"{verdict} {wording.advice_on_few_deals(stages, results.leads)}".strip()))
    if history:
        parts += _changes(stages, style, explains_elo=stage is None and standings.plan.has_stages)
    elif isinstance(results, Standings) and results.plan.has_stages:
        parts.append(style.bullets([wording.stage_headline(one) for one in standings.stages]))
    else:
        parts += _head_to_head(results.rows, style)
    parts += _faults(results.rows, style)
    if standings.notes:
        parts += [style.paragraph("Notes:"), style.bullets(standings.notes)]
    parts += [style.paragraph(text) for text in (wording.left_out(standings), wording.series(standings)) if text]
    return "\n\n".join(parts) + "\n"


def _changes(stages: Sequence[StageStandings], style: Style, explains_elo: bool) -> list[str]:
    """Whether each new version was really an improvement."""
    lines = []
    for stage in stages:
        where = f" in {stage.name}" if stage.name else ""
        lines += [
            f"{row.name} v{row.version}{where}: {wording.improvement(row)}." for row in stage.history if row.improvement
        ]
    if not lines:
        return [style.paragraph("No bot has two versions that the games can compare.")]
    caption = "Each version compared with the one before it:"
    if not explains_elo:
        return [style.paragraph(caption), style.bullets(lines)]
    return [style.paragraph(f"{wording.WHAT_ELO_IS} {caption}"), style.bullets(lines)]


def _head_to_head(rows: Sequence[StandingsRow], style: Style) -> list[str]:
    played = [row for row in rows if row.games]
    if not 2 < len(played) <= _MOST_IN_HEAD_TO_HEAD:
        return []
    labels = rank_labels(played)

    def column(rival: StandingsRow) -> Column:
        def cell(row: StandingsRow) -> str:
            meeting = row.meetings.get(rival.name)
            return NOTHING if meeting is None else f"{100 * meeting.score:.0f}"

        return Column("rival", labels[rival.name], cell)

    caption = "Head to head: how often each bot beat the bot with the rank at the top, in %."
    columns = [Column("place", "#", lambda row: labels[row.name]), *map(column, played)]
    return [style.paragraph(caption), style.table(played, columns, False)]


def _faults(rows: Sequence[StandingsRow], style: Style) -> list[str]:
    faulty = sorted((row for row in rows if row.faults), key=lambda row: -row.faults)
    if not faulty:
        return []
    lines = []
    for row in faulty[:_MOST_FAULTY_LISTED]:
        first = [f" The first time, {example.cause}." for example in row.examples.values()][:1]
        lines.append(f"{row.name}: {wording.fault_summary(row)}.{''.join(first)}")
    if unlisted := faulty[_MOST_FAULTY_LISTED:]:
        lines.append(f"{count(len(unlisted), 'more bot')} had faults. To see them all, run: sevenup report RUN")
    return [
        style.paragraph("Faults (a bot loses the game if it crashes, is too slow or answers wrongly):"),
        style.bullets(lines),
    ]


def _tabulated(
    rows: Sequence[StandingsRow], names: Sequence[str], columns: Sequence[Column], form: str, headers: Any = "firstrow"
) -> str:
    first, *figures = columns
    cells = [[first.heading, "Bot", *(column.heading for column in figures)]]
    for row, name in zip(rows, names, strict=True):
        cells.append([first.cell(row), name, *(column.cell(row) for column in figures)])
    return tabulate(cells, headers, form, disable_numparse=True, colalign=["right", "left", *["right"] * len(figures)])


def render(standings: Standings, form: str, *, history: bool = False, stage: str | None = None) -> str:
    """Return the standings as `json`, `csv`, `markdown`, or else as a table for the terminal.

    With `history` every version has a row. With `stage` only that one is shown, or `InputError` is raised.
    """
    if form == "json":
        return json_text(as_json(standings, history=history, stage=stage))
    if form == "csv":
        return as_csv(standings, history=history, stage=stage)
    style = MARKDOWN if form == "markdown" else TERMINAL
    return plain_lines(document(standings, style, history=history, stage=stage))
