"""Megamania's expert beside the blind policies, on each map and on the whole run.

python benchmarks/megamania_expert.py [--episodes 100] [FOLDER or MAP]
"""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import jb_env
from jb_env.core.jit import Array
from jb_env.core.level import level_files, shipped


def play(envs: Any, policy: Callable[[], Array]) -> tuple[float, float, float]:
    """The share of wins, the mean return and the mean lives lost, over one episode per env."""
    envs.reset(seed=0)
    playing = np.ones(envs.num_envs, bool)
    returns, wins, lives = np.zeros((3, envs.num_envs))
    while playing.any():
        _, rewards, over, _, info = envs.step(policy())
        returns += rewards * playing
        wins[playing], lives[playing] = info["is_success"][playing], info["lives"][playing]
        playing &= ~over
    return wins.mean(), returns.mean(), 3 - lives.mean()


def measure(level: Path, episodes: int) -> str:
    import jb_agents

    envs = jb_env.make_vec("JB-Megamania-v0", num_envs=episodes, level=level)
    expert, rng = jb_agents.load("expert", envs), np.random.default_rng(0)
    blank = np.zeros(envs.observation_space.shape, np.float32)
    wins, score, lost = play(envs, lambda: expert(blank))
    random = play(envs, lambda: rng.integers(6, size=episodes))
    constant = np.max([play(envs, lambda a=a: np.full(episodes, a)) for a in range(6)], axis=0)
    return (
        f"| {level.name} | {wins:.0%} | {score:.1f} | {lost:.2f} "
        f"| {constant[0]:.0%} | {constant[1]:.1f} | {random[0]:.0%} | {random[1]:.1f} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("level", nargs="?", type=Path, default=shipped("megamania"))
    parser.add_argument("--episodes", type=int, default=100)
    arguments = parser.parse_args()
    maps = level_files(arguments.level, (".txt",), is_run=True) if arguments.level.is_dir() else []
    print(
        "| Maps | Expert wins | Return | Lives lost "
        "| Best constant action wins | Return | Random wins | Return |"
    )
    print("|---" * 8 + "|")
    for level in [*maps, arguments.level]:
        print(measure(level, arguments.episodes), flush=True)


if __name__ == "__main__":
    main()
