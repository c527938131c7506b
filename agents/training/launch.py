"""`train`: starts or resumes a run, and hands it to its learner."""

import contextlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jb_agents.training.recipe import KEYS, load_recipe
from jb_agents.training.run import Run, latest_run, new_folder
from jb_env.core.make import portable_options
from jb_env.util import files
from jb_env.util.errors import UserError, require
from jb_env.util.options import resolve, whole


def train(
    id: str,
    steps: int | None = None,
    *,
    seed: int | None = None,
    folder: files.PathLike | None = None,
    resume: bool = False,
    recipe: files.PathLike | None = None,
    settings: Mapping[str, Any] | None = None,
    ray: bool | str = False,
    progress: bool = True,
    **options: Any,
) -> Path:
    """Train an agent with Stable-Baselines3 and return its run folder, for `load`.

    `settings` override the recipe, and `options` go to the env. Ctrl-C saves the run, and
    `resume=True` takes `folder` (by default the id's latest run) on to `steps` in all.
    With `ray`, RLlib trains instead: on a local Ray for True, or on the cluster at an address.
    """
    if resume:
        run = Run.open(folder or latest_run(id, options))
        if run.env_id != id:
            raise UserError(f"{run.folder} is a run of {run.env_id}, not {id}; resume it as that")
        if seed is not None or recipe or settings or not run.has(portable_options(id, options)):
            raise UserError("a resumed run keeps its seed, recipe and options; change only steps")
        if steps is not None:
            run.recipe = resolve(KEYS, run.recipe | {"steps": steps})
    else:
        overrides = dict(settings or {}) | ({} if steps is None else {"steps": steps})
        chosen = load_recipe(id, recipe or ("rllib" if ray else None), overrides)
        seed = whole(0, 2**32 - 1).check("seed", seed or 0)
        target = Path(folder) if folder else new_folder(id)
        if target.exists() and (not target.is_dir() or any(target.iterdir())):
            raise UserError(f"{target} already exists; resume it, or choose another folder")
        if "num_threads" in options:  # It changes no result, and a single env would refuse it.
            chosen["shaping"] = chosen["shaping"] | {"num_threads": options.pop("num_threads")}
        run = Run(target, id, _stored_options(id, chosen.pop("env"), options), chosen, seed)
    if run.recipe["algorithm"] == "rllib":
        require("ray", "ray")
        from jb_agents.training.rllib import learn_on_ray

        learn_on_ray(run, ray or True, progress=progress)
    elif ray:
        raise UserError('Ray needs a recipe whose algorithm is "rllib"; leave out one or the other')
    else:
        require("stable_baselines3", "train")
        from jb_agents.training.sb3 import learn

        learn(run, progress=progress)
    return run.folder


def _stored_options(env_id: str, preset: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    portable_options(env_id, preset)
    with contextlib.suppress(UserError):  # The user's options win where the two cannot be mixed.
        return portable_options(env_id, preset | given)
    return portable_options(env_id, given)
