"""Sweeps: many seeded jobs, on this machine's cores or as Ray tasks, with the same results."""

import contextlib
import threading
from collections.abc import Callable, Generator, Sequence
from functools import partial
from multiprocessing.pool import ThreadPool
from typing import TypeVar

from jb_env.util.cancelling import until
from jb_env.util.machine import cores, one_blas_thread
from jb_env.util.progress import Report

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


@one_blas_thread()
def sweep(
    job: Callable[[_Item], _Result],
    items: Sequence[_Item],
    ray: bool | str = False,
    report: Report | None = None,
) -> list[_Result]:
    """`job` of each item, in order. `ray` is True for a local Ray, or a cluster's address."""
    if ray:
        from jb_agents.parallel.ray_cluster import map_tasks

        finished = (result for result in map_tasks(job, items, ray))
    else:
        finished = _map_on_threads(job, items)
    results: list[_Result] = []
    with contextlib.closing(finished):
        for result in finished:
            results.append(result)
            if report:
                report(len(results))
    return results


def _map_on_threads(
    job: Callable[[_Item], _Result], items: Sequence[_Item]
) -> Generator[_Result, None, None]:
    """Ctrl-C returns at once. This pool's threads do not hold up the program's exit either."""
    cancelled = threading.Event()
    with ThreadPool(cores()) as pool:
        try:
            for pending in [pool.apply_async(until, (cancelled, partial(job, i))) for i in items]:
                while not pending.ready():
                    pending.wait(0.1)  # On Windows, Ctrl-C does not end a wait without a limit.
                yield pending.get()
        finally:
            cancelled.set()
