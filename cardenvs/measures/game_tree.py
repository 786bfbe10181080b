"""Every way in which a small two-player hand can go, for exact values and best responses.

The tree is kept in sequence form. A sequence is one choice at one information set, which holds all
that the seat has seen and every move made. So a best response has perfect recall.
"""

import math
from dataclasses import dataclass
from functools import lru_cache
from itertools import permutations, product
from typing import Any

import numpy as np

from cardenvs.agents.base import Player
from cardenvs.agents.foreign import checked_probabilities
from cardenvs.agents.mixture import Mixture
from cardenvs.agents.search.memo import digests
from cardenvs.core.records import Array, copy_records
from cardenvs.core.sets import members
from cardenvs.engine import engine
from cardenvs.history import History, Logs
from cardenvs.specs import Spec

MAX_DECKS = math.factorial(8)
_CHUNK = 512
_AT_ONCE = 64  # Copies of an agent that remembers.


def is_small(spec: Spec) -> bool:
    """Whether the game is one hand for two players, from a deck of eight cards or so."""
    decks = math.perm(len(spec.cards), spec.cards_used)
    return spec.num_players == 2 and spec.single_hand and decks <= MAX_DECKS


@dataclass(frozen=True)
class _Level:
    """The sequences that are so many moves into the hand."""

    numbers: slice
    starts: Array
    """Where each information set's sequences begin among them."""
    view: tuple[Array, Array]
    """The different observations, and their masks."""
    paths: Array
    """For each information set, a way to it: the number of a deal, and then the actions."""
    # The rest have an entry for each sequence.
    parents: Array
    """The same seat's previous sequence. 0 and 1 are the seats' empty ones."""
    views: Array
    actions: Array


class GameTree:
    def __init__(self, spec: Spec) -> None:
        self.spec, self._loops = spec, engine(spec.game)
        self._levels: list[_Level] = []
        self._size = 2
        tables, chances = self._deals()
        self._dealt, paths = copy_records(tables), np.arange(len(tables), dtype=np.uint16)[:, None]
        memories = np.zeros((2, len(tables)), np.uint64)
        latest = np.repeat([[0], [1]], len(tables), axis=1)
        leaves = []
        while len(tables):
            self._remember(tables, memories)
            firsts = self._add_level(tables, memories, latest, paths)
            # Each position gives way to its children, one for each legal action.
            rows, actions, places = _each_member(tables["legal"])
            tables, chances, latest = copy_records(tables, rows), chances[rows], latest[:, rows]
            memories = memories[:, rows] + actions.astype(np.uint64)
            chose = np.flatnonzero(firsts[rows])
            latest[tables["seat"][chose], chose] = (firsts[rows] + places)[chose]
            rewards, wins, over = self._play(tables, actions)
            leaves.append((latest[:, over], chances[over], rewards[over], wins[over]))
            tables, chances = copy_records(tables, np.flatnonzero(~over)), chances[~over]
            memories, latest = memories[:, ~over], latest[:, ~over]
            paths = np.column_stack([paths[rows[~over]], actions[~over].astype(np.uint16)])
        self._ends, self._chances, self._rewards, self._wins = (
            np.concatenate(part, axis=-1) for part in zip(*leaves, strict=True)
        )

    def exploitability(self, agent: Player) -> float:
        """What a best response wins from the agent, as the mean over the two seats."""
        plan = self._plan(agent)
        stakes = self._chances * self._rewards
        gains = np.bincount(self._ends[0], stakes * plan[self._ends[1]], self._size)
        gains -= np.bincount(self._ends[1], stakes * plan[self._ends[0]], self._size)
        for level in reversed(self._levels):
            best = np.maximum.reduceat(gains[level.numbers], level.starts)
            np.add.at(gains, level.parents[level.starts], best)
        return float(gains[:2].mean())

    def value(self, agent: Player, opponent: Player) -> tuple[float, float]:
        """The agent's true reward and win rate, as the means over the two seats."""
        own, theirs = self._plan(agent)[self._ends], self._plan(opponent)[self._ends]
        first, second = self._chances * own * theirs[::-1]
        wins = first @ self._wins + second @ (1 - self._wins)
        return float((first - second) @ self._rewards / 2), float(wins / 2)

    def _plan(self, agent: Player) -> Array:
        """For each sequence, the chance that the agent makes all of its own choices in it."""
        if isinstance(mixture := agent.agent, Mixture):  # Such chances mix as their agents do.
            plans = [self._plan(member.player(agent.name)) for member in mixture.members]
            return np.average(plans, axis=0, weights=mixture.shares)
        plan = np.ones(self._size)
        for level in self._levels:
            reach = plan[level.parents]
            if agent.remembers or agent.history:
                sets = level.starts.searchsorted(np.arange(len(reach)), "right") - 1
                policy = self._from_memory(agent, level.paths, reach[level.starts] > 0)[sets]
                plan[level.numbers] = reach * policy[np.arange(len(reach)), level.actions]
            else:
                (seen, masks), met = level.view, np.unique(level.views[reach > 0])
                policy = np.zeros(masks.shape)
                if len(met):
                    given = agent.probabilities(seen[met], masks[met], np.zeros_like(met))
                    policy[met] = checked_probabilities(given, masks[met], agent.name)
                plan[level.numbers] = reach * policy[level.views, level.actions]
        return plan

    def _from_memory(self, agent: Player, paths: Array, reached: Array) -> Array:
        """The policy at each information set, once the agent has played its own way there."""
        policy = np.zeros((len(paths), len(self.spec.actions)))
        reached = np.flatnonzero(reached)
        for start in range(0, len(reached), _AT_ONCE):
            sets = reached[start : start + _AT_ONCE]
            (deals, *moves), rows = paths[sets].T.astype(np.int64), np.arange(len(sets))
            tables, turns = copy_records(self._dealt, deals), []
            if logs := Logs(self.spec, len(rows), agent.history) if agent.history else None:
                logs.begin(tables, rows)
            for actions in moves:
                turns.append((*self._turns(tables, logs, agent.history), actions))
                if logs:
                    logs.note_moves(tables, rows, actions)
                self._loops.play(tables, rows, actions)
            seats, seen, masks, history = self._turns(tables, logs, agent.history)
            agent.begin(rows)
            for movers, earlier, choices, past, actions in turns if agent.remembers else ():
                if len(own := np.flatnonzero(movers == seats)):
                    past = [History(events[own], lengths[own]) for events, lengths in past]
                    _retrace(agent, earlier[own], choices[own], own, actions[own], past)
            given = agent.probabilities(seen, masks.copy(), rows, *history)
            policy[sets] = checked_probabilities(given, masks, agent.name)
        return policy

    def _turns(
        self, tables: Array, logs: Logs | None, length: int
    ) -> tuple[Array, Array, Array, list[History]]:
        """The seats to act, their observations, their masks, and their history if it is kept."""
        seats, rows = tables["seat"].astype(np.int64), np.arange(len(tables))
        history = [logs.read(tables, rows, seats, length)] if logs else []
        return seats, *self.spec.view(tables, rows, seats), history

    def _add_level(self, tables: Array, memories: Array, latest: Array, paths: Array) -> Array:
        """Number the sequences chosen here. Gives each position's first, or 0 if it is forced."""
        firsts, legal = np.zeros(len(tables), np.int64), tables["legal"]
        free = np.flatnonzero(legal & legal - 1)
        if not len(free):
            return firsts
        seats = tables["seat"].astype(np.int64)
        _, examples, infosets = np.unique(memories[seats[free], free], True, True)
        examples = free[examples]
        seen, masks = self.spec.blank_view(len(examples))
        self._loops.observe(tables, examples, seats[examples], seen, masks)
        # Many information sets look alike now, and the agent need be asked only once.
        _, different, views = np.unique(digests(seen), True, True)
        sets, actions, places = _each_member(legal[examples])
        starts, numbers = np.flatnonzero(places == 0), slice(self._size, self._size + len(sets))
        parents, view = latest[seats[examples], examples], (seen[different], masks[different])
        level = _Level(numbers, starts, view, paths[examples], parents[sets], views[sets], actions)
        self._levels.append(level)
        firsts[free], self._size = self._size + starts[infosets], numbers.stop
        return firsts

    def _deals(self) -> tuple[Array, Array]:
        """Each different deal by seat 1, and its chance."""
        spec, loops = self.spec, self._loops
        decks = np.array(list(permutations(spec.cards, spec.cards_used)))
        tables, view = spec.tables(1), [part[0] for part in spec.blank_view(1)]
        loops.open_one(tables, False, np.uint64(0), 0)
        tables = copy_records(tables, np.zeros(len(decks), np.int64))
        tables["dealer"], tables["deck"][:, : decks.shape[1]] = 1, decks
        for row in range(len(tables)):
            loops.deal_one(tables[row : row + 1], False, *view)
        truths = np.empty((len(tables), spec.state_layout.size), np.float32)
        loops.reveal(tables, truths)
        _, firsts, counts = np.unique(digests(truths), return_index=True, return_counts=True)
        return copy_records(tables, firsts), counts / len(tables)

    def _remember(self, tables: Array, memories: Array) -> None:
        """Add what each seat now sees to its memory, which is a 64-bit digest."""
        seen, masks = self.spec.blank_view(_CHUNK)
        memories ^= memories >> np.uint64(29)
        memories *= np.uint64(0x9E3779B97F4A7C15)
        for start, seat in product(range(0, len(tables), _CHUNK), range(2)):
            rows = np.arange(start, min(start + _CHUNK, len(tables)))
            self._loops.observe(tables, rows, np.full(len(rows), seat), seen, masks)
            memories[seat, rows] += digests(seen[: len(rows)])

    def _play(self, tables: Array, actions: Array) -> tuple[Array, Array, Array]:
        """Seat 0's rewards and shares of the win, and which hands are over."""
        rows = np.arange(len(tables))
        self._loops.play(tables, rows, actions)
        results = np.empty(len(rows)), np.empty(len(rows)), np.empty(len(rows), np.bool_)
        self._loops.results(tables, rows, np.zeros_like(rows), *results)
        return results


def _retrace(
    agent: Player, seen: Array, masks: Array, slots: Array, actions: Array, history: list[History]
) -> None:
    """Have the agent make these moves. Where it might choose another, it is offered only that."""
    taken = np.eye(masks.shape[1], dtype=np.int8)[actions]
    chances = (np.asarray(agent.probabilities(seen, masks, slots, *history)) * taken).sum(axis=1)
    agent.act(seen, np.where(chances[:, None] < 1, taken, masks), slots, *history)


def _each_member(sets: Array) -> tuple[Array, Array, Array]:
    """For every member of every set: the set's index, the member, and its place in the set."""
    possible, sizes = np.array(members(np.bitwise_or.reduce(sets))), np.bitwise_count(sets)
    rows, columns = np.nonzero(sets[:, None] >> possible & 1)
    return rows, possible[columns], np.arange(len(rows)) - (sizes.cumsum(dtype=int) - sizes)[rows]


def game_tree(spec: Spec) -> GameTree:
    return _cached_tree(spec.name, tuple(spec.options.items()))


@lru_cache(maxsize=2)
def _cached_tree(game: str, options: tuple[tuple[str, Any], ...]) -> GameTree:
    return GameTree(Spec(game, dict(options)))
