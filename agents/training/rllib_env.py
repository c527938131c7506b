"""The vector env of an RLlib runner. RLlib's checkpoints name this module, so it never moves."""

from typing import Any

import gymnasium

from jb_env.core.engine import MAX_ENVS
from jb_env.core.vector import VectorEnv

RUNNER_ID = f"{__name__}:RLlibRunner-v0"


class RunnerEnv(VectorEnv):
    def __init__(self, max_episode_steps: int | None = None, **options: Any) -> None:
        super().__init__(max_episode_steps=max_episode_steps, **options)  # None: the id's own

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        # Runners get consecutive seeds, and so do the envs of each, which would share streams.
        return super().reset(seed=None if seed is None else seed * MAX_ENVS, options=options)


gymnasium.register(RUNNER_ID.partition(":")[2], vector_entry_point=f"{__name__}:RunnerEnv")
