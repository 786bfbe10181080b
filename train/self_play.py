"""Self-play as a Stable-Baselines3 VecEnv: one policy moves for every seat of every game."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from cardenvs.agents.constants import present_constants
from cardenvs.agents.uniform import RandomAgent
from cardenvs.agents.value_baseline import control_variates, value_baselines
from cardenvs.batch import Batch, Step
from cardenvs.core.errors import InputError
from cardenvs.core.records import Array
from cardenvs.core.stream import check_seed
from cardenvs.envs.sb3 import NativeVecEnv
from cardenvs.specs import Spec

HEAD_START = 256
"""After a reset, each game has had a random number of random moves, fewer than this."""


class SelfPlayEnv(NativeVecEnv):
    """Each observation belongs to whichever seat is to act, so train on it with our algorithms.

    `variants` are changes to `options`. The games are shared out equally among them.
    """

    last: Step
    """The latest step, with the seats to act and every seat's reward."""
    luck: Array
    """For [game, seat]: how much better than usual the cards fell in that step."""

    def __init__(
        self, game: str, num_envs: int, variants: Sequence[Mapping[str, Any]] = (), **options: Any
    ) -> None:
        if not isinstance(variants, Sequence) or not all(isinstance(v, Mapping) for v in variants):
            raise InputError(f"variants must be a list of dicts of options, not {variants!r}")
        self.specs = [Spec(game, {**options, **variant}) for variant in variants or [{}]]
        self.batch = Batch(max(self.specs, key=lambda spec: spec.num_players), num_envs)
        super().__init__(self.batch.spec, num_envs)
        self.rows = self.batch.all
        self.learning = np.ones((num_envs, self.batch.num_players), np.bool_)
        """For [game, seat]: whether the policy moves for it."""
        self.constants = present_constants(game)
        """The fitted numbers of the policy that learns here."""

    def seed_opponent(self, seed: int) -> None:
        """There is none here."""

    def reset(self) -> Array:
        seed = int(check_seed(self._take_seed()))
        self.batch.reset(seed)
        for i, spec in enumerate(self.specs):
            rows = np.arange(i, self.num_envs, len(self.specs))
            self.batch.restart(rows, seed, rows, spec)
        self.refresh()
        self._stagger(seed)
        return self.last.observation

    def _stagger(self, seed: int) -> None:
        """Hands of a fixed length would stay in step for ever, and each rollout see one stage."""
        mover = RandomAgent("random", self.batch.spec, seed)
        head_start = np.random.default_rng(seed).integers(HEAD_START, size=self.num_envs)
        for move in range(HEAD_START):
            self.last = self.batch.step(mover.act(*self.last[:2]), active=move < head_start)

    def refresh(self) -> None:
        """Observe the games as they stand."""
        still = np.zeros(self.num_envs, np.bool_)
        self.last = self.batch.step(still.astype(np.int64), active=still)

    def standings(self) -> tuple[Array, Array]:
        """The appraisal's forecast and swing, for the seat to act in each game."""
        return value_baselines(self.batch.spec, self.batch.tables, self.rows, self.constants)

    def without_luck(self) -> Step:
        """The latest step, with rewards that have the same mean but far less noise."""
        return self.last._replace(rewards=self.last.rewards - self.luck)

    def step_wait(self) -> VecEnvStepReturn:
        movers = self.batch.seat
        self._play(self.batch.checked(self.rows, self._actions))
        step = self.last
        rewards = step.rewards[self.rows, movers]
        return step.observation, rewards, step.done, [{} for _ in range(self.num_envs)]

    def _play(self, actions: Array) -> None:
        self.luck = control_variates(self.batch, self.rows, actions, self.constants)
        self.last = self.batch.step(actions)

    def action_masks(self) -> Array:
        return self.last.action_mask
