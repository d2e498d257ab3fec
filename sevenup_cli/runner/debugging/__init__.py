"""Lets `breakpoint()` in any Python bot talk to the user, although the bot's stdin and stdout carry the protocol."""

import os
from dataclasses import replace
from pathlib import Path

from sevenup_cli.bots.spec import BotSpec, ExternalBot
from sevenup_cli.runner.launch import Launch


class Debugger:
    """The referee's end of a bot's debugger. The two leave each other flags, as files in `folder`."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def attached_to(self, bot: BotSpec) -> BotSpec:
        if not isinstance(bot, ExternalBot):
            return bot
        return replace(bot, env={**bot.env, "SEVENUP_DEBUGGER": str(self._folder.resolve())})

    def mute(self, muted: bool) -> None:
        """Turn the bot's breakpoints off or on. A bot that is muted runs through its breakpoints."""
        if muted:
            (self._folder / "muted").touch()
        else:
            (self._folder / "muted").unlink(missing_ok=True)

    @property
    def user_quit(self) -> bool:
        return (self._folder / "quit").exists()


def with_debugger(launch: Launch) -> Launch:
    """Return the launch with a `breakpoint()` that reads the user's keyboard."""
    given = {**launch.env, **launch.policy.env}
    python_path = [given.get("PYTHONPATH"), str(Path(__file__).parent)]
    env = {
        "PYTHONBREAKPOINT": "sevenup_breakpoint.set_trace",
        **given,
        "PYTHONPATH": os.pathsep.join(filter(None, python_path)),
    }
    return replace(launch, policy=replace(launch.policy, env=env))
