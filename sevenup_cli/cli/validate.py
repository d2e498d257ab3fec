"""`sevenup validate`."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import click

from sevenup_cli.analysis.sprt import parse_margin
from sevenup_cli.cli import console, options
from sevenup_cli.config.tournament_file import SCALARS
from sevenup_cli.errors import CheckFailed, InputError, SevenUpError
from sevenup_cli.reports import validation_report
from sevenup_cli.storage import checksums, outputs
from sevenup_cli.util import values
from sevenup_cli.util.files import replace_file
from sevenup_cli.util.hooks import Hooks
from sevenup_cli.validation.changes import changes_since, repository_here
from sevenup_cli.validation.checks import Check, Verdict, validate_bots
from sevenup_cli.validation.gate import Gate
from sevenup_cli.validation.selection import Selection, among_staged_files, select, staged_word
from sevenup_cli.validation.terms import DEFAULT_DEALS, Terms

_VARIANT_HELP = "Try only this game.  [default: each that the bot lists, or else holdup]"


@click.command()
@click.argument(
    "words", metavar="BOT...", type=options.BOT, nargs=-1, required=True, callback=options.drop_ignored_files
)
@click.option("--changed-since", "revision", metavar="REV", help="Check only the bots that differ from this commit.")
@click.option(
    "--not-worse",
    type=options.Parsed("ELO", parse_margin),
    help="With --changed-since, also fail a bot that may have become this much weaker.",
)
@click.option("--staged", is_flag=True, help="Check the files as git would commit them now.")
@options.config
@click.option("--players", type=options.COUNT, help="Try only a table with this many seats.")
@click.option(
    "--min-score",
    type=options.Parsed("X", lambda text: values.number(text, 0, 1)),
    help="Fail if the score against random is below X. 0.5 is equally strong.",
)
@click.option(
    "--deals",
    type=options.Parsed("N", SCALARS["batch_deals"]),
    help=f"Also play N deals against the bot 'random'.  [default: none, or {DEFAULT_DEALS} for --min-score]",
)
@options.playing_with(_VARIANT_HELP)
@options.fetch
@click.option("--out", type=options.PATH, metavar="DIR", help="Keep each bot's games and stderr here.")
@click.option("--junit", type=options.PATH, metavar="FILE", help="Also write a JUnit XML report.")
@options.formats("json", "markdown", "github")
def validate(words: tuple[str, ...], junit: Path | None, form: str, **flags: Any) -> None:
    """Check submissions, and say what to fix.

    Each bot is built, started and played at the tables that it supports. The seed is fixed, so the games are the
    same every time. Exits 1 if any check fails. A BOT may be a pattern, which must match a bot.

    \b
    Examples:
      sevenup validate ./mine
      sevenup validate submissions/* --config league.yaml --junit report.xml
      sevenup validate "submissions/*" --changed-since origin/main --not-worse 5
    """
    if junit:
        outputs.check_private(junit, "--junit")
        outputs.check_file(junit, outputs.JUNIT, "--junit")
    asked = options.take(flags, Terms)
    if asked["not_worse"] and asked["revision"] is None:
        asked["revision"] = _base_of_pull_request()
    with _annotating_errors(form), ExitStack() as cleanup:
        repository = repository_here() if asked["staged"] or asked["revision"] is not None else Path()
        staged = None
        if asked["staged"]:
            words = tuple(staged_word(word, repository) for word in words)
            asked["file"] = asked["file"] and Path(staged_word(str(asked["file"]), repository))
            asked["out"] = asked["out"] and asked["out"].absolute()
            staged = cleanup.enter_context(among_staged_files(repository))
        terms = Terms.of(overrides=options.overrides(**flags), **asked)
        changes = None if terms.revision is None else changes_since(terms.revision, repository, staged)
        selection = select(words, terms, changes, options.unpack)
        gate = None
        if changes and terms.not_worse:
            gate = Gate(terms, changes, options.unpack, Hooks(progress=console.progress), cleanup)
        is_alone = len(words) == len(selection.words) == 1
        verdicts = _check_and_print(selection, terms, gate, form in ("text", "github"), is_alone)
    if junit:
        replace_file(junit, checksums.with_comment(validation_report.as_junit(verdicts)))
    _print_result(verdicts, selection.notes, form)
    if not all(verdict.passed for verdict in verdicts):
        click.get_current_context().exit(CheckFailed.exit_code)


def _base_of_pull_request() -> str:
    if branch := os.environ.get("GITHUB_BASE_REF"):
        return f"origin/{branch}"
    raise InputError("--not-worse compares with an earlier commit. Name it, as in --changed-since origin/main.")


@contextmanager
def _annotating_errors(form: str) -> Iterator[None]:
    """Show on GitHub's page an error that ends the command before it has any report."""
    try:
        yield
    except SevenUpError as error:
        if form == "github":
            click.echo(validation_report.error_annotation(str(error)))
        raise


def _check_and_print(
    selection: Selection, terms: Terms, gate: Gate | None, is_text: bool, is_alone: bool
) -> list[Verdict]:
    """Check the bots, and print the text as it comes. A bot that `is_alone` shows every check."""
    words, bots, notes = selection
    say = console.say if is_text else console.note
    for note in notes:
        say(note)

    def print_check(check: Check) -> None:
        """Print a check as soon as it ends. A slow bot's author then sees where the time goes."""
        if is_text and is_alone:
            heading = f"Bot {bots[0].name}\n" if check.name == "manifest" else ""
            console.say(heading + validation_report.check_text(check))

    verdicts = []
    for verdict in validate_bots(words, bots, terms, gate, console.warn, print_check):
        verdicts.append(verdict)
        if is_text and not is_alone:
            console.say(validation_report.verdict_text(verdict))
    return verdicts


def _print_result(verdicts: Sequence[Verdict], notes: Sequence[str], form: str) -> None:
    if form == "json":
        click.echo(validation_report.as_json(verdicts), nl=False)
        return
    if form == "markdown":
        click.echo(validation_report.as_markdown(verdicts, notes=notes), nl=False)
        return
    if form == "github":
        for line in validation_report.annotations(verdicts):
            click.echo(line)
        if summary_file := os.environ.get("GITHUB_STEP_SUMMARY"):
            with open(summary_file, "a", encoding="utf-8") as summary:
                summary.write(validation_report.as_markdown(verdicts, validation_report.MAX_SUMMARY_BYTES, notes))
    if verdicts:
        console.say("\n" + validation_report.summary_text(verdicts))
