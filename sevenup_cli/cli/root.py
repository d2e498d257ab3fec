"""The `sevenup` command itself, and the one message and exit status with which any command ends early.

A subcommand's module is imported only when it runs, which keeps `--help` quick.
"""

import errno
import os
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import Any

import click

from sevenup_cli import __version__
from sevenup_cli.errors import MachineError, SevenUpError, did_you_mean, suggest
from sevenup_cli.util.system import system
from sevenup_cli.util.text import plain_lines

_COMMANDS_BY_JOB = {
    "Play": {
        "play": "Play a game against bots.",
        "rules": "Explain a game.",
        "bots": "List the built-in bots.",
    },
    "Write a bot": {
        "new-bot": "Copy a working starter bot.",
        "validate": "Check submissions, and say what to fix.",
        "match": "Play bots at one table.",
        "compare": "Play until it is clear whether one bot is stronger.",
        "review": "List a bot's costliest mistakes.",
        "ask": "Show what each move of a position is worth.",
        "replay": "Show a recorded game, or play it again with your bot.",
    },
    "Run a competition": {
        "import": "Turn what entrants handed in into bot folders.",
        "tournament": "Run a league and print its standings.",
        "standings": "Print the standings of a stored run.",
        "report": "Write a run as one HTML page.",
        "export": "Print a run's games as JSON lines or CSV.",
        "feedback": "Write a private page for each entrant, and a file of marks.",
        "publish": "Write a run's results as a folder for any web host.",
        "audit": "Check that published results are honest.",
    },
}
COMMANDS = {name: summary for commands in _COMMANDS_BY_JOB.values() for name, summary in commands.items()}
_MODULES = {
    **dict.fromkeys(("rules", "bots", "new-bot"), "about"),
    **dict.fromkeys(("match", "compare"), "matches"),
    **dict.fromkeys(("standings", "report", "export", "feedback", "publish", "audit"), "results"),
    **dict.fromkeys(("review", "ask"), "advice"),
    "import": "import_entries",
}
"""The file of each command that has none under its own name."""
_LESS_COMMON = (
    "--seed",
    "--move-time",
    "--sandbox",
    "--workers",
    "--fetch",
    "--dealer",
    "--direction",
    "--ascii",
    "--format",
    "--amend",
    "--redo",
    "--disqualify",
    "--max-time",
    "--scheduler",
    "--init",
    "--without",
    "--anchor",
)
"""Every command's help lists these flags after the others."""
_FLAGS_MEANT = {
    "games": ("--deals", "--max-deals", "--max-games", "--best-of"),
    "deals": ("--max-deals",),
    "game": ("--variant",),
    "o": ("--out",),
    "output": ("--out",),
    "json": ("--format",),
    "csv": ("--format",),
    "language": ("--lang",),
    "difficulty": ("--level",),
    "timeout": ("--move-time",),
    "jobs": ("--workers",),
    "resume": ("--continue", "--out"),
}
"""For a flag that people often guess, the flags that do that job."""
_COMMANDS_MEANT = {
    **dict.fromkeys(("run", "league", "start"), "tournament"),
    **dict.fromkeys(("new", "init", "create"), "new-bot"),
    **dict.fromkeys(("test", "check"), "validate"),
    **dict.fromkeys(("results", "table", "leaderboard"), "standings"),
}


class _LazyGroup(click.Group):
    """Finds each command in its module."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = vars(import_module(f"sevenup_cli.cli.{_MODULES.get(cmd_name, cmd_name)}"))
        command = next(one for one in module.values() if isinstance(one, click.Command) and one.name == cmd_name)
        command.short_help = COMMANDS[cmd_name]
        command.params.sort(key=lambda param: param.opts[0] in _LESS_COMMON)
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in COMMANDS and not ctx.resilient_parsing:  # Otherwise the shell is asking for completions.
            ctx.fail(f"No such command {args[0]!r}. {_advice_on_command(args[0], args[1:])}")
        return super().resolve_command(ctx, args)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Read `sevenup help play` as `sevenup play --help`."""
        return super().parse_args(ctx, [*args[1:2], "--help"] if args[:1] == ["help"] else args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, COMMANDS))
        for job, commands in _COMMANDS_BY_JOB.items():
            with formatter.section(job):
                formatter.write_dl([(name.ljust(width), summary) for name, summary in commands.items()])

    def invoke(self, ctx: click.Context) -> Any:
        with clean_endings(ctx):
            try:
                return super().invoke(ctx)
            except click.NoSuchOption as error:
                raise _with_advice(error) from None


def _advice_on_command(name: str, words: Sequence[str]) -> str:
    """Say what to type instead of an unknown command. `words` are those that followed it."""
    if command := next((word for word in words if word in COMMANDS), None):
        return f"The command comes first, as in: sevenup {command} {name}"
    return suggest(_COMMANDS_MEANT.get(name, name), COMMANDS)


def _with_advice(error: click.NoSuchOption) -> click.UsageError:
    """Say how to give a rule, a limit or a setting that was mistaken for a flag."""
    from sevenup_cli.config.tournament_file import LIMITS
    from sevenup_cli.games.variants import VARIANTS

    name = error.option_name.lstrip("-").replace("-", "_")
    flags = [flag for param in error.ctx.command.params for flag in param.opts] if error.ctx else []
    if "--rule" in flags and any(name in variant.options for variant in VARIANTS.values()):
        advice = f"That is a rule of the game. Write it as --rule {name}=VALUE."
    elif name == "players" and "--best-of" in flags:
        advice = "A match has one seat for each bot that you name, as in: sevenup match mine random random random"
    elif name in LIMITS:
        advice = f"Set '{name}' under 'limits' in a tournament file."
        advice += " Then name that file with --config." if "--config" in flags else ""
    else:
        meant = [flag for flag in _FLAGS_MEANT.get(name, ()) if flag in flags]
        advice = f"Use {meant[0]}." if meant else did_you_mean(error.option_name, flags)
    return click.UsageError(f"No such option {error.option_name!r}. {advice}".rstrip(), error.ctx)


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="%(prog)s %(version)s")
def sevenup() -> None:
    """Referee and tournament runner for the two card games called Seven Up.

    \b
    Examples:
      sevenup play
      sevenup tournament
      sevenup new-bot mine && sevenup validate mine
    """


RESUME = "sevenup.resume"
"""The key in `click.Context.meta` of the command that would resume the run."""
_SIGNAL_STATUS = 128
"""By the shell's convention, a program that signal N stopped exits with this plus N."""
_CLOSED_OUTPUT_STATUS = 141
"""That of a program which SIGPIPE stopped."""
_REMEDIES = {
    errno.ENOSPC: "Free some disk space.",
    errno.EDQUOT: "Free some disk space.",
    errno.EFBIG: "Raise the limit on file size (ulimit -f).",
    errno.EMFILE: "Raise the limit on open files (ulimit -n).",
    errno.ENFILE: "The machine is out of file descriptors.",
    errno.ENOMEM: "Free some memory.",
    errno.EAGAIN: "Raise the limit on processes (ulimit -u).",
}


class Interrupted(BaseException):
    """A signal asked the command to stop."""

    def __init__(self, signal_number: int) -> None:
        self.exit_code = _SIGNAL_STATUS + signal_number


@contextmanager
def signals_as_exceptions() -> Iterator[None]:
    """Turn the first signal into `Interrupted`, so that the command ends its bots on the way out.

    Later signals are ignored, so that they cannot cut that short.
    """
    heard: list[int] = []

    def interrupt(number: int, frame: object) -> None:
        heard.append(number)
        if len(heard) == 1:
            raise Interrupted(number)

    always = (signal.SIGINT, signal.SIGTERM)  # A hang-up stays ignored under nohup.
    numbers = [one for one in system.STOP_SIGNALS if one in always or signal.getsignal(one) is not signal.SIG_IGN]
    old_handlers = {}
    if threading.current_thread() is threading.main_thread():  # No other thread may set a handler.
        old_handlers = {number: signal.signal(number, interrupt) for number in numbers}
    try:
        yield
    except Interrupted as interrupted:
        sys.exit(interrupted.exit_code)
    finally:
        for number, handler in old_handlers.items():
            signal.signal(number, signal.SIG_IGN if heard else handler)


@contextmanager
def clean_endings(context: click.Context) -> Iterator[None]:
    """Report any error in the block as one message, with no traceback unless `SEVENUP_DEBUG` is set."""
    try:
        yield
        sys.stdout.flush()
    except (click.ClickException, click.Abort, click.exceptions.Exit):
        raise
    except Interrupted as interrupted:
        _end(context, "\nStopped.", interrupted.exit_code)
    except Exception as error:
        if isinstance(error, OSError) and system.is_closed_output(error):
            _drop_stdout()
            context.exit(_CLOSED_OUTPUT_STATUS)
        if os.environ.get("SEVENUP_DEBUG"):
            raise
        failure = error if isinstance(error, SevenUpError) else MachineError(_describe(error))
        _end(context, f"Error: {failure}", failure.exit_code)


def _describe(error: Exception) -> str:
    """Return a message for an error that sevenup did not raise itself."""
    if isinstance(error, OSError):
        where = f" ({error.filename})" if isinstance(error.filename, str) else ""
        return f"{error.strerror or error}{where}. {_REMEDIES.get(error.errno or 0, '')}".rstrip()
    if isinstance(error, MemoryError):
        return f"out of memory. {_REMEDIES[errno.ENOMEM]}"
    # A library that fails to load hides the system's error in its own text.
    for number, remedy in _REMEDIES.items():
        if os.strerror(number) in str(error):
            return f"{os.strerror(number)}. {remedy}"
    return f"the referee failed ({type(error).__name__}: {error}). Set SEVENUP_DEBUG=1 for the details to report."


def _end(context: click.Context, message: str, status: int) -> None:
    try:
        sys.stdout.flush()
    except OSError:
        _drop_stdout()
    if status >= MachineError.exit_code and RESUME in context.meta:
        message += f"\nWhat was finished is kept. To resume:\n  {context.meta[RESUME]}"
    with suppress(OSError):
        click.echo(plain_lines(message), err=True)
    context.exit(status)


def _drop_stdout() -> None:
    """Discard unwritten output. Otherwise Python would try to write it again as it exits, and complain."""
    with suppress(OSError, ValueError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
