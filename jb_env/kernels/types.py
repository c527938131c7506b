"""The types of what kernels take. They serve the type checker; Numba reads none of them."""

from collections.abc import Callable
from typing import Any, NewType, Protocol, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Kernel: TypeAlias = Callable[..., Any]


class Record(Protocol):
    """One element of a structured array. Write s["x"], because s.x fails when the JIT is off."""

    def __getitem__(self, field: str) -> Any: ...

    def __setitem__(self, field: str, value: Any) -> None: ...

    def tobytes(self) -> bytes: ...


class _AnyRecord(Record):
    """NewType needs a class that is no protocol."""


State = NewType("State", _AnyRecord)  # all that changes during an episode
PackedLevel = NewType("PackedLevel", _AnyRecord)  # a level in the form that kernels read
Config = NewType("Config", _AnyRecord)  # the env's options in the form that kernels read
