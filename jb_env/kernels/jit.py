"""The decorators that all kernels use."""

import functools
import hashlib
import inspect
import types
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

from jb_env.kernels.digest import digest
from jb_env.kernels.private_api import attach_cache, callee_options, known_options
from jb_env.kernels.types import Kernel

_F = TypeVar("_F", bound=Kernel)


def kernel(function: _F) -> _F:
    """A kernel of ours, which checks no index and cannot create arrays. See also checked.py."""
    return _compile(function, _nrt=False)


def inline_kernel(function: _F) -> _F:
    """A kernel on a hot path that is always merged into its callers."""
    return _compile(function, _nrt=False, forceinline=True)


def subroutine(function: _F) -> _F:
    """Like `inline_kernel` and quicker to compile, but only for other kernels to call.

    Called from Python it runs uncompiled, and it cannot be one of a game's `Kernels`.
    """
    options = vars(function)["jit_options"] = {"_nrt": False, "forceinline": True}
    bare = callee_options() | known_options(**options)
    return cast(_F, register_jitable(error_model="numpy", **bare)(function))


def allocating_kernel(function: _F) -> _F:
    """A kernel that may create arrays: for planners and tools, never for a step."""
    return _compile(function)


@functools.cache
def _specialize(loop: Kernel, callees: tuple[tuple[str, Kernel], ...], inline: bool) -> Kernel:
    clone = types.FunctionType(loop.__code__, loop.__globals__ | dict(callees), loop.__name__)
    # Compiled code is linked by name, so each set of callees needs a name of its own.
    names = [f"{name}={f.__module__}.{f.__qualname__}" for name, f in callees]
    clone.__qualname__ += "_" + hashlib.sha256(repr(names).encode()).hexdigest()[:12]
    return inline_kernel(clone) if inline else kernel(clone)


def specialize(loop: Kernel, callees: Mapping[str, Kernel], *, inline: bool = False) -> Kernel:
    """Compile a copy of `loop` in which the given global names are a game's kernels.

    A loop that took the kernels as arguments would be compiled again in every process.
    """
    return _specialize(loop, tuple(callees.items()), inline)


def placeholder(*_: Any) -> Any:
    """The value of a global name that `specialize` replaces."""
    raise NotImplementedError("specialize puts a game's kernel in this place")


def is_compiled(function: object) -> bool:
    """Whether kernels can call this, or would be able to if the JIT were on."""
    return isinstance(function, Compiled) or bool(numba.config.DISABLE_JIT)


class FixedSignatureKernel:
    """A kernel for a caller whose argument types never change; use `call`.

    The first call fixes the types. Numba's look-up by type would cost more than an env's step.
    """

    def __init__(self, function: Kernel) -> None:
        self.call = function
        if isinstance(function, Compiled):
            self.dispatcher, self.call = function.entry, self._first_call

    def _first_call(self, *arguments: Any) -> Any:
        self.call = self.dispatcher.compile(tuple(map(numba.typeof, arguments)))
        return self.call(*arguments)


def _compile(function: _F, **options: bool) -> _F:
    return function if numba.config.DISABLE_JIT else cast(_F, Compiled(function, options))


class Compiled:
    """A kernel in two forms, each built on first use: for Python, and for other kernels.

    Most kernels are only called by others, and the bridge to Python would double their compile
    time.
    """

    __wrapped__: Kernel

    def __init__(self, function: Kernel, options: Mapping[str, bool]) -> None:
        functools.update_wrapper(self, function)
        self.jit_options = options

    def jit(self, **more: Any) -> Any:
        options = known_options(no_cfunc_wrapper=True, **self.jit_options) | more
        return numba.njit(nogil=True, error_model="numpy", **options)(self.__wrapped__)

    @functools.cached_property
    def entry(self) -> Any:
        self.__wrapped__.__qualname__ += "_" + digest(self.__wrapped__)
        dispatcher = self.jit()
        attach_cache(dispatcher, allocates=known_options(**self.jit_options).get("_nrt", True))
        return dispatcher

    @functools.cached_property
    def callee(self) -> Any:
        if not Path(inspect.getfile(self.__wrapped__)).is_file():
            # A notebook can define one name twice, and cached code is linked by name.
            self.__wrapped__.__qualname__ += "_" + digest(self.__wrapped__)
        return self.jit(**callee_options())

    @property
    def _numba_type_(self) -> Any:
        return numba.typeof(self.callee)

    def __getstate__(self) -> dict[str, Any]:
        """Numba would pickle the compiled forms without their cache and their checks."""
        return {name: each for name, each in vars(self).items() if name not in ("entry", "callee")}

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        return self.entry(*arguments, **named)
