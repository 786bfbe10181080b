"""Agents that follow a compiled rule.

A rule is a module with the kernel `choose(s, legal)`, which picks one of the set `legal` for the
seat to act, from only what that seat can see.
"""

import importlib
from collections.abc import Callable
from functools import cache

import numpy as np

import cardenvs.engine
from cardenvs.agents import recalling
from cardenvs.agents.base import PolicyAgent, refuse
from cardenvs.core.compiling import loop
from cardenvs.core.game import Game
from cardenvs.core.records import Array
from cardenvs.core.sets import has, read_flags
from cardenvs.engine import engine
from cardenvs.specs import Spec


class ScriptedAgent(PolicyAgent):
    def __init__(self, name: str, spec: Spec, seed: int | None, rule_module: str) -> None:
        super().__init__(name, spec, seed)
        self.rule_module = rule_module

    def _act(self, observations: Array, masks: Array) -> Array:
        actions = np.empty(len(masks), np.int64)
        follow = _follower(self.spec.game, self.rule_module)
        refuse(follow(observations, masks, self.spec.tables(1), actions), masks)
        return actions

    def _probabilities(self, observations: Array, masks: Array) -> Array:
        probabilities: Array = np.eye(masks.shape[1])[self._act(observations, masks)]
        return probabilities


@cache
def _follower(game: Game, rule_module: str) -> Callable[..., int]:
    rule, recall = importlib.import_module(rule_module), recalling.checked_recall(game)
    num_actions = len(game.ACTIONS)

    @loop(game, rule, recalling)
    def follow(observations: Array, masks: Array, scratch: Array, actions: Array) -> int:
        s = scratch[0]
        for i in range(len(masks)):
            legal = read_flags(masks[i, :num_actions])
            if not recall(observations[i], s) or not recalling.may_play(s, legal):
                return i
            actions[i] = rule.choose(s, legal)
        return -1

    return follow


@cache
def table_player(game: Game, rule_module: str) -> Callable[..., None]:
    """A loop that plays by a rule for every seat but one, until that seat's turn or its end.

    It reads the records directly, which is three times as fast as through observations. A test
    holds each rule to making the same moves either way.
    """
    rule, advance = importlib.import_module(rule_module), engine(game).advance

    @loop(game, rule, cardenvs.engine)
    def play_others(tables: Array, rows: Array, seats: Array) -> None:
        for row in rows:
            s = tables[row]
            while s.seat != seats[row] and has(s.playing, seats[row]):
                advance(s, rule.choose(s, s.legal))

    return play_others
