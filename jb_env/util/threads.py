"""Threads for kernels and matrix products, which release the GIL and so really run side by side.

Numba's `parallel=True` is avoided: it breaks forked children and changes torch's thread count.
"""

import contextlib
import os
import threading
import weakref
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any, Generic, TypeVar

from numpy.typing import NDArray

from jb_env.util.options import int_range

MAX_THREADS = 256
_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


class _Task(Generic[_Result]):
    """A job that is done by the first thread to call it."""

    def __init__(self, job: Callable[[], _Result]) -> None:
        self._job, self._lock, self.future = job, threading.RLock(), Future[_Result]()

    def _claim(self) -> bool:
        """Whether the job is left to this thread. It can ask again, as after Ctrl-C."""
        return self._lock.acquire(blocking=False) and not self.future.done()

    def __call__(self) -> None:
        try:
            if self._claim():
                self.future.set_result(self._job())
        except BaseException as error:
            if self._claim():
                self.future.set_exception(error)
            raise

    def offer(self) -> Callable[[], None]:
        """A call for a queue, where it may lie long and so must not keep the result alive."""
        reference = weakref.ref(self)
        return lambda: task() if (task := reference()) else None

    def cancel(self) -> bool:
        return self._claim() and self.future.cancel()


class ThreadPool:
    """At most `count` threads are at work, the caller among them."""

    def __init__(self, count: int) -> None:
        self.count: int = int_range(1, MAX_THREADS).check("num_threads", count)
        self._pool: ThreadPoolExecutor | None = None
        self._owner = 0
        self._offers: SimpleQueue[Callable[[], None]] | None = None  # to the caller of `both`

    def _executor(self) -> ThreadPoolExecutor:
        if self._pool is None or self._owner != os.getpid():  # Threads do not survive a fork.
            self._pool, self._owner = ThreadPoolExecutor(self.count - 1, "jb_env"), os.getpid()
        return self._pool

    def map(self, job: Callable[[_Item], _Result], items: Sequence[_Item]) -> list[_Result]:
        """`job` of each item, in order. The caller does those that no other thread has begun."""
        if self.count == 1 or len(items) == 1:
            return [job(item) for item in items]
        tasks = [_Task(partial(job, item)) for item in items]
        try:
            for task in tasks[:0:-1]:  # The other threads begin at the far end.
                self._executor().submit(offer := task.offer())
                if offers := self._offers:
                    offers.put(offer)
            for task in tasks:
                task()
            return [task.future.result() for task in tasks]
        except BaseException:
            wait([task.future for task in tasks if not task.cancel()])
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
        is_unwanted = threading.Event()
        if self.count == 1:
            return here(), there(is_unwanted)
        futures = []
        offers = self._offers = SimpleQueue()
        try:
            futures.append(second := self._executor().submit(there, is_unwanted))
            second.add_done_callback(lambda _: offers.put(lambda: None))  # It ends the wait below.
            first = here()
            # A sleeping thread could take the caller's place, but would often wake on a busy core.
            while not second.done():
                with contextlib.suppress(Empty):
                    offers.get(timeout=0.1)()  # On Windows, Ctrl-C does not end an endless wait.
            return first, second.result()
        finally:
            self._offers = None
            is_unwanted.set()
            wait(futures)

    def close(self) -> None:
        if self._pool is not None and self._owner == os.getpid():
            self._pool.shutdown()
        self._pool = None

    def __reduce__(self) -> tuple[Any, ...]:
        return ThreadPool, (self.count,)
