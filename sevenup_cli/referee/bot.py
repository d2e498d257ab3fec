"""The class from which authors derive their bots, and the two ways in which such a bot is played.

It needs only the standard library and `games/`, so that a bot starts quickly.
"""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Mapping
from random import Random
from types import MappingProxyType
from typing import Any, Generic, TypeVar

from sevenup_cli.errors import IllegalMove, InputError, suggest
from sevenup_cli.games.game import Event, Observation, Outcome, Setup, View
from sevenup_cli.games.variants import variant_named
from sevenup_cli.referee.players import Player
from sevenup_cli.util.text import plain, quote, shorten

Seen = TypeVar("Seen", bound=Observation)
Message = Mapping[str, Any]


class Bot(ABC, Generic[Seen]):
    """A bot written in Python. Derive from it and write `choose`.

    `options` holds the options that the bot was given. They are also passed to `__init__`, if that has parameters.
    `rng` is seeded for each game, so a bot that uses it for every random choice plays the same game again.
    """

    options: Mapping[str, Any] = MappingProxyType({})
    _rng: Random | None = None

    def __init__(self, **options: Any) -> None:
        self.options = options

    @property
    def rng(self) -> Random:
        if self._rng is None:
            self._rng = Random(0)
        return self._rng

    @rng.setter
    def rng(self, rng: Random) -> None:
        self._rng = rng

    @abstractmethod
    def choose(self, observation: Seen) -> str:
        """Return one of `observation.legal`. The referee asks only when there are at least two."""

    def on_start(self) -> None:
        """Prepare for a game. It is called before each one."""

    def on_end(self, outcome: Outcome) -> None:
        """Hear how a game ended, with its `ending`, `places` and `points`."""


def make_bot(bot_class: type[Bot[Any]], options: Mapping[str, Any]) -> Bot[Any]:
    """Return an instance with these options.

    Raises `InputError` if its `__init__` names its options, but not one of these.
    """
    parameters = inspect.signature(bot_class).parameters
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
    for name in options:
        if parameters and not takes_any and name not in parameters:
            raise InputError(f"{bot_class.__name__} has no option {quote(name)}. {suggest(name, parameters)}")
    bot = bot_class(**options) if parameters else bot_class()
    bot.options = {**bot.options, **options}
    return bot


class BotPlayer(Player):
    """Plays a trusted `Bot` inside this process, with no limits. Whatever it raises reaches the caller."""

    def __init__(self, bot: Bot[Any]) -> None:
        self._bot = bot

    def start(self, view: View, seed: int) -> None:
        self._view = view
        self._bot.rng = Random(seed)
        self._bot.on_start()

    def move(self, legal: tuple[str, ...]) -> str:
        move = self._bot.choose(self._view.observe())
        if move not in legal:
            chosen = plain(shorten(repr(move), 40))
            raise IllegalMove(f"{type(self._bot).__name__}.choose returned {chosen}. Return one of {', '.join(legal)}.")
        return move

    def end(self, outcome: Outcome) -> None:
        self._bot.on_end(outcome)


class DictAdapter:
    """Gives a `Bot` subclass the interface of a class that takes the protocol's messages as dicts."""

    def __init__(self, bot_class: type[Bot[Any]], hello: Message) -> None:
        self._setup = Setup.parse(variant_named(hello["variant"]), hello["players"], hello["rules"])
        self._bot = make_bot(bot_class, hello.get("options", {}))
        self._events: list[Event] = []

    def start(self, message: Message) -> None:
        self._events = []
        self._bot.rng = Random(message["seed"])
        self._bot.on_start()

    def move(self, turn: Message) -> str:
        self._events += self._setup.read_events(turn["events"])
        return self._bot.choose(self._setup.read_view(turn["view"], turn["legal"], self._events))

    def end(self, message: Message) -> None:
        points = tuple(message["points"]) if message.get("points") else None
        self._bot.on_end(Outcome(message["ending"], tuple(message["places"]), points))
