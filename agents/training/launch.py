"""`train`: starts or resumes a run, and hands it to its learner."""

import contextlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from jb_agents.training.recipe import KEYS, load_recipe, whole_numbers
from jb_agents.training.run import Run, claimed, latest_run, locked
from jb_agents.training.trainer import Learner, Trainer
from jb_env.core.make import portable_options
from jb_env.gamekit.registry import find
from jb_env.util import files
from jb_env.util.errors import MissingExtraError, UserError, brief, require
from jb_env.util.options import resolve, whole


def train(
    id: str,
    steps: int | None = None,
    *,
    fast: bool = False,
    seed: int | None = None,
    folder: files.PathLike | None = None,
    resume: bool = False,
    recipe: files.PathLike | None = None,
    settings: Mapping[str, Any] | None = None,
    ray: bool | str = False,
    progress: bool = True,
    **options: Any,
) -> Path:
    """Train an agent and return its run folder, for `load`.

    `fast` trains with our own PPO on NumPy, which needs no torch. `settings` override the recipe,
    and `options` go to the env. Ctrl-C saves the run, and `resume=True` takes `folder` (by default
    the id's latest run) on to `steps` in all. With `ray`, RLlib trains: on a local Ray for True,
    or on the cluster at an address.
    """
    with training(
        id,
        steps,
        options,
        fast=fast,
        seed=seed,
        folder=folder,
        resume=resume,
        recipe=recipe,
        settings=settings,
        ray=ray,
    ) as trainer:
        trainer.train(progress=progress)
    return trainer.run.folder


@contextlib.contextmanager
def training(
    id: str,
    steps: int | None,
    options: Mapping[str, Any],
    *,
    fast: bool = False,
    seed: int | None = None,
    folder: files.PathLike | None = None,
    resume: bool = False,
    recipe: files.PathLike | None = None,
    settings: Mapping[str, Any] | None = None,
    ray: bool | str = False,
) -> Iterator[Trainer]:
    """A trainer that is ready to train, in a locked folder. See `train` for the arguments."""
    env_id, given = find(id).env_id, dict(options)
    more = whole_numbers({} if steps is None else {"steps": steps})
    # It changes no result, so it is not one of the run's options.
    threads = {"num_threads": given.pop("num_threads")} if "num_threads" in given else {}
    if fast and ray:
        raise UserError("the fast learner runs on one machine; leave out either fast or ray")
    if resume:
        found = Path(folder or latest_run(env_id, given))
        Run.open(found)
        with locked(found):
            run = Run.open(found)
            if run.env_id != env_id:
                raise UserError(
                    f"{found} is a run of {run.env_id}, not {env_id}; resume it as that"
                )
            is_same = run.has(portable_options(env_id, given))
            changes_learner = fast and run.recipe["algorithm"] != "fast"
            if seed is not None or recipe or settings or changes_learner or not is_same:
                raise UserError(
                    "a resumed run keeps its learner, seed, recipe and options; change only steps"
                )
            run.recipe = resolve(KEYS, run.recipe | more)
            with _learner_for(run, ray) as learner:
                trainer = Trainer(run, learner)
                trainer.resume()
                yield trainer
        return
    name, overrides = recipe or ("rllib" if ray else None), {**(settings or {}), **more}
    has_users_level = given.get("level") is not None
    chosen = load_recipe(env_id, name, overrides, fast=fast, has_users_level=has_users_level)
    _check_shaping(env_id, chosen["shaping"])
    chosen["shaping"] = chosen["shaping"] | threads
    stored = _stored_options(env_id, chosen.pop("env"), given)
    run = Run(Path(), env_id, stored, chosen, whole(0, 2**32 - 1).check("seed", seed or 0))
    # The learner comes first, so that refused settings leave no folder behind.
    with (
        _learner_for(run, ray) as learner,
        claimed(Path(folder) if folder else None, env_id) as run.folder,
    ):
        yield Trainer(run, learner)


def _learner_for(run: Run, ray: bool | str) -> contextlib.AbstractContextManager[Learner]:
    algorithm = run.recipe["algorithm"]
    if algorithm == "rllib":
        require("ray", "ray")
        from jb_agents.training.rllib import rllib_learner

        return rllib_learner(run, ray or True)
    if ray:
        raise UserError('Ray needs a recipe whose algorithm is "rllib"; leave out one or the other')
    if algorithm == "fast":
        from jb_agents.training.fast.learner import fast_learner

        return fast_learner(run)
    try:
        require("stable_baselines3", "train")
    except MissingExtraError as error:
        raise MissingExtraError(f"add --fast, or install the train extra. {error}") from None
    from jb_agents.training.sb3 import sb3_learner

    return sb3_learner(run)


def _check_shaping(env_id: str, shaping: Mapping[str, Any]) -> None:
    known = [option.name for option in find(env_id).options] + ["max_episode_steps", "num_threads"]
    if unknown := [name for name in shaping if name not in known]:
        raise UserError(
            f"the recipe's shaping sets {brief(unknown[0])}, which is no option of {env_id}; "
            f"choose a recipe for this id, or an id for this recipe"
        )


def _stored_options(env_id: str, preset: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    portable_options(env_id, preset)
    with contextlib.suppress(UserError):  # The user's options win where the two cannot be mixed.
        return portable_options(env_id, preset | given)
    return portable_options(env_id, given)
