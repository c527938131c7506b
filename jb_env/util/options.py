"""Options: each has a default, a meaning, and a check that names the allowed values."""

import difflib
import numbers
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from jb_env.util.errors import UserError, brief


class Values(NamedTuple):
    """The values that something may take, in words and as a test."""

    words: str
    accepts: Callable[[Any], bool]
    is_list: bool = False  # If so, one word stands for a list of one.
    is_real: bool = False  # whether it allows fractions

    def check(self, name: str, value: Any) -> Any:
        """`value` as a plain Python value, or an error that names what is allowed."""
        value = [value] if self.is_list and isinstance(value, str) else _plain(value)
        if not self.accepts(value):
            raise UserError(f"{name} must be {self.words}, not {brief(value)}")
        return value


def _plain(value: Any, depth: int = 2) -> Any:
    """Python's numbers in place of NumPy's, also inside a list or a pair."""
    if type(value) in (list, tuple) and depth:
        return type(value)(_plain(item, depth - 1) for item in value)
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else value


class Option(NamedTuple):
    """An env option of your own game, to list in `Game.options`.

    Attributes:
        name: The keyword that `jb_env.make` takes.
        default: The value that is used when the keyword is left out.
        values: The allowed values, from `int_range` or `real`.
        meaning: A sentence that `jb-env list` prints.

    Example:
        >>> from jb_env.gamekit import Option, real
        >>> option = Option("wind", 0.0, real(-1, 1), "The strength of the wind.")
    """

    name: str
    default: Any
    values: Values
    meaning: str


FLAG = Values("True or False", lambda value: isinstance(value, bool))
TABLE = Values("a table", lambda value: isinstance(value, dict))


def int_range(low: int, high: int) -> Values:
    """Allow an `Option` to be any integer in a range.

    Args:
        low: The smallest allowed value.
        high: The largest allowed value.

    Returns:
        The `values` of an `Option`.

    Example:
        >>> from jb_env.gamekit import Option, int_range
        >>> option = Option("coins", 3, int_range(1, 10), "The number of coins.")
    """
    return Values(
        f"an integer from {low:,} to {high:,}",
        lambda v: isinstance(v, int) and not isinstance(v, bool) and low <= v <= high,
    )


def real(low: float, high: float) -> Values:
    """Allow an `Option` to be any number in a range.

    Args:
        low: The smallest allowed value.
        high: The largest allowed value.

    Returns:
        The `values` of an `Option`.

    Example:
        >>> from jb_env.gamekit import Option, real
        >>> option = Option("wind", 0.0, real(-1, 1), "The strength of the wind.")
    """
    return Values(
        f"a number from {low:,.10g} to {high:,.10g}",
        lambda v: isinstance(v, numbers.Real) and not isinstance(v, bool) and low <= v <= high,  # type: ignore[operator]
        is_real=True,
    )


def one_of(*choices: str) -> Values:
    return Values(
        "one of " + ", ".join(map(repr, choices)), lambda v: isinstance(v, str) and v in choices
    )


def some_of(*choices: str) -> Values:
    return Values(
        "a list of any of " + ", ".join(map(repr, choices)),
        lambda v: isinstance(v, list | tuple) and bool(v) and all(map(one_of(*choices).accepts, v)),
        is_list=True,
    )


def list_of(values: Values, fewest: int, most: int) -> Values:
    count = fewest if fewest == most else f"{fewest} to {most}"
    return Values(
        f"a list of {count} entries, each {values.words}",
        lambda v: (
            isinstance(v, list | tuple) and fewest <= len(v) <= most and all(map(values.accepts, v))
        ),
    )


def or_none(values: Values) -> Values:
    return Values(
        f"{values.words}, or None", lambda v: v is None or values.accepts(v), values.is_list
    )


def one_or_pair(values: Values, pair: str) -> Values:
    def accepts(value: Any) -> bool:
        if isinstance(value, list | tuple):
            return len(value) == 2 and all(map(values.accepts, value))
        return values.accepts(value)

    return Values(f"{values.words}, or a pair {pair}", accepts)


def refuse_unknown(given: Iterable[Any], known: Collection[str], what: str) -> None:
    for name in given:
        if name not in known:
            near = difflib.get_close_matches(str(name), known, n=1)
            hint = f" (did you mean {near[0]!r}?)" if near else ""
            raise UserError(f"unknown {what} {brief(name)}{hint}; choose from {', '.join(known)}")


def resolve(options: Iterable[Option], given: Mapping[str, Any]) -> dict[str, Any]:
    """Every option's value: the given one, checked, or else its default."""
    known = {option.name: option for option in options}
    refuse_unknown(given, known, "option")
    return {
        name: option.values.check(name, given[name]) if name in given else option.default
        for name, option in known.items()
    }


def as_count(value: Any) -> Any:
    """A count such as 1e6, which TOML and Python read as a float, as an int."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def check_seed(seed: Any) -> int:
    if isinstance(seed, bool) or not isinstance(seed, int | np.integer) or seed < 0:
        raise UserError(f"a seed must be an integer, 0 or more, not {brief(seed)}")
    return int(seed)


def check_indices(given: Any, count: int, name: str) -> NDArray[np.int64]:
    """One integer or several, each from 0 to `count` - 1, as a new array."""
    if isinstance(given, np.ndarray) and given.ndim == 1 and given.dtype.kind in "iu":
        indices = given.astype(np.int64)
        if indices.view(np.uint64).max(initial=0) < count:
            return indices
    listed = list(given) if np.ndim(given) else [given]
    allowed = int_range(0, count - 1)
    return np.array([allowed.check(name, each) for each in listed], np.int64)
