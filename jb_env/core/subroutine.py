"""Small functions that only kernels call. They compile faster than an `inline_kernel`."""

from typing import TypeVar, cast

from numba.extending import register_jitable

from jb_env.core.jit import Kernel

_F = TypeVar("_F", bound=Kernel)


def subroutine(function: _F) -> _F:
    """Merge `function` into the kernels that call it. Called from Python, it runs uncompiled.

    It has no entry point and no cache file of its own, so it cannot be one of a game's `Kernels`.
    """
    register = register_jitable(
        _nrt=False,
        error_model="numpy",
        forceinline=True,
        no_cpython_wrapper=True,
        no_cfunc_wrapper=True,
    )
    return cast(_F, register(function))
