"""How often the 95% intervals hold the truth, how wide they are, and what duplicate deals save.

python -m benchmarks.coverage [--repeats 1000]

Each match-up is played once at length, which gives the true values. Its deals are then drawn from,
to make many evaluations of each size.
"""

import argparse
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy import stats

import cardenvs
from cardenvs import agents
from cardenvs.core.records import Array
from cardenvs.measures.duplicate import Duplicate
from cardenvs.measures.intervals import Estimate, across_runs, mean_of, student
from cardenvs.measures.lineups import cross_play
from cardenvs.measures.ratings import rate
from cardenvs.specs import Spec
from docs.tables import DOCS, fill, markdown

CJ, WAR = "california_jack", "threefour_war"
HAND = {"episode": "hand"}
SIZES, LARGE, ALL_GAMES = (20, 100, 400), 10_000, 200_000


class Slipping:
    """`heuristic`, with a random move once in fifty. Most deals against `heuristic` cancel."""

    batched, name = True, "nearly heuristic"

    def __init__(self, game: str, seed: int, **options: Any) -> None:
        self.parts = [agents.load(name, game, seed, **options) for name in ("random", "heuristic")]
        self.draws = np.random.default_rng(seed)

    def act(self, observations: Array, masks: Array) -> Any:
        moves = [part.act(observations, masks) for part in self.parts]
        return np.where(self.draws.random(len(masks)) < 0.02, *moves)


MATCH_UPS: list[tuple[str, dict[str, Any], Any, str]] = [
    (CJ, {}, "heuristic", "random"),
    (CJ, HAND, "heuristic", "random"),
    (CJ, HAND, Slipping, "heuristic"),
    (WAR, {}, "heuristic", "random"),
    (WAR, {}, "caller", "heuristic"),
    (WAR, HAND, "heuristic", "caller"),
    (WAR, HAND, Slipping, "heuristic"),
    (WAR, {"num_players": 10}, "heuristic", "folder"),
]


def played(spec: Spec, pair: Sequence[Any], lineup: Array, games: int) -> Duplicate:
    players = [agents.player_for(a, spec.name, i, **spec.options) for i, a in enumerate(pair)]
    lineups = np.tile(lineup, (games // spec.num_sides, 1))
    play = Duplicate(spec, players, lineups, seed=0, scored=spec.num_sides)
    play.play()
    return play


def least_covered(by_size: list[list[Estimate]], truth: float) -> str:
    return f"{min(np.mean([e.low <= truth <= e.high for e in each]) for each in by_size):.1%}"


def coverage(repeats: int) -> Iterator[list[str]]:
    draws = np.random.default_rng(0)
    for game, options, *pair in MATCH_UPS:
        spec = cardenvs.spec(game, **options)
        tables, possible = cross_play(2, spec.num_sides), spec.reward_range
        plays = [played(spec, pair, table, ALL_GAMES) for table in tables]
        rewards = plays[0].rewards[..., 0].mean(axis=1)
        wins = np.stack([play.wins.mean(axis=1) for play in plays], axis=1)  # [deal, table, place]

        picks = [draws.integers(len(wins), size=(repeats, n // spec.num_sides)) for n in SIZES]
        paid = [[mean_of(rewards[deals], possible) for deals in each] for each in picks]
        won = [[mean_of(wins[deals, 0, 0], (0, 1)) for deals in each] for each in picks]
        rated = [[rate(tables, wins[deals], 0)[0] for deals in each] for each in picks]
        studied = [
            [across_runs([each[i - j] for j in range(seeds)], (0, 1)) for i in range(repeats)]
            for each in won
            for seeds in (2, 3)
        ]
        large = rewards[: LARGE // spec.num_sides]
        estimate, plain = mean_of(large, possible), 2 * student(len(large)) * stats.sem(large)

        win_rate, named = wins[:, 0, 0].mean(), [f"`{k}={v}`" for k, v in options.items()]
        yield [
            ", ".join([f"`{game}`", *named]),
            " v ".join(map(agents.name_of, pair)),
            f"{win_rate:.1%}",
            least_covered(paid, rewards.mean()),
            least_covered(won, win_rate),
            least_covered(rated, rate(tables, wins, 0)[0].mean),
            least_covered(studied, win_rate),
            f"{(estimate.high - estimate.low) / plain - 1:+.1%}",
        ]


def savings() -> Iterator[list[str]]:
    for game, options in ((CJ, HAND), (CJ, {}), (WAR, HAND), (WAR, {})):
        spec, row = cardenvs.spec(game, **options), []
        for pair in (("champion", "heuristic"), ("heuristic", "random")):
            rewards = played(spec, pair, cross_play(2, spec.num_sides)[0], 4000).rewards[..., 0]
            # As many games on separate deals would give a mean with this variance.
            separate = rewards.var(axis=0).mean() / spec.num_sides
            row.append(f"{1 - rewards.mean(axis=1).var() / separate:.0%}")
        yield [f"`{game}`, {'hands' if options else 'matches'}", *row]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=1000, help="evaluations of each size")
    rows = coverage(parser.parse_args().repeats)
    heading = ["Game", "Match-up", "Wins"]
    tables = {
        "coverage": markdown([*heading, "Reward", "Win rate", "Rating", "Study", "Width"], rows),
        "savings": markdown(
            ["Game", "`champion` v `heuristic`", "`heuristic` v `random`"], savings()
        ),
    }
    print(*tables.values(), sep="\n\n")
    fill(DOCS / "measures.md", tables)


if __name__ == "__main__":
    main()
