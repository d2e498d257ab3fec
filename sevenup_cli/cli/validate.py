"""`sevenup validate`."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from sevenup_cli.cli import console, options
from sevenup_cli.config.tournament_file import SCALARS
from sevenup_cli.errors import CheckFailed
from sevenup_cli.reports import validation
from sevenup_cli.util import outputs
from sevenup_cli.util.files import replace_file
from sevenup_cli.validation.checks import Verdict, validate_bots
from sevenup_cli.validation.terms import DEFAULT_DEALS, Terms


@click.command()
@click.argument("words", metavar="BOT...", type=options.BOT, nargs=-1, required=True, callback=options.drop_litter)
@options.config
@click.option("--players", type=options.COUNT, help="Try only a table with this many seats.")
@click.option("--min-score", type=options.number(0, 1), help="The score needed against random, whose own is 0.5.")
@click.option(
    "--deals",
    type=options.Parsed("N", SCALARS["batch_deals"]),
    default=DEFAULT_DEALS,
    show_default=True,
    help="For --min-score.",
)
@options.playing
@options.fetch
@click.option("--out", type=options.PATH, metavar="DIR", help="Keep each bot's games and stderr here.")
@click.option("--junit", type=options.PATH, metavar="FILE", help="Also write a JUnit XML report.")
@options.formats("json", "markdown", "github")
def validate(
    words: tuple[str, ...],
    file: Path | None,
    min_score: float | None,
    deals: int,
    out: Path | None,
    junit: Path | None,
    form: str,
    **flags: Any,
) -> None:
    """Check submissions, and say what to fix.

    Each bot is built, started and played at the tables that it supports. The seed is fixed, so the games are the
    same every time. Exits 1 if any check fails.

    \b
    Examples:
      sevenup validate ./mine
      sevenup validate submissions/* --config league.yaml --junit report.xml
    """
    if junit:
        outputs.check_private(junit, "--junit")
        outputs.check_file(junit, outputs.JUNIT, "--junit")
    terms = Terms.of(file, options.overrides(**flags), min_score, deals, out)
    bots = options.bots_of_words(words, terms.config.variant)
    printer = _TextPrinter(is_silent=form in ("json", "markdown"))
    verdicts = validate_bots(words, bots, terms, console.warn, printer.print_latest_check)
    if junit:
        replace_file(junit, validation.as_junit(verdicts))
    _print_result(verdicts, form)
    if not all(verdict.passed for verdict in verdicts):
        click.get_current_context().exit(CheckFailed.exit_code)


class _TextPrinter:
    """Prints each check as it ends, so that a slow bot's author sees where the time goes."""

    def __init__(self, is_silent: bool) -> None:
        self._is_silent = is_silent
        self._has_printed = False

    def print_latest_check(self, verdict: Verdict) -> None:
        if self._is_silent:
            return
        if len(verdict.checks) == 1:
            if self._has_printed:
                console.say()
            console.say(f"Bot {verdict.name}")
        console.say(validation.check_text(verdict.checks[-1]))
        self._has_printed = True


def _print_result(verdicts: Sequence[Verdict], form: str) -> None:
    if form == "json":
        click.echo(validation.as_json(verdicts), nl=False)
        return
    if form == "markdown":
        click.echo(validation.as_markdown(verdicts), nl=False)
        return
    if form == "github":
        for line in validation.annotations(verdicts):
            click.echo(line)
        if summary_file := os.environ.get("GITHUB_STEP_SUMMARY"):
            with open(summary_file, "a", encoding="utf-8") as summary:
                summary.write(validation.as_markdown(verdicts, validation.MAX_SUMMARY_BYTES))
    console.say()
    console.say(validation.summary_text(verdicts))
