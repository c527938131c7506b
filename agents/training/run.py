"""A training run and its folder."""

import contextlib
import importlib.metadata
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from jb_agents.training.recipe import KEYS
from jb_env.core.make import portable_options
from jb_env.util import documents, files
from jb_env.util.errors import UserError
from jb_env.util.machine import describe_machine
from jb_env.util.options import resolve

VERSION = 1
RUN_FILE, MODEL_FILE, POLICY_FILE = "run.json", "model.zip", "policy.npz"
_PACKAGES = ("jb-env", "gymnasium", "numba", "numpy", "stable-baselines3", "sb3-contrib", "torch")


class _Stored(msgspec.Struct):
    env_id: str
    options: dict[str, Any]
    recipe: dict[str, Any]
    seed: int
    progress: dict[str, Any]


class _Progress(msgspec.Struct):
    steps: int
    seconds: float
    cpu_seconds: float
    curve: list[Any]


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
        with documents.reading(Path(folder) / RUN_FILE, "run", VERSION) as document:
            stored = documents.convert(document, _Stored)
            documents.convert(stored.progress, _Progress)
            stored.recipe = resolve(KEYS, stored.recipe)
        return cls(Path(folder), *msgspec.structs.astuple(stored))

    def has(self, options: Mapping[str, Any]) -> bool:
        """Whether it was started with these portable options, among others."""
        return all(self.options.get(name) == value for name, value in options.items())

    def steps_left(self) -> int:
        left: int = self.recipe["steps"] - self.progress["steps"]
        if left <= 0:
            raise UserError(f"{self.folder} has {self.progress['steps']:,} steps; ask for more")
        return left

    def save(self) -> None:
        document = documents.header("run", VERSION) | {
            key: getattr(self, key) for key in _Stored.__struct_fields__
        }
        context = {"versions": _versions(), "machine": describe_machine()}
        documents.write(self.folder / RUN_FILE, document | context, indent=1)


def new_folder(env_id: str) -> Path:
    return files.free_name(Path("runs") / env_id, max(_numbered_runs(env_id), default=0) + 1)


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
