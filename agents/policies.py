"""A saved policy: weights as safetensors, and beside them a JSON description. Neither runs code."""

from pathlib import Path
from typing import Annotated, Any

import safetensors.torch
from pydantic import Field
from torch import Tensor

from cardenvs.agents.constants import format_1_constants, read_constants
from cardenvs.agents.network import Network
from cardenvs.agents.neural import NeuralAgent
from cardenvs.core.errors import InputError
from cardenvs.core.files import read_json, write_whole
from cardenvs.core.settings import Settings
from cardenvs.specs import Spec

FORMAT = 2
MAX_WIDTH = 8192


class Description(Settings):
    format: int
    game: str
    observation_version: int
    features_version: int | None
    layers: list[Annotated[int, Field(ge=1, le=MAX_WIDTH)]] = Field(min_length=1, max_length=16)
    move_width: int = Field(ge=0, le=MAX_WIDTH)
    reads_play: bool = False
    temperature: float = Field(gt=0)
    trained_on: list[dict[str, Any]]
    """The options of each kind of table in its training."""
    steps: int
    constants: dict[str, Any]
    """The fitted numbers that its input and its values depend on."""


def save_policy(path: Path, agent: NeuralAgent, steps: int) -> None:
    network = agent.network
    description = Description(
        format=FORMAT,
        game=network.spec.name,
        observation_version=network.spec.game.VERSION,
        features_version=network.encoder.version,
        layers=network.layers,
        move_width=network.move_width,
        reads_play=network.encoder.reads_play,
        temperature=agent.temperature,
        trained_on=[dict(options) for options in agent.trained_on],
        steps=steps,
        constants=network.encoder.constants.to_json(),
    )
    write_whole(path.with_suffix(".safetensors"), safetensors.torch.save(network.state_dict()))
    write_whole(path.with_suffix(".json"), f"{description.model_dump_json(indent=1)}\n".encode())


def load_policy(name: str, path: Path, spec: Spec, seed: int | None) -> NeuralAgent:
    """From a run folder, or either of a policy's two files."""
    path = path / "policy.json" if path.is_dir() else path
    saved = _read_description(path.with_suffix(".json"), spec.name)
    description = Description.check(saved, f"{path} key")
    if description.game != spec.name:
        raise InputError(f"{path} is a policy for {description.game}, not for {spec.name}")
    constants = read_constants(spec.name, description.constants, f"{path} key constants")
    network = Network(
        spec, description.layers, description.move_width, description.reads_play, constants
    )
    for kind, needed, present in (
        ("observation", description.observation_version, spec.game.VERSION),
        ("features", description.features_version, network.encoder.version),
    ):
        if needed != present:
            raise InputError(f"{path} needs {kind} version {needed}, but {spec.name} has {present}")
    weights = path.with_suffix(".safetensors")
    fault = f"{weights} does not fit a network of layers {network.layers}"
    fill_tensors(network.state_dict(), read_tensors(weights), fault)
    agent = NeuralAgent(name, spec, seed, network, description.temperature, description.trained_on)
    agent.sit_at(spec)
    return agent


def _read_description(path: Path, game: str) -> dict[str, Any]:
    """In the present format. Format 1 held no constants."""
    kind = "a policy's description"
    try:
        old = read_json(path, kind, 1)
    except InputError:
        return read_json(path, kind, FORMAT)
    return old | {"format": FORMAT, "constants": format_1_constants(game).to_json()}


def read_tensors(path: Path) -> dict[str, Tensor]:
    try:
        return safetensors.torch.load(path.read_bytes())
    except (OSError, safetensors.SafetensorError) as error:
        raise InputError(f"cannot read {path} as safetensors: {error}") from None


def fill_tensors(places: dict[str, Tensor], saved: dict[str, Tensor], fault: str) -> None:
    """Copy each saved tensor into its place. If any will not do, copy none, and raise `fault`."""
    if {name: t.shape for name, t in saved.items()} != {n: t.shape for n, t in places.items()}:
        raise InputError(fault)
    if not all(tensor.isfinite().all() for tensor in saved.values() if tensor.is_floating_point()):
        raise InputError(f"{fault}: its numbers are not all finite")
    for name, tensor in saved.items():
        places[name].copy_(tensor)
