"""The named checks of a submission. Once one fails, those that depend on it are skipped."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Literal, NoReturn

from sevenup_cli.bots.manifest import find_manifest
from sevenup_cli.bots.spec import BotSpec, BrokenBot, ExternalBot, ListedBot
from sevenup_cli.config.command_line import config_from_words
from sevenup_cli.errors import InputError
from sevenup_cli.referee.players import BotFault, FaultKind
from sevenup_cli.referee.records import Record, to_lines
from sevenup_cli.runner.diagnosis import exit_text
from sevenup_cli.runner.launch import RunEnvironment, environment_for
from sevenup_cli.runner.player import seated
from sevenup_cli.runner.sandbox.none import NO_SANDBOX
from sevenup_cli.storage import checksums, outputs
from sevenup_cli.submissions.copies import BuildFailure, built_copy
from sevenup_cli.submissions.fingerprints import version_of
from sevenup_cli.submissions.installing import check_supported, try_handshake
from sevenup_cli.submissions.package_lists import REQUIREMENTS, python_requirements
from sevenup_cli.util.files import relative_name, scratch_folder
from sevenup_cli.util.hooks import Warn
from sevenup_cli.util.system import system
from sevenup_cli.util.text import count, file_name, plain_lines
from sevenup_cli.validation import trials
from sevenup_cli.validation.gate import Gate
from sevenup_cli.validation.terms import DEFAULT_DEALS, Terms, TrialTable, advice_on_new_rules, describe
from sevenup_cli.validation.trials import EXIT_GRACE, GAMES, FailedGame, FuturePlayer, Trial

Status = Literal["pass", "fail", "warn", "skip"]
_NOT_WORSE = "not-worse"


@dataclass
class Check:
    """The outcome of one named check of one bot.

    `advice` is the likely cause and its fix, and `reproduce` is a command that shows the same again. If the bot
    failed in a game, `game` is its id. If that game was kept, `debug` is a command that feeds it to the bot.
    """

    name: str
    status: Status
    message: str
    fault: FaultKind | None = None
    advice: str = ""
    dialogue: list[str] = field(default_factory=list)
    stderr: list[str] = field(default_factory=list)
    reproduce: str = ""
    game: str = ""
    debug: str = ""
    seconds: float = 0.0

    @property
    def needs_attention(self) -> bool:
        return self.status in ("fail", "warn")

    @property
    def is_comparison(self) -> bool:
        return self.name.startswith(_NOT_WORSE) and self.status != "skip"


@dataclass
class Verdict:
    """All the checks of one submission. `file` is the one that an annotation should point at, if there is one."""

    name: str
    file: str
    checks: list[Check]
    sandbox: str = NO_SANDBOX.name

    @property
    def passed(self) -> bool:
        return all(check.status != "fail" for check in self.checks)


def validate_bots(
    words: Sequence[str],
    bots: Sequence[ListedBot],
    terms: Terms,
    gate: Gate | None,
    warn: Warn,
    after_check: Callable[[Check], object],
) -> Iterator[Verdict]:
    """Give every bot every check, whatever the others do. `words` are the bots as the user named them."""
    if not bots:
        return
    if terms.out:
        outputs.check_private_folder(terms.out)
        for games, log in (_kept_files(terms.out, bot.name) for bot in bots):
            outputs.check_files(games, outputs.GAMES, [log])
    bots = terms.as_entered(bots)
    config = config_from_words(bots, defaults=terms.config)
    for warning in config.warnings:
        warn(warning)
    with scratch_folder() as copies:
        private = [copies]
        if terms.out:
            private += [terms.out / "games", terms.out / "logs"]
        environment = environment_for(config, private, warn)
        for word, bot in zip(words, bots, strict=True):
            verdict = Verdict(bot.name, _file_to_annotate(word), [], environment.sandbox_name(config.external_bots))
            for check in Examination(word, bot, terms, gate, environment, copies).checks():
                verdict.checks.append(check)
                after_check(check)
            yield verdict


def _kept_files(out: Path, name: str) -> tuple[Path, Path]:
    """Return where a bot's games and its log are kept."""
    return out / "games" / f"{file_name(name)}.jsonl", out / "logs" / f"{file_name(name)}.log"


def _file_to_annotate(word: str) -> str:
    """Return the file at which a bot's annotations should point.

    GitHub reads the name from the top of the repository.
    """
    path = Path(os.path.expanduser(word))
    if os.path.isdir(path):
        with suppress(InputError):
            path = find_manifest(path)
    if not os.path.isfile(path):
        return ""
    tops = (folder for folder in (Path.cwd(), *Path.cwd().parents) if os.path.exists(folder / ".git"))
    return relative_name(path, Path(next(tops, os.environ.get("GITHUB_WORKSPACE", ""))))


def _has_unmet_requirements(bot: BotSpec) -> bool:
    """Whether a bot's own folder lists Python packages that its build does not install."""
    if not (isinstance(bot, ExternalBot) and bot.owns_folder) or REQUIREMENTS in " ".join(bot.build):
        return False
    try:
        return bool(python_requirements(bot.folder))
    except InputError:  # It lists something that cannot be fetched.
        return True


HEADROOM = 0.5
"""The share of `move_time` above which a move earns a warning."""

Step = Callable[[], str]
"""One check. It returns what it saw if the bot passes, and otherwise raises what it found."""


class _Finding(Exception):
    """Raised by a check to give any outcome but a pass. The check's name and time are filled in later."""

    def __init__(self, status: Status, message: str, advice: str = "", **details: Any) -> None:
        self.check = Check("", status, message, advice=advice, **details)

    @classmethod
    def of(cls, fault: BotFault) -> "_Finding":
        message = f"{fault.kind}: {fault.detail}"
        return cls("fail", message, fault.advice, fault=fault.kind, dialogue=fault.dialogue, stderr=fault.stderr)


class Examination:
    """Checks one bot, which `word` names on the command line. It is built under `copies`, and must pass any `gate`."""

    def __init__(
        self, word: str, bot: ListedBot, terms: Terms, gate: Gate | None, environment: RunEnvironment, copies: Path
    ) -> None:
        self._word = word
        self._terms = terms
        self._gate = gate
        self._environment = environment
        self._copies = copies
        self._problem = bot.problem if isinstance(bot, BrokenBot) else ""
        self._bot = bot if isinstance(bot, BotSpec) else BotSpec(bot.name)
        self._unbuilt = self._bot
        self._sandbox = environment.sandbox_for(bot) if isinstance(bot, ExternalBot) else NO_SANDBOX
        self._asked = terms.tables_for(self._bot)
        self._records: list[Record] = []
        self._log: list[str] = []
        self._trials: dict[TrialTable, Trial] = {}
        self._scores: dict[TrialTable, float] = {}
        self._repeated_alike: set[TrialTable] = set()

    def checks(self) -> Iterator[Check]:
        """Run the checks in order, and yield each as it ends."""
        first_failure = ""
        for group in self._groups():
            blocked_by = first_failure
            for name, step in group.items():
                if blocked_by:
                    yield Check(name, "skip", f"not tried, since {blocked_by} failed")
                    continue
                check = self._run(name, step)
                if check.status == "fail" and not first_failure:
                    first_failure = name
                yield check
        if self._terms.out:
            games, log = _kept_files(self._terms.out, self._bot.name)
            latest = {record.id: record for record in self._records}  # Stages may differ only in their limits.
            checksums.write_file(games, to_lines(latest.values()))
            checksums.write_file(log, plain_lines("".join(self._log)).encode())

    def _groups(self) -> list[dict[str, Step]]:
        """Return the checks in groups. Each group depends on all the groups before it."""
        comparisons: dict[str, Step] = {}
        if gate := self._gate:
            comparisons = {f"{_NOT_WORSE}-{name}": partial(self._not_worse, gate, name) for name in self._asked}
        return [
            {"manifest": self._manifest},
            {"build": self._build},
            {"start": self._start},
            {"handshake": self._handshake},
            {f"games-{variant}": partial(self._games, variant) for variant in self._asked},
            {"deals": self._deals} if self._terms.deals and self._terms.min_score is None else {},
            {
                "unknown-fields": self._unknown_fields,
                "headroom": self._headroom,
                "reproducible": self._reproducible,
                "clean-exit": self._clean_exit,
                "min-score": self._min_score,
            },
            comparisons,
        ]

    def _run(self, name: str, step: Step) -> Check:
        started = time.monotonic()
        try:
            check = Check(name, "pass", step())
        except _Finding as finding:
            check = finding.check
        except BotFault as fault:
            self._log_fault(fault)
            check = _Finding.of(fault).check
        except InputError as error:
            check = Check(name, "fail", str(error))
        check.name = name
        check.seconds = round(time.monotonic() - started, 3)
        if check.needs_attention and not check.reproduce:
            check.reproduce = self._terms.command_for(self._word)
        return check

    def _manifest(self) -> str:
        if self._problem:
            raise InputError(self._problem)
        setups = [table.setup for tables in self._asked.values() for table in tables]
        if not setups:
            raise InputError(f"none of its 'variants' seats {self._terms.config.players} players. Lower --players.")
        check_supported(self._bot, setups)
        self._version = version_of(self._bot, self._environment.private)
        if isinstance(self._bot, ExternalBot) and self._bot.owns_folder:
            return "its settings and files are in order"
        return "it needs no bot.yaml"

    def _build(self) -> str:
        ready = built_copy(self._bot, self._version, self._copies, self._environment, self._terms.config.fetch)
        self._bot = ready.bot
        done = []
        if ready.version.packages:
            done.append(f"{count(len(ready.version.packages), 'package')} could be fetched")
        if isinstance(self._bot, ExternalBot) and self._bot.build:
            done.append("it builds")
        if not self._terms.config.fetch and _has_unmet_requirements(self._unbuilt):
            raise _Finding(
                "warn",
                f"its {REQUIREMENTS} was not installed, so it has only the packages that happen to be on this machine",
                "Add --fetch to check it with the packages that it lists. A tournament needs 'fetch: true' for that.",
            )
        if not done:
            raise _Finding("skip", "it has no build command")
        return ", and ".join(done)

    def _start(self) -> str:
        with seated([self._bot], self._usual_tables()[0].setup, self._environment) as seated_bots:
            for player in seated_bots.externals:
                player.launch()
        if self._sandbox is NO_SANDBOX:
            return "it starts, with no sandbox"
        return f"it starts, in the {self._sandbox.name} sandbox"

    def _handshake(self) -> str:
        try_handshake(self._bot, self._usual_tables()[0].setup, self._environment)
        return "it answers hello with ready"

    def _games(self, variant: str) -> str:
        asked = self._asked[variant]
        tables = self._supported_tables(variant)
        if not asked and variant in self._bot.variants:
            raise _Finding("skip", f"{variant} does not seat {self._terms.config.players} players")
        if not asked:
            listed = ", ".join(name for name, others in self._asked.items() if others or name == variant)
            raise _Finding("skip", f"if it plays {variant} too, write 'variants: [{listed}]' in its bot.yaml")
        for index, table in enumerate(tables):
            # Only the first trial is judged on how the bot exits, so the others do not wait for that.
            trial = self._play(table, exit_grace=0.0 if self._trials else EXIT_GRACE)
            self._records += trial.records
            if trial.failed:
                advice = self._advice_on(trial.failed, table, tables[:index])
                self._fail(trial.failed, advice, self._terms.only_at(table.setup))
            self._trials[table] = trial
        unsupported = [self._bot.why_unsupported(table.setup) for table in asked if table not in tables]
        if unsupported and self._terms.config.stages:
            raise _Finding("warn", f"{unsupported[0]}, so it would score 0 in a stage of this tournament")
        if not tables:
            raise _Finding("skip", unsupported[0])
        seats = ", ".join(map(str, sorted({table.setup.players for table in tables})))
        return f"{count(GAMES * len(tables), 'game')} without a fault, at {seats} seats"

    def _unknown_fields(self) -> str:
        for table in self._usual_tables():
            trial = self._play(table, player_type=FuturePlayer)
            if trial.failed:
                trial.failed.fault.advice = (
                    "This happened when messages had an extra field 'added_later', and one had the type 'notice'. "
                    "Ignore fields that you do not know, and answer only hello and turn."
                )
                raise trial.failed.fault  # Feeding it the game would not show this, so no game is named.
            if trial.moves == self._trials[table].moves:
                self._repeated_alike.add(table)  # That saves `reproducible` a trial.
        return "it ignores fields and messages that it does not know"

    def _headroom(self) -> str:
        times = [(trial.slowest_move, table.limits.move_time) for table, trial in self._trials.items()]
        longest, allowed = max(times, key=lambda pair: pair[0] / pair[1])
        seen = f"its slowest move took {longest * 1000:,.0f} ms of the {allowed * 1000:,.0f} allowed"
        if longest > HEADROOM * allowed:
            raise _Finding("warn", seen, "A slower machine would time it out. Aim for half of 'move_time' at most.")
        return seen

    def _reproducible(self) -> str:
        for table in self._usual_tables():
            if table in self._repeated_alike:
                continue
            trial = self._play(table)
            if trial.failed:
                trial.failed.record.id += "-again"
                self._records.append(trial.failed.record)
                self._fail(trial.failed, "", self._terms)
            if trial.moves != self._trials[table].moves:
                raise _Finding(
                    "warn",
                    f"it played the same {table.setup.variant.name} games differently the second time",
                    "Seed its random numbers from 'seed' in each start message, and limit a search by the work done, "
                    "not by the clock.",
                )
        return "it plays the same games the same way"

    def _clean_exit(self) -> str:
        trial = next(iter(self._trials.values()))
        if trial.exit_status == 0:
            return "it exits after bye"
        if trial.exit_status is None:
            message = f"it was still running {EXIT_GRACE:g} s after bye"
        else:
            message = f"it {exit_text(trial.exit_status, self._sandbox.hides_signals)} after bye"
        advice = "Handle the last end message, then exit with status 0 on bye or at the end of input."
        advice = f"{advice} {trial.advice_on_sandbox}".rstrip()
        raise _Finding("fail", message, advice, stderr=trial.last_stderr_lines)

    def _deals(self) -> str:
        stages = [table for variant in self._asked for table in self._supported_tables(variant)]
        tables = stages if self._terms.file else self._usual_tables()
        for table in tables:
            self._score_at(table)
        return f"{count(len(tables) * (self._terms.deals or 0), 'deal')} in every rotation, without a fault"

    def _score_at(self, table: TrialTable) -> float:
        if table not in self._scores:
            deals = self._terms.deals or DEFAULT_DEALS
            outcome = trials.score_against_random(self._bot, table, self._environment, self._terms.seed, deals)
            if isinstance(outcome, FailedGame):
                self._records.append(outcome.record)
                self._fail(outcome, "", self._terms)
            self._scores[table] = outcome
        return self._scores[table]

    def _min_score(self) -> str:
        terms = self._terms
        if terms.min_score is None:
            raise _Finding("skip", "no --min-score was given")
        scores = {table.setup.variant.name: self._score_at(table) for table in self._usual_tables()}
        listed = " and ".join(f"{score:.3f} at {variant}" for variant, score in scores.items())
        seen = f"it scores {listed} against random over {count(terms.deals or DEFAULT_DEALS, 'deal')}"
        if min(scores.values()) < terms.min_score:
            advice = "Choose better moves: random itself scores 0.5."
            raise _Finding("fail", f"{seen}, and needs {terms.min_score:g}", advice)
        return seen

    def _not_worse(self, gate: Gate, variant: str) -> str:
        tables = self._supported_tables(variant)
        if not tables:
            raise _Finding("skip", f"it was not tried at {variant}")
        ruling = gate.rule_on(self._word, self._unbuilt, tables)
        if not ruling.passes:
            raise _Finding("fail", ruling.message, ruling.advice)
        return ruling.message

    def _supported_tables(self, variant: str) -> list[TrialTable]:
        return [table for table in self._asked[variant] if self._bot.supports(table.setup)]

    def _usual_tables(self) -> list[TrialTable]:
        """Return the first table of each variant that the bot plays."""
        return [tables[0] for tables in map(self._supported_tables, self._asked) if tables]

    def _play(self, table: TrialTable, **options: Any) -> Trial:
        trial = trials.play_trial(self._bot, table, self._environment, self._terms.seed, **options)
        self._log.append(trial.log)
        return trial

    def _advice_on(self, failed: FailedGame, table: TrialTable, passed: Sequence[TrialTable]) -> str:
        """Say what the trials themselves show about the cause of a fault."""
        if trials.is_caused_by_forfeit(failed, self._bot, table, self._environment, self._terms.seed):
            return "It plays the same game without a fault unless a rival forfeits: handle the event 'forfeit'."
        if self._terms.file:  # The organiser's tables are not the bot's to choose.
            return ""
        return advice_on_new_rules(table.setup, [earlier.setup for earlier in passed])

    def _fail(self, failed: FailedGame, more_advice: str, terms: Terms) -> NoReturn:
        """Fail the check, and say how to get back to the game. `terms` are those that play it again."""
        self._log_fault(failed.fault)
        finding = _Finding.of(failed.fault)
        check = finding.check
        check.message += f" (in game {failed.number} of {describe(failed.setup)}, at seat {failed.seat})"
        check.advice = f"{check.advice} {more_advice}".strip()
        check.reproduce = terms.command_for(self._word)
        check.game = failed.record.id
        if self._terms.out:
            game = [str(_kept_files(self._terms.out, self._bot.name)[0]), "--game", failed.record.id]
            check.debug = system.shell_line(
                ["sevenup", "replay", *game, "--bot", self._word, "--seat", str(failed.seat)]
            )
        raise finding

    def _log_fault(self, fault: BotFault) -> None:
        self._log.append(f"{fault.log}\n{fault}\n" if isinstance(fault, BuildFailure) else f"\n{fault.in_full()}\n")
