"""Checks a published folder against its proof, using nothing but that folder."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from sevenup_cli.analysis.overall import cut_after
from sevenup_cli.analysis.standings import Standings, standings_of
from sevenup_cli.audit.published_games import PublishedBatch, Schedule, checked_batches, record_in
from sevenup_cli.audit.published_standings import check_published_standings, published_file
from sevenup_cli.errors import CheckFailed, InputError
from sevenup_cli.plan.model import Plan, Stage
from sevenup_cli.referee.records import record_lines
from sevenup_cli.referee.series import Score
from sevenup_cli.runner.limits.cores import usable_cores
from sevenup_cli.storage.proof import GAMES, PROOF, Proof, read_proof
from sevenup_cli.util.files import no_such_path, shown
from sevenup_cli.util.hooks import SILENT, Advance, Hooks
from sevenup_cli.util.process_pool import in_order
from sevenup_cli.util.text import plain, quote

_GAMES_WORTH_A_WORKER = 10_000
_GAMES_IN_A_TASK = 200
_SHORTEST_GAME = 200
"""The bytes that a game takes at the very least, which its deck alone exceeds."""


class Audit(NamedTuple):
    """A folder that holds. `standings` were worked out from its games, and `games` counts them all.

    `was_announced` is set if the commitment was checked against one given from outside the folder. `digest` is the
    SHA-256 of the proof.
    """

    proof: Proof
    standings: Standings
    games: int
    was_announced: bool
    digest: str


def audit_folder(folder: Path, commitment: str | None = None, hooks: Hooks = SILENT) -> Audit:
    """Check the seed, every game and the standings. `commitment` is the one that was announced.

    Raises `CheckFailed` at the first thing that does not hold, and `InputError` if there is no proof to check.
    """
    announced = None if commitment is None else commitment.strip().lower()
    if announced is not None and not re.fullmatch("[0-9a-f]{64}", announced):
        raise InputError(
            f"--commitment: {quote(announced)} is not a commitment. Give all 64 of its hexadecimal digits."
        )
    if not folder.exists():
        raise InputError(no_such_path(folder))
    if not (folder / PROOF).is_file():
        raise InputError(
            f"{shown(folder)} has no {PROOF}, so it cannot be audited yet. At the end, 'sevenup publish --final' "
            "writes one, and closes the run for good."
        )

    text = (folder / PROOF).read_bytes()
    file = published_file(folder, GAMES)
    proof = read_proof(text, most_games=_GAMES_WORTH_A_WORKER + file.stat().st_size // _SHORTEST_GAME)
    plan = proof.plan
    actual = proof.plan.commitment
    if actual != proof.commitment:
        raise CheckFailed(f"the seed in {PROOF} does not match the commitment {quote(proof.commitment)} beside it.")
    if announced not in (None, actual):
        raise CheckFailed(f"the seed in {PROOF} does not match the announced commitment. Its commitment is {actual}.")
    check_fields(plan)
    expected = 0 if plan.series else plan.games
    workers = max(1, min(usable_cores(), expected // _GAMES_WORTH_A_WORKER))
    try:
        with hooks.progress(expected or None, 0, "games") as advance:
            batches = _until_the_series_ends(plan, Schedule(plan).batches_in(file))
            sums = in_order(partial(checked_batches, plan.seed), _tasks(plan, batches, advance), workers)
            standings = standings_of(plan, chain.from_iterable(sums), without=proof.without, anchor=proof.anchor)
    except (InputError, LookupError, ValueError) as error:  # A stranger's games may name a stage or a bot that is not.
        raise CheckFailed(f"the plan in {PROOF} does not fit the games: {plain(str(error))}") from None
    check_cuts(standings)
    games = sum(1 for _ in record_lines(file)) if plan.is_amended or plan.series else expected
    check_published_standings(folder, proof, standings)
    return Audit(proof, standings, games, announced is not None, hashlib.sha256(text).hexdigest())


def _until_the_series_ends(plan: Plan, batches: Iterable[PublishedBatch]) -> Iterator[PublishedBatch]:
    """Yield the batches as they come.

    A series has no fixed length, so its own score must say that they are all there.
    """
    if plan.series is None:
        yield from batches
        return
    score = Score(plan.series.house_rules)
    for batch in batches:
        (line,) = batch.lines
        yield batch
        if batch.key.block >= plan.series.starts[-1]:
            if score.is_over:
                raise CheckFailed(f"{line.where} comes after the end of the series.")
            score.add(record_in(line.line))
    if not score.is_over:
        raise CheckFailed(f"{GAMES}: the series is not over after its last game, so games are missing.")


def _tasks(
    plan: Plan, batches: Iterable[PublishedBatch], advance: Advance
) -> Iterator[list[tuple[Stage, PublishedBatch]]]:
    """Yield the batches with their stages, in portions that are worth sending to a worker."""
    # A worker needs a stage's rules and not its rosters, which can be large. A series has only one, of one table.
    stages = {one.key: one if plan.series else replace(one, rosters=()) for one in [*plan.superseded, *plan.stages]}
    task = []
    games = 0
    for batch in batches:
        task.append((stages[batch.key.table.stage_key], batch))
        games += len(batch.lines)
        advance(len(batch.lines) if batch.counts else 0)
        if games >= _GAMES_IN_A_TASK:
            yield task
            task = []
            games = 0
    yield task


def check_cuts(standings: Standings) -> None:
    """Raise `CheckFailed` unless the bots that played after each cut are those that the games before it chose."""
    plan = standings.plan
    for index, stage in enumerate(plan.stages):
        if stage.top is None:
            continue
        earned = cut_after(plan, standings.stages[:index], stage, standings.without).names
        finalists = [name for name in stage.finalists or () if name not in standings.without]
        # Leaving out a bot's games afterwards may change the finalists' order, but not who they are.
        is_in_order = finalists == earned or standings.without != plan.disqualified
        if set(finalists) != set(earned) or not is_in_order:
            raise CheckFailed(
                f"the cut for {plain(stage.name)} does not follow from the games: they put through "
                f"{plain(', '.join(earned))}, and not {plain(', '.join(finalists))}."
            )


def check_fields(plan: Plan) -> None:
    """Raise `CheckFailed` if a bot was kept out of a stage whose game it evidently supports."""
    for stage in plan.stages:
        alike = [other for other in plan.stages if other.setup == stage.setup]
        able = {bot_version.name for other in alike for bot_version in other.field}
        for name in plan.unseated(stage):
            if name in able:
                raise CheckFailed(plain(f"{name} should have played in the stage {stage.name}, but has no seat there."))
