"""What every submission is held to: the tables at which it is tried, and the commands that try it again."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from sevenup_cli.bots.spec import BotSpec, BrokenBot, ExternalBot, ListedBot
from sevenup_cli.config.settings import Config, Limits, Overrides
from sevenup_cli.config.tournament_file import config_from_file
from sevenup_cli.errors import InputError
from sevenup_cli.games.game import ChosenRules, Game, Setup, rule_text
from sevenup_cli.games.variants import VARIANTS
from sevenup_cli.util.system import system


class TrialTable(NamedTuple):
    """What is played in one trial, and under which limits."""

    setup: Setup
    limits: Limits


def trial_tables(bot: BotSpec, variant: type[Game], config: Config) -> list[TrialTable]:
    """Return tables that between them show a bot all that a variant can do, the usual one first.

    Each has the rules that the config asks for, and otherwise rules that the bot supports where that is possible.
    If the config gives `players`, there is only one table.
    """
    chosen = config.rules if variant is config.variant else {}
    if config.players:
        candidates: list[tuple[int, ChosenRules]] = [(config.players, {})]
    else:
        candidates = [(variant.tournament_seats, {}), *variant.trials]
        covered = {players for players, _ in candidates}
        candidates += [(int(players), {}) for players in bot.plays.get("players", ()) if players not in covered]
    setups = [_fitted(bot, variant, players, rules, chosen) for players, rules in candidates]
    return [TrialTable(setup, config.limits) for setup in dict.fromkeys(setups) if setup is not None]


def describe(setup: Setup) -> str:
    """Name a table, as in `holdup, 8 seats, decks=2`. Unlike `str`, it also names the rules that the seats imply."""
    rules = vars(setup.rules)
    options = setup.variant.options
    unusual = [f"{name}={rule_text(rules[name])}" for name in options if rules[name] != options[name].default]
    return ", ".join([setup.variant.name, f"{setup.players} seats", *unusual])


def advice_on_new_rules(failed: Setup, passed: Sequence[Setup]) -> str:
    """Say which rules a bot first met at the table where it failed. It is empty if there are none."""
    if not passed:
        return ""
    new = []
    supported = []
    for name in failed.variant.options:
        seen = list(dict.fromkeys(setup.settings[name] for setup in passed))
        value = failed.settings[name]
        if value not in seen:
            new.append(f"{name}={rule_text(value)}")
            supported.append(f"{name}: [{', '.join(map(rule_text, seen))}]")
    if not new:
        return ""
    return (
        f"It had no fault until this first table with {' and '.join(new)}. If it is not meant for such tables, "
        f"say so in its bot.yaml with 'plays: {{{', '.join(supported)}}}'."
    )


def _fitted(bot: BotSpec, variant: type[Game], players: int, rules: ChosenRules, chosen: ChosenRules) -> Setup | None:
    """Return a trial's table, with the `chosen` rules and those that the bot needs.

    It is `None` if there is no such table.
    """
    needed = {}
    for name, option in variant.options.items():
        if name in bot.plays and rules.get(name, option.default) not in bot.plays[name]:
            needed[name] = bot.plays[name][0]
    # The trial's own rules are dropped if they clash with the others, as `finish=last` does with `scoring=pips`.
    for attempt in ({**rules, **needed, **chosen}, {**needed, **chosen}, chosen):
        with suppress(InputError):
            return Setup.of(variant, players, attempt)
    return None


def _own_folder(bot: ListedBot) -> Path | None:
    return bot.folder if isinstance(bot, BrokenBot) or (isinstance(bot, ExternalBot) and bot.owns_folder) else None


def _as_entry(bot: ListedBot, entry: ListedBot | None) -> ListedBot:
    """Give a bot the settings of its line in the tournament file.

    Options that were typed after `@` win over those of the entry.
    """
    if entry is None or isinstance(bot, BrokenBot) or ("@" in bot.name and isinstance(entry, BotSpec)):
        return bot
    return replace(entry, name=bot.name)


DEFAULT_SEED = "7"
DEFAULT_DEALS = 100


@dataclass(frozen=True, kw_only=True)
class Terms:
    """What `validate` was asked for. `config` holds the settings of `file` with the `overrides` applied.

    A bot plays `deals` more deals against `random`, and must score `min_score`. Games and logs are kept in `out`.
    It must be less than `not_worse` Elo weaker than it was at `revision`. Its `staged` files are those in git's index.
    """

    config: Config
    file: Path | None
    overrides: Overrides
    min_score: float | None = None
    deals: int | None = None
    out: Path | None = None
    revision: str | None = None
    not_worse: float | None = None
    staged: bool = False

    @classmethod
    def of(cls, file: Path | None, overrides: Overrides, **others: Any) -> "Terms":
        """Read the tournament file, if there is one. Raises `InputError` for settings that do not go together."""
        if file:
            config = config_from_file(file, overrides, with_bots=False)
        else:
            config = overrides.applied_to(Config())
            config.variant.full_rules(config.players or config.variant.tournament_seats, config.rules)
        return cls(config=config, file=file, overrides=overrides, **others)

    @property
    def seed(self) -> str:
        """It is never the tournament's, which is a secret."""
        return self.overrides.seed or DEFAULT_SEED

    def as_entered(self, bots: Sequence[ListedBot]) -> list[ListedBot]:
        """Return the bots as the tournament would have them: with its options, or unable to play in it."""
        entered: dict[Path | None, ListedBot] = {}
        with suppress(InputError):  # An author's copy of the file need not list any bot that is at hand.
            if self.file:
                config = config_from_file(self.file, self.overrides)
                listed: list[ListedBot] = [*config.bots, *config.broken]
                entered = {_own_folder(bot): bot for bot in listed if _own_folder(bot)}
        return [_as_entry(bot, entered.get(_own_folder(bot))) for bot in bots]

    def tables_for(self, bot: BotSpec) -> dict[str, list[TrialTable]]:
        """Return the tables that are asked of a bot, by variant, whether or not it supports them.

        Unless a tournament, a variant or a rule was given, those are the variants that the bot declares, or else the
        default one. Each other variant is then listed with no tables.
        """
        config = self.config
        if self.file:
            tables: dict[str, list[TrialTable]] = {}
            for table in dict.fromkeys(TrialTable(stage.usual_setup, stage.limits) for stage in config.played_stages):
                tables.setdefault(table.setup.variant.name, []).append(table)
            return tables
        if self.overrides.variant or config.rules:
            return {config.variant.name: trial_tables(bot, config.variant, config)}
        tables = {name: [] for name in VARIANTS}
        for name in bot.variants or [config.variant.name]:
            tables[name] = trial_tables(bot, VARIANTS[name], config)
        return tables

    def command_for(self, word: str) -> str:
        """Return the `validate` command for this bot alone, with every flag that bears on its verdict."""
        overrides = self.overrides
        flags: list[tuple[str, object]] = [
            ("--config", self.file),
            ("--variant", overrides.variant.name if overrides.variant else None),
            ("--players", overrides.players),
            *(("--rule", f"{name}={rule_text(value)}") for name, value in overrides.rules.items()),
            ("--seed", overrides.seed),
            ("--move-time", overrides.move_time),
            ("--sandbox", overrides.sandbox),
            ("--min-score", self.min_score),
            ("--deals", self.deals),
        ]
        if self.not_worse:
            flags += [("--changed-since", self.revision), ("--not-worse", f"{self.not_worse:g}")]
        words = ["sevenup", "validate", word]
        for flag, value in flags:
            if value is not None:
                words += [flag, str(value)]
        if overrides.fetch:
            words.append("--fetch")
        if self.staged:
            words.append("--staged")
        return system.shell_line(words)

    def only_at(self, setup: Setup) -> "Terms":
        """Return terms that play just this table's games. A tournament's tables are few, and stay as they are."""
        if self.file:
            return self
        overrides = replace(self.overrides, variant=setup.variant, players=setup.players, rules=setup.chosen_rules)
        return Terms.of(None, overrides, out=self.out, staged=self.staged)
