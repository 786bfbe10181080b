"""The games that exist, and their ids in other libraries' registries."""

import re
import warnings
from collections.abc import Callable
from importlib.metadata import entry_points

import gymnasium
import pettingzoo

from cardenvs.core.errors import InputError, unknown, whole_number

GAMES: dict[str, str] = {}
"""Each game's name, and the module that implements `cardenvs.core.game.Game` for it."""

ADAPTERS: list[Callable[[str], None]] = []
"""Each is told the name of every game that is registered after it is added."""


def register_game(name: str, module: str, version: int = 0) -> None:
    """Make a game known to every part of the package, and to `gymnasium` and `pettingzoo`.

    Args:
        name: The game's name, in lower_case.
        module: The name by which to import the module that has the members of `Game`.
        version: The number in its ids, such as `cardenvs/NAME-v0`.
    """
    if not isinstance(name, str) or not re.fullmatch(r"[a-z][a-z0-9_]*", name):
        raise InputError(f"a game's name must be in lower_case, not {name!r}")
    if not isinstance(module, str) or not re.fullmatch(r"\w+(\.\w+)*", module):
        raise InputError(f"module must be the name by which to import the game, not {module!r}")
    whole_number("version", version, 0, 1_000_000)
    if name in GAMES:
        if GAMES[name] != module:
            raise InputError(f"there is already a game named {name}")
        return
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
    for adapt in ADAPTERS:
        adapt(name)


def registered(name: object) -> str:
    """The name, if it is a game's."""
    if not isinstance(name, str) or name not in GAMES:
        remedy = "Add a game of your own with --import MODULE, or in Python by importing it"
        raise InputError(f"{unknown('game', name, GAMES)}. {remedy}")
    return name


def _register_installed_games() -> None:
    """An entry point is `NAME = "module"` or `NAME-v1 = "module"`. Nothing is imported yet."""
    for entry in entry_points(group="cardenvs.games"):
        versioned = re.fullmatch(r"(.*)-v(\d+)", entry.name)
        name, version = versioned.groups() if versioned else (entry.name, "0")
        try:
            register_game(name, entry.value, int(version))
        except InputError as error:  # One package's slip must not break every other game.
            warnings.warn(f"the entry point {entry.name} is left out: {error}", stacklevel=1)


register_game("california_jack", "cardenvs.games.california_jack")
register_game("threefour_war", "cardenvs.games.threefour_war")
register_game("seven_up", "cardenvs.games.seven_up")
register_game("leduc", "cardenvs.games.leduc")
_register_installed_games()
