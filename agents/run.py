"""A training run and its folder."""

import contextlib
import importlib.metadata
import itertools
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from jb_agents.recipe import KEYS, load_recipe
from jb_env.core import files
from jb_env.core.batch import portable_options
from jb_env.core.errors import UserError, require
from jb_env.core.machine import describe_machine
from jb_env.core.options import resolve, whole

VERSION = 1
RUN_FILE, MODEL_FILE, POLICY_FILE = "run.json", "model.zip", "policy.npz"
_PACKAGES = ("jb-env", "gymnasium", "numba", "numpy", "stable-baselines3", "sb3-contrib", "torch")
_ENTRIES = {"env_id": str, "options": dict, "recipe": dict, "seed": int, "progress": dict}


@dataclass
class Run:
    folder: Path
    env_id: str
    options: dict[str, Any]
    recipe: dict[str, Any]
    seed: int
    # steps, seconds, cpu_seconds, the curve of [steps, return, success], a curriculum's difficulty
    progress: dict[str, Any] = field(
        default_factory=lambda: {"steps": 0, "seconds": 0.0, "cpu_seconds": 0.0, "curve": []}
    )

    @classmethod
    def open(cls, folder: files.PathLike) -> "Run":
        with files.reading(Path(folder) / RUN_FILE, "run", VERSION) as document:
            run = cls(Path(folder), **{k: files.entry(document, k, t) for k, t in _ENTRIES.items()})
            run.recipe = resolve(KEYS, run.recipe)
            for key, kind in (("steps", int), ("seconds", float), ("cpu_seconds", float)):
                files.entry(run.progress, key, kind)
            files.entry(run.progress, "curve", list)
        return run

    def has(self, options: Mapping[str, Any]) -> bool:
        """Whether it was started with these portable options, among others."""
        return all(self.options.get(name) == value for name, value in options.items())

    def steps_left(self) -> int:
        left: int = self.recipe["steps"] - self.progress["steps"]
        if left <= 0:
            raise UserError(f"{self.folder} has {self.progress['steps']:,} steps; ask for more")
        return left

    def save(self) -> None:
        document = files.header("run", VERSION) | {key: getattr(self, key) for key in _ENTRIES}
        context = {"versions": _versions(), "machine": describe_machine()}
        files.write_json(self.folder / RUN_FILE, document | context, indent=1)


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
        from jb_agents.rllib import learn_on_ray

        learn_on_ray(run, ray or True, progress=progress)
    elif ray:
        raise UserError('Ray needs a recipe whose algorithm is "rllib"; leave out one or the other')
    else:
        require("stable_baselines3", "train")
        from jb_agents.training import learn

        learn(run, progress=progress)
    return run.folder


def _stored_options(env_id: str, preset: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    portable_options(env_id, preset)
    with contextlib.suppress(UserError):  # The user's options win where the two cannot be mixed.
        return portable_options(env_id, preset | given)
    return portable_options(env_id, given)


def new_folder(env_id: str) -> Path:
    taken = max(_numbered_runs(env_id), default=0)
    paths = (Path("runs") / f"{env_id}-{number}" for number in itertools.count(taken + 1))
    return next(path for path in paths if not path.exists())


def latest_run(env_id: str, options: Mapping[str, Any]) -> Path:
    """The id's last run under runs/ that has these options."""
    wanted = portable_options(env_id, options)
    for _, folder in sorted(_numbered_runs(env_id).items(), reverse=True):
        if (folder / RUN_FILE).exists() and Run.open(folder).has(wanted):
            return folder
    alike = f" with this {' and '.join(wanted)}" if wanted else ""
    raise UserError(f"there is no run of {env_id}{alike} under runs/; give its folder")


def _numbered_runs(env_id: str) -> dict[int, Path]:
    numbers = {path.name.rpartition("-")[2]: path for path in Path("runs").glob(f"{env_id}-*")}
    return {int(number): path for number, path in numbers.items() if number.isdecimal()}


def _versions() -> dict[str, str]:
    versions = {}
    for package in _PACKAGES:
        with contextlib.suppress(importlib.metadata.PackageNotFoundError):
            versions[package] = importlib.metadata.version(package)
    return versions
