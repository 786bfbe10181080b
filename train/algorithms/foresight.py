"""An actor-critic for trick games, which learns from every legal card and not just the one played.

A critic that sees both hands values every way in which the next trick can go. The policy, which
sees only its own observation, moves towards the better cards. Both are updated after every trick.
"""

from typing import Any, NamedTuple, Self

import numpy as np
import torch
from stable_baselines3.common.type_aliases import MaybeCallback
from torch import Tensor

from cardenvs.agents.catalogue import game_module
from cardenvs.agents.network import initialise
from cardenvs.agents.neural import sample
from cardenvs.core.cards import NO_CARD
from cardenvs.core.errors import InputError
from cardenvs.core.records import Array
from cardenvs.core.stream import Stream
from cardenvs.train.algorithms.base import Algorithm, common_settings
from cardenvs.train.algorithms.critic import Critic
from cardenvs.train.algorithms.policy import CardPolicy
from cardenvs.train.config import Config
from cardenvs.train.self_play import SelfPlayEnv

SOFTENING = 0.6  # Cards are tried, and learnt about, by this power of their probability.
WHIMS = 0.03  # The part of moves made at random, so that the critic knows bad cards too.
GAIN = 10.0  # Makes a card's advantage, in swings, about as large as PPO's normalised ones.


class Turn(NamedTuple):
    """One move in each game."""

    log_probs: Tensor
    values: Tensor
    forecasts: Array
    swings: Array
    policy: Array
    attention: Array
    chances: Array
    """With which the cards were drawn."""
    cards: Array


class Foresight(Algorithm):
    policy: CardPolicy  # type: ignore[assignment]
    env: SelfPlayEnv

    def __init__(self, config: Config, env: SelfPlayEnv) -> None:
        if not game_module(config.game, "foresight"):
            raise InputError(f"foresight is for games of tricks, which {config.game} is not")
        if config.opponent or not env.learning.all():
            raise InputError("foresight learns by self-play alone: use ppo against an opponent")
        shared = {key: common_settings(config)[key] for key in ("policy_kwargs", "device")}
        super().__init__(CardPolicy, env, config.learning_rate, support_multi_env=True, **shared)
        self.config, self.entropy = config, config.entropy
        self._setup_model()

    @classmethod
    def from_config(cls, config: Config, env: SelfPlayEnv) -> Self:
        return cls(config, env)

    def _setup_model(self) -> None:
        self._setup_lr_schedule()
        spaces = self.observation_space, self.action_space
        self.policy = CardPolicy(*spaces, self.lr_schedule, **self.policy_kwargs).to(self.device)
        self.critic = Critic(self.config.spec(), self.config.critic_layers)
        initialise(self.critic, self.config.seed)
        self.policy.optimizer.add_network(self.critic.to(self.device))
        self.taken = self.critic.blank(self.n_envs)
        """The latest tricks, whose values the next ones will show."""

    def anneal(self, config: Config, decay: float) -> None:
        super().anneal(config, decay)
        self.entropy = config.entropy * decay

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
        total_timesteps, callback = self._setup_learn(total_timesteps, callback, **settings)
        self._update_learning_rate(self.policy.optimizer)
        stream = self._seed_rollout(self.env)[0]
        self._finish_tricks()
        callback.on_training_start(locals(), globals())
        while self.num_timesteps < total_timesteps and callback.on_step():
            self._learn_from_a_trick(stream)
            self.num_timesteps += 2 * self.n_envs
        callback.on_training_end()
        return self

    def _finish_tricks(self) -> None:
        """A reset leaves some games in the middle of one."""
        env = self.env
        replying = env.batch.tables["led"] != NO_CARD
        env.last = env.batch.step(env.last.action_mask.argmax(axis=1), active=replying)

    def _learn_from_a_trick(self, stream: Stream) -> None:
        env, rows = self.env, self.env.rows
        tricks, lead = self.critic.foresee(env.batch.tables), self._decide(stream)
        env.step(lead.cards)
        reply = self._decide(stream)
        taken = self.critic.taken(env.batch.tables, reply.cards)
        env.step(reply.cards)

        lead_worths, reply_worths = np.zeros((2, *lead.policy.shape), np.float32)
        led = tricks.leads == lead.cards[tricks.games]
        reply_worths[tricks.games[led], tricks.replies[led]] = -tricks.values[led]
        reply_value = (reply.policy * reply_worths).sum(axis=1)

        # A lead is first taken to meet the best reply. But the follower cannot see every card, and
        # what they really make of the one lead that was tried corrects this without bias.
        firsts = np.flatnonzero(np.diff(tricks.games << 6 | tricks.leads, prepend=-1))
        worst = np.minimum.reduceat(tricks.values, firsts)
        lead_worths[tricks.games[firsts], tricks.leads[firsts]] = worst
        tried = rows, lead.cards
        lead_worths[tried] += (-reply_value - lead_worths[tried]) / lead.chances[tried]
        lead_value = (lead.policy * lead_worths).sum(axis=1)

        earlier = self.taken._make(part.to(self.device) for part in self.taken)
        misfit = self.critic.misfit(earlier, self._tensor(lead_value))
        loss = self._loss(lead, lead_worths, lead_value)
        loss += self._loss(reply, reply_worths, reply_value)
        self.policy.optimizer.zero_grad()
        (loss + misfit).backward()  # type: ignore[no-untyped-call]
        self.policy.optimizer.step()
        self.taken = taken
        self.logger.record("train/critic_loss", misfit.item())

    def _decide(self, stream: Stream) -> Turn:
        observations, masks = self.env.last[:2]
        log_probs, values = self.policy.judge(torch.from_numpy(observations), masks)
        policy, attention = (
            (log_probs.detach() * power).softmax(dim=1).cpu().numpy() for power in (1, SOFTENING)
        )
        uniform = masks / masks.sum(axis=1, keepdims=True, dtype=np.float32)
        chances = attention + WHIMS * (uniform - attention)
        stood, cards = self.env.standings(), sample(chances, stream)
        return Turn(log_probs, values[:, 0], *stood, policy, attention, chances, cards)

    def _loss(self, turn: Turn, worths: Array, value: Array) -> Tensor:
        """Its gradient vanishes when each card's log-probability is in line with its worth."""
        gains = self._tensor(GAIN * worths / turn.swings[:, None])
        attention = self._tensor(turn.attention)
        gains -= self.entropy * turn.log_probs.detach()
        gains -= (attention * gains).sum(dim=1, keepdim=True)
        misfit = (turn.values - self._tensor((value - turn.forecasts) / turn.swings)).square()
        gain = (attention * gains * turn.log_probs).sum(dim=1)
        return (self.config.value_weight * misfit - gain).mean()

    def _tensor(self, array: Array) -> Tensor:
        return torch.from_numpy(array).to(self.device)
