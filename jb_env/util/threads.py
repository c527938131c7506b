"""Threads over slices of a batch. Kernels release the GIL, so they really run side by side.

Numba's `parallel=True` is avoided: it breaks forked children and changes torch's thread count.
"""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

from numpy.typing import NDArray


class ThreadPool:
    def __init__(self, count: int) -> None:
        self.count = count
        self._pool: ThreadPoolExecutor | None = None
        self._owner = 0

    def total(self, job: Callable[[NDArray[Any]], int], indices: NDArray[Any]) -> int:
        """The sum of `job` over one slice of `indices` per thread."""
        count = min(self.count, len(indices))
        if count == 1:
            return job(indices)
        if self._pool is None or self._owner != os.getpid():  # Threads do not survive a fork.
            self._pool, self._owner = ThreadPoolExecutor(self.count - 1, "jb_env"), os.getpid()
        size = -(-len(indices) // count)
        futures = [
            self._pool.submit(job, indices[start : start + size])
            for start in range(size, len(indices), size)
        ]
        try:
            return job(indices[:size]) + sum(future.result() for future in futures)
        except BaseException:
            wait(futures)
            raise

    def close(self) -> None:
        if self._pool is not None and self._owner == os.getpid():
            self._pool.shutdown()
        self._pool = None

    def __reduce__(self) -> tuple[Any, ...]:
        return ThreadPool, (self.count,)
