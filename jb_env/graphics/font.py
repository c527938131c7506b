"""The 5 x 7 pixel font of the score displays."""

import functools
from typing import Literal

import numpy as np

from jb_env.graphics.paint import blit, colour
from jb_env.kernels.types import Array

GLYPH_HEIGHT = 7
_SHADOW = colour(0, 0, 0, 110)

# Seven rows per glyph, each a base-32 digit whose five bits are its pixels.
_GLYPHS = {
    " ": "0000000", "0": "ehhhhhe", "1": "4c4444e", "2": "eh168gv", "3": "u11e11u",
    "4": "26aiv22", "5": "vgu11he", "6": "egguhhe", "7": "v124444", "8": "ehhehhe",
    "9": "ehhf11e", "A": "ehhvhhh", "B": "uhhuhhu", "C": "ehggghe", "D": "uhhhhhu",
    "E": "vgguggv", "F": "vgguggg", "G": "ehgnhhe", "H": "hhhvhhh", "I": "e44444e",
    "J": "1111hhe", "K": "hikokih", "L": "ggggggv", "M": "hrllhhh", "N": "hpljhhh",
    "O": "ehhhhhe", "P": "uhhuggg", "Q": "ehhhlid", "R": "uhhukih", "S": "fgge11u",
    "T": "v444444", "U": "hhhhhhe", "V": "hhhhaa4", "W": "hhhllrh", "X": "hha4ahh",
    "Y": "hha4444", "Z": "v1248gv", ":": "0040040", ".": "0000004", ",": "0000048",
    "-": "000e000", "+": "044v440", "/": "11248gg", "!": "4444404", "?": "eh12404",
    "%": "pp248jj",
}  # fmt: skip


def write(
    canvas: Array,
    text: str,
    x: int,
    top: int,
    paint: int,
    scale: int = 1,
    align: Literal["left", "centre", "right"] = "left",
    shadow: int = _SHADOW,
) -> None:
    """Write a line in capitals, over a drop shadow (0 for none)."""
    if not text:
        return
    ink = _ink(text.upper(), scale)
    left = x - {"left": 0, "centre": ink.shape[1] // 2, "right": ink.shape[1]}[align]
    offset = max(scale // 2, 1)
    blit(canvas, ink * np.uint32(shadow), left + offset, top + offset)
    blit(canvas, ink * np.uint32(paint), left, top)


@functools.lru_cache(maxsize=256)
def _ink(text: str, scale: int) -> Array:
    rows = np.array([[int(row, 32) for row in _GLYPHS.get(mark, _GLYPHS["?"])] for mark in text])
    pixels = (rows.T[:, :, None] << 1 >> np.arange(5, -1, -1)) & 1
    line = pixels.reshape(GLYPH_HEIGHT, -1)[:, :-1]
    return np.ascontiguousarray(line.repeat(scale, 0).repeat(scale, 1), np.uint32)
