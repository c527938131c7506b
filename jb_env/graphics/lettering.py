"""The pixel font for kernels, which have no strings.

A text is an integer that holds up to ten characters of six bits, the last in the lowest bits.
"""

import numpy as np

from jb_env.graphics.font import _GLYPHS, GLYPH_HEIGHT
from jb_env.graphics.paint import colour, fill
from jb_env.kernels.jit import kernel, subroutine
from jb_env.kernels.types import Array

LEFT, CENTRE, RIGHT = range(3)
SHADOW = colour(0, 0, 0, 110)

_MARKS = "?0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ :.,-+/!%"  # No text holds the code 0.
_ROWS = np.array([[int(row, 32) for row in _GLYPHS[mark]] for mark in _MARKS.ljust(64, "?")])
_BITS, _LONGEST, _PITCH = 6, 10, 6


def text(words: str) -> int:
    """A constant for kernels to write."""
    assert len(words) <= _LONGEST
    return sum(_MARKS.index(mark) << _BITS * at for at, mark in enumerate(words.upper()[::-1]))


_MINUS = text("-")


@subroutine
def _length(letters: int) -> int:
    count = 0
    while count < _LONGEST and letters >> _BITS * count:
        count += 1
    return count


@subroutine
def join(first: int, second: int) -> int:
    return first << _BITS * _length(second) | second


@subroutine
def figure(number: int, digits: int) -> int:
    """An integer as a text, with zeros before it to make up so many digits."""
    rest, letters, count = abs(int(number)), 0, 0
    while count < _LONGEST and (rest or count < digits):
        letters |= (rest % 10 + 1) << _BITS * count
        rest, count = rest // 10, count + 1
    return join(_MINUS, letters) if number < 0 else letters


@subroutine
def write(
    canvas: Array, words: int, more: int, x: int, top: int, ink: int, scale: int, align: int,
    shadow: int,
) -> None:  # fmt: skip
    """Write two texts as one line, over a drop shadow (0 for none)."""
    # A kernel would be compiled again for each set of constants that it is given.
    _write(canvas, words, more, x, top, ink, scale, align, shadow)


@kernel
def _write(
    canvas: Array, words: int, more: int, x: int, top: int, ink: int, scale: int, align: int,
    shadow: int,
) -> None:  # fmt: skip
    tail = _length(more)
    count = _length(words) + tail
    left = x - (count * _PITCH - 1) * scale * align // 2
    for layer in range(0 if shadow else 1, 2):
        offset = 0 if layer else max(scale // 2, 1)
        for at in range(count):
            back = count - 1 - at
            code = more >> _BITS * back if back < tail else words >> _BITS * (back - tail)
            for dot in range(5 * GLYPH_HEIGHT):
                if _ROWS[code & 63, dot // 5] << dot % 5 & 16:
                    x0 = left + (at * _PITCH + dot % 5) * scale + offset
                    y0 = top + dot // 5 * scale + offset
                    fill(canvas, x0, y0, x0 + scale, y0 + scale, ink if layer else shadow)
