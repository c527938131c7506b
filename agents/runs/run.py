"""A training run and its folder, which every learner shares.

Each file is replaced atomically. A save writes a checkpoint and then `run.json`, so whatever
`run.json` names is whole. The copies that users open come last.
"""

import contextlib
import csv
import filecmp
import functools
import importlib.metadata
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from jb_agents.networks.network import Network
from jb_agents.runs.migrations import migrate
from jb_agents.runs.stored import VERSION, CurvePoint, Origin, Progress, Recipe, StoredRun
from jb_env.core.settings import without_unused
from jb_env.gamekit.level import gather
from jb_env.gamekit.registry import lookup
from jb_env.util import documents, files
from jb_env.util.errors import UserError
from jb_env.util.machine import describe_machine

RUN_FILE, MODEL_FILE, POLICY_FILE, CURVE_FILE = "run.json", "model.zip", "policy.npz", "curve.csv"
DIAGNOSTICS_FILE, TRAINING_RETURN = "diagnostics.csv", "training_return"
POLICY_SUFFIX, PROBE_SUFFIX = ".policy.npz", ".probe.json"
CURVE_COLUMNS = ("steps", "return", *CurvePoint._fields[2:])
HISTORY_FILE = "checkpoints/history.json"  # a run.json that is written before each checkpoint
SEED_RUNS = f"seed-*/{RUN_FILE}"  # within the folder of a training with several seeds
GROUP_FILE, SWEEP_RUNS = "group.json", f"*/{SEED_RUNS}"
_PACKAGES = ("jb-env", "gymnasium", "numba", "numpy", "stable-baselines3", "sb3-contrib", "torch")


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
    code: dict[str, Any] | None = None  # see `describe_code`
    origin: Origin | None = None
    start: Network | Path | None = None  # the origin's policy or checkpoint; `save` keeps a copy

    @classmethod
    def open(cls, folder: files.PathLike, name: str = RUN_FILE) -> "Run":
        if not Path(folder, RUN_FILE).exists() and (seeds := run_files_in(Path(folder))):
            raise UserError(
                f"{folder} holds a run for each seed; give one of them, such as "
                f"{seeds[0].parent}, or score them all with compare"
            )
        with documents.reading(Path(folder) / name, "run", VERSION) as document:
            stored = documents.convert(migrate(document), StoredRun)
            documents.convert(stored.progress, Progress)
        run = cls(Path(folder), **msgspec.structs.asdict(stored))
        run.start = run._own_start
        return run

    @property
    def _own_start(self) -> Path | None:
        return self.folder / "checkpoints" / f"start{self.origin.suffix}" if self.origin else None

    def steps_in_all(self, own: int) -> int | None:
        """With the steps that it has inherited, or None if those are not known."""
        inherited = self.origin.steps if self.origin else 0
        return None if inherited is None else inherited + own

    @property
    def learner(self) -> str:
        return self.recipe.learner

    @property
    def name(self) -> str:
        """The id as its user knows it."""
        return self.variant or self.env_id

    @property
    def training_options(self) -> dict[str, Any]:
        """The options of the envs that it learns in."""
        entry, shaping = lookup(self.env_id), self.recipe.shaping
        if "level" in self.options:  # The recipe's generator has no say on a user's levels.
            unused = {option.name for option in entry.generator_options}
            shaping = {name: value for name, value in shaping.items() if name not in unused}
        is_drawn = self.recipe.level_replay is not None and entry.game.levels_form_run
        order = {"level_order": "random"} if is_drawn else {}
        return without_unused(entry, {**order, **self.options, **shaping})

    @property
    def curve(self) -> list[CurvePoint]:
        return [CurvePoint(*point) for point in self.progress["curve"]]

    @property
    def diagnostics(self) -> list[dict[str, float]]:
        return list(self.progress.get("diagnostics", ()))

    @property
    def agent_steps(self) -> int:
        """Its agent's checkpoint: the newest, unless the curve has fallen since its best."""
        best, curve = self.progress.get("best"), self.progress["curve"]
        has_fallen = best is not None and curve and best < curve[-1][0]
        return int(self.progress["best" if has_fallen else "steps"])

    def forget_after(self, steps: int) -> None:
        if (self.progress.get("best") or 0) > steps:
            self.progress |= {"best": steps, "failure": None}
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

    def policy_files(self) -> Iterator[Path]:
        """The files that should hold its agent's policy."""
        steps, copy = self.agent_steps, self.folder / POLICY_FILE
        if (own := self.checkpoint(steps, POLICY_SUFFIX)).exists():
            yield own
        # A copy that could not be updated is still that of another checkpoint.
        others = (path for path in self.checkpoints(POLICY_SUFFIX) if path != own)
        if copy.exists() and not any(filecmp.cmp(copy, path, shallow=False) for path in others):
            yield copy

    def tables(self) -> dict[str, list[Sequence[Any]]]:
        """The rows of each .csv file, with its header first."""
        rows = self.diagnostics
        names = list(dict.fromkeys(["steps", TRAINING_RETURN, *(k for row in rows for k in row)]))
        return {
            CURVE_FILE: [CURVE_COLUMNS, *self.curve],
            DIAGNOSTICS_FILE: [names, *([row.get(name) for name in names] for row in rows)],
        }

    def write_table(self, name: str, rows: list[Sequence[Any]]) -> None:
        with (
            files.replacing(self.folder / name) as path,
            path.open("w", newline="", encoding="utf-8") as file,
        ):
            csv.writer(file).writerows(map(documents.csv_cell, row) for row in rows)

    def save(self, name: str = RUN_FILE) -> None:
        stored = {key: getattr(self, key) for key in StoredRun.__struct_fields__}
        stored |= {key: msgspec.to_builtins(stored[key]) for key in ("recipe", "origin")}
        if (own := self._own_start) and self.start and self.start != own:
            with files.replacing(own) as scratch:
                if isinstance(self.start, Network):
                    self.start.save(scratch)
                else:
                    shutil.copyfile(self.start, scratch)
            self.start = own
        context = {"versions": _versions(), "machine": describe_machine()}
        document = documents.header("run", VERSION) | stored | context
        documents.write(self.folder / name, document, indent=1)


def run_files_in(folder: Path) -> list[Path]:
    """Of a group or a sweep."""
    deeper = folder.glob(SWEEP_RUNS) if (folder / GROUP_FILE).exists() else ()
    return sorted([*folder.glob(SEED_RUNS), *deeper])


@functools.cache
def _versions() -> dict[str, str]:
    versions = {}
    for package in _PACKAGES:
        with contextlib.suppress(importlib.metadata.PackageNotFoundError):
            versions[package] = importlib.metadata.version(package)
    return versions
