"""A rollout: decisions from many games, each linked to the same seat's next one."""

from dataclasses import dataclass, fields
from typing import Any, NamedTuple

import numpy as np

from cardenvs.core.compiling import loop
from cardenvs.core.intrinsics import copy_into
from cardenvs.core.records import Array
from cardenvs.core.threads import share_out

NONE = -1
_LEAST_SHARE = 256


class Turn(NamedTuple):
    """One decision in each of N games, for a policy to make.

    Attributes:
        observations: float32 [N, D], of the seats to act, in the collector's encoding.
        action_masks: int8 [N, A].
        games: [N], the games' numbers.
        seats: [N], the seats to act.
        episodes: [N], how many episodes each of these games has finished.
        lookahead: Whether these games are copies, played on only to bootstrap a rollout's end. A
            policy with memory should put its memory back afterwards.
    """

    observations: Array
    action_masks: Array
    games: Array
    seats: Array
    episodes: Array
    lookahead: bool


class Transitions(NamedTuple):
    """For Q-learning, whose target is `rewards + discounts * max(Q(next_observations))`.

    Attributes:
        observations: float32 [M, D].
        action_masks: int8 [M, A].
        actions: [M].
        rewards: float32 [M], relative to the value baseline and in units of its scale.
        discounts: float32 [M]. It is 0 where the seat's episode ended.
        next_observations: float32 [M, D], at the same seat's next decision.
        next_action_masks: int8 [M, A].
    """

    observations: Array
    action_masks: Array
    actions: Array
    rewards: Array
    discounts: Array
    next_observations: Array
    next_action_masks: Array


@dataclass
class Decisions:
    """Each attribute has a row for each of M decisions, in the order of play.

    Attributes:
        observations: float32 [M, D].
        action_masks: int8 [M, A].
        games: The game's number.
        seats: The seat that decided.
        episodes: How many episodes that game had finished.
        actions: As the policy gave them.
        log_probs: As the policy gave them, or 0.
        values: As the policy gave them, or 0.
        baselines: The value baseline, or 0. The reward expected is `baselines + scales * values`.
        scales: The baseline's scale, or 1.
        rewards: What the seat was paid from this decision up to its next one, or its end.
        terminated: Whether the seat's episode ended in that time.
        following: The row of the seat's next decision, or -1 if it ended. A row from M up lies
            past the rollout's end.
    """

    observations: Array
    action_masks: Array
    games: Array
    seats: Array
    episodes: Array
    actions: Array
    log_probs: Array
    values: Array
    baselines: Array
    scales: Array
    rewards: Array
    terminated: Array
    following: Array


class Rollout(Decisions):
    """What `Collector.collect` gives. Its attributes are those of `Decisions`."""

    def __init__(self, rows: Decisions, length: int) -> None:
        super().__init__(*(getattr(rows, field.name)[:length] for field in fields(rows)))
        self._rows = rows  # With those past the end.

    def __len__(self) -> int:
        return len(self.actions)

    def advantages(self, gae_lambda: float = 0.95, gamma: float = 1.0) -> Array:
        """Generalised advantage estimation along each seat's own decisions (Schulman et al., 2016).

        They are in the units of `values`, so `values + advantages` is the value network's target.

        Args:
            gae_lambda: From 0, for one-step targets, to 1, for whole returns.
            gamma: The discount from one decision of a seat to its next.
        """
        rows = self._rows
        expected = rows.baselines + rows.scales * rows.values
        advantages = np.zeros_like(expected)
        _gae(expected, self.rewards, self.following, float(gamma), float(gae_lambda), advantages)
        scaled: Array = advantages[: len(self)] / self.scales
        return scaled

    def transitions(self, gamma: float = 1.0) -> Transitions:
        """Pair each decision with the same seat's next one.

        Args:
            gamma: The discount from one to the other.
        """
        rows, onward = self._rows, np.float32(gamma) * ~self.terminated
        later = np.where(self.terminated, np.arange(len(self)), self.following)
        rewards = self.rewards + onward * rows.baselines[later] - self.baselines
        return Transitions(
            self.observations,
            self.action_masks,
            self.actions,
            rewards / self.scales,
            onward * rows.scales[later] / self.scales,
            rows.observations[later],
            rows.action_masks[later],
        )


class RolloutWriter:
    """Takes decisions and rewards in the order of play, and gives each reward to its seat."""

    def __init__(
        self, size: int, games: int, players: int, num_actions: int, threads: int = 1
    ) -> None:
        integers, floats = np.zeros((4, size), np.int64), np.zeros((5, size), np.float32)
        view = np.zeros((size, 0), np.float32), np.zeros((size, num_actions), np.int8)
        ends = np.zeros(size, np.bool_), np.full(size, NONE)
        columns: list[Any] = [*view, *integers, *floats, *ends]
        self.rows, self.length, self._threads = Decisions(*columns), 0, threads
        self.waiting = np.full((games, players), NONE)
        """For [game, seat]: the row of its latest decision, until its next one or its end."""

    def add(self, turn: Turn, columns: tuple[Array, ...]) -> None:
        """`columns` are the fields of `Decisions` from `actions` to `scales`."""
        new, earlier = self._append(turn, columns), self.waiting[turn.games, turn.seats]
        self.rows.following[earlier[earlier != NONE]] = new[earlier != NONE]
        self.waiting[turn.games, turn.seats] = new

    def bootstrap(self, turn: Turn, columns: tuple[Array, ...], seats: Array) -> None:
        """Let decisions past the end follow the latest ones of `seats`, a mask for each."""
        due = seats & (self.waiting[turn.games] != NONE)
        wanted = due.any(axis=1)
        kept = Turn._make([*(part[wanted] for part in turn[:-1]), True])
        new = self._append(kept, tuple(column[wanted] for column in columns))
        places, waiters = np.nonzero(due[wanted])
        self.rows.following[self.waiting[kept.games[places], waiters]] = new[places]
        self.waiting[kept.games[places], waiters] = NONE

    def _append(self, turn: Turn, columns: tuple[Array, ...]) -> Array:
        rows, new = self.rows, np.arange(self.length, self.length + len(turn.games))
        place, width = slice(self.length, self.length + len(new)), turn.observations.shape[1]
        if width > rows.observations.shape[1]:  # Our features widen with the legal actions.
            narrow = rows.observations[: self.length]
            rows.observations = np.zeros((len(rows.actions), width), np.float32)
            rows.observations[: self.length, : narrow.shape[1]] = narrow
        copying = np.ascontiguousarray(turn.observations, np.float32), rows.observations[place]
        share_out(_copy_rows, copying, len(new), self._threads, _LEAST_SHARE)
        for field, column in zip(fields(rows)[1:], (*turn[1:5], *columns), strict=False):
            getattr(rows, field.name)[place] = column
        self.length += len(new)
        return new

    def pay(self, games: Array, rewards: Array, terminated: Array) -> None:
        _pay(games, rewards, terminated, self.waiting, self.rows.rewards, self.rows.terminated)


@loop()
def _copy_rows(source: Array, target: Array, _: int, start: int, stop: int) -> int:
    for row in range(start, stop):
        copy_into(target[row], 0, source[row], source.shape[1])
    return 0


@loop()
def _pay(
    games: Array, paid: Array, ended: Array, waiting: Array, rewards: Array, terminated: Array
) -> None:
    for i, game in enumerate(games):
        for seat, row in enumerate(waiting[game]):
            if row != NONE:
                rewards[row] += paid[i, seat]
                if ended[i, seat]:
                    terminated[row], waiting[game, seat] = True, NONE


@loop()
def _gae(
    values: Array, rewards: Array, following: Array, gamma: float, decay: float, advantages: Array
) -> None:
    for row in range(len(rewards) - 1, -1, -1):
        advantages[row], later = rewards[row] - values[row], following[row]
        if later != NONE:
            advantages[row] += gamma * (values[later] + decay * advantages[later])
