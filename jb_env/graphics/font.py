"""The 5 x 7 pixel font of the score displays."""

# ruff: noqa: RUF001 (The letters of other scripts are meant.)

import functools
import unicodedata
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
# For users' names. Greek and Cyrillic letters that look like Latin ones borrow their glyphs.
_MORE_GLYPHS = {
    "'": "4480000", '"': "aa00000", "(": "2488842", ")": "8422248", "[": "e88888e",
    "]": "e22222e", "_": "000000v", "=": "00v0v00", "#": "aavavaa", "&": "cik8lid",
    "*": "04lel40", ";": "0040048", "<": "248g842", ">": "8421248", "@": "ehnlnge",
    "$": "4fke5u4", "Æ": "fkkvkkn", "Œ": "fkknkkf", "Ø": "ejlllpe", "Ł": "88aco8f",
    "Đ": "e99t99e", "Þ": "guhhugg", "Б": "vgguhhu", "Г": "vgggggg", "Д": "6aaaavh",
    "Ж": "lllelll", "И": "hhjlphh", "Л": "799999h", "П": "vhhhhhh", "У": "hhhf11e",
    "Ф": "4ellle4", "Ц": "iiiiiv1", "Ч": "hhhf111", "Ш": "llllllv", "Щ": "lllllv1",
    "Ъ": "o88e99e", "Ы": "hhhpllp", "Ь": "ggguhhu", "Э": "eh171he", "Ю": "illtlli",
    "Я": "fhhf59h", "З": "eh161he", "Є": "ehgsghe", "Δ": "44aahhv", "Θ": "ehhvhhe", "Λ": "44aahhh",
    "Ξ": "v00e00v", "Σ": "vg848gv", "Ψ": "llle444", "Ω": "ehhhaar",
}  # fmt: skip
_ALIKE = str.maketrans(
    "АВЕІЈКМНОРСЅТХΑΒΕΖΗΙΚΜΝΟΡΤΥΧΓΠΦÐ’‘–—",
    "ABEIJKMHOPCSTXABEZHIKMNOPTYXГПФĐ''--",
)
# An accent takes the top two rows, and its letter shrinks to the other five.
_ACCENTS = {
    "GRAVE ACCENT": "84", "ACUTE ACCENT": "24", "CIRCUMFLEX ACCENT": "4a", "TILDE": "dm",
    "MACRON": "e0", "BREVE": "a4", "DOT ABOVE": "40", "DIAERESIS": "a0", "RING ABOVE": "44",
    "DOUBLE ACUTE ACCENT": "9i", "CARON": "a4",
}  # fmt: skip
_HOOKS = {"CEDILLA": "4c", "COMMA BELOW": "4c", "OGONEK": "23"}  # They take the bottom two.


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
    ink = _ink(capitals(text), scale)
    left = x - {"left": 0, "centre": ink.shape[1] // 2, "right": ink.shape[1]}[align]
    offset = max(scale // 2, 1)
    blit(canvas, ink * np.uint32(shadow), left + offset, top + offset)
    blit(canvas, ink * np.uint32(paint), left, top)


def capitals(text: str) -> str:
    """The text as it is drawn, with a character for each glyph."""
    return unicodedata.normalize("NFC", unicodedata.normalize("NFKC", text).upper())


def _glyph(character: str) -> str:
    letter, *marks = list(unicodedata.normalize("NFD", character).translate(_ALIKE))
    if not (rows := _GLYPHS.get(letter) or _MORE_GLYPHS.get(letter)):
        return _GLYPHS["?"]
    small = "hpljh" if letter == "N" else rows[0] + rows[2:5] + rows[6]
    for mark in marks:
        name = unicodedata.name(mark, "").removeprefix("COMBINING ")
        if name in _ACCENTS or name in _HOOKS:
            return _ACCENTS.get(name, "") + small + _HOOKS.get(name, "")
    return rows


@functools.lru_cache(maxsize=256)
def _ink(text: str, scale: int) -> Array:
    rows = np.array([[int(row, 32) for row in _glyph(mark)] for mark in text])
    pixels = (rows.T[:, :, None] << 1 >> np.arange(5, -1, -1)) & 1
    line = pixels.reshape(GLYPH_HEIGHT, -1)[:, :-1]
    return np.ascontiguousarray(line.repeat(scale, 0).repeat(scale, 1), np.uint32)
