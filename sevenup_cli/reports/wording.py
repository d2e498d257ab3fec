"""The sentences and figures that go with standings, the same in every format.

Where there is nothing to say, a function returns an empty string.
"""

import dataclasses
import re
import time
from collections.abc import Sequence

from msgspec.structs import replace

from sevenup_cli.analysis.ranking import MIN_DEALS, Gap
from sevenup_cli.analysis.stage_standings import StageStandings, StandingsRow
from sevenup_cli.analysis.standings import Standings
from sevenup_cli.config.settings import Limits
from sevenup_cli.plan.model import Plan, PlannedBot
from sevenup_cli.referee.records import Record
from sevenup_cli.util.text import count, some_of
from sevenup_cli.util.values import MEGABYTE

WHAT_ELO_IS = "Elo is a rating of strength: a bot with 70 more beats the other in 60% of games."
_ENDINGS = {"stalemate": "in stalemate", "turn_limit": "at the turn limit"}
_WHAT_RANKS_ARE = "Ranks: the places that the bot could really have, allowing for luck."
_PATH = re.compile(
    r"""
    (?: (?<![\w<)\]}/.~]) | (?<=\\[nrt]) )  # A path starts a word, unlike the slash in 1/2, (1)/(2) or </b>.
    [~.]* /+ [\w.~@$%+-] [^'"]*             # It may hold spaces, so it runs to the end of its quotation.
    | (?<=[)\]}]) /[\w.-]+/ [^'"]*          # After a bracket, it takes a folder to tell it from a division.
    """,
    re.VERBOSE,
)
_QUOTED_OUTPUT = re.compile(r"""(?<!\w)(?!'(?:move|id|ready)')['"](?:.*['"]|.*)""", re.DOTALL)
"""From the first quotation mark to the last, apart from the protocol's own words."""


def headline(standings: Standings) -> str:
    """Say what was played, and how much of it."""
    plan = standings.plan
    played = count(len(plan.stages), "stage") if plan.has_stages else str(plan.stages[0].setup)
    parts = [played, _games_played(standings.games, standings.games_to_play), count(standings.deals, "deal")]
    return _titled(plan.name, ", ".join(parts))


def stage_headline(stage: StageStandings) -> str:
    return _titled(stage.name, stage_summary(stage))


def stage_summary(stage: StageStandings) -> str:
    """Say what a stage plays, how it counts, and how much of it is played."""
    parts = [str(stage.setup)]
    if stage.stage.top is not None:
        parts.append(f"the top {stage.stage.top}")
    elif stage.stage.weight != 1:
        parts.append(f"weight {stage.stage.weight:g}")
    if stage.stage.awaits_cut:
        parts.append("to be played once its bots are chosen")
    else:
        parts += [_games_played(stage.games, stage.games_to_play), count(stage.deals, "deal")]
    return ", ".join(parts)


def elo_legend(stage: StageStandings) -> str:
    """Say what Elo is, and what has the rating 0."""
    zero = f"Elo is measured from {stage.anchor.name}, which has 0." if stage.anchor else "The average Elo is 0."
    return f"{WHAT_ELO_IS} {zero}"


def legend(stage: StageStandings) -> str:
    """Say what the columns of a stage's standings mean, in their order."""
    sentences = [elo_legend(stage)]
    if any(row.elo_low is not None for row in stage.rows):
        sentences.append("Its true Elo probably lies in the 95% interval.")
    if any(row.rank_low for row in stage.rows):
        sentences.append(_WHAT_RANKS_ARE)
    sentences.append("Score: the share of its opponents that it beat, so 0.500 is average.")
    if stage.setup.rules.counts_points:
        sentences.append("Points: its average penalty points in a game. Fewer are better.")
    return " ".join(sentences)


def overall_legend(standings: Standings) -> str:
    """Say what the columns of the overall standings mean."""
    text = (
        "Under each stage is the share of that stage's bots that a bot can expect to beat, so 0.500 is average. "
        "Mean: the average over the stages that are open to all bots, counting each by its weight."
    )
    if any(row.rank_low for row in standings.rows):
        text += f" {_WHAT_RANKS_ARE}"
    before = "by Mean"
    for stage in standings.plan.stages:
        if stage.top:
            places, verb = (len(stage.finalists), "reached") if stage.finalists else (stage.top, "will reach")
            text += f" The top {places} {before} {verb} {stage.name}, which decides places 1 to {places}."
            before = f"in {stage.name}"
    return text


def unwon(results: Standings | StageStandings) -> str:
    """Say how many games nobody won, and why."""
    if not results.unwon:
        return ""
    endings = results.endings
    reasons = [f"{games:,} ended {_ENDINGS.get(one, f'in {one}')}" for one, games in endings.items() if one != "win"]
    if spoilt := _spoilt_by_forfeit(results):
        reasons.append(f"in {spoilt:,} a stand-in for a failed bot finished first")
    return (
        f"{count(results.unwon, 'game')} ({results.unwon / results.games:.1%}) had no winner: {some_of(reasons)}. "
        "Being ahead in such a game adds to a bot's score, but is not a win."
    )


def games_by_result(standings: Standings) -> dict[str, int]:
    """Return how many games were won, and how many ended in each other way, by a label for each."""
    games = {"Won": standings.games - standings.unwon, "A stand-in was first": _spoilt_by_forfeit(standings)}
    for ending, number in standings.endings.items():
        if ending != "win":
            games[ending.replace("_", " ").capitalize()] = number
    return {label: number for label, number in games.items() if number}


def left_out(standings: Standings) -> str:
    if not standings.plan.left_out:
        return ""
    return f"These bots could not start, and were left out: {', '.join(standings.plan.left_out)}."


def why_left_out(bot: PlannedBot) -> str:
    """Name the kind of problem for which a bot was left out. The problem itself is private to its entrant."""
    kinds = {"its build": "its build failed", "it plays only": "it does not support this game"}
    return next(
        (said for sign, said in kinds.items() if sign in bot.problem),
        "its files could not be read, or it did not start",
    )


def last_game(standings: Standings) -> str:
    """Say when the last game was played, if the run knows."""
    last_played = max(stage.sums.last_played for stage in standings.stages)
    if not last_played:
        return ""
    return time.strftime("The last game was played on %Y-%m-%d at %H:%M UTC.", time.gmtime(last_played))


def place_among(row: StandingsRow, rows: Sequence[StandingsRow]) -> str:
    """Return a rank with the number of bots that have one, as in `3 of 12`."""
    return f"{row.rank} of {sum(one.rank is not None for one in rows):,}"


def unranked_bots(standings: Standings) -> dict[str, str]:
    """Say why each bot that was entered has no place in the run, by its name."""
    reasons = {}
    for name, bot in standings.plan.bots.items():
        if bot.status == "left_out":
            reasons[name] = f"{name} was left out: {why_left_out(bot)}."
        elif not bot.has_place:
            reasons[name] = f"{name} was {bot.status}."
    return reasons


def series(standings: Standings) -> str:
    """Say where the run's latest series stands."""
    score = standings.series
    if score is None:
        return ""
    rounds = score.series.rounds
    if rounds:
        totals = ", ".join(f"{row.name} {score.points[row.name]:,}" for row in standings.rows)
        state = f"Total points after {score.games:,} of {count(rounds, 'round')}: {totals}."
    else:
        wins = ", ".join(f"{name} {score.wins[name]}" for name in standings.plan.bots)
        state = f"Best of {score.series.best_of} after {count(score.games, 'game')}: {wins}."
    if score.champion is not None:
        return f"{state} Winner: {score.champion}."
    if not score.is_over:
        return state
    if rounds:
        return f"{state} It is a tie between {some_of(score.leaders, most=12)}."
    return f"{state} It ends without a winner."


def verdict(leads: Sequence[Gap], is_final: bool, advises: bool = True) -> str:
    """Say who is first, and how sure that is. `leads` compares the first bot with each of the others.

    If it `advises`, it says how many more deals would settle a close lead. Only an organiser can act on that.
    """
    if not leads:
        return ""
    leader = leads[0].upper
    if all(gap.verdict == "too_few_deals" for gap in leads):
        return "Too few deals to say who is better."
    doubtful = [gap for gap in leads if gap.verdict != "separated"]
    if not doubtful:
        state = "wins" if is_final else "leads"
        others = ", and clearly ahead of all the others" if len(leads) > 1 else ""
        return f"{leader} {state}. It is ahead of {leads[0].lower}, by {_lead_text(leads[0])}{others}."
    rivals = [gap.lower for gap in doubtful]
    if all(gap.verdict == "identical" for gap in doubtful):
        return f"{some_of([leader, *rivals])} share first place: they did equally well on every deal."
    text = f"{leader} is first, but luck could explain its lead over {some_of(rivals)}."
    nearest = doubtful[0]
    if nearest.more_deals is not None and advises and is_final:
        more = f"About {nearest.more_deals:,} more deals for each table"
        return f"{text} {more} should show whether it is really better than {nearest.lower}."
    if nearest.more_deals or nearest.verdict == "too_few_deals" or nearest is not leads[0]:
        return text
    return f"{text} The top two may be equally good."


def advice_on_few_deals(stages: Sequence[StageStandings], leads: Sequence[Gap]) -> str:
    """Tell the organiser how to get a verdict, if these stages have too few deals for one."""
    if not leads or any(gap.verdict != "too_few_deals" for gap in leads):
        return ""
    if any(stage.games_to_play for stage in stages):
        return "Some games are still to be played."
    short = [stage for stage in stages if stage.stage.deals < MIN_DEALS]
    if not short or short[0].plan.closed:
        return ""
    if short[0].name:
        return f"Give {some_of(stage.name for stage in short)} {MIN_DEALS} deals or more."
    return f"Use --deals {MIN_DEALS} or more."


def gap_sentence(gap: Gap) -> str:
    """Whether two neighbours in a table really differ."""
    pair = f"{gap.upper} and {gap.lower}"
    if gap.across_cut:
        return f"In the games before the cut: {gap_sentence(dataclasses.replace(gap, across_cut=False))}"
    if gap.verdict == "separated":
        return f"{gap.upper} is ahead of {gap.lower}, by {_lead_text(gap)}."
    if gap.verdict == "identical":
        return f"{pair} did equally well on every deal."
    if gap.verdict == "too_few_deals":
        return f"{pair} have played too few deals to compare."
    return f"{pair} are so close that {'luck could explain the gap' if gap.more_deals else 'they may be equally good'}."


def improvement(row: StandingsRow) -> str:
    """Whether a version was really better than the one before."""
    change = row.improvement
    if change is None:
        return ""
    earlier = f"v{change.over}"
    if change.verdict == "too_few_deals" or change.margin is None:
        return f"too few deals to compare with {earlier}"
    opening = {"better": "better than", "worse": "worse than"}.get(change.verdict, "no clear change from")
    return f"{opening} {earlier} ({change.elo:+.1f} Elo, plus or minus {change.margin:.1f})"


def fault_summary(row: StandingsRow) -> str:
    """Sum up a bot's faults, as in `3 timeout, 1 crash, then 20 games lost without playing`."""
    parts = [f"{number:,} {kind}" for kind, number in row.fault_kinds.most_common()]
    if row.skipped:
        parts.append(f"then {count(row.skipped, 'game')} lost without playing")
    return ", ".join(parts)


def elo_text(elo: float | None) -> str:
    if elo is None:
        return "-"
    if round(elo) == 0:
        return "0"
    return f"{round(elo):+d}"


def interval_text(row: StandingsRow) -> str:
    if row.elo_low is None:
        return "-"
    return f"{elo_text(row.elo_low)} to {elo_text(row.elo_high)}"


def ranks_text(row: StandingsRow) -> str:
    """Return the range of ranks that the games support, such as `2-5`."""
    if row.rank_low is None or row.rank_high is None:
        return "-"
    return str(row.rank_low) if row.rank_low == row.rank_high else f"{row.rank_low}-{row.rank_high}"


def duration_text(seconds: float) -> str:
    """Write a time, as in `4.8 ms`, with a space that does not break."""
    if seconds >= 0.995:
        amount = seconds
        unit = "s"
    elif seconds >= 0.995e-3:
        amount = seconds * 1e3
        unit = "ms"
    else:
        amount = seconds * 1e6
        unit = "µs"
    decimals = 1 if amount < 9.95 else 0
    return f"{amount:,.{decimals}f}".removesuffix(".0") + f"\N{NO-BREAK SPACE}{unit}"


def limits(given: Limits) -> dict[str, object]:
    """Return the limits as a tournament file has them."""
    times = {name: f"{seconds:.12g}s" for name, seconds in vars(given).items() if "time" in name}
    return {**times, "memory": f"{given.memory / MEGABYTE:.15g}MB", "processes": given.processes}


def without_paths(text: str) -> str:
    """Return the cause of a fault, fit to publish: a path that the bot wrote becomes `[path]`."""
    return _PATH.sub("[path]", text)


def public_cause(text: str, bot: PlannedBot) -> str:
    """Return the cause of one of this bot's faults, fit to publish.

    The bot of a student may write their name or id, so whatever it wrote becomes `[text]`.
    """
    return without_paths(_QUOTED_OUTPUT.sub("[text]", text) if bot.person else text)


def with_public_causes(record: Record, plan: Plan, own_seat: int | None = None) -> Record:
    """Return a game with the cause of each fault fit to publish. That of `own_seat` is left as it is."""
    faults = []
    for fault in record.faults:
        bot = plan.bots.get(record.seats[fault.seat], PlannedBot())
        faults.append(fault if fault.seat == own_seat else replace(fault, detail=public_cause(fault.detail, bot)))
    return replace(record, faults=faults)


def _spoilt_by_forfeit(results: Standings | StageStandings) -> int:
    """Return the games that were played to a win, but have no winner: a stand-in went out first."""
    won = results.games - results.unwon
    return results.endings.get("win", 0) - won


def _titled(title: str, text: str) -> str:
    return f"{title}: {text}" if title else text


def _games_played(games: int, games_to_play: int) -> str:
    if games_to_play:
        return f"{games:,} of {count(games + games_to_play, 'game')}"
    return count(games, "game")


def _lead_text(gap: Gap) -> str:
    """Return a lead and its margin, with enough decimals that they do not read as equal."""
    decimals = 0 if gap.unit == "elo" else 3
    most_decimals = decimals + 2
    while decimals < most_decimals and f"{gap.size:.{decimals}f}" == f"{gap.margin:.{decimals}f}":
        decimals += 1
    unit = "Elo" if gap.unit == "elo" else "in mean score"
    return f"{gap.size:.{decimals}f} {unit}, plus or minus {gap.margin:.{decimals}f}"
