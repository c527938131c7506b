"""What a game gives the engine: data layouts, a few kernels, and a few plain methods."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from jb_env.gamekit.analysis import Analyst
from jb_env.gamekit.hand_play import HandPlay
from jb_env.gamekit.level import BaseLevel
from jb_env.gamekit.state import Layout
from jb_env.kernels.jit import Array, Kernel, Record
from jb_env.util.options import Option

# expert(states, levels, level_of, configs) -> an int64 action per env. Env i is on the packed
# level levels[level_of[i]], under the config configs[0]. An expert writes to none of these,
# and never uses an env's `rng`, which would tell it the future.
Expert: TypeAlias = Callable[[Array, Array, Array, Array], Array]


class Kernels(NamedTuple):
    """A game's kernels. All but `generate` start with the records (state, level, config)."""

    # () as each level starts. On the first (`stage` 0) the game's own fields are all zero.
    begin: Kernel
    # (action) -> float reward, once a step.
    act: Kernel
    # (info): fill the record with the values that `Game.info` names.
    report: Kernel
    # (out): write every float32 of the flattened parts; `out` starts as garbage.
    observe: Kernel
    # (art, canvas): paint every pixel of a canvas of the size that `art` was made for.
    draw: Kernel
    # () -> float reward, `frame_skip` times a step. None in a turn-based game.
    tick: Kernel | None = None
    # (out): write one bool per action, True if it is allowed.
    mask: Kernel | None = None
    # (level, seed, difficulty, style): overwrite a packed level; see `Game.generator_style`.
    generate: Kernel | None = None


class Part(NamedTuple):
    """One named part of the grid observation, with its true bounds."""

    name: str
    shape: tuple[int, ...]
    low: ArrayLike
    high: ArrayLike
    meaning: str
    nearest_first: bool = False  # its rows run away from the player, so a viewer turns it over


class Symmetry(NamedTuple):
    """In a mirror the flat grid is `obs[entries] * signs`, and the action a is `actions[a]`."""

    entries: Array
    signs: Array
    actions: Array

    @classmethod
    def of(
        cls, entries: Mapping[str, Array], signs: Mapping[str, Array], actions: Array
    ) -> "Symmetry":
        """From the changed results of `split_parts`."""
        entry_list, sign_list = (
            [part.ravel() for part in each.values()] for each in (entries, signs)
        )
        return cls(np.concatenate(entry_list), np.concatenate(sign_list), actions.ravel())


def split_parts(parts: Sequence[Part]) -> tuple[dict[str, Array], dict[str, Array]]:
    """For each part, in its shape: its entries' places in the flat grid, and signs of 1."""
    entries, start = {}, 0
    for part in parts:
        entries[part.name] = start + np.arange(math.prod(part.shape)).reshape(part.shape)
        start += entries[part.name].size
    return entries, {name: np.ones_like(places) for name, places in entries.items()}


class Game(ABC):
    """One game under one set of options. It holds nothing that changes during play."""

    name: ClassVar[str]  # stored in policy files; it names the recipe and the data folder
    title: ClassVar[str]
    layout: ClassVar[Layout]
    level_type: ClassVar[type[BaseLevel]]
    kernels: ClassVar[Kernels]
    options: ClassVar[tuple[Option, ...]] = ()
    generator_options: ClassVar[tuple[Option, ...]] = ()  # of an id with generated levels
    # The kernels' config record beyond the engine's fields, as (name, dtype); see `config`.
    config_fields: ClassVar[tuple[tuple[str, str], ...]] = ()
    # The info keys beyond the engine's, each int, float or bool.
    info: ClassVar[Mapping[str, type]]
    # What earns what, for the manual.
    rewards: ClassVar[Mapping[str, str]]
    ticks_per_second: ClassVar[float | None]  # None in a turn-based game
    # Whether several levels are played one after another, rather than one drawn per episode.
    levels_form_run: ClassVar[bool] = False
    has_time_limit: ClassVar[bool] = False  # whether its rules set the state's `overdue`
    # The reset option that `check_start` and `start_at` serve, if there is one.
    start_option: ClassVar[str | None] = None

    parts: tuple[Part, ...]
    action_names: Sequence[str]
    frame_size: tuple[int, int]  # height and width of rendered frames

    def __init__(self, options: Mapping[str, Any], levels: Sequence[BaseLevel]) -> None:
        """`options` has a checked value for each of `Game.options`; `levels` may be empty."""
        self.settings = dict(options)
        self.levels = list(levels)

    def config(self) -> Mapping[str, Any]:
        """A value for each of `config_fields`."""
        return {name: self.settings[name] for name, _ in self.config_fields}

    @abstractmethod
    def art(self, height: int, width: int) -> tuple[Array, ...]:
        """The arrays that `draw` needs at this size. Their types never depend on the size."""

    @abstractmethod
    def annotate(self, canvas: Array, state: Record, level: Record) -> None:
        """Add the score display to a rendered frame of any size. Observations go without."""

    @abstractmethod
    def as_text(self, state: Record, level: Record) -> str:
        """The "ansi" frame."""

    @abstractmethod
    def expert(self) -> Expert:
        """A new expert, for one batch of envs."""

    @classmethod
    @abstractmethod
    def hand_play(cls) -> type[HandPlay]:
        """How a person plays this game."""

    @classmethod
    def generator_style(cls, **options: Any) -> Array:
        """The one-element array that tells `Kernels.generate` the checked `generator_options`."""
        raise NotImplementedError

    @classmethod
    def generated_level(cls, seed: int, difficulty: float, style: Array) -> BaseLevel:
        """The level that `Kernels.generate` makes."""
        raise NotImplementedError

    def symmetry(self) -> Symmetry | None:
        """How left and right trade places, if the game plays about the same in a mirror."""
        return None

    def check_level(self, level: BaseLevel) -> None:  # noqa: B027
        """Raise LevelError if a level, valid in itself, does not fit this env."""

    def check_state(self, state: Record, level: Record) -> None:  # noqa: B027
        """Raise FormatError if stored fields, each within bounds, are impossible together."""

    def check_start(self, value: Any, levels: Sequence[BaseLevel]) -> Any:
        """The `start_option`, checked against each level that may come (none: generated)."""
        raise NotImplementedError

    def start_at(self, state: Record, level: Record, value: Any) -> None:
        """Apply a checked `start_option` to a state that has just begun."""
        raise NotImplementedError

    @classmethod
    @abstractmethod
    def analyst(cls) -> Analyst[Any]:
        """How this game's levels are checked and studied."""
