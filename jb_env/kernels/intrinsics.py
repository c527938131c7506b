"""Block moves and bit searches that kernels need, and that LLVM does not find by itself.

Each is a plain function, which runs when the JIT is off, with a compiled twin that honours
NUMBA_BOUNDSCHECK.
"""

import math
from typing import Any

import numba
from llvmlite import ir
from numba.extending import intrinsic, overload

from jb_env.kernels.private_api import known_options
from jb_env.kernels.types import Array
from jb_env.util.errors import GameIndexError

BLOCK = 16
_FALSE = ir.IntType(1)(0)


def copy(target: Array, to: int, source: Array, start: int, count: int) -> None:
    """Copy `count` items between C-contiguous arrays of one dtype, by flat position."""
    target.reshape(-1)[to : to + count] = source.reshape(-1)[start : start + count]


def lowest_bit(bits: int) -> int:
    """The place of the lowest set bit of a 64-bit number that is not 0."""
    return (int(bits) & -int(bits)).bit_length() - 1


def pack_rgb_block(target: Array, source: Array, start: int) -> None:
    """Write `BLOCK` uint32 pixels from position `start` as three bytes each (1-D arrays)."""
    for pixel in range(start, start + BLOCK):
        for channel in range(3):
            target[3 * pixel + channel] = (source[pixel] >> (8 * channel)) & 255


def interleave_four(target: Array, ring: Array, first: int, start: int) -> None:
    """Write `BLOCK` RGB pixels of each of four rows, from `first` on, as 12 bytes a pixel."""
    for pixel in range(start, start + BLOCK):
        for at in range(12):
            target[12 * pixel + at] = ring[(first + at // 3) % 4, 3 * pixel + at % 3]


def is_finite_block(source: Array, start: int) -> bool:
    """Whether `BLOCK` float32 from position `start` are all finite (a 1-D array)."""
    return all(map(math.isfinite, source[start : start + BLOCK]))


def _address(context: Any, builder: Any, kind: Any, array: Any, position: Any) -> Any:
    return builder.gep(context.make_array(kind)(context, builder, array).data, [position])


@intrinsic  # type: ignore[untyped-decorator]
def _memcpy(_: Any, target: Any, to: Any, source: Any, start: Any, count: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        pointer = ir.IntType(8).as_pointer()
        into = builder.bitcast(_address(context, builder, target, args[0], args[1]), pointer)
        out_of = builder.bitcast(_address(context, builder, source, args[2], args[3]), pointer)
        size = builder.mul(args[4], args[4].type(target.dtype.bitwidth // 8))
        memcpy = builder.module.declare_intrinsic("llvm.memcpy", [pointer, pointer, size.type])
        builder.call(memcpy, [into, out_of, size, _FALSE])

    return numba.void(target, numba.intp, source, numba.intp, numba.intp), emit


@intrinsic  # type: ignore[untyped-decorator]
def _trailing_zeros(_: Any, bits: Any) -> Any:
    return bits(bits), lambda context, builder, signature, args: builder.cttz(args[0], _FALSE)


@intrinsic  # type: ignore[untyped-decorator]
def _shuffle_rgb(_: Any, target: Any, source: Any, start: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        kept = [byte for byte in range(4 * BLOCK) if byte % 4 != 3]
        wide, narrow = (ir.VectorType(ir.IntType(8), n) for n in (4 * BLOCK, len(kept)))
        into = _address(context, builder, target, args[0], builder.mul(args[2], args[2].type(3)))
        out_of = _address(context, builder, source, args[1], args[2])
        pixels = builder.load(builder.bitcast(out_of, wide.as_pointer()), align=1)
        order = ir.Constant(ir.VectorType(ir.IntType(32), len(kept)), kept)
        packed = builder.shuffle_vector(pixels, pixels, order)
        builder.store(packed, builder.bitcast(into, narrow.as_pointer()), align=1)

    return numba.void(target, source, numba.intp), emit


@intrinsic  # type: ignore[untyped-decorator]
def _shuffle_four(_: Any, target: Any, ring: Any, first: Any, start: Any) -> Any:
    """It moves whole 32-bit words, as processors are slow to shuffle bytes across a vector."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        number, word = args[2].type, ir.IntType(32)
        words = ir.VectorType(word, BLOCK)
        size = builder.extract_value(context.make_array(ring)(context, builder, args[1]).shape, 1)

        def shuffle(one: Any, other: Any, order: list[int]) -> Any:
            return builder.shuffle_vector(
                one, other, ir.Constant(ir.VectorType(word, len(order)), order)
            )

        def pixels(age: int) -> Any:
            row = builder.and_(builder.add(args[2], number(age)), number(3))
            place = builder.add(builder.mul(row, size), builder.mul(args[3], number(3)))
            packed = ir.VectorType(word, 3 * BLOCK // 4).as_pointer()
            source = builder.load(
                builder.bitcast(_address(context, builder, ring, args[1], place), packed), align=1
            )
            # Each word of a pixel's first byte and the next, joined and shifted to start at it.
            low, high = (
                shuffle(source, source, [min(3 * n // 4 + k, 11) for n in range(BLOCK)])
                for k in (0, 1)
            )
            shift = ir.Constant(words, [8 * (3 * n % 4) for n in range(BLOCK)])
            rest = ir.Constant(words, [31 - 8 * (3 * n % 4) for n in range(BLOCK)])
            joined = builder.or_(
                builder.lshr(low, shift), builder.shl(builder.shl(high, rest), words(1))
            )
            return builder.and_(joined, words(0xFFFFFF))

        frames = [pixels(age) for age in range(4)]
        a, b, c = (
            builder.or_(
                builder.lshr(frames[n], words(8 * n)), builder.shl(frames[n + 1], words(24 - 8 * n))
            )
            for n in range(3)
        )
        pairs = shuffle(a, b, list(range(2 * BLOCK))), shuffle(c, c, list(range(2 * BLOCK)))
        result = shuffle(*pairs, [n // 3 + n % 3 * BLOCK for n in range(3 * BLOCK)])
        into = _address(context, builder, target, args[0], builder.mul(args[3], number(12)))
        builder.store(result, builder.bitcast(into, result.type.as_pointer()), align=1)

    return numba.void(target, ring, numba.intp, numba.intp), emit


@intrinsic  # type: ignore[untyped-decorator]
def _all_finite(_: Any, source: Any, start: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        words = ir.VectorType(ir.IntType(32), BLOCK)
        place = builder.bitcast(_address(context, builder, source, *args), words.as_pointer())
        exponents = builder.and_(builder.load(place, align=1), all_ones := words(0x7F800000))
        flags = builder.bitcast(builder.icmp_unsigned("==", exponents, all_ones), ir.IntType(BLOCK))
        return builder.icmp_unsigned("==", flags, flags.type(0))

    return numba.boolean(source, numba.intp), emit


_INLINED = known_options(forceinline=True, _nrt=False)


def checked_copy(target: Any, to: Any, source: Any, start: Any, count: Any) -> None:
    if min(to, start, count) < 0 or to + count > target.size or start + count > source.size:
        raise GameIndexError("a kernel copies beyond the end of an array")
    _memcpy(target, to, source, start, count)


@overload(copy, jit_options=_INLINED, strict=False)  # type: ignore[untyped-decorator]
def _compiled_copy(target: Any, to: Any, source: Any, start: Any, count: Any) -> Any:
    if target.dtype != source.dtype or target.layout != "C" or source.layout != "C":
        return None

    if numba.config.BOUNDSCHECK:
        return checked_copy
    return lambda target, to, source, start, count: _memcpy(target, to, source, start, count)


@overload(is_finite_block, jit_options=_INLINED, strict=False)  # type: ignore[untyped-decorator]
def _compiled_is_finite_block(source: Any, start: Any) -> Any:
    return lambda source, start: _all_finite(source, start)


@overload(lowest_bit, jit_options=_INLINED, strict=False)  # type: ignore[untyped-decorator]
def _compiled_lowest_bit(bits: Any) -> Any:
    return lambda bits: _trailing_zeros(numba.int64(bits))


@overload(pack_rgb_block, jit_options=_INLINED, strict=False)  # type: ignore[untyped-decorator]
def _compiled_pack_rgb_block(target: Any, source: Any, start: Any) -> Any:
    if numba.config.BOUNDSCHECK:
        return pack_rgb_block
    return lambda target, source, start: _shuffle_rgb(target, source, start)


@overload(interleave_four, jit_options=_INLINED, strict=False)  # type: ignore[untyped-decorator]
def _compiled_interleave_four(target: Any, ring: Any, first: Any, start: Any) -> Any:
    if numba.config.BOUNDSCHECK:
        return interleave_four
    return lambda target, ring, first, start: _shuffle_four(target, ring, first, start)
