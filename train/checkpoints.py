"""All that a run needs to go on exactly as if it had not stopped, in one safetensors file."""

import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from torch import Tensor

from cardenvs.agents.policies import load_weights, read_tensors
from cardenvs.core.errors import InputError
from cardenvs.core.files import write_whole
from cardenvs.train.curve import Point
from cardenvs.train.learner import Learner

FORMAT = 1
KEPT = 3


def _saved(folder: Path) -> list[Path]:
    return sorted(folder.glob("checkpoints/step-*.safetensors"))


def save_checkpoint(folder: Path, learner: Learner, curve: list[Point]) -> None:
    tables, moments = learner.env.batch.tables, learner.model.policy.optimizer.state_dict()["state"]
    about = {"format": FORMAT, "steps": learner.steps, "curve": [p._asdict() for p in curve]}
    groups: dict[str, Mapping[str, Tensor]] = {
        "about": {"json": torch.from_numpy(np.array(list(json.dumps(about).encode()), np.uint8))},
        "network": learner.network.state_dict(),
        "average": learner.average.state_dict(),
        # By field name, so that a checkpoint does not depend on the fields' order.
        "tables": {
            name: torch.from_numpy(tables[name].copy()) for name in tables.dtype.fields or ()
        },
        **{f"optimizer/{number}": state for number, state in moments.items()},
    }
    tensors = {f"{group}/{name}": t for group, named in groups.items() for name, t in named.items()}
    path = folder / "checkpoints" / f"step-{learner.steps:014}.safetensors"
    path.parent.mkdir(exist_ok=True)
    write_whole(path, safetensors.torch.save(tensors))
    for old in _saved(folder)[:-KEPT]:
        old.unlink()


def restore_checkpoint(folder: Path, learner: Learner) -> list[Point]:
    """Put `learner` where the latest checkpoint left off, if there is one, and give its curve."""
    if not _saved(folder):
        if (folder / "policy.safetensors").exists():
            raise InputError(
                f"{folder} has no checkpoint: begin a new run with start_from={folder}"
            )
        return []
    path = _saved(folder)[-1]
    groups: dict[str, dict[str, Tensor]] = {}
    for key, tensor in read_tensors(path).items():
        group, _, name = key.rpartition("/")
        groups.setdefault(group, {})[name] = tensor
    about = json.loads(groups["about"]["json"].numpy().tobytes()) if "about" in groups else {}
    if about.get("format") != FORMAT:
        raise InputError(f"{path} is not a checkpoint of format {FORMAT}")

    load_weights(learner.network, groups["network"], path)
    load_weights(learner.average, groups["average"], path)
    optimizer = learner.model.policy.optimizer
    moments = {int(g.split("/")[1]): state for g, state in groups.items() if "optimizer/" in g}
    optimizer.load_state_dict(optimizer.state_dict() | {"state": moments})
    tables = learner.env.batch.tables
    shapes = {name: tables[name].shape for name in tables.dtype.fields or ()}
    if {name: column.shape for name, column in groups["tables"].items()} != shapes:
        raise InputError(f"the games in {path} do not fit the config in {folder}")
    for name, column in groups["tables"].items():
        tables[name] = column.numpy()
    learner.env.refresh()
    learner.model.num_timesteps = about["steps"]
    return [Point(**point) for point in about["curve"]]
