"""What a game tells the tools that check, study and generate its levels."""

import itertools
import math
import numbers
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

import numpy as np

from jb_env.gamekit.game import Game
from jb_env.gamekit.level import BaseLevel, Note
from jb_env.gamekit.state import Outcome
from jb_env.gamekit.tools.places import OUT_OF_TIME, Failure, Place, Spot, gather
from jb_env.kernels.types import Array, Config, State
from jb_env.util.errors import GameError, brief

_L = TypeVar("_L", bound=BaseLevel)
# The states that a step passed through: its start, and the end of each tick. Made on demand.
Ticks = Callable[[], Sequence[State]]


def fatal_tick(ticks: Ticks) -> tuple[State, State]:
    """The states before and after the first tick that costs a life."""
    return next(pair for pair in itertools.pairwise(ticks()) if pair[1]["lives"] < pair[0]["lives"])


def _is_position(value: object) -> bool:
    return value is None or (isinstance(value, numbers.Real) and math.isfinite(value))


class Findings(NamedTuple):
    """What a game's own tools find in a level, beside what playing it shows."""

    lines: Sequence[str] = ()
    facts: Mapping[str, Any] = {}
    notes: Sequence[Note] = ()
    has_route: bool = False  # whether they have proved that it can be won
    route: Array | None = None  # to be drawn in place of the expert's paths


class Marks(NamedTuple):
    """What is drawn on a level."""

    failures: Sequence[Failure] = ()
    places: Sequence[Place] = ()
    paths: Sequence[Array] = ()  # each has a (row, column) for every step
    notes: Sequence[Note] = ()


class Review(NamedTuple):
    """What `jb-env check` tells a level's author."""

    winnable: bool  # False means that no win was found, not that none exists
    hardness: float
    interval: tuple[float, float]
    notes: list[Note]
    failures: list[Failure]  # the panel's
    places: list[Place]
    paths: list[Array]  # of some of the expert's games
    lines: list[str]
    facts: dict[str, Any]
    pictures: dict[str, Array]  # RGB: the panel's under "", and each agent's under its name


class Analyst(Generic[_L]):
    """The part in a study of one game under one set of options. It holds nothing that changes.

    This base class serves any game, from its outcome and its `describe_failure`.
    """

    games: ClassVar[int] = 512  # that a panel plays for one hardness
    noise: ClassVar[float] = 0.03  # the probability that a panel's player takes a random action
    # The env options under which levels are studied, where they are not the defaults.
    options: ClassVar[Mapping[str, Any]] = {}
    # Those of the game's options that call for another panel than the shipped one.
    rules: ClassVar[tuple[str, ...]] = ()
    length_unit: ClassVar[tuple[int, str]] = (100, "steps")  # of the failure rate
    reach: ClassVar[tuple[int, int] | None] = None  # of a place, as `gather` takes it

    def __init__(self, game: Game) -> None:
        self.game = game

    def features(self, level: _L) -> dict[str, float]:
        """Plain measures that need no episode."""
        return {}

    def length(self, level: _L) -> float | None:
        """In what `length_unit` names, or None for the steps that a win takes."""
        return None

    def notes(self, level: _L) -> list[Note]:
        """Likely mistakes, found in well under a second."""
        return []

    def findings(self, level: _L) -> Findings:
        return Findings()

    def patience(self, level: _L) -> float:
        """After this many steps without progress, a game of a panel or the expert is lost."""
        return np.inf

    def progress(self, states: Array) -> Array:
        """For each state, a number that rises as the player gets on."""
        return np.asarray(states["steps"])

    def lives_lost(self, states: Array) -> Array:
        """For each state, the failures so far."""
        return np.asarray(states["outcome"] == Outcome.LOST.value)

    def first_actions(self, level: _L, rolls: Array) -> Array | None:
        """An action that opens each episode in the player's place, from numbers in [0, 1)."""
        return None

    def positions(self, level: _L, states: Array) -> Array | None:
        """Where the player is in each state, as n x (row, column). Cell r reaches to r + 1."""
        return None

    def failure(self, level: _L, before: State, after: State, ticks: Ticks) -> Failure:
        """Where and why a life was lost in the step between two states."""
        return self._described(level, after)

    def out_of_time(self, level: _L, state: Array) -> Failure:
        """The failure of a game that is cut off in this one-element state."""
        if (positions := self.positions(level, state)) is None:
            return self._described(level, state[0])._replace(cause=OUT_OF_TIME)
        row, column = np.floor(positions[0]).tolist()
        return Failure(OUT_OF_TIME, int(row), int(column))

    def _described(self, level: _L, state: State) -> Failure:
        answer: Any = self.game.describe_failure(state, level.packed[0])
        match answer:
            case (str(cause), *at) if len(at) == 2 and all(map(_is_position, at)):
                row, column = (None if each is None else int(each // 1) for each in at)
                return Failure(cause, row, column)
        raise GameError(
            f"{self.game.title}.describe_failure must return a cause, a row and a column, such as "
            f'("a car", 3, None), not {brief(answer)}'
        )

    def spots(self, level: _L, failures: Sequence[Failure]) -> list[Spot]:
        """All of the failures, grouped by where and why they happened."""
        return [
            each._replace(cause=self.cause(level, each)) for each in gather(failures, self.reach)
        ]

    def cause(self, level: _L, spot: Spot) -> str:
        """In a designer's words. The spot comes with the commonest cause of its failures."""
        return spot.cause

    def picture(self, level: _L, config: Config, marks: Marks) -> Array | None:
        """The level in RGB with these drawn on it, or None to show the places' frames."""
        return None

    def close_up(self, level: _L, place: Place, failures: Sequence[Failure]) -> Array | None:
        """A place in RGB, or None to show the frame of one of its failures."""
        return None
