"""The figures of docs/results/agents.md on `guided` and on beliefs, on the `final` seeds.

python -m benchmarks.search [--table strength|beliefs]
"""

import argparse
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import cardenvs
from benchmarks.coverage import CJ, SEVEN, WAR
from cardenvs import agents
from cardenvs.agents.fitting.beliefs import log_losses, self_play
from cardenvs.agents.search.beliefs import belief_of
from cardenvs.seeds import evaluation_seed
from cardenvs.train import evaluate
from docs.tables import DOCS, fill, markdown

MATCH_UPS: list[tuple[str, dict[str, Any], int]] = [
    (CJ, {"episode": "hand"}, 3000),
    (WAR, {}, 1400),
]
Tables = dict[str, tuple[list[str], Callable[[], Iterator[list[str]]]]]
"""By their names in the page: each table's heading, and what measures its rows."""
POSITIONS, WORLDS = 1024, 2000


def strength(game: str, options: dict[str, Any], games: int) -> list[str]:
    pair = "guided", "champion"
    result = evaluate(game, *pair, games=games, seeds="final", adjust=True, **options).results[0]
    if options.get("episode") == "hand":
        figures = [f"{each:+.3f}" for each in (result.adjusted_reward, result.reward)]
    else:
        figures = [f"{each:.1%}" for each in (result.adjusted_win_rate, result.win_rate)]
    played = f"{result.games:,} {'hands' if options.get('episode') == 'hand' else 'matches'}"
    return [*(f"`{name}`" for name in (game, *pair)), played, *figures]


def beliefs(game: str) -> list[str]:
    spec, seed = cardenvs.spec(game), evaluation_seed("final")
    at = next(self_play(spec, agents.load("champion", game, 0), seed, POSITIONS))
    each = belief_of(spec), belief_of(spec, "learnt", 1)
    (even, cards), (losses, _) = (log_losses(at, belief, WORLDS, 0) for belief in each)
    gain = (losses - even).sum() / cards.sum()
    margin = 1.96 * np.linalg.norm(losses - even - gain * cards) / cards.sum()
    learnt = f"{losses.sum() / cards.sum():.3f} ({gain:+.3f} ± {margin:.3f})"
    return [f"`{game}`", f"{even.sum() / cards.sum():.3f}", learnt]


def strength_rows() -> Iterator[list[str]]:
    return (strength(*each) for each in MATCH_UPS)


def belief_rows() -> Iterator[list[str]]:
    return (beliefs(game) for game in (CJ, WAR, SEVEN))


TABLES: Tables = {
    "strength": (["Game", "Agent", "Against", "Games", "Adjusted", "As played"], strength_rows),
    "beliefs": (["Game", "Uniform belief", "Learnt belief"], belief_rows),
}


def measure(tables: Tables, page: str, description: str | None) -> None:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--table", choices=tables)
    only = parser.parse_args().table
    for name in [only] if only else tables:
        heading, rows = tables[name]
        print(table := markdown(heading, rows()), flush=True)
        fill(DOCS / page, {name: table})


if __name__ == "__main__":
    measure(TABLES, "results/agents.md", __doc__)
