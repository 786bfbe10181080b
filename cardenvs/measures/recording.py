"""Records of games that agents play, with what the neural ones thought."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

import cardenvs
from cardenvs import agents
from cardenvs.agents import AgentLike
from cardenvs.agents.base import BaseAgent, Player
from cardenvs.batch import integers
from cardenvs.core.errors import InputError
from cardenvs.core.records import Array
from cardenvs.core.sets import members
from cardenvs.core.stream import check_seed
from cardenvs.envs.aec import CardEnv
from cardenvs.history import History
from cardenvs.measures.duplicate import Duplicate, Finished
from cardenvs.records import Opinion, Record
from cardenvs.view.replay import move_names, replay

_SLOT = np.zeros(1, np.int64)


def fill_seats(game: str, given: Sequence[AgentLike] | None, seats: int) -> list[AgentLike]:
    """The last agent takes any seats that are left. With none, the yardstick takes them all."""
    given = agents.listed("players", agents.yardstick(game) if given is None else given)
    if len(given) > seats:
        raise InputError(f"give 1 to {seats} agents for these seats, not {len(given)}")
    return [*given, *[given[-1]] * (seats - len(given))]


def seat_all(
    lineup: Sequence[AgentLike], game: str, seed: int | None, options: dict[str, Any]
) -> list[Player]:
    """A player for each seat of one game, ready for an episode."""
    seeds = np.random.default_rng(check_seed(seed)).integers(2**31, size=len(lineup))
    players = [
        agents.player_for(agent, game, int(own_seed), **options)
        for agent, own_seed in zip(lineup, seeds, strict=True)
    ]
    for player in players:
        player.begin(_SLOT)
    return players


def question(player: Player, env: CardEnv) -> tuple[Any, ...]:
    """The arguments of a player's `act` and `probabilities`, for the seat to act."""
    seen, history = env.observe(env.agent_selection), []
    if player.history:
        history = [History.latest(env.history(env.agent_selection), player.history)]
    return seen["observation"][None], seen["action_mask"][None], _SLOT, *history


def ask(player: Player, env: CardEnv) -> int:
    """The player's move for the seat to act."""
    actions = player.act(*question(player, env))
    action = int(integers(f"the actions of {player.name}", actions, 1)[0])
    if action not in members(env.table.legal):
        raise env.spec.illegal(action, env.table.legal, f"for the agent {player.name}")
    return action


def record_game(
    game: str, players: Sequence[AgentLike] | None = None, seed: int | None = None, **options: Any
) -> Record:
    """Play one game. `players` go in seat order, and the last takes any seats that are left."""
    env = cardenvs.make(game, **options)
    lineup = fill_seats(game, players, env.spec.num_players)
    seated = seat_all(lineup, game, seed, options)
    env.reset(seed=seed)
    while env.table.playing:
        env.step(ask(seated[env.table.seat], env))
    return annotated(env.record(), seated)


def keep_records(play: Duplicate, folder: Path) -> Iterator[Finished]:
    """Play, and save each game in `folder` as it ends."""
    arena = play.arena
    logs: list[list[int]] = [[] for _ in arena.batch.all]

    def note(rows: Array, actions: Array) -> None:
        for row, action in zip(rows.tolist(), actions.tolist(), strict=True):
            logs[row].append(action)

    arena.watch = note
    for finished in play:
        folder.mkdir(parents=True, exist_ok=True)
        for row, _, deal, seat in zip(*finished, strict=True):
            env = CardEnv(arena.spec)
            env.reset(seed=play.seed, options={"deal": deal})
            for action in logs[row]:
                env.step(action)
            logs[row] = []
            record = annotated(env.record(), [arena.players[i] for i in arena.seated[row]])
            record.save(folder / f"deal-{deal}-seat-{seat}.json")
        yield finished


def network_of(player: Player) -> Any:
    """Its agent, if that is one of our networks. Another's `value` might be anything."""
    ours = isinstance(player.agent, BaseAgent) and hasattr(player.agent, "value")
    return player.agent if ours else None


def by_name(env: CardEnv, chances: Array) -> dict[str, float]:
    return {name: round(float(chances[move]), 4) for move, name in move_names(env).items()}


def annotated(record: Record, players: Sequence[Player]) -> Record:
    """With each seat's name, and the opinion behind each move of one of our networks."""
    networks, opinions = list(map(network_of, players)), {}
    for step, (env, action) in enumerate(replay(record) if any(networks) else (), 1):
        if network := networks[env.table.seat]:
            observation, mask = env.observe(env.agent_selection).values()
            opinions[str(step)] = Opinion(
                probabilities=by_name(env, network.probabilities(observation, mask)),
                value=round(network.value(observation), 4),
            )
        env.step(action)
    names = [player.name for player in players]
    return record.model_copy(update={"players": names, "opinions": opinions})
