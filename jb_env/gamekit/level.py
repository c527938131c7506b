"""What every game's level provides, and how the `level` option becomes a list of them."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, ClassVar, NamedTuple, Self, TypeVar

import msgspec
import numpy as np

from jb_env.gamekit.level_folder import level_files
from jb_env.kernels.types import Array, Record
from jb_env.util.errors import LevelError, brief
from jb_env.util.files import PathLike


class Note(NamedTuple):
    """A warning for a level's author, at a place if it has one."""

    message: str
    row: int | None = None
    column: int | None = None


class Origin(NamedTuple):
    """The arguments that a level was generated from."""

    seed: Annotated[int, msgspec.Meta(ge=0)]
    difficulty: Annotated[float, msgspec.Meta(ge=0, le=1)]

    @property
    def name(self) -> str:
        return f"seed {self.seed}, difficulty {self.difficulty:g}"


class StoredLevel(msgspec.Struct, kw_only=True):
    """What the JSON form of every game's level holds."""

    name: str
    origin: Origin | None = None

    def __post_init__(self) -> None:
        # Up to release 0.2.0, only the name told where a level came from.
        found = re.fullmatch(r"seed ([0-9]{1,19}), difficulty (1|0(?:\.[0-9]+)?)", self.name)
        if found and self.origin is None:
            self.origin = Origin(int(found[1]), float(found[2]))


class BaseLevel(ABC):
    """A checked, read-only level. Two are equal if they play and look the same."""

    dtype: ClassVar[np.dtype[Any]]  # the fixed-size record that kernels read
    suffixes: ClassVar[tuple[str, ...]]  # the files that count in a folder, in lower case
    name: str
    origin: Origin | None = None  # None unless it was generated
    packed: Array  # the level as kernels read it: one record of `dtype`, not to be written to

    @classmethod
    @abstractmethod
    def load(cls, path: PathLike) -> Self:
        """Read a level file, or raise LevelError."""

    @classmethod
    @abstractmethod
    def resembles(cls, path: Path) -> bool:
        """Whether this file was meant for this game, even if it has mistakes."""

    @classmethod
    @abstractmethod
    def from_json(cls, document: object) -> Self:
        """The inverse of `to_json`. Anything else raises LevelError or FormatError."""

    @abstractmethod
    def to_json(self) -> dict[str, Any]:
        """The whole level, as snapshots, replays and env specs store it."""

    @abstractmethod
    def describe(self) -> dict[str, Any]:
        """Summarize the level.

        Returns:
            A dict of simple facts, such as its size. `jb-env check` prints them.
        """

    def _label(self) -> dict[str, Any]:
        """The entries of a `StoredLevel`, for `to_json`."""
        return {"name": self.name} | ({"origin": list(self.origin)} if self.origin else {})

    def _keep(self, pack: Callable[[Record], None]) -> None:
        """Every constructor ends with this. `pack` fills a zeroed record of `dtype`."""
        self.packed = np.zeros(1, self.dtype)
        pack(self.packed[0])
        self._hash = hash(self.packed.tobytes())

    def __setattr__(self, name: str, value: Any) -> None:
        # Kernels trust what was checked when the level was read.
        if name != "name" and name in vars(self):
            raise AttributeError(f"a level is read-only; to change its {name}, make a new Level")
        super().__setattr__(name, value)

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self.packed.tobytes() == other.packed.tobytes()

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[Any, ...]:
        return self.from_json, (self.to_json(),)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name!r}>"


class NoLevel(BaseLevel):
    """The one empty level of a game that has no levels."""

    dtype = np.dtype([("unused", "u1")])
    suffixes = ()

    def __init__(self) -> None:
        self.name = "no level"
        self._keep(lambda record: None)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        raise LevelError(f"{path}: this game has no levels; leave out the level")

    @classmethod
    def resembles(cls, path: Path) -> bool:
        return False

    @classmethod
    def from_json(cls, document: object) -> Self:
        return cls()

    def to_json(self) -> dict[str, Any]:
        return {}

    def describe(self) -> dict[str, Any]:
        return {}


class SeedLevel(NoLevel):
    """In a study of a game that has no levels, all that a reset with one seed gives."""

    def __init__(self, seed: int = 0) -> None:
        super().__init__()
        self.name, self.seed = f"seed {seed}", seed

    def __eq__(self, other: object) -> bool:
        return isinstance(other, SeedLevel) and self.seed == other.seed

    def __hash__(self) -> int:
        return self.seed

    def __reduce__(self) -> tuple[Any, ...]:
        return SeedLevel, (self.seed,)


_L = TypeVar("_L", bound=BaseLevel)


def shipped(relative: str) -> Path:
    """The path of a shipped level or folder, such as "jumpyball/ice.bmp"."""
    import jb_levels

    return Path(jb_levels.__file__).parent / relative


def gather(kind: type[_L], given: object, *, is_run: bool = False) -> list[_L]:
    """The levels that a path, a folder, a loaded level, its JSON form or a list stands for."""
    items = given if isinstance(given, list | tuple) else [given]
    if not items:
        raise LevelError("the list of levels is empty; give at least one")
    levels: list[_L] = []
    for item in items:
        if isinstance(item, kind):
            levels.append(item)
        elif isinstance(item, dict):
            levels.append(kind.from_json(item))
        elif not isinstance(item, str | os.PathLike):
            raise LevelError(
                f"level must be a path, a folder, a level loaded for this game or a list of "
                f"them, not {brief(item)}"
            )
        elif os.path.isdir(item):  # noqa: PTH112 (Path.is_dir raises on names that are too long)
            levels += map(
                kind.load, level_files(Path(item), kind.suffixes, kind.resembles, is_run=is_run)
            )
        else:
            levels.append(kind.load(item))
    return levels
