"""MaskablePPO for self-play. Only the gathering of experience differs: the update is SB3's own."""

import copy
from typing import Self

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback

from cardenvs.agents.value_baseline import control_variates, value_baselines
from cardenvs.core.records import Array
from cardenvs.train.algorithms.base import Algorithm, common_settings, require_self_play
from cardenvs.train.algorithms.policy import CardPolicy
from cardenvs.train.algorithms.seat_buffer import SeatBuffer
from cardenvs.train.config import Config
from cardenvs.train.self_play import SelfPlayEnv


class SelfPlayPPO(MaskablePPO, Algorithm):
    """Takes a `SelfPlayEnv`, any maskable policy and MaskablePPO's settings."""

    rollout_buffer: SeatBuffer

    @classmethod
    def from_config(cls, config: Config, env: SelfPlayEnv) -> Self:
        return cls(
            CardPolicy,
            env,
            n_steps=config.rollout,
            n_epochs=config.epochs,
            gae_lambda=config.gae_lambda,
            clip_range=config.clip_range,
            vf_coef=config.value_weight,
            **common_settings(config, env),
        )

    def anneal(self, config: Config, decay: float) -> None:
        super().anneal(config, decay)
        self.ent_coef = config.entropy * decay

    def _setup_model(self) -> None:
        require_self_play(self)
        self.rollout_buffer_class = SeatBuffer
        if isinstance(self.env, SelfPlayEnv):
            self.rollout_buffer_kwargs = {"num_players": self.env.batch.num_players}
        super()._setup_model()

    def collect_rollouts(  # type: ignore[override]
        self,
        env: SelfPlayEnv,
        callback: BaseCallback,
        rollout_buffer: SeatBuffer,
        n_rollout_steps: int,
        use_masking: bool = True,
    ) -> bool:
        stream, rollout_buffer.shuffler = self._seed_rollout(env)
        if isinstance(self.policy, CardPolicy):
            self.policy.stream = stream
        self.policy.set_training_mode(False)
        rollout_buffer.reset()
        callback.on_rollout_start()
        for _ in range(n_rollout_steps):
            before, stood = env.last, env.standings()
            decided = self._decide(before.observation, before.action_mask)
            new_obs, rewards, dones, infos = env.step(decided[0])
            self._last_obs = env.last.observation
            self.num_timesteps += env.num_envs
            callback.update_locals(locals())
            if not callback.on_step():
                return False
            rollout_buffer.add_decisions(before, stood, decided, env.without_luck())
        rollout_buffer.assign_credit(self._look_ahead(env))
        callback.on_rollout_end()
        return True

    @torch.no_grad()
    def _decide(self, observations: Array, masks: Array) -> tuple[Array, Array, Array]:
        seen = torch.from_numpy(observations).to(self.device)
        actions, values, log_probs = self.policy(seen, action_masks=masks)
        return actions.cpu().numpy(), values.cpu().numpy().ravel(), log_probs.cpu().numpy()

    def _look_ahead(self, env: SelfPlayEnv) -> Array:
        """What each seat expects from here, found by playing a copy on to its next turn or its end.

        The value network has only ever seen seats on turn, so it cannot be asked about the others.
        """
        batch = copy.deepcopy(env.batch)
        onward = np.zeros((batch.num_games, batch.num_players), np.float32)
        awaited = (batch.tables["playing"][:, None] >> np.arange(batch.num_players) & 1) == 1
        awaited &= env.learning
        rows, seats = env.rows, batch.seat
        while len(rows):
            actions, values, _ = self._decide(*batch.view(rows, seats))
            forecasts, swings = value_baselines(batch.spec, batch.tables, rows, env.constants)
            onward[rows, seats] += awaited[rows, seats] * self.gamma * (forecasts + swings * values)
            awaited[rows, seats] = False
            lucks = control_variates(batch, rows, actions, env.constants)
            outcome = batch.move(rows, actions)
            onward[rows] += awaited[rows] * (outcome.rewards - lucks)
            awaited[rows] &= ~outcome.terminated
            going = awaited[rows].any(axis=1)
            rows, seats = rows[going], outcome.seat[going]
        return onward
