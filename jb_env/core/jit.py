"""The decorators that all kernels use, and a disk cache that cannot go stale."""

import contextlib
import functools
import hashlib
import inspect
import re
import types
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, cast

import numba
from numba.extending import register_jitable
from numpy.typing import NDArray

# One element of a structured array. Write s["x"]: s.x fails when the JIT is off.
Record: TypeAlias = Any
Array: TypeAlias = NDArray[Any]
Kernel: TypeAlias = Callable[..., Any]
_F = TypeVar("_F", bound=Kernel)

_PACKAGE = Path(__file__).parents[1]


def kernel(function: _F) -> _F:
    """Compile `function`. It cannot allocate, so it pays for no reference counts."""
    return _compile(function, _nrt=False)


def inline_kernel(function: _F) -> _F:
    """A kernel on a hot path that is always merged into its callers."""
    return _compile(function, _nrt=False, forceinline=True)


def subroutine(function: _F) -> _F:
    """Like `inline_kernel` and quicker to compile, but only for other kernels to call.

    Called from Python it runs uncompiled, and it cannot be one of a game's `Kernels`.
    """
    bare = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    return cast(_F, register_jitable(error_model="numpy", forceinline=True, **bare)(function))


def allocating_kernel(function: _F) -> _F:
    """A kernel that may create arrays: for planners and tools, never for a step."""
    return _compile(function)


@functools.cache
def _specialize(loop: Kernel, callees: tuple[tuple[str, Kernel], ...]) -> Kernel:
    clone = types.FunctionType(loop.__code__, loop.__globals__ | dict(callees), loop.__name__)
    # Numba finds cached code by name, so each set of callees needs a name of its own.
    names = [f"{name}={f.__module__}.{f.__qualname__}" for name, f in callees]
    clone.__qualname__ += "_" + hashlib.sha256(repr(names).encode()).hexdigest()[:12]
    return kernel(clone)


def specialize(loop: Kernel, callees: Mapping[str, Kernel]) -> Kernel:
    """Compile a copy of `loop` in which the given global names are a game's kernels.

    A loop that took the kernels as arguments would be compiled again in every process.
    """
    return _specialize(loop, tuple(callees.items()))


class Pinned:
    """A kernel for a caller whose argument types never change; use `call`.

    The first call fixes the types. Numba's look-up by type would cost more than an env's step.
    """

    def __init__(self, function: Kernel) -> None:
        self.call = function
        if isinstance(function, _Compiled):
            self.dispatcher, self.call = function.entry, self._first_call

    def _first_call(self, *arguments: Any) -> Any:
        self.call = self.dispatcher.compile(tuple(map(numba.typeof, arguments)))
        return self.call(*arguments)


def _compile(function: _F, **options: bool) -> _F:
    # Numba's cache watches only the kernel's own file, not the files of its callees and
    # constants, so a digest of all that the file imports goes into the cached name.
    function.__qualname__ += "_" + _digest(Path(inspect.getfile(function)))
    return function if numba.config.DISABLE_JIT else cast(_F, _Compiled(function, options))


class _Compiled:
    """A kernel in two forms, each built on first use: for Python, and for other kernels.

    Most kernels are only called by others, and the bridge to Python would double their compile
    time.
    """

    def __init__(self, function: Kernel, options: Mapping[str, bool]) -> None:
        functools.update_wrapper(self, function)
        self._function, self._allocates = function, options.get("_nrt", True)
        self._jit = functools.partial(
            numba.njit, nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options
        )

    @functools.cached_property
    def entry(self) -> Any:
        try:
            dispatcher = self._jit(cache=True)(self._function)
        except RuntimeError:  # No cache folder is writable.
            return self._jit()(self._function)
        if not self._allocates:
            _load_without_compiler(dispatcher)
        return dispatcher

    @functools.cached_property
    def _callee(self) -> Any:
        return self._jit(no_cpython_wrapper=True)(self._function)

    @property
    def _numba_type_(self) -> Any:
        return numba.typeof(self._callee)

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        return self.entry(*arguments, **named)


def _load_without_compiler(dispatcher: Any) -> None:
    """Skip a third of a warm start. A Numba that is built otherwise just starts more slowly.

    Before it reads its cache, Numba imports its whole compiler and SciPy. Code that allocates
    nothing needs neither, and a real compilation still imports them itself.
    """
    load = getattr(getattr(dispatcher, "_cache", None), "_load_overload", None)

    def load_overload(*arguments: Any) -> Any:
        with contextlib.suppress(PermissionError):  # On Windows, while another process writes.
            return load and load(*arguments)

    if load:
        dispatcher._cache.load_overload = load_overload


@functools.cache
def _digest(path: Path) -> str:
    # Code cached without bounds checks would otherwise ignore NUMBA_BOUNDSCHECK.
    digest = hashlib.sha256(b"checked" if numba.config.BOUNDSCHECK else b"")
    files = [path]
    for file in files:
        source, imports = _read(file)
        digest.update(source)
        files += [found for found in imports if found not in files]
    return digest.hexdigest()[:12]


@functools.cache
def _read(path: Path) -> tuple[bytes, list[Path]]:
    """A source file, and those of ours that it imports from (a whole folder for a package)."""
    source = path.read_bytes() if path.is_file() else b""
    imports: list[Path] = []
    for name in dict.fromkeys(re.findall(rb"^from jb_env\.([\w.]+) import", source, re.MULTILINE)):
        module = _PACKAGE.joinpath(*name.decode().split("."))
        imports += sorted(module.glob("*.py")) if module.is_dir() else [module.with_suffix(".py")]
    return source, imports
