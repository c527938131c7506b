"""Hands each of a Stable-Baselines3 model's rollouts to a curriculum."""

from collections.abc import Callable
from typing import Any

import numpy as np
from stable_baselines3.common.callbacks import BaseCallback


class RolloutCallback(BaseCallback):
    def __init__(self, update: Callable[..., None]) -> None:
        super().__init__()
        self._update = update
        self._steps: list[Any] = []

    def _on_rollout_start(self) -> None:
        self._steps.clear()

    def _on_step(self) -> bool:
        infos = self.locals["infos"]
        levels, wins = ([info[key] for info in infos] for key in ("level_index", "is_success"))
        self._steps.append((levels, self.locals["dones"], wins, self.locals["rewards"].copy()))
        return True

    def _on_rollout_end(self) -> None:
        buffer = getattr(self.model, "rollout_buffer", None)  # DQN has none.
        *columns, rewards = map(np.array, zip(*self._steps, strict=True))
        advantages, values = (None, None) if buffer is None else (buffer.advantages, buffer.values)
        self._update(*columns, advantages, rewards=rewards, values=values)
