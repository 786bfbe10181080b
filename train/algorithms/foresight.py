"""An actor-critic for trick games, which learns from every legal card and not just the one played.

A critic that sees both hands values every way in which the next trick can go. The policy, which
sees only its own observation, moves towards the better cards. Both are updated after every trick.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from stable_baselines3.common.type_aliases import MaybeCallback
from torch import Tensor

from cardenvs.agents.network import initialise
from cardenvs.agents.neural import sample
from cardenvs.core.cards import NO_CARD
from cardenvs.core.errors import InputError
from cardenvs.core.records import Array
from cardenvs.core.stream import Stream
from cardenvs.train.algorithms.base import Algorithm, common_settings, require_self_play
from cardenvs.train.algorithms.critic import Critic, Taken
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
    """Takes a `CardPolicy` and a `SelfPlayEnv`."""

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
        if self.env is not None and not self.env.learning.all():
            raise InputError("foresight learns by self-play alone: use ppo against an opponent")
        self._setup_lr_schedule()
        spaces = self.observation_space, self.action_space
        self.policy = CardPolicy(*spaces, self.lr_schedule, **self.policy_kwargs).to(self.device)
        self.critic = Critic(
            self.policy.network.spec, self.critic_layers, self.policy_kwargs.get("constants")
        )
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
        total_timesteps, callback = self._setup_learn(total_timesteps, callback, **settings)
        if not self.num_timesteps:  # The games have been dealt afresh.
            self.taken = self.critic.blank(self.n_envs)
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

        earlier = Taken(*(part.to(self.device) for part in self.taken))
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
        gains -= self.ent_coef * turn.log_probs.detach()
        gains -= (attention * gains).sum(dim=1, keepdim=True)
        misfit = (turn.values - self._tensor((value - turn.forecasts) / turn.swings)).square()
        gain = (attention * gains * turn.log_probs).sum(dim=1)
        return (self.vf_coef * misfit - gain).mean()

    def _tensor(self, array: Array) -> Tensor:
        return torch.from_numpy(array).to(self.device)
