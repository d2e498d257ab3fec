"""The settings of a tournament and of its bots, once they are read and checked, and the flags that replace them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from sevenup_cli.bots.spec import BotSpec, BrokenBot, ExternalBot, ListedBot, external_among
from sevenup_cli.games.game import ChosenRules, Game, Setup, rule_text
from sevenup_cli.games.variants import DEFAULT_VARIANT
from sevenup_cli.util import values
from sevenup_cli.util.values import MEGABYTE

SANDBOX_MODES = ("auto", "required", "off")
SCHEDULES = ("round-robin", "gauntlet")


@dataclass(frozen=True)
class Limits:
    """What each external bot may use. Times are in seconds, and memory is in bytes.

    `time_bank` is extra time for each bot in each game, which a move draws on once it has used up `move_time`.
    """

    move_time: float = 1.0
    startup_time: float = 10.0
    build_time: float = 120.0
    memory: int = 512 * MEGABYTE
    processes: int = 64
    time_bank: float = 0.0


@dataclass(frozen=True, kw_only=True)
class StageSettings:
    """What one part of a competition plays, with what it inherits from the top of the file filled in.

    If `top` is set, only that many of the best bots so far play. Otherwise every bot plays, and the result counts
    towards the overall order by its `weight`. `origin` says where the stage or its seats were written, for messages.
    """

    name: str = ""
    origin: str = ""
    weight: float = 1.0
    top: int | None = None
    variant: type[Game] = DEFAULT_VARIANT
    players: int | None = None
    rules: ChosenRules = field(default_factory=dict)
    deals: int = 200
    schedule: str = "round-robin"
    limits: Limits = Limits()

    @property
    def usual_setup(self) -> Setup:
        """What is played if there are bots enough. Raises `InputError` if the rules and seats do not go together."""
        seats = self.players or min(self.variant.tournament_seats, self.top or self.variant.max_players)
        return Setup.of(self.variant, seats, self.rules)


@dataclass(frozen=True, kw_only=True)
class Config(StageSettings):
    """A tournament as its organiser asked for it. `None` leaves a choice to the run.

    Its own stage settings are those at the top of the file. `first_bot` is the name listed first, even if that bot is
    broken. `warnings` are what the user should be told before any game, such as a file that a pattern skipped.
    `lists_its_bots` says that they come from the file, and `trusted` names those whose entries say `sandbox: off`.
    `ranked` holds that setting of each entry that has it, by the bot's name.
    """

    bots: tuple[BotSpec, ...] = ()
    broken: tuple[BrokenBot, ...] = ()
    first_bot: str = ""
    file: Path | None = None
    batch_deals: int | None = None
    seed: str | None = None
    max_tables: int = 500
    workers: int | None = None
    sandbox: str = "auto"
    lists_its_bots: bool = False
    trusted: tuple[str, ...] = ()
    ranked: Mapping[str, bool] = field(default_factory=dict)
    sandbox_paths: tuple[Path, ...] = ()
    pass_env: tuple[str, ...] = ()
    anchor: str | None = None
    fetch: bool = False
    stages: tuple[StageSettings, ...] = ()
    warnings: tuple[str, ...] = ()

    @property
    def external_bots(self) -> list[ExternalBot]:
        return external_among(self.bots)

    def with_bots(self, listed: Iterable[ListedBot]) -> "Config":
        """Return the same settings for these bots, of which there must be at least one."""
        listed = list(listed)
        return replace(
            self,
            first_bot=listed[0].name,
            bots=tuple(bot for bot in listed if isinstance(bot, BotSpec)),
            broken=tuple(bot for bot in listed if isinstance(bot, BrokenBot)),
        )

    @property
    def played_stages(self) -> tuple[StageSettings, ...]:
        """Its stages. A tournament without any has a single one, whose name is empty."""
        return self.stages or (replace(self, name=""),)


_REPLACED_WHOLE = ("variant", "players", "deals", "seed", "sandbox", "workers", "anchor")


@dataclass(frozen=True, kw_only=True)
class Overrides:
    """Settings that win over a config's own. `None` leaves a setting as it is.

    `rules` need not have been checked: their values may be text, as typed. `workers` is 0 for one on each core.
    """

    variant: type[Game] | None = None
    players: int | None = None
    rules: ChosenRules = field(default_factory=dict)
    deals: int | None = None
    seed: str | None = None
    move_time: float | None = None
    sandbox: str | None = None
    workers: int | None = None
    anchor: str | None = None
    fetch: bool = False

    @property
    def given(self) -> list[str]:
        """The names of the settings that are replaced, apart from the rules."""
        return [name for name in (*_REPLACED_WHOLE, "move_time") if getattr(self, name) is not None]

    def applied_to(self, config: Config) -> Config:
        """Return the config with these settings in place of its own. Raises `InputError` for a rule that is wrong."""
        config = replace(config, **{name: getattr(self, name) for name in _REPLACED_WHOLE if name in self.given})
        if self.players:
            config = replace(config, origin="")
        return replace(
            config,
            rules={**config.rules, **self.rules_for(config.variant)},
            limits=self.applied_to_limits(config.limits),
            fetch=config.fetch or self.fetch,
        )

    def applied_to_limits(self, limits: Limits) -> Limits:
        return replace(limits, move_time=self.move_time or limits.move_time)

    def rules_for(self, variant: type[Game]) -> dict[str, Any]:
        """Return the rules under their proper names, with their values checked."""
        return dict(variant.parse_rule(str(name), rule_text(value)) for name, value in self.rules.items())


NO_OVERRIDES = Overrides()


def parse_workers(text: str) -> int | None:
    """Return a number of workers, or `None` for `auto`."""
    return None if values.fold(text) == "auto" else values.whole(text, 1, 1024)


def parse_sandbox(text: str) -> str:
    """Return a sandbox mode. YAML tools rewrite a bare `off` as `false`, so that means `off` too."""
    if values.fold(text) in ("false", "no"):
        return "off"
    return values.choice(text, SANDBOX_MODES, "sandbox mode")
