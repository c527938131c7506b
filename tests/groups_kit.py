"""What the tests of `train(seeds=)` share."""

from pathlib import Path

import jb_agents
from jb_agents.runs.run import Run

ID = "JB-Ice-v0"
TINY = {"n_envs": 2, "n_steps": 8, "net_arch": [4]}
FLAGS = ["--fast", "-Omax_episode_steps=20", *(f"--set={k}={v}" for k, v in TINY.items())]


def train(steps=32, settings=TINY, **arguments):
    arguments = {"max_episode_steps": 20, "progress": False} | arguments
    return jb_agents.train(ID, steps, settings=settings, **arguments)


def steps_of(group):
    runs = map(Run.open, sorted(Path(group).glob("seed-*/")))
    return {run.seed: run.progress["steps"] for run in runs}
