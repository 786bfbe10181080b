"""A user's own Stable-Baselines3 model as an agent, which plays only legal actions."""

import pickle
from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Self

import numpy as np
import torch
from sb3_contrib.ars.policies import ARSPolicy
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy
from sb3_contrib.qrdqn.policies import QRDQNPolicy
from stable_baselines3.common.save_util import load_from_zip_file
from stable_baselines3.common.utils import ConstantSchedule
from stable_baselines3.common.vec_env import VecNormalize
from stable_baselines3.dqn.policies import DQNPolicy
from torch import Tensor

from cardenvs.agents.base import Player, RememberingAgent, require_turn
from cardenvs.agents.kit import kit
from cardenvs.agents.kit.flat_features import FeatureSpec
from cardenvs.agents.neural.agent import NeuralAgent, as_numpy
from cardenvs.agents.neural.architecture import Architecture
from cardenvs.agents.neural.networks import evaluating, onednn, seeded
from cardenvs.agents.neural.sb3_migrations import LEFT_OUT, moved_classes
from cardenvs.agents.references import SB3Zip
from cardenvs.agents.sampling import SamplingAgent, sample, softmax
from cardenvs.core.errors import InputError
from cardenvs.core.records import Array
from cardenvs.history import History
from cardenvs.specs import Spec

_GREEDY = (DQNPolicy, QRDQNPolicy, ARSPolicy)


class SB3Agent(SamplingAgent):
    """It draws from a stochastic policy, and takes the best legal action of any other.

    Like all our agents it takes raw observations. It makes any features that the model needs.
    """

    def __init__(
        self, name: str, spec: Spec, seed: int | None, policy: Any, env: VecNormalize | None
    ) -> None:
        super().__init__(name, spec, seed)
        self._flat = _features_for(name, spec, policy)
        if not isinstance(policy, _GREEDY) and not hasattr(policy, "get_distribution"):
            raise InputError(
                f"{name} has an unknown kind of policy, {type(policy).__name__}:"
                " wrap it in an object with act(observation, action_mask)"
            )
        self.policy, self.greedy = policy, isinstance(policy, _GREEDY)
        # Not the env itself, which cannot be pickled once it has been loaded from a file.
        self._scaling = (env.obs_rms, env.epsilon, env.clip_obs) if env and env.norm_obs else None

    def for_table(self, spec: Spec) -> Self:
        super().for_table(spec)
        _features_for(self.name, spec, self.policy)
        return self

    @torch.inference_mode()
    def chances(self, observations: Array, masks: Array, run: Callable[[Tensor], Tensor]) -> Array:
        """Of the game's own actions, by the logits that `run` gives for the model's input."""
        view = self._flat.features(observations, masks) if self._flat else None
        seen, legal = view[:2] if view else (observations, masks)
        require_turn(legal)
        seen = _normalised(seen, *self._scaling) if self._scaling else seen
        with evaluating(self.policy):
            logits = run(torch.tensor(seen, device=self.policy.device))
        chances = softmax(as_numpy(logits), legal, greedy=self.greedy)
        return view.spread(chances, masks.shape[1]) if view else chances

    @onednn(False)
    def _probabilities(self, observations: Array, masks: Array) -> Array:
        return self.chances(observations, masks, self._logits)

    def _logits(self, seen: Tensor) -> Any:
        policy = self.policy
        if isinstance(policy, DQNPolicy):
            return policy.q_net(seen)
        if isinstance(policy, QRDQNPolicy):
            return policy.quantile_net(seen).mean(dim=1)
        if isinstance(policy, ARSPolicy):
            return policy.action_net(policy.extract_features(seen, policy.features_extractor))
        return policy.get_distribution(seen).distribution.logits


class RecurrentAgent(RememberingAgent, SB3Agent):
    """It plays one seat of one game: call `reset` as each episode begins."""

    def player(self, name: str) -> Player:
        return _RecurrentPlayer(self, name)


class _RecurrentPlayer(Player):
    """One network for all slots, and for each a state: [hidden or cell, layer, unit]."""

    remembers = True
    agent: RecurrentAgent

    def __init__(self, agent: RecurrentAgent, name: str) -> None:
        super().__init__(agent, name)
        lstm = agent.policy.lstm_actor
        self._states = np.zeros((0, 2, lstm.num_layers, lstm.hidden_size), np.float32)

    def begin(self, slots: Array, sides: Array | None = None) -> None:
        if (lacking := slots.max(initial=-1) + 1 - len(self._states)) > 0:
            self._states = np.pad(self._states, [(0, lacking), (0, 0), (0, 0), (0, 0)])
        self._states[slots] = 0

    def act(self, observations: Array, masks: Array, slots: Array, *_: History) -> Array:
        run = partial(self._logits, slots, moves=True)
        return sample(self.agent.chances(observations, masks, run), self.agent.stream)

    def probabilities(self, observations: Array, masks: Array, slots: Array, *_: History) -> Array:
        return self.agent.chances(observations, masks, partial(self._logits, slots, moves=False))

    def _logits(self, slots: Array, seen: Tensor, moves: bool) -> Any:
        """If the agent `moves`, the states that follow are kept."""
        states = torch.tensor(self._states[slots], device=seen.device)
        before = tuple(states.permute(1, 2, 0, 3).contiguous())
        choices, after = self.agent.policy.get_distribution(seen, before, seen.new_zeros(len(seen)))
        if moves:
            self._states[slots] = torch.stack(after).permute(2, 0, 1, 3).cpu().numpy()
        return choices.distribution.logits


def _normalised(observations: Array, moments: Any, epsilon: float, clip: float) -> Any:
    """As a `VecNormalize` does it."""
    scaled = (observations - moments.mean) / np.sqrt(moments.var + epsilon)
    return np.clip(scaled, -clip, clip).astype(np.float32)


def _features_for(name: str, spec: Spec, policy: Any) -> FeatureSpec | None:
    """By the policy's spaces: None if they are the raw ones."""
    shapes = policy.observation_space.shape, getattr(policy.action_space, "n", None)
    if shapes == ((spec.layout.size,), len(spec.actions)):
        return None
    offered = f"({spec.layout.size},) and {len(spec.actions)}"
    if kit(spec.name).features:
        features = FeatureSpec(spec.name, spec.options)
        if shapes == ((features.layout.size,), len(features.actions)):
            return features
        offered += f", or as features ({features.layout.size},) and {len(features.actions)}"
    raise InputError(
        f"{name} has observations of shape {shapes[0]} and {shapes[1]} actions,"
        f" but {spec.name} has {offered}"
    )


def from_model(name: str, spec: Spec, seed: int | None, model: Any) -> SamplingAgent:
    env = model.get_vec_normalize_env()
    if env is not None and env.norm_obs and env.obs_rms.count < 1 and model.num_timesteps:
        raise InputError(
            f"{name} has a VecNormalize that has seen no observation: give it the one from its"
            " training, by VecNormalize.load"
        )
    if env is None:
        remedy = "load it with its VecNormalize as env"
        _refuse_normalised(vars(model), type(model.policy), name, spec, remedy)
    return _agent(name, spec, seed, model.policy, env)


def load_zip(reference: SB3Zip, spec: Spec, seed: int | None) -> SamplingAgent:
    """This runs code from the files."""
    name, path, statistics = reference.name, reference.model, reference.statistics
    try:
        with moved_classes():
            data, weights, _ = load_from_zip_file(path, custom_objects=LEFT_OUT, device="cpu")
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {path} as an SB3 model: {error}") from None
    if not data or "policy" not in weights:
        raise InputError(f"{path} is a zip, but not of an SB3 model")
    if not statistics:
        remedy = f"add the file from VecNormalize.save, as in sb3:{path}+statistics.pkl"
        _refuse_normalised(data, data["policy_class"], name, spec, remedy)
    kind, spaces = data["policy_class"], (data["observation_space"], data["action_space"])
    schedule = () if issubclass(kind, ARSPolicy) else (ConstantSchedule(0.0),)
    with seeded(0):  # New layers draw from the global generator.
        policy = kind(*spaces, *schedule, **data["policy_kwargs"])
    policy.load_state_dict(weights["policy"])
    env = _read_statistics(statistics, spec, spaces[0].shape) if statistics else None
    return _agent(name, spec, seed, policy.eval(), env)


def _agent(
    name: str, spec: Spec, seed: int | None, policy: Any, env: VecNormalize | None
) -> SamplingAgent:
    architecture = getattr(policy, "architecture", None)
    if isinstance(architecture, Architecture) and architecture.history:  # SB3 passes no history.
        return NeuralAgent(name, seed, architecture, policy.network.eval(), policy.temperature, [])
    kind = RecurrentAgent if isinstance(policy, RecurrentActorCriticPolicy) else SB3Agent
    return kind(name, spec, seed, policy, env)


def _refuse_normalised(
    model: dict[str, Any], policy: type, name: str, spec: Spec, remedy: str
) -> None:
    """By its attributes, refuse a model that was trained on normalised observations, or may be.

    SB3 keeps the last observation as the model saw it, until the model is given a new env. It keeps
    a raw one too, if there was a `VecNormalize` or the algorithm is off-policy.
    """
    seen, raw = model.get("_last_obs"), model.get("_last_original_obs")
    if seen is None and raw is None:
        return
    if seen is None:
        raise InputError(
            f"{name} was given a new env, so SB3 has forgotten whether it was trained on normalised"
            f" observations: if so, {remedy}, and if not, use its training's zip with no new env"
        )
    if issubclass(policy, ARSPolicy) and raw is not None:  # It keeps both from its first reset.
        normalised = not np.array_equal(seen, raw)
    else:
        layout = (_features_for(name, spec, SimpleNamespace(**model)) or spec).layout
        normalised = (seen < layout.low - 1e-6).any()
    if normalised:
        raise InputError(f"{name} was trained on normalised observations: {remedy}")


def _read_statistics(path: Path, spec: Spec, shape: tuple[int, ...]) -> VecNormalize:
    try:
        env = pickle.loads(path.read_bytes())
    except (OSError, EOFError, pickle.UnpicklingError) as error:
        raise InputError(f"cannot read {path} as a saved VecNormalize: {error}") from None
    if not isinstance(env, VecNormalize) or env.observation_space.shape != shape:
        raise InputError(f"{path} is not a saved VecNormalize for {spec.name} that fits the model")
    return env
