"""What a game tells the viewer about its states and observations. Nothing here needs pygame."""

from collections.abc import Mapping, Sequence
from typing import ClassVar, NamedTuple

from jb_env.gamekit.state import Outcome
from jb_env.kernels.types import Array, PackedLevel, State


class Labels(NamedTuple):
    """Short names for one part of the grid observation."""

    legend: str = ""  # what its colours stand for
    planes: Sequence[str] = ()
    rows: Sequence[str] = ()
    entries: Sequence[str] = ()  # along the last axis; with these, each number is written out
    player: tuple[float, float] | None = None  # the row and column, in each plane
    nearest_first: bool = False  # as in `Part`, where that does not say so


class Board(NamedTuple):
    """A board on a frame. Action n opens its cell n, in reading order."""

    tops: Array  # the pixel at which each row starts, and then the board's end
    lefts: Array  # the same for columns
    risks: Array  # each cell's probability of ending the game; NaN where it is open


class Inspector:
    labels: ClassVar[Mapping[str, Labels]] = {}  # by the part's name
    failure: ClassVar[str] = "failure"  # what this game calls one

    def failed(self, before: State, after: State) -> bool:
        """Whether the step between two states was a failure."""
        return bool(after["outcome"] == Outcome.LOST)

    def furthest_row(self, state: State) -> int | None:
        """How far the player has got, in a game whose levels are played row by row."""
        return None

    def strip(self, level: PackedLevel) -> Array | None:
        """A canvas of a level that is too long for one frame, running from left to right."""
        return None

    def place(self, state: State) -> tuple[float, float]:
        """The player's x and y on the `strip`, in its pixels."""
        return 0, 0

    def board(self, state: State, level: PackedLevel, height: int, width: int) -> Board | None:
        """The board on a frame of this size, in a game whose actions are its cells."""
        return None
