"""From a file's bytes to the colours that its author saw. The content counts, not the suffix."""

import io
import struct
import warnings
from typing import TYPE_CHECKING

import numpy as np

from jb_env.games.jumpyball.level_files import bmp
from jb_env.games.jumpyball.state import COLUMNS
from jb_env.games.jumpyball.tiles import MIN_ROWS
from jb_env.kernels.types import Array
from jb_env.util.errors import LevelError, UserError

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_PIXELS = 20_000_000
_WIDEST_LANDSCAPE = 64
_PNG = b"\x89PNG\r\n\x1a\n"
_PNG_SIZE_AT, _PNG_DEPTH_AT = 16, 24
_ORIENTATION_TAG, _TURNED = 0x112, range(2, 9)


def decode(data: bytes) -> Array:
    """The picture as RGB, laid on white."""
    if not data:
        raise LevelError(f"the file is empty; {bmp.ADVICE}")
    if data.startswith(b"BM"):
        header = bmp.read_header(data)
        check_size(header.width, header.height)
        return _on_white(bmp.decode(data, header))
    if data.startswith((_PNG, b"GIF87a", b"GIF89a")):
        return _on_white(_decode_with_pillow(data))
    raise _other_format(data)


def _other_format(data: bytes) -> LevelError:
    from PIL import Image

    try:
        with warnings.catch_warnings(action="ignore"), Image.open(io.BytesIO(data)) as image:
            return LevelError(
                f"this is a {image.format} picture, not a BMP, PNG or GIF, and lossy formats blur "
                f"the exact white and red of a level; save the original as a 24-bit BMP or a PNG"
            )
    except Exception:  # Pillow's readers raise nearly every kind of error on other files.
        return LevelError(f"this is not a BMP, PNG or GIF picture; {bmp.ADVICE}")


def check_size(width: int, height: int) -> None:
    size = f"the picture is {width} wide and {height} tall"
    if width * height > MAX_PIXELS:
        raise LevelError(
            f"{size}, above the limit of {MAX_PIXELS // 10**6} million pixels; "
            f"draw one pixel per tile, {COLUMNS} wide"
        )
    if width > max(height, _WIDEST_LANDSCAPE):
        raise LevelError(
            f"{size}, but a level is {COLUMNS} wide, with a pixel per tile; resize it, or if it "
            f"lies on its side, rotate it to put the start at the top"
        )
    if width < COLUMNS:
        raise LevelError(f"{size}, which is too narrow; make it {COLUMNS} pixels wide")
    if height < MIN_ROWS:
        raise LevelError(f"{size}, which is too short; make it at least {MIN_ROWS} pixels tall")


def _decode_with_pillow(data: bytes) -> Array:
    from PIL import Image

    is_png = data.startswith(_PNG)
    try:
        layout, at = (">II", _PNG_SIZE_AT) if is_png else ("<HH", 6)
        check_size(*struct.unpack_from(layout, data, at))
        with (
            warnings.catch_warnings(action="ignore"),
            Image.open(io.BytesIO(data), formats=["PNG", "GIF"]) as image,
        ):
            check_size(*image.size)  # A GIF's frame can be larger than its header says.
            image.load()
            _check_is_plain(image)
            return _png_pixels(image, data) if is_png else np.array(image.convert("RGBA"))
    except UserError:
        raise
    except Exception:  # Pillow's decoders raise nearly every kind of error on damaged files.
        raise LevelError(f"the picture is cut off or damaged; {bmp.ADVICE}") from None


def _png_pixels(image: "Image", data: bytes) -> Array:
    """RGBA. Pillow clips 16-bit grey, and matches a transparent colour only at 8 bits."""
    if image.mode in ("P", "LA", "RGBA"):
        return np.array(image.convert("RGBA"))
    samples = np.atleast_3d(np.asarray(image.convert("L") if image.mode == "1" else image))
    picture = np.full((*samples.shape[:2], 4), 255, np.uint8)
    picture[..., :3] = samples if samples.dtype == np.uint8 else samples >> 8
    if "transparency" in image.info:
        depth = data[_PNG_DEPTH_AT]
        key = np.frombuffer(_png_chunk(data, b"tRNS"), ">u2").astype(np.int64)
        if samples.dtype == np.uint8:
            key = key >> 8 if depth == 16 else key * 255 // (2**depth - 1)
        picture[(samples == key).all(axis=-1), 3] = 0
    return picture


def _png_chunk(data: bytes, wanted: bytes) -> bytes:
    at = len(_PNG)
    while True:
        length, name = struct.unpack_from(">I4s", data, at)
        if name == wanted:
            return data[at + 8 : at + 8 + length]
        at += length + 12


def _check_is_plain(image: "Image") -> None:
    if image.getexif().get(_ORIENTATION_TAG, 1) in _TURNED:
        raise LevelError(
            "the picture has an EXIF rotation, so programs disagree on which way up it is; rotate "
            "the pixels themselves, and save it without EXIF data"
        )
    if getattr(image, "is_animated", False):
        raise LevelError("the picture is an animation; flatten it, or save one frame of it")


def _on_white(picture: Array) -> Array:
    colours, alpha = picture[..., :3], picture[..., 3:]
    if alpha.min() == 255:
        return colours
    shade = ((255 - colours).astype(np.uint16) * alpha + 127) // 255
    return np.subtract(255, shade).astype(np.uint8)
