"""What a game tells the tools that check, study and generate its levels.

Rows and columns count from 0 in the level's own grid: tiles, cells, or the lines of a formation
and the spaces before an enemy.
"""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

import numpy as np

from jb_env.gamekit.game import Game
from jb_env.gamekit.level import BaseLevel, Note
from jb_env.kernels.types import Array, Config, State

_L = TypeVar("_L", bound=BaseLevel)
# The states that a step passed through: its start, and the end of each tick. Made on demand.
Ticks = Callable[[], Sequence[State]]


def fatal_tick(ticks: Ticks) -> tuple[State, State]:
    """The states before and after the first tick that costs a life."""
    return next(pair for pair in itertools.pairwise(ticks()) if pair[1]["lives"] < pair[0]["lives"])


class Failure(NamedTuple):
    """A life lost, or a game that ran out of time."""

    cause: str
    row: int | None = None
    column: int | None = None
    details: Mapping[str, Any] = {}


class Findings(NamedTuple):
    """What a game's own tools find in a level, beside what its expert's games show."""

    lines: Sequence[str] = ()
    facts: Mapping[str, Any] = {}
    notes: Sequence[Note] = ()
    has_route: bool = False  # whether they have proved that it can be won
    picture: Array | None = None  # in place of `Analyst.picture`'s


class OwnMeasure(NamedTuple):
    """A game's own measure of a level's difficulty, in the forms that the commands print."""

    difficulty_json: Mapping[str, Any] = {}
    difficulty_cells: Mapping[str, str] = {}  # by the table's columns
    check_json: Mapping[str, Any] = {}


class Review(NamedTuple):
    """What `jb-env check` tells a level's author."""

    winnable: bool  # False means that no win was found, not that none exists
    hardness: float
    interval: tuple[float, float]
    notes: list[Note]
    failures: list[Failure]  # the noisy expert's
    paths: list[Array]  # of some of the expert's games: a (row, column) for each step
    lines: list[str]
    facts: dict[str, Any]
    picture: Array  # RGB


class Analyst(ABC, Generic[_L]):
    """The part in a study of one game under one set of options. It holds nothing that changes."""

    # Hardness is the share of games that the expert loses over these noise levels.
    noise: ClassVar[tuple[float, ...]]
    most_games: ClassVar[int] = 360  # behind one hardness
    # The env options under which levels are studied, where they are not the defaults.
    options: ClassVar[Mapping[str, Any]] = {}

    def __init__(self, game: Game) -> None:
        self.game = game

    @abstractmethod
    def features(self, level: _L) -> dict[str, float]:
        """Plain measures that need no episode."""

    def notes(self, level: _L) -> list[Note]:
        """Likely mistakes, found in well under a second."""
        return []

    def own_measure(self, level: _L, seed: int) -> OwnMeasure:
        """A measure of difficulty beside hardness, if the game has one."""
        return OwnMeasure()

    def findings(self, level: _L, failures: Sequence[Failure]) -> Findings:
        """`failures` are those of the noisy expert."""
        return Findings()

    @abstractmethod
    def decision_cost(self, level: _L) -> float:
        """About how many microseconds the expert takes for a step. It sets how many are played."""

    @abstractmethod
    def patience(self, level: _L) -> int:
        """After this many steps without progress, a game of the noisy expert counts as lost."""

    @abstractmethod
    def progress(self, states: Array) -> Array:
        """For each state, a number that rises as the player gets on."""

    @abstractmethod
    def lives_lost(self, states: Array) -> Array:
        """For each state, the failures so far."""

    def first_actions(self, level: _L, rolls: Array) -> Array | None:
        """An action that opens each episode in the player's place, from numbers in [0, 1)."""
        return None

    def slips(self, level: _L, states: Array, rolls: Array) -> Array | None:
        """What the expert does when it slips, from numbers in [0, 1). None for any action."""
        return None

    @abstractmethod
    def places(self, level: _L, states: Array) -> Array:
        """Where the player is in each state, as n x (row, column). Cell r reaches to r + 1."""

    @abstractmethod
    def failure(self, level: _L, before: State, after: State, ticks: Ticks) -> Failure:
        """Where and why a life was lost in the step between two states."""

    def out_of_time(self, level: _L, state: Array) -> Failure:
        """The failure of a game that is cut off in this one-element state."""
        row, column = np.floor(self.places(level, state)[0]).tolist()
        return Failure("out of time", int(row), int(column))

    @abstractmethod
    def picture(
        self,
        level: _L,
        config: Config,
        paths: Sequence[Array],
        failures: Sequence[Failure],
        notes: Sequence[Note],
    ) -> Array:
        """The level in RGB with these drawn on it. A failure's details have its "step"."""
