"""A training run from start to finish: finding its folder and config, and stopping it safely."""

import signal
import threading
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from stable_baselines3.common.logger import Logger

from cardenvs import agents
from cardenvs.agents.neural import NeuralAgent
from cardenvs.core import folders
from cardenvs.core.errors import InputError, UntrainedRulesWarning
from cardenvs.core.files import as_path
from cardenvs.train import run_folder
from cardenvs.train.algorithms.base import Algorithm
from cardenvs.train.checkpoints import restore_checkpoint
from cardenvs.train.config import Config, read_config
from cardenvs.train.curve import Point
from cardenvs.train.learner import Learner, torch_settings
from cardenvs.train.sitting import Sitting

_MAY_CHANGE_ON_RESUMING = ("steps", "minutes", "device", "threads", "check_every", "check_games")


@dataclass(frozen=True)
class Run:
    folder: Path
    config: Config
    model: Algorithm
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
    if not resume:
        folder = folders.next_folder(settings.game) if out is None else as_path("out", out)
        folders.require_unused(folder)
    else:
        folder = folders.latest_folder(settings.game) if out is None else as_path("out", out)
        settings = _resumed_config(folder, settings, changes)
    return run_in(folder, settings, resume, progress)


def run_in(folder: Path, config: Config, resume: bool, progress: bool) -> Run:
    """Train to the config's length, from the folder's latest checkpoint if it has one."""
    with torch_settings(config.threads):
        # A resumed run's own policy gives the network's size, and is refused if it no longer fits.
        learner = new_learner(config, folder if (folder / "policy.json").exists() else None)
        with folders.claimed(folder), _interrupts_deferred(folder) as interrupted:
            if not resume:
                folders.require_unused(folder)  # Another run may have begun since we looked.
            curve = restore_checkpoint(folder, learner)
            sitting = Sitting(learner, folder, curve)
            if sitting.part_done < 1 or not curve:
                run_folder.describe_run(folder, learner.config)
                sitting.run(progress, interrupted)
            else:
                sitting.publish()
    learner.model.set_logger(Logger(None, []))
    learner.network.load_state_dict(learner.average.state_dict())
    return Run(folder, learner.config, learner.model, learner.agent(str(folder)), curve)


def load_model(policy: str | PathLike[str], game: str, **options: Any) -> Algorithm:
    """A saved policy as a `SelfPlayPPO`, ready to predict or to go on learning by self-play."""
    start = _neural_agent(policy, game, options)
    config = Config.check(
        {"game": game, "options": options, "temperature": start.temperature}, "key"
    )
    return Learner(config, start.network).model


def new_learner(config: Config, start: Path | None = None) -> Learner:
    source = start or config.start_from
    network = None if source is None else _neural_agent(source, config.game, config.options).network
    return Learner(config, network, config.opponent)


def _neural_agent(name: str | PathLike[str], game: str, options: Mapping[str, Any]) -> NeuralAgent:
    with warnings.catch_warnings(action="ignore", category=UntrainedRulesWarning):
        agent = agents.load(name, game, **options)  # It is about to be trained for them.
    if not isinstance(agent, NeuralAgent):
        raise InputError(f"{name} is not a network: give champion, a run folder or a policy file")
    return agent


def _resumed_config(folder: Path, given: Config, changes: Mapping[str, Any]) -> Config:
    if not (folder / run_folder.CONFIG).is_file():
        if folders.is_blank(folder):  # It was stopped before it had written anything.
            return given
        raise InputError(f"there is no run to resume in {folder}")
    saved = read_config(folder / run_folder.CONFIG)
    if saved.game != given.game:
        raise InputError(f"the run in {folder} is for {saved.game}, not for {given.game}")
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
