"""`sevenup validate`."""

import os
from collections.abc import Sequence
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import click

from sevenup_cli.bots.languages import MANIFEST_NAMES
from sevenup_cli.bots.spec import ListedBot
from sevenup_cli.bots.words import bots_from_words, distinct
from sevenup_cli.cli import console, options
from sevenup_cli.config.tournament_file import SCALARS
from sevenup_cli.errors import CheckFailed
from sevenup_cli.reports import validation_report
from sevenup_cli.storage import outputs
from sevenup_cli.util import values
from sevenup_cli.util.files import is_archive, replace_file, shown
from sevenup_cli.util.hooks import Warn
from sevenup_cli.util.text import plain
from sevenup_cli.validation.changes import changes_since
from sevenup_cli.validation.checks import Check, Verdict, validate_bots
from sevenup_cli.validation.terms import DEFAULT_DEALS, Terms

_VARIANT_HELP = "Try only this game.  [default: each that the bot lists, or else holdup]"


@click.command()
@click.argument(
    "words", metavar="BOT...", type=options.BOT, nargs=-1, required=True, callback=options.drop_ignored_files
)
@click.option("--changed-since", "revision", metavar="REV", help="Check only the bots that differ from this commit.")
@options.config
@click.option("--players", type=options.COUNT, help="Try only a table with this many seats.")
@click.option(
    "--min-score",
    type=options.Parsed("X", lambda text: values.number(text, 0, 1)),
    help="The score needed against random, whose own is 0.5.",
)
@click.option(
    "--deals",
    type=options.Parsed("N", SCALARS["batch_deals"]),
    help=f"Also play this many against random.  [default: none, or {DEFAULT_DEALS} for --min-score]",
)
@options.playing_with(_VARIANT_HELP)
@options.fetch
@click.option("--out", type=options.PATH, metavar="DIR", help="Keep each bot's games and stderr here.")
@click.option("--junit", type=options.PATH, metavar="FILE", help="Also write a JUnit XML report.")
@options.formats("json", "markdown", "github")
def validate(words: tuple[str, ...], revision: str | None, junit: Path | None, form: str, **flags: Any) -> None:
    """Check submissions, and say what to fix.

    Each bot is built, started and played at the tables that it supports. The seed is fixed, so the games are the
    same every time. Exits 1 if any check fails.

    \b
    Examples:
      sevenup validate ./mine
      sevenup validate submissions/* --config league.yaml --junit report.xml
      sevenup validate submissions/* --changed-since origin/main
    """
    if junit:
        outputs.check_private(junit, "--junit")
        outputs.check_file(junit, outputs.JUNIT, "--junit")
    asked = options.take(flags, Terms)
    terms = Terms.of(overrides=options.overrides(**flags), **asked)
    is_text = form in ("text", "github")
    is_alone = len(words) == 1
    if revision is None:
        bots = distinct(bots_from_words(words, terms.config.variant, options.unpack))
    else:
        words, bots = _changed(words, revision, terms, console.say if is_text else console.note)

    def print_check(check: Check) -> None:
        """Print a check as soon as it ends. A slow bot's author then sees where the time goes."""
        if is_text and is_alone:
            heading = f"Bot {bots[0].name}\n" if check.name == "manifest" else ""
            console.say(heading + validation_report.check_text(check))

    verdicts = []
    for verdict in validate_bots(words, bots, terms, console.warn, print_check):
        verdicts.append(verdict)
        if is_text and not is_alone:
            console.say(validation_report.verdict_text(verdict))
    if junit:
        replace_file(junit, validation_report.as_junit(verdicts))
    _print_result(verdicts, form)
    if not all(verdict.passed for verdict in verdicts):
        click.get_current_context().exit(CheckFailed.exit_code)


def _changed(words: Sequence[str], revision: str, terms: Terms, say: Warn) -> tuple[tuple[str, ...], list[ListedBot]]:
    """Return the words and the bots whose files have changed. A bot outside the repository may have, and so is kept."""
    top, files = changes_since(revision)
    gone = {path for file in files for path in (file, *file.parents) if not os.path.lexists(path)}
    missing = [word for word in words if not os.path.lexists(word)]
    deleted = [word for word in missing if any(fnmatch(str(path), os.path.abspath(word)) for path in gone)]
    manifests = [file.parent for file in files if file.name.lower() in MANIFEST_NAMES and file.parent in gone]
    for name in sorted({*map(os.path.normpath, deleted), *map(shown, manifests)}):
        say(f"{plain(name)} was deleted.")
    words = [word for word in words if word not in deleted]
    files += [Path(os.path.realpath(file)) for file in files]
    changed = []
    for word, bot in zip(words, distinct(bots_from_words(words, terms.config.variant, options.unpack)), strict=True):
        homes = [Path(os.path.realpath(word))]
        if not os.path.isdir(word) and not is_archive(word) and (folder := getattr(bot, "folder", None)):
            homes.append(folder)
        is_touched = any(file.is_relative_to(home) or file in home.parents for file in files for home in homes)
        if is_touched or not homes[-1].is_relative_to(top):
            changed.append((word, bot))
    if not changed:
        say(f"No bot has changed since {plain(revision)}, so there is nothing to check.")
    return tuple(word for word, _ in changed), [bot for _, bot in changed]


def _print_result(verdicts: Sequence[Verdict], form: str) -> None:
    if form == "json":
        click.echo(validation_report.as_json(verdicts), nl=False)
        return
    if form == "markdown":
        click.echo(validation_report.as_markdown(verdicts), nl=False)
        return
    if form == "github":
        for line in validation_report.annotations(verdicts):
            click.echo(line)
        if summary_file := os.environ.get("GITHUB_STEP_SUMMARY"):
            with open(summary_file, "a", encoding="utf-8") as summary:
                summary.write(validation_report.as_markdown(verdicts, validation_report.MAX_SUMMARY_BYTES))
    if verdicts:
        console.say("\n" + validation_report.summary_text(verdicts))
