"""A search agent of your own: determinized Monte Carlo search, for any game.

python examples/own_search.py [GAME] [HANDS]
"""

import sys

import numpy as np

import cardenvs
from cardenvs import agents
from cardenvs.train import evaluate

WORLDS = 50


class Searcher:
    """Tries each legal action in the same worlds, and plays them all out by `heuristic`."""

    def __init__(self, game, seed=None, **options):
        self.game, self.options, self.rng = game, options, np.random.default_rng(seed)
        self.rule = agents.load("heuristic", game, **options)

    def act(self, observation, action_mask):
        legal = np.flatnonzero(action_mask)
        if len(legal) == 1:
            return legal[0]
        seed = self.rng.integers(2**63)
        worlds = cardenvs.determinize(
            self.game, observation, WORLDS, seed=seed, belief="learnt", **self.options
        )
        games = worlds.take(np.tile(np.arange(WORLDS), len(legal)))
        step = games.step(legal.repeat(WORLDS))
        rewards, playing = step.rewards[:, 0].copy(), ~step.terminated[:, 0]  # We are seat 0.
        while playing.any():
            step = games.step(self.rule.act(step.observation, step.action_mask), active=playing)
            rewards += step.rewards[:, 0]
            playing &= ~step.terminated[:, 0]
        return legal[rewards.reshape(len(legal), WORLDS).mean(axis=1).argmax()]


game = sys.argv[1] if len(sys.argv) > 1 else "california_jack"
hands = int(sys.argv[2]) if len(sys.argv) > 2 else 100
print(evaluate(game, Searcher, ["random", "heuristic"], games=hands, adjust=False, episode="hand"))
