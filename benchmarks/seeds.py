"""Time `train --seeds 8` on two cores and on one, for docs/comparing.md. It needs a quiet Linux."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from experiments import ROOT, fill

from jb_env.util.machine import describe_machine

PROGRAM = """
import sys, jb_agents
steps, folder = int(sys.argv[1]), sys.argv[2]
"""
GROUP = 'jb_agents.train("JB-Ice-v0", steps, seeds=8, folder=folder, progress=False)'
WARM_UP = 'jb_agents.train("JB-Ice-v0", 1, folder=folder, progress=False)'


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
    print(
        text := f"At {steps:,} steps each, they take {two:.0f} s on two cores and {one:.0f} s on "
        f"one, a ratio of {two / one:.2f}.\nThe machine: {describe_machine()}."
    )
    page = ROOT / "docs/comparing.md"
    page.write_text(fill(page, seeds=text))


if __name__ == "__main__":
    main()
