"""The learning itself: a model, its schedules, and the running average that is saved and played."""

import copy
import math
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

import torch
from stable_baselines3.common.callbacks import CallbackList
from stable_baselines3.common.logger import Logger

from cardenvs.agents import AgentLike
from cardenvs.agents.network import Network, follow, onednn
from cardenvs.agents.neural import NeuralAgent
from cardenvs.core.errors import InputError
from cardenvs.core.threads import cores
from cardenvs.train.algorithms.base import find_algorithm
from cardenvs.train.config import Config
from cardenvs.train.opposed import OpposedEnv
from cardenvs.train.self_play import SelfPlayEnv


class Learner:
    """No schedule depends on the run's length, so a run can stop, or be extended, at any step.

    `start` and `opponent` are the config's `start_from` and `opponent`, loaded.
    """

    def __init__(
        self, config: Config, start: Network | None = None, opponent: AgentLike | None = None
    ) -> None:
        _require_device(config.device)
        if start is not None:
            if config.reads_play and not start.encoder.reads_play:
                raise InputError("reads_play needs a new network, or a start_from that has it")
            size = {"layers": start.layers, "move_width": start.move_width or config.move_width}
            config = config.changed(size | {"reads_play": start.encoder.reads_play})
        self.config, self.spec = config, config.spec()
        game, games, variants = config.game, config.games, config.variants
        if opponent is None:
            self.env = SelfPlayEnv(game, games, variants, **config.options)
        else:
            self.env = OpposedEnv(game, games, opponent, variants, **config.options)
        if start is not None:
            self.env.constants = start.encoder.constants
        self.model = find_algorithm(config.algorithm).from_config(config, self.env)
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
        self.model.anneal(config, 1 / math.sqrt(1 + self.steps / config.decay_steps))
        with _in_bfloat16(self.model.device.type) if config.bfloat16 else nullcontext():
            self.model.learn(rollout, self._callback, log_interval=None, reset_num_timesteps=False)  # type: ignore[arg-type]
        if not all(weights.isfinite().all() for weights in self.network.parameters()):
            raise FloatingPointError(f"training diverged at step {self.steps:,}")
        weight = rollout / (rollout + config.averaging * (self.steps - rollout))
        follow(self.average, self.network, weight)

    def agent(self, name: str = "policy") -> NeuralAgent:
        tables = [spec.options for spec in self.env.specs]
        temperature: float = self.model.policy.temperature  # type: ignore[assignment]
        return NeuralAgent(name, self.spec, self.config.seed, self.average, temperature, tables)


def _require_device(name: str) -> None:
    gpus = torch.cuda.device_count()
    choices = ["auto", "cpu", *["cuda"] * bool(gpus), *(f"cuda:{i}" for i in range(gpus))]
    if name not in choices:
        raise InputError(
            f"device cannot be {name!r} on this machine; choose from {', '.join(choices)}"
        )


@contextmanager
def _in_bfloat16(device: str) -> Iterator[None]:
    # Only oneDNN is quick at it. Cached casts of the weights would miss their updates.
    with onednn(True), torch.autocast(device, torch.bfloat16, cache_enabled=False):
        yield


@contextmanager
def torch_settings(threads: int) -> Iterator[None]:
    """Set torch up for small layers, and afterwards leave it as the caller had it."""
    before = torch.get_num_threads()
    torch.set_num_threads(min(threads, cores()))
    try:
        with onednn(False):
            yield
    finally:
        torch.set_num_threads(before)
