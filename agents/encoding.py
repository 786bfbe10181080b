"""From raw observations to a network's input, which is one float32 row for each."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from cardenvs.agents import recalling
from cardenvs.agents.base import refuse
from cardenvs.agents.constants import Constants, present_constants
from cardenvs.agents.flat_features import FlatFeatures
from cardenvs.agents.kit import kit
from cardenvs.agents.parts import Belief, Features
from cardenvs.core.compiling import loop
from cardenvs.core.errors import InputError
from cardenvs.core.game import Game
from cardenvs.core.records import Array
from cardenvs.core.sets import count, lowest
from cardenvs.specs import Spec


class Encoder:
    """This kind leaves observations raw. `constants` default to the kit's present ones."""

    version: int | None = None
    action_size = 0

    def __init__(self, spec: Spec, constants: Constants | None = None) -> None:
        self.spec, self.constants = spec, constants or present_constants(spec.name)
        self.state_size = spec.layout.size

    def __call__(self, observations: Array) -> Array:
        return observations


class FeatureEncoder(Encoder):
    """The kit's features, for our own network. `reads_play` adds those of the belief.

    A row holds the state features, and then a slot for each legal action: its number plus 1, a 1,
    and its features. Rows with fewer actions end in zeros, and more empty slots change nothing.
    """

    def __init__(
        self, spec: Spec, constants: Constants | None = None, reads_play: bool = False
    ) -> None:
        super().__init__(spec, constants)
        self.reads_play = reads_play
        features, belief = self._parts()
        self.version = features.VERSION
        self.state_size = features.STATE_SIZE + (belief.STATE_SIZE if belief else 0)
        self.action_size = features.ACTION_SIZE + (belief.ACTION_SIZE if belief else 0)
        self._slots = 0

    def __call__(self, observations: Array) -> Array:
        features, belief = self._parts()
        slots, encode = self._slots, _encode_loop(self.spec.game, features, belief)
        inputs = np.empty((len(observations), self._width(slots)), np.float32)
        constants = self.constants.features, self.constants.belief if belief else ()
        scratch = self.spec.tables(2), np.zeros(1, belief.BELIEF if belief else np.int8)
        refused, needed = encode(observations, *constants, *scratch, slots, inputs)
        refuse(refused)
        if needed > slots:  # No game says how many actions can be legal at once.
            self._slots = needed
            return self(observations)
        return inputs[:, : self._width(needed)]

    def _width(self, slots: int) -> int:
        return self.state_size + slots * (2 + self.action_size)

    def _parts(self) -> tuple[Features, Belief | None]:
        """Looked up when needed, since an encoder that held modules could not be copied."""
        parts, game = kit(self.spec.name), self.spec.name
        if self.reads_play and not (parts.features and parts.belief):
            raise InputError(f"reads_play is not offered for {game}")
        if not parts.features:
            raise InputError(f"{game} has no features: use encoding raw")
        return parts.features, parts.belief if self.reads_play else None


class FlatEncoder(Encoder):
    """The flat `features` encoding, for a user's network.

    A row holds the features, and then for each of their actions the game's own number plus 1.
    """

    def __init__(self, spec: Spec, constants: Constants | None = None) -> None:
        super().__init__(spec, constants)
        self._features = FlatFeatures(spec, self.constants)
        self.version, self.state_size = self._features.version, self._features.layout.size

    def __call__(self, observations: Array) -> Array:
        no_masks = np.zeros((len(observations), len(self.spec.actions)), np.int8)
        view = self._features(observations, no_masks)
        return np.concatenate([view.observations, view.raw_actions + 1], axis=1, dtype=np.float32)


@cache
def _encode_loop(game: Game, features: Features, belief: Any) -> Callable[..., tuple[int, int]]:
    recall, reads_play = recalling.checked_recall(game), belief is not None
    state_size, action_size = features.STATE_SIZE, features.ACTION_SIZE
    first_slot = state_size + (belief.STATE_SIZE if belief else 0)
    slot_size = 2 + action_size + (belief.ACTION_SIZE if belief else 0)

    @loop(game, features, recalling, *[belief] * reads_play)
    def encode(
        observations: Array,
        feature_constants: Any,
        belief_constants: Any,
        scratch: Array,
        beliefs: Array,
        slots: int,
        inputs: Array,
    ) -> tuple[int, int]:
        """Gives the row that was refused, or -1, and the most slots that a row needs."""
        s, needed = scratch[0], 0
        for i in range(len(observations)):
            if not recall(observations[i], s) or s.seat != 0:
                return i, needed
            legal, row, start = s.legal if slot_size > 2 else 0, inputs[i], first_slot
            needed = max(needed, count(legal))
            if needed > slots:
                continue
            features.state_features(s, feature_constants, row)
            if reads_play:
                scratch[1] = s
                belief.infer(s, scratch[1], belief_constants, beliefs[0])
                belief.state_features(s, beliefs[0], row[state_size:])
            while legal:
                action = lowest(legal)
                row[start], row[start + 1] = action + 1, 1
                features.action_features(s, action, row[start + 2 :])
                if reads_play:
                    belief.action_features(s, action, beliefs[0], row[start + 2 + action_size :])
                legal &= legal - 1
                start += slot_size
            row[start:] = 0
        return -1, needed

    return encode
