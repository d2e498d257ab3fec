"""The built-in bots by name. `expert` and `master` need numpy, so their policies are imported only when they play."""

import random
from collections.abc import Mapping
from functools import partial
from typing import ClassVar

from sevenup_cli.games.game import Option, Setup, View
from sevenup_cli.games.holdup import HoldupObservation, HoldupRules
from sevenup_cli.games.lineup import LineupObservation
from sevenup_cli.strategies.heuristics import (
    HoldupGreedy,
    HoldupTactician,
    LineupGreedy,
    LineupTactician,
    Options,
    RandomStrategy,
    Strategy,
)
from sevenup_cli.util import values


class Expert(Strategy):
    """What `expert` has in common across the variants, so that one list of bots suits them all."""

    accepts: ClassVar[Mapping[str, Option]] = {
        "effort": Option(
            partial(values.whole, low=0, high=5), 1, "0 to 5: how much it searches near the end of one-deck holdup"
        )
    }


class HoldupExpert(Expert):
    """The built-in `expert` at holdup."""

    summary = "reads its rivals with a trained network, and searches the endgame"

    @classmethod
    def unused_options(cls, setup: Setup) -> Mapping[str, str]:
        assert isinstance(setup.rules, HoldupRules)
        if setup.rules.decks == 2:
            return {"effort": "it does not search with two decks"}
        if setup.players == 2:
            return {"effort": "it solves two-seat holdup exactly"}
        return {}

    def start(self, view: View, seed: int) -> None:
        from sevenup_cli.engine.holdup.expert import HoldupPolicy

        super().start(view, seed)
        assert isinstance(self.setup.rules, HoldupRules)
        self._policy = HoldupPolicy(self.setup.players, self.setup.rules, seed, self.options["effort"])

    def move(self, legal: tuple[str, ...]) -> str:
        seen = self.view.observe()
        assert isinstance(seen, HoldupObservation)
        return self._policy.choose(seen)


class LineupExpert(Expert):
    """The built-in `expert` at lineup."""

    summary = "counts cards, and weighs the discard against the stock with a trained network"

    @classmethod
    def unused_options(cls, setup: Setup) -> Mapping[str, str]:
        return {"effort": "it does not search at lineup"}

    def start(self, view: View, seed: int) -> None:
        from sevenup_cli.engine.lineup.expert import LineupPolicy

        super().start(view, seed)
        self._policy = LineupPolicy()

    def move(self, legal: tuple[str, ...]) -> str:
        seen = self.view.observe()
        assert isinstance(seen, LineupObservation)
        return self._policy.choose(seen)


class Master(Strategy):
    """The built-in `master`."""

    summary = "makes the move that hints and reviews rate best"
    revision = 3

    def move(self, legal: tuple[str, ...]) -> str:
        from sevenup_cli.engine.evaluation import evaluator_for
        from sevenup_cli.engine.evaluator import SAMPLES

        seen = self.view.observe()
        rng = random.Random(self.seed + len(seen.events))
        values = evaluator_for(seen).values(SAMPLES, rng, only_gaps=True)
        return legal[values.ranking[0]]


STRATEGIES: dict[str, dict[str, type[Strategy]]] = {
    "holdup": {"greedy": HoldupGreedy, "tactician": HoldupTactician, "expert": HoldupExpert, "master": Master},
    "lineup": {"greedy": LineupGreedy, "tactician": LineupTactician, "expert": LineupExpert, "master": Master},
}


def strategies_for(variant: str) -> dict[str, type[Strategy]]:
    """Return the built-in bots that play a variant, by name, weakest first."""
    return {"random": RandomStrategy, **STRATEGIES.get(variant, {})}


def new_strategy(name: str, setup: Setup, options: Options) -> Strategy:
    """Return the built-in bot of this name, ready to play at this table.

    Options that are left out take their defaults.
    """
    return strategies_for(setup.variant.name)[name](setup, options)
