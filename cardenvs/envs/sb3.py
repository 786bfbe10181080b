"""Stable-Baselines3 VecEnvs that run all their games in one object."""

from typing import Any

import numpy as np
from gymnasium import spaces

from cardenvs.core.errors import InputError, needs_extra
from cardenvs.core.records import Array
from cardenvs.envs.episodes import Opponents
from cardenvs.envs.gym import CardVectorEnv
from cardenvs.specs import Spec

with needs_extra("train"):
    from stable_baselines3.common.vec_env import VecEnv
    from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn


class NativeVecEnv(VecEnv):
    """Answers SB3's questions about each inner env, of which there are none."""

    render_mode = None

    def __init__(self, spec: Spec, num_envs: int) -> None:
        super().__init__(num_envs, spec.observation_box(), spaces.Discrete(len(spec.actions)))
        self.layout = spec.layout

    def _take_seed(self) -> int | None:
        """The one that `seed()` left for the next reset."""
        seed = self._seeds[0]
        self._reset_seeds()
        return seed

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        results = getattr(self, method_name)(*args, **kwargs)
        return [None if results is None else results[i] for i in self._get_indices(indices)]

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        setattr(self, attr_name, value)

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def close(self) -> None:
        pass


class CardVecEnv(NativeVecEnv):
    """One seat against opponents. It takes `opponents`, `seat`, `illegal_action` and options."""

    def __init__(self, game: str, num_envs: int, **settings: Any) -> None:
        for fixed in settings.keys() & {"render_mode", "autoreset_mode"}:
            raise InputError(f"an SB3 VecEnv takes no {fixed}: use the Gymnasium envs for that")
        self._games = CardVectorEnv(game, num_envs, None, "SameStep", **settings)
        super().__init__(self._games.episodes.spec, num_envs)

    def reset(self) -> Array:
        return self._games.reset(seed=self._take_seed())[0]

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, dones, _, info = self._games.step(self._actions)
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        for row, count in enumerate(info.get("illegal_actions", ())):
            infos[row]["illegal_actions"] = int(count)
        for row in np.flatnonzero(dones).tolist():
            infos[row] |= {
                "terminal_observation": info["final_obs"][row],
                "TimeLimit.truncated": False,
            }
        return observations, rewards.astype(np.float32), dones, infos

    def action_masks(self) -> Array:
        return self._games.action_masks()

    def set_opponents(self, opponents: Opponents) -> None:
        self._games.set_opponents(opponents)
