"""Records of games that agents play, with what the neural ones thought."""

from collections.abc import Sequence
from typing import Any

import numpy as np

import cardenvs
from cardenvs import agents
from cardenvs.agents import Agent, AgentLike
from cardenvs.core.errors import InputError
from cardenvs.core.stream import check_seed
from cardenvs.envs.aec import CardEnv
from cardenvs.records import Opinion, Record
from cardenvs.view.replay import replay


def fill_seats(game: str, given: Sequence[AgentLike] | None, seats: int) -> list[AgentLike]:
    """The last agent takes any seats that are left. With none, the yardstick takes them all."""
    given = agents.listed("players", agents.yardstick(game) if given is None else given)
    if len(given) > seats:
        raise InputError(f"give 1 to {seats} agents for these seats, not {len(given)}")
    return [*given, *[given[-1]] * (seats - len(given))]


def seat_all(lineup: Sequence[AgentLike], env: CardEnv, seed: int | None) -> list[Agent]:
    seeds = np.random.default_rng(check_seed(seed)).integers(2**31, size=len(lineup))
    spec = env.spec
    return [
        agents.seat_at(agent, spec.name, int(own_seed), **spec.options)
        for agent, own_seed in zip(lineup, seeds, strict=True)
    ]


def ask(agent: Agent, env: CardEnv) -> int:
    """The agent's move for the seat to act."""
    seen = env.observe(env.agent_selection)
    return int(agent.act(seen["observation"][None], seen["action_mask"][None])[0])


def record_game(
    game: str, players: Sequence[AgentLike] | None = None, seed: int | None = None, **options: Any
) -> Record:
    """Play one game. `players` go in seat order, and the last takes any seats that are left."""
    env = cardenvs.make(game, **options)
    lineup = fill_seats(game, players, env.spec.num_players)
    seated = seat_all(lineup, env, seed)
    env.reset(seed=seed)
    while env.table.playing:
        env.step(ask(seated[env.table.seat], env))
    return annotated(env.record(), list(map(agents.name_of, lineup)), seated)


def annotated(record: Record, names: list[str], seated: Sequence[Any]) -> Record:
    """With the players' names, and the opinion behind each move of an agent that has a `value`."""
    opinions = {}
    steps = replay(record) if any(hasattr(agent, "value") for agent in seated) else ()
    for step, (env, action) in enumerate(steps, 1):
        agent = seated[env.table.seat]
        if hasattr(agent, "value"):
            observation, mask = env.observe(env.agent_selection).values()
            chances = agent.probabilities(observation, mask)
            by_move = {
                env.spec.game.move_words(env.table, move)[0]: round(float(chances[move]), 4)
                for move in np.flatnonzero(mask).tolist()
            }
            opinions[str(step)] = Opinion(
                probabilities=by_move, value=round(agent.value(observation), 4)
            )
        env.step(action)
    return record.model_copy(update={"players": names, "opinions": opinions})
