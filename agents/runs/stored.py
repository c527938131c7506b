"""What `run.json` holds in its present version.

Nothing here knows a learner's settings, so one can be removed without locking out an old run.
"""

from typing import Annotated, Any, NamedTuple

import msgspec
from msgspec import Meta

VERSION = 4
MOST_STEPS, MOST_ENVS = 10**15, 65_536
GREEDY, TRAINING = "greedy", "training"
_Steps = Annotated[int, Meta(ge=0, lt=2**53)]


class Recipe(msgspec.Struct, kw_only=True):
    learner: str  # a built-in one's name, or a user's as "file:Class"
    name: str | None = None  # a shipped recipe's, or the path of a user's
    steps: Annotated[int, Meta(ge=1, le=MOST_STEPS)]
    n_envs: Annotated[int, Meta(ge=1, le=MOST_ENVS)]
    env: dict[str, Any] = {}  # A run has moved these into its options.
    shaping: dict[str, Any] = {}
    level_replay: dict[str, Any] | None = None
    settings: dict[str, Any] = {}  # the learner's
    retired: dict[str, Any] = {}  # settings that it began with, and that no longer exist

    def by_name(self) -> dict[str, Any]:
        """Every setting that changes a result, under the name that `--set` takes."""
        values = {"steps": self.steps, "n_envs": self.n_envs, **self.settings, **self.retired}
        values |= {"env": self.env, "shaping": self.shaping}
        flat: dict[str, Any] = {"level_replay": "off" if self.level_replay is None else "on"}
        for key, value in (values | {"level_replay": self.level_replay or {}}).items():
            is_table = isinstance(value, dict)
            flat |= {f"{key}.{k}": v for k, v in value.items()} if is_table else {key: value}
        flat.pop("shaping.num_threads", None)
        return flat


class CurvePoint(NamedTuple):
    steps: _Steps
    mean_return: float
    success: float | None
    cpu_seconds: float | None  # of learning so far, without the time that the curve took
    episodes: str  # GREEDY ones that were played for the curve, or those of TRAINING
    # These are None before version 4, and the first two also in a game that has no such thing.
    success_without_falls: float | None = None
    progress: float | None = None  # the share of the level that it got through
    return_error: float | None = None  # the standard error of `mean_return`


class Progress(msgspec.Struct):
    steps: _Steps
    seconds: float
    cpu_seconds: float
    curve: list[CurvePoint]
    curve_cpu_seconds: float = 0  # the part of `cpu_seconds` that playing the curve took
    diagnostics: list[dict[str, float]] = []
    best: _Steps | None = None  # the checkpoint of the latest agent that no other clearly beats
    failure: str | None = None  # what that agent does wrong, if it rarely finishes

    def __post_init__(self) -> None:
        if not all("steps" in row for row in self.diagnostics):
            raise ValueError("a row of the diagnostics has no steps")


class Origin(msgspec.Struct, kw_only=True):
    """Where a run that did not start from nothing got its first agent."""

    source: str  # as the user named it
    suffix: Annotated[str, Meta(pattern=r"^(\.\w{1,15}){1,2}\Z")]  # of the run's own copy
    steps: _Steps | None  # of the source and of its own sources; None if they are not known
    is_same_task: bool = False  # whether all those are known to have trained in this run's envs
    settings: dict[str, Any] = {}  # those that the source decided

    def __str__(self) -> str:
        steps = "an unknown number of" if self.steps is None else f"{self.steps:,}"
        return f"{self.source}, which trained for {steps} steps"


class StoredRun(msgspec.Struct):
    env_id: Annotated[str, Meta(pattern="^[^:]+$")]  # "module:Id" would import that module.
    options: dict[str, Any]
    recipe: Recipe
    seed: Annotated[int, Meta(ge=0, lt=2**32)]
    progress: dict[str, Any]  # as `Progress` describes it
    variant: str | None = None
    wrappers: list[str] = []
    code: dict[str, Any] | None = None
    origin: Origin | None = None
