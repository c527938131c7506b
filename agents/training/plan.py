"""From the arguments of `train` to a run, new or resumed, and to the backend that trains it."""

import contextlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from jb_agents.training.backend import Backend
from jb_agents.training.context import TrainingContext, Wrapper
from jb_agents.training.learner import Learner, name_of_learner
from jb_agents.training.recipe import misplaced_setting, setting_names
from jb_agents.training.resuming import Request
from jb_agents.training.run import Run
from jb_agents.training.settings import RLlibRecipe
from jb_env.core.make import portable
from jb_env.core.settings import recorded
from jb_env.gamekit.registry import Entry, find
from jb_env.util import files
from jb_env.util.errors import MissingExtraError, UnknownOptionError, UserError, brief, require
from jb_env.util.options import int_range


class Plan(NamedTuple):
    """The checked arguments of a training. Nothing here writes a file."""

    request: Request
    context: TrainingContext
    threads: dict[str, Any]  # `num_threads` changes no result, so it is none of a run's options.

    @classmethod
    def of(
        cls,
        id: str,
        steps: int | None,
        options: Mapping[str, Any],
        *,
        fast: bool = False,
        learner: type[Learner] | str | None = None,
        seed: int | None = None,
        recipe: files.PathLike | None = None,
        settings: Mapping[str, Any] | None = None,
        wrappers: Sequence[Wrapper] = (),
        ray: bool | str = False,
    ) -> "Plan":
        """See `train` for the arguments."""
        entry, given = find(id), dict(options)
        context = TrainingContext.of(wrappers, ray, learner)
        if not isinstance(settings or {}, Mapping):
            raise UserError(
                f'settings must be a dict such as {{"gamma": 0.9}}, not {brief(settings)}'
            )
        overrides = {**(settings or {}), **({} if steps is None else {"steps": steps})}
        threads = {"num_threads": given.pop("num_threads")} if "num_threads" in given else {}
        if context.learner and (fast or ray):
            raise UserError(
                f"learner and {'fast' if fast else 'ray'} each choose a learner; give one"
            )
        _refuse_settings_as_options(entry, given, context)
        seed = None if seed is None else int(int_range(0, 2**32 - 1).check("seed", seed))
        stored = portable(id, given)[1]
        request = Request(entry, stored, fast, seed, recipe, overrides, context.learner)
        return cls(request, context, recorded(threads))

    def new_run(self) -> Run:
        """It has no folder yet."""
        request, context, entry = self.request, self.context, self.request.entry
        if context.ray and not (request.recipe or request.fast):
            request = request._replace(recipe="rllib")
        chosen = request.new_recipe()
        _check_shaping(entry, chosen.shaping)
        options = _under_preset(entry.root.env_id, chosen.env, request.options)
        chosen = msgspec.structs.replace(chosen, env={}, shaping=chosen.shaping | self.threads)
        run = Run(Path(), entry.root.env_id, options, chosen, request.seed or 0)
        run.variant, run.wrappers = entry.base and entry.env_id, context.wrapper_names
        run.learner = name_of_learner(context.learner) if context.learner else None
        return run

    def reopened(self, folder: Path) -> tuple[Run, TrainingContext]:
        """The stored run with the steps that are asked for, and the context with its learner."""
        run, entry = Run.open(folder), self.request.entry
        if run.env_id != entry.root.env_id:
            raise UserError(
                f"{folder} is a run of {run.name}, not {entry.env_id}; resume it as that"
            )
        run.recipe, kind = self.request.resumed(run)
        run.recipe.shaping |= self.threads
        self.context.check_resumes(run)
        return run, self.context._replace(learner=kind)


def backend_for(run: Run, context: TrainingContext) -> contextlib.AbstractContextManager[Backend]:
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
