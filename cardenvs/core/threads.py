"""Sharing a compiled loop among threads."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

HEAD_START = 400
"""About how many games the calling thread gets through while the others wake."""


def share_out(
    work: Callable[..., None], arguments: tuple[Any, ...], games: int, threads: int
) -> None:
    """Call `work(*arguments, start, stop)` for one run of the games on each thread."""
    share = max(games - HEAD_START, 0) // threads
    own = games - share * (threads - 1)
    starts = range(own, games, share) if share else ()
    jobs = [_pool(threads).submit(work, *arguments, start, start + share) for start in starts]
    try:
        work(*arguments, 0, own)
    finally:
        for job in jobs:
            job.result()


@cache
def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads - 1)


if hasattr(os, "register_at_fork"):  # A forked child has the pools, but none of their threads.
    os.register_at_fork(after_in_child=_pool.cache_clear)


def cores() -> int:
    """How many this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
