"""Threads for kernels and matrix products, which release the GIL and so really run side by side.

Numba's `parallel=True` is avoided: it breaks forked children and changes torch's thread count.
"""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, TypeVar

from numpy.typing import NDArray

from jb_env.util.options import int_range

MAX_THREADS = 256
_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


class ThreadPool:
    """At most `count` threads are at work, the caller among them."""

    def __init__(self, count: int) -> None:
        self.count: int = int_range(1, MAX_THREADS).check("num_threads", count)
        self._pool: ThreadPoolExecutor | None = None
        self._owner = 0

    def _executor(self) -> ThreadPoolExecutor:
        if self._pool is None or self._owner != os.getpid():  # Threads do not survive a fork.
            self._pool, self._owner = ThreadPoolExecutor(self.count, "jb_env"), os.getpid()
        return self._pool

    def map(self, job: Callable[[_Item], _Result], items: Sequence[_Item]) -> list[_Result]:
        """`job` of each item, in order. The caller does those that no other thread has begun."""
        if self.count == 1 or len(items) == 1:
            return [job(item) for item in items]
        # The other threads begin at the far end.
        futures = [self._executor().submit(job, item) for item in items[:0:-1]][::-1]
        try:
            return [job(items[0])] + [
                job(item) if future.cancel() else future.result()
                for item, future in zip(items[1:], futures, strict=True)
            ]
        except BaseException:
            wait([future for future in futures if not future.cancel()])
            raise

    def total(self, job: Callable[[NDArray[Any]], int], indices: NDArray[Any]) -> int:
        """The sum of `job` over one slice of `indices` per thread."""
        size = -(-len(indices) // self.count)
        return sum(self.map(job, [indices[at : at + size] for at in range(0, len(indices), size)]))

    def both(
        self, here: Callable[[], _Item], there: Callable[[threading.Event], _Result]
    ) -> tuple[_Item, _Result]:
        """Do one job on this thread, and another meanwhile, which may use `map`.

        If the first fails or is interrupted, the second's event is set, to ask it to end.
        """
        is_unwanted, is_free = threading.Event(), threading.Event()
        if self.count == 1:
            return here(), there(is_unwanted)
        futures = []
        try:
            # This keeps one of the pool's threads idle for as long as the caller has work.
            self._executor().submit(is_free.wait)
            futures.append(self._executor().submit(there, is_unwanted))
            first = here()
            is_free.set()
            while not wait(futures, 0.1).done:  # On Windows, Ctrl-C does not end an endless wait.
                pass
            return first, futures[0].result()
        finally:
            is_free.set()
            is_unwanted.set()
            wait(futures)

    def close(self) -> None:
        if self._pool is not None and self._owner == os.getpid():
            self._pool.shutdown()
        self._pool = None

    def __reduce__(self) -> tuple[Any, ...]:
        return ThreadPool, (self.count,)
