"""The one loop that plays episodes, for evaluation, curves, studies, recordings and the viewer."""

import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from jb_env.core.playing.batch import Batch, ResetOptions, Step, batch_of
from jb_env.gamekit.common_options import FRAME_SKIP
from jb_env.kernels.types import Array
from jb_env.util.cancelling import stop_if_cancelled

_MOST_TICKS = 80_000  # five times JumpyBall's own time limit


class Rollout:
    """One episode in each env of a batch. Env i starts from the seed `seed` + i.

    Envs whose episode has ended may go on into others, which do not count. If the env has no
    time limit, episodes are cut off at a cap, with a warning.
    """

    def __init__(
        self, env: Any, seed: int, options: ResetOptions = (), *, truncates: bool = True
    ) -> None:
        """`env` is any kind of env. Unless it `truncates`, episodes outlast their time limit."""
        self.batch, self._truncates = batch_of(env), truncates
        size = self.batch.size
        self.obs, self.first_info = self.batch.reset(seed, options or [{}] * size)
        self.steps = 0
        self.cap = _cap_for(self.batch) if truncates else None
        self.capped = 0  # how many episodes were cut off there
        self.playing = np.ones(size, bool)  # The caller may stop an episode by clearing its entry.
        self.ending: Array = np.zeros(0, np.int64)  # the envs whose episode the last step ended
        self.returns = np.zeros(size)  # of the rewards as the env's wrappers give them

    def play(self, policy: Callable[[Any], Any]) -> Iterator[Step]:
        """Each step's result, until no episode is left."""
        while self.playing.any():
            yield self.step(policy(self.obs))

    def finish(self, policy: Callable[[Any], Any]) -> None:
        for _ in self.play(policy):
            pass

    def step(self, actions: Any) -> Step:
        stop_if_cancelled()
        result = self.batch.step(actions, self.playing)
        self.obs, self.steps = result.obs, self.steps + 1
        np.add(self.returns, result.rewards, self.returns, where=self.playing)
        ended = result.terminated | result.truncated if self._truncates else result.terminated
        self.ending = (ended & self.playing).nonzero()[0]
        if self.steps == self.cap and (self.playing & ~ended).any():
            self.capped = int(np.count_nonzero(self.playing & ~ended))
            self.ending = self.playing.nonzero()[0]
            warnings.warn(
                f"the env has no time limit, and some episodes had not ended after {self.cap:,} "
                f"steps, so they were cut off and count as failures; set max_episode_steps to "
                f"choose another limit",
                stacklevel=1,
            )
        self.playing[self.ending] = False
        return result

    def replay(self, actions: list[int]) -> Iterator[Step]:
        """Play a single env with recorded actions, until they or the episode end."""
        self.playing &= bool(actions)
        for result in self.play(lambda _: actions[self.steps]):
            self.playing &= self.steps < len(actions)
            yield result


def _cap_for(batch: Batch) -> int | None:
    """The steps after which a policy that never ends its episode is stopped, if nothing else is."""
    if batch.step_limit:
        return None
    if not batch.views:
        return _MOST_TICKS // FRAME_SKIP
    view = batch.views[0]
    if view.options.get("time_limit"):
        return None
    stages = len(view.pool) if view.options.get("level_order") == "run" else 1
    return stages * _MOST_TICKS // int(view.options.get("frame_skip", FRAME_SKIP))
