"""What moves are worth, by playing them out in deals that fit what the mover has seen."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np

from cardenvs.agents.determinization import determinize
from cardenvs.agents.kit import kit
from cardenvs.agents.scripted import rule_modules
from cardenvs.core.compiling import inlined, loop
from cardenvs.core.game import NOBODY, Game, Table
from cardenvs.core.records import Array
from cardenvs.core.sets import has
from cardenvs.core.stream import seed_stream, shuffle
from cardenvs.specs import Spec


def play_out(spec: Spec, observation: Array, moves: Sequence[int], deals: int, seed: int) -> Array:
    """The mover's reward in [move, deal], with the game's yardstick playing on in every seat.

    Every move meets the same deals. If the game has a value baseline, that judges a match as soon
    as the hand is over, which spares the noise of the later hands.
    """
    worlds, rewards = (
        determinize(spec, observation[None], deals, seed),
        np.empty((len(moves), deals)),
    )
    baseline = kit(spec.name).baseline
    run = _loop(spec.game, rule_modules(spec.name)[-1], baseline)
    numbers, cards = baseline.CONSTANTS if baseline else (), np.array(spec.cards, np.int8)
    for move, row in zip(moves, rewards, strict=True):
        run(worlds, move, cards, numbers, spec.tables(1), row)
    return rewards


@cache
def _loop(game: Game, rule: Any, baseline: Any) -> Callable[..., None]:
    judge, stops = baseline.value if baseline else inlined(lambda *_: (0.0, 0.0)), bool(baseline)

    @inlined
    def reward(s: Table, move: int, cards: Array, numbers: Any) -> float:
        while True:
            game.play(s, move)
            if not has(s.playing, 0):
                return game.payoff(s, 0)
            if s.seat == NOBODY:
                for place in range(len(cards)):  # A recalled deck lacks the cards that have gone.
                    s.deck[place] = cards[place]
                shuffle(s.shuffles, s.deck[: s.deck_size], s.deck_needed)
                game.deal(s)
                if not has(s.playing, 0):
                    return game.payoff(s, 0)
                if stops:
                    return float(judge(s, 0, numbers)[0])
            move = rule.choose(s, s.legal)

    @loop(game, rule)
    def run(
        worlds: Array, move: int, cards: Array, numbers: Any, scratch: Array, rewards: Array
    ) -> None:
        for i in range(len(worlds)):
            scratch[0] = worlds[i]
            seed_stream(scratch[0].shuffles, scratch[0].action_stream[0], i)
            rewards[i] = reward(scratch[0], move, cards, numbers)

    return run
