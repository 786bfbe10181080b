"""The games that exist, and their ids in other libraries' registries."""

import pettingzoo

GAMES: dict[str, str] = {}
"""Each game's name, and the module that implements `cardenvs.core.game.Game` for it."""


def register_game(name: str, module: str, version: int = 0) -> None:
    """Make a game known to every part of the package, and to `pettingzoo.make`."""
    GAMES[name] = module
    if hasattr(pettingzoo, "register"):  # PettingZoo has had a registry since 1.27.
        pettingzoo.register(
            "aec", f"cardenvs/{name}-v{version}", "cardenvs:make", kwargs={"game": name}
        )


register_game("california_jack", "cardenvs.games.california_jack")
register_game("threefour_war", "cardenvs.games.threefour_war")
