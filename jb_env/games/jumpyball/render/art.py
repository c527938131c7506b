"""All that the drawing kernel needs at one size of canvas, prepared once."""

import functools

import numpy as np

from jb_env.games.jumpyball.render.ball import BLACK, SPIN_FRAMES, WHITE, ball_frames, shadow
from jb_env.games.jumpyball.render.perspective import (
    BALL_SIZE,
    HORIZON,
    SCREEN_HEIGHT,
    SCREEN_WIDTH,
    SHADOW_HEIGHT,
    SHADOW_WIDTH,
)
from jb_env.games.jumpyball.render.scenery import SCENERY, Scenery, View
from jb_env.games.jumpyball.render.strokes import (
    LARGEST_PLAIN,
    ONE,
    TRACK_TILES,
    Material,
    detailed_strokes,
    track_lines,
)
from jb_env.games.jumpyball.render.textures import SURFACES, checkpoint, chequer
from jb_env.games.jumpyball.state import THEMES
from jb_env.graphics.pixels import pack, unpack
from jb_env.graphics.shading import centres, shades
from jb_env.kernels.types import Array

_TEXTURE_SIZES = (128, 256, 512)
_LARGEST_VIEW = 960  # A larger sky is enlarged, not painted.
_SHADOW_OPACITIES = (0.6, 0.54, 0.49, 0.45, 0.42, 0.4)  # as the ball rises
_POST = (226, 40, 52)


@functools.lru_cache(maxsize=4)
def make_art(height: int, width: int) -> tuple[Array, ...]:
    """Backdrops and texels by theme, strokes, the black and the white ball, and shadows."""
    size = next((size for size in _TEXTURE_SIZES if size >= width), _TEXTURE_SIZES[-1])
    backdrops = np.stack([_backdrop(height, width, SCENERY[theme]) for theme in THEMES])
    if max(height, width) <= LARGEST_PLAIN:
        texels, strokes = _ready_lines(track_lines(height, width, size), size, backdrops)
    else:
        texels, strokes = _textures(detailed_strokes(height, width, size), size)

    def scaled(tall: int, wide: int) -> tuple[int, int]:
        return round(tall * height / SCREEN_HEIGHT), round(wide * width / SCREEN_WIDTH)

    ball_size, shadow_size = scaled(BALL_SIZE, BALL_SIZE), scaled(SHADOW_HEIGHT, SHADOW_WIDTH)
    balls = [ball_frames(*ball_size, paint, range(SPIN_FRAMES)) for paint in (BLACK, WHITE)]
    shadows = [shadow(*shadow_size, opacity) for opacity in _SHADOW_OPACITIES]
    return backdrops, texels.ravel(), strokes, np.stack(balls), np.stack(shadows)


def _pack(picture: Array) -> Array:
    return pack(np.moveaxis(picture, 0, -1))


def _backdrop(height: int, width: int, scenery: Scenery) -> Array:
    horizon = round(height * HORIZON / SCREEN_HEIGHT)
    view = View(min(horizon, _LARGEST_VIEW), min(width, _LARGEST_VIEW), scenery.sky)
    scenery.paint(view)
    sky = _pack(view.picture)
    rows = centres(horizon, len(sky)).astype(np.int64)
    columns = centres(width, sky.shape[1]).astype(np.int64)
    ground = _pack(shades(centres(height - horizon)[:, None], scenery.ground))
    return np.concatenate([sky[rows][:, columns], ground.repeat(width, 1)])


def _paint(material: Material, size: int) -> Array:
    """A material as 3 x themes x height x width, with one theme if it is the same in all."""
    if material in (Material.CHECKPOINT, Material.CHEQUER):
        return (checkpoint if material == Material.CHECKPOINT else chequer)(size)[:, None]
    if material == Material.POST:
        return np.reshape(_POST, (3, 1, 1, 1))
    own = [getattr(SURFACES[theme], material.name.lower()) for theme in THEMES]
    return np.stack([it(size) if callable(it) else np.reshape(it, (3, 1, 1)) for it in own], 1)


def _reduce(texture: Array, height: int, width: int) -> Array:
    while texture.shape[2] > height:
        texture = (texture[:, :, ::2] + texture[:, :, 1::2]) / 2
    while texture.shape[3] > width:
        texture = (texture[..., ::2] + texture[..., 1::2]) / 2
    return texture


def _reductions(material: Material, size: int, strokes: Array) -> dict[tuple[int, int], Array]:
    """The material, packed, at each size that the strokes ask for."""
    full = texture = _paint(material, size)
    reduced = {}
    for height, width in sorted(set(strokes[["height", "width"]].tolist()), reverse=True):
        if height == 1 and material == Material.CHEQUER:  # The banner shows one row, not a mean.
            soft = _reduce(full[:, :, :1], 1, width)
        else:
            soft = texture = _reduce(texture, height, width)
        if 1 < width < _TEXTURE_SIZES[-1]:
            soft = (np.roll(soft, 1, 3) + 4 * soft + np.roll(soft, -1, 3)) / 6
        reduced[height, width] = np.broadcast_to(_pack(soft), (len(THEMES), height, width))
    return reduced


def _textures(strokes: Array, size: int) -> tuple[Array, Array]:
    """A row of texels per theme, and the strokes, each told where its texture starts."""
    pieces, start = [], 0
    for material in Material:
        users = strokes["material"] == material
        for (height, width), texture in _reductions(material, size, strokes[users]).items():
            fits = users & (strokes["height"] == height) & (strokes["width"] == width)
            strokes["texture"][fits] = start
            pieces.append(texture.reshape(len(THEMES), -1))
            start += height * width
    return np.concatenate(pieces, 1), strokes


def _ready_lines(lines: Array, size: int, backdrops: Array) -> tuple[Array, Array]:
    """Like `_textures`, but scaled and faded for each line, so that drawing only copies.

    A line has a block for each of the first three materials. A block is as wide as the canvas,
    and one repeat of the texture more to slide in.
    """
    width = backdrops.shape[2]
    materials = [_reductions(Material(number), size, lines) for number in range(Material.GROUND)]
    pieces, start = [], 0
    for line in lines:
        tile, shape = line["tile"] / ONE, (int(line["height"]), int(line["width"]))
        across = (np.arange(width + int(TRACK_TILES * tile) + 1) + 0.5 - width / 2) / tile
        columns = np.floor(across * shape[1] / TRACK_TILES).astype(np.int64) % shape[1]
        blocks = np.stack([material[shape] for material in materials], 1).take(columns, -1)
        if line["opacity"] < 255:
            ground, share = unpack(backdrops[:, line["top"], 0]), line["opacity"] / 255
            blocks = pack(unpack(blocks) * share + ground[:, None, None, None] * (1 - share))
        line["texture"], line["width"] = start, len(columns)
        pieces.append(blocks.reshape(len(THEMES), -1))
        start += pieces[-1].shape[1]
    return np.concatenate(pieces, 1), lines
