"""A user's own Stable-Baselines3 model as an agent."""

from pathlib import Path
from typing import Any

import torch
from stable_baselines3.common.save_util import load_from_zip_file
from torch import Tensor

from cardenvs.agents.neural import SamplingAgent
from cardenvs.core.errors import InputError
from cardenvs.core.records import Array
from cardenvs.specs import Spec

_GREEDY = 1e6  # Scales Q-values into logits that all but always give the best legal action.


class SB3Agent(SamplingAgent):
    """Plays only legal actions, whether or not the model's algorithm knows about masks."""

    def __init__(self, name: str, spec: Spec, seed: int | None, policy: Any) -> None:
        super().__init__(name, spec, seed)
        shapes = policy.observation_space.shape, getattr(policy.action_space, "n", None)
        if shapes != ((spec.layout.size,), len(spec.actions)):
            raise InputError(
                f"{name} has observations of shape {shapes[0]} and {shapes[1]} actions,"
                f" but {spec.name} has ({spec.layout.size},) and {len(spec.actions)}"
            )
        self.policy = policy

    def _logits(self, observations: Array) -> Tensor:
        seen = torch.tensor(observations, device=self.policy.device)
        if hasattr(self.policy, "q_net"):
            return _GREEDY * self.policy.q_net(seen).double()  # type: ignore[no-any-return]
        return self.policy.get_distribution(seen).distribution.logits  # type: ignore[no-any-return]


def unpickle_policy(path: Path) -> Any:
    """The policy in a zip from any algorithm's `save`. This runs code from the file."""
    try:
        data, weights, _ = load_from_zip_file(path, device="cpu")
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {path} as an SB3 model: {error}") from None
    if not data or "policy" not in weights:
        raise InputError(f"{path} is a zip, but not of an SB3 model")
    spaces = data["observation_space"], data["action_space"]
    policy = data["policy_class"](*spaces, lambda _: 0.0, **data["policy_kwargs"])
    policy.load_state_dict(weights["policy"])
    return policy
