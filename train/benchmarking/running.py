"""Setting a user's algorithm beside the published rows."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from os import PathLike
from pathlib import Path
from typing import Any

from cardenvs.core import folders
from cardenvs.core.errors import InputError, needs_extra
from cardenvs.core.files import as_path, read_json, write_json
from cardenvs.core.importing import name_of_class
from cardenvs.train.benchmarking.results import FORMAT, Results, overall, published
from cardenvs.train.benchmarking.tasks import TASKS, Task, task_named

_MARK = "cardenvs-benchmark.json"


def benchmark(
    algorithm: str | type | None = None,
    tasks: str | Iterable[str] | None = None,
    out: str | PathLike[str] | None = None,
    *,
    workers: int | None = None,
    ray: str | None = None,
    if_changed: str = "refuse",
    progress: bool = True,
    **changes: Any,
) -> Results:
    """Train an algorithm on the benchmark's tasks, and give its rows beside the published ones.

    It goes on from whatever is in `out` already. A run that fails is listed, and the others go on.

    Args:
        algorithm: A learner's class, `module:Class`, or the name of a published row to train again.
            Without one, nothing is trained.
        tasks: The names of some tasks. By default, all six.
        out: The folder for the runs and the results. By default it is `runs/benchmark-NAME`, and
            without an algorithm nothing is saved.
        workers: How many processes to use. By default, one for each core.
        ray: In place of those, the address of a Ray cluster that is running.
        if_changed: As for `study`.
        progress: Whether to show a progress bar.
        **changes: Config keys, or the study keys `steps`, `minutes`, `seeds`, `checks`, `games`
            and `deals`. A row whose terms they change is marked as not comparable.
    """
    names = [tasks] if isinstance(tasks, str) else list(tasks or TASKS)
    chosen = list({task.name: task for task in map(task_named, names)}.values())
    folder = None if out is None else as_path("out", out)
    if algorithm is not None:
        name = name_of_class(algorithm) if isinstance(algorithm, type) else algorithm
        running = {"workers": workers, "ray": ray, "if_changed": if_changed, "progress": progress}
        return _with_new_rows(name, chosen, folder, changes, running)
    if changes:
        raise InputError(f"to change {', '.join(changes)}, name an algorithm to train")
    tables = {task.name: published(task.name) for task in chosen}
    results = Results(tables, overall(tables), [], [], None if folder is None else str(folder))
    with nullcontext() if folder is None else _claimed(folder, None):
        results.save()
    return results


def _with_new_rows(
    algorithm: str,
    tasks: Sequence[Task],
    folder: Path | None,
    changes: Mapping[str, Any],
    running: Mapping[str, Any],
) -> Results:
    with needs_extra("train"):  # The published results need no torch.
        from cardenvs.train.benchmarking.rows import ARM, plan_for, require_measurable, row_of
        from cardenvs.train.studies.running import study

    plans = {task.name: plan_for(task, algorithm, changes) for task in tasks}
    for task in tasks:
        require_measurable(task, plans[task.name])
    folder = folder or Path("runs", re.sub(r"\W+", "-", f"benchmark-{algorithm}"))
    tables, failures, notes = {}, list[str](), list[str]()
    with _claimed(folder, algorithm):
        for task in tasks:
            plan, table = plans[task.name], published(task.name)
            found = study(plan.model_dump(), folder / task.versioned_name, **running)
            name = f"your {algorithm}" if algorithm in table.rows else algorithm
            if row := row_of(task, plan, found, ARM):
                table = table.with_row(name, row)
            tables[task.name] = table
            failures += [f"{task.name}, seed {each.seed}: {each.error}" for each in found.failures]
            notes += [note.replace(ARM, task.name, 1) for note in found.notes]
            if found.aids[ARM] is None:
                notes.append(f"{name} has no attribute aids, so it is taken to use none of ours.")
        results = Results(tables, overall(tables), failures, [*dict.fromkeys(notes)], str(folder))
        results.save()
    return results


@contextmanager
def _claimed(folder: Path, algorithm: str | None) -> Iterator[None]:
    """The folder must be new, or hold this same algorithm's results."""
    mark, path = {"format": FORMAT, "algorithm": algorithm}, folder / _MARK
    if not path.is_file() or read_json(path, "the mark of a benchmark", FORMAT) != mark:
        folders.require_unused(folder, "choose another --out")
    with folders.claimed(folder):
        write_json(path, mark)
        yield
