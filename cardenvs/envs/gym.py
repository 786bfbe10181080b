"""One seat against opponents, as a Gymnasium `Env` and `VectorEnv`.

The vector env ignores the action after an episode's end. So the mask that comes with a last
observation allows every action, and code that samples from masks needs no special case.
"""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from cardenvs.batch import integers
from cardenvs.core.errors import InputError, one_of
from cardenvs.core.records import Array, as_array
from cardenvs.envs.episodes import Episodes, Opponents
from cardenvs.view.rendering import RENDER_FPS, RENDER_MODES, check_render_mode, render

Info = dict[str, Any]


def _refuse_options(options: Info | None) -> None:
    if options is not None and (not isinstance(options, dict) or options):
        raise InputError(f"reset takes no options here, not {options!r}: use cardenvs.make")


class CardGymEnv(gymnasium.Env[Array, Any]):
    """`settings` are `opponents`, `seat`, `illegal_action` and the game's options."""

    metadata: dict[str, Any] = {"render_modes": list(RENDER_MODES), "render_fps": RENDER_FPS}  # noqa: RUF012

    def __init__(self, game: str, render_mode: str | None = None, **settings: Any) -> None:
        self.render_mode = check_render_mode(render_mode)
        self.episodes = Episodes(game, 1, **settings)
        spec = self.episodes.spec
        self.layout = spec.layout
        self.observation_space = spec.observation_box()
        self.action_space = spaces.Discrete(len(spec.actions))
        self._mask = np.zeros(len(spec.actions), np.int8)
        self._ended = False

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Array, Info]:
        _refuse_options(options)
        self.episodes.reset(seed)
        super().reset(seed=None if seed is None else int(seed))
        self._ended = False
        return self._look()

    def step(self, action: Any) -> tuple[Array, float, bool, bool, Info]:
        if self._ended:
            raise InputError("the episode is over: call reset() to begin another")
        results = self.episodes.play(
            self.episodes.table.all, as_array("action", action).reshape(-1)
        )
        self._ended = results.endings > 0
        observation, info = self._look()
        return observation, results.rewards.item(), self._ended, False, info

    def action_masks(self) -> Array:
        return self._mask.copy()

    def set_opponents(self, opponents: Opponents) -> None:
        self.episodes.set_opponents(opponents)

    def render(self) -> Any:
        return render([self.episodes.scene(0)], self.render_mode)

    def _look(self) -> tuple[Array, Info]:
        table = self.episodes.table
        observations, masks = table.view(table.all)
        self._mask = masks[0] | 1 if self._ended else masks[0]
        info = {"action_mask": self._mask.copy()}
        if table.batch.illegal_action == "random":
            info["illegal_actions"] = table.batch.illegal_actions.item()
        if self.render_mode == "human":
            self.render()
        return observations[0], info


class CardVectorEnv(VectorEnv[Array, Array, Array]):
    """With `autoreset_mode="SameStep"`, last observations are in `info["final_obs"]`."""

    metadata = CardGymEnv.metadata

    def __init__(
        self,
        game: str,
        num_envs: int = 1,
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **settings: Any,
    ) -> None:
        mode = getattr(autoreset_mode, "value", autoreset_mode)
        mode = AutoresetMode(one_of("autoreset_mode", mode, ("NextStep", "SameStep")))
        self.metadata = self.metadata | {"autoreset_mode": mode}
        self.render_mode = check_render_mode(render_mode)
        self.episodes = Episodes(game, num_envs, **settings)
        spec = self.episodes.spec
        self.layout = spec.layout
        self.num_envs = num_envs
        self.single_observation_space = spec.observation_box()
        self.single_action_space = spaces.Discrete(len(spec.actions))
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._masks = np.zeros((num_envs, len(spec.actions)), np.int8)
        self._ended = np.zeros(num_envs, np.bool_)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Array, Info]:
        _refuse_options(options)
        self.episodes.reset(seed)
        super().reset(seed=None if seed is None else int(seed))
        self._ended[:] = False
        return self._look()

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, Info]:
        table, live = self.episodes.table, np.flatnonzero(~self._ended)
        results = self.episodes.play(live, integers("actions", actions, self.num_envs)[live])
        rewards, terminated = np.zeros(self.num_envs), np.zeros(self.num_envs, np.bool_)
        rewards[live], terminated[live] = results.rewards, results.ended
        final: Info = {}
        if self.metadata["autoreset_mode"] is AutoresetMode.NEXT_STEP:
            over, self._ended = np.flatnonzero(self._ended), terminated.copy()
        else:
            over = np.flatnonzero(terminated)
            if len(over):
                final = {"final_obs": np.full(self.num_envs, None), "_final_obs": terminated.copy()}
                final |= {"final_info": {}, "_final_info": terminated.copy()}
                for row, observation in zip(over, table.view(over)[0], strict=True):
                    final["final_obs"][row] = observation
        if len(over):
            self.episodes.begin(over)
        observations, info = self._look()
        return observations, rewards, terminated, np.zeros_like(terminated), info | final

    def action_masks(self) -> Array:
        return self._masks.copy()

    def set_opponents(self, opponents: Opponents) -> None:
        self.episodes.set_opponents(opponents)

    def render(self) -> tuple[Any, ...]:
        scenes = map(self.episodes.scene, range(self.num_envs))
        return tuple(render([scene], self.render_mode) for scene in scenes)

    def _look(self) -> tuple[Array, Info]:
        table = self.episodes.table
        observations, self._masks = table.view(table.all)
        self._masks[self._ended] = 1
        info: Info = {"action_mask": self._masks.copy()}
        if table.batch.illegal_action == "random":
            info["illegal_actions"] = table.batch.illegal_actions.copy()
        return observations, info | {f"_{key}": np.ones(self.num_envs, np.bool_) for key in info}
