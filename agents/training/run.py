"""A training run and its folder, which every learner shares.

Each file is replaced atomically. A save writes a checkpoint and then `run.json`, so whatever
`run.json` names is whole. The copies that users open come last.
"""

import contextlib
import csv
import functools
import importlib.metadata
import os
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import msgspec

from jb_agents.training.recipe import decode_recipe
from jb_agents.training.settings import Recipe
from jb_agents.training.side_jobs import warn
from jb_env.gamekit.level import gather
from jb_env.gamekit.registry import lookup
from jb_env.util import documents, files
from jb_env.util.errors import FormatError, UserError
from jb_env.util.machine import describe_machine

# Version 3 added `variant`, `wrappers`, `learner`, the diagnostics and a curve point's last two
# entries. Its recipe holds only its own learner's keys, and its shaping wins over the options.
VERSION = 3
RUN_FILE, MODEL_FILE, POLICY_FILE, CURVE_FILE = "run.json", "model.zip", "policy.npz", "curve.csv"
DIAGNOSTICS_FILE, TRAINING_RETURN = "diagnostics.csv", "training_return"
HISTORY_FILE = "checkpoints/history.json"  # a run.json that is written before each checkpoint
GREEDY, TRAINING = "greedy", "training"
SEED_RUNS = f"seed-*/{RUN_FILE}"  # within the folder of a training with several seeds
_LOCK_FILE = ".lock"
_PACKAGES = ("jb-env", "gymnasium", "numba", "numpy", "stable-baselines3", "sb3-contrib", "torch")


class _Stored(msgspec.Struct):
    env_id: str
    options: dict[str, Any]
    recipe: dict[str, Any]
    seed: Annotated[int, msgspec.Meta(ge=0, lt=2**32)]
    progress: dict[str, Any]
    variant: str | None = None
    wrappers: list[str] = []
    learner: str | None = None


_Steps = Annotated[int, msgspec.Meta(ge=0, lt=2**53)]


class CurvePoint(NamedTuple):
    steps: _Steps
    mean_return: float
    success: float | None
    cpu_seconds: float | None = None  # of learning so far, without the time that the curve took
    episodes: str | None = None  # GREEDY ones that were played for the curve, or those of TRAINING


class _Progress(msgspec.Struct):
    steps: _Steps
    seconds: float
    cpu_seconds: float
    curve: list[CurvePoint]
    curve_cpu_seconds: float = 0  # the part of `cpu_seconds` that playing the curve took
    diagnostics: list[dict[str, float]] = []  # Each row has its "steps".
    difficulty: Annotated[float, msgspec.Meta(ge=0, le=1)] = 0  # of a DifficultyRamp


@dataclass
class Run:
    folder: Path
    env_id: str
    options: dict[str, Any]
    recipe: Recipe
    seed: int
    progress: dict[str, Any] = field(
        default_factory=lambda: {"steps": 0, "seconds": 0.0, "cpu_seconds": 0.0, "curve": []}
    )
    variant: str | None = None  # the id that it was started with, if `env_id` is that id's base
    wrappers: list[str] = field(default_factory=list)  # their names
    learner: str | None = None  # a user's, as "file:Class"

    @classmethod
    def open(cls, folder: files.PathLike, name: str = RUN_FILE) -> "Run":
        if not Path(folder, RUN_FILE).exists() and (seeds := sorted(Path(folder).glob(SEED_RUNS))):
            raise UserError(
                f"{folder} holds a run for each seed; give one of them, such as "
                f"{seeds[0].parent}, or score them all with compare"
            )
        with documents.reading(Path(folder) / name, "run", VERSION) as document:
            stored = documents.convert(document, _Stored)
            documents.convert(stored.progress, _Progress)
            is_old = document["version"] < 3
            recipe = _old_recipe(stored) if is_old else decode_recipe(stored.recipe)
            if (recipe.algorithm == "own") != bool(stored.learner):
                raise FormatError("the run is damaged: its recipe does not fit its learner")
            if not all("steps" in row for row in stored.progress.get("diagnostics", ())):
                raise FormatError("the run is damaged: a row of its diagnostics has no steps")
        fields: dict[str, Any] = msgspec.structs.asdict(stored) | {"recipe": recipe}
        return cls(Path(folder), **fields)

    @property
    def name(self) -> str:
        """The id as its user knows it."""
        return self.variant or self.env_id

    @property
    def training_options(self) -> dict[str, Any]:
        """The options of the envs that it learns in."""
        shaping = self.recipe.shaping
        if "level" in self.options:  # The recipe's generator has no say on a user's levels.
            unused = {option.name for option in lookup(self.env_id).generator_options}
            shaping = {name: value for name, value in shaping.items() if name not in unused}
        if self.recipe.level_replay is not None and lookup(self.env_id).game.levels_form_run:
            return {"level_order": "random", **self.options, **shaping}
        return {**self.options, **shaping}

    @property
    def learner_settings(self) -> dict[str, Any]:
        """The recipe's numbers and its learner's table, in one dict."""
        values: dict[str, Any] = msgspec.to_builtins(self.recipe)
        shared = ("steps", "n_envs", "learning_rate", "anneal")
        return {key: values[key] for key in shared if key in values} | dict(
            values[self.recipe.arguments]
        )

    @property
    def curve(self) -> list[CurvePoint]:
        """The learning curve. Before version 3, only the fast learner played greedy episodes."""
        episodes = GREEDY if self.recipe.algorithm == "fast" else TRAINING
        points = (CurvePoint(*point) for point in self.progress["curve"])
        return [point._replace(episodes=point.episodes or episodes) for point in points]

    @property
    def diagnostics(self) -> list[dict[str, float]]:
        return list(self.progress.get("diagnostics", ()))

    def forget_after(self, steps: int) -> None:
        self.progress["curve"] = [each for each in self.progress["curve"] if each[0] <= steps]
        self.progress["diagnostics"] = [row for row in self.diagnostics if row["steps"] <= steps]

    def has(self, options: Mapping[str, Any]) -> bool:
        """Whether it was started with these portable options, among others."""
        own, given = dict(self.options), dict(options)
        for each in (own, given) if "level" in own and "level" in given else ():
            each["level"] = gather(lookup(self.env_id).game.level_type, each["level"])
        return all(own.get(name) == value for name, value in given.items())

    def checkpoint(self, steps: int, suffix: str) -> Path:
        return self.folder / "checkpoints" / f"{steps}{suffix}"

    def checkpoints(self, suffix: str) -> list[Path]:
        """A learner's checkpoints, the newest first."""
        names = (
            path.name.removesuffix(suffix) for path in self.folder.glob(f"checkpoints/*{suffix}")
        )
        numbers = sorted((int(name) for name in names if name.isdecimal()), reverse=True)
        return [self.checkpoint(steps, suffix) for steps in numbers]

    def agent_file(self) -> Path:
        """The policy, or else the SB3 model, at the steps that `run.json` names."""
        steps = self.progress["steps"]
        for path in (
            self.checkpoint(steps, ".policy.npz"),
            self.folder / POLICY_FILE,
            self.checkpoint(steps, ".zip"),
            self.folder / MODEL_FILE,
        ):
            if path.exists():
                return path
        raise UserError(f"{self.folder} has no {POLICY_FILE} or {MODEL_FILE}; resume it to get one")

    def tables(self) -> dict[str, list[Sequence[Any]]]:
        """The rows of each .csv file, with its header first."""
        rows = self.diagnostics
        names = list(dict.fromkeys(["steps", TRAINING_RETURN, *(k for row in rows for k in row)]))
        return {
            CURVE_FILE: [("steps", "return", "success", "cpu_seconds", "episodes"), *self.curve],
            DIAGNOSTICS_FILE: [names, *([row.get(name) for name in names] for row in rows)],
        }

    def write_table(self, name: str, rows: list[Sequence[Any]]) -> None:
        with (
            files.replacing(self.folder / name) as path,
            path.open("w", newline="", encoding="utf-8") as file,
        ):
            csv.writer(file).writerows(map(documents.csv_cell, row) for row in rows)

    def save(self, name: str = RUN_FILE) -> None:
        stored = {key: getattr(self, key) for key in _Stored.__struct_fields__}
        stored["recipe"] = msgspec.to_builtins(self.recipe)
        context = {"versions": _versions(), "machine": describe_machine()}
        document = documents.header("run", VERSION) | stored | context
        documents.write(self.folder / name, document, indent=1)


def _old_recipe(stored: _Stored) -> Recipe:
    """What a recipe meant before version 3."""
    values = stored.recipe | {"level_replay": stored.recipe.get("level_replay") or None}
    with warnings.catch_warnings(action="ignore"):  # Nobody can remove its unused tables now.
        recipe = decode_recipe(values)
    recipe.shaping = {k: v for k, v in recipe.shaping.items() if k not in stored.options}
    return recipe


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """The sole right to train in a folder. The system ends it with the process."""
    with contextlib.ExitStack() as stack:
        try:
            has_lock = stack.enter_context(files.locked(folder / _LOCK_FILE))
        except files.LockTakenError:
            raise UserError(
                f"{folder} is in use by another training, which holds {_LOCK_FILE} in it; "
                f"choose another folder"
            ) from None
        if not has_lock:
            warn(f"{folder} cannot be locked, so take care to start no second training in it")
        yield


@contextlib.contextmanager
def claimed(folder: Path | None, env_id: str) -> Iterator[Path]:
    """A locked, empty folder for a new run: the given one, or the id's next under runs/."""
    with contextlib.ExitStack() as stack:
        try:
            folder = folder or _new_folder(env_id)
            refusal = UserError(f"{folder} already exists; resume it, or choose another folder")
            if os.path.lexists(folder) and not ((folder / RUN_FILE).exists() or _is_unused(folder)):
                raise refusal
            folder.mkdir(parents=True, exist_ok=True)
            stack.enter_context(locked(folder))
            if not _is_unused(folder):
                raise refusal
        except OSError as error:
            raise files.WriteError.of(folder or "runs", error) from None
        yield folder


def _is_unused(folder: Path) -> bool:
    ours = {_LOCK_FILE, files.SCRATCH}
    return folder.is_dir() and {path.name for path in folder.iterdir()} <= ours


def _new_folder(env_id: str) -> Path:
    while True:
        folder = files.free_name(Path("runs") / env_id, max(_numbered_runs(env_id), default=0) + 1)
        folder.parent.mkdir(exist_ok=True)
        with contextlib.suppress(FileExistsError):  # Another training was quicker.
            folder.mkdir()
            return folder


def latest_run(
    env_id: str,
    wanted: Mapping[str, Any],
    prefer: Callable[[Run], bool] = lambda _: True,
    pattern: str = RUN_FILE,
) -> Path:
    """The id's last run under runs/ that has these portable options; a preferred one, if any.

    With SEED_RUNS as the pattern, it is the last folder of several seeds.
    """
    fallback = None
    for _, folder in sorted(_numbered_runs(env_id).items(), reverse=True):
        if (file := next(folder.glob(pattern), None)) and (run := Run.open(file.parent)).has(
            wanted
        ):
            if prefer(run):
                return folder
            fallback = fallback or folder
    if fallback:
        return fallback
    alike = f" with this {' and '.join(wanted)}" if wanted else ""
    kind = "run" if pattern == RUN_FILE else "run with several seeds"
    raise UserError(f"there is no {kind} of {env_id}{alike} under runs/; give its folder")


def _numbered_runs(env_id: str) -> dict[int, Path]:
    numbers = {path.name.rpartition("-")[2]: path for path in Path("runs").glob(f"{env_id}-*")}
    return {int(number): path for number, path in numbers.items() if number.isdecimal()}


@functools.cache
def _versions() -> dict[str, str]:
    versions = {}
    for package in _PACKAGES:
        with contextlib.suppress(importlib.metadata.PackageNotFoundError):
            versions[package] = importlib.metadata.version(package)
    return versions
