"""What was found of the listed bots today, and how that compares with the versions that a run holds."""

import hashlib
import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from sevenup_cli.bots.spec import BotSpec, BrokenBot, ExternalBot, ReadyBot
from sevenup_cli.config.settings import Config
from sevenup_cli.plan.model import Plan


@dataclass(frozen=True)
class FoundBots:
    """The listed bots by name: those that are `ready` to play, and those that have `failed`.

    `copies` are last versions from the run's own copies, for the bots that may need them. Those that are `unfit`
    support none of the wanted stages.
    """

    ready: Mapping[str, ReadyBot]
    failed: Mapping[str, BrokenBot]
    copies: Mapping[str, BotSpec] = field(default_factory=dict)
    unfit: Collection[str] = ()


def source_of(folder: Path) -> str:
    """Return a hash that stands for a bot's folder in the plan, which holds no paths."""
    return hashlib.sha256(os.fsencode(os.path.realpath(folder))).hexdigest()[:16]


def with_known_names(config: Config, stored: Plan) -> Config:
    """Return the config, with each broken bot under the name that the run has for the bot in that folder.

    A `bot.yaml` that cannot be read gives no name. Its bot would otherwise be taken for withdrawn.
    """
    listed = {bot.name for bot in config.bots} | {bot.name for bot in config.broken}
    missing = {bot.source: name for name, bot in stored.bots.items() if name not in listed}
    first_bot = config.first_bot
    broken = []
    for bot in config.broken:
        name = bot.name
        if bot.folder and name not in stored.bots:
            name = missing.pop(source_of(bot.folder), name)
        if bot.name == config.first_bot:
            first_bot = name
        broken.append(replace(bot, name=name))
    return replace(config, first_bot=first_bot, broken=tuple(broken))


def has_changed(plan: Plan, ready: ReadyBot) -> bool:
    """Whether the run has played this bot with other files or settings than it has now."""
    versions = plan.bots[ready.bot.name].versions if ready.bot.name in plan.bots else []
    return bool(versions) and versions[-1].fingerprint != ready.version.fingerprint


def has_unseen_files(bot: BotSpec) -> bool:
    """Whether a bot's code can change while its fingerprint does not.

    Of a bot without a folder of its own, only the files that its command names are known.
    """
    return isinstance(bot, ExternalBot) and not bot.owns_folder
