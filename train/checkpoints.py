"""All that a run needs to go on exactly as if it had not stopped, in one safetensors file."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor

from cardenvs.agents.policies import fill_tensors, read_tensors
from cardenvs.core.errors import InputError
from cardenvs.core.files import write_whole
from cardenvs.core.records import columns
from cardenvs.train.curve import Point
from cardenvs.train.learner import Learner

FORMAT = 1
KEPT = 3


def saved_checkpoints(folder: Path) -> list[Path]:
    """Oldest first."""
    return sorted(folder.glob("checkpoints/step-*.safetensors"))


def _held_in_place(learner: Learner) -> dict[str, Tensor]:
    # The games go by field name, so that a checkpoint does not depend on the fields' order.
    tables = {name: torch.from_numpy(c) for name, c in columns(learner.env.batch.tables).items()}
    groups: dict[str, Mapping[str, Tensor]] = {
        "network": learner.network.state_dict(),
        "average": learner.average.state_dict(),
        "tables": tables,
        "algorithm": learner.model.memory(),
    }
    return {f"{group}/{name}": t for group, named in groups.items() for name, t in named.items()}


def save_checkpoint(folder: Path, learner: Learner, curve: list[Point]) -> None:
    about = {"format": FORMAT, "steps": learner.steps, "curve": [p._asdict() for p in curve]}
    tensors = {name: tensor.contiguous() for name, tensor in _held_in_place(learner).items()}
    tensors["about/json"] = torch.tensor(list(json.dumps(about).encode()), dtype=torch.uint8)
    for number, moments in learner.model.policy.optimizer.state_dict()["state"].items():
        tensors |= {f"optimizer/{number}/{name}": moment for name, moment in moments.items()}
    path = folder / "checkpoints" / f"step-{learner.steps:014}.safetensors"
    path.parent.mkdir(exist_ok=True)
    write_whole(path, safetensors.torch.save(tensors))
    for old in saved_checkpoints(folder)[:-KEPT]:
        old.unlink()


def restore_checkpoint(folder: Path, learner: Learner) -> list[Point]:
    """Put `learner` where the latest checkpoint left off, if there is one, and give its curve."""
    if not saved_checkpoints(folder):
        if (folder / "policy.safetensors").exists():
            raise InputError(
                f"{folder} has no checkpoint: begin a new run with start_from={folder}"
            )
        return []
    path = saved_checkpoints(folder)[-1]
    tensors = {re.sub("whims$", "action_stream", key): t for key, t in read_tensors(path).items()}
    steps, curve = _read_about(tensors.pop("about/json", None), path)
    moments: dict[int, dict[str, Tensor]] = {}
    for key in list(tensors):
        if match := re.fullmatch(r"optimizer/(\d+)/(\w+)", key):
            moments.setdefault(int(match[1]), {})[match[2]] = tensors.pop(key)
    fill_tensors(_held_in_place(learner), tensors, f"{path} does not fit the config in {folder}")
    optimizer = learner.model.policy.optimizer
    optimizer.load_state_dict(optimizer.state_dict() | {"state": moments})
    learner.env.refresh()
    learner.model.num_timesteps = steps
    return curve


def _read_about(text: Tensor | None, path: Path) -> tuple[int, list[Point]]:
    with suppress(ValueError, KeyError, TypeError):
        about = json.loads(b"" if text is None else text.numpy().tobytes())
        if about["format"] == FORMAT:
            return about["steps"], [Point(**point) for point in about["curve"]]
    raise InputError(f"{path} is not a checkpoint of format {FORMAT}")
