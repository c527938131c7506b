"""From the arguments of `train` to a run, new or resumed."""

import contextlib
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from jb_agents.learner import Learner
from jb_agents.learners import BUILT_IN, read_learner
from jb_agents.networks.needs import interface_names
from jb_agents.policies.observing import options_for
from jb_agents.recipes.loading import refuse_settings_as_options
from jb_agents.runs.run import Run
from jb_agents.runs.side_jobs import warn
from jb_agents.training.context import TrainingContext
from jb_agents.training.origins import find_origin, starting_from
from jb_agents.training.resuming import Request
from jb_agents.training.wrapping import Wrapper
from jb_env.core.make import portable
from jb_env.core.settings import recorded, unused_options
from jb_env.gamekit.registry import Entry, find
from jb_env.util import files
from jb_env.util.errors import UserError, brief
from jb_env.util.options import FLAG, int_range


class Plan(NamedTuple):
    """The checked arguments of a training. Nothing here writes a file."""

    request: Request
    context: TrainingContext
    threads: dict[str, Any]  # `num_threads` changes no result, so it is none of a run's options.
    trust: bool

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
        start_from: files.PathLike | None = None,
        wrappers: Sequence[Wrapper] = (),
        ray: bool | str = False,
        trust: bool = False,
    ) -> "Plan":
        """See `train` for the arguments."""
        entry, given = find(id), dict(options)
        if fast and learner not in (None, "fast"):
            raise UserError('fast is short for the learner "fast"; give either fast or learner')
        chosen = "fast" if fast else None if learner is None else read_learner(learner)
        context = TrainingContext.of(wrappers, ray, chosen)
        if not isinstance(settings or {}, Mapping):
            raise UserError(
                f'settings must be a dict such as {{"gamma": 0.9}}, not {brief(settings)}'
            )
        overrides = {**(settings or {}), **({} if steps is None else {"steps": steps})}
        threads = {"num_threads": given.pop("num_threads")} if "num_threads" in given else {}
        refuse_settings_as_options(entry, given, getattr(chosen, "defaults", ()))
        seed = None if seed is None else int(int_range(0, 2**32 - 1).check("seed", seed))
        stored = portable(id, given)[1]
        if not isinstance(start_from, str | os.PathLike | None) or start_from == "":
            raise UserError(f'start_from must be a path or "ppo", not {brief(start_from)}')
        source = None if start_from is None else os.fspath(start_from)
        request = Request(entry, stored, chosen, seed, recipe, overrides, source, tuple(given))
        return cls(request, context, recorded(threads), FLAG.check("trust", trust))

    def new_run(self) -> Run:
        """It has no folder yet."""
        request = self.request
        run = self._fine_tuning(request.source) if request.source else self._run_for(request)
        run.code = self.context.describe_code(run)
        return run

    def _fine_tuning(self, source: str) -> Run:
        request = self.request
        with starting_from(source):
            options = options_for(source, request.entry.env_id, request.options)
        plain = self._run_for(request := request._replace(options=options))
        with starting_from(source):
            origin, start = find_origin(source, plain, self.context.class_for(plain))
            run = self._run_for(request.inheriting(origin))
            asked, usual = run.recipe.by_name(), plain.recipe.by_name()
            for name, value in origin.settings.items():
                if asked[name] != value:
                    raise UserError(
                        f"its network needs {name}={brief(value)}, not {brief(asked[name])}; "
                        f"leave out that setting"
                    )
                if request.recipe and usual.get(name, value) != value:
                    warn(f"{name}={brief(value)} comes from {source}, in place of the recipe's")
        run.origin, run.start = origin, start
        return run

    def _run_for(self, request: Request) -> Run:
        context, entry, chosen = self.context, request.entry, request.new_recipe()
        _check_shaping(entry, chosen.shaping)
        options = _under_preset(entry.root.env_id, chosen.env, request.options)
        options = _users_defaults(entry.root, options) | options
        chosen = msgspec.structs.replace(chosen, env={}, shaping=chosen.shaping | self.threads)
        run = Run(Path(), entry.root.env_id, options, chosen, request.seed or 0)
        run.variant, run.wrappers = entry.base and entry.env_id, context.wrapper_names
        return run

    def reopened(self, folder: Path) -> tuple[Run, TrainingContext]:
        """The stored run with the steps that are asked for, and the context with its learner."""
        run, entry = Run.open(folder), self.request.entry
        if run.env_id != entry.root.env_id:
            raise UserError(
                f"{folder} is a run of {run.name}, not {entry.env_id}; resume it as that"
            )
        run.recipe, kind = self.request.resumed(run)
        run.recipe.shaping = run.recipe.shaping | self.threads
        if kind._uses_ray and not self.trust:
            raise UserError(
                f"RLlib's checkpoints are pickles, so resuming {folder} runs any code in them. If "
                f"you made this run or trust its maker, add --trust, or trust=True in Python"
            )
        _say_kept_options(run, self.request)
        context = self.context._replace(own_learner=None if run.learner in BUILT_IN else kind)
        run.code = context.resumed_code(run)
        return run, context


def _users_defaults(entry: Entry, given: Mapping[str, Any]) -> dict[str, Any]:
    """A user may change her game's defaults, so a run spells them out."""
    if isinstance(entry.game_path, str):
        return {}
    defaults = {each.name: each.default for each in entry.options}
    names = {*(each.name for each in entry.game.options), *entry.defaults}
    names -= unused_options(entry, defaults | dict(given)).keys()
    own = {name: value for name, value in defaults.items() if name in names}
    if (limit := entry.default_limit(given)) and not entry.game.has_time_limit:
        own["max_episode_steps"] = limit
    return recorded(own)


def _say_kept_options(run: Run, request: Request) -> None:
    """The user may have changed her id since, and expect the run to follow."""
    entry = request.entry
    if isinstance(entry.game_path, str) and not entry.base:
        return
    usual = {each.name: each.default for each in entry.options}
    usual = recorded(usual | {"max_episode_steps": entry.default_limit(run.options)})
    kept = [
        "its own levels" if name == "level" else f"{name}={brief(value)}"
        for name, value in run.options.items()
        if name not in request.options and usual.get(name) != value
    ]
    if kept:
        warn(
            f"{run.folder} goes on with {', '.join(kept)}, as it began, although {entry.env_id} "
            f"does not have that now; for other options, start a new run"
        )


def _check_shaping(entry: Entry, shaping: Mapping[str, Any]) -> None:
    known = [option.name for option in entry.options] + ["max_episode_steps", "num_threads"]
    if unknown := [name for name in shaping if name not in known]:
        raise UserError(
            f"the recipe's shaping sets {brief(unknown[0])}, which is no option of {entry.env_id}; "
            f"choose a recipe for this id, or an id for this recipe"
        )
    for name in filter(shaping.__contains__, interface_names(entry.game)):
        raise UserError(
            f"shaping is for training only, but the agent needs the same {name} when it is "
            f"scored; give {name} as an env option, with -O on the command line"
        )


def _under_preset(env_id: str, preset: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """The user's options on top of a recipe's, or alone where the two cannot be mixed."""
    portable(env_id, preset)
    with contextlib.suppress(UserError):
        return portable(env_id, preset | given)[1]
    return given
