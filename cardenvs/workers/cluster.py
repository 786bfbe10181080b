"""Workers on a Ray cluster, which need share no disk with this process."""

import logging
import socket
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, TypeVar
from urllib.parse import urlsplit

import ray
from ray.exceptions import NodeDiedError, WorkerCrashedError

from cardenvs.core.errors import InputError
from cardenvs.workers.job_files import JobFiles
from cardenvs.workers.pools import LOST, RETRIES, Pool, pickled, unpickle_and_run

T = TypeVar("T")


class RayPool(Pool):
    """It joins a running cluster, or uses this process's connection. It never starts one."""

    def __init__(self, address: str) -> None:
        self._joined = not ray.is_initialized()
        if self._joined:
            _require_cluster(address)
            ray.init(address=address, logging_level=logging.ERROR, log_to_driver=False)
        self._files = JobFiles()
        self._stored: Any = None
        self._tasks: dict[Future[Any], Any] = {}

    @property
    def size(self) -> int:  # type: ignore[override]
        return int(ray.cluster_resources().get("CPU", 0)) + 1  # One waits, so a cluster can grow.

    def pack(self, name: Any) -> Any:
        self._stored = None
        return self._files.pack(name)

    def submit(self, function: Callable[..., T], *arguments: Any) -> Future[T]:
        if self._stored is None:
            self._files.pack_modules()
            self._stored = ray.put(self._files)
        task = _run.remote(self._stored, pickled(function, arguments))
        job: Future[T] = Future()
        self._tasks[job] = task
        task.future().add_done_callback(lambda done: self._settle(job, done))
        return job

    def _settle(self, job: Future[Any], done: Future[Any]) -> None:
        """Give the caller the job's own error, and not Ray's account of it."""
        self._tasks.pop(job)
        if isinstance(error := done.exception(), WorkerCrashedError | NodeDiedError):
            job.set_exception(OSError(LOST))
        elif error:
            job.set_exception(getattr(error, "cause", None) or error)
        else:
            job.set_result(done.result())

    def close(self) -> None:
        for task in list(self._tasks.values()):
            ray.cancel(task, force=True)
        if self._joined:
            ray.shutdown()


@ray.remote(num_cpus=1, max_retries=RETRIES)
def _run(files: JobFiles, job: bytes) -> Any:
    with files.unpacked():
        return unpickle_and_run(job)


def _require_cluster(address: str) -> None:
    """Ray would retry a wrong address for minutes, and takes `local` as an order to start."""
    if address == "auto":
        return
    with suppress(OSError, ValueError):
        place = urlsplit(address if "//" in address else f"//{address}")
        if place.hostname and place.port:
            socket.create_connection((place.hostname, place.port), timeout=5).close()
            return
    raise InputError(f"no Ray cluster answers at {address!r}: give HOST:PORT, or auto")
