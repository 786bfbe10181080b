"""A worker's part in a study: taking one run from one check to the next."""

import tempfile
import warnings
from functools import cache
from pathlib import Path

from cardenvs.agents.base import Player
from cardenvs.core.errors import UntrainedRulesWarning
from cardenvs.core.files import write_files
from cardenvs.core.settings import Settings
from cardenvs.measures.evaluation import evaluate
from cardenvs.measures.game_tree import game_tree, is_small
from cardenvs.specs import Spec
from cardenvs.train.checkpoints import saved_checkpoints
from cardenvs.train.config import Config
from cardenvs.train.training import new_learner, run_in

Files = dict[str, bytes]


class Check(Settings):
    steps: int
    seconds: float
    """CPU time spent learning."""
    measures: dict[str, float]
    intervals: dict[str, list[float]] = {}  # noqa: RUF012 (pydantic copies defaults)
    """The low and high ends, for the measures that come from sampled games."""


def checkpoint_files(folder: Path) -> Files:
    latest = saved_checkpoints(folder)[-1:]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in latest}


def run_segment(
    config: Config, files: Files, spec: Spec, opponents: dict[str, str], games: int, seed: int
) -> tuple[Files, Check]:
    """Train to the config's length, from the checkpoint in `files` if there is one.

    Then measure the policy at the table `spec`.
    """
    _warm_up(config.changed({"steps": 1}).model_dump_json(exclude={"seed"}))
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_files(folder, files)
        run = run_in(folder, config, resume=True, progress=False)
        # The checkpoint goes first, so that a policy never lands without one.
        files = checkpoint_files(folder)
        files |= {path.name: path.read_bytes() for path in sorted(folder.glob("[!.]*.*"))}

    with warnings.catch_warnings(action="ignore", category=UntrainedRulesWarning):
        report = evaluate(
            config.game, run.agent, opponents.values(), games=games, seeds=seed, **spec.options
        )
    estimates = {}
    for name, result in zip(opponents, report.results, strict=True):
        estimates |= {f"reward v {name}": result.reward, f"win rate v {name}": result.win_rate}
    measures = {name: estimate.mean for name, estimate in estimates.items()}
    intervals = {name: [estimate.low, estimate.high] for name, estimate in estimates.items()}
    if is_small(spec):
        player = Player(run.agent, "the policy")
        measures["exploitability"] = game_tree(spec).exploitability(player)
    steps, seconds = run.curve[-1][:2]
    return files, Check(steps=steps, seconds=seconds, measures=measures, intervals=intervals)


@cache
def _warm_up(settings: str) -> None:
    """Compile, or load from the cache, off the clock."""
    config = Config.model_validate_json(settings)
    new_learner(config.changed({"games": max(len(config.variants), 2), "rollout": 16})).improve()
