"""Running a study. Workers train and measure, and only this process writes to the folder."""

import json
import zlib
from concurrent.futures import Future
from os import PathLike
from pathlib import Path
from typing import Any

from cardenvs import agents
from cardenvs.core import folders
from cardenvs.core.errors import InputError
from cardenvs.core.files import as_path, read_json, write_files, write_whole
from cardenvs.core.settings import Settings
from cardenvs.seeds import evaluation_seed
from cardenvs.train import run_folder
from cardenvs.train.algorithms.base import find_algorithm
from cardenvs.train.checkpoints import saved_checkpoints
from cardenvs.train.studies.findings import Failure, Findings, find
from cardenvs.train.studies.plan import Plan, read_plan
from cardenvs.train.studies.segments import Check, Files, checkpoint_files, run_segment
from cardenvs.view.terminal import progress_bar
from cardenvs.workers.job_files import agent_files
from cardenvs.workers.pools import Pool, make_pool

FORMAT = 1
_MARK = "cardenvs-study.json"


def study(
    config: str | PathLike[str],
    out: str | PathLike[str] | None = None,
    *,
    workers: int | None = None,
    ray: str | None = None,
    progress: bool = True,
    **changes: Any,
) -> Findings:
    """Train every arm on every seed, going on from whatever is in `out` already.

    `changes` are study keys. A run that fails is listed in the findings, and the others go on. The
    work goes to `workers` processes, or to the Ray cluster at the address `ray`.
    """
    plan = read_plan(config, changes)
    folder = Path("runs", f"study-{Path(config).stem}") if out is None else as_path("out", out)
    if (folder / _MARK).is_file():
        read_json(folder / _MARK, "the mark of a study", FORMAT)
    else:
        folders.require_unused(folder, "choose another --out")
    with make_pool(workers, ray) as pool:
        trials = [_Trial(plan, arm, seed, folder, pool) for seed in plan.seeds for arm in plan.arms]
        with folders.claimed(folder):
            for trial in trials:
                trial.recall()
            write_whole(folder / _MARK, json.dumps({"format": FORMAT}).encode())
            failures = _finish(trials, pool, plan.checks, progress)
            curves = {(trial.arm, trial.config.seed): trial.checks for trial in trials}
            findings = find(plan, plan.shared().spec(), folder, curves, failures)
            findings.save()
    return findings


def _finish(trials: list["_Trial"], pool: Pool, checks: int, progress: bool) -> list[Failure]:
    failures = []
    waiting = [trial for trial in reversed(trials) if len(trial.checks) < checks]
    with progress_bar(progress) as bar:
        done = sum(len(trial.checks) for trial in trials)
        task = bar.add_task("study", total=len(trials) * checks, completed=done, status="")
        for trial, job in pool.work_through(waiting, lambda trial: trial.next_segment(pool)):
            if error := job.exception():
                failures.append(
                    Failure(trial.arm, trial.config.seed, f"{type(error).__name__}: {error}")
                )
                bar.advance(task, checks - len(trial.checks))
                continue
            trial.keep(*job.result())
            bar.update(task, advance=1, status=f"{trial.arm}, seed {trial.config.seed}")
            if len(trial.checks) < checks:
                waiting.append(trial)
            elif not bar.console.is_terminal:
                bar.console.print(f"finished {trial.folder}", soft_wrap=True)
    return sorted(failures, key=lambda failure: (failure.arm, failure.seed))


class _Progress(Settings):
    format: int
    terms: dict[str, Any]
    """All that must stay the same for the run to go on."""
    checks: list[Check]


class _Trial:
    """One arm on one seed. Its folder is an ordinary run's, with `checks.json` added."""

    def __init__(self, plan: Plan, arm: str, seed: int, study_folder: Path, pool: Pool) -> None:
        self.plan, self.arm, self.folder = plan, arm, study_folder / arm / f"seed-{seed}"
        config = self.config = plan.config(arm, seed)
        self.checks: list[Check] = []
        opponents = plan.opponents(config.game)
        others = config.model_dump(include={"start_from", "opponent"}, exclude_none=True)
        if seed == plan.seeds[0]:  # Slips are refused before anything is trained.
            find_algorithm(config.algorithm)
            for name in (*opponents, *others.values()):
                agents.load(name, config.game, **config.options)
        self._sent = config.changed({key: pool.pack(name) for key, name in others.items()})
        self._opponents = {name: pool.pack(name) for name in opponents}
        measuring = plan.model_dump(include={"checks", "games", "deals"}) | {"against": opponents}
        self._terms = config.model_dump(mode="json", exclude={"device"}) | {
            f"the study's {key}": value for key, value in measuring.items()
        }
        self._terms["the study's options"] = plan.shared().spec().options
        for name in (*opponents, *others.values()):
            saved = b"".join(path.read_bytes() for path in agent_files(name))
            self._terms[f"the checksum of {name}"] = zlib.crc32(saved)

    def recall(self) -> None:
        path = self.folder / "checks.json"
        if not path.exists():
            return
        saved = _Progress.check(read_json(path, "a study's checks", FORMAT), f"{path} key")
        if not saved.checks and not saved_checkpoints(self.folder):
            return  # Nothing was trained, so the settings may still change.
        for key, value in saved.terms.items():
            if self._terms.get(key) != value:
                raise InputError(
                    f"{self.folder} was run with {key} = {value!r}, not {self._terms.get(key)!r};"
                    " choose another --out, or another name for the arm"
                )
        self.checks = saved.checks

    def next_segment(self, pool: Pool) -> Future[tuple[Files, Check]]:
        plan, number = self.plan, len(self.checks) + 1
        if not self.checks:
            self.folder.mkdir(parents=True, exist_ok=True)
            self._note_checks()  # Before any checkpoint, which is of no use without its terms.
        if plan.minutes:
            config = self._sent.changed({"minutes": plan.minutes * number / plan.checks})
        else:
            config = self._sent.changed({"steps": -(-self.config.steps * number // plan.checks)})
        # Each seed has deals of its own, so that the intervals across seeds cover their luck too.
        deals = (evaluation_seed(plan.deals) + self.config.seed) % 2**63
        files = checkpoint_files(self.folder)
        return pool.submit(
            run_segment, config, files, plan.shared().spec(), self._opponents, plan.games, deals
        )

    def keep(self, files: Files, check: Check) -> None:
        files[run_folder.CONFIG] = run_folder.config_text(self.config)  # Not the segment's.
        write_files(self.folder, files)
        self.checks.append(check)
        self._note_checks()
        for old in saved_checkpoints(self.folder)[:-1]:
            old.unlink()

    def _note_checks(self) -> None:
        saved = _Progress(format=FORMAT, terms=self._terms, checks=self.checks)
        write_whole(self.folder / "checks.json", saved.model_dump_json(indent=1).encode())
