"""Sharing a compiled loop among threads."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any


def share_out(
    work: Callable[..., None], arguments: tuple[Any, ...], games: int, threads: int
) -> None:
    """Call `work(*arguments, start, stop)` for an equal run of the games on each thread."""
    ends = [games * part // threads for part in range(threads + 1)]
    jobs = [
        _pool(threads).submit(work, *arguments, ends[i], ends[i + 1]) for i in range(1, threads)
    ]
    try:
        work(*arguments, 0, ends[1])
    finally:
        for job in jobs:
            job.result()


@cache
def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads - 1)


if hasattr(os, "register_at_fork"):  # A forked child has the pools, but none of their threads.
    os.register_at_fork(after_in_child=_pool.cache_clear)
