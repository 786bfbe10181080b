"""The learning itself: a model, its schedules, and the running average that is saved and played."""

import copy
import math
import os
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from stable_baselines3.common.callbacks import CallbackList
from stable_baselines3.common.logger import Logger

from cardenvs.agents.network import Network, plain_blas
from cardenvs.agents.neural import NeuralAgent
from cardenvs.core.errors import InputError
from cardenvs.specs import Spec
from cardenvs.train.config import Config
from cardenvs.train.policy import CardPolicy
from cardenvs.train.ppo import SelfPlayPPO
from cardenvs.train.self_play import SelfPlayEnv


class Learner:
    """No schedule depends on the run's length, so a run can stop, or be extended, at any step."""

    def __init__(self, config: Config, start: Network | None = None) -> None:
        if start is not None:
            size = {"layers": start.layers, "move_width": start.move_width or config.move_width}
            config = config.changed(size)
        self.config = config
        self.spec = Spec(config.game, config.options)
        self.env = SelfPlayEnv(config.game, config.games, config.variants, **config.options)
        self.model = SelfPlayPPO(
            CardPolicy,
            self.env,
            n_steps=config.rollout,
            batch_size=config.batch_size,
            n_epochs=config.epochs,
            gamma=1.0,
            gae_lambda=config.gae_lambda,
            clip_range=config.clip_range,
            vf_coef=config.value_weight,
            policy_kwargs={
                "spec": self.spec,
                "layers": config.layers,
                "move_width": config.move_width,
                "seed": config.seed,
                "weight_decay": config.weight_decay,
                "temperature": config.temperature,
            },
            device=_device(config.device),
        )
        self.model.seed = config.seed  # Given earlier, it would reseed the global generators too.
        self.env.seed(config.seed)
        # A callback holds the last step in a cycle, so a new one for each rollout would pile up.
        self._callback = CallbackList([])
        self.model.set_logger(Logger(None, []))
        self.model._last_obs = self.env.reset()
        self.network: Network = self.model.policy.network  # type: ignore[assignment]
        if start is not None:
            self.network.load_state_dict(start.state_dict())
        self.average = copy.deepcopy(self.network).requires_grad_(False)

    @property
    def steps(self) -> int:
        return self.model.num_timesteps

    def improve(self) -> None:
        """Play one rollout and learn from it."""
        config, rollout = self.config, self.config.games * self.config.rollout
        decay = 1 / math.sqrt(1 + self.steps / config.decay_steps)
        rate = self.model.learning_rate = config.learning_rate * decay
        self.model.lr_schedule = lambda _: rate
        self.model.ent_coef = config.entropy * decay
        self.model.learn(rollout, self._callback, log_interval=None, reset_num_timesteps=False)  # type: ignore[arg-type]
        if not all(weights.isfinite().all() for weights in self.network.parameters()):
            raise FloatingPointError(f"training diverged at step {self.steps:,}")
        weight = rollout / (rollout + config.averaging * (self.steps - rollout))
        for mean, latest in zip(self.average.parameters(), self.network.parameters(), strict=True):
            mean.lerp_(latest.detach(), weight)

    def agent(self, name: str = "policy") -> NeuralAgent:
        config, tables = self.config, [spec.options for spec in self.env.specs]
        return NeuralAgent(name, self.spec, config.seed, self.average, config.temperature, tables)


def _device(name: str) -> str:
    gpus = torch.cuda.device_count()
    choices = ["auto", "cpu", *["cuda"] * bool(gpus), *(f"cuda:{i}" for i in range(gpus))]
    if name not in choices:
        raise InputError(
            f"device cannot be {name!r} on this machine; choose from {', '.join(choices)}"
        )
    return name


@contextmanager
def torch_settings(threads: int) -> Iterator[None]:
    """Set torch up for small layers, and afterwards leave it as the caller had it."""
    before = torch.get_num_threads()
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    torch.set_num_threads(min(threads, cores or 1))
    try:
        with plain_blas():
            yield
    finally:
        torch.set_num_threads(before)
