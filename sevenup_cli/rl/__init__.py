"""Environments for reinforcement learning. docs/reference/reinforcement-learning.md describes them.

The environments need the extra `[rl]`. The encoding needs only numpy, so a trained bot can play without the extra.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from sevenup_cli.errors import InputError
from sevenup_cli.games.variants import GivenRules, setup_from
from sevenup_cli.library.given_bots import GivenBot
from sevenup_cli.rl.encoding import action_mask, actions, encode

if TYPE_CHECKING:
    from sevenup_cli.rl.many_agents import SevenUpAEC
    from sevenup_cli.rl.one_agent import SevenUpEnv

__all__ = ["action_mask", "actions", "aec_env", "encode", "gym_env"]


def aec_env(
    variant: str = "holdup", players: int | None = None, rules: GivenRules = None, render_mode: str | None = None
) -> "SevenUpAEC":
    """Return a PettingZoo AEC environment, in which every seat is an agent."""
    with _needing_the_extra():
        from sevenup_cli.rl.many_agents import SevenUpAEC

    return SevenUpAEC(setup_from(variant, players, rules), render_mode)


def gym_env(
    variant: str = "holdup",
    opponents: Sequence[GivenBot] | None = None,
    rules: GivenRules = None,
    render_mode: str | None = None,
    players: int | None = None,
) -> "SevenUpEnv":
    """Return a Gymnasium environment, in which one agent plays against built-in bots or `Bot` classes.

    By default, `tactician` fills the other seats of a table for `players`.
    """
    with _needing_the_extra():
        from sevenup_cli.rl.one_agent import SevenUpEnv

    if isinstance(opponents, str):
        raise InputError(f"opponents must be a list, such as [{opponents!r}] * 3.")
    if opponents is None:
        opponents = ["tactician"] * (setup_from(variant, players, rules).players - 1)
    if players not in (None, len(opponents) + 1):
        raise InputError(f"{len(opponents)} opponents do not make {players} players. Leave out 'players'.")
    return SevenUpEnv(setup_from(variant, len(opponents) + 1, rules), opponents, render_mode)


@contextmanager
def _needing_the_extra() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        if error.name not in ("gymnasium", "pettingzoo"):
            raise
        raise InputError(
            f"the environments need {error.name}. Install sevenup with its extra, as in: pip install '.[rl]'"
        ) from None
