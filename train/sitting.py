"""One sitting of a run: learning for its length, with strength checks and saves on the way."""

import threading
import time
from contextlib import closing
from pathlib import Path

from stable_baselines3.common.logger import configure

from cardenvs import agents
from cardenvs.agents.policies import save_policy
from cardenvs.measures.evaluation import evaluate
from cardenvs.train.checkpoints import save_checkpoint
from cardenvs.train.curve import Point, save_curve
from cardenvs.train.learner import Learner
from cardenvs.view.terminal import progress_bar


class Sitting:
    def __init__(self, learner: Learner, folder: Path, curve: list[Point]) -> None:
        self.learner, self.config, self.folder, self.curve = learner, learner.config, folder, curve
        self.yardstick = self.config.opponent or agents.yardstick(self.config.game)
        self._cpu_seconds = curve[-1].seconds if curve else 0.0
        self._began = time.monotonic() - self._cpu_seconds

    @property
    def seconds(self) -> float:
        return self._cpu_seconds if self.config.clock == "cpu" else time.monotonic() - self._began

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
                before = time.process_time()
                learner.improve()
                self._cpu_seconds += time.process_time() - before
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

    @property
    def _pace(self) -> float:
        return self.learner.steps / max(self.seconds, 1e-3)

    def _status(self) -> str:
        strength = f"{self.curve[-1].win_rate:.0%} wins v {self.yardstick}"
        return f"{self.learner.steps / 1e6:.1f}M, {self._pace / 1e3:.0f}k/s, {strength}"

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
        learner.model.logger.record("time/steps_per_second", self._pace)
        save_checkpoint(self.folder, learner, self.curve)
        self.publish()

    def publish(self) -> None:
        learner = self.learner
        save_policy(self.folder / "policy", learner.agent(), learner.steps)
        title = f"{self.config.game} against {self.yardstick}"
        save_curve(self.folder, self.curve, title, 1 / learner.spec.num_sides)
