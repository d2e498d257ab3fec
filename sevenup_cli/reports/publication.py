"""Writes the folder that an organiser puts on a static host."""

import hashlib
import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

import yaml
from msgspec.structs import replace

from sevenup_cli import __version__
from sevenup_cli.analysis.standings import Standings, read_standings
from sevenup_cli.errors import CheckFailed, InputError
from sevenup_cli.plan.model import Plan
from sevenup_cli.referee.records import from_lines, to_lines
from sevenup_cli.reports import wording
from sevenup_cli.reports.formats import json_text
from sevenup_cli.reports.page import LATEST, latest_script, report_page
from sevenup_cli.reports.standings_text import render
from sevenup_cli.storage import checksums, outputs
from sevenup_cli.storage.proof import GAMES, PAGE, PROOF, STANDINGS_CSV, STANDINGS_JSON, proof_fields
from sevenup_cli.storage.store import Store, checked_store, folder_of, read_store, write_store
from sevenup_cli.tournament import run_folder
from sevenup_cli.util.files import RUN_DATABASE, read_prefix, replace_file, replacing, shown
from sevenup_cli.util.hooks import Warn
from sevenup_cli.util.text import count

_CHOSEN_SEED = (
    "this run's seed was set by hand. A new run with the same seed repeats its deals, which are now public, so never "
    "use that seed again."
)
_NO_FAULTS = b'"faults":[]'
RULES = "rules.yaml"
_LAST_PAGE = "last-published.html"
"""The run's own copy of its page. By this, links keep working even if each publication goes into an empty folder."""


def publish_run(
    run: Path,
    out: Path,
    warn: Warn,
    *,
    final: bool = False,
    games: bool = True,
    without: Collection[str] = (),
    anchor: str | None = None,
) -> list[str]:
    """Write a run's page, standings, rules and games into the folder `out`. Returns the names of the files.

    With `final`, the run is first closed to further games, and the proof is written too. Raises `InputError` if that
    cannot be done yet, and `CheckFailed` if games are damaged. If writing fails, the files in `out` stay as they were.
    """
    if final and not games:
        raise InputError("--final needs the games, which an audit checks. Leave out --no-games.")
    with read_store(run) as store:
        folder = folder_of(run)
        _check_folder(out, folder, final, store.plan().commitment)
        if lost := [damage for damage in store.check() if damage.loses_games]:
            raise CheckFailed(f"nothing was published, since the run is damaged. {lost[0]}")
        read_standings(store, without=without, anchor=anchor)  # A mistyped name must not cost the closing of the run.
    if final and not store.plan().closed:
        _close(run, folder, warn)
    with read_store(run) as store:
        standings = read_standings(store, without=without, anchor=anchor)
        files: dict[str, Iterable[bytes]] = {
            STANDINGS_JSON: [render(standings, "json").encode()],
            STANDINGS_CSV: [render(standings, "csv").encode()],
            RULES: [rules_file(store.plan())],
        }
        if games:
            files[GAMES] = _public_games(store)
        if final:
            files[PROOF] = [json_text(proof_fields(store.plan(), standings.without, standings.anchor)).encode()]
        stamp = _stamp(standings, files)
        earlier_pages = [out / PAGE, folder / _LAST_PAGE]
        markup = report_page(store, standings, list(files), earlier_pages=earlier_pages, stamp=stamp)
        page = checksums.with_comment(markup.encode())
        files = {PAGE: [page], **files, LATEST: [latest_script(stamp)]}  # Open pages reload once the last is in place.
        with ExitStack() as stack:  # No file takes the place of an old one until all are written.
            sums = {name: checksums.Checksum() for name in files}
            for name, parts in reversed(files.items()):
                stream = stack.enter_context(replacing(out / name))
                for part in parts:
                    stream.write(part)
                    sums[name].add(part)
                stream.flush()
            for name in files:
                checksums.record(out / name, str(sums[name]))
    if run.is_dir() or run.name == RUN_DATABASE:
        with suppress(OSError):  # A run may be published from a folder that cannot be written.
            replace_file(folder / _LAST_PAGE, page)
    if not games:
        (out / GAMES).unlink(missing_ok=True)  # An earlier one would not fit these standings.
    if standings.plan.seed_is_chosen:
        warn(_CHOSEN_SEED)
    return list(files)


def _stamp(standings: Standings, file_names: Iterable[str]) -> str:
    """Return a short hash that changes whenever a publication has something new to show."""
    parts = [render(standings, "json"), str(len(standings.plan.changes)), __version__, *file_names]
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:16]


def rules_file(plan: Plan) -> bytes:
    """Return a tournament file for `--config`, with no seed, path or bot."""
    stages: list[dict[str, object]] = [
        {"variant": stage.variant, "players": stage.players, "rules": stage.setup.chosen_rules}
        | {"limits": wording.limits(stage.full_limits)}
        for stage in plan.stages
    ]
    named = [{"name": stage.name} | settings for stage, settings in zip(plan.stages, stages, strict=True)]
    fields = {"stages": named} if plan.has_stages else stages[0]
    if any(version.packages for bot in plan.bots.values() for version in bot.versions):
        fields = {**fields, "fetch": True}
    heading = f"# The rules and limits of a Seven Up run. Try: sevenup validate YOUR_BOT --config {RULES}\n"
    return (heading + yaml.safe_dump(fields, sort_keys=False, allow_unicode=True)).encode()


def _check_folder(out: Path, folder: Path, final: bool, commitment: str | None) -> None:
    if folder.resolve().is_relative_to(os.path.realpath(out)):
        raise InputError(
            f"--out: {shown(out)} holds the run itself, and publishing it would give the seed away. "
            "Name a folder of its own."
        )
    outputs.check_folder(out)
    outputs.check_public(out)
    outputs.check_file(out / RULES, outputs.RULES)
    outputs.check_file(out / PAGE, outputs.REPORT)
    outputs.check_file(out / LATEST, outputs.LATEST)
    outputs.check_files(out / STANDINGS_JSON, outputs.STANDINGS, [out / name for name in (STANDINGS_CSV, GAMES, PROOF)])
    if (out / PROOF).exists() and f'"{commitment}"' not in read_prefix(out / PROOF, out):
        raise InputError(f"--out: {shown(out)} holds the final results of another run. Name another folder.")
    if not final and (out / PROOF).exists():
        raise InputError(
            f"--out: {shown(out)} holds final results, whose proof would no longer fit. "
            "Add --final, or name another folder."
        )


def _close(run: Path, folder: Path, warn: Warn) -> None:
    """Close a finished run. This comes before the proof is written, so no game is ever played on a public seed."""
    if not run.is_dir() and run.name != RUN_DATABASE:
        raise InputError(f"--final closes the run, so it needs the run's folder, and not a copy of its {RUN_DATABASE}.")
    with run_folder.locked(folder):
        with checked_store(folder) as checked:
            assert checked is not None
            _check_finished(checked, read_standings(checked))
        with write_store(folder, checked, warn) as store:
            plan = (
                replace(store.plan(), closed=True)
                .salted()
                .with_change("closed", "The run was closed, and its seed was published.")
            )
            store.save_plan(plan)


def _check_finished(store: Store, standings: Standings) -> None:
    """Refuse to close a run that lacks games.

    An audit would fail for any scheduled game that is missing, even one that no longer counts.
    """
    missing = 0 if standings.series else store.plan().games - store.games()
    if missing > 0 or not standings.is_complete:
        lack = f"lacks {count(missing, 'game')}" if missing > 0 else "is not finished"
        fix = "Resume it first, or publish without --final."
        if held_back := store.plan().held_back:
            fix += (
                f" If a resume cannot play the games of {', '.join(held_back)}, fix each such entry or take it out "
                "of the file, and add --update."
            )
        raise InputError(f"--final closes the run permanently, but it {lack}. {fix}")


def _public_games(store: Store) -> Iterator[bytes]:
    """Yield the games as they are exported, but with each fault's cause fit to publish."""
    for lines in store.lines():
        if lines.count(_NO_FAULTS) == lines.count(b"\n"):
            yield lines
            continue
        yield to_lines([wording.with_public_causes(record, store.plan()) for record in from_lines(lines)])
