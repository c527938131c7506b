"""The Mario Bros. expert on each shipped stage and on the whole run, with default options.

python benchmarks/mario_bros_expert.py [--episodes 50] [--blind] [STAGE_FILE_OR_FOLDER ...]
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

import jb_agents
import jb_env
from jb_env.core.jit import Array
from jb_env.core.level import shipped


def measure(level: Path, policy_name: str | int, episodes: int) -> str:
    """One episode in each env, from the seeds 0, 1, ... A number is a constant action."""
    envs = jb_env.make_vec("JB-MarioBros-v0", num_envs=episodes, level=level)
    obs, _ = envs.reset(seed=0)
    envs.action_space.seed(0)
    policy: Callable[[Array], Array] = (
        jb_agents.load(policy_name, envs)
        if isinstance(policy_name, str)
        else lambda _: np.full(episodes, policy_name)
    )
    returns, steps, lives, wins = np.zeros((4, episodes))
    playing = np.ones(episodes, bool)
    while playing.any():
        obs, rewards, terminated, truncated, info = envs.step(policy(obs))
        returns += rewards * playing
        steps += playing
        lives[playing], wins[playing] = info["lives"][playing], info["is_success"][playing]
        playing &= ~(terminated | truncated)
    return (
        f"{level.name:16} {policy_name!s:8} wins {wins.mean():4.0%}  return {returns.mean():6.2f}  "
        f"lives left {lives.mean():.2f}  steps {steps.mean():5.0f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("levels", nargs="*", type=Path)
    parser.add_argument("--episodes", type=int, default=50)
    parser.add_argument("--policy", default="expert", help='"expert", "ppo" or a run folder')
    parser.add_argument("--blind", action="store_true", help="add random and constant actions")
    args = parser.parse_args()
    folder = shipped("mario_bros")
    for level in args.levels or [*sorted(folder.glob("*.txt")), folder]:
        for policy in [args.policy, *(["random", *range(6)] if args.blind else [])]:
            print(measure(level, policy, args.episodes), flush=True)
    print(f"{time.process_time():.0f} s of CPU")


if __name__ == "__main__":
    main()
