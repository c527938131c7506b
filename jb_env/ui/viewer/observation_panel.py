"""The viewer's side panel: the agent's action, and what it observes."""

import math
from typing import Any

import numpy as np

from jb_env.core.view import EnvView
from jb_env.graphics.paint import colour
from jb_env.graphics.pixels import pack
from jb_env.kernels.jit import Array
from jb_env.ui.toolkit.screen import CORAL, EDGE, FAINT, GOLD, NIGHT, PANEL, Screen
from jb_env.ui.toolkit.text import pygame

_LEFT, _WIDTH, _TOP, _BOTTOM = 660, 270, 132, 672
_LABEL, _LARGEST_CELL = 26, 16
_NUMBERS_PER_ROW = 16
_SQUARE = 12


def draw(screen: Screen, view: EnvView, obs: Any, action: str) -> None:
    screen.box(screen.rect(_LEFT - 16, 44, _WIDTH + 32, 640), PANEL, EDGE)
    screen.text("action", _LEFT, 68, 15, FAINT)
    screen.text(action, _LEFT, 96, 20, GOLD)
    pictures = _pictures(view, obs)
    cells = [min(_WIDTH / picture.shape[1], _LARGEST_CELL) for picture in pictures.values()]
    needed = sum(
        cell * len(picture) for cell, picture in zip(cells, pictures.values(), strict=True)
    )
    shrink = min((_BOTTOM - _TOP - (_LABEL + 8) * len(pictures)) / needed, 1)
    top = float(_TOP)
    for cell, (name, picture) in zip(cells, pictures.items(), strict=True):
        screen.text(name, _LEFT, top + 10, 15, FAINT)
        height, width = (side * cell * shrink for side in picture.shape)
        target = screen.rect(_LEFT, top + _LABEL, width, height)
        picture = _with_gaps(picture) if name != "pixels" else picture
        surface = pygame.image.frombuffer(picture, picture.shape[::-1], "RGBX")
        screen.surface.blit(pygame.transform.smoothscale(surface, target.size), target)
        top += _LABEL + height + 8


def _with_gaps(picture: Array) -> Array:
    """Each value as a square of its own."""
    large = picture.repeat(_SQUARE, 0).repeat(_SQUARE, 1)
    large[::_SQUARE] = large[:, ::_SQUARE] = colour(*PANEL)
    return large


def _pictures(view: EnvView, obs: Any) -> dict[str, Array]:
    if view.options["obs_type"] == "pixels":
        newest = obs[..., -1:].repeat(3, -1) if view.options["grayscale"] else obs[..., -3:]
        return {"pixels": pack(newest)}
    flat = np.concatenate([part.ravel() for part in obs.values()]) if isinstance(obs, dict) else obs
    pictures, start = {}, 0
    for part in view.game.parts:
        values = flat[start : (start := start + math.prod(part.shape))].reshape(part.shape)
        pictures[part.name] = _shade(_lay_flat(values[::-1] if part.nearest_first else values))
    return pictures


def _lay_flat(values: Array) -> Array:
    """Numbers wrapped into rows, or planes side by side, with NaN between."""
    if values.ndim == 2:
        return values
    if values.ndim == 1:
        padded = np.pad(values, (0, -len(values) % _NUMBERS_PER_ROW), constant_values=np.nan)
        return padded.reshape(-1, _NUMBERS_PER_ROW)
    across = math.ceil(math.sqrt(len(values)))
    planes = np.pad(values, ((0, -len(values) % across), (0, 1), (0, 1)), constant_values=np.nan)
    return np.vstack([np.hstack(list(row)) for row in np.split(planes, len(planes) // across)])


def _shade(values: Array) -> Array:
    """Gold for positive, coral for negative, dark for zero."""
    strength = np.minimum(np.abs(np.nan_to_num(values)), 1)[..., None]
    shades = np.where(values[..., None] < 0, CORAL, GOLD) * strength + np.array(NIGHT) * (
        1 - strength
    )
    return pack(np.where(np.isnan(values)[..., None], PANEL, shades))
