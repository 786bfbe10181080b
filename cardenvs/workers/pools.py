"""Pools of workers on this machine. A job is a function of its arguments, so it can be retried."""

import multiprocessing
import os
import pickle
import queue
import signal
import sys
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, closing, suppress
from typing import Any, TypeVar

import cloudpickle
import loky

from cardenvs.core.errors import InputError, needs_extra, whole_number
from cardenvs.core.threads import cores
from cardenvs.registry import GAMES

T = TypeVar("T")
W = TypeVar("W")
MAX_WORKERS = 1024
RETRIES = 2
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
LOST = f"a worker died {1 + RETRIES} times on the same job"


class Pool:
    size: int
    """How many jobs are worth having in hand at once."""

    def pack(self, name: Any) -> Any:
        """What the workers should call an agent or an algorithm. Call this before `submit`."""
        return name

    def submit(self, function: Callable[..., T], *arguments: Any) -> Future[T]:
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
        self._executors = defaultdict[int, Any](_executor)  # Each is made when it is first needed.
        self._idle: queue.LifoQueue[int] = queue.LifoQueue()
        for number in range(size):
            self._idle.put(number)
        self._closed = False

    def submit(self, function: Callable[..., T], *arguments: Any) -> Future[T]:
        return self._threads.submit(self._run, pickled(function, arguments))

    def _run(self, job: bytes) -> Any:
        number = self._idle.get()
        try:
            for _ in range(1 + RETRIES):
                try:
                    return self._executors[number].submit(unpickle_and_run, job).result()
                except loky.BrokenProcessPool:
                    if self._closed:
                        break
                    del self._executors[number]
            raise OSError(LOST)
        finally:
            self._idle.put(number)

    def close(self) -> None:
        self._closed = True
        self._threads.shutdown(wait=False, cancel_futures=True)
        for executor in list(self._executors.values()):
            executor.shutdown(kill_workers=True)
        self._threads.shutdown()


def _executor() -> Any:
    # Every system closes a dead process's pipes, whereas Windows keeps its id as the parent's.
    watched, held = multiprocessing.Pipe(duplex=False)
    executor = loky.ProcessPoolExecutor(1, env=ONE_THREAD, initializer=_serve, initargs=(watched,))
    executor.keep_open = held
    return executor


def _serve(parent: Any) -> None:
    """Leave Ctrl-C and standard output to the parent, and end when its pipe closes."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.stdout = sys.stderr
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()


def _end_with(parent: Any) -> None:
    with suppress(EOFError):
        parent.recv_bytes()
    os._exit(1)


def pickled(function: Callable[..., Any], arguments: tuple[Any, ...]) -> bytes:
    """With the games that have been registered here, which a new process would not know."""
    try:
        return bytes(cloudpickle.dumps((GAMES, cloudpickle.dumps((function, arguments)))))
    except (TypeError, pickle.PicklingError) as error:
        raise InputError(f"an agent cannot go to a worker ({error}): give module:factory") from None


def unpickle_and_run(job: bytes) -> Any:
    games, call = pickle.loads(job)
    GAMES.update(games)
    function, arguments = pickle.loads(call)
    try:
        return function(*arguments)
    except Exception as error:
        if type(error).__module__.partition(".")[0] in ("builtins", "cardenvs"):
            raise
        # The caller may be unable to unpickle any other kind.
        raise RuntimeError(f"{type(error).__name__}: {error}") from error


def make_pool(workers: int | None, ray: str | None) -> AbstractContextManager[Pool]:
    if ray is None:
        size = cores() if workers is None else whole_number("workers", workers, 1, MAX_WORKERS)
        return closing(LocalPool(size))
    if not isinstance(ray, str):
        raise InputError(f"ray must be a cluster's address, not {ray!r}")
    if workers is not None:
        raise InputError("give workers or ray, not both: a cluster uses all of its CPUs")
    with needs_extra("ray"):
        from cardenvs.workers.cluster import RayPool

    return closing(RayPool(ray))
