"""The disk cache of compiled kernels.

Numba watches only a kernel's own file, so an edited callee or constant would leave stale code
running. Here a kernel is cached under a digest of all that it can reach.
"""

import contextlib
import enum
import functools
import hashlib
import inspect
import pickle
import types
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core.caching import CompileResultCacheImpl, FunctionCache, NullCache
from numba.core.registry import cpu_target
from numba.core.serialize import dumps

from jb_env.util.signals import defer_signals


class _Checksummed(CompileResultCacheImpl):  # type: ignore[misc]
    """Damaged machine code can unpickle without an error, and then crash the process."""

    def reduce(self, result: Any) -> tuple[bytes, bytes]:
        data = dumps(super().reduce(result))
        return hashlib.sha256(data).digest(), data

    def rebuild(self, context: Any, payload: tuple[bytes, bytes]) -> Any:
        checksum, data = payload
        if hashlib.sha256(data).digest() != checksum:
            raise ValueError("the cached kernel is damaged")
        return super().rebuild(context, pickle.loads(data))


class _Files(FunctionCache):  # type: ignore[misc]
    _impl_class = _Checksummed


class Cache(NullCache):  # type: ignore[misc]
    """What cannot be read is a miss, and what cannot be written is skipped."""

    def __init__(self, function: Any, *, allocates: bool) -> None:
        function.__qualname__ += "_" + digest(function)
        self._allocates = allocates
        self._files: Any = None
        with contextlib.suppress(RuntimeError, OSError):  # No folder is writable.
            self._files = _Files(function)

    def load_overload(self, signature: Any, context: Any) -> Any:
        if self._allocates:
            _import_compiler()
        result = None
        try:
            # The public method would first import the whole compiler and SciPy, which takes a warm
            # start from 1.0 to over 1.5 s. Code that allocates nothing needs neither.
            result = self._files._load_overload(signature, context)
        except Exception:  # A damaged pickle can raise anything.
            with contextlib.suppress(Exception):
                self._files.flush()
        # Two processes that save at once can leave an index that names the other's code.
        if result is not None and result.signature.args == tuple(signature):
            return result
        _import_compiler()
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        with contextlib.suppress(Exception):
            self._files.save_overload(signature, result)


_imports = {"begun": False, "done": False}


def _import_compiler() -> None:
    """Numba's compiler cannot be imported again after an interruption, so Ctrl-C waits."""
    if _imports["done"]:
        return
    if _imports["begun"]:
        raise RuntimeError("the import of Numba's compiler was interrupted; restart Python")
    with defer_signals():
        _imports["begun"] = True
        cpu_target.typing_context.refresh()
        cpu_target.target_context.refresh()
        _imports["done"] = True


def digest(function: Any) -> str:
    """Of the source of every function that this one reaches, and every constant that they read."""
    # Cached code would otherwise ignore NUMBA_BOUNDSCHECK and NUMBA_OPT.
    settings = numba.config.BOUNDSCHECK, int(numba.config.OPT)
    processor = cpu_target.target_context.codegen().magic_tuple()
    total = hashlib.sha256(repr((settings, processor, numba.__version__)).encode())
    total.update(_source_digest(Path(__file__).with_name("jit.py")))  # the compiler's options
    for piece in _describe(function, set(), ()):
        total.update(piece)
    return total.hexdigest()[:12]


def _describe(value: Any, seen: set[Any], names: tuple[str, ...]) -> Iterator[bytes]:
    """What a global contributes to compiled code. `names` are those that its user mentions."""
    value = inspect.unwrap(value) if callable(value) else value
    if isinstance(value, types.ModuleType | types.FunctionType):
        module = getattr(value, "__module__", value.__name__)
        if module.startswith(("numpy", "numba", "math")) or (value, names) in seen:
            return
        seen.add((value, names))
        if isinstance(value, types.FunctionType):
            yield from _describe_function(value, seen)
        else:
            yield from _describe_names(vars(value), seen, names)
    elif isinstance(value, types.CodeType):
        yield value.co_code + repr(value.co_names).encode()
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
    yield from _describe_names(function.__globals__, seen, tuple(_names_in(function.__code__)))


def _describe_names(
    scope: dict[str, Any], seen: set[Any], names: tuple[str, ...]
) -> Iterator[bytes]:
    for name in names:
        if name in scope:
            yield from _describe(scope[name], seen, names)


def _names_in(code: types.CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _names_in(constant)


@functools.cache
def _source_digest(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes() if path.is_file() else b"").digest()
