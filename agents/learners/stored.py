"""The learner of a stored run. A run names a user's class, and never makes us import it."""

import contextlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from jb_agents.global_state import kept_global_state
from jb_agents.learner import Learner, class_name, defined_class, file_name
from jb_agents.learners import BUILT_IN, class_of
from jb_agents.runs.run import Run
from jb_env.core.make import make_vec
from jb_env.util.errors import UserError


def class_for(run: Run) -> type[Learner] | None:
    """None for a user's learner that this process has not defined."""
    return class_of(run.learner) if run.learner in BUILT_IN else defined_class(run.learner)


def make_envs(run: Run, kind: type[Learner]) -> Any:
    options = run.training_options
    return make_vec(run.env_id, run.recipe.n_envs, autoreset_mode=kind._autoreset_mode, **options)


@contextlib.contextmanager
def built(run: Run, kind: type[Learner], envs: Any) -> Iterator[Learner]:
    """A new learner with the run's settings. What it changes in the process is put back."""
    recipe, seed = run.recipe, run.seed
    if steps := run.progress["steps"]:
        seed = int(np.random.default_rng([seed, steps]).integers(2**31))
    counts = {"steps": recipe.steps, "n_envs": recipe.n_envs}
    with kept_global_state():
        learner = kind(envs, {**kind.defaults, **recipe.settings, **counts}, seed)
        try:
            yield learner
        finally:
            learner._close()


def agent_of(run: Run) -> Any:
    """A run's agent: a file, or what a user's learner gives once it has restored the run."""
    steps = run.progress["steps"]
    if run.learner in BUILT_IN or run.checkpoint(steps, ".policy.npz").exists():
        return run.agent_file()
    if not (kind := class_for(run)):
        name, file = class_name(run.learner), file_name(run.learner)
        raise UserError(
            f"{run.folder} was trained by your learner {name}, and its agent needs that class. "
            f"In Python, import or define {name} first. On the command line, begin with: "
            f"jb-env --import {file}"
        )
    with contextlib.closing(make_envs(run, kind)) as envs, built(run, kind, envs) as learner:
        learner._restore_checked(run.checkpoint(steps, kind.suffix))
        return learner.agent()
