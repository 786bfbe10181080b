"""How often the 95% intervals hold the truth, and what duplicate deals save.

python -m benchmarks.coverage [--repeats 1000]

The true values come from the mini game's tree, or from symmetry.
"""

import argparse
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

import cardenvs
from cardenvs import agents
from cardenvs.core.records import Array
from cardenvs.measures.duplicate import play_duplicate
from cardenvs.measures.game_tree import game_tree
from cardenvs.measures.intervals import Estimate
from cardenvs.measures.lineups import cross_play, play_lineups
from cardenvs.measures.ratings import rate
from cardenvs.train import evaluate
from cardenvs.train.config import read_config
from docs.tables import DOCS, fill, markdown

CJ, WAR = "california_jack", "threefour_war"
MINI, HAND = read_config("mini").options, {"episode": "hand"}
GAMES = 400


class Wobbly:
    """`heuristic`, with a random move half of the time."""

    name = "wobbly"

    def __init__(self, game: str, seed: int, **options: Any) -> None:
        self.halves = [agents.load(name, game, seed, **options) for name in ("heuristic", "random")]
        self.draws = np.random.default_rng(seed)

    def act(self, observations: Array, masks: Array) -> Any:
        moves = [half.act(observations, masks) for half in self.halves]
        return np.where(self.draws.random(len(masks)) < 0.5, *moves)

    def probabilities(self, observations: Array, masks: Array) -> Any:
        return sum(half.probabilities(observations, masks) for half in self.halves) / 2


def covered(estimates: list[Estimate], truth: float) -> str:
    return f"{np.mean([each.low <= truth <= each.high for each in estimates]):.1%}"


def rating(game: str, first: str, seed: int, options: dict[str, Any]) -> Estimate:
    """As a tournament with `random` finds it."""
    spec = cardenvs.spec(game, **options)
    players = {
        i: agents.seat_at(name, game, seed + i, **options)
        for i, name in enumerate([first, "random"])
    }
    tables, deals = cross_play(2, spec.num_players), GAMES // spec.num_players
    wins = [play_lineups(spec, players, np.tile(t, (deals, 1)), seed, 0).wins for t in tables]
    return rate(tables, np.stack(wins, axis=1), seed)[0]


def coverage(repeats: int) -> Iterator[list[str]]:
    wobbly = f"{__spec__.name}:Wobbly"
    tree = game_tree(cardenvs.spec(CJ, **MINI))
    reward, wins = tree.value(Wobbly(CJ, 0, **MINI), agents.load("random", CJ, **MINI))
    for label, game, first, options, truths in (
        (
            "Mini game: half `heuristic` v `random`",
            CJ,
            wobbly,
            MINI,
            (reward, wins, 200 * math.log10(wins / (1 - wins))),
        ),
        ("California Jack hands: `random` v itself", CJ, "random", HAND, (0, 0.5, 0)),
        ("ThreeFour War hands: `random` v itself", WAR, "random", HAND, (0, 0.25, 0)),
    ):
        seeds = range(0, 2 * repeats, 2)
        results = [
            evaluate(game, first, "random", games=GAMES, seeds=seed, **options).results[0]
            for seed in seeds
        ]
        rated = [rating(game, first, seed, options) for seed in seeds]
        estimates = [r.reward for r in results], [r.win_rate for r in results], rated
        yield [label, *map(covered, estimates, truths)]


def savings() -> Iterator[list[str]]:
    for game, options in ((CJ, HAND), (CJ, {}), (WAR, HAND), (WAR, {})):
        spec, row = cardenvs.spec(game, **options), []
        for pair in (("champion", "heuristic"), ("heuristic", "random")):
            agent, opponent = (agents.seat_at(name, game, 0, **options) for name in pair)
            rewards = play_duplicate(spec, agent, opponent, 4000 // spec.num_players, 0)[0]
            # As many games on separate deals would give a mean with this variance.
            separate = rewards.var(axis=0).mean() / spec.num_players
            row.append(f"{1 - rewards.mean(axis=1).var() / separate:.0%}")
        yield [f"`{game}`, {'hands' if options else 'matches'}", *row]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=1000, help="of each match-up")
    rows = coverage(parser.parse_args().repeats)
    tables = {
        "coverage": markdown(["Match-up", "Reward", "Win rate", "Rating"], rows),
        "savings": markdown(
            ["Game", "`champion` v `heuristic`", "`heuristic` v `random`"], savings()
        ),
    }
    print(*tables.values(), sep="\n\n")
    fill(DOCS / "measures.md", tables)


if __name__ == "__main__":
    main()
