"""The machine's cores, and its description for runs and benchmarks to record."""

import contextlib
import os
import platform
import re
from collections.abc import Iterator
from pathlib import Path

from threadpoolctl import threadpool_limits


def cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


@contextlib.contextmanager
def one_blas_thread() -> Iterator[None]:
    """On matrices as small as ours more threads gain little, and on busy cores cost tenfold."""
    with threadpool_limits(1, "blas"):
        yield


def describe_machine() -> str:
    processor = platform.processor() or platform.machine()
    with contextlib.suppress(OSError, IndexError):
        processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[0]
    return f"{processor}, {cores()} cores, {platform.system()}, Python {platform.python_version()}"
