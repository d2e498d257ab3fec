"""Compares a bot with its earlier self, for `validate --not-worse`."""

import os
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from sevenup_cli.analysis.sprt import Sprt
from sevenup_cli.bots.spec import BotSpec, BrokenBot, ExternalBot, ListedBot
from sevenup_cli.bots.words import Unpack, bot_from_word, names_a_commit, split_options
from sevenup_cli.config.command_line import config_from_words
from sevenup_cli.config.settings import Config
from sevenup_cli.errors import InputError
from sevenup_cli.runner.launch import environment_for
from sevenup_cli.submissions.installing import prepare, survey
from sevenup_cli.tournament.competitions import Comparison, seats_for
from sevenup_cli.tournament.runs import play_comparison
from sevenup_cli.util.files import scratch_folder, shown
from sevenup_cli.util.hooks import Hooks, ignore
from sevenup_cli.util.text import count, plain
from sevenup_cli.validation.changes import Changes, Snapshot, snapshot_of
from sevenup_cli.validation.terms import Terms, TrialTable, describe

# Names decide the deals. These are fixed, so the verdict does not depend on what a checkout's folder is called.
_NEW = "new"
_OLD = "old"


class Ruling(NamedTuple):
    """Whether a bot passes, and why. `advice` says what to do if it does not."""

    passes: bool
    message: str
    advice: str = ""


class Gate:
    """Fails a bot that may be `terms.not_worse` Elo weaker than it was before the `changes`.

    The earlier files are written out when they are first needed, and last until `cleanup` is closed.
    """

    def __init__(self, terms: Terms, changes: Changes, unpack: Unpack, hooks: Hooks, cleanup: ExitStack) -> None:
        self._terms = terms
        self._changes = changes
        self._unpack = unpack
        self._hooks = hooks
        self._cleanup = cleanup

    def rule_on(self, word: str, bot: BotSpec, tables: list[TrialTable]) -> Ruling:
        """Compare the bot that `word` names at the first of these tables, all of one variant, that it played before.

        Raises `InputError` if its earlier self cannot be looked up.
        """
        earlier = self._earlier_self(word, bot)
        if earlier is None:
            return Ruling(True, f"it is a new bot: {plain(self._changes.revision)} has none to compare it with")
        if isinstance(earlier, BrokenBot):
            return self._repair(earlier.problem)
        table = self._common_table(bot, earlier, tables)
        if table is None:
            variant = tables[0].setup.variant.name
            is_new_variant = earlier.variants and variant not in earlier.variants
            lacked = variant if is_new_variant else f"at any of these tables of {variant}"
            return Ruling(True, f"there is nothing to compare it with, since it did not play {lacked} before")
        test = Sprt.asked_for(None, self._terms.not_worse)
        settings = self._settings(table, test)
        seats = seats_for(replace(bot, name=_NEW), replace(earlier, name=_OLD), (), settings)
        config = config_from_words(seats.words, defaults=settings)
        try:
            comparison = play_comparison(config, seats, test, None, self._hooks)
        except InputError:
            if problem := _why_it_cannot_start(earlier, settings, table):
                return self._repair(problem)
            raise
        return self._ruling(comparison)

    @cached_property
    def _base(self) -> Snapshot:
        return self._cleanup.enter_context(snapshot_of(self._changes.base, self._changes.repository))

    def _on_base(self, path: Path) -> Path:
        """Return where a path of the repository is among the earlier files."""
        return self._base.top / path.relative_to(self._changes.top)

    def _earlier_self(self, word: str, bot: BotSpec) -> ListedBot | None:
        """Return the bot that the word meant on the base commit, or `None` if it is new."""
        if not isinstance(bot, ExternalBot):
            return bot
        variant = self._terms.config.variant
        here = self._on_base(Path.cwd())
        name, options = split_options(word, Path(), variant) or (word, "")
        if os.path.lexists(name):
            path = self._earlier_path(Path(name))
            if path is None:
                return None
            word = f"{path}@{options}" if options else str(path)
        elif names_a_commit(name, Path()) or os.path.isabs(name):
            raise InputError("its earlier self cannot be looked up. Name the bot by its path from the current folder.")
        elif not here.is_dir():
            return None
        try:
            earlier = bot_from_word(word, here, variant, unpack=self._unpack)
        except InputError:  # A class or a command whose file was not there yet.
            return None
        return self._as_entered_before(earlier)

    def _earlier_path(self, path: Path) -> Path | None:
        real = Path(os.path.realpath(path))
        if not real.is_relative_to(self._changes.top):
            raise InputError(f"{shown(path)} is outside the repository, so it has no earlier self. Use 'compare'.")
        as_named = Path(os.path.abspath(path))  # It may be a link, which led elsewhere before.
        path = as_named if as_named.is_relative_to(self._changes.top) else real
        earlier = self._on_base(path)
        if not os.path.lexists(earlier) and (renamed := self._changes.path_before_renaming(path)):
            earlier = self._on_base(renamed)
        for submodule in self._base.missing_submodules:
            if submodule.is_relative_to(earlier) or earlier.is_relative_to(submodule):
                name = plain(submodule.relative_to(self._base.top).as_posix())
                raise InputError(
                    f"its earlier self cannot be read, since git lacks that commit of the submodule {name}. "
                    "Check out the submodules with their whole history."
                )
        return earlier if os.path.lexists(earlier) else None

    def _as_entered_before(self, earlier: ListedBot) -> ListedBot:
        """Give a bot the options that the tournament file gave it on the base commit."""
        file = self._terms.file and Path(os.path.realpath(self._terms.file))
        if file is None or not file.is_relative_to(self._changes.top):
            return earlier
        return replace(self._terms, file=self._on_base(file)).as_entered([earlier])[0]

    def _common_table(self, bot: BotSpec, earlier: BotSpec, tables: list[TrialTable]) -> TrialTable | None:
        earlier_tables = self._terms.tables_for(earlier).get(tables[0].setup.variant.name, [])
        common = (one for one in (*tables, *earlier_tables) if bot.supports(one.setup) and earlier.supports(one.setup))
        return next(common, None)

    def _settings(self, table: TrialTable, test: Sprt) -> Config:
        setup = table.setup
        return replace(
            self._terms.config,
            stages=(),
            schedule="round-robin",
            anchor=None,
            variant=setup.variant,
            players=setup.players,
            rules=setup.chosen_rules,
            limits=table.limits,
            deals=test.usual_deals,
            seed=self._terms.seed,
        )

    def _repair(self, problem: str) -> Ruling:
        cause = problem.splitlines()[0].replace(f"{shown(self._base.top)}{os.sep}", "")
        return Ruling(True, f"it is a repair: on {plain(self._changes.revision)} it could not play ({cause})")

    def _ruling(self, comparison: Comparison) -> Ruling:
        test = comparison.test
        before = f"on {plain(self._changes.revision)}"
        if test.are_identical:
            return Ruling(True, f"it has the same files and settings as {before}")
        games = count(test.games, "game")
        forfeits = comparison.forfeits
        if comparison.rests_on_forfeits and not forfeits[_NEW]:
            cause = comparison.cause_of_forfeits
            return Ruling(True, f"it is a repair: {before} it forfeits {forfeits[_OLD]:,} of {games} ({cause})")
        elo, low, high = map(round, test.elo())
        measured = f"{elo:+} Elo (95% interval {low:+} to {high:+}) in {games} of {describe(comparison.setup)}"
        if test.finding == "not_worse" and not comparison.rests_on_forfeits:
            return Ruling(True, f"it is not {test.margin:g} Elo worse than {before}: {measured}")
        if forfeits[_NEW]:
            advice = f"Its first fault was {comparison.first_faults[_NEW]}"
            return Ruling(False, f"it forfeited {forfeits[_NEW]:,} of {games} against its version {before}", advice)
        if test.finding == "weaker":
            advice = "Undo what made it weaker. 'sevenup review' lists a bot's costliest mistakes."
            return Ruling(False, f"it is weaker than {before}: {measured}", advice)
        advice = "So small a difference cannot be measured in this many games. Raise --not-worse."
        return Ruling(False, f"it may be {test.margin:g} Elo weaker than {before}: {measured}", advice)


def _why_it_cannot_start(bot: BotSpec, settings: Config, table: TrialTable) -> str:
    """Build and greet a bot by itself, and say what went wrong. The text is empty if nothing did."""
    config = settings.with_bots([bot])
    with scratch_folder() as copies:
        environment = environment_for(config, [copies], ignore)
        results = prepare(survey(config, environment), config, environment, copies, [table.setup])
    return results.failed[bot.name].problem if results.failed else ""
