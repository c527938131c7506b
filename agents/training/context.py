"""What a training needs beside its run, and a run cannot store: the user's code, and Ray."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import gymnasium

from jb_agents.learner import Learner
from jb_agents.learners import class_of
from jb_agents.runs.run import Run
from jb_env.util.errors import UserError, brief

Wrapper: TypeAlias = Callable[[Any], Any]  # from a Gymnasium vector env to another


class TrainingContext(NamedTuple):
    wrappers: Sequence[Wrapper] = ()
    ray: bool | str = False
    own_learner: type[Learner] | None = None

    @classmethod
    def of(cls, wrappers: Any, ray: bool | str, learner: Any = None) -> "TrainingContext":
        listed = [wrappers] if callable(wrappers) else wrappers or []
        if not isinstance(listed, list | tuple) or not all(map(callable, listed)):
            raise UserError(f"wrappers must be a list of vector wrappers, not {brief(wrappers)}")
        for each in listed:
            if isinstance(each, type) and issubclass(each, gymnasium.Wrapper):
                raise UserError(
                    f"{each.__name__} wraps a single env, but training steps many at once; "
                    f"use a subclass of gymnasium.vector.VectorWrapper"
                )
        return cls(tuple(listed), ray, learner if isinstance(learner, type) else None)

    def class_for(self, run: Run) -> type[Learner]:
        return class_of(self.own_learner or run.learner)

    @property
    def wrapper_names(self) -> list[str]:
        inner = (getattr(each, "func", each) for each in self.wrappers)  # of a functools.partial
        return [getattr(each, "__name__", type(each).__name__) for each in inner]

    def check_resumes(self, run: Run) -> None:
        if run.wrappers != self.wrapper_names:
            advice = f"wrappers=[{', '.join(run.wrappers)}]" if run.wrappers else "no wrappers"
            raise UserError(
                f"{run.folder} was trained with {advice}; resume it with jb_agents.train, and "
                f"pass the same"
            )

    def wrap(self, inner: Any) -> Any:
        """A vector env inside the user's wrappers."""
        envs: Any = inner
        for name, wrapper in zip(self.wrapper_names, self.wrappers, strict=True):
            envs = wrapper(envs)
            if not isinstance(envs, gymnasium.vector.VectorEnv) or envs.unwrapped is not inner:
                raise UserError(f"the wrapper {name} must return its env in a vector wrapper")
            if (envs.single_observation_space, envs.single_action_space) != (
                inner.single_observation_space,
                inner.single_action_space,
            ):
                raise UserError(
                    f"the wrapper {name} changes the observation or action space, but the agent "
                    f"is scored and watched without it; use env options or a game of your own"
                )
        return envs
