"""Sweeps: many seeded jobs, on this machine's cores or as Ray tasks, with the same results."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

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
    results: list[_Result] = []
    pool = ThreadPoolExecutor(cores())
    try:
        if ray:
            from jb_agents.parallel.ray_cluster import map_tasks

            finished = map_tasks(job, items, ray)
        else:
            finished = pool.map(job, items)
        for result in finished:
            results.append(result)
            if report:
                report(len(results))
    finally:
        pool.shutdown(cancel_futures=True)  # Ctrl-C does not wait for the whole queue.
    return results
