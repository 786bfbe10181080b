"""AggreVaTeD (Sun et al., 2017), with the game's value baseline as the oracle.

The policy plays, and at each choice the baseline values every legal action with the cards as they
lie. The policy, which sees only its own observation, moves towards the better ones. Where the
baseline plays the hand out, that improves on the rule by which it plays, as a search would.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from stable_baselines3.common.callbacks import BaseCallback

from cardenvs.agents.kit import kit
from cardenvs.agents.parts import Baseline
from cardenvs.core.compiling import loop
from cardenvs.core.errors import InputError
from cardenvs.core.game import Game
from cardenvs.core.records import Array
from cardenvs.core.sets import has, lowest
from cardenvs.train.algorithms.all_actions import AllActions
from cardenvs.train.collector import Collector


class AggreVaTeD(AllActions):
    """Learns from the value baseline after every legal action. Make one with `from_config`."""

    def _setup_model(self) -> None:
        super()._setup_model()
        _baseline_of(self.policy.architecture.spec.name)

    def _play_and_update(self, collector: Collector, callback: BaseCallback) -> bool:
        callback.on_rollout_start()
        before = collector.last
        actions = before.action_mask.argmax(axis=1)
        choosing = np.flatnonzero(np.count_nonzero(before.action_mask, axis=1) > 1)
        if len(choosing):
            move, q_values = self._judge(collector, choosing), action_values(collector, choosing)
            # Every action is valued anyway, so there is no need to explore.
            as_saved = (move.log_probs.detach() / self.policy.temperature).softmax(dim=1)
            actions[choosing] = collector.sample(as_saved.cpu().numpy())
            self._descend(self._loss(move, q_values, (move.policy * q_values).sum(axis=1)))
        going = self._count_step(callback, before, collector.step(actions))
        callback.on_rollout_end()
        return going


def action_values(collector: Collector, rows: Array) -> Array:
    """For [row, action]: the mover's value baseline after it, or 0 if it is illegal."""
    spec, constants = collector.batch.spec, collector.encoder.constants.baseline
    values = np.zeros((len(rows), len(spec.actions)), np.float32)
    evaluate = _evaluator(spec.game, _baseline_of(spec.name))
    evaluate(collector.batch.tables, rows, constants, spec.tables(1), values)
    return values


def _baseline_of(game: str) -> Baseline:
    if baseline := kit(game).baseline:
        return baseline
    raise InputError(f"aggrevated learns from a value baseline, and {game} has none")


@cache
def _evaluator(game: Game, baseline: Baseline) -> Callable[..., None]:
    @loop(game, baseline)
    def evaluate(tables: Array, rows: Array, constants: Any, scratch: Array, values: Array) -> None:
        for i, row in enumerate(rows):
            seat, legal, after = tables[row].seat, tables[row].legal, scratch[0]
            while legal:
                scratch[0] = tables[row]
                game.play(after, lowest(legal))
                values[i, lowest(legal)] = (
                    baseline.value(after, seat, constants)[0]
                    if has(after.playing, seat)
                    else game.payoff(after, seat)
                )
                legal &= legal - 1

    return evaluate
