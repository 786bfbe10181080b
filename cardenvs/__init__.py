"""Reinforcement-learning environments for California Jack and ThreeFour War."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from cardenvs.core.errors import IllegalActionError, InputError
from cardenvs.registry import GAMES, register_game

if TYPE_CHECKING:
    from cardenvs.batch import Batch
    from cardenvs.envs.aec import CardEnv
    from cardenvs.specs import Spec

__all__ = [
    "GAMES",
    "IllegalActionError",
    "InputError",
    "make",
    "make_batch",
    "register_game",
    "spec",
]
__version__ = "0.1.0"

# In a checkout, agents/, train/, configs/ and seeds/ lie beside this folder, not in it.
if not Path(__file__).with_name("agents").is_dir():
    __path__.append(str(Path(__file__).parents[1]))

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


def make_batch(
    game: str, num_games: int, *, threads: int = 1, illegal_action: str = "raise", **options: Any
) -> Batch:
    """Many games that step together, and are dealt again as they end."""
    from cardenvs.batch import Batch

    return Batch(spec(game, **options), num_games, threads, illegal_action)
