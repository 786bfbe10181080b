"""A saved policy: weights as safetensors, and beside them a JSON description. Neither runs code."""

import json
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor

from cardenvs.agents.base import name_of
from cardenvs.agents.kit.constants import read_constants
from cardenvs.agents.mixture import Mixture
from cardenvs.agents.neural.agent import NeuralAgent
from cardenvs.agents.neural.architecture import KEYS, Architecture, agree
from cardenvs.agents.neural.policy_files import (
    Description,
    LearnerDescription,
    MixtureDescription,
    NetworkDescription,
    read_description,
    with_suffix,
)
from cardenvs.configs.training import LOWEST_TEMPERATURE
from cardenvs.core.errors import InputError
from cardenvs.core.files import as_path, read_text, write_whole
from cardenvs.core.importing import require_imported
from cardenvs.specs import Spec

_PROBE_INPUTS, _PROBE_OUTPUTS = "probe/inputs", "probe/outputs"

Tensors = dict[str, Tensor]


def is_savable(agent: object) -> bool:
    """Whether it is all weights: a network's agent, or a mixture of those."""
    members = agent.members if type(agent) is Mixture else [agent]
    return all(type(member) is NeuralAgent for member in members)


def save_policy(path: str | PathLike[str], agent: NeuralAgent | Mixture, steps: int = 0) -> None:
    """Save an agent as `NAME.json` and `NAME.safetensors`. `agents.load` takes either, or `NAME`.

    Args:
        path: `NAME`, with or without one of those suffixes.
        agent: A network's agent, or a `Mixture` of those.
        steps: The decisions that it was trained on, for the record.
    """
    path = as_path("path", path)
    if not (isinstance(agent, NeuralAgent) or is_savable(agent)):
        raise InputError(
            f"{name_of(agent)} is not a network's agent or a mixture of those, so it has no policy"
            " file: a learner's agent is saved as its run's folder, and an SB3 model by its save"
        )
    description: Description
    if isinstance(agent, Mixture):
        members, weights = zip(*(_describe(each, steps) for each in agent.members), strict=True)
        shared = members[0].model_dump(include=set(Description.model_fields))
        description = MixtureDescription(**shared, members=list(members))
        tensors = {f"{i}/{name}": t for i, own in enumerate(weights) for name, t in own.items()}
        tensors["shares"] = torch.from_numpy(agent.shares)
    else:
        description, tensors = _describe(agent, steps)
    write_tensors(with_suffix(path, ".safetensors"), tensors)
    description.save(with_suffix(path, ".json"))


def _describe(agent: NeuralAgent, steps: int) -> tuple[NetworkDescription, Tensors]:
    architecture, encoder, network = agent.architecture, agent.encoder, agent.network_to_read()
    description = NetworkDescription(
        game=encoder.spec.name,
        observation_version=encoder.spec.game.VERSION,
        features_version=encoder.version,
        temperature=agent.temperature,
        trained_on=[dict(options) for options in agent.trained_on],
        steps=steps,
        constants=encoder.constants.to_json(),
        **architecture.keys(),
    )
    tensors = dict(network.state_dict())
    if architecture.network:  # Its code is not ours, and can change without its weights' shapes.
        inputs = tensors[_PROBE_INPUTS] = architecture.covering_inputs(agent.trained_on)
        tensors[_PROBE_OUTPUTS] = architecture.probe(network, inputs)
    return description, tensors


def load_policy(name: str, path: Path, description: Description, spec: Spec) -> Any:
    """From its description, and that one's path."""
    if isinstance(description, LearnerDescription):
        return _load_psro_of_format_2(name, path.parent / description.state, spec)
    tensors = read_tensors(path.with_suffix(".safetensors"))
    if isinstance(description, NetworkDescription):
        return _load_network(name, path, description, tensors, spec)
    assert isinstance(description, MixtureDescription)
    shares = tensors.get("shares", torch.zeros(0)).flatten().tolist()
    if len(shares) != len(description.members):
        raise InputError(f"{path.with_suffix('.safetensors')} does not fit the members of {path}")
    members = (
        _load_network(name, path, member, _group(tensors, number), spec)
        for number, member in enumerate(description.members)
    )
    return Mixture(dict(zip(members, shares, strict=True)))


def _load_network(
    name: str, path: Path, description: NetworkDescription, tensors: Tensors, spec: Spec
) -> NeuralAgent:
    if description.network:
        require_imported(description.network, path)
    description.training().require_fit(name, spec)
    constants = read_constants(spec.name, description.constants, f"{path} key constants")
    architecture = Architecture(spec, constants, **description.model_dump(include=set(KEYS)))
    description.require_version(path, "features", architecture.encoder.version)

    network, weights = architecture.build(), path.with_suffix(".safetensors")
    inputs, outputs = tensors.pop(_PROBE_INPUTS, None), tensors.pop(_PROBE_OUTPUTS, None)
    kind = description.network or f"a network of layers {description.layers}"
    fill_tensors(network.state_dict(), tensors, f"{weights} does not fit {kind}")
    probed = inputs is not None and outputs is not None
    if probed and not agree(architecture.probe(network, inputs), outputs):  # type: ignore[arg-type]
        raise InputError(
            f"{kind} no longer computes what it did when {path} was saved: its code has changed,"
            " or it has state outside its state_dict"
        )
    played = description.temperature, description.trained_on
    agent = NeuralAgent(name, None, architecture, network.eval(), *played)
    return agent if description.network else agent.frozen()


def _load_psro_of_format_2(name: str, state: Path, spec: Spec) -> Mixture:
    """The mixture that `psro` gave, from the population and the payoffs in its checkpoint."""
    payoffs = json.loads(read_text(state / "payoffs.json"))
    paths = (state / f"member-{number}.json" for number in range(len(payoffs)))
    members = [load_policy(name, path, read_description(path), spec) for path in paths]
    if len(members) == 1 and (response := state / "response/learner.safetensors").exists():
        weights, fault = _group(read_tensors(response), "average"), f"{response} does not fit"
        fill_tensors(members[0].network.state_dict(), weights, fault)
        members[0].temperature = LOWEST_TEMPERATURE
    return Mixture.equilibrium(members, payoffs)


def _group(tensors: Tensors, group: object) -> Tensors:
    prefix = f"{group}/"
    return {name.removeprefix(prefix): t for name, t in tensors.items() if name.startswith(prefix)}


def write_tensors(path: Path, tensors: Mapping[str, Tensor]) -> None:
    # Copies, since safetensors refuses tied weights and views.
    apart = {name: tensor.detach().cpu().contiguous().clone() for name, tensor in tensors.items()}
    write_whole(path, safetensors.torch.save(apart))


def read_tensors(path: Path) -> dict[str, Tensor]:
    try:
        return safetensors.torch.load(path.read_bytes())
    except (OSError, safetensors.SafetensorError) as error:
        raise InputError(f"cannot read {path} as safetensors: {error}") from None


def fill_tensors(places: Mapping[str, Tensor], saved: Mapping[str, Tensor], fault: str) -> None:
    """Copy each saved tensor into its place. If any will not do, copy none, and raise `fault`."""
    if {name: t.shape for name, t in saved.items()} != {n: t.shape for n, t in places.items()}:
        raise InputError(fault)
    # An attention mask is infinite by design, and is so in a new network too.
    if not all((t.isfinite() | (t == places[name].cpu())).all() for name, t in saved.items()):
        raise InputError(f"{fault}: its numbers are not all finite")
    for name, tensor in saved.items():
        places[name].copy_(tensor)
