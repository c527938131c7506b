"""Fine-tuning: finding the agent that a new run starts from, and what the run inherits with it."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, cast

from jb_agents.learner import Learner, class_name
from jb_agents.learners import BUILT_IN
from jb_agents.learners.stored import agent_of, needs_of
from jb_agents.networks.needs import Needs
from jb_agents.networks.network import Network
from jb_agents.policies.loading import read_agent, run_of
from jb_agents.runs.run import POLICY_SUFFIX, Run
from jb_agents.runs.stored import Origin
from jb_env.core.make import make
from jb_env.core.view import view_of
from jb_env.util.errors import UserError


@contextlib.contextmanager
def starting_from(source: str) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        cause = str(error).removeprefix(f"{source}: ")
        raise UserError(f"the training cannot start from {source}: {cause}") from None


def find_origin(source: str, run: Run, kind: type[Learner]) -> tuple[Origin, Network | Path]:
    """What a new run records of its source, and the policy or checkpoint that it starts from."""
    if kind._uses_ray:
        raise UserError("RLlib always starts from nothing; choose another learner")
    with contextlib.closing(make(run.env_id, **run.options)) as env:
        earlier, view = run_of(source), view_of(env)
        start = _of_run(earlier, run, kind) if earlier else _of_file(source, kind, env)
        is_policy = isinstance(start, Network)
        needs = start.needs if isinstance(start, Network) else Needs()
        # An agent can learn to cope with any other option, but not with other observations.
        needs = (needs_of(earlier) if earlier and not is_policy else needs)._replace(
            allows_mismatch=True
        )
        needs.check(view, joins_parts=is_policy)
        theirs = earlier.recipe.settings if earlier else {}
        settings = kind._settings_to_start_from(start, theirs, view)
    steps = start.steps if isinstance(start, Network) else None
    origin = Origin(
        source=source,
        suffix=POLICY_SUFFIX if is_policy else kind.suffix,
        steps=earlier.steps_in_all(earlier.progress["steps"]) if earlier else steps,
        is_same_task=bool(earlier and _is_same_task(earlier, run)),
        settings=settings,
    )
    return origin, start


def _of_run(earlier: Run, run: Run, kind: type[Learner]) -> Network | Path:
    """Its best agent: the learner's own checkpoint where that has more than the policy."""
    is_users = earlier.learner not in BUILT_IN
    is_alike = is_users if run.learner not in BUILT_IN else earlier.learner == run.learner
    checkpoint = earlier.checkpoint(earlier.agent_steps, kind.suffix)
    if is_alike and run.learner != "fast" and checkpoint.exists():
        return checkpoint
    if kind._starts_from_policies and any(earlier.policy_files()):
        network: Network = agent_of(earlier)
        return network.needing(needs_of(earlier))
    if is_alike:
        raise UserError(f"its checkpoint {checkpoint} is missing; choose another run")
    raise UserError(
        f"the learner {class_name(run.learner)} cannot read the weights of "
        f"{class_name(earlier.learner)}; train with that learner, or choose another run"
    )


def _of_file(source: str, kind: type[Learner], env: Any) -> Network | Path:
    suffix = Path(source).suffix.lower()
    if kind._starts_from_policies and (source == "ppo" or suffix == ".npz"):
        return cast(Network, read_agent(source, env))
    if suffix == kind.suffix and Path(source).is_file():
        return Path(source)
    others = 'a run folder, a policy\'s .npz file or "ppo"'
    own = f"a run of this learner, or one of its {kind.suffix} checkpoints"
    raise UserError(f"give {others if kind._starts_from_policies else own}")


def _is_same_task(earlier: Run, run: Run) -> bool:
    tasks = [(x.env_id, x.training_options | {"num_threads": None}) for x in (earlier, run)]
    return tasks[0] == tasks[1] and (not earlier.origin or earlier.origin.is_same_task)
