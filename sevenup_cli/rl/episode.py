"""One game as both environments see it: actions go in, and rewards come out."""

from typing import Any

import numpy as np
from gymnasium import spaces

from sevenup_cli.errors import InputError
from sevenup_cli.games.deals import Deal
from sevenup_cli.games.game import Setup, places_by, score_of
from sevenup_cli.rl.encoding import GameEncoder, encode

RENDER_MODES = ["ansi"]
_KEY_BYTES = 32


class Episode:
    """A game that ends early if an agent takes an illegal action. That agent then comes last, and the others tie."""

    def __init__(self, setup: Setup, rng: np.random.Generator) -> None:
        self.deal = Deal(setup, rng.bytes(_KEY_BYTES))
        self.game = self.deal.new_game()
        self.encoder = GameEncoder(self.game)
        self.offender: int | None = None
        self._moves = setup.variant.all_moves

    @property
    def is_over(self) -> bool:
        return self.offender is not None or not self.game.legal

    def act(self, action: Any) -> None:
        """Take an action for the seat that is to move. It may come in an array of one, as a policy gives it."""
        if self.is_over:
            raise InputError("the episode is over. Call reset() to begin the next.")
        if isinstance(action, (int, np.integer)):
            number = int(action)
        else:
            number = np.asarray(action).item() if np.asarray(action).size == 1 else -1
        if number not in range(len(self._moves)):
            raise InputError(f"{action!r} is not an action. Give a number from 0 to {len(self._moves) - 1}.")
        move = self._moves[int(number)]
        if move in self.game.legal:
            self.game.apply(move)
        else:
            self.offender = self.game.seat

    def reward(self, seat: int) -> float:
        """Return the seat's score once the episode is over, and 0 until then."""
        if self.offender is not None:
            return score_of(places_by([other != self.offender for other in range(self.game.players)]), seat)
        outcome = self.game.outcome
        return score_of(outcome.places, seat) if outcome else 0.0


def feature_space(setup: Setup) -> spaces.Space[Any]:
    """Return the space of what `encode` gives at this table."""
    any_game = Deal(setup, bytes(_KEY_BYTES)).new_game()
    return spaces.Box(0.0, 1.0, encode(any_game.observe(0)).shape, np.float32)


def check_render_mode(render_mode: str | None) -> None:
    if render_mode is not None and render_mode not in RENDER_MODES:
        raise InputError(f"{render_mode!r} is not a render mode. Use 'ansi', and print what render() returns.")
