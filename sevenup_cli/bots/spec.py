"""The kinds of bot, each with all that is needed to run it, and the versions by which a run knows them."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import Any

from sevenup_cli.games.game import RuleValue, Setup, rule_text
from sevenup_cli.referee.players import Player


@dataclass(frozen=True)
class BotSpec:
    """Describes one bot that is to play. Each kind of bot is a subclass.

    `origin` says where the bot was named, for messages. `entrant` is a private label, such as a student number.
    `variants` and `plays` limit what it can be asked to play. `plays` gives the values that it supports for `players`
    and for rules, by name. If they are empty, it supports everything.
    """

    name: str
    origin: str = ""
    _: KW_ONLY
    options: Mapping[str, Any] = field(default_factory=dict)
    variants: tuple[str, ...] = ()
    plays: Mapping[str, tuple[RuleValue, ...]] = field(default_factory=dict)
    entrant: str = ""

    def supports(self, setup: Setup) -> bool:
        """Whether the bot can be asked to play at this table."""
        return not self.why_unsupported(setup)

    def why_unsupported(self, setup: Setup) -> str:
        """Say why the bot cannot play at this table, such as `it plays only decks=1, not 2`. It is empty if it can."""
        if self.variants and setup.variant.name not in self.variants:
            return f"it plays only {' and '.join(self.variants)}, not {setup.variant.name}"
        table = setup.settings
        for name, supported in self.plays.items():
            if name in table and table[name] not in supported:
                return f"it plays only {name}={' or '.join(map(rule_text, supported))}, not {rule_text(table[name])}"
        return ""


@dataclass(frozen=True, kw_only=True)
class BuiltinBot(BotSpec):
    """One of sevenup's own bots. It plays inside the referee's process."""

    strategy: str


@dataclass(frozen=True, kw_only=True)
class InProcessBot(BotSpec):
    """A class or an object that a caller of the library passed. It is trusted, and plays in the caller's process.

    It is never sent to a worker.
    """

    make_player: Callable[[Setup], Player]


@dataclass(frozen=True)
class Person(BotSpec):
    """Someone at the keyboard, in `sevenup play`."""


@dataclass(frozen=True, kw_only=True)
class ExternalBot(BotSpec):
    """A bot that plays in a process of its own, which starts in `folder`.

    If it `owns_folder`, that folder is copied into the run and built there.
    """

    folder: Path
    owns_folder: bool = False
    build: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class ProgramBot(ExternalBot):
    """A program, in any language, that speaks the protocol."""

    command: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class ClassBot(ExternalBot):
    """A Python class, for which sevenup speaks the protocol. `file` is relative to `folder`."""

    file: str
    class_name: str


@dataclass(frozen=True)
class BrokenBot:
    """A bot that cannot play. It need not stop the others.

    `problem` gives the cause and the fix. `log` is what a failed build wrote or, for a bot that failed to start, its
    last lines and the end of its stderr.
    """

    name: str
    problem: str
    folder: Path | None = None
    entrant: str = ""
    log: str = ""


ListedBot = BotSpec | BrokenBot


def external_among(bots: Iterable[BotSpec]) -> list[ExternalBot]:
    """Return those of these bots that play in processes of their own."""
    return [bot for bot in bots if isinstance(bot, ExternalBot)]


CURRENT_METHOD = 4
"""The number of the way in which fingerprints are taken today. A stored run may hold any earlier one."""


@dataclass(frozen=True)
class Version:
    """One state of a bot's code: its fingerprint, the method that gave it, and the packages that were fetched for it.

    `packages` maps names to versions, as in `{"pip:six": "1.16.0"}`. This type is part of the run folder's format.
    """

    fingerprint: str
    method: int = CURRENT_METHOD
    packages: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class ReadyBot:
    """A bot at a version. Once it is prepared, `bot` plays from its built copy.

    If it `is_stored`, a run already holds this version, and its packages may not change. `was_repaired` says that the
    run's copy of it was damaged, and has been made again.
    """

    bot: BotSpec
    version: Version
    is_stored: bool = False
    was_repaired: bool = False
