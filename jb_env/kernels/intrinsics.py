"""Block moves that kernels need and that LLVM does not find by itself.

Each is a plain function, which runs when the JIT is off, with a compiled twin that honours
NUMBA_BOUNDSCHECK.
"""

from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic, overload

from jb_env.kernels.jit import Array

RGB_BLOCK = 16


def copy(target: Array, to: int, source: Array, start: int, count: int) -> None:
    """Copy `count` items between C-contiguous arrays of one dtype, by flat position."""
    target.reshape(-1)[to : to + count] = source.reshape(-1)[start : start + count]


def pack_rgb_block(target: Array, source: Array, start: int) -> None:
    """Write `RGB_BLOCK` uint32 pixels from position `start` as three bytes each (1-D arrays)."""
    for pixel in range(start, start + RGB_BLOCK):
        for channel in range(3):
            target[3 * pixel + channel] = (source[pixel] >> (8 * channel)) & 255


def _address(context: Any, builder: Any, kind: Any, array: Any, position: Any) -> Any:
    return builder.gep(context.make_array(kind)(context, builder, array).data, [position])


@intrinsic  # type: ignore[untyped-decorator]
def _memcpy(_: Any, target: Any, to: Any, source: Any, start: Any, count: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        into = _address(context, builder, target, args[0], args[1])
        out_of = _address(context, builder, source, args[2], args[3])
        cgutils.raw_memcpy(builder, into, out_of, args[4], target.dtype.bitwidth // 8)

    return numba.void(target, numba.intp, source, numba.intp, numba.intp), emit


@intrinsic  # type: ignore[untyped-decorator]
def _shuffle_rgb(_: Any, target: Any, source: Any, start: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        kept = [byte for byte in range(4 * RGB_BLOCK) if byte % 4 != 3]
        wide, narrow = (ir.VectorType(ir.IntType(8), n) for n in (4 * RGB_BLOCK, len(kept)))
        into = _address(context, builder, target, args[0], builder.mul(args[2], args[2].type(3)))
        out_of = _address(context, builder, source, args[1], args[2])
        pixels = builder.load(builder.bitcast(out_of, wide.as_pointer()), align=1)
        order = ir.Constant(ir.VectorType(ir.IntType(32), len(kept)), kept)
        packed = builder.shuffle_vector(pixels, pixels, order)
        builder.store(packed, builder.bitcast(into, narrow.as_pointer()), align=1)

    return numba.void(target, source, numba.intp), emit


_INLINED = {"forceinline": True, "_nrt": False}


@overload(copy, jit_options=_INLINED, strict=False)  # type: ignore[untyped-decorator]
def _compiled_copy(target: Any, to: Any, source: Any, start: Any, count: Any) -> Any:
    if target.dtype != source.dtype or target.layout != "C" or source.layout != "C":
        return None

    def checked(target: Any, to: Any, source: Any, start: Any, count: Any) -> None:
        if min(to, start, count) < 0 or to + count > target.size or start + count > source.size:
            raise IndexError("copy out of bounds")
        _memcpy(target, to, source, start, count)

    if numba.config.BOUNDSCHECK:
        return checked
    return lambda target, to, source, start, count: _memcpy(target, to, source, start, count)


@overload(pack_rgb_block, jit_options=_INLINED, strict=False)  # type: ignore[untyped-decorator]
def _compiled_pack_rgb_block(target: Any, source: Any, start: Any) -> Any:
    if numba.config.BOUNDSCHECK:
        return pack_rgb_block
    return lambda target, source, start: _shuffle_rgb(target, source, start)
