"""What is compared: methods, each with a result for every training seed."""

import math
import numbers
import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from jb_agents.runs.group import runs_in
from jb_agents.runs.run import CURVE_COLUMNS, RUN_FILE, Run
from jb_env.gamekit.game import Game
from jb_env.gamekit.registry import lookup
from jb_env.kernels.types import Array
from jb_env.util.errors import UserError, brief, printable
from jb_env.util.options import check_seed

_NEARLY_AS_LONG = 0.9  # Seeds of one budget seldom record their last point at the same step.


@dataclass
class SeedResult:
    """What one training gave. `run` is None for a result that the user passed as numbers."""

    seed: int
    scores: dict[str, float] = field(default_factory=dict)
    curve: dict[str, Array] = field(default_factory=dict)  # columns, among them "steps"
    diagnostics: dict[str, Array] = field(default_factory=dict)  # likewise
    curve_kind: str = ""  # how the curve's episodes were played
    steps: int | None = None
    cpu_seconds: float | None = None
    run: Run | None = None
    stopped_early: bool = False


Methods: TypeAlias = dict[str, list[SeedResult]]


def runs_of(seeds: Iterable[SeedResult]) -> list[Run]:
    return [each.run for each in seeds if each.run]


def game_of(methods: Methods) -> type[Game] | None:
    """None if some results are a user's own numbers, which may be of anything."""
    results = [each for seeds in methods.values() for each in seeds]
    runs = runs_of(results)
    return lookup(runs[0].env_id).game if len(runs) == len(results) else None


def read_methods(given: Any, metric: str) -> Methods:
    """From what `compare` takes. The runs among them are not scored yet."""
    if isinstance(given, str | os.PathLike):
        given = [given]
    if isinstance(given, list | tuple) and all(isinstance(x, str | os.PathLike) for x in given):
        given = dict(zip(names_for(given), given, strict=True))
    if not isinstance(given, Mapping) or not given:
        raise UserError(
            f"give the methods as a dict from a name to a folder or a list of runs, or as a list "
            f"of folders, not {brief(given)}"
        )
    names = [" ".join(printable(str(name)).split()) for name in given]  # Each fits one line.
    if len(set(names)) < len(names):
        raise UserError(f"two methods have the same name among {brief(names)}; rename one")
    return {
        name: _read_method(name, each, metric)
        for name, each in zip(names, given.values(), strict=True)
    }


def names_for(paths: Sequence[Any]) -> list[str]:
    """The shortest ends of the paths that tell them apart."""
    parts = [Path(os.path.abspath(path)).parts for path in paths]  # noqa: PTH100
    if len(set(parts)) < len(parts):
        raise UserError(f"{paths[parts.index(Counter(parts).most_common()[0][0])]} is given twice")
    length = 1 + any(re.fullmatch("seed-[0-9]+", each[-1]) for each in parts)  # That says little.
    while len({each[-length:] for each in parts}) < len(parts):
        length += 1
    return [Path(*each[-length:]).as_posix() for each in parts]


def _read_method(name: str, given: Any, metric: str) -> list[SeedResult]:
    is_list = isinstance(given, list | tuple | np.ndarray)
    results: list[SeedResult] = []
    for each in given if is_list else [given]:
        if isinstance(each, str | os.PathLike):
            results += map(_of_run, _runs_at(Path(each)))
        else:
            own = each if isinstance(each, Mapping) else {metric: each}
            results.append(_of_numbers(name, {"seed": len(results), **own}))
    if not results:
        raise UserError(f"the method {name} has no runs; give it at least one")
    seed, count = Counter(each.seed for each in results).most_common()[0]
    if count > 1:  # They would count as independent, and make the interval too narrow.
        raise UserError(
            f"the method {name} has {count} runs with the seed {seed}; a method's runs must differ "
            f"in their seeds, so give runs with other settings as methods of their own"
        )
    own_curves = [each for each in results if not each.run and len(each.curve.get("steps", ()))]
    for each in own_curves:
        longest = max(other.curve["steps"][-1] for other in own_curves)
        each.stopped_early = bool(each.curve["steps"][-1] < _NEARLY_AS_LONG * longest)
    return sorted(results, key=lambda each: each.seed)


def _runs_at(path: Path) -> list[Run]:
    if not path.is_dir():
        problem = "this is not a folder" if path.exists() else "no such folder"
        raise UserError(f"{path}: {problem}; give a run, or a folder that holds runs")
    if not (folders := [path] if (path / RUN_FILE).exists() else runs_in(path)):
        raise UserError(f"{path} is not a run and holds none; make some with train --seeds 5")
    return [Run.open(folder) for folder in folders]


def _of_run(run: Run) -> SeedResult:
    progress, curve = run.progress, run.curve
    names = ("steps", "return", "success", "success_without_falls", "cpu_seconds")
    points = [dict(zip(CURVE_COLUMNS, point, strict=True)) for point in curve]
    columns = _columns([{name: point[name] for name in names} for point in points])
    if all(point.success_without_falls is None for point in curve):
        columns.pop("success_without_falls", None)
    return SeedResult(
        run.seed,
        curve=columns,
        diagnostics=_columns(run.diagnostics),
        curve_kind=" or ".join(dict.fromkeys(str(point.episodes) for point in curve)),
        steps=run.steps_in_all(progress["steps"]),
        cpu_seconds=progress["cpu_seconds"],
        run=run,
        stopped_early=progress["steps"] < run.recipe.steps,
    )


def _columns(points: Sequence[Mapping[str, Any]]) -> dict[str, Array]:
    """A missing value becomes NaN."""
    names = dict.fromkeys(name for point in points for name in point)
    return {name: np.array([point.get(name) for point in points], float) for name in names}


def _of_numbers(method: str, given: dict[str, Any]) -> SeedResult:
    points = given.pop("curve", None)
    curve = _checked_curve(method, {} if points is None else points)
    for name, value in given.items():
        if not isinstance(value, numbers.Real | np.bool_) or not math.isfinite(value):
            raise UserError(
                f"the method {method} has {brief(value)} as its {name}; give run folders, or for "
                f"each seed a finite number or a dict of them"
            )
    scores = {name: float(value) for name, value in given.items()}
    seed = check_seed(given["seed"])
    del scores["seed"]
    steps = scores.pop("steps", None)
    seconds = scores.pop("cpu_seconds", None)
    return SeedResult(
        seed, scores, curve, steps=None if steps is None else int(steps), cpu_seconds=seconds
    )


def _checked_curve(method: str, curve: Any) -> dict[str, Array]:
    try:
        columns = {name: np.array(values, float) for name, values in curve.items()}
        shapes = {values.shape for values in columns.values()}
        if not columns or (shapes == {(len(columns["steps"]),)} and _rises(columns["steps"])):
            return columns
    except (AttributeError, KeyError, TypeError, ValueError):
        pass
    raise UserError(
        f'a curve of the method {method} must be a dict of equally long lists, with rising "steps" '
        f'among them, such as {{"steps": [0, 100], "return": [1.0, 2.5]}}'
    )


def _rises(values: Array) -> bool:
    return bool((np.diff(values) >= 0).all())
