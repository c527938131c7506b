"""The machine's cores, and its description for runs and benchmarks to record."""

import contextlib
import functools
import os
import platform
import re
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy  # noqa: F401 (its BLAS must be loaded before we look for it)
from threadpoolctl import ThreadpoolController

from jb_env.util.signals import defer_signals
from jb_env.util.threads import MAX_THREADS


def cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


def threads_of_one_job(jobs: int = 1) -> int:
    """Its share of the cores. Clusters and process pools announce theirs in OMP_NUM_THREADS."""
    given = os.environ.get("OMP_NUM_THREADS", "")
    limit = int(given) if given.isdecimal() else MAX_THREADS
    return max(min(cores() // jobs, limit, MAX_THREADS), 1)


_blas_lock = threading.Lock()
_blas_users: list[Any] = []  # The first holds the limit, which belongs to the whole process.


@functools.cache
def _blas() -> Any:
    with defer_signals():  # It looks for libraries in a C callback, which would swallow Ctrl-C.
        return ThreadpoolController().select(user_api="blas")


@contextlib.contextmanager
def one_blas_thread() -> Iterator[None]:
    """On matrices as small as ours more threads gain little, and on busy cores cost tenfold.

    The caller's setting comes back when the last thread leaves, in whatever order they do.
    """
    with _blas_lock:
        _blas_users.append(None if _blas_users else _blas().limit(limits=1))
    try:
        yield
    finally:
        with _blas_lock:
            if limit := _blas_users.pop():
                limit.restore_original_limits()


def describe_machine() -> str:
    processor = platform.processor() or platform.machine()
    with contextlib.suppress(OSError, IndexError):
        processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[0]
    count = "1 core" if cores() == 1 else f"{cores()} cores"
    return f"{processor}, {count}, {platform.system()}, Python {platform.python_version()}"
