"""MaskablePPO for self-play. Only the gathering of experience differs: the update is SB3's own."""

import copy

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback

from cardenvs.agents.appraising import luck, standings
from cardenvs.core.errors import InputError
from cardenvs.core.records import Array
from cardenvs.core.stream import new_stream
from cardenvs.train.policy import CardPolicy
from cardenvs.train.seat_buffer import SeatBuffer
from cardenvs.train.self_play import SelfPlayEnv


class SelfPlayPPO(MaskablePPO):
    """Takes a `SelfPlayEnv`, any maskable policy and MaskablePPO's settings."""

    rollout_buffer: SeatBuffer

    def _setup_model(self) -> None:
        if self.env is not None and not isinstance(self.env, SelfPlayEnv):
            raise InputError(f"SelfPlayPPO needs a bare SelfPlayEnv, not {self.env!r}")
        self.rollout_buffer_class = SeatBuffer
        if self.env is not None:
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
        self._seed_rollout()
        self.policy.set_training_mode(False)
        rollout_buffer.reset()
        callback.on_rollout_start()
        batch, rows = env.batch, np.arange(env.num_envs)
        for _ in range(n_rollout_steps):
            before = env.last
            decided = self._decide(before.observation, before.action_mask)
            stood = standings(batch.spec, batch.tables, rows)
            lucks = luck(batch, rows, decided[0])
            new_obs, rewards, dones, infos = env.step(decided[0])
            self._last_obs = env.last.observation
            self.num_timesteps += env.num_envs
            callback.update_locals(locals())
            if not callback.on_step():
                return False
            after = env.last._replace(rewards=env.last.rewards - lucks)
            rollout_buffer.add_decisions(before, stood, decided, after)
        rollout_buffer.assign_credit(self._look_ahead(env))
        callback.on_rollout_end()
        return True

    def _seed_rollout(self) -> None:
        """Tie the draws to the step count, so that a resumed run needs no generator's state."""
        stream = new_stream(self.seed, f"rollout {self.num_timesteps}")
        self.rollout_buffer.shuffler = np.random.default_rng(stream)
        if isinstance(self.policy, CardPolicy):
            self.policy.stream = stream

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
        rows, seats = np.arange(batch.num_games), batch.seat
        while len(rows):
            actions, values, _ = self._decide(*batch.view(rows, seats))
            forecasts, swings = standings(batch.spec, batch.tables, rows)
            onward[rows, seats] += awaited[rows, seats] * self.gamma * (forecasts + swings * values)
            awaited[rows, seats] = False
            lucks = luck(batch, rows, actions)
            outcome = batch.move(rows, actions)
            onward[rows] += awaited[rows] * (outcome.rewards - lucks)
            awaited[rows] &= ~outcome.terminated
            going = awaited[rows].any(axis=1)
            rows, seats = rows[going], outcome.seat[going]
        return onward
