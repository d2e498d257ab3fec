"""The standings of a run, with their notes, from its plan and the tallies of its batches. No game is read.

Notes are published, so they hold nothing private.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from sevenup_cli.analysis.overall import Cut, Order, cut_after, overall_order, total_rows
from sevenup_cli.analysis.ranking import Gap
from sevenup_cli.analysis.stage_standings import (
    StageStandings,
    StageSums,
    StandingsRow,
    add_up,
    stage_standings,
    with_former_versions,
)
from sevenup_cli.errors import InputError
from sevenup_cli.plan.model import Plan
from sevenup_cli.referee.series import Score
from sevenup_cli.storage.store import Store, Stored
from sevenup_cli.util import values
from sevenup_cli.util.system import system
from sevenup_cli.util.text import count, plain, some_of


@dataclass(frozen=True, repr=False)
class Standings:
    """Who stands where in a run, and how sure that is.

    - `rows` holds the current bots, best first. In a run with stages this is the overall order, which has no Elo.
    - `gaps` compares each row with the next, and `leads` compares the first with each of the others.
    - `stages` holds each stage's own table. A run without stages has one.
    - `without` names the bots whose games are left out, and `anchor` the bot that was to have the rating 0.
    - `notes` are for every reader, and `organisers_notes` tell of a busy machine that caused no timeout.
    - `series` is the score of the run's latest series, if it is one.
    """

    plan: Plan
    rows: list[StandingsRow]
    gaps: list[Gap]
    leads: list[Gap]
    stages: list[StageStandings]
    notes: list[str]
    without: list[str]
    anchor: str | None
    series: Score | None

    @property
    def games(self) -> int:
        return sum(stage.games for stage in self.stages)

    @property
    def deals(self) -> int:
        return sum(stage.deals for stage in self.stages)

    @property
    def unwon(self) -> int:
        """The number of games that nobody won."""
        return sum(stage.unwon for stage in self.stages)

    @property
    def endings(self) -> dict[str, int]:
        """How many games ended in each way, commonest first."""
        return dict(sum((stage.sums.endings for stage in self.stages), Counter[str]()).most_common())

    @property
    def games_to_play(self) -> int:
        """How many scheduled games are still missing. A series has no schedule."""
        if self.series:
            return 0
        return sum(stage.games_to_play for stage in self.stages)

    @property
    def is_complete(self) -> bool:
        if self.series:
            return self.series.is_over
        return not self.plan.stage_awaiting_cut and not self.games_to_play

    @property
    def organisers_notes(self) -> list[str]:
        return list(_on_the_machine(self.stages, for_readers=False))

    @property
    def history(self) -> list[StandingsRow]:
        """A row for every version that played, and for each current one."""
        if not self.plan.has_stages:
            return self.stages[0].history
        played = {row.bot_version for stage in self.stages for row in stage.history}
        former = total_rows(sorted(played - {row.bot_version for row in self.rows}), self.stages)
        for row in former:
            row.is_current = False
        return with_former_versions(self.rows, former)

    def stage(self, name: str) -> StageStandings:
        """Return the table of one stage. Raises `InputError` if there is no such stage."""
        if not self.plan.has_stages:
            raise InputError("--stage: this run has no stages. Leave the flag out.")
        by_name = {stage.name: stage for stage in self.stages}
        return by_name[values.named(name, by_name, "--stage: this run has no stage")]


def read_standings(store: Store, *, without: Iterable[str] = (), anchor: str | None = None) -> Standings:
    """Return the standings of a stored run, with a note on any damage that was met. See `standings_of`."""
    standings = standings_of(store.plan(), store.counted(), without=without, anchor=anchor)
    return replace(standings, notes=[*notes_on_damage(store.damaged), *standings.notes])


def standings_of(
    plan: Plan, batches: Iterable[Stored], *, without: Iterable[str] = (), anchor: str | None = None
) -> Standings:
    """Return the standings after these batches, which are read once and may come in any order.

    Every game in which one of the bots `without` sat is left out, as are those of the plan's disqualified bots.
    `anchor` overrides the plan's. Raises `InputError` if the run has no bot of such a name, or if leaving out those
    games would change a cut or empty a stage.
    """
    meant = {values.named(name, plan.bots, "--without: this run has no bot") for name in without}
    asked_without = sorted(meant - set(plan.disqualified))
    if anchor is not None:
        anchor = values.named(anchor, plan.bots, "--anchor: this run has no bot")
    left_out = sorted([*asked_without, *plan.disqualified])
    anchor = anchor or plan.anchor

    sums, latest_series = add_up(plan, batches, left_out)
    stages = [stage_standings(plan, *pair, left_out, anchor) for pair in zip(plan.stages, sums, strict=True)]
    cuts = [
        cut_after(plan, stages[:index], stage, left_out)
        for index, stage in enumerate(plan.stages)
        if stage.finalists is not None
    ]
    if asked_without:
        _check_the_run_survives(plan, stages, cuts, asked_without)
    if plan.has_stages:
        order = overall_order(plan, stages, left_out)
    else:
        order = Order(stages[0].rows, stages[0].gaps, stages[0].leads)
    for cut in cuts:
        _widen_across(cut, order.rows)
    notes = list(_on_the_machine(stages, for_readers=True))
    notes += [*_on_the_plan(plan, left_out), *_on_the_stages(stages, left_out)]
    notes += [cut.warning for cut in cuts if cut.too_close]
    series = _series_score(plan, latest_series)
    if series and series.series.rounds:
        _rank_by_total_points(order.rows, series)
    for row in order.rows:
        if not row.games:
            row.rank = row.rank_low = row.rank_high = row.expected_score = None
    return Standings(plan, order.rows, order.gaps, order.leads, stages, notes, left_out, anchor, series)


def _widen_across(cut: Cut, rows: Sequence[StandingsRow]) -> None:
    """Extend the range of ranks of each bot that luck may have put on the wrong side of a cut."""
    if not cut.too_close:
        return
    furthest_ranks = cut.lucky | cut.unlucky
    for row in rows:
        furthest = furthest_ranks.get(row.name)
        if furthest and row.rank_low and row.rank_high:
            row.rank_low = min(row.rank_low, furthest)
            row.rank_high = max(row.rank_high, furthest)


def _check_the_run_survives(
    plan: Plan, stages: Sequence[StageStandings], cuts: Sequence[Cut], without: Collection[str]
) -> None:
    """Refuse to leave out bots if the games that remain are not those that would have been played."""
    refusal = f"--without {some_of(list(without))}"
    flags = system.shell_line([word for name in without for word in ("--disqualify", name)])
    offer = f"To play again from that cut, keeping every stored game:\n  sevenup tournament CONFIG --out RUN {flags}"
    for cut in cuts:
        before = set(plan.stage(cut.stage).finalists or ()) - set(without)
        changes = []
        if gained := [name for name in cut.names if name not in before]:
            changes.append(f"{some_of(gained)} would go through")
        if lost := sorted(before - set(cut.names)):
            changes.append(f"{some_of(lost)} would not go through")
        if changes:
            raise InputError(f"{refusal} would change the cut for {cut.stage}: {', and '.join(changes)}. {offer}")
    for stage in stages:
        if stage.games or not stage.sums.games_left_out:
            continue
        if stage.stage.top is not None:
            raise InputError(f"{refusal} would leave {stage.name} with no games. {offer}")
        raise InputError(
            f"{refusal} would leave {stage.name or 'the run'} with no games, since no table played without it. "
            "Play a new run among the other bots."
        )


def _series_score(plan: Plan, sums: StageSums) -> Score | None:
    if plan.series is None:
        return None
    score = Score(plan.series.house_rules)
    score.games = sums.games
    for row in sums.rows.values():
        score.wins[row.name] += row.wins
        if row.games_for_points:
            score.points[row.name] += row.total_points
    return score


def _rank_by_total_points(rows: list[StandingsRow], score: Score) -> None:
    """Rank the bots by their total points. A series of rounds is decided by its score sheet, and not by ratings."""
    rows.sort(key=lambda row: score.points[row.name])
    for row in rows:
        row.rank = 1 + sum(total < score.points[row.name] for total in score.points.values())
        row.rank_low = row.rank_high = None


_ABOUT_THE_MACHINE = {
    "busy": "The machine was busy during {games}. Bots were not charged for waiting for a core.",
    "shared_core": "The run could not get cores of its own during {games}, so bots shared them with other work.",
    "wall_clock": (
        "Bots were timed by the wall clock alone during {games}, since the system cannot measure waiting for a core. "
        "Other work on the machine may have caused timeouts."
    ),
}
_MOST_DAMAGE_LISTED = 3


def notes_on_damage(damage: Sequence[Exception]) -> list[str]:
    """Return the first few of the faults that were found in the run's database."""
    notes = list(dict.fromkeys(map(str, damage)))
    unlisted = len(notes) - _MOST_DAMAGE_LISTED
    if unlisted > 0:
        notes[_MOST_DAMAGE_LISTED:] = [f"The run is damaged in {count(unlisted, 'more place')}."]
    return notes


def _on_the_machine(stages: Sequence[StageStandings], for_readers: bool) -> Iterator[str]:
    """Yield the notes on the machine, either for every reader or for the organiser alone.

    Readers get those under which a bot ran out of time, since only those can have changed a result. The organiser
    gets the others, apart from the one on the wall clock, which is true of every run on some systems.
    """
    timed_out_under = {condition for stage in stages for condition in stage.sums.timed_out_under}
    wanted = timed_out_under if for_readers else _ABOUT_THE_MACHINE.keys() - timed_out_under - {"wall_clock"}
    games_under = sum((stage.sums.machine for stage in stages), Counter[str]())
    all_games = count(sum(stage.games for stage in stages), "game")
    for condition, sentence in _ABOUT_THE_MACHINE.items():
        if games_under[condition] and condition in wanted:
            yield sentence.format(games=f"{games_under[condition]:,} of {all_games}")


def _on_the_plan(plan: Plan, without: Collection[str]) -> Iterator[str]:
    for change in plan.logged("amended"):
        yield plain(f"{change.when[:10]}: {change.text}")
    if plan.superseded:
        yield "The settings were corrected. Games under the old settings do not count."
    for name in plan.benchmarks:
        if name not in without:
            yield f"{name} is a benchmark: it plays for comparison, and has a rating but no rank."
    for name in plan.held_back:
        if name not in without:
            version = plan.bot_version(name).version
            yield f"The latest submission of {name} could not play, so it stays at version {version}."
    withdrawn = [name for name, bot in plan.bots.items() if bot.versions and not bot.has_place and name not in without]
    if withdrawn:
        yield f"Withdrawn, and no longer ranked: {', '.join(withdrawn)}. Their games still count towards the ratings."
    if plan.disqualified:
        yield f"Disqualified: {', '.join(plan.disqualified)}. The games that they played in do not count."
    if omitted := [name for name in without if name not in plan.disqualified]:
        yield f"These standings are without {', '.join(omitted)}. The games that they played in do not count."


def _on_the_stages(stages: Sequence[StageStandings], without: Collection[str]) -> Iterator[str]:
    for one in stages:
        if one.unlinked and not one.games_to_play:  # A stage that is still being played is expected to have some.
            where = f" in {one.name}" if one.name else ""
            yield (
                f"No chain of games{where} links {some_of(one.unlinked, most=10)} to the other bots, "
                "so the order between them and the rest means nothing."
            )
    for one in stages:
        if one.stage.top and (former := sorted({row.name for row in one.former} - {row.name for row in one.rows})):
            yield f"The cut for {one.name} was made again. Games against {some_of(former)} still count there."
    for one in stages:
        absent = [name for name in one.plan.unseated(one.stage) if name not in without]
        if absent and one.name and not one.stage.awaits_cut:
            yield f"Scored 0 in {one.name}, for not supporting its game: {some_of(absent, most=10)}."
