"""Megamania's picture, drawn at any size."""

from typing import Any

import numpy as np

from jb_env.gamekit.state import Outcome
from jb_env.games.megamania.formation import enemy_x, enemy_y, shift, sway
from jb_env.games.megamania.render.art import BAR_BOTTOM, BAR_LEFT, BAR_LENGTH, BAR_TOP, LOWER_LINE
from jb_env.games.megamania.state import (
    FULL_ENERGY,
    HEIGHT,
    MAX_BOMBS,
    PANEL_TOP,
    PIXEL,
    SHIP_Y,
    WIDTH,
)
from jb_env.graphics.paint import blend, blit, colour, cover
from jb_env.kernels.jit import inline_kernel, kernel
from jb_env.kernels.types import Array, Config, PackedLevel, State

BLAST_TICKS = 18

_FLAP_TICKS, _FLICKER_TICKS = 16, 4
_FOE_REACH = 33 * PIXEL
_LIFE_WIDTH = 48 * PIXEL
_LOW_ENERGY = FULL_ENERGY // 4
# From the bar's top to its bottom.
_BAR = np.array([colour(255, 232, 150), *[colour(255, 200, 56)] * 3, colour(216, 146, 36)])
_LOW_BAR = np.array([colour(255, 160, 144), *[colour(255, 72, 64)] * 3, colour(196, 44, 52)])


@kernel
def place(canvas: Array, sprite: Array, x: Any, y: Any) -> None:
    """Lay a sprite on the canvas with its centre at a place in the game's own units."""
    left = (2 * x * canvas.shape[1] // WIDTH - sprite.shape[1] + 1) // 2
    top = (2 * y * canvas.shape[0] // HEIGHT - sprite.shape[0] + 1) // 2
    blit(canvas, sprite, left, top)


@inline_kernel
def _draw_enemies(s: State, level: PackedLevel, foes: Array, canvas: Array) -> None:
    ticks = s["ticks"]
    shifted, swayed = shift(level, ticks), sway(level, ticks)
    for enemy in range(level["enemies"]):
        if s["alive"][enemy]:
            foe = foes[level["speed"] - 1, s["colour"][enemy], (ticks // _FLAP_TICKS + enemy) % 2]
            x, y = enemy_x(level, enemy, shifted), enemy_y(level, enemy, swayed)
            place(canvas, foe, x, y)
            if min(x, WIDTH - x) < _FOE_REACH:
                place(canvas, foe, x + WIDTH if x < _FOE_REACH else x - WIDTH, y)


@inline_kernel
def _draw_blast(s: State, level: PackedLevel, blasts: Array, canvas: Array) -> None:
    enemy, when = s["last_kill"], s["last_kill_tick"]
    age = s["ticks"] - when
    if enemy >= 0 and 0 <= age < BLAST_TICKS:
        x, y = enemy_x(level, enemy, shift(level, when)), enemy_y(level, enemy, sway(level, when))
        place(canvas, blasts[age * len(blasts) // BLAST_TICKS], x, y)


@inline_kernel
def _draw_energy(energy: int, canvas: Array) -> None:
    height, width = canvas.shape
    left, top = BAR_LEFT * width // WIDTH, BAR_TOP * height // HEIGHT
    bottom = max(BAR_BOTTOM * height // HEIGHT, top + 1)
    length = ((BAR_LEFT + BAR_LENGTH) * width // WIDTH - left) * energy
    shades = _BAR if energy > _LOW_ENERGY else _LOW_BAR
    for y in range(top, bottom):
        paint = shades[(2 * (y - top) + 1) * len(shades) // (2 * (bottom - top))]
        # The last column fades, so that a small frame shows the energy finely too.
        for column in range(-(-length // FULL_ENERGY)):
            share = min(length - column * FULL_ENERGY, FULL_ENERGY) * 255 // FULL_ENERGY
            canvas[y, left + column] = blend(canvas[y, left + column], paint, share)


@kernel
def draw(
    s: State, level: PackedLevel, config: Config, art: tuple[Array, ...], canvas: Array
) -> None:
    # Each other integer type, and each constant, would compile `place` once more.
    backdrop, foes, ships, life, shot, bomb, blasts = art
    cover(canvas, backdrop)
    _draw_enemies(s, level, foes, canvas)
    _draw_blast(s, level, blasts, canvas)
    if s["outcome"] != Outcome.LOST:
        place(canvas, ships[s["ticks"] // _FLICKER_TICKS % 2], s["ship_x"], np.int64(SHIP_Y))
    if s["shot_flying"]:
        place(canvas, shot, s["ship_x"], s["shot_y"])
    for slot in range(MAX_BOMBS):
        if 0 < s["bomb_y"][slot] < PANEL_TOP:
            place(canvas, bomb, np.int64(s["bomb_x"][slot]), np.int64(s["bomb_y"][slot]))
    _draw_energy(s["energy"], canvas)
    for spare in range(s["lives"]):
        place(canvas, life, BAR_LEFT + spare * _LIFE_WIDTH + 20 * PIXEL, np.int64(LOWER_LINE))
