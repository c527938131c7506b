"""Megamania's picture, drawn at any size."""

from jb_env.core.jit import Array, Record, inline_kernel, kernel
from jb_env.core.layout import Outcome
from jb_env.core.paint import blend, blit, colour, cover, fill
from jb_env.games.megamania.art import BAR_BOTTOM, BAR_LEFT, BAR_LENGTH, BAR_TOP, LOWER_LINE
from jb_env.games.megamania.formation import enemy_x, enemy_y, shift, sway
from jb_env.games.megamania.state import (
    FULL_ENERGY,
    HEIGHT,
    MAX_BOMBS,
    PANEL_TOP,
    PIXEL,
    SHIP_Y,
    WIDTH,
)

BLAST_TICKS = 18

_FLAP_TICKS, _FLICKER_TICKS = 16, 4
_FOE_REACH = 33 * PIXEL
_LIFE_WIDTH = 48 * PIXEL
_LOW_ENERGY = FULL_ENERGY // 4
_BAR, _LOW_BAR = colour(255, 200, 56), colour(255, 72, 64)
_GLOSS, _SHADE = colour(255, 255, 255, 110), colour(120, 40, 0, 80)


@kernel
def place(canvas: Array, sprite: Array, x: int, y: int) -> None:
    """Lay a sprite on the canvas with its centre at a place in the game's own units."""
    left = (2 * x * canvas.shape[1] // WIDTH - sprite.shape[1] + 1) // 2
    top = (2 * y * canvas.shape[0] // HEIGHT - sprite.shape[0] + 1) // 2
    blit(canvas, sprite, left, top)


@inline_kernel
def _draw_enemies(s: Record, level: Record, foes: Array, canvas: Array) -> None:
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
def _draw_blast(s: Record, level: Record, blasts: Array, canvas: Array) -> None:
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
    right, rim = left + length // FULL_ENERGY, (bottom - top) // 4
    paint = _BAR if energy > _LOW_ENERGY else _LOW_BAR
    fill(canvas, left, top, right, bottom, paint)
    fill(canvas, left, top, right, top + rim, _GLOSS)
    fill(canvas, left, bottom - rim, right, bottom, _SHADE)
    # The last column fades, so that a small frame shows the energy finely too.
    for y in range(top, bottom):
        canvas[y, right] = blend(canvas[y, right], paint, length % FULL_ENERGY * 255 // FULL_ENERGY)


@kernel
def draw(s: Record, level: Record, config: Record, art: tuple[Array, ...], canvas: Array) -> None:
    backdrop, foes, ships, life, shot, bomb, blasts = art
    cover(canvas, backdrop)
    _draw_enemies(s, level, foes, canvas)
    _draw_blast(s, level, blasts, canvas)
    if s["outcome"] != Outcome.LOST:
        place(canvas, ships[s["ticks"] // _FLICKER_TICKS % 2], s["ship_x"], SHIP_Y)
    if s["shot_flying"]:
        place(canvas, shot, s["ship_x"], s["shot_y"])
    for slot in range(MAX_BOMBS):
        if 0 < s["bomb_y"][slot] < PANEL_TOP:
            place(canvas, bomb, int(s["bomb_x"][slot]), int(s["bomb_y"][slot]))
    _draw_energy(s["energy"], canvas)
    for spare in range(s["lives"]):
        place(canvas, life, BAR_LEFT + spare * _LIFE_WIDTH + 20 * PIXEL, LOWER_LINE)
