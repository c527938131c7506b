"""`train`: starts or resumes a run or a group of runs, and hands it to its learner."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from jb_agents.training.context import Wrapper
from jb_agents.training.groups import Group
from jb_agents.training.learner import Learner
from jb_agents.training.opening_groups import open_group
from jb_agents.training.plan import Plan, backend_for
from jb_agents.training.run import Run, claimed, latest_run, locked
from jb_agents.training.seed_folders import seeds_in
from jb_agents.training.trainer import Trainer
from jb_agents.training.watching import check_watchable, watching_training
from jb_env.util import files
from jb_env.util.errors import UserError


def train(
    id: str,
    steps: int | None = None,
    *,
    fast: bool = False,
    learner: type[Learner] | str | None = None,
    seed: int | None = None,
    seeds: int | None = None,
    folder: files.PathLike | None = None,
    resume: bool = False,
    recipe: files.PathLike | None = None,
    settings: Mapping[str, Any] | None = None,
    wrappers: Sequence[Wrapper] = (),
    ray: bool | str = False,
    progress: bool = True,
    watch: bool = False,
    **options: Any,
) -> Path:
    """Train an agent, or one for each of several seeds. Ctrl-C saves what there is.

    Args:
        id: The env id.
        steps: The env steps of a run in all; by default the recipe's.
        fast: Whether to train with our own PPO on NumPy, which needs no torch.
        learner: A subclass of `Learner` to train with, or its name as "file.py:name".
        seed: The training seed, or with `seeds` the first one; 0 by default.
        seeds: How many seeds to train, on all cores. Each gets a run of its own, "seed-N" in the
            folder. If some fail, the others are finished before the error is raised.
        folder: Where to train; by default a new folder under runs/.
        resume: Whether to take `folder`, or else the id's latest training, on to its end.
        recipe: A recipe's name or .toml file; by default the id's own.
        settings: Changes to the recipe, such as {"gamma": 0.9}.
        wrappers: Each takes a Gymnasium vector env and returns it wrapped. They apply to training
            only, and not to the learning curve or to scoring.
        ray: True for a local Ray, or a cluster's address. With `fast` and `seeds`, it spreads the
            runs over the cluster. Otherwise RLlib trains.
        progress: Whether to show a progress bar.
        watch: With `fast`, whether to see the agent play beside its learning curve: in a window
            from a script, and in the cell in a notebook. It does not change the result.
        **options: Env options.

    Returns:
        The folder. Give a run's to `load` or `evaluate`, and that of several seeds to `compare`.

    Example:
        >>> run = jb_agents.train("JB-Ice-v0", fast=True)
        >>> jb_agents.compare(jb_agents.train("JB-Ice-v0", fast=True, seeds=5))
    """
    with training(
        id,
        steps,
        options,
        fast=fast,
        learner=learner,
        seed=seed,
        seeds=seeds,
        folder=folder,
        resume=resume,
        recipe=recipe,
        settings=settings,
        wrappers=wrappers,
        ray=ray,
        is_watched=watch,
    ) as trainer:
        if isinstance(trainer, Group):
            trainer.train(progress=progress)
        else:
            with watching_training(trainer.run, live=watch) as trainer.watcher:
                trainer.train(progress=progress)
    return folder_of(trainer)


def folder_of(trainer: Trainer | Group) -> Path:
    return trainer.folder if isinstance(trainer, Group) else trainer.run.folder


@contextlib.contextmanager
def training(
    id: str,
    steps: int | None,
    options: Mapping[str, Any],
    *,
    seeds: int | None = None,
    folder: files.PathLike | None = None,
    resume: bool = False,
    is_watched: bool = False,
    **arguments: Any,
) -> Iterator[Trainer | Group]:
    """A trainer or a group that is ready to train, in a locked folder. See `train`."""
    plan, place = Plan.of(id, steps, options, **arguments), Path(folder) if folder else None
    request = plan.request
    if seeds is not None or (resume and place and seeds_in(place)):
        if is_watched:
            raise UserError("one run can be watched at a time; leave out either watch or seeds")
        with contextlib.ExitStack() as locks:
            yield open_group(plan, seeds, place, resume, locks)
    elif request.fast and plan.context.ray:
        raise UserError("one run of the fast learner uses one core; add seeds, or leave out ray")
    elif resume:
        place = place or latest_run(request.entry.env_id, request.options, request.matches)
        Run.open(place)
        with locked(place):
            run, context = plan.reopened(place)
            with backend_for(run, context) as backend:
                trainer = Trainer(run, backend)
                trainer.resume()
                yield trainer
    else:
        run = plan.new_run()
        if is_watched:
            check_watchable(run)
        # The learner comes first, so that refused settings leave no folder behind.
        with backend_for(run, plan.context) as backend, claimed(place, run.name) as run.folder:
            yield Trainer(run, backend)
