"""NumPy's matrix product, for kernels.

Threads gain little on many short calls of NumPy, as each call that ends makes its thread queue for
Python's lock. A kernel that holds a layer's whole work queues once. Numba's own `dot` would need
SciPy and its second BLAS, so we call the loop inside `np.matmul`, which NumPy's C API exposes.
"""

import ctypes
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload

from jb_env.kernels.jit import subroutine
from jb_env.kernels.types import Array

_SYMBOL = "jb_env_matmul"  # Cached code finds the loop by this name.


class _Ufunc(ctypes.Structure):
    """How `PyUFuncObject` begins."""

    _fields_ = (
        ("head", ctypes.c_char * object.__basicsize__),
        ("counts", ctypes.c_int * 4),
        ("loops", ctypes.POINTER(ctypes.c_void_p)),
    )


binding.add_symbol(
    _SYMBOL, _Ufunc.from_address(id(np.matmul)).loops[np.matmul.types.index("ff->f")]
)


def multiply(left: Array, right: Array, product: Array) -> None:
    """Write `left @ right` into `product`. All are matrices of float32 whose shapes must fit."""
    np.matmul(left, right, out=product)


@subroutine
def add_product(left: Array, right: Array, is_first: bool, spare: Array, total: Array) -> None:
    """Add `left @ right` to `total`, or begin the total with it."""
    multiply(left, right, total if is_first else spare)
    sums, terms = total.reshape(-1), spare.reshape(-1)
    for at in range(0 if is_first else len(sums)):
        sums[at] += terms[at]


@overload(multiply, inline="always")  # type: ignore[untyped-decorator]
def _in_kernels(left: Any, right: Any, product: Any) -> Any:
    def call(left: Any, right: Any, product: Any) -> None:
        _run_loop(left, right, product)

    fits = all((each.ndim, each.dtype) == (2, types.float32) for each in (left, right, product))
    return call if fits else None


@intrinsic  # type: ignore[untyped-decorator]
def _run_loop(_: Any, left: Any, right: Any, product: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        pairs = zip(signature.args, values, strict=True)
        arrays = [context.make_array(kind)(context, builder, value) for kind, value in pairs]
        shapes = [cgutils.unpack_tuple(builder, each.shape) for each in arrays]
        strides = [x for each in arrays for x in cgutils.unpack_tuple(builder, each.strides)]
        starts = [builder.bitcast(each.data, cgutils.voidptr_t) for each in arrays]
        # The loop takes stacks of matrices, and ours have one each.
        one, zero = cgutils.intp_t(1), cgutils.intp_t(0)
        lists = starts, [one, *shapes[0], shapes[1][1]], [zero, zero, zero, *strides]
        stored = (cgutils.alloca_once_value(builder, cgutils.pack_array(builder, x)) for x in lists)
        arguments = [*(builder.bitcast(x, cgutils.voidptr_t) for x in stored), starts[0].type(None)]
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t] * 4)
        builder.call(cgutils.get_or_insert_function(builder.module, kind, _SYMBOL), arguments)

    return types.none(left, right, product), generate
