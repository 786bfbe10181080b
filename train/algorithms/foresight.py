"""An all-action actor-critic with a privileged critic, for games of tricks.

A critic that sees both hands values every way in which the next trick can go. The policy, which
sees only its own observation, moves towards the better cards. Both are updated after every trick.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.type_aliases import MaybeCallback
from torch import Tensor

from cardenvs.agents.networks import initialise
from cardenvs.configs.training import Config
from cardenvs.core.cards import NO_CARD
from cardenvs.core.errors import InputError
from cardenvs.core.records import Array
from cardenvs.train.algorithms.base import Algorithm, common_settings, require_self_play
from cardenvs.train.algorithms.critic import Critic, Taken
from cardenvs.train.algorithms.policy import CardPolicy, Encoded
from cardenvs.train.collector import Collector
from cardenvs.train.self_play import SelfPlayEnv

TEMPERING = 0.6  # Cards are tried, and learnt about, by this power of their probability.
EXPLORATION = 0.03  # The part of moves made at random, so that the critic knows bad cards too.
GAIN = 10.0  # Makes a card's advantage, in scales, about as large as PPO's normalised ones.


class Move(NamedTuple):
    """One move in each game."""

    log_probs: Tensor
    values: Tensor
    baselines: Array
    scales: Array
    policy: Array
    tempered: Array
    chances: Array
    """With which the cards were drawn."""
    cards: Array


class Foresight(Algorithm):
    """An actor-critic that learns from every legal card. Make one with `from_config`."""

    policy: CardPolicy
    env: SelfPlayEnv

    def __init__(
        self,
        policy: type[CardPolicy],
        env: SelfPlayEnv,
        learning_rate: float = 0.008,
        critic_layers: Sequence[int] = (128, 64),
        ent_coef: float = 0.3,
        vf_coef: float = 0.1,
        _init_setup_model: bool = True,
        **settings: Any,
    ) -> None:
        super().__init__(policy, env, learning_rate, support_multi_env=True, **settings)
        self.critic_layers, self.ent_coef, self.vf_coef = critic_layers, ent_coef, vf_coef
        if _init_setup_model:
            self._setup_model()

    @classmethod
    def from_config(cls, config: Config, env: SelfPlayEnv) -> Self:
        if config.rollout % 2:
            raise InputError(
                f"foresight needs an even rollout, of whole tricks: not {config.rollout}"
            )
        return cls(
            CardPolicy,
            env,
            critic_layers=config.critic_layers,
            vf_coef=config.value_weight,
            policy_kwargs=common_settings(config, env)["policy_kwargs"],
            device=config.device,
        )

    def _setup_model(self) -> None:
        require_self_play(self)
        if self.env is not None and self.env.collector.opponents:
            raise InputError("foresight learns by self-play alone: use ppo against an opponent")
        self._setup_lr_schedule()
        spaces = self.observation_space, self.action_space
        self.policy = CardPolicy(*spaces, self.lr_schedule, **self.policy_kwargs).to(self.device)
        architecture = self.policy.architecture
        self.critic = Critic(architecture.spec, self.critic_layers, architecture.constants)
        initialise(self.critic, self.policy_kwargs.get("seed", 0))
        self.policy.optimizer.add_network(self.critic.to(self.device))
        self.taken = self.critic.blank(self.n_envs)
        """The latest tricks, whose values the next ones will show."""

    def _get_torch_save_params(self) -> tuple[list[str], list[str]]:
        return ["policy", "policy.optimizer", "critic"], []

    def anneal(self, config: Config, decay: float) -> None:
        super().anneal(config, decay)
        self.ent_coef = config.entropy * decay

    def memory(self) -> dict[str, Tensor]:
        return self.critic.state_dict() | self.taken._asdict()

    def predict(self, *args: Any, **kwargs: Any) -> Any:
        """Takes `action_masks`, as MaskablePPO's does."""
        return self.policy.predict(*args, **kwargs)

    def learn(  # type: ignore[override]
        self,
        total_timesteps: int,
        callback: MaybeCallback = None,
        log_interval: int | None = None,
        **settings: Any,
    ) -> Self:
        dealt_before = self._last_obs
        total_timesteps, callback = self._setup_learn(total_timesteps, callback, **settings)
        collector = self._collector()
        collector.control_variate = False  # No reward is used: the critic knows the last trick's.
        if not self.num_timesteps or self._last_obs is not dealt_before:
            self.taken = self.critic.blank(self.n_envs)
            _finish_tricks(collector)
        self._update_learning_rate(self.policy.optimizer)
        self.policy.set_training_mode(True)
        collector.reseed()
        callback.on_training_start(locals(), globals())
        while self.num_timesteps < total_timesteps and self._learn_a_trick(collector, callback):
            pass
        callback.on_training_end()
        return self

    def _learn_a_trick(self, collector: Collector, callback: BaseCallback) -> bool:
        """False if a callback asks to stop."""
        tables, rows, going = collector.batch.tables, collector.batch.all, True
        callback.on_rollout_start()
        with self.policy.autocast():
            tricks = self.critic.all_tricks(tables)
        before, lead = collector.last, self._decide(collector)
        going &= self._count_step(callback, before, collector.step(lead.cards))
        before, reply = collector.last, self._decide(collector)
        taken = self.critic.taken(tables, reply.cards)
        going &= self._count_step(callback, before, collector.step(reply.cards))
        callback.on_rollout_end()

        lead_q, reply_q = np.zeros((2, *lead.policy.shape), np.float32)
        led = tricks.leads == lead.cards[tricks.games]
        reply_q[tricks.games[led], tricks.replies[led]] = -tricks.values[led]
        reply_value = (reply.policy * reply_q).sum(axis=1)

        # A lead is first taken to meet the best reply. But the follower cannot see every card, and
        # what they really make of the one lead that was tried corrects this without bias.
        firsts = np.flatnonzero(np.diff(tricks.games << 6 | tricks.leads, prepend=-1))
        worst = np.minimum.reduceat(tricks.values, firsts)
        lead_q[tricks.games[firsts], tricks.leads[firsts]] = worst
        tried = rows, lead.cards
        lead_q[tried] += (-reply_value - lead_q[tried]) / lead.chances[tried]
        lead_value = (lead.policy * lead_q).sum(axis=1)

        earlier = Taken(*(part.to(self.device) for part in self.taken))
        with self.policy.autocast():
            critic_loss = self.critic.loss(earlier, self._tensor(lead_value))
        loss = self._loss(lead, lead_q, lead_value)
        loss += self._loss(reply, reply_q, reply_value)
        self.policy.optimizer.zero_grad()
        (loss + critic_loss).backward()  # type: ignore[no-untyped-call]
        self.policy.optimizer.step()
        self.taken = taken
        self.logger.record("train/critic_loss", critic_loss.item())
        return going

    def _decide(self, collector: Collector) -> Move:
        observations, masks = collector.last[:2]
        seen = Encoded(torch.from_numpy(collector.encoder(observations)))
        log_probs, values = self.policy.judge(seen, masks)
        policy, tempered = (
            (log_probs.detach() * power).softmax(dim=1).cpu().numpy() for power in (1, TEMPERING)
        )
        uniform = masks / masks.sum(axis=1, keepdims=True, dtype=np.float32)
        chances = tempered + EXPLORATION * (uniform - tempered)
        units, cards = collector.baselines(), collector.sample(chances)
        return Move(log_probs, values[:, 0], *units, policy, tempered, chances, cards)

    def _loss(self, move: Move, q_values: Array, value: Array) -> Tensor:
        """Its gradient vanishes when each card's log-probability is in line with its Q-value."""
        gains = self._tensor(GAIN * q_values / move.scales[:, None])
        tempered = self._tensor(move.tempered)
        gains -= self.ent_coef * move.log_probs.detach()
        gains -= (tempered * gains).sum(dim=1, keepdim=True)
        error = (move.values - self._tensor((value - move.baselines) / move.scales)).square()
        gain = (tempered * gains * move.log_probs).sum(dim=1)
        return (self.vf_coef * error - gain).mean()

    def _tensor(self, array: Array) -> Tensor:
        return torch.from_numpy(array).to(self.device)


def _finish_tricks(collector: Collector) -> None:
    """A reset leaves some games in the middle of one."""
    replying = collector.batch.tables["led"] != NO_CARD
    collector.last = collector.batch.step(collector.last.action_mask.argmax(axis=1), replying)
