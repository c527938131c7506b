"""`train`: starts or resumes a run, and hands it to its learner."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec

from jb_agents.training.context import TrainingContext, Wrapper
from jb_agents.training.recipe import decode_recipe, load_recipe
from jb_agents.training.run import Run, claimed, latest_run, locked
from jb_agents.training.settings import FastRecipe, RLlibRecipe
from jb_agents.training.trainer import Learner, Trainer
from jb_env.core.make import portable
from jb_env.core.settings import recorded
from jb_env.gamekit.registry import Entry, find
from jb_env.util import files
from jb_env.util.errors import MissingExtraError, UserError, brief, require
from jb_env.util.options import int_range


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
    wrappers: Sequence[Wrapper] = (),
    ray: bool | str = False,
    progress: bool = True,
    **options: Any,
) -> Path:
    """Train an agent and return its run folder, for `load`.

    `fast` trains with our own PPO on NumPy, which needs no torch. `settings` override the recipe,
    and `options` go to the env. Ctrl-C saves the run, and `resume=True` takes `folder` (by default
    the id's latest run) on to `steps` in all. With `ray`, RLlib trains: on a local Ray for True,
    or on the cluster at an address. Each of `wrappers` takes a Gymnasium vector env and returns
    it wrapped; they apply to training only, and not to the learning curve or to scoring.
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
        wrappers=wrappers,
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
    wrappers: Sequence[Wrapper] = (),
    ray: bool | str = False,
) -> Iterator[Trainer]:
    """A trainer that is ready to train, in a locked folder. See `train` for the arguments."""
    entry, given = find(id), dict(options)
    more = {} if steps is None else {"steps": steps}
    # It changes no result, so it is not one of the run's options.
    threads = {"num_threads": given.pop("num_threads")} if "num_threads" in given else {}
    if fast and ray:
        raise UserError("the fast learner runs on one machine; leave out either fast or ray")
    (env_id, stored), context = portable(id, given), TrainingContext.of(wrappers, ray)
    if resume:
        found = Path(folder or latest_run(entry.env_id, stored))
        Run.open(found)
        with locked(found):
            run = Run.open(found)
            if run.env_id != env_id:
                raise UserError(
                    f"{found} is a run of {run.name}, not {entry.env_id}; resume it as that"
                )
            changes_learner = fast and not isinstance(run.recipe, FastRecipe)
            if seed is not None or recipe or settings or changes_learner or not run.has(stored):
                raise UserError(
                    "a resumed run keeps its learner, seed, recipe and options; change only steps"
                )
            context.check_resumes(run)
            run.recipe = decode_recipe(msgspec.to_builtins(run.recipe) | recorded(more))
            with _learner_for(run, context) as learner:
                trainer = Trainer(run, learner)
                trainer.resume()
                yield trainer
        return
    name, overrides = recipe or ("rllib" if ray else None), {**(settings or {}), **more}
    chosen = load_recipe(entry, name, overrides, fast=fast, has_users_level="level" in stored)
    _check_shaping(entry, chosen.shaping)
    stored = _under_preset(env_id, chosen.env, stored)
    chosen = msgspec.structs.replace(chosen, env={}, shaping=chosen.shaping | threads)
    run = Run(Path(), env_id, stored, chosen, int_range(0, 2**32 - 1).check("seed", seed or 0))
    run.variant, run.wrappers = entry.base and entry.env_id, context.wrapper_names
    # The learner comes first, so that refused settings leave no folder behind.
    with (
        _learner_for(run, context) as learner,
        claimed(Path(folder) if folder else None, run.name) as run.folder,
    ):
        yield Trainer(run, learner)


def _learner_for(run: Run, context: TrainingContext) -> contextlib.AbstractContextManager[Learner]:
    recipe = run.recipe
    if context.ray and not isinstance(recipe, RLlibRecipe):
        raise UserError('Ray needs a recipe whose algorithm is "rllib"; leave out one or the other')
    module, function = recipe.learner.split(":")
    try:
        start = getattr(require(module, recipe.extra), function)
    except MissingExtraError as error:
        raise MissingExtraError(
            f"add --fast, or install the {recipe.extra} extra. {error}"
        ) from None
    learner: contextlib.AbstractContextManager[Learner] = start(run, context)
    return learner


def _check_shaping(entry: Entry, shaping: Mapping[str, Any]) -> None:
    known = [option.name for option in entry.options] + ["max_episode_steps", "num_threads"]
    if unknown := [name for name in shaping if name not in known]:
        raise UserError(
            f"the recipe's shaping sets {brief(unknown[0])}, which is no option of {entry.env_id}; "
            f"choose a recipe for this id, or an id for this recipe"
        )


def _under_preset(env_id: str, preset: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """The user's options on top of a recipe's, or alone where the two cannot be mixed."""
    portable(env_id, preset)
    with contextlib.suppress(UserError):
        return portable(env_id, preset | given)[1]
    return given
