"""What the trainer asks of an algorithm, beyond what Stable-Baselines3 gives."""

from typing import Any, Self

import numpy as np
from stable_baselines3.common.base_class import BaseAlgorithm
from torch import Tensor

from cardenvs.core.errors import InputError
from cardenvs.core.importing import import_object
from cardenvs.core.stream import Stream, new_stream
from cardenvs.train.config import ALGORITHMS, Config
from cardenvs.train.self_play import SelfPlayEnv


class Algorithm(BaseAlgorithm):
    """Its policy has a `network`, which is what gets saved, and the `temperature` to play it at."""

    @classmethod
    def from_config(cls, config: Config, env: SelfPlayEnv) -> Self:
        """A model whose `learn` can stop after `config.rollout` moves of every game."""
        raise NotImplementedError

    def anneal(self, config: Config, decay: float) -> None:
        """Called before each rollout, with a `decay` that falls from 1 towards 0."""
        rate = self.learning_rate = config.learning_rate * decay
        self.lr_schedule = lambda _: rate

    def memory(self) -> dict[str, Tensor]:
        """What a checkpoint holds besides the network and optimiser. It is restored in place."""
        return {}

    def _seed_rollout(self, env: SelfPlayEnv) -> tuple[Stream, np.random.Generator]:
        """Tie the draws to the step count, so that a resumed run needs no generator's state."""
        stream = new_stream(self.seed, f"rollout {self.num_timesteps}")
        env.seed_opponent(int(stream[0]))
        return stream, np.random.default_rng(stream)


def find_algorithm(name: str) -> type[Algorithm]:
    algorithm = import_object(ALGORITHMS.get(name, name))
    if not isinstance(algorithm, type) or not issubclass(algorithm, Algorithm):
        raise InputError(f"{name} must be a subclass of SelfPlayPPO, MaskedDQN or Algorithm")
    return algorithm


def require_self_play(model: BaseAlgorithm) -> None:
    if model.env is not None and not isinstance(model.env, SelfPlayEnv):
        raise InputError(f"{type(model).__name__} needs a bare SelfPlayEnv, not {model.env!r}")


def common_settings(config: Config, env: SelfPlayEnv) -> dict[str, Any]:
    """The arguments that all our algorithms take alike."""
    network = ("layers", "move_width", "reads_play", "seed", "weight_decay", "temperature")
    return {
        "batch_size": config.batch_size,
        "gamma": 1.0,
        "device": config.device,
        "policy_kwargs": {
            "spec": config.spec(),
            "constants": env.constants,
            **config.model_dump(include=set(network)),
        },
    }
