"""The Gauntlet's picture: a stretch of each transfer family, beside a bar of the success in it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from jb_env.graphics.font import write
from jb_env.graphics.paint import colour
from jb_env.graphics.pixels import to_rgb
from jb_env.kernels.types import Array
from jb_env.util.stats import Estimate

_PAGE, _INK, _FAINT = colour(15, 19, 28), colour(232, 237, 245), colour(140, 153, 175)
_HOLE, _TRACK, _BAR = colour(28, 35, 50), colour(104, 121, 148), colour(255, 202, 64)
_SHOWN_ROWS, _CELL = slice(110, 230), 3
_TOP, _PITCH, _STRIP_LEFT, _BAR_LEFT, _BAR_LENGTH, _WIDTH = 64, 58, 150, 534, 280, 900


def draw_families(
    rates: Mapping[str, Estimate], samples: Mapping[str, Array], *, is_entry: bool
) -> Any:
    from PIL import Image

    page = np.full((_TOP + _PITCH * len(rates) + 40, _WIDTH), _PAGE, np.uint32)
    write(page, "family", 16, 26, _FAINT, 2, shadow=0)
    write(page, "120 rows of a level", _STRIP_LEFT, 26, _FAINT, 2, shadow=0)
    write(page, "success", _BAR_LEFT, 26, _FAINT, 2, shadow=0)
    if not is_entry:
        write(page, "not an entry", _WIDTH - 16, 26, _BAR, 2, "right", 0)
    for place, (name, rate) in enumerate(rates.items()):
        top = _TOP + place * _PITCH
        strip = (
            np.where(samples[name][_SHOWN_ROWS].T, _TRACK, _HOLE).repeat(_CELL, 0).repeat(_CELL, 1)
        )
        page[top : top + len(strip), _STRIP_LEFT : _STRIP_LEFT + strip.shape[1]] = strip
        middle = top + len(strip) // 2
        write(page, name.replace("_", " "), 16, middle - 7, _INK, 2, shadow=0)
        mean, low, high = (_BAR_LEFT + round(share * _BAR_LENGTH) for share in rate)
        page[middle - 11 : middle + 11, _BAR_LEFT : _BAR_LEFT + _BAR_LENGTH] = _HOLE
        page[middle - 11 : middle + 11, _BAR_LEFT:mean] = _BAR
        page[middle + 15 : middle + 18, low:high] = _FAINT
        write(page, f"{rate.mean:.0%}", _WIDTH - 16, middle - 7, _INK, 2, "right", 0)
    note = "thin lines are 95% intervals for the 5 fixed levels of each family"
    write(page, note, 16, len(page) - 28, _FAINT, 2, shadow=0)
    return Image.fromarray(to_rgb(page))
