"""Duplicate play: one agent takes each seat of each deal in turn, and its opponent all the rest."""

from collections.abc import Callable

import numpy as np

from cardenvs.agents import Agent
from cardenvs.batch import Batch
from cardenvs.core.records import Array
from cardenvs.specs import Spec

TABLES = 2048
_AGENT, _OPPONENT, _IDLE = range(3)


def play_duplicate(
    spec: Spec,
    agent: Agent,
    opponent: Agent,
    deals: int,
    seed: int,
    on_finished: Callable[[int], object] = lambda games: None,
) -> tuple[Array, Array]:
    """The agent's rewards and its shares of the win, each as [deal, seat]."""
    seats = spec.num_players
    games = deals * seats
    rewards, wins = np.zeros((2, games))
    batch = Batch(spec, min(games, TABLES))
    batch.reset(seed)
    game = np.zeros(batch.num_games, np.int64)  # Which one each table is playing.
    own_seat, turn, side = game.copy(), game.copy(), game.copy()
    begun = 0

    def begin_next(tables: Array) -> None:
        nonlocal begun
        side[tables] = _IDLE
        tables = tables[: games - begun]
        game[tables] = begun + np.arange(len(tables))
        begun += len(tables)
        deal, own_seat[tables] = np.divmod(game[tables], seats)
        turn[tables] = batch.restart(tables, seed, deal)
        side[tables] = turn[tables] != own_seat[tables]

    begin_next(np.arange(batch.num_games))
    while side.min() != _IDLE:
        for moving, player in ((_AGENT, agent), (_OPPONENT, opponent)):
            tables = np.flatnonzero(side == moving)
            if not len(tables):
                continue
            outcome = batch.move(tables, player.act(*batch.view(tables, turn[tables])))
            seat = own_seat[tables]
            turn[tables], side[tables] = outcome.seat, outcome.seat != seat
            # Once the agent is out, the rest of the game cannot change its result.
            over = np.flatnonzero(outcome.terminated[np.arange(len(tables)), seat])
            if len(over):
                paid = np.where(outcome.terminated[over], outcome.rewards[over], -np.inf)
                own, best = paid[np.arange(len(over)), seat[over]], paid.max(axis=1)
                winners = (paid == best[:, None]).sum(axis=1)
                rewards[game[tables[over]]] = own
                wins[game[tables[over]]] = (outcome.done[over] & (own == best)) / winners
                on_finished(len(over))
                begin_next(tables[over])
    return rewards.reshape(deals, seats), wins.reshape(deals, seats)
