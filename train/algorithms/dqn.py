"""DQN for self-play, with masks in both its actions and its targets. The update is SB3's own."""

from typing import Any, Self

import numpy as np
import torch
from stable_baselines3 import DQN
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.type_aliases import RolloutReturn, Schedule, TrainFreq
from stable_baselines3.dqn.policies import DQNPolicy
from torch import Tensor, nn

from cardenvs.agents.network import FORBIDDEN
from cardenvs.agents.neural import sample
from cardenvs.core.records import Array
from cardenvs.core.stream import new_stream
from cardenvs.train.algorithms.base import Algorithm, common_settings, require_self_play
from cardenvs.train.algorithms.policy import CardPolicy
from cardenvs.train.algorithms.seat_replay import SeatReplay
from cardenvs.train.config import LOWEST_TEMPERATURE, Config
from cardenvs.train.self_play import SelfPlayEnv


class MaskedQ(nn.Module):
    """Our network as a duelling one: its value is the best legal action's, and its logits rank."""

    def __init__(self, policy: CardPolicy) -> None:
        super().__init__()
        self.policy = policy

    def forward(self, seen: Tensor | tuple[Tensor, Array | None]) -> Tensor:
        observations, masks = seen if isinstance(seen, tuple) else (seen, None)
        logits, values = self.policy.run(observations)
        if masks is not None:
            logits = logits.where(torch.as_tensor(masks, device=logits.device).bool(), FORBIDDEN)
        return values + logits - logits.max(dim=1, keepdim=True).values

    def set_training_mode(self, mode: bool) -> None:
        self.train(mode)


class QPolicy(DQNPolicy):
    """Takes `CardPolicy`'s settings. It plays greedily, whatever the temperature."""

    temperature = LOWEST_TEMPERATURE

    def __init__(self, *args: Any, **design: Any) -> None:
        self._design = design
        super().__init__(*args)

    def _build(self, lr_schedule: Schedule) -> None:
        spaces = self.observation_space, self.action_space
        online, target = (CardPolicy(*spaces, lr_schedule, **self._design) for _ in range(2))
        self.q_net, self.q_net_target = MaskedQ(online), MaskedQ(target)  # type: ignore[assignment]
        self.network, self.optimizer = online.network, online.optimizer


class MaskedDQN(DQN, Algorithm):
    """Takes a `SelfPlayEnv`. The target network catches up after every rollout."""

    replay_buffer: SeatReplay  # type: ignore[assignment]

    @classmethod
    def from_config(cls, config: Config, env: SelfPlayEnv) -> Self:
        decisions = config.games * config.rollout
        return cls(
            QPolicy,
            env,
            buffer_size=config.replay * decisions,
            learning_starts=0,
            train_freq=config.rollout,
            gradient_steps=config.epochs * max(decisions // config.batch_size, 1),
            target_update_interval=config.games,
            exploration_initial_eps=config.exploration,
            exploration_final_eps=config.exploration,
            **common_settings(config, env),
        )

    def _setup_model(self) -> None:
        require_self_play(self)
        self.replay_buffer_class = SeatReplay  # type: ignore[assignment]
        self.replay_buffer_kwargs = {"env": self.env}
        super()._setup_model()
        self.replay_buffer_kwargs = {}  # Or `save` would store the env.
        self._stream = new_stream(self.seed, "policy")

    def memory(self) -> dict[str, Tensor]:
        return {name: torch.from_numpy(a) for name, a in self.replay_buffer.memory().items()}

    def collect_rollouts(  # type: ignore[override]
        self, env: SelfPlayEnv, callback: BaseCallback, train_freq: TrainFreq, **_: Any
    ) -> RolloutReturn:
        replay = self.replay_buffer
        self._stream, replay.shuffler = self._seed_rollout(env)
        self._on_step()
        callback.on_rollout_start()
        for move in range(train_freq.frequency):
            time = self.num_timesteps // env.num_envs
            actions = self.predict(env.last.observation, action_masks=env.last.action_mask)[0]
            replay.add_decisions(time, env.standings(), actions)
            new_obs, rewards, dones, infos = env.step(actions)
            replay.add_outcome(time, env.without_luck())
            self.num_timesteps += env.num_envs
            callback.update_locals(locals())
            if not callback.on_step():
                return RolloutReturn((move + 1) * env.num_envs, 0, continue_training=False)
        callback.on_rollout_end()
        return RolloutReturn(train_freq.frequency * env.num_envs, 0, continue_training=True)

    def train(self, gradient_steps: int, batch_size: int = 100) -> None:
        if self.replay_buffer.size():  # After a very short rollout, no seat has moved twice.
            super().train(gradient_steps, batch_size)

    @torch.no_grad()
    def predict(  # type: ignore[override]
        self,
        observation: Array,
        *_: Any,
        deterministic: bool = False,
        action_masks: Array,
        **__: Any,
    ) -> tuple[Array, None]:
        """Epsilon-greedy among the legal actions."""
        legal = np.atleast_2d(action_masks) != 0
        best = self.q_net((torch.tensor(np.atleast_2d(observation)), legal)).argmax(dim=1)
        epsilon = 0.0 if deterministic else self.exploration_rate
        chances = epsilon * legal / legal.sum(axis=1, keepdims=True)
        chances[np.arange(len(legal)), best.cpu().numpy()] += 1 - epsilon
        actions = sample(chances.astype(np.float32), self._stream)
        return actions.reshape(np.shape(observation)[:-1]), None
