"""The learner of a stored run. A run names a user's class, and never makes us import it."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from jb_agents.global_state import kept_global_state, seeded
from jb_agents.learner import Learner, class_name, defined_class, file_name, name_of_class
from jb_agents.learners import BUILT_IN, class_of
from jb_agents.networks.needs import Needs
from jb_agents.networks.network import load_network
from jb_agents.runs.run import PROBE_SUFFIX, Run
from jb_agents.runs.side_jobs import warn
from jb_env.core.make import make_vec
from jb_env.gamekit.registry import ENTRIES, lookup_stored
from jb_env.util import documents
from jb_env.util.errors import FormatError, UserError


def class_for(run: Run) -> type[Learner] | None:
    """None for a user's learner that this process has not defined."""
    if run.learner in BUILT_IN:
        return class_of(run.learner)
    kind = defined_class(run.learner)
    # A class may have moved to another file. The run's probe shows whether it is still the same.
    if kind and name_of_class(kind) != run.learner and not run.checkpoints(PROBE_SUFFIX):
        warn(f"{run.learner} is not imported, so {name_of_class(kind)} takes its place")
    return kind


def make_envs(run: Run, kind: type[Learner]) -> Any:
    # The fast learner has a better use for its threads than to step the envs.
    options = run.training_options | ({"num_threads": 1} if run.learner == "fast" else {})
    return make_vec(run.env_id, run.recipe.n_envs, autoreset_mode=kind._autoreset_mode, **options)


@contextlib.contextmanager
def built(run: Run, kind: type[Learner], envs: Any) -> Iterator[Learner]:
    """A new learner with the run's settings. What it changes in the process is put back."""
    recipe, seed = run.recipe, run.seed
    if steps := run.progress["steps"]:
        seed = int(np.random.default_rng([seed, steps]).integers(2**31))
    counts = {"steps": recipe.steps, "n_envs": recipe.n_envs}
    with kept_global_state(), seeded(seed):
        learner = kind(envs, {**kind.defaults, **recipe.settings, **counts}, seed)
        try:
            yield learner
        finally:
            learner._close()


def needs_of(run: Run) -> Needs:
    entry = ENTRIES.get(run.env_id)
    return Needs.of(entry, run.training_options) if entry else Needs()


def agent_of(run: Run) -> Any:
    """A run's policy, or else what its learner gives once it has restored the run.

    No learner of ours unpickles anything for this.
    """
    failures = []
    for path in run.policy_files():
        try:
            return load_network(path)
        except FormatError as error:
            failures.append(error)
    if run.learner == "rllib":
        raise next(iter(failures), FormatError(f"{run.folder} has no policy; resume it to get one"))
    if not (kind := class_for(run)):
        name, file = class_name(run.learner), file_name(run.learner)
        raise UserError(
            f"{run.folder} was trained by your learner {name}, and its agent needs that class. "
            f"In Python, import or define {name} first. On the command line, begin with: "
            f"jb-env --import {file}"
        )
    with documents.naming(run.folder):
        lookup_stored(run.env_id)
    steps = run.agent_steps
    copies = [run.folder / kind._latest_copy] if kind._latest_copy else []
    with contextlib.closing(make_envs(run, kind)) as envs, built(run, kind, envs) as learner:
        for path in filter(Path.exists, [run.checkpoint(steps, kind.suffix), *copies]):
            try:
                learner._restore_checked(path)
            except FormatError as error:
                failures.append(error)
            else:
                if learner._steps_in(path) == steps:
                    return learner._stored_agent()
    cause = f" ({failures[0]})" if failures else ""
    raise FormatError(
        f"{run.folder} has no whole policy or checkpoint of step {steps:,}{cause}; resume it to "
        f"get one"
    )
