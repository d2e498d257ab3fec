"""Checks a published folder against its proof, using nothing but that folder, and says what that shows."""

import csv
import hashlib
import io
import json
import re
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import asdict
from functools import partial
from itertools import chain, zip_longest
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from sevenup_cli import __version__
from sevenup_cli.analysis.overall import cut_after
from sevenup_cli.analysis.standings import Standings, standings_of
from sevenup_cli.errors import CheckFailed, InputError
from sevenup_cli.referee.records import record_lines, without_nulls
from sevenup_cli.referee.series import Score
from sevenup_cli.reports.formats import filled
from sevenup_cli.reports.standings import render
from sevenup_cli.runner.limits.cores import usable_cores
from sevenup_cli.storage.plan import Plan, Stage
from sevenup_cli.storage.proof import GAMES, PAGE, PROOF, STANDINGS_CSV, STANDINGS_JSON, Proof, read_proof
from sevenup_cli.tournament.audit import PublishedBatch, Schedule, checked_batches, record_in
from sevenup_cli.util.files import no_such_path, shown
from sevenup_cli.util.hooks import SILENT, Advance, Hooks
from sevenup_cli.util.process_pool import in_order
from sevenup_cli.util.text import count, plain, quote, shorten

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
            f"{shown(folder)} has no {PROOF}, so it cannot be audited. Only 'sevenup publish --final' writes one."
        )

    text, file = (folder / PROOF).read_bytes(), _published(folder, GAMES)
    proof = read_proof(text, most_games=_GAMES_WORTH_A_WORKER + file.stat().st_size // _SHORTEST_GAME)
    plan, actual = proof.plan, proof.plan.commitment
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
    games = sum(1 for _ in record_lines(file)) if plan.logged("amended") or plan.series else expected
    _check_published_standings(folder, proof, standings)
    return Audit(proof, standings, games, announced is not None, hashlib.sha256(text).hexdigest())


def _published(folder: Path, name: str) -> Path:
    if not (folder / name).is_file():
        raise CheckFailed(f"{shown(folder)} lacks {name}. Fetch every published file.")
    return folder / name


def _until_the_series_ends(plan: Plan, batches: Iterable[PublishedBatch]) -> Iterator[PublishedBatch]:
    """The batches as they come. A series has no fixed length, so its own score must say that they are all there."""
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
    """The batches with their stages, in portions that are worth sending to a worker."""
    # A worker needs a stage's rules and not its rosters, which can be large. A series has only one, of one table.
    stages = {one.key: one if plan.series else replace(one, rosters=()) for one in [*plan.superseded, *plan.stages]}
    task, games = [], 0
    for batch in batches:
        task.append((stages[batch.key.table.stage_key], batch))
        games += len(batch.lines)
        advance(len(batch.lines) if batch.counts else 0)
        if games >= _GAMES_IN_A_TASK:
            yield task
            task, games = [], 0
    yield task


def _check_published_standings(folder: Path, proof: Proof, standings: Standings) -> None:
    is_this_version = proof.written_by == __version__
    # Another version may have worded its notes otherwise. The verdict shows the right ones in any case.
    notes = standings.notes if is_this_version else []
    as_json, as_csv = (_published(folder, name).read_bytes() for name in (STANDINGS_JSON, STANDINGS_CSV))
    try:
        check_json(standings, as_json, notes)
        check_csv(standings, as_csv, notes)
    except CheckFailed as error:
        if is_this_version:
            raise
        raise CheckFailed(
            f"{error} They were published with sevenup {quote(proof.written_by)}, so try that version too."
        ) from None


_NOTES = "notes"
_LONGEST_VALUE = 100
_LONGEST_NOTE = 300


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
        able = {entry.name for other in alike for entry in other.field}
        for name in plan.unseated(stage):
            if name in able:
                raise CheckFailed(plain(f"{name} should have played in the stage {stage.name}, but has no seat there."))


def check_json(standings: Standings, published: bytes, notes: Sequence[str]) -> None:
    """`notes` must be among those published. Others may be there too, since no game tells of the machine."""
    try:
        found = json.loads(published, object_pairs_hook=without_nulls)
    except (CheckFailed, ValueError, RecursionError) as error:
        raise CheckFailed(f"{STANDINGS_JSON} is not JSON: {plain(str(error)).rstrip('.')}.") from None
    if not isinstance(found, dict):
        raise CheckFailed(f"{STANDINGS_JSON} is not a JSON object.")
    right = msgspec.json.decode(render(standings, "json"))
    found_notes = found.pop(_NOTES, None)
    del right[_NOTES]
    _compare(STANDINGS_JSON, found, right, "")
    _check_notes(STANDINGS_JSON, found_notes if isinstance(found_notes, list) else [], notes)


def check_csv(standings: Standings, published: bytes, notes: Sequence[str]) -> None:
    try:
        found_rows = _csv_rows(published.decode(errors="replace"))
    except csv.Error as error:
        raise CheckFailed(f"{STANDINGS_CSV} is not CSV: {plain(str(error))}.") from None
    header, *right_rows = _csv_rows(render(standings, "csv"))
    if found_rows[:1] != [header]:
        raise CheckFailed(f"{STANDINGS_CSV}:1: its columns should be {', '.join(header)}.")
    no_row: list[str] = []
    for line, rows in enumerate(zip_longest(found_rows[1:], right_rows, fillvalue=no_row), 2):
        where = f"{STANDINGS_CSV}:{line}"
        found, right = (dict(zip_longest(header, row)) for row in rows)
        found_notes, _ = found.pop(_NOTES), right.pop(_NOTES)
        _compare(where, found, right, "")
        _check_notes(where, found_notes or "", notes)


def _csv_rows(text: str) -> list[list[str]]:
    return [row for row in csv.reader(io.StringIO(text, newline="")) if row]


def _check_notes(where: str, found: Container[str], notes: Sequence[str]) -> None:
    for note in notes:
        if note not in found:
            raise CheckFailed(f"{where}: a note that follows from the plan is missing: {quote(note, _LONGEST_NOTE)}")


def _compare(where: str, found: object, right: object, path: str, bot: str = "") -> None:
    """Raise `CheckFailed` at the first value that differs.

    `path` leads to these two, as in `standings[0].elo`. `bot` is the bot whose row they should be in, if any.
    """
    if isinstance(found, dict) and isinstance(right, dict):
        if {"name", "rank"} <= right.keys():
            bot = str(right["name"])
        for key in {**right, **found}:
            _compare(where, found.get(key), right.get(key), f"{path}.{key}".removeprefix("."), bot)
    elif isinstance(found, list) and isinstance(right, list):
        for index, (found_item, right_item) in enumerate(zip_longest(found, right)):
            _compare(where, found_item, right_item, f"{path}[{index}]", bot)
    elif found != right:
        difference = f"{shorten(path, _LONGEST_VALUE)} is {_json(found)}, but should be {_json(right)}"
        if bot:
            difference += f", in the row of {bot}"
        raise CheckFailed(f"{where}: the standings do not follow from the games: {plain(difference)}.")


def _json(value: object) -> str:
    return shorten(json.dumps(value, separators=(",", ":")), _LONGEST_VALUE)


_WIDTH = 100
_LONGEST_CHANGE = 200


def verdict(audit: Audit) -> str:
    changes = [f"{change.when} {shorten(change.text, _LONGEST_CHANGE)}" for change in audit.proof.plan.changes]
    rows = audit.standings.rows
    sections = {
        "The audit passed, for the plan that the organiser published:": _proved(audit),
        "The plan that it checked, which you should compare with what was announced:": _played(audit),
        "The order that follows from those games:": [", ".join(f"{row.rank}. {row.name}" for row in rows)],
        "Notes that follow from that plan:": audit.standings.notes,
        "It cannot prove:": _unproved(audit),
        "The organiser's log of changes to the plan:": changes,
    }
    paragraphs = [
        "\n".join([heading, *(filled(item, "- ", _WIDTH) for item in items)])
        for heading, items in sections.items()
        if items
    ]
    paragraphs.append(
        "To check your own bot's moves, feed it one of its games:\n"
        f"  sevenup replay {GAMES} --game ID --bot YOUR_BOT --seat N"
    )
    return "\n\n".join(paragraphs)


def _proved(audit: Audit) -> list[str]:
    which = "announced commitment" if audit.was_announced else "commitment"
    proved = [
        f"The seed matches the {which} {audit.proof.commitment}.",
        f"No scheduled game is missing or repeated, among {count(audit.games, 'game')}.",
        "Every deck, seating and stand-in's move follows from the seed, and every move is legal.",
    ]
    plan = audit.proof.plan
    if plan.has_cut:
        proved.append("Each cut follows from the games before it.")
    left_out = ", ".join(audit.standings.without)
    games = f"the games, leaving out those of {left_out}" if left_out else "the games"
    if set_aside := 0 if plan.series else audit.games - plan.games:
        proved.append(
            f"Among them, amendments have set aside {count(set_aside, 'game')}, which may not be all there were."
        )
    proved.append(f"{STANDINGS_JSON} and {STANDINGS_CSV} follow from {games}.")
    return proved


def _played(audit: Audit) -> list[str]:
    """A line for each stage, with all that decides which of its games count."""
    plan = audit.proof.plan
    lines = []
    for stage in plan.stages:
        if plan.series:
            rules = plan.series.house_rules
            size = count(rules.rounds, "round") if rules.rounds else f"best of {rules.best_of}"
        else:
            size = f"{stage.schedule}, {count(plan.tables_in(stage), 'table')} of {count(stage.deals, 'deal')}"
        if stage.retired_games:
            size += f", and {count(stage.retired_games, 'game')} at tables that no longer play"
        if stage.top:
            size += f", for the top {stage.top}"
        elif stage.name:
            size += f", weight {stage.weight!r}".removesuffix(".0")
        title = f"{stage.name}: " if stage.name else ""
        seated = ", ".join(name if version == 1 else f"{name} (version {version})" for name, version in stage.field)
        limits = ", ".join(f"{name} {value:.10g}" for name, value in asdict(stage.full_limits).items())
        edition = f" Edition {stage.edition}." if stage.edition > 1 else ""
        lines.append(f"{title}{stage.setup}; {size}. Seated: {seated}. Limits: {limits}.{edition}")
    if audit.standings.anchor:
        lines.append(f"The rating of {audit.standings.anchor} is 0.")
    return [*lines, f"Everyone should be shown the same {PROOF}, whose SHA-256 is {audit.digest}."]


def _unproved(audit: Audit) -> list[str]:
    plan = audit.proof.plan
    unproved = []
    if [change.kind for change in plan.changes[:2]] != ["committed", "began"]:  # As in a run of format 1.
        unproved.append("That the seed was fixed before the games. This run began without a commitment.")
    elif not audit.was_announced:
        unproved.append(
            "That the seed was fixed before entries closed. For that, give the commitment that was announced "
            "beforehand, with --commitment HASH."
        )
    unproved.append(
        "That this is the plan that was announced or played. The commitment covers only the seed, so bots, deals or "
        "stages could have been taken out afterwards, together with their games."
    )
    for stage in plan.stages:
        if names := plan.unseated(stage):
            unproved.append(f"That these bots really do not support {stage.name}, and so scored 0: {', '.join(names)}.")
    unproved += [
        "That the bots really chose these moves and made these faults, or that the code was what was handed in.",
        "That the seed was kept secret. Someone who knew it could see every hand, and rename or resubmit a bot until "
        "it got good cards.",
    ]
    if plan.cancelled_games:
        unproved.append(f"Anything about the games that were cancelled or discarded: {plan.cancelled_games:,} in all.")
    unproved.append(f"That {PAGE} shows the same standings, or that any note on the machine is true.")
    return unproved
