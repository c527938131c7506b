"""Users' kernels. They and all that they call are compiled with checks, which are never dropped.

A wrong index may wait for a state that only a trained agent reaches, so no test could earn a
kernel the right to run unchecked.
"""

import functools
import inspect
import types
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.extending import is_jitted

from jb_env.kernels import intrinsics
from jb_env.kernels.digest import LIBRARIES, digest, names_in
from jb_env.kernels.jit import Compiled, inline_kernel
from jb_env.kernels.private_api import checking_options
from jb_env.kernels.types import Kernel

_F = TypeVar("_F", bound=Kernel)


def kernel(function: _F) -> _F:
    """Compile a function with Numba, for use as one of a game's `Kernels` or as their helper.

    A kernel may use numbers, tuples, loops, other kernels and the arrays that it is given. It
    cannot create lists or arrays, or call itself. It is compiled at its first call, and the result
    is cached on disk. A wrong index or an endless loop raises an error that names the line.

    Args:
        function: The function to compile.

    Returns:
        The compiled function, which both Python and other kernels can call.

    Example:
        >>> from jb_env.gamekit import kernel
        >>> @kernel
        ... def clamp(value, low, high):
        ...     return min(max(value, low), high)
        >>> clamp(7, 0, 5)
        5
    """
    if numba.config.DISABLE_JIT:
        return function
    return cast(_F, _UsersKernel(function, {"_nrt": False}))


class _UsersKernel(Compiled):
    """Its helpers may be defined after it, so they are looked up at its first use."""

    @functools.cached_property
    def entry(self) -> Any:
        return cast(Compiled, checked(self)).entry

    @functools.cached_property
    def callee(self) -> Any:
        return cast(Compiled, checked(self)).callee


class _Checked(Compiled):
    def jit(self, **more: Any) -> Any:
        return super().jit(boundscheck=True, **checking_options(), **more)


_CHECKED_COPY = inline_kernel(intrinsics.checked_copy)
_checked: dict[str, Kernel] = {}


def checked(function: Kernel) -> Kernel:
    """A copy of a kernel, and of all that it calls, as they are now and with checks."""
    if numba.config.DISABLE_JIT:
        return function
    key = digest(function)

    def compile_copy(copy: Kernel, original: Any) -> Kernel:
        copy.__qualname__ = f"{copy.__name__}_checked_{key}"  # Compiled code is linked by name.
        return _Checked(copy, getattr(original, "jit_options", {}))

    if key not in _checked:
        _checked[key] = _copy(function, compile_copy, {intrinsics.copy: _CHECKED_COPY})
    return _checked[key]


def uncompiled(function: Kernel) -> Kernel:
    """A copy of a kernel, and of all that it calls, that runs as Python."""
    return _copy(function, lambda copy, _: copy, {})


def _copy(original: Kernel, wrap: Callable[[Kernel, Any], Kernel], done: dict[Any, Any]) -> Kernel:
    def copied(value: Any, names: set[str]) -> Any:
        if isinstance(value, types.ModuleType):
            if value.__name__.partition(".")[0] in LIBRARIES:
                return value
            module = types.ModuleType(value.__name__)
            for name in names & vars(value).keys():
                setattr(module, name, copied(vars(value)[name], names - {name}))
            return module
        is_kernel = is_jitted(value) or hasattr(value, "jit_options") or value is intrinsics.copy
        return _copy(value, wrap, done) if is_kernel else value

    plain = inspect.unwrap(original)
    if plain not in done:
        scope, names = dict(plain.__globals__), set(names_in(plain.__code__))
        cells = tuple(types.CellType() for _ in plain.__closure__ or ())
        copy = types.FunctionType(plain.__code__, scope, None, plain.__defaults__, cells)
        vars(copy).update(vars(plain))
        done[plain] = wrap(copy, original)
        scope.update({name: copied(scope[name], names) for name in names & scope.keys()})
        for new, old in zip(cells, plain.__closure__ or (), strict=True):
            new.cell_contents = copied(old.cell_contents, names)
    return cast(Kernel, done[plain])
