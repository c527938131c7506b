"""A training's envs inside the user's wrappers, which may change only rewards and episodes.

The agent is scored and watched without them, so it must learn from the env's own observations and
actions. Those are checked in a trial before the training, and all through it.
"""

import contextlib
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import gymnasium
import numpy as np

from jb_agents.global_state import seeded
from jb_env.core.view import view_of
from jb_env.util.errors import UserError

Wrapper: TypeAlias = Callable[[Any], Any]  # from a Gymnasium vector env to another
_TRIAL_STEPS = 16
_CHECK_EVERY = 7  # steps, after the trial's number; observing again costs about as much as a step


def name_of_wrapper(wrapper: Wrapper) -> str:
    inner = getattr(wrapper, "func", wrapper)  # of a functools.partial
    return getattr(inner, "__name__", type(inner).__name__)


class Wrapped(gymnasium.vector.VectorWrapper):
    def __init__(self, inner: Any, wrappers: Sequence[Wrapper], seed: int) -> None:
        self._arrived: list[Any] = []
        self._steps, self._view, step = 0, view_of(inner), inner.step

        def noting_step(actions: Any) -> Any:
            self._arrived.append(np.array(actions))
            return step(actions)

        inner.step = noting_step  # A wrapper of ours would hide the env's own methods.
        self._names = " or ".join(map(name_of_wrapper, wrappers))
        envs = inner
        with seeded(seed):
            for wrapper in wrappers:
                envs = _wrapped_once(wrapper, envs)
        super().__init__(envs)

    @property
    def layers(self) -> list[Any]:
        """The user's wrappers, the innermost first."""
        found, envs = [], self.env
        while isinstance(envs, gymnasium.vector.VectorWrapper):
            found.append(envs)
            envs = envs.env
        return found[::-1]

    def reset(self, *, seed: Any = None, options: Any = None) -> Any:
        result = self.env.reset(seed=seed, options=options)
        self._check_observations(result[0])
        return result

    def step(self, actions: Any) -> Any:
        self._arrived.clear()
        chosen, result = np.array(actions), self.env.step(actions)
        if len(self._arrived) != 1 or not np.array_equal(self._arrived[0], chosen):
            raise _refusal(self._names, "changes or repeats the actions")
        self._steps += 1
        if self._steps <= _TRIAL_STEPS or not self._steps % _CHECK_EVERY:
            self._check_observations(result[0])
        return result

    def _check_observations(self, given: Any) -> None:
        own = self._view.observations()
        pairs = [(given[key], own[key]) for key in own] if isinstance(own, dict) else [(given, own)]
        if not all(np.array_equal(*pair, equal_nan=True) for pair in pairs):
            raise _refusal(self._names, "changes the observations")

    def try_out(self) -> None:
        """Play a few random steps, and close."""
        rng = np.random.default_rng(0)
        with contextlib.closing(self), seeded(0):
            self.reset(seed=0)
            for _ in range(_TRIAL_STEPS):
                allowed = self._view.masks() if self._view.has_masks else 0
                rolls = rng.random((self.num_envs, len(self._view.game.action_names)))
                self.step((rolls + allowed).argmax(axis=1))


def _wrapped_once(wrapper: Wrapper, envs: Any) -> Any:
    name, outer = name_of_wrapper(wrapper), wrapper(envs)
    if not isinstance(outer, gymnasium.vector.VectorEnv) or outer.unwrapped is not envs.unwrapped:
        raise UserError(f"the wrapper {name} must return its env in a vector wrapper")
    spaces = ((each.single_observation_space, each.single_action_space) for each in (outer, envs))
    if next(spaces) != next(spaces):
        raise _refusal(name, "changes the observation or action space")
    return outer


def _refusal(name: str, deed: str) -> UserError:
    return UserError(
        f"the wrapper {name} {deed}, but the agent is scored and watched without it; use env "
        f"options, or do that in a learner or a game of your own"
    )
