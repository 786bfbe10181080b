"""Duplicate play: one agent takes each seat of each deal in turn, and its opponent all the rest."""

from collections.abc import Callable

import numpy as np

from cardenvs.agents import Agent
from cardenvs.core.records import Array
from cardenvs.envs.one_seat import OneSeat
from cardenvs.specs import Spec

TABLES = 1024


def play_duplicate(
    spec: Spec,
    agent: Agent,
    opponent: Agent,
    deals: int,
    seed: int,
    on_finished: Callable[[int], object] = lambda games: None,
    keep: Callable[[int, int, list[int]], object] | None = None,
) -> tuple[Array, Array]:
    """The agent's rewards and its shares of the win, each as [deal, seat].

    `keep` is given each game's deal, the agent's seat, and the actions up to the agent's end.
    """
    games = deals * spec.num_players
    rewards, wins = np.zeros((2, games))
    tables = OneSeat(spec, min(games, TABLES))
    tables.opponents = [opponent]
    tables.log = [[] for _ in tables.all] if keep else None
    game = tables.all.copy()  # Which one each table is playing.
    busy, begun = tables.all, len(game)
    tables.begin(busy, seed, *np.divmod(game, spec.num_players))
    while len(busy):
        results = tables.play(busy, agent.act(*tables.view(busy)))
        if not results.endings:
            continue
        over = busy[results.ended]
        rewards[game[over]] = results.rewards[results.ended]
        wins[game[over]] = results.wins[results.ended]
        on_finished(len(over))
        if keep and tables.log:
            for row in over:
                keep(*divmod(int(game[row]), spec.num_players), tables.log[row])
                tables.log[row] = []
        game[over] = np.arange(begun, begun + len(over))
        begun += len(over)
        busy, again = busy[game[busy] < games], over[game[over] < games]
        tables.begin(again, seed, *np.divmod(game[again], spec.num_players))
    return rewards.reshape(deals, -1), wins.reshape(deals, -1)
