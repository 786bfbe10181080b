"""The games that exist, and their ids in other libraries' registries."""

import gymnasium
import pettingzoo

GAMES: dict[str, str] = {}
"""Each game's name, and the module that implements `cardenvs.core.game.Game` for it."""


def register_game(name: str, module: str, version: int = 0) -> None:
    """Make a game known to every part of the package, and to `gymnasium` and `pettingzoo`."""
    GAMES[name] = module
    full_name, kwargs = f"cardenvs/{name}-v{version}", {"game": name}
    gymnasium.register(
        full_name,
        "cardenvs.envs.gym:CardGymEnv",
        vector_entry_point="cardenvs.envs.gym:CardVectorEnv",
        kwargs=kwargs,
        # These two wrappers would hide `action_masks()`. The env makes their checks itself.
        order_enforce=False,
        disable_env_checker=True,
    )
    if hasattr(pettingzoo, "register"):  # PettingZoo has had a registry since 1.27.
        pettingzoo.register("aec", full_name, "cardenvs:make", kwargs=kwargs)


register_game("california_jack", "cardenvs.games.california_jack")
register_game("threefour_war", "cardenvs.games.threefour_war")
