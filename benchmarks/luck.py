"""What duplicate deals and the adjusted reward save, on the `final` seeds.

python -m benchmarks.luck [savings] [adjusted] [exact]
"""

import sys
import time
from collections.abc import Iterator
from typing import Any

import numpy as np

import cardenvs
from benchmarks.coverage import CJ, SEVEN, WAR, seated
from cardenvs import agents
from cardenvs.configs.training import read_config
from cardenvs.measures.evaluation import Result, evaluate
from cardenvs.measures.game_tree import game_tree
from cardenvs.measures.lineups import cross_play
from cardenvs.seeds import evaluation_seed
from docs.tables import DOCS, fill, markdown

GAMES, MATCHES = 10_000, 4000
ROWS = [(game, episode) for game in (CJ, WAR, SEVEN) for episode in ("hand", "match")]
STRONG, WEAK = ("champion", "heuristic"), ("heuristic", "random")


def label(game: str, episode: str) -> str:
    return f"`{game}`, {'hands' if episode == 'hand' else 'matches'}"


def savings() -> Iterator[list[str]]:
    """The rules are quick, so theirs is the mean of ten evaluations."""
    for game, episode in ROWS:
        spec, row = cardenvs.spec(game, episode=episode), []
        lineup = cross_play(2, spec.num_sides)[0]
        for pair, runs in ((STRONG, 1), (WEAK, 10)):
            seeds = range(evaluation_seed("final"), evaluation_seed("final") + runs)
            plays = [seated(spec, pair, lineup, GAMES, seed) for seed in seeds]
            for play in plays:
                play.play()
            rewards = np.concatenate([play.rewards[..., 0] for play in plays])
            # As many games on separate deals would give a mean with this variance.
            separate = rewards.var(axis=0).mean() / spec.num_sides
            row.append(f"{round(100 * (1 - rewards.mean(axis=1).var() / separate))}%")
        yield [label(game, episode), *row]


def timed(game: str, **settings: Any) -> tuple[Result, float]:
    evaluate(game, *STRONG, games=8, **settings)  # Compile off the clock.
    games, start = GAMES if settings["episode"] == "hand" else MATCHES, time.process_time()
    report = evaluate(game, *STRONG, games=games, seeds="final", duplicate=True, **settings)
    return report.results[0], time.process_time() - start


def adjusted() -> Iterator[list[str]]:
    for game, episode in ROWS:
        plain_seconds = timed(game, episode=episode, adjust=False)[1]
        result, seconds = timed(game, episode=episode, adjust=True)
        assert result.adjusted_reward
        plain, narrow = ((e.high - e.low) / 2 for e in (result.reward, result.adjusted_reward))
        saved, margins = (plain / narrow) ** 2, (f"±{plain:.3f}", f"±{narrow:.3f}")
        ratios = saved, saved * plain_seconds / seconds
        yield [label(game, episode), *margins, *(f"{ratio:.1f}x" for ratio in ratios)]


def exact() -> Iterator[list[str]]:
    mini = read_config("mini").options
    for pair in (WEAK, STRONG):
        players = (agents.player_for(agent, CJ, 0, **mini) for agent in pair)
        value = game_tree(cardenvs.spec(CJ, **mini)).value(*players)[0]
        report = evaluate(CJ, *pair, games=2_000_000, seeds="final", adjust=True, **mini)
        names = " v ".join(f"`{name}`" for name in pair)
        yield [names, f"{value:+.4f}", f"{report.results[0].adjusted_reward:+.4f}"]


TABLES = {
    "savings": (["Game", "`champion` v `heuristic`", "`heuristic` v `random`"], savings),
    "adjusted": (["Game", "Interval as played", "Adjusted", "Games saved", "Time saved"], adjusted),
    "exact": (["Match-up", "Exact", "Adjusted reward"], exact),
}


def main() -> None:
    for name in sys.argv[1:] or TABLES:
        heading, rows = TABLES[name]
        print(table := markdown(heading, rows()), flush=True)
        fill(DOCS / "results/evaluation.md", {name: table})


if __name__ == "__main__":
    main()
