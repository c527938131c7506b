"""What a game tells the arcade and a shared page about being played by hand."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from typing import Any, ClassVar, Literal, NamedTuple, TypeAlias

from jb_env.gamekit.game import Draw, Game
from jb_env.gamekit.guards import kernels_of
from jb_env.gamekit.registry import ENTRIES
from jb_env.gamekit.tools.default_keys import assign_keys, controls_of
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


class Scene(NamedTuple):
    """The kernels that paint a person's frame, in their order, for a page that has no Python."""

    draw: Draw
    art: tuple[Array, ...]
    annotate: Callable[[Array, State, PackedLevel], None] | None = None
    ghost: Callable[[Array, State, State], None] | None = None  # It adds the second state.
    # Takes the canvas, the state, the art, the cursor's cell and the seconds on the clock.
    decorate: Callable[[Array, State, tuple[Array, ...], int, float], None] | None = None
    # The parts of the largest arrays of `art` that the game's levels need. A page leaves out the
    # rest of those arrays, and may compress these as photographs.
    pictures: Sequence[Array] = ()
    # Where the rows and the columns of a board start and end. Action n opens its cell n, and the
    # actions after those flag the cells.
    board: Sequence[Array] = ()


class HandPlay(ABC):
    """Turns a person's input into actions, for one game from start to end."""

    courses: ClassVar[tuple[Course, ...]]
    # Each control's default keys, by their pygame names. Esc, P and R belong to the arcade.
    keys: ClassVar[Mapping[str, tuple[str, ...]]]
    hints: ClassVar[Mapping[str, tuple[str, ...]]]  # what a player can do, and with which controls
    credit: ClassVar[str]  # a sentence on the original and its authors
    help: ClassVar[str]  # a short paragraph: the goal and what the keys do not tell
    ranks_by: ClassVar[Literal["score", "time", "return"]]
    # The state's field that tells who leads a race, and its unit. By default the return does.
    gauge: ClassVar[tuple[str, str] | None] = None
    options: ClassVar[Mapping[str, Any]] = {}  # env options that play always uses
    switches: ClassVar[tuple[str, ...]] = ()  # True-or-False env options that Settings offers
    unlocks_in_order: ClassVar[bool] = False
    hides_when_paused: ClassVar[bool] = False
    has_ghosts: ClassVar[bool] = False  # whether its `Scene` has one
    opening_seconds: ClassVar[float] = 0
    # How far down the frame "Get ready" stands, where the game has no lettering of its own.
    prompt_height: ClassVar[float] = 0.24
    original_ranking: ClassVar[str | None] = None  # the name of the original's ranking file

    def __init__(self, level: PackedLevel) -> None:  # noqa: B027
        """`level` is the packed level that the game starts on."""

    @classmethod
    def scene(cls, game: Game, height: int, width: int) -> Scene:
        return Scene(kernels_of(game, "draw")["draw"], game.art(height, width))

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

    def interlude(self, before: State, after: State, paint: Paint) -> Iterator[Array]:
        """Canvases, 60 a second, for any phase that the env skipped between two states.

        `before` and `after` are copies, and `paint` draws any state on the level of its `stage`.
        """
        return iter(())

    @classmethod
    def read_original_ranking(cls, data: bytes) -> list[tuple[str, int]]:
        """The names and scores in the original's ranking file, or a FormatError."""
        raise NotImplementedError


class _ByActionNames(HandPlay):
    """For a game without an adapter."""

    needs: ClassVar[list[frozenset[str]]]  # the controls that make each action
    is_turn_based: ClassVar[bool]
    credit = help = ""
    ranks_by = "return"

    def action(self, controls: Controls, state: State) -> int | None:
        active = {*controls.pressed, *(() if self.is_turn_based else controls.held)}
        possible = [action for action, needed in enumerate(self.needs) if needed <= active]
        # A real-time game cannot wait, so one that has no idle action goes on with its last.
        otherwise = None if self.is_turn_based else int(state["executed_action"])
        return max(possible, key=lambda action: len(self.needs[action]), default=otherwise)

    def result(self, state: State, seconds: float) -> None:
        return None

    def sounds(self, before: State, after: State) -> Mapping[Sound, object]:
        return {}


def hand_play_of(game: Game | type[Game]) -> type[HandPlay]:
    """A game's own adapter, or else one whose keys come from the names of its actions."""
    if hasattr(game, "hand_play"):
        own: type[HandPlay] = game.hand_play()
        return own
    game.require_pictures()
    kind = game if isinstance(game, type) else type(game)
    entry = next(each for each in ENTRIES.values() if each.game is kind)
    if not hasattr(game, "action_names"):  # Its constructor sets them.
        game = kind({option.name: option.default for option in entry.options}, [])
    return _by_action_names(entry.env_id, tuple(game.action_names), not kind.ticks_per_second)


@functools.cache
def _by_action_names(env_id: str, names: tuple[str, ...], is_turn_based: bool) -> type[HandPlay]:
    needs = controls_of(names, is_turn_based=is_turn_based)
    keys = assign_keys(list(dict.fromkeys(each for needed in needs for each in needed)))
    attributes = {
        "courses": (Course(env_id, env_id, {}),),
        "keys": {control: (key,) for control, key in keys.items()},
        "hints": {control: (control,) for control in keys},
        "needs": list(map(frozenset, needs)),
        "is_turn_based": is_turn_based,
    }
    return type("ByActionNames", (_ByActionNames,), attributes)
