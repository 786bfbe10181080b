"""From observations to a network's input: the kit's features, or else the observation itself."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from cardenvs.agents import recalling
from cardenvs.agents.base import refuse
from cardenvs.agents.constants import Constants, present_constants
from cardenvs.agents.kit import kit
from cardenvs.agents.parts import Belief, Features
from cardenvs.core.compiling import loop
from cardenvs.core.errors import InputError
from cardenvs.core.game import Game
from cardenvs.core.records import Array
from cardenvs.core.sets import lowest
from cardenvs.specs import Spec


class Encoded(NamedTuple):
    state_features: Array
    """[N, state_size]."""
    action_features: Array
    """[M, action_size], for every legal action of every row."""
    rows: Array
    """[M], the row of each."""
    actions: Array
    """[M], the action of each."""


class Encoder:
    """`reads_play` adds the belief's features. `constants` default to the kit's present ones."""

    def __init__(
        self, spec: Spec, reads_play: bool = False, constants: Constants | None = None
    ) -> None:
        self.spec, self.reads_play = spec, reads_play
        self.constants = constants or present_constants(spec.name)
        features, belief = self._parts()
        self.version = features.VERSION if features else None
        self.state_size = features.STATE_SIZE if features else spec.layout.size
        self.action_size = features.ACTION_SIZE if features else 0
        if reads_play:
            if not (features and belief):
                raise InputError(f"reads_play is not offered for {spec.name}")
            self.state_size += belief.STATE_SIZE
            self.action_size += belief.ACTION_SIZE

    def __call__(self, observations: Array) -> Encoded:
        most = len(observations) * len(self.spec.actions) if self.action_size else 0
        by_action = np.empty((most, self.action_size), np.float32)
        rows, actions = np.empty((2, most), np.int64)
        features, belief = self._parts()
        if not features:
            return Encoded(observations, by_action, rows, actions)
        by_state = np.empty((len(observations), self.state_size), np.float32)
        constants = self.constants.features, self.constants.belief if belief else ()
        scratch = self.spec.tables(2), np.zeros(1, belief.BELIEF if belief else np.int8)
        encode = _encoder(self.spec.game, features, belief)
        refused, used = encode(
            observations, *constants, *scratch, by_state, by_action, rows, actions
        )
        refuse(refused)
        return Encoded(by_state, by_action[:used], rows[:used], actions[:used])

    def _parts(self) -> tuple[Features | None, Belief | None]:
        """Looked up when needed, since an encoder that held modules could not be copied."""
        parts = kit(self.spec.name)
        return parts.features, parts.belief if self.reads_play else None


@cache
def _encoder(game: Game, features: Features, belief: Any) -> Callable[..., tuple[int, int]]:
    recall, reads_play = recalling.checked_recall(game), belief is not None
    state_size, action_size = features.STATE_SIZE, features.ACTION_SIZE

    @loop(game, features, recalling, *[belief] * reads_play)
    def encode(
        observations: Array,
        feature_constants: Any,
        belief_constants: Any,
        scratch: Array,
        beliefs: Array,
        by_state: Array,
        by_action: Array,
        rows: Array,
        actions: Array,
    ) -> tuple[int, int]:
        s, used = scratch[0], 0
        for i in range(len(observations)):
            if not recall(observations[i], s) or s.seat != 0:
                return i, used
            features.state_features(s, feature_constants, by_state[i])
            if reads_play:
                scratch[1] = s
                belief.infer(s, scratch[1], belief_constants, beliefs[0])
                belief.state_features(s, beliefs[0], by_state[i, state_size:])
            legal = s.legal if len(by_action) else 0
            while legal:
                action = lowest(legal)
                rows[used], actions[used] = i, action
                features.action_features(s, action, by_action[used])
                if reads_play:
                    belief.action_features(s, action, beliefs[0], by_action[used, action_size:])
                legal &= legal - 1
                used += 1
        return -1, used

    return encode
