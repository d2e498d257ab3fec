"""What `compare` and `match` found, what a dry run foresees, and the score sheet of a series, as text and as JSON."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from tabulate import tabulate

from sevenup_cli.analysis.precision import USUAL_MARGIN, expected_precision
from sevenup_cli.analysis.standings import Standings
from sevenup_cli.bots.spec import BotSpec, BuiltinBot, InProcessBot
from sevenup_cli.games.variants import VARIANTS
from sevenup_cli.plan.model import Plan, Stage
from sevenup_cli.referee.series import Score
from sevenup_cli.reports.data import as_json
from sevenup_cli.reports.wording import elo_text
from sevenup_cli.tournament.competitions import Comparison
from sevenup_cli.tournament.opening import Forecast
from sevenup_cli.util.text import count


def comparison_text(comparison: Comparison) -> str:
    test = comparison.test
    first = comparison.first
    second = comparison.second
    margin = f"{test.margin:g} Elo"
    game = comparison.setup.variant.name
    advice = "Raise --max-deals, or --not-worse." if test.is_gate else "Raise --max-deals, or --margin."
    if forfeiting := [name for name, games in comparison.forfeits.items() if games]:
        advice = f"First fix the faults of {' and '.join(forfeiting)}."
    findings = {
        "stronger": f"{first} is stronger than {second} at {game}.",
        "weaker": f"{first} is weaker than {second} at {game}.",
        "equal": f"{first} and {second} are about equal at {game}: the difference is under {margin}.",
        "not_worse": f"{first} is not worse than {second} at {game}: any loss is under {margin}.",
        "undecided": f"Undecided between {first} and {second} at {game}. {advice}",
    }
    elo, low, high = test.elo()
    looked_for = f"a {'loss' if test.is_gate else 'difference'} of {margin} or more"
    if test.are_identical:
        return f"{findings[test.finding]}\nThey have the same code and settings, so no game was played."
    lines = [
        findings[test.finding],
        f"Played: {comparison.setup}, {count(test.games, 'game')}, {count(test.deals, 'deal')}",
        f"Score:  {test.score:.3f}, or {elo_text(elo)} Elo (95% interval {elo_text(low)} to {elo_text(high)})",
        f"That score is the share of games in which {first} finished ahead of {second}.",
        f"Looked for {looked_for}. Luck gives a wrong answer about {test.error_rate:.0%} of the time.",
        *(f"{first} also plays {other}. To test that, use --variant {other}." for other in _untested(comparison)),
    ]
    return "\n".join(lines)


def _untested(comparison: Comparison) -> list[str]:
    bot = comparison.bots[comparison.first]
    played = VARIANTS if isinstance(bot, BuiltinBot) else bot.variants
    return [name for name in played if name != comparison.setup.variant.name]


def _options(bots: Iterable[BotSpec]) -> dict[str, dict[str, Any]]:
    """Return the bots' options, by name.

    What stands for the options of a caller's own object is only its fingerprint.
    """
    return {bot.name: {} if isinstance(bot, InProcessBot) else dict(bot.options) for bot in bots}


def match_fields(standings: Standings, bots: Iterable[BotSpec]) -> dict[str, Any]:
    """Return the standings with each bot's options, which a tournament keeps secret."""
    fields = as_json(standings)
    options = _options(bots)
    for row in fields["standings"]:
        row["options"] = options.get(row["name"], {})
    return fields


def comparison_fields(comparison: Comparison) -> dict[str, Any]:
    test = comparison.test
    setup = comparison.setup
    elo, low, high = test.elo()
    return {
        "verdict": test.verdict,
        "finding": test.finding,
        "first": comparison.first,
        "second": comparison.second,
        "variant": setup.variant.name,
        "untested_variants": _untested(comparison),
        "options": _options(comparison.bots.values()),
        "players": setup.players,
        "rules": setup.rules.to_dict(),
        "games": test.games,
        "deals": test.deals,
        "score": round(test.score, 5),
        "elo": elo,
        "elo_low": low,
        "elo_high": high,
        "margin": test.margin,
        "error_rate": test.error_rate,
        "log_likelihood_ratio": round(
            -test.log_likelihood_ratio(-test.margin) if test.is_gate else test.log_likelihood_ratio(test.margin), 3
        ),
        "forfeits": dict(comparison.forfeits),
    }


def forecast_text(forecast: Forecast) -> str:
    plan = forecast.plan
    lines = [line for stage in plan.stages for line in _stage_lines(plan, stage)]
    retired = sum(stage.retired_games for stage in plan.stages)
    if retired:
        lines.append(f"In all: {count(plan.games, 'game')}, with {retired:,} at tables that no longer play")
    elif plan.has_stages:
        lines.append(f"In all: {count(plan.games, 'game')}")
    if forecast.changes:
        lines += ["These changes would be made:", *(f"- {change.text}" for change in forecast.changes)]
    if forecast.changes or forecast.games_kept:
        to_play = count(forecast.games_to_play, "game")
        lines.append(f"{to_play} would be played, and {forecast.games_kept:,} already played would be kept.")
    return "\n".join(lines)


def forecast_fields(forecast: Forecast) -> dict[str, Any]:
    """Return a dry run's findings as JSON values.

    With stages, `variant`, `players` and the precision are those of the first, and the counts are totals.
    """
    plan = forecast.plan
    fields = {
        "variant": plan.stages[0].variant,
        "players": plan.stages[0].players,
        "bots": [entry.name for entry in plan.current],
        "tables": sum(plan.tables_in(stage) for stage in plan.stages),
        "deals": sum(plan.games_in(stage) // stage.players for stage in plan.stages),
        "games": plan.games,
        "games_to_play": forecast.games_to_play,
        **_precision_fields(plan, plan.stages[0]),
        "changes": [{"kind": change.kind, "text": change.text} for change in forecast.changes],
    }
    if plan.has_stages:
        fields["stages"] = [_stage_fields(plan, stage) for stage in plan.stages]
    return fields


def _stage_lines(plan: Plan, stage: Stage) -> list[str]:
    names = [entry.name for entry in stage.field]
    tables = count(plan.tables_in(stage), "table")
    if stage.awaits_cut:
        field = f"the best {stage.top} so far"
    else:
        field = f"{count(len(names), 'bot')}: {', '.join(names)}"
        if plan.tables_in(stage) < (possible := stage.possible_tables(len(names))):
            tables += f" (a balanced sample of {possible:,})"
    heading = f"{stage.name}: " if stage.name else ""
    games = count(plan.games_in(stage) - stage.retired_games, "game")
    return [
        f"{heading}{stage.setup}, {stage.schedule} of {field}",
        f"{tables} x {count(stage.deals, 'deal')} x {stage.players} rotations = {games}",
        *_precision_lines(plan, stage),
    ]


def _precision_lines(plan: Plan, stage: Stage) -> list[str]:
    precision = expected_precision(plan, stage)
    if precision is None:
        return []
    margin = f"{precision.margin:.0f}" if precision.margin >= 3 else f"{precision.margin:.1f}"
    lines = [f"If the bots are close in strength, each rating will be right to about {margin} Elo (95% interval)."]
    is_usual = 0.8 <= precision.margin / USUAL_MARGIN <= 1.2
    if not is_usual and stage.deals != precision.usual_deals:
        games = count(plan.tables_in(stage) * precision.usual_deals * stage.players, "game")
        lines.append(f"{USUAL_MARGIN} Elo is usually enough. For that, set deals to {precision.usual_deals} ({games}).")
    return lines


def _precision_fields(plan: Plan, stage: Stage) -> dict[str, Any]:
    precision = expected_precision(plan, stage)
    if precision is None:
        return {"elo_margin": None, "usual_deals": None}
    return {"elo_margin": round(precision.margin, 1), "usual_deals": precision.usual_deals}


def _stage_fields(plan: Plan, stage: Stage) -> dict[str, Any]:
    bots = None if stage.awaits_cut else [entry.name for entry in stage.field]
    games = plan.games_in(stage)
    settings = {"name": stage.name, "variant": stage.variant, "players": stage.players, "top": stage.top}
    counts = {"bots": bots, "tables": plan.tables_in(stage), "deals": games // stage.players, "games": games}
    return settings | counts | _precision_fields(plan, stage)


def score_sheet(score: Score, names: Sequence[str]) -> str:
    """Return a row for each round, in which each player has the round's points and then the total so far."""
    totals: Counter[str] = Counter()
    rows = []
    for number, points in enumerate(score.sheet, 1):
        totals.update(points)
        rows.append([str(number), *(f"{points[name]} ({totals[name]})" for name in names)])
    rows.append(["Total", *(str(totals[name]) for name in names)])
    return tabulate(rows, ["Round", *names], disable_numparse=True, stralign="right")
