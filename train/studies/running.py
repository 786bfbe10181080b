"""Running a study. Workers train and measure, and only this process writes to the folder."""

import warnings
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from cardenvs.agents.catalogue import champions
from cardenvs.core import folders
from cardenvs.core.errors import ChangedCodeWarning, InputError, one_of, whole_number
from cardenvs.core.files import as_path, read_json, write_json
from cardenvs.train.learners import aids_of
from cardenvs.train.studies.findings import Failure, Findings, find
from cardenvs.train.studies.plan import FORMAT, MARK, Plan, Source, read_plan
from cardenvs.train.studies.trials import Trial
from cardenvs.view.terminal import progress_bar
from cardenvs.workers.jobs import Pool
from cardenvs.workers.pools import make_pool


def study(
    config: Source,
    out: str | PathLike[str] | None = None,
    *,
    workers: int | None = None,
    ray: str | None = None,
    if_changed: str = "refuse",
    progress: bool = True,
    **changes: Any,
) -> Findings:
    """Train every arm on every seed, going on from whatever is in `out` already.

    A run that fails is listed in the findings, and the others go on.

    Args:
        config: A TOML file, the name of a shipped study, or a dict of study keys.
        out: The study's folder. By default, `runs/study-NAME`, or for a dict `runs/study`.
        workers: How many processes to use. By default, one for each core.
        ray: In place of those, the address of a Ray cluster that is running.
        if_changed: What to do with stored runs whose code or saved agents have changed since they
            were made: `refuse` to go on, `retrain` them, or `keep` them beside the new ones.
        progress: Whether to show a progress bar.
        **changes: Study keys, such as `arms` or `steps`.
    """
    one_of("if_changed", if_changed, ("refuse", "retrain", "keep"))
    plan = read_plan(config, changes)
    name = "study" if isinstance(config, Mapping) else f"study-{Path(config).stem}"
    folder = Path("runs", name) if out is None else as_path("out", out)
    if (folder / MARK).is_file():
        mark = read_json(folder / MARK, "the mark of a study", 1, 2, FORMAT)
        plan = read_plan(config, changes, mark["format"])
    else:
        mark = {"format": FORMAT, "champion": _latest_champion(plan)}
        folders.require_unused(folder, "choose another --out")
    # All of its runs must meet the same one. Marks named none while each game had only its first.
    latest = _latest_champion(plan)
    champion = whole_number(f"{folder / MARK} key champion", mark.get("champion", 0), 0, latest)
    with make_pool(workers, ray) as pool:
        arms = plan.all_arms()
        trials = [
            Trial(plan, arm, seed, folder, pool, champion) for seed in plan.seeds for arm in arms
        ]
        with folders.claimed(folder):
            for trial in trials:
                trial.recall()
            _settle_changes(trials, if_changed, folder)
            aids = {trial.arm: aids_of(trial.config) for trial in trials[: len(arms)]}
            write_json(folder / MARK, mark)
            failures = _finish(trials, pool, plan.checks, progress)
            runs = {(trial.arm, trial.config.seed): trial.numbered_checks() for trial in trials}
            findings = find(plan, folder, runs, aids, failures, _notes(trials))
            findings.save()
    return findings


def _settle_changes(trials: list[Trial], if_changed: str, folder: Path) -> None:
    changed = {trial.arm: " and ".join(trial.changed) for trial in trials if trial.changed}
    if changed and if_changed == "refuse":
        several = len({trial.arm for trial in trials}) > 1
        arms = "; ".join(what + f", in the arm {arm}" * several for arm, what in changed.items())
        raise InputError(
            f"these have changed since the runs in {folder} were made: {arms}. Say --if-changed"
            " retrain to train those runs again, or --if-changed keep to use them as they are"
        )
    if any(trial.lacks_fingerprint for trial in trials):
        message = f"runs in {folder} have no fingerprint, so your code is taken to be unchanged"
        warnings.warn(message, ChangedCodeWarning, stacklevel=3)
    for trial in trials:
        if (trial.changed or trial.outdated) and if_changed == "retrain":
            trial.set_aside()
        elif trial.changed or trial.lacks_fingerprint:
            trial.accept_changes()


def _notes(trials: list[Trial]) -> list[str]:
    notes = []
    for trial in trials:
        notes += [f"{trial.arm}: {note}" for check in trial.checks[-1:] for note in check.notes]
        notes += [f"{trial.arm}: some runs began before a change to {each}" for each in trial.kept]
    return list(dict.fromkeys(notes))


def _latest_champion(plan: Plan) -> int:
    return max(len(champions(plan.shared().game)) - 1, 0)


def _finish(trials: list[Trial], pool: Pool, checks: int, progress: bool) -> list[Failure]:
    failures = []
    waiting = [trial for trial in reversed(trials) if len(trial.checks) < checks]
    with progress_bar(progress) as bar:
        done = sum(len(trial.checks) for trial in trials)
        task = bar.add_task("study", total=len(trials) * checks, completed=done, status="")
        for trial, job in pool.work_through(waiting, Trial.next_segment):
            if error := job.exception():
                trial.release()
                failures.append(
                    Failure(trial.arm, trial.config.seed, f"{type(error).__name__}: {error}")
                )
                bar.advance(task, checks - len(trial.checks))
                continue
            trial.keep(*job.result())
            bar.update(task, advance=1, status=f"{trial.arm}, seed {trial.config.seed}")
            if len(trial.checks) < checks:
                waiting.append(trial)
                continue
            trial.release()
            if not bar.console.is_terminal:
                bar.console.print(f"finished {trial.folder}", soft_wrap=True)
    return sorted(failures, key=lambda failure: (failure.arm, failure.seed))
