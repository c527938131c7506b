"""Picture files built byte by byte, as Pillow cannot write most of the kinds that editors do."""

import io
import itertools
import struct
import zlib

import numpy as np
from PIL import Image

WHITE, DARK, RED = (255, 255, 255), (64, 64, 64), (255, 0, 0)
COLOURS = np.array([WHITE, DARK, RED], np.uint8)
RGB555, RGB565 = (0x7C00, 0x3E0, 0x1F), (0xF800, 0x7E0, 0x1F)
RGB888 = (0xFF0000, 0xFF00, 0xFF)


def asymmetric_level():
    """No flip or shift leaves it the same."""
    tiles = (np.random.default_rng(1).random((37, 16)) < 0.5).astype(np.uint8)
    tiles[0, 8] = 1
    tiles[[3, 20, 36], [2, 15, 0]] = 2
    return tiles


def bmp(rows, width, depth, *, coding=0, header=40, palette=(), masks=(), top_down=False):
    """`rows` has each row's bytes, the top one first. Run-length rows are stored as they are."""
    stored = [row if coding in (1, 2) else row + bytes(-len(row) % 4) for row in rows]
    pixels = b"".join(stored if top_down else stored[::-1])
    if header == 12:
        info = struct.pack("<IHHHH", 12, width, len(rows), 1, depth)
    else:
        height = -len(rows) if top_down else len(rows)
        numbers = (header, width, height, 1, depth, coding, len(pixels), 0, 0, len(palette), 0)
        info = struct.pack(f"<IiiHHIIiiII{len(masks)}I", *numbers, *masks).ljust(header, b"\0")
    info += b"".join(bytes(colour[::-1]) + bytes(header != 12) for colour in palette)
    start = 14 + len(info)
    return struct.pack("<2sI4xI", b"BM", start + len(pixels), start) + info + pixels


def packed_bits(values, depth):
    bits = "".join(f"{value:0{depth}b}" for value in values)
    bits += "0" * (-len(bits) % 8)
    return int(bits, 2).to_bytes(len(bits) // 8)


def palette_bmp(tiles, depth, palette=(WHITE, DARK, RED), **options):
    rows = [packed_bits(row, depth) for row in tiles]
    return bmp(rows, tiles.shape[1], depth, palette=palette, **options)


def true_colour_bmp(picture, **options):
    return bmp([row[:, ::-1].tobytes() for row in picture], picture.shape[1], 24, **options)


def masked_bmp(picture, depth, layout, *, declared=True, **options):
    """`picture` has a channel for each mask of `layout`."""
    words = np.zeros(picture.shape[:2], np.int64)
    for channel, mask in zip(np.moveaxis(picture, -1, 0), layout, strict=True):
        words |= (channel.astype(np.int64) * (mask // (mask & -mask)) // 255) * (mask & -mask)
    if declared:
        options = {"coding": 3, "masks": layout} | options
    return bmp([row.tobytes() for row in words.astype(f"<u{depth // 8}")], 16, depth, **options)


def runs(values, depth):
    groups = [(len(list(group)), int(value)) for value, group in itertools.groupby(values)]
    return b"".join(bytes([count, value * 17 if depth == 4 else value]) for count, value in groups)


def literal(values, depth):
    data = packed_bits(values, depth)
    return bytes([0, len(values)]) + data + bytes(len(data) % 2)


def run_length_bmp(tiles, depth, encode, palette=(WHITE, DARK, RED)):
    """`encode(row)` gives a row's codes."""
    rows = [encode(row) + (b"\0\0" if index else b"\0\1") for index, row in enumerate(tiles)]
    return bmp(rows, tiles.shape[1], depth, coding={8: 1, 4: 2}[depth], palette=palette)


def png(samples, depth, colour_type, size=None, **chunks):
    def chunk(name, data):
        return (
            struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))
        )

    width, height = size or samples.shape[1::-1]
    rows = b"".join(b"\0" + packed_bits(row.ravel(), depth) for row in samples)
    return b"".join(
        [
            b"\x89PNG\r\n\x1a\n",
            chunk(b"IHDR", struct.pack(">IIBB3x", width, height, depth, colour_type)),
            *(chunk(name.encode(), data) for name, data in chunks.items()),
            chunk(b"IDAT", zlib.compress(rows)),
            chunk(b"IEND", b""),
        ]
    )


def by_pillow(picture, kind, palette=None, **options):
    image = Image.fromarray(picture)
    if palette is not None:
        image.putpalette(np.ravel(palette).tolist())
    data = io.BytesIO()
    image.save(data, kind, **options)
    return data.getvalue()
