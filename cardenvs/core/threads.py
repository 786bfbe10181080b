"""Sharing a compiled loop among threads.

The threads are Numba's. Where it finds OpenMP they are that library's, and torch's too. Those
spin for about a millisecond after each job, to be ready for the next, and then sleep.
"""

import ctypes
import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np

from cardenvs.core.compiling import loop, parallel
from cardenvs.core.intrinsics import pointed_to, pointer_to
from cardenvs.core.records import Array

_STAT, _FORKED = Path("/proc/self/stat"), 0x40  # Linux's flag for a fork without an exec.
_one_job = threading.Lock()  # Without OpenMP, Numba aborts if two jobs overlap.


def share_out(
    work: Callable[..., int], arguments: tuple[Any, ...], length: int, threads: int, least: int
) -> list[int]:
    """Give `work(*arguments, thread, start, stop)` for each thread's share of so many rows.

    A share has at least `least` rows. Where threads cannot be had, there is just one share.
    """
    shares = min(threads, length // least)
    if shares < 2 or (shares := min(shares, _usable())) < 2 or not _one_job.acquire(False):
        return [work(*arguments, 0, 0, length)]
    answers = np.empty(shares, np.int64)
    before = shares < _usable() and numba.get_num_threads()  # Or it would wake them all.
    try:
        if before:
            numba.set_num_threads(shares)
        _shared(work)(arguments, length, answers)
    finally:
        if before:
            numba.set_num_threads(before)
        _one_job.release()
    given: list[int] = answers.tolist()
    return given


def first_row(answers: list[int]) -> int:
    """The first that any share named, or -1 if all gave that."""
    for row in answers:
        if row >= 0:
            return row
    return -1


@cache
def _shared(work: Callable[..., int]) -> Callable[..., None]:
    @parallel
    def each_share(arguments: Any, length: int, answers: Array) -> None:
        shares = len(answers)
        for share in numba.prange(shares):
            own = np.int64(share)
            start, stop = length * own // shares, length * (own + 1) // shares
            answers[own] = work(*pointed_to(arguments), own, start, stop)

    @loop()
    def shared(arguments: tuple[Any, ...], length: int, answers: Array) -> None:
        each_share(pointer_to(arguments), length, answers)  # prange takes no nested tuples.

    return shared


@cache
def _usable() -> int:
    """GNU OpenMP hangs in a forked process if its parent used it, which only the parent knows."""
    if _STAT.exists() and int(_STAT.read_bytes().rpartition(b")")[2].split()[6]) & _FORKED:
        return 1
    # Numba's start resets OpenMP's count for the calling thread, which torch relies on.
    start = threading.Thread(target=numba.get_num_threads)
    start.start()
    start.join()
    threads: int = numba.config.NUMBA_NUM_THREADS
    return threads


def _before_fork() -> None:
    """Have GNU OpenMP end its threads, for which a child that uses torch would wait for ever."""
    if _STAT.exists() and (layer := sys.modules.get("numba.np.ufunc.omppool")):
        for library in (None, layer.__file__):  # It may be torch's copy, or Numba's.
            with suppress(AttributeError):
                ctypes.CDLL(library).omp_pause_resource_all(1)


if hasattr(os, "register_at_fork"):  # Numba would kill a child that began a job, so it holds one.
    os.register_at_fork(before=_before_fork, after_in_child=lambda: _one_job.acquire(False))


def cores() -> int:
    """How many this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
