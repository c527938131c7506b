"""Decoding BMP files.

Pillow 13 silently misreads 7 of the 38 forms in our tests, all of which editors write:
black-and-white palettes, run-length coding with skips, and most kinds of alpha.
"""

import struct
from typing import NamedTuple

import numpy as np

from jb_env.kernels.types import Array
from jb_env.util.errors import LevelError

ADVICE = "save it again as a 24-bit BMP or a PNG"

_FILE_HEADER = 14
_CORE_HEADER = 12  # the oldest kind: 16-bit sizes, and three bytes for a palette's colour
_INFO_HEADERS = (40, 52, 56, 64, 108, 124)
_MASKS_AT = _FILE_HEADER + 40
_PLAIN, _RLE8, _RLE4, _MASKED = range(4)
_DEPTHS = {_PLAIN: (1, 2, 4, 8, 16, 24, 32), _RLE8: (8,), _RLE4: (4,), _MASKED: (16, 32)}
_END_OF_ROW, _END_OF_PICTURE, _SKIP = range(3)
# Red, green, blue and alpha.
_PLAIN_MASKS = {16: (0x7C00, 0x3E0, 0x1F, 0x8000), 32: (0xFF0000, 0xFF00, 0xFF, 0xFF000000)}
_COLOUR_MASKS = {16: {0xF800, 0x7E0, 0x7C00, 0x3E0, 0x1F}, 32: set(_PLAIN_MASKS[32])}


class Header(NamedTuple):
    width: int
    height: int
    top_down: bool
    depth: int
    coding: int
    colours: int
    size: int
    pixels_at: int


def read_header(data: bytes) -> Header:
    pixels_at, size = _numbers("<II", data, 10)
    if size == _CORE_HEADER:
        width, height, depth, coding, colours = *_numbers("<HH2xH", data, 18), _PLAIN, 0
    elif size in _INFO_HEADERS:
        width, height, depth, coding, colours = _numbers("<ii2xHI12xI", data, 18)
    else:
        raise _damaged()
    if width < 0 or pixels_at < _FILE_HEADER + size:
        raise _damaged()
    return Header(width, abs(height), height < 0, depth, coding, colours, size, pixels_at)


def decode(data: bytes, header: Header) -> Array:
    """The picture as RGBA, top row first."""
    if header.depth not in _DEPTHS.get(header.coding, ()):
        kind = f"{header.depth} bits, compression {header.coding}"
        raise LevelError(f"this kind of BMP ({kind}) is not supported; {ADVICE}")
    if header.depth <= 8:
        indices = _plain_indices if header.coding == _PLAIN else _run_length_indices
        picture = _palette(data, header)[indices(data, header)]
    elif header.depth == 24:
        picture = np.full((header.height, header.width, 4), 255, np.uint8)
        picture[..., 2::-1] = _rows(data, header).reshape(header.height, header.width, 3)
    else:
        picture = _masked_pixels(data, header)
    return picture if header.top_down else picture[::-1]


def _rows(data: bytes, header: Header) -> Array:
    """The bytes of each stored row, without its padding."""
    bits = header.width * header.depth
    stride = (bits + 31) // 32 * 4
    stored = _bytes(data, header.pixels_at, stride * header.height)
    return np.frombuffer(stored, np.uint8).reshape(-1, stride)[:, : (bits + 7) // 8]


def _palette(data: bytes, header: Header) -> Array:
    start, entry = _FILE_HEADER + header.size, 3 if header.size == _CORE_HEADER else 4
    count = min(header.colours or 256, 2**header.depth, (header.pixels_at - start) // entry)
    if count == 0:
        raise _damaged()
    stored = np.frombuffer(_bytes(data, start, count * entry), np.uint8).reshape(count, entry)
    palette = np.full((256, 4), (0, 0, 0, 255), np.uint8)
    palette[:count, :3] = stored[:, 2::-1]
    return palette


def _plain_indices(data: bytes, header: Header) -> Array:
    shifts = np.arange(8 - header.depth, -1, -header.depth, dtype=np.uint8)
    indices = (_rows(data, header)[..., None] >> shifts) & np.uint8(2**header.depth - 1)
    return np.reshape(indices, (header.height, -1))[:, : header.width]


def _run_length_indices(data: bytes, header: Header) -> Array:
    """Pixels that the runs skip have the palette's first colour."""
    width, nibbles = header.width, header.coding == _RLE4
    indices = bytearray(width * header.height)
    at, row, column = header.pixels_at, 0, 0
    while row < header.height and (row, column) != (header.height - 1, width):
        count, code = _bytes(data, at, 2)
        at += 2
        if count:
            values = bytes([code]) * count
        elif code == _END_OF_PICTURE:
            break
        elif code == _END_OF_ROW:
            row, column = row + 1, 0
            continue
        elif code == _SKIP:
            across, up = _bytes(data, at, 2)
            at, row, column = at + 2, row + up, column + across
            if across + up == 0 or column > width:
                raise _damaged()
            continue
        else:
            count, length = code, (code + 1) // 2 if nibbles else code
            values = _bytes(data, at, length)
            at += length + length % 2
        if column >= width + 8:  # Some writers encode a row's padding too, but no more.
            raise _damaged()
        if nibbles:
            values = bytes(half for pair in values for half in divmod(pair, 16))
        start, kept = row * width + column, max(min(count, width - column), 0)
        indices[start : start + kept] = values[:kept]
        column += count
    return np.frombuffer(indices, np.uint8).reshape(-1, width)


def _masked_pixels(data: bytes, header: Header) -> Array:
    masks = _masks(data, header)
    words = np.ascontiguousarray(_rows(data, header)).view(f"<u{header.depth // 8}")
    picture = np.zeros((*words.shape, 4), np.uint8)
    for channel, mask in enumerate(masks):
        if mask:
            lowest = mask & -mask
            picture[..., channel] = (words & mask) // lowest * 255 // (mask // lowest)
    # An alpha that is nowhere opaque is a spare byte, not a picture that cannot be seen.
    if picture[..., 3].max() < 255:
        picture[..., 3] = 255
    return picture


def _masks(data: bytes, header: Header) -> tuple[int, ...]:
    if header.coding == _PLAIN:
        return _PLAIN_MASKS[header.depth]
    colours = _numbers("<III", data, _MASKS_AT)
    (alpha,) = _numbers("<I", data, _MASKS_AT + 12) if header.size >= 56 else (0,)
    spare = 2**header.depth - 1 - sum(colours)
    if len(set(colours) & _COLOUR_MASKS[header.depth]) != 3 or alpha not in (0, spare):
        raise LevelError(f"this BMP packs its colours in an unusual way; {ADVICE}")
    return (*colours, alpha)


def _bytes(data: bytes, start: int, count: int) -> bytes:
    if start + count > len(data):
        raise LevelError(f"the picture is cut off; {ADVICE}")
    return data[start : start + count]


def _numbers(layout: str, data: bytes, start: int) -> tuple[int, ...]:
    return struct.unpack(layout, _bytes(data, start, struct.calcsize(layout)))


def _damaged() -> LevelError:
    return LevelError(f"the picture is damaged; {ADVICE}")
