"""Self-play training and evaluation."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from cardenvs.core.errors import needs_extra

if TYPE_CHECKING:
    from cardenvs.train.evaluation import Report, evaluate
    from cardenvs.train.ppo import SelfPlayPPO
    from cardenvs.train.seat_buffer import SeatBuffer
    from cardenvs.train.self_play import SelfPlayEnv
    from cardenvs.train.training import Run, load_model, train

__all__ = [
    "Report",
    "Run",
    "SeatBuffer",
    "SelfPlayEnv",
    "SelfPlayPPO",
    "evaluate",
    "load_model",
    "train",
]

_HOMES = {
    "Report": "evaluation",
    "evaluate": "evaluation",
    "SelfPlayPPO": "ppo",
    "SeatBuffer": "seat_buffer",
    "SelfPlayEnv": "self_play",
    "Run": "training",
    "load_model": "training",
    "train": "training",
}


def __getattr__(name: str) -> Any:
    """Import on first use: evaluation needs no torch, and `--help` needs not even Numba."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    with needs_extra("train"):
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
