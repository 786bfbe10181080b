"""A collector in the form of a Stable-Baselines3 VecEnv, which is what SB3's models take."""

from collections.abc import Mapping, Sequence
from typing import Any

from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from cardenvs.core.errors import InputError
from cardenvs.core.records import Array
from cardenvs.envs.sb3 import NativeVecEnv
from cardenvs.train.collector import Collector


class SelfPlayEnv(NativeVecEnv):
    """Games in which one policy moves for every seat. Our algorithms play its `collector`.

    It refuses to `step`, since a stock algorithm would credit each seat with its rival's future.

    Args:
        game: The game to play.
        num_envs: How many games to play at once.
        variants: Changes to the options. The games are shared out equally among them.
        **settings: The game's options, and arguments for `Collector`. Here `baseline` and
            `control_variate` are on by default.
    """

    def __init__(
        self, game: str, num_envs: int, variants: Sequence[Mapping[str, Any]] = (), **settings: Any
    ) -> None:
        if settings.get("encoding", "raw") != "raw":
            raise InputError("for self-play on features, give train a network, or use a Collector")
        settings = {"baseline": True, "control_variate": True} | settings
        self.collector = Collector(game, num_envs, variants=variants, **settings)
        super().__init__(self.collector.spec, num_envs)

    def reset(self) -> Array:
        self.collector.reset(self._take_seed())
        return self.collector.last.observation

    def step_wait(self) -> VecEnvStepReturn:
        raise InputError(
            "a SelfPlayEnv's next observation is another seat's, so a stock algorithm would learn"
            " from the wrong rewards: use SelfPlayPPO, a Collector, or CardVecEnv against opponents"
        )

    def action_masks(self) -> Array:
        return self.collector.last.action_mask
