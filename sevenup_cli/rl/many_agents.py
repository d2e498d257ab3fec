"""The PettingZoo environment, in which every seat is an agent."""

from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from sevenup_cli.games.game import Game, Setup
from sevenup_cli.rl.encoding import actions
from sevenup_cli.rl.episode import RENDER_MODES, Episode, check_render_mode, feature_space


class SevenUpAEC(AECEnv):  # type: ignore[misc]  # PettingZoo has no types.
    """The agent `player_N` sits in seat N. Every move is a step, even a forced one."""

    def __init__(self, setup: Setup, render_mode: str | None = None) -> None:
        super().__init__()
        check_render_mode(render_mode)
        self.render_mode = render_mode
        self.metadata = {"name": f"sevenup_{setup.variant.name}_v0", "render_modes": RENDER_MODES}
        self.possible_agents = [f"player_{seat}" for seat in range(setup.players)]
        moves = len(actions(setup.variant.name))
        self.action_spaces = {agent: spaces.Discrete(moves) for agent in self.possible_agents}
        self.observation_spaces = {
            agent: spaces.Dict(observation=feature_space(setup), action_mask=spaces.Box(0, 1, (moves,), np.int8))
            for agent in self.possible_agents
        }
        self._setup = setup
        self._rng = np.random.default_rng()
        self.reset()

    @property
    def game(self) -> Game:
        """The game that is being played, hidden cards and all."""
        return self._episode.game

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        if seed is not None:
            self._rng = np.random.default_rng(seed)
        self._episode = Episode(self._setup, self._rng)
        self.agents = self.possible_agents.copy()
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}
        self.agent_selection = self.agents[self.game.seat]

    def observe(self, agent: str) -> dict[str, Any]:
        encoder, seat = self._episode.encoder, self.possible_agents.index(agent)
        return {"observation": encoder.features(seat), "action_mask": encoder.action_mask(seat)}

    def step(self, action: int) -> None:
        if self.terminations[self.agent_selection]:
            self._was_dead_step(action)
            return
        episode = self._episode
        episode.act(action)
        if episode.is_over:
            self.rewards = {agent: episode.reward(seat) for seat, agent in enumerate(self.agents)}
            self.terminations = dict.fromkeys(self.agents, True)
            self.infos[self.agent_selection]["illegal"] = episode.offender is not None
            self._accumulate_rewards()
        else:
            self.agent_selection = self.agents[episode.game.seat]

    def render(self) -> str | None:
        return str(self.game) if self.render_mode else None

    def close(self) -> None:
        """Do nothing. There is nothing to release, but PettingZoo expects the method."""
