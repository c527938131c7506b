"""The ball and its shadow, as sprites of any size."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jb_env.graphics.pixels import pack
from jb_env.graphics.shading import Colour, centres, lay, length, ramp
from jb_env.kernels.types import Array

SPIN_FRAMES = 24  # They make half a turn, after which the stripe looks the same again.


class Paintwork(NamedTuple):
    body: Colour
    stripe: Colour
    rim: Colour


BLACK = Paintwork((26, 28, 38), (40, 210, 255), (110, 160, 220))
WHITE = Paintwork((250, 250, 250), (255, 84, 40), (70, 70, 110))


def ball_frames(height: int, width: int, paint: Paintwork, frames: Sequence[int]) -> Array:
    """The shaded ball at each of these stages of its spin."""
    across, up = centres(width, 2)[None] - 1, 1 - centres(height, 2)[:, None]
    radius, pixel = length(across, up), 2 / min(height, width)
    toward = np.sqrt(np.maximum(1 - radius * radius, 0))
    alpha = 255 * np.clip((1 - radius) / pixel + 0.3, 0, 1)
    body, stripe = (_lit(base, paint.rim, across, up, toward) for base in paint[:2])
    sprites = np.empty((len(frames), height, width), np.uint32)
    for sprite, frame in zip(sprites, frames, strict=True):
        angle = math.pi * frame / SPIN_FRAMES
        cos, sin = round(math.cos(angle), 6), round(math.sin(angle), 6)
        weave = (up * cos - toward * sin) * (up * sin + toward * cos)
        picture = body.copy()
        lay(picture, stripe, ramp(np.abs(across - 1.1 * weave), 0.24 + pixel, 0.24 - pixel))
        sprite[:] = pack(np.stack([*picture, alpha], -1))
    return sprites


def _lit(base: Colour, rim: Colour, across: Array, up: Array, toward: Array) -> Array:
    facing = -0.42 * across + 0.6 * up + 0.68 * toward
    cool = np.array((0.44, 0.46, 0.58), np.float32)[:, None, None]
    light = cool + (1 - cool) * ramp(facing, -0.45, 0.95)
    picture = np.array(base, np.float32)[:, None, None] * light
    lay(picture, rim, 0.6 * ramp(toward, 0.5, 0))
    lay(picture, (255, 255, 255), 0.16 * ramp(facing, 0.6, 1) + 0.8 * ramp(facing, 0.955, 0.995))
    return picture


def shadow(height: int, width: int, opacity: float) -> Array:
    radius = length(centres(width, 2)[None] - 1, centres(height, 2)[:, None] - 1)
    return np.rint(255 * opacity * ramp(radius, 1.02, 0.4)).astype(np.uint32) << np.uint32(24)
