"""Self-play training, and the measures and studies of its results."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from cardenvs.core.errors import needs_extra

if TYPE_CHECKING:
    from cardenvs.measures.evaluation import Report as Report
    from cardenvs.measures.evaluation import evaluate as evaluate
    from cardenvs.measures.tournaments import tournament as tournament
    from cardenvs.train.algorithms.base import Algorithm as Algorithm
    from cardenvs.train.algorithms.dqn import MaskedDQN as MaskedDQN
    from cardenvs.train.algorithms.foresight import Foresight as Foresight
    from cardenvs.train.algorithms.mmd import MagneticMirrorDescent as MagneticMirrorDescent
    from cardenvs.train.algorithms.ppo import SelfPlayPPO as SelfPlayPPO
    from cardenvs.train.algorithms.seat_buffer import SeatBuffer as SeatBuffer
    from cardenvs.train.exploiting import exploit as exploit
    from cardenvs.train.self_play import SelfPlayEnv as SelfPlayEnv
    from cardenvs.train.studies.running import study as study
    from cardenvs.train.training import Run as Run
    from cardenvs.train.training import load_model as load_model
    from cardenvs.train.training import train as train

_HOMES = {
    "Algorithm": "train.algorithms.base",
    "Foresight": "train.algorithms.foresight",
    "MaskedDQN": "train.algorithms.dqn",
    "MagneticMirrorDescent": "train.algorithms.mmd",
    "SelfPlayPPO": "train.algorithms.ppo",
    "SeatBuffer": "train.algorithms.seat_buffer",
    "Report": "measures.evaluation",
    "evaluate": "measures.evaluation",
    "exploit": "train.exploiting",
    "tournament": "measures.tournaments",
    "SelfPlayEnv": "train.self_play",
    "study": "train.studies.running",
    "Run": "train.training",
    "load_model": "train.training",
    "train": "train.training",
}


def __getattr__(name: str) -> Any:
    """Import on first use: evaluation needs no torch, and `--help` needs not even Numba."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    with needs_extra("train"):
        return getattr(import_module(f"cardenvs.{_HOMES[name]}"), name)
