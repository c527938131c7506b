"""A curriculum over generated levels: difficulty rises as the agent succeeds."""

from typing import Any

from stable_baselines3.common.callbacks import BaseCallback

from jb_env.core.view import view_of
from jb_env.util.errors import UserError

RISE = 0.25
EPISODES = 50
SUCCESS = 0.8


class DifficultyRamp(BaseCallback):
    """Levels come from (0, top). The top rises whenever enough of some episodes are finished."""

    def __init__(self, venv: Any, progress: dict[str, Any]) -> None:
        super().__init__()
        if not view_of(venv).generated:
            raise UserError("a curriculum needs generated levels; train on JB-Random-v0")
        self._venv, self._progress = venv, progress  # A resumed run finds its top in `progress`.
        self._results: list[bool] = []
        self._set_top(progress.get("difficulty", RISE))

    def _set_top(self, top: float) -> None:
        self._progress["difficulty"] = min(top, 1.0)
        self._venv.set_levels(difficulty=(0, self._progress["difficulty"]))

    def _on_step(self) -> bool:
        for env in self.locals["dones"].nonzero()[0]:
            self._results.append(self.locals["infos"][env]["is_success"])
        if len(self._results) >= EPISODES:
            if sum(self._results) >= SUCCESS * len(self._results):
                self._set_top(self._progress["difficulty"] + RISE)
            self._results.clear()
            self.logger.record("curriculum/difficulty", self._progress["difficulty"])
        return True
