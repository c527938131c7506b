"""State records: named fields with true bounds, so that stored states can be checked."""

import numbers
from collections.abc import Mapping
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from jb_env.kernels.types import Array, State
from jb_env.util.errors import FormatError, UserError, brief

COUNTER_LIMIT = 2**62
MAX_RUN = 1000


class Outcome(IntEnum):
    """The values of the state's field `outcome`, which a kernel sets to end the episode.

    Attributes:
        PLAYING: The episode goes on.
        CLEARED: The level is won. The episode ends as a success, unless another stage follows.
        LOST: The episode ends as a loss.

    Example:
        >>> from jb_env.gamekit import Outcome, kernel
        >>> @kernel
        ... def act(s, level, config, action):
        ...     s["outcome"] = Outcome.CLEARED if action == 1 else Outcome.LOST
        ...     return float(action)
    """

    PLAYING = 0
    CLEARED = 1
    LOST = 2


class Field(NamedTuple):
    """One field of a game's state.

    Attributes:
        name: Kernels read and write the field as `s[name]`.
        dtype: A NumPy type code, such as "i8", "f4" or "?".
        low: The smallest value that play can reach. A snapshot with a smaller one is refused.
        high: The largest value that play can reach.
        shape: The shape of an array, or () for a single number.
        option: The name of an env option that the field serves, if any. While that option is
            None, the field must stay 0, and is left out of the states that users see and store.

    Example:
        >>> from jb_env.gamekit import Field
        >>> doors = Field("doors", "i8", 0, 8, shape=(4,))
    """

    name: str
    dtype: str
    low: float = 0
    high: float = 1
    shape: tuple[int, ...] = ()
    option: str | None = None


# These come first in every game's state, so the engine's kernels find them at fixed places.
_ENGINE_FIELDS = (
    Field("rng", "u8", 0, 2**64 - 1),
    Field("steps", "i8", 0, COUNTER_LIMIT),
    Field("level_seed", "i8", -1, 2**63 - 1),  # -1 unless the level is generated
    Field("difficulty", "f8", -1, 1),  # likewise
    Field("level_index", "i4", -1, 2**31 - 1),  # -1 for a level from outside the pool
    Field("executed_action", "i4", 0, 2**31 - 1),
    Field("stage", "i2", 0, MAX_RUN - 1),  # place in the run of levels, from 0
    Field("outcome", "i1", 0, max(Outcome)),
    Field("overdue", "?"),  # set by a game whose own time limit has run out
)


class Layout:
    """The fields of a game's state. The engine adds its own, such as `outcome` and `steps`.

    Args:
        *fields: A `Field` for everything that changes during an episode.

    Example:
        >>> from jb_env.gamekit import Field, Layout
        >>> layout = Layout(Field("row", "i8", 0, 8), Field("column", "i8", 0, 8))
    """

    def __init__(self, *fields: Field) -> None:
        self.own_fields, self.fields = fields, _ENGINE_FIELDS + fields
        for at in range(len(_ENGINE_FIELDS), len(self.fields)):
            _check_field(self.fields[at], self.fields[:at])
        self.dtype = np.dtype([(f.name, f.dtype, f.shape) for f in self.fields], align=True)

    def to_json(self, state: State) -> dict[str, Any]:
        used = (field for field in self.fields if not field.option or state[field.name].any())
        return {field.name: state[field.name].tolist() for field in used}

    def shown(self, states: Array, options: Mapping[str, Any]) -> Array:
        """A copy of some states, without the fields of options that are off."""
        names = [f.name for f in self.fields if not f.option or options[f.option] is not None]
        return states.copy() if len(names) == len(self.fields) else states.copy()[names]

    def from_json(self, values: object) -> Array:
        """A one-element state array from stored values, each checked against its bounds."""
        names, required = (
            {f.name for f in self.fields},
            {f.name for f in self.fields if not f.option},
        )
        if not isinstance(values, dict) or not required <= values.keys() <= names:
            raise FormatError("the state does not have this game's fields")
        state = np.zeros(1, self.dtype)
        for field in (each for each in self.fields if each.name in values):
            if not _fits(values[field.name], field, field.shape):
                raise FormatError(
                    f"the state's {field.name} is impossible: "
                    f"it must lie within {field.low}..{field.high}"
                    + (f" and have the shape {field.shape}" if field.shape else "")
                )
            state[field.name][0] = values[field.name]
        return state


def is_shape(value: object) -> bool:
    return isinstance(value, tuple | list) and all(
        isinstance(side, int | np.integer) and side > 0 for side in value
    )


def is_number_type(code: Any) -> bool:
    """Whether kernels can compute with this NumPy type."""
    try:
        kind = np.dtype(code)
    except TypeError:
        return False
    return kind.isnative and (kind.kind in "biu" or kind.char in "fd")


def _check_field(field: Field, earlier: tuple[Field, ...]) -> None:
    if not (isinstance(field, Field) and isinstance(field.name, str)):
        raise UserError(f'write Layout(Field("row", ...), Field(...)), not {brief(field)}')
    problem = ""
    if field.name in (each.name for each in earlier):
        is_engines = field.name in (each.name for each in _ENGINE_FIELDS)
        problem = f"is {'one that the engine adds' if is_engines else 'listed twice'}; rename it"
    elif not is_number_type(field.dtype):
        problem = f'needs a type such as "i8", "f8" or "?", not {brief(field.dtype)}'
    elif not is_shape(field.shape):
        problem = f"needs a shape such as (5,) or (3, 4), not {brief(field.shape)}"
    elif field.shape and np.dtype(field.dtype).kind == "b":
        problem = 'is an array of bools, which Numba cannot compile; use the type "u1"'
    elif not all(isinstance(bound, numbers.Real) for bound in (field.low, field.high)):
        problem = "needs two numbers as its bounds; give a shape as shape=(...)"
    elif not field.low <= field.high:
        problem = "needs its smallest value first, and then its largest"
    elif (kind := np.dtype(field.dtype)).kind != "f":
        low, high = (0, 1) if kind.kind == "b" else (np.iinfo(kind).min, np.iinfo(kind).max)
        if field.low < low == 0 or (kind.itemsize < 8 and (field.low < low or field.high > high)):
            problem = f'has the type {field.dtype!r}, which holds only {low} to {high}; use "i8"'
    if problem:
        raise UserError(f"the field {field.name!r} {problem}")


def _fits(value: object, field: Field, shape: tuple[int, ...]) -> bool:
    if shape:
        return (
            isinstance(value, list)
            and len(value) == shape[0]
            and all(_fits(item, field, shape[1:]) for item in value)
        )
    if isinstance(value, float) and np.dtype(field.dtype).kind != "f":
        return False
    return isinstance(value, int | float) and field.low <= value <= field.high
