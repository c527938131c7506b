"""What a training needs beside its run, and a run cannot store: the user's code, and Ray."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import gymnasium

from jb_agents.learner import Learner
from jb_agents.learners import class_of
from jb_agents.learners.stored import make_envs
from jb_agents.runs.run import Run
from jb_agents.runs.side_jobs import warn
from jb_agents.runs.user_code import describe_code, is_argument
from jb_agents.training.wrapping import Wrapped, Wrapper, name_of_wrapper
from jb_env.util.errors import UserError, brief
from jb_env.util.machine import threads_of_one_job


class TrainingContext(NamedTuple):
    wrappers: Sequence[Wrapper] = ()
    ray: bool | str = False
    own_learner: type[Learner] | None = None
    threads: int = 1  # its share of the machine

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
        own = learner if isinstance(learner, type) else None
        return cls(tuple(listed), ray, own, threads_of_one_job())

    def class_for(self, run: Run) -> type[Learner]:
        return class_of(self.own_learner or run.learner)

    @property
    def wrapper_names(self) -> list[str]:
        return [name_of_wrapper(each) for each in self.wrappers]

    def describe_code(self, run: Run) -> dict[str, Any]:
        """What the run records of the user's code. Wrappers that are unfit are refused."""
        if not self.wrappers:
            return describe_code([], self.own_learner)
        tables = []
        for _ in range(2):
            envs = Wrapped(make_envs(run, self.class_for(run)), self.wrappers, 0)
            tables.append(describe_code(envs.layers, self.own_learner))
            envs.try_out()
        # What differs from one new wrapper to the next, such as a clock's reading, is no argument.
        return {key: value for key, value in tables[0].items() if tables[1].get(key) == value}

    def resumed_code(self, run: Run) -> dict[str, Any] | None:
        """The run's record with any edits since. Other wrappers or arguments are refused."""
        if run.wrappers != self.wrapper_names:
            advice = f"wrappers=[{', '.join(run.wrappers)}]" if run.wrappers else "no wrappers"
            raise UserError(
                f"{run.folder} was trained with {advice}; resume it with jb_agents.train, and "
                f"pass the same"
            )
        now, edits = self.describe_code(run), {}
        for key, was in (run.code or {}).items():
            if key not in now or str(now[key]) == str(was).rpartition(", then ")[2]:
                continue
            if is_argument(key):
                raise UserError(
                    f"{run.folder} was trained with {key}={brief(was)}, not {brief(now[key])}; "
                    f"a resumed run keeps its wrappers' arguments, so pass the same"
                )
            edits[key] = f"{was}, then {now[key]}"
        if not (run.code and edits and run.progress["steps"] < run.recipe.steps):
            return run.code
        warn(
            f"{run.folder} goes on with your code as it is now, and records that this has "
            f"changed: {', '.join(edits)}"
        )
        return run.code | edits
