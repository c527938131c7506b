"""`train`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from jb_agents.api.watching import train_and_show
from jb_agents.learner import Learner
from jb_agents.training.launch import training
from jb_agents.training.wrapping import Wrapper
from jb_env.util import files


def train(
    id: str,
    steps: int | None = None,
    *,
    learner: type[Learner] | str | None = None,
    fast: bool = False,
    seed: int | None = None,
    seeds: int | None = None,
    sweep: Mapping[str, Sequence[Any]] | None = None,
    folder: files.PathLike | None = None,
    resume: bool = False,
    trust: bool = False,
    recipe: files.PathLike | None = None,
    settings: Mapping[str, Any] | None = None,
    start_from: files.PathLike | None = None,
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
        learner: "fast" (our own PPO, which needs no torch), "sb3", "dqn" or "rllib"; or a
            subclass of `Learner`, or its name as "file.py:name". By default it is the learner
            that `recipe` is for, or else "fast".
        fast: Short for `learner="fast"`.
        seed: The training seed, or with `seeds` the first one; 0 by default.
        seeds: How many seeds to train, on all cores. Each gets a run of its own, "seed-N" in the
            folder. If some fail, the others are finished before the error is raised.
        sweep: The values to try of some settings or env options, such as {"gamma": [0.9, 0.99]}.
            Every combination is trained with each seed. A run that fails only gives a warning.
        folder: Where to train; by default a new folder under runs/.
        resume: Whether to take `folder`, or else the id's latest training, on to its end.
        trust: Whether to resume an RLlib run, whose checkpoints are pickles that can run code.
        recipe: A recipe's name or .toml file; by default the id's, its base's or its game's.
        settings: Changes to the recipe, such as {"gamma": 0.9}.
        start_from: A run, a policy file or "ppo", whose agent the new run begins with. It decides
            the shape of the network and the observations, and the levels and rules may be others.
        wrappers: Each takes a Gymnasium vector env and returns it wrapped. They apply to training
            only, so they may change rewards and episodes, but not observations or actions.
        ray: Where to train: True for a local Ray, or a cluster's address.
        progress: Whether to name the recipe, and to show a progress bar.
        watch: Whether to see the agent play beside its learning curve: in a window from a
            script, and in the cell in a notebook. It does not change the result.
        **options: Env options.

    Returns:
        The folder. Give a run's to `load` or `evaluate`, and any other to `compare`.

    Example:
        >>> run = jb_agents.train("JB-Ice-v0")
        >>> tuned = jb_agents.train("JB-Sky-v0", 100_000, start_from=run)
        >>> jb_agents.compare(jb_agents.train("JB-Ice-v0", seeds=5))
    """
    with training(
        id,
        steps,
        options,
        fast=fast,
        learner=learner,
        seed=seed,
        seeds=seeds,
        sweep=sweep,
        folder=folder,
        resume=resume,
        trust=trust,
        recipe=recipe,
        settings=settings,
        start_from=start_from,
        wrappers=wrappers,
        ray=ray,
        is_watched=watch,
    ) as trainer:
        train_and_show(trainer, progress=progress, live=watch)
    return trainer.folder
