"""The key of a kernel in the disk cache.

Numba watches only a kernel's own file, so an edited callee or constant would leave stale code
running. Our kernels are cached under a digest of all that they can reach.
"""

import enum
import functools
import hashlib
import inspect
import types
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numba
import numpy as np

LIBRARIES = ("numpy", "numba", "math")  # Numba has its own code for their functions.


def digest(function: Any) -> str:
    """Of the source of every function that this one reaches, and every constant that they read."""
    # Cached code would otherwise ignore NUMBA_BOUNDSCHECK and NUMBA_OPT.
    settings = numba.config.BOUNDSCHECK, int(numba.config.OPT)
    total = hashlib.sha256(repr((settings, numba.__version__)).encode())
    for piece in (*_sources("jit.py", "private_api.py"), *_describe(function, set(), ())):
        total.update(piece)
    return total.hexdigest()[:12]


def _sources(*names: str) -> list[bytes]:
    """Of files that decide how a kernel is compiled."""
    return [_source_digest(Path(__file__).with_name(name)) for name in names]


def _describe(value: Any, seen: set[Any], names: tuple[str, ...]) -> Iterator[bytes]:
    """What a global contributes to compiled code. `names` are those that its user mentions."""
    if callable(value):
        yield type(value).__name__.encode()  # A decorator is no part of a function's own code.
        if type(value).__module__ == "jb_env.kernels.checked":
            yield from _sources("checked.py", "checking_compiler.py")
        value = inspect.unwrap(value)
    if isinstance(value, types.ModuleType | types.FunctionType):
        module = getattr(value, "__module__", value.__name__) or ""  # None if it came from exec
        if module.partition(".")[0] in LIBRARIES or (value, names) in seen:
            return
        seen.add((value, names))
        if isinstance(value, types.FunctionType):
            yield from _describe_function(value, seen)
        else:
            yield from _describe_names(vars(value), seen, names)
    elif isinstance(value, types.CodeType):
        place = Path(value.co_filename).name, value.co_firstlineno, value.co_linetable  # for errors
        yield value.co_code + repr((value.co_names, place)).encode()
        yield from _describe(value.co_consts, seen, names)
    elif isinstance(value, np.ndarray):
        yield repr((value.dtype, value.shape)).encode() + value.tobytes()
    elif isinstance(value, enum.EnumType):
        yield repr(value.__members__).encode()
    elif isinstance(value, tuple):
        for item in value:
            yield from _describe(item, seen, names)
    elif isinstance(value, int | float | str | np.generic | np.dtype | type):
        yield repr((value, getattr(value, "_fields", None))).encode()


def _describe_function(function: types.FunctionType, seen: set[Any]) -> Iterator[bytes]:
    if function in seen:
        return
    seen.add(function)
    yield function.__name__.encode() + _source_digest(Path(inspect.getfile(function)))
    # A kernel from a notebook's cell has no file.
    yield from _describe(function.__code__, seen, ())
    yield from _describe(function.__defaults__, seen, ())
    yield from _describe(tuple(c.cell_contents for c in function.__closure__ or ()), seen, ())
    yield from _describe_names(function.__globals__, seen, tuple(names_in(function.__code__)))


def _describe_names(
    scope: dict[str, Any], seen: set[Any], names: tuple[str, ...]
) -> Iterator[bytes]:
    for name in names:
        if name in scope:
            yield from _describe(scope[name], seen, names)


def names_in(code: types.CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from names_in(constant)


@functools.cache
def _source_digest(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes() if path.is_file() else b"").digest()
