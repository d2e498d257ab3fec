"""The Gymnasium environment, in which one agent plays against fixed opponents."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from sevenup_cli.errors import InputError
from sevenup_cli.games.game import Game, Setup, View
from sevenup_cli.library.given_bots import GivenBot, player_in_process
from sevenup_cli.referee.players import Player
from sevenup_cli.rl.encoding import Features, actions
from sevenup_cli.rl.episode import RENDER_MODES, Episode, check_render_mode, feature_space

_MOST_DEALS_WITHOUT_A_CHOICE = 1000


class SevenUpEnv(gymnasium.Env[Features, Any]):
    """Each episode is one game, from a random `seat`. The agent is asked only when it has a choice."""

    metadata = {"render_modes": RENDER_MODES, "render_fps": 1}  # noqa: RUF012

    def __init__(self, setup: Setup, opponents: Sequence[GivenBot], render_mode: str | None = None) -> None:
        check_render_mode(render_mode)
        self.render_mode = render_mode
        self.observation_space = feature_space(setup)
        self.action_space = gymnasium.spaces.Discrete(len(actions(setup.variant.name)))
        self.seat = 0
        self._setup = setup
        self._opponents = [player_in_process(opponent, setup) for opponent in opponents]
        self._opponents_by_seat: dict[int, Player] = {}
        self._current: Episode | None = None

    @property
    def _episode(self) -> Episode:
        if self._current is None:
            raise InputError("no episode has begun. Call reset() first.")
        return self._current

    @property
    def game(self) -> Game:
        """The game that is being played, hidden cards and all."""
        return self._episode.game

    def action_masks(self) -> NDArray[np.bool_]:
        """Return which actions are legal now."""
        return self._episode.encoder.action_mask(self.seat).astype(np.bool_)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Features, dict[str, Any]]:
        super().reset(seed=seed)
        for _ in range(_MOST_DEALS_WITHOUT_A_CHOICE):
            self._deal()
            self._play_until_the_agent_has_a_choice()
            if not self._episode.is_over:
                return self._observe()
        raise InputError(f"at {self._setup}, the agent never gets a choice. Choose rules that let the game run longer.")

    def step(self, action: Any) -> tuple[Features, float, bool, bool, dict[str, Any]]:
        episode = self._episode
        episode.act(action)
        self._play_until_the_agent_has_a_choice()
        features, info = self._observe()
        return features, episode.reward(self.seat), episode.is_over, False, info

    def render(self) -> Any:
        return str(self.game.observe(self.seat)) if self.render_mode else None

    def _deal(self) -> None:
        self._current = episode = Episode(self._setup, self.np_random)
        seating = episode.deal.seating(0)
        agent = len(self._opponents)
        self.seat = seating.index(agent)
        self._opponents_by_seat = {seat: self._opponents[bot] for seat, bot in enumerate(seating) if bot != agent}
        for seat, opponent in self._opponents_by_seat.items():
            opponent.start(View(episode.game, seat), episode.deal.seeds(0)[seat])

    def _play_until_the_agent_has_a_choice(self) -> None:
        episode = self._episode
        if episode.offender is not None:
            return
        game = episode.game
        while legal := game.legal:
            if len(legal) == 1:
                game.apply(legal[0])
            elif game.seat == self.seat:
                return
            else:
                game.apply(self._opponents_by_seat[game.seat].move(legal))
        if game.outcome:
            for opponent in self._opponents_by_seat.values():
                opponent.end(game.outcome)

    def _observe(self) -> tuple[Features, dict[str, Any]]:
        episode = self._episode
        info = {"action_mask": episode.encoder.action_mask(self.seat), "illegal": episode.offender is not None}
        return episode.encoder.features(self.seat), info
