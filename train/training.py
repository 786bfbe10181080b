"""A training run from start to finish: its length, strength checks, saving and stopping."""

import signal
import threading
import time
import warnings
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from stable_baselines3.common.logger import Logger, configure

from cardenvs import agents
from cardenvs.agents.neural import NeuralAgent, UntrainedRulesWarning
from cardenvs.agents.policies import save_policy
from cardenvs.core.errors import InputError
from cardenvs.train import run_folder
from cardenvs.train.checkpoints import restore_checkpoint, save_checkpoint
from cardenvs.train.config import Config, read_config
from cardenvs.train.curve import Point, save_curve
from cardenvs.train.evaluation import evaluate
from cardenvs.train.learner import Learner, torch_settings
from cardenvs.train.ppo import SelfPlayPPO
from cardenvs.train.terminal import progress_bar

_MAY_CHANGE_ON_RESUMING = ("steps", "minutes", "device", "threads", "check_every", "check_games")


@dataclass(frozen=True)
class Run:
    folder: Path
    config: Config
    model: SelfPlayPPO
    agent: NeuralAgent
    curve: list[Point]


def train(
    config: str | PathLike[str],
    out: str | PathLike[str] | None = None,
    *,
    resume: bool = False,
    progress: bool = True,
    **changes: Any,
) -> Run:
    """Train by self-play. `changes` are config keys or game options, such as `steps` or `seed`.

    A resumed run keeps its own config, and its length counts from its very beginning. Ctrl-C saves
    the run and then raises KeyboardInterrupt.
    """
    settings = read_config(config).changed(changes)
    if resume:
        folder = Path(out) if out is not None else run_folder.latest_folder(settings.game)
        settings = _resumed_config(folder, settings.game, changes)
    else:
        folder = Path(out) if out is not None else run_folder.next_folder(settings.game)
        run_folder.require_unused(folder)

    with torch_settings(settings.threads):
        learner = _new_learner(settings, folder if resume else None)
        with run_folder.claimed(folder), _interrupts_deferred(folder) as interrupted:
            if not resume:
                run_folder.require_unused(folder)  # Another run may have begun since we looked.
            curve = restore_checkpoint(folder, learner)
            session = _Session(learner, folder, curve)
            if session.part_done < 1 or not curve:
                run_folder.describe_run(folder, learner.config)
                session.run(progress, interrupted)
            session.publish()
    learner.model.set_logger(Logger(None, []))
    learner.network.load_state_dict(learner.average.state_dict())
    return Run(folder, learner.config, learner.model, learner.agent(str(folder)), curve)


def load_model(policy: str | PathLike[str], game: str, **options: Any) -> SelfPlayPPO:
    """A saved policy as an SB3 model, ready to predict or to go on learning by self-play."""
    start = _neural_agent(policy, game, options)
    config = Config.check(
        {"game": game, "options": options, "temperature": start.temperature}, "key"
    )
    return Learner(config, start.network).model


def _neural_agent(name: str | PathLike[str], game: str, options: Mapping[str, Any]) -> NeuralAgent:
    with warnings.catch_warnings(action="ignore", category=UntrainedRulesWarning):
        agent = agents.load(name, game, **options)  # It is about to be trained for them.
    if not isinstance(agent, NeuralAgent):
        raise InputError(f"{name} is not a network: give champion, a run folder or a policy file")
    return agent


def _new_learner(config: Config, resumed: Path | None) -> Learner:
    # A resumed run's own policy gives the network's size, and is refused if it no longer fits.
    start = resumed if resumed and (resumed / "policy.json").exists() else config.start_from
    if start is None:
        return Learner(config)
    return Learner(config, _neural_agent(start, config.game, config.options).network)


def _resumed_config(folder: Path, game: str, changes: Mapping[str, Any]) -> Config:
    if not (folder / run_folder.CONFIG).is_file():
        raise InputError(f"there is no run to resume in {folder}")
    saved = read_config(folder / run_folder.CONFIG)
    if saved.game != game:
        raise InputError(f"the run in {folder} is for {saved.game}, not for {game}")
    config = saved.changed(changes)
    for key, value in config:
        if value != getattr(saved, key) and key not in _MAY_CHANGE_ON_RESUMING:
            raise InputError(
                f"a resumed run cannot change {key} from {getattr(saved, key)!r};"
                f" it can change {', '.join(_MAY_CHANGE_ON_RESUMING)}"
            )
    return config


@contextmanager
def _interrupts_deferred(folder: Path) -> Iterator[threading.Event]:
    """Let the first Ctrl-C wait for the end of an update, when the run can be saved whole."""
    interrupted = threading.Event()
    if threading.current_thread() is not threading.main_thread():
        yield interrupted
        return

    def defer(*_: object) -> None:
        interrupted.set()
        signal.signal(signal.SIGINT, usual)

    usual = signal.signal(signal.SIGINT, defer)
    try:
        yield interrupted
    finally:
        signal.signal(signal.SIGINT, usual)
    if interrupted.is_set():
        raise KeyboardInterrupt(f"saved in {folder}; add --resume to go on")


class _Session:
    """One sitting of a run."""

    def __init__(self, learner: Learner, folder: Path, curve: list[Point]) -> None:
        self.learner, self.config, self.folder, self.curve = learner, learner.config, folder, curve
        self.yardstick = agents.baselines(self.config.game)[-1]
        self.began = time.monotonic() - (curve[-1].seconds if curve else 0)

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.began

    @property
    def part_done(self) -> float:
        if self.config.minutes is None:
            return self.learner.steps / self.config.steps
        return self.seconds / (60 * self.config.minutes)

    def run(self, progress: bool, interrupted: threading.Event) -> None:
        learner, every = self.learner, self.config.check_every
        logger = configure(str(self.folder / "tensorboard"), ["tensorboard"])
        learner.model.set_logger(logger)
        with closing(logger), progress_bar(progress) as bar:
            task = bar.add_task(self.config.game, total=1, status="")
            if not self.curve:
                self._check()
            while self.part_done < 1 and not interrupted.is_set():
                learner.improve()
                if learner.steps // every > self.curve[-1].steps // every:
                    self._check()
                    if not bar.console.is_terminal:
                        bar.console.print(f"{self.config.game}: {self._status()}", soft_wrap=True)
                logger.dump(learner.steps)
                bar.update(task, completed=self.part_done, status=self._status())
            if learner.steps > self.curve[-1].steps:
                self._check()
                logger.dump(learner.steps)
            bar.update(task, status=self._status())

    def _status(self) -> str:
        steps = self.learner.steps
        strength = f"{self.curve[-1].win_rate:.0%} wins v {self.yardstick}"
        return f"{steps / 1e6:.1f}M, {steps / self.seconds / 1e3:.0f}k/s, {strength}"

    def _check(self) -> None:
        """Measure the policy's strength, and save the run."""
        learner, config = self.learner, self.config
        result = evaluate(
            config.game, learner.agent(), self.yardstick, games=config.check_games, **config.options
        ).results[0]
        wins = result.win_rate
        self.curve.append(
            Point(learner.steps, self.seconds, wins.mean, wins.low, wins.high, result.reward.mean)
        )
        learner.model.logger.record("strength/win_rate", wins.mean)
        learner.model.logger.record("strength/reward", result.reward.mean)
        learner.model.logger.record("time/steps_per_second", learner.steps / self.seconds)
        save_checkpoint(self.folder, learner, self.curve)
        self.publish()

    def publish(self) -> None:
        learner = self.learner
        save_policy(self.folder / "policy", learner.agent(), learner.steps)
        title = f"{self.config.game} against {self.yardstick}"
        save_curve(self.folder, self.curve, title, 1 / learner.spec.num_players)
