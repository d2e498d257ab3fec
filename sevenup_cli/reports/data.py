"""Standings and games as JSON and CSV. Other people's programs read these fields, so they may only be added to."""

from collections.abc import Iterator, Sequence
from typing import Any

from sevenup_cli.analysis.ranking import Gap
from sevenup_cli.analysis.stage_standings import StageStandings, StandingsRow
from sevenup_cli.analysis.standings import Standings
from sevenup_cli.games.game import winner
from sevenup_cli.referee.records import Record, from_lines
from sevenup_cli.referee.series import Score
from sevenup_cli.reports.formats import csv_rows, rounded
from sevenup_cli.storage.store import Store

Fields = dict[str, Any]
_DECIMALS = 5
_FIGURES = (
    "rank",
    "name",
    "games",
    "wins",
    "win_rate",
    "score",
    "elo",
    "elo_low",
    "elo_high",
    "faults",
    "skipped",
    "version",
    "points",
    "rank_low",
    "rank_high",
)
_OVERALL_FIGURES = ("expected_score", "reached")


def as_json(standings: Standings, *, history: bool = False, stage: str | None = None) -> Fields:
    """Return the standings as JSON values.

    With `history` every version has a row, and with `stage` only that one is given.
    """
    plan = standings.plan
    about_the_run = {
        "left_out": plan.left_out,
        "without": standings.without,
        "commitment": plan.commitment,
        "notes": standings.notes,
    }
    if stage is not None:
        return _stage_fields(standings.stage(stage), history) | about_the_run
    fields = _stage_fields(standings.stages[0], history) | {"name": plan.name}
    if plan.has_stages:
        # Of the first stage's fields, this leaves only `variant`, `players` and `rules`.
        fields |= _overall_fields(standings, history)
    if standings.series:
        fields["series"] = _series_fields(standings.series)
    return fields | {"complete": standings.is_complete} | about_the_run


def as_csv(standings: Standings, *, history: bool = False, stage: str | None = None) -> str:
    """Return one line for each bot.

    CSV has no place for a note under a table, so each line ends with the run's notes.
    """
    results = standings if stage is None else standings.stage(stage)
    is_overall = stage is None and standings.plan.has_stages
    score = standings.series

    def line(row: StandingsRow) -> Fields:
        fields = _figures(row)
        if is_overall:
            fields |= _figures(row, _OVERALL_FIGURES)
        if score and score.series.rounds:
            fields["total_points"] = score.points[row.name]
        if history:
            fields |= {"current": str(row.is_current).lower(), "change": row.improvement and row.improvement.verdict}
        return fields | {"notes": " ".join(standings.notes)}

    rows = results.history if history else results.rows
    headings = line(StandingsRow("")).keys()
    return csv_rows([headings, *(line(row).values() for row in rows)])


def _stage_fields(stage: StageStandings, history: bool) -> Fields:
    setup = stage.setup
    return {
        "name": stage.name,
        **({"edition": stage.stage.edition} if stage.stage.edition > 1 else {}),
        "variant": setup.variant.name,
        "players": setup.players,
        "rules": setup.rules.to_dict(),
        "games": stage.games,
        "deals": stage.deals,
        "complete": not stage.games_to_play and not stage.stage.awaits_cut,
        "endings": stage.endings,
        "unwon": stage.unwon,
        "anchor": stage.anchor and stage.anchor.name,
        "standings": [_row_fields(row, history) for row in (stage.history if history else stage.rows)],
        "neighbours": list(map(_gap_fields, stage.gaps)),
    }


def _overall_fields(standings: Standings, history: bool) -> Fields:
    rows = standings.history if history else standings.rows
    stages = []
    for stage in standings.stages:
        settings = {"weight": stage.stage.weight, "top": stage.stage.top, "finalists": stage.stage.finalists}
        stages.append(_stage_fields(stage, history) | settings)
    return {
        "games": standings.games,
        "deals": standings.deals,
        "endings": standings.endings,
        "unwon": standings.unwon,
        "anchor": standings.anchor,
        "standings": [_row_fields(row, history) | _figures(row, _OVERALL_FIGURES) for row in rows],
        "neighbours": list(map(_gap_fields, standings.gaps)),
        "stages": stages,
    }


def _series_fields(score: Score) -> Fields:
    fields: Fields = {"best_of": score.series.best_of, "winner": score.champion}
    if score.series.rounds:
        fields |= {"best_of": None, "rounds": score.series.rounds, "points": dict(score.points)}
    return fields


def _figures(row: StandingsRow, names: Sequence[str] = _FIGURES) -> Fields:
    return rounded({name: row.figure(name) for name in names}, _DECIMALS)


def _row_fields(row: StandingsRow, history: bool) -> Fields:
    fields = _figures(row, [*_FIGURES, "expected_score"]) | {
        "fault_kinds": dict(sorted(row.fault_kinds.items())),
        "against": {rival: round(meeting.score, _DECIMALS) for rival, meeting in row.meetings.items()},
        "games_against": {rival: meeting.games for rival, meeting in row.meetings.items()},
    }
    if history:
        fields |= {"current": row.is_current, "change": row.improvement and row.improvement._asdict()}
    return fields


def _gap_fields(gap: Gap) -> Fields:
    pair = {"upper": gap.upper, "lower": gap.lower, "verdict": gap.verdict}
    return pair | {gap.unit: gap.size, "margin": gap.margin, "more_deals": gap.more_deals}


EXPORT_FORMATS = ("jsonl", "csv")
_COLUMNS = (
    "id",
    "deal",
    "variant",
    "seat",
    "bot",
    "place",
    "win",
    "ending",
    "turns",
    "fault",
    "detail",
    "points",
    "stage",
    "version",
    "edition",
)


def exported(store: Store, form: str) -> Iterator[bytes]:
    """Yield every game that can be read, a batch at a time. `store.damaged` then tells of any that could not."""
    if form == "jsonl":
        yield from store.lines()
        return
    yield csv_rows([_COLUMNS]).encode()
    for lines in store.lines():
        rows = (_seat_row(record, seat) for record in from_lines(lines) for seat in range(len(record.seats)))
        yield csv_rows(rows).encode()


def _seat_row(record: Record, seat: int) -> tuple[object, ...]:
    fault = next((fault for fault in record.faults if fault.seat == seat), None)
    return (
        record.id,
        record.deal,
        record.variant,
        seat,
        record.seats[seat],
        record.places[seat],
        int(winner(record.ending, record.places) == seat),
        record.ending,
        len(record.moves),
        fault.kind if fault else "",
        fault.detail if fault else "",
        record.points[seat] if record.points else "",
        record.stage or "",
        record.versions[seat] if record.versions else 1,
        record.edition or 1,
    )
