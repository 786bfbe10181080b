"""MaskablePPO as PettingZoo's tutorial sets it up: one env, every seat, stock settings."""

from typing import Any

import gymnasium
from sb3_contrib import MaskablePPO

from cardenvs.core.records import Array


class EverySeat(gymnasium.Env[Array, int]):
    """Pairs the mover's reward with the next player's observation, as the tutorial does."""

    def __init__(self, table: Any) -> None:
        self.table = table
        agent = table.possible_agents[0]
        self.observation_space = table.observation_space(agent)["observation"]
        self.action_space = table.action_space(agent)

    def _selected(self, part: str) -> Any:
        return self.table.observe(self.table.agent_selection)[part]

    def reset(
        self, *, seed: int | None = None, options: Any = None
    ) -> tuple[Array, dict[str, Any]]:
        self.table.reset(seed=seed)
        return self._selected("observation"), {}

    def step(self, action: int) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        table, mover = self.table, self.table.agent_selection
        table.step(action)
        ended = table.terminations[mover]
        return self._selected("observation"), table.rewards[mover], ended, False, {}

    def action_masks(self) -> Any:
        return self._selected("action_mask")


class Tutorial:
    """The tutorial's model, as a learner and as an agent."""

    def __init__(self, table: Any, seed: int = 0) -> None:
        self.model = MaskablePPO("MlpPolicy", EverySeat(table), seed=seed, device="cpu")

    @property
    def steps(self) -> int:
        return self.model.num_timesteps

    def learn(self, steps: int) -> None:
        self.model.learn(self.model.n_steps, reset_num_timesteps=False)

    def agent(self) -> "Tutorial":
        return self

    def act(self, observation: Array, action_mask: Array) -> Array:
        return self.model.predict(observation, deterministic=True, action_masks=action_mask)[0]
