"""`train`: starts or resumes a run, and hands it to its learner."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec

from jb_agents.training.backend import Backend
from jb_agents.training.context import TrainingContext, Wrapper
from jb_agents.training.learner import Learner, name_of_learner
from jb_agents.training.recipe import misplaced_setting, setting_names
from jb_agents.training.resuming import Request
from jb_agents.training.run import Run, claimed, latest_run, locked
from jb_agents.training.settings import RLlibRecipe
from jb_agents.training.trainer import Trainer
from jb_env.core.make import portable
from jb_env.core.settings import recorded
from jb_env.gamekit.registry import Entry, find
from jb_env.util import files
from jb_env.util.errors import MissingExtraError, UnknownOptionError, UserError, brief, require
from jb_env.util.options import int_range


def train(
    id: str,
    steps: int | None = None,
    *,
    fast: bool = False,
    learner: type[Learner] | str | None = None,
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

    `fast` trains with our own PPO on NumPy, which needs no torch, and `learner` with a subclass
    of `Learner`, which may also be named as "file.py:name". `settings` override the recipe,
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
        learner=learner,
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
    learner: type[Learner] | str | None = None,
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
    context = TrainingContext.of(wrappers, ray, learner)
    if not isinstance(settings or {}, Mapping):
        raise UserError(f'settings must be a dict such as {{"gamma": 0.9}}, not {brief(settings)}')
    overrides = {**(settings or {}), **({} if steps is None else {"steps": steps})}
    # It changes no result, so it is not one of the run's options.
    threads = recorded({"num_threads": given.pop("num_threads")} if "num_threads" in given else {})
    if fast and ray:
        raise UserError("the fast learner runs on one machine; leave out either fast or ray")
    if context.learner and (fast or ray):
        raise UserError(f"learner and {'fast' if fast else 'ray'} each choose a learner; give one")
    _refuse_settings_as_options(entry, given, context)
    env_id, stored = portable(id, given)
    seed = None if seed is None else int(int_range(0, 2**32 - 1).check("seed", seed))
    request = Request(entry, stored, fast, seed, recipe, overrides, context.learner)
    if resume:
        found = Path(folder or latest_run(entry.env_id, stored, request.matches))
        Run.open(found)
        with locked(found):
            run = Run.open(found)
            if run.env_id != env_id:
                raise UserError(
                    f"{found} is a run of {run.name}, not {entry.env_id}; resume it as that"
                )
            run.recipe, kind = request.resumed(run)
            run.recipe.shaping |= threads
            context.check_resumes(run)
            with _backend_for(run, context._replace(learner=kind)) as backend:
                trainer = Trainer(run, backend)
                trainer.resume()
                yield trainer
        return
    chosen = request._replace(recipe=recipe or ("rllib" if ray else None)).new_recipe()
    _check_shaping(entry, chosen.shaping)
    stored = _under_preset(env_id, chosen.env, stored)
    chosen = msgspec.structs.replace(chosen, env={}, shaping=chosen.shaping | threads)
    run = Run(Path(), env_id, stored, chosen, seed or 0)
    run.variant, run.wrappers = entry.base and entry.env_id, context.wrapper_names
    run.learner = name_of_learner(context.learner) if context.learner else None
    # The learner comes first, so that refused settings leave no folder behind.
    with (
        _backend_for(run, context) as backend,
        claimed(Path(folder) if folder else None, run.name) as run.folder,
    ):
        yield Trainer(run, backend)


def _backend_for(run: Run, context: TrainingContext) -> contextlib.AbstractContextManager[Backend]:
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
    backend: contextlib.AbstractContextManager[Backend] = start(run, context)
    return backend


def _refuse_settings_as_options(
    entry: Entry, given: Mapping[str, Any], context: TrainingContext
) -> None:
    names = {*setting_names(), *(context.learner.defaults if context.learner else ())}
    names -= {option.name for option in entry.options}
    for name in (name for name in given if name in names):
        raise UnknownOptionError(misplaced_setting(name, given[name]))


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
