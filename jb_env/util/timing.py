"""How fast an env steps under random actions. It times ours and other libraries' alike."""

import itertools
import time
from typing import Any

import numpy as np

_ACTIONS = 2**18


def steps_per_second(env: Any, seconds: float, num_envs: int | None = None) -> float:
    """Env steps a second through `step`, resets included, after one step to warm up."""
    count = num_envs or getattr(env, "num_envs", None)
    space = getattr(env, "single_action_space", env.action_space)
    rng, rounds = np.random.default_rng(0), max(_ACTIONS // (count or 64), 4)
    if hasattr(space, "n"):
        actions = rng.integers(space.n, size=(rounds, count or 1))
    else:
        actions = rng.integers(space.low, space.high + 1, (rounds, count or 1, *space.shape))
    stream = itertools.cycle(list(actions) if count else actions[:, 0].tolist())
    env.reset()
    env.step(next(stream))
    calls, chunk = 0, max(256 // (count or 1), 1)
    start = time.perf_counter()
    while (elapsed := time.perf_counter() - start) < seconds:
        for action in itertools.islice(stream, chunk):
            result = env.step(action)
            if not count and (result[2] or result[3]):
                env.reset()
        calls += chunk
    return calls * (count or 1) / elapsed
