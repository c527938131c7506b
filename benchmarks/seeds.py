"""Time `train --seeds 8` on two cores and on one. Run it on a quiet Linux machine."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from jb_env.util.machine import describe_machine

PROGRAM = """
import sys, jb_agents
steps, folder = int(sys.argv[1]), sys.argv[2]
"""
GROUP = 'jb_agents.train("JB-Ice-v0", steps, fast=True, seeds=8, folder=folder, progress=False)'
WARM_UP = 'jb_agents.train("JB-Ice-v0", 1, fast=True, folder=folder, progress=False)'


def seconds(line, steps, cores):
    """The wall-clock time of a new Python process that may use only these cores."""
    with tempfile.TemporaryDirectory() as folder:
        began = time.perf_counter()
        subprocess.run(
            [sys.executable, "-W", "ignore", "-c", PROGRAM + line, str(steps), Path(folder, "run")],
            check=True,
            preexec_fn=lambda: os.sched_setaffinity(0, cores),
        )
        return time.perf_counter() - began


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=800_000, help="the env steps of each seed")
    steps = parser.parse_args().steps
    if len(cores := sorted(os.sched_getaffinity(0))[:2]) < 2:
        parser.error("this needs two cores")
    seconds(WARM_UP, steps, cores)  # It compiles the kernels.
    one, two = (seconds(GROUP, steps, cores[:count]) for count in (1, 2))
    print(describe_machine())
    print(f"Eight seeds of {steps:,} steps: {one:.1f} s on one core and {two:.1f} s on two.")
    print(f"The ratio is {two / one:.2f}.")


if __name__ == "__main__":
    main()
