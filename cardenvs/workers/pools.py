"""Pools of workers on this machine. A job is a function of its arguments, so it can be retried."""

import multiprocessing
import os
import pickle
import queue
import shutil
import signal
import sys
import tempfile
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import cloudpickle
import loky

from cardenvs.core.errors import InputError, needs_extra, whole_number
from cardenvs.core.importing import INHERITED, used_code
from cardenvs.core.signals import STOPS, interruptible
from cardenvs.core.threads import cores
from cardenvs.registry import GAMES

T = TypeVar("T")
W = TypeVar("W")
MAX_WORKERS = 1024
RETRIES = 2
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
LOST = f"a worker died {1 + RETRIES} times on the same job"


class Worker(NamedTuple):
    submit: Callable[..., Future[Any]]
    release: Callable[[], object]


class Pool:
    size: int
    """How many jobs are worth having in hand at once."""

    def pack(self, name: Any) -> Any:
        """What the workers should call an agent or an algorithm. Call this before `submit`."""
        return name

    def submit(self, function: Callable[..., T], *arguments: Any) -> Future[T]:
        raise NotImplementedError

    def hold(self, gpu: bool = False) -> Worker:
        """One worker for a series of jobs, which may leave things in its memory for the next."""
        raise NotImplementedError

    def close(self) -> None:
        """Give up any work that is left."""

    def work_through(
        self, waiting: list[W], submit: Callable[[W], Future[T]]
    ) -> Iterator[tuple[W, Future[T]]]:
        """Give each piece of work with its job, as that ends. More may be added to `waiting`."""
        jobs: dict[Future[T], W] = {}
        while waiting or jobs:
            while waiting and len(jobs) < self.size:
                work = waiting.pop()
                jobs[submit(work)] = work
            job = wait(jobs, return_when=FIRST_COMPLETED).done.pop()
            yield jobs.pop(job), job


class LocalPool(Pool):
    """Each process has an executor of its own, since a death fails all of an executor's jobs."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._threads = ThreadPoolExecutor(size)
        # The workers' temporary files go here, since a worker that is killed cannot remove them.
        self._scratch = tempfile.TemporaryDirectory(prefix="cardenvs-", ignore_cleanup_errors=True)
        self._executors = defaultdict[int, Any](partial(_executor, self._scratch.name))
        self._idle: queue.LifoQueue[int] = queue.LifoQueue()
        for number in range(size):
            self._idle.put(number)
        self._closed = False

    def submit(self, function: Callable[..., T], *arguments: Any) -> Future[T]:
        worker = self.hold()
        job = worker.submit(function, *arguments)
        job.add_done_callback(lambda _: worker.release())
        return job

    def hold(self, gpu: bool = False) -> Worker:
        number = self._idle.get()

        def submit(function: Callable[..., T], *arguments: Any) -> Future[T]:
            return self._threads.submit(self._run, number, pickled(function, arguments))

        return Worker(submit, partial(self._idle.put, number))

    def _run(self, number: int, job: bytes) -> Any:
        for _ in range(1 + RETRIES):
            try:
                return self._executors[number].submit(unpickle_and_run, job).result()
            except loky.BrokenProcessPool:
                if self._closed:
                    break
                del self._executors[number]
        raise OSError(LOST)

    def close(self) -> None:
        self._closed = True
        self._threads.shutdown(wait=False, cancel_futures=True)
        for executor in list(self._executors.values()):
            executor.shutdown(kill_workers=True)
        self._threads.shutdown()
        self._scratch.cleanup()


def _executor(scratch: str) -> Any:
    # Every system closes a dead process's pipes, whereas Windows keeps its id as the parent's.
    watched, held = multiprocessing.Pipe(duplex=False)
    executor = loky.ProcessPoolExecutor(
        1, env=ONE_THREAD, initializer=_serve, initargs=(watched, scratch)
    )
    executor.keep_open = held
    return executor


def _serve(parent: Any, scratch: str) -> None:
    """Leave signals and standard output to the parent, and end when its pipe closes."""
    for number in STOPS:
        signal.signal(number, signal.SIG_IGN)
    sys.stdout, tempfile.tempdir = sys.stderr, scratch
    sys.path.append(str(Path.cwd()))  # For the user's modules.
    threading.Thread(target=_end_with, args=(parent, scratch), daemon=True).start()


def _end_with(parent: Any, scratch: str) -> None:
    with suppress(EOFError):
        parent.recv_bytes()
    shutil.rmtree(scratch, ignore_errors=True)
    os._exit(1)


def pickled(function: Callable[..., Any], arguments: tuple[Any, ...]) -> bytes:
    """With the games and the users' code that are known here, but not to a new process."""
    try:
        return bytes(
            cloudpickle.dumps((GAMES, cloudpickle.dumps((used_code(), function, arguments))))
        )
    except (TypeError, pickle.PicklingError) as error:
        raise InputError(f"an agent cannot go to a worker ({error}): give module:factory") from None


def unpickle_and_run(job: bytes) -> Any:
    games, call = pickle.loads(job)
    GAMES.update(games)
    code, function, arguments = pickle.loads(call)
    INHERITED.update(code)
    try:
        return function(*arguments)
    except Exception as error:
        if type(error).__module__.partition(".")[0] in ("builtins", "cardenvs"):
            raise
        # The caller may be unable to unpickle any other kind.
        raise RuntimeError(f"{type(error).__name__}: {error}") from error


@contextmanager
def make_pool(workers: int | None, ray: str | None) -> Iterator[Pool]:
    """While it is open, SIGTERM acts as Ctrl-C does."""
    with closing(_new_pool(workers, ray)) as pool, interruptible():
        yield pool


def _new_pool(workers: int | None, ray: str | None) -> Pool:
    if ray is None:
        size = cores() if workers is None else whole_number("workers", workers, 1, MAX_WORKERS)
        return LocalPool(size)
    if not isinstance(ray, str):
        raise InputError(f"ray must be a cluster's address, not {ray!r}")
    if workers is not None:
        raise InputError("give workers or ray, not both: a cluster uses all of its CPUs")
    with needs_extra("ray"):
        from cardenvs.workers.cluster import RayPool

    return RayPool(ray)
