"""How often Minesweeper's expert wins each preset, and what blind play earns there.

python benchmarks/minesweeper_expert.py [--games 2000] [--first-click safe] [--blind] [PRESET ...]
"""

import argparse
import math
import time
from collections.abc import Callable
from typing import Any

import numpy as np

import jb_agents
import jb_env
from jb_env.core.jit import Array
from jb_env.games.minesweeper.state import PRESETS

Player = Callable[[Array, dict[str, Any]], Array]


def play(envs: Any, player: Player) -> tuple[Array, Array]:
    """Whether each env won its first game, and its return. Env i has the seed i."""
    obs, info = envs.reset(seed=0)
    playing = np.ones(envs.num_envs, bool)
    wins, returns = np.zeros(envs.num_envs, bool), np.zeros(envs.num_envs)
    while playing.any():
        obs, rewards, terminated, truncated, info = envs.step(player(obs, info))
        returns += rewards * playing
        wins |= info["is_success"] & playing
        playing &= ~(terminated | truncated)
    return wins, returns


def measure_expert(envs: Any) -> str:
    expert = jb_agents.load("expert", envs)
    expert(envs.reset(seed=0)[0])  # Compiles.
    start = time.process_time()
    wins, returns = play(envs, lambda obs, info: expert(obs))
    seconds = time.process_time() - start
    margin = 1.96 * math.sqrt(wins.mean() * (1 - wins.mean()) / len(wins))
    return (
        f"wins {wins.mean():.1%} +- {margin:.1%}, return {returns.mean():.2f}, "
        f"{seconds:.1f} s of CPU"
    )


def measure_blind(envs: Any) -> str:
    rng = np.random.default_rng(0)
    count, actions = envs.num_envs, int(envs.single_action_space.n)

    def allowed(obs: Array, info: dict[str, Any]) -> Array:
        return np.asarray((rng.random((count, actions)) + info["action_mask"]).argmax(axis=1))

    def constant(action: int) -> Player:
        return lambda obs, info: np.full(count, action)

    masked = play(envs, allowed)[1].mean()
    unmasked = play(envs, lambda obs, info: rng.integers(actions, size=count))[1].mean()
    best = max(play(envs, constant(action))[1].mean() for action in range(actions))
    return f"return of random {unmasked:.2f}, masked random {masked:.2f}, best constant {best:.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("presets", nargs="*", default=list(PRESETS), metavar="PRESET")
    parser.add_argument("--games", type=int, default=2000)
    parser.add_argument("--first-click", default="safe")
    parser.add_argument("--blind", action="store_true", help="measure blind play instead")
    args = parser.parse_args()
    for preset in args.presets:
        # The smallest observation: none of these players looks at it.
        envs = jb_env.make_vec(
            "JB-Minesweeper-v0",
            args.games,
            preset=preset,
            first_click=args.first_click,
            obs_type="pixels",
            screen_size=16,
            grayscale=True,
        )
        print(f"{preset}: {(measure_blind if args.blind else measure_expert)(envs)}", flush=True)


if __name__ == "__main__":
    main()
