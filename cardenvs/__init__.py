"""Reinforcement-learning environments for California Jack and ThreeFour War."""

from __future__ import annotations

import sys
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cardenvs.core.errors import IllegalActionError, InputError
from cardenvs.registry import GAMES, register_game

if TYPE_CHECKING:
    from cardenvs.batch import Batch
    from cardenvs.envs.aec import CardEnv
    from cardenvs.envs.parallel import CardParallelEnv
    from cardenvs.specs import Spec

__all__ = [
    "GAMES",
    "IllegalActionError",
    "InputError",
    "make",
    "make_batch",
    "make_parallel",
    "register_game",
    "spec",
]
__version__ = "0.1.0"


class _UnlinkedFinder:
    """Where git makes no links, cardenvs/agents and the like are plain files. This follows them."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        package, _, part = name.partition(".")
        if package == __name__ and part.isidentifier() and (_FOLDER / part).is_file():
            return PathFinder.find_spec(name, [str(_FOLDER.parent)])
        return None


_FOLDER = Path(__file__).parent
if (_FOLDER / "agents").is_file():
    sys.meta_path.insert(0, _UnlinkedFinder)

# The functions below import Numba only when called, which keeps the command line quick to start.


def spec(game: str, **options: Any) -> Spec:
    """Check a game's options, and describe its seats, actions and observation layout."""
    from cardenvs.specs import Spec

    return Spec(game, options)


def make(
    game: str, *, render_mode: str | None = None, illegal_action: str = "raise", **options: Any
) -> CardEnv:
    """One game, as a PettingZoo AEC environment."""
    from cardenvs.envs.aec import CardEnv

    return CardEnv(spec(game, **options), render_mode, illegal_action)


def make_parallel(
    game: str, *, render_mode: str | None = None, illegal_action: str = "raise", **options: Any
) -> CardParallelEnv:
    """One game, as a PettingZoo parallel environment. Only the seat to act moves at each step."""
    from cardenvs.envs.parallel import CardParallelEnv

    return CardParallelEnv(
        make(game, render_mode=render_mode, illegal_action=illegal_action, **options)
    )


def make_batch(
    game: str, num_games: int, *, threads: int = 1, illegal_action: str = "raise", **options: Any
) -> Batch:
    """Many games that step together, and are dealt again as they end."""
    from cardenvs.batch import Batch

    return Batch(spec(game, **options), num_games, threads, illegal_action)
