"""What a game tells the arcade about being played by hand. Nothing here needs pygame."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Set
from typing import Any, ClassVar, Literal, NamedTuple, TypeAlias

from jb_env.kernels.types import Array, PackedLevel, State

Paint: TypeAlias = Callable[[State], Array]
Sound: TypeAlias = Literal[
    "count", "go", "jump", "land", "fall", "shot", "bump", "hit", "blast", "coin", "click",
    "stage", "win", "lose",
]  # fmt: skip


class Controls(NamedTuple):
    """A player's input during one frame. Controls are named as in `HandPlay.keys`."""

    held: Set[str] = frozenset()
    pressed: tuple[str, ...] = ()  # those that went down since the last frame
    # Where the mouse moved or clicked, as (x, y) from 0 to 1 across the frame.
    pointer: tuple[float, float] | None = None
    click: Literal["left", "right"] | None = None

    def axis(self, first: str, second: str) -> int:
        """1 for the first control, 2 for the second, 0 for neither or both."""
        return (self.active(first) + 2 * self.active(second)) % 3

    def active(self, control: str) -> bool:
        """Whether a control is held, or was tapped between two frames."""
        return control in self.held or control in self.pressed


class Course(NamedTuple):
    """One thing that "New game" offers. Each has a ranking of its own."""

    title: str
    env_id: str
    options: Mapping[str, Any]


class HandPlay(ABC):
    """Turns a person's input into actions, for one game from start to end."""

    courses: ClassVar[tuple[Course, ...]]
    # Each control's default keys, by their pygame names. Esc, P and R belong to the arcade.
    keys: ClassVar[Mapping[str, tuple[str, ...]]]
    hints: ClassVar[Mapping[str, tuple[str, ...]]]  # what a player can do, and with which controls
    credit: ClassVar[str]  # a sentence on the original and its authors
    help: ClassVar[str]  # a short paragraph: the goal and what the keys do not tell
    ranks_by: ClassVar[Literal["score", "time"]]
    options: ClassVar[Mapping[str, Any]] = {}  # env options that play always uses
    switches: ClassVar[tuple[str, ...]] = ()  # True-or-False env options that Settings offers
    unlocks_in_order: ClassVar[bool] = False
    hides_when_paused: ClassVar[bool] = False
    has_ghosts: ClassVar[bool] = False  # whether `draw_ghost` and `distance` work
    opening_seconds: ClassVar[float] = 0
    # How far down the frame "Get ready" stands, where the game has no lettering of its own.
    prompt_height: ClassVar[float] = 0.24
    original_ranking: ClassVar[str | None] = None  # the name of the original's ranking file

    def __init__(self, level: PackedLevel) -> None:  # noqa: B027
        """`level` is the packed level that the game starts on."""

    @abstractmethod
    def action(self, controls: Controls, state: State) -> int | None:
        """The env action for this frame. A turn-based game may give None, for no move."""

    @abstractmethod
    def result(self, state: State, seconds: float) -> float | None:
        """The score or time to rank, or None. The clock has run for `seconds`."""

    @abstractmethod
    def sounds(self, before: State, after: State) -> Mapping[Sound, object]:
        """The sounds of the game, each with whether one tick or move has set it off."""

    def clock_runs(self, state: State) -> bool:
        return True

    def decorate(self, canvas: Array, state: State, seconds: float) -> None:  # noqa: B027
        """Draw what only a person needs, such as a cursor."""

    def draw_ghost(
        self,
        canvas: Array,
        state: State,
        ghost: State,
        level: PackedLevel,
        options: Mapping[str, Any],
    ) -> None:
        """Add a rival, who is in the state `ghost`, to the frame of `state` under these options."""
        raise NotImplementedError

    def distance(self, state: State) -> float:
        """How far along a racer is."""
        raise NotImplementedError

    def interlude(self, before: State, after: State, paint: Paint) -> Iterator[Array]:
        """Canvases, 60 a second, for any phase that the env skipped between two states.

        `before` and `after` are copies, and `paint` draws any state on the level of its `stage`.
        """
        return iter(())

    @classmethod
    def read_original_ranking(cls, data: bytes) -> list[tuple[str, int]]:
        """The names and scores in the original's ranking file, or a FormatError."""
        raise NotImplementedError
