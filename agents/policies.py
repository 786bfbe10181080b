"""A saved policy: weights as safetensors, and beside them a JSON description. Neither runs code."""

import json
from pathlib import Path
from typing import Annotated, Any

import safetensors.torch
from pydantic import Field
from torch import Tensor

from cardenvs.agents.network import Network
from cardenvs.agents.neural import NeuralAgent
from cardenvs.core.errors import InputError
from cardenvs.core.files import read_text, write_whole
from cardenvs.core.settings import Settings
from cardenvs.specs import Spec

FORMAT = 1
MAX_WIDTH = 8192


class Description(Settings):
    format: int
    game: str
    observation_version: int
    features_version: int | None
    layers: list[Annotated[int, Field(ge=1, le=MAX_WIDTH)]] = Field(min_length=1, max_length=16)
    move_width: int = Field(ge=0, le=MAX_WIDTH)
    temperature: float = Field(gt=0)
    trained_on: list[dict[str, Any]]
    """The options of each kind of table in its training."""
    steps: int


def save_policy(path: Path, agent: NeuralAgent, steps: int) -> None:
    network = agent.network
    description = Description(
        format=FORMAT,
        game=network.spec.name,
        observation_version=network.spec.game.VERSION,
        features_version=network.encoder.version,
        layers=network.layers,
        move_width=network.move_width,
        temperature=agent.temperature,
        trained_on=[dict(options) for options in agent.trained_on],
        steps=steps,
    )
    write_whole(path.with_suffix(".safetensors"), safetensors.torch.save(network.state_dict()))
    write_whole(path.with_suffix(".json"), f"{description.model_dump_json(indent=1)}\n".encode())


def load_policy(name: str, path: Path, spec: Spec, seed: int | None) -> NeuralAgent:
    """From a run folder, or either of a policy's two files."""
    path = path / "policy.json" if path.is_dir() else path
    description = _read_description(path.with_suffix(".json"))
    if description.game != spec.name:
        raise InputError(f"{path} is a policy for {description.game}, not for {spec.name}")
    network = Network(spec, description.layers, description.move_width)
    for kind, saved, present in (
        ("observation", description.observation_version, spec.game.VERSION),
        ("features", description.features_version, network.encoder.version),
    ):
        if saved != present:
            raise InputError(f"{path} needs {kind} version {saved}, but {spec.name} has {present}")
    load_weights(network, read_tensors(path.with_suffix(".safetensors")), path)
    agent = NeuralAgent(name, spec, seed, network, description.temperature, description.trained_on)
    agent.sit_at(spec)
    return agent


def _read_description(path: Path) -> Description:
    try:
        saved = json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise InputError(f"{path} does not describe a policy: {error}") from None
    if not isinstance(saved, dict) or saved.get("format") != FORMAT:
        raise InputError(f"{path} does not describe a policy of format {FORMAT}")
    return Description.check(saved, f"{path} key")


def read_tensors(path: Path) -> dict[str, Tensor]:
    try:
        return safetensors.torch.load(path.read_bytes())
    except (OSError, safetensors.SafetensorError) as error:
        raise InputError(f"cannot read {path} as safetensors: {error}") from None


def load_weights(network: Network, weights: dict[str, Tensor], source: Path) -> None:
    expected = {name: tensor.shape for name, tensor in network.state_dict().items()}
    if {name: tensor.shape for name, tensor in weights.items()} != expected:
        raise InputError(f"the weights in {source} do not fit a network of layers {network.layers}")
    if not all(tensor.isfinite().all() for tensor in weights.values()):
        raise InputError(f"the weights in {source} are not all finite")
    network.load_state_dict(weights)
