"""The hardware, in a line, for runs and benchmarks to record."""

import contextlib
import os
import platform
import re
from pathlib import Path


def cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


def describe_machine() -> str:
    processor = platform.processor() or platform.machine()
    with contextlib.suppress(OSError, IndexError):
        processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[0]
    return f"{processor}, {cores()} cores, {platform.system()}, Python {platform.python_version()}"
