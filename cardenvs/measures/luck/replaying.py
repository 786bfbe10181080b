"""Replaying finished games in compiled code, to add up the luck of their deals and moves."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

import cardenvs.engine
from cardenvs.agents.kit import kit
from cardenvs.agents.scripted import rule_modules
from cardenvs.agents.search import SearchAgent
from cardenvs.agents.uniform import RandomAgent
from cardenvs.arena import NO_RULE, Arena
from cardenvs.core.compiling import expanded, kernel, loop
from cardenvs.core.game import NOBODY, Game, Table
from cardenvs.core.records import Array
from cardenvs.core.sets import has
from cardenvs.core.stream import Stream, seed_stream, shuffle
from cardenvs.engine import engine
from cardenvs.measures.duplicate import Duplicate, Finished
from cardenvs.measures.luck.draws import by_draws
from cardenvs.measures.luck.method import (
    LONGEST_HAND,
    NOW,
    OPENING,
    RECORDS,
    REPLAY,
    TRIAL,
    Method,
    Replay,
)
from cardenvs.measures.luck.rollouts import by_rollouts

_WORK = 1024
_AT_ONCE = 64  # Games in one compiled call, where Ctrl-C goes unheard.


@cache
def method(game: Game, name: str) -> Method | None:
    """How the game's luck is measured, if its kit has the parts."""
    parts = kit(name)
    if parts.baseline and parts.value_function:
        return by_draws(game, parts.value_function)
    if parts.baseline and parts.unseen and parts.rules:
        return by_rollouts(game, parts.unseen, rule_modules(name)[-1], parts.baseline)
    return None


def saves_time(arena: Arena) -> bool:
    """Whether measuring luck narrows an interval sooner than more games would.

    Compiled rules play a game in far less time than it takes to measure. With `random` at the
    table, most of the noise is in its moves and not in the cards.
    """
    measuring, seated = method(arena.spec.game, arena.spec.name), [p.agent for p in arena.players]
    if not measuring or any(isinstance(agent, RandomAgent) for agent in seated):
        return False
    if measuring.slow:
        return any(isinstance(agent, SearchAgent) for agent in seated)
    return bool((arena.rules == NO_RULE).any())


class Luck:
    """Follows duplicate play, and measures the luck of the first place in the line-up.

    The agents are never asked again: the arena keeps their moves.
    """

    def __init__(self, play: Duplicate) -> None:
        self._play, arena = play, play.arena
        self.terms = np.zeros((len(play.lineups), 2))
        """For each set, as the mean over its rotations: the luck, and the same with each hand's
        weighted by the value as it began. A strong agent's luck counts for more when it is behind.
        """
        self._blank, self._stack = arena.spec.tables(1), arena.spec.tables(RECORDS)
        self._work = np.zeros(1, REPLAY), np.zeros(_WORK, np.float32)
        arena.keep_moves()

    def measure(self, finished: Finished) -> None:
        for first in range(0, len(finished.rows), _AT_ONCE):
            self._replay(Finished(*(part[first : first + _AT_ONCE] for part in finished)))

    def _replay(self, finished: Finished) -> None:
        play, arena, rows = self._play, self._play.arena, finished.rows
        terms = np.zeros((len(rows), 2))
        _replayer(arena.spec.game, arena.spec.name)(
            self._blank,
            np.uint64(play.seed),
            finished.deals,
            finished.seats,
            finished.sets < play.duplicated,
            arena.rules[arena.seated[rows]],
            arena.moves[rows],
            self._stack,
            *self._work,
            terms,
        )
        self.terms[finished.sets] += terms / play.rotations


@kernel
def _shuffle(s: Table, stream: Stream) -> None:
    shuffle(stream, s.deck[: s.deck_size], s.deck_needed)


@cache
def _replayer(game: Game, name: str) -> Callable[..., None]:
    rules, open_one = rule_modules(name), engine(game).open_one
    strongest = len(rules) - 1
    measuring: Any = method(game, name)
    value, move_luck, other_deals, _ = measuring
    baseline: Any = kit(name).baseline
    constants = baseline.CONSTANTS

    @expanded
    def value_when_dealt(stack: Array, seat: int, work: Array) -> float:
        game.deal(stack[TRIAL])
        worth: float = value(stack[TRIAL], seat, work)
        return worth

    @expanded
    def deal_luck(stack: Array, replay: Replay, work: Array) -> float:
        stack[TRIAL] = stack[OPENING]
        luck = value_when_dealt(stack, replay.seat, work)
        for _ in range(other_deals):
            stack[TRIAL] = stack[OPENING]
            _shuffle(stack[TRIAL], replay.stream)
            luck -= value_when_dealt(stack, replay.seat, work) / other_deals
        return luck

    @loop(game, cardenvs.engine)
    def replay_games(
        blank: Array,
        seed: np.uint64,
        deals: Array,
        seats: Array,
        duplicated: Array,
        rule_of: Array,
        noted: Array,
        stack: Array,
        replays: Array,
        work: Array,
        terms: Array,
    ) -> None:
        s, replay = stack[NOW], replays[0]
        for i in range(len(deals)):
            stack[NOW] = blank[0]
            open_one(stack, True, seed, deals[i])
            replay.seat, replay.known, heard = seats[i], 0, 0
            for seat in range(s.num_players):
                replay.known |= (rule_of[i, seat] == strongest) << seat
            while has(s.playing, replay.seat):
                before = baseline.value(s, replay.seat, constants)[0] if s.hands_played else 0.0
                _shuffle(s, s.shuffles)
                stack[OPENING] = s
                # Every rotation draws the same other decks, so that their noise cancels too.
                seed_stream(replay.stream, s.shuffles[0], 0)
                luck, replay.moves_made = 0.0, 0
                if s.hands_played or not duplicated[i]:  # The first deal's cancels by itself.
                    luck = deal_luck(stack, replay, work)
                seed_stream(replay.stream, replay.stream[0], replay.seat)
                game.deal(s)
                while s.seat != NOBODY and has(s.playing, replay.seat):
                    action, heard = noted[i, heard] + 0, heard + 1  # The sum widens it.
                    luck += move_luck(stack, replay, action, work)
                    if replay.moves_made < LONGEST_HAND:
                        replay.moves[replay.moves_made] = action
                    replay.moves_made += 1
                    game.play(s, action)
                terms[i, 0] += luck
                terms[i, 1] += luck * before

    return replay_games
