"""Flags that several commands share, and how they override a config."""

import dataclasses
import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click
from click.shell_completion import CompletionItem

from sevenup_cli.bots.spec import ListedBot
from sevenup_cli.cli import console
from sevenup_cli.config.settings import SANDBOX_MODES, Config, Overrides, parse_sandbox, parse_workers
from sevenup_cli.errors import InputError
from sevenup_cli.games.variants import DEFAULT_VARIANT, VARIANTS, variant_named
from sevenup_cli.referee.series import DEALERS, DIRECTIONS, Series
from sevenup_cli.strategies.builtins import strategies_for
from sevenup_cli.util import values
from sevenup_cli.util.files import is_ignored_file
from sevenup_cli.util.text import plain, quote

if TYPE_CHECKING:
    from sevenup_cli.bots.words import Committed

Command = TypeVar("Command", bound=Callable[..., Any])


class Parsed(click.ParamType):  # type: ignore[type-arg, unused-ignore]  # Generic only from click 8.4.
    """A flag's value, read by the same parser as in a file. The shell offers `words` to complete it."""

    def __init__(self, name: str, parser: Callable[[str], Any], words: Iterable[str] = ()) -> None:
        self.name = name
        self._parser = parser
        self._words = list(words)

    def get_metavar(self, param: click.Parameter, ctx: click.Context) -> str | None:
        return self.name if isinstance(param, click.Option) else None

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if not isinstance(value, str):  # A default, which needs no reading.
            return value
        try:
            return self._parser(value)
        except InputError as error:
            self.fail(plain(str(error)), param, ctx)

    def shell_complete(self, ctx: click.Context, param: click.Parameter, incomplete: str) -> list[CompletionItem]:
        words = [CompletionItem(word) for word in self._words if word.startswith(incomplete)]
        if not words and self.name in ("PATH", "BOT"):
            return [CompletionItem(incomplete, type="file")]
        return words


def one_of(choices: Sequence[str], parser: Callable[[str], Any] | None = None) -> Parsed:
    """Return the type of a flag that takes one of a few words."""
    return Parsed(f"[{'|'.join(choices)}]", parser or (lambda text: values.choice(text, choices)), choices)


def count(low: int, high: int = 10**9) -> Parsed:
    """Return the type of a flag that takes a whole number."""
    return Parsed("N", lambda text: values.whole(text, low, high))


def _path(text: str) -> Path:
    if not text:
        raise InputError("the path is empty. Write . for the current folder.")
    return Path(os.path.expanduser(text))


def _move_time(text: str) -> float:
    seconds = values.seconds(text)
    if text.isdecimal() and seconds >= 100:
        console.warn(f"--move-time {text} means {text} seconds. For milliseconds, write {text}ms.")
    return seconds


PATH = Parsed("PATH", _path)
BOT = Parsed("BOT", str, strategies_for(DEFAULT_VARIANT.name))
COUNT = Parsed("N", values.whole)
COUNT_FROM_ZERO = count(0)
TIME = Parsed("TIME", values.seconds)
VARIANT = one_of(list(VARIANTS), variant_named)
SANDBOX = one_of(SANDBOX_MODES, parse_sandbox)


def stack(*decorators: Callable[[Any], Any]) -> Callable[[Command], Command]:
    """Return one decorator that adds several flags, in this order."""

    def apply(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


def formats(*others: str) -> Callable[[Command], Command]:
    """Return the flag `--format`. Every command that prints for people does so as `text`."""
    kind = one_of(("text", *others))
    return click.option("--format", "form", type=kind, default="text", help="The form of the output.  [default: text]")


def playing_with(about_variant: str) -> Callable[[Command], Command]:
    return stack(
        click.option("--variant", type=VARIANT, help=about_variant),
        click.option(
            "--rule",
            "rule_words",
            metavar="KEY=VALUE",
            multiple=True,
            help="Change a rule. 'sevenup rules' lists them. Repeatable.",
        ),
        click.option("--seed", type=Parsed("SEED", values.seed), help="The same seed gives the same games."),
        click.option(
            "--move-time", type=Parsed("TIME", _move_time), help="Time for one move, such as 500ms.  [default: 1s]"
        ),
        click.option("--sandbox", type=SANDBOX, help="Whether bots are kept away from your files.  [default: auto]"),
    )


playing = playing_with(f"The game.  [default: {DEFAULT_VARIANT.name}]")
config = click.option(
    "--config", "file", type=PATH, metavar="FILE", help="Play with this tournament's variant, seats, rules and limits."
)
workers = click.option(
    "--workers",
    type=Parsed("N", lambda text: parse_workers(text) or 0),
    help="How many tables play at once.  [default: auto, one per core]",
)
standings_format = formats("markdown", "csv", "json")
series = stack(
    click.option("--best-of", type=count(1, 100_000), help="Play until someone has more than N/2 wins."),
    click.option("--rounds", type=count(1, 100_000), help="Play N games; the lowest total of points wins."),
    click.option(
        "--dealer", type=one_of(DEALERS), help="Who deals next, with --best-of or --rounds.  [default: clockwise]"
    ),
    click.option(
        "--direction",
        type=one_of(DIRECTIONS),
        help="The direction of play, with --best-of or --rounds.  [default: clockwise]",
    ),
)
ascii_only = click.option("--ascii", "ascii_only", is_flag=True, help="Draw suits as letters.")
fetch = click.option("--fetch", is_flag=True, help="Download the packages that bots list for pip or npm.")
without = click.option("--without", metavar="BOT", multiple=True, help="Leave out every game of this bot. Repeatable.")
anchor = click.option("--anchor", metavar="BOT", help="Give this bot the rating 0. Usually the average rating is 0.")


def take(flags: dict[str, Any], kind: type[Any]) -> dict[str, Any]:
    """Remove and return the flags that are named like the fields of this dataclass."""
    return {field.name: flags.pop(field.name) for field in dataclasses.fields(kind) if field.name in flags}


def overrides(rule_words: Sequence[str] = (), **flags: Any) -> Overrides:
    """Return what the shared flags ask to change. `flags` are named like the fields of `Overrides`."""
    rules = {}
    for word in rule_words:
        key, equals, text = word.partition("=")
        if not equals:
            raise InputError(f"--rule {quote(word)} has no value. Write KEY=VALUE; 'sevenup rules' lists them.")
        rules[key] = text
    return Overrides(rules=rules, **flags)


def check_series(best_of: int | None, rounds: int | None, dealer: str | None, direction: str | None) -> None:
    """Raise `InputError` if the flags of a series contradict each other."""
    if best_of and rounds:
        raise InputError("--best-of counts wins, and --rounds adds up points. Give one of them.")
    if (dealer or direction) and not (best_of or rounds):
        raise InputError("--dealer and --direction are for a series. Add --best-of N or --rounds N.")


def series_of(best_of: int | None, rounds: int | None, dealer: str | None, direction: str | None) -> Series:
    """Return the series that the flags ask for. It does not check them, since a saved game may have any."""
    return Series(best_of or 1, dealer or DEALERS[0], direction or DIRECTIONS[0], rounds)


def drop_ignored_files(context: click.Context, parameter: click.Parameter, words: tuple[str, ...]) -> tuple[str, ...]:
    """Drop ignored files from the words of a `BOT...` argument.

    A shell's `*` also finds folders such as `__MACOSX`, which are no bots.
    """
    kept = tuple(word for word in words if not _is_ignored_files_path(word))
    if words and not kept:
        raise click.BadParameter(f"{quote(words[0])} was left by a system or a tool, and is no bot.")
    return kept


def config_of_words(words: Sequence[str | ListedBot], changes: Overrides, defaults: Config | None = None) -> Config:
    """Return a config for the BOT words of a command line."""
    from sevenup_cli.config.command_line import config_from_words

    return config_from_words(words, changes, defaults, unpack)


def _is_ignored_files_path(word: str) -> bool:
    """Whether a path is an ignored file, or lies in `__MACOSX`.

    `__MACOSX` mirrors the folders of a zip, so all that is in it is ignored too.
    """
    from sevenup_cli.bots.manifest import holds_only_ignored_files

    path = Path(word)
    if os.path.isdir(word) and path.name and holds_only_ignored_files(path):
        return True
    return (is_ignored_file(path.name) or "__MACOSX" in path.parts) and os.path.lexists(word)


def unpack(source: "Path | Committed") -> Path:
    """Unpack an archive or a commit into a folder that lasts until the command ends."""
    from sevenup_cli.submissions.entries import unpacked_bot

    return click.get_current_context().with_resource(unpacked_bot(source))
